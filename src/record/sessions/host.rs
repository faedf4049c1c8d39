//! The process that keeps a session open. It is the runner of one worker, to which it passes one call at a time.

use std::fs::{self, File};
use std::io;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::fifo::{Inbox, Outbox};
use super::place::{CALLS, PROGRAM, Place, TURN};
use super::{RETRY_PAUSE, TICK};
use crate::process;
use crate::record::job::{Call, Request};
use crate::record::trial::{LONGEST_TRIAL, retention_warning};
use crate::record::{Look, Program, RecordError, RecordingJob, Update};
use crate::results::SpecResult;
use crate::run::Outcome;
use crate::worker::{self, News, Pool};

const IDLE_LIMIT: Duration = Duration::from_secs(15 * 60);
/// Lets tests wait for less.
const IDLE_LIMIT_VARIABLE: &str = "PLAYTESTR_INTERNAL_IDLE_MS";
/// Only a caller that was killed takes longer to make its first call.
const FIRST_CALL_LIMIT: Duration = Duration::from_secs(10);
const CLAIM_LIMIT: Duration = Duration::from_secs(10);
/// A caller that reads nothing for this long loses the rest of its answer.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

/// What a new host reads from its stdin.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub name: String,
    pub program: Program,
    pub job: RecordingJob,
    pub blank: SpecResult,
}

/// What a new host writes to its stdout.
#[derive(Serialize, Deserialize)]
pub enum Opened {
    Ready,
    NameIsTaken,
    Failed(String),
}

/// The directory goes when this does.
struct Claim(Place);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.remove();
    }
}

/// `None` if a session has the name.
fn claim(opening: &Opening) -> io::Result<Option<(Claim, Inbox)>> {
    let deadline = Instant::now() + CLAIM_LIMIT;
    let claim = loop {
        match Place::find_or_make(&opening.name)? {
            Some(place) if place.lock()? => break Claim(place),
            Some(place) if Outbox::open(&place.file(CALLS)).is_ok() => return Ok(None),
            _ if Instant::now() >= deadline => return Ok(None),
            // Another process is making the directory, removing it, or asking about it.
            _ => std::thread::sleep(RETRY_PAUSE),
        }
    };
    let place = &claim.0;
    place.empty()?;
    File::create_new(place.file(TURN))?;
    let calls = Inbox::create(&place.file(CALLS))?;
    let program = serde_json::to_vec(&opening.program)?;
    crate::files::Staged::verbatim(&place.file(PROGRAM), &program)?.commit()?;
    Ok(Some((claim, calls)))
}

/// `None` once it has stopped listening.
struct Caller(Option<Outbox>);

impl Caller {
    /// False if it has not heard.
    fn tell(&mut self, update: &Update) -> bool {
        let has_heard = self.0.as_mut().is_some_and(|pipe| {
            worker::line_of(update)
                .and_then(|line| pipe.write(&line, ANSWER_LIMIT))
                .is_ok()
        });
        if !has_heard {
            self.0 = None;
        }
        has_heard
    }
}

struct Host {
    pool: Pool<RecordingJob>,
    /// Until the first call starts it.
    job: Option<RecordingJob>,
    outcome: Outcome,
    last_look: Option<Look>,
}

impl Host {
    fn has_job_ended(&self) -> bool {
        self.job.is_none() && self.pool.busy() == 0
    }

    fn hear_worker(&mut self, limit: Duration) -> Option<Update> {
        if process::is_cancelled() {
            self.pool.dismiss_all();
        }
        match self.pool.wait_at_most(limit)? {
            News::Update(update) => return Some(update),
            News::Done { outcome, .. } => self.outcome = *outcome,
            News::Lost { worker, .. } => self.outcome = worker.outcome(self.outcome.result.clone()),
        }
        None
    }

