//! The dispatcher: it hands runs to workers, and hands results on in selection order.

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::pool::{Assignment, Event, Pool, Remains};
use super::worker::{Job, Message};
use super::{Finished, Outputs, Selected};
use crate::process;
use crate::results::{Category, Failure, Status};
use crate::run::{Fault, Options, Outcome};

/// Beyond `run_timeout_ms` and the waits of an update, a worker may need this long to stop the tree and remove the workspace.
const CLEANUP_ALLOWANCE: Duration = Duration::from_secs(45);
const DISMISSAL_ALLOWANCE: Duration = Duration::from_secs(4);
/// Holds even when the runner is stuck writing to a pipe that nobody reads.
const CANCELLATION_LIMIT: Duration = Duration::from_millis(4_900);

pub struct Plan<'a> {
    pub specs: &'a [Selected],
    pub options: Options,
    pub jobs: usize,
    pub repeat: usize,
}

pub trait Observer {
    fn started(&mut self, selected: &Selected);
    /// Called once per spec, in selection order.
    fn finished(&mut self, selected: &Selected, finished: Finished);
}

/// The runs of one spec. The first failure stands for all of them.
#[derive(Default)]
struct Tally {
    started: usize,
    ended: usize,
    failed: usize,
    kept: Option<Outcome>,
}

impl Tally {
    fn add(&mut self, outcome: Outcome) {
        let rank =
            |outcome: &Outcome| [Status::Cancelled, Status::Failed].iter().position(|s| *s == outcome.result.status);
        self.ended += 1;
        self.failed += usize::from(outcome.result.status == Status::Failed);
        let (mut kept, other) = match self.kept.take() {
            Some(kept) if rank(&kept) >= rank(&outcome) => (kept, Some(outcome)),
            earlier => (outcome, earlier),
        };
        if let Some(other) = other.filter(|other| other.result.is_red()) {
            let retained =
                other.result.retained_path().map(|path| format!("Another run's workspace is kept at {path}"));
            kept.explanation.hints.extend(retained);
        }
        self.kept = Some(kept);
    }
}

pub struct Scheduler {
    events: Receiver<Event>,
    pool: Pool,
}

struct Dispatch<'a> {
    plan: &'a Plan<'a>,
    pool: Pool,
    tallies: Vec<Tally>,
    next_to_start: usize,
    jobs: usize,
}

impl Scheduler {
    /// From here on, a signal cancels instead of killing.
    pub fn new() -> io::Result<Self> {
        let (sender, events) = mpsc::channel();
        let pool = Pool::new(sender.clone());
        process::cancel_on_signals(move || {
            let _ = sender.send(Event::Cancel);
            std::thread::sleep(CANCELLATION_LIMIT);
            std::process::exit(130);
        })?;
        Ok(Self { events, pool })
    }

    pub fn run(self, plan: &Plan, outputs: &mut Outputs, observer: &mut impl Observer) {
        let tallies = plan.specs.iter().map(|_| Tally::default()).collect();
        let mut dispatch = Dispatch { plan, pool: self.pool, tallies, next_to_start: 0, jobs: plan.jobs };
        let mut reported = 0;
        let mut dismissed_at = None;
        loop {
            let is_cancelled = process::is_cancelled();
            while let Some((outcome, runs)) = dispatch.take_if_complete(reported, is_cancelled) {
                let selected = &plan.specs[reported];
                observer.finished(selected, outputs.finish(selected, outcome, runs));
                reported += 1;
            }
            if is_cancelled || reported == plan.specs.len() {
                dismissed_at.get_or_insert_with(Instant::now);
                dispatch.pool.workers.iter_mut().for_each(|worker| worker.dismiss());
                if dispatch.pool.workers.is_empty() {
                    return;
                }
            } else if dispatch.start_next(observer) {
                continue;
            }

            let give_up_at = dismissed_at.map(|at| at + DISMISSAL_ALLOWANCE);
            let deadline_of =
                |worker: &super::pool::Worker| give_up_at.or(worker.assignment.as_ref().map(|a| a.deadline));
            let deadline = dispatch.pool.workers.iter().filter_map(deadline_of).min().unwrap_or_else(Instant::now);
            // The floor keeps this from spinning while a killed worker's pipe closes.
            match self
                .events
                .recv_timeout(deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(10)))
            {
                Ok(event) => dispatch.handle(event),
                Err(_) => {
                    let is_overdue = |worker: &&mut _| deadline_of(worker).is_some_and(|at| at <= Instant::now());
                    dispatch
                        .pool
                        .workers
                        .iter_mut()
                        .filter(is_overdue)
                        .for_each(|worker| worker.kill("stopped answering"));
                }
            }
        }
    }
}

