//! The files that a program has made in the directories that all programs share. Only those are its own.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::files::paths::parent;

pub const DIRECTORIES: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const MAX_FILES: usize = 200_000;

/// The time of its birth tells it from a later file that gets its number.
type Identity = (u64, u64, Option<SystemTime>);

fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino(), file.created().ok())
}

fn is_shared(directory: &Path) -> bool {
    DIRECTORIES
        .iter()
        .any(|shared| directory == Path::new(shared))
}

#[derive(Default)]
pub struct Temporary {
    own: HashSet<Identity>,
    /// The program makes these itself, after the supervisor has seen the call.
    sockets: HashSet<PathBuf>,
    /// Those that lie right in a shared directory.
    pub tops: BTreeSet<PathBuf>,
}

impl Temporary {
    fn is_own(&self, path: &Path, file: &Metadata) -> bool {
        self.own.contains(&identity(file))
            || (file.file_type().is_socket() && self.sockets.contains(path))
    }

    /// It is the program's, or a free name where the program may take one.
    pub fn is_open_to_program(&self, path: &Path) -> bool {
        let directory = parent(path);
        let is_in_place = is_shared(directory)
            || (path.ancestors().any(|above| self.tops.contains(above))
                && fs::symlink_metadata(directory).is_ok_and(|file| self.is_own(directory, &file)));
        is_in_place
            && fs::symlink_metadata(path)
                .map_or(self.own.len() < MAX_FILES, |file| self.is_own(path, &file))
    }

    /// For what the supervisor has just made or moved there, with all that is in it.
    pub fn adopt(&mut self, path: &Path) {
        if fs::symlink_metadata(path).is_err() {
            self.tops.remove(path);
        } else if self.note_top(path) {
            let entries = walkdir::WalkDir::new(path)
                .follow_root_links(false)
                .into_iter()
                .flatten();
            self.own
                .extend(entries.filter_map(|entry| Some(identity(&entry.metadata().ok()?))));
        }
    }

    pub fn expect_socket(&mut self, path: &Path) {
        if self.note_top(path) && self.sockets.len() < MAX_FILES {
            self.sockets.insert(path.into());
        }
    }

    /// False for a path that is not temporary.
    fn note_top(&mut self, path: &Path) -> bool {
        if is_shared(parent(path)) {
            self.tops.insert(path.into());
        }
        path.ancestors().any(|above| self.tops.contains(above))
    }

    /// What another program has put into one of the directories stays, and so does that directory.
    fn remove(&self, path: &Path) {
        match fs::symlink_metadata(path) {
            Ok(file) if self.is_own(path, &file) && file.is_dir() => {
                let _ = fs::set_permissions(path, fs::Permissions::from_mode(file.mode() | 0o700));
                fs::read_dir(path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .for_each(|entry| self.remove(&entry.path()));
                let _ = fs::remove_dir(path);
            }
            Ok(file) if self.is_own(path, &file) => _ = fs::remove_file(path),
            _ => {}
        }
    }

    pub fn remove_all(&mut self) {
        self.tops.iter().for_each(|top| self.remove(top));
        *self = Self::default();
    }
}
