//! Sending input, a signal or a new size to the target. All input of all commands comes through here.

use super::Session;
use crate::results::Category;
use crate::run::RunError;
use crate::run::terminal::{Change, LiveTerminal, Program};
use crate::run::waits::{Deadline, Waited};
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
        self.wait(|session, now| session.terminal.pace(&session.tree, now, deadline.at))
    }

    pub fn require_alive(&mut self, deadline: Deadline) -> Result<(), RunError> {
        let Some(code) = self.exit_code() else {
            return Ok(());
        };
        // Its last output belongs in the evidence.
        self.wait_until(deadline, Self::has_ended)?;
        let message = format!("the target exited with code {code} and cannot take input");
        Err(RunError::new(Category::UnexpectedExit, message))
    }

    pub fn send(
        &mut self,
        input: &[u8],
        change: Change,
        deadline: Deadline,
    ) -> Result<(), RunError> {
        self.note(change);
        self.terminal.write(input);
        if self.wait_until(deadline, |session| session.terminal.unsent_bytes() == 0)?
            == Waited::Held
        {
            return Ok(());
        }
        self.require_alive(deadline)?;
        let unsent = thousands(self.terminal.unsent_bytes());
        let message =
            format!("the target stopped reading its input, with {unsent} bytes still to send");
        Err(RunError::new(Category::AssertionTimeout, message))
    }

    pub fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.note(Change::Input);
        let program = program_of(&mut self.terminal)?;
        let sent = self.tree.signal(program.id, name, &mut program.pty);
        sent.map_err(|error| RunError::internal("cannot send the signal", error))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), RunError> {
        let resized = program_of(&mut self.terminal)?.pty.resize(size);
        resized.map_err(|error| RunError::internal("cannot resize the terminal", error))?;
        self.note(Change::Input);
        self.terminal.display.resize(size);
        Ok(())
    }
}
