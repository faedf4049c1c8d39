//! Taking a spec's steps in order. The [`Driver`] keeps the record of them; `steps` knows what each one does.

mod evidence;

use std::rc::Rc;
use std::time::Instant;

use super::clock::Moment;
use super::marks::Marks;
use super::proof::Proof;
use super::steps::{self, Attempt, Baselines, exit_error};
use super::trace::Trace;
use super::waits::Deadline;
use super::{
    Context, Options, Outcome, RunError, Session, StepDiff, Surroundings, Tracing, UpdateMode,
    Warning,
};
use crate::results::{Category, Failure, StepNumber, StepStatus, milliseconds};
use crate::spec::{Action, Area, Detail, Doubt, Feature, Role, Spec, Step};
use crate::terminal::Frame;

const MAX_LATER_DIFFS: usize = 30;

pub struct Driver<'a> {
    session: Session,
    surroundings: &'a Surroundings<'a>,
    options: &'a Options,
    baselines: Baselines,
    outcome: &'a mut Outcome,
    /// The step being taken, or the last one that was.
    current: Option<StepNumber>,
    proof: Proof<'a>,
    /// Doubts that are no warning in this spec's version, but may explain a failure.
    hints_for_failure: Vec<String>,
    /// The end of the latest step that is no snapshot. What snapshots wait after it counts towards the last watch.
    watched_since: Moment,
}

fn step_of(spec: &Spec, number: StepNumber) -> &Step {
    match number {
        StepNumber::Setup(number) => &spec.setup[number - 1],
        StepNumber::Step(number) => &spec.steps[number - 1],
    }
}

impl<'a> Driver<'a> {
    pub(super) fn new(
        context: &'a Context,
        surroundings: &'a Surroundings,
        run_deadline: Instant,
        outcome: &'a mut Outcome,
    ) -> Self {
        let (spec, options) = (surroundings.spec(), context.options);
        let trace = (options.trace.is_some() && surroundings.secrets.is_empty())
            .then(|| Trace::new(spec.terminal, spec.size));
        let baseline_directory = options
            .baseline_directory
            .clone()
            .unwrap_or_else(|| crate::snapshot::directory(&context.sources[0].path));
        Self {
            session: Session::new(spec, run_deadline, Marks::new(trace, options.show)),
            surroundings,
            options,
            baselines: Baselines::new(baseline_directory, options.update.clone()),
            outcome,
            current: None,
            proof: Proof::new(&spec.steps),
            hints_for_failure: Vec::new(),
            watched_since: Moment::START,
        }
    }

    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    pub fn surroundings(&self) -> &'a Surroundings<'a> {
        self.surroundings
    }

    /// Takes the set-up, launches the target, lets `drive` use it, notes the evidence, and stops every process.
    pub(super) fn run(mut self, drive: impl FnOnce(&mut Self) -> Result<(), RunError>) {
        let ran = self.set_up_and_launch().and_then(|()| drive(&mut self));
        let has_run_to_the_end = ran.is_ok();
        if let Err(error) = ran {
            self.stop_with(error);
        }
        let Self {
            mut session,
            baselines,
            outcome,
            options,
            surroundings,
            ..
        } = self;
        let last = session.frame().clone();
        let (trace, frames) = session.marks().finish(&last);
        if session.has_launched()
            && (outcome.result.is_red() || options.trace == Some(Tracing::All))
        {
            outcome.explanation.trace = trace.map(|trace| trace.finish(session.frame()));
        }
        let as_text = |frame: &Rc<Frame>| {
            surroundings
                .masks
                .secrets_only()
                .text_of(frame, &Area::SCREEN, Detail::Text)
        };
        outcome.explanation.step_screens = frames.iter().map(as_text).collect();
        outcome.result.target.exit_code = session.exit_code();
        outcome.result.target.exited = session.exit_code().is_some();
        outcome.result.cleanup = session.stop();
        match outcome.result.cleanup.failure.clone() {
            Some(failure) => outcome.result.fail(failure),
            None if has_run_to_the_end => outcome.updates = baselines.into_updates(),
            None => {}
        }
    }

    fn set_up_and_launch(&mut self) -> Result<(), RunError> {
        let spec = self.surroundings.spec();
        (1..=spec.setup.len()).try_for_each(|number| self.take(StepNumber::Setup(number)))?;
        self.current = None;
        steps::launch(&mut self.session, &spec.target, self.surroundings)
    }

    pub fn take_steps(&mut self, left_out: Option<usize>) -> Result<(), RunError> {
        let mut numbers =
            (1..=self.surroundings.spec().steps.len()).filter(|number| Some(*number) != left_out);
        numbers.try_for_each(|number| self.take(StepNumber::Step(number)))?;
        self.watch_last_moments()
    }

