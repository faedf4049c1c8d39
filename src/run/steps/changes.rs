//! The check `changes` of a `state` step. What is expected and what has happened are both made into a list, with a
//! line for each path.

use std::path::{Path, PathBuf};

use super::checks::Found;
use crate::files::paths;
use crate::run::Surroundings;
use crate::spec::{Changes, WorkspacePath};
use crate::text::escape_line;
use crate::workspace::Workspace;

/// From the workspace's root. A path that does not lie in `scope` leads from there.
pub fn place(path: &WorkspacePath, scope: &WorkspacePath) -> PathBuf {
    let (own, scope) = (Workspace::relative(path), Workspace::relative(scope));
    if own.starts_with(&scope) {
        own
    } else {
        paths::tidy(&scope.join(&path.relative))
    }
}

/// Paths are shown without the directory of the copy, the home or temp.
fn list(changes: impl IntoIterator<Item = (&'static str, PathBuf)>) -> String {
    let shown = |path: &Path| {
        escape_line(&paths::display(
            &path.components().skip(1).collect::<PathBuf>(),
        ))
        .to_string()
    };
    let mut lines: Vec<_> = changes
        .into_iter()
        .map(|(word, path)| format!("{word} {}\n", shown(&path)))
        .collect();
    lines.sort();
    lines.dedup();
    lines.concat()
}

pub fn expected(changes: &Changes, scope: &WorkspacePath) -> String {
    let lists = [
        ("created", &changes.created),
        ("modified", &changes.modified),
        ("removed", &changes.removed),
    ];
    list(
        lists
            .into_iter()
            .flat_map(|(word, paths)| paths.iter().map(move |path| (word, place(path, scope)))),
    )
}

pub fn found(changes: &Changes, scope: &WorkspacePath, surroundings: &Surroundings) -> Found {
    let Some(first_files) = &surroundings.first_files else {
        return Found::Unreadable("the files were not noted at the first launch".into());
    };
    let ignored: Vec<_> = changes
        .ignored
        .iter()
        .map(|path| place(path, scope))
        .collect();
    match first_files.differences(&Workspace::relative(scope), &ignored) {
        Ok(differences) => Found::File(list(differences)),
        Err(error) => Found::Unreadable(error.to_string()),
    }
}
