//! What the program has done to the files of its workspace.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Live;
use crate::files::{self, paths};

const MAX_TEXT_BYTES: u64 = 32 << 10;
const MAX_TEXTS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// `created`, `modified` or `removed`.
    pub change: String,
    /// Otherwise it is in the fixture's copy.
    pub is_in_home: bool,
    pub path: String,
    /// Of a small text file, as its baseline would hold it.
    pub text: Option<String>,
}

impl Live {
    /// Since the first launch. What lies in temp is the program's own business.
    pub fn effects(&self) -> Vec<Effect> {
        let (Some(first_files), Some(workspace)) =
            (&self.surroundings.first_files, &self.surroundings.workspace)
        else {
            return Vec::new();
        };
        let text_of = |path: &Path| {
            let bytes = files::open_beneath(workspace.root(), path)
                .and_then(|file| files::read_opened(file, MAX_TEXT_BYTES));
            let text = bytes
                .and_then(files::decode_exactly)
                .ok()
                .filter(|text| !text.contains('\0'))?;
            Some(
                self.surroundings
                    .masks
                    .apply_to_text(&text)
                    .replace('\r', "␍"),
            )
        };
        let mut effects = Vec::new();
        for (directory, is_in_home) in [
            (Some(workspace.fixture_copy()), false),
            (workspace.home(), true),
        ] {
            let Some(scope) = directory
                .as_deref()
                .and_then(Path::file_name)
                .map(Path::new)
            else {
                continue;
            };
            for (change, path) in first_files.differences(scope, &[]).unwrap_or_default() {
                let text = if effects.len() < MAX_TEXTS {
                    text_of(&path)
                } else {
                    None
                };
                let path = self
                    .surroundings
                    .masks
                    .redact(&paths::display(path.strip_prefix(scope).unwrap_or(&path)));
                effects.push(Effect {
                    change: change.into(),
                    is_in_home,
                    path,
                    text,
                });
            }
        }
        effects
    }

    /// When the fixture's copy and the home last gained or lost an entry.
    pub(super) fn times_of_directories(&self) -> [Option<SystemTime>; 2] {
        let workspace = self.surroundings.workspace.as_ref();
        let directories = [
            workspace.map(|workspace| workspace.fixture_copy()),
            workspace.and_then(|workspace| workspace.home()),
        ];
        directories.map(|directory| directory?.metadata().ok()?.modified().ok())
    }

    /// For those two, whether the program has made or removed anything, even if nothing is left of that.
    pub fn has_touched(&self) -> [bool; 2] {
        let now = self.times_of_directories();
        [0, 1].map(|index| now[index] != self.first_times[index])
    }

    /// Whether the fixture or the set-up has given the program files that it could lose.
    pub fn had_files(&self) -> bool {
        let (Some(first_files), Some(workspace)) =
            (&self.surroundings.first_files, &self.surroundings.workspace)
        else {
            return false;
        };
        let copy = workspace.fixture_copy();
        copy.file_name()
            .is_some_and(|scope| first_files.had_anything_in(scope.as_ref()))
    }

    pub fn has_git_repository(&self) -> bool {
        self.surroundings
            .workspace
            .as_ref()
            .is_some_and(|workspace| workspace.working_directory().join(".git").exists())
    }
}
