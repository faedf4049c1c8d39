//! The working directory, and its place in a repository.

use std::io;
use std::path::{Path, PathBuf};

use crate::files::{self, paths};

/// Above any manifest, and enough of most lock files.
const MAX_FILE_BYTES: u64 = 64 << 20;

pub struct Project {
    /// The working directory, then those above it as far as the repository's root.
    directories: Vec<PathBuf>,
}

/// Empty if the file cannot be read: all that is made from it is a first guess.
pub fn text_of(path: &Path) -> String {
    let bytes = files::read(path, MAX_FILE_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .into()
}

impl Project {
    /// Outside a repository, the working directory is the root.
    pub fn here() -> io::Result<Self> {
        let own = std::env::current_dir()?;
        let depth = own
            .ancestors()
            .position(|directory| directory.join(".git").exists());
        let directories = own.ancestors().take(depth.unwrap_or(0) + 1);
        Ok(Self {
            directories: directories.map(Path::to_path_buf).collect(),
        })
    }

    pub fn own(&self) -> &Path {
        &self.directories[0]
    }

    pub fn root(&self) -> &Path {
        &self.directories[self.directories.len() - 1]
    }

    /// The way up from the working directory.
    pub fn way_to_root(&self) -> PathBuf {
        self.directories[1..].iter().map(|_| "..").collect()
    }

    /// Empty for the root itself.
    pub fn path_from_root(&self, path: &Path) -> String {
        if path == self.root() {
            return String::new();
        }
        paths::display(path.strip_prefix(self.root()).unwrap_or(path))
    }

    /// The working directory, from the root.
    pub fn place(&self) -> String {
        self.path_from_root(self.own())
    }

    pub fn has(&self, name: &str) -> bool {
        self.own().join(name).is_file()
    }

    /// The first of these files in the nearest directory that has one that `counts`.
    pub fn nearest(&self, names: &[&str], counts: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let in_directory = |directory: &PathBuf| {
            let mut candidates = names.iter().map(|name| directory.join(name));
            candidates.find(|path| path.is_file() && counts(path))
        };
        self.directories.iter().find_map(in_directory)
    }

    /// The project's own, or that of a directory above that `is_workspace`.
    pub fn lock_file(
        &self,
        names: &[&str],
        is_workspace: impl Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        self.nearest(names, |path| {
            paths::parent(path) == self.own() || is_workspace(paths::parent(path))
        })
    }

    /// Whether a `.gitignore` has this pattern, or a usual spelling of it, for the working directory.
    pub fn ignores(&self, pattern: &str) -> bool {
        let bare = pattern.trim_matches('/');
        self.directories.iter().any(|directory| {
            let is_it = |line: &str| {
                let line = line.trim_end().trim_end_matches('/');
                let ending = line
                    .strip_prefix('*')
                    .filter(|ending| ending.starts_with('.'));
                line == bare
                    || ending.is_some_and(|ending| bare.ends_with(ending))
                    || (directory == self.own() && line.strip_prefix('/') == Some(bare))
            };
            text_of(&directory.join(".gitignore")).lines().any(is_it)
        })
    }

    /// The remote's, if git has noted it.
    pub fn default_branch(&self) -> Option<String> {
        let head = text_of(&self.root().join(".git/refs/remotes/origin/HEAD"));
        Some(
            head.trim()
                .strip_prefix("ref: refs/remotes/origin/")?
                .into(),
        )
    }
}
