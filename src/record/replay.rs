//! Running a draft until it is known to pass, in turn and side by side.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::DraftError;
use super::draft::Draft;
use super::guesses::masks::{self, Baseline, Sampled};
use crate::results::{Category, Status};
use crate::run::{Effect, Options, UpdateMode};
use crate::spec::{Role, StepNumber};
use crate::suite::{self, Finished, Task};

const SAMPLES_IN_TURN: usize = 3;
const SIDE_BY_SIDE: usize = 8;
const ROUNDS: usize = 3;
const MAX_REFUTED_EXPECTS: usize = 12;
/// One replay starts this long after the recording, so that anything that counts seconds has moved on.
const CLOCK_TICK: Duration = Duration::from_millis(1_100);

struct Replayer<'a, 'r> {
    draft: &'a mut Draft<'r>,
    refuted: usize,
    has_tried_delays: bool,
    denies_warnings: bool,
    /// The most replays that may run at once.
    jobs: usize,
}

/// Drops the `expect`s that do not hold again and masks what varies. The error says why the draft does not replay.
pub fn refine(draft: &mut Draft, jobs: Option<usize>) -> Result<(), DraftError> {
    let mut replayer = Replayer {
        draft,
        refuted: 0,
        has_tried_delays: false,
        denies_warnings: true,
        jobs: jobs.unwrap_or(SIDE_BY_SIDE),
    };
    let refined = replayer
        .refine()
        .and_then(|()| replayer.find_unnoticed_inputs());
    refined.inspect_err(|_| draft.start_over())
}

/// The index of the step that failed, which is past the end if none did.
fn progress(run: &Finished) -> usize {
    match run.result.failed_step() {
        Some((StepNumber::Step(number), _)) => number - 1,
        _ if run.result.status == Status::Passed => usize::MAX,
        _ => 0,
    }
}

/// What a run with no baselines has made in place of this one.
fn replayed<'a>(baseline: &Baseline, run: &'a Finished) -> Option<&'a String> {
    let update = run
        .unwritten
        .iter()
        .find(|update| update.path.ends_with(&baseline.name))?;
    Some(&update.text)
}

/// It has the same length and kinds of character, and so meets the same rules for passwords.
fn another_like(secret: &str) -> String {
    let next = |character| match character {
        'z' => 'a',
        'Z' => 'A',
        '9' => '0',
        'a'..='y' | 'A'..='Y' | '0'..='8' => char::from(character as u8 + 1),
        other => other,
    };
    let other: String = secret.chars().map(next).collect();
    if other == secret { other + "x" } else { other }
}

fn explain(run: &Finished, copies: usize) -> DraftError {
    let step = run
        .result
        .failed_step()
        .map(|(_, step)| format!(" at its {} step", step.action))
        .unwrap_or_default();
    let company = if copies > 1 {
        " while others ran beside it"
    } else {
        ""
    };
    let failure = run
        .result
        .failure
        .as_ref()
        .map(|failure| format!("{}: {}", failure.category, failure.message));
    let evidence = run
        .explanation
        .diff
        .as_ref()
        .or(run.explanation.screen.as_ref());
    DraftError::ReplayFailed {
        place: format!("{step}{company}"),
        failure: failure.unwrap_or_default(),
        evidence: evidence.map_or("", |text| text.trim_end()).into(),
    }
}

impl Replayer<'_, '_> {
    /// A program may store a secret in any form. Only a run with another shows which files do not depend on it.
    fn try_other_secrets(&mut self) -> Result<(), DraftError> {
        let recording = self.draft.recording;
        let has_written_text = recording
            .ending
            .effects
            .iter()
            .any(|effect| effect.text.is_some());
        if self.draft.with_other_secrets.is_none() || !has_written_text {
            return Ok(());
        }
        self.draft.check_only_text();
        let others = recording
            .secrets()
            .map(|(name, value)| (name.clone(), another_like(value)));
        let options = Options {
            secrets: others.collect(),
            deny_warnings: false,
            ..self.options(&UpdateMode::All)?
        };
        let effects = self
            .run_with(options, 1)?
            .pop()
            .map(|run| run.explanation.effects);
        self.draft.with_other_secrets = Some(effects.unwrap_or_default());
        Ok(())
    }

