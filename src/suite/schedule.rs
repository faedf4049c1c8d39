//! Handing runs to workers, and results to a [`Listener`] in selection order.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::tally::Tally;
use super::{Finished, Outputs, Selected, SpecJob, Task};
use crate::process;
use crate::results::{Category, Failure, SpecResult, Status};
use crate::run::{Outcome, RunError, UpdateMode};
use crate::spec::{Spec, Step};
use crate::worker::{News, Pool};

/// How far ahead a spec may start of those that wait for a lock.
const LOOK_AHEAD: usize = 500;

pub struct Plan<'a> {
    pub specs: &'a [(&'a Selected, Task)],
    pub jobs: usize,
    pub repeat: usize,
    /// Starts nothing more once a run has failed.
    pub fail_fast: bool,
}

pub trait Listener {
    fn started(&mut self, selected: &Selected);
    /// Called once per spec, in selection order.
    fn finished(&mut self, selected: &Selected, finished: Finished);
}

pub fn run(plan: &Plan, outputs: &mut Outputs, listener: &mut impl Listener) {
    let mut dispatch = Dispatch {
        plan,
        outputs,
        pool: Pool::new(),
        has_given_up: false,
        tallies: plan.specs.iter().map(|_| Tally::default()).collect(),
        ended: Vec::new(),
        unreported: HashMap::new(),
        next_to_start: 0,
        has_runs_to_start: vec![true; plan.specs.len()],
        held_locks: HashSet::new(),
        next_to_report: 0,
        jobs: plan.jobs,
    };
    loop {
        let is_cancelled = process::is_cancelled();
        // First, so that the workers are busy while results are written.
        while !is_cancelled && dispatch.start_next(listener) {}
        dispatch.finish_ended();
        dispatch.report_in_order(listener);
        if is_cancelled || dispatch.next_to_report == plan.specs.len() {
            dispatch.pool.dismiss_all();
            if dispatch.pool.is_empty() {
                return;
            }
        }
        match dispatch.pool.wait() {
            Some(News::Done { tag, outcome }) => {
                dispatch.add_run(tag, unless_only_the_worker_was_cancelled(*outcome))
            }
            Some(News::Lost { tag, worker }) => {
                dispatch.add_run(tag, worker.outcome(plan.specs[tag].0.blank_result()))
            }
            Some(News::Update(())) | None => {}
        }
    }
}

fn unless_only_the_worker_was_cancelled(mut outcome: Outcome) -> Outcome {
    if outcome.result.status == Status::Cancelled && !process::is_cancelled() {
        outcome.result.failure = None;
        outcome.result.fail(Failure::new(
            Category::InternalError,
            "the worker was stopped by a signal",
        ));
    }
    outcome
}

struct Dispatch<'a> {
    plan: &'a Plan<'a>,
    outputs: &'a mut Outputs,
    pool: Pool<SpecJob>,
    tallies: Vec<Tally>,
    /// Specs whose files are still to be written.
    ended: Vec<usize>,
    /// Results that wait for an earlier spec. Their files are written already, so that no trace waits in memory.
    unreported: HashMap<usize, Finished>,
    /// The first that has runs to start.
    next_to_start: usize,
    has_runs_to_start: Vec<bool>,
    held_locks: HashSet<&'a str>,
    next_to_report: usize,
    has_given_up: bool,
    jobs: usize,
}

enum Start {
    Assigned,
    /// The spec needs no worker, or can get none.
    Decided(Box<Outcome>),
    NotNow,
}

