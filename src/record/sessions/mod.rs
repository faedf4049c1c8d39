//! A program that stays alive between calls of `try`.
//!
//! The first call starts a `host` process, which owns the worker and a `place` in the temp directory. Each caller
//! writes its call to the named pipe there, and reads the answer from a pipe of its own. There is no socket, since the
//! sandboxes of coding agents refuse them. This file is the caller's side.

mod fifo;
mod host;
mod place;

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::job::Call;
use super::trial::Gathered;
use super::{Program, RecordError, Recording, Script, Trial, Update, User};
use crate::spec::RUN_TIMEOUT;
use crate::{files, process, worker};
use fifo::{Inbox, Outbox};
pub use host::host;
use host::{Opened, Opening};
use place::{CALLS, PROGRAM, Place, TURN};

pub const SUBCOMMAND: &str = "internal-session";
/// What the name of a caller's pipe starts with.
const ANSWERS: &str = "answers-";
/// How soon a cancellation, or the end of the other side, is noticed.
const TICK: Duration = Duration::from_millis(200);
const RETRY_PAUSE: Duration = Duration::from_millis(2);
/// The calls before this one, and the steps of `--from`, may take this long.
const LONGEST_SILENCE: Duration = Duration::from_millis(RUN_TIMEOUT.max);
const MAX_PROGRAM_BYTES: u64 = 16 << 20;

pub struct Session {
    name: String,
    place: Place,
}

/// A caller's pipe. The host removes its name, unless the call never gets there.
struct OwnPipe(PathBuf);

impl Drop for OwnPipe {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

fn unusable(name: &str, cause: io::Error) -> RecordError {
    RecordError::Run(match cause.kind() {
        ErrorKind::Interrupted => format!("cancelled; the session {name} is still open"),
        ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof | ErrorKind::NotFound => {
            format!(
                "the session {name} stopped answering this call; playtestr try --sessions shows if it is still open"
            )
        }
        _ => format!("cannot use the session {name}: {cause}"),
    })
}

/// Fails when a wait has been cancelled, or has gone on for too long.
fn require_patience(waiting_since: Instant) -> io::Result<()> {
    if process::is_cancelled() {
        Err(ErrorKind::Interrupted.into())
    } else if waiting_since.elapsed() > LONGEST_SILENCE {
        Err(ErrorKind::TimedOut.into())
    } else {
        Ok(())
    }
}

fn start_host(opening: &Opening) -> io::Result<Opened> {
    // Whoever waits for the end of a pipe that this process has inherited would wait for the whole session.
    process::close_inherited_descriptors_on_exec()?;
    let mut host = Command::new(std::env::current_exe()?)
        .arg(SUBCOMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut input, output) = host
        .stdin
        .take()
        .zip(host.stdout.take())
        .ok_or(ErrorKind::BrokenPipe)?;
    worker::send(&mut input, opening)?;
    drop(input);
    let answer = worker::read_line(&mut BufReader::new(output)).ok_or(ErrorKind::UnexpectedEof)?;
    Ok(serde_json::from_slice(&answer)?)
}

impl Session {
    /// The program starts with the first call.
    pub fn open(name: &str, program: &Program) -> Result<Self, RecordError> {
        let trial = Trial::new(program)?;
        let opening = Opening {
            name: name.into(),
            program: program.clone(),
            job: trial.job(User::Callers),
            blank: trial.selected.blank_result(),
        };
        match start_host(&opening).map_err(|cause| unusable(name, cause))? {
            Opened::Ready => Self::join(name),
            Opened::NameIsTaken => Err(RecordError::Usage(format!(
                "the session {name} is open already; leave out the program to use it, or end it with playtestr try --session {name} --close"
            ))),
            Opened::Failed(cause) => Err(unusable(name, io::Error::other(cause))),
        }
    }

    /// Also clears away what a killed host has left.
    fn find(name: &str) -> io::Result<Option<Self>> {
        let Some(place) = Place::find(name)? else {
            return Ok(None);
        };
        if !place.has_host() {
            if place.lock()? {
                place.remove();
            }
            return Ok(None);
        }
        let is_ready = place.file(PROGRAM).exists();
        Ok(is_ready.then(|| Self {
            name: name.into(),
            place,
        }))
    }

