//! Taking a spec's steps in order. The [`Driver`] keeps the record of them; `steps` knows what each one does.

use std::time::Instant;

use super::clock::Moment;
use super::steps::{Attempt, Baselines, exit_error};
use super::waits::{Deadline, Waited};
use super::{Context, Options, Outcome, RunError, Session, Surroundings, UpdateMode, Warning, hints};
use crate::results::{Category, Failure, StepStatus, milliseconds};
use crate::screen;
use crate::spec::{Action, Area, Detail, Step};
use crate::text::thousands;

pub struct Driver<'a> {
    session: Session,
    surroundings: &'a Surroundings<'a>,
    options: &'a Options,
    baselines: Baselines,
    outcome: &'a mut Outcome,
    /// The step being taken, or the last one that was.
    step: &'a Step,
    /// Every step since the latest input has been an `expect` that held before it.
    has_seen_no_effect: bool,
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
            has_seen_no_effect: false,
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
            let limit = thousands(self.surroundings.spec.run_timeout.as_millis());
            error.hints.push(format!("All steps together may take {limit} ms. Raise \"run_timeout_ms\" for more."));
        }
        error.hints.extend(hints::about_target(&self.session, category));
        self.outcome.fail(error);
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
        let taken = self.warn_if_stale(index).and_then(|()| {
            Attempt::new(&mut self.session, self.surroundings, &mut self.baselines, step.timeout).take(&step.action)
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

    /// Once one `expect` has seen the input's effect, those after it do prove something. So does a settled count.
    fn warn_if_stale(&mut self, index: usize) -> Result<(), RunError> {
        let before_input = &self.session.display().last_input().frame;
        let is_stale = match &self.step.action {
            Action::Expect(matcher) if self.has_seen_no_effect => {
                matcher.counted().is_none() && screen::holds(matcher, before_input)
            }
            _ => false,
        };
        self.has_seen_no_effect = is_stale || self.step.action.is_input();
        if !is_stale {
            return Ok(());
        }
        let problem = "was already true before the input that precedes it, so it proves nothing";
        let advice = "Expect something that only appears afterwards.";
        if self.options.deny_warnings {
            let error = RunError::new(Category::InvalidSpec, format!("this expect {problem} (--deny-warnings)"));
            return Err(error.with_hints([advice.into()]));
        }
        let text = format!("step {}: {} {problem}. {advice}", index + 1, self.step.action);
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
