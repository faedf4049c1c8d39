//! Comparing with a baseline, and staging a new one.

use std::path::PathBuf;
use std::time::Instant;

use super::driver::Driver;
use super::{Fault, UpdateMode};
use crate::files::paths;
use crate::results::Category;
use crate::screen::plain_text;
use crate::snapshot::{self, MAX_BASELINE_BYTES, MAX_STAGED_BYTES, Update};
use crate::spec::Snapshot;
use crate::text::thousands;

pub struct Baseline<'a> {
    name: &'a str,
    path: PathBuf,
    /// `None` if the file does not exist.
    pub text: Option<String>,
}

impl Baseline<'_> {
    /// Anything settled will do where there is nothing to compare with.
    pub fn accepts(&self, actual: &str) -> bool {
        self.text.as_ref().is_none_or(|text| snapshot::equal(text, actual))
    }
}

impl Driver<'_> {
    pub fn snapshot(&mut self, step: &Snapshot) -> Result<(), Fault> {
        let mut baseline = self.baseline(&step.name)?;
        // Editors add and drop final newlines and trailing spaces; no screen differs by those.
        baseline.text = baseline.text.map(|text| plain_text(text.lines()));
        let (Ok(actual) | Err(actual)) =
            self.settle_screen(step.area, step.styles, None, |_, text| baseline.accepts(text))?;
        self.judge(baseline, actual, Category::SnapshotMismatch)
    }

    pub fn baseline<'a>(&self, name: &'a str) -> Result<Baseline<'a>, Fault> {
        let path = snapshot::locate(&self.context.baseline_dir, name, self.context.spec.version);
        let text = snapshot::read(&path).map_err(|error| {
            Fault::new(
                Category::ArtifactFailure,
                format!("cannot read the baseline {}: {error}", paths::display(&path)),
            )
        })?;
        Ok(Baseline { name, path, text })
    }

    /// Passes, stages `actual` or fails, as the update mode says. `mismatch` is the category of a difference.
    pub fn judge(&mut self, baseline: Baseline, actual: String, mismatch: Category) -> Result<(), Fault> {
        let shown = paths::display(&baseline.path);
        let mut fault = match &baseline.text {
            Some(_) if baseline.accepts(&actual) => return Ok(()),
            Some(expected) => {
                let subject = if mismatch == Category::SnapshotMismatch { "the screen" } else { "the file" };
                let diff = snapshot::diff(baseline.name, &self.session.masks.redact(expected), &actual);
                Fault { diff: Some(diff), ..Fault::new(mismatch, format!("{subject} differs from {shown}")) }
            }
            None => Fault::new(
                Category::ArtifactFailure,
                format!("the baseline {shown} is missing; create it with --update"),
            ),
        };
        fault.needs_update = true;
        match &self.context.options.update {
            UpdateMode::All => self.stage(baseline.path, actual),
            UpdateMode::Only(name) if name == baseline.name => self.stage(baseline.path, actual),
            UpdateMode::Propose => self.stage(baseline.path, actual).and(Err(fault)),
            _ => Err(fault),
        }
    }

    fn stage(&mut self, path: PathBuf, text: String) -> Result<(), Fault> {
        let staged: usize = self.outcome.updates.iter().map(|update| update.text.len()).sum();
        let broken_limit = if text.len() as u64 > MAX_BASELINE_BYTES {
            format!("a baseline may have at most {} bytes", thousands(MAX_BASELINE_BYTES))
        } else if staged + text.len() > MAX_STAGED_BYTES {
            format!("a spec may stage at most {} MiB of baselines", MAX_STAGED_BYTES >> 20)
        } else {
            // Each changed baseline has waited out its deadline, and many of them must not use up the run's.
            self.session.run_deadline +=
                self.step.timeout.saturating_sub(self.deadline.saturating_duration_since(Instant::now()));
            self.outcome.updates.push(Update { path, text });
            return Ok(());
        };
        Err(Fault::new(Category::SnapshotUpdateFailure, broken_limit))
    }
}
