//! A worker's job of shrinking one bug. Each trial is the text of a real spec, so what is saved is what was tried.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::input::Input;
use super::job::{ExploreJob, Sighting, Update};
use super::manners::Manners;
use super::root::{self, Pace, Plan, Root};
use super::simpler::Simplifier;
use super::{hash, rules};
use crate::run::{Bug, BugKind, Live, Outcome, RunError};
use crate::spec::{Action, SpecError};
use crate::suite::Selected;
use crate::worker::Runner;

/// Enough for a bug that shows as soon as the input is read.
const BRIEF_WATCH: Duration = Duration::from_millis(5);
const BRIEF_HANG_DIVISOR: u32 = 10;
/// What ends within this many times the limit of a hang is slow, and no more.
const SLOWNESS: u32 = 3;
const STEADY_RUNS: usize = 3;
/// The last trials may go on for this long after the time is up.
const OVERTIME: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct ShrinkJob {
    pub index: usize,
    /// Each with the plan of its root. The first that comes back is taken.
    pub sightings: Vec<(Sighting, Plan)>,
    pub time: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shrunk {
    /// Its bug is the one that came back, if the first sighting was a suspicion.
    pub sighting: Sighting,
    pub pace: Pace,
    pub from_inputs: usize,
    pub output_bytes: u64,
    pub duration: Duration,
}

/// How long a trial looks for the bug.
#[derive(Clone, Copy)]
struct Watch {
    window: Duration,
    hang: Duration,
    /// A hang is waited out, in case it is only slow.
    is_thorough: bool,
}

struct Trial {
    bug: Option<Bug>,
    /// The program had not ended before its last input.
    took_all_inputs: bool,
    output_bytes: u64,
    duration: Duration,
}

struct Bench<'a> {
    root: Root,
    bug: Bug,
    runner: &'a Runner<ExploreJob>,
    ends_at: Instant,
    unclean: Option<Outcome>,
}

/// From the plainest spec to the most careful.
fn paces(draws: bool) -> [Pace; 5] {
    let plain = Pace {
        awaits_drawing: draws,
        ..Pace::default()
    };
    let careful = Pace {
        awaits_listening: true,
        ..plain
    };
    let slow = |delay| Pace {
        key_delay_ms: Some(delay),
        ..careful
    };
    [
        plain,
        Pace {
            watches_long: true,
            ..plain
        },
        careful,
        slow(30),
        slow(150),
    ]
}

