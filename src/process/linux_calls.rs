//! The system call that a thread sleeps in: what would end it, and when it ends by itself.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rustix::process::Pid;

const MAX_DESCRIPTORS: usize = 4_096;
const FUTEX_COMMAND: u64 = 0x7f;

#[derive(Clone, Debug, PartialEq)]
pub enum Awaited {
    Descriptors(Vec<i32>),
    /// The descriptor of the set.
    Epoll(i32),
    Child,
    Signal,
    /// The address of a futex, and whether other processes can wake it.
    Lock {
        address: u64,
        is_shared: bool,
    },
    Time,
    /// A lock on a file, or a stop outside any call.
    Nothing,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timeout {
    Never,
    /// From the start of the call.
    After(Duration),
    /// By this clock.
    At(libc::clockid_t, Duration),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub awaited: Awaited,
    pub timeout: Timeout,
    /// It reads from its descriptor, and does not only wait for it.
    pub is_read: bool,
}

const READS: [libc::c_long; 6] = [
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_accept,
    libc::SYS_accept4,
];

pub fn descriptors_in_set(process: Pid, set: i32) -> Option<Vec<i32>> {
    let entries = fs::read_to_string(format!("/proc/{process}/fdinfo/{set}")).ok()?;
    let descriptor = |line: &str| {
        line.strip_prefix("tfd:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    Some(entries.lines().filter_map(descriptor).collect())
}

/// The arguments of a call, with the memory that they point into.
struct Arguments {
    process: Pid,
    values: [u64; 6],
}

impl Arguments {
    fn bytes(&self, index: usize, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let memory = File::open(format!("/proc/{}/mem", self.process)).ok()?;
        memory.read_exact_at(&mut bytes, self.values[index]).ok()?;
        Some(bytes)
    }

    /// A `timespec` or a `timeval`, whose second part counts in `unit`.
    fn time(
        &self,
        index: usize,
        unit: fn(u64) -> Duration,
        meaning: impl Fn(Duration) -> Timeout,
    ) -> Option<Timeout> {
        if self.values[index] == 0 {
            return Some(Timeout::Never);
        }
        let bytes = self.bytes(index, 16)?;
        let [seconds, fraction] = [0, 8]
            .map(|at| u64::from_ne_bytes(bytes[at..at + 8].try_into().expect("it has 8 bytes")));
        Some(meaning(
            Duration::from_secs(seconds).saturating_add(unit(fraction)),
        ))
    }

    fn timespec(&self, index: usize) -> Option<Timeout> {
        self.time(index, Duration::from_nanos, Timeout::After)
    }

    fn moment(&self, index: usize, clock: libc::clockid_t) -> Option<Timeout> {
        self.time(index, Duration::from_nanos, |time| Timeout::At(clock, time))
    }

    fn milliseconds(&self, index: usize) -> Timeout {
        u64::try_from(self.values[index] as i32).map_or(Timeout::Never, |length| {
            Timeout::After(Duration::from_millis(length))
        })
    }

    fn descriptor(&self) -> i32 {
        self.values[0] as i32
    }

    fn polled(&self) -> Option<Awaited> {
        let count = self.values[1] as u32 as usize;
        if count > MAX_DESCRIPTORS {
            return None;
        }
        let entries = self.bytes(0, count * size_of::<libc::pollfd>())?;
        let descriptors = entries
            .chunks(size_of::<libc::pollfd>())
            .map(|entry| i32::from_ne_bytes([entry[0], entry[1], entry[2], entry[3]]));
        Some(Awaited::Descriptors(
            descriptors.filter(|descriptor| *descriptor >= 0).collect(),
        ))
    }

    fn selected(&self) -> Option<Awaited> {
        let count = self.values[0] as u32 as usize;
        if count > MAX_DESCRIPTORS {
            return None;
        }
        let mut descriptors = Vec::new();
        for set in (1..=3).filter(|set| self.values[*set] != 0) {
            let bits = self.bytes(set, count.div_ceil(8))?;
            descriptors.extend(
                (0..count)
                    .filter(|at| bits[at / 8] >> (at % 8) & 1 == 1)
                    .map(|at| at as i32),
            );
        }
        Some(Awaited::Descriptors(descriptors))
    }

    fn futex(&self) -> Option<(Awaited, Timeout)> {
        let has = |flag: i32| self.values[1] & flag as u64 != 0;
        let clock = if has(libc::FUTEX_CLOCK_REALTIME) {
            libc::CLOCK_REALTIME
        } else {
            libc::CLOCK_MONOTONIC
        };
        let timeout = match (self.values[1] & FUTEX_COMMAND) as i32 {
            libc::FUTEX_WAIT => self.timespec(3)?,
            libc::FUTEX_LOCK_PI => self.moment(3, libc::CLOCK_REALTIME)?,
            _ => self.moment(3, clock)?,
        };
        Some((
            Awaited::Lock {
                address: self.values[0],
                is_shared: !has(libc::FUTEX_PRIVATE_FLAG),
            },
            timeout,
        ))
    }

    fn read_as(&self, number: libc::c_long) -> Option<(Awaited, Timeout)> {
        let epoll = Awaited::Epoll(self.descriptor());
        Some(match number {
            _ if READS.contains(&number) => (
                Awaited::Descriptors(vec![self.descriptor()]),
                Timeout::Never,
            ),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => (self.polled()?, self.milliseconds(2)),
            libc::SYS_ppoll => (self.polled()?, self.timespec(2)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => (
                self.selected()?,
                self.time(4, Duration::from_micros, Timeout::After)?,
            ),
            libc::SYS_pselect6 => (self.selected()?, self.timespec(4)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => (epoll, self.milliseconds(3)),
            libc::SYS_epoll_pwait => (epoll, self.milliseconds(3)),
            libc::SYS_epoll_pwait2 => (epoll, self.timespec(3)?),
            libc::SYS_futex => self.futex()?,
            libc::SYS_nanosleep => (Awaited::Time, self.timespec(0)?),
            libc::SYS_clock_nanosleep if self.values[1] & libc::TIMER_ABSTIME as u64 != 0 => (
                Awaited::Time,
                self.moment(2, self.values[0] as libc::clockid_t)?,
            ),
            libc::SYS_clock_nanosleep => (Awaited::Time, self.timespec(2)?),
            libc::SYS_wait4 | libc::SYS_waitid => (Awaited::Child, Timeout::Never),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_pause => (Awaited::Signal, Timeout::Never),
            libc::SYS_rt_sigsuspend => (Awaited::Signal, Timeout::Never),
            // glibc's thread for POSIX timers waits for a signal of its own, which only they send.
            libc::SYS_rt_sigtimedwait if self.bytes(0, 8)? == (1u64 << 31).to_ne_bytes() => {
                (Awaited::Time, self.timespec(2)?)
            }
            libc::SYS_rt_sigtimedwait => (Awaited::Signal, self.timespec(2)?),
            libc::SYS_flock => (Awaited::Nothing, Timeout::Never),
            _ => return None,
        })
    }
}

impl Call {
    /// `None` if the system does not show it, as for a program that is not dumpable.
    pub fn of(process: Pid, thread: Pid) -> Option<Self> {
        let line = fs::read_to_string(format!("/proc/{process}/task/{thread}/syscall")).ok()?;
        let mut words = line.split_ascii_whitespace();
        let number: Option<libc::c_long> = words.next().and_then(|word| word.parse().ok());
        let values: Vec<_> = words
            .filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok())
            .collect();
        let read = match (number, values.as_slice()) {
            (Some(-1), _) => Some((Awaited::Nothing, Timeout::Never)),
            // A 32-bit program, whose stack lies low, has other numbers for its calls.
            (Some(number), &[a, b, c, d, e, f, stack, _]) if stack > u32::MAX.into() => Arguments {
                process,
                values: [a, b, c, d, e, f],
            }
            .read_as(number),
            _ => None,
        };
        let (awaited, timeout) = read.unwrap_or((Awaited::Unknown, Timeout::Never));
        Some(Self {
            awaited,
            timeout,
            is_read: number.is_some_and(|number| READS.contains(&number)),
        })
    }

    /// Those that it waits on.
    pub fn descriptors(&self, process: Pid) -> Option<Vec<i32>> {
        match &self.awaited {
            Awaited::Descriptors(descriptors) => Some(descriptors.clone()),
            Awaited::Epoll(set) => descriptors_in_set(process, *set),
            _ => None,
        }
    }

    /// Whether it ends by itself within `length`, at the latest.
    pub fn ends_within(&self, length: Duration) -> bool {
        match self.timeout {
            Timeout::Never => false,
            Timeout::After(timeout) => timeout <= length,
            Timeout::At(clock, time) => {
                let now = nix::time::ClockId::from_raw(clock)
                    .now()
                    .map(Duration::from);
                now.is_ok_and(|now| time <= now + length)
            }
        }
    }
}
