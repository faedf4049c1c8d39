//! Lines through named pipes. Every wait has a limit.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::stat::Mode;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Above any one frame.
const MAX_LINE_BYTES: usize = 256 << 20;

/// A signal ends the wait early.
fn wait_for(pipe: &File, readiness: PollFlags, limit: Duration) {
    let limit = Timespec::try_from(limit).unwrap_or_default();
    let _ = poll(&mut [PollFd::new(pipe, readiness)], Some(&limit));
}

fn without_blocking() -> std::fs::OpenOptions {
    let mut options = File::options();
    options.custom_flags(libc::O_NONBLOCK);
    options
}

pub struct Inbox {
    pipe: File,
    /// Without one, the pipe would be at its end whenever nobody else is writing.
    own_writer: Option<Outbox>,
    unread: Vec<u8>,
}

impl Inbox {
    pub fn create(path: &Path) -> io::Result<Self> {
        nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        Ok(Self {
            pipe: without_blocking().read(true).open(path)?,
            own_writer: Some(Outbox::open(path)?),
            unread: Vec::new(),
        })
    }

    /// From now on, it is an error when the last writer has left.
    pub fn end_with_its_writers(&mut self) {
        self.own_writer = None;
    }

    /// `None` if no whole line has come within `limit`.
    pub fn next_line(&mut self, limit: Duration) -> io::Result<Option<Vec<u8>>> {
        let deadline = Instant::now() + limit;
        let mut searched = 0;
        let mut piece = [0; 1 << 16];
        loop {
            if let Some(end) = memchr::memchr(b'\n', &self.unread[searched..]) {
                let rest = self.unread.split_off(searched + end + 1);
                return Ok(Some(std::mem::replace(&mut self.unread, rest)));
            }
            searched = self.unread.len();
            if searched > MAX_LINE_BYTES {
                return Err(ErrorKind::InvalidData.into());
            }
            match self.pipe.read(&mut piece) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => self.unread.extend(&piece[..count]),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) => match deadline.checked_duration_since(Instant::now()) {
                    Some(left) => wait_for(&self.pipe, PollFlags::IN, left),
                    None => return Ok(None),
                },
            }
        }
    }
}

pub struct Outbox(File);

impl Outbox {
    /// Fails if nobody reads it.
    pub fn open(path: &Path) -> io::Result<Self> {
        without_blocking().write(true).open(path).map(Self)
    }

    pub fn write(&mut self, mut bytes: &[u8], limit: Duration) -> io::Result<()> {
        let deadline = Instant::now() + limit;
        while !bytes.is_empty() {
            match self.0.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) => match deadline.checked_duration_since(Instant::now()) {
                    Some(left) if !crate::process::is_cancelled() => {
                        wait_for(&self.0, PollFlags::OUT, left.min(super::TICK))
                    }
                    _ => return Err(ErrorKind::TimedOut.into()),
                },
            }
        }
        Ok(())
    }
}
