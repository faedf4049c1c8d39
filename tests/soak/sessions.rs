//! Signalling a session's callers and its host at random moments.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::scratch::Scratch;
use crate::signals::{CANCELLATION_LIMIT, Signalled, any_signal};

const START: &str = "try --session s --extends base.json --keys a<Enter>";
const CALL: &str = "try --session s --keys b<Enter><suspend><resume>";
const CLOSE: &str = "try --session s --close";

fn code_of(scratch: &Scratch, arguments: &str) -> Option<i32> {
    scratch
        .playtestr(arguments)
        .stderr(Stdio::null())
        .status()
        .unwrap()
        .code()
}

/// Once its first caller has ended, it is this process's only child.
fn host() -> Pid {
    let children = std::fs::read_to_string("/proc/thread-self/children").unwrap();
    Pid::from_raw(children.trim().parse().unwrap()).unwrap()
}

fn signal_a_caller(scratch: &Scratch, call: &str, whole_call: Duration) -> Option<&'static str> {
    if call != START && code_of(scratch, START) != Some(0) {
        return Some("it did not start");
    }
    Signalled::at_random(scratch.playtestr(call), whole_call);
    let has_survived =
        call != CALL || code_of(scratch, "try --session s --keys c<Enter><wait:heard>") == Some(0);
    code_of(scratch, CLOSE);
    scratch
        .leaks(CANCELLATION_LIMIT)
        .or((!has_survived).then_some("it did not outlive a caller"))
}

fn signal_the_host(scratch: &Scratch, whole_call: Duration) -> Option<&'static str> {
    if code_of(scratch, START) != Some(0) {
        return Some("it did not start");
    }
    let (host, signal) = (host(), any_signal());
    let mut caller = scratch
        .playtestr(CALL)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    std::thread::sleep(whole_call.mul_f64(fastrand::f64()));
    kill_process(host, signal).unwrap();
    let signalled = Instant::now();
    caller.wait().unwrap();
    if signal == Signal::KILL {
        // The next call clears its directory away.
        scratch.leaks(CANCELLATION_LIMIT);
        code_of(scratch, "try --sessions");
    }
    scratch
        .leaks(CANCELLATION_LIMIT)
        .or((signalled.elapsed() > CANCELLATION_LIMIT).then_some("ending took too long"))
}

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    let script = "trap '' HUP INT TERM; setsid sleep 99 & echo up; while read -r line; do echo heard $line; done";
    let teardown = json!([{"run": ["sleep", ".02"]}]);
    let base = json!({"version": 5, "command": ["sh", "-c", script], "settle_ms": 20, "teardown": teardown});
    scratch.write("base.json", base.to_string());
    let calls = [START, CALL, CLOSE].map(|call| {
        let started = Instant::now();
        assert_eq!(code_of(&scratch, call), Some(0), "{call}");
        (call, started.elapsed())
    });
    assert_eq!(scratch.leaks(CANCELLATION_LIMIT), None);

    let run = |number: usize| {
        let (whom, fault) = match calls.get(number % 4) {
            Some((call, whole_call)) => (*call, signal_a_caller(&scratch, call, *whole_call)),
            None => ("the host", signal_the_host(&scratch, calls[1].1)),
        };
        fault
            .inspect(|fault| println!("FAULT of a session after a signal to {whom}: {fault}"))
            .is_some()
    };
    let faults = (0..runs).filter(|number| run(*number)).count();
    println!("{runs} signals sent to sessions, {faults} faults");
    faults
}
