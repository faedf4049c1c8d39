//! The bounded copy of a fixture.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::platform;
use crate::files::{self, FileId, paths};
use crate::text::{quote, thousands};

const MAX_ENTRIES: usize = 2_000;
const MAX_FILES: usize = 1_000;
const MAX_TOTAL_MIB: u64 = 32;
const MAX_FILE_MIB: u64 = 8;
const MAX_DEPTH: usize = 32;
const COPY_CEILING: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SetupError {
    /// Names the entry and the rule.
    #[error("{0}")]
    Refused(String),
    #[error("run_timeout_ms ran out while copying the fixture")]
    RunTimeout,
    #[error("the run was cancelled")]
    Cancelled,
}

/// What must stay the same from the first look at an entry to the last.
#[derive(PartialEq)]
struct Fingerprint {
    id: FileId,
    /// Size and modification time; none for a directory.
    contents: Option<(u64, Option<SystemTime>)>,
}

#[derive(PartialEq)]
pub(super) struct Entry {
    relative: PathBuf,
    fingerprint: Fingerprint,
}

pub(super) struct Copier<'a> {
    pub source: PathBuf,
    pub name: &'a str,
    pub ceiling: Instant,
    pub run_deadline: Instant,
}

fn fingerprint(path: &Path, metadata: &Metadata) -> io::Result<Fingerprint> {
    let contents = (!metadata.is_dir()).then(|| (metadata.len(), metadata.modified().ok()));
    Ok(Fingerprint {
        id: files::file_id(path, metadata)?,
        contents,
    })
}

/// Copies the directory `name`, below `base`, into the existing and empty `destination`.
pub fn copy(
    base: &Path,
    name: &str,
    destination: &Path,
    run_deadline: Instant,
) -> Result<(), SetupError> {
    let mut source = base.to_path_buf();
    for component in name.split('/') {
        source.push(component);
        let problem = match fs::symlink_metadata(&source) {
            Err(error) => format!("cannot be read: {error}"),
            Ok(metadata) if files::is_link_or_reparse_point(&metadata) => {
                "is a link; a fixture's path may not go through one".into()
            }
            Ok(metadata) if !metadata.is_dir() => "is not a directory".into(),
            Ok(_) => continue,
        };
        return Err(SetupError::Refused(format!(
            "the fixture path {} {problem}",
            quote(&paths::display(&source))
        )));
    }
    if paths::resolve(destination).starts_with(paths::resolve(&source)) {
        return Err(SetupError::Refused(format!(
            "the fixture {} contains the place it is copied to",
            quote(name)
        )));
    }
    let copier = Copier {
        source,
        name,
        ceiling: Instant::now() + COPY_CEILING,
        run_deadline,
    };
    copier.copy(&copier.scan()?, destination)
}

