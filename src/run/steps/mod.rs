//! What each kind of step does. An [`Attempt`] is one step being taken; each file here adds the methods for a family
//! of steps.

mod assertions;
mod baselines;
mod changes;
mod checks;
mod commands;
mod differing;
pub mod hints;
mod input;
mod motion;
mod restored;
mod running;
mod settling;
mod state;
mod until;
mod window;

use std::time::Duration;

use super::proof::Proof;
use super::terminal::Change;
use super::{RunError, Session, Surroundings};
use crate::results::Category;
use crate::run::waits::{Deadline, Waited};
use crate::spec::{Action, Step, StepNumber, Weakness};
pub use baselines::Baselines;
pub use changes::place as place_in_scope;
pub use commands::launch;
use input::Burst;
pub use state::{holds_now, is_met_by_write};

/// Where a step stands among the others.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub number: StepNumber,
    /// As far as they are known.
    pub following: &'a [Step],
    /// What it is to matchers, if it acts beside the terminal.
    pub outside_change: Change,
}

impl Place<'_> {
    /// From 0, in its own list.
    fn index(self) -> usize {
        let (StepNumber::Setup(number) | StepNumber::Step(number) | StepNumber::Teardown(number)) =
            self.number;
        number - 1
    }
}

pub struct Attempt<'a> {
    session: &'a mut Session,
    surroundings: &'a Surroundings,
    baselines: &'a mut Baselines,
    proof: &'a Proof,
    step: &'a Step,
    place: Place<'a>,
    deadline: Deadline,
    /// Why a pass of this step would prove nothing, as far as only the step can see it.
    weakness: Option<Weakness>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        session: &'a mut Session,
        surroundings: &'a Surroundings,
        baselines: &'a mut Baselines,
        proof: &'a Proof,
        step: &'a Step,
        place: Place<'a>,
    ) -> Self {
        Self {
            deadline: session.deadline_in(surroundings.header().timeout_of(step)),
            session,
            surroundings,
            baselines,
            proof,
            step,
            place,
            weakness: None,
        }
    }

    pub fn take(mut self) -> Result<Option<Weakness>, RunError> {
        self.session.display_mut().prepare_for(&self.step.action);

        match &self.step.action {
            Action::Text(text) => self.type_text(text),
            Action::Secret(name) => self.type_text(self.surroundings.secret(name)?),
            Action::Keys(keys) if keys.is_held => self.hold(keys),
            Action::Keys(keys) => self.press(&keys.keys.repeat(keys.times), &mut Burst::default()),
            Action::KeysUntil(keys, goal) => self.press_until(keys, goal),
            Action::Paste(text) => self.paste(text),
            Action::Mouse(mouse) => self.use_mouse(mouse),
            Action::Signal(name) => self.signal(name),
            Action::Resize(size) => self.resize(*size),
            Action::WaitForRedraw => self.wait_for_redraw(),
            Action::Expect(matcher) => self.expect(matcher),
            Action::ExpectStill(matcher) => self.expect_still(matcher),
            Action::ExpectNot(matcher) => self.expect_not(matcher),
            Action::Snapshot(snapshot) => self.snapshot(snapshot),
            Action::State(state) => self.state(state),
            Action::Exit(exit) => self.exit(*exit),
            Action::Run(run) => self.run(run),
            Action::Write(write) => self.write(write),
            Action::Service(service) => self.start_service(service),
            Action::Launch(target) => launch(self.session, target, self.surroundings),
            Action::Open(open) => {
                self.session.open(open, &self.surroundings.spec);
                launch(self.session, &open.target, self.surroundings)
            }
            Action::Bytes(bytes) => self.send(Change::Input, |_| bytes.clone()),
            Action::Focus(has_focus) => self.focus(*has_focus),
            Action::Background(background) => self.set_background(*background),
            Action::Hangup => self.hang_up(),
            Action::Suspend { restored } => self.suspend(*restored),
            Action::Resume => self.resume(),
            Action::Survives => self.survives(),
            Action::Withstands(probe) => self.withstands(*probe),
        }?;
        Ok(self.weakness)
    }

    /// For a step whose timeout is for each of its parts.
    fn renew_deadline(&mut self) {
        self.deadline = self.session.deadline_in(self.deadline.length);
    }

    /// For a wait that only a weak or outdated step has. Many of those must not use up the run's time.
    fn leave_wait_out_of_run(&mut self) {
        let waited = self
            .deadline
            .length
            .saturating_sub(self.deadline.at.since(self.session.now()));
        self.session.extend_run(waited);
    }

    fn settle_window(&self) -> Duration {
        self.surroundings.header().settle
    }

    /// `unmet` says what was still the case when the wait ended.
    fn require(&self, waited: Waited, unmet: impl std::fmt::Display) -> Result<(), RunError> {
        match waited {
            Waited::Held => Ok(()),
            Waited::Ended => Err(exit_error(self.session, &format!("and {unmet}"))),
            Waited::TimedOut if self.session.has_skipped(self.deadline) => {
                let message = format!(
                    "the program was waiting for input, as it would be after {} ms, and {unmet}",
                    self.deadline.length.as_millis()
                );
                Err(RunError::new(Category::AssertionTimeout, message))
            }
            Waited::TimedOut => {
                let message = format!("after {} ms, {unmet}", self.deadline.length.as_millis());
                Err(RunError::new(Category::AssertionTimeout, message))
            }
        }
    }
}

pub fn exit_error(session: &Session, when: &str) -> RunError {
    let code = session.exit_code().unwrap_or_default();
    RunError::new(
        Category::UnexpectedExit,
        format!("{} exited with code {code} {when}", session.subject()),
    )
}
