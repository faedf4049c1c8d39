//! The runner's side of its worker processes. The [`Pool`] starts each [`Worker`] and turns what it says into
//! [`Event`]s.

use std::io::{self, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::worker::{self, Job, Message};
use crate::process::{self, Orphans};

pub enum Event {
    /// From the worker with this process id.
    Message(u32, Message),
    Gone(u32),
    Cancel,
}

pub struct Assignment {
    pub spec_index: usize,
    /// A worker that has not answered by then is stuck.
    pub deadline: Instant,
    pub workspace: Option<String>,
}

pub struct Worker {
    child: Child,
    pub assignment: Option<Assignment>,
    pub broken: Option<String>,
}

impl Worker {
    /// Tells it to clean up and end.
    pub fn dismiss(&mut self) {
        self.child.stdin = None;
    }

    fn kill(&mut self) {
        self.broken
            .get_or_insert_with(|| "stopped answering".into());
        self.dismiss();
        let _ = self.child.kill();
    }

    fn deadline(&self) -> Option<Instant> {
        Some(self.assignment.as_ref()?.deadline)
    }
}

/// A worker that ended in the middle of a run.
pub struct EndedWorker {
    pub assignment: Assignment,
    pub reason: String,
    pub processes_are_gone: bool,
}

pub struct Pool {
    workers: Vec<Worker>,
    /// By when the workers must have ended, once all are dismissed.
    closing_deadline: Option<Instant>,
    events: Sender<Event>,
    orphans: Orphans,
}

impl Pool {
    pub fn new(events: Sender<Event>) -> Self {
        Self {
            workers: Vec::new(),
            closing_deadline: None,
            events,
            orphans: Orphans::adopt(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.workers.is_empty()
    }

    pub fn dismiss_all(&mut self, allowance: Duration) {
        self.closing_deadline
            .get_or_insert_with(|| Instant::now() + allowance);
        self.workers.iter_mut().for_each(Worker::dismiss);
    }

    pub fn time_to_next_deadline(&self) -> Duration {
        let next = self
            .closing_deadline
            .or_else(|| self.workers.iter().filter_map(Worker::deadline).min());
        next.map_or(Duration::ZERO, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        })
    }

    pub fn kill_overdue(&mut self) {
        for worker in &mut self.workers {
            if self
                .closing_deadline
                .or(worker.deadline())
                .is_some_and(|deadline| deadline <= Instant::now())
            {
                worker.kill();
            }
        }
    }

    pub fn busy(&self) -> usize {
        self.workers
            .iter()
            .filter(|worker| worker.assignment.is_some())
            .count()
    }

    pub fn find(&mut self, id: u32) -> Option<&mut Worker> {
        self.workers
            .iter_mut()
            .find(|worker| worker.child.id() == id)
    }

    /// Hands `job` to an idle worker, or to a new one.
    pub fn assign(&mut self, job: &Job, assignment: Assignment) -> io::Result<()> {
        let is_idle = |worker: &Worker| worker.assignment.is_none() && worker.child.stdin.is_some();
        let index = self
            .workers
            .iter()
            .position(is_idle)
            .map_or_else(|| self.start_worker(), Ok)?;
        let worker = &mut self.workers[index];
        worker.assignment = Some(assignment);
        // If this fails the worker is ending, and its `Gone` event settles the assignment.
        if let Some(pipe) = &mut worker.child.stdin {
            let _ = worker::send(pipe, job);
        }
        Ok(())
    }

    fn start_worker(&mut self) -> io::Result<usize> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(worker::SUBCOMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        process::detach(&mut command);
        let mut child = command.spawn()?;
        let (id, events, output) = (child.id(), self.events.clone(), child.stdout.take());
        let listening = std::thread::Builder::new().spawn(move || {
            let mut output = output.map(BufReader::new);
            while let Some(message) = output.as_mut().and_then(worker::receive) {
                let _ = events.send(Event::Message(id, message));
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

    /// Reaps a worker whose pipe has closed, and kills what it left running. `None` if it had no run.
    pub fn reap(&mut self, id: u32) -> Option<EndedWorker> {
        let mut worker = self.workers.remove(
            self.workers
                .iter()
                .position(|worker| worker.child.id() == id)?,
        );
        let ended = worker.child.kill().and_then(|()| worker.child.wait());
        let ended = ended.map_or_else(|error| error.to_string(), |status| status.to_string());
        let living: Vec<_> = self
            .workers
            .iter()
            .map(|worker| worker.child.id())
            .collect();
        Some(EndedWorker {
            assignment: worker.assignment?,
            processes_are_gone: self.orphans.kill(&living),
            reason: worker
                .broken
                .unwrap_or_else(|| format!("ended unexpectedly ({ended})")),
        })
    }
}
