//! The thread whose call is being decided: its memory, and what its paths lead to.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

#[derive(Clone, Copy)]
pub struct Caller(pub u32);

/// A path as a call gives it.
#[derive(Clone, Copy)]
pub struct At {
    pub directory: i32,
    /// 0 for the descriptor `directory` itself, as is an empty path.
    pub address: u64,
    pub follows_link: bool,
}

pub enum Place {
    /// With no link in it.
    Path(PathBuf),
    /// A pipe, a socket, or a file that has no name any more, by its link in `/proc`.
    Nameless(PathBuf),
}

/// A line of `/proc/PID/status`, or of a file like it.
pub fn field_of(file: &str, name: &str) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
    Some(
        text.lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?
            .trim()
            .into(),
    )
}

impl Caller {
    /// Fewer where its memory ends. `None` if it cannot be read, as that of a program that is not dumpable.
    pub fn bytes(self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let count = File::open(format!("/proc/{}/mem", self.0))
            .ok()?
            .read_at(&mut bytes, address)
            .ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    pub fn number(self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().ok()?))
    }

    pub fn text(self, address: u64) -> Option<PathBuf> {
        let mut bytes = self.bytes(address, libc::PATH_MAX as usize)?;
        bytes.truncate(memchr::memchr(0, &bytes)?);
        Some(OsString::from_vec(bytes).into())
    }

    pub fn descriptor(self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.0).into(),
        }
    }

    pub fn umask(self) -> u32 {
        let written = field_of(&format!("/proc/{}/status", self.0), "Umask");
        written
            .and_then(|octal| u32::from_str_radix(&octal, 8).ok())
            .unwrap_or(0o077)
    }

    /// A path that leads to the same file from this process, unless it goes through `/proc/self`.
    pub fn path(self, at: At) -> Option<PathBuf> {
        let given = if at.address == 0 {
            PathBuf::new()
        } else {
            self.text(at.address)?
        };
        let directory = self.descriptor(at.directory);
        Some(if given.as_os_str().is_empty() {
            directory
        } else {
            directory.join(given)
        })
    }

    pub fn place(self, at: At) -> Option<Place> {
        let path = self.path(at)?;
        self.resolve(
            &path,
            at.follows_link || path == self.descriptor(at.directory),
        )
    }

    /// As the kernel would for the caller. What does not exist is taken as it is written.
    pub fn resolve(self, path: &Path, follows_link: bool) -> Option<Place> {
        let names = |path: &Path| {
            let parts = path
                .components()
                .filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
            parts
                .rev()
                .map(|part| part.as_os_str().to_owned())
                .collect::<Vec<_>>()
        };
        let (mut rest, mut reached, mut links) = (names(path), PathBuf::from("/"), 0);
        while let Some(name) = rest.pop() {
            if name == ".." {
                reached.pop();
                continue;
            }
            let is_itself =
                reached == Path::new("/proc") && (name == "self" || name == "thread-self");
            let next = if is_itself {
                reached.join(self.0.to_string())
            } else {
                reached.join(name)
            };
            let is_in_proc = next.starts_with("/proc");
            match fs::read_link(&next) {
                _ if rest.is_empty() && !follows_link => reached = next,
                Ok(target)
                    if is_in_proc
                        && rest.is_empty()
                        && (target.is_relative() || !target.exists()) =>
                {
                    return Some(Place::Nameless(next));
                }
                Ok(target) if links < MAX_LINKS => {
                    links += 1;
                    rest.extend(names(&target));
                    if target.is_absolute() {
                        reached = "/".into();
                    }
                }
                Ok(_) => return None,
                Err(error)
                    if is_in_proc && error.kind() == std::io::ErrorKind::PermissionDenied =>
                {
                    return None;
                }
                Err(_) => reached = next,
            }
        }
        Some(Place::Path(reached))
    }
}
