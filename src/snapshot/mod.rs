//! Baselines: where they are, how they are compared, and how a spec's updates are written together.
//!
//! A run stages an [`Update`] for each changed baseline, and the runner passes them to [`commit`].

pub mod marks;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::{self, Staged, WriteError, paths};
use crate::screen::composed;
use crate::spec::Version;

pub const DIRECTORY: &str = "snapshots";
pub const MAX_BASELINE_BYTES: u64 = 2_000_000;
pub const MAX_STAGED_BYTES: usize = 16 << 20;
pub const MAX_DIFF_BYTES: usize = 256 << 10;
const DIFF_CUT_NOTE: &str = "\n… the diff is cut here\n";
/// After this, the diff is still right but may be longer than it need be.
const DIFF_EFFORT: Duration = Duration::from_millis(500);

pub fn directory(spec_path: &Path) -> PathBuf {
    paths::tidy(&paths::parent(spec_path).join(DIRECTORY))
}

/// The baseline that a spec of this version uses on this system.
pub fn locate(directory: &Path, name: &str, version: Version) -> PathBuf {
    let for_this_system = directory.join(crate::host::os()).join(name);
    if !version.is_classic() && fs::symlink_metadata(&for_this_system).is_ok() {
        for_this_system
    } else {
        directory.join(name)
    }
}

/// `None` if there is no such file yet.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    match files::read_text(path, MAX_BASELINE_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn equal(baseline: &str, actual: &str) -> bool {
    composed(baseline) == composed(actual)
}

pub fn diff(name: &str, expected: &str, actual: &str) -> String {
    let (expected, actual, name) = (
        composed(expected),
        composed(actual),
        crate::text::escape_line(name),
    );
    let lines = similar::TextDiff::configure()
        .timeout(DIFF_EFFORT)
        .diff_lines(&*expected, &*actual);
    let diff = format!(
        "--- expected: {name}\n+++ actual: {name}\n{}",
        lines.unified_diff()
    );
    if diff.len() <= MAX_DIFF_BYTES {
        return diff;
    }
    crate::text::prefix(&diff, MAX_DIFF_BYTES - DIFF_CUT_NOTE.len()).to_string() + DIFF_CUT_NOTE
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub path: PathBuf,
    pub text: String,
    /// From the baseline that it replaces, or from nothing.
    pub diff: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}{}", not_put_back.iter().map(|error| format!("; to put the old one back, {error}")).collect::<String>())]
pub struct CommitError {
    cause: WriteError,
    not_put_back: Vec<WriteError>,
}

/// A new baseline, and the old one, which is staged too so that undoing needs no free space.
struct Replacement {
    path: PathBuf,
    new: Staged,
    old: Option<Staged>,
}

fn stage(update: &Update, batch_size: usize) -> io::Result<Replacement> {
    let path = paths::resolve(&update.path);
    let is_among_baselines = path.ancestors().any(|above| above.ends_with(DIRECTORY));
    if update.path.is_symlink() && !is_among_baselines && path.exists() {
        let target = paths::display(&path);
        return Err(io::Error::other(format!(
            "it is a link to {target}, which lies in no folder \"{DIRECTORY}\"; move that file into one, or remove the link"
        )));
    }
    let new = Staged::verbatim(&path, update.text.as_bytes())?.durable()?;
    let mut old = None;
    if batch_size > 1 && path.exists() {
        old = Some(Staged::verbatim(&path, &files::read(&path, MAX_BASELINE_BYTES)?)?.durable()?);
    }
    Ok(Replacement { path, new, old })
}

/// Writes all of `updates` or none.
pub fn commit(updates: &[Update]) -> Result<(), CommitError> {
    let mut replacements = Vec::new();
    for update in updates {
        let failed = |error| CommitError {
            cause: WriteError::new(&update.path, error),
            not_put_back: Vec::new(),
        };
        replacements.push(stage(update, updates.len()).map_err(failed)?);
    }
    let mut written = Vec::new();
    for (Replacement { path, new, old }, update) in replacements.into_iter().zip(updates) {
        if let Err(error) = new.commit() {
            let not_put_back = written
                .into_iter()
                .filter_map(|(path, old)| put_back(path, old).err())
                .collect();
            return Err(CommitError {
                cause: WriteError::new(&update.path, error),
                not_put_back,
            });
        }
        written.push((path, old));
    }
    Ok(())
}

fn put_back(path: PathBuf, old: Option<Staged>) -> Result<(), WriteError> {
    match old {
        Some(old) => old.commit(),
        None => fs::remove_file(&path),
    }
    .map_err(|error| WriteError::new(&path, error))
}
