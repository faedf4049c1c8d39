//! Signalling `review` while it runs specs, and while it writes what was accepted.

use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::signals::Signalled;

const SPECS: usize = 4;
const COMMAND: &str = "review --jobs 2 t";
const PENDING: &str = "artifacts/playtestr-review.json";
const OLD: &str = "Total\nold\n";
const NEW: &str = "Total\nnew\n";

fn baselines() -> impl Iterator<Item = String> {
    (0..SPECS).map(|number| format!("t/snapshots/{number}.txt"))
}

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    for number in 0..SPECS {
        let script = "trap '' HUP INT TERM; setsid sleep 99 & echo Total; echo new; sleep .02";
        let steps = json!([{"exit": 0}, {"snapshot": format!("{number}.txt")}]);
        let spec =
            json!({"version": 5, "command": ["sh", "-c", script], "workspace": {}, "steps": steps});
        scratch.write(format!("t/{number}.json"), spec.to_string());
    }
    let start_over = || baselines().for_each(|path| scratch.write(path, OLD));
    start_over();
    let started = Instant::now();
    let listing = scratch
        .playtestr(COMMAND)
        .stdout(Stdio::piped())
        .output()
        .unwrap();
    let (whole_review, pending) = (started.elapsed(), scratch.read(PENDING));
    let listing = String::from_utf8(listing.stdout).unwrap();
    let ids = listing
        .lines()
        .filter_map(|line| Some(line.strip_prefix('[')?.split_once(']')?.0));
    let accept = format!("review --accept {}", ids.collect::<Vec<_>>().join(" "));
    let started = Instant::now();
    assert!(scratch.playtestr(&accept).status().unwrap().success());
    let whole_acceptance = started.elapsed();

    let run = |number: usize| {
        start_over();
        scratch.write(PENDING, &pending);
        let (command, whole_run, usual_code) = match number % 2 {
            0 => (COMMAND, whole_review, 1),
            _ => (accept.as_str(), whole_acceptance, 0),
        };
        let signalled = Signalled::at_random(scratch.playtestr(command), whole_run);
        let count_of = |text| {
            baselines()
                .filter(|path| scratch.read(path) == text)
                .count()
        };
        let is_partial = count_of(OLD) > 0 && count_of(NEW) > 0;
        let is_pending_torn = scratch.path(PENDING).exists()
            && serde_json::from_str::<Value>(&scratch.read(PENDING)).is_err();
        let fault = signalled
            .fault(&scratch, usual_code)
            .or((count_of(OLD) + count_of(NEW) < SPECS).then_some("a baseline was half written"))
            // Nothing can make several renames one for a process that is killed between them.
            .or(
                (is_partial && signalled.signal != rustix::process::Signal::KILL)
                    .then_some("only some baselines were written"),
            )
            .or(is_pending_torn.then_some("the pending items were half written"));
        fault
            .inspect(|fault| println!("FAULT of {command} after {signalled}: {fault}"))
            .is_some()
    };
    let faults = (0..runs).filter(|number| run(*number)).count();
    println!("{runs} signals sent to review, {faults} faults");
    faults
}
