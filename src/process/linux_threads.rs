//! What `/proc` says of the threads of a process tree.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, getpid};

/// The unit of the times in `stat`, on every architecture that playtestr is built for.
pub const TICK: Duration = Duration::from_millis(10);

/// The kernel's functions, as `wchan` names them.
const PLACES_OF_VFORK: [&str; 3] = ["kernel_clone", "_do_fork", "wait_for_vfork_done"];
/// A wait for a page is none of them, since a starved process may hold that.
const WORDS_OF_DISK_WAITS: [&str; 8] = [
    "jbd2",
    "bio_wait",
    "blk_",
    "rq_qos",
    "sync_dirty_buffer",
    "wait_on_buffer",
    "xlog",
    "btrfs",
];

/// Kernels built without CONFIG_PROC_CHILDREN lack the file, and need a scan of every process instead.
static LISTS_CHILDREN: LazyLock<bool> =
    LazyLock::new(|| fs::exists("/proc/thread-self/children").unwrap_or(false));

pub fn numbered_entries(directory: &str) -> Vec<Pid> {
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
pub struct Stat {
    /// As `ps` shows it.
    pub state: u8,
    pub parent: i32,
    pub session: i32,
    threads: usize,
    cpu_ticks: u64,
    /// These two are sums over the children that the process has waited for.
    pub children_cpu_ticks: u64,
    pub children_page_faults: u64,
    pub ignores_ended_children: bool,
    pub resident_pages: u64,
    /// The device of its controlling terminal.
    pub terminal: u64,
    /// Since the system's start.
    pub started_at_tick: u64,
    caught_or_blocked_signals: u64,
}

impl Stat {
    /// A signal that is blocked can be read from a descriptor.
    pub fn handles(&self, signal: i32) -> bool {
        self.caught_or_blocked_signals & (1 << (signal - 1)) != 0
    }
}

fn read_small<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let length = File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}

/// The files of the thread that was read last. The target's are read before every input, and opening one costs more
/// than reading it.
static KEPT: Mutex<Option<ThreadFiles>> = Mutex::new(None);
const SHORT_LIST_BYTES: usize = 256;

struct ThreadFiles {
    /// `None` once it has ended, when its id may be another's.
    thread: Option<Pid>,
    stat: File,
    children: Option<File>,
}

impl ThreadFiles {
    fn open(process: Pid, thread: Pid) -> Option<Self> {
        let open = |name| File::open(format!("/proc/{process}/task/{thread}/{name}")).ok();
        Some(Self {
            thread: Some(thread),
            stat: open("stat")?,
            children: if *LISTS_CHILDREN {
                Some(open("children")?)
            } else {
                None
            },
        })
    }
}

fn kept_files() -> MutexGuard<'static, Option<ThreadFiles>> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read_stat(process: Pid, thread: Pid, buffer: &mut [u8]) -> Option<usize> {
    let mut kept = kept_files();
    if let Some(files) = kept.as_mut().filter(|files| files.thread == Some(thread)) {
        match files.stat.read_at(buffer, 0) {
            Ok(length) => return Some(length),
            Err(_) => files.thread = None,
        }
    }
    kept.insert(ThreadFiles::open(process, thread)?)
        .stat
        .read_at(buffer, 0)
        .ok()
}

/// For a thread whose `stat` has just been read. `None` if the list may be longer than one read.
fn kept_children(thread: Pid) -> Option<Vec<Pid>> {
    let mut buffer = [0; SHORT_LIST_BYTES];
    let kept = kept_files();
    let list = kept
        .as_ref()
        .filter(|files| files.thread == Some(thread))?
        .children
        .as_ref()?;
    let length = list.read_at(&mut buffer, 0).ok()?;
    (length < SHORT_LIST_BYTES).then(|| ids_in(&String::from_utf8_lossy(&buffer[..length])))
}

pub fn stat(process: Pid, thread: Pid) -> Option<Stat> {
    let mut buffer = [0; 1_024];
    let length = read_stat(process, thread, &mut buffer)?;
    let line = &buffer[..length];
    // The fields follow the program's name, which may hold any byte.
    let after_name = &line[memchr::memrchr(b')', line)? + 1..];
    let mut words = std::str::from_utf8(after_name)
        .ok()?
        .split_ascii_whitespace();
    let fields: [&str; 32] = std::array::from_fn(|_| words.next().unwrap_or_default());
    // By its number in proc(5), where the state is the third.
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    Some(Stat {
        state: *fields.first()?.as_bytes().first()?,
        parent: field(4)? as i32,
        session: field(6).unwrap_or(0) as i32,
        children_page_faults: field(11)?,
        cpu_ticks: field(14)? + field(15)?,
        children_cpu_ticks: field(16)? + field(17)?,
        threads: field(20)? as usize,
        resident_pages: field(24).unwrap_or(0),
        terminal: field(7).unwrap_or(0),
        started_at_tick: field(22).unwrap_or(0),
        caught_or_blocked_signals: field(32).unwrap_or(u64::MAX) | field(34).unwrap_or(u64::MAX),
        ignores_ended_children: field(33)
            .is_some_and(|ignored| ignored & (1 << (libc::SIGCHLD - 1)) != 0),
    })
}

