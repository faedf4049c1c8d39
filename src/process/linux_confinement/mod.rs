//! Confinement on Linux, which needs neither root nor a user namespace.
//!
//! Landlock is the wall around files. A seccomp `filter` hands every call that could reach beyond the tree to a
//! `supervisor` thread of the worker. That lets the call go on, makes it in the program's place, or refuses it and notes
//! why. `files`, `processes`, `sockets` and `ipc` each decide one kind of call.

mod caller;
mod files;
mod filter;
mod ipc;
mod processes;
mod requests;
mod sockets;
mod supervisor;
mod temporary;
mod timers;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::{Confinement, Launch};
pub use supervisor::Supervision;

/// The supervisor keeps a program to its own terminals.
const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];
/// Beyond the threads that the machine has already. Root is exempt, and is held by the session's guard alone.
const MAX_NEW_THREADS: u64 = 4_096;

/// The variable lets tests act as an older kernel would.
static LANDLOCK_ABI: LazyLock<i32> = LazyLock::new(|| {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory, and only returns a number.
    let own = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            0usize,
            0usize,
            ASK_FOR_VERSION,
        )
    };
    let held_to = std::env::var("PLAYTESTR_INTERNAL_LANDLOCK_ABI")
        .ok()
        .and_then(|abi| abi.parse().ok());
    (own.max(0) as i32).min(held_to.unwrap_or(i32::MAX))
});

/// Whether Landlock itself keeps signals inside the tree. Some kernels claim an ABI that does, and refuse the rule.
static HAS_SIGNAL_SCOPE: LazyLock<bool> = LazyLock::new(|| {
    let with_scope = || Ruleset::default().scope(Scope::Signal)?.create();
    Scope::from_all(ABI::from(*LANDLOCK_ABI)).contains(Scope::Signal) && with_scope().is_ok()
});

pub fn why_confinement_is_lacking() -> Option<String> {
    (*LANDLOCK_ABI < 1).then(|| "it needs Landlock, which this system lacks or a sandbox refuses. Linux has it from 5.13, if the boot option \"lsm\" lists it".into())
}

/// For a probe that has failed.
pub fn likely_cause() -> Option<String> {
    let yama = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    matches!(yama.trim(), "2" | "3").then(|| "playtestr may not read the calls of its own children. Set kernel.yama.ptrace_scope to 1".into())
}

/// All that is needed to confine a new process, made before the fork.
pub struct Restraints {
    confinement: Confinement,
    terminal: Option<PathBuf>,
    /// `None` where the kernel has no Landlock.
    ruleset: Option<OwnedFd>,
    filter: &'static [libc::sock_filter],
    limits: [(Resource, u64); 3],
    /// The child leaves its descriptor here, or its error as a negative number.
    listener: AtomicI32,
}

fn ruleset(confinement: &Confinement) -> Result<Option<OwnedFd>, RulesetError> {
    let abi = ABI::from(*LANDLOCK_ABI);
    if abi == ABI::Unsupported {
        return Ok(None);
    }
    // Later ones add sockets, which the supervisor decides on every kernel.
    let writing = AccessFs::from_write(abi.min(ABI::V5));
    let mut ruleset = Ruleset::default().handle_access(writing)?;
    if *HAS_SIGNAL_SCOPE {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    let writable = confinement
        .writable
        .iter()
        .map(PathBuf::as_path)
        .chain(DEVICES.map(Path::new));
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(writable, writing))?;
    // Nobody can bind a socket in the program's place.
    Ok(ruleset
        .add_rules(path_beneath_rules(
            temporary::DIRECTORIES,
            AccessFs::MakeSock,
        ))?
        .into())
}

fn threads_of_machine() -> Option<u64> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(4)?.parse().ok()
}

