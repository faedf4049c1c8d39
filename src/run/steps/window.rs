//! The steps that do what a terminal's window, or the shell in it, does to a program.

use super::Attempt;
use super::input::Burst;
use crate::run::terminal::Change;
use crate::run::{RunError, Session};
use crate::terminal::{Background, Key, KeyCode, Modifiers};

const SUSPEND_KEY: Key = Key {
    code: KeyCode::Character('z'),
    modifiers: Modifiers::CTRL,
};

impl Attempt<'_> {
    pub(super) fn focus(&mut self, has_focus: bool) -> Result<(), RunError> {
        let waited = self
            .session
            .wait_until(self.deadline, |session| session.modes().focus_reporting)?;
        self.require(waited, "the target had not asked for focus events")?;
        self.send(Change::Input, |_| {
            if has_focus { b"\x1b[I" } else { b"\x1b[O" }.to_vec()
        })
    }

    pub(super) fn set_background(&mut self, background: Background) -> Result<(), RunError> {
        self.session.pace(self.deadline)?;
        self.session.set_background(background);
        Ok(())
    }

    pub(super) fn hang_up(&mut self) -> Result<(), RunError> {
        self.wait_for_reader()?;
        self.session.hang_up()
    }

    pub(super) fn suspend(&mut self, must_restore: bool) -> Result<(), RunError> {
        self.press(&[SUSPEND_KEY], &mut Burst::default())?;
        let waited = self
            .session
            .wait_until(self.deadline, Session::is_suspended)?;
        self.require(waited, "Ctrl+Z had not stopped the program")?;
        // Its other processes may still be on their way to stopping.
        self.session.pace(self.deadline)?;
        if must_restore {
            self.require_restored()?;
        }
        self.session
            .terminal_mut()
            .program
            .iter_mut()
            .for_each(|program| program.pty.put_settings_back());
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Result<(), RunError> {
        self.session.require_alive(self.deadline)?;
        self.session.resume()
    }
}
