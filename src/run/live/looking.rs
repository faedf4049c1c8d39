//! Looking at a live program, and waiting between its steps. The terminal is read all the while.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::Live;
use crate::process::{ExitStatus, LineDiscipline, Refusal};
use crate::run::observers::{self, Event, Observer, Trace};
use crate::run::waits::{Condition, Moment, Next, Pulse, Waited};
use crate::run::{Bug, Placeholders, Rest, RunError};
use crate::spec::{Area, Detail, Spec};
use crate::terminal::{Frame, Modes};

const MODE_LOOK: Duration = Duration::from_millis(2);
/// Longer than any run.
const FOR_EVER: Duration = Duration::from_secs(u32::MAX as u64);

impl Live {
    /// With its variables replaced.
    pub fn spec(&self) -> Rc<Spec> {
        self.surroundings.spec.clone()
    }

    pub fn frame(&self) -> &Rc<Frame> {
        self.session.frame()
    }

    /// The screen, without secrets.
    pub fn screen_text(&self) -> String {
        self.surroundings.masks.secrets_only().text_of(
            &self.session.display().evidence_frame(),
            &Area::SCREEN,
            Detail::Text,
        )
    }

    /// The same, with its styles.
    pub fn picture(&self) -> Frame {
        observers::picture_of(
            &self.session.display().evidence_frame(),
            &self.surroundings.masks.secrets_only(),
        )
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        self.session.refusals()
    }

    pub fn latest_refusal(&self) -> Option<Refusal> {
        self.session.latest_refusal()
    }

    pub fn hints_about_refusals(&self) -> Vec<String> {
        const MAX_HINTS: usize = 3;
        let hint = |refusal: Refusal| {
            self.without_secrets(&format!(
                "The confined program was not allowed to {}; {}.",
                refusal.what,
                refusal.advice()
            ))
        };
        self.refusals()
            .into_iter()
            .rev()
            .take(MAX_HINTS)
            .map(hint)
            .collect()
    }

    pub fn without_secrets(&self, text: &str) -> String {
        self.surroundings.masks.redact(text)
    }

    /// From its first line on, if the program has printed one since the latest input.
    pub fn crash_report(&self) -> Option<String> {
        Some(self.without_secrets(crate::run::bugs::report_in(
            &self.session.display().written_since_change(),
        )?))
    }

    /// A recording of the latest output. `None` if that may hold a secret.
    pub fn recent_cast(&self) -> Option<String> {
        let (masks, frame) = (&self.surroundings.masks, self.frame());
        let mut trace = Trace::new(self.surroundings.header().terminal, frame.size);
        trace.observe(
            Event::Output(&self.session.display().recent_output()),
            masks,
        );
        trace.observe(Event::Ended(frame), masks);
        if masks.has_secrets() {
            None
        } else {
            trace.take_cast()
        }
    }

    /// It sleeps, and the system says that this will end within a minute.
    pub fn wakes_by_itself(&self) -> bool {
        self.session.attention() == crate::process::Attention::Dozing
    }

    /// No step can extend the run beyond this.
    pub fn end_run_by(&mut self, latest: std::time::Instant) {
        self.session.end_run_by(latest);
    }

    pub fn workspace_root(&self) -> Option<&std::path::Path> {
        Some(self.surroundings.workspace.as_ref()?.root())
    }

    pub fn placeholders(&self) -> &Placeholders {
        &self.surroundings.placeholders
    }

    pub fn masks(&self) -> &crate::screen::Masks {
        &self.surroundings.masks
    }

    /// The target's program with its arguments, and its variables, without what is secret or differs from run to run.
    pub fn start_in_words(&self) -> Result<(Vec<String>, BTreeMap<String, String>), RunError> {
        let mut launch = crate::run::prepare::launch::prepare_target(
            &self.surroundings.header().target,
            &self.surroundings,
        )?;
        launch.argv[0] = launch.program.into();
        let masks = self
            .masks()
            .secrets_only()
            .with_automatic(self.placeholders().masks());
        let shown = |text: &std::ffi::OsString| masks.apply_to_text(&text.to_string_lossy());
        Ok((
            launch.argv.iter().map(shown).collect(),
            launch
                .env
                .iter()
                .map(|(name, value)| (name.clone(), shown(value)))
                .collect(),
        ))
    }

    /// By the names of their variables.
    pub fn secrets(&self) -> &BTreeMap<String, String> {
        &self.surroundings.secrets
    }

    pub fn secret_values(&self) -> Vec<String> {
        self.secrets().values().cloned().collect()
    }

    pub fn modes(&self) -> Modes {
        self.session.modes()
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        self.session.terminal().line_discipline()
    }

    pub fn is_line_mode(&self) -> bool {
        self.session.terminal().is_line_mode()
    }

    pub fn reads_keys(&self) -> bool {
        self.session.terminal().reads_keys()
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.session.exit_status()
    }

    /// The target has exited, and all of its output is on the screen.
    pub fn has_ended(&self) -> bool {
        self.session.has_ended()
    }

    /// What `explore` would find in the target's ending, if it has ended.
    pub fn bug_in_ending(&self) -> Option<Bug> {
        self.session.bug_in_ending()
    }

