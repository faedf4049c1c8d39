//! Taking a spec's steps in order.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::session::Waited;
use super::{Context, Fault, Outcome, Session, UpdateMode, Warning, hints};
use crate::process::LineDiscipline;
use crate::results::{Category, Failure, StepStatus, milliseconds};
use crate::screen::{self, snapshot_text};
use crate::spec::{Action, Area, Matcher, Search, Step};
use crate::terminal::encode_paste;
use crate::text::thousands;
use crate::workspace::Workspace;

const REDRAW_TIME: Duration = Duration::from_secs(1);

pub struct Driver<'a> {
    pub context: &'a Context<'a>,
    pub session: Session,
    pub workspace: Option<&'a Workspace>,
    pub outcome: &'a mut Outcome,
    pub step: &'a Step,
    pub deadline: Instant,
    secrets: &'a BTreeMap<String, String>,
    /// When the latest resize happened, and how much output came before it.
    resized: (Instant, u64),
    /// How many of the next steps are `expect`s that held before the latest input.
    stale_expects: usize,
    /// The end of the latest step that is no snapshot. What snapshots wait after it counts towards the last watch.
    watched_since: Instant,
}

/// How a new PTY starts out.
pub const COOKED: LineDiscipline = LineDiscipline { echo: true, line_mode: true };

impl<'a> Driver<'a> {
    pub fn new(
        context: &'a Context,
        session: Session,
        workspace: Option<&'a Workspace>,
        secrets: &'a BTreeMap<String, String>,
        outcome: &'a mut Outcome,
    ) -> Self {
        let (step, now) = (&context.spec.steps[0], session.now);
        Self {
            context,
            session,
            workspace,
            outcome,
            step,
            deadline: now,
            secrets,
            resized: (now, 0),
            stale_expects: 0,
            watched_since: now,
        }
    }

    /// Takes the steps, notes the evidence, and stops the target.
    pub fn run(mut self) {
        let ran = self.await_first_drawing().and_then(|()| self.take_steps()).and_then(|()| self.watch_last_moments());
        if let Err(fault) = ran {
            self.outcome.updates.clear();
            if self.outcome.result.failure.is_some() {
                let Failure { category, message } = &fault.failure;
                self.outcome
                    .explanation
                    .hints
                    .push(format!("No baseline was staged, because of {category}: {message}."));
            }
            if fault.failure.category == Category::Cancelled {
                self.outcome.result.failure = None;
            }
            self.fail(fault);
        }
        let Self { session, outcome, .. } = &mut self;
        if outcome.result.is_red() {
            outcome.explanation.trace = session.trace.take().map(|trace| trace.finish(&session.frame));
        }
        outcome.result.target.exit_code = session.target.exit_code();
        outcome.result.target.exited = outcome.result.target.exit_code.is_some();
        self.outcome.result.cleanup = self.session.stop();
        if let Some(failure) = self.outcome.result.cleanup.failure.clone() {
            self.outcome.result.fail(failure);
            self.outcome.updates.clear();
        }
    }

    fn fail(&mut self, mut fault: Fault) {
        if self.outcome.result.failure.is_some() {
            return;
        }
        let is_mismatch = fault.failure.category == Category::SnapshotMismatch;
        let frame = if is_mismatch { self.session.frame.clone() } else { self.session.telling_frame() };
        let area = Area { scrollback: self.step.action.reads_history(), ..Area::default() };
        self.outcome.explanation.screen =
            Some(snapshot_text(&self.session.masks.secrets_only().view(&frame, area), false));
        if let Some(lost) = self.session.lost_input() {
            fault.failure.message += &format!("; {lost}");
        }
        if fault.failure.category == Category::RunTimeout {
            let limit = thousands(self.context.spec.run_timeout.as_millis());
            fault.hints.push(format!("All steps together may take {limit} ms. Raise \"run_timeout_ms\" for more."));
        }
        fault.hints.extend(hints::about_target(&self.session, fault.failure.category));
        self.outcome.fail(fault);
    }

    fn await_first_drawing(&mut self) -> Result<(), Fault> {
        let Some(timeout) = self.context.spec.startup_timeout else { return Ok(()) };
        match self.session.wait_until(self.session.now + timeout, |session| !session.telling_frame().is_blank())? {
            Waited::Held => Ok(()),
            Waited::Ended => Err(self.exit_fault("before it drew anything")),
            Waited::TimedOut => Err(Fault::new(
                Category::AssertionTimeout,
                format!("nothing was drawn within startup_timeout_ms ({} ms)", timeout.as_millis()),
            )),
        }
    }

