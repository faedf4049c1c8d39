//! Waiting for a condition that stays true. Everything is gone for a moment when a screen is redrawn, so an absence
//! counts only once it has lasted.

use std::time::Duration;

use super::{Condition, Deadline, Moment, Next, Waited};

pub struct Lasting {
    window: Duration,
    /// By when the condition must have begun to hold.
    deadline: Deadline,
    held_since: Option<Moment>,
}

impl Lasting {
    pub fn new(window: Duration, deadline: Deadline) -> Self {
        Self {
            window,
            deadline,
            held_since: None,
        }
    }

    pub fn observe(&mut self, seen: Condition) -> Next<Waited> {
        if !seen.holds {
            self.held_since = None;
            return self.deadline.observe(seen);
        }
        let window_end = *self.held_since.get_or_insert(seen.now) + self.window;
        if seen.is_final || seen.now >= window_end {
            Next::Done(Waited::Held)
        } else {
            Next::WakeAt(window_end)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{at, ms};
    use super::*;

    fn lasting(deadline_ms: u64) -> Lasting {
        Lasting::new(ms(150), Deadline::new(at(0), ms(deadline_ms)))
    }

    fn held(now: u64) -> Condition {
        Condition {
            now: at(now),
            holds: true,
            is_final: false,
        }
    }

    fn broken(now: u64) -> Condition {
        Condition {
            holds: false,
            ..held(now)
        }
    }

    #[test]
    fn a_break_at_the_last_instant_starts_the_window_again() {
        let mut lasting = lasting(1_000);
        assert_eq!(lasting.observe(held(0)), Next::WakeAt(at(150)));
        assert_eq!(lasting.observe(broken(150)), Next::WakeAt(at(1_000)));
        assert_eq!(lasting.observe(held(200)), Next::WakeAt(at(350)));
        assert_eq!(lasting.observe(held(350)), Next::Done(Waited::Held));
    }

    #[test]
    fn a_window_that_has_begun_may_outlast_the_deadline() {
        let mut lasting = lasting(50);
        assert_eq!(lasting.observe(held(10)), Next::WakeAt(at(160)));
        assert_eq!(lasting.observe(held(60)), Next::WakeAt(at(160)));
        assert_eq!(lasting.observe(broken(70)), Next::Done(Waited::TimedOut));
    }

    #[test]
    fn the_last_screen_of_an_ended_target_decides_at_once() {
        assert_eq!(
            lasting(1_000).observe(Condition {
                is_final: true,
                ..held(5)
            }),
            Next::Done(Waited::Held)
        );
        assert_eq!(
            lasting(1_000).observe(Condition {
                is_final: true,
                ..broken(5)
            }),
            Next::Done(Waited::Ended)
        );
    }
}