    /// Returns when the call is answered, or the job has ended.
    fn pass_on(&mut self, call: Call, caller: &mut Caller) {
        if let Some(job) = self.job.take()
            && let Err(error) = self.pool.assign(&job, 0, LONGEST_TRIAL)
        {
            self.outcome.fail(error);
        }
        caller.tell(&Update::Earlier(self.last_look.clone()));
        self.pool.broadcast(Request::Call(call));
        while !self.has_job_ended() {
            let Some(update) = self.hear_worker(TICK) else {
                continue;
            };
            match (caller.tell(&update), update) {
                (true, Update::Look(look)) => self.last_look = Some(look),
                (_, Update::Answered(_)) => return,
                _ => {}
            }
        }
    }

    /// Returns when the session is to end, with the caller that waits to hear of that.
    fn serve(&mut self, place: &Place, mut calls: Inbox) -> Caller {
        let idle_limit = std::env::var(IDLE_LIMIT_VARIABLE)
            .ok()
            .and_then(|limit| limit.parse().ok());
        let idle_limit = idle_limit.map_or(IDLE_LIMIT, Duration::from_millis);
        let mut deadline = Instant::now() + FIRST_CALL_LIMIT;
        while !process::is_cancelled() {
            let line = match calls.next_line(TICK) {
                Ok(Some(line)) => line,
                // Nobody can call a session whose directory has been cleared away.
                Ok(None) if Instant::now() < deadline && place.file(CALLS).exists() => {
                    self.hear_worker(Duration::ZERO);
                    continue;
                }
                _ => break,
            };
            let Some((mut caller, call)) = read_call(&line, place) else {
                continue;
            };
            self.pass_on(call, &mut caller);
            if self.has_job_ended() {
                return caller;
            }
            deadline = Instant::now() + idle_limit;
        }
        if self.job.is_none() {
            self.pass_on(Call::Close, &mut Caller(None));
        }
        Caller(None)
    }

    /// Says what has gone wrong, if anything has.
    fn finish(mut self) -> Option<String> {
        self.pool.dismiss_all();
        while !self.pool.is_empty() {
            self.hear_worker(TICK);
        }
        let retained = retention_warning(&self.outcome);
        self.outcome.result.failure.as_ref()?;
        let lines = [
            Some(RecordError::of_run(self.outcome).to_string()),
            retained,
            Some("The session has ended.".into()),
        ];
        Some(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }
}

/// A line is the name of the caller's pipe, a space, and the call. `None` if that caller has gone.
fn read_call(line: &[u8], place: &Place) -> Option<(Caller, Call)> {
    let (pipe, call) = std::str::from_utf8(line).ok()?.split_once(' ')?;
    if !pipe
        .strip_prefix(super::ANSWERS)?
        .chars()
        .all(|digit| digit.is_ascii_hexdigit())
    {
        return None;
    }
    let answers = Outbox::open(&place.file(pipe));
    let _ = fs::remove_file(place.file(pipe));
    Some((
        Caller(Some(answers.ok()?)),
        serde_json::from_str(call).ok()?,
    ))
}

/// The host's whole life.
pub fn host() -> io::Result<()> {
    process::leave_parents_session()?;
    worker::cancel_on_signals()?;
    let opening: Opening = serde_json::from_reader(io::stdin().lock())?;
    let say = |opened| worker::send(&mut io::stdout(), &opened);
    let (claim, calls) = match claim(&opening) {
        Ok(Some(claimed)) => claimed,
        Ok(None) => return say(Opened::NameIsTaken),
        Err(error) => return say(Opened::Failed(error.to_string())),
    };
    say(Opened::Ready)?;
    let mut host = Host {
        pool: Pool::new(),
        job: Some(opening.job),
        outcome: Outcome::new(opening.blank),
        last_look: None,
    };
    let mut caller = host.serve(&claim.0, calls);
    let problem = host.finish();
    // First, so that nothing is left by the time that the caller hears of the end.
    drop(claim);
    caller.tell(&Update::Answered(problem));
    Ok(())
}
