//! Bounded reads, atomic writes and path comparison.
//!
//! A [`Staged`] file is complete but not yet in its place. A [`WriteError`] names the file that could not be written.

mod own;
pub mod paths;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::text::thousands;
pub use own::Kind;
pub use platform::{
    FileId, create_beneath, file_id, free_space, is_link, is_link_or_reparse_point, open_beneath,
    open_without_blocking,
};

const THROUGH_LINK: &str = "the path goes through a link, which is never followed";

/// Reads a regular file of at most `limit` bytes. A FIFO or a device is refused without waiting on it.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_opened(open_without_blocking(path)?, limit)
}

/// A regular file, as far as it reaches now.
pub fn regular_contents(file: File) -> io::Result<io::Take<File>> {
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok(file.take(metadata.len()))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub fn read_opened(file: File, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} bytes",
            thousands(limit)
        )));
    }
    Ok(bytes)
}

/// Text without its byte-order mark, with LF for each CRLF. Any other carriage return stays.
pub fn decode_exactly(bytes: Vec<u8>) -> io::Result<String> {
    let not_text = |_| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            "it is not UTF-8 text; save it as UTF-8",
        )
    };
    Ok(String::from_utf8(bytes)
        .map_err(not_text)?
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n"))
}

pub fn without_final_returns(text: &str) -> String {
    text.split('\n')
        .map(|line| line.trim_end_matches('\r'))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Text without its byte-order mark, with LF line ends, however often they have been converted.
pub fn decode(bytes: Vec<u8>) -> io::Result<String> {
    Ok(without_final_returns(&decode_exactly(bytes)?))
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    decode(read(path, limit)?)
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", paths::display(path))]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

impl WriteError {
    pub fn new(path: &Path, cause: io::Error) -> Self {
        Self {
            path: path.into(),
            cause,
        }
    }
}

/// A complete file that waits under a temporary name beside its destination.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    /// For text that playtestr has made up. Creates missing parent directories.
    pub fn new(destination: &Path, text: &str) -> io::Result<Self> {
        Self::verbatim(destination, crate::secrets::hide(text).as_bytes())
    }

    /// For a user's own file, of which no byte may change unasked, and for a baseline, which its spec's masks have hidden.
    pub fn verbatim(destination: &Path, contents: &[u8]) -> io::Result<Self> {
        let existing = fs::symlink_metadata(destination)
            .ok()
            .filter(|metadata| !metadata.is_symlink());
        if existing
            .as_ref()
            .is_some_and(|metadata| !metadata.is_file())
        {
            return Err(io::Error::other("it exists and is not a regular file"));
        }
        let directory = paths::parent(destination);
        fs::create_dir_all(directory)?;
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new()
            .prefix(".playtestr-")
            .suffix(".tmp")
            .make_in(directory, create)?;
        file.as_file_mut().write_all(contents)?;
        if cfg!(unix)
            && let Some(metadata) = existing
        {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        Ok(Self {
            temporary: file.into_temp_path(),
            destination: destination.into(),
        })
    }

    /// Makes the contents survive a power cut once they are committed.
    pub fn durable(self) -> io::Result<Self> {
        // Windows flushes only a file that is open for writing, which a read-only baseline on Unix cannot be.
        File::options()
            .read(true)
            .write(cfg!(windows))
            .open(&self.temporary)?
            .sync_all()?;
        Ok(self)
    }

    /// Replaces whatever has the destination's name; a link there is replaced, not followed.
    pub fn commit(self) -> io::Result<()> {
        self.temporary
            .persist(self.destination)
            .map_err(|error| error.error)
    }

    pub fn commit_new(self) -> io::Result<()> {
        self.temporary
            .persist_noclobber(self.destination)
            .map_err(|error| error.error)
    }
}

/// Each command asks this before it does its work, and each write asks again.
pub fn require_replaceable(path: &Path, kind: Kind) -> Result<(), WriteError> {
    own::require_replaceable(path, kind).map_err(|error| WriteError::new(path, error))
}

/// Writes a file that the user named, all at once or not at all. A link to it stays a link.
pub fn write_own(path: &Path, kind: Kind, text: &str) -> Result<(), WriteError> {
    require_replaceable(path, kind)?;
    rewrite(path, crate::secrets::hide(text).as_bytes())
}

/// As [`write_own`], for contents that were made from the user's own.
pub fn rewrite(path: &Path, contents: &[u8]) -> Result<(), WriteError> {
    let staged = Staged::verbatim(&paths::resolve(path), contents).and_then(Staged::durable);
    staged
        .and_then(Staged::commit)
        .map_err(|error| WriteError::new(path, error))
}

/// As [`write_own`], but fails if the name is taken.
pub fn write_new(path: &Path, text: &str) -> Result<(), WriteError> {
    let staged = Staged::new(path, text).and_then(Staged::durable);
    staged
        .and_then(Staged::commit_new)
        .map_err(|error| WriteError::new(path, error))
}
