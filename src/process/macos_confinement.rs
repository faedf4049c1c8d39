//! Confinement on macOS: a Seatbelt profile, which `sandbox-exec` applies. The probe says whether it holds.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Confinement, Launch};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// All that is not listed is refused, the services of the Keychain, preferences and the clipboard among it.
const PROFILE: &str = r#"(version 1)
(deny default)
(allow file-read* file-map-executable process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow process-exec (literal "/bin/ps") (with no-sandbox))
(allow process-info*)
(allow signal system-sched (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership" "com.apple.bsd.dirhelper"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$") (vnode-type FIFO))
(allow file-read* file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// Nothing else says whether the profile holds, so each worker tries it once.
pub fn why_confinement_is_lacking() -> Option<String> {
    static PROBED: std::sync::LazyLock<Result<(), String>> = std::sync::LazyLock::new(|| {
        let scratch =
            tempfile::tempdir().map_err(|error| format!("it could not be tried ({error})"))?;
        super::require_that_it_holds(scratch.path())
    });
    PROBED.clone().err()
}

/// For a probe that has failed.
pub fn likely_cause() -> Option<String> {
    Some(format!(
        "it needs {SANDBOX_EXEC}, which does not run inside another sandbox, such as a coding agent's"
    ))
}

pub struct Restraints {
    arguments: Vec<OsString>,
    max_file_bytes: u64,
}

impl Restraints {
    /// Paths are passed as parameters, so that no character in them can change the profile.
    pub fn new(confinement: &Confinement, terminal: Option<&Path>) -> io::Result<Self> {
        let mut profile = PROFILE.to_string();
        let mut arguments = Vec::new();
        for (index, path) in confinement
            .writable
            .iter()
            .map(PathBuf::as_path)
            .chain(terminal)
            .enumerate()
        {
            profile += &format!(
                "(allow file-read* file-write* file-ioctl network* (subpath (param \"P{index}\")))\n"
            );
            let mut parameter = OsString::from(format!("P{index}="));
            parameter.push(path.canonicalize()?);
            arguments.extend(["-D".into(), parameter]);
        }
        for port in &confinement.ports {
            profile +=
                &format!("(allow network* (local tcp \"*:{port}\") (remote tcp \"*:{port}\"))\n");
        }
        arguments.extend(["-p".into(), profile.into()]);
        Ok(Self {
            arguments,
            max_file_bytes: confinement.max_file_bytes,
        })
    }

    pub fn command(&self, launch: &Launch) -> (PathBuf, Vec<OsString>) {
        let mut argv = vec![OsString::from(SANDBOX_EXEC)];
        argv.extend(self.arguments.iter().cloned());
        argv.push(launch.program.clone().into());
        argv.extend(launch.argv[1..].iter().cloned());
        (SANDBOX_EXEC.into(), argv)
    }

    pub fn supervise(self, _supervision: &mut super::Supervision) -> io::Result<()> {
        Ok(())
    }

    /// Between `fork` and `exec`: it makes only system calls.
    pub fn apply(&self) -> io::Result<()> {
        let own = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        let limit = Some(own.min(self.max_file_bytes));
        Ok(setrlimit(
            Resource::Fsize,
            Rlimit {
                current: limit,
                maximum: limit,
            },
        )?)
    }
}
