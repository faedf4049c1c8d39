//! Whether a process tree listens to its terminal, or waits for a command that it has started.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::Pid;

use super::calls::{Awaited, Call};
use super::threads::{Doing, Thread, threads_below};
use crate::process::Attention;

/// A longer wait is a way to be idle, and no pause in some work.
const BRIEF: Duration = Duration::from_secs(2);
/// A program that polls for its child's end sleeps for no longer at a time.
const LONGEST_POLLING_SLEEP: Duration = Duration::from_secs(1);

fn is_terminal(process: Pid, descriptor: i32, terminal: &Path) -> bool {
    fs::read_link(format!("/proc/{process}/fd/{descriptor}"))
        .is_ok_and(|opened| opened == terminal || opened == Path::new("/dev/tty"))
}

/// Without a `terminal`, any descriptor is taken for it, which costs far less.
fn attention_of(thread: &Thread, terminal: Option<&Path>) -> Attention {
    if thread.stat.as_ref().is_some_and(|stat| stat.state == b'Z') {
        return Attention::Deaf;
    }
    let Some(call) = Call::of(thread.process, thread.id) else {
        return Attention::Hidden;
    };
    let is_on = |terminal| {
        call.descriptors(thread.process)
            .into_iter()
            .any(|descriptor| is_terminal(thread.process, descriptor, terminal))
    };
    match call.awaited {
        Awaited::Descriptors(_) | Awaited::Epoll(_) if terminal.is_none_or(is_on) => {
            Attention::OnTerminal
        }
        Awaited::Descriptors(_) | Awaited::Epoll(_) if call.ends_within(BRIEF) => {
            Attention::BrieflyElsewhere
        }
        Awaited::Descriptors(_) | Awaited::Epoll(_) | Awaited::Unknown => Attention::Elsewhere,
        Awaited::Child
        | Awaited::Signal
        | Awaited::Lock { .. }
        | Awaited::Time
        | Awaited::Nothing => Attention::Deaf,
    }
}

pub fn attention(roots: Vec<Pid>, terminal: Option<&Path>) -> Attention {
    let mut most = Attention::Deaf;
    for thread in threads_below(roots) {
        most = most.max(attention_of(&thread, terminal));
        if most == Attention::OnTerminal {
            break;
        }
    }
    most
}

fn may_await_child(thread: &Thread) -> bool {
    Call::of(thread.process, thread.id).is_none_or(|call| match call.awaited {
        Awaited::Child
        | Awaited::Signal
        | Awaited::Descriptors(_)
        | Awaited::Epoll(_)
        | Awaited::Unknown => true,
        Awaited::Time => call.ends_within(LONGEST_POLLING_SLEEP),
        Awaited::Lock { .. } | Awaited::Nothing => false,
    })
}

/// Whether one of the `first` processes has a child that is none of them, and does nothing but wait for it.
pub fn awaits_new_child(roots: Vec<Pid>, first: &[u32]) -> Option<bool> {
    let threads: Vec<_> = threads_below(roots).collect();
    let is_first = |process: i32| first.contains(&process.unsigned_abs());
    let awaits = |parent: i32| {
        let mut own = threads
            .iter()
            .filter(|thread| thread.process.as_raw_pid() == parent);
        own.clone().all(|thread| thread.doing() == Doing::Sleeps) && own.any(may_await_child)
    };
    let mut parents = threads
        .iter()
        .filter(|thread| !is_first(thread.process.as_raw_pid()))
        .filter_map(|thread| Some(thread.stat.as_ref()?.parent));
    Some(parents.any(|parent| is_first(parent) && awaits(parent)))
}

/// The CPU time of the living processes, if the system counts it finely enough to show a mere waking.
pub fn exact_cpu_time(roots: Vec<Pid>) -> Option<Duration> {
    super::threads::scheduled("/proc/thread-self")?;
    let processes = threads_below(roots).filter(|thread| thread.id == thread.process);
    Some(processes.map(|process| process.cpu_of_process()).sum())
}
