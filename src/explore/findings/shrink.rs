//! A worker's job of deciding one lead: confirming one of its suspicions, and shrinking that one's way.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::simpler::Simplifier;
use crate::explore::hash;
use crate::explore::job::{ExploreJob, Update};
use crate::explore::judges::{self, Doubt, Refused, Suspicion, Verdict};
use crate::explore::start::{Plan, Root};
use crate::explore::trial::{Effort, Pace, Trial, Trials, Watch};
use crate::explore::way::{Inputs, Way};
use crate::input::Input;
use crate::report::{Beside, Stop};
use crate::run::{Bug, Outcome};
use crate::screen::glitches::Pair;
use crate::spec::SpecError;
use crate::worker::Runner;

/// Whether a finding is new decides the exit status, so that is tried even when the time is up.
const TIME_FOR_THE_OLD_BUILD: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
pub struct ShrinkJob {
    pub index: usize,
    /// Each with the plan of its root. The first that comes back is taken.
    pub suspicions: Vec<(Suspicion, Plan)>,
    /// For shrinking, and at most for everything.
    pub time: Duration,
    pub longest: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Decision {
    Shrunk(Shrunk),
    Refuted,
    Undecided(Suspicion, Doubt),
    Caused(Refused),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shrunk {
    /// With the bug that came back, and the shrunk way.
    pub suspicion: Suspicion,
    pub pace: Pace,
    pub from_inputs: usize,
    pub output_bytes: u64,
    pub duration: Duration,
    pub is_fully_shrunk: bool,
    /// The old build of a comparison has it too.
    pub is_old: bool,
    pub walk: Vec<Stop>,
    /// As they are written.
    pub last_steps: Vec<serde_json::Value>,
}

struct Shrinker<'a, 't> {
    trials: &'a mut Trials<'t>,
    bug: Bug,
    /// The rest of the time is for the last trials.
    shrinks_until: Instant,
}

impl Shrinker<'_, '_> {
    fn trial(&mut self, inputs: &[Rc<Input>], pace: Pace, effort: Effort) -> Option<Trial> {
        judges::of(&self.bug).trial(&self.bug, inputs, Watch { pace, effort }, self.trials)
    }

    fn shows_bug(&mut self, inputs: &[Rc<Input>], pace: Pace, effort: Effort) -> bool {
        self.trial(inputs, pace, effort)
            .and_then(|trial| trial.bug)
            .is_some_and(|bug| self.bug.may_show_as(&bug))
    }

    /// Each is plainer than the one before it.
    fn simplify(&mut self, inputs: &[Rc<Input>], pace: Pace) -> Vec<Inputs> {
        let is_quick = pace.watch_ms.is_none() && self.shows_bug(inputs, pace, Effort::Brief);
        let effort = if is_quick {
            Effort::Brief
        } else {
            Effort::Usual
        };
        let (usual_size, mut tried) = (self.trials.root.header.size, HashSet::new());
        let still_fails = |inputs: &[Rc<Input>]| {
            Instant::now() < self.shrinks_until
                && tried.insert(hash(inputs))
                && self.shows_bug(inputs, pace, effort)
        };
        let mut simplifier = Simplifier {
            inputs: inputs.into(),
            still_fails,
            usual_size,
        };
        simplifier.remove_inputs();
        let shorter = simplifier.inputs.clone();
        simplifier.polish();
        let mut stages = vec![inputs.into(), shorter, simplifier.inputs];
        stages.dedup();
        stages
    }

    /// The plainest pace at which the inputs fail every time, or else one at which they have failed.
    fn steady(&mut self, inputs: &[Rc<Input>], draws: bool) -> Option<(Pace, Trial)> {
        let (bug, runs) = (self.bug.clone(), judges::of(&self.bug).runs());
        let fails = |trial: &Trial| trial.took_all_inputs && trial.bug.as_ref() == Some(&bug);
        let mut unsteady = None;
        for pace in Pace::all(draws) {
            let mut failures: Vec<_> = (0..runs)
                .map_while(|_| self.trial(inputs, pace, Effort::Thorough).filter(fails))
                .collect();
            if failures.len() == runs {
                return Some((pace, failures.pop()?));
            }
            unsteady = unsteady.or(failures.pop().map(|trial| (pace, trial)));
        }
        unsteady
    }

    fn shrink(&mut self, suspicion: Suspicion, pace: Pace) -> Shrunk {
        let stages = self.simplify(&suspicion.way.inputs, pace);
        let is_fully_shrunk = Instant::now() < self.shrinks_until;
        let suspicion = Suspicion {
            bug: self.bug.clone(),
            silence: None,
            ..suspicion
        };
        let unshrunk = Shrunk {
            pace,
            ..super::leads::unshrunk(&suspicion)
        };
        let steady = stages
            .into_iter()
            .rev()
            .find_map(|inputs| Some((self.steady(&inputs, suspicion.draws)?, inputs)));
        let Some(((pace, trial), inputs)) = steady else {
            return unshrunk;
        };
        let mut walk = self.trials.walk(&inputs, pace);
        if let Some(Pair {
            frames: [right, screen],
            names,
            marks,
        }) = trial.pair.clone()
        {
            let beside = Beside {
                screen: right,
                names: names.map(String::from),
                marks: [marks.clone(), marks],
            };
            walk.push(Stop {
                caption: "In the end".into(),
                screen,
                beside: Some(beside),
            });
        } else if walk
            .last()
            .is_some_and(|last| !last.screen.has_same_text(&trial.last_screen))
        {
            walk.push(Stop {
                caption: "In the end".into(),
                screen: trial.last_screen.clone(),
                beside: None,
            });
        }
        Shrunk {
            pace: judges::of(&self.bug).pace_to_save(pace, &trial, self.trials.root),
            suspicion: Suspicion {
                way: Way {
                    inputs,
                    ..suspicion.way
                },
                ..suspicion
            },
            output_bytes: trial.output_bytes,
            duration: trial.duration,
            is_fully_shrunk,
            walk,
            last_steps: trial.last_steps.iter().map(|step| step.to_json()).collect(),
            ..unshrunk
        }
    }
}

/// Its line in the code may have moved, so any bug of the kind will do.
pub fn is_on_the_old_build(
    bug: &Bug,
    inputs: &[Rc<Input>],
    pace: Pace,
    trials: &mut Trials,
) -> bool {
    let Some(old) = trials.root.old.as_deref() else {
        return false;
    };
    let mut on_old = Trials::new(
        old,
        trials.runner,
        trials.ends_at.max(Instant::now() + TIME_FOR_THE_OLD_BUILD),
    );
    let mut shows = |pace| {
        let trial = judges::of(bug).trial(
            bug,
            inputs,
            Watch {
                pace,
                effort: Effort::Usual,
            },
            &mut on_old,
        );
        trial
            .and_then(|trial| trial.bug)
            .is_some_and(|old| old.kind == bug.kind || bug.may_show_as(&old))
    };
    let is_old = shows(pace) || shows(pace);
    trials.unclean = trials.unclean.take().or(on_old.unclean);
    is_old
}

/// Gives the outcome of a launch that could not be cleaned up, if there was one.
pub fn run(job: ShrinkJob, runner: &Runner<ExploreJob>) -> Result<Option<Outcome>, SpecError> {
    let ends_at = Instant::now() + job.longest;
    let (mut decision, mut unclean) = (Decision::Refuted, None);
    for (suspicion, plan) in job.suspicions {
        let (root, started) = (Root::new(plan)?, Instant::now());
        let mut trials = Trials::new(&root, runner, ends_at);
        match judges::of(&suspicion.bug).confirm(&suspicion, &mut trials) {
            Verdict::Confirmed(bug, pace) => {
                // The last trials take about as long as the first did.
                let kept_back = (started.elapsed() * 2)
                    .min(ends_at.saturating_duration_since(Instant::now()) * 2 / 3);
                let shrinks_until = (started + job.time).min(ends_at - kept_back);
                let shrunk = Shrinker {
                    trials: &mut trials,
                    bug,
                    shrinks_until,
                }
                .shrink(suspicion, pace);
                let is_old = is_on_the_old_build(
                    &shrunk.suspicion.bug,
                    &shrunk.suspicion.way.inputs,
                    shrunk.pace,
                    &mut trials,
                );
                decision = Decision::Shrunk(Shrunk { is_old, ..shrunk });
            }
            Verdict::Undecided(doubt) if matches!(decision, Decision::Refuted) => {
                decision = Decision::Undecided(suspicion, doubt)
            }
            Verdict::Caused(_) if matches!(decision, Decision::Caused(_)) => {}
            Verdict::Caused(refusal) => {
                decision = Decision::Caused(Refused {
                    refusal,
                    way: suspicion.way,
                    screen: suspicion.screen,
                })
            }
            Verdict::Undecided(_) | Verdict::Refuted => {}
        }
        unclean = trials.unclean;
        if unclean.is_some() || matches!(decision, Decision::Shrunk(_)) {
            break;
        }
    }
    runner.tell(Update::Decided(job.index, decision.into()));
    Ok(unclean)
}
