//! The processes of one spec on Windows: the members of this process's job, apart from itself and its console hosts.

use std::io;
use std::os::windows::io::OwnedHandle;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use portable_pty::CommandBuilder;

use super::Census;
use super::job::{self, Job};
use super::pipes::in_background;
use super::{
    ExitStatus, Launch, Population, ProcessId, Pty, Redirects, Usage, Watch, batch_file, owner,
};
use crate::terminal::Size;

/// A pseudoconsole is all three of a target's streams or none. It has no job control, and stands between the target and
/// its terminal: it rewrites input, answers queries and sets modes by itself.
pub const HAS_TERMINAL_DEVICES: bool = false;
pub const SIGNALS: &[&str] = &["INT", "TERM", "KILL"];
/// The end of a descendant raises no event, and nor does output in a pipe.
const LOOK_PERIOD: Duration = Duration::from_millis(10);

/// A process whose id cannot pass to another while this is held.
struct Pinned {
    id: u32,
    _handle: OwnedHandle,
}

fn pin(ids: Vec<u32>) -> Vec<Pinned> {
    ids.into_iter()
        .filter_map(|id| {
            Some(Pinned {
                id,
                _handle: job::hold(id).ok()?,
            })
        })
        .collect()
}

fn holds(pinned: &[Pinned], id: u32) -> bool {
    pinned.iter().any(|known| known.id == id)
}

struct Leader {
    process: Vec<Pinned>,
    /// For a target, the members that were there before it.
    older_members: Vec<Pinned>,
    ended_with: Arc<OnceLock<u32>>,
    /// Follows `ended_with` only in a wait, so that it stays the same between two.
    exit_code: Option<u32>,
}

#[derive(Default)]
pub struct Tree {
    own_members: Vec<Pinned>,

    leaders: Vec<Leader>,
}

pub fn cleanup_mechanism() -> &'static str {
    "job-object"
}

pub fn exact_memory_bytes(census: &Census) -> u64 {
    census.memory_bytes
}

fn job() -> io::Result<&'static Job> {
    owner::JOB
        .get()
        .ok_or_else(|| io::Error::other("this process owns no job"))
}

fn command_line(launch: &Launch) -> io::Result<Vec<std::ffi::OsString>> {
    let shell = std::env::var_os("COMSPEC").unwrap_or_else(|| "cmd.exe".into());
    batch_file::command_line(&launch.program, &launch.argv[1..], shell)
}

impl Tree {
    fn note_own_members(&mut self) -> io::Result<()> {
        if self.leaders.is_empty() {
            self.own_members = pin(job()?.members()?);
        }
        Ok(())
    }

    pub fn start_target(
        &mut self,
        launch: &Launch,
        size: Size,
        _redirects: Redirects,
    ) -> io::Result<(ProcessId, Pty)> {
        let mut command = CommandBuilder::from_argv(command_line(launch)?);
        command.cwd(&launch.cwd);
        command.env_clear();
        launch
            .env
            .iter()
            .for_each(|(name, value)| command.env(name, value));

        self.note_own_members()?;
        let older_members = pin(job()?.members()?);
        let pair = super::open_pty(size, false)?;
        let mut joined = job()?.members()?;
        joined.retain(|&id| !holds(&older_members, id) && job::is_console_host(id));
        self.own_members.extend(pin(joined));
        let pty = Pty::new(pair.master)?;
        let mut child = pair.slave.spawn_command(command).map_err(|error| {
            // The library's message repeats the arguments, which a report must not hold; its cause comes last.
            io::Error::other(
                error
                    .to_string()
                    .rsplit_once("` failed: ")
                    .map_or("it was refused", |parts| parts.1)
                    .to_string(),
            )
        })?;
        let id = self.add(child.process_id(), move || {
            child.wait().ok().map(|status| status.exit_code())
        })?;
        self.leaders[id.0].older_members = older_members;
        Ok((id, pty))
    }

    /// Starts a command or a service, which has no terminal.
    pub fn start_helper(&mut self, launch: &Launch, redirects: Redirects) -> io::Result<ProcessId> {
        self.note_own_members()?;
        let words = command_line(launch)?;
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(&launch.cwd)
            .env_clear()
            .envs(launch.env.iter().cloned());
        command.stdin(redirects.stdin.map_or(Stdio::null(), Stdio::from));
        command.stdout(redirects.stdout.map_or(Stdio::null(), Stdio::from));
        command.stderr(redirects.stderr.map_or(Stdio::null(), Stdio::from));
        let mut child = command.spawn()?;

        self.add(Some(child.id()), move || {
            child.wait().ok()?.code().map(i32::cast_unsigned)
        })
    }

    fn add(
        &mut self,
        id: Option<u32>,
        wait: impl FnOnce() -> Option<u32> + Send + 'static,
    ) -> io::Result<ProcessId> {
        let ended_with = Arc::new(OnceLock::new());
        self.leaders.push(Leader {
            process: pin(Vec::from_iter(id)),
            older_members: Vec::new(),
            ended_with: ended_with.clone(),
            exit_code: None,
        });
        in_background(move || _ = wait().map(|code| ended_with.set(code)))?;
        Ok(ProcessId(self.leaders.len() - 1))
    }

