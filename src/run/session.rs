//! A spec's processes joined to its screen. [`Session::wait`] is the one loop that reads, writes and waits: it feeds
//! the rules in `waits` with the time from a `Clock` and with what the `Display` shows.

mod input;
mod stop;

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::clock::{Clock, Moment};
use super::display::Display;
use super::helper::{Helper, Kind};
use super::marks::Marks;
use super::program::{Limits, Piping, Program};
use super::waits::{Condition, Deadline, Next, Pacing, Waited};
use super::{RunError, launch};
use crate::process::{self, Launch, LineDiscipline, Tree, Watch};
use crate::results::Category;
use crate::spec::Spec;
use crate::terminal::{Frame, Modes};
use crate::text::thousands;
pub use input::Sending;

const LAST_OUTPUT_LOOK: Duration = Duration::from_millis(1);

pub struct Session {
    /// First, so that after a panic too the processes die before their terminals close: an end of file could answer
    /// a prompt.
    tree: Tree,
    program: Option<Program>,
    /// Earlier launches that have left processes behind.
    retired: Vec<Program>,
    helpers: Vec<Helper>,
    display: Display,
    pacing: Pacing,
    clock: Clock,
    /// Everything that was written before this moment has been read.
    seen_until: Moment,
    limits: Limits,
}

impl Session {
    pub fn new(spec: &Spec, run_deadline: Instant, marks: Marks) -> Self {
        Self {
            tree: Tree::default(),
            program: None,
            retired: Vec::new(),
            helpers: Vec::new(),
            display: Display::new(spec, marks),
            pacing: Pacing::default(),
            clock: Clock::new(Instant::now()),
            seen_until: Moment::START,
            limits: Limits {
                max_output_bytes: spec.max_output_bytes,
                run_deadline,
                settle_window: spec.settle,
                least_key_delay: Duration::ZERO,
            },
        }
    }

    /// Starts a target on a blank terminal. Any earlier one has ended.
    pub fn launch(&mut self, launch: &Launch, piping: Piping) -> Result<(), RunError> {
        self.check_limits()?;
        if let Some(mut earlier) = self.program.take() {
            self.display.clear();
            if self.tree.target_has_processes() {
                earlier.pty.resume_output();
                self.retired.push(earlier);
            }
        }
        let started = Program::start(&mut self.tree, launch, self.display.frame().size, piping);
        self.program = Some(started.map_err(|error| launch::spawn_error(launch, &error))?);
        self.pacing = Pacing::default();
        self.clock.expect_activity();
        self.display.note_launch(self.now());
        Ok(())
    }

    /// The new helper is the last of [`Self::helpers`].
    pub fn start_helper(
        &mut self,
        start: impl FnOnce(&mut Tree) -> io::Result<Helper>,
    ) -> io::Result<()> {
        self.helpers.push(start(&mut self.tree)?);
        self.clock.expect_activity();
        Ok(())
    }

    pub fn helpers(&self) -> &[Helper] {
        &self.helpers
    }

    pub fn helpers_mut(&mut self) -> &mut [Helper] {
        &mut self.helpers
    }

    pub fn exit_code_of(&self, helper: &Helper) -> Option<u32> {
        self.tree.exit_code(helper.id)
    }

    pub fn now(&self) -> Moment {
        self.clock.read(Instant::now())
    }

