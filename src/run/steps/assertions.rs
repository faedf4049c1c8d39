//! The steps that wait for something on the screen, or for the target's end.

use std::time::Duration;

use super::settling::Subject;
use super::{Attempt, exit_error};
use crate::process::LineDiscipline;
use crate::results::Category;
use crate::run::waits::{Condition, Lasting, Next, Waited};
use crate::run::{RunError, Session, hints};
use crate::screen;
use crate::spec::{Area, Detail, Exit, Matcher, Search};

const LAST_OUTPUT_LOOK: Duration = Duration::from_millis(10);

impl Attempt<'_> {
    pub(super) fn expect(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let waited = match matcher.counted() {
            Some((search, wanted)) => self.settle_count(search, |count| count == wanted)?,
            None => self.session.wait_until(self.deadline, |session| screen::holds(matcher, session.frame()))?,
        };
        let unmet = match matcher {
            Matcher::Content(Search { count: Some(_), .. }) => "the number of matches was not the expected one",
            Matcher::Content(_) => "the expected text was not on the screen",
            Matcher::Cursor(_) => "the cursor was not as expected",
            Matcher::Title(_) => "the title was not as expected",
        };
        self.require(waited, unmet)
            .map_err(|error| error.with_hints(hints::about_matcher(matcher, self.session, &self.surroundings.masks)))
    }

    pub(super) fn expect_not(&mut self, matcher: &Matcher) -> Result<(), RunError> {
        let waited = match matcher.counted() {
            Some((search, unwanted)) => self.settle_count(search, |count| count != unwanted)?,
            None => {
                let mut absence = Lasting::new(self.settle_window(), self.deadline);
                self.session.wait(|session, now| {
                    let holds = !screen::holds(matcher, session.frame());
                    absence.observe(Condition { now, holds, is_final: session.has_ended() })
                })?
            }
        };
        self.require(waited, "what should have gone was still there")
    }

    /// A count is judged once the whole screen has settled, whatever its region.
    fn settle_count(&mut self, search: &Search, is_wanted: impl Fn(usize) -> bool) -> Result<Waited, RunError> {
        let area = Area { scrollback: search.area.scrollback, ..Area::default() };
        let subject = Subject { area, detail: Detail::Text, counted: Some(search) };
        let settled = self.settle_screen(&subject, |view| is_wanted(view.match_count))?;
        Ok(if settled.is_wanted {
            Waited::Held
        } else if self.session.has_ended() {
            Waited::Ended
        } else {
            Waited::TimedOut
        })
    }

    pub(super) fn exit(&mut self, exit: Exit) -> Result<(), RunError> {
        let mut waited = self.session.wait_until(self.deadline, Session::has_ended)?;
        if waited == Waited::TimedOut && self.session.exit_code().is_some() {
            // The target has exited in time, and only its descendants have not.
            waited = self.session.wait(|session, now| {
                session.stop_lingering();
                if session.has_ended() { Next::Done(Waited::Held) } else { Next::WakeAt(now + LAST_OUTPUT_LOOK) }
            })?;
        }
        self.require(waited, "the target was still running")?;
        if self.session.exit_code() != Some(exit.code) {
            return Err(exit_error(self.session, &format!("instead of {}", exit.code)));
        }
        if exit.restored { self.require_restored() } else { Ok(()) }
    }

    fn require_restored(&self) -> Result<(), RunError> {
        let modes = self.session.modes();
        let discipline = self.session.line_discipline().unwrap_or(LineDiscipline::COOKED);
        let problems = [
            (!discipline.echo, "echo is off"),
            (!discipline.line_mode, "line mode is off"),
            (modes.cursor_hidden, "the cursor is hidden"),
            (modes.alternate_screen, "the alternate screen is still shown"),
            (modes.mouse.tracking.is_some(), "mouse reporting is on"),
            (modes.bracketed_paste, "bracketed paste is on"),
        ];
        let left: Vec<_> = problems.into_iter().filter(|(is_left, _)| *is_left).map(|(_, problem)| problem).collect();
        if left.is_empty() {
            return Ok(());
        }
        let message = format!("the target did not restore the terminal: {}", left.join(", "));
        Err(RunError::new(Category::TerminalNotRestored, message))
    }
}
