//! Performing steps, and keeping the record of them.

use std::time::Instant;

use super::{Current, Live};
use crate::results::{StepResult, StepStatus, milliseconds};
use crate::run::observers::Event;
use crate::run::steps::{Attempt, Place};
use crate::run::terminal::Change;
use crate::run::{RunError, StepDiff, UpdateMode};
use crate::spec::{Action, Role, Step, StepNumber, Weakness};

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

    /// Skips the rest of the spec's steps, so that made-up ones are not taken for them.
    pub fn leave_spec(&mut self) {
        self.steps_so_far = self.steps_so_far.max(self.surroundings.spec.steps.len());
    }

    pub(super) fn perform_as(&mut self, number: StepNumber, step: &Step) -> Result<(), RunError> {
        let spec = self.spec();
        self.session.choose_for(step)?;
        let place = self.place_of(number, step, &spec.steps)?;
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
            &self.proof,
            step,
            place,
        );
        let done = match attempt.take() {
            Ok(weakness) => {
                self.session.note_effect_seen_by(step);
                self.weigh(number, step, weakness)
            }
            Err(error) if matches!(number, StepNumber::Setup(_)) => Err(error.in_setup()),
            Err(error) if matches!(number, StepNumber::Teardown(_)) => Err(error.in_teardown()),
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

    /// Also tells the proof of a change that is about to be made.
    fn place_of<'a>(
        &mut self,
        number: StepNumber,
        step: &Step,
        known: &'a [Step],
    ) -> Result<Place<'a>, RunError> {
        let StepNumber::Step(count) = number else {
            return Ok(Place {
                number,
                following: &[],
                outside_change: Change::Aside,
            });
        };
        let following = known.get(count..).unwrap_or_default();
        let have_exited = self.session.terminals().iter().all(|terminal| {
            terminal.program.is_none() || self.session.exit_status_in(terminal).is_some()
        });
        let outside_change = self
            .proof
            .outside_change(&step.action, following, have_exited);
        let is_aside = step.action.role() == Role::Outside && outside_change == Change::Aside;
        if is_aside {
            self.proof
                .begin_aside(count - 1, &step.action, following, &self.surroundings);
        } else if step.action.is_change()
            && let Some(weak_step) =
                self.proof
                    .begin_change(count - 1, &step.action, following, &self.surroundings)
        {
            self.warn_of_earlier(weak_step)?;
        }
        Ok(Place {
            number,
            following,
            outside_change,
        })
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
        if let Action::Resize(size) = step.action
            && error.is_none()
            && step.on.is_none()
        {
            result.resizes.push(size);
        }
        if !matches!(step.action, Action::Snapshot(_)) {
            self.watched_since = self.session.now();
        }
        let (records, own_number) = match number {
            StepNumber::Setup(number) => (&mut result.setup, number),
            StepNumber::Teardown(number) => (&mut result.teardown, number),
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
            StepNumber::Setup(_) | StepNumber::Teardown(_) => None,
            StepNumber::Step(number) => {
                self.proof
                    .weakness_of(number - 1, step, &self.session, &self.surroundings)
            }
        };
        match step.weakness.or(own).or(seen) {
            Some(weakness) => self.warn_of(number, step, weakness),
            None => Ok(()),
        }
    }
}
