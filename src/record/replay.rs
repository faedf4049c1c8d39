//! Running a draft until it is known to pass.

use std::path::Path;
use std::time::{Duration, Instant};

use super::DraftError;
use super::draft::Draft;
use super::volatile::{self, Masking, Sampled};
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
pub fn refine(draft: &mut Draft, output: &Path) -> Result<(), DraftError> {
    let mut replayer = Replayer { draft, output, refuted: 0 };
    replayer.stabilize().or_else(|reason| {
        let merged_count = replayer.draft.text_step_count();
        replayer.draft.type_one_by_one();
        if replayer.draft.text_step_count() != merged_count
            && !crate::process::is_cancelled()
            && replayer.stabilize().is_ok()
        {
            return Ok(());
        }
        replayer.draft.start_over();
        Err(reason)
    })
}

impl Replayer<'_, '_> {
    fn stabilize(&mut self) -> Result<(), DraftError> {
        let mut samples: Vec<Vec<String>> = Vec::new();
        let mut round = 0;
        loop {
            round += 1;
            self.draft.masking = Masking::default();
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
            self.draft.masking = volatile::masking(&snapshots)?;
            let mut confirmations = (0..CONFIRMATIONS).map(|_| self.run(UpdateMode::Compare));
            match confirmations.find(|run| !run.as_ref().is_ok_and(|outcome| outcome.result.status == Status::Passed)) {
                None => return Ok(()),
                Some(Err(error)) => return Err(error),
                Some(Ok(failed)) if round == ROUNDS => return Err(self.explain(&failed)),
                Some(Ok(_)) => {}
            }
        }
    }

    /// Runs the draft in a fresh workspace, again after each refuted `expect`. An update starts from no baselines.
    fn run(&mut self, update: UpdateMode) -> Result<Outcome, DraftError> {
        loop {
            let scratch = tempfile::tempdir_in(crate::host::temp_directory())?;
            if update == UpdateMode::Compare {
                for (name, text) in self.draft.baselines()? {
                    std::fs::write(scratch.path().join(name), text)?;
                }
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
                crate::output::warning(&format!("the workspace {path} is retained"));
            }
            let may_refute =
                outcome.result.category() == Some(Category::AssertionTimeout) && self.refuted < MAX_REFUTED_EXPECTS;
            let screen = outcome.explanation.screen.as_deref().unwrap_or_default();
            match outcome.result.failed_step() {
                Some(step) if may_refute && self.draft.refute(step.number - 1, screen) => self.refuted += 1,
                _ => return Ok(outcome),
            }
        }
    }

    fn explain(&self, outcome: &Outcome) -> DraftError {
        let step = outcome.result.failed_step().map(|step| format!(" at its {} step", step.action)).unwrap_or_default();
        let failure =
            outcome.result.failure.as_ref().map(|failure| format!("{}: {}", failure.category, failure.message));
        let evidence = outcome.explanation.diff.as_ref().or(outcome.explanation.screen.as_ref());
        DraftError::ReplayFailed {
            place: step,
            failure: failure.unwrap_or_default(),
            evidence: evidence.map_or("", |text| text.trim_end()).into(),
        }
    }
}
