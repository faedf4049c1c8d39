//! A running target joined to its screen. [`Session::wait`] is the one loop that reads, writes and waits: it feeds
//! the rules in `waits` with the time from a `Clock` and with what the `Display` shows.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::clock::{Clock, Moment};
use super::display::Display;
use super::outbox::Outbox;
use super::trace::Trace;
use super::waits::{Condition, Deadline, Linger, Next, Pacing, Reader, Waited};
use super::{RunError, launch, stop};
use crate::process::{self, Interest, Launch, LineDiscipline, Target};
use crate::results::{Category, Cleanup};
use crate::spec::Spec;
use crate::terminal::{Frame, Modes, Size, Terminal};
use crate::text::thousands;

const READ_BYTES: usize = 4_096;
/// How long output is read without a look at the screen, the clock or the process.
const READ_SLICE: Duration = Duration::from_millis(10);
/// More than a terminal buffers. Having read this much, a slice has all that was written before it began.
const BUFFERED_BYTES: u64 = 32 << 10;
/// For output that is slow to draw.
const LONGEST_READ_SLICE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
enum Stage {
    Running,
    /// The target has exited, and its descendants may still write.
    Lingering(Linger),
    ReadingLastOutput,
    Ended,
}

pub struct Session {
    target: Target,
    display: Display,
    outbox: Outbox,
    pacing: Pacing,
    clock: Clock,
    /// Everything that the target wrote before this moment has reached the display.
    seen_until: Moment,
    stage: Stage,
    /// What the target and its descendants had written when it exited, if it has left any.
    own_output_bytes: Option<u64>,
    settle_window: Duration,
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
            display: Display::new(Terminal::new(Default::default(), launch.size, spec.history()), trace),
            outbox: Outbox::default(),
            pacing: Pacing::default(),
            clock: Clock::new(Instant::now()),
            seen_until: Moment::START,
            stage: Stage::Running,
            own_output_bytes: None,
            settle_window: spec.settle,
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
        matches!(self.stage, Stage::Ended)
    }

    /// Stops waiting for descendants of a target that has exited. What they have written is still read.
    pub fn stop_lingering(&mut self) {
        if matches!(self.stage, Stage::Lingering(_)) {
            self.target.close_output();
            self.stage = Stage::ReadingLastOutput;
        }
    }

    pub fn starved_for(&self) -> Duration {
        self.clock.starved_for()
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
        let until = [self.display.update_shown_at(), self.linger_end()].into_iter().flatten().fold(until, Moment::min);
        if !process::is_cancelled() {
            let interest = if self.outbox.waiting_bytes() > 0 { Interest::OutputOrRoom } else { Interest::Output };
            let sleep = self.clock.longest_sleep(Instant::now(), until);
            self.target.wait(sleep.min(longest_pause).min(self.left_of_run()), interest);
        }
        let wall = Instant::now();
        if self.clock.needs_look(wall, until) {
            self.clock.look(wall, self.target.usage());
        }
        self.seen_until = self.clock.read(wall);
        self.read_output();
        self.display.refresh(self.now());
        self.follow_ending();
        if self.has_ended() {
            self.display.show_open_update();
            self.display.refresh(self.now());
        }
        if self.pacing.has_unread_escape() && !self.has_unread_input() {
            self.pacing.note_escape_read(self.now());
        }
        self.check_limits()
    }

    fn left_of_run(&self) -> Duration {
        self.run_deadline.saturating_duration_since(Instant::now())
    }

    fn read_output(&mut self) {
        let started = Instant::now();
        let bytes_before = self.output_bytes();
        let mut buffer = [0; READ_BYTES];
        while !self.has_passed_output_limit() {
            self.outbox.write_to(&mut self.target);
            let count = self.target.read(&mut buffer);
            if count == 0 {
                return;
            }
            self.clock.expect_activity();
            let run_deadline = self.run_deadline;
            let keep_going = || Instant::now() < run_deadline && !process::is_cancelled();
            self.outbox.add_replies(self.display.feed(&buffer[..count], keep_going));
            let has_caught_up = self.output_bytes() - bytes_before >= BUFFERED_BYTES;
            if started.elapsed() >= if has_caught_up { READ_SLICE } else { LONGEST_READ_SLICE } {
                return;
            }
        }
    }

    fn linger_end(&self) -> Option<Moment> {
        match self.stage {
            Stage::Lingering(linger) => Some(linger.ends_at(self.display.active_at())),
            Stage::Running | Stage::ReadingLastOutput | Stage::Ended => None,
        }
    }

    fn follow_ending(&mut self) {
        if matches!(self.stage, Stage::Running) && self.target.is_drained() {
            self.stage = Stage::Lingering(Linger::new(self.now(), self.settle_window, self.left_of_run()));
            if self.target.has_processes() {
                self.own_output_bytes = Some(self.output_bytes());
                self.target.resume_output();
            }
        }
        if let Some(linger_end) = self.linger_end() {
            let is_over = self.seen_until >= linger_end;
            let is_flooding = self.output_bytes() > self.max_output_bytes;
            if is_over || is_flooding || !self.target.has_processes() {
                self.stop_lingering();
            }
        }
        if matches!(self.stage, Stage::ReadingLastOutput) && self.target.is_drained() {
            self.stage = Stage::Ended;
        }
    }

    /// What descendants write after the exit is cut off at the limit, and fails nothing.
    fn has_passed_output_limit(&self) -> bool {
        self.own_output_bytes.unwrap_or(self.output_bytes()) > self.max_output_bytes
    }

    fn check_limits(&self) -> Result<(), RunError> {
        if process::is_cancelled() {
            Err(RunError::cancelled())
        } else if self.has_passed_output_limit() {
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
        self.wait(|session, now| {
            if session.exit_code().is_some() {
                return Next::Done(());
            }
            let mut pacing = session.pacing;
            let next = pacing.observe(now, deadline.at, || session.reader());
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

    fn note_input(&mut self) {
        self.clock.expect_activity();
        self.display.note_input(self.now());
    }

    pub fn send(&mut self, input: &[u8], deadline: Deadline) -> Result<(), RunError> {
        self.note_input();
        if input.contains(&b'\r') || input.contains(&b'\n') {
            let is_echoed = self.line_discipline().is_some_and(|discipline| discipline.echo);
            self.display.note_submitted(is_echoed.then_some(input));
        }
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
        self.note_input();
        self.target.signal(name).map_err(|error| RunError::internal("cannot send the signal", error))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), RunError> {
        self.target.resize(size).map_err(|error| RunError::internal("cannot resize the terminal", error))?;
        self.note_input();
        self.display.resize(size);
        Ok(())
    }

    pub fn stop(mut self) -> Cleanup {
        stop::stop(&mut self.target, &mut self.clock)
    }
}
