//! A running target joined to its screen. [`Session::wait`] is the one loop that reads, writes and waits: it feeds
//! the rules in `waits` with the time from a `Clock` and with what the `Display` shows.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::clock::{Clock, Moment};
use super::display::Display;
use super::outbox::Outbox;
use super::trace::Trace;
use super::waits::{Condition, Deadline, Next, Pacing, Reader, Waited};
use super::{RunError, launch, stop};
use crate::process::{self, Interest, Launch, LineDiscipline, Target};
use crate::results::{Category, Cleanup};
use crate::spec::Spec;
use crate::terminal::{Frame, Modes, Size, Terminal};
use crate::text::thousands;

const READ_BYTES: usize = 4_096;
/// How long output is read without a look at the screen, the clock or the process.
const READ_SLICE: Duration = Duration::from_millis(10);

pub struct Session {
    target: Target,
    display: Display,
    outbox: Outbox,
    pacing: Pacing,
    clock: Clock,
    /// Everything that the target wrote before this moment has reached the display.
    seen_until: Moment,
    max_output_bytes: u64,
    run_deadline: Instant,
}

impl Session {
    pub fn start(launch: &Launch, spec: &Spec, run_deadline: Instant, trace: Option<Trace>) -> Result<Self, RunError> {
        if process::is_cancelled() {
            return Err(RunError::cancelled());
        }
        Ok(Self {
            target: Target::spawn(launch).map_err(|error| launch::spawn_error(launch, &error))?,
            display: Display::new(Terminal::new(launch.size, spec.history()), trace),
            outbox: Outbox::default(),
            pacing: Pacing::default(),
            clock: Clock::new(Instant::now()),
            seen_until: Moment::START,
            max_output_bytes: spec.max_output_bytes,
            run_deadline,
        })
    }

    pub fn now(&self) -> Moment {
        self.clock.read(Instant::now())
    }

    pub fn deadline_in(&self, length: Duration) -> Deadline {
        Deadline::new(self.now(), length)
    }

    pub fn extend_run(&mut self, length: Duration) {
        self.run_deadline += length;
    }

    pub fn display(&self) -> &Display {
        &self.display
    }

    pub fn frame(&self) -> &Rc<Frame> {
        self.display.frame()
    }

    pub fn modes(&self) -> Modes {
        self.display.terminal().modes()
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        self.target.line_discipline()
    }

    pub fn output_bytes(&self) -> u64 {
        self.display.output_bytes()
    }

    pub fn lost_input(&self) -> Option<String> {
        self.outbox.lost_input()
    }

    /// Known as soon as the target has exited, when some of its output may still be on its way.
    pub fn exit_code(&self) -> Option<u32> {
        self.target.exit_code()
    }

    /// The target has exited and all of its output is on the screen.
    pub fn has_ended(&self) -> bool {
        self.target.is_drained()
    }

    pub fn has_processes(&mut self) -> bool {
        self.target.has_processes()
    }

    pub fn mark(&mut self, label: impl std::fmt::Display) {
        self.display.mark(label);
    }

    pub fn finish_trace(&mut self) -> Option<String> {
        self.display.finish_trace()
    }

    /// Takes in events until `rule` is done. It is given the moment up to which all output is on the screen.
    pub fn wait<T>(&mut self, mut rule: impl FnMut(&mut Self, Moment) -> Next<T>) -> Result<T, RunError> {
        loop {
            match rule(self, self.seen_until) {
                Next::Done(result) => return Ok(result),
                Next::WakeAt(moment) => self.take_events(moment, Duration::MAX)?,
                Next::LookAgain { after, by } => self.take_events(by, after)?,
            }
        }
    }

    pub fn wait_until(&mut self, deadline: Deadline, mut holds: impl FnMut(&Self) -> bool) -> Result<Waited, RunError> {
        self.wait(|session, now| {
            deadline.observe(Condition { now, holds: holds(session), is_final: session.has_ended() })
        })
    }

