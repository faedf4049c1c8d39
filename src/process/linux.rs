//! Linux: the owner is a child subreaper, so every descendant stays below it, daemons included.
//! Emulators such as older `qemu-user` refuse that; the tree is then the target's descendants and its session.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Read;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::FileExt;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getpid};

use super::{Usage, Watch};

/// The unit of the times in `stat`, on every architecture that playtestr is built for.
const TICK: Duration = Duration::from_millis(10);

pub const DESCRIPTORS: &str = "/proc/self/fd";
pub const MAX_LINE_BYTES: usize = 4_095;
pub const LONG_LINE_FATE: &str = "kept only 4,095 bytes of a typed line";

/// Kernels built without CONFIG_PROC_CHILDREN lack the file, and need a scan of every process instead.
static LISTS_CHILDREN: LazyLock<bool> =
    LazyLock::new(|| fs::exists("/proc/thread-self/children").unwrap_or(false));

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

fn numbered_entries(directory: &str) -> Vec<Pid> {
    let names = fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    names
        .filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?))
        .collect()
}

#[derive(PartialEq)]
struct Stat {
    running: bool,
    zombie: bool,
    parent: i32,
    session: i32,
    threads: usize,
    cpu_ticks: u32,
    /// These two are sums over the children that the process has waited for.
    children_cpu_ticks: u32,
    children_page_faults: u64,
}

fn read_small<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let length = File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}

fn stat(process: Pid, thread: Pid) -> Option<Stat> {
    let mut buffer = [0; 512];
    let line = read_small(&format!("/proc/{process}/task/{thread}/stat"), &mut buffer)?;
    // The fields follow the program's name, which may hold any byte.
    let after_name = line.rsplit(|&byte| byte == b')').next()?;
    let fields: Vec<_> = std::str::from_utf8(after_name)
        .ok()?
        .split_ascii_whitespace()
        .take(18)
        .collect();
    let [
        state,
        parent,
        _,
        session,
        _,
        _,
        _,
        _,
        children_faults,
        _,
        _,
        user,
        system,
        children_user,
        children_system,
        _,
        _,
        threads,
    ] = fields[..]
    else {
        return None;
    };
    let sum = |first: &str, second: &str| {
        Some(
            first
                .parse::<u32>()
                .ok()?
                .saturating_add(second.parse().ok()?),
        )
    };
    Some(Stat {
        running: matches!(state, "R" | "D"),
        zombie: state == "Z",
        parent: parent.parse().ok()?,
        session: session.parse().ok()?,
        threads: threads.parse().ok()?,
        cpu_ticks: sum(user, system)?,
        children_cpu_ticks: sum(children_user, children_system)?,
        children_page_faults: children_faults.parse().ok()?,
    })
}

struct Scheduled {
    cpu: Duration,
    queued: Duration,
}

/// `None` also where the kernel keeps no such figures.
fn scheduled(thread_directory: &str) -> Option<Scheduled> {
    let mut buffer = [0; 64];
    let line = std::str::from_utf8(read_small(
        &format!("{thread_directory}/schedstat"),
        &mut buffer,
    )?)
    .ok()?;
    let mut times = line
        .split(' ')
        .map(|nanoseconds| nanoseconds.parse().map(Duration::from_nanos));
    Some(Scheduled {
        cpu: times.next()?.ok()?,
        queued: times.next()?.ok()?,
    })
}

fn children(process: Pid, thread: Pid) -> Vec<Pid> {
    if !*LISTS_CHILDREN {
        let is_child =
            |&pid: &Pid| stat(pid, pid).is_some_and(|stat| stat.parent == thread.as_raw_pid());
        return if thread == process {
            numbered_entries("/proc")
                .into_iter()
                .filter(is_child)
                .collect()
        } else {
            vec![]
        };
    }
    ids_in(
        &fs::read_to_string(format!("/proc/{process}/task/{thread}/children")).unwrap_or_default(),
    )
}

