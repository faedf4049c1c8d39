//! The steps that wait for something on the screen, or for the target's end.

use std::time::Instant;

use super::driver::{COOKED, Driver};
use super::session::Waited;
use super::settle::{Settled, Watch, restless_fault};
use super::{Fault, Session, hints};
use crate::results::Category;
use crate::screen::{self, Window, snapshot_text};
use crate::spec::{Area, Matcher, Mouse, Place, Rows, Search, index_of};
use crate::terminal::Frame;

impl Driver<'_> {
    /// Waits for `area` to settle as `accept` wants it, and for the number of matches of `counted` to stand still.
    /// Restless rows are counted from the top of the screen.
    pub fn settle_screen(
        &mut self,
        area: Area,
        styles: bool,
        counted: Option<&Search>,
        accept: impl Fn(&Session, &str) -> bool,
    ) -> Result<Result<String, String>, Fault> {
        // The session follows only the masked text of the visible screen; the rest may have changed with any output.
        let is_followed = !styles && !area.scrollback && counted.is_none() && area.rows != Rows::Cursor;
        let since = if is_followed { self.session.changed_at } else { self.session.active_at };
        let watch = Watch { window: self.context.spec.settle, deadline: self.deadline, since, look_every: None };
        let read = |session: &Session| {
            let matches = counted.map(|search| screen::find(&session.frame, search, usize::MAX).len().to_string());
            snapshot_text(&session.masks.view(&session.frame, area), styles) + &matches.unwrap_or_default()
        };
        match self.session.settle(watch, read, accept)? {
            Settled::Accepted(text) => Ok(Ok(text)),
            Settled::Refused(text) => Ok(Err(text)),
            Settled::Restless(rows) => {
                let frame = &self.session.frame;
                Err(restless_fault(&rows, Window::new(frame, area).rows.start.saturating_sub(frame.history_len())))
            }
        }
    }

    pub fn expect(&mut self, matcher: &Matcher, wanted: bool) -> Result<(), Fault> {
        let holds = |session: &Session| screen::holds(matcher, &session.frame) == wanted;
        let waited = match matcher {
            Matcher::Content(search @ Search { count: Some(_), .. }) => {
                let whole_screen = Area { scrollback: search.area.scrollback, ..Area::default() };
                match self.settle_screen(whole_screen, false, Some(search), |session, _| holds(session))? {
                    Ok(_) => Waited::Held,
                    Err(_) if self.session.ended().is_some() => Waited::Ended,
                    Err(_) => Waited::TimedOut,
                }
            }
            _ if wanted => self.session.wait_until(self.deadline, holds)?,
            _ => self.wait_until_lasting(holds)?,
        };
        let unmet = match (matcher, wanted) {
            (_, false) => "what should have gone was still there",
            (Matcher::Content(Search { count: Some(_), .. }), _) => "the number of matches was not the expected one",
            (Matcher::Content(_), _) => "the expected text was not on the screen",
            (Matcher::Cursor(_), _) => "the cursor was not as expected",
            (Matcher::Title(_), _) => "the title was not as expected",
        };
        let hint = || hints::about_matcher(matcher, &self.session).filter(|_| wanted);
        self.require(waited, unmet).map_err(|fault| fault.with_hints(hint()))
    }

    /// Waits until `holds` has been true for a settle window: everything is gone for a moment when a screen is redrawn.
    fn wait_until_lasting(&mut self, holds: impl Fn(&Session) -> bool) -> Result<Waited, Fault> {
        loop {
            let waited = self.session.wait_until(self.deadline, &holds)?;
            let window_end = Instant::now() + self.context.spec.settle;
            if waited != Waited::Held || self.session.wait_until(window_end, |session| !holds(session))? != Waited::Held
            {
                return Ok(waited);
            }
        }
    }

    /// Waits until the mouse is on and each place is in exactly one spot, and encodes the event.
    pub fn aim(&mut self, mouse: &Mouse) -> Result<Vec<u8>, Fault> {
        let encode = |session: &Session| {
            let at = locate(&mouse.at, &session.frame)?;
            let to = mouse.to.as_ref().map_or(Ok(at), |to| locate(to, &session.frame))?;
            session.terminal.modes().mouse.encode(mouse.action, at, to)
        };
        loop {
            let unmet = match encode(&self.session) {
                Ok(bytes) => return Ok(bytes),
                Err(unmet) => unmet,
            };
            let waited = self.session.wait_until(self.deadline, |session| encode(session).is_ok())?;
            self.require(waited, encode(&self.session).err().unwrap_or(unmet))?;
            // It has only just been drawn, so the target may not be listening yet.
            self.session.pace(self.deadline)?;
        }
    }

    pub fn exit(&mut self, expected: u32, restored: bool) -> Result<(), Fault> {
        let waited = self.session.wait_until(self.deadline, |session| session.ended().is_some())?;
        self.require(waited, "the target was still running")?;
        if self.session.ended() != Some(expected) {
            return Err(self.exit_fault(&format!("instead of {expected}")));
        }
        if !restored {
            return Ok(());
        }
        let modes = self.session.terminal.modes();
        let discipline = self.session.target.line_discipline().unwrap_or(COOKED);
        let problems = [
            (discipline.echo != COOKED.echo, "echo is off"),
            (discipline.line_mode != COOKED.line_mode, "line mode is off"),
            (modes.cursor_hidden, "the cursor is hidden"),
            (modes.alternate_screen, "the alternate screen is still shown"),
            (modes.mouse.tracking.is_some(), "mouse reporting is on"),
            (modes.bracketed_paste, "bracketed paste is on"),
        ];
        let left: Vec<_> = problems.into_iter().filter(|(left, _)| *left).map(|(_, problem)| problem).collect();
        if left.is_empty() {
            return Ok(());
        }
        let message = format!("the target did not restore the terminal: {}", left.join(", "));
        Err(Fault::new(Category::TerminalNotRestored, message))
    }
}

/// Row and column on the screen, from 0. Text is hit in its middle.
fn locate(place: &Place, frame: &Frame) -> Result<(usize, usize), &'static str> {
    match place {
        Place::Cell { row, col } => {
            Ok((index_of(*row, frame.size.height.into()) as usize, index_of(*col, frame.size.width.into()) as usize))
        }
        Place::Text(search) => match screen::find(frame, search, 2).as_slice() {
            [cells] if !cells.is_empty() => {
                let (row, col) = cells[(cells.len() - 1) / 2];
                Ok((row - frame.history_len(), col))
            }
            [_, _] => Err("the text to point at had more than one match; narrow it with a region"),
            _ => Err("the text to point at was not on the screen"),
        },
    }
}
