//! The PTY and the process tree.
//!
//! A process that has called [`own_process_tree`] can have a [`Tree`]. That starts each [`Launch`], knows it by a
//! [`ProcessId`], and finds and kills all that descends from it. A target has a [`Pty`]; other streams go through an
//! [`Inflow`] or an [`Outflow`]. The Unix and Windows files offer the same items, so nothing outside depends on which
//! is built.

#[cfg(any(windows, test))]
mod batch_file;
#[cfg_attr(target_os = "linux", path = "linux_carriers.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_carriers.rs")]
mod carriers;
#[cfg_attr(target_os = "linux", path = "linux_confinement/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos_confinement.rs")]
#[cfg_attr(windows, path = "windows_confinement.rs")]
mod confinement;
#[cfg(windows)]
mod job;
#[cfg(not(target_os = "linux"))]
mod no_supervision;
#[cfg(unix)]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;
#[cfg_attr(unix, path = "unix_owner.rs")]
#[cfg_attr(windows, path = "windows_owner.rs")]
mod owner;
#[cfg_attr(unix, path = "unix_pipes.rs")]
#[cfg_attr(windows, path = "windows_pipes.rs")]
mod pipes;
#[cfg_attr(unix, path = "unix_pty.rs")]
#[cfg_attr(windows, path = "windows_pty.rs")]
mod pty;
#[cfg_attr(unix, path = "unix_tree.rs")]
#[cfg_attr(windows, path = "windows_tree.rs")]
mod tree;
#[cfg(unix)]
pub mod unix_leader;
#[cfg(unix)]
pub mod unix_probe;
#[cfg(unix)]
mod unix_settings;
#[cfg(unix)]
mod unix_spawn;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::terminal::Size;
pub use carriers::Carrier;
#[cfg(target_os = "linux")]
pub use confinement::Supervision;
#[cfg(windows)]
pub use confinement::require_that_it_holds;
pub use confinement::why_confinement_is_lacking;
#[cfg(not(target_os = "linux"))]
pub use no_supervision::Supervision;
pub use owner::{Orphans, Writable, detach, own_process_tree, wait_for_room, wake};
#[cfg(unix)]
pub use owner::{close_inherited_descriptors_on_exec, leave_parents_session};
pub use pipes::{Inflow, Outflow, Watch};
pub use pty::{LONG_LINE_FATE, MAX_LINE_BYTES, Pty};
pub use tree::{HAS_TERMINAL_DEVICES, SIGNALS, Tree, cleanup_mechanism, exact_memory_bytes};
#[cfg(unix)]
pub use unix_probe::require_that_it_holds;

/// How long killed processes get to disappear.
pub const KILL_CONFIRMATION: Duration = Duration::from_secs(3);

/// On macOS, opening a PTY can fail for a moment while others are being closed.
const PTY_RETRIES: usize = if cfg!(target_os = "macos") { 100 } else { 0 };

static CANCELLED: AtomicBool = AtomicBool::new(false);

pub struct Launch {
    /// Absolute.
    pub program: PathBuf,
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Vec<(String, OsString)>,
    /// On Unix, a target is then no session leader itself, but the job of one.
    pub is_job: bool,
    /// Its terminal says how many pixels it has.
    pub has_pixels: bool,
    /// On Linux it starts with SIGHUP ignored, as under `nohup`.
    pub ignores_hangup: bool,
    pub confinement: Option<Confinement>,
}

/// All that a confined process, and whatever it starts, may change or reach.
#[derive(Clone)]
#[cfg_attr(windows, expect(dead_code, reason = "Windows has no confinement"))]
pub struct Confinement {
    /// Files and directories, with the sockets in them.
    pub writable: Vec<PathBuf>,
    /// For TCP.
    pub ports: Vec<u16>,
    pub max_file_bytes: u64,
    /// What is refused seems to succeed. Such a run only shows whether a refusal is the cause of a bug.
    #[cfg_attr(
        target_os = "macos",
        expect(dead_code, reason = "only Linux decides each call")
    )]
    pub feigns: bool,
}

/// Something that a confined program was not allowed to do.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Refusal {
    /// `write to /var/log/app.log`.
    pub what: String,
    /// The field of `confine` that would allow it.
    pub widening: Option<String>,
    /// Runtimes try this on their own and do without, as Python does with its cache.
    pub is_routine: bool,
    pub can_be_feigned: bool,
}

impl Refusal {
    pub fn advice(&self) -> String {
        match &self.widening {
            Some(widening) => format!("allow it with \"confine\": {{{widening}}}"),
            None => "confinement cannot allow that".into(),
        }
    }
}

/// A target's processes at one moment.
#[derive(Default)]
pub struct Census {
    pub processes: Vec<u32>,
    /// What they hold in memory. Pages that they share count for each.
    pub memory_bytes: u64,
}

/// A process that a [`Tree`] has started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessId(usize);

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ExitStatus {
    Code(u32),
    /// Never on Windows.
    Signal(u8),
}

impl ExitStatus {
    /// As a shell gives it, and as specs and reports have it: signal N is 128+N.
    pub fn code(self) -> u32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(number) => 128 + u32::from(number),
        }
    }

    /// A fault or an abort, as opposed to a request to end.
    pub fn is_crash(self) -> bool {
        const CRASHES: [&str; 6] = [
            "SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE", "SIGSEGV",
        ];
        const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
        const DOTNET_EXCEPTION: u32 = 0xE043_4352;
        match self {
            Self::Signal(number) => CRASHES.contains(&signal_name(number).as_str()),
            // Windows gives the code of the exception.
            Self::Code(DOTNET_EXCEPTION) => true,
            Self::Code(code) => code >> 28 == 0xC && code != STATUS_CONTROL_C_EXIT,
        }
    }
}

