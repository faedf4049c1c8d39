//! The directory that a recorded program starts in a copy of.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{DraftError, RecordError, free_path};
use crate::files::{WriteError, paths};
use crate::output::Stdout;
use crate::run::RunError;
use crate::{spec, workspace};

/// A spec's fixture must lie below it. One that does not is copied there.
pub struct Fixture {
    /// Free of links.
    pub source: PathBuf,
    pub name_in_spec: String,
    needs_copy: bool,
}

/// The copy is meant to be committed, which its source may never have been.
fn warn_of_secrets_in(copy: &Path) {
    const MAX_TEXT_BYTES: u64 = 1 << 20;
    for entry in walkdir::WalkDir::new(copy).into_iter().flatten() {
        if let Ok(text) = crate::files::read_text(entry.path(), MAX_TEXT_BYTES)
            && crate::secrets::hide(&text) != text
        {
            crate::output::warning(&format!(
                "{} holds a secret; take it out before you commit or share that copy",
                paths::display(entry.path())
            ));
        }
    }
}

impl Fixture {
    pub fn plan(source: &Path, spec_dir: &Path, stem: &str) -> Result<Self, RecordError> {
        let real = paths::resolve(source);
        if !real.is_dir() || paths::resolve(spec_dir).starts_with(&real) {
            return Err(RecordError::UnusableFixture(paths::display(source)));
        }
        let below = real
            .strip_prefix(paths::resolve(spec_dir))
            .ok()
            .map(paths::display);
        let copy_name = || {
            let copy = free_path(|suffix| spec_dir.join(format!("{stem}-fixture{suffix}")));
            copy.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        Ok(Self {
            source: real.clone(),
            needs_copy: below.is_none(),
            name_in_spec: below.unwrap_or_else(copy_name),
        })
    }

    pub fn place(&self, spec_dir: &Path, stdout: &mut Stdout) -> Result<(), DraftError> {
        workspace::lost_in_a_clone(&self.source)
            .iter()
            .for_each(|loss| crate::output::warning(loss));
        if self.needs_copy {
            let copy = spec_dir.join(&self.name_in_spec);
            fs::create_dir(&copy).map_err(|error| WriteError::new(&copy, error))?;
            let deadline = Instant::now() + Duration::from_millis(spec::RUN_TIMEOUT.max);
            let name = self
                .source
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            let copied =
                workspace::copy_fixture(paths::parent(&self.source), &name, &copy, deadline);
            copied
                .inspect_err(|_| _ = fs::remove_dir_all(&copy))
                .map_err(RunError::from)?;
            warn_of_secrets_in(&copy);
            stdout.line(&format!(
                "Copied the fixture to {}, since it must lie below its spec.",
                paths::display(&copy)
            ));
        }
        Ok(())
    }
}
