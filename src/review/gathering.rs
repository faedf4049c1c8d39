//! Finding what has changed: by running the specs, or in a folder that `--update-to` has filled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::items::Review;
use super::{Request, ReviewError, lines, running};
use crate::files::{self, paths};
use crate::output::{self, Lines, PLAIN, RED, Stdout};
use crate::report::{Case, Details, console};
use crate::results::Status;

use crate::snapshot::{self, MAX_BASELINE_BYTES};
use crate::suite::{Finished, Selected};

const MAX_VISITED_ENTRIES: usize = 100_000;

impl Review {
    fn add_baseline(&mut self, path: &Path, text: &str) -> Result<(), ReviewError> {
        let original = self.original(path)?;
        for (sameness, edit) in lines::changes(path, original.as_deref(), text) {
            self.add(sameness, edit);
        }
        Ok(())
    }
}

fn explain_failure(selected: &Selected, finished: Finished, stdout: &mut Stdout) {
    let (result, details) = Details::of_run(selected, finished);
    let mut lines = Lines::default();
    lines.add(&[
        (RED.bold(), "FAIL"),
        (
            PLAIN,
            &format!(" {} fails in a way that no new text mends", selected.shown),
        ),
    ]);
    console::explain(
        Case {
            result: &result,
            details: &details,
        },
        &mut lines,
    );
    lines.add(&[]);
    stdout.print(&lines);
}

pub fn from_specs(
    specs: &[Selected],
    request: &Request,
    stdout: &mut Stdout,
) -> Result<Review, ReviewError> {
    let results = running::run(specs, request);

    let mut review = Review::default();
    if crate::process::is_cancelled() {
        return Ok(review);
    }
    let runs: Vec<_> = specs.iter().zip(&results).collect();
    review.add_texts(&runs, stdout)?;
    let mut proposed: HashMap<PathBuf, String> = HashMap::new();
    // The baselines that a spec is content with.
    let mut in_use = HashMap::new();
    for (selected, mut finished) in specs.iter().zip(results) {
        let updates = std::mem::take(&mut finished.unwritten);
        if finished.result.status == Status::Passed || !updates.is_empty() {
            let is_changed = |path: &PathBuf| updates.iter().any(|update| update.path == *path);
            in_use.extend(
                selected
                    .baselines()
                    .into_iter()
                    .filter(|path| !is_changed(path))
                    .map(|path| (paths::comparable(&path), &selected.shown)),
            );
        }
        for update in &updates {
            match proposed.insert(paths::comparable(&update.path), update.text.clone()) {
                None => review.add_baseline(&update.path, &update.text)?,
                Some(other) if other == update.text => {}
                Some(_) => {
                    review.failures += 1;
                    stdout.line(&format!("{} needs other text in {} than another spec; give it a baseline of its own.", selected.shown, paths::display(&update.path)));
                }
            }
        }
        if finished.result.status == Status::Failed && updates.is_empty() {
            review.failures += 1;
            explain_failure(selected, finished, stdout);
        }
    }
    for (path, spec) in in_use
        .iter()
        .filter(|(path, _)| proposed.contains_key(*path))
    {
        review.failures += 1;
        stdout.line(&format!("{spec} needs {} as it is, and another spec needs it changed; give each a baseline of its own.", paths::display(path)));
    }
    review.join_themes();
    Ok(review)
}

/// The folder may come from anybody's pull request, so nothing in it can change what is no baseline.
fn is_baseline(path: &Path) -> bool {
    let directories: Vec<_> = paths::parent(path)
        .iter()
        .rev()
        .take(2)
        .map(|name| name.to_string_lossy())
        .collect();
    match directories.as_slice() {
        [own, ..] if own == snapshot::DIRECTORY => true,
        [system, above] => {
            crate::host::SYSTEMS.contains(&&**system) && above == snapshot::DIRECTORY
        }
        _ => false,
    }
}

pub fn from_folder(folder: &Path) -> Result<Review, ReviewError> {
    let unreadable = |path: &Path, error| ReviewError::Unreadable(paths::display(path), error);
    let mut review = Review::default();
    std::fs::read_dir(folder).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => ReviewError::NoFolder(paths::display(folder)),
        _ => unreadable(folder, error),
    })?;
    for entry in walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .take(MAX_VISITED_ENTRIES)
    {
        let entry = entry.map_err(|error| unreadable(folder, error.into()))?;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let belongs_here = || {
            paths::parent(path)
                .ancestors()
                .find(|above| above.ends_with(snapshot::DIRECTORY))
                .is_some_and(|own| paths::parent(own).is_dir())
        };
        if entry.file_type().is_file() && is_baseline(path) && belongs_here() {
            let text = files::read_text(entry.path(), MAX_BASELINE_BYTES)
                .map_err(|error| unreadable(entry.path(), error))?;
            review.add_baseline(path, &text)?;
        } else if !entry.file_type().is_dir() {
            review.failures += 1;
            output::warning(&format!(
                "{} is no baseline of a spec below this directory; give the folder that --update-to has filled",
                paths::display(entry.path())
            ));
        }
    }
    review.join_themes();
    Ok(review)
}
