//! A program that stops answering, or eats memory while it does. Each trial of one takes seconds.

use super::{
    Doubt, Effort, End, Judge, Observation, Pace, Root, Suspicion, Trials, Verdict, Watch, Way,
};
use crate::run::waits::Waited;
use crate::run::{Bug, BugKind, Live, RunError};

const BRIEF_DIVISOR: u32 = 10;
/// What answers within this many times the limit is slow, and no more.
const SLOWNESS: u32 = 3;

pub struct Hang;

impl Judge for Hang {
    fn suspect(&self, seen: &Observation) -> Vec<Bug> {
        match seen.end {
            Some(End::Silent(bug)) => vec![bug.clone()],
            _ => Vec::new(),
        }
    }

    fn examine(
        &self,
        bug: &Bug,
        live: &mut Live,
        root: &Root,
        watch: Watch,
    ) -> Result<(), RunError> {
        let (window, limit) = (watch.window(root), root.header.steering.hang);
        let patience = match (watch.effort, bug.kind) {
            (Effort::Brief, BugKind::Memory) => limit / 2,
            (Effort::Brief, _) => limit / BRIEF_DIVISOR,
            _ => limit,
        };
        let survived = live.require_survival(window, patience);
        let hangs = survived.as_ref().is_err_and(|error| {
            error
                .bug
                .as_ref()
                .is_some_and(|bug| bug.kind == BugKind::Hang)
        });
        if !hangs || watch.effort != Effort::Thorough {
            return survived;
        }
        // Any answer will do, since jobs that were typed ahead add up.
        let silent = live.frame().clone();
        match live.wait_for_screen(limit * (SLOWNESS - 1), |frame| {
            !frame.has_same_text(&silent)
        })? {
            Waited::Held => Ok(()),
            Waited::Ended | Waited::TimedOut => {
                live.require_survival(window, limit / BRIEF_DIVISOR * 3)
            }
        }
    }

    fn runs(&self) -> usize {
        1
    }

    fn confirm(&self, suspicion: &Suspicion, trials: &mut Trials) -> Verdict {
        let watch = Watch {
            pace: Pace::careful(suspicion.draws),
            effort: Effort::Thorough,
        };
        match self
            .trial(&suspicion.bug, &suspicion.way.inputs, watch, trials)
            .map(|trial| (trial.bug, trial.cause))
        {
            Some((Some(bug), _)) => Verdict::Confirmed(bug, watch.pace),
            Some((_, Some(refusal))) => Verdict::Caused(refusal),
            Some(_) if suspicion.silence.is_some() => Verdict::Refuted,
            None if trials.are_over() => Verdict::Undecided(Doubt::OutOfTime),
            _ => Verdict::Undecided(Doubt::DidNotComeBack),
        }
    }

    /// Hangs print no place in the code, so without this one at a tiny size would hide all the others.
    fn circumstance(&self, way: &Way, root: &Root) -> &'static str {
        if way.ends_at_another_size(root.header.size) {
            "\nat another size"
        } else {
            ""
        }
    }
}
