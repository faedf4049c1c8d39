//! Ending a target's processes.

use std::time::{Duration, Instant};

use super::clock::{Clock, Moment};
use crate::process::{self, Interest, KILL_CONFIRMATION, Target, cleanup_mechanism};
use crate::results::{Category, Cleanup, Failure};

const INTERRUPT_GRACE: Duration = Duration::from_millis(150);
const KILL_REPEAT: Duration = Duration::from_millis(10);
/// The waits here leave out time spent waiting for a CPU, but each ends after this much of the machine's time.
const LONGEST_WAIT: Duration = Duration::from_secs(12);
const LONGEST_GRACE_WHEN_CANCELLED: Duration = Duration::from_millis(500);

/// Interrupts the target, kills what is left, and confirms that all of it is gone.
pub fn stop(target: &mut Target, clock: &mut Clock) -> Cleanup {
    let mut cleanup = Cleanup { attempted: true, mechanism: Some(cleanup_mechanism().into()), ..Cleanup::default() };
    if target.has_processes() && target.exit_code().is_none() {
        target.write(b"\x03");
        let started = Instant::now();
        let grace_end = clock.read(started) + INTERRUPT_GRACE;
        let longest = || if process::is_cancelled() { LONGEST_GRACE_WHEN_CANCELLED } else { LONGEST_WAIT };
        while target.has_processes() && started.elapsed() < longest() && wait_for_end(target, clock, grace_end) {}
    }
    let started = Instant::now();
    let kill_end = clock.read(started) + KILL_CONFIRMATION;
    let longest = || if process::is_cancelled() { KILL_CONFIRMATION } else { LONGEST_WAIT };
    while target.has_processes() && started.elapsed() < longest() {
        cleanup.forced = true;
        target.kill_processes();
        if !wait_for_end(target, clock, kill_end) {
            break;
        }
    }
    cleanup.confirmed_exited = !target.has_processes();
    cleanup.graceful = !cleanup.forced;
    if !cleanup.confirmed_exited {
        let message = format!("a process of the target was still alive {KILL_CONFIRMATION:?} after being killed");
        cleanup.failure = Some(Failure::new(Category::CleanupFailure, message));
    }
    cleanup
}

/// Waits a moment for a process to end. False once it is `until`.
fn wait_for_end(target: &mut Target, clock: &mut Clock, until: Moment) -> bool {
    target.wait(clock.longest_sleep(Instant::now(), until).min(KILL_REPEAT), Interest::Output);
    // A process cannot finish exiting while its output has nowhere to go.
    target.read(&mut [0; 4_096]);
    let wall = Instant::now();
    if clock.needs_look(wall, until) {
        clock.look(wall, target.usage());
    }
    clock.read(wall) < until
}
