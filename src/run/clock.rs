//! The time by which a spec waits. [`Clock`] turns the machine's time into [`Moment`]s.

use std::ops::Add;
use std::time::{Duration, Instant};

/// A point in a session's time, counted from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub const START: Self = Self(Duration::ZERO);
    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, length: Duration) -> Self {
        Self(self.0 + length)
    }
}

pub struct Clock {
    started: Instant,
}

impl Clock {
    pub fn new(started: Instant) -> Self {
        Self { started }
    }

    pub fn read(&self, wall: Instant) -> Moment {
        Moment(wall - self.started)
    }
}
