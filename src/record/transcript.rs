//! Sending inputs to a target, and noting each with the screen before it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use unicode_segmentation::UnicodeSegmentation;

use super::{Event, Input, Recording, typing};
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::waits::Next;
use crate::run::{Moment, RunError, Sending, Session, Surroundings};
use crate::terminal::{encode_paste, encode_typed};

pub const MAX_EVENTS: usize = 20_000;
const INPUT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Transcript {
    events: Vec<Event>,
    /// For each event, whether the terminal was reading a line without echo.
    at_password_prompt: Vec<bool>,
    awaited: Vec<String>,
    acted_at: Moment,
}

/// An input that finds the target gone is dropped, as in a terminal.
fn unless_exited(result: Result<(), RunError>) -> Result<(), RunError> {
    match result {
        Err(error) if error.failure.category == Category::UnexpectedExit => Ok(()),
        other => other,
    }
}

/// Waits until the target is ready for input and has drawn nothing for `rest`, or for `limit`.
pub fn wait_for_rest(
    session: &mut Session,
    rest: Duration,
    limit: Duration,
) -> Result<(), RunError> {
    let deadline = session.deadline_in(limit);
    unless_exited(session.pace(deadline))?;
    session.wait(|session, now| {
        let rested_at = deadline.at.min(session.display().active_at() + rest);
        if now >= rested_at || session.has_ended() {
            Next::Done(())
        } else {
            Next::WakeAt(rested_at)
        }
    })
}

impl Transcript {
    pub fn new(session: &Session) -> Self {
        Self {
            events: Vec::new(),
            at_password_prompt: Vec::new(),
            awaited: Vec::new(),
            acted_at: session.now(),
        }
    }

    fn event(&mut self, input: Input, session: &Session) -> Event {
        // The exit step waits for the end, not for the last drawing.
        let drawn_at = if session.has_ended() {
            session.now()
        } else {
            session.display().changed_at()
        };
        let awaited = std::mem::take(&mut self.awaited);
        Event {
            input,
            seen: session.frame().clone(),
            awaited,
            drawing_time: drawn_at.since(self.acted_at),
        }
    }

    pub fn note_awaited(&mut self, text: &str) {
        self.awaited.push(text.into());
    }

    pub(super) fn deliver(&mut self, input: &Input, session: &mut Session) -> Result<(), RunError> {
        if self.events.len() >= MAX_EVENTS {
            return Err(RunError::new(
                Category::InvalidSpec,
                "the recording is too long for one spec; record it in parts",
            ));
        }
        let (modes, size) = (session.modes(), session.frame().size);
        let is_on_screen = |&(row, col): &(usize, usize)| {
            row < usize::from(size.height) && col < usize::from(size.width)
        };
        let pieces = match input {
            _ if session.exit_code().is_some() => None,
            Input::Text(text) => Some(
                text.graphemes(true)
                    .map(|cluster| encode_typed(cluster, modes))
                    .collect(),
            ),
            Input::Key(key) => Some(vec![key.encode(modes)]),
            Input::Paste(text) => Some(vec![encode_paste(text, modes)]),
            Input::Mouse { at, to, .. } if !is_on_screen(at) || !is_on_screen(to) => None,
            Input::Mouse { action, at, to } => modes
                .mouse
                .encode(*action, *at, *to)
                .ok()
                .map(|event| vec![event]),
            Input::Resize(new) if *new == size => None,
            Input::Resize(_) | Input::Snapshot | Input::Secret(_) => Some(Vec::new()),
        };
        let Some(pieces) = pieces else { return Ok(()) };
        let event = self.event(input.clone(), session);
        self.events.push(event);
        let is_hidden_line = |line: LineDiscipline| {
            line.contains(LineDiscipline::LINE_MODE) && !line.contains(LineDiscipline::ECHO)
        };
        self.at_password_prompt
            .push(session.line_discipline().is_some_and(is_hidden_line));
        self.acted_at = session.now();
        if let Input::Resize(size) = input {
            session.resize(*size)?;
        }
        unless_exited(pieces.iter().enumerate().try_for_each(|(number, bytes)| {
            let deadline = session.deadline_in(INPUT_TIMEOUT);
            if number > 0 {
                session.pace(deadline)?;
            }
            session.send(bytes, Sending::NewInput, deadline)
        }))
    }

    pub(super) fn finish(mut self, session: &Session, surroundings: &Surroundings) -> Recording {
        let last = self.event(Input::Snapshot, session);
        let mut passwords = BTreeMap::new();
        Recording {
            events: typing::join(
                &self.events,
                &self.at_password_prompt,
                &last.seen,
                &mut passwords,
            ),
            last,
            exit_code: session.exit_code(),
            output_bytes: session.display().output_bytes(),
            passwords,
            declared_secrets: surroundings.secrets.values().cloned().collect(),
            automatic_masks: surroundings.automatic_masks().into(),
            ended_at: Instant::now(),
        }
    }
}
