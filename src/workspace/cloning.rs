//! What a fixture would lack after a commit and a clone.

use std::path::Path;

use crate::files::paths;

const MAX_ENTRIES: usize = 100_000;
const MAX_LOSSES: usize = 5;

/// One sentence for each part that git does not carry.
pub fn lost_in_a_clone(fixture: &Path) -> Vec<String> {
    let is_in_repository = |entry: &walkdir::DirEntry| {
        entry.depth() > 1 && paths::parent(entry.path()).ends_with(".git")
    };
    let entries = walkdir::WalkDir::new(fixture)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_in_repository(entry));
    let loss = |entry: walkdir::DirEntry| {
        let is_empty = || {
            entry.file_type().is_dir()
                && std::fs::read_dir(entry.path()).is_ok_and(|mut inside| inside.next().is_none())
        };
        let shown = paths::display(entry.path());
        if entry.file_name() == ".git" {
            Some(format!(
                "git does not carry {shown}, so a clone will lack it; make the repository in \"setup\""
            ))
        } else if is_empty() {
            Some(format!(
                "git does not carry the empty folder {shown}, so a clone will lack it; put a file into it, or make it in \"setup\""
            ))
        } else {
            None
        }
    };
    entries
        .take(MAX_ENTRIES)
        .flatten()
        .filter_map(loss)
        .take(MAX_LOSSES)
        .collect()
}
