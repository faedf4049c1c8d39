//! One launch of a target. A [`Program`] is the process, its PTY, and any streams that go elsewhere, from its start
//! until the last of its output has been read.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::Display;
use super::history::History;
use super::outbox::Outbox;
use crate::process::{self, Launch, ProcessId, Pty, Tree, Watch};
use crate::run::helpers::{Stream, Streams};
use crate::run::waits::Linger;
use crate::run::waits::Moment;
use crate::terminal::Size;

const READ_BYTES: usize = 4_096;
/// How long output is read without a look at the screen, the clock or the processes.
const READ_SLICE: Duration = Duration::from_millis(10);
/// More than a terminal buffers. Having read this much, a slice has all that was written before it began.
const BUFFERED_BYTES: u64 = 32 << 10;
/// For output that is slow to draw.
const LONGEST_READ_SLICE: Duration = Duration::from_millis(100);
/// Enough for a crash report.
const KEPT_STDERR_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Progress {
    Running,
    /// It has exited, and what it wrote is being read.
    Exited,
    /// Its descendants may still write.
    Lingering(Linger),
    ReadingLastOutput,
    Ended,
}

/// A target's streams that are not its terminal, and the files that they go to.
#[derive(Default)]
pub struct Piping {
    pub streams: Streams,
    pub files: Vec<(Stream, File)>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub max_output_bytes: u64,
    pub run_deadline: Instant,
    pub settle_window: Duration,
}

impl Limits {
    pub fn left_of_run(self) -> Duration {
        self.run_deadline.saturating_duration_since(Instant::now())
    }
}

pub struct Program {
    pub id: ProcessId,
    pub pty: Pty,
    pub outbox: Outbox,
    /// A step has seen it end.
    pub is_exit_awaited: bool,
    pub is_hung_up: bool,
    /// A `survives` step has passed, so its end is judged as that step would.
    pub has_survived: bool,
    /// Kept only if its survival is watched.
    pub history: History,
    /// The file names in its command, without their extensions.
    pub names: Vec<String>,
    piping: Piping,
    /// The end of what has gone to a file as stderr since the latest input.
    piped_stderr: VecDeque<u8>,
    write_error: Option<io::Error>,
    progress: Progress,
    terminal_bytes: u64,
    piped_at: Moment,
    /// What had been written when it exited, if it left descendants. What they add fails nothing.
    bytes_at_exit: Option<u64>,
}

impl Program {
    pub fn start(
        tree: &mut Tree,
        launch: &Launch,
        size: Size,
        mut piping: Piping,
    ) -> io::Result<Self> {
        let (id, pty) = tree.start_target(launch, size, piping.streams.take_redirects())?;
        Ok(Self {
            id,
            pty,
            outbox: Outbox::default(),
            is_exit_awaited: false,
            is_hung_up: false,
            has_survived: false,
            history: History::default(),
            names: launch
                .argv
                .iter()
                .filter_map(|word| Some(Path::new(word).file_stem()?.to_str()?.into()))
                .collect(),
            piping,
            piped_stderr: VecDeque::new(),
            write_error: None,
            progress: Progress::Running,
            terminal_bytes: 0,
            piped_at: Moment::START,
            bytes_at_exit: None,
        })
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch<'_>> {
        let room = if self.outbox.waiting_bytes() > 0 {
            self.pty.watch_room()
        } else {
            None
        };
        self.pty
            .watch_output()
            .into_iter()
            .chain(room)
            .chain(self.piping.streams.watches())
    }

    fn written_bytes(&self) -> u64 {
        self.terminal_bytes + self.piping.streams.bytes_read()
    }

    pub fn has_passed_output_limit(&self, limits: Limits) -> bool {
        self.bytes_at_exit.unwrap_or(self.written_bytes()) > limits.max_output_bytes
    }

