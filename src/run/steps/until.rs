//! `key` with `until`: pressing until a matcher holds, and never once more than that.

use std::cell::RefCell;
use std::time::Duration;

use super::Attempt;
use super::input::Burst;
use super::motion::{Motion, Picture, SteadyPart};
use crate::results::Category;
use crate::run::waits::Waited;
use crate::run::{RunError, Session};
use crate::screen::Masks;
use crate::spec::{Area, Keys, Matcher, Pattern, Search, Weakness};

/// A change that comes this soon after a key is its effect, unless only figures have changed.
const PROMPT: Duration = Duration::from_millis(60);
/// Long enough for whatever counts seconds to move again.
const SECOND_TICK: Duration = Duration::from_millis(1_200);

/// Watches the screen for the length of one step.
struct Watcher<'a> {
    masks: &'a Masks,
    motion: RefCell<Motion>,
    /// Known after the first press. If so, a clock that moves once a minute is not taken for a later one's effect.
    changes_more_than_figures: Option<bool>,
}

fn picture_of(session: &Session, masks: &Masks) -> Picture {
    let frame = session.frame();
    Picture {
        rows: masks.view(frame, &Area::SCREEN).into_owned(),
        cursor: frame.cursor.visible.then_some(frame.cursor),
    }
}

/// With no style, region or marker, it cannot be about what is selected.
fn is_bare_text(goal: &Matcher) -> bool {
    let Matcher::Content(
        search @ Search {
            pattern: Pattern::Text(text),
            ..
        },
    ) = goal
    else {
        return false;
    };
    *search == Search::text(text)
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || " ._-".contains(character))
}

impl Watcher<'_> {
    fn look(&self, session: &Session) -> SteadyPart {
        let mut motion = self.motion.borrow_mut();
        motion.watch(picture_of(session, self.masks), session.now());
        motion.steady_part(motion.latest())
    }

    fn has_changed_from(&self, before: &Picture, session: &Session, beyond_figures: bool) -> bool {
        let (now, before) = (self.look(session), self.motion.borrow().steady_part(before));
        if beyond_figures {
            now.without_figures() != before.without_figures()
        } else {
            now != before
        }
    }
}

impl Attempt<'_> {
    pub(super) fn press_until(&mut self, keys: &Keys, goal: &Matcher) -> Result<(), RunError> {
        self.session.pressed_through.clear();
        let has_drawn = self
            .session
            .wait_until(self.deadline, |session| !session.frame().is_blank())?;
        self.require(has_drawn, "nothing had been drawn")?;
        let masks = &self.surroundings.masks;
        let motion = Motion::new(picture_of(self.session, masks)).into();
        let mut watcher = Watcher {
            masks,
            motion,
            changes_more_than_figures: None,
        };
        // What holds now may be about to go, if earlier input has yet to take effect.
        self.come_to_rest(&watcher, |_| false)?;
        if !goal.looks_since_input() && self.session.display().meets(goal) {
            if is_bare_text(goal) {
                self.weakness = Some(Weakness::NothingPressed);
            }
            return Ok(());
        }
        self.session.pressed_through = vec![self.session.frame().clone()];
        // A goal that is about the latest input is asked of each press by itself.
        let is_one_input = !goal.looks_since_input();
        let mut burst = Burst::default();
        for presses in 1..=keys.times {
            if !is_one_input {
                burst = Burst::default();
            }
            self.renew_deadline();
            let before = watcher.motion.borrow().latest().clone();
            self.press(&keys.keys, &mut burst)?;
            watcher.motion.borrow_mut().note_key();
            self.await_effect(&mut watcher, &before, goal, presses)?;
            let is_at_goal = |session: &Session| !goal.has_count() && session.display().meets(goal);
            self.come_to_rest(&watcher, is_at_goal)?;
            if presses <= Keys::USUAL_TIMES_UNTIL {
                let frame = self.session.frame().clone();
                self.session.pressed_through.push(frame);
            }
            if self.session.display().meets(goal) {
                return Ok(());
            }
        }
        let presses = if keys.times == 1 {
            "1 press".into()
        } else {
            format!("{} presses", keys.times)
        };
        let error = RunError::new(
            Category::AssertionTimeout,
            format!("after {presses}, {}", self.unmet(goal)),
        );
        Err(self.with_hint_about(goal, error))
    }

    fn await_effect(
        &mut self,
        watcher: &mut Watcher,
        before: &Picture,
        goal: &Matcher,
        presses: usize,
    ) -> Result<(), RunError> {
        let pressed_at = self.session.now();
        let beyond_figures = watcher.changes_more_than_figures == Some(true);
        let has_effect = |session: &Session| {
            session.display().meets(goal)
                || watcher.has_changed_from(before, session, beyond_figures)
        };
        let mut waited = self.session.wait_until(self.deadline, has_effect)?;
        if watcher.changes_more_than_figures.is_none() && waited == Waited::Held {
            let is_prompt = self.session.now() <= pressed_at + PROMPT;
            if !is_prompt || !watcher.has_changed_from(before, self.session, true) {
                // What has changed may be something slow that moves by itself. If so, it will move again.
                self.session
                    .wait_until(self.session.deadline_in(SECOND_TICK), |session| {
                        watcher.look(session);
                        session.display().meets(goal)
                    })?;
                waited = self.session.wait_until(self.deadline, has_effect)?;
            }
            watcher.changes_more_than_figures =
                Some(watcher.has_changed_from(before, self.session, true));
        }
        // With no other effect in all that time, the key may be one that sets a figure.
        if waited == Waited::TimedOut && watcher.motion.borrow().latest() != before {
            return Ok(());
        }
        let unmet = format!(
            "press {presses} had not changed the screen, and {}",
            self.unmet(goal)
        );
        self.require(waited, unmet)
            .map_err(|error| self.with_hint_about(goal, error))
    }

    /// Waits until the screen has stopped changing, apart from what moves by itself, or until `is_at_goal`.
    fn come_to_rest(
        &mut self,
        watcher: &Watcher,
        is_at_goal: impl Fn(&Session) -> bool,
    ) -> Result<(), RunError> {
        self.renew_deadline();
        if self.session.settle(
            self.settle_window(),
            self.deadline,
            |session| watcher.look(session),
            is_at_goal,
        )? {
            return Ok(());
        }
        let error = RunError::new(
            Category::AssertionTimeout,
            "the screen never settled, so the effect of a key could not be told",
        );
        Err(error.with_hints(["Hide what changes by itself with \"masks\".".into()]))
    }
}
