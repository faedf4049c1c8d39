//! A spec's processes joined to its screen. [`Session::wait`] is the one loop that reads, writes and waits: it feeds
//! the rules in `waits` with the time from a `Clock` and with what the `Display` shows.

mod endings;
mod guard;
mod input;
mod limits;
mod probes;
mod rest;
mod stop;
mod survival;
mod terminals;

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::RunError;
use super::helpers::Helper;
use super::observers::{Event, Observers};
use super::prepare::launch;
use super::terminal::{Change, Display, Limits, LiveTerminal, Piping, Program};
use super::waits::{Clock, Condition, Deadline, Moment, Next, Reading, Settle, Settled, Waited};
use crate::process::{self, ExitStatus, Launch, Tree, Watch};
use crate::screen::Masks;
use crate::spec::MAIN;
use crate::spec::{Role, Spec, Step};
use crate::terminal::{Frame, Modes};

pub use guard::MAX_WORKSPACE_GROWTH;
pub use survival::Rest;

const LAST_OUTPUT_LOOK: Duration = Duration::from_millis(1);

pub struct Session {
    /// First, so that after a panic too the processes die before their terminals close: an end of file could answer
    /// a prompt.
    tree: Tree,
    terminals: Vec<LiveTerminal>,
    chosen: usize,
    is_open_ended: bool,
    /// Earlier launches that have left processes behind.
    retired: Vec<Program>,
    helpers: Vec<Helper>,

    clock: Clock,
    /// Everything that was written before this moment has been read.
    seen_until: Moment,
    shortcut: rest::Shortcut,
    /// What a repaint has shown to be wrong. It may hold secrets.
    pub stale: Option<crate::screen::glitches::Pair>,
    /// The screens before and after each press of the latest `until`.
    pub pressed_through: Vec<Rc<Frame>>,
    limits: Limits,
    /// For the end of the run, however that is extended.
    latest_end: Option<Instant>,
    is_tearing_down: bool,
    guard: guard::Guard,
    /// Hidden in the place of a bug.
    secrets: Masks,
    /// Programs had to be killed before the teardown.
    has_killed: bool,
}

impl Session {
    pub fn new(
        spec: &Spec,
        is_open_ended: bool,
        run_deadline: Instant,
        observers: Observers,
        secrets: Masks,
    ) -> Self {
        Self {
            secrets,
            tree: Tree::default(),
            terminals: vec![LiveTerminal::new(
                MAIN,
                Display::new(spec, is_open_ended, spec.header.size, observers),
            )],
            is_open_ended,
            chosen: 0,
            latest_end: None,
            is_tearing_down: false,
            guard: Default::default(),
            has_killed: false,
            retired: Vec::new(),
            helpers: Vec::new(),
            clock: Clock::new(Instant::now()),
            seen_until: Moment::START,
            stale: None,
            pressed_through: Vec::new(),
            shortcut: rest::Shortcut::new(rest::Shortened::in_spec(&spec.header)),
            limits: Limits {
                max_output_bytes: spec.header.max_output_bytes,
                run_deadline,
                settle_window: spec.header.settle,
            },
        }
    }

    /// Starts a target on a blank terminal. Any earlier one has ended.
    pub fn launch(&mut self, launch: &Launch, piping: Piping) -> Result<(), RunError> {
        self.check_limits()?;
        let terminal = &mut self.terminals[self.chosen];
        if let Some(mut earlier) = terminal.program.take() {
            terminal.display.clear();
            if self.tree.target_has_processes(earlier.id) {
                earlier.pty.resume_output();
                self.retired.push(earlier);
            }
        }
        let launched = terminal.launch(&mut self.tree, launch, piping);
        launched.map_err(|error| launch::spawn_error(launch, &error))?;
        self.note(Change::Launch);
        Ok(())
    }

    /// The new helper is the last of [`Self::helpers`].
    pub fn start_helper(
        &mut self,
        start: impl FnOnce(&mut Tree) -> io::Result<Helper>,
    ) -> io::Result<()> {
        self.helpers.push(start(&mut self.tree)?);
        self.clock.expect_activity();
        self.shortcut.note_change();
        Ok(())
    }

    pub fn helpers(&self) -> &[Helper] {
        &self.helpers
    }

    pub fn helpers_mut(&mut self) -> &mut Vec<Helper> {
        &mut self.helpers
    }

    pub fn exit_code_of(&self, helper: &Helper) -> Option<u32> {
        self.tree.exit_status(helper.id).map(ExitStatus::code)
    }

    /// With the waits that have ended early since the latest change.
    pub fn now(&self) -> Moment {
        self.real_now().max(self.shortcut.passed_until)
    }

    pub fn real_now(&self) -> Moment {
        self.clock.read(Instant::now())
    }

    pub fn deadline_in(&self, length: Duration) -> Deadline {
        Deadline::new(self.now(), length)
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn extend_run(&mut self, length: Duration) {
        let extended = self.limits.run_deadline + length;
        self.limits.run_deadline = self
            .latest_end
            .map_or(extended, |latest| latest.min(extended));
    }

    pub fn end_run_by(&mut self, latest: Instant) {
        self.latest_end = Some(latest);
        self.extend_run(Duration::ZERO);
    }

    pub fn allow_output(&mut self, bytes: u64) {
        self.limits.max_output_bytes = bytes;
    }

    pub fn starved_for(&self) -> Duration {
        self.clock.starved_for()
    }

    pub fn display(&self) -> &Display {
        &self.terminal().display
    }

    pub fn display_mut(&mut self) -> &mut Display {
        &mut self.terminal_mut().display
    }

    pub fn frame(&self) -> &Rc<Frame> {
        self.display().frame()
    }

    pub fn modes(&self) -> Modes {
        self.display().terminal().modes()
    }

    pub fn has_launched(&self) -> bool {
        self.terminal().program.is_some()
    }

    /// Known as soon as the target has exited, when some of its output may still be on its way.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.terminal().exit_status(&self.tree)
    }