impl Dispatch<'_> {
    fn take_if_complete(&mut self, index: usize, is_cancelled: bool) -> Option<(Outcome, (usize, usize))> {
        let tally = self.tallies.get_mut(index)?;
        let is_fully_started = index < self.next_to_start;
        if tally.ended < tally.started || !(is_fully_started || is_cancelled) {
            return None;
        }
        let mut outcome = tally.kept.take().unwrap_or_else(|| Outcome::new(self.plan.specs[index].blank_result()));
        if !is_fully_started && tally.started > 0 {
            outcome.fail(Fault::cancelled());
        }
        Some((outcome, (tally.ended, tally.failed)))
    }

    /// False if nothing can be started just now.
    fn start_next(&mut self, observer: &mut impl Observer) -> bool {
        let index = self.next_to_start;
        let Some(selected) = self.plan.specs.get(index).filter(|_| self.pool.busy() < self.jobs) else { return false };
        let settled = match &selected.spec {
            Err(error) => Some(failed(selected, selected.invalid_fault(error))),
            Ok(spec) if !spec.runs_here() => {
                Some(Outcome::new(crate::results::SpecResult { status: Status::Skipped, ..selected.blank_result() }))
            }
            Ok(spec) => {
                let job = Job {
                    path: selected.path.clone(),
                    source: selected.source.clone(),
                    options: self.plan.options.clone(),
                };
                let baseline_steps = spec.steps.iter().filter(|step| step.action.baseline_name().is_some());
                let update_time: Duration = baseline_steps.map(|step| step.timeout).sum();
                let deadline = Instant::now() + spec.run_timeout + update_time + CLEANUP_ALLOWANCE;
                match self.pool.assign(&job, Assignment { spec_index: index, deadline, workspace: None }) {
                    Ok(()) => None,
                    // The machine has no room for another worker, so the ones that exist do the work.
                    Err(_) if self.pool.busy() > 0 => {
                        self.jobs = self.pool.busy();
                        return false;
                    }
                    Err(error) => Some(failed(
                        selected,
                        Fault::new(Category::LaunchFailure, format!("cannot start a worker: {error}")),
                    )),
                }
            }
        };
        let tally = &mut self.tallies[index];
        tally.started += 1;
        self.next_to_start += usize::from(settled.is_some() || tally.started == self.plan.repeat);
        match settled {
            Some(outcome) => tally.add(outcome),
            None => observer.started(selected),
        }
        true
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Cancel => {}
            Event::Gone(id) => self.pool.bury(id).into_iter().for_each(|remains| self.settle_remains(remains)),
            Event::Message(id, message) => {
                let Some(worker) = self.pool.find(id) else { return };
                match message {
                    Message::Broken(reason) => worker.broken = Some(reason),
                    Message::Workspace(root) => {
                        worker.assignment.iter_mut().for_each(|a| a.workspace = Some(root.clone()))
                    }
                    Message::Done(mut outcome) => {
                        if outcome.result.status == Status::Cancelled && !process::is_cancelled() {
                            outcome.result.failure = None;
                            outcome
                                .result
                                .fail(Failure::new(Category::InternalError, "the worker was stopped by a signal"));
                        }
                        // A signalled worker stays cancelled, and a survivor would be blamed on the next spec.
                        let category = outcome.result.failure.as_ref().map(|failure| failure.category);
                        if category == Some(Category::InternalError) || outcome.result.cleanup.failure.is_some() {
                            worker.dismiss();
                        }
                        if let Some(assignment) = worker.assignment.take() {
                            self.tallies[assignment.spec_index].add(*outcome);
                        }
                    }
                }
            }
        }
    }

    fn settle_remains(&mut self, remains: Remains) {
        let Some(assignment) = remains.assignment else { return };
        let fault = match process::is_cancelled() {
            true => Fault::cancelled(),
            false => Fault::new(Category::InternalError, format!("the worker {}", remains.reason)),
        };
        let mut outcome = failed(&self.plan.specs[assignment.spec_index], fault);
        let cleanup = &mut outcome.result.cleanup;
        (cleanup.attempted, cleanup.forced, cleanup.confirmed_exited) = (true, true, remains.processes_are_gone);
        if !remains.processes_are_gone {
            cleanup.failure =
                Some(Failure::new(Category::CleanupFailure, "processes of the target may still be running"));
        }
        if let (Some(record), Some(root)) = (&mut outcome.result.workspace, assignment.workspace) {
            (record.attempted, record.retained, record.retained_path) = (true, true, Some(root));
        }
        self.tallies[assignment.spec_index].add(outcome);
    }
}

fn failed(selected: &Selected, fault: Fault) -> Outcome {
    let mut outcome = Outcome::new(selected.blank_result());
    outcome.fail(fault);
    outcome
}