    pub fn deadline_in(&self, length: Duration) -> Deadline {
        Deadline::new(self.now(), length)
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn extend_run(&mut self, length: Duration) {
        self.limits.run_deadline += length;
    }

    pub fn starved_for(&self) -> Duration {
        self.clock.starved_for()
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
        self.program.as_ref()?.pty.line_discipline()
    }

    pub fn lost_input(&self) -> Option<String> {
        self.program.as_ref()?.outbox.lost_input()
    }

    pub fn has_launched(&self) -> bool {
        self.program.is_some()
    }

    /// Known as soon as the target has exited, when some of its output may still be on its way.
    pub fn exit_code(&self) -> Option<u32> {
        self.tree.exit_code(self.program.as_ref()?.id)
    }

    /// The target has exited and all of its output is on the screen.
    pub fn has_ended(&self) -> bool {
        self.program.as_ref().is_some_and(Program::has_ended)
    }

    /// No process is left, and nothing that one wrote is still on its way.
    pub fn is_deserted(&mut self) -> bool {
        self.program.as_ref().is_none_or(Program::has_ended) && !self.tree.has_processes()
    }

    pub fn stop_lingering(&mut self) {
        self.program.iter_mut().for_each(Program::stop_lingering);
    }

    /// Notes that something beside the terminal is about to change.
    pub fn note_outside_change(&mut self) {
        self.clock.expect_activity();
        self.display.note_outside_change(self.now());
    }

    pub fn mark(&mut self, label: impl std::fmt::Display) {
        self.display.mark(label);
    }

    pub fn mark_when_effective(&mut self, label: impl std::fmt::Display) {
        self.display.mark_when_effective(label);
    }

    pub fn marks(&mut self) -> &mut Marks {
        self.display.marks()
    }

    pub fn slow_down(&mut self, least_key_delay: Duration) {
        self.limits.least_key_delay = least_key_delay;
    }

    /// Takes in events until `rule` is done. It is given the moment up to which all output has been read.
    pub fn wait<T>(
        &mut self,
        mut rule: impl FnMut(&mut Self, Moment) -> Next<T>,
    ) -> Result<T, RunError> {
        loop {
            match rule(self, self.seen_until) {
                Next::Done(result) => return Ok(result),
                Next::WakeAt(moment) => self.take_events(moment, Duration::MAX),
                Next::LookAgain { after, by } => self.take_events(by, after),
            }
            self.check_limits()?;
        }
    }

    pub fn wait_until(
        &mut self,
        deadline: Deadline,
        mut holds: impl FnMut(&Self) -> bool,
    ) -> Result<Waited, RunError> {
        self.wait(|session, now| {
            deadline.observe(Condition {
                now,
                holds: holds(session),
                is_final: session.has_ended(),
            })
        })
    }

    pub fn wait_for_moment(&mut self, moment: Moment) -> Result<(), RunError> {
        self.wait(|_, now| {
            if now >= moment {
                Next::Done(())
            } else {
                Next::WakeAt(moment)
            }
        })
    }

    /// Takes in what has already happened.
    pub fn catch_up(&mut self) -> Result<(), RunError> {
        self.take_events(self.now() + Duration::from_secs(1), Duration::ZERO);
        self.check_limits()
    }

    /// Sleeps until the first event, `until` or the end of `longest_pause`, and takes in whatever has happened.
    fn take_events(&mut self, until: Moment, mut longest_pause: Duration) {
        let linger_end = self
            .program
            .as_ref()
            .and_then(|program| program.linger_end(&self.display));
        let until = [self.display.update_shown_at(), linger_end]
            .into_iter()
            .flatten()
            .fold(until, Moment::min);
        if self.program.as_ref().is_some_and(Program::is_finishing) {
            longest_pause = longest_pause.min(LAST_OUTPUT_LOOK);
        }
        if process::is_cancelled() {
            longest_pause = Duration::ZERO;
        }
        self.sleep(until, longest_pause.min(self.limits.left_of_run()));
        self.exchange_in_background();
        let Some(program) = &mut self.program else {
            return;
        };
        if program.exchange(&self.tree, &mut self.display, self.limits, self.seen_until) {
            self.clock.expect_activity();
        }
        let now = self.clock.read(Instant::now());
        self.display.refresh(now);
        program.follow_ending(&mut self.tree, &self.display, self.limits, self.seen_until);
        if program.has_ended() {
            self.display.show_open_update();
            self.display.refresh(now);
        }
        if self.pacing.has_unread_escape() && !program.has_unread_input() {
            self.pacing.note_escape_read(now);
        }
    }

    /// Also brings the clock up to date.
    fn sleep(&mut self, until: Moment, longest_pause: Duration) {
        let programs = self
            .program
            .iter()
            .chain(&self.retired)
            .flat_map(Program::watches);
        let watched: Vec<Watch> = programs
            .chain(self.helpers.iter().flat_map(Helper::watches))
            .collect();
        self.tree.wait(
            self.clock
                .longest_sleep(Instant::now(), until)
                .min(longest_pause),
            &watched,
        );
        let wall = Instant::now();
        if self.clock.needs_look(wall, until) {
            // Input on its way through the kernel would leave a target that has work to do looking asleep.
            self.program
                .iter()
                .for_each(|program| program.pty.deliver_input());
            self.clock.look(wall, self.tree.usage());
        }
        self.seen_until = self.clock.read(wall);
    }

    fn exchange_in_background(&mut self) {
        self.retired.iter_mut().for_each(Program::discard_output);
        self.helpers
            .iter_mut()
            .for_each(|helper| helper.exchange(self.seen_until, self.limits.max_output_bytes));
    }

    fn check_limits(&mut self) -> Result<(), RunError> {
        if process::is_cancelled() {
            return Err(RunError::cancelled());
        }
        let limit = self.limits.max_output_bytes;
        let too_much = || format!("wrote more than max_output_bytes ({})", thousands(limit));
        for service in self
            .helpers
            .iter()
            .filter(|helper| helper.kind == Kind::Service)
        {
            let problem = match self.tree.exit_code(service.id) {
                _ if service.output_bytes() > limit => too_much(),
                Some(code) => format!("exited with code {code} before the spec's end"),
                None => continue,
            };
            let error = RunError::new(
                Category::ServiceFailure,
                format!("the service of {} {problem}", service.step),
            );
            return Err(RunError {
                caused_by: Some(service.step),
                ..error
            });
        }
        if let Some(program) = &mut self.program {
            if program.has_passed_output_limit(self.limits) {
                return Err(RunError::new(
                    Category::OutputLimit,
                    format!("the target {}", too_much()),
                ));
            } else if let Some(error) = program.take_write_error() {
                return Err(RunError::new(
                    Category::ArtifactFailure,
                    format!("cannot write the target's output to its file: {error}"),
                ));
            }
        }
        if self.limits.left_of_run().is_zero() {
            return Err(RunError::new(
                Category::RunTimeout,
                "the spec ran for longer than run_timeout_ms",
            ));
        }
        Ok(())
    }
}
