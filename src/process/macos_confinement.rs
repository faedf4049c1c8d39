//! Confinement on macOS: a Seatbelt profile, which `sandbox-exec` applies. The probe says whether it holds.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Confinement, Launch};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

const PROFILE: &str = r#"(version 1)
(allow default)
(deny file-write* network* signal system-sched appleevent-send lsopen job-creation)
(allow signal (target same-sandbox))
(allow system-sched (target self))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (subpath "/dev/fd"))
"#;

pub fn why_confinement_is_lacking() -> Option<String> {
    (!Path::new(SANDBOX_EXEC).exists()).then(|| format!("it needs {SANDBOX_EXEC}"))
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
            profile += &format!("(allow file-write* network* (subpath (param \"P{index}\")))\n");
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
