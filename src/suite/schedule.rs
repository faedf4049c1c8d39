//! The [`Scheduler`] hands runs to workers, and hands results to an [`Observer`] in selection order.

use std::collections::HashMap;
use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::pool::{Assignment, EndedWorker, Event, Pool};
use super::tally::Tally;
use super::worker::{Job, Message};
use super::{Finished, Outputs, Selected};
use crate::process;
use crate::results::{Category, Failure, SpecResult, Status};
use crate::run::{Options, Outcome, RunError, UpdateMode};
use crate::spec::{Source, Spec};

/// Beyond `run_timeout_ms` and the waits of an update, a worker may need this long to stop the tree and remove the
/// workspace.
const CLEANUP_ALLOWANCE: Duration = Duration::from_secs(60);
const DISMISSAL_ALLOWANCE: Duration = Duration::from_secs(4);
/// Holds even when the runner is stuck writing to a pipe that nobody reads.
const CANCELLATION_LIMIT: Duration = Duration::from_millis(4_900);
/// Keeps the scheduler from spinning while a killed worker's pipe closes.
const SHORTEST_WAIT: Duration = Duration::from_millis(10);

pub struct Plan<'a> {
    pub specs: &'a [Selected],
    pub options: Options,
    pub jobs: usize,
    pub repeat: usize,
    /// Starts nothing more once a run has failed.
    pub fail_fast: bool,
}

pub trait Observer {
    fn started(&mut self, selected: &Selected);
    /// Called once per spec, in selection order.
    fn finished(&mut self, selected: &Selected, finished: Finished);
}

pub struct Scheduler {
    events: Receiver<Event>,
    sender: Sender<Event>,
}

impl Scheduler {
    /// From here on, a signal cancels instead of killing.
    pub fn new() -> io::Result<Self> {
        let scheduler = Self::without_signals();
        let sender = scheduler.sender.clone();
        process::cancel_on_signals(move || {
            let _ = sender.send(Event::Cancel);
            std::thread::sleep(CANCELLATION_LIMIT);
            std::process::exit(130);
        })?;
        Ok(scheduler)
    }

    /// For a process that watches for signals itself.
    pub fn without_signals() -> Self {
        let (sender, events) = mpsc::channel();
        Self { events, sender }
    }

    pub fn run(&self, plan: &Plan, outputs: &mut Outputs, observer: &mut impl Observer) {
        let mut dispatch = Dispatch {
            plan,
            outputs,
            pool: Pool::new(self.sender.clone()),
            has_given_up: false,
            tallies: plan.specs.iter().map(|_| Tally::default()).collect(),
            ended: Vec::new(),
            unreported: HashMap::new(),
            next_to_start: 0,
            next_to_report: 0,
            jobs: plan.jobs,
        };
        loop {
            let is_cancelled = process::is_cancelled();
            // First, so that the workers are busy while results are written.
            while !is_cancelled && dispatch.start_next(observer) {}
            dispatch.finish_ended();
            dispatch.report_in_order(observer);
            if is_cancelled || dispatch.next_to_report == plan.specs.len() {
                dispatch.pool.dismiss_all(DISMISSAL_ALLOWANCE);
                if dispatch.pool.is_empty() {
                    return;
                }
            }
            match self
                .events
                .recv_timeout(dispatch.pool.time_to_next_deadline().max(SHORTEST_WAIT))
            {
                Ok(Event::Cancel) => {}
                Ok(Event::Message(worker, message)) => dispatch.handle(worker, message),
                Ok(Event::Gone(worker)) => dispatch.handle_end(worker),
                Err(_) => dispatch.pool.kill_overdue(),
            }
        }
    }
}

struct Dispatch<'a> {
    plan: &'a Plan<'a>,
    outputs: &'a mut Outputs,
    pool: Pool,
    tallies: Vec<Tally>,
    /// Specs whose files are still to be written.
    ended: Vec<usize>,
    /// Results that wait for an earlier spec. Their files are written already, so that no trace waits in memory.
    unreported: HashMap<usize, Finished>,
    next_to_start: usize,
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