    fn take_steps(&mut self) -> Result<(), Fault> {
        for (index, step) in self.context.spec.steps.iter().enumerate() {
            let started = Instant::now();
            (self.step, self.deadline) = (step, started + step.timeout);
            let taken = self.take_step(index);
            if let Some(trace) = &mut self.session.trace {
                trace.mark(&format!("{}. {step}", index + 1), &self.session.frame);
            }
            if !matches!(step.action, Action::Snapshot(_)) {
                self.watched_since = Instant::now();
            }
            let record = &mut self.outcome.result.steps[index];
            record.duration_ms = milliseconds(started.elapsed());
            record.status = if taken.is_ok() { StepStatus::Passed } else { StepStatus::Failed };
            record.failure = taken.as_ref().err().map(|fault| fault.failure.clone());
            match taken {
                Err(fault) if fault.needs_update && self.context.options.update == UpdateMode::Propose => {
                    self.fail(fault)
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn take_step(&mut self, index: usize) -> Result<(), Fault> {
        let step = self.step;
        match &step.action {
            Action::Text(text) => self.send(index, |_| Ok(text.clone().into_bytes())),
            Action::Secret(name) => self.send(index, |driver| Ok(driver.secrets[name].clone().into_bytes())),
            Action::Key(key) => {
                self.send(index, |driver| Ok(key.encode(driver.session.terminal.modes()).unwrap_or_default()))
            }
            Action::Paste(text) => self.send(index, |driver| Ok(encode_paste(text, driver.session.terminal.modes()))),
            Action::Mouse(mouse) => self.send(index, |driver| driver.aim(mouse)),
            Action::Signal(name) => {
                self.session.pace(self.deadline)?;
                self.count_stale_expects(index);
                self.session.signal(name)
            }
            Action::Resize(size) => {
                self.session.pace(self.deadline)?;
                self.session.resize(*size)?;
                self.resized = (Instant::now(), self.session.output_bytes);
                self.outcome.result.resizes.push(*size);
                Ok(())
            }
            Action::Expect(matcher) => self.warn_if_stale(index).and_then(|()| self.expect(matcher, true)),
            Action::ExpectNot(matcher) => self.expect(matcher, false),
            Action::WaitForRedraw => self.await_redraw(),
            Action::Snapshot(snapshot) => self.snapshot(snapshot),
            Action::State(state) => self.state(state),
            Action::Exit { code, restored } => self.exit(*code, *restored),
        }
    }

    /// Encodes after pacing, when the target has set its modes.
    fn send(&mut self, index: usize, encode: impl FnOnce(&mut Self) -> Result<Vec<u8>, Fault>) -> Result<(), Fault> {
        self.session.pace(self.deadline)?;
        let bytes = encode(self)?;
        self.count_stale_expects(index);
        self.session.send(&bytes, self.deadline)
    }

    /// Once one `expect` has seen the input's effect, those after it do prove something. So does a settled count.
    fn count_stale_expects(&mut self, input_index: usize) {
        let already_holds = |step: &&Step| match &step.action {
            Action::Expect(Matcher::Content(Search { count: Some(_), .. })) => false,
            Action::Expect(matcher) => screen::holds(matcher, &self.session.frame),
            _ => false,
        };
        self.stale_expects = self.context.spec.steps[input_index + 1..].iter().take_while(already_holds).count();
    }

    fn warn_if_stale(&mut self, index: usize) -> Result<(), Fault> {
        let Some(left) = self.stale_expects.checked_sub(1) else { return Ok(()) };
        self.stale_expects = left;
        let problem = "was already true before the input that precedes it, so it proves nothing";
        let advice = "Expect something that only appears afterwards.";
        if self.context.options.deny_warnings {
            let fault = Fault::new(Category::InvalidSpec, format!("this expect {problem} (--deny-warnings)"));
            return Err(fault.with_hints([advice.into()]));
        }
        let text = format!("step {}: {} {problem}. {advice}", index + 1, self.step.action);
        self.outcome.explanation.warnings.push(Warning { line: self.step.line, text });
        Ok(())
    }

    fn await_redraw(&mut self) -> Result<(), Fault> {
        let (resized_at, output_before) = self.resized;
        let waited = self.session.wait_until(self.deadline, |session| session.output_bytes > output_before)?;
        self.require(waited, "no output followed the resize")?;
        while self.session.now < resized_at + REDRAW_TIME {
            self.session.pump(resized_at + REDRAW_TIME)?;
        }
        Ok(())
    }

    /// Without an `exit` step, a crash just after the last step must not pass.
    fn watch_last_moments(&mut self) -> Result<(), Fault> {
        if self.context.spec.steps.iter().any(|step| matches!(step.action, Action::Exit { .. })) {
            return Ok(());
        }
        self.session.wait_until(self.watched_since + self.context.spec.settle, |_| false)?;
        match self.session.target.exit_code() {
            None | Some(0) => Ok(()),
            Some(_) => Err(self.exit_fault("after the last step; add an \"exit\" step if that is right")),
        }
    }

    pub fn exit_fault(&self, when: &str) -> Fault {
        let code = self.session.target.exit_code().unwrap_or_default();
        Fault::new(Category::UnexpectedExit, format!("the target exited with code {code} {when}"))
    }

    /// `unmet` says what was still the case when the wait ended.
    pub fn require(&self, waited: Waited, unmet: &str) -> Result<(), Fault> {
        match waited {
            Waited::Held => Ok(()),
            Waited::Ended => Err(self.exit_fault(&format!("and {unmet}"))),
            Waited::TimedOut => {
                let message = format!("after {} ms, {unmet}", self.step.timeout.as_millis());
                Err(Fault::new(Category::AssertionTimeout, message))
            }
        }
    }
}
