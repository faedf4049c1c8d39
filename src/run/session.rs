//! A running target joined to its screen: the one loop that reads, writes and waits.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::input::Pacing;
use super::trace::Trace;
use super::{Fault, launch};
use crate::process::{self, KILL_CONFIRMATION, Launch, Target, cleanup_mechanism};
use crate::results::{Category, Cleanup, Failure};
use crate::screen::{Masks, snapshot_text};
use crate::spec::{Action, Area, Spec};
use crate::terminal::{Frame, History, Terminal};
use crate::text::thousands;

const READ_BYTES: usize = 4_096;
/// How long output is read without a look at the screen, the clock or the process.
const READ_SLICE: Duration = Duration::from_millis(10);
const OPEN_UPDATE_SHOWN_AFTER: Duration = Duration::from_secs(1);
/// Answers beyond this are dropped: the target is asking without listening.
const MAX_UNREAD_REPLY_BYTES: usize = 2 << 20;
const INTERRUPT_GRACE: Duration = Duration::from_millis(150);
const KILL_REPEAT: Duration = Duration::from_millis(10);

#[derive(PartialEq, Eq)]
pub enum Waited {
    Held,
    /// The target has ended, and its last screen did not do.
    Ended,
    TimedOut,
}

pub struct Session {
    pub target: Target,
    pub terminal: Terminal,
    pub masks: Masks,
    pub frame: Rc<Frame>,
    /// Everything that the target wrote before this moment has reached `frame`.
    pub now: Instant,
    /// The latest change of the masked text, input or resize.
    pub changed_at: Instant,
    /// The latest output, input or resize.
    pub active_at: Instant,
    pub output_bytes: u64,
    pub trace: Option<Trace>,
    pub(super) outgoing: VecDeque<u8>,
    pub(super) pacing: Pacing,
    masked_text: String,
    open_update: Option<(u64, Instant)>,
    max_output_bytes: u64,
    pub(super) run_deadline: Instant,
}

impl Session {
    pub fn start(
        launch: &Launch,
        spec: &Spec,
        masks: Masks,
        run_deadline: Instant,
        traced: bool,
    ) -> Result<Self, Fault> {
        if process::is_cancelled() {
            return Err(Fault::cancelled());
        }
        let target = Target::spawn(launch).map_err(|error| launch::spawn_fault(launch, &error))?;
        let uses = |test: fn(&Action) -> bool| spec.steps.iter().any(|step| test(&step.action));
        let history = if uses(Action::reads_history) {
            History::InFrames
        } else if uses(|action| matches!(action, Action::Resize(_))) {
            History::Kept
        } else {
            History::Dropped
        };
        let mut terminal = Terminal::new(launch.size, history);
        let frame = terminal.frame();
        let now = Instant::now();
        Ok(Self {
            masked_text: snapshot_text(&masks.view(&frame, Area::default()), false),
            target,
            terminal,
            masks,
            frame,
            now,
            changed_at: now,
            active_at: now,
            output_bytes: 0,
            trace: traced.then(|| Trace::new(launch.size)),
            outgoing: VecDeque::new(),
            pacing: Pacing::default(),
            open_update: None,
            max_output_bytes: spec.max_output_bytes,
            run_deadline,
        })
    }

    /// The exit code, once the target has ended and all of its output is on the screen.
    pub fn ended(&self) -> Option<u32> {
        self.target.exit_code().filter(|_| self.target.is_drained())
    }

    /// Waits for one event, at most until `until`, and then takes in whatever has happened.
    pub fn pump(&mut self, until: Instant) -> Result<(), Fault> {
        let update_shown_at = self.open_update.map(|(_, since)| since + OPEN_UPDATE_SHOWN_AFTER);
        let wake_at = update_shown_at.map_or(until, |shown_at| shown_at.min(until)).min(self.run_deadline);
        if !process::is_cancelled() {
            self.target.wait(wake_at.saturating_duration_since(Instant::now()), !self.outgoing.is_empty());
        }
        self.now = Instant::now();
        let heard = self.read_output();
        if self.show_stuck_update() || heard {
            self.refresh();
        }
        self.note_escape_read();

        if process::is_cancelled() {
            Err(Fault::cancelled())
        } else if self.output_bytes > self.max_output_bytes {
            let limit = thousands(self.max_output_bytes);
            Err(Fault::new(Category::OutputLimit, format!("the target wrote more than max_output_bytes ({limit})")))
        } else if self.now >= self.run_deadline {
            Err(Fault::new(Category::RunTimeout, "the spec ran for longer than run_timeout_ms"))
        } else {
            Ok(())
        }
    }