impl Copier<'_> {
    fn refuse(&self, relative: &Path, rule: impl std::fmt::Display) -> SetupError {
        let entry = quote(&paths::display(&Path::new(self.name).join(relative)));
        SetupError::Refused(format!("fixture entry {entry}: {rule}"))
    }

    fn changed(&self, relative: &Path) -> SetupError {
        self.refuse(relative, "it changed while the fixture was being copied")
    }

    fn keep_going(&self, relative: &Path) -> Result<(), SetupError> {
        match Instant::now() {
            _ if crate::process::is_cancelled() => Err(SetupError::Cancelled),
            now if now >= self.run_deadline => Err(SetupError::RunTimeout),
            now if now >= self.ceiling => Err(self.refuse(
                relative,
                format!("copying passed its ceiling of {} s", COPY_CEILING.as_secs()),
            )),
            _ => Ok(()),
        }
    }

    /// Lists every entry, parents first and in a fixed order, and enforces every rule before anything is copied.
    pub(super) fn scan(&self) -> Result<Vec<Entry>, SetupError> {
        let mut entries = Vec::new();
        let (mut file_count, mut total_bytes) = (0, 0);
        let mut directories = vec![PathBuf::new()];
        while let Some(directory) = directories.pop() {
            let listing = fs::read_dir(self.source.join(&directory)).and_then(|listing| {
                listing
                    .take(MAX_ENTRIES + 1)
                    .collect::<io::Result<Vec<_>>>()
            });
            let mut listing = listing
                .map_err(|error| self.refuse(&directory, format!("cannot list it: {error}")))?;
            listing.sort_by_cached_key(fs::DirEntry::file_name);
            let mut folded_names = HashSet::new();
            for item in listing {
                let (name, path) = (item.file_name(), item.path());
                let relative = directory.join(&name);
                self.keep_going(&relative)?;
                let unreadable = |error| self.refuse(&relative, format!("cannot read it: {error}"));
                // On NTFS, the size and time in a listing can be out of date.
                let metadata = fs::symlink_metadata(&path).map_err(unreadable)?;
                if metadata.is_file() {
                    file_count += 1;
                    total_bytes += metadata.len();
                }
                let broken_rule = if files::is_link_or_reparse_point(&metadata) {
                    "it is a link; a fixture may hold only files and directories".into()
                } else if !metadata.is_file() && !metadata.is_dir() {
                    "it is a special file; a fixture may hold only files and directories".into()
                } else if name
                    .to_str()
                    .is_some_and(|name| !folded_names.insert(paths::fold_case(name)))
                {
                    "its name differs from another only by case, so they collide on Windows and macOS".into()
                } else if entries.len() == MAX_ENTRIES {
                    format!(
                        "a fixture may have at most {} entries",
                        thousands(MAX_ENTRIES)
                    )
                } else if file_count > MAX_FILES {
                    format!("a fixture may have at most {} files", thousands(MAX_FILES))
                } else if relative.components().count() > MAX_DEPTH {
                    format!("a fixture's depth may be at most {MAX_DEPTH} path components")
                } else if metadata.is_file() && metadata.len() > MAX_FILE_MIB << 20 {
                    format!("a file may have at most {MAX_FILE_MIB} MiB")
                } else if total_bytes > MAX_TOTAL_MIB << 20 {
                    format!("a fixture may hold at most {MAX_TOTAL_MIB} MiB in total")
                } else {
                    directories.extend(metadata.is_dir().then(|| relative.clone()));
                    entries.push(Entry {
                        fingerprint: fingerprint(&path, &metadata).map_err(unreadable)?,
                        relative,
                    });
                    continue;
                };
                return Err(self.refuse(&relative, broken_rule));
            }
        }
        Ok(entries)
    }

    pub(super) fn copy(&self, entries: &[Entry], destination: &Path) -> Result<(), SetupError> {
        for entry in entries {
            self.keep_going(&entry.relative)?;
            match self.copy_entry(entry, &destination.join(&entry.relative)) {
                Ok(true) => {}
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(self.refuse(&entry.relative, format!("cannot copy it: {error}")));
                }
                _ => return Err(self.changed(&entry.relative)),
            }
        }
        let after = self.scan()?;
        let same = entries
            .iter()
            .zip(&after)
            .take_while(|(before, after)| before == after)
            .count();
        let differing = [entries.get(same), after.get(same)]
            .into_iter()
            .flatten()
            .map(|entry| &entry.relative)
            .min();
        differing.map_or(Ok(()), |relative| Err(self.changed(relative)))
    }

    /// False if the source is no longer what the scan saw.
    fn copy_entry(&self, entry: &Entry, destination: &Path) -> io::Result<bool> {
        let Some((size, _)) = entry.fingerprint.contents else {
            return fs::create_dir(destination).map(|()| true);
        };
        let path = self.source.join(&entry.relative);
        let source = files::open_without_blocking(&path)?;
        let metadata = source.metadata()?;
        if fingerprint(&path, &metadata)? != entry.fingerprint {
            return Ok(false);
        }
        let mut options = File::options();
        platform::keep_executable(options.write(true).create_new(true), &metadata);
        Ok(io::copy(&mut source.take(size), &mut options.open(destination)?)? == size)
    }
}
