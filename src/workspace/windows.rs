//! Removal on Windows. Each directory is held open so that it cannot be swapped while its entries are removed.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DIR_NOT_EMPTY, ERROR_SHARING_VIOLATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_DIRECTORY, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_SHARE_READ, FILE_SHARE_WRITE,
};

use super::MARKER;
use crate::files::{self, FileId};

const MAX_DEPTH: usize = 256;
/// A process that has just died, or a virus scanner, can hold a file for a moment.
const BUSY_RETRIES: u32 = 100;
const BUSY_PAUSE: Duration = Duration::from_millis(20);

type KeepGoing<'a> = &'a mut dyn FnMut() -> io::Result<()>;

/// The temporary directory is already the user's own.
pub fn make_private(_builder: &mut tempfile::Builder) {}

/// Windows has no executable permission.
pub fn keep_executable(_options: &mut OpenOptions, _source: &Metadata) {}

/// A read-only directory can still be entered and changed.
pub fn regain_access(_root: &Path) {}

fn pin(directory: &Path) -> io::Result<(File, Metadata)> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let pinned = File::options()
        .read(true)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
        .custom_flags(flags)
        .open(directory)?;
    let metadata = pinned.metadata()?;
    if files::is_link(&metadata) {
        Err(io::Error::other("a directory was replaced with a link"))
    } else {
        Ok((pinned, metadata))
    }
}

pub fn remove(root: &Path, identity: &FileId, keep_going: KeepGoing) -> io::Result<()> {
    let (pinned, metadata) = pin(root)?;
    if files::file_id(root, &metadata)? != *identity {
        return Err(io::Error::other(
            "it has been replaced with another directory",
        ));
    }
    // The verbatim form of the path reaches long names and names that end in a dot.
    empty(&fs::canonicalize(root)?, 0, keep_going)?;
    fs::remove_file(root.join(MARKER))?;
    drop(pinned);
    unlink(root, &metadata, keep_going)
}

fn empty(directory: &Path, depth: usize, keep_going: KeepGoing) -> io::Result<()> {
    if depth > MAX_DEPTH {
        return Err(io::Error::other(format!(
            "it is more than {MAX_DEPTH} directories deep"
        )));
    }
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if depth == 0 && entry.file_name() == MARKER {
            continue;
        }
        keep_going()?;
        let (path, metadata) = (entry.path(), entry.metadata()?);
        if metadata.is_dir() && !files::is_link(&metadata) {
            let _pinned = pin(&path)?;
            empty(&path, depth + 1, keep_going)?;
        }
        unlink(&path, &metadata, keep_going)?;
    }
    Ok(())
}

/// Removes one name: a file, an empty directory, or a link itself.
fn unlink(path: &Path, metadata: &Metadata, keep_going: KeepGoing) -> io::Result<()> {
    let is_directory = metadata.file_attributes() & FILE_ATTRIBUTE_DIRECTORY != 0;
    let attempt = || {
        if is_directory {
            fs::remove_dir(path)
        } else {
            fs::remove_file(path)
        }
    };
    let mut permissions = metadata.permissions();
    for _ in 0..BUSY_RETRIES {
        let Err(error) = attempt() else { return Ok(()) };
        if permissions.readonly() && !files::is_link(metadata) {
            #[expect(
                clippy::permissions_set_readonly_false,
                reason = "on Windows this clears one attribute"
            )]
            permissions.set_readonly(false);
            fs::set_permissions(path, permissions.clone())?;
        } else if matches!(
            error.raw_os_error().map(|code| code as u32),
            Some(ERROR_SHARING_VIOLATION | ERROR_DIR_NOT_EMPTY | ERROR_ACCESS_DENIED)
        ) {
            keep_going()?;
            std::thread::sleep(BUSY_PAUSE);
        } else {
            return Err(error);
        }
    }
    attempt()
}
