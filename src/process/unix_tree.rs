//! The processes of one spec on Unix. Each that is started here has a session of its own.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};

use super::Census;
pub use super::os::{cleanup_mechanism, exact_memory_bytes};
use super::unix_leader::{Leader, Report};
use super::{
    ExitStatus, Launch, ProcessId, Pty, Redirects, Supervision, Usage, Watch, os, owner, unix_spawn,
};
use crate::terminal::Size;

pub const HAS_TERMINAL_DEVICES: bool = true;
pub const SIGNALS: &[&str] = &crate::spec::SIGNALS;

const LEADER_DEATH: Duration = Duration::from_millis(200);

/// A target, a command or a service.
struct Started {
    pid: Pid,
    session: Pid,
    /// Once this is known, the id may belong to a stranger.
    exit_status: Option<ExitStatus>,
    /// If it is a job, for as long as its leader lives.
    leader: Option<Leader>,
    is_stopped: bool,
    /// For a target, the children of this process that were there before it.
    older_children: Vec<Pid>,
}

#[derive(Default)]
pub struct Tree {
    descendants: os::Descendants,
    started: Vec<Started>,
    has_children: bool,
    supervision: Supervision,
    rest: os::RestWatch,
}

/// `None` for a process that has only stopped.
pub(super) fn ending_of(status: WaitStatus) -> Option<ExitStatus> {
    let signal = status
        .terminating_signal()
        .map(|number| ExitStatus::Signal(number as u8));
    signal.or(status
        .exit_status()
        .map(|code| ExitStatus::Code(code.unsigned_abs())))
}

impl Tree {
    pub fn start_target(
        &mut self,
        launch: &Launch,
        size: Size,
        redirects: Redirects,
    ) -> io::Result<(ProcessId, Pty)> {
        let pty = Pty::open(size, launch.has_pixels)?;
        let older_children = if self.has_children {
            os::own_children().unwrap_or_default()
        } else {
            Vec::new()
        };
        let id = if launch.is_job {
            let leader = Leader::start(launch, &pty, redirects, &mut self.supervision)?;
            self.add_job(leader)?
        } else {
            let pid =
                unix_spawn::start(launch, Some(&pty), redirects, None, &mut self.supervision)?;
            self.add(pid)
        };
        self.started[id.0].older_children = older_children;
        Ok((id, pty))
    }

    /// Starts a command or a service, which has no terminal.
    pub fn start_helper(&mut self, launch: &Launch, redirects: Redirects) -> io::Result<ProcessId> {
        let pid = unix_spawn::start(launch, None, redirects, None, &mut self.supervision)?;
        Ok(self.add(pid))
    }

    /// For how long no process can act unless one of the `terminals` gets input. `None` in any doubt. Nothing else is taken to change `own_directory`.
    pub fn time_at_rest(
        &mut self,
        terminals: &[&Pty],
        own_directory: Option<&std::path::Path>,
        least: Duration,
    ) -> Option<Duration> {
        let paths: Vec<_> = terminals.iter().map(|terminal| terminal.path()).collect();
        self.rest
            .time_at_rest(&paths, own_directory, &self.supervision, least)
    }

    pub fn supervision(&self) -> &Supervision {
        &self.supervision
    }

    fn add(&mut self, pid: Pid) -> ProcessId {
        self.descendants.add_session(pid);
        self.has_children = true;
        self.started.push(Started {
            pid,
            session: pid,
            exit_status: None,
            leader: None,
            is_stopped: false,
            older_children: Vec::new(),
        });
        ProcessId(self.started.len() - 1)
    }

    fn add_job(&mut self, leader: Leader) -> io::Result<ProcessId> {
        let id = self.add(leader.pid);
        self.started[id.0].pid = leader.await_start()?;
        self.started[id.0].leader = Some(leader);
        Ok(id)
    }

    /// Returns when something `watched` is ready, a process ends, the run is cancelled or the time is up.
    pub fn wait(&mut self, timeout: Duration, watched: &[Watch]) {
        let running_jobs = self
            .started
            .iter()
            .filter(|started| started.exit_status.is_none());
        let lines =
            running_jobs.filter_map(|job| Some(Watch::Output(job.leader.as_ref()?.line.as_fd())));
        let watched: Vec<_> = watched.iter().copied().chain(lines).collect();
        let is_woken = os::wait_for(owner::wake_receiver(), &watched, timeout);
        self.hear_leaders();
        if is_woken {
            owner::clear_wake();
            self.reap();
        }
        self.descendants.observe();
    }

    fn hear_leaders(&mut self) {
        for job in &mut self.started {
            while let Some(report) = job.leader.as_ref().and_then(Leader::next_report) {
                job.is_stopped = matches!(report, Report::Stopped);
                if let Report::Ended(status) = report {
                    job.exit_status = Some(status);
                }
            }
        }
    }

