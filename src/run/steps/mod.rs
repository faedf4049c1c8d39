//! What each kind of step does. An [`Attempt`] is one step being taken; each file here adds the methods for a family
//! of steps.

mod assertions;
mod baselines;
mod input;
mod settling;
mod state;

use std::time::Duration;

use super::waits::{Deadline, Waited};
use super::{RunError, Session, Surroundings};
use crate::results::Category;
use crate::spec::{Action, Doubt};
pub use baselines::Baselines;

pub struct Attempt<'a> {
    session: &'a mut Session,
    surroundings: &'a Surroundings<'a>,
    baselines: &'a mut Baselines,
    deadline: Deadline,
    /// Why a pass of this step would prove nothing, as far as only the step can see it.
    doubt: Option<Doubt>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        session: &'a mut Session,
        surroundings: &'a Surroundings<'a>,
        baselines: &'a mut Baselines,
        timeout: Duration,
    ) -> Self {
        Self { deadline: session.deadline_in(timeout), session, surroundings, baselines, doubt: None }
    }

    pub fn take(mut self, action: &Action) -> Result<Option<Doubt>, RunError> {
        match action {
            Action::Text(text) => self.type_text(text),
            Action::Secret(name) => self.type_text(&self.surroundings.secrets[name]),
            Action::Key(key) => self.press(*key),
            Action::Paste(text) => self.paste(text),
            Action::Mouse(mouse) => self.use_mouse(mouse),
            Action::Signal(name) => self.signal(name),
            Action::Resize(size) => self.resize(*size),
            Action::WaitForRedraw => self.wait_for_redraw(),
            Action::Expect(matcher) => self.expect(matcher),
            Action::ExpectNot(matcher) => self.expect_not(matcher),
            Action::Snapshot(snapshot) => self.snapshot(snapshot),
            Action::State(state) => self.state(state),
            Action::Exit(exit) => self.exit(*exit),
        }?;
        Ok(self.doubt)
    }

    fn settle_window(&self) -> Duration {
        self.surroundings.spec.settle
    }

    /// `unmet` says what was still the case when the wait ended.
    fn require(&self, waited: Waited, unmet: impl std::fmt::Display) -> Result<(), RunError> {
        match waited {
            Waited::Held => Ok(()),
            Waited::Ended => Err(exit_error(self.session, &format!("and {unmet}"))),
            Waited::TimedOut => {
                let message = format!("after {} ms, {unmet}", self.deadline.length.as_millis());
                Err(RunError::new(Category::AssertionTimeout, message))
            }
        }
    }
}

pub fn exit_error(session: &Session, when: &str) -> RunError {
    let code = session.exit_code().unwrap_or_default();
    RunError::new(Category::UnexpectedExit, format!("the target exited with code {code} {when}"))
}