fn keep_only(capabilities: CapabilitySet) -> io::Result<()> {
    let kept = rustix::thread::capabilities(None)?.permitted & capabilities;
    Ok(rustix::thread::set_capabilities(
        None,
        CapabilitySets {
            effective: kept,
            permitted: kept,
            inheritable: CapabilitySet::empty(),
        },
    )?)
}

impl Restraints {
    pub fn new(confinement: &Confinement, terminal: Option<&Path>) -> io::Result<Self> {
        let most_threads =
            threads_of_machine().map_or(u64::MAX, |threads| threads + MAX_NEW_THREADS);
        Ok(Self {
            confinement: confinement.clone(),
            terminal: terminal.map(PathBuf::from),
            ruleset: ruleset(confinement).map_err(io::Error::other)?,
            filter: filter::PROGRAM
                .as_ref()
                .map_err(|error| io::Error::other(error.to_string()))?,
            // A core file may be written anywhere, by a program that is not confined.
            limits: [
                (Resource::Fsize, confinement.max_file_bytes),
                (Resource::Nproc, most_threads),
                (Resource::Core, 0),
            ],
            listener: 0.into(),
        })
    }

    pub fn command(&self, launch: &Launch) -> (PathBuf, Vec<OsString>) {
        (launch.program.clone(), launch.argv.clone())
    }

    /// In a child that still shares its parent's memory and descriptors. It makes only system calls.
    pub fn apply(&self) -> io::Result<()> {
        for (resource, limit) in self.limits {
            let limit = Some(
                getrlimit(resource)
                    .current
                    .map_or(limit, |own| own.min(limit)),
            );
            setrlimit(
                resource,
                Rlimit {
                    current: limit,
                    maximum: limit,
                },
            )?;
        }
        // This also keeps `exec` from giving root its capabilities back.
        rustix::thread::set_no_new_privs(true)?;
        keep_only(CapabilitySet::empty())?;
        let checked = |result| {
            if result < 0 {
                Err(io::Error::last_os_error())
            } else {
                Ok(result as i32)
            }
        };
        if let Some(ruleset) = &self.ruleset {
            // SAFETY: the call takes a descriptor that `self` keeps open, and no memory.
            checked(unsafe {
                libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)
            })?;
        }
        let program = libc::sock_fprog {
            len: self.filter.len() as u16,
            filter: self.filter.as_ptr().cast_mut(),
        };
        let install = |flags: libc::c_ulong| {
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: the kernel only reads `program`, which points into a static.
            checked(unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &program,
                )
            })
        };
        // From Linux 5.19, a signal need not interrupt a call that is being decided.
        let installed =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0));
        let listener = installed.as_ref().map_or_else(
            |error| -error.raw_os_error().unwrap_or(libc::EINVAL),
            |listener| *listener,
        );
        self.listener.store(listener, Ordering::SeqCst);
        installed?;
        // SAFETY: this closes nothing. It gives the child descriptors of its own, and leaves the listener with the parent.
        checked(unsafe {
            libc::syscall(
                libc::SYS_close_range,
                u32::MAX,
                u32::MAX,
                libc::CLOSE_RANGE_UNSHARE,
            )
        })
        .map(drop)
    }

    /// In the parent, whether or not the child has started.
    pub fn supervise(self, supervision: &mut Supervision) -> io::Result<()> {
        match self.listener.into_inner() {
            0 => Ok(()),
            // SAFETY: the child has opened it in this process's table, and nothing else knows of it.
            listener @ 1.. => supervision.add(
                unsafe { OwnedFd::from_raw_fd(listener) },
                self.confinement,
                self.terminal,
            ),
            error if error == -libc::EBUSY => Err(io::Error::other(
                "another program already decides this one's system calls, as a confined playtestr, some sandboxes and WSL's mirrored networking do. Linux allows only one; run playtestr outside it",
            )),
            error => Err(io::Error::other(format!(
                "this system or a sandbox refuses seccomp's notifications ({})",
                io::Error::from_raw_os_error(-error)
            ))),
        }
    }
}