/// What has become of a process that another one waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Alive,
    #[cfg_attr(
        not(target_os = "linux"),
        allow(dead_code, reason = "only Linux follows such processes")
    )]
    Ended(ExitStatus),
    /// Before Linux 6.15, only its parent learns how.
    #[cfg_attr(
        not(target_os = "linux"),
        allow(dead_code, reason = "only Linux follows such processes")
    )]
    EndedUnseen,
}

/// What the threads of a target wait for, in the order of how much that says for its listening.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux says"))]
pub enum Attention {
    /// A long time, a lock, a signal, a child, or a pipe.
    Deaf,
    /// Up to a minute.
    Dozing,
    /// A short time, as a program does that polls.
    Napping,
    /// The system does not say.
    Hidden,
    /// Sockets, devices or timers.
    Elsewhere,
    /// Descriptors that are not the terminal, and not for long.
    BrieflyElsewhere,
    OnTerminal,
}

/// `SIGSEGV`, or `signal 40` for one that has no name.
pub fn signal_name(number: u8) -> String {
    #[cfg(unix)]
    if let Some(name) = signal_hook::low_level::signal_name(number.into()) {
        return name.into();
    }
    format!("signal {number}")
}

/// A new process's ends of the pipes that replace its streams.
#[derive(Default)]
pub struct Redirects {
    pub stdin: Option<io::PipeReader>,
    pub stdout: Option<io::PipeWriter>,
    pub stderr: Option<io::PipeWriter>,
}

/// What one read or write of a pipe did.
#[derive(Debug, PartialEq, Eq)]
pub enum Transfer {
    Bytes(usize),
    NotNow,
    Closed,
}

bitflags::bitflags! {
    /// The kernel's settings of a terminal that a shell relies on. A new PTY has all of them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct LineDiscipline: u8 {
        const ECHO = 1;
        const LINE_MODE = 1 << 1;
        const SIGNAL_KEYS = 1 << 2;
        const OUTPUT_PROCESSING = 1 << 3;
        const RETURN_IS_NEWLINE = 1 << 4;
        const FLOW_CONTROL = 1 << 5;
    }
}

/// What a process tree is doing, and how much CPU time it has had.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// How many threads want a CPU.
    pub runnable: u32,
    /// How many wait for the disk, or for something else inside the kernel.
    pub on_disk: u32,
    /// For how long the cores that the tree may use have had nothing to do, in sum. It is given only while the CPU
    /// time of some children is lost, because their parent ignores SIGCHLD.
    pub idle: Option<Duration>,
    pub cores: u32,
    pub cpu: Duration,
    /// How long the living threads, and the one that watches them, have waited for a CPU. Only Linux reports it.
    pub queued: Option<Duration>,
    pub population: Population,
}

/// Differs between two looks if a thread has started or ended in between.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Population {
    pub threads: Vec<u32>,
    /// Any figure that rises whenever a child ends.
    pub ended_children: u64,
}

fn cores() -> u32 {
    static CORES: LazyLock<u32> = LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
    });
    *CORES
}

/// When a session's leader exits, macOS takes the terminal away from its descendants. The variable lets tests on
/// other systems take the same path.
pub fn targets_need_a_leader() -> bool {
    cfg!(target_os = "macos") || std::env::var_os("PLAYTESTR_INTERNAL_LEADER").is_some()
}

/// Asks this process to wind down, and ends a wait on the target.
pub fn cancel() {
    CANCELLED.store(true, Ordering::SeqCst);
    owner::wake();
}

pub fn is_cancelled() -> bool {
    CANCELLED.load(Ordering::SeqCst)
}

/// Makes Ctrl+C, SIGTERM and SIGHUP (Ctrl+Break and closing the console on Windows) cancel, then call `then`.
pub fn cancel_on_signals(then: impl Fn() + Clone + Send + Sync + 'static) -> io::Result<()> {
    owner::prepare_signals();
    let handler = move || {
        cancel();
        then();
    };
    ctrlc::set_handler(handler.clone()).map_err(|error| match error {
        ctrlc::Error::System(cause) => cause,
        other => io::Error::other(other),
    })?;
    #[cfg(windows)]
    owner::on_console_closing(Box::new(handler));
    Ok(())
}

fn pty_size(size: Size, has_pixels: bool) -> portable_pty::PtySize {
    let pixels = if has_pixels {
        size.in_pixels()
    } else {
        Size {
            width: 0,
            height: 0,
        }
    };
    portable_pty::PtySize {
        rows: size.height,
        cols: size.width,
        pixel_width: pixels.width,
        pixel_height: pixels.height,
    }
}

fn open_pty(size: Size, has_pixels: bool) -> io::Result<portable_pty::PtyPair> {
    let open = || portable_pty::native_pty_system().openpty(pty_size(size, has_pixels));
    let mut opened = open();
    for _ in std::iter::repeat_n((), PTY_RETRIES) {
        if opened.is_ok() {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
        opened = open();
    }
    opened
        .map_err(|error| io::Error::other(format!("no pseudo-terminal could be opened ({error})")))
}
