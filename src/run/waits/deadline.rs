//! Waiting for a condition, for a limited time.

use std::time::Duration;

use super::{Moment, Next};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waited {
    Held,
    /// The target has ended, and its last screen did not do.
    Ended,
    TimedOut,
}

/// One look at a condition.
#[derive(Clone, Copy)]
pub struct Condition {
    pub now: Moment,
    pub holds: bool,
    /// Nothing can change any more.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    pub at: Moment,
    /// For messages.
    pub length: Duration,
}

impl Deadline {
    pub fn new(start: Moment, length: Duration) -> Self {
        Self {
            at: start + length,
            length,
        }
    }

    pub fn observe(self, seen: Condition) -> Next<Waited> {
        if seen.holds {
            Next::Done(Waited::Held)
        } else if seen.is_final {
            Next::Done(Waited::Ended)
        } else if seen.now >= self.at {
            Next::Done(Waited::TimedOut)
        } else {
            Next::WakeAt(self.at)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{at, ms};
    use super::*;

    const UNMET: Condition = Condition {
        now: Moment::START,
        holds: false,
        is_final: false,
    };

    #[test]
    fn it_runs_out_at_its_moment_and_not_before() {
        let deadline = Deadline::new(at(10), ms(90));
        assert_eq!(
            deadline.observe(Condition {
                now: at(99),
                ..UNMET
            }),
            Next::WakeAt(at(100))
        );
        assert_eq!(
            deadline.observe(Condition {
                now: at(100),
                ..UNMET
            }),
            Next::Done(Waited::TimedOut)
        );
    }

    #[test]
    fn the_last_screen_gets_its_chance_however_late() {
        let deadline = Deadline::new(at(0), ms(100));
        assert_eq!(
            deadline.observe(Condition {
                now: at(500),
                holds: true,
                is_final: true
            }),
            Next::Done(Waited::Held)
        );
    }

    #[test]
    fn a_target_that_ends_mid_wait_ends_the_wait() {
        let deadline = Deadline::new(at(0), ms(100));
        assert_eq!(
            deadline.observe(Condition {
                is_final: true,
                ..UNMET
            }),
            Next::Done(Waited::Ended)
        );
    }
}
