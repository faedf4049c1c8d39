//! Waiting until a value, such as the screen's text or a file's, has stopped changing and is the wanted one.

use std::time::Duration;

use super::{Moment, Next};
use crate::terminal::UpdateId;

/// One look at the value.
pub struct Reading<T> {
    pub now: Moment,
    pub value: T,
    pub is_wanted: bool,
    /// A synchronized update that may be hiding a change.
    pub open_update: Option<UpdateId>,
    /// Nothing can change any more.
    pub is_final: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Settled<T> {
    Wanted(T),
    /// The last value that settled, unless an earlier one is preferred.
    Unwanted(T),
    Never,
}

#[derive(Clone, Copy)]
enum Steadiness {
    Changing,
    /// The window has passed, but this update was open at its end. Later updates are not waited for, since some
    /// programs always have one open.
    AwaitingUpdate(UpdateId),
    Settled,
}

/// Whether an unwanted value is nearer to the wanted one than a later value is.
type Preference<'a, T> = dyn Fn(&T, &T) -> bool + 'a;

pub struct Settle<'a, T> {
    window: Duration,
    deadline: Moment,
    changed_at: Moment,
    latest: Option<T>,
    unwanted: Option<T>,
    preference: Option<&'a Preference<'a, T>>,
    steadiness: Steadiness,
}

impl<'a, T: Clone + PartialEq> Settle<'a, T> {
    /// `changed_at` is the latest moment at which the value may have changed.
    pub fn new(window: Duration, changed_at: Moment, deadline: Moment) -> Self {
        Self {
            window,
            deadline,
            changed_at,
            latest: None,
            unwanted: None,
            preference: None,
            steadiness: Steadiness::Changing,
        }
    }

    pub fn preferring(self, preference: &'a Preference<'a, T>) -> Self {
        Self {
            preference: Some(preference),
            ..self
        }
    }

    pub fn observe(&mut self, seen: Reading<T>) -> Next<Settled<T>> {
        match &self.latest {
            // A deadline shorter than the window would fail a value that never changed.
            None => {
                self.deadline = self
                    .deadline
                    .max(seen.now.max(self.changed_at) + self.window)
            }
            Some(latest) if *latest == seen.value => {}
            Some(_) => {
                self.changed_at = seen.now;
                self.steadiness = Steadiness::Changing;
            }
        }
        self.latest = Some(seen.value.clone());
        let window_end = self.changed_at + self.window;
        self.steadiness = match (self.steadiness, seen.open_update) {
            _ if seen.is_final => Steadiness::Settled,
            (Steadiness::Changing, _) if seen.now < window_end => Steadiness::Changing,
            (Steadiness::Changing, Some(open)) => Steadiness::AwaitingUpdate(open),
            (Steadiness::AwaitingUpdate(awaited), Some(open)) if open == awaited => self.steadiness,
            _ => Steadiness::Settled,
        };
        if matches!(self.steadiness, Steadiness::Settled) {
            if seen.is_wanted {
                return Next::Done(Settled::Wanted(seen.value));
            }
            let earlier = self.unwanted.as_ref().zip(self.preference);
            if !earlier.is_some_and(|(earlier, is_nearer)| is_nearer(earlier, &seen.value)) {
                self.unwanted = Some(seen.value);
            }
        }
        if seen.is_final || seen.now >= self.deadline {
            return Next::Done(match self.unwanted.take() {
                // A value that would do, but came too late to settle, is no mismatch.
                Some(unwanted) if !seen.is_wanted => Settled::Unwanted(unwanted),
                _ => Settled::Never,
            });
        }
        match self.steadiness {
            Steadiness::Changing => Next::WakeAt(window_end.min(self.deadline)),
            Steadiness::AwaitingUpdate(_) | Steadiness::Settled => Next::WakeAt(self.deadline),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{at, ms};
    use super::*;

    fn settle(deadline_ms: u64) -> Settle<'static, &'static str> {
        Settle::new(ms(150), at(0), at(deadline_ms))
    }

    fn text(now: u64, value: &'static str) -> Reading<&'static str> {
        Reading {
            now: at(now),
            value,
            is_wanted: value == "good",
            open_update: None,
            is_final: false,
        }
    }

    fn in_update(update: u64, reading: Reading<&'static str>) -> Reading<&'static str> {
        Reading {
            open_update: Some(UpdateId(update)),
            ..reading
        }
    }

    #[test]
    fn time_since_the_last_change_counts_towards_the_window() {
        let mut settle = settle(1_000);
        assert_eq!(settle.observe(text(100, "good")), Next::WakeAt(at(150)));
        assert_eq!(
            settle.observe(text(150, "good")),
            Next::Done(Settled::Wanted("good"))
        );
    }

    #[test]
    fn text_that_changes_at_the_windows_last_instant_is_not_settled() {
        let mut settle = settle(1_000);
        settle.observe(text(0, "good"));
        assert_eq!(settle.observe(text(150, "bad")), Next::WakeAt(at(300)));
        assert_eq!(settle.observe(text(300, "bad")), Next::WakeAt(at(1_000)));
        assert_eq!(
            settle.observe(text(1_000, "bad")),
            Next::Done(Settled::Unwanted("bad"))
        );
    }

    #[test]
    fn an_update_that_is_open_at_the_windows_end_is_waited_for_but_not_the_next() {
        let mut settle = settle(1_000);
        settle.observe(text(0, "good"));
        assert_eq!(
            settle.observe(in_update(1, text(150, "good"))),
            Next::WakeAt(at(1_000))
        );
        assert_eq!(
            settle.observe(in_update(1, text(400, "good"))),
            Next::WakeAt(at(1_000))
        );
        assert_eq!(
            settle.observe(in_update(2, text(410, "good"))),
            Next::Done(Settled::Wanted("good"))
        );
    }

    #[test]
    fn an_update_left_open_past_the_deadline_never_settles() {
        let mut settle = settle(500);
        settle.observe(in_update(1, text(150, "good")));
        assert_eq!(
            settle.observe(in_update(1, text(500, "good"))),
            Next::Done(Settled::Never)
        );
    }

    #[test]
    fn a_deadline_shorter_than_the_window_still_allows_one_window() {
        let mut settle = settle(10);
        assert_eq!(settle.observe(text(0, "good")), Next::WakeAt(at(150)));
        assert_eq!(
            settle.observe(text(150, "good")),
            Next::Done(Settled::Wanted("good"))
        );
    }

    #[test]
    fn the_wanted_text_too_late_to_settle_is_no_mismatch() {
        let mut settle = settle(1_000);
        settle.observe(text(200, "bad"));
        assert_eq!(settle.observe(text(900, "good")), Next::WakeAt(at(1_000)));
        assert_eq!(
            settle.observe(text(1_000, "good")),
            Next::Done(Settled::Never)
        );
    }

    #[test]
    fn a_target_that_ends_mid_wait_settles_its_last_screen() {
        for (last, expected) in [
            ("good", Settled::Wanted("good")),
            ("bad", Settled::Unwanted("bad")),
        ] {
            let mut settle = settle(1_000);
            settle.observe(text(0, "drawing"));
            assert_eq!(
                settle.observe(Reading {
                    is_final: true,
                    ..text(20, last)
                }),
                Next::Done(expected)
            );
        }
    }
}
