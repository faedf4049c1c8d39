//! The processes of one spec on Unix. Each that is started here leads a session of its own.

use std::io;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions};

pub use super::os::cleanup_mechanism;
use super::{ExitStatus, Launch, ProcessId, Pty, Redirects, Usage, Watch, os, owner, unix_spawn};
use crate::terminal::Size;

pub const TARGETS_HAVE_STREAMS: bool = true;
pub const SIGNALS: &[&str] = &crate::spec::SIGNALS;

struct Leader {
    pid: Pid,
    /// Once this is known, the id may belong to a stranger.
    exit_status: Option<ExitStatus>,
}

#[derive(Default)]
pub struct Tree {
    descendants: os::Descendants,
    leaders: Vec<Leader>,
    /// The latest target.
    target: Option<ProcessId>,
    /// The children of this process that were there before that target.
    older_children: Vec<Pid>,
    has_children: bool,
}

impl Tree {
    pub fn start_target(
        &mut self,
        launch: &Launch,
        size: Size,
        redirects: Redirects,
    ) -> io::Result<(ProcessId, Pty)> {
        let (pty, terminal) = Pty::open(size)?;
        if self.has_children {
            self.older_children = os::own_children().unwrap_or_default();
        }
        let id = self.add(unix_spawn::start(launch, Some(&terminal), redirects)?);
        self.target = Some(id);
        Ok((id, pty))
    }

    /// Starts a command or a service, which has no terminal.
    pub fn start_helper(&mut self, launch: &Launch, redirects: Redirects) -> io::Result<ProcessId> {
        Ok(self.add(unix_spawn::start(launch, None, redirects)?))
    }

    fn add(&mut self, pid: Pid) -> ProcessId {
        self.descendants.add_session(pid);
        self.has_children = true;
        self.leaders.push(Leader {
            pid,
            exit_status: None,
        });
        ProcessId(self.leaders.len() - 1)
    }

    /// Returns when something `watched` is ready, a process ends, the run is cancelled or the time is up.
    pub fn wait(&mut self, timeout: Duration, watched: &[Watch]) {
        if os::wait_for(owner::wake_receiver(), watched, timeout) {
            owner::clear_wake();
            self.reap();
        }
        self.descendants.observe();
    }

    /// Adopted orphans end here too, and nobody asks how.
    fn reap(&mut self) {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    let signal = status
                        .terminating_signal()
                        .map(|number| ExitStatus::Signal(number as u8));
                    let code = status
                        .exit_status()
                        .map(|code| ExitStatus::Code(code.unsigned_abs()));
                    if let Some(leader) = self
                        .leaders
                        .iter_mut()
                        .find(|it| it.pid == pid && it.exit_status.is_none())
                    {
                        leader.exit_status = signal.or(code);
                    }
                }
                Err(Errno::INTR) => {}
                Ok(None) => return,
                Err(_) => {
                    self.has_children = false;
                    return;
                }
            }
        }
    }

    pub fn exit_status(&self, id: ProcessId) -> Option<ExitStatus> {
        self.leaders[id.0].exit_status
    }

    fn living_pid(&self, id: ProcessId) -> io::Result<Pid> {
        if self.exit_status(id).is_some() {
            Err(Errno::SRCH.into())
        } else {
            Ok(self.leaders[id.0].pid)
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
        Ok(rustix::process::kill_process(self.living_pid(id)?, signal)?)
    }

    /// Does to a helper what Ctrl+C does to a target. False if there was nothing to interrupt.
    pub fn interrupt(&mut self, id: ProcessId) -> bool {
        self.living_pid(id)
            .is_ok_and(|group| rustix::process::kill_process_group(group, Signal::INT).is_ok())
    }

    /// The target and the orphans that it has left. A daemon of a helper can be taken for one of those.
    fn target_roots(&self) -> Vec<Pid> {
        let mut roots = os::own_children().unwrap_or_default();
        let Some(target) = self.target.map(|id| self.leaders[id.0].pid) else {
            return Vec::new();
        };
        if self.leaders.len() > 1 {
            let is_anothers = |session| {
                session != target && self.leaders.iter().any(|leader| leader.pid == session)
            };
            roots.retain(|&root| {
                !self.older_children.contains(&root)
                    && !rustix::process::getsid(Some(root)).is_ok_and(is_anothers)
            });
        }
        roots
    }

    /// Whether any thread of the target is running; `None` where the system cannot tell.
    pub fn is_target_busy(&self) -> Option<bool> {
        os::is_busy(self.target_roots())
    }

    pub fn target_has_processes(&mut self) -> bool {
        self.reap();
        let Some(target) = self.target.map(|id| self.leaders[id.0].pid) else {
            return false;
        };
        (self.has_children && !self.target_roots().is_empty())
            || self.descendants.has_strays_in(target)
    }

    pub fn usage(&self) -> Usage {
        self.descendants.usage()
    }

    pub fn has_started_any(&self) -> bool {
        !self.leaders.is_empty()
    }

    pub fn has_processes(&mut self) -> bool {
        self.reap();
        self.has_children || self.descendants.has_strays()
    }

    /// Parents go first, so that none of them can act on the death of a child.
    pub fn kill_processes(&mut self) {
        let leaders = self
            .leaders
            .iter()
            .rev()
            .filter(|leader| leader.exit_status.is_none())
            .map(|leader| leader.pid);
        let members = self.descendants.members();
        for pid in leaders.chain(members) {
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