    pub fn exit_code(&self) -> Option<u32> {
        self.exit_status().map(ExitStatus::code)
    }

    /// The target has exited and all of its output is on the screen.
    pub fn has_ended(&self) -> bool {
        self.terminal().has_ended()
    }

    /// No process is left, and nothing that one wrote is still on its way.
    pub fn is_deserted(&mut self) -> bool {
        self.programs().all(Program::has_ended) && !self.tree.has_processes()
    }

    fn programs(&self) -> impl Iterator<Item = &Program> {
        self.terminals.iter().flat_map(|terminal| &terminal.program)
    }

    pub fn exit_status_in(&self, terminal: &LiveTerminal) -> Option<ExitStatus> {
        terminal.exit_status(&self.tree)
    }

    pub fn stop_lingering(&mut self) {
        self.terminal_mut()
            .program
            .iter_mut()
            .for_each(Program::stop_lingering);
    }

    pub fn observers(&mut self) -> &mut Observers {
        self.display_mut().observers()
    }

    /// The screen of a step that changes something is fixed only once that has had its effect.
    pub fn tell_observers_of_step(&mut self, number: usize, step: &Step) {
        let frame = self.frame().clone();
        self.observers().await_step_screen(number, step, &frame);
        if matches!(step.action.role(), Role::Assertion | Role::Comparison) {
            self.observers().fix_step_screen(&frame);
        }
    }

    pub fn tell_observers_of_end(&mut self) {
        if self.has_launched() {
            let frame = self.frame().clone();
            self.observers().fix_step_screen(&frame);
            self.observers().tell(Event::Ended(&frame));
        }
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
        holds: impl FnMut(&Self) -> bool,
    ) -> Result<Waited, RunError> {
        self.watch_until(Some(deadline.at), deadline, holds)
    }

    /// The same for a settle window.
    pub fn watch_window(
        &mut self,
        window: Deadline,
        holds: impl FnMut(&Self) -> bool,
    ) -> Result<Waited, RunError> {
        self.watch_until(None, window, holds)
    }

    fn watch_until(
        &mut self,
        timeout: Option<Moment>,
        deadline: Deadline,
        mut holds: impl FnMut(&Self) -> bool,
    ) -> Result<Waited, RunError> {
        self.wait_for_program(timeout, |session, now| {
            deadline.observe(Condition {
                now,
                holds: holds(session),
                is_final: session.has_ended(),
            })
        })
    }

    /// In real time.
    pub fn wait_for_moment(&mut self, moment: Moment) -> Result<(), RunError> {
        self.wait(|_, now| {
            if now >= moment {
                Next::Done(())
            } else {
                Next::WakeAt(moment)
            }
        })
    }

    /// Waits until what `read` gives has stayed the same for `window`, or until `is_enough`. False if neither came.
    pub fn settle<T: Clone + PartialEq>(
        &mut self,
        window: Duration,
        deadline: Deadline,
        read: impl Fn(&Self) -> T,
        is_enough: impl Fn(&Self) -> bool,
    ) -> Result<bool, RunError> {
        let mut settle = Settle::new(window, self.display().active_at(), deadline.at);
        let settled = self.wait_for_program(None, |session, now| {
            settle.observe(Reading {
                now,
                value: read(session),
                is_wanted: true,
                open_update: session.display().terminal().open_update(),
                is_final: session.has_ended() || is_enough(session),
            })
        })?;
        Ok(settled != Settled::Never)
    }

    /// Sleeps until the first event, `until` or the end of `longest_pause`, and takes in whatever has happened.
    fn take_events(&mut self, until: Moment, mut longest_pause: Duration) {
        let until = self
            .terminals
            .iter()
            .filter_map(LiveTerminal::next_due)
            .fold(until, Moment::min);
        if self.programs().any(Program::is_finishing) {
            longest_pause = longest_pause.min(LAST_OUTPUT_LOOK);
        }
        if process::is_cancelled() {
            longest_pause = longest_pause.min(if self.is_tearing_down {
                LAST_OUTPUT_LOOK
            } else {
                Duration::ZERO
            });
        }
        self.sleep(
            until,
            longest_pause
                .min(self.limits.left_of_run())
                .min(self.guard.longest_pause()),
        );
        self.exchange_in_background();
        for terminal in &mut self.terminals {
            if terminal.exchange(&self.tree, self.limits, self.seen_until) {
                self.clock.expect_activity();
                self.shortcut.note_output();
            }
            let now = self.clock.read(Instant::now());
            terminal.refresh(&mut self.tree, self.limits, self.seen_until, now);
        }
    }

    /// Also brings the clock up to date.
    fn sleep(&mut self, until: Moment, longest_pause: Duration) {
        let programs = self
            .terminals
            .iter()
            .flat_map(|terminal| &terminal.program)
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
            self.programs()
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
}
