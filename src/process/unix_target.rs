//! A target on a Unix PTY.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use nix::sys::termios::{self, FlowArg, InputFlags, LocalFlags, SetArg};
use portable_pty::MasterPty;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions};

pub use super::os::{MAX_LINE_BYTES, cleanup_mechanism};
use super::{Interest, Launch, LineDiscipline, Usage, os, owner};
use crate::terminal::Size;

pub struct Target {
    leader: Pid,
    tree: os::Tree,
    exit_code: Option<u32>,
    has_children: bool,
    /// The terminal takes no more output, so that reading it comes to an end.
    is_output_stopped: bool,
    drained: bool,
    /// The system took the terminal away, as macOS does when the session ends.
    revoked: bool,
    /// Held open so that no output is dropped at exit, and to see whether input has been read.
    slave: OwnedFd,
    master: OwnedFd,
    pty: Box<dyn MasterPty + Send>,
}

impl Target {
    /// `portable-pty` only opens the PTY: its own spawn hides a failed `exec` and changes the environment.
    pub fn spawn(launch: &Launch) -> io::Result<Self> {
        let pair = super::open_pty(launch.size)?;
        let (Some(master), Some(name)) = (pair.master.as_raw_fd(), pair.master.tty_name()) else {
            return Err(io::Error::other("the pseudo-terminal has no name"));
        };
        // SAFETY: `pair.master` keeps the descriptor open for longer than this borrow.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let slave = rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_flags |= InputFlags::IUTF8;
        termios::tcsetattr(&slave, SetArg::TCSANOW, &modes)?;

        let leader = super::unix_spawn::start(launch, &name)?;
        let tree = os::Tree::new(leader);
        let pty = pair.master;
        Ok(Self {
            leader,
            tree,
            exit_code: None,
            has_children: true,
            is_output_stopped: false,
            drained: false,
            revoked: false,
            slave,
            master,
            pty,
        })
    }

    /// Returns on output, what `interest` adds, the end of a process, cancellation or the timeout.
    pub fn wait(&mut self, timeout: Duration, interest: Interest) {
        let master = (!self.revoked).then(|| self.master.as_fd());
        let finishing = self.is_output_stopped && !self.drained;
        let timeout = if finishing { Duration::ZERO } else { timeout };
        if os::wait_for(owner::wake_receiver(), master, interest, timeout) {
            owner::clear_wake();
            self.reap();
        }
        self.tree.observe();
    }

    fn reap(&mut self) {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.leader && self.exit_code.is_none() => {
                    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                    self.exit_code = code.map(i32::unsigned_abs);
                    self.close_output();
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return,
                Err(_) => {
                    self.has_children = false;
                    return;
                }
            }
        }
    }

    /// 0 when there is nothing to read just now.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer)) {
            Ok(count @ 1..) => return count,
            Err(Errno::AGAIN) => {}
            _ => self.revoked = true,
        }
        self.drained = self.is_output_stopped;
        0
    }

    /// How many bytes the terminal took.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        rustix::io::write(&self.master, bytes).unwrap_or(0)
    }

    pub fn exit_code(&self) -> Option<u32> {
        self.exit_code
    }

    /// A daemon may keep the terminal open and keep writing, so no end of file is coming.
    pub fn close_output(&mut self) {
        if !std::mem::replace(&mut self.is_output_stopped, true) {
            let _ = termios::tcflow(&self.slave, FlowArg::TCOOFF);
        }
    }

    /// Lets the descendants of a target that has exited write again.
    pub fn resume_output(&mut self) {
        self.is_output_stopped = false;
        self.drained = false;
        let _ = termios::tcflow(&self.slave, FlowArg::TCOON);
    }

    pub fn usage(&self) -> Usage {
        // Input on its way through the kernel would leave a target that has work to do looking asleep.
        os::deliver_input(self.slave.as_fd());
        self.tree.usage()
    }

    /// All that was written before the exit, or before [`Self::close_output`], has been read.
    pub fn is_drained(&self) -> bool {
        self.drained
    }

    pub fn resize(&mut self, size: Size) -> io::Result<()> {
        self.pty.resize(super::pty_size(size)).map_err(io::Error::other)
    }

    pub fn signal(&mut self, name: &str) -> io::Result<()> {
        let signal = match name {
            "HUP" => Signal::HUP,
            "INT" => Signal::INT,
            "QUIT" => Signal::QUIT,
            "KILL" => Signal::KILL,
            "TERM" => Signal::TERM,
            "USR1" => Signal::USR1,
            "USR2" => Signal::USR2,
            "STOP" => Signal::STOP,
            "TSTP" => Signal::TSTP,
            "CONT" => Signal::CONT,
            "WINCH" => Signal::WINCH,
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        // Once the leader is reaped, its id may belong to a stranger.
        if self.exit_code.is_some() {
            Err(Errno::SRCH.into())
        } else {
            Ok(rustix::process::kill_process(self.leader, signal)?)
        }
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        let modes = termios::tcgetattr(&self.master).ok()?.local_flags;
        Some(LineDiscipline { echo: modes.contains(LocalFlags::ECHO), line_mode: modes.contains(LocalFlags::ICANON) })
    }

    /// Whether input is waiting to be read; `None` where the system cannot tell.
    pub fn has_unread_input(&self) -> Option<bool> {
        os::deliver_input(self.slave.as_fd());
        rustix::io::ioctl_fionread(&self.slave).ok().map(|unread| unread > 0)
    }

    /// Whether any thread of the tree is running; `None` where the system cannot tell.
    pub fn is_busy(&self) -> Option<bool> {
        self.tree.is_busy()
    }

    pub fn has_processes(&mut self) -> bool {
        self.reap();
        self.has_children || self.tree.has_strays()
    }

    /// Parents go first, so that none of them can act on the death of a child.
    pub fn kill_processes(&mut self) {
        let leader = self.exit_code.is_none().then_some(self.leader);
        let members = self.tree.members();
        for pid in leader.into_iter().chain(members) {
            let _ = rustix::process::kill_process(pid, Signal::KILL);
        }
    }
}

impl Drop for Target {
    /// After a panic too, the tree dies before the terminal closes: an end of file could answer a prompt.
    fn drop(&mut self) {
        if self.has_processes() {
            self.kill_processes();
        }
    }
}
