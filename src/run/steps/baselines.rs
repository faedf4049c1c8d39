//! Comparing with a [`Baseline`], and staging new ones in [`Baselines`].

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use super::Attempt;
use super::checks::Subject;
use super::settling::Watched;
use crate::files::paths;
use crate::results::Category;
use crate::run::{Options, RunError, UpdateMode};
use crate::screen::plain_text;
use crate::snapshot::{self, MAX_BASELINE_BYTES, MAX_STAGED_BYTES, Update};
use crate::spec::{Detail, Snapshot, Version, Weakness};
use crate::text::thousands;

pub struct Baseline<'a> {
    name: &'a str,
    path: PathBuf,
    /// `None` if the file does not exist.
    text: Option<String>,
    /// A secret may share a word with the program's own text. That is then hidden on the screen, so also here.
    redacted: String,
}

impl Baseline<'_> {
    /// Anything settled will do where there is nothing to compare with.
    pub fn accepts(&self, actual: &str, compared: Compared) -> bool {
        let Some(text) = &self.text else { return true };
        [text, &self.redacted]
            .into_iter()
            .any(|expected| match compared {
                // Editors add and drop final newlines and trailing spaces; no screen differs by those.
                Compared::Screen => snapshot::equal(&plain_text(expected.lines()), actual),
                Compared::Listing => snapshot::equal(
                    expected.trim_end_matches('\n'),
                    actual.trim_end_matches('\n'),
                ),
                Compared::Text => snapshot::equal(expected, actual),
            })
    }
}

/// What a baseline is a picture of.
#[derive(Clone, Copy)]
pub enum Compared {
    Screen,
    Text,
    Listing,
}

/// A spec's baselines: where they lie, and the new ones that wait for the spec to pass.
pub struct Baselines {
    directory: PathBuf,
    mode: UpdateMode,
    /// By name, in place of the directory's files.
    unsaved: Option<BTreeMap<String, String>>,
    staged: Vec<Update>,
    /// Those that a step of this run has been compared with.
    used: Vec<PathBuf>,
}

impl Baselines {
    pub fn new(directory: PathBuf, options: &Options) -> Self {
        Self {
            directory,
            mode: options.update.clone(),
            unsaved: options.unsaved_baselines.clone(),
            staged: Vec::new(),
            used: Vec::new(),
        }
    }

    /// As it is saved.
    pub fn text_of(&self, name: &str, version: Version) -> Option<String> {
        snapshot::read(&snapshot::locate(&self.directory, name, version)).ok()?
    }

    pub fn into_updates(self) -> Vec<Update> {
        self.staged
    }

    fn may_replace(&self, name: &str) -> bool {
        match &self.mode {
            UpdateMode::All | UpdateMode::Propose => true,
            UpdateMode::Only(only) => only == name,
            UpdateMode::Compare => false,
        }
    }

    fn stage(&mut self, update: Update) -> Result<(), RunError> {
        let staged_bytes: usize = self.staged.iter().map(|update| update.text.len()).sum();
        let broken_limit = if update.text.len() as u64 > MAX_BASELINE_BYTES {
            format!(
                "a baseline may have at most {} bytes",
                thousands(MAX_BASELINE_BYTES)
            )
        } else if staged_bytes + update.text.len() > MAX_STAGED_BYTES {
            format!(
                "a spec may stage at most {} MiB of baselines",
                MAX_STAGED_BYTES >> 20
            )
        } else {
            self.staged.push(update);
            return Ok(());
        };
        Err(RunError::new(Category::SnapshotUpdateFailure, broken_limit))
    }
}

