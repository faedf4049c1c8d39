//! The runner's side. The [`Pool`] starts workers, gives them jobs, and turns what they say into [`News`].

use std::io::{self, BufReader, Write};
use std::marker::PhantomData;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Job, Message, Order, SUBCOMMAND, line_of, read_line, send};
use crate::process::{self, Orphans};
use crate::results::{Category, Failure, SpecResult, Status};
use crate::run::{Outcome, RunError};

/// Beyond the time of its job, a worker may need this long to stop the tree and remove the workspace.
const CLEANUP_ALLOWANCE: Duration = Duration::from_secs(60);
const DISMISSAL_ALLOWANCE: Duration = Duration::from_secs(4);
/// Holds even when the runner is stuck writing to a pipe that nobody reads.
const CANCELLATION_LIMIT: Duration = Duration::from_millis(4_900);
/// Keeps the runner from spinning while a killed worker's pipe closes.
const SHORTEST_WAIT: Duration = Duration::from_millis(10);
/// Beyond this many, a worker waits for the runner.
const MAX_UNREAD_EVENTS: usize = 64;

/// Reaches the latest pool.
static ALARM: Mutex<Option<SyncSender<Event>>> = Mutex::new(None);

/// From here on, a signal cancels instead of killing. Call once.
pub fn cancel_on_signals() -> io::Result<()> {
    process::cancel_on_signals(|| {
        if let Some(alarm) = &*ALARM.lock().unwrap_or_else(PoisonError::into_inner) {
            // A full queue wakes the pool just as well.
            let _ = alarm.try_send(Event::Cancel);
        }
        std::thread::sleep(CANCELLATION_LIMIT);
        std::process::exit(130);
    })
}

enum Event {
    /// From the worker with this process id.
    Line(u32, Vec<u8>),
    Gone(u32),
    /// For every worker that has a job.
    Request(Vec<u8>),
    Cancel,
}

/// `tag` is the one that the job was given with.
pub enum News<U> {
    Update(U),
    Done { tag: usize, outcome: Box<Outcome> },
    Lost { tag: usize, worker: LostWorker },
}

struct Assignment {
    tag: usize,
    /// A worker that has not answered by then is stuck.
    deadline: Instant,
    workspace: Option<String>,
}

struct Worker {
    child: Child,
    assignment: Option<Assignment>,
    broken: Option<String>,
}

impl Worker {
    /// Tells it to clean up and end.
    fn dismiss(&mut self) {
        self.child.stdin = None;
    }

    fn kill(&mut self, reason: &str) {
        self.broken.get_or_insert_with(|| reason.into());
        self.dismiss();
        let _ = self.child.kill();
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.assignment.as_ref()?.deadline)
    }

    fn hear<U>(&mut self, message: Message<U>) -> Option<News<U>> {
        match message {
            Message::Broken(reason) => self.broken = Some(reason),
            Message::Workspace(root) => self.assignment.as_mut()?.workspace = Some(root),
            Message::Update(update) => return Some(News::Update(update)),
            Message::Done(outcome) => {
                // A signalled worker stays cancelled, and a survivor would be blamed on the next job.
                let is_spoilt = matches!(
                    outcome.result.category(),
                    Some(Category::InternalError | Category::Cancelled)
                );
                if is_spoilt || outcome.result.cleanup.failure.is_some() {
                    self.dismiss();
                }
                return Some(News::Done {
                    tag: self.assignment.take()?.tag,
                    outcome,
                });
            }
        }
        None
    }
}

/// A worker that ended in the middle of a job.
pub struct LostWorker {
    reason: String,
    workspace: Option<String>,
    processes_are_gone: bool,
}

