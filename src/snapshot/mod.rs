//! Baselines: where they are, how they are compared, and how a spec's updates are written together.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::{self, Staged, paths};
use crate::screen::composed;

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
pub fn locate(directory: &Path, name: &str, spec_version: u8) -> PathBuf {
    let for_this_system = directory.join(crate::host::os()).join(name);
    if spec_version >= 3 && fs::symlink_metadata(&for_this_system).is_ok() {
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
    let (expected, actual, name) = (composed(expected), composed(actual), crate::text::escape_line(name));
    let lines = similar::TextDiff::configure().timeout(DIFF_EFFORT).diff_lines(&*expected, &*actual);
    let diff = format!("--- expected: {name}\n+++ actual: {name}\n{}", lines.unified_diff());
    if diff.len() <= MAX_DIFF_BYTES {
        return diff;
    }
    crate::text::prefix(&diff, MAX_DIFF_BYTES - DIFF_CUT_NOTE.len()).to_string() + DIFF_CUT_NOTE
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub path: PathBuf,
    pub text: String,
}

/// Writes all of `updates` or none. The error names the file and the cause.
pub fn commit(updates: &[Update]) -> Result<(), String> {
    let failed = |path: &Path, error: io::Error| format!("cannot write {}: {error}", paths::display(path));
    // The old contents are staged too, so that undoing needs no free space.
    let stage = |update: &Update| {
        let path = paths::resolve(&update.path);
        let new = Staged::new(&path, update.text.as_bytes(), true)?;
        let old = (updates.len() > 1 && path.exists()).then(|| files::read(&path, MAX_BASELINE_BYTES)).transpose()?;
        Ok((new, old.map(|old| Staged::new(&path, &old, true)).transpose()?, path))
    };
    let staged = updates.iter().map(|update| stage(update).map_err(|error| failed(&update.path, error)));
    let mut written: Vec<(Option<Staged>, PathBuf)> = Vec::new();
    for ((new, old, path), update) in staged.collect::<Result<Vec<_>, _>>()?.into_iter().zip(updates) {
        if let Err(error) = new.commit() {
            let mut message = failed(&update.path, error);
            for (old, path) in written {
                if let Err(error) = old.map_or_else(|| fs::remove_file(&path), Staged::commit) {
                    message += &format!("; {} could not be put back: {error}", path.display());
                }
            }
            return Err(message);
        }
        written.push((old, path));
    }
    Ok(())
}
