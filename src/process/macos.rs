//! macOS has no subreaper. The tree is the target's session, plus every descendant that has been seen. A daemon
//! that leaves the session and loses its parent between two looks escapes.

use super::Census;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::{Usage, Watch};

pub const DESCRIPTORS: &str = "/dev/fd";
pub const MAX_LINE_BYTES: usize = 1_023;
pub const LONG_LINE_FATE: &str = "dropped a typed line of more than 1,023 bytes whole";
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
const MAX_PROCESSES: usize = 100_000;

pub fn adopt_orphans() -> bool {
    false
}

pub fn cleanup_mechanism() -> &'static str {
    "session-and-descendants"
}

pub fn own_children() -> Option<Vec<Pid>> {
    None
}

pub fn deliver_input(_slave: BorrowedFd) {}

/// True if `wake` is readable, or a signal ended the wait. It uses `select`, as `poll` does not support devices here.
pub fn wait_for(wake: Option<BorrowedFd>, watched: &[Watch], timeout: Duration) -> bool {
    let mut timeout = libc::timeval {
        tv_sec: 0,
        tv_usec: timeout.min(LOOK_INTERVAL).as_micros() as i32,
    };
    // SAFETY: zeroed sets are empty sets, every descriptor is below FD_SETSIZE, and all pointers are to locals.
    unsafe {
        let [mut readable, mut writable]: [libc::fd_set; 2] = std::mem::zeroed();
        let mut limit = 0;
        for watch in wake.map(Watch::Output).iter().chain(watched) {
            let (descriptor, set) = match watch {
                Watch::Output(descriptor) => (descriptor.as_raw_fd(), &mut readable),
                Watch::Room(descriptor) => (descriptor.as_raw_fd(), &mut writable),
            };
            if descriptor < libc::FD_SETSIZE as i32 {
                libc::FD_SET(descriptor, set);
                limit = limit.max(descriptor + 1);
            }
        }
        libc::select(
            limit,
            &mut readable,
            &mut writable,
            std::ptr::null_mut(),
            &mut timeout,
        ) < 0
            || wake.is_some_and(|wake| {
                wake.as_raw_fd() >= limit || libc::FD_ISSET(wake.as_raw_fd(), &readable)
            })
    }
}

#[derive(Clone, Copy)]
struct Process {
    pid: i32,
    parent: i32,
    session: i32,
    /// Tells a process from a later one with the same id.
    started: Option<(u64, u64)>,
}

/// # Safety
/// `T` is the plain data that `flavor` names.
unsafe fn process_info<T>(pid: i32, flavor: i32) -> Option<T> {
    let size = size_of::<T>() as i32;
    // SAFETY: all zeroes are a valid `T`, and the call writes at most `size` bytes.
    unsafe {
        let mut info: T = std::mem::zeroed();
        (libc::proc_pidinfo(pid, flavor, 0, (&raw mut info).cast(), size) == size).then_some(info)
    }
}

/// The short form is given for another user's process too, such as one below `sudo`. Its start time is not.
fn describe(pid: i32) -> Option<Process> {
    // SAFETY: each flavor is asked for with its own structure, and `getsid` takes any id.
    let (short, full, session) = unsafe {
        let short = process_info::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO)?;
        (
            short,
            process_info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO),
            libc::getsid(pid),
        )
    };
    let started = full.map(|full| (full.pbi_start_tvsec, full.pbi_start_tvusec));
    (short.pbsi_status != libc::SZOMB).then_some(Process {
        pid,
        parent: short.pbsi_ppid as i32,
        session,
        started,
    })
}

pub fn is_busy(_roots: Vec<Pid>) -> Option<bool> {
    None
}

pub fn attention(_roots: Vec<Pid>, _terminal: Option<&std::path::Path>) -> super::Attention {
    super::Attention::OnTerminal
}

pub fn has_sleeping_main_thread(_roots: Vec<Pid>, _terminal: &std::path::Path) -> bool {
    false
}

pub fn awaits_new_child(_roots: Vec<Pid>, _first: &[u32]) -> Option<bool> {
    None
}

pub fn cpu_time_at_terminal(_roots: Vec<Pid>) -> Duration {
    Duration::ZERO
}

pub fn exact_cpu_time(_roots: Vec<Pid>) -> Option<Duration> {
    None
}

pub fn has_stopped(_roots: Vec<Pid>) -> bool {
    false
}

pub fn exact_memory_bytes(census: &Census) -> u64 {
    census.memory_bytes
}

fn living_processes() -> Vec<Process> {
    let mut pids = vec![0i32; MAX_PROCESSES];
    // SAFETY: the call writes at most the given number of bytes, which is the size of `pids`.
    let count = unsafe {
        libc::proc_listallpids(
            pids.as_mut_ptr().cast(),
            size_of_val(pids.as_slice()) as i32,
        )
    };
    pids.into_iter()
        .take(count.max(0) as usize)
        .filter(|&pid| pid > 0)
        .filter_map(describe)
        .collect()
}

/// CPU times are in these ticks. Under Rosetta, `mach_timebase_info` gives another unit than the kernel uses.
static TICKS_PER_SECOND: LazyLock<u64> = LazyLock::new(|| {
    let (mut frequency, mut size) = (0u64, size_of::<u64>());
    // SAFETY: the call writes at most `size` bytes to `frequency`, and sets nothing.
    unsafe {
        libc::sysctlbyname(
            c"hw.tbfrequency".as_ptr(),
            (&raw mut frequency).cast(),
            &mut size,
            std::ptr::null_mut(),
            0,
        )
    };
    if frequency == 0 {
        1_000_000_000
    } else {
        frequency
    }
});

