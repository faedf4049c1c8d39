//! A program that crashes, or ends with its terminal broken.

use super::{End, Judge, Observation, Pace, Root, Trial};
use crate::run::Bug;

const LONGEST_WATCH_MS: u64 = 5_000;

pub struct Ending;

impl Judge for Ending {
    fn suspect(&self, seen: &Observation) -> Vec<Bug> {
        match seen.end {
            Some(End::Bug(bug)) => vec![bug.clone()],
            _ => Vec::new(),
        }
    }

    /// The spec watches for twice as long as the end has taken to come.
    fn pace_to_save(&self, pace: Pace, trial: &Trial, root: &Root) -> Pace {
        let needed = trial.delay * 2;
        if needed <= root.settle_window(pace) {
            return pace;
        }
        Pace {
            watch_ms: Some(
                (needed.as_millis() as u64)
                    .next_multiple_of(100)
                    .min(LONGEST_WATCH_MS),
            ),
            ..pace
        }
    }
}
