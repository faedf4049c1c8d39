//! Ending a wait early, because nothing in the tree can act before its end.
//!
//! What is left out counts as passed until the next change, so two waits in a row cover as much as they would in full.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Session;
use crate::run::RunError;
use crate::run::terminal::LiveTerminal;
use crate::run::waits::{Deadline, Moment, Next};
use crate::spec::Header;

/// Most answers come sooner than this, and so cost no look.
const FIRST_LOOK: Duration = Duration::from_micros(400);
/// A timer that ends this soon after a wait could have beaten it.
const MARGIN: Duration = Duration::from_millis(20);
/// Longer than any run.
const LONGEST_REST: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Shortened {
    Nothing,
    Timeouts,
    TimeoutsAndWindows,
}

impl Shortened {
    /// The variable lets tests compare verdicts.
    pub fn in_spec(header: &Header) -> Self {
        if header.version.is_classic()
            || !cfg!(target_os = "linux")
            || std::env::var_os("PLAYTESTR_INTERNAL_FULL_WAITS").is_some()
        {
            Self::Nothing
        } else if header.is_settle_written {
            Self::Timeouts
        } else {
            Self::TimeoutsAndWindows
        }
    }
}

pub struct Shortcut {
    pub shortened: Shortened,
    own_directory: Option<PathBuf>,
    /// The latest input or output, and the next look, which is the later the longer that is ago.
    stirred_at: Instant,
    next_look: Instant,
    at_rest_until: Option<Instant>,
    pub passed_until: Moment,
    has_shortened_a_window: bool,
    /// The program may have noticed that.
    pub has_input_come_early: bool,
}

impl Shortcut {
    pub fn new(shortened: Shortened) -> Self {
        let now = Instant::now();
        Self {
            shortened,
            own_directory: None,
            stirred_at: now,
            next_look: now,
            at_rest_until: None,
            passed_until: Moment::START,
            has_shortened_a_window: false,
            has_input_come_early: false,
        }
    }

    pub fn note_output(&mut self) {
        self.stirred_at = Instant::now();
        self.next_look = self.stirred_at + FIRST_LOOK;
        self.at_rest_until = None;
    }

    pub fn note_change(&mut self) {
        self.note_output();
        self.passed_until = Moment::START;
        self.has_input_come_early |= self.has_shortened_a_window;
    }
}

impl Session {
    /// A program that watches only this directory can then be at rest. That is a guess, which no verdict may rest on.
    pub fn take_for_private(&mut self, directory: &Path) {
        self.shortcut.own_directory = Some(directory.into());
    }

    pub fn keep_real_time(&mut self) {
        self.shortcut.shortened = Shortened::Nothing;
    }

    pub fn has_input_come_early(&self) -> bool {
        self.shortcut.has_input_come_early
    }

    /// Whether the wait for it has ended early.
    pub fn has_skipped(&self, deadline: Deadline) -> bool {
        self.shortcut.passed_until >= deadline.at
    }

    pub fn is_at_rest(&self) -> bool {
        self.shortcut
            .at_rest_until
            .is_some_and(|until| Instant::now() < until)
    }

    fn may_skip_to(&self, moment: Moment) -> bool {
        let is_plain =
            |terminal: &LiveTerminal| terminal.next_due().is_none() && terminal.unsent_bytes() == 0;
        // The run's limit is in real time, and would come first.
        moment.since(self.real_now()) < self.limits.left_of_run()
            && self.terminals.iter().all(is_plain)
            && !self.programs().any(|program| program.is_finishing())
    }

    /// By the latest look.
    fn is_known_to_rest_until(&self, moment: Moment) -> bool {
        let needed = Instant::now() + moment.since(self.real_now()) + MARGIN;
        self.shortcut
            .at_rest_until
            .is_some_and(|until| until >= needed)
    }

    /// True if nothing can happen before `moment`, which then counts as passed.
    fn skip_to(&mut self, moment: Moment) -> bool {
        let can_skip = moment > self.shortcut.passed_until
            && self.is_known_to_rest_until(moment)
            && self.may_skip_to(moment);
        if can_skip {
            self.shortcut.passed_until = moment;
        }
        can_skip
    }

    /// Gives the time until the next look. After one that finds rest, what was written before it must be read at once.
    fn look_for_rest(&mut self, until: Moment) -> Duration {
        let now = Instant::now();
        if now < self.shortcut.next_look || self.is_at_rest() {
            return self
                .shortcut
                .at_rest_until
                .filter(|end| *end > now)
                .unwrap_or(self.shortcut.next_look)
                - now;
        }
        let pause = ((now - self.shortcut.stirred_at) / 2).max(FIRST_LOOK);
        let programs = self
            .terminals
            .iter()
            .flat_map(|terminal| &terminal.program)
            .chain(&self.retired);
        let terminals: Vec<_> = programs
            .filter(|program| !program.is_hung_up)
            .map(|program| &program.pty)
            .collect();
        terminals
            .iter()
            .for_each(|terminal| terminal.deliver_input());
        let rest = self.tree.time_at_rest(
            &terminals,
            self.shortcut.own_directory.as_deref(),
            until.since(self.clock.read(now)),
        );
        self.shortcut.at_rest_until = rest.map(|rest| now + rest.min(LONGEST_REST));
        self.shortcut.next_look = Instant::now() + pause;
        if rest.is_some() {
            Duration::ZERO
        } else {
            pause
        }
    }

    /// As [`Self::wait`], for a rule that only the program can satisfy. A moment before `timeout` is the end of a window.
    pub fn wait_for_program<T>(
        &mut self,
        timeout: Option<Moment>,
        mut rule: impl FnMut(&mut Self, Moment) -> Next<T>,
    ) -> Result<T, RunError> {
        self.wait(|session, now| {
            loop {
                let moment = match rule(session, now.max(session.shortcut.passed_until)) {
                    Next::WakeAt(moment) => moment,
                    other => return other,
                };
                let is_window = timeout.is_none_or(|timeout| moment < timeout);
                if session.shortcut.shortened
                    < if is_window {
                        Shortened::TimeoutsAndWindows
                    } else {
                        Shortened::Timeouts
                    }
                {
                    return Next::WakeAt(moment);
                } else if !session.skip_to(moment) {
                    return Next::LookAgain {
                        after: session.look_for_rest(moment),
                        by: moment,
                    };
                }
                session.shortcut.has_shortened_a_window |= is_window;
            }
        })
    }

    /// For a wait that reads no output.
    pub(super) fn rests_until(&mut self, moment: Moment) -> bool {
        if self.shortcut.shortened == Shortened::Nothing {
            return false;
        }
        self.look_for_rest(moment);
        self.is_known_to_rest_until(moment)
    }

    /// For a rule that looks again and again by itself. True if the window is over.
    pub(super) fn skip_window(&mut self, end: Moment) -> bool {
        if self.shortcut.shortened < Shortened::TimeoutsAndWindows {
            return false;
        }
        let is_over = self.skip_to(end);
        self.shortcut.has_shortened_a_window |= is_over;
        is_over
    }

    /// The pause before such a rule should be asked again.
    pub fn pause_for_rest(&mut self, end: Moment) -> Duration {
        if self.shortcut.shortened < Shortened::TimeoutsAndWindows {
            Duration::MAX
        } else {
            self.look_for_rest(end)
        }
    }
}
