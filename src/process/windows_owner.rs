//! Making a Windows process the owner of everything that it starts.

use std::io;
use std::os::windows::io::BorrowedHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::LibraryLoader::{
    LOAD_LIBRARY_SEARCH_APPLICATION_DIR, LOAD_LIBRARY_SEARCH_SYSTEM32, SetDefaultDllDirectories,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, GetCurrentProcess};

use super::job::Job;

/// Windows itself waits no longer than this.
const CLOSING_ALLOWANCE: Duration = Duration::from_secs(5);

/// The owner is a member itself, so a target is inside the job from its first instruction.
pub(super) static JOB: OnceLock<Job> = OnceLock::new();
static WOKEN: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

pub fn wake() {
    *WOKEN.0.lock().unwrap_or_else(PoisonError::into_inner) = true;
    WOKEN.1.notify_one();
}

pub(super) fn wait_for_wake(timeout: Duration) {
    let woken = WOKEN.0.lock().unwrap_or_else(PoisonError::into_inner);
    let waited = WOKEN.1.wait_timeout_while(woken, timeout, |woken| !*woken);
    *waited.unwrap_or_else(PoisonError::into_inner).0 = false;
}

pub use std::os::windows::io::AsHandle as Writable;

/// Windows cannot tell whether a write to a pipe would block.
pub fn wait_for_room(_stream: &impl Writable) -> io::Result<()> {
    Ok(())
}

/// Ignoring Ctrl+C is inherited, and would reach every target.
pub fn prepare_signals() {
    // SAFETY: a null handler only changes whether Ctrl+C is ignored.
    unsafe { SetConsoleCtrlHandler(None, 0) };
}

/// Windows ends a process as soon as its handler for a closed console returns, so this one waits for the cleanup.
pub fn on_console_closing(cancel: Box<dyn Fn() + Send + Sync>) {
    static CANCEL: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
    extern "system" fn handle(event: u32) -> windows_sys::core::BOOL {
        if let (CTRL_CLOSE_EVENT, Some(cancel)) = (event, CANCEL.get()) {
            cancel();
            std::thread::sleep(CLOSING_ALLOWANCE);
        }
        0
    }
    let _ = CANCEL.set(cancel);
    // SAFETY: the handler is a function, which lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

/// Call once.
pub fn own_process_tree() -> io::Result<()> {
    // `portable-pty` loads `conpty.dll` by its bare name, which must not be found on PATH or in the tested checkout.
    // SAFETY: the call takes only flags.
    unsafe {
        SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_APPLICATION_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32)
    };
    let job = Job::new()?;
    // SAFETY: the handle of the current process is a constant that is always valid.
    job.add(&unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) })?;
    let _ = JOB.set(job);
    super::cancel_on_signals(|| {})
}

/// Gives a worker a console of its own, where the user's Ctrl+C cannot stop its cleanup.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// A killed worker leaves nothing behind: its job closes with it.
pub struct Orphans;

impl Orphans {
    pub fn adopt() -> Self {
        Self
    }

    pub fn kill(&self, _workers: &[u32]) -> bool {
        true
    }
}