    pub fn join(name: &str) -> Result<Self, RecordError> {
        let found = Self::find(name).map_err(|cause| unusable(name, cause))?;
        found.ok_or_else(|| {
            let open: Vec<_> = Self::list().into_iter().flatten().map(|(name, _)| name).collect();
            let advice = if open.is_empty() {
                format!("one ends after 15 idle minutes, and starts with playtestr try --session {name} -- COMMAND")
            } else {
                format!("these are: {}", open.join(", "))
            };
            RecordError::Usage(format!("no session {name} is open in this directory; {advice}"))
        })
    }

    /// The open ones of this user and directory, by name.
    pub fn list() -> Result<Vec<(String, Program)>, RecordError> {
        let names = place::names()
            .map_err(|cause| RecordError::Run(format!("cannot list the sessions: {cause}")))?;
        // One that cannot be read is closing, or is somebody else's.
        let with_program = |name: String| {
            let program = Self::find(&name).ok()??.program().ok()?;
            Some((name, program))
        };
        Ok(names.into_iter().filter_map(with_program).collect())
    }

    pub fn program(&self) -> Result<Program, RecordError> {
        let read = files::read(&self.place.file(PROGRAM), MAX_PROGRAM_BYTES);
        let program = read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        program.map_err(|cause| unusable(&self.name, cause))
    }

    pub fn play(&self, script: Script, mut watch: impl FnMut(&Update)) -> Result<(), RecordError> {
        self.call(&Call::Play(script), |update| watch(&update))
    }

    /// When it returns, the program and its workspace are gone.
    pub fn close(&self, mut watch: impl FnMut(&Update)) -> Result<(), RecordError> {
        self.call(&Call::Close, |update| watch(&update))
    }

    pub(super) fn recording(&self) -> Result<Recording, RecordError> {
        let mut gathered = Gathered::default();
        self.call(&Call::Record, |update| gathered.add(update))?;
        gathered
            .into_recording()
            .ok_or_else(|| unusable(&self.name, ErrorKind::UnexpectedEof.into()))
    }

    fn call(&self, call: &Call, hear: impl FnMut(Update)) -> Result<(), RecordError> {
        match self.exchange(call, hear) {
            Ok(None) => Ok(()),
            Ok(Some(problem)) => Err(RecordError::Run(problem)),
            Err(cause) => Err(unusable(&self.name, cause)),
        }
    }

    /// Gives what went wrong in the call.
    fn exchange(&self, call: &Call, mut hear: impl FnMut(Update)) -> io::Result<Option<String>> {
        let pipe_name = format!("{ANSWERS}{:016x}", fastrand::u64(..));
        let pipe = OwnPipe(self.place.file(&pipe_name));
        let mut answers = Inbox::create(&pipe.0)?;
        // The first line end closes what a killed caller has left unfinished.
        self.send(
            &[
                format!("\n{pipe_name} ").into_bytes(),
                worker::line_of(call)?,
            ]
            .concat(),
        )?;
        let mut heard_at = Instant::now();
        loop {
            require_patience(heard_at)?;
            let Some(line) = answers.next_line(TICK)? else {
                // Either the host has the pipe open by now, or it never will.
                if !pipe.0.exists() || !self.place.has_host() {
                    answers.end_with_its_writers();
                }
                continue;
            };
            heard_at = Instant::now();
            match serde_json::from_slice(&line)? {
                Update::Answered(problem) => return Ok(problem),
                update => hear(update),
            }
        }
    }

    /// Callers take turns, so that their lines do not mix.
    fn send(&self, line: &[u8]) -> io::Result<()> {
        let (turn, started) = (File::open(self.place.file(TURN))?, Instant::now());
        while turn.try_lock().is_err() {
            require_patience(started)?;
            std::thread::sleep(RETRY_PAUSE);
        }
        let calls = Outbox::open(&self.place.file(CALLS));
        calls
            .map_err(|_| ErrorKind::BrokenPipe)?
            .write(line, LONGEST_SILENCE)
    }
}
