//! The value of `--keys`: text, with keys and instructions in angle brackets.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Input;
use crate::spec::{Version, key_meant_by};
use crate::terminal::{Background, Key, MouseAction, Size};
use crate::text::{from_hex, quote};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script(pub(super) Vec<Cue>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cue {
    pub written: String,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    Send(Input),
    /// In the middle of the screen, whatever size it has by then.
    Scroll(MouseAction),
    WaitFor(String),
}

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error("a < has no >; write <lt> to type a <")]
    Unclosed,
    #[error(
        "<{0}> is no key, or lacks its value. There are keys such as <Enter>, <ArrowDown>, <F1> and <Ctrl+C>, and also <lt>, \
         <wait:TEXT>, <paste:TEXT>, <click:TEXT>, <click_at:ROW,COL>, <scroll_down>, <scroll_up>, <resize:100x30>, \
         <focus:in>, <focus:out>, <background:light>, <background:dark>, <bytes:HEX>, <suspend>, <resume>, <hangup> and <snapshot>"
    )]
    Unknown(String),
    #[error("<{0}> is no key; did you mean <{1}>?")]
    Misspelt(String, String),
    #[error(r"<{0}> ends at the first >; write \> for a > in its text")]
    CutShort(String),
}

fn size(text: &str) -> Option<Size> {
    let (width, height) = text.split_once('x')?;
    let size = Size {
        width: width.parse().ok()?,
        height: height.parse().ok()?,
    };
    (size == Size::clamped(size.width, size.height)).then_some(size)
}

/// `ROW,COL` from 1, as a cell from 0.
fn cell(text: &str) -> Option<(usize, usize)> {
    let index = |number: &str| number.trim().parse::<usize>().ok()?.checked_sub(1);
    let (row, col) = text.split_once(',')?;
    Some((index(row)?, index(col)?))
}

fn act_with_value(name: &str, value: &str) -> Option<Act> {
    let has_text = !value.trim().is_empty();
    let input = match (name, value) {
        ("wait", _) if has_text => return Some(Act::WaitFor(value.into())),
        ("paste", _) if !value.is_empty() => Input::Paste(value.into()),
        ("click", _) if has_text => Input::MouseOnText(MouseAction::Click, value.into()),
        ("scroll_down", _) if has_text => Input::MouseOnText(MouseAction::ScrollDown, value.into()),
        ("scroll_up", _) if has_text => Input::MouseOnText(MouseAction::ScrollUp, value.into()),
        ("click_at", _) => Input::mouse_at(MouseAction::Click, cell(value)?),
        ("resize", _) => Input::Resize(size(value)?),
        ("bytes", _) => Input::Bytes(from_hex(value)?),
        ("focus", "in" | "true") => Input::Focus(true),
        ("focus", "out" | "false") => Input::Focus(false),
        ("background", "light") => Input::Background(Background::Light),
        ("background", "dark") => Input::Background(Background::Dark),
        _ => return None,
    };
    Some(Act::Send(input))
}

fn bracketed(inside: &str) -> Result<Act, ScriptError> {
    let act = match inside {
        "snapshot" => Some(Act::Send(Input::Snapshot)),
        "hangup" => Some(Act::Send(Input::Hangup)),
        "suspend" => Some(Act::Send(Input::Suspend)),
        "resume" => Some(Act::Send(Input::Resume)),
        "scroll_down" => Some(Act::Scroll(MouseAction::ScrollDown)),
        "scroll_up" => Some(Act::Scroll(MouseAction::ScrollUp)),
        _ => match Key::parse(inside) {
            Some(key) => Some(Act::Send(Input::Key(key))),
            None => inside
                .split_once(':')
                .and_then(|(name, value)| act_with_value(name, value)),
        },
    };
    act.ok_or_else(|| match key_meant_by(inside, Version::LATEST) {
        Some(meant) => ScriptError::Misspelt(inside.into(), meant),
        None => ScriptError::Unknown(inside.into()),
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
            let next_bracket = characters.clone().find(|next| matches!(next, '<' | '>'));
            if inside.starts_with("click:") && inside.contains('<') && next_bracket == Some('>') {
                return Err(ScriptError::CutShort(inside));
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

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn actions(&self) -> impl Iterator<Item = crate::spec::Action> {
        self.0.iter().filter_map(|cue| match &cue.act {
            Act::Send(input) => input.action(),
            Act::Scroll(_) | Act::WaitFor(_) => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acts(text: &str) -> Vec<Act> {
        let script: Script = text.parse().unwrap();
        script.0.into_iter().map(|cue| cue.act).collect()
    }

    #[test]
    fn a_script_is_text_with_keys_in_brackets() {
        let wanted = [
            Act::Send(Input::Text("a<b>".into())),
            Act::Send(Input::Key(Key::parse("Ctrl+C").unwrap())),
            Act::WaitFor("x > y".into()),
            Act::Send(Input::Snapshot),
        ];
        assert_eq!(acts(r"a<lt>b><Ctrl+C><wait:x \> y><snapshot>"), wanted);
    }

    #[test]
    fn it_has_the_mouse_and_the_events_of_a_window() {
        let wanted = [
            Act::Send(Input::MouseOnText(MouseAction::Click, "Time: 3,4".into())),
            Act::Send(Input::mouse_at(MouseAction::Click, (2, 3))),
            Act::Scroll(MouseAction::ScrollUp),
            Act::Send(Input::Focus(false)),
            Act::Send(Input::Bytes(vec![0x1b, 0xff])),
            Act::Send(Input::Key(Key::parse("Alt+:").unwrap())),
        ];
        assert_eq!(
            acts("<click:Time: 3,4><click_at:3,4><scroll_up><focus:out><bytes:1b ff><Alt+:>"),
            wanted
        );
    }

    #[test]
    fn a_mistake_is_named() {
        for (wrong, said) in [
            ("a<b", "<lt>"),
            ("<Entr>", "did you mean <Enter>"),
            ("<Down>", "did you mean <ArrowDown>"),
            ("<ctrl-c>", "did you mean <Ctrl+C>"),
            ("<wait:>", "no key"),
            ("<resize:0x9>", "no key"),
            ("<click_at:0,1>", "no key"),
            ("<bytes:1>", "no key"),
            ("<click:[< OK >]>", r"write \>"),
            ("<focus:maybe>", "<focus:in>"),
        ] {
            let message = wrong.parse::<Script>().unwrap_err().to_string();
            assert!(message.contains(said), "{wrong}");
        }
    }
}
