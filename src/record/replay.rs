//! Running a draft until it is known to pass.

use std::path::Path;
use std::time::{Duration, Instant};

use super::draft::Draft;
use super::volatile::{self, Hiding, Sampled};
use crate::results::{Category, Status};
use crate::run::{self, Context, Options, Outcome, UpdateMode};
use crate::suite::Selected;

const SAMPLES_PER_ROUND: usize = 3;
const ROUNDS: usize = 2;
const CONFIRMATIONS: usize = 2;
const MAX_REFUTED_EXPECTS: usize = 12;
/// One replay starts this long after the recording, so that anything that counts seconds has moved on.
const CLOCK_TICK: Duration = Duration::from_millis(1_100);

struct Replayer<'a, 'r> {
    draft: &'a mut Draft<'r>,
    output: &'a Path,
    refuted: usize,
}

/// Drops the `expect`s that do not hold again and masks what varies. The error says why the draft does not replay.
pub fn refine(draft: &mut Draft, output: &Path) -> Result<(), String> {
    let mut replayer = Replayer { draft, output, refuted: 0 };
    replayer.stabilize().or_else(|reason| {
        let merged = replayer.draft.source(None);
        replayer.draft.type_one_by_one();
        let has_changed =
            replayer.draft.source(None).matches("{\"text\"").count() != merged.matches("{\"text\"").count();
        if has_changed && !crate::process::is_cancelled() && replayer.stabilize().is_ok() {
            return Ok(());
        }
        replayer.draft.start_over();
        Err(reason)
    })
}

impl Replayer<'_, '_> {
    fn stabilize(&mut self) -> Result<(), String> {
        let mut samples: Vec<Vec<String>> = Vec::new();
        let mut reason = String::new();
        for _ in 0..ROUNDS {
            self.draft.hiding = Hiding::default();
            let recorded = self.draft.baselines()?;
            samples.resize(recorded.len(), Vec::new());
            for sample in 1..=SAMPLES_PER_ROUND {
                if sample == SAMPLES_PER_ROUND {
                    std::thread::sleep(
                        (self.draft.recording.ended_at + CLOCK_TICK).saturating_duration_since(Instant::now()),
                    );
                }
                let outcome = self.run(UpdateMode::All)?;
                if outcome.result.status != Status::Passed {
                    return Err(self.explain(&outcome));
                }
                samples.iter_mut().zip(outcome.updates).for_each(|(screens, update)| screens.push(update.text));
            }
            let snapshots = recorded.iter().zip(&samples).zip(self.draft.heights());
            let snapshots: Vec<_> = snapshots
                .map(|(((name, recorded), replayed), height)| Sampled { name, recorded, replayed, height })
                .collect();
            self.draft.hiding = volatile::hiding(&snapshots)?;
            let mut confirmations = (0..CONFIRMATIONS).map(|_| self.run(UpdateMode::Compare));
            match confirmations.find(|run| !run.as_ref().is_ok_and(|outcome| outcome.result.status == Status::Passed)) {
                None => return Ok(()),
                Some(failed) => reason = self.explain(&failed?),
            }
        }
        Err(reason)
    }

    /// Runs the draft in a fresh workspace, again after each refuted `expect`. An update starts from no baselines.
    fn run(&mut self, update: UpdateMode) -> Result<Outcome, String> {
        loop {
            let scratch_fault = |error| format!("no temporary baselines could be written: {error}");
            let scratch = tempfile::tempdir().map_err(scratch_fault)?;
            for (name, text) in self.draft.baselines()?.into_iter().filter(|_| update == UpdateMode::Compare) {
                std::fs::write(scratch.path().join(name), text).map_err(scratch_fault)?;
            }
            let spec = self.draft.parse()?;
            let options = Options { update: update.clone(), ..Options::default() };
            let context = Context {
                baseline_dir: scratch.path().into(),
                secrets: &self.draft.recording.secrets,
                ..Context::new(&spec, self.output, &options)
            };
            let blank = Selected::from_source(self.output, self.draft.source(None)).blank_result();
            let outcome = run::execute(&context, blank, |_| {});
            if let Some(path) = outcome.result.retained_path() {
                crate::report::stream::warning(&format!("the workspace {path} is retained"));
            }
            let timed_out =
                outcome.result.failure.as_ref().is_some_and(|failure| failure.category == Category::AssertionTimeout);
            let screen = outcome.explanation.screen.as_deref().unwrap_or_default();
            match outcome.result.failed_step().filter(|_| timed_out && self.refuted < MAX_REFUTED_EXPECTS) {
                Some(step) if self.draft.refute(step.number - 1, screen) => self.refuted += 1,
                _ => return Ok(outcome),
            }
        }
    }

    fn explain(&self, outcome: &Outcome) -> String {
        let step = outcome.result.failed_step().map(|step| format!(" at its {} step", step.action)).unwrap_or_default();
        let failure =
            outcome.result.failure.as_ref().map(|failure| format!("{}: {}", failure.category, failure.message));
        let evidence = outcome.explanation.diff.as_ref().or(outcome.explanation.screen.as_ref());
        format!(
            "a replay failed{step}: {}\n{}",
            failure.unwrap_or_default(),
            evidence.map_or("", |text| text.trim_end())
        )
    }
}