    pub fn piped_stderr(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.piped_stderr.clone())).into()
    }

    pub fn forget_piped_stderr(&mut self) {
        self.piped_stderr.clear();
    }

    pub fn take_write_error(&mut self) -> Option<io::Error> {
        self.write_error.take()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.progress, Progress::Ended)
    }

    pub fn has_unread_input(&self) -> bool {
        self.outbox.waiting_bytes() > 0 || self.pty.has_unread_input() == Some(true)
    }

    /// No event says that the last output has been read, so the loop must not sleep for long meanwhile.
    pub fn is_finishing(&self) -> bool {
        matches!(
            self.progress,
            Progress::Exited | Progress::ReadingLastOutput
        )
    }

    pub fn linger_end(&self, display: &Display) -> Option<Moment> {
        let Progress::Lingering(linger) = self.progress else {
            return None;
        };
        Some(linger.ends_at(display.active_at().max(self.piped_at)))
    }

    /// Stops waiting for descendants. What they have written is still read.
    pub fn stop_lingering(&mut self) {
        if matches!(self.progress, Progress::Lingering(_)) {
            self.pty.end_output();
            self.progress = Progress::ReadingLastOutput;
        }
    }

    /// Writes what waits, and reads what has come. True if the terminal had output.
    pub fn exchange(
        &mut self,
        tree: &Tree,
        display: &mut Display,
        limits: Limits,
        now: Moment,
    ) -> bool {
        if matches!(self.progress, Progress::Running) && tree.exit_status(self.id).is_some() {
            self.pty.pause_output();
            self.progress = Progress::Exited;
        }
        let Piping { streams, files } = &mut self.piping;
        streams.exchange(|stream, bytes| {
            self.piped_at = now;
            if stream == Stream::Stderr {
                self.piped_stderr.extend(bytes);
                let excess = self.piped_stderr.len().saturating_sub(KEPT_STDERR_BYTES);
                self.piped_stderr.drain(..excess);
            }
            let file = files.iter_mut().find(|(own, _)| *own == stream);
            if let Some(Err(error)) = file.map(|(_, file)| file.write_all(bytes)) {
                self.write_error = Some(error);
            }
        });
        if self.piping.streams.bytes_read() > limits.max_output_bytes {
            self.piping.streams.close();
        }
        let bytes_before = self.terminal_bytes;
        self.read_terminal(display, limits);
        self.terminal_bytes > bytes_before
    }

    fn read_terminal(&mut self, display: &mut Display, limits: Limits) {
        let started = Instant::now();
        let caught_up_at = self.terminal_bytes + BUFFERED_BYTES;
        let mut buffer = [0; READ_BYTES];
        while !self.has_passed_output_limit(limits) {
            self.outbox.write_to(&mut self.pty);
            let count = self.pty.read(&mut buffer);
            if count == 0 {
                return;
            }
            self.terminal_bytes += count as u64;
            let keep_going = || Instant::now() < limits.run_deadline && !process::is_cancelled();
            self.outbox
                .add_replies(display.feed(&buffer[..count], keep_going));
            let slice = if self.terminal_bytes >= caught_up_at {
                READ_SLICE
            } else {
                LONGEST_READ_SLICE
            };
            if started.elapsed() >= slice {
                return;
            }
        }
    }

    /// Moves on through the stages that follow the exit.
    pub fn follow_ending(
        &mut self,
        tree: &mut Tree,
        display: &Display,
        limits: Limits,
        now: Moment,
    ) {
        if matches!(self.progress, Progress::Exited) && self.pty.is_drained() {
            self.progress =
                Progress::Lingering(Linger::new(now, limits.settle_window, limits.left_of_run()));
            if tree.target_has_processes(self.id) {
                self.bytes_at_exit = Some(self.written_bytes());
                self.pty.resume_output();
            }
        }
        if let (Progress::Lingering(linger), Some(linger_end)) =
            (self.progress, self.linger_end(display))
        {
            let is_flooding = self.written_bytes() > limits.max_output_bytes;
            let is_late = linger.has_had_its_half(limits.left_of_run());
            if now >= linger_end || is_late || is_flooding || !tree.target_has_processes(self.id) {
                self.stop_lingering();
            }
        }
        if matches!(self.progress, Progress::ReadingLastOutput) && self.pty.is_drained() {
            self.progress = Progress::Ended;
            tree.release_terminal(self.id);
        }
    }

    /// For a program that has had its turn. A process cannot go on, or finish exiting, while its output has nowhere
    /// to go.
    pub fn discard_output(&mut self) {
        self.pty.read(&mut [0; READ_BYTES]);
        self.piping.streams.exchange(|_, _| {});
    }
}
