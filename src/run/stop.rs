//! Ending a target's processes.

use std::time::{Duration, Instant};

use crate::process::{Interest, KILL_CONFIRMATION, Target, cleanup_mechanism};
use crate::results::{Category, Cleanup, Failure};

const INTERRUPT_GRACE: Duration = Duration::from_millis(150);
const KILL_REPEAT: Duration = Duration::from_millis(10);

/// Interrupts the target, kills what is left, and confirms that all of it is gone.
pub fn stop(target: &mut Target) -> Cleanup {
    let mut cleanup = Cleanup { attempted: true, mechanism: Some(cleanup_mechanism().into()), ..Cleanup::default() };
    if target.has_processes() && target.exit_code().is_none() {
        target.write(b"\x03");
        discard_output_while_alive(target, Instant::now() + INTERRUPT_GRACE);
    }
    let deadline = Instant::now() + KILL_CONFIRMATION;
    while target.has_processes() && Instant::now() < deadline {
        cleanup.forced = true;
        target.kill_processes();
        discard_output_while_alive(target, Instant::now() + KILL_REPEAT);
    }
    cleanup.confirmed_exited = !target.has_processes();
    cleanup.graceful = !cleanup.forced;
    if !cleanup.confirmed_exited {
        let message = format!("a process of the target was still alive {KILL_CONFIRMATION:?} after being killed");
        cleanup.failure = Some(Failure::new(Category::CleanupFailure, message));
    }
    cleanup
}

/// A process cannot finish exiting while its output has nowhere to go.
fn discard_output_while_alive(target: &mut Target, until: Instant) {
    while target.has_processes() && Instant::now() < until {
        target.wait(until.saturating_duration_since(Instant::now()), Interest::Output);
        target.read(&mut [0; 4_096]);
    }
}
