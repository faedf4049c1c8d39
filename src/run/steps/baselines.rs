//! Comparing with a [`Baseline`], and staging new ones in [`Baselines`].

use std::path::PathBuf;

use super::Attempt;
use super::settling::Subject;
use crate::files::paths;
use crate::results::Category;
use crate::run::{RunError, UpdateMode};
use crate::screen::plain_text;
use crate::snapshot::{self, MAX_BASELINE_BYTES, MAX_STAGED_BYTES, Update};
use crate::spec::Snapshot;
use crate::text::thousands;

pub struct Baseline<'a> {
    name: &'a str,
    path: PathBuf,
    /// `None` if the file does not exist.
    text: Option<String>,
}

impl Baseline<'_> {
    /// Anything settled will do where there is nothing to compare with.
    pub fn accepts(&self, actual: &str) -> bool {
        self.text.as_ref().is_none_or(|text| snapshot::equal(text, actual))
    }
}

/// What a baseline is a picture of.
#[derive(Clone, Copy)]
pub enum Compared {
    Screen,
    File,
}

/// A spec's baselines: where they lie, and the new ones that wait for the spec to pass.
pub struct Baselines {
    directory: PathBuf,
    mode: UpdateMode,
    staged: Vec<Update>,
}

impl Baselines {
    pub fn new(directory: PathBuf, mode: UpdateMode) -> Self {
        Self { directory, mode, staged: Vec::new() }
    }

    pub fn into_updates(self) -> Vec<Update> {
        self.staged
    }

    fn stage(&mut self, update: Update) -> Result<(), RunError> {
        let staged_bytes: usize = self.staged.iter().map(|update| update.text.len()).sum();
        let broken_limit = if update.text.len() as u64 > MAX_BASELINE_BYTES {
            format!("a baseline may have at most {} bytes", thousands(MAX_BASELINE_BYTES))
        } else if staged_bytes + update.text.len() > MAX_STAGED_BYTES {
            format!("a spec may stage at most {} MiB of baselines", MAX_STAGED_BYTES >> 20)
        } else {
            self.staged.push(update);
            return Ok(());
        };
        Err(RunError::new(Category::SnapshotUpdateFailure, broken_limit))
    }
}

impl Attempt<'_> {
    pub(super) fn snapshot(&mut self, step: &Snapshot) -> Result<(), RunError> {
        let mut baseline = self.read_baseline(&step.name)?;
        // Editors add and drop final newlines and trailing spaces; no screen differs by those.
        baseline.text = baseline.text.map(|text| plain_text(text.lines()));
        let subject = Subject { area: step.area, detail: step.detail, counted: None };
        let settled = self.settle_screen(&subject, |view| baseline.accepts(&view.text))?;
        self.judge(baseline, &settled.view.text, Compared::Screen)
    }

    pub(super) fn read_baseline<'n>(&self, name: &'n str) -> Result<Baseline<'n>, RunError> {
        let path = snapshot::locate(&self.baselines.directory, name, self.surroundings.spec.version);
        match snapshot::read(&path) {
            Ok(text) => Ok(Baseline { name, path, text }),
            Err(error) => {
                let message = format!("cannot read the baseline {}: {error}", paths::display(&path));
                Err(RunError::new(Category::ArtifactFailure, message))
            }
        }
    }

    /// Passes, stages `actual` or fails, as the update mode says.
    pub(super) fn judge(&mut self, baseline: Baseline, actual: &str, compared: Compared) -> Result<(), RunError> {
        let shown = paths::display(&baseline.path);
        let mut error = match &baseline.text {
            Some(_) if baseline.accepts(actual) => return Ok(()),
            Some(expected) => {
                let (category, subject) = match compared {
                    Compared::Screen => (Category::SnapshotMismatch, "the screen"),
                    Compared::File => (Category::StateAssertionFailure, "the file"),
                };
                let diff = snapshot::diff(baseline.name, &self.surroundings.masks.redact(expected), actual);
                RunError::new(category, format!("{subject} differs from {shown}")).with_diff(diff)
            }
            None => {
                let message = format!("the baseline {shown} is missing; create it with --update");
                RunError::new(Category::ArtifactFailure, message)
            }
        };
        error.needs_update = true;
        let verdict = match &self.baselines.mode {
            UpdateMode::All => Ok(()),
            UpdateMode::Only(name) if name == baseline.name => Ok(()),
            UpdateMode::Propose => Err(error),
            UpdateMode::Only(_) | UpdateMode::Compare => return Err(error),
        };
        self.baselines.stage(Update { path: baseline.path, text: actual.into() })?;
        // Each changed baseline has waited out its deadline, and many of them must not use up the run's.
        let waited = self.deadline.length.saturating_sub(self.deadline.at.since(self.session.now()));
        self.session.extend_run(waited);
        verdict
    }
}