fn ids_in(list: &str) -> Vec<Pid> {
    list.split_ascii_whitespace()
        .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
        .collect()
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

struct Thread {
    process: Pid,
    id: Pid,
    /// `None` if it has just ended.
    stat: Option<Stat>,
}

impl Thread {
    fn scheduled(&self) -> Option<Scheduled> {
        scheduled(&format!("/proc/{}/task/{}", self.process, self.id))
    }
    /// One that has just ended has woken its parent.
    fn is_runnable(&self) -> bool {
        self.stat.as_ref().is_none_or(|stat| {
            stat.running
                || (stat.children_page_faults > 0 && !stat.zombie && self.is_only_preempted())
        })
    }

    /// A thread that loses its CPU while it collects an ended child is shown as asleep, but waits for nothing.
    fn is_only_preempted(&self) -> bool {
        let waits_for_nothing = |process: Pid, thread: Pid| {
            read_small(&format!("/proc/{process}/task/{thread}/wchan"), &mut [0; 8])
                .is_none_or(|place| place == b"0")
        };
        // Some kernels never say what a thread waits for, and none says it of another user's.
        let is_known_here = || {
            numbered_entries("/proc/self/task")
                .into_iter()
                .any(|own| !waits_for_nothing(getpid(), own))
        };
        waits_for_nothing(self.process, self.id)
            && fs::read_link(format!("/proc/{}/exe", self.process)).is_ok()
            && is_known_here()
    }
}

/// The threads of `roots` and of all below them, parents first. Each process is read only when it is reached.
fn threads_below(roots: Vec<Pid>) -> impl Iterator<Item = Thread> {
    let mut unvisited: VecDeque<_> = roots.into_iter().map(|root| (root, root)).collect();
    std::iter::from_fn(move || {
        let (process, id) = unvisited.pop_front()?;
        let stat = stat(process, id);
        if id == process && stat.as_ref().is_some_and(|stat| stat.threads > 1) {
            let others = numbered_entries(&format!("/proc/{process}/task"))
                .into_iter()
                .filter(|other| *other != id);
            unvisited.extend(others.map(|other| (process, other)));
        }
        unvisited.extend(
            children(process, id)
                .into_iter()
                .map(|child| (child, child)),
        );
        Some(Thread { process, id, stat })
    })
}

fn all_threads() -> impl Iterator<Item = Thread> {
    threads_below(own_children().unwrap_or_default())
}

/// Whether any thread of `roots`, or below them, is running.
pub fn is_busy(roots: Vec<Pid>) -> Option<bool> {
    let mut asleep = Vec::new();
    for thread in threads_below(roots) {
        if thread.is_runnable() {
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
                Pid::from_raw(stat(pid, pid).filter(|stat| !stat.zombie)?.session)?,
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

    pub fn has_strays_in(&mut self, session: Pid) -> bool {
        self.session_members()
            .iter()
            .any(|(_, own_session)| *own_session == session)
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

    pub fn usage(&self) -> Usage {
        let queued = scheduled("/proc/thread-self").map(|own| own.queued);
        let mut usage = Usage {
            cores: super::cores(),
            queued,
            ..Usage::default()
        };
        for thread in all_threads() {
            usage.runnable += u32::from(thread.is_runnable());
            usage
                .population
                .threads
                .push(thread.id.as_raw_pid().unsigned_abs());
            let Some(stat) = &thread.stat else { continue };
            match thread.scheduled() {
                Some(scheduled) => {
                    usage.cpu += scheduled.cpu;
                    usage.queued = usage.queued.map(|others| others + scheduled.queued);
                }
                None => {
                    usage.cpu += TICK * stat.cpu_ticks;
                    usage.queued = None;
                }
            }
            if thread.id == thread.process {
                usage.cpu += TICK * stat.children_cpu_ticks;
                usage.population.ended_children += stat.children_page_faults;
            }
        }
        usage
    }
}
