//! Deciding the calls on files. What goes on still has to pass Landlock.

use std::fs::{self, Metadata};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, FileType, Mode, OFlags, RenameFlags};

use super::caller::{At, Place};
use super::requests::Request;
use super::supervisor::{Answer, Decision};
use super::{DEVICES, LANDLOCK_ABI};
use crate::files::paths::parent;
use crate::process::Refusal;

/// Before it, Landlock refuses to move or link anything to another directory.
const ABI_OF_MOVING: i32 = 2;
/// What one reads from these, nobody else gets.
const INPUT_DEVICES: [&str; 4] = ["/dev/tty", "/dev/pts/", "/dev/console", "/dev/input/"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Region {
    Outside,
    /// The program's own, where Landlock does not let it write. The supervisor does that in its place.
    Lent,
    Inside,
}

fn is_consumed_by_reading(file: &Metadata) -> bool {
    file.file_type().is_fifo() || file.file_type().is_char_device()
}

pub fn refuse(verb: &str, path: &Path, is_directory_needed: bool) -> Answer {
    let needed = if is_directory_needed {
        parent(path)
    } else {
        path
    };
    Answer::Refuse(
        Refusal {
            what: format!("{verb} {}", path.display()),
            widening: Some(format!(
                "\"write\": [{}]",
                serde_json::Value::from(needed.to_string_lossy())
            )),
            is_routine: path
                .iter()
                .any(|name| name == "__pycache__" || name == ".cache"),
            can_be_feigned: true,
        },
        libc::EACCES,
    )
}

fn may_write(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

impl Decision<'_> {
    pub fn region_of(&self, path: &Path) -> Region {
        let is_device =
            path.starts_with("/dev") && DEVICES.iter().any(|device| path == Path::new(device));
        let process = || {
            path.strip_prefix("/proc")
                .ok()?
                .iter()
                .next()?
                .to_str()?
                .parse()
                .ok()
        };
        if is_device
            || self
                .realm
                .writable
                .iter()
                .any(|writable| path.starts_with(writable))
            || self.is_own_terminal(path)
        {
            Region::Inside
        } else if self.ledger.temporary.is_open_to_program(path)
            || process().is_some_and(|process| self.is_own_process(process))
        {
            Region::Lent
        } else {
            Region::Outside
        }
    }

    /// For a call that makes or removes a name. One that would fail anyway goes on, and gets its usual error.
    fn change_name(
        &mut self,
        verb: &str,
        path: &Path,
        must_exist: bool,
        in_its_place: impl FnOnce() -> rustix::io::Result<()>,
    ) -> Answer {
        match self.region_of(path) {
            Region::Lent => self.lend(&[path], in_its_place),
            Region::Outside if exists(path) == must_exist && may_write(parent(path)) => {
                refuse(verb, path, true)
            }
            Region::Inside | Region::Outside => Answer::GoOn,
        }
    }

    fn lend(&mut self, paths: &[&Path], call: impl FnOnce() -> rustix::io::Result<()>) -> Answer {
        let answer = call().map_or_else(Answer::from, |()| Answer::Return(0));
        if matches!(answer, Answer::Return(_)) {
            let is_kept = |path: &Path| {
                self.realm
                    .writable
                    .iter()
                    .any(|writable| path.starts_with(writable))
            };
            paths
                .iter()
                .filter(|path| !is_kept(path))
                .for_each(|path| self.ledger.temporary.adopt(path));
        }
        answer
    }

    fn as_created(&self, mode: u32) -> Mode {
        Mode::from_raw_mode(mode & 0o7777 & !self.caller.umask())
    }

    /// Nearly every call is one of these, and takes one look.
    fn open_for_reading(&self, at: At) -> Option<Answer> {
        let file = fs::metadata(self.caller.path(at)?)
            .ok()
            .filter(is_consumed_by_reading)?;
        let Place::Path(path) = self.caller.place(at)? else {
            return None;
        };
        let is_input = file.file_type().is_fifo()
            || INPUT_DEVICES
                .iter()
                .any(|device| path.to_string_lossy().starts_with(device));
        let is_refused = is_input
            && fs::metadata(&path).is_ok_and(|own| is_consumed_by_reading(&own))
            && self.region_of(&path) == Region::Outside;
        is_refused.then(|| refuse("read from", &path, false))
    }

    fn open(&mut self, at: At, flags: OFlags, mode: u32) -> Option<Answer> {
        if !flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC) {
            return Some(self.open_for_reading(at).unwrap_or(Answer::GoOn));
        }
        let is_exclusive = flags.contains(OFlags::CREATE | OFlags::EXCL);
        let follows_link = !is_exclusive && !flags.contains(OFlags::NOFOLLOW);
        let Place::Path(path) = self.caller.place(At { follows_link, ..at })? else {
            return Some(Answer::GoOn);
        };
        let (is_nameless, is_new) = (flags.contains(OFlags::TMPFILE), !exists(&path));
        let region = self.region_of(&if is_nameless {
            path.join("nameless")
        } else {
            path.clone()
        });
        let would_work = if is_new {
            flags.contains(OFlags::CREATE) && may_write(parent(&path))
        } else {
            !is_exclusive && may_write(&path)
        };
        Some(match region {
            Region::Outside if would_work => refuse("write to", &path, is_new),
            Region::Inside | Region::Outside => Answer::GoOn,
            Region::Lent if fs::metadata(&path).is_ok_and(|file| file.file_type().is_fifo()) => {
                Answer::OpenWhenReady(path, flags)
            }
            Region::Lent => {
                // The look above may be out of date, and another process's new file must not become the program's.
                let only_new = if is_new && flags.contains(OFlags::CREATE) {
                    OFlags::EXCL
                } else {
                    OFlags::empty()
                };
                match rustix::fs::open(
                    &path,
                    flags | only_new | OFlags::CLOEXEC | OFlags::NOFOLLOW,
                    Mode::RUSR | Mode::WUSR,
                ) {
                    Ok(file) => {
                        if is_new || is_nameless {
                            let _ = rustix::fs::fchmod(&file, self.as_created(mode));
                        }
                        if is_new {
                            self.ledger.temporary.adopt(&path);
                        }
                        Answer::Give(file, flags)
                    }
                    Err(error) => error.into(),
                }
            }
        })
    }

    /// A link would let the program write to its source, so both ends must be its own.
    fn move_or_link(
        &mut self,
        from: &Path,
        source: Region,
        to: At,
        call: impl FnOnce(&Path) -> rustix::io::Result<()>,
    ) -> Option<Answer> {
        let Place::Path(to) = self.caller.place(to)? else {
            return Some(Answer::GoOn);
        };
        let is_beyond_landlock = *LANDLOCK_ABI < ABI_OF_MOVING && parent(from) != parent(&to);
        let is_at_edge = |path: &Path| {
            self.realm.writable.iter().any(|writable| writable == path)
                || (path.starts_with("/dev")
                    && self.region_of(path) == Region::Inside
                    && !path.starts_with("/dev/shm"))
        };
        Some(match (source, self.region_of(&to)) {
            _ if !exists(from) || is_at_edge(from) || is_at_edge(&to) => Answer::GoOn,
            // With this error, a program copies the file instead.
            (Region::Outside, _) => refuse("move or link", from, true).with_error(libc::EXDEV),
            (_, Region::Outside) if may_write(parent(&to)) => refuse("write to", &to, true),
            (_, Region::Outside) => Answer::GoOn,
            (Region::Inside, Region::Inside) if !is_beyond_landlock => Answer::GoOn,
            _ => self.lend(&[from, &to], || call(&to)),
        })
    }

    fn on_path(&mut self, request: Request, path: PathBuf) -> Option<Answer> {
        let path = path.as_path();
        Some(match request {
            Request::Describe => match self.region_of(path) {
                Region::Outside if exists(path) => {
                    refuse("change the mode, owner or times of", path, false)
                        .with_error(libc::EPERM)
                }
                _ if DEVICES.iter().any(|device| path == Path::new(device)) => {
                    Answer::Fail(libc::EPERM)
                }
                _ => Answer::GoOn,
            },
            Request::Truncate(length) => match self.region_of(path) {
                Region::Outside if may_write(path) => refuse("write to", path, false),
                Region::Lent => self.lend(&[], || {
                    rustix::fs::ftruncate(
                        rustix::fs::open(
                            path,
                            OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
                            Mode::empty(),
                        )?,
                        length,
                    )
                }),
                Region::Inside | Region::Outside => Answer::GoOn,
            },
            Request::MakeDirectory(mode) => {
                let caller = self.caller;
                let make = || {
                    rustix::fs::mkdir(path, Mode::RWXU).and_then(|()| {
                        rustix::fs::chmod(
                            path,
                            Mode::from_raw_mode(mode & 0o7777 & !caller.umask()),
                        )
                    })
                };
                self.change_name("create", path, false, make)
                    .never_feigned()
            }
            Request::MakeNode(mode) => {
                let permissions = self.as_created(mode);
                self.change_name("create", path, false, || {
                    rustix::fs::mknodat(CWD, path, FileType::from_raw_mode(mode), permissions, 0)
                })
                .never_feigned()
            }
            Request::MakeSymlink(address) => {
                let target = self.caller.text(address)?;
                self.change_name("create", path, false, || rustix::fs::symlink(target, path))
                    .never_feigned()
            }
            Request::Remove { is_directory } => {
                let flags = if is_directory {
                    AtFlags::REMOVEDIR
                } else {
                    AtFlags::empty()
                };
                self.change_name("remove", path, true, || {
                    rustix::fs::unlinkat(CWD, path, flags)
                })
            }
            Request::Rename { to, flags } => {
                let rename = |to: &Path| {
                    rustix::fs::renameat_with(
                        CWD,
                        path,
                        CWD,
                        to,
                        RenameFlags::from_bits_retain(flags),
                    )
                };
                self.move_or_link(path, self.region_of(path), to, rename)?
            }
            Request::Link { to } => self.move_or_link(path, self.region_of(path), to, |to| {
                rustix::fs::link(path, to)
            })?,
            Request::Open { .. } | Request::OpenAsIn(_) => return None,
        })
    }

    fn on_readable_call(&mut self, request: Request, at: At) -> Option<Answer> {
        match request {
            Request::Open { flags, mode } => {
                self.open(at, OFlags::from_bits_retain(flags as u32), mode)
            }
            Request::OpenAsIn(address) => {
                let (flags, mode) = (
                    self.caller.number(address)?,
                    self.caller.number(address + 8)?,
                );
                self.open(at, OFlags::from_bits_retain(flags as u32), mode as u32)
            }
            _ => match (self.caller.place(at)?, request) {
                (Place::Path(path), _) => self.on_path(request, path),
                (Place::Nameless(link), Request::Link { to }) => {
                    self.move_or_link(&link, Region::Lent, to, |to| {
                        rustix::fs::linkat(CWD, &link, CWD, to, AtFlags::SYMLINK_FOLLOW)
                    })
                }
                (Place::Nameless(_), _) => Some(Answer::GoOn),
            },
        }
    }

    /// A call that cannot be read goes on only if Landlock can judge it on every kernel.
    pub fn on_file(&mut self, request: Request, at: At) -> Answer {
        let truncates_unseen =
            |flags: i32| flags & libc::O_TRUNC != 0 && flags & libc::O_ACCMODE == libc::O_RDONLY;
        self.on_readable_call(request, at)
            .unwrap_or_else(|| match request {
                Request::Open { flags, .. } if truncates_unseen(flags) => Answer::unreadable(),
                Request::Describe | Request::Truncate(_) | Request::OpenAsIn(_) => {
                    Answer::unreadable()
                }
                _ => Answer::GoOn,
            })
    }
}