    /// Returns when a console or a pipe may be ready, a process ends, the run is cancelled or the time is up.
    pub fn wait(&mut self, timeout: Duration, watched: &[Watch]) {
        let has_exited = self.leaders.iter().any(|leader| leader.exit_code.is_some());
        owner::wait_for_wake(if has_exited || !watched.is_empty() {
            timeout.min(LOOK_PERIOD)
        } else {
            timeout
        });
        self.leaders
            .iter_mut()
            .for_each(|leader| leader.exit_code = leader.ended_with.get().copied());
    }

    pub fn exit_status(&self, id: ProcessId) -> Option<ExitStatus> {
        self.leaders[id.0].exit_code.map(ExitStatus::Code)
    }

    pub fn signal(&mut self, id: ProcessId, name: &str, pty: &mut Pty) -> io::Result<()> {
        match name {
            "INT" if pty.write(b"\x03") == 1 => Ok(()),
            "TERM" | "KILL" => self.leaders[id.0]
                .process
                .iter()
                .try_for_each(|leader| job()?.kill(leader.id)),
            _ => Err(io::Error::other("the console takes no input")),
        }
    }

    /// A helper has no console of its own to get Ctrl+C in.
    pub fn interrupt(&mut self, _id: ProcessId) -> bool {
        false
    }

    pub fn is_target_busy(&self, _id: ProcessId) -> Option<bool> {
        None
    }

    fn processes(&self) -> io::Result<Vec<u32>> {
        let mut members = job()?.members()?;
        members.retain(|&id| !holds(&self.own_members, id));
        Ok(members)
    }

    /// A job does not say who started a member, so what a later program starts can be taken for this target's.
    fn members_of(&self, id: ProcessId) -> Vec<u32> {
        let is_anothers = |member: u32| {
            let mut others = self
                .leaders
                .iter()
                .enumerate()
                .filter(|(index, _)| *index != id.0);
            holds(&self.leaders[id.0].older_members, member)
                || others.any(|(_, other)| holds(&other.process, member))
        };
        self.processes()
            .unwrap_or_default()
            .into_iter()
            .filter(|member| !is_anothers(*member))
            .collect()
    }

    pub fn census(&mut self, id: ProcessId, _limit: usize) -> Census {
        let processes = self.members_of(id);
        Census {
            memory_bytes: processes
                .iter()
                .filter_map(|&member| job::memory_bytes(member))
                .sum(),
            processes,
        }
    }

    pub fn attention(&self, _id: ProcessId, _terminal: Option<&Pty>) -> super::Attention {
        super::Attention::OnTerminal
    }

    pub fn time_at_rest(
        &mut self,
        _terminals: &[&Pty],
        _own_directory: Option<&std::path::Path>,
        _least: Duration,
    ) -> Option<Duration> {
        None
    }

    pub fn supervision(&self) -> &super::Supervision {
        &super::Supervision {}
    }

    pub fn has_sleeping_main_thread(&self, _id: ProcessId, _terminal: &Pty) -> bool {
        false
    }

    pub fn awaits_new_child(&self, _id: ProcessId, _first: &[u32]) -> Option<bool> {
        None
    }

    pub fn cpu_time_at_terminal(&self, _id: ProcessId) -> Duration {
        Duration::ZERO
    }

    pub fn exact_cpu_time(&self, _id: ProcessId) -> Option<Duration> {
        None
    }

    pub fn is_target(&self, _id: ProcessId, _process: u32) -> bool {
        false
    }

    pub fn has_stopped_process(&self, _id: ProcessId) -> bool {
        false
    }

    pub fn kill_groups(&self, census: &Census) {
        for &member in &census.processes {
            let _ = job().and_then(|job| job.kill(member));
        }
    }

    pub fn target_has_processes(&mut self, id: ProcessId) -> bool {
        !self.members_of(id).is_empty()
    }

    pub fn kill_target(&mut self, id: ProcessId) {
        for member in self.members_of(id) {
            let _ = job().and_then(|job| job.kill(member));
        }
    }

    pub fn is_stopped(&self, _id: ProcessId) -> bool {
        false
    }

    pub fn resume(&mut self, _id: ProcessId) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// A job does not say which threads want a CPU, so only the runner's own lateness shows a busy machine.
    pub fn usage(&self) -> Usage {
        let (cpu, started) = job().map(Job::totals).unwrap_or_default();
        let population = Population {
            threads: self.processes().unwrap_or_default(),
            ended_children: started.into(),
        };
        Usage {
            runnable: 0,
            cores: super::cores(),
            cpu,
            population,
            ..Usage::default()
        }
    }

    pub fn has_started_any(&self) -> bool {
        !self.leaders.is_empty()
    }

    /// A console has no leader.
    pub fn release_terminal(&mut self, _id: ProcessId) {}

    pub fn release_terminals(&mut self) {}

    /// Also true if the job cannot be asked: nothing is confirmed without proof.
    pub fn has_processes(&mut self) -> bool {
        self.has_started_any() && !self.processes().is_ok_and(|members| members.is_empty())
    }

    pub fn kill_processes(&mut self) {
        for member in self.processes().unwrap_or_default() {
            let _ = job().and_then(|job| job.kill(member));
        }
    }
}

impl Drop for Tree {
    /// For a panic.
    fn drop(&mut self) {
        if self.has_started_any() {
            self.kill_processes();
        }
    }
}
