//! The processes in which programs run. No command runs one in its own process: it gives a [`Job`] to a worker, which
//! has a session of its own and cleans up however the runner ends.
//!
//! The runner's side is a [`Pool`]. The worker's side is [`serve`], where a job talks to its [`Runner`]. Each message
//! is one line of JSON on the worker's stdin or stdout.

mod pool;
mod serve;

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::run::Outcome;
pub use pool::{LostWorker, News, Pool, Requester, cancel_on_signals};
pub use serve::{Runner, serve};

pub const SUBCOMMAND: &str = "internal-worker";
/// Above the largest outcome: 16 MiB each of baselines and trace, escaped.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

/// One way of driving a program.
pub trait Job: Serialize + DeserializeOwned {
    /// The argument that starts a worker for such jobs. `cli` lists them.
    const NAME: &str;
    /// What the runner may ask of the job while it runs.
    type Request: Serialize + DeserializeOwned;
    /// What the job tells the runner before its outcome.
    type Update: Serialize + DeserializeOwned;

    /// In the worker. The error is for a job that the runner should never have sent.
    fn run(self, runner: &Runner<Self>) -> Result<Outcome, crate::spec::SpecError>;
}

#[derive(Serialize, Deserialize)]
enum Order<J, R> {
    Job(J),
    Request(R),
}

#[derive(Serialize, Deserialize)]
enum Message<U> {
    /// Lets the runner name the workspace if the worker dies.
    Workspace(String),
    Update(U),
    Done(Box<Outcome>),
    /// The worker cannot go on, for this reason.
    Broken(String),
}

pub fn line_of(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all(&line_of(message)?)?;
    pipe.flush()
}

/// `None` at the end of the pipe, and for a line that is too long.
pub fn read_line(pipe: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    pipe.by_ref()
        .take(MAX_MESSAGE_BYTES)
        .read_until(b'\n', &mut line)
        .ok()?;
    line.ends_with(b"\n").then_some(line)
}