impl<'a> Dispatch<'a> {
    fn lock_of(&self, index: usize) -> Option<&'a str> {
        self.plan.specs[index]
            .0
            .spec
            .as_ref()
            .ok()?
            .header
            .lock
            .as_deref()
    }
    fn report_in_order(&mut self, listener: &mut impl Listener) {
        while let Some((selected, _)) = self.plan.specs.get(self.next_to_report) {
            let index = self.next_to_report;
            let finished = match self.unreported.remove(&index) {
                Some(finished) => finished,
                None if (process::is_cancelled() || self.has_given_up)
                    && !self.tallies[index].is_running() =>
                {
                    self.finish(index)
                }
                None => return,
            };
            listener.finished(selected, finished);
            self.next_to_report += 1;
        }
    }

    fn add_run(&mut self, index: usize, outcome: Outcome) {
        self.has_given_up |= self.plan.fail_fast && outcome.result.status == Status::Failed;
        self.tallies[index].add(outcome);
        if let Some(lock) = self.lock_of(index) {
            self.held_locks.remove(lock);
        }
        if !self.has_runs_to_start[index] && !self.tallies[index].is_running() {
            self.ended.push(index);
        }
    }

    fn finish_ended(&mut self) {
        for index in std::mem::take(&mut self.ended) {
            let finished = self.finish(index);
            self.unreported.insert(index, finished);
        }
    }

    fn finish(&mut self, index: usize) -> Finished {
        let (selected, _) = self.plan.specs[index];
        let tally = std::mem::take(&mut self.tallies[index]);
        let mut outcome = tally
            .kept
            .unwrap_or_else(|| Outcome::new(selected.blank_result()));
        let has_runs_left = tally.started > 0 && self.has_runs_to_start[index];
        if has_runs_left && process::is_cancelled() {
            outcome.fail(RunError::cancelled());
        } else if has_runs_left && !outcome.result.is_red() {
            outcome = Outcome::new(selected.blank_result());
        }
        self.outputs.finish(selected, outcome, tally.runs)
    }

    /// False if nothing can be started just now.
    fn start_next(&mut self, listener: &mut impl Listener) -> bool {
        if self.pool.busy() >= self.jobs || self.has_given_up {
            return false;
        }
        let can_start = |index: &usize| {
            self.has_runs_to_start[*index]
                && self
                    .lock_of(*index)
                    .is_none_or(|lock| !self.held_locks.contains(lock))
        };
        let Some(index) = (self.next_to_start..self.plan.specs.len())
            .take(LOOK_AHEAD)
            .find(can_start)
        else {
            return false;
        };
        // A spec may read the baselines that the one before it has updated.
        if self.plan.specs[index].1.options.update != UpdateMode::Compare {
            self.finish_ended();
        }
        match self.start(index) {
            Start::NotNow => return false,
            Start::Assigned => {
                self.tallies[index].started += 1;
                self.has_runs_to_start[index] = self.tallies[index].started < self.plan.repeat;
                self.held_locks.extend(self.lock_of(index));
                listener.started(self.plan.specs[index].0);
            }
            Start::Decided(outcome) => {
                self.tallies[index].started += 1;
                self.has_runs_to_start[index] = false;
                self.add_run(index, *outcome);
            }
        }
        while self.has_runs_to_start.get(self.next_to_start) == Some(&false) {
            self.next_to_start += 1;
        }
        true
    }

    fn start(&mut self, index: usize) -> Start {
        let (selected, task) = &self.plan.specs[index];
        let spec = match &selected.spec {
            Ok(spec) => spec,
            Err(error) => {
                return Start::Decided(failed(selected, selected.invalid_error(error)).into());
            }
        };
        if !spec.header.runs_here() {
            let skipped = SpecResult {
                status: Status::Skipped,
                ..selected.blank_result()
            };
            return Start::Decided(Outcome::new(skipped).into());
        }
        let job = SpecJob {
            sources: selected.sources.clone(),
            task: task.clone(),
        };
        match self.pool.assign(&job, index, longest_run(spec)) {
            Ok(()) => Start::Assigned,
            // The machine has no room for another worker, so the ones that exist do the work.
            Err(_) if self.pool.busy() > 0 => {
                self.jobs = self.pool.busy();
                Start::NotNow
            }
            Err(error) => Start::Decided(failed(selected, error).into()),
        }
    }
}

/// The waits of an outdated baseline and of a weak step do not count towards `run_timeout_ms`.
fn longest_run(spec: &Spec) -> Duration {
    let may_wait_longer =
        |step: &&Step| step.action.matcher().is_some() || !step.action.baseline_names().is_empty();
    let extra_time: Duration = spec
        .all_steps()
        .filter(may_wait_longer)
        .map(|step| spec.header.timeout_of(step))
        .sum();
    spec.header.run_timeout + extra_time + crate::run::longest_teardown(&spec.header)
}

fn failed(selected: &Selected, error: RunError) -> Outcome {
    let mut outcome = Outcome::new(selected.blank_result());
    outcome.fail(error);
    outcome
}