impl Attempt<'_> {
    pub(super) fn snapshot(&mut self, step: &Snapshot) -> Result<(), RunError> {
        let baseline = self.read_baseline(&step.name)?;
        let is_replaceable = self.baselines.may_replace(&step.name)
            && !self.surroundings.header().version.is_classic();
        let watched = Watched {
            part: step,
            counted: None,
            replaced: is_replaceable.then_some(&baseline.redacted),
        };
        let settled = self.settle_screen(&watched, |view| {
            baseline.accepts(&view.text, Compared::Screen)
        })?;
        if let Some(missing) = settled.view.missing_box {
            return self.require(self.how_it_ended(), missing);
        }
        let frame = self.session.frame();
        if self
            .surroundings
            .masks
            .leave_too_little(|masks| masks.text_of(frame, &step.area, Detail::Text))
        {
            self.weakness = Some(Weakness::MaskedAway);
        }
        if baseline.text.is_some() && !baseline.accepts(&settled.view.text, Compared::Screen) {
            let cells = super::differing::cells(
                &plain_text(baseline.redacted.lines()),
                &settled.view.text,
                frame,
                &crate::screen::Window::new(frame, &step.area),
            );
            self.session
                .observers()
                .tell(crate::run::observers::Event::Differs(
                    self.place.index() + 1,
                    &cells,
                ));
        }
        let subject = Subject {
            name: &step.name,
            shown: "the screen".into(),
            category: Category::SnapshotMismatch,
        };
        self.judge(baseline, &settled.view.text, Compared::Screen, &subject)
    }

    pub(super) fn read_baseline<'n>(&self, name: &'n str) -> Result<Baseline<'n>, RunError> {
        let path = snapshot::locate(
            &self.baselines.directory,
            name,
            self.surroundings.header().version,
        );
        let staged = self
            .baselines
            .staged
            .iter()
            .find(|update| update.path == path);
        let read = match (staged, &self.baselines.unsaved) {
            (Some(update), _) => Ok(Some(update.text.clone())),
            (_, Some(unsaved)) => Ok(unsaved.get(name).cloned()),
            _ => snapshot::read(&path),
        };
        let text = match read {
            Ok(text) => text,
            Err(error)
                if error.kind() == io::ErrorKind::InvalidData
                    && self.baselines.may_replace(name) =>
            {
                None
            }
            Err(error) => {
                let message = format!(
                    "cannot read the baseline {}: {error}",
                    paths::display(&path)
                );
                return Err(RunError::new(Category::ArtifactFailure, message));
            }
        };
        let redacted = self
            .surroundings
            .masks
            .redact(text.as_deref().unwrap_or_default());
        Ok(Baseline {
            name,
            path,
            text,
            redacted,
        })
    }

    /// Passes, stages `actual` or fails, as the update mode says.
    pub(super) fn judge(
        &mut self,
        baseline: Baseline,
        actual: &str,
        compared: Compared,
        subject: &Subject,
    ) -> Result<(), RunError> {
        let shown = paths::display(&baseline.path);
        let is_repeated = self.baselines.used.contains(&baseline.path);
        self.baselines.used.push(baseline.path.clone());
        let mut error = match &baseline.text {
            Some(_) if baseline.accepts(actual, compared) => return Ok(()),
            Some(_) => {
                let expected = match compared {
                    Compared::Screen => plain_text(baseline.redacted.lines()),
                    Compared::Text | Compared::Listing => baseline.redacted,
                };
                subject
                    .error(&format!("differs from {shown}"))
                    .with_diff(snapshot::diff(baseline.name, &expected, actual))
            }
            None => {
                let message = format!("the baseline {shown} is missing; create it with --update");
                RunError::new(Category::ArtifactFailure, message)
            }
        };
        if is_repeated {
            let hint = "An earlier step has this baseline too. If the screens should now differ, give this snapshot a name of its own.";
            return Err(error.with_hints([hint.into()]));
        }
        error.needs_update = true;
        if !self.baselines.may_replace(baseline.name) {
            return Err(error);
        }
        let diff = error
            .diff
            .clone()
            .unwrap_or_else(|| snapshot::diff(baseline.name, "", actual));
        self.baselines.stage(Update {
            path: baseline.path,
            text: actual.into(),
            diff,
        })?;
        self.leave_wait_out_of_run();
        if self.baselines.mode == UpdateMode::Propose {
            Err(error)
        } else {
            Ok(())
        }
    }
}
