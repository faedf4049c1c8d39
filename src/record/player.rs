//! Giving a [`Script`]'s inputs to a live program, with a [`Look`] after each.

use std::time::Duration;

use super::transcript::Transcript;
use super::{Arrival, Input, Look, Script};
use crate::input::Spot;
use crate::results::Category;
use crate::run::waits::Waited;
use crate::run::{Live, RunError};
use crate::screen;
use crate::spec::{Action, Search, Step};
use crate::terminal::{Frame, KeyCode};
use crate::text::quote;

const FIRST_SCREEN_WAIT: Duration = Duration::from_secs(5);
const LONGEST_SETTLING: Duration = Duration::from_secs(3);
const TEXT_WAIT: Duration = Duration::from_secs(10);
const LOADING_LOOK: Duration = Duration::from_millis(5);
/// For a program that is on its way out after the last key.
const EXIT_WAIT: Duration = Duration::from_secs(1);

pub struct Player<'a> {
    live: &'a mut Live,
    transcript: &'a mut Transcript,
    show: &'a dyn Fn(Look),
    /// Those of the base, for `<step:N>`.
    given: &'a [Step],
    /// The latest that this player has shown.
    shown: Option<Look>,
}

impl<'a> Player<'a> {
    pub fn new(
        live: &'a mut Live,
        transcript: &'a mut Transcript,
        given: &'a [Step],
        show: &'a dyn Fn(Look),
    ) -> Self {
        Self {
            given,
            live,
            transcript,
            show,
            shown: None,
        }
    }

    /// Lets the screen settle first.
    pub fn look(&mut self, title: &str) -> Result<(), RunError> {
        let window = self.live.spec().header.settle;
        let has_settled = self.live.settle(window, LONGEST_SETTLING)?;
        let mut look = Look::at(self.live, title.into(), has_settled)?;
        look.secrets
            .extend(self.transcript.passwords(self.live).clone());
        self.transcript.note_end(self.live);
        self.transcript.note_suspension(self.live);
        self.shown = Some(look.clone());
        (self.show)(look);
        Ok(())
    }

    pub fn look_at_start(&mut self) -> Result<(), RunError> {
        if let Some(title) = self.transcript.arrival().map(Arrival::title) {
            return self.look(&title);
        }
        self.await_first_screen()?;
        self.look("at the start")
    }

    fn await_first_screen(&mut self) -> Result<(), RunError> {
        let live = &mut *self.live;
        live.wait_for_screen(FIRST_SCREEN_WAIT, |frame| !frame.is_blank())?;
        // A program that is still loading has only drawn its banner.
        let loading_ends = live.now() + LONGEST_SETTLING;
        while !live.pulse().may_listen && live.exit_status().is_none() && live.now() < loading_ends
        {
            live.pause(LOADING_LOOK)?;
        }
        Ok(())
    }

    /// Those of a finding. A snapshot is taken where an `expect` would seldom show that an input has had its effect.
    pub fn take_own_steps(&mut self) -> Result<(), RunError> {
        let steps = &self.live.spec().steps;
        for (index, step) in steps.iter().enumerate() {
            let before = self.live.frame().clone();
            if matches!(step.action, Action::Withstands(_)) && !before.is_blank() {
                self.transcript.deliver(&Input::Snapshot, self.live)?;
            }
            self.transcript.deliver_step(index, step, self.live)?;
            if self.live.is_hung_up() {
                break;
            }
            self.look("")?;
            let shows_no_answer = matches!(
                step.action,
                Action::Resize(_) | Action::Text(_) | Action::Paste(_) | Action::Bytes(_)
            );
            let is_followed = steps
                .get(index + 1)
                .is_some_and(|next| next.action.is_change());
            if shows_no_answer
                && is_followed
                && !self.live.frame().is_blank()
                && !self.live.frame().has_same_text(&before)
            {
                self.transcript.deliver(&Input::Snapshot, self.live)?;
            }
        }
        Ok(())
    }

    fn launch_again(&mut self) -> Result<(), RunError> {
        if self.live.wait_for_screen(TEXT_WAIT, |_| false)? != Waited::Ended {
            let message = "cannot send <launch>: the program is still running; quit it first";
            return Err(RunError::new(Category::InvalidSpec, message));
        }
        self.transcript.note_end(self.live);
        self.transcript.deliver(&Input::Launch, self.live)?;
        self.await_first_screen()
    }

    pub fn play(&mut self, script: &Script) -> Result<(), RunError> {
        for input in &script.0 {
            let written = match input {
                Input::Text(text) => quote(text),
                other => other.to_string(),
            };
            if let Input::Wait(text) = input {
                let waited = self.wait_for(text);
                self.look(&format!("after {written}"))?;
                waited?;
            } else if let Err(mut error) = self.take(input, &written) {
                self.look_if_changed("now")?;
                let passwords = self
                    .transcript
                    .passwords(self.live)
                    .values()
                    .map(String::as_str);
                error.failure.message =
                    screen::Masks::new(Vec::new(), passwords).redact(&error.failure.message);
                return Err(error);
            } else {
                self.look(&format!("after {written}"))?;
            }
        }
        Ok(())
    }

