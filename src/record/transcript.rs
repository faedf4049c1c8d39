//! Performing a user's inputs, and noting each with the screen before it.

use std::collections::BTreeMap;
use std::collections::VecDeque;
use std::time::Duration;
use std::time::Instant;
use std::{cell::RefCell, rc::Rc};

use super::guesses::typing;
use super::recording::Ending;
use super::{Event, Input};
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::observers::{self, Observer};
use crate::run::waits::Moment;
use crate::run::{Live, RunError};
use crate::screen::{Masks, plain_text};
use crate::spec::Step;
use crate::terminal::Row;
use crate::terminal::{Modifiers, MouseEvent};

const MAX_EVENTS: usize = 20_000;
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);

/// The screens on which a program has rested before its first input.
#[derive(Default)]
pub struct Opening {
    screens: VecDeque<String>,
    drawn_at: Option<Instant>,
    is_over: bool,
}

impl Observer for Opening {
    fn observe(&mut self, event: observers::Event, _: &Masks) {
        const MAX_SCREENS: usize = 30;
        /// What follows sooner is the rest of one drawing.
        const REST: Duration = Duration::from_millis(60);
        if let observers::Event::Drawn(frame) = event
            && !self.is_over
        {
            if self
                .drawn_at
                .replace(Instant::now())
                .is_some_and(|earlier| earlier.elapsed() < REST)
            {
                self.screens.pop_back();
            }
            self.screens
                .push_back(plain_text(frame.screen().iter().map(Row::text)));
            self.screens
                .drain(..self.screens.len().saturating_sub(MAX_SCREENS));
        }
    }
}

pub struct Transcript {
    events: Vec<Event>,
    /// For each event, whether the terminal was reading a line without echo.
    at_password_prompt: Vec<bool>,
    awaited: Vec<String>,
    acted_at: Moment,
    opening: Rc<RefCell<Opening>>,
}

/// What is not is dropped, as in a terminal.
fn would_arrive(input: &Input, live: &Live) -> bool {
    let size = live.frame().size;
    let is_on_screen = |(row, col): (usize, usize)| {
        row < usize::from(size.height) && col < usize::from(size.width)
    };
    match *input {
        _ if live.exit_status().is_some() => false,
        Input::Mouse { action, at, to } => {
            let event = MouseEvent {
                action,
                at,
                to,
                modifiers: Modifiers::empty(),
                is_detailed: true,
            };
            is_on_screen(at) && is_on_screen(to) && event.encode(live.modes()).is_ok()
        }
        Input::Resize(new) => new != size,
        Input::Text(_) | Input::Secret(_) | Input::Key(_) | Input::Paste(_) | Input::Snapshot => {
            true
        }
    }
}

impl Transcript {
    pub fn new(live: &Live, opening: Rc<RefCell<Opening>>) -> Self {
        Self {
            events: Vec::new(),
            at_password_prompt: Vec::new(),
            awaited: Vec::new(),
            acted_at: live.now(),
            opening,
        }
    }

    fn event(&mut self, input: Input, live: &Live) -> Event {
        // The exit step waits for the end, not for the last drawing.
        let drawn_at = if live.has_ended() {
            live.now()
        } else {
            live.changed_at()
        };
        let awaited = std::mem::take(&mut self.awaited);
        Event {
            input,
            earlier_screens: self
                .opening
                .replace(Opening {
                    is_over: true,
                    ..Opening::default()
                })
                .screens
                .into(),
            seen: live.frame().clone(),
            awaited,
            drawing_time: drawn_at.since(self.acted_at),
        }
    }

    pub fn note_awaited(&mut self, text: &str) {
        self.awaited.push(text.into());
    }

    pub fn deliver(&mut self, input: &Input, live: &mut Live) -> Result<(), RunError> {
        if self.events.len() >= MAX_EVENTS {
            return Err(RunError::new(
                Category::InvalidSpec,
                "the recording is too long for one spec; record it in parts",
            ));
        }
        if !would_arrive(input, live) {
            return Ok(());
        }
        let event = self.event(input.clone(), live);
        self.events.push(event);
        let is_hidden_line = |line: LineDiscipline| {
            line.contains(LineDiscipline::LINE_MODE) && !line.contains(LineDiscipline::ECHO)
        };
        self.at_password_prompt
            .push(live.line_discipline().is_some_and(is_hidden_line));
        let performed = match input.action() {
            Some(action) => live.perform(&Step {
                timeout: Some(INPUT_TIMEOUT),
                ..Step::new(action)
            }),
            None => Ok(()),
        };
        self.acted_at = live.now();
        match performed {
            // The target has gone meanwhile.
            Err(error) if error.failure.category == Category::UnexpectedExit => Ok(()),
            other => other,
        }
    }

    pub fn finish(mut self, live: &Live) -> (Vec<Event>, Ending) {
        let last = self.event(Input::Snapshot, live);
        let mut passwords = BTreeMap::new();
        let events = typing::join(
            &self.events,
            &self.at_password_prompt,
            &last.seen,
            &mut passwords,
        );
        let ending = Ending {
            last,
            exit_status: live.exit_status(),
            output_bytes: live.output_bytes(),
            passwords,
            declared_secrets: live.secret_values(),
            placeholders: live.placeholders().clone(),
            effects: live.effects(),
            has_git: live.has_git_repository(),
        };
        (events, ending)
    }
}