    pub fn pulse(&self) -> Pulse {
        self.session.pulse()
    }

    /// False only if it is known to be asleep for another reason.
    pub fn may_listen(&self) -> bool {
        self.session.may_listen()
    }

    pub fn output_bytes(&self) -> u64 {
        self.session.display().output_bytes()
    }

    pub fn now(&self) -> Moment {
        self.session.real_now()
    }

    /// No wait ends early from now on.
    pub fn keep_real_time(&mut self) {
        self.session.keep_real_time();
    }

    /// The latest input, resize or change of the screen's text.
    pub fn changed_at(&self) -> Moment {
        self.session.display().changed_at()
    }

    /// Adds to the spec's `run_timeout_ms`.
    pub fn extend_run(&mut self, length: Duration) {
        self.session.extend_run(length);
    }

    /// In place of the spec's `max_output_bytes`.
    pub fn allow_output(&mut self, bytes: u64) {
        self.session.allow_output(bytes);
    }

    /// What a step's `on` must be to use the terminal of the latest step.
    pub fn other_terminal(&self) -> Option<String> {
        let name = &self.session.terminal().name;
        (name != crate::spec::MAIN).then(|| name.clone())
    }

    pub fn is_suspended(&self) -> bool {
        self.session.is_suspended()
    }

    pub fn is_hung_up(&self) -> bool {
        let program = self.session.terminal().program.as_ref();
        program.is_some_and(|program| program.is_hung_up)
    }

    pub fn pause(&mut self, length: Duration) -> Result<(), RunError> {
        self.session.wait_for_moment(self.now() + length)
    }

    pub fn await_rest(&mut self, limit: Duration) -> Result<Rest, RunError> {
        self.session.await_rest(limit)
    }

    /// What a probe has found stale, without secrets.
    pub fn take_stale_screen(&mut self) -> Option<crate::screen::glitches::Pair> {
        let (mut pair, secrets) = (self.session.stale.take()?, self.masks().secrets_only());
        pair.frames = pair
            .frames
            .map(|frame| observers::picture_of(&frame, &secrets));
        Some(pair)
    }

    /// What a word adds to the step `survives`. It watches for at most `limit`.
    pub fn probe(
        &mut self,
        probe: crate::spec::Probe,
        window: Duration,
        limit: Duration,
    ) -> Result<(), RunError> {
        self.session.probe(probe, window, limit)
    }

    /// What the step `survives` does.
    pub fn require_survival(&mut self, window: Duration, hang: Duration) -> Result<(), RunError> {
        self.session.require_survival(window, hang)
    }

    /// Waits until the terminal is in line mode or out of it, or the target has ended.
    pub fn wait_for_line_mode(
        &mut self,
        is_wanted: bool,
        limit: Duration,
    ) -> Result<Waited, RunError> {
        let deadline = self.session.deadline_in(limit);
        self.session
            .wait_for_program(Some(deadline.at), |session, now| {
                let discipline = session.terminal().line_discipline();
                let holds = discipline.is_none_or(|discipline| {
                    discipline.contains(LineDiscipline::LINE_MODE) == is_wanted
                });
                // No event says that a mode has changed.
                let next = deadline.observe(Condition {
                    now,
                    holds,
                    is_final: session.exit_status().is_some(),
                });
                if session.is_at_rest() {
                    next
                } else {
                    next.within(session.pause_for_rest(deadline.at).min(MODE_LOOK))
                }
            })
    }

    pub fn kill_programs(&mut self) {
        self.session.kill_programs();
    }

    pub fn wait_for_screen(
        &mut self,
        limit: Duration,
        is_wanted: impl Fn(&Frame) -> bool,
    ) -> Result<Waited, RunError> {
        self.session
            .wait_until(self.session.deadline_in(limit), |session| {
                is_wanted(session.frame())
            })
    }

    /// Waits until the target is ready for input and its screen has stayed the same for `window`. False if that has not
    /// come about within `limit`.
    pub fn settle(&mut self, window: Duration, limit: Duration) -> Result<bool, RunError> {
        self.settle_unless(window, limit, |_| false)
    }

    pub fn settle_unless(
        &mut self,
        window: Duration,
        limit: Duration,
        is_enough: impl Fn(&Frame) -> bool,
    ) -> Result<bool, RunError> {
        let deadline = self.session.deadline_in(limit);
        self.session.pace(deadline)?;
        self.session.settle(
            window,
            deadline,
            |session| session.frame().clone(),
            |session| is_enough(session.frame()),
        )
    }

    /// Gives the next request from outside, or `None` once the screen has changed or the target has ended. Whoever
    /// has a request calls `process::wake`, so nothing polls for one.
    pub fn wait_for_request<R>(
        &mut self,
        mut take_request: impl FnMut() -> Option<R>,
    ) -> Result<Option<R>, RunError> {
        let (shown, had_ended) = (self.frame().clone(), self.has_ended());
        self.session.wait(|session, now| {
            let request = take_request();
            if request.is_some()
                || !Rc::ptr_eq(session.frame(), &shown)
                || session.has_ended() != had_ended
            {
                Next::Done(request)
            } else {
                Next::WakeAt(now + FOR_EVER)
            }
        })
    }
}