    fn take(&mut self, input: &Input, written: &str) -> Result<(), RunError> {
        match input {
            Input::Key(key, times) => {
                (0..*times).try_for_each(|_| self.send(&Input::Key(*key, 1), written))
            }
            Input::Mouse(action, Spot::Middle, _) => {
                let size = self.live.frame().size;
                let middle = Spot::Cell(usize::from(size.height / 2), usize::from(size.width / 2));
                self.send(&Input::Mouse(*action, middle, None), written)
            }
            Input::Launch => self.launch_again(),
            Input::Given(index) => match self.given.get(*index) {
                Some(step) => self.live.perform(step),
                None => Err(RunError::new(
                    Category::InvalidSpec,
                    format!("{written} needs --extends with a spec that has this step"),
                )),
            },
            _ => self.send(input, written),
        }
    }

    /// Gives a program that the latest input has told to quit the time to do so.
    pub fn await_exit(&mut self) -> Result<(), RunError> {
        let left = (self.transcript.acted_at() + EXIT_WAIT).since(self.live.now());
        // No screen is wanted, so only the target's end cuts this short.
        self.live.wait_for_screen(left, |_| false)?;
        self.look_if_changed("a moment later")
    }

    fn look_if_changed(&mut self, title: &str) -> Result<(), RunError> {
        let is_current = |shown: &Look| {
            shown.frame.has_same_text(self.live.frame())
                && shown.is_gone() == self.live.exit_status().is_some()
        };
        match &self.shown {
            Some(shown) if is_current(shown) => Ok(()),
            // It has been waited for once already.
            Some(shown) if !shown.has_settled && self.live.exit_status().is_none() => Ok(()),
            _ => self.look(title),
        }
    }

    fn send(&mut self, input: &Input, written: &str) -> Result<(), RunError> {
        if let Some(status) = self.live.exit_status()
            && *input != Input::Snapshot
        {
            let message = format!(
                "the program exited with code {} before {written}",
                status.code()
            );
            return Err(RunError::new(Category::UnexpectedExit, message));
        } else if let Some(obstacle) = self.obstacle_to(input) {
            return Err(RunError::new(
                Category::InvalidSpec,
                format!("cannot send {written}: {obstacle}"),
            ));
        }
        // Many programs take an Enter that comes right after text for part of a paste.
        if *input == Input::key(KeyCode::Enter) && self.transcript.ends_in_text() {
            self.live.pause(
                (self.transcript.acted_at() + self.live.spec().header.settle)
                    .since(self.live.now()),
            )?;
        }
        self.transcript
            .deliver(input, self.live)
            .map_err(|mut error| {
                let message = &mut error.failure.message;
                *message = message.replace(
                    "narrow it with a region",
                    "give more of it, or use <click_at:ROW,COL>",
                );
                message.insert_str(0, &format!("{written}: "));
                error
            })
    }

    fn obstacle_to(&self, input: &Input) -> Option<String> {
        let size = self.live.frame().size;
        let is_suspended = self.live.is_suspended();
        let lacking = input
            .action()
            .and_then(|action| crate::run::lacking_here(&action));
        Some(match input {
            _ if lacking.is_some() => format!("this system does not allow {}", lacking?),
            _ if self.live.is_hung_up() => "the terminal has been closed".into(),
            Input::Resume if !is_suspended => "the program is not suspended".into(),
            Input::Resume
            | Input::Hangup
            | Input::Background(_)
            | Input::Resize(_)
            | Input::Snapshot => return None,
            _ if is_suspended => "the program is suspended; send <resume> first".into(),
            Input::Mouse(_, at, to)
                if ![at].into_iter().chain(to).all(|spot| spot.lies_on(size)) =>
            {
                format!(
                    "the screen has {} rows and {} columns",
                    size.height, size.width
                )
            }
            _ => return None,
        })
    }

    fn wait_for(&mut self, text: &str) -> Result<(), RunError> {
        let search = Search::text(text);
        let is_shown = |frame: &Frame| !screen::find(frame, &search, 1).is_empty();
        let problem = match self.live.wait_for_screen(TEXT_WAIT, is_shown)? {
            Waited::Held => {
                self.transcript.note_awaited(text);
                return Ok(());
            }
            Waited::Ended => "when the program ended".into(),
            Waited::TimedOut => format!("after {} s", TEXT_WAIT.as_secs()),
        };
        Err(RunError::new(
            Category::AssertionTimeout,
            format!("{} was not on the screen {problem}", quote(text)),
        ))
    }
}
