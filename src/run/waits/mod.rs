//! The [`Clock`] by which a spec waits, and the rules of waiting, which are state machines that do no I/O.
//!
//! Each is given the time and what was observed, and answers with a [`Next`]: its result, or when to ask again.
//! [`Deadline`] waits for a condition, [`Lasting`] for one that stays true, [`Settle`] for a value that stops
//! changing, [`Pacing`] for a target that is ready for input, [`OpenUpdate`] for a frame that is never finished, and
//! [`Linger`] for descendants that outlive the target. A [`Vigil`] tells a hang from work. `Session::wait` is the one
//! loop that feeds them.

mod clock;
mod deadline;
mod lasting;
mod linger;
mod open_update;
mod pacing;
mod settle;
mod vigil;

use std::time::Duration;

pub use clock::{Clock, Moment};
pub use deadline::{Condition, Deadline, Waited};
pub use lasting::Lasting;
pub use linger::Linger;
pub use open_update::OpenUpdate;
pub use pacing::{Pacing, Reader};
pub use settle::{Reading, Settle, Settled};
pub use vigil::{Pulse, Verdict, Vigil};

/// A rule is also asked again after any output, and when a process ends.
#[derive(Debug, PartialEq, Eq)]
pub enum Next<T> {
    Done(T),
    WakeAt(Moment),
    /// For what changes without an event: look again after this pause, and at the latest at that moment.
    LookAgain {
        after: Duration,
        by: Moment,
    },
}

impl<T> Next<T> {
    /// Shortens the wait to `pause`.
    pub fn within(self, pause: Duration) -> Self {
        match self {
            Self::WakeAt(by) => Self::LookAgain { after: pause, by },
            other => other,
        }
    }
}

#[cfg(test)]
fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

#[cfg(test)]
fn at(milliseconds: u64) -> Moment {
    Moment::default() + ms(milliseconds)
}