impl Bench<'_> {
    fn must_stop(&self) -> bool {
        crate::process::is_cancelled() || self.unclean.is_some()
    }

    fn runs_for(&self, wanted: usize) -> usize {
        if matches!(self.bug.kind, BugKind::Hang | BugKind::Memory) {
            1
        } else {
            wanted
        }
    }

    fn full_watch(&self, pace: Pace) -> Watch {
        Watch {
            window: self.root.settle_window(pace),
            hang: self.root.header.steering.hang,
            is_thorough: false,
        }
    }

    fn judge(&self, live: &mut Live, watch: Watch) -> Result<(), RunError> {
        let survived = live.require_survival(watch.window, watch.hang);
        let is_hang = survived.as_ref().is_err_and(|error| {
            error
                .bug
                .as_ref()
                .is_some_and(|bug| bug.kind == BugKind::Hang)
        });
        if is_hang
            && watch.is_thorough
            && live
                .require_survival(watch.window, watch.hang * (SLOWNESS - 1))
                .is_ok()
        {
            return Ok(());
        }
        survived?;
        let header = &self.root.header;
        match header
            .steering
            .rules
            .iter()
            .find(|rule| rules::bug_of(rule) == self.bug)
        {
            Some(rule) if rules::is_broken(rule, live, header)? => Err(self.bug.clone().into()),
            _ => Ok(()),
        }
    }

    /// True if every input was taken.
    fn send_all(&self, live: &mut Live, watch: Watch) -> Result<bool, RunError> {
        let (spec, manners) = (live.spec(), Manners::new(&self.root.header));
        for step in &spec.steps[..spec.steps.len() - 1] {
            // With other inputs left out, this one may come upon what is to be avoided.
            if manners.have_anything_to_avoid()
                && !self
                    .root
                    .given
                    .iter()
                    .any(|given| given.action == step.action)
            {
                live.await_rest(watch.hang)?;
                if !manners.allow(&step.action, live) {
                    return Ok(false);
                }
            }
            // Such a step waits for what an input that was left out would have brought.
            let may_wait = !step.action.is_change()
                || matches!(step.action, Action::Mouse(_) | Action::Focus(_));
            let is_brief =
                may_wait && step.action != Action::Survives && watch.window == BRIEF_WATCH;
            let timeout = is_brief
                .then_some(self.root.header.settle * 2)
                .or(step.timeout);
            match live.perform(&crate::spec::Step {
                timeout,
                ..step.clone()
            }) {
                Err(error) if error.bug.is_some() => return Err(error),
                Err(_) => return Ok(false),
                Ok(()) => {}
            }
        }
        Ok(true)
    }

    fn trial(&mut self, inputs: &[Rc<Input>], pace: Pace, watch: Watch) -> Option<Trial> {
        let text = root::without_limits(self.root.spec_of(inputs, pace)).to_text();
        // A step of the user's may not be allowed without those before it.
        let start = Selected::from_text(&self.root.plan.path, text)
            .into_start()
            .ok()
            .filter(|_| !self.must_stop())?;
        let started = Instant::now();
        let mut live = Live::start(start, &self.root.plan.options, |workspace| {
            self.runner.announce_workspace(workspace)
        })
        .ok()?;
        let sent = self.send_all(&mut live, watch);
        let took_all_inputs = sent.as_ref().ok() != Some(&false);
        let ending = sent.and_then(|_| self.judge(&mut live, watch));
        let bug = ending.err().and_then(|error| error.bug).map(|bug| *bug);
        let trial = Trial {
            bug,
            took_all_inputs,
            output_bytes: live.output_bytes(),
            duration: started.elapsed(),
        };
        live.kill_programs();
        self.unclean = Some(live.finish(Ok(()))).filter(super::job::is_unclean);
        Some(trial)
    }

    fn shows_bug(&mut self, inputs: &[Rc<Input>], pace: Pace, watch: Watch) -> bool {
        self.trial(inputs, pace, watch)
            .and_then(|trial| trial.bug)
            .is_some_and(|bug| self.bug.may_show_as(&bug))
    }

    /// The plainest pace at which the sighting comes back.
    fn bring_back(&mut self, sighting: &Sighting) -> Option<Pace> {
        let (paces, inputs) = (paces(sighting.draws), &sighting.way.inputs);
        let mut unsteady = None;
        for &pace in if sighting.is_suspicion() {
            &paces[2..3]
        } else {
            &paces[..4]
        } {
            let watch = Watch {
                is_thorough: true,
                ..self.full_watch(pace)
            };
            let found = self.trial(inputs, pace, watch).and_then(|trial| trial.bug);
            if let Some(bug) = found.filter(|bug| *bug == self.bug || sighting.is_suspicion()) {
                self.bug = bug;
                if (1..self.runs_for(2)).all(|_| self.shows_bug(inputs, pace, watch)) {
                    return Some(pace);
                }
                unsteady = unsteady.or(Some(pace));
            }
            if Instant::now() >= self.ends_at {
                break;
            }
        }
        unsteady
    }

    /// The inputs as a spec that fails every time, at the plainest pace that does.
    fn steady(&mut self, inputs: &[Rc<Input>], draws: bool) -> Option<(Pace, Trial)> {
        let runs = self.runs_for(STEADY_RUNS);
        let mut unsteady = None;
        for pace in paces(draws) {
            let bug = self.bug.clone();
            let fails = |trial: &Trial| trial.took_all_inputs && trial.bug.as_ref() == Some(&bug);
            let mut failures: Vec<_> = (0..runs)
                .map_while(|_| {
                    self.trial(inputs, pace, self.full_watch(pace))
                        .filter(fails)
                })
                .collect();
            if failures.len() == runs {
                return Some((pace, failures.pop()?));
            }
            unsteady = unsteady.or(failures.pop().map(|trial| (pace, trial)));
            if Instant::now() >= self.ends_at + OVERTIME {
                break;
            }
        }
        unsteady
    }

    /// Each is plainer than the one before it.
    fn simplify(&mut self, inputs: &[Rc<Input>], pace: Pace) -> [Vec<Rc<Input>>; 3] {
        let mut watch = Watch {
            window: BRIEF_WATCH,
            ..self.full_watch(pace)
        };
        if self.bug.kind == BugKind::Hang {
            watch.hang /= BRIEF_HANG_DIVISOR;
        } else if self.bug.kind == BugKind::Memory {
            watch.hang /= 2;
        }
        if pace.watches_long || !self.shows_bug(inputs, pace, watch) {
            watch = self.full_watch(pace);
        }
        let (usual_size, mut tried) = (self.root.header.size, HashSet::new());
        let still_fails = |inputs: &[Rc<Input>]| {
            Instant::now() < self.ends_at
                && tried.insert(hash(inputs))
                && self.shows_bug(inputs, pace, watch)
        };
        let mut simplifier = Simplifier {
            inputs: inputs.into(),
            still_fails,
            usual_size,
        };
        simplifier.remove_inputs();
        let shorter = simplifier.inputs.clone();
        simplifier.polish();
        [inputs.into(), shorter, simplifier.inputs]
    }
}

/// Gives the outcome of a launch that could not be cleaned up, if there was one.
pub fn run(job: ShrinkJob, runner: &Runner<ExploreJob>) -> Result<Option<Outcome>, SpecError> {
    let ends_at = Instant::now() + job.time;
    for (sighting, plan) in job.sightings {
        let mut bench = Bench {
            root: Root::new(plan)?,
            bug: sighting.bug.clone(),
            runner,
            ends_at,
            unclean: None,
        };
        if let Some(pace) = bench.bring_back(&sighting) {
            let mut stages = Vec::from(bench.simplify(&sighting.way.inputs, pace));
            stages.dedup();
            let steady = stages
                .into_iter()
                .rev()
                .find_map(|inputs| Some((bench.steady(&inputs, sighting.draws)?, inputs)));
            if let Some(((pace, trial), inputs)) = steady {
                let from_inputs = sighting.way.inputs.len();
                let way = super::input::Way {
                    inputs,
                    ..sighting.way
                };
                let sighting = Sighting {
                    bug: bench.bug,
                    way,
                    silent_on: None,
                    ..sighting
                };
                let shrunk = Shrunk {
                    sighting,
                    pace,
                    from_inputs,
                    output_bytes: trial.output_bytes,
                    duration: trial.duration,
                };
                runner.tell(Update::Shrunk(job.index, shrunk));
                return Ok(bench.unclean);
            }
        }
        if bench.must_stop() || Instant::now() >= ends_at {
            return Ok(bench.unclean);
        }
    }
    Ok(None)
}
