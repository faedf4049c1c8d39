//! Removal through directory descriptors: no step looks a path up again, so a link swapped in is never followed.

use std::ffi::{CStr, CString};
use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags};
use rustix::io::Errno;

use super::MARKER;
use crate::files::FileId;

/// Deeper directories are moved to the top and removed from there, which bounds open descriptors and the stack.
const MAX_OPEN_DEPTH: usize = 32;
const OWNER_ONLY: u16 = 0o700;

pub fn make_private(builder: &mut tempfile::Builder) {
    builder.permissions(Permissions::from_mode(OWNER_ONLY.into()));
}

pub fn keep_executable(options: &mut OpenOptions, source: &Metadata) {
    options.mode(0o644 | (source.mode() & 0o111));
}

fn regain_access_at(parent: BorrowedFd, name: &CStr) {
    // SAFETY: `parent` is open or stands for the working directory, and `name` ends in NUL.
    unsafe {
        libc::fchmodat(
            parent.as_raw_fd(),
            name.as_ptr(),
            OWNER_ONLY as libc::mode_t,
            libc::AT_SYMLINK_NOFOLLOW,
        )
    };
}

/// Undoes a target's `chmod` of the root.
pub fn regain_access(root: &Path) {
    if let Ok(root) = CString::new(root.as_os_str().as_bytes()) {
        regain_access_at(CWD, &root);
    }
}

fn open_directory(parent: BorrowedFd, name: &CStr) -> io::Result<(File, Metadata)> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let open = || rustix::fs::openat(parent, name, flags, Mode::empty());
    let directory = File::from(open().or_else(|errno| {
        if errno == Errno::ACCESS {
            regain_access_at(parent, name);
        }
        open()
    })?);
    let metadata = directory.metadata()?;
    Ok((directory, metadata))
}

struct Removal<'a> {
    root: BorrowedFd<'a>,
    device: u64,
    moved_up: usize,
    keep_going: &'a mut dyn FnMut() -> io::Result<()>,
}

pub fn remove(
    root: &Path,
    identity: &FileId,
    keep_going: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let (directory, metadata) = open_directory(CWD, &CString::new(root.as_os_str().as_bytes())?)?;
    if (metadata.dev(), metadata.ino()) != *identity {
        return Err(io::Error::other(
            "it has been replaced with another directory",
        ));
    }
    Removal {
        root: directory.as_fd(),
        device: metadata.dev(),
        moved_up: 0,
        keep_going,
    }
    .empty(directory.as_fd(), 0)?;
    // The marker goes last, so that a workspace left half removed is still marked as one.
    rustix::fs::unlinkat(&directory, MARKER, AtFlags::empty())?;
    std::fs::remove_dir(root)
}

impl Removal<'_> {
    /// Lists again until a pass finds nothing, as some file systems skip entries of a directory that is changing.
    fn empty(&mut self, directory: BorrowedFd, depth: usize) -> io::Result<()> {
        let mut found_any = true;
        while std::mem::take(&mut found_any) {
            for entry in Dir::read_from(directory)? {
                let entry = entry?;
                let name = entry.file_name();
                if !matches!(name.to_bytes(), b"." | b"..")
                    && (depth > 0 || name.to_bytes() != MARKER.as_bytes())
                {
                    found_any = true;
                    (self.keep_going)()?;
                    self.remove_entry(directory, name, depth)?;
                }
            }
        }
        Ok(())
    }

    fn remove_entry(&mut self, parent: BorrowedFd, name: &CStr, depth: usize) -> io::Result<()> {
        let mounted = || io::Error::other(format!("something is mounted at {name:?} inside it"));
        let unlink_error = match rustix::fs::unlinkat(parent, name, AtFlags::empty()) {
            Ok(()) | Err(Errno::NOENT) => return Ok(()),
            Err(errno) => errno,
        };
        match rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR) {
            Ok(()) => return Ok(()),
            Err(Errno::NOTEMPTY | Errno::EXIST) => {}
            // This is how a bind mount from the same device shows.
            Err(Errno::BUSY) => return Err(mounted()),
            Err(errno) => {
                let cause = if errno == Errno::NOTDIR {
                    unlink_error
                } else {
                    errno
                };
                return Err(io::Error::other(format!(
                    "cannot remove {name:?} inside it: {cause}"
                )));
            }
        }
        let (directory, metadata) = open_directory(parent, name)?;
        if metadata.dev() != self.device {
            return Err(mounted());
        }
        if metadata.mode() & u32::from(OWNER_ONLY) != u32::from(OWNER_ONLY) {
            directory.set_permissions(Permissions::from_mode(OWNER_ONLY.into()))?;
        }
        if depth == MAX_OPEN_DEPTH {
            self.moved_up += 1;
            return Ok(rustix::fs::renameat(
                parent,
                name,
                self.root,
                format!("{MARKER}-deep-{}", self.moved_up),
            )?);
        }
        self.empty(directory.as_fd(), depth + 1)?;
        Ok(rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?)
    }
}