struct Activity {
    /// How many threads want a CPU.
    runnable: u32,
    /// With that of the children that it has waited for.
    cpu: Duration,
    children_ticks: u64,
    memory_bytes: u64,
}

fn activity(pid: i32) -> Option<Activity> {
    // SAFETY: each flavor is asked for with its own structure, for which all zeroes are valid.
    let (task, totals) = unsafe {
        let mut totals: libc::rusage_info_v2 = std::mem::zeroed();
        libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut totals).cast());
        (
            process_info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO)?,
            totals,
        )
    };
    let children_ticks = totals.ri_child_user_time + totals.ri_child_system_time;
    let ticks = task.pti_total_user + task.pti_total_system + children_ticks;
    let cpu = Duration::from_secs_f64(ticks as f64 / *TICKS_PER_SECOND as f64);
    Some(Activity {
        runnable: task.pti_numrunning.unsigned_abs(),
        memory_bytes: totals.ri_phys_footprint,
        cpu,
        children_ticks,
    })
}

fn children(pid: i32) -> Vec<i32> {
    let mut pids = [0i32; 1_024];
    // SAFETY: the call writes at most the given number of bytes, which is the size of `pids`.
    unsafe { libc::proc_listchildpids(pid, pids.as_mut_ptr().cast(), size_of_val(&pids) as i32) };
    pids.into_iter().take_while(|&child| child > 0).collect()
}

#[derive(Default)]
pub struct Descendants {
    /// Each is forgotten once it is empty, since its id can then be used again.
    sessions: Vec<i32>,
    members: Vec<Process>,
    looked_at: Option<Instant>,
}

impl Descendants {
    pub fn add_session(&mut self, leader: Pid) {
        self.sessions.push(leader.as_raw_pid());
        self.looked_at = Some(Instant::now());
    }

    fn look(&mut self) {
        let mut living = living_processes();
        living.sort_by_key(|process| process.started);
        self.sessions
            .retain(|&session| living.iter().any(|process| process.session == session));
        let before = std::mem::take(&mut self.members);
        // A process with no start time may come before its parent, so this goes on until nothing is added.
        loop {
            let is_member = |process: &Process| {
                let is_known =
                    |known: &Process| (known.pid, known.started) == (process.pid, process.started);
                self.sessions.contains(&process.session)
                    || (process.started.is_some() && before.iter().any(is_known))
                    || self
                        .members
                        .iter()
                        .any(|member| member.pid == process.parent)
            };
            let (found, others): (Vec<_>, Vec<_>) = living.into_iter().partition(is_member);
            if found.is_empty() {
                break;
            }
            self.members.extend(found);
            living = others;
        }
        self.looked_at = Some(Instant::now());
    }

    pub fn observe(&mut self) {
        if self
            .looked_at
            .is_some_and(|looked_at| looked_at.elapsed() >= LOOK_INTERVAL)
        {
            self.look();
        }
    }

    /// Whether members are left that are no children of this process.
    pub fn has_strays(&mut self) -> bool {
        !self.members().is_empty()
    }

    /// Whether the session has a member that is not its leader.
    pub fn has_followers_in(&mut self, session: Pid) -> bool {
        self.look();
        let session = session.as_raw_pid();
        self.members
            .iter()
            .any(|member| member.session == session && member.pid != session)
    }

    /// Parents come before their children.
    pub fn members(&mut self) -> Vec<Pid> {
        self.look();
        self.members
            .iter()
            .filter_map(|member| Pid::from_raw(member.pid))
            .collect()
    }

    /// The session's members, and all below them. Parents come first.
    pub fn members_below(&mut self, _roots: Vec<Pid>, session: Pid) -> Vec<Pid> {
        self.look();
        let mut found = Vec::new();
        for member in &self.members {
            if member.session == session.as_raw_pid() || found.contains(&member.parent) {
                found.push(member.pid);
            }
        }
        found.into_iter().filter_map(Pid::from_raw).collect()
    }

    pub fn census(&mut self, roots: Vec<Pid>, session: Pid, _limit: usize) -> Census {
        let members: Vec<_> = self
            .members_below(roots, session)
            .into_iter()
            .map(Pid::as_raw_pid)
            .collect();
        Census {
            memory_bytes: members
                .iter()
                .filter_map(|&member| activity(member))
                .map(|activity| activity.memory_bytes)
                .sum(),
            processes: members.into_iter().map(i32::unsigned_abs).collect(),
        }
    }

    /// macOS does not report a thread's wait for a CPU.
    pub fn usage(&self) -> Usage {
        let mut usage = Usage {
            cores: super::cores(),
            ..Usage::default()
        };
        let mut unvisited: Vec<_> = self.members.iter().map(|member| member.pid).collect();
        unvisited.extend(children(rustix::process::getpid().as_raw_pid()));
        while let Some(pid) = unvisited.pop() {
            if usage.population.threads.contains(&pid.unsigned_abs()) {
                continue;
            }
            usage.population.threads.push(pid.unsigned_abs());
            unvisited.extend(children(pid));
            if let Some(activity) = activity(pid) {
                usage.runnable += activity.runnable;
                usage.cpu += activity.cpu;
                usage.population.ended_children += activity.children_ticks;
            }
        }
        usage
    }
}

/// The system does not show what a thread waits for.
#[derive(Default)]
pub struct RestWatch {}

impl RestWatch {
    pub fn time_at_rest(
        &mut self,
        _terminals: &[&std::path::Path],
        _own_directory: Option<&std::path::Path>,
        _supervision: &super::Supervision,
        _least: Duration,
    ) -> Option<Duration> {
        None
    }
}