    /// Sleeps until the first event, `until` or the end of `longest_pause`, and takes in whatever has happened.
    fn take_events(&mut self, until: Moment, longest_pause: Duration) -> Result<(), RunError> {
        let until = self.display.update_shown_at().map_or(until, |shown_at| shown_at.min(until));
        let left_of_run = self.run_deadline.saturating_duration_since(Instant::now());
        if !process::is_cancelled() {
            let interest = if self.outbox.waiting_bytes() > 0 { Interest::OutputOrRoom } else { Interest::Output };
            self.target.wait(until.since(self.now()).min(longest_pause).min(left_of_run), interest);
        }
        self.seen_until = self.now();
        self.read_output();
        if self.has_ended() {
            self.display.show_open_update();
        }
        self.display.refresh(self.now());
        if self.pacing.has_unread_escape() && !self.has_unread_input() {
            self.pacing.note_escape_read(self.now());
        }
        self.check_limits()
    }

    fn read_output(&mut self) {
        let started = Instant::now();
        let mut buffer = [0; READ_BYTES];
        while self.output_bytes() <= self.max_output_bytes && started.elapsed() < READ_SLICE {
            self.outbox.write_to(&mut self.target);
            let count = self.target.read(&mut buffer);
            if count == 0 {
                break;
            }
            self.outbox.add_replies(self.display.feed(&buffer[..count]));
        }
    }

    fn check_limits(&self) -> Result<(), RunError> {
        if process::is_cancelled() {
            Err(RunError::cancelled())
        } else if self.output_bytes() > self.max_output_bytes {
            let limit = thousands(self.max_output_bytes);
            Err(RunError::new(Category::OutputLimit, format!("the target wrote more than max_output_bytes ({limit})")))
        } else if Instant::now() >= self.run_deadline {
            Err(RunError::new(Category::RunTimeout, "the spec ran for longer than run_timeout_ms"))
        } else {
            Ok(())
        }
    }

    fn has_unread_input(&self) -> bool {
        self.outbox.waiting_bytes() > 0 || self.target.has_unread_input() == Some(true)
    }

    fn reader(&self) -> Reader {
        if self.has_unread_input() {
            return Reader::Busy;
        }
        match self.target.is_busy() {
            Some(true) => Reader::Busy,
            Some(false) => Reader::Blocked,
            None => Reader::Unknown { quiet_since: self.display.active_at() },
        }
    }

    /// Waits until the target is ready for input, or has had its chance to be.
    pub fn pace(&mut self, deadline: Deadline) -> Result<(), RunError> {
        self.wait(|session, _| {
            if session.exit_code().is_some() {
                return Next::Done(());
            }
            let mut pacing = session.pacing;
            let next = pacing.observe(session.now(), deadline.at, || session.reader());
            session.pacing = pacing;
            next
        })?;
        self.require_alive(deadline)
    }

    fn require_alive(&mut self, deadline: Deadline) -> Result<(), RunError> {
        let Some(code) = self.exit_code() else { return Ok(()) };
        // Its last output belongs in the evidence.
        self.wait_until(deadline, Self::has_ended)?;
        let message = format!("the target exited with code {code} and cannot take input");
        Err(RunError::new(Category::UnexpectedExit, message))
    }

    pub fn send(&mut self, input: &[u8], deadline: Deadline) -> Result<(), RunError> {
        self.display.note_input(self.now());
        self.outbox.add_input(input, &self.target);
        self.outbox.write_to(&mut self.target);
        if self.wait_until(deadline, |session| session.outbox.waiting_bytes() == 0)? != Waited::Held {
            self.require_alive(deadline)?;
            let unsent = thousands(self.outbox.waiting_bytes());
            let message = format!("the target stopped reading its input, with {unsent} bytes still to send");
            return Err(RunError::new(Category::AssertionTimeout, message));
        }
        if input.ends_with(b"\x1b") {
            self.pacing.note_escape_sent();
        }
        Ok(())
    }

    pub fn signal(&mut self, name: &str) -> Result<(), RunError> {
        self.display.note_input(self.now());
        self.target.signal(name).map_err(|error| RunError::internal("cannot send the signal", error))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), RunError> {
        self.target.resize(size).map_err(|error| RunError::internal("cannot resize the terminal", error))?;
        self.display.resize(size, self.now());
        Ok(())
    }

    pub fn stop(mut self) -> Cleanup {
        stop::stop(&mut self.target)
    }
}
