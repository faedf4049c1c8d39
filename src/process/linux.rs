//! Linux: the owner is a child subreaper, so every descendant stays below it, daemons included.
//! Emulators such as older `qemu-user` refuse that; the tree is then the target's descendants and its session.

#[path = "linux_attention.rs"]
mod attention;
#[path = "linux_calls.rs"]
mod calls;
#[path = "linux_rest.rs"]
mod rest;
#[path = "linux_sources.rs"]
mod sources;
#[path = "linux_threads.rs"]
mod threads;

use super::Census;
use std::fs::File;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::FileExt;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getpid};

use super::{Usage, Watch};
pub use attention::{
    attention, awaits_new_child, cpu_time_at_terminal, exact_cpu_time, has_sleeping_main_thread,
};
pub use rest::RestWatch;
use threads::{
    Doing, TICK, Thread, children, ids_in, numbered_entries, scheduled, stat, threads_below,
};

pub const DESCRIPTORS: &str = "/proc/self/fd";
pub const MAX_LINE_BYTES: usize = 4_095;
pub const LONG_LINE_FATE: &str = "kept only 4,095 bytes of a typed line";

static IS_SUBREAPER: LazyLock<bool> =
    LazyLock::new(|| rustix::process::set_child_subreaper(Some(getpid())).is_ok());

/// False if the system cannot hand orphans to this process.
pub fn adopt_orphans() -> bool {
    *IS_SUBREAPER
}

pub fn cleanup_mechanism() -> &'static str {
    if *IS_SUBREAPER {
        "subreaper"
    } else {
        "session-and-descendants"
    }
}

/// True if `wake` is readable, or a signal ended the wait.
pub fn wait_for(wake: Option<BorrowedFd>, watched: &[Watch], timeout: Duration) -> bool {
    let poll_for = |watch| match watch {
        Watch::Output(descriptor) => PollFd::from_borrowed_fd(descriptor, PollFlags::IN),
        Watch::Room(descriptor) => PollFd::from_borrowed_fd(descriptor, PollFlags::OUT),
    };
    let mut watched: Vec<_> = wake
        .map(Watch::Output)
        .into_iter()
        .chain(watched.iter().copied())
        .map(poll_for)
        .collect();
    poll(&mut watched, Timespec::try_from(timeout).ok().as_ref()).is_err()
        || watched
            .first()
            .is_some_and(|wake| !wake.revents().is_empty())
}

/// Input sits in a kernel buffer that FIONREAD does not count. Polling the slave moves it on.
pub fn deliver_input(slave: BorrowedFd) {
    let _ = poll(
        &mut [PollFd::from_borrowed_fd(slave, PollFlags::IN)],
        Some(&Timespec::default()),
    );
}

/// Children are started by the main thread, and orphans are handed to it.
pub fn own_children() -> Option<Vec<Pid>> {
    // Read before every input, and opening it costs more than reading it.
    static LIST: OnceLock<Option<File>> = OnceLock::new();
    let list =
        LIST.get_or_init(|| File::open(format!("/proc/self/task/{}/children", getpid())).ok());
    let mut buffer = [0; 256];
    match list.as_ref().map(|list| list.read_at(&mut buffer, 0)) {
        Some(Ok(length)) if length < buffer.len() => {
            Some(ids_in(&String::from_utf8_lossy(&buffer[..length])))
        }
        _ => Some(children(getpid(), getpid())),
    }
}

#[derive(Default)]
pub struct Descendants {
    /// Only without a subreaper. Each is forgotten once it is empty, since its id can then be used again.
    sessions: Vec<Pid>,
}

fn all_threads() -> impl Iterator<Item = Thread> {
    threads_below(own_children().unwrap_or_default())
}

/// Whether any thread of `roots`, or below them, is running.
pub fn is_busy(roots: Vec<Pid>) -> Option<bool> {
    let mut asleep = Vec::new();
    for thread in threads_below(roots) {
        if thread.doing() != Doing::Sleeps {
            return Some(true);
        }
        asleep.push(thread);
    }
    // One look is no snapshot: a child can end, or work can pass to another thread, between two of its reads.
    let cpu_times = |threads: &[Thread]| {
        threads
            .iter()
            .map(|thread| thread.scheduled().map(|it| it.cpu))
            .collect::<Vec<_>>()
    };
    let first_cpu_times = (asleep.len() > 1).then(|| cpu_times(&asleep));
    let is_unchanged = |thread: &Thread| stat(thread.process, thread.id) == thread.stat;
    Some(
        !asleep.iter().all(is_unchanged)
            || first_cpu_times.is_some_and(|first| first != cpu_times(&asleep)),
    )
}