impl LostWorker {
    /// `blank` is the job's result before anything has happened.
    pub fn outcome(self, blank: SpecResult) -> Outcome {
        let mut outcome = Outcome::new(blank);
        outcome.fail(if process::is_cancelled() {
            RunError::cancelled()
        } else {
            RunError::new(
                Category::InternalError,
                format!("the worker {}", self.reason),
            )
        });
        let cleanup = &mut outcome.result.cleanup;
        cleanup.attempted = true;
        cleanup.forced = true;
        cleanup.confirmed_exited = self.processes_are_gone;
        if !self.processes_are_gone {
            cleanup.failure = Some(Failure::new(
                Category::CleanupFailure,
                "processes of the target may still be running",
            ));
        }
        if let Some(root) = self.workspace {
            let record = outcome.result.workspace.get_or_insert_default();
            record.attempted = true;
            record.retained = true;
            record.retained_path = Some(root);
        }
        outcome
    }
}

/// Sends requests to the running jobs of a pool, from any thread.
pub struct Requester<J> {
    events: SyncSender<Event>,
    job: PhantomData<fn(J)>,
}

impl<J: Job> Requester<J> {
    /// Does nothing once the pool is gone.
    pub fn send(&self, request: J::Request) {
        if let Ok(line) = line_of(&Order::<(), _>::Request(request)) {
            let _ = self.events.send(Event::Request(line));
        }
    }
}

pub struct Pool<J> {
    workers: Vec<Worker>,
    /// By when the workers must have ended, once all are dismissed.
    closing_deadline: Option<Instant>,
    events: Receiver<Event>,
    sender: SyncSender<Event>,
    orphans: Orphans,
    job: PhantomData<J>,
}

