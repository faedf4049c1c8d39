//! Ending all of a spec's processes.

use std::time::{Duration, Instant};

use super::Session;
use crate::process::{self, KILL_CONFIRMATION, cleanup_mechanism};
use crate::results::{Category, Cleanup, Failure};
use crate::run::waits::Moment;

const INTERRUPT_GRACE: Duration = Duration::from_millis(150);
const KILL_REPEAT: Duration = Duration::from_millis(10);
/// The waits here leave out time spent waiting for a CPU, but each ends after this much of the machine's time.
const LONGEST_WAIT: Duration = Duration::from_secs(12);
const LONGEST_GRACE_WHEN_CANCELLED: Duration = Duration::from_millis(500);

struct Allowance {
    until: Moment,
    started: Instant,
    longest_when_cancelled: Duration,
}

impl Session {
    /// Ends the programs of all terminals, and leaves commands and services running.
    pub fn stop_programs(&mut self) {
        let has_any = |session: &mut Self| {
            session
                .retired
                .iter()
                .any(|program| session.tree.target_has_processes(program.id))
        };
        self.tree.release_terminals();
        self.shortcut.note_change();
        if self.interrupt_programs() {
            let grace = self.allow(INTERRUPT_GRACE, LONGEST_GRACE_WHEN_CANCELLED);
            while self.is_still_waiting(&grace) && has_any(self) && self.may_end_within(&grace) {
                self.wait_for_an_end(&grace);
            }
        }
        let confirmation = self.allow(KILL_CONFIRMATION, LONGEST_GRACE_WHEN_CANCELLED);
        while self.is_still_waiting(&confirmation) && has_any(self) {
            self.has_killed = true;
            self.retired
                .iter()
                .for_each(|program| self.tree.kill_target(program.id));
            self.wait_for_an_end(&confirmation);
        }
    }

    /// Interrupts the programs and the helpers, kills what is left, and confirms that all of it is gone.
    pub fn stop(mut self) -> Cleanup {
        if !self.tree.has_started_any() {
            return Cleanup::default();
        }
        let mut cleanup = Cleanup {
            attempted: true,
            forced: self.has_killed,
            mechanism: Some(cleanup_mechanism().into()),
            ..Cleanup::default()
        };
        self.tree.release_terminals();
        self.shortcut.note_change();
        if self.tree.has_processes() && self.interrupt() {
            let grace = self.allow(INTERRUPT_GRACE, LONGEST_GRACE_WHEN_CANCELLED);
            while self.is_still_waiting(&grace) && self.may_end_within(&grace) {
                self.wait_for_an_end(&grace);
            }
        }
        let confirmation = self.allow(KILL_CONFIRMATION, KILL_CONFIRMATION);
        while self.is_still_waiting(&confirmation) {
            cleanup.forced = true;
            self.tree.kill_processes();
            self.wait_for_an_end(&confirmation);
        }
        cleanup.confirmed_exited = !self.tree.has_processes();
        cleanup.graceful = !cleanup.forced;
        if !cleanup.confirmed_exited {
            let message = format!(
                "a process of the target was still alive {KILL_CONFIRMATION:?} after being killed"
            );
            cleanup.failure = Some(Failure::new(Category::CleanupFailure, message));
        }
        cleanup
    }

    /// False if there was nothing to interrupt.
    fn interrupt(&mut self) -> bool {
        let mut has_interrupted = self.interrupt_programs();
        for helper in &self.helpers {
            has_interrupted |= self.tree.interrupt(helper.id);
        }
        has_interrupted
    }

    fn interrupt_programs(&mut self) -> bool {
        let mut has_interrupted = false;
        for mut program in self
            .terminals
            .iter_mut()
            .filter_map(|terminal| terminal.program.take())
        {
            if self.tree.exit_status(program.id).is_none() && !program.is_hung_up {
                program.pty.write(b"\x03");
                has_interrupted = true;
            }
            if self.tree.is_stopped(program.id) {
                let _ = self.tree.resume(program.id);
            }
            program.outbox = Default::default();
            self.retired.push(program);
        }
        has_interrupted
    }

    fn allow(&self, length: Duration, longest_when_cancelled: Duration) -> Allowance {
        Allowance {
            until: self.real_now() + length,
            started: Instant::now(),
            longest_when_cancelled,
        }
    }

    fn is_still_waiting(&mut self, allowance: &Allowance) -> bool {
        let longest = if process::is_cancelled() {
            allowance.longest_when_cancelled
        } else {
            LONGEST_WAIT
        };
        self.tree.release_terminals();
        self.tree.has_processes()
            && self.seen_until < allowance.until
            && allowance.started.elapsed() < longest
    }

    /// False if the programs have taken the interrupt, and only wait for more input.
    fn may_end_within(&mut self, grace: &Allowance) -> bool {
        !self.rests_until(grace.until)
    }

    fn wait_for_an_end(&mut self, allowance: &Allowance) {
        self.sleep(allowance.until, KILL_REPEAT);
        self.exchange_in_background();
    }
}
