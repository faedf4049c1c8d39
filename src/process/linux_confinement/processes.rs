//! Deciding the calls that signal, slow or limit a process, and knowing what the confined processes hold.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libc::*;
use rustix::process::{Pid, getpid};

use super::caller::field_of;
use super::supervisor::{Answer, Decision};
use crate::process::os;

const IOPRIO_WHO_PROCESS: i32 = 1;
/// A process that has ended has passed its id on before it can have this many ancestors.
const MAX_DEPTH: usize = 1_000;

#[derive(Clone, Copy)]
pub enum Subject {
    /// 0 for the caller, and for its group.
    Process(i32),
    Group(i32),
    Descriptor(i32),
    Everybody,
    /// The call only asks whether a process exists.
    Nobody,
}

/// With what the call does to it.
#[allow(non_upper_case_globals, reason = "they are libc's names")]
pub fn subject_of(call: c_long, arguments: [u64; 6]) -> Option<(&'static str, Subject)> {
    let int = |index: usize| arguments[index] as i32;
    let by_sign = |id: i32| match id {
        -1 => Subject::Everybody,
        ..0 => Subject::Group(id.saturating_neg()),
        _ => Subject::Process(id),
    };
    let by_kind = |one_process: i32| match int(0) - one_process {
        0 => Subject::Process(int(1)),
        1 => Subject::Group(int(1)),
        _ => Subject::Everybody,
    };
    Some(match call {
        SYS_kill if int(1) == 0 => ("signal", Subject::Nobody),
        SYS_kill => ("signal", by_sign(int(0))),
        SYS_fcntl => ("signal", by_sign(int(2))),
        SYS_tkill | SYS_tgkill | SYS_rt_sigqueueinfo | SYS_rt_tgsigqueueinfo => {
            ("signal", Subject::Process(int(0)))
        }
        SYS_pidfd_send_signal => ("signal", Subject::Descriptor(int(0))),
        SYS_sched_setaffinity | SYS_sched_setscheduler | SYS_sched_setparam | SYS_sched_setattr => {
            ("reschedule", Subject::Process(int(0)))
        }
        SYS_setpriority => ("reschedule", by_kind(PRIO_PROCESS as i32)),
        SYS_ioprio_set => ("reschedule", by_kind(IOPRIO_WHO_PROCESS)),
        SYS_prlimit64 => ("limit", Subject::Process(int(0))),
        _ => return None,
    })
}

fn number_in_status(process: i32, name: &str) -> Option<i32> {
    field_of(&format!("/proc/{process}/status"), name)?
        .parse()
        .ok()
}

/// Commands and services are below this process too, but have no filter of ours.
pub fn has_filter(process: i32) -> bool {
    static OF_WORKER: LazyLock<Option<i32>> =
        LazyLock::new(|| number_in_status(getpid().as_raw_pid(), "Seccomp_filters"));
    number_in_status(process, "Seccomp_filters") > *OF_WORKER
}

fn own_processes() -> impl Iterator<Item = Pid> {
    os::Descendants::default()
        .members()
        .into_iter()
        .filter(|process| has_filter(process.as_raw_pid()))
}

/// Each descriptor of the confined processes: what it leads to, and its file in `fdinfo`.
pub fn held_descriptors() -> impl Iterator<Item = (PathBuf, String)> {
    own_processes().flat_map(|process| {
        let entries = fs::read_dir(format!("/proc/{process}/fd"))
            .into_iter()
            .flatten()
            .flatten();
        entries.filter_map(move |entry| {
            Some((
                fs::read_link(entry.path()).ok()?,
                format!("/proc/{process}/fdinfo/{}", entry.file_name().to_str()?),
            ))
        })
    })
}

impl Decision<'_> {
    pub fn is_own_process(&self, process: i32) -> bool {
        let mut ancestors =
            std::iter::successors(Some(process), |child| number_in_status(*child, "PPid"))
                .skip(1)
                .take(MAX_DEPTH);
        process == self.caller.0 as i32
            || (has_filter(process) && ancestors.any(|ancestor| ancestor == getpid().as_raw_pid()))
    }

    /// The one that it was given, or one that it has opened.
    pub fn is_own_terminal(&self, path: &Path) -> bool {
        let Ok(number) = path.strip_prefix("/dev/pts") else {
            return false;
        };
        let is_its_master = |(opened, facts): (PathBuf, String)| {
            opened.ends_with("ptmx") && field_of(&facts, "tty-index").as_deref() == number.to_str()
        };
        self.realm.terminal.as_deref() == Some(path)
            || number == Path::new("ptmx")
            || held_descriptors().any(is_its_master)
    }

    /// A call on nobody goes on, and gets its usual error.
    pub fn on_process(&self, verb: &str, subject: Subject) -> Answer {
        let is_allowed = match subject {
            Subject::Nobody | Subject::Process(..=0) | Subject::Group(..=0) => true,
            Subject::Process(id) => {
                self.is_own_process(id) || !Path::new(&format!("/proc/{id}")).exists()
            }
            // A group lies within one session, and every session of a confined process has begun inside.
            Subject::Group(id) => {
                let group = Pid::from_raw(id);
                let is_empty = || {
                    group.is_some_and(|group| {
                        rustix::process::test_kill_process_group(group)
                            == Err(rustix::io::Errno::SRCH)
                    })
                };
                own_processes().any(|process| rustix::process::getpgid(Some(process)).ok() == group)
                    || is_empty()
            }
            Subject::Descriptor(descriptor) => {
                let process = field_of(
                    &format!("/proc/{}/fdinfo/{descriptor}", self.caller.0),
                    "Pid",
                )
                .and_then(|id| id.parse().ok());
                return self.on_process(verb, process.map_or(Subject::Everybody, Subject::Process));
            }
            Subject::Everybody => false,
        };
        if is_allowed {
            Answer::GoOn
        } else {
            Answer::refuse(format!("{verb} a process that it has not started"))
        }
    }
}
