//! The directory in which a session meets its callers. It lies in the temp directory, only its user can enter it, and
//! its host keeps it locked for as long as the session is open.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::files::paths;

/// The named pipe that the host reads.
pub const CALLS: &str = "calls";
/// A caller locks it while writing a call.
pub const TURN: &str = "turn";
/// The session's `Program`, as JSON. It is written last.
pub const PROGRAM: &str = "program.json";
/// A caller may add its pipe while the directory is being emptied.
const REMOVAL_ATTEMPTS: usize = 10;

fn own_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// What the directories of this user's sessions in the working directory start with.
fn prefix() -> io::Result<String> {
    let project = Sha256::digest(std::env::current_dir()?.as_os_str().as_bytes());
    let project = crate::text::hex(&project[..8]).replace(' ', "");
    Ok(format!("playtestr-session-{}-{project}-", own_user()))
}

fn path_of(name: &str) -> io::Result<PathBuf> {
    Ok(std::env::temp_dir().join(prefix()? + name))
}

/// Also those of sessions whose host was killed.
pub fn names() -> io::Result<Vec<String>> {
    let prefix = prefix()?;
    let name_of = |entry: fs::DirEntry| {
        Some(
            entry
                .file_name()
                .to_str()?
                .strip_prefix(&prefix)?
                .to_string(),
        )
    };
    let mut names: Vec<_> = fs::read_dir(std::env::temp_dir())?
        .flatten()
        .filter_map(name_of)
        .collect();
    names.sort();
    Ok(names)
}

pub struct Place {
    path: PathBuf,
    directory: File,
}

impl Place {
    /// `None` if there is no such directory.
    pub fn find(name: &str) -> io::Result<Option<Self>> {
        let path = path_of(name)?;
        let not_private = || {
            let shown = paths::display(&path);
            io::Error::other(format!(
                "{shown} is not a directory that only you can use; choose another name, or set TMPDIR"
            ))
        };
        let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let directory = match File::options().read(true).custom_flags(flags).open(&path) {
            Ok(directory) => directory,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(_) => return Err(not_private()),
        };
        let metadata = directory.metadata()?;
        if metadata.uid() != own_user() || metadata.mode() & 0o077 != 0 {
            return Err(not_private());
        }
        Ok(Some(Self { path, directory }))
    }

    /// Makes it if need be. `None` if it was removed again at once.
    pub fn find_or_make(name: &str) -> io::Result<Option<Self>> {
        match DirBuilder::new().mode(0o700).create(path_of(name)?) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => Self::find(name),
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn has_host(&self) -> bool {
        match self.directory.try_lock_shared() {
            Ok(()) => {
                let _ = self.directory.unlock();
                false
            }
            Err(_) => true,
        }
    }

    /// False if another process has it, or has removed it meanwhile.
    pub fn lock(&self) -> io::Result<bool> {
        match self.directory.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let own = self.directory.metadata()?.ino();
        Ok(fs::symlink_metadata(&self.path).is_ok_and(|metadata| metadata.ino() == own))
    }

    /// Only with the lock. It holds no directories.
    pub fn empty(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)? {
            match fs::remove_file(entry?.path()) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Only with the lock.
    pub fn remove(&self) {
        for _ in 0..REMOVAL_ATTEMPTS {
            if self.empty().is_err() || fs::remove_dir(&self.path).is_ok() {
                return;
            }
        }
    }
}