pub fn has_stopped(roots: Vec<Pid>) -> bool {
    threads_below(roots).any(|thread| thread.stat.is_some_and(|stat| stat.state == b'T'))
}

/// As [`Census::memory_bytes`], but a page that is shared counts once. That takes far longer to find out.
pub fn exact_memory_bytes(census: &Census) -> u64 {
    let kilobytes = |process: &u32| {
        let totals = std::fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
        let own = totals
            .lines()
            .filter(|line| line.starts_with("Pss_Anon:") || line.starts_with("Pss_Shmem:"));
        own.map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok())
            .reduce(|a, b| Some(a? + b?))?
    };
    census
        .processes
        .iter()
        .filter_map(kilobytes)
        .reduce(|a, b| a + b)
        .map_or(census.memory_bytes, |sum| sum << 10)
}

impl Descendants {
    pub fn add_session(&mut self, leader: Pid) {
        if !*IS_SUBREAPER {
            self.sessions.push(leader);
        }
    }

    /// Each with its session.
    fn session_members(&mut self) -> Vec<(Pid, Pid)> {
        if self.sessions.is_empty() {
            return Vec::new();
        }
        let with_session = |pid| {
            Some((
                pid,
                Pid::from_raw(stat(pid, pid).filter(|stat| stat.state != b'Z')?.session)?,
            ))
        };
        let mut members: Vec<_> = numbered_entries("/proc")
            .into_iter()
            .filter_map(with_session)
            .collect();
        members.retain(|(_, session)| self.sessions.contains(session));
        self.sessions
            .retain(|known| members.iter().any(|(_, session)| session == known));
        members
    }

    /// Whether the session has a member that is not its leader, where that may be no child of this process.
    pub fn has_followers_in(&mut self, session: Pid) -> bool {
        self.session_members()
            .iter()
            .any(|(member, own)| *own == session && *member != session)
    }

    pub fn observe(&mut self) {}

    /// Never for a subreaper: while any descendant lives, it has a child.
    pub fn has_strays(&mut self) -> bool {
        !self.session_members().is_empty()
    }

    pub fn members(&mut self) -> Vec<Pid> {
        let descendants = all_threads()
            .filter(|thread| thread.id == thread.process)
            .map(|thread| thread.process);
        descendants
            .chain(self.session_members().into_iter().map(|(member, _)| member))
            .collect()
    }

    /// The `roots`, all below them, and the rest of their session. Parents come first.
    pub fn members_below(&mut self, roots: Vec<Pid>, session: Pid) -> Vec<Pid> {
        let below = threads_below(roots)
            .filter(|thread| thread.id == thread.process)
            .map(|thread| thread.process);
        let strays = self
            .session_members()
            .into_iter()
            .filter(|(_, own)| *own == session);
        below.chain(strays.map(|(member, _)| member)).collect()
    }

    pub fn census(&mut self, roots: Vec<Pid>, _session: Pid, limit: usize) -> Census {
        let mut census = Census::default();
        for first_thread in threads_below(roots)
            .filter(|thread| thread.id == thread.process)
            .take(limit)
        {
            census
                .processes
                .push(first_thread.process.as_raw_pid().unsigned_abs());
            let pages = first_thread.stat.map_or(0, |stat| stat.resident_pages);
            census.memory_bytes += pages * rustix::param::page_size() as u64;
        }
        census
    }

    pub fn usage(&self) -> Usage {
        let queued = scheduled("/proc/thread-self").map(|own| own.queued);
        let mut usage = Usage {
            cores: super::cores(),
            queued,
            ..Usage::default()
        };
        for thread in all_threads() {
            let doing = thread.doing();
            usage.runnable += u32::from(doing == Doing::WantsCpu);
            usage.on_disk += u32::from(doing == Doing::WaitsForDisk);
            usage
                .population
                .threads
                .push(thread.id.as_raw_pid().unsigned_abs());
            if thread.id == thread.process {
                usage.cpu += thread.cpu_of_process();
            }
            let Some(stat) = &thread.stat else {
                usage.queued = None;
                continue;
            };
            usage.queued = usage
                .queued
                .zip(thread.scheduled())
                .map(|(others, own)| others + own.queued);
            if thread.id == thread.process {
                usage.cpu += TICK * stat.children_cpu_ticks as u32;
                usage.population.ended_children += stat.children_page_faults;
                if stat.ignores_ended_children && usage.idle.is_none() {
                    usage.idle = threads::idle_time();
                }
            }
        }
        usage
    }
}
