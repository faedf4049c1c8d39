//! Making a Unix process the owner of everything that it starts.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, WaitOptions};

use super::{KILL_CONFIRMATION, os};

/// Receiver and sender. A byte arrives when a child ends, a request comes, or this process is cancelled.
/// It is a pipe, since the sandboxes of coding agents refuse sockets.
static WAKE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();

pub fn wake() {
    if let Some((_, sender)) = WAKE.get() {
        // A full buffer wakes the receiver just as well.
        let _ = (&*sender).write(&[0]);
    }
}

pub(super) fn wake_receiver() -> Option<BorrowedFd<'static>> {
    WAKE.get().map(|(receiver, _)| receiver.as_fd())
}

pub(super) fn clear_wake() {
    if let Some((receiver, _)) = WAKE.get() {
        let _ = (&*receiver).read(&mut [0; 256]);
    }
}

pub use std::os::fd::AsFd as Writable;

/// Waits until a write to `stream` would not block. After cancellation, a reader that has stalled counts as gone.
pub fn wait_for_room(stream: &impl Writable) -> io::Result<()> {
    let patience = Timespec {
        tv_sec: 0,
        tv_nsec: 250_000_000,
    };
    loop {
        let was_cancelled = super::is_cancelled();
        match poll(&mut [PollFd::new(stream, PollFlags::OUT)], Some(&patience)) {
            Ok(0) if was_cancelled => return Err(io::ErrorKind::BrokenPipe.into()),
            Ok(0) | Err(rustix::io::Errno::INTR) => {}
            _ => return Ok(()),
        }
    }
}

/// Undoes an inherited signal mask, and makes a write past the file size limit an error and not a death.
pub fn prepare_signals() {
    let _ = signal_hook::flag::register(libc::SIGXFSZ, std::sync::Arc::default());
    // SAFETY: the set is initialised by `sigemptyset` before it is read, and lives through both calls.
    unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

/// An ignored signal stays ignored across `exec`, so it would reach every target.
fn stop_ignoring(signals: impl Iterator<Item = i32>) {
    for signal in signals {
        // SAFETY: `action` is plain data that the first call fills; SIG_DFL installs no code.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
            {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
}

pub fn close_inherited_descriptors_on_exec() -> io::Result<()> {
    for entry in std::fs::read_dir(os::DESCRIPTORS)? {
        if let Some(descriptor @ 3..) = entry?
            .file_name()
            .to_str()
            .and_then(|name| name.parse::<i32>().ok())
        {
            // SAFETY: this only sets a flag, and fails harmlessly on a descriptor that has been closed.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}

/// Call once, on the thread that will spawn targets, in a process that has no other children.
pub fn own_process_tree() -> io::Result<()> {
    leave_parents_session()?;
    // SIGPIPE is reset in each child instead, so that a write to a dead runner is only an error.
    stop_ignoring((1..=64).filter(|&signal| signal != libc::SIGPIPE));
    close_inherited_descriptors_on_exec()?;
    os::adopt_orphans();
    let (receiver, sender) = io::pipe()?;
    rustix::io::ioctl_fionbio(&receiver, true)?;
    rustix::io::ioctl_fionbio(&sender, true)?;
    let _ = WAKE.set((receiver, sender));
    // SAFETY: the handler reads a cell that is set already and writes to a pipe, which is async-signal-safe.
    unsafe { signal_hook::low_level::register(libc::SIGCHLD, wake) }?;
    super::cancel_on_signals(|| {})
}

/// On Unix, the new process does this itself, with [`leave_parents_session`].
pub fn detach(_command: &mut Command) {}

/// From here on, a signal to the parent's group cannot stop this process's cleanup. Call it before there is anything
/// to clean up.
pub fn leave_parents_session() -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

/// The runner's claim on the processes that a killed worker leaves behind.
pub struct Orphans {
    adopted: bool,
}

impl Orphans {
    pub fn adopt() -> Self {
        // While it is ignored, no child leaves an exit status.
        stop_ignoring([libc::SIGCHLD].into_iter());
        // After `exec`, a shell's background jobs are children of this process. Their orphans are not ours to kill.
        Self {
            adopted: os::own_children().is_some_and(|children| children.is_empty())
                && os::adopt_orphans(),
        }
    }

    /// Kills every child but the `workers`. True if nothing else can be left.
    pub fn kill(&self, workers: &[u32]) -> bool {
        let deadline = Instant::now() + KILL_CONFIRMATION;
        while self.adopted && Instant::now() < deadline {
            let mut orphans = os::own_children().unwrap_or_default();
            orphans.retain(|orphan| !workers.contains(&orphan.as_raw_pid().unsigned_abs()));
            if orphans.is_empty() {
                return true;
            }
            for orphan in orphans {
                let _ = rustix::process::kill_process(orphan, Signal::KILL);
                let _ = rustix::process::waitpid(Some(orphan), WaitOptions::NOHANG);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        false
    }
}
