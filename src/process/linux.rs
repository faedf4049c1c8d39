//! Linux: the owner is a child subreaper, so every descendant stays below it, daemons included.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, getpid};

pub const CLEANUP_MECHANISM: &str = "subreaper";
pub const DESCRIPTORS: &str = "/proc/self/fd";
pub const MAX_LINE_BYTES: usize = 4_095;

/// Kernels built without CONFIG_PROC_CHILDREN lack the file, and need a scan of every process instead.
static LISTS_CHILDREN: LazyLock<bool> = LazyLock::new(|| fs::exists("/proc/thread-self/children").unwrap_or(false));

pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(getpid()))?)
}

pub fn die_with_parent() -> io::Result<()> {
    Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// True if `wake` is readable, or a signal ended the wait.
pub fn wait_for(wake: Option<BorrowedFd>, master: Option<BorrowedFd>, writing: bool, timeout: Duration) -> bool {
    let master_events = if writing { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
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
    parent: i32,
    threads: usize,
}

fn stat(process: Pid, thread: Pid) -> Option<Stat> {
    let mut buffer = [0; 512];
    let length = File::open(format!("/proc/{process}/task/{thread}/stat")).ok()?.read(&mut buffer).ok()?;
    // The fields follow the program's name, which may hold any byte.
    let after_name = buffer[..length].rsplit(|&byte| byte == b')').next()?;
    let mut fields = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace();
    Some(Stat {
        running: matches!(fields.next()?, "R" | "D"),
        parent: fields.next()?.parse().ok()?,
        threads: fields.nth(15)?.parse().ok()?,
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

pub struct Tree;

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
    pub fn new(_leader: Pid) -> Self {
        Self
    }

    pub fn observe(&mut self) {}

    /// Never: while any descendant lives, this process has a child.
    pub fn has_strays(&mut self) -> bool {
        false
    }

    pub fn members(&mut self) -> Vec<Pid> {
        walk(|_| false).map(|(members, _)| members).unwrap_or_default()
    }

    pub fn is_busy(&self) -> Option<bool> {
        let idle = || walk(|stat| stat.is_none_or(|stat| stat.running));
        // Work can pass between threads during one look, so several must be seen idle twice.
        Some(idle().is_none_or(|first| first.1 > 1 && idle() != Some(first)))
    }
}
