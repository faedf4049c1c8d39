//! A target on a Windows pseudoconsole. Its pipes only block, so threads turn them into events.

use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, MasterPty};

use super::job::Job;
use super::{Interest, Launch, LineDiscipline, Population, Usage, owner};
use crate::terminal::Size;

/// Never reported, as a console's line mode cannot be seen from outside.
pub const MAX_LINE_BYTES: usize = 8_191;
const CHUNK_BYTES: usize = 4_096;
const CHUNKS_IN_FLIGHT: usize = 16;
/// A closed pseudoconsole should end its output, but is not trusted to.
const SILENCE_AFTER_EXIT: Duration = Duration::from_secs(1);
/// The end of a descendant raises no event.
const DESCENDANT_CHECK: Duration = Duration::from_millis(10);

pub struct Target {
    job: &'static Job,
    /// Members of the job that are not the target's: this process and the console hosts.
    own_members: Vec<u32>,
    leader: Option<u32>,
    ended_with: Arc<OnceLock<u32>>,
    exit_code: Option<u32>,
    heard_at: Instant,
    drained: bool,
    /// The last read gave something, so more may be queued with no wake to come.
    reading: bool,
    output: Receiver<Vec<u8>>,
    input: SyncSender<Vec<u8>>,
    pty: Option<Box<dyn MasterPty + Send>>,
}

pub fn cleanup_mechanism() -> &'static str {
    "job-object"
}

fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let then_wake = || {
        work();
        owner::wake();
    };
    std::thread::Builder::new().spawn(then_wake).map(drop)
}

impl Target {
    pub fn spawn(launch: &Launch) -> io::Result<Self> {
        let job = owner::JOB.get().ok_or_else(|| io::Error::other("this process owns no job"))?;
        let shell = std::env::var_os("COMSPEC").unwrap_or_else(|| "cmd.exe".into());
        let command_line = super::batch_file::command_line(&launch.program, &launch.argv[1..], shell)?;
        let pair = super::open_pty(launch.size)?;
        let own_members = job.members();

        let mut reader = pair.master.try_clone_reader().map_err(io::Error::other)?;
        let (output_sender, output) = sync_channel(CHUNKS_IN_FLIGHT);
        in_background(move || {
            let mut buffer = [0; CHUNK_BYTES];
            // Reading goes on after the receiver has gone, since closing the console waits for its output.
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = output_sender.send(buffer[..count].to_vec());
                owner::wake();
            }
        })?;
        let mut writer = pair.master.take_writer().map_err(io::Error::other)?;
        let (input, input_receiver) = sync_channel::<Vec<u8>>(1);
        in_background(move || {
            for chunk in input_receiver {
                owner::wake();
                if writer.write_all(&chunk).is_err() {
                    break;
                }
            }
        })?;

        let mut command = CommandBuilder::from_argv(command_line);
        command.cwd(&launch.cwd);
        command.env_clear();
        launch.env.iter().for_each(|(name, value)| command.env(name, value));
        // The library's message repeats the arguments, which a report must not hold; its cause comes last.
        let cause =
            |message: String| message.rsplit_once("` failed: ").map_or("it was refused", |parts| parts.1).into();
        let spawned = pair.slave.spawn_command(command).map_err(|error| cause(error.to_string()));
        let mut child = spawned.map_err(|cause: String| io::Error::other(cause))?;
        let target = Self {
            job,
            own_members,
            leader: child.process_id(),
            ended_with: Arc::default(),
            exit_code: None,
            heard_at: Instant::now(),
            drained: false,
            reading: false,
            output,
            input,
            pty: Some(pair.master),
        };
        let ended_with = target.ended_with.clone();
        in_background(move || _ = child.wait().map(|status| ended_with.set(status.exit_code())))?;
        Ok(target)
    }

    /// Returns on output, room for input, the end of the target, cancellation or the timeout.
    pub fn wait(&mut self, timeout: Duration, _interest: Interest) {
        if !self.reading {
            owner::wait_for_wake(if self.exit_code.is_some() { timeout.min(DESCENDANT_CHECK) } else { timeout });
        }
        if self.exit_code.is_none() && self.ended_with.get().is_some() {
            self.exit_code = self.ended_with.get().copied();
            self.drained = true;
        }
    }

    /// Closing flushes the last frame and ends the output. It blocks until that has been read.
    pub fn close_output(&mut self) {
        if let Some(pty) = self.pty.take() {
            self.heard_at = Instant::now();
            self.drained = false;
            let _ = in_background(move || drop(pty));
        }
    }

    /// 0 when there is nothing to read just now. `buffer` holds at least one chunk.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let received = self.output.try_recv();
        self.reading = received.is_ok();
        match received {
            Ok(chunk) => {
                self.heard_at = Instant::now();
                buffer[..chunk.len()].copy_from_slice(&chunk);
                chunk.len()
            }
            Err(error) => {
                let finished = error == TryRecvError::Disconnected || self.heard_at.elapsed() >= SILENCE_AFTER_EXIT;
                self.drained |= self.pty.is_none() && finished;
                0
            }
        }
    }

    /// How many bytes the terminal took.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.input.try_send(chunk.to_vec()).map_or(0, |()| chunk.len())
    }

    pub fn exit_code(&self) -> Option<u32> {
        self.exit_code
    }

    /// A console cannot hold output back, so its descendants have never been stopped.
    pub fn resume_output(&mut self) {}

    /// A job does not say which threads want a CPU, so only the runner's own lateness shows a busy machine.
    pub fn usage(&self) -> Usage {
        let (cpu, started) = self.job.totals();
        let population = Population { threads: self.processes(), ended_children: started.into() };
        Usage { runnable: 0, cores: super::cores(), cpu, queued: None, population }
    }

    /// The target has exited, or after [`Self::close_output`], all output has been read.
    pub fn is_drained(&self) -> bool {
        self.drained
    }

    pub fn resize(&mut self, size: Size) -> io::Result<()> {
        self.pty.iter().try_for_each(|pty| pty.resize(super::pty_size(size)).map_err(io::Error::other))
    }

    pub fn signal(&mut self, name: &str) -> io::Result<()> {
        match (name, self.leader) {
            ("INT", _) if self.write(b"\x03") == 1 => Ok(()),
            ("TERM" | "KILL", Some(leader)) => self.job.kill(leader),
            _ => Err(io::Error::other("Windows can deliver only INT, TERM and KILL")),
        }
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        None
    }

    pub fn has_unread_input(&self) -> Option<bool> {
        None
    }

    pub fn is_busy(&self) -> Option<bool> {
        None
    }

    fn processes(&self) -> Vec<u32> {
        self.job.members().into_iter().filter(|member| !self.own_members.contains(member)).collect()
    }

    pub fn has_processes(&mut self) -> bool {
        !self.processes().is_empty()
    }

    pub fn kill_processes(&mut self) {
        self.processes().into_iter().for_each(|member| _ = self.job.kill(member));
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        self.kill_processes();
        self.close_output();
    }
}
