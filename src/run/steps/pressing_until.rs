//! `key` with `until`: pressing until a matcher holds, and never once more than that.

use std::sync::LazyLock;

use regex::Regex;

use super::Attempt;
use crate::results::Category;
use crate::run::waits::Waited;
use crate::run::{RunError, Session};
use crate::spec::{Area, Detail, Keys, Matcher};
use crate::terminal::Cursor;
use crate::text::compiled;

/// Clocks and spinners, which change without any key.
static RESTLESS: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?|[\u{2800}-\u{28ff}]"));

/// All that a key could change.
#[derive(Clone, PartialEq)]
struct Appearance {
    text_and_styles: String,
    cursor: Option<Cursor>,
}

impl Appearance {
    fn without_restless_parts(&self) -> Self {
        Self {
            text_and_styles: RESTLESS.replace_all(&self.text_and_styles, "").into(),
            cursor: self.cursor,
        }
    }
}

impl Attempt<'_> {
    pub(super) fn press_until(&mut self, keys: &Keys, goal: &Matcher) -> Result<(), RunError> {
        let has_drawn = self
            .session
            .wait_until(self.deadline, |session| !session.frame().is_blank())?;
        self.require(has_drawn, "nothing had been drawn")?;
        // What holds now may be about to go, if earlier input has yet to take effect.
        self.come_to_rest(|_| false)?;
        if !goal.looks_since_input() && self.session.display().meets(goal) {
            return Ok(());
        }
        for presses in 1..=keys.times {
            self.renew_deadline();
            self.press(&keys.keys)?;
            self.await_effect(goal, presses)?;
            let is_at_goal =
                |session: &Session| goal.counted().is_none() && session.display().meets(goal);
            self.come_to_rest(is_at_goal)?;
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

    fn await_effect(&mut self, goal: &Matcher, presses: usize) -> Result<(), RunError> {
        let masks = &self.surroundings.masks;
        let appearance = |frame: &crate::terminal::Frame| Appearance {
            text_and_styles: masks.text_of(frame, &Area::SCREEN, Detail::TextAndStyles),
            cursor: frame.cursor.visible.then_some(frame.cursor),
        };
        let before = appearance(&self.session.display().last_input().frame);
        let steady_before = before.without_restless_parts();
        let waited = self.session.wait_until(self.deadline, |session| {
            session.display().meets(goal)
                || appearance(session.frame()).without_restless_parts() != steady_before
        })?;
        // With no other effect in all that time, the key may be one that sets a clock.
        if waited == Waited::TimedOut && appearance(self.session.frame()) != before {
            return Ok(());
        }
        let unmet = format!(
            "press {presses} had not changed the screen, and {}",
            self.unmet(goal)
        );
        self.require(waited, unmet)
            .map_err(|error| self.with_hint_about(goal, error))
    }

    /// Waits until the screen has stopped changing, or until `is_at_goal`.
    fn come_to_rest(&mut self, is_at_goal: impl Fn(&Session) -> bool) -> Result<(), RunError> {
        self.renew_deadline();
        let masks = &self.surroundings.masks;
        let read = |session: &Session| {
            let text = masks.text_of(session.frame(), &Area::SCREEN, Detail::TextAndStyles);
            RESTLESS.replace_all(&text, "").into_owned()
        };
        if !self
            .session
            .settle(self.settle_window(), self.deadline, read, is_at_goal)?
        {
            let error = RunError::new(
                Category::AssertionTimeout,
                "the screen never settled, so the effect of a key could not be told",
            );
            return Err(error.with_hints(["Hide what changes by itself with \"masks\".".into()]));
        }
        Ok(())
    }
}
