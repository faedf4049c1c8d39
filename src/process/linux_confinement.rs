//! Confinement on Linux. Landlock guards files, TCP ports and signals, and a seccomp filter refuses what it cannot see.
//! Neither needs root or a user namespace.

#[path = "linux_filters.rs"]
mod filters;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::{Confinement, Launch};

/// The first that keeps signals inside the tree.
const LEAST_ABI: i32 = 6;
const ABI_OF_SOCKET_PATHS: i32 = 9;
const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty"];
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

pub fn why_confinement_is_lacking() -> Option<String> {
    (*LANDLOCK_ABI < LEAST_ABI).then(|| {
        format!(
            "it needs Landlock ABI {LEAST_ABI} (Linux 6.12), and this system has {}",
            *LANDLOCK_ABI
        )
    })
}

/// All that is needed to confine a new process, made before the fork.
pub struct Restraints {
    /// `None` where the kernel has no Landlock.
    ruleset: Option<OwnedFd>,
    filters: [seccompiler::BpfProgram; 2],
    limits: [(Resource, u64); 3],
}

fn ruleset(
    confinement: &Confinement,
    terminal: Option<&Path>,
) -> Result<Option<OwnedFd>, RulesetError> {
    let abi = ABI::from(*LANDLOCK_ABI);
    if abi == ABI::Unsupported {
        return Ok(None);
    }
    let (writing, tcp) = (
        AccessFs::from_write(abi),
        AccessNet::from_all(abi.min(ABI::V9)),
    );
    let mut ruleset = Ruleset::default().handle_access(writing)?;
    if !tcp.is_empty() {
        ruleset = ruleset.handle_access(tcp)?;
    }
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let devices = DEVICES.iter().map(Path::new).chain(terminal);
    let writable = confinement
        .writable
        .iter()
        .map(PathBuf::as_path)
        .chain(devices);
    let mut ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(writable, writing))?;
    if !tcp.is_empty() {
        // Port 0 asks for a free one, which takes nothing from anyone.
        ruleset = ruleset.add_rule(NetPort::new(0, AccessNet::BindTcp))?;
        for &port in &confinement.ports {
            ruleset = ruleset.add_rule(NetPort::new(port, tcp))?;
        }
    }
    Ok(ruleset.into())
}

fn threads_of_machine() -> Option<u64> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(4)?.parse().ok()
}

impl Restraints {
    pub fn new(confinement: &Confinement, terminal: Option<&Path>) -> io::Result<Self> {
        let sees_socket_paths = *LANDLOCK_ABI >= ABI_OF_SOCKET_PATHS;
        let most_threads =
            threads_of_machine().map_or(u64::MAX, |threads| threads + MAX_NEW_THREADS);
        Ok(Self {
            ruleset: ruleset(confinement, terminal).map_err(io::Error::other)?,
            filters: filters::build(sees_socket_paths, !confinement.ports.is_empty())
                .map_err(io::Error::other)?,
            limits: [
                (Resource::Fsize, confinement.max_file_bytes),
                (Resource::Nproc, most_threads),
                // A core file may be written anywhere, by a program that is not confined.
                (Resource::Core, 0),
            ],
        })
    }

    pub fn command(&self, launch: &Launch) -> (PathBuf, Vec<OsString>) {
        (launch.program.clone(), launch.argv.clone())
    }

    /// Between `fork` and `exec`: it makes only system calls.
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
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(
            None,
            CapabilitySets {
                effective: none,
                permitted: none,
                inheritable: none,
            },
        )?;
        if let Some(ruleset) = &self.ruleset {
            // SAFETY: the call takes a descriptor that `self` keeps open, and no memory.
            if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
                != 0
            {
                return Err(io::Error::last_os_error());
            }
        }
        for filter in &self.filters {
            seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
    }
}
