//! macOS has no subreaper. The tree is the target's session, plus every descendant that has been seen. A daemon
//! that leaves the session and loses its parent between two looks escapes.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::{Interest, Usage};

pub const DESCRIPTORS: &str = "/dev/fd";
pub const MAX_LINE_BYTES: usize = 1_023;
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
pub fn wait_for(wake: Option<BorrowedFd>, master: Option<BorrowedFd>, interest: Interest, timeout: Duration) -> bool {
    let [wake, master] =
        [wake, master].map(|fd| fd.map(|fd| fd.as_raw_fd()).filter(|&fd| fd < libc::FD_SETSIZE as i32));
    let mut timeout = libc::timeval { tv_sec: 0, tv_usec: timeout.min(LOOK_INTERVAL).as_micros() as i32 };
    // SAFETY: zeroed sets are empty sets, every descriptor is below FD_SETSIZE, and all pointers are to locals.
    unsafe {
        let [mut readable, mut writable]: [libc::fd_set; 2] = std::mem::zeroed();
        wake.into_iter().chain(master).for_each(|fd| libc::FD_SET(fd, &mut readable));
        if let (Some(master), Interest::OutputOrRoom) = (master, interest) {
            libc::FD_SET(master, &mut writable);
        }
        let limit = wake.max(master).map_or(0, |highest| highest + 1);
        libc::select(limit, &mut readable, &mut writable, std::ptr::null_mut(), &mut timeout) < 0
            || wake.is_some_and(|fd| libc::FD_ISSET(fd, &readable))
    }
}

#[derive(Clone, Copy)]
struct Process {
    pid: i32,
    parent: i32,
    session: i32,
    /// Tells a process from a later one with the same id.
    started: (u64, u64),
}

fn describe(pid: i32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: `info` is plain data of exactly `size` bytes, and `getsid` takes any id.
    let (info, filled, session) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let filled = libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (info, filled, libc::getsid(pid))
    };
    let started = (info.pbi_start_tvsec, info.pbi_start_tvusec);
    (filled == size && info.pbi_status != libc::SZOMB).then_some(Process {
        pid,
        parent: info.pbi_ppid as i32,
        session,
        started,
    })
}

fn living_processes() -> Vec<Process> {
    let mut pids = vec![0i32; MAX_PROCESSES];
    // SAFETY: the call writes at most the given number of bytes, which is the size of `pids`.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(pids.as_slice()) as i32) };
    pids.into_iter().take(count.max(0) as usize).filter(|&pid| pid > 0).filter_map(describe).collect()
}

/// How many of a process's threads want a CPU, and its CPU time.
fn activity(pid: i32) -> Option<(u32, Duration)> {
    #[repr(C)]
    struct Timebase {
        numerator: u32,
        denominator: u32,
    }
    // SAFETY: this is the function's declaration in <mach/mach_time.h>, which `libc` has deprecated.
    unsafe extern "C" {
        fn mach_timebase_info(timebase: *mut Timebase) -> i32;
    }
    let size = size_of::<libc::proc_taskinfo>() as i32;
    let mut timebase = Timebase { numerator: 1, denominator: 1 };
    // SAFETY: `info` is plain data of exactly `size` bytes, and `timebase` is a local of the declared layout.
    let (info, filled) = unsafe {
        mach_timebase_info(&mut timebase);
        let mut info: libc::proc_taskinfo = std::mem::zeroed();
        let filled = libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, (&raw mut info).cast(), size);
        (info, filled)
    };
    let cpu =
        Duration::from_nanos(info.pti_total_user + info.pti_total_system) * timebase.numerator / timebase.denominator;
    (filled == size).then_some((info.pti_numrunning.unsigned_abs(), cpu))
}

fn children(pid: i32) -> Vec<i32> {
    let mut pids = [0i32; 1_024];
    // SAFETY: the call writes at most the given number of bytes, which is the size of `pids`.
    unsafe { libc::proc_listchildpids(pid, pids.as_mut_ptr().cast(), size_of_val(&pids) as i32) };
    pids.into_iter().take_while(|&child| child > 0).collect()
}

pub struct Tree {
    /// Forgotten once the session is empty, since its id can then be used again.
    session: Option<i32>,
    members: Vec<Process>,
    looked_at: Instant,
}

impl Tree {
    pub fn new(leader: Pid) -> Self {
        Self { session: Some(leader.as_raw_pid()), members: Vec::new(), looked_at: Instant::now() }
    }

    fn look(&mut self) {
        let mut living = living_processes();
        living.sort_by_key(|process| process.started);
        self.session = self.session.filter(|&session| living.iter().any(|process| process.session == session));
        let before = std::mem::take(&mut self.members);
        for process in living {
            if Some(process.session) == self.session
                || before.iter().any(|known| (known.pid, known.started) == (process.pid, process.started))
                || self.members.iter().any(|member| member.pid == process.parent)
            {
                self.members.push(process);
            }
        }
        self.looked_at = Instant::now();
    }

    pub fn observe(&mut self) {
        if self.looked_at.elapsed() >= LOOK_INTERVAL {
            self.look();
        }
    }

    /// Whether members are left that are no children of this process.
    pub fn has_strays(&mut self) -> bool {
        !self.members().is_empty()
    }

    /// Oldest first, which puts parents before their children.
    pub fn members(&mut self) -> Vec<Pid> {
        self.look();
        self.members.iter().filter_map(|member| Pid::from_raw(member.pid)).collect()
    }

    pub fn is_busy(&self) -> Option<bool> {
        None
    }

    /// macOS reports neither a thread's wait for a CPU nor, here, the CPU time of children that have ended.
    pub fn usage(&self) -> Usage {
        let mut usage = Usage { cores: super::cores(), ..Usage::default() };
        let mut unvisited: Vec<_> = self.members.iter().map(|member| member.pid).collect();
        unvisited.extend(children(rustix::process::getpid().as_raw_pid()));
        while let Some(pid) = unvisited.pop() {
            if usage.population.threads.contains(&pid.unsigned_abs()) {
                continue;
            }
            usage.population.threads.push(pid.unsigned_abs());
            unvisited.extend(children(pid));
            let (runnable, cpu) = activity(pid).unwrap_or_default();
            usage.runnable += runnable;
            usage.cpu += cpu;
        }
        usage
    }
}
