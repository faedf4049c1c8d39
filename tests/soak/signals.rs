//! Signalling the runner at random moments of a suite that copies, updates, reports and removes.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::scratch::Scratch;

const SPECS: usize = 4;
const COMMAND: &str = "test --update --jobs 2 --report report.json t";
pub const CANCELLATION_LIMIT: Duration = Duration::from_secs(5);

fn baselines() -> impl Iterator<Item = String> {
    (0..SPECS).flat_map(|spec| ["a", "b"].map(|name| format!("t/snapshots/{spec}{name}")))
}

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    (0..200)
        .for_each(|number| scratch.write(format!("t/seed/{}/{number}", number % 10), [0; 2_000]));
    for number in 0..SPECS {
        let steps = json!([{"exit": 0}, {"snapshot": format!("{number}a")}, {"snapshot": format!("{number}b")}]);
        let script = "trap '' HUP INT TERM; setsid sleep 99 & (sleep 99 &); seq 150; sleep .01";
        let stubborn = "trap '' HUP INT TERM; setsid sleep 99 & echo up";
        let setup = json!([
            {"service": {"command": ["sh", "-c", format!("{stubborn}; sleep 99")], "ready": {"output": "up"}}},
            {"run": ["sh", "-c", format!("{stubborn}; sleep .05")]},
        ]);
        let spec = json!({
            "version": 4, "command": ["sh", "-c", script], "height": 200, "workspace": {"fixture": "seed"},
            "setup": setup, "steps": steps,
        });
        scratch.write(format!("t/{number}.json"), spec.to_string());
    }
    let started = Instant::now();
    assert!(scratch.playtestr(COMMAND).status().unwrap().success());
    let (whole_run, new) = (started.elapsed(), scratch.read("t/snapshots/0a"));

    let mut interrupted = 0;
    let mut run = || {
        baselines()
            .chain(["report.json".into()])
            .for_each(|path| scratch.write(path, "\"old\"\n"));
        let signal = [Signal::INT, Signal::TERM, Signal::KILL][fastrand::usize(..3)];
        let mut runner = scratch.playtestr(COMMAND).spawn().unwrap();
        std::thread::sleep(whole_run.mul_f64(fastrand::f64()));
        kill_process(Pid::from_child(&runner), signal).unwrap();
        let signalled = Instant::now();
        let code = runner.wait().unwrap().code();
        interrupted += usize::from(code != Some(0));
        let is_whole = |path: String| ["\"old\"\n", &new].contains(&scratch.read(path).as_str());
        let report = serde_json::from_str::<Value>(&scratch.read("report.json"));
        // Only a killed runner leaves its workers to finish after it.
        let fault = scratch
            .leaks(if code.is_none() {
                CANCELLATION_LIMIT
            } else {
                Duration::ZERO
            })
            .or((signalled.elapsed() > CANCELLATION_LIMIT).then_some("cancelling took too long"))
            .or((!matches!(code, None | Some(0 | 130))).then_some("the exit status was wrong"))
            .or((!baselines().all(is_whole)).then_some("a baseline was half written"))
            .or(
                (!report.is_ok_and(|report| code.is_none() || report.is_object()))
                    .then_some("the report was not whole"),
            );
        fault
            .inspect(|fault| println!("FAULT after {signal:?}: {fault}"))
            .is_some()
    };
    let faults = (0..runs).filter(|_| run()).count();
    println!(
        "{runs} signals sent, {interrupted} of them before the run had ended, {faults} faults"
    );
    faults
}