    fn read_output(&mut self) -> bool {
        let before = self.output_bytes;
        let mut buffer = [0; READ_BYTES];
        while self.output_bytes <= self.max_output_bytes {
            self.write_outgoing();
            let count = self.target.read(&mut buffer);
            if count == 0 {
                break;
            }
            self.output_bytes += count as u64;
            self.terminal.feed(&buffer[..count]);
            self.trace.iter_mut().for_each(|trace| trace.output(&buffer[..count]));
            let replies = self.terminal.take_replies();
            if self.outgoing.len() < MAX_UNREAD_REPLY_BYTES {
                self.outgoing.extend(replies);
            }
            if self.now.elapsed() >= READ_SLICE {
                break;
            }
        }
        self.output_bytes > before
    }

    pub(super) fn write_outgoing(&mut self) {
        if !self.outgoing.is_empty() {
            let written = self.target.write(self.outgoing.make_contiguous());
            self.outgoing.drain(..written);
        }
    }

    /// Ends a synchronized update that the target has left open. True if it did.
    fn show_stuck_update(&mut self) -> bool {
        let known = self.open_update;
        self.open_update =
            self.terminal.open_update().map(|id| known.filter(|known| known.0 == id).unwrap_or((id, Instant::now())));
        let ended = self.ended().is_some();
        let stuck =
            self.open_update.take_if(|(_, since)| ended || self.now >= *since + OPEN_UPDATE_SHOWN_AFTER).is_some();
        if stuck {
            self.terminal.close_update();
            self.trace.iter_mut().for_each(|trace| trace.output(b"\x1b[?2026l"));
        }
        stuck
    }

    pub(super) fn refresh(&mut self) {
        self.active_at = Instant::now();
        self.frame = self.terminal.frame();
        let text = snapshot_text(&self.masks.view(&self.frame, Area::default()), false);
        if text != self.masked_text {
            self.masked_text = text;
            self.changed_at = self.active_at;
        }
    }

    pub fn wait_until(&mut self, deadline: Instant, mut holds: impl FnMut(&Self) -> bool) -> Result<Waited, Fault> {
        loop {
            if holds(self) {
                return Ok(Waited::Held);
            } else if self.ended().is_some() {
                return Ok(Waited::Ended);
            } else if self.now >= deadline {
                return Ok(Waited::TimedOut);
            }
            self.pump(deadline)?;
        }
    }

    /// The frame that best shows what the target was doing: not the blank one behind a full-screen program.
    pub fn telling_frame(&self) -> Rc<Frame> {
        self.terminal.last_alternate_frame().filter(|_| self.frame.is_blank()).unwrap_or_else(|| self.frame.clone())
    }

    /// Interrupts the target, kills what is left, and confirms that all of it is gone.
    pub fn stop(mut self) -> Cleanup {
        let mut cleanup =
            Cleanup { attempted: true, mechanism: Some(cleanup_mechanism().into()), ..Cleanup::default() };
        if self.target.has_processes() && self.target.exit_code().is_none() {
            self.target.write(b"\x03");
            self.discard_output_while_alive(Instant::now() + INTERRUPT_GRACE);
        }
        let deadline = Instant::now() + KILL_CONFIRMATION;
        while self.target.has_processes() && Instant::now() < deadline {
            cleanup.forced = true;
            self.target.kill_processes();
            self.discard_output_while_alive(Instant::now() + KILL_REPEAT);
        }
        cleanup.confirmed_exited = !self.target.has_processes();
        cleanup.graceful = !cleanup.forced;
        if !cleanup.confirmed_exited {
            let message = format!("a process of the target was still alive {KILL_CONFIRMATION:?} after being killed");
            cleanup.failure = Some(Failure::new(Category::CleanupFailure, message));
        }
        cleanup
    }

    /// A process cannot finish exiting while its output has nowhere to go.
    fn discard_output_while_alive(&mut self, until: Instant) {
        while let Some(left) = until.checked_duration_since(Instant::now()).filter(|_| self.target.has_processes()) {
            self.target.wait(left, false);
            self.target.read(&mut [0; READ_BYTES]);
        }
    }
}