pub struct Scheduled {
    pub cpu: Duration,
    pub queued: Duration,
}

/// `None` also where the kernel keeps no such figures.
pub fn scheduled(thread_directory: &str) -> Option<Scheduled> {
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

/// For how long the cores that this process may use have been idle, in sum.
pub fn idle_time() -> Option<Duration> {
    let allowed = rustix::thread::sched_getaffinity(None).ok()?;
    let idle_ticks = |line: &str| {
        let (core, times) = line.strip_prefix("cpu")?.split_once(' ')?;
        let core = core
            .parse()
            .ok()
            .filter(|&core| core < rustix::thread::CpuSet::MAX_CPU && allowed.is_set(core));
        core.and(times.split(' ').nth(3)?.parse::<u64>().ok())
    };
    let ticks: u64 = fs::read_to_string("/proc/stat")
        .ok()?
        .lines()
        .filter_map(idle_ticks)
        .sum();
    // A container may be held to fewer cores than it is spread over.
    (super::super::cores() >= allowed.count()).then(|| TICK.mul_f64(ticks as f64))
}

pub fn children(process: Pid, thread: Pid) -> Vec<Pid> {
    if *LISTS_CHILDREN {
        return ids_in(
            &fs::read_to_string(format!("/proc/{process}/task/{thread}/children"))
                .unwrap_or_default(),
        );
    }
    if thread != process {
        return Vec::new();
    }
    let is_child =
        |&pid: &Pid| stat(pid, pid).is_some_and(|stat| stat.parent == process.as_raw_pid());
    numbered_entries("/proc")
        .into_iter()
        .filter(is_child)
        .collect()
}

pub fn ids_in(list: &str) -> Vec<Pid> {
    list.split_ascii_whitespace()
        .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    WantsCpu,
    WaitsForDisk,
    Sleeps,
}

pub struct Thread {
    pub process: Pid,
    pub id: Pid,
    /// `None` if it has just ended, or `hidepid` hides it.
    pub stat: Option<Stat>,
}

impl Thread {
    pub fn scheduled(&self) -> Option<Scheduled> {
        scheduled(&format!("/proc/{}/task/{}", self.process, self.id))
    }

    /// Of all threads of its process, those that have ended too. `hidepid` does not hide it.
    pub fn cpu_of_process(&self) -> Duration {
        let clock =
            nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(self.process.as_raw_pid()));
        let in_ticks = || TICK * self.stat.as_ref().map_or(0, |stat| stat.cpu_ticks as u32);
        clock
            .and_then(|clock| clock.now())
            .map_or_else(|_| in_ticks(), Duration::from)
    }

    /// It lives, but `/proc` does not show it.
    fn is_hidden(&self) -> bool {
        let is_gone =
            || rustix::process::test_kill_process(self.process) == Err(rustix::io::Errno::SRCH);
        self.stat.is_none() && self.id == self.process && !is_gone()
    }

    pub fn doing(&self) -> Doing {
        match &self.stat {
            None if self.is_hidden() => Doing::Sleeps,
            // One that has just ended has woken its parent.
            None | Some(Stat { state: b'R', .. }) => Doing::WantsCpu,
            Some(Stat { state: b'D', .. }) => self.doing_uninterruptibly(),
            Some(Stat { state: b'Z', .. }) => Doing::Sleeps,
            Some(stat) if stat.children_page_faults > 0 && self.is_only_preempted() => {
                Doing::WantsCpu
            }
            Some(_) => Doing::Sleeps,
        }
    }

    fn waiting_place(process: Pid, thread: Pid) -> String {
        fs::read_to_string(format!("/proc/{process}/task/{thread}/wchan"))
            .unwrap_or_else(|_| "0".into())
    }

    /// It then waits for its child, which is looked at by itself.
    fn doing_uninterruptibly(&self) -> Doing {
        let place = Self::waiting_place(self.process, self.id);
        if PLACES_OF_VFORK.contains(&place.as_str()) {
            Doing::Sleeps
        } else if WORDS_OF_DISK_WAITS.iter().any(|word| place.contains(word)) {
            Doing::WaitsForDisk
        } else {
            // It may wait for a lock of the kernel's, whose holder wants a CPU.
            Doing::WantsCpu
        }
    }

    /// A thread that loses its CPU while it collects an ended child is shown as asleep, but waits for nothing.
    fn is_only_preempted(&self) -> bool {
        let waits_for_nothing = |process, thread| Self::waiting_place(process, thread) == "0";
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
pub fn threads_below(roots: Vec<Pid>) -> impl Iterator<Item = Thread> {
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
        let children = kept_children(id).unwrap_or_else(|| children(process, id));
        unvisited.extend(children.into_iter().map(|child| (child, child)));
        Some(Thread { process, id, stat })
    })
}
