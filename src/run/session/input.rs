//! Sending input, a signal or a new size to the target.

use super::Session;
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::RunError;
use crate::run::program::Program;
use crate::run::waits::{Deadline, Next, Reader, Waited};
use crate::terminal::Size;
use crate::text::thousands;

/// Whether matchers take some bytes for an input of their own, as they take a key, or for more of the latest one.
#[derive(Clone, Copy, PartialEq)]
pub enum Sending {
    NewInput,
    /// An input of its own, but not the first of its step.
    NextInput,
    MoreOfTheSame,
}

fn running(program: &mut Option<Program>) -> Result<&mut Program, RunError> {
    program
        .as_mut()
        .ok_or_else(|| RunError::new(Category::InternalError, "no target has been launched"))
}

impl Session {
    pub fn has_unread_input(&self) -> bool {
        self.program.as_ref().is_some_and(Program::has_unread_input)
    }

    fn reader(&self) -> Reader {
        if self.has_unread_input() {
            return Reader::Busy;
        }
        match self.tree.is_target_busy() {
            Some(true) => Reader::Busy,
            Some(false) => Reader::Blocked,
            None => Reader::Unknown {
                quiet_since: self.display.active_at(),
            },
        }
    }

    /// Waits until the target is ready for input, or has had its chance to be.
    pub fn pace(&mut self, deadline: Deadline) -> Result<(), RunError> {
        self.wait(|session, now| {
            if session.exit_code().is_some() {
                return Next::Done(());
            }
            let mut pacing = session.pacing;
            let next = pacing.observe(now, deadline.at, || session.reader());
            session.pacing = pacing;
            next
        })?;
        self.require_alive(deadline)
    }

    fn require_alive(&mut self, deadline: Deadline) -> Result<(), RunError> {
        let Some(code) = self.exit_code() else {
            return Ok(());
        };
        // Its last output belongs in the evidence.
        self.wait_until(deadline, Self::has_ended)?;
        Err(RunError::new(
            Category::UnexpectedExit,
            format!("the target exited with code {code} and cannot take input"),
        ))
    }

    fn note_input(&mut self, sending: Sending) {
        self.clock.expect_activity();
        match sending {
            Sending::NewInput => self.display.note_input(self.now()),
            Sending::NextInput => self.display.note_next_input(self.now()),
            Sending::MoreOfTheSame => self.display.note_more_input(self.now()),
        }
    }

    pub fn send(
        &mut self,
        input: &[u8],
        sending: Sending,
        deadline: Deadline,
    ) -> Result<(), RunError> {
        self.note_input(sending);
        let submits_a_line = input.contains(&b'\r') || input.contains(&b'\n');
        if submits_a_line
            && self
                .line_discipline()
                .is_some_and(|discipline| discipline.contains(LineDiscipline::ECHO))
        {
            self.display.note_echo_of(input);
        }
        let Program { outbox, pty, .. } = running(&mut self.program)?;
        outbox.add_input(input, pty);
        outbox.write_to(pty);
        let unsent = |session: &Self| {
            session
                .program
                .as_ref()
                .map_or(0, |program| program.outbox.waiting_bytes())
        };
        if self.wait_until(deadline, |session| unsent(session) == 0)? != Waited::Held {
            self.require_alive(deadline)?;
            let message = format!(
                "the target stopped reading its input, with {} bytes still to send",
                thousands(unsent(self))
            );
            return Err(RunError::new(Category::AssertionTimeout, message));
        }
        if input.ends_with(b"\x1b") {
            self.pacing.note_escape_sent();
        }
        Ok(())
    }

    pub fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.note_input(Sending::NewInput);
        let program = running(&mut self.program)?;
        self.tree
            .signal(program.id, name, &mut program.pty)
            .map_err(|error| RunError::internal("cannot send the signal", error))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), RunError> {
        let resized = running(&mut self.program)?.pty.resize(size);
        resized.map_err(|error| RunError::internal("cannot resize the terminal", error))?;
        self.note_input(Sending::NewInput);
        self.display.resize(size);
        Ok(())
    }
}
