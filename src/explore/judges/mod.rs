//! What is a finding. Each kind has a [`Judge`], which the search, the shrinker and the replays ask.

mod burst;
mod ending;
mod glitch;
mod hang;
pub mod rule;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::search::driver::End;
use super::start::Root;
use super::trial::{Effort, Pace, Trial, Trials, Watch};
use super::way::Way;
use crate::input::Input;
use crate::process::Refusal;
use crate::run::{Bug, BugKind, Live, RunError};
use crate::spec::{Probe, Step};
use crate::suite::Finished;
use crate::terminal::Frame;

/// A moment of the search.
pub struct Observation<'a> {
    pub root: &'a Root,
    pub frame: &'a Frame,
    pub inputs: &'a [Rc<Input>],
    /// If the launch is over.
    pub end: Option<&'a End>,
}

/// A bug, seen once.
#[derive(Clone, Serialize, Deserialize)]
pub struct Suspicion {
    pub bug: Bug,
    pub way: Way,
    /// If the program was only silent for a while, which may have a harmless cause.
    pub silence: Option<Silence>,
    /// The program draws before its first input.
    pub draws: bool,
    pub follows_refusal: bool,
    /// All that is left of it if it does not come back: the screen with any crash report, and a recording.
    pub screen: String,
    pub cast: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Silence {
    /// Stands for the screen and the choice that it followed.
    pub cause: u64,
    /// The system says that the program will wake by itself soon.
    pub is_timed: bool,
}

/// An ending that confinement has caused.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refused {
    pub refusal: Refusal,
    pub way: Way,
    pub screen: String,
}

#[must_use]
pub enum Verdict {
    /// With the bug that came back, and the plainest pace at which it does.
    Confirmed(Bug, Pace),
    /// It has been shown to be no bug.
    Refuted,
    Undecided(Doubt),
    Caused(Refusal),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Doubt {
    DidNotComeBack,
    OutOfTime,
}

/// What a judge leaves as it is here suits a bug on which the step `survives` fails at once.
pub trait Judge {
    /// During the search, so it must be cheap.
    fn suspect(&self, seen: &Observation) -> Vec<Bug>;

    /// Whether a bug that is suspected of a running program is still there a moment later.
    fn lasts(&self, _bug: &Bug, _live: &mut Live, _root: &Root) -> Result<bool, RunError> {
        Ok(true)
    }

    /// After the last input of a trial. The error has the bug that the program shows.
    fn examine(
        &self,
        _bug: &Bug,
        live: &mut Live,
        root: &Root,
        watch: Watch,
    ) -> Result<(), RunError> {
        live.require_survival(watch.window(root), root.header.steering.hang)
    }

    fn trial(
        &self,
        bug: &Bug,
        inputs: &[Rc<Input>],
        watch: Watch,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let root = trials.root;
        trials.run(inputs, watch, &|live| self.examine(bug, live, root, watch))
    }

    /// How many trials in a row must show it.
    fn runs(&self) -> usize {
        3
    }

    fn confirm(&self, suspicion: &Suspicion, trials: &mut Trials) -> Verdict {
        let Suspicion { bug, way, .. } = suspicion;
        let mut unsteady = None;
        for &pace in &Pace::all(suspicion.draws)[..4] {
            let watch = Watch {
                pace,
                effort: Effort::Usual,
            };
            let comes_back = |trial: &Trial| trial.bug.as_ref() == Some(bug);
            match self.trial(bug, &way.inputs, watch, trials) {
                Some(Trial {
                    cause: Some(refusal),
                    ..
                }) => return Verdict::Caused(refusal),
                Some(trial) if comes_back(&trial) => unsteady = unsteady.or(Some(pace)),
                _ => continue,
            }
            if self.runs() == 1
                || self
                    .trial(bug, &way.inputs, watch, trials)
                    .is_some_and(|trial| comes_back(&trial))
            {
                return Verdict::Confirmed(bug.clone(), pace);
            }
        }
        match unsteady {
            Some(pace) => Verdict::Confirmed(bug.clone(), pace),
            None if trials.are_over() => Verdict::Undecided(Doubt::OutOfTime),
            None => Verdict::Undecided(Doubt::DidNotComeBack),
        }
    }

    /// The pace of the saved spec, for a bug that `trial` has shown at `pace`.
    fn pace_to_save(&self, pace: Pace, _trial: &Trial, _root: &Root) -> Pace {
        pace
    }

    /// What the saved spec has after its `survives`.
    fn last_steps(&self, _bug: &Bug, _root: &Root, _follows_input: bool) -> Vec<Step> {
        Vec::new()
    }

    /// Whether a run of the saved spec has failed for this bug.
    fn is_shown_by(&self, bug: &Bug, replay: &Finished) -> bool {
        let found = replay.explanation.bug.as_ref();
        found.is_some_and(|found| found.kind == bug.kind || bug.may_show_as(found))
    }

    /// What tells two bugs apart, beyond their places.
    fn circumstance(&self, _way: &Way, _root: &Root) -> &'static str {
        ""
    }
}

fn fails_in_the_end(replay: &Finished) -> bool {
    replay
        .result
        .steps
        .last()
        .is_some_and(|step| step.status == crate::results::StepStatus::Failed)
}

/// Those that can suspect a bug with no probe.
pub const ALL: [&dyn Judge; 4] = [
    &ending::Ending,
    &hang::Hang,
    &rule::Rules,
    &glitch::Glitch(Probe::Frames),
];

pub fn of(bug: &Bug) -> &'static dyn Judge {
    match bug.kind {
        BugKind::Crash | BugKind::Terminal => &ending::Ending,
        BugKind::Hang | BugKind::Memory => &hang::Hang,
        BugKind::Rule => &rule::Rules,
        BugKind::Stale => &glitch::Glitch(Probe::Repaint),
        BugKind::Border => &glitch::Glitch(Probe::Frames),
        BugKind::Idle => &glitch::Glitch(Probe::Idling),
        BugKind::Orphan => &glitch::Glitch(Probe::Hangup),
        BugKind::Burst => &burst::Burst,
    }
}
