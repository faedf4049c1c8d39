//! A worker's job of deciding one change: shrinking its way, playing that again, and trying its spec on both builds.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::News;
use super::causes::Group;
use super::change::Change;
use super::clues::Moment;
use super::knowledge::Knowledge;
use super::tape::Tape;
use super::watch::{first_news, moment, play_both};
use crate::explore::findings::simpler::Simplifier;
use crate::explore::hash;
use crate::explore::job::{ExploreJob, Update};
use crate::explore::start::{Plan, Root};
use crate::explore::trial::Trials;
use crate::explore::way::{Inputs, Way};
use crate::input::Input;
use crate::run::Outcome;
use crate::spec::SpecError;
use crate::worker::Runner;

/// For a view that loads late on one build, and sooner on the other.
const LONG_WATCH: Duration = Duration::from_millis(600);
/// How often both builds must show it, and how often they may fail to. Quick programs are asked more often.
const PROOFS: std::ops::Range<usize> = 2..8;
const TIME_FOR_MORE_PROOFS: Duration = Duration::from_secs(1);
const MAX_FAILED_PROOFS: usize = 1;

#[derive(Serialize, Deserialize)]
pub struct ChangeJob {
    pub index: usize,
    pub change: Change,
    pub shorter_ways: Vec<Way>,
    pub knowledge: Knowledge,
    pub plan: Plan,
    pub time: Duration,
}

struct Decider<'a, 't> {
    trials: &'a mut Trials<'t>,
    change: &'a Change,
    /// Without this change's cause.
    knowledge: Knowledge,
    /// As the shortest way so far has shown it.
    shrunk: Option<Change>,
}

impl Decider<'_, '_> {
    fn find<'a>(&self, whole: Moment<'a>) -> Option<(Moment<'a>, Group)> {
        let own = &self.change.cause;
        let is_it = |group: &Group| {
            group.cause.nature == own.nature
                && group.cause.keys.iter().any(|key| own.keys.contains(key))
        };
        let (moment, mut groups) = first_news(&self.knowledge, whole, self.trials.root, is_it)?;
        Some((moment, groups.swap_remove(0)))
    }

    fn is_shown_by(&mut self, inputs: &[Rc<Input>]) -> bool {
        let root = self.trials.root;
        let Some([old, new]) = play_both(self.trials, inputs, root.brief_settle_window()) else {
            return false;
        };
        let Some((moment, group)) = self.find(moment([&old, &new], inputs, root)) else {
            return false;
        };
        let index = self.change.way.root;
        self.shrunk = Some(Change::new(group, moment, index, root, &self.knowledge));
        true
    }

    fn shrink(&mut self, shorter_ways: &[Way], until: Instant) -> Inputs {
        let (root, mut tried) = (self.trials.root, HashSet::new());
        let mut inputs = self.change.way.inputs.clone();
        let mut still_fails = |inputs: &[Rc<Input>]| {
            Instant::now() < until && tried.insert(hash(inputs)) && self.is_shown_by(inputs)
        };
        if let Some(way) = shorter_ways
            .iter()
            .find(|way| way.inputs.len() < inputs.len() && still_fails(&way.inputs))
        {
            inputs = way.inputs.clone();
        }
        // Each would wait out its timeout once an input before it is gone.
        let without_waits: Inputs = inputs
            .iter()
            .filter(|input| root.step_of(input).action.is_change())
            .cloned()
            .collect();
        if without_waits.len() < inputs.len() && still_fails(&without_waits) {
            inputs = without_waits;
        }
        let mut simplifier = Simplifier {
            inputs,
            still_fails,
            usual_size: root.header.size,
        };
        simplifier.remove_inputs();
        simplifier.polish();
        self.shrunk
            .as_ref()
            .unwrap_or(self.change)
            .way
            .inputs
            .clone()
    }

    /// The change as these inputs show it, if each build does the same every time.
    fn prove(&mut self, inputs: &[Rc<Input>]) -> Option<Change> {
        let (root, started) = (self.trials.root, Instant::now());
        let (mut proven, mut earlier, mut proofs, mut failures): (_, Option<[Tape; 2]>, _, _) =
            (None, None, 0, 0);
        while proofs < PROOFS.start
            || (proofs < PROOFS.end && started.elapsed() < TIME_FOR_MORE_PROOFS)
        {
            let window = if proofs == 0 {
                LONG_WATCH.max(root.header.settle)
            } else {
                root.header.settle
            };
            let tapes = play_both(self.trials, inputs, window)?;
            let found = self.find(moment([&tapes[0], &tapes[1]], inputs, root));
            let repeats_itself = |moment: Moment, side: usize| {
                let twice = earlier.as_ref().map(|earlier| Moment {
                    tapes: [&earlier[side], moment.tapes[side]],
                    ..moment
                });
                twice.is_none_or(|twice| {
                    twice.is_on_both_tapes() && self.knowledge.steady_clues(twice).0.is_empty()
                })
            };
            match found {
                Some((moment, group)) if repeats_itself(moment, 0) && repeats_itself(moment, 1) => {
                    proofs += 1;
                    proven.get_or_insert_with(|| {
                        Change::new(group, moment, self.change.way.root, root, &self.knowledge)
                    });
                    earlier = Some(tapes);
                }
                _ if failures == MAX_FAILED_PROOFS => return None,
                _ => (failures, proofs, proven, earlier) = (failures + 1, 0, None, None),
            }
        }
        proven
    }

    /// Puts first the spec that passes on the old build and fails on the new.
    fn choose_spec(&mut self, change: &mut Change) -> Option<()> {
        let root = self.trials.root;
        for text in change.specs.concat() {
            if self.trials.passes(root.old.as_deref()?, &text)?
                && !self.trials.passes(root, &text)?
            {
                (change.specs, change.caveat) = (vec![vec![text]], None);
                return Some(());
            }
        }
        change.caveat = Some("no spec was found that tells the builds apart".into());
        Some(())
    }
}

/// For a change whose cause `knowledge` does not have yet. False if there is no time to tell.
pub fn is_refuted(change: &Change, knowledge: &Knowledge, trials: &mut Trials) -> bool {
    let mut decider = Decider {
        trials,
        change,
        knowledge: knowledge.clone(),
        shrunk: None,
    };
    decider.prove(&change.way.inputs).is_none() && !decider.trials.are_over()
}

/// Gives the outcome of a launch that could not be cleaned up, if there was one.
pub fn run(job: ChangeJob, runner: &Runner<ExploreJob>) -> Result<Option<Outcome>, SpecError> {
    let (root, started) = (Root::new(job.plan)?, Instant::now());
    let mut trials = Trials::new(&root, runner, started + job.time);
    let knowledge = job.knowledge.without(&job.change.cause.name);
    let mut decider = Decider {
        trials: &mut trials,
        change: &job.change,
        knowledge,
        shrunk: None,
    };
    let shrunk = decider.shrink(&job.shorter_ways, started + job.time.mul_f64(0.45));
    let mut proven = decider.prove(&shrunk);
    if proven.is_none() && decider.trials.are_over() {
        proven = decider.shrunk.take();
    } else if proven.is_none() && shrunk != job.change.way.inputs {
        proven = decider.prove(&job.change.way.inputs);
    }
    if let Some(change) = &mut proven {
        change.caveat = Some("there was no time to try its spec".into());
        decider.choose_spec(change);
    }
    if proven.is_some() || !trials.are_over() {
        runner.tell(Update::Compared(News::Decided(
            job.index,
            proven.map(Box::new),
        )));
    }
    Ok(trials.unclean)
}