    fn refine(&mut self) -> Result<(), DraftError> {
        self.try_other_secrets()?;
        match self.is_steady() {
            Ok(true) => Ok(()),
            Ok(false) | Err(DraftError::ReplayFailed { .. } | DraftError::Masking(_)) => {
                self.stabilize()
            }
            Err(error) => Err(error),
        }
    }

    /// A finding needs each of its inputs, although the mended program may show nothing of one.
    fn find_unnoticed_inputs(&mut self) -> Result<(), DraftError> {
        if self.draft.unsaved.given_steps.is_empty() {
            return Ok(());
        }
        let selected = self.draft.select();
        let options = Options {
            deny_warnings: false,
            ..self.options(&UpdateMode::Compare)?
        };
        let steps = selected
            .spec
            .iter()
            .flat_map(|spec| &spec.steps)
            .enumerate();
        let inputs: Vec<_> = steps
            .filter(|(_, step)| matches!(step.action.role(), Role::Input | Role::Resize))
            .map(|(index, _)| index)
            .collect();
        let without = |index: &usize| Task {
            options: options.clone(),
            left_out_step: Some(index + 1),
            ..Task::default()
        };
        let runs: Vec<_> = inputs
            .iter()
            .map(|index| (&selected, without(index)))
            .collect();
        let runs = suite::run_quietly(&runs, self.jobs, "leaving out each input", |_| {});
        if crate::process::is_cancelled() {
            return Err(DraftError::Cancelled);
        }
        let unnoticed = inputs
            .into_iter()
            .zip(runs)
            .filter(|(_, run)| run.result.status == Status::Passed);
        self.draft.unnoticed = unnoticed.map(|(index, _)| index).collect();
        Ok(())
    }