    pub fn take(&mut self, number: StepNumber) -> Result<(), RunError> {
        self.current = Some(number);
        let step = step_of(self.surroundings.spec(), number);
        let started = Instant::now();
        let attempt = Attempt::new(
            &mut self.session,
            self.surroundings,
            &mut self.baselines,
            step,
            number,
        );
        let taken = match attempt.take() {
            Ok(doubt) => self.weigh(number, step, doubt),
            Err(error) if matches!(number, StepNumber::Setup(_)) => Err(error.in_setup()),
            Err(error) => Err(error),
        };
        self.record(number, step, started, taken.as_ref().err());
        match taken {
            Err(error) if error.needs_update && self.options.update == UpdateMode::Propose => {
                let diffs = &mut self.outcome.explanation.later_diffs;
                if let (Some(diff), Some(_), true) = (
                    &error.diff,
                    &self.outcome.result.failure,
                    diffs.len() < MAX_LATER_DIFFS,
                ) {
                    diffs.push(StepDiff {
                        step: number.to_string(),
                        text: diff.clone(),
                    });
                }
                self.fail(error);
                Ok(())
            }
            other => other,
        }
    }

    fn record(
        &mut self,
        number: StepNumber,
        step: &Step,
        started: Instant,
        error: Option<&RunError>,
    ) {
        if !matches!(step.action, Action::Snapshot(_)) {
            self.watched_since = self.session.now();
        }
        let result = &mut self.outcome.result;
        if let (Action::Resize(size), None) = (&step.action, error) {
            result.resizes.push(*size);
        }
        let record = match number {
            StepNumber::Setup(number) => &mut result.setup[number - 1],
            StepNumber::Step(own_number) => {
                let label = format_args!(
                    "{own_number}. {}",
                    step_of(self.surroundings.written_spec(), number)
                );
                match step.action.role() {
                    Role::Assertion | Role::Comparison => self.session.mark(label),
                    Role::Input | Role::Resize | Role::Outside | Role::Launch => {
                        self.session.mark_when_effective(label)
                    }
                }
                &mut result.steps[own_number - 1]
            }
        };
        record.duration_ms = milliseconds(started.elapsed());
        record.status = if error.is_some() {
            StepStatus::Failed
        } else {
            StepStatus::Passed
        };
        record.failure = error.map(|error| error.failure.clone());
    }

    /// Warns of a step that has passed but proves nothing.
    fn weigh(
        &mut self,
        number: StepNumber,
        step: &Step,
        own_doubt: Option<Doubt>,
    ) -> Result<(), RunError> {
        let seen_doubt = match number {
            StepNumber::Setup(_) => None,
            StepNumber::Step(number) => {
                self.proof
                    .doubt_about(number - 1, &step.action, self.session.display())
            }
        };
        let Some(doubt) = step.doubt.or(own_doubt).or(seen_doubt) else {
            return Ok(());
        };
        let written = self.surroundings.written_spec();
        let text = doubt.about_step(number, &step_of(written, number).action);
        if matches!(doubt, Doubt::ChordSentAs { .. }) && !written.version.has(Feature::AllChords) {
            self.hints_for_failure.push(format!("At {text}"));
        } else if self.options.deny_warnings {
            let error = RunError::new(
                Category::InvalidSpec,
                format!("this step {} (--deny-warnings)", doubt.problem()),
            );
            return Err(error.with_hints([doubt.advice()]));
        } else {
            self.outcome.explanation.warnings.push(Warning {
                location: step.location.clone(),
                text,
            });
        }
        Ok(())
    }

    /// Without an `exit` step, a crash just after the last step must not pass. Nor must a service's end.
    pub(super) fn watch_last_moments(&mut self) -> Result<(), RunError> {
        let spec = self.surroundings.spec();
        let mut since_launch = spec
            .steps
            .iter()
            .rev()
            .take_while(|step| !matches!(step.action, Action::Launch(_)));
        if since_launch.any(|step| matches!(step.action, Action::Exit(_))) {
            return if self.session.helpers().is_empty() {
                Ok(())
            } else {
                self.session.catch_up()
            };
        }
        self.session.wait_until(
            Deadline::new(self.watched_since, spec.settle),
            Session::has_ended,
        )?;
        match self.session.exit_code() {
            None | Some(0) => Ok(()),
            Some(_) => Err(exit_error(
                &self.session,
                "after the last step; add an \"exit\" step if that is right",
            )),
        }
    }

    fn stop_with(&mut self, error: RunError) {
        // Only a proposed baseline lets a run go on after a failure.
        if self.outcome.result.failure.is_some() {
            let Failure { category, message } = &error.failure;
            self.outcome.explanation.hints.push(format!(
                "No baseline was staged, because of {category}: {message}."
            ));
        }
        if error.failure.category == Category::Cancelled {
            self.outcome.result.failure = None;
        }
        self.fail(error);
    }
}
