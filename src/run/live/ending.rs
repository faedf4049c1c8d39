//! What follows the last step: a last watch of every program, and the teardown.

use std::time::Duration;

use super::Live;
use crate::process::ExitStatus;
use crate::results::Category;
use crate::run::RunError;
use crate::run::helpers::Kind;
use crate::run::steps::exit_error;
use crate::run::terminal::LiveTerminal;
use crate::run::waits::{Condition, Deadline};
use crate::spec::{Header, StepNumber};

/// A step's timeout leaves out the time spent waiting for a CPU, so it can take longer than it says.
const TEARDOWN_STRETCH: u32 = 3;

pub fn longest_teardown(header: &Header) -> Duration {
    header
        .teardown
        .iter()
        .map(|step| (header.timeout_of(step) + header.settle) * TEARDOWN_STRETCH)
        .sum()
}

fn is_watched(terminal: &LiveTerminal) -> bool {
    terminal
        .program
        .as_ref()
        .is_some_and(|program| !program.is_exit_awaited)
}

/// Programs end in many ways when they lose their terminal, and only a crash is surely wrong.
fn is_failure(status: ExitStatus, terminal: &LiveTerminal) -> bool {
    if terminal
        .program
        .as_ref()
        .is_some_and(|program| program.is_hung_up)
    {
        status.is_crash()
    } else {
        status.code() != 0
    }
}

impl Live {
    /// Without an `exit` step, a crash just after the last step must not pass. Nor must a service's end.
    pub fn watch_last_moments(&mut self) -> Result<(), RunError> {
        let window = Deadline::new(self.watched_since, self.surroundings.header().settle);
        if self
            .session
            .helpers()
            .iter()
            .any(|helper| helper.kind == Kind::Service)
        {
            self.session.wait_for_moment(window.at)?;
        }
        self.session.wait_for_program(None, |session, now| {
            let holds = session
                .terminals()
                .iter()
                .filter(|terminal| is_watched(terminal))
                .all(LiveTerminal::has_ended);
            window.observe(Condition {
                now,
                holds,
                is_final: false,
            })
        })?;
        let mut ended_unasked = Vec::new();
        for index in 0..self.session.terminals().len() {
            let terminal = &self.session.terminals()[index];
            let Some(status) = self
                .session
                .exit_status_in(terminal)
                .filter(|_| is_watched(terminal))
            else {
                continue;
            };
            if terminal
                .program
                .as_ref()
                .is_some_and(|program| program.has_survived)
                && self.is_last_step_survives()
            {
                self.session.choose(index);
                self.require_sound_ending()?;
                continue;
            } else if is_failure(status, terminal) {
                self.session.choose(index);
                return Err(exit_error(
                    &self.session,
                    "after the last step; add an \"exit\" step if that is right",
                ));
            }
            if terminal
                .program
                .as_ref()
                .is_some_and(|program| !program.is_hung_up)
            {
                ended_unasked.push(terminal.name.clone());
            }
        }
        for weak_step in self.proof.finish(&ended_unasked) {
            self.warn_of_earlier(weak_step)?;
        }
        Ok(())
    }

    fn is_last_step_survives(&self) -> bool {
        self.surroundings
            .spec
            .steps
            .last()
            .is_some_and(|step| step.action.kind() == crate::spec::ActionKind::Survives)
    }

    /// If the target has exited, waits for the last of its output, and fails on a crash or a broken terminal.
    pub fn require_sound_ending(&mut self) -> Result<(), RunError> {
        if self.exit_status().is_none() {
            return Ok(());
        }
        let header = self.surroundings.header();
        self.session
            .require_survival(header.settle, header.steering.hang)
    }

    /// Takes every step, whatever becomes of the others. False if one has failed.
    pub(super) fn tear_down(&mut self) -> bool {
        let spec = self.spec();
        if spec.header.teardown.is_empty() {
            return true;
        }
        self.session.stop_programs();
        self.session.begin_teardown(longest_teardown(&spec.header));
        let mut has_succeeded = true;
        for (number, step) in (1..).zip(&spec.header.teardown) {
            if let Err(error) = self.perform_as(StepNumber::Teardown(number), step) {
                has_succeeded = false;
                if self.outcome.result.failure.is_some()
                    && error.failure.category != Category::Cancelled
                {
                    self.keep_log_of(StepNumber::Teardown(number));
                }
                self.fail(error);
            }
        }
        has_succeeded
    }
}
