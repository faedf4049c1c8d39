//! Waiting for the last words of descendants that outlive the target.

use std::time::Duration;

use super::Moment;

/// A daemon may never stop writing.
const LONGEST: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Linger {
    window: Duration,
    exited_at: Moment,
    longest: Duration,
    kept_of_run: Duration,
}

impl Linger {
    /// Takes at most half of what is left of the run, so that the remaining steps have their turn.
    pub fn new(exited_at: Moment, window: Duration, left_of_run: Duration) -> Self {
        Self {
            window,
            exited_at,
            longest: LONGEST.max(window).min(left_of_run / 2),
            kept_of_run: left_of_run / 2,
        }
    }

    /// The run's limit is in real time, which on a busy machine passes sooner than the linger's own.
    pub fn has_had_its_half(self, left_of_run: Duration) -> bool {
        left_of_run <= self.kept_of_run
    }

    pub fn ends_at(self, last_output: Moment) -> Moment {
        (self.exited_at.max(last_output) + self.window).min(self.exited_at + self.longest)
    }
}

#[test]
fn it_lasts_for_a_window_of_silence_but_not_for_ever() {
    use super::{at, ms};
    let linger = Linger::new(at(1_000), ms(150), ms(30_000));
    assert_eq!(
        [0, 1_100, 2_990].map(|output| linger.ends_at(at(output))),
        [at(1_150), at(1_250), at(3_000)]
    );
    assert_eq!(Linger::new(at(0), ms(150), ms(100)).ends_at(at(0)), at(50));
    assert_eq!(
        [15_001, 15_000].map(|left| linger.has_had_its_half(ms(left))),
        [false, true]
    );
}
