//! The steps that wait for something on the screen, or for the target's end.

use std::time::Duration;

use super::settling::Watched;
use super::{Attempt, exit_error, hints};
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::terminal::Display;
use crate::run::waits::{Condition, Lasting, Next, Waited};
use crate::run::{RunError, Session};
use crate::screen::{self, BoxError};
use crate::spec::{Detail, Exit, Feature, Matcher, Search, Weakness};
use crate::terminal::RestoreCheck;

const LAST_OUTPUT_LOOK: Duration = Duration::from_millis(10);
/// What a shell needs, in which check it counts, and what to say without it.
const DISCIPLINE: [(LineDiscipline, RestoreCheck, &str); 5] = [
    (LineDiscipline::ECHO, RestoreCheck::Basic, "echo is off"),
    (
        LineDiscipline::LINE_MODE,
        RestoreCheck::Basic,
        "line mode is off",
    ),
    (
        LineDiscipline::SIGNAL_KEYS,
        RestoreCheck::Full,
        "ISIG is off",
    ),
    (
        LineDiscipline::OUTPUT_PROCESSING,
        RestoreCheck::Full,
        "OPOST is off",
    ),
    (
        LineDiscipline::RETURN_IS_NEWLINE,
        RestoreCheck::Full,
        "ICRNL is off",
    ),
];

impl Attempt<'_> {
    pub(super) fn expect(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let waited = match matcher.counted() {
            Some((search, wanted)) => self.settle_count(search, |count| count == wanted)?,
            None => self
                .session
                .wait_until(self.deadline, |session| session.display().meets(matcher))?,
        };
        if waited == Waited::Held {
            let is_proof = |display: &Display| {
                display.meets_strictly(matcher, display.last_change().is_echo_submitted())
            };
            let may_be_old = matcher.looks_since_input() && matcher.counted().is_none();
            return if may_be_old {
                self.await_proof(is_proof)
            } else {
                Ok(())
            };
        }
        self.require(waited, self.unmet(matcher))
            .map_err(|error| self.with_hint_about(matcher, error))
    }

    /// The step has passed by the rule of its version. A target that is only slow must get no warning for that.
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
            Matcher::Cursor(_) => "the cursor was not as expected",
            Matcher::Title(_) => "the title was not as expected",
            Matcher::Clipboard(_) => "the clipboard did not hold the expected text",
            Matcher::Output(_) => "the expected output had not been written since the latest input",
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
        } else if self
            .session
            .wait_until(window, |session| !session.display().meets(matcher))?
            == Waited::Held
        {
            "what should have stayed changed after the latest input"
        } else {
            return Ok(());
        };
        Err(RunError::new(Category::AssertionTimeout, problem))
    }

    pub(super) fn expect_not(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let (proof, index, is_strict) = (
            self.proof,
            self.place.index(),
            self.has(Feature::StrictMatchers),
        );
        let is_box_hidden = |session: &Session| {
            let is_missing = screen::missing_box(matcher, session.frame()).is_some();
            is_missing && (is_strict || proof.is_box_hidden(index, matcher, session.display()))
        };
        let waited = match matcher.counted() {
            Some((search, unwanted)) if search.area.box_title.is_none() => {
                self.settle_count(search, |count| count != unwanted)?
            }
            _ => {
                let mut absence = Lasting::new(self.settle_window(), self.deadline);
                self.session.wait(|session, now| {
                    let holds = !screen::holds(matcher, session.frame()) && !is_box_hidden(session);
                    absence.observe(Condition {
                        now,
                        holds,
                        is_final: session.has_ended(),
                    })
                })?
            }
        };
        match screen::missing_box(matcher, self.session.frame()) {
            Some(BoxError::Missing | BoxError::Broken) if !is_strict => {
                self.leave_wait_out_of_run();
                Ok(())
            }
            Some(missing) => {
                let advice = "A box that cannot be found is not an empty box. To say that it has gone, expect its title to go.";
                let error = RunError::new(Category::AssertionTimeout, missing.to_string());
                Err(self
                    .require(waited, missing)
                    .err()
                    .unwrap_or(error)
                    .with_hints([advice.into()]))
            }
            None => self.require(waited, "what should have gone was still there"),
        }
    }

    /// A count is judged once the whole screen has settled, whatever its region.
    fn settle_count(
        &mut self,
        search: &Search,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Waited, RunError> {
        let watched = Watched {
            area: &search.area.widened(),
            detail: Detail::Text,
            counted: Some(search),
        };
        let settled = self.settle_screen(&watched, |view| is_wanted(view.match_count))?;
        Ok(if settled.is_wanted {
            Waited::Held
        } else {
            self.how_it_ended()
        })
    }

    pub(super) fn exit(&mut self, exit: Exit) -> Result<(), RunError> {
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
        self.require(waited, "the target was still running")?;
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

    fn require_restored(&mut self) -> Result<(), RunError> {
        let check = if self.has(Feature::FullRestoreCheck) {
            RestoreCheck::Full
        } else {
            RestoreCheck::Basic
        };
        let mut left = Vec::new();
        match self.session.terminal().line_discipline() {
            Some(discipline) => {
                let checked = DISCIPLINE
                    .iter()
                    .filter(|(_, counts_in, _)| *counts_in <= check);
                left.extend(
                    checked
                        .filter(|(needed, ..)| !discipline.contains(*needed))
                        .map(|(.., problem)| *problem),
                );
            }
            None => self.weakness = Some(Weakness::LineModesUnchecked),
        }
        left.extend(
            self.session
                .display()
                .terminal()
                .left_on(check, cfg!(windows)),
        );
        if left.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the target did not restore the terminal: {}",
            left.join(", ")
        );
        Err(RunError::new(Category::TerminalNotRestored, message))
    }
}
