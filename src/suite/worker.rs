//! The worker process: it takes one spec at a time on stdin and answers on stdout, a line of JSON each.
//! When stdin closes, because the runner was cancelled or killed, it cleans up and ends.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Selected;
use crate::process;
use crate::run::{self, Context, Options, Outcome};
use crate::spec::Source;

pub const SUBCOMMAND: &str = "internal-worker";
/// Above the largest outcome: 16 MiB each of baselines and trace, escaped.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub sources: Vec<Source>,
    pub left_out_step: Option<usize>,
    pub options: Options,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// Lets the runner name the workspace if the worker dies.
    Workspace(String),
    Done(Box<Outcome>),
    /// The worker cannot go on, for this reason.
    Broken(String),
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line).and_then(|()| pipe.flush())
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    pipe.by_ref()
        .take(MAX_MESSAGE_BYTES)
        .read_until(b'\n', &mut line)
        .ok()?;
    serde_json::from_slice(&line).ok()
}

pub fn serve() {
    // The runner may be gone; cleanup goes on without it.
    let tell = |message: Message| _ = send(&mut io::stdout().lock(), &message);
    let (sender, jobs) = mpsc::channel::<Job>();
    let listen = move || {
        while receive(&mut io::stdin().lock()).is_some_and(|job| sender.send(job).is_ok()) {}
        process::cancel();
    };
    if let Err(error) =
        process::own_process_tree().and_then(|()| std::thread::Builder::new().spawn(listen))
    {
        return tell(Message::Broken(format!("could not be set up: {error}")));
    }
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        tell(Message::Broken(format!(
            "hit a bug in playtestr at {place}"
        )));
    }));
    for job in jobs {
        let selected = Selected::from_sources(job.sources.into_iter().map(Rc::new).collect());
        let Ok(spec) = &selected.spec else {
            return tell(Message::Broken("was sent an invalid spec".into()));
        };
        let context = Context {
            spec,
            sources: &selected.sources,
            options: &job.options,
        };
        let announce =
            |root: &std::path::Path| tell(Message::Workspace(root.to_string_lossy().into_owned()));
        let drive = |driver: &mut run::Driver| driver.take_steps(job.left_out_step);
        match catch_unwind(AssertUnwindSafe(|| {
            run::execute(&context, selected.blank_result(), announce, drive)
        })) {
            Ok(outcome) => tell(Message::Done(Box::new(outcome))),
            Err(_) => return,
        }
    }
}
