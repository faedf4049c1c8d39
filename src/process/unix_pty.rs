//! A Unix PTY.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use nix::sys::termios::{self, FlowArg, InputFlags, LocalFlags, OutputFlags, SetArg, Termios};
use portable_pty::MasterPty;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

pub use super::os::{LONG_LINE_FATE, MAX_LINE_BYTES};
use super::{LineDiscipline, Watch, os};
use crate::terminal::Size;

/// Far more than a terminal buffers. What comes beyond this was written after the stop: gVisor and macOS do not stop output,
/// and a process may start it again.
const MAX_BYTES_AFTER_STOP: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Flowing,
    /// The terminal should take no more, so that reading it comes to an end. This much has been read since.
    Stopped(usize),
    Drained,
}

pub struct Pty {
    output: Output,
    /// The system took the terminal away, as macOS does when the session ends.
    is_revoked: bool,
    /// Held open so that no output is dropped at exit, and to see whether input has been read.
    slave: OwnedFd,
    master: OwnedFd,
    /// `None` after a hangup.
    pty: Option<Box<dyn MasterPty + Send>>,
    path: PathBuf,
    has_pixels: bool,
    /// As the target found them.
    first_settings: Termios,
}

impl Pty {
    /// `portable-pty` only opens the PTY: its own spawn hides a failed `exec` and
    /// changes the environment.
    pub(super) fn open(size: Size, has_pixels: bool) -> io::Result<Self> {
        let pair = super::open_pty(size, has_pixels)?;
        let (Some(master), Some(name)) = (pair.master.as_raw_fd(), pair.master.tty_name()) else {
            return Err(io::Error::other("the pseudo-terminal has no name"));
        };
        // SAFETY: `pair.master` keeps the descriptor open for longer than this borrow.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let slave = rustix::fs::open(
            &name,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_flags |= InputFlags::IUTF8;
        termios::tcsetattr(&slave, SetArg::TCSANOW, &modes)?;
        let first_settings = termios::tcgetattr(&slave)?;
        Ok(Self {
            output: Output::Flowing,
            is_revoked: false,
            slave,
            master,
            pty: Some(pair.master),
            path: name,
            has_pixels,
            first_settings,
        })
    }

    pub(super) fn path(&self) -> &std::path::Path {
        &self.path
    }