    /// Adopted orphans end here too, and nobody asks how.
    fn reap(&mut self) {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => self.note_end(pid, status),
                Err(Errno::INTR) => {}
                Ok(None) => return,
                Err(_) => {
                    self.has_children = false;
                    return;
                }
            }
        }
    }

    /// A job whose leader is killed is taken to have ended with it.
    fn note_end(&mut self, pid: Pid, status: WaitStatus) {
        self.hear_leaders();
        for started in &mut self.started {
            let was_its_leader = started.leader.take_if(|leader| leader.pid == pid).is_some();
            if started.exit_status.is_none() && (started.pid == pid || was_its_leader) {
                started.exit_status = ending_of(status);
            }
        }
    }

    /// Ends the leader of a job that has exited, and with it the job's session.
    pub fn release_terminal(&mut self, id: ProcessId) {
        let job = &mut self.started[id.0];
        if job.exit_status.is_some()
            && let Some(leader) = job.leader.take()
        {
            let _ = rustix::process::kill_process(leader.pid, Signal::KILL);
            self.await_death_of(leader.pid);
        }
    }

    /// So that a killed leader is not taken for a process of the target. One that is slow to go is reaped later.
    fn await_death_of(&mut self, leader: Pid) {
        let deadline = Instant::now() + LEADER_DEATH;
        while matches!(
            rustix::process::waitpid(Some(leader), WaitOptions::NOHANG),
            Ok(None)
        ) && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub fn release_terminals(&mut self) {
        for index in 0..self.started.len() {
            self.release_terminal(ProcessId(index));
        }
    }

    pub fn exit_status(&self, id: ProcessId) -> Option<ExitStatus> {
        self.started[id.0].exit_status
    }

    fn living_pid(&self, id: ProcessId) -> io::Result<Pid> {
        if self.exit_status(id).is_some() {
            Err(Errno::SRCH.into())
        } else {
            Ok(self.started[id.0].pid)
        }
    }

    pub fn signal(&mut self, id: ProcessId, name: &str, _pty: &mut Pty) -> io::Result<()> {
        let signal = match name {
            "HUP" => Signal::HUP,
            "INT" => Signal::INT,
            "QUIT" => Signal::QUIT,
            "KILL" => Signal::KILL,
            "TERM" => Signal::TERM,
            "USR1" => Signal::USR1,
            "USR2" => Signal::USR2,
            "STOP" => Signal::STOP,
            "TSTP" => Signal::TSTP,
            "CONT" => Signal::CONT,
            "WINCH" => Signal::WINCH,
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        self.started[id.0].is_stopped &= signal != Signal::CONT;
        Ok(rustix::process::kill_process(self.living_pid(id)?, signal)?)
    }

    /// Known only of a job.
    pub fn is_stopped(&self, id: ProcessId) -> bool {
        self.started[id.0].is_stopped
    }

    /// A job keeps the terminal while it is stopped, so this is all that `fg` would do.
    pub fn resume(&mut self, id: ProcessId) -> io::Result<()> {
        self.started[id.0].is_stopped = false;
        Ok(rustix::process::kill_process_group(
            self.living_pid(id)?,
            Signal::CONT,
        )?)
    }

    /// The target and all that it has started, but no command or service.
    pub fn kill_target(&mut self, id: ProcessId) {
        let target = &self.started[id.0];
        let members = self
            .descendants
            .members_below(self.target_roots(target), target.session);
        let is_leader = |pid: &Pid| {
            target
                .leader
                .as_ref()
                .is_some_and(|leader| leader.pid == *pid)
        };
        for pid in self
            .living_pid(id)
            .into_iter()
            .chain(members)
            .filter(|pid| !is_leader(pid))
        {
            let _ = rustix::process::kill_process(pid, Signal::KILL);
        }
    }

    /// Does to a helper what Ctrl+C does to a target. False if there was nothing to interrupt.
    pub fn interrupt(&mut self, id: ProcessId) -> bool {
        self.living_pid(id)
            .is_ok_and(|group| rustix::process::kill_process_group(group, Signal::INT).is_ok())
    }

    /// The target and the orphans that it has left. A daemon of a helper can be taken for one of those.
    fn target_roots(&self, target: &Started) -> Vec<Pid> {
        let mut roots = os::own_children().unwrap_or_default();
        if self.started.len() > 1 {
            let is_anothers = |session| {
                session != target.session
                    && self.started.iter().any(|other| other.session == session)
            };
            roots.retain(|&root| {
                !target.older_children.contains(&root)
                    && !rustix::process::getsid(Some(root)).is_ok_and(is_anothers)
            });
        }
        let is_job = target.pid != target.session;
        if is_job && target.exit_status.is_some() {
            roots.retain(|&root| root != target.session);
        }
        roots
    }

    /// Whether any thread of the target is running; `None` where the system cannot tell.
    pub fn is_target_busy(&self, id: ProcessId) -> Option<bool> {
        let answered = self.supervision.calls_answered();
        Some(
            answered.is_none()
                || os::is_busy(self.target_roots(&self.started[id.0]))?
                || self.supervision.calls_answered() != answered,
        )
    }

    /// Of a target with more than `limit` processes, not all are counted.
    pub fn census(&mut self, id: ProcessId, limit: usize) -> Census {
        let target = &self.started[id.0];
        self.descendants
            .census(self.target_roots(target), target.session, limit)
    }

    /// Without its `terminal`, a wait on any descriptor counts as one on that. So it does where the system cannot tell.
    pub fn attention(&self, id: ProcessId, terminal: Option<&Pty>) -> super::Attention {
        os::attention(
            self.target_roots(&self.started[id.0]),
            terminal.map(Pty::path),
        )
    }

    pub fn has_sleeping_main_thread(&self, id: ProcessId, terminal: &Pty) -> bool {
        os::has_sleeping_main_thread(self.target_roots(&self.started[id.0]), terminal.path())
    }

    /// Whether one of the target's `first` processes waits for a later one; `None` where the system cannot tell.
    pub fn awaits_new_child(&self, id: ProcessId, first: &[u32]) -> Option<bool> {
        os::awaits_new_child(self.target_roots(&self.started[id.0]), first)
    }

    pub fn cpu_time_at_terminal(&self, id: ProcessId) -> Duration {
        os::cpu_time_at_terminal(self.target_roots(&self.started[id.0]))
    }

    pub fn exact_cpu_time(&self, id: ProcessId) -> Option<Duration> {
        os::exact_cpu_time(self.target_roots(&self.started[id.0]))
    }

    pub fn is_target(&self, id: ProcessId, process: u32) -> bool {
        let target = &self.started[id.0];
        [target.pid, target.session]
            .iter()
            .any(|own| own.as_raw_pid().unsigned_abs() == process)
    }

    /// Whether any process of the target has been stopped by a signal.
    pub fn has_stopped_process(&self, id: ProcessId) -> bool {
        self.is_stopped(id) || os::has_stopped(self.target_roots(&self.started[id.0]))
    }

    /// A group dies all at once, so no fork can outrun this. Each of these groups lies in a session that began here.
    pub fn kill_groups(&self, census: &Census) {
        let members = census
            .processes
            .iter()
            .filter_map(|&member| Pid::from_raw(member as i32));
        let mut groups: Vec<_> = members
            .filter_map(|member| rustix::process::getpgid(Some(member)).ok())
            .collect();
        groups.dedup();
        groups.retain(|group| *group != rustix::process::getpgrp());
        for group in groups {
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
    }

    pub fn target_has_processes(&mut self, id: ProcessId) -> bool {
        self.reap();
        let target = &self.started[id.0];
        let has_roots = self.has_children && !self.target_roots(target).is_empty();
        target.exit_status.is_none()
            || has_roots
            || self.descendants.has_followers_in(target.session)
    }

    pub fn usage(&self) -> Usage {
        let mut usage = self.descendants.usage();
        usage.runnable +=
            u32::from(usage.runnable == 0 && self.supervision.calls_answered().is_none());
        usage
    }

    pub fn has_started_any(&self) -> bool {
        !self.started.is_empty()
    }

    pub fn has_processes(&mut self) -> bool {
        self.reap();
        self.has_children || self.descendants.has_strays()
    }

    /// Parents go first, so that none of them can act on the death of a child. A leader goes last, since its end
    /// hangs up on its job.
    pub fn kill_processes(&mut self) {
        let living = self
            .started
            .iter()
            .rev()
            .filter(|started| started.exit_status.is_none());
        let is_leader = |pid: &Pid| {
            self.started
                .iter()
                .flat_map(|job| &job.leader)
                .any(|leader| leader.pid == *pid)
        };
        let (leaders, members): (Vec<_>, Vec<_>) =
            self.descendants.members().into_iter().partition(is_leader);
        for pid in living
            .map(|started| started.pid)
            .chain(members)
            .chain(leaders)
        {
            let _ = rustix::process::kill_process(pid, Signal::KILL);
        }
    }
}

impl Drop for Tree {
    /// For a panic.
    fn drop(&mut self) {
        if self.has_started_any() && self.has_processes() {
            self.kill_processes();
        }
    }
}
