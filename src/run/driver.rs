//! Taking a spec's steps in order. The [`Driver`] keeps the record of them; `steps` knows what each one does.

use std::time::Instant;

use super::clock::Moment;
use super::proof::Proof;
use super::steps::{Attempt, Baselines, exit_error};
use super::waits::{Deadline, Waited};
use super::{Context, Options, Outcome, RunError, Session, Surroundings, UpdateMode, Warning, hints};
use crate::results::{Category, Failure, StepStatus, milliseconds};
use crate::spec::{Action, Area, Detail, Doubt, Feature, Step};
use crate::text::thousands;

pub struct Driver<'a> {
    session: Session,
    surroundings: &'a Surroundings<'a>,
    options: &'a Options,
    baselines: Baselines,
    outcome: &'a mut Outcome,
    /// The step being taken, or the last one that was.
    step: &'a Step,
    proof: Proof<'a>,
    /// Doubts that are no warning in this spec's version, but may explain a failure.
    hints_for_failure: Vec<String>,
    /// The end of the latest step that is no snapshot. What snapshots wait after it counts towards the last watch.
    watched_since: Moment,
}

impl<'a> Driver<'a> {
    pub fn new(
        session: Session,
        context: &'a Context,
        surroundings: &'a Surroundings,
        outcome: &'a mut Outcome,
    ) -> Self {
        Self {
            session,
            surroundings,
            options: context.options,
            baselines: Baselines::new(context.baseline_dir.clone(), context.options.update.clone()),
            outcome,
            step: &surroundings.spec.steps[0],
            proof: Proof::new(&surroundings.spec.steps),
            hints_for_failure: Vec::new(),
            watched_since: Moment::START,
        }
    }

    /// Takes the steps, notes the evidence, and stops the target.
    pub fn run(mut self) {
        let ran = self.run_to_the_end();
        let has_run_to_the_end = ran.is_ok();
        if let Err(error) = ran {
            self.stop_with(error);
        }
        let Self { mut session, baselines, outcome, .. } = self;
        if outcome.result.is_red() {
            outcome.explanation.trace = session.finish_trace();
        }
        outcome.result.target.exit_code = session.exit_code();
        outcome.result.target.exited = session.exit_code().is_some();
        outcome.result.cleanup = session.stop();
        match outcome.result.cleanup.failure.clone() {
            Some(failure) => outcome.result.fail(failure),
            None if has_run_to_the_end => outcome.updates = baselines.into_updates(),
            None => {}
        }
    }

    fn run_to_the_end(&mut self) -> Result<(), RunError> {
        self.await_first_drawing()?;
        for (index, step) in self.surroundings.spec.steps.iter().enumerate() {
            self.step = step;
            match self.take_and_record(index) {
                Err(error) if error.needs_update && self.options.update == UpdateMode::Propose => self.fail(error),
                other => other?,
            }
        }
        self.watch_last_moments()
    }

    fn stop_with(&mut self, error: RunError) {
        // Only a proposed baseline lets a run go on after a failure.
        if self.outcome.result.failure.is_some() {
            let Failure { category, message } = &error.failure;
            self.outcome.explanation.hints.push(format!("No baseline was staged, because of {category}: {message}."));
        }
        if error.failure.category == Category::Cancelled {
            self.outcome.result.failure = None;
        }
        self.fail(error);
    }

    fn fail(&mut self, mut error: RunError) {
        if self.outcome.result.failure.is_some() {
            return;
        }
        let category = error.failure.category;
        let frame = match category {
            Category::SnapshotMismatch => self.session.frame().clone(),
            _ => self.session.display().evidence_frame(),
        };
        let area = Area { scrollback: self.step.action.reads_history(), ..Area::default() };
        self.outcome.explanation.screen =
            Some(self.surroundings.masks.secrets_only().text_of(&frame, area, Detail::Text));
        if let Some(lost) = self.session.lost_input() {
            error.failure.message += &format!("; {lost}");
        }
        if category == Category::RunTimeout {
            self.explain_run_timeout(&mut error);
        }
        error.hints.append(&mut self.hints_for_failure);
        error.hints.extend(hints::about_target(&self.session, category));
        self.outcome.fail(error);
    }