    pub(super) fn slave(&self) -> BorrowedFd<'_> {
        self.slave.as_fd()
    }

    /// Closes the terminal, as closing its window does. What is left reads nothing and takes nothing.
    pub fn hang_up(&mut self) -> io::Result<()> {
        self.slave = std::fs::File::open("/dev/null")?.into();
        self.master = self.slave.try_clone()?;
        self.pty = None;
        self.is_revoked = true;
        Ok(())
    }

    /// What the next program would find changed, beyond the [`LineDiscipline`].
    pub fn other_changes(&self) -> Vec<String> {
        let mut changes = super::unix_settings::differences(
            &self.first_settings,
            termios::tcgetattr(&self.master).ok(),
        );
        if rustix::fs::fcntl_getfl(&self.slave).is_ok_and(|flags| flags.contains(OFlags::NONBLOCK))
        {
            changes.push("O_NONBLOCK is set".into());
        }
        changes
    }

    /// Reads what the next program would read, as far as one read gives it.
    pub fn take_unread_input(&mut self) -> Vec<u8> {
        let Ok(settings) = termios::tcgetattr(&self.slave) else {
            return Vec::new();
        };
        // In line mode, an unfinished line is not counted.
        let mut by_bytes = settings.clone();
        by_bytes.local_flags.remove(LocalFlags::ICANON);
        by_bytes.control_chars[libc::VMIN] = 0;
        by_bytes.control_chars[libc::VTIME] = 0;
        self.deliver_input();
        let mut unread = vec![0; MAX_LINE_BYTES];
        let read = termios::tcsetattr(&self.slave, SetArg::TCSANOW, &by_bytes)
            .ok()
            .and_then(|()| rustix::io::read(&self.slave, &mut unread[..]).ok());
        let _ = termios::tcsetattr(&self.slave, SetArg::TCSANOW, &settings);
        unread.truncate(read.unwrap_or(0));
        unread
    }

    /// Wakes whatever waits for input, for a moment. It finds nothing, and goes on waiting.
    pub fn knock(&self) {
        if let Ok(settings) = termios::tcgetattr(&self.slave) {
            let _ = termios::tcsetattr(&self.slave, SetArg::TCSANOW, &settings);
        }
    }

    /// As a shell does when its job stops. The job must set its own again when it goes on.
    pub fn put_settings_back(&mut self) {
        let _ = termios::tcsetattr(&self.slave, SetArg::TCSANOW, &self.first_settings);
    }

    pub fn watch_output(&self) -> Option<Watch<'_>> {
        (!self.is_revoked).then(|| Watch::Output(self.master.as_fd()))
    }

    pub fn watch_room(&self) -> Option<Watch<'_>> {
        (!self.is_revoked).then(|| Watch::Room(self.master.as_fd()))
    }

    /// 0 when there is nothing to read just now.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer)) {
            Ok(count @ 1..) => {
                if let Output::Stopped(earlier) = self.output {
                    let total = earlier + count;
                    self.output = if total > MAX_BYTES_AFTER_STOP {
                        Output::Drained
                    } else {
                        Output::Stopped(total)
                    };
                }
                return count;
            }
            Err(Errno::AGAIN) => {}
            _ => self.is_revoked = true,
        }
        if matches!(self.output, Output::Stopped(_)) {
            self.output = Output::Drained;
        }
        0
    }

    /// How many bytes the terminal took.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        rustix::io::write(&self.master, bytes).unwrap_or(0)
    }

    /// Holds back what is written from now on, so that what was written so far can be read to its end.
    pub fn pause_output(&mut self) {
        if self.output == Output::Flowing {
            self.output = Output::Stopped(0);
            // macOS gives out nothing from a stopped terminal, not even what was written before.
            if !cfg!(target_os = "macos") {
                let _ = termios::tcflow(&self.slave, FlowArg::TCOOFF);
            }
        }
    }

    pub fn resume_output(&mut self) {
        self.output = Output::Flowing;
        let _ = termios::tcflow(&self.slave, FlowArg::TCOON);
    }

    /// A daemon may keep the terminal open and keep writing, so no end of file is coming.
    pub fn end_output(&mut self) {
        self.pause_output();
    }

    /// All that was written before the pause or the end has been read.
    pub fn is_drained(&self) -> bool {
        self.output == Output::Drained
    }

    pub fn resize(&mut self, size: Size) -> io::Result<()> {
        let pty = self.pty.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        pty.resize(super::pty_size(size, self.has_pixels))
            .map_err(io::Error::other)
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        let modes = termios::tcgetattr(&self.master).ok()?;
        let mut discipline = LineDiscipline::empty();
        discipline.set(
            LineDiscipline::ECHO,
            modes.local_flags.contains(LocalFlags::ECHO),
        );
        discipline.set(
            LineDiscipline::LINE_MODE,
            modes.local_flags.contains(LocalFlags::ICANON),
        );
        discipline.set(
            LineDiscipline::SIGNAL_KEYS,
            modes.local_flags.contains(LocalFlags::ISIG),
        );
        discipline.set(
            LineDiscipline::OUTPUT_PROCESSING,
            modes.output_flags.contains(OutputFlags::OPOST),
        );
        discipline.set(
            LineDiscipline::RETURN_IS_NEWLINE,
            modes.input_flags.contains(InputFlags::ICRNL),
        );
        discipline.set(
            LineDiscipline::FLOW_CONTROL,
            modes.input_flags.contains(InputFlags::IXON),
        );
        Some(discipline)
    }

    /// Waits for the kernel to pass written input on, and so to wake its reader.
    pub fn deliver_input(&self) {
        os::deliver_input(self.slave.as_fd());
    }

    /// Whether input is waiting to be read; `None` where the system cannot tell.
    pub fn has_unread_input(&self) -> Option<bool> {
        self.deliver_input();
        rustix::io::ioctl_fionread(&self.slave)
            .ok()
            .map(|unread| unread > 0)
    }
}
