//! The value of `--keys`: text, with keys and instructions in angle brackets.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::transcript::Transcript;
use super::{Input, Look};
use crate::results::Category;
use crate::run::waits::Waited;
use crate::run::{Live, RunError};
use crate::screen;
use crate::spec::{Search, Version, key_meant_by};
use crate::terminal::{Frame, Key, Size, TerminalKind};
use crate::text::quote;

const FIRST_SCREEN_WAIT: Duration = Duration::from_secs(5);
const LONGEST_SETTLING: Duration = Duration::from_secs(3);
const TEXT_WAIT: Duration = Duration::from_secs(10);
const LOADING_LOOK: Duration = Duration::from_millis(5);
/// For a program that is on its way out after the last key.
const EXIT_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script(Vec<Cue>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Cue {
    written: String,
    act: Act,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Act {
    Send(Input),
    WaitFor(String),
}

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error("a < has no >; write <lt> to type a <")]
    Unclosed,
    #[error(
        "<{0}> is no key{1}. There are also <lt>, <wait:TEXT>, <paste:TEXT>, <resize:100x30> and <snapshot>"
    )]
    Unknown(String, String),
}

fn bracketed(inside: &str) -> Result<Act, ScriptError> {
    let size = |text: &str| {
        let (width, height) = text.split_once('x')?;
        let size = Size {
            width: width.parse().ok()?,
            height: height.parse().ok()?,
        };
        (size == Size::clamped(size.width, size.height, TerminalKind::Modern)).then_some(size)
    };
    let act = match inside.split_once(':') {
        Some(("wait", text)) if !text.trim().is_empty() => Some(Act::WaitFor(text.into())),
        Some(("paste", text)) if !text.is_empty() => Some(Act::Send(Input::Paste(text.into()))),
        Some(("resize", text)) => size(text).map(|size| Act::Send(Input::Resize(size))),
        _ if inside == "snapshot" => Some(Act::Send(Input::Snapshot)),
        _ => Key::parse(inside).map(|key| Act::Send(Input::Key(key))),
    };
    act.ok_or_else(|| {
        let meant =
            key_meant_by(inside, Version::LATEST).map(|name| format!("; did you mean <{name}>?"));
        ScriptError::Unknown(inside.into(), meant.unwrap_or_default())
    })
}

impl FromStr for Script {
    type Err = ScriptError;

    fn from_str(text: &str) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            if character != '<' {
                script.add_character(character);
                continue;
            }
            let mut inside = String::new();
            loop {
                match characters.next().ok_or(ScriptError::Unclosed)? {
                    '>' => break,
                    '\\' if characters.as_str().starts_with(['>', '\\']) => {
                        inside.extend(characters.next())
                    }
                    other => inside.push(other),
                }
            }
            match inside.as_str() {
                "lt" => script.add_character('<'),
                _ => script.0.push(Cue {
                    act: bracketed(&inside)?,
                    written: format!("<{inside}>"),
                }),
            }
        }
        Ok(script)
    }
}

fn settle(live: &mut Live) -> Result<(), RunError> {
    live.settle(live.spec().header.settle, LONGEST_SETTLING)
}

fn look(title: String, live: &Live) -> Look {
    Look {
        title,
        frame: live.frame().clone(),
        secrets: live.secret_values(),
    }
}

fn wait_for(text: &str, live: &mut Live) -> Result<(), RunError> {
    let search = Search::text(text);
    let is_shown = |frame: &Frame| !screen::find(frame, &search, 1).is_empty();
    let problem = match live.wait_for_screen(TEXT_WAIT, is_shown)? {
        Waited::Held => return Ok(()),
        Waited::Ended => "when the program ended".into(),
        Waited::TimedOut => format!("after {} s", TEXT_WAIT.as_secs()),
    };
    Err(RunError::new(
        Category::AssertionTimeout,
        format!("{} was not on the screen {problem}", quote(text)),
    ))
}

impl Script {
    fn add_character(&mut self, character: char) {
        match self.0.last_mut() {
            Some(Cue {
                written,
                act: Act::Send(Input::Text(text)),
            }) => {
                text.push(character);
                *written = quote(text);
            }
            _ => self.0.push(Cue {
                written: quote(&character.to_string()),
                act: Act::Send(Input::Text(character.into())),
            }),
        }
    }

    pub(super) fn play(
        &self,
        live: &mut Live,
        transcript: &mut Transcript,
        mut show: impl FnMut(Look),
    ) -> Result<(), RunError> {
        live.wait_for_screen(FIRST_SCREEN_WAIT, |frame| !frame.is_blank())?;
        // A program that is still loading has only drawn its banner.
        let loading_ends = live.now() + LONGEST_SETTLING;
        while !live.pulse().may_listen && live.exit_status().is_none() && live.now() < loading_ends
        {
            live.pause(LOADING_LOOK)?;
        }
        settle(live)?;
        show(look("at the start".into(), live));
        for cue in &self.0 {
            let done = match (&cue.act, live.exit_status()) {
                (Act::WaitFor(text), _) => {
                    wait_for(text, live).map(|()| transcript.note_awaited(text))
                }
                (Act::Send(input), Some(status)) if *input != Input::Snapshot => {
                    let message = format!(
                        "the program exited with code {} before {}",
                        status.code(),
                        cue.written
                    );
                    return Err(RunError::new(Category::UnexpectedExit, message));
                }
                (Act::Send(input), _) => transcript.deliver(input, live),
            };
            let done = done.and_then(|()| settle(live));
            show(look(format!("after {}", cue.written), live));
            done?;
        }
        let shown = live.frame().clone();
        // No screen is wanted, so only the target's end cuts this short.
        live.wait_for_screen(EXIT_WAIT, |_| false)?;
        if !live.frame().has_same_text(&shown) {
            show(look("a moment later".into(), live));
        }
        Ok(())
    }
}

#[test]
fn a_script_is_text_with_keys_in_brackets() {
    let script: Script = r"a<lt>b><Ctrl+C><wait:x \> y><snapshot>".parse().unwrap();
    let key = Input::Key(Key::parse("Ctrl+C").unwrap());
    let wanted = [
        Act::Send(Input::Text("a<b>".into())),
        Act::Send(key),
        Act::WaitFor("x > y".into()),
        Act::Send(Input::Snapshot),
    ];
    assert_eq!(
        script.0.into_iter().map(|cue| cue.act).collect::<Vec<_>>(),
        wanted
    );
    for (wrong, said) in [
        ("a<b", "<lt>"),
        ("<Entr>", "did you mean <Enter>"),
        ("<Down>", "did you mean <ArrowDown>"),
        ("<ctrl-c>", "did you mean <Ctrl+C>"),
        ("<wait:>", "no key"),
        ("<resize:0x9>", "no key"),
    ] {
        assert!(
            wrong
                .parse::<Script>()
                .unwrap_err()
                .to_string()
                .contains(said),
            "{wrong}"
        );
    }
}
