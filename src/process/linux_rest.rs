//! For how long nothing in the process tree can act, unless it gets input. In any doubt, the answer is `None`.
//!
//! That every thread sleeps proves nothing. Each must sleep in a call that only the tree itself, or a known time, can end.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::time::ClockId;
use rustix::process::Pid;

use super::calls::{Awaited, Call, Timeout};
use super::sources::{Peers, Sources};
use super::threads::{Doing, TICK, Thread};
use crate::process::Supervision;

/// When a thread was last looked at, what showed which call it was in, and when that call began at the earliest.
struct Sleep {
    seen_at: Instant,
    marks: (Call, String),
    began_after: Instant,
}

#[derive(Default)]
pub struct RestWatch {
    sleeps: HashMap<Pid, Sleep>,
    peers: Peers,
}

/// Differs between two looks if the thread has run in between.
fn mark_of(thread: &Thread) -> Option<(Pid, Duration)> {
    let is_asleep =
        matches!(thread.stat.as_ref()?.state, b'S' | b'Z') && thread.doing() == Doing::Sleeps;
    Some((thread.id, thread.scheduled().filter(|_| is_asleep)?.cpu))
}

fn time_on(clock: libc::clockid_t) -> Option<Duration> {
    let is_steady = [
        libc::CLOCK_MONOTONIC,
        libc::CLOCK_REALTIME,
        libc::CLOCK_BOOTTIME,
    ]
    .contains(&clock);
    if is_steady {
        ClockId::from_raw(clock).now().ok().map(Duration::from)
    } else {
        None
    }
}

/// Go catches every signal, but its runtime has timers of another kind.
fn is_written_in_go(process: Pid) -> bool {
    const NOTE_OF_GO: &[u8] = b"\x04\0\0\0Go\0\0";
    let mut start = Vec::new();
    let read = File::open(format!("/proc/{process}/exe"))
        .and_then(|program| program.take(8 << 10).read_to_end(&mut start));
    read.is_ok() && memchr::memmem::find(&start, NOTE_OF_GO).is_some()
}

/// Nothing shows `alarm` and `setitimer`, nor when a POSIX timer ends.
fn may_have_unseen_timer(process: &Thread) -> bool {
    let awaits_alarm = process
        .stat
        .as_ref()
        .is_none_or(|stat| stat.handles(libc::SIGALRM))
        && !is_written_in_go(process.id);
    awaits_alarm
        || !fs::read(format!("/proc/{}/timers", process.id)).is_ok_and(|timers| timers.is_empty())
}

/// Another process can wake a lock only in memory that they share.
fn is_in_private_memory(process: Pid, address: u64) -> bool {
    let is_its_mapping = |line: &str| {
        let (start, rest) = line.split_once('-')?;
        let (end, rights) = rest.split_once(' ')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        range
            .contains(&address)
            .then(|| rights.as_bytes().get(3) == Some(&b'p'))
    };
    let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    String::from_utf8_lossy(&maps)
        .lines()
        .find_map(is_its_mapping)
        == Some(true)
}

impl RestWatch {
    /// A timeout counts from the start of its call, which shows only in what has changed since an earlier look.
    fn began_after(
        &mut self,
        thread: &Thread,
        call: &Call,
        cpu: Duration,
        now: Instant,
    ) -> Option<Instant> {
        // A wait on descriptors can wake and go on inside the kernel. Only a read or a write shows that it has ended.
        let progress = match call.awaited {
            Awaited::Descriptors(_) | Awaited::Epoll(_) => {
                fs::read_to_string(format!("/proc/{}/task/{}/io", thread.process, thread.id))
                    .unwrap_or_default()
            }
            _ => cpu.as_nanos().to_string(),
        };
        let marks = (call.clone(), progress);
        let began_after = match self.sleeps.get(&thread.id) {
            Some(earlier) if earlier.marks == marks => earlier.began_after,
            Some(earlier) => earlier.seen_at,
            None => now.checked_sub(
                time_on(libc::CLOCK_BOOTTIME)?
                    .saturating_sub(TICK.mul_f64(thread.stat.as_ref()?.started_at_tick as f64)),
            )?,
        };
        self.sleeps.insert(
            thread.id,
            Sleep {
                seen_at: now,
                marks,
                began_after,
            },
        );
        Some(began_after)
    }

    fn time_left(
        &mut self,
        thread: &Thread,
        call: &Call,
        cpu: Duration,
        now: Instant,
    ) -> Option<Duration> {
        match call.timeout {
            Timeout::Never => {
                self.sleeps.insert(
                    thread.id,
                    Sleep {
                        seen_at: now,
                        marks: (call.clone(), String::new()),
                        began_after: now,
                    },
                );
                Some(Duration::MAX)
            }
            Timeout::At(clock, end) => end.checked_sub(time_on(clock)?),
            Timeout::After(length) => {
                length.checked_sub(now - self.began_after(thread, call, cpu, now)?)
            }
        }
    }

    /// Counted from the call. Some thread must wait for one of the `terminals`. An answer below `least` is of no use.
    pub fn time_at_rest(
        &mut self,
        terminals: &[&Path],
        own_directory: Option<&Path>,
        supervision: &Supervision,
        least: Duration,
    ) -> Option<Duration> {
        let (now, mut shortest, mut sleepers) = (Instant::now(), Duration::MAX, Vec::new());
        // Without a subreaper, a daemon could be anywhere.
        let mut marks = super::IS_SUBREAPER.then(Vec::new)?;
        for thread in super::all_threads() {
            let (id, cpu) = mark_of(&thread)?;
            marks.push((id, cpu));
            if thread.stat.as_ref()?.state != b'Z' {
                let call = Call::of(thread.process, id)?;
                shortest = shortest.min(
                    self.time_left(&thread, &call, cpu, now)
                        .filter(|left| *left >= least)?,
                );
                sleepers.push((thread, call));
            }
        }
        self.sleeps
            .retain(|id, _| marks.iter().any(|(own, _)| own == id));

        let processes = || {
            sleepers
                .iter()
                .map(|(thread, _)| thread)
                .filter(|thread| thread.id == thread.process)
        };
        if processes().any(|process| {
            may_have_unseen_timer(process) && !supervision.sees_timers_of(process.id)
        }) {
            return None;
        }
        let mut sources = Sources::of(processes(), terminals, own_directory, &mut self.peers)?;
        for (thread, call) in &sleepers {
            shortest = shortest.min(match call.awaited {
                Awaited::Descriptors(_) | Awaited::Epoll(_) => {
                    sources.time_of_silence(thread, call)?
                }
                Awaited::Lock {
                    address,
                    is_shared: true,
                } if !is_in_private_memory(thread.process, address) => return None,
                Awaited::Lock { .. } | Awaited::Child | Awaited::Time => Duration::MAX,
                Awaited::Signal | Awaited::Nothing | Awaited::Unknown => return None,
            });
        }
        shortest = shortest.min(supervision.time_to_next_timer(now));
        // One look is no snapshot, so a second must show that no thread has run meanwhile.
        let is_unchanged = super::all_threads()
            .map(|thread| mark_of(&thread))
            .eq(marks.into_iter().map(Some));
        (sources.has_awaited_terminal && is_unchanged).then_some(shortest)
    }
}
