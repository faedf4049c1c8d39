//! Following a process below the target that has the target's terminal, until its end.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::{ExitStatus, Fate, Pty};

/// `_IOWR(0xFF, 11, struct pidfd_info)`, for the first 64 bytes of that structure.
const PIDFD_GET_INFO: u32 = 0xC040_FF0B;
const PIDFD_INFO_EXIT: u32 = 1 << 3;
/// A program that opens `/dev/tty` does so early.
const MAX_DESCRIPTORS: usize = 32;

pub struct Carrier {
    process: Pid,
    handle: OwnedFd,
    name: String,
}

fn has_terminal(process: Pid, terminal: &Pty) -> bool {
    let leads_to = |descriptor: usize, path: &Path| {
        fs::read_link(format!("/proc/{process}/fd/{descriptor}")).is_ok_and(|opened| opened == path)
    };
    leads_to(0, terminal.path())
        || (0..MAX_DESCRIPTORS).any(|descriptor| leads_to(descriptor, Path::new("/dev/tty")))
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
    pub fn of(process: u32, terminal: &Pty) -> Option<Self> {
        let process = Pid::from_raw(process as i32)?;
        if !has_terminal(process, terminal) {
            return None;
        }
        let name = fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default();
        Some(Self {
            process,
            handle: pidfd_open(process, PidfdFlags::empty()).ok()?,
            name: name.trim().into(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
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