    fn explain_run_timeout(&self, error: &mut RunError) {
        let limit = self.surroundings.spec.run_timeout;
        let limit_ms = thousands(limit.as_millis());
        error.hints.push(format!("All steps together may take {limit_ms} ms. Raise \"run_timeout_ms\" for more."));
        let starved = self.session.starved_for();
        if starved > limit / 3 {
            let starved_ms = thousands(starved.as_millis());
            error.failure.message +=
                &format!("; the machine was busy, and the target waited {starved_ms} ms for a CPU");
            error.hints.push("Fewer --jobs would leave each target more CPU time.".into());
        }
    }

    fn await_first_drawing(&mut self) -> Result<(), RunError> {
        let Some(timeout) = self.surroundings.spec.startup_timeout else { return Ok(()) };
        let has_drawn = |session: &Session| !session.display().evidence_frame().is_blank();
        match self.session.wait_until(self.session.deadline_in(timeout), has_drawn)? {
            Waited::Held => Ok(()),
            Waited::Ended => Err(exit_error(&self.session, "before it drew anything")),
            Waited::TimedOut => {
                let message = format!("nothing was drawn within startup_timeout_ms ({} ms)", timeout.as_millis());
                Err(RunError::new(Category::AssertionTimeout, message))
            }
        }
    }

    fn take_and_record(&mut self, index: usize) -> Result<(), RunError> {
        let step = self.step;
        let started = Instant::now();
        let attempt = Attempt::new(&mut self.session, self.surroundings, &mut self.baselines, step.timeout);
        let taken = attempt.take(&step.action).and_then(|own_doubt| {
            let seen_doubt = self.proof.doubt_about(index, &step.action, self.session.display());
            step.doubt.or(own_doubt).or(seen_doubt).map_or(Ok(()), |doubt| self.warn(index, doubt))
        });
        self.session.mark(format_args!("{}. {step}", index + 1));
        if !matches!(step.action, Action::Snapshot(_)) {
            self.watched_since = self.session.now();
        }
        if let (Action::Resize(size), Ok(())) = (&step.action, &taken) {
            self.outcome.result.resizes.push(*size);
        }
        let record = &mut self.outcome.result.steps[index];
        record.duration_ms = milliseconds(started.elapsed());
        record.status = if taken.is_ok() { StepStatus::Passed } else { StepStatus::Failed };
        record.failure = taken.as_ref().err().map(|error| error.failure.clone());
        taken
    }

    fn warn(&mut self, index: usize, doubt: Doubt) -> Result<(), RunError> {
        let text = doubt.about_step(index + 1, &self.step.action);
        if matches!(doubt, Doubt::ChordSentAs { .. }) && !self.surroundings.spec.version.has(Feature::AllChords) {
            self.hints_for_failure.push(format!("At {text}"));
            return Ok(());
        }
        if self.options.deny_warnings {
            let error =
                RunError::new(Category::InvalidSpec, format!("this step {} (--deny-warnings)", doubt.problem()));
            return Err(error.with_hints([doubt.advice()]));
        }
        self.outcome.explanation.warnings.push(Warning { line: self.step.line, text });
        Ok(())
    }

    /// Without an `exit` step, a crash just after the last step must not pass.
    fn watch_last_moments(&mut self) -> Result<(), RunError> {
        let spec = self.surroundings.spec;
        if spec.steps.iter().any(|step| matches!(step.action, Action::Exit(_))) {
            return Ok(());
        }
        self.session.wait_until(Deadline::new(self.watched_since, spec.settle), Session::has_ended)?;
        match self.session.exit_code() {
            None | Some(0) => Ok(()),
            Some(_) => Err(exit_error(&self.session, "after the last step; add an \"exit\" step if that is right")),
        }
    }
}
