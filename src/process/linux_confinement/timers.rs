//! The timers that confined programs have set. Those of other programs show nowhere.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use libc::*;

use super::caller::{Caller, field_of};

#[cfg(target_arch = "x86_64")]
pub const CALLS: [c_long; 4] = [
    SYS_setitimer,
    SYS_timer_settime,
    SYS_timer_delete,
    SYS_alarm,
];
#[cfg(not(target_arch = "x86_64"))]
pub const CALLS: [c_long; 3] = [SYS_setitimer, SYS_timer_settime, SYS_timer_delete];

/// A signal may still be on its way this long after its time.
const DELIVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Timer {
    /// At the earliest.
    Once(Instant),
    AnyTime,
}

/// By their process, and their id if they have one.
#[derive(Default)]
pub struct Timers(HashMap<(Option<String>, Option<u64>), Timer>);

/// `setting` points to an interval and a first time, each in seconds and in `unit`.
fn timer_in(
    caller: Caller,
    setting: u64,
    unit: fn(u64) -> Duration,
    is_relative: bool,
) -> Option<Timer> {
    let length = |offset: u64| {
        Some(
            Duration::from_secs(caller.number(setting + offset)?)
                .saturating_add(unit(caller.number(setting + offset + 8)?)),
        )
    };
    match (length(0), length(16)) {
        (_, Some(Duration::ZERO)) => None,
        (Some(Duration::ZERO), Some(first)) if is_relative => {
            Instant::now().checked_add(first).map(Timer::Once)
        }
        _ => Some(Timer::AnyTime),
    }
}

impl Timers {
    #[allow(non_upper_case_globals, reason = "they are libc's names")]
    pub fn note(&mut self, caller: Caller, call: c_long, arguments: [u64; 6]) {
        let (id, timer) = match call {
            // The others count CPU time, of which a sleeping program gets none.
            SYS_setitimer if arguments[0] as i32 != ITIMER_REAL => return,
            SYS_setitimer => (
                None,
                timer_in(caller, arguments[1], Duration::from_micros, true),
            ),
            SYS_timer_settime => (
                Some(arguments[0]),
                timer_in(
                    caller,
                    arguments[2],
                    Duration::from_nanos,
                    arguments[1] as i32 == 0,
                ),
            ),
            SYS_timer_delete => (Some(arguments[0]), None),
            _ if arguments[0] as u32 == 0 => (None, None),
            _ => (
                None,
                Some(Timer::Once(
                    Instant::now() + Duration::from_secs((arguments[0] as u32).into()),
                )),
            ),
        };
        self.0
            .retain(|_, timer| !matches!(timer, Timer::Once(end) if end.elapsed() > DELIVERY));
        let key = (field_of(&format!("/proc/{}/status", caller.0), "Tgid"), id);
        match timer {
            Some(timer) => self.0.insert(key, timer),
            None => self.0.remove(&key),
        };
    }

    pub fn time_to_next(&self, now: Instant) -> Duration {
        let time_left = |timer: &Timer| match *timer {
            Timer::Once(end) if now > end + DELIVERY => Duration::MAX,
            Timer::Once(end) => end.saturating_duration_since(now),
            Timer::AnyTime => Duration::ZERO,
        };
        self.0
            .values()
            .map(time_left)
            .min()
            .unwrap_or(Duration::MAX)
    }
}
