//! Following a process below the target that has the target's terminal, until its end.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::{ExitStatus, Fate};

/// `_IOWR(0xFF, 11, struct pidfd_info)`, for the first 64 bytes of that structure.
const PIDFD_GET_INFO: u32 = 0xC040_FF0B;
const PIDFD_INFO_EXIT: u32 = 1 << 3;
/// A program that opens `/dev/tty` does so early.
const MAX_DESCRIPTORS: usize = 32;
const MAX_LOGGED_BYTES: u64 = 64 << 10;

pub struct Carrier {
    process: Pid,
    handle: OwnedFd,
    name: String,
    /// The file that its stderr goes to, and how long that was.
    log: Option<(PathBuf, u64)>,
}

fn opened_as(process: Pid, descriptor: usize) -> PathBuf {
    fs::read_link(format!("/proc/{process}/fd/{descriptor}")).unwrap_or_default()
}

/// It may be one that a wrapper such as `script` has opened for it.
fn has_terminal(process: Pid) -> bool {
    opened_as(process, 0).starts_with("/dev/pts")
        || (0..MAX_DESCRIPTORS)
            .any(|descriptor| opened_as(process, descriptor) == Path::new("/dev/tty"))
}

fn ending_of(wait_status: i32) -> Fate {
    Fate::Ended(if libc::WIFSIGNALED(wait_status) {
        ExitStatus::Signal(libc::WTERMSIG(wait_status) as u8)
    } else {
        ExitStatus::Code(libc::WEXITSTATUS(wait_status).unsigned_abs())
    })
}

impl Carrier {
    /// `None` for a process that takes no input from the terminal, such as a language server.
    pub fn of(process: u32) -> Option<Self> {
        let process = Pid::from_raw(process as i32)?;
        if !has_terminal(process) {
            return None;
        }
        let name = fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default();
        let stderr = opened_as(process, 2);
        let log = fs::metadata(&stderr)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|file| (stderr, file.len()));
        Some(Self {
            log,
            process,
            handle: pidfd_open(process, PidfdFlags::empty()).ok()?,
            name: name.trim().into(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The end of what it has written there since.
    pub fn logged(&self) -> Option<String> {
        let (path, start) = self.log.as_ref()?;
        let mut file = crate::files::open_without_blocking(path).ok()?;
        let length = file.metadata().ok()?.len();
        file.seek(SeekFrom::Start(
            length.saturating_sub(MAX_LOGGED_BYTES).max(*start),
        ))
        .ok()?;
        let mut bytes = Vec::new();
        file.take(MAX_LOGGED_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }

    pub fn fate(&self) -> Fate {
        let mut handle = [PollFd::new(&self.handle, PollFlags::IN)];
        if poll(&mut handle, Some(&Timespec::default())) != Ok(1) {
            return Fate::Alive;
        }
        // In this order, since its parent may collect it in between.
        let status = self
            .status_as_zombie()
            .or_else(|| self.status_once_collected());
        status.map_or(Fate::EndedUnseen, ending_of)
    }

    fn status_as_zombie(&self) -> Option<i32> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process)).ok()?;
        let fields: Vec<_> = stat.rsplit(')').next()?.split_whitespace().collect();
        // By their numbers in proc(5), the state is the third and the exit code the 52nd.
        if fields.first() == Some(&"Z") {
            fields.get(52 - 3)?.parse().ok()
        } else {
            None
        }
    }

    fn status_once_collected(&self) -> Option<i32> {
        // The mask comes first, and the status last.
        let mut info = [0u32; 16];
        info[0] = PIDFD_INFO_EXIT;
        // SAFETY: the request says that the structure has 64 bytes, which `info` has.
        let result = unsafe {
            libc::ioctl(
                self.handle.as_raw_fd(),
                PIDFD_GET_INFO as _,
                info.as_mut_ptr(),
            )
        };
        (result == 0 && info[0] & PIDFD_INFO_EXIT != 0).then_some(info[15] as i32)
    }
}
