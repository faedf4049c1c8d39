//! Signalling `explore` and `compare` at random moments of their probe, search, shrinking and replays, and `keep` too.

use std::time::Instant;

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::signals::Signalled;

const FLAGS: &str = "--seed 1 --jobs 2 --max-findings 1 --output found --extends base.json";

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    signal("explore", "kill -SEGV $$", runs)
        + signal("compare --old-env SIDE=old", "echo \"Beans: $SIDE\"", runs)
        + signal_keep(runs)
}

fn signal_keep(runs: usize) -> usize {
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    let script = "trap '' HUP INT TERM; setsid sleep 99 & while echo Ready; read -r line; do echo \"Got beans\"; done";
    let steps = json!([{"text": "b\n"}, {"survives": true}]);
    let finding = json!({"version": 5, "name": "crash-123456", "command": ["sh", "-c", script], "workspace": {}, "settle_ms": 20, "steps": steps});
    scratch.write("found/crash-123456.json", finding.to_string());
    let keep = |number: usize| {
        scratch.playtestr(&format!(
            "keep found/crash-123456.json --output t/{number}.json"
        ))
    };
    let started = Instant::now();
    assert!(keep(0).status().unwrap().success());
    let whole_run = started.elapsed();

    let run = |number: &usize| {
        let signalled = Signalled::at_random(keep(*number), whole_run);
        let is_whole = match std::fs::read_to_string(scratch.path(format!("t/{number}.json"))) {
            Ok(spec) => serde_json::from_str::<Value>(&spec).is_ok(),
            Err(_) => signalled.code != Some(0),
        };
        let fault = signalled
            .fault(&scratch, 0)
            .or((!is_whole).then_some("the spec was not whole"));
        fault
            .inspect(|fault| println!("FAULT of keep after {signalled}: {fault}"))
            .is_some()
    };
    let faults = (1..=runs).filter(run).count();
    println!("{runs} signals sent to keep, {faults} faults");
    faults
}

/// `fault` is what the program does on one of its choices.
fn signal(name: &str, fault: &str, runs: usize) -> usize {
    let command = format!("{name} {FLAGS}");
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    let script = format!(
        "trap '' HUP INT TERM; setsid sleep 99 & while echo '[b] beans'; read -r line; do [ \"$line\" = b ] && {fault}; done"
    );
    scratch.write(
        "base.json",
        json!({"version": 5, "command": ["sh", "-c", script], "settle_ms": 20}).to_string(),
    );
    let started = Instant::now();
    assert_eq!(
        scratch.playtestr(&command).status().unwrap().code(),
        Some(1)
    );
    let whole_run = started.elapsed();

    let run = || {
        let signalled = Signalled::at_random(scratch.playtestr(&command), whole_run);
        let files = std::fs::read_dir(scratch.path("found"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut specs = files.filter(|path| {
            path.extension()
                .is_some_and(|end| end == "json" || end == "draft")
        });
        let fault = signalled.fault(&scratch, 1).or(specs
            .any(|path| serde_json::from_str::<Value>(&scratch.read(path)).is_err())
            .then_some("a finding was half written"));
        fault
            .inspect(|fault| println!("FAULT of {name} after {signalled}: {fault}"))
            .is_some()
    };
    let faults = (0..runs).filter(|_| run()).count();
    println!("{runs} signals sent to {name}, {faults} faults");
    faults
}
