//! The worker's side. It takes one job at a time. When stdin closes, because the runner was cancelled or killed, it
//! cleans up and ends.

use std::io;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use serde::Serialize;

use super::{Job, Message, Order, read_line, send};
use crate::process;

/// The runner, as a job sees it.
pub struct Runner<J> {
    lines: Receiver<Vec<u8>>,
    job: PhantomData<J>,
}

/// The runner may be gone; cleanup goes on without it.
fn tell<U: Serialize>(message: Message<U>) {
    let _ = send(&mut io::stdout().lock(), &message);
}

fn give_up(reason: String) {
    tell::<()>(Message::Broken(reason));
}

impl<J: Job> Runner<J> {
    pub fn announce_workspace(&self, root: &Path) {
        tell::<()>(Message::Workspace(root.to_string_lossy().into_owned()));
    }

    pub fn tell(&self, update: J::Update) {
        tell(Message::Update(update));
    }

    /// Never waits. Each request that arrives ends a wait of the live program.
    pub fn take_request(&self) -> Option<J::Request> {
        match Self::parse(&self.lines.try_recv().ok()?)? {
            Order::Request(request) => Some(request),
            Order::Job(_) => None,
        }
    }

    fn parse(line: &[u8]) -> Option<Order<J, J::Request>> {
        serde_json::from_slice(line).ok()
    }
}

pub fn serve<J: Job>() {
    let (sender, lines) = mpsc::channel();
    let listen = move || {
        while let Some(line) = read_line(&mut io::stdin().lock())
            && sender.send(line).is_ok()
        {
            process::wake();
        }
        process::cancel();
    };
    if let Err(error) =
        process::own_process_tree().and_then(|()| std::thread::Builder::new().spawn(listen))
    {
        return give_up(format!("could not be set up: {error}"));
    }
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        give_up(format!("hit a bug in playtestr at {place}"));
    }));
    let runner = Runner::<J> {
        lines,
        job: PhantomData,
    };
    for line in &runner.lines {
        let job = match Runner::<J>::parse(&line) {
            Some(Order::Job(job)) => job,
            // It was for a job that has ended.
            Some(Order::Request(_)) => continue,
            None => return give_up("was sent a job that it cannot read".into()),
        };
        match catch_unwind(AssertUnwindSafe(|| job.run(&runner))) {
            Ok(Ok(outcome)) => tell::<()>(Message::Done(outcome.into())),
            Ok(Err(_)) => return give_up("was sent an invalid spec".into()),
            Err(_) => return,
        }
    }
}
