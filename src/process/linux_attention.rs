//! Whether a process tree listens to its terminal, or waits for a command that it has started.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Pid;

use super::calls::{Awaited, Call};
use super::threads::{Doing, Thread, threads_below};
use crate::process::Attention;

/// A longer wait is a way to be idle, and no pause in some work.
const BRIEF: Duration = Duration::from_secs(2);
/// A program that polls for its child's end sleeps for no longer at a time.
const LONGEST_POLLING_SLEEP: Duration = Duration::from_secs(1);

fn opened_as(process: Pid, descriptor: i32) -> PathBuf {
    fs::read_link(format!("/proc/{process}/fd/{descriptor}")).unwrap_or_default()
}

/// Runtimes wake their own threads through these, and wrappers hear of their commands.
fn is_for_own_use(opened: &Path) -> bool {
    const KINDS: [&str; 6] = [
        "pipe:",
        "anon_inode:[eventfd]",
        "anon_inode:[signalfd]",
        "anon_inode:[pidfd]",
        "anon_inode:[io_uring]",
        "pidfd:",
    ];
    KINDS
        .iter()
        .any(|kind| opened.to_string_lossy().starts_with(kind))
}

fn attention_to_descriptors(call: &Call, process: Pid, terminal: &Path) -> Attention {
    let opened: Vec<_> = call
        .descriptors(process)
        .into_iter()
        .flatten()
        .map(|descriptor| opened_as(process, descriptor))
        .collect();
    if opened
        .iter()
        .any(|path| path == terminal || path == Path::new("/dev/tty"))
    {
        Attention::OnTerminal
    } else if call.ends_within(BRIEF) {
        Attention::BrieflyElsewhere
    } else if opened.iter().all(|path| is_for_own_use(path)) {
        Attention::Deaf
    } else {
        Attention::Elsewhere
    }
}

/// Without a `terminal`, any descriptor is taken for it, which costs far less.
fn attention_of(thread: &Thread, terminal: Option<&Path>) -> Attention {
    if thread.stat.as_ref().is_some_and(|stat| stat.state == b'Z') {
        return Attention::Deaf;
    }
    let Some(call) = Call::of(thread.process, thread.id) else {
        return Attention::Hidden;
    };
    match call.awaited {
        Awaited::Descriptors(_) | Awaited::Epoll(_) => terminal
            .map_or(Attention::OnTerminal, |terminal| {
                attention_to_descriptors(&call, thread.process, terminal)
            }),
        Awaited::Unknown => Attention::Elsewhere,
        Awaited::Time if call.ends_within(BRIEF) => Attention::Napping,
        Awaited::Time if call.ends_within(Duration::from_secs(60)) => Attention::Dozing,
        Awaited::Child
        | Awaited::Signal
        | Awaited::Lock { .. }
        | Awaited::Time
        | Awaited::Nothing => Attention::Deaf,
    }
}

/// Whether a process only seems to listen: one thread reads the terminal for a main thread that sleeps for long.
pub fn has_sleeping_main_thread(roots: Vec<Pid>, terminal: &Path) -> bool {
    let threads: Vec<_> = threads_below(roots).collect();
    let sleeps = |process: Pid| {
        Call::of(process, process)
            .is_some_and(|call| call.awaited == Awaited::Time && !call.ends_within(BRIEF))
    };
    let mut others = threads.iter().filter(|thread| thread.id != thread.process);
    others.any(|thread| {
        sleeps(thread.process) && attention_of(thread, Some(terminal)) == Attention::OnTerminal
    })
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

/// That of the processes with a terminal for their input or output, also one that has closed. The others are jobs in
/// the background.
pub fn cpu_time_at_terminal(roots: Vec<Pid>) -> Duration {
    let is_terminal = |process: Pid, stream| {
        std::fs::read_link(format!("/proc/{process}/fd/{stream}"))
            .is_ok_and(|opened| opened.starts_with("/dev/pts"))
    };
    let processes = threads_below(roots).filter(|thread| {
        thread.id == thread.process && (0..2).any(|stream| is_terminal(thread.id, stream))
    });
    processes.map(|process| process.cpu_of_process()).sum()
}

/// The CPU time of the living processes, if the system counts it finely enough to show a mere waking.
pub fn exact_cpu_time(roots: Vec<Pid>) -> Option<Duration> {
    super::threads::scheduled("/proc/thread-self")?;
    let processes = threads_below(roots).filter(|thread| thread.id == thread.process);
    Some(processes.map(|process| process.cpu_of_process()).sum())
}
