//! The steps that wait for something on the screen, or for the target's end.

use std::time::Duration;

use super::settling::Watched;
use super::{Attempt, exit_error, hints};
use crate::results::Category;
use crate::run::terminal::Display;
use crate::run::waits::Deadline;
use crate::run::waits::{Condition, Lasting, Next, Waited};
use crate::run::{RunError, Session};
use crate::screen;
use crate::screen::covering::is_only_erased;
use crate::spec::{Area, Exit, Matcher, Search, Snapshot};

const CODE_OF_AN_ALARM: u32 = 128 + 14;
const LAST_OUTPUT_LOOK: Duration = Duration::from_millis(10);

impl Attempt<'_> {
    pub(super) fn expect(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let waited = if matcher.has_count() {
            self.settle_count(matcher, true)?
        } else if matcher.has_exact_lines() {
            self.await_lasting(|session| session.display().meets(matcher))?
        } else {
            self.session
                .wait_until(self.deadline, |session| session.display().meets(matcher))?
        };
        if waited == Waited::Held {
            let is_input_line = |display: &Display| {
                display
                    .last_change()
                    .is_met_by_input_line(matcher, display.frame())
            };
            if is_input_line(self.session.display()) {
                self.await_proof(|display| display.meets(matcher) && !is_input_line(display))?;
            }
            return Ok(());
        }
        self.require(waited, self.unmet(matcher))
            .map_err(|error| self.with_hint_about(matcher, error))
    }

    /// Waits until it has held for one settle window.
    fn await_lasting(&mut self, holds: impl Fn(&Session) -> bool) -> Result<Waited, RunError> {
        let mut lasting = Lasting::new(self.settle_window(), self.deadline);
        let timeout = self
            .deadline
            .at
            .max(self.session.now() + self.settle_window() * 2);
        self.session
            .wait_for_program(Some(timeout), |session, now| {
                lasting.observe(Condition {
                    now,
                    holds: holds(session),
                    is_final: session.has_ended(),
                })
            })
    }

    /// The step has passed, but proves nothing yet. A target that is only slow must get no warning for that.
    fn await_proof(&mut self, is_proof: impl Fn(&Display) -> bool) -> Result<(), RunError> {
        if is_proof(self.session.display()) {
            return Ok(());
        }
        // Added beforehand, since the run may have less time left than this step.
        self.session
            .extend_run(self.deadline.at.since(self.session.now()));
        self.session
            .wait_until(self.deadline, |session| is_proof(session.display()))?;
        Ok(())
    }

    /// What is the case while `matcher` does not hold.
    pub(super) fn unmet(&self, matcher: &Matcher) -> String {
        if let Some(missing) = screen::missing_box(matcher, self.session.frame()) {
            return missing.to_string();
        }
        match matcher {
            Matcher::Content(Search { count: Some(_), .. }) => {
                "the number of matches was not the expected one"
            }
            Matcher::Content(Search { only_new: true, .. }) => {
                "the expected text was in no new place"
            }
            Matcher::Content(_) => "the expected text was not on the screen",
            Matcher::Lines(..) => "the expected lines were not on the screen",
            Matcher::Image(_) => "the images were not as expected",
            Matcher::Cursor(_) => "the cursor was not as expected",
            Matcher::Title(_) => "the title was not as expected",
            Matcher::Clipboard(_) => "the clipboard did not hold the expected text",
            Matcher::Output(_, None) => "the expected output had not been written since the latest input",
            Matcher::Output(..) => "the output since the latest input did not have the text the expected number of times",
            Matcher::Bell(_) => "the bell had not rung the expected number of times since the latest input",
            Matcher::Notification(_) => "the latest notification did not have the expected text",
            Matcher::All(parts) => {
                let mut parts = (1..).zip(parts);
                return match parts.find(|(_, part)| !self.session.display().meets(part)) {
                    Some((number, part)) => format!("for matcher {number} of \"all\", {}", self.unmet(part)),
                    None => "the matchers had not held together".into(),
                };
            }
        }
        .into()
    }

    pub(super) fn with_hint_about(&self, matcher: &Matcher, error: RunError) -> RunError {
        error.with_hints(hints::about_matcher(
            matcher,
            self.session.display(),
            &self.surroundings.masks,
        ))
    }

    pub(super) fn expect_still(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let window = self.session.deadline_in(self.settle_window());
        let problem = if !screen::holds(matcher, self.session.display().before_change()) {
            "what should have stayed was not there before the latest input step"
        } else if !self.stays(matcher, window)? {
            "what should have stayed changed after the latest input"
        } else {
            return Ok(());
        };
        Err(RunError::new(Category::AssertionTimeout, problem))
    }

    /// A repaint that has cleared the screen gets one settle window to bring it back.
    fn stays(&mut self, matcher: &Matcher, window: Deadline) -> Result<bool, RunError> {
        let holds = |session: &Session| session.display().meets(matcher);
        let is_repainting = |session: &Session| {
            matcher.area().is_some()
                && is_only_erased(session.display().before_change(), session.frame())
        };
        while self
            .session
            .watch_window(window, |session| !holds(session))?
            == Waited::Held
        {
            let repaint = self.session.deadline_in(self.settle_window());
            self.session
                .watch_window(repaint, |session| holds(session) || !is_repainting(session))?;
            if !holds(self.session) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn expect_not(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let (proof, index) = (self.proof, self.place.index());
        if proof.is_still_covered(index, self.session.display()) {
            self.await_proof(|display| !proof.is_still_covered(index, display))?;
            self.renew_deadline();
        }
        let lets_box_close = self.step.lets_box_close;
        let is_box_hidden = |session: &Session| {
            screen::missing_box(matcher, session.frame()).is_some()
                && !(lets_box_close && proof.has_box_closed(index, session.frame()))
        };
        let has_box = matcher
            .parts()
            .iter()
            .filter_map(Matcher::area)
            .any(|area| area.box_title.is_some());
        let waited = if matcher.has_count() && !has_box {
            self.settle_count(matcher, false)?
        } else {
            self.await_lasting(|session| {
                !screen::holds(matcher, session.frame()) && !is_box_hidden(session)
            })?
        };
        match screen::missing_box(matcher, self.session.frame()) {
            Some(missing) if is_box_hidden(self.session) => {
                let advice = "A box that cannot be found is not an empty box. To say that it has gone, expect its title to go.";
                let error = RunError::new(Category::AssertionTimeout, missing.to_string());
                Err(self
                    .require(waited, missing)
                    .err()
                    .unwrap_or(error)
                    .with_hints([advice.into()]))
            }
            _ => self.require(waited, "what should have gone was still there"),
        }
    }

    /// A count is judged once the whole screen has settled, whatever its region.
    fn settle_count(&mut self, matcher: &Matcher, should_hold: bool) -> Result<Waited, RunError> {
        let area = if self.step.action.reads_history() {
            Area::WITH_HISTORY
        } else {
            Area::SCREEN
        };
        let whole = Snapshot {
            area,
            ..Snapshot::named(String::new())
        };
        let watched = Watched {
            part: &whole,
            counted: Some(matcher),
            replaced: None,
        };
        let settled = self.settle_screen(&watched, |view| view.is_met == should_hold)?;
        Ok(if settled.is_wanted {
            Waited::Held
        } else {
            self.how_it_ended()
        })
    }

    pub(super) fn survives(&mut self) -> Result<(), RunError> {
        let hang = self
            .step
            .timeout
            .unwrap_or(self.surroundings.header().steering.hang);
        // The limit of a hang may be longer than the whole run's.
        self.session.extend_run(hang * 2);
        self.session.require_survival(self.settle_window(), hang)?;
        let has_ended = self.session.has_ended();
        if let Some(program) = &mut self.session.terminal_mut().program {
            program.has_survived = true;
            program.is_exit_awaited |= has_ended;
        }
        Ok(())
    }

    pub(super) fn withstands(&mut self, probe: crate::spec::Probe) -> Result<(), RunError> {
        self.survives()?;
        let limit = self
            .step
            .timeout
            .unwrap_or(self.surroundings.header().steering.hang);
        self.session.probe(probe, self.settle_window(), limit)
    }

    pub(super) fn exit(&mut self, exit: Exit) -> Result<(), RunError> {
        // An alarm that nothing catches ends a program, and shows nowhere.
        if exit.code == CODE_OF_AN_ALARM {
            self.session.keep_real_time();
        }
        let mut waited = self.session.wait_until(self.deadline, Session::has_ended)?;
        if waited == Waited::TimedOut && self.session.exit_code().is_some() {
            // The target has exited in time, and only its descendants have not.
            waited = self.session.wait(|session, now| {
                session.stop_lingering();
                if session.has_ended() {
                    Next::Done(Waited::Held)
                } else {
                    Next::WakeAt(now + LAST_OUTPUT_LOOK)
                }
            })?;
        }
        self.session
            .terminal_mut()
            .program
            .iter_mut()
            .for_each(|program| program.is_exit_awaited = true);
        self.require(
            waited,
            format!("{} was still running", self.session.subject()),
        )?;
        if self.session.exit_code() != Some(exit.code) {
            return Err(exit_error(
                self.session,
                &format!("instead of {}", exit.code),
            ));
        }
        if exit.restored {
            self.require_restored()
        } else {
            Ok(())
        }
    }
}