    /// Whether every replay gives just what was recorded. Each is then a sample and a check at once.
    fn is_steady(&mut self) -> Result<bool, DraftError> {
        self.mask(&[], &[])?;
        let wanted = self.draft.baselines()?;
        let given_up = |draft: &Draft| draft.files.unchecked.len() + draft.masking.cautions.len();
        let given_up_before = given_up(self.draft);
        for copies in [1, SIDE_BY_SIDE] {
            let runs = self.sample(copies)?;
            let has_same_baselines = |run: &Finished| {
                wanted
                    .iter()
                    .all(|baseline| replayed(baseline, run) == Some(&baseline.text))
            };
            if given_up(self.draft) > given_up_before || !runs.iter().all(has_same_baselines) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn sample(&mut self, copies: usize) -> Result<Vec<Finished>, DraftError> {
        if copies == SIDE_BY_SIDE {
            let clock_has_moved_at = self.draft.recording.ended_at + CLOCK_TICK;
            std::thread::sleep(clock_has_moved_at.saturating_duration_since(Instant::now()));
        }
        self.run_to_a_pass(UpdateMode::All, copies)
    }

    /// `samples` has the replayed texts of each snapshot, and `effects` those of each replay.
    fn mask(&mut self, samples: &[Vec<String>], effects: &[Vec<Effect>]) -> Result<(), DraftError> {
        self.draft.check_only_text();
        let recorded = self.draft.baselines()?;
        let sampled = |(index, recorded)| Sampled {
            recorded,
            replayed: samples.get(index).map_or(&[][..], Vec::as_slice),
        };
        let snapshots: Vec<_> = recorded.iter().enumerate().map(sampled).collect();
        self.draft.masking = masks::masking(&snapshots, &self.draft.present)?;
        self.draft.check_more_than_text(effects);
        Ok(())
    }

    fn stabilize(&mut self) -> Result<(), DraftError> {
        let mut samples: Vec<Vec<String>> = Vec::new();
        let mut effects = Vec::new();
        let mut round = 0;
        loop {
            round += 1;
            self.draft.check_only_text();
            let recorded = self.draft.baselines()?;
            samples.resize(recorded.len(), Vec::new());
            for copies in [1; SAMPLES_IN_TURN].into_iter().chain([SIDE_BY_SIDE]) {
                for run in self.sample(copies)? {
                    for (baseline, texts) in recorded.iter().zip(&mut samples) {
                        texts.extend(replayed(baseline, &run).cloned());
                    }
                    effects.push(run.explanation.effects);
                }
            }
            self.mask(&samples, &effects)?;
            match [1, SIDE_BY_SIDE]
                .into_iter()
                .try_for_each(|copies| self.run_to_a_pass(UpdateMode::Compare, copies).map(drop))
            {
                Err(DraftError::ReplayFailed { .. }) if round < ROUNDS => {}
                verdict => return verdict,
            }
        }
    }

    /// Runs the draft, and again after each repair.
    fn run_to_a_pass(
        &mut self,
        update: UpdateMode,
        copies: usize,
    ) -> Result<Vec<Finished>, DraftError> {
        loop {
            let runs = self.run(&update, copies)?;
            let Some(failed) = runs.iter().find(|run| run.result.status != Status::Passed) else {
                return Ok(runs);
            };
            if !self.repair(failed)? {
                return Err(explain(failed, copies));
            }
        }
    }

    /// False if nothing is left to try.
    fn repair(&mut self, failed: &Finished) -> Result<bool, DraftError> {
        let category = failed.result.category();
        let is_warning = category == Some(Category::InvalidSpec);
        if self.draft.check_less(progress(failed)) {
            return Ok(true);
        }
        if !is_warning && !self.has_tried_delays {
            self.has_tried_delays = true;
            if self.find_key_delay(progress(failed))? {
                return Ok(true);
            }
        }
        let may_refute = (is_warning || category == Some(Category::AssertionTimeout))
            && self.refuted < MAX_REFUTED_EXPECTS;
        let screen = failed.explanation.screen.as_deref().unwrap_or_default();
        if may_refute && self.draft.refute(progress(failed), screen) {
            self.refuted += 1;
            return Ok(true);
        }
        let can_put_up_with_it = is_warning && self.denies_warnings;
        if can_put_up_with_it {
            self.denies_warnings = false;
        }
        Ok(can_put_up_with_it)
    }

    /// Keeps the shortest delay with which a replay gets past the step at which it fails without one.
    fn find_key_delay(&mut self, failed_at: usize) -> Result<bool, DraftError> {
        let window_ms = self.draft.select().spec?.header.settle.as_millis() as u64;
        let mut gets_past = |delay_ms, settle_ms| {
            (self.draft.key_delay_ms, self.draft.settle_ms) = (delay_ms, settle_ms);
            Ok::<_, DraftError>(
                self.run(&UpdateMode::All, 1)?
                    .iter()
                    .all(|run| progress(run) > failed_at),
            )
        };
        if failed_at < 2 || gets_past(0, None)? {
            return Ok(false);
        } else if gets_past(0, Some(window_ms))? {
            return Ok(true);
        }
        for delay_ms in crate::spec::NewSpec::KEY_DELAYS_MS {
            if gets_past(delay_ms, None)? {
                return Ok(true);
            }
        }
        self.draft.key_delay_ms = 0;
        Ok(false)
    }

    fn run(&self, update: &UpdateMode, copies: usize) -> Result<Vec<Finished>, DraftError> {
        self.run_with(self.options(update)?, copies)
    }

    /// An update starts from no baselines.
    fn options(&self, update: &UpdateMode) -> Result<Options, DraftError> {
        let mut baselines = BTreeMap::new();
        if *update == UpdateMode::Compare {
            baselines.extend(
                self.draft
                    .baselines()?
                    .into_iter()
                    .map(|baseline| (baseline.name, baseline.text)),
            );
        }
        Ok(Options {
            update: update.clone(),
            deny_warnings: self.denies_warnings,
            secrets: self.draft.recording.ending.passwords.clone(),
            unsaved_baselines: Some(baselines),
            notes_effects: *update == UpdateMode::All,
            ..self.draft.unsaved.options()
        })
    }

    fn run_with(&self, options: Options, copies: usize) -> Result<Vec<Finished>, DraftError> {
        let selected = self.draft.select();
        if let Err(error) = selected.spec {
            return Err(error.into());
        }
        let runs = vec![
            (
                &selected,
                Task {
                    options,
                    ..Task::default()
                }
            );
            copies
        ];
        let runs = suite::run_quietly(&runs, self.jobs, "replaying", |_| {});
        for path in runs.iter().filter_map(|run| run.result.retained_path()) {
            crate::output::warning(&format!("the workspace {path} is retained"));
        }
        if crate::process::is_cancelled() {
            Err(DraftError::Cancelled)
        } else {
            Ok(runs)
        }
    }
}