impl<J: Job> Pool<J> {
    pub fn new() -> Self {
        let (sender, events) = mpsc::sync_channel(MAX_UNREAD_EVENTS);
        *ALARM.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender.clone());
        Self {
            workers: Vec::new(),
            closing_deadline: None,
            events,
            sender,
            orphans: Orphans::adopt(),
            job: PhantomData,
        }
    }

    pub fn requester(&self) -> Requester<J> {
        Requester {
            events: self.sender.clone(),
            job: PhantomData,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.workers.is_empty()
    }

    pub fn busy(&self) -> usize {
        self.workers
            .iter()
            .filter(|worker| worker.assignment.is_some())
            .count()
    }

    pub fn dismiss_all(&mut self) {
        self.closing_deadline
            .get_or_insert_with(|| Instant::now() + DISMISSAL_ALLOWANCE);
        self.workers.iter_mut().for_each(Worker::dismiss);
    }

    /// Hands `job`, which takes at most `longest`, to an idle worker or to a new one.
    pub fn assign(&mut self, job: &J, tag: usize, longest: Duration) -> Result<(), RunError> {
        let is_idle = |worker: &Worker| worker.assignment.is_none() && worker.child.stdin.is_some();
        let index = self
            .workers
            .iter()
            .position(is_idle)
            .map_or_else(|| self.start_worker(), Ok);
        let index = index.map_err(|error| {
            RunError::new(
                Category::LaunchFailure,
                format!("cannot start a worker: {error}"),
            )
        })?;
        let worker = &mut self.workers[index];
        worker.assignment = Some(Assignment {
            tag,
            deadline: Instant::now() + longest + CLEANUP_ALLOWANCE,
            workspace: None,
        });
        // If this fails the worker is ending, and its `Gone` event settles the assignment.
        if let Some(pipe) = &mut worker.child.stdin {
            let _ = send(pipe, &Order::<_, ()>::Job(job));
        }
        Ok(())
    }

    /// Waits for one event. `None` if that was no news, such as a cancellation.
    pub fn wait(&mut self) -> Option<News<J::Update>> {
        self.wait_at_most(Duration::MAX)
    }

    pub fn wait_at_most(&mut self, limit: Duration) -> Option<News<J::Update>> {
        let deadline = self
            .closing_deadline
            .or_else(|| self.workers.iter().filter_map(Worker::deadline).min());
        let time_left = deadline.map_or(Duration::ZERO, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        });
        match self
            .events
            .recv_timeout(time_left.max(SHORTEST_WAIT).min(limit))
        {
            Ok(Event::Line(id, line)) => {
                let worker = self
                    .workers
                    .iter_mut()
                    .find(|worker| worker.child.id() == id)?;
                match serde_json::from_slice(&line) {
                    Ok(message) => return worker.hear(message),
                    Err(_) => worker.kill("said something that cannot be read"),
                }
            }
            Ok(Event::Gone(id)) => return self.reap(id),
            Ok(Event::Request(line)) => self.write_to_busy_workers(&line),
            Ok(Event::Cancel) => {}
            Err(_) => self.kill_overdue(),
        }
        None
    }

    /// Sends a request to every running job.
    pub fn broadcast(&mut self, request: J::Request) {
        if let Ok(line) = line_of(&Order::<(), _>::Request(request)) {
            self.write_to_busy_workers(&line);
        }
    }

    fn write_to_busy_workers(&mut self, line: &[u8]) {
        let busy = self
            .workers
            .iter_mut()
            .filter(|worker| worker.assignment.is_some());
        for pipe in busy.filter_map(|worker| worker.child.stdin.as_mut()) {
            let _ = pipe.write_all(line);
        }
    }

    /// Runs one job to its end. A signal to its worker cancels this process too.
    pub fn run_alone(
        mut self,
        job: &J,
        longest: Duration,
        blank: SpecResult,
        mut on_update: impl FnMut(J::Update),
    ) -> Outcome {
        let mut last = Outcome::new(blank);
        if let Err(error) = self.assign(job, 0, longest) {
            last.fail(error);
        }
        while !self.is_empty() {
            if process::is_cancelled() || self.busy() == 0 {
                self.dismiss_all();
            }
            match self.wait() {
                Some(News::Update(update)) => on_update(update),
                Some(News::Done { outcome, .. }) => last = *outcome,
                Some(News::Lost { worker, .. }) => last = worker.outcome(last.result),
                None => {}
            }
        }
        if last.result.status == Status::Cancelled {
            process::cancel();
        }
        last
    }

    fn kill_overdue(&mut self) {
        for worker in &mut self.workers {
            if self
                .closing_deadline
                .or(worker.deadline())
                .is_some_and(|deadline| deadline <= Instant::now())
            {
                worker.kill("stopped answering");
            }
        }
    }

    fn start_worker(&mut self) -> io::Result<usize> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([SUBCOMMAND, J::NAME])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        process::detach(&mut command);
        let mut child = command.spawn()?;
        let (id, events, output) = (child.id(), self.sender.clone(), child.stdout.take());
        let listening = std::thread::Builder::new().spawn(move || {
            let mut output = output.map(BufReader::new);
            while let Some(line) = output.as_mut().and_then(read_line) {
                let _ = events.send(Event::Line(id, line));
            }
            let _ = events.send(Event::Gone(id));
        });
        if let Err(error) = listening {
            let _ = child.kill().and_then(|()| child.wait());
            return Err(error);
        }
        self.workers.push(Worker {
            child,
            assignment: None,
            broken: None,
        });
        Ok(self.workers.len() - 1)
    }

    /// Reaps a worker whose pipe has closed, and kills what it left running.
    fn reap(&mut self, id: u32) -> Option<News<J::Update>> {
        let mut worker = self.workers.remove(
            self.workers
                .iter()
                .position(|worker| worker.child.id() == id)?,
        );
        let ended = worker.child.kill().and_then(|()| worker.child.wait());
        let ended = ended.map_or_else(|error| error.to_string(), |status| status.to_string());
        let Assignment { tag, workspace, .. } = worker.assignment?;
        let living: Vec<_> = self
            .workers
            .iter()
            .map(|worker| worker.child.id())
            .collect();
        let worker = LostWorker {
            reason: worker
                .broken
                .unwrap_or_else(|| format!("ended unexpectedly ({ended})")),
            workspace,
            processes_are_gone: self.orphans.kill(&living),
        };
        Some(News::Lost { tag, worker })
    }
}
