//! A small session leader that runs a target as its foreground job, as a shell would.
//!
//! The terminal then outlives the target, which it does not on macOS if the target leads the session. The leader is
//! this program under another name. It says what its job does, a [`Report`] at a time, and stays until the worker kills it.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use rustix::process::{Pid, Signal, WaitOptions};

use super::{ExitStatus, Launch, Pty, Redirects, unix_spawn};

pub const SUBCOMMAND: &str = "internal-leader";
/// Where the leader finds its line to the worker.
pub(super) const LINE_DESCRIPTOR: i32 = 3;
const START_TIMEOUT: Timespec = Timespec {
    tv_sec: 60,
    tv_nsec: 0,
};
/// How soon a leader whose job has ended follows a worker that was killed.
const WORKER_LOOK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) enum Report {
    Started(i32),
    /// With the system's error number.
    NotStarted(i32),
    Stopped,
    Ended(ExitStatus),
}

impl Report {
    fn to_bytes(self) -> Vec<u8> {
        let (kind, value) = match self {
            Self::Started(pid) => (0, pid),
            Self::NotStarted(error) => (1, error),
            Self::Stopped => (2, 0),
            Self::Ended(ExitStatus::Code(code)) => (3, code as i32),
            Self::Ended(ExitStatus::Signal(number)) => (4, number.into()),
        };
        [kind].into_iter().chain(value.to_le_bytes()).collect()
    }

    fn read_from(mut line: &PipeReader) -> io::Result<Self> {
        let mut bytes = [0; 5];
        line.read_exact(&mut bytes)?;
        let [kind, value @ ..] = bytes;
        let value = i32::from_le_bytes(value);
        Ok(match kind {
            0 => Self::Started(value),
            1 => Self::NotStarted(value),
            2 => Self::Stopped,
            3 => Self::Ended(ExitStatus::Code(value.unsigned_abs())),
            _ => Self::Ended(ExitStatus::Signal(value as u8)),
        })
    }
}

/// The worker's hold on a leader.
pub(super) struct Leader {
    pub pid: Pid,
    pub line: PipeReader,
}

impl Leader {
    pub fn start(
        launch: &Launch,
        terminal: &Pty,
        redirects: Redirects,
        supervision: &mut super::Supervision,
    ) -> io::Result<Self> {
        let (line, leaders_end) = io::pipe()?;
        let own_words = [
            "playtestr".into(),
            SUBCOMMAND.into(),
            launch.program.clone().into(),
        ];
        let leader = Launch {
            program: std::env::current_exe()?,
            argv: own_words
                .into_iter()
                .chain(launch.argv.iter().cloned())
                .collect(),
            cwd: launch.cwd.clone(),
            env: launch.env.clone(),
            is_job: false,
            has_pixels: launch.has_pixels,
            ignores_hangup: launch.ignores_hangup,
            confinement: launch.confinement.clone(),
        };
        Ok(Self {
            pid: unix_spawn::start(
                &leader,
                Some(terminal),
                redirects,
                Some(leaders_end.into()),
                supervision,
            )?,
            line,
        })
    }

    /// Gives the id of the job.
    pub fn await_start(&self) -> io::Result<Pid> {
        rustix::io::ioctl_fionbio(&self.line, true)?;
        let mut line = [PollFd::new(&self.line, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut line, Some(&START_TIMEOUT)))?;
        match Report::read_from(&self.line)? {
            Report::Started(pid) => {
                Pid::from_raw(pid).ok_or_else(|| io::ErrorKind::InvalidData.into())
            }
            Report::NotStarted(error) => Err(io::Error::from_raw_os_error(error)),
            Report::Stopped | Report::Ended(_) => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// Never waits.
    pub fn next_report(&self) -> Option<Report> {
        Report::read_from(&self.line).ok()
    }
}

/// The leader's whole life. `words` are the program's path and its arguments.
pub fn lead(mut words: impl Iterator<Item = OsString>) -> io::Result<()> {
    // SAFETY: the worker has put the line at this descriptor, and nothing else in this process uses it.
    let mut line = PipeWriter::from(unsafe { OwnedFd::from_raw_fd(LINE_DESCRIPTOR) });
    let worker = rustix::process::getppid();
    rustix::io::fcntl_setfd(&line, rustix::io::FdFlags::CLOEXEC)?;
    let terminal = std::fs::File::open("/dev/tty")?;
    let program = words.next().ok_or(io::ErrorKind::InvalidInput)?;
    let job = match unix_spawn::start_job(program, words, terminal.as_raw_fd()) {
        Ok(job) => job,
        Err(error) => {
            return line
                .write_all(&Report::NotStarted(error.raw_os_error().unwrap_or(0)).to_bytes());
        }
    };
    let hang_up = move || {
        let _ = rustix::process::kill_process_group(job, Signal::HUP);
        let _ = rustix::process::kill_process_group(job, Signal::CONT);
    };
    // SAFETY: the handler only sends signals, which is async-signal-safe.
    let passing_on = unsafe { signal_hook::low_level::register(libc::SIGHUP, hang_up) }?;
    // A pipe among the target's streams must close when the target ends.
    let nowhere = std::fs::File::open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nowhere)?;
    rustix::stdio::dup2_stdout(&nowhere)?;
    rustix::stdio::dup2_stderr(&nowhere)?;
    line.write_all(&Report::Started(job.as_raw_pid()).to_bytes())?;
    loop {
        let changed = rustix::io::retry_on_intr(|| {
            rustix::process::waitpid(Some(job), WaitOptions::UNTRACED)
        })?;
        let Some(ending) = changed.and_then(|(_, status)| super::tree::ending_of(status)) else {
            line.write_all(&Report::Stopped.to_bytes())?;
            continue;
        };
        // The system does this to the foreground when a target that leads the session ends.
        hang_up();
        signal_hook::low_level::unregister(passing_on);
        line.write_all(&Report::Ended(ending).to_bytes())?;
        while rustix::process::getppid() == worker {
            std::thread::sleep(WORKER_LOOK);
        }
        return Ok(());
    }
}
