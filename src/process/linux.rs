//! Linux: the owner is a child subreaper, so every descendant stays below it, daemons included.
//! Emulators such as older `qemu-user` refuse that; the tree is then the target's descendants and its session.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::BorrowedFd;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getpid};

use super::Interest;

pub const DESCRIPTORS: &str = "/proc/self/fd";
pub const MAX_LINE_BYTES: usize = 4_095;

/// Kernels built without CONFIG_PROC_CHILDREN lack the file, and need a scan of every process instead.
static LISTS_CHILDREN: LazyLock<bool> = LazyLock::new(|| fs::exists("/proc/thread-self/children").unwrap_or(false));

static IS_SUBREAPER: LazyLock<bool> = LazyLock::new(|| rustix::process::set_child_subreaper(Some(getpid())).is_ok());

/// False if the system cannot hand orphans to this process.
pub fn adopt_orphans() -> bool {
    *IS_SUBREAPER
}

pub fn cleanup_mechanism() -> &'static str {
    if *IS_SUBREAPER { "subreaper" } else { "session-and-descendants" }
}

/// True if `wake` is readable, or a signal ended the wait.
pub fn wait_for(wake: Option<BorrowedFd>, master: Option<BorrowedFd>, interest: Interest, timeout: Duration) -> bool {
    let master_events = if interest == Interest::OutputOrRoom { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
    let watched = wake.map(|wake| (wake, PollFlags::IN)).into_iter().chain(master.map(|fd| (fd, master_events)));
    let mut watched: Vec<_> = watched.map(|(fd, events)| PollFd::from_borrowed_fd(fd, events)).collect();
    poll(&mut watched, Timespec::try_from(timeout).ok().as_ref()).is_err()
        || watched.first().is_some_and(|wake| !wake.revents().is_empty())
}

/// Input sits in a kernel buffer that FIONREAD does not count. Polling the slave moves it on.
pub fn deliver_input(slave: BorrowedFd) {
    let _ = poll(&mut [PollFd::from_borrowed_fd(slave, PollFlags::IN)], Some(&Timespec::default()));
}

fn numbered_entries(directory: &str) -> Vec<Pid> {
    let names = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?)).collect()
}

struct Stat {
    running: bool,
    zombie: bool,
    parent: i32,
    session: i32,
    threads: usize,
}

fn stat(process: Pid, thread: Pid) -> Option<Stat> {
    let mut buffer = [0; 512];
    let length = File::open(format!("/proc/{process}/task/{thread}/stat")).ok()?.read(&mut buffer).ok()?;
    // The fields follow the program's name, which may hold any byte.
    let after_name = buffer[..length].rsplit(|&byte| byte == b')').next()?;
    let mut fields = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace();
    let state = fields.next()?;
    Some(Stat {
        running: matches!(state, "R" | "D"),
        zombie: state == "Z",
        parent: fields.next()?.parse().ok()?,
        session: fields.nth(1)?.parse().ok()?,
        threads: fields.nth(13)?.parse().ok()?,
    })
}

fn children(process: Pid, thread: Pid) -> Vec<Pid> {
    if !*LISTS_CHILDREN {
        let is_child = |&pid: &Pid| stat(pid, pid).is_some_and(|stat| stat.parent == thread.as_raw_pid());
        return if thread == process {
            numbered_entries("/proc").into_iter().filter(is_child).collect()
        } else {
            vec![]
        };
    }
    let list = fs::read_to_string(format!("/proc/{process}/task/{thread}/children")).unwrap_or_default();
    list.split_ascii_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

/// Children are started by the main thread, and orphans are handed to it.
pub fn own_children() -> Option<Vec<Pid>> {
    Some(children(getpid(), getpid()))
}

pub struct Tree {
    /// Only without a subreaper. Forgotten once the session is empty, since its id can then be used again.
    session: Option<Pid>,
}

/// Every process below this one, parents first, and how many threads they have. `None` once `stop` accepts a thread.
fn walk(stop: impl Fn(Option<&Stat>) -> bool) -> Option<(Vec<Pid>, usize)> {
    let mut members = own_children()?;
    let (mut next, mut thread_count) = (0, 0);
    while let Some(&process) = members.get(next) {
        next += 1;
        let main = stat(process, process);
        if stop(main.as_ref()) {
            return None;
        }
        let alone = main.is_some_and(|main| main.threads == 1);
        for thread in if alone { vec![process] } else { numbered_entries(&format!("/proc/{process}/task")) } {
            if thread != process && stop(stat(process, thread).as_ref()) {
                return None;
            }
            thread_count += 1;
            members.extend(children(process, thread));
        }
    }
    Some((members, thread_count))
}

impl Tree {
    pub fn new(leader: Pid) -> Self {
        Self { session: (!*IS_SUBREAPER).then_some(leader) }
    }

    fn session_members(&mut self) -> Vec<Pid> {
        let Some(session) = self.session else { return Vec::new() };
        let mut members = numbered_entries("/proc");
        members.retain(|&pid| stat(pid, pid).is_some_and(|stat| stat.session == session.as_raw_pid() && !stat.zombie));
        self.session.take_if(|_| members.is_empty());
        members
    }

    pub fn observe(&mut self) {}

    /// Never for a subreaper: while any descendant lives, it has a child.
    pub fn has_strays(&mut self) -> bool {
        !self.session_members().is_empty()
    }

    pub fn members(&mut self) -> Vec<Pid> {
        [walk(|_| false).map(|(members, _)| members).unwrap_or_default(), self.session_members()].concat()
    }

    pub fn is_busy(&self) -> Option<bool> {
        let idle = || walk(|stat| stat.is_none_or(|stat| stat.running));
        // Work can pass between threads during one look, so several must be seen idle twice.
        Some(idle().is_none_or(|first| first.1 > 1 && idle() != Some(first)))
    }
}
