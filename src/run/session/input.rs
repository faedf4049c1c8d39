//! Sending input, a signal or a new size to the target. All input of all commands comes through here.

use super::Session;
use crate::results::Category;
use crate::run::RunError;
use crate::run::terminal::{Change, LiveTerminal, Program};
use crate::run::waits::{Deadline, Waited};
use crate::terminal::Background;
use crate::terminal::Size;
use crate::text::thousands;

fn program_of(terminal: &mut LiveTerminal) -> Result<&mut Program, RunError> {
    terminal
        .program
        .as_mut()
        .ok_or_else(|| RunError::new(Category::InternalError, "no target has been launched"))
}

impl Session {
    /// Waits until the target is ready for input, has had its chance to be, or has exited.
    pub fn pace(&mut self, deadline: Deadline) -> Result<(), RunError> {
        self.wait(|session, now| {
            let is_at_rest = session.is_at_rest();
            session.terminals[session.chosen].pace(&session.tree, is_at_rest, now, deadline.at)
        })
    }

    pub fn require_alive(&mut self, deadline: Deadline) -> Result<(), RunError> {
        let Some(code) = self.exit_code() else {
            return Ok(());
        };
        // Its last output belongs in the evidence.
        self.wait_until(deadline, Self::has_ended)?;
        let message = format!(
            "{} exited with code {code} and cannot take input",
            self.subject()
        );
        Err(RunError::new(Category::UnexpectedExit, message))
    }

    pub fn send(
        &mut self,
        input: &[u8],
        change: Change,
        deadline: Deadline,
    ) -> Result<(), RunError> {
        self.note_history();
        self.note_refusals();
        self.note(change);
        program_of(self.terminal_mut())?.forget_piped_stderr();
        self.terminal_mut().write(input);
        if self.wait_until(deadline, |session| session.terminal().unsent_bytes() == 0)?
            == Waited::Held
        {
            return Ok(());
        }
        self.require_alive(deadline)?;
        let unsent = thousands(self.terminal().unsent_bytes());
        let message =
            format!("the target stopped reading its input, with {unsent} bytes still to send");
        Err(RunError::new(Category::AssertionTimeout, message))
    }

    pub fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.note_carriers();
        self.note(Change::Input);
        let program = program_of(&mut self.terminals[self.chosen])?;
        let sent = self.tree.signal(program.id, name, &mut program.pty);
        sent.map_err(|error| RunError::internal("cannot send the signal", error))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), RunError> {
        self.note_carriers();
        let resized = program_of(&mut self.terminals[self.chosen])?
            .pty
            .resize(size);
        resized.map_err(|error| RunError::internal("cannot resize the terminal", error))?;
        self.note(Change::Input);
        let notice = self.display_mut().resize(size);
        self.terminal_mut().write(notice.as_bytes());
        Ok(())
    }

    pub fn set_background(&mut self, background: Background) {
        self.note(Change::Input);
        let notice = self.display_mut().set_background(background);
        if self.exit_status().is_none() {
            self.terminal_mut().write(notice.as_bytes());
        }
    }

    pub fn hang_up(&mut self) -> Result<(), RunError> {
        self.note(Change::Input);
        let program = program_of(self.terminal_mut())?;
        program.is_hung_up = true;
        program.outbox = Default::default();
        program
            .pty
            .hang_up()
            .map_err(|error| RunError::internal("cannot close the terminal", error))
    }

    pub fn is_suspended(&self) -> bool {
        self.terminal()
            .program
            .as_ref()
            .is_some_and(|program| self.tree.is_stopped(program.id))
    }

    pub fn resume(&mut self) -> Result<(), RunError> {
        self.note(Change::Input);
        let id = program_of(self.terminal_mut())?.id;
        self.tree
            .resume(id)
            .map_err(|error| RunError::internal("cannot continue the program", error))
    }
}
