//! What a directory held at one moment, and how it differs by now.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files;
use crate::text::thousands;

const MAX_ENTRIES: usize = 10_000;
const MAX_HASHED_BYTES: u64 = 256 << 20;

#[derive(PartialEq)]
enum Entry {
    File {
        length: u64,
        is_executable: bool,
    },
    Link(PathBuf),
    Directory,
    /// A socket, a pipe or a device.
    Special,
}

/// By their paths from the root.
type Entries = BTreeMap<PathBuf, Entry>;

pub struct Inventory {
    root: PathBuf,
    entries: Entries,
    digests: BTreeMap<PathBuf, Vec<u8>>,
}

impl Inventory {
    pub fn of(root: &Path) -> io::Result<Self> {
        let entries = list(root, Path::new(""), &[])?;
        let (mut digests, mut total) = (BTreeMap::new(), 0);
        for (path, entry) in &entries {
            if let Entry::File { length, .. } = entry {
                total += length;
                if total > MAX_HASHED_BYTES {
                    return Err(io::Error::other(format!(
                        "its files have more than {} bytes",
                        thousands(MAX_HASHED_BYTES)
                    )));
                }
                digests.insert(path.clone(), digest(root, path, *length)?);
            }
        }
        Ok(Self {
            root: root.into(),
            entries,
            digests,
        })
    }

    pub fn had_anything_in(&self, scope: &Path) -> bool {
        self.entries.keys().any(|path| path.parent() == Some(scope))
    }

    /// Each path below `scope` with the word for what has happened to it. A directory counts only if it is empty.
    pub fn differences(
        &self,
        scope: &Path,
        ignored: &[PathBuf],
    ) -> io::Result<Vec<(&'static str, PathBuf)>> {
        let now = list(&self.root, scope, ignored)?;
        let mut found = Vec::new();
        for (path, entry) in &now {
            match self.entries.get(path) {
                None if is_leaf(path, &now) && !leads_to(path, ignored) => {
                    found.push(("created", path.clone()))
                }
                Some(earlier) if earlier != entry || self.has_other_contents(path, entry) => {
                    found.push(("modified", path.clone()))
                }
                _ => {}
            }
        }
        for path in self.entries.keys() {
            let is_looked_at = path.starts_with(scope) && !lies_in(path, ignored);
            if is_looked_at && !now.contains_key(path) && is_leaf(path, &self.entries) {
                found.push(("removed", path.clone()));
            }
        }
        Ok(found)
    }

    fn has_other_contents(&self, path: &Path, entry: &Entry) -> bool {
        let Entry::File { length, .. } = entry else {
            return false;
        };
        digest(&self.root, path, *length).ok().as_ref() != self.digests.get(path)
    }
}

fn lies_in(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| path.starts_with(place))
}

fn leads_to(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| place.starts_with(path))
}

/// In the order of paths, what lies below one comes straight after it.
fn is_leaf(path: &Path, entries: &Entries) -> bool {
    entries
        .range(path.to_path_buf()..)
        .nth(1)
        .is_none_or(|(next, _)| !next.starts_with(path))
}

fn list(root: &Path, scope: &Path, ignored: &[PathBuf]) -> io::Result<Entries> {
    let from_root = |entry: &walkdir::DirEntry| {
        entry
            .path()
            .strip_prefix(root)
            .unwrap_or(entry.path())
            .to_path_buf()
    };
    let is_wanted = |path: &Path| {
        (path.starts_with(scope) || scope.starts_with(path)) && !lies_in(path, ignored)
    };
    let mut entries = Entries::new();
    for entry in walkdir::WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| is_wanted(&from_root(entry)))
    {
        let read = entry.map_err(io::Error::from).and_then(|entry| {
            Ok((
                from_root(&entry),
                describe(entry.path(), &entry.metadata()?)?,
            ))
        });
        match read {
            Ok((path, entry)) if path.starts_with(scope) => _ = entries.insert(path, entry),
            Ok(_) => {}
            // It has gone since its directory was read.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(io::Error::other(format!(
                    "cannot list it: {}",
                    error.kind()
                )));
            }
        }
        if entries.len() > MAX_ENTRIES {
            return Err(io::Error::other(format!(
                "it has more than {} entries",
                thousands(MAX_ENTRIES)
            )));
        }
    }
    Ok(entries)
}

fn describe(path: &Path, metadata: &Metadata) -> io::Result<Entry> {
    Ok(if files::is_link(metadata) {
        Entry::Link(std::fs::read_link(path)?)
    } else if metadata.is_dir() {
        Entry::Directory
    } else if metadata.is_file() {
        Entry::File {
            length: metadata.len(),
            is_executable: is_executable(metadata),
        }
    } else {
        Entry::Special
    })
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}

fn digest(root: &Path, path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut file = files::open_beneath(root, path)?.take(length);
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().to_vec()),
            count => hasher.update(&buffer[..count]),
        }
    }
}