impl Dispatch<'_> {
    fn report_in_order(&mut self, observer: &mut impl Observer) {
        while let Some(selected) = self.plan.specs.get(self.next_to_report) {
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
            observer.finished(selected, finished);
            self.next_to_report += 1;
        }
    }

    fn add_run(&mut self, index: usize, outcome: Outcome) {
        self.has_given_up |= self.plan.fail_fast && outcome.result.status == Status::Failed;
        self.tallies[index].add(outcome);
        if index < self.next_to_start && !self.tallies[index].is_running() {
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
        let selected = &self.plan.specs[index];
        let tally = std::mem::take(&mut self.tallies[index]);
        let mut outcome = tally
            .kept
            .unwrap_or_else(|| Outcome::new(selected.blank_result()));
        let has_runs_left = tally.started > 0 && index >= self.next_to_start;
        if has_runs_left && process::is_cancelled() {
            outcome.fail(RunError::cancelled());
        } else if has_runs_left && !outcome.result.is_red() {
            outcome = Outcome::new(selected.blank_result());
        }
        self.outputs.finish(selected, outcome, tally.runs)
    }

    /// False if nothing can be started just now.
    fn start_next(&mut self, observer: &mut impl Observer) -> bool {
        let index = self.next_to_start;
        if index == self.plan.specs.len() || self.pool.busy() >= self.jobs || self.has_given_up {
            return false;
        }
        // A spec may read the baselines that the one before it has updated.
        if self.plan.options.update != UpdateMode::Compare {
            self.finish_ended();
        }
        match self.start(index) {
            Start::NotNow => return false,
            Start::Assigned => {
                self.tallies[index].started += 1;
                self.next_to_start += usize::from(self.tallies[index].started == self.plan.repeat);
                observer.started(&self.plan.specs[index]);
            }
            Start::Decided(outcome) => {
                self.tallies[index].started += 1;
                self.next_to_start += 1;
                self.add_run(index, *outcome);
            }
        }
        true
    }

    fn start(&mut self, index: usize) -> Start {
        let selected = &self.plan.specs[index];
        let spec = match &selected.spec {
            Ok(spec) => spec,
            Err(error) => {
                return Start::Decided(failed(selected, selected.invalid_error(error)).into());
            }
        };
        if !spec.runs_here() {
            let skipped = SpecResult {
                status: Status::Skipped,
                ..selected.blank_result()
            };
            return Start::Decided(Outcome::new(skipped).into());
        }
        let sources = selected
            .sources
            .iter()
            .map(|source| Source::clone(source))
            .collect();
        let job = Job {
            sources,
            left_out_step: selected.left_out_step,
            options: self.plan.options.clone(),
        };
        let assignment = Assignment {
            spec_index: index,
            deadline: Instant::now() + longest_run(spec),
            workspace: None,
        };
        match self.pool.assign(&job, assignment) {
            Ok(()) => Start::Assigned,
            // The machine has no room for another worker, so the ones that exist do the work.
            Err(_) if self.pool.busy() > 0 => {
                self.jobs = self.pool.busy();
                Start::NotNow
            }
            Err(error) => {
                let error = RunError::new(
                    Category::LaunchFailure,
                    format!("cannot start a worker: {error}"),
                );
                Start::Decided(failed(selected, error).into())
            }
        }
    }

    fn handle(&mut self, worker_id: u32, message: Message) {
        let Some(worker) = self.pool.find(worker_id) else {
            return;
        };
        match message {
            Message::Broken(reason) => worker.broken = Some(reason),
            Message::Workspace(root) => {
                if let Some(assignment) = &mut worker.assignment {
                    assignment.workspace = Some(root);
                }
            }
            Message::Done(mut outcome) => {
                let result = &mut outcome.result;
                if result.status == Status::Cancelled && !process::is_cancelled() {
                    result.failure = None;
                    result.fail(Failure::new(
                        Category::InternalError,
                        "the worker was stopped by a signal",
                    ));
                }
                // A signalled worker stays cancelled, and a survivor would be blamed on the next spec.
                if result.category() == Some(Category::InternalError)
                    || result.cleanup.failure.is_some()
                {
                    worker.dismiss();
                }
                if let Some(assignment) = worker.assignment.take() {
                    self.add_run(assignment.spec_index, *outcome);
                }
            }
        }
    }

    fn handle_end(&mut self, worker_id: u32) {
        let Some(EndedWorker {
            assignment,
            reason,
            processes_are_gone,
        }) = self.pool.reap(worker_id)
        else {
            return;
        };
        let error = if process::is_cancelled() {
            RunError::cancelled()
        } else {
            RunError::new(Category::InternalError, format!("the worker {reason}"))
        };
        let mut outcome = failed(&self.plan.specs[assignment.spec_index], error);
        let cleanup = &mut outcome.result.cleanup;
        cleanup.attempted = true;
        cleanup.forced = true;
        cleanup.confirmed_exited = processes_are_gone;
        if !processes_are_gone {
            cleanup.failure = Some(Failure::new(
                Category::CleanupFailure,
                "processes of the target may still be running",
            ));
        }
        if let (Some(record), Some(root)) = (&mut outcome.result.workspace, assignment.workspace) {
            record.attempted = true;
            record.retained = true;
            record.retained_path = Some(root);
        }
        self.add_run(assignment.spec_index, outcome);
    }
}

fn longest_run(spec: &Spec) -> Duration {
    let baseline_steps = spec
        .all_steps()
        .filter(|step| !step.action.baseline_names().is_empty());
    let update_time: Duration = baseline_steps.map(|step| step.timeout).sum();
    spec.run_timeout + update_time + CLEANUP_ALLOWANCE
}

fn failed(selected: &Selected, error: RunError) -> Outcome {
    let mut outcome = Outcome::new(selected.blank_result());
    outcome.fail(error);
    outcome
}
