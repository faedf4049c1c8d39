//! Performing steps, and keeping the record of them.

use std::time::Instant;

use super::{Current, Live};
use crate::results::{Category, StepResult, StepStatus, milliseconds};
use crate::run::observers::Event;
use crate::run::steps::{Attempt, exit_error};
use crate::run::waits::Deadline;
use crate::run::{RunError, Session, StepDiff, StepWarning, UpdateMode};
use crate::spec::{Action, Feature, Step, StepNumber, Weakness};

const MAX_LATER_DIFFS: usize = 30;

impl Live {
    /// Any step, known in advance or not. An error fails the run only if it is given to [`Self::finish`].
    pub fn perform(&mut self, step: &Step) -> Result<(), RunError> {
        self.steps_so_far += 1;
        self.perform_as(StepNumber::Step(self.steps_so_far), step)
    }

    /// The next step keeps the number that it has in the spec.
    pub fn skip_step(&mut self) {
        self.steps_so_far += 1;
    }

    /// Without an `exit` step, a crash just after the last step must not pass. Nor must a service's end.
    pub fn watch_last_moments(&mut self) -> Result<(), RunError> {
        if self.has_awaited_exit {
            return if self.session.helpers().is_empty() {
                Ok(())
            } else {
                self.session.catch_up()
            };
        }
        let window = Deadline::new(self.watched_since, self.surroundings.header().settle);
        self.session.wait_until(window, Session::has_ended)?;
        match self.session.exit_code() {
            None | Some(0) => Ok(()),
            Some(_) => Err(exit_error(
                &self.session,
                "after the last step; add an \"exit\" step if that is right",
            )),
        }
    }

    pub(super) fn perform_as(&mut self, number: StepNumber, step: &Step) -> Result<(), RunError> {
        self.current = Some(Current {
            number,
            reads_history: step.action.reads_history(),
        });
        self.session.observers().tell(Event::StepBegins(step));
        let started = Instant::now();
        let attempt = Attempt::new(
            &mut self.session,
            &self.surroundings,
            &mut self.baselines,
            step,
            number,
        );
        let done = match attempt.take() {
            Ok(weakness) => self.weigh(number, step, weakness),
            Err(error) if matches!(number, StepNumber::Setup(_)) => Err(error.in_setup()),
            Err(error) => Err(error),
        };
        self.record(number, step, started, done.as_ref().err());
        match done {
            Err(error) if error.needs_update && self.options.update == UpdateMode::Propose => {
                self.note_proposed_baseline(number, error);
                Ok(())
            }
            other => other,
        }
    }

    fn note_proposed_baseline(&mut self, number: StepNumber, error: RunError) {
        let diffs = &mut self.outcome.explanation.later_diffs;
        let is_later = self.outcome.result.failure.is_some();
        if let Some(diff) = &error.diff
            && is_later
            && diffs.len() < MAX_LATER_DIFFS
        {
            diffs.push(StepDiff {
                step: number.to_string(),
                text: diff.clone(),
            });
        }
        self.fail(error);
    }

    fn record(
        &mut self,
        number: StepNumber,
        step: &Step,
        started: Instant,
        error: Option<&RunError>,
    ) {
        let result = &mut self.outcome.result;
        match step.action {
            Action::Exit(_) => self.has_awaited_exit = true,
            Action::Launch(_) => self.has_awaited_exit = false,
            Action::Resize(size) if error.is_none() => result.resizes.push(size),
            _ => {}
        }
        if !matches!(step.action, Action::Snapshot(_)) {
            self.watched_since = self.session.now();
        }
        let (records, own_number) = match number {
            StepNumber::Setup(number) => (&mut result.setup, number),
            StepNumber::Step(number) => {
                self.session.tell_observers_of_step(number, step);
                (&mut result.steps, number)
            }
        };
        let record = StepResult {
            duration_ms: milliseconds(started.elapsed()),
            status: if error.is_some() {
                StepStatus::Failed
            } else {
                StepStatus::Passed
            },
            failure: error.map(|error| error.failure.clone()),
            ..StepResult::not_run(own_number, step)
        };
        match records.get_mut(own_number - 1) {
            Some(blank) => *blank = record,
            None => records.push(record),
        }
    }

    /// Warns of a step that has passed but proves nothing.
    fn weigh(
        &mut self,
        number: StepNumber,
        step: &Step,
        own: Option<Weakness>,
    ) -> Result<(), RunError> {
        let seen = match number {
            StepNumber::Setup(_) => None,
            StepNumber::Step(number) => {
                self.proof
                    .weakness_of(number - 1, &step.action, self.session.display())
            }
        };
        let Some(weakness) = step.weakness.or(own).or(seen) else {
            return Ok(());
        };
        let text = weakness.about_step(number, step);
        let version = self.surroundings.header().version;
        if matches!(weakness, Weakness::ChordSentAs { .. }) && !version.has(Feature::AllChords) {
            self.hints_for_failure.push(format!("At {text}"));
        } else if self.options.deny_warnings {
            let message = format!("this step {} (--deny-warnings)", weakness.problem());
            return Err(
                RunError::new(Category::InvalidSpec, message).with_hints([weakness.advice()])
            );
        } else {
            self.outcome.explanation.warnings.push(StepWarning {
                location: step.location.clone(),
                text,
            });
        }
        Ok(())
    }
}
