//! Specs with known results, run at 32 jobs a core while busy loops compete for the CPU.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;

use crate::cases::Case;
use crate::crowd::{beside_busy_loops, jobs};
use crate::scratch::Scratch;

const BATCH: usize = 1_000;

/// Gives the number of faults.
pub fn soak(cases: &[Case], runs: usize) -> usize {
    beside_busy_loops(|| {
        let batches = (0..runs).step_by(BATCH).map(|done| {
            let faults = batch(cases, BATCH.min(runs - done));
            println!(
                "{} runs done, {faults} faults in the last batch",
                runs.min(done + BATCH)
            );
            faults
        });
        batches.sum()
    })
}

fn batch(cases: &[Case], count: usize) -> usize {
    let scratch = Scratch::new();
    let deck = |must_pass: bool| -> Vec<&Case> {
        let kind = cases
            .iter()
            .filter(|case| (case.result == "passed") == must_pass);
        kind.flat_map(|case| std::iter::repeat_n(case, case.weight))
            .collect()
    };
    let decks = [deck(true), deck(false)];
    let mut chosen: Vec<_> = decks
        .iter()
        .cycle()
        .take(count)
        .map(|deck| deck[fastrand::usize(..deck.len())])
        .collect();
    // Those that sit out a deadline go first, so that the batch does not end by waiting for them.
    chosen.sort_by_key(|case| case.result != "assertion_timeout");
    for (number, case) in chosen.iter().enumerate() {
        case.files
            .iter()
            .for_each(|(path, text)| scratch.write(format!("t/{number:04}/{path}"), text));
    }
    scratch
        .playtestr(&format!("test --jobs {} --report report.json t", jobs()))
        .status()
        .unwrap();
    let report: Value = serde_json::from_str(&scratch.read("report.json")).unwrap();
    let mut faults: Vec<String> = scratch
        .leaks(Duration::ZERO)
        .map(String::from)
        .into_iter()
        .collect();
    for (number, case) in chosen.iter().enumerate() {
        let result = &report["results"][number];
        let verdict = result["failure"]["category"]
            .as_str()
            .or(result["status"].as_str());
        let step = result["steps"]
            .as_array()
            .unwrap()
            .iter()
            .find(|step| step["status"] == "failed")
            .and_then(|step| step["number"].as_u64());
        let was_answered = scratch.path(format!("t/{number:04}/deleted")).exists();
        if verdict != Some(&case.result)
            || (case.step.is_some() && step != case.step)
            || was_answered
            || result["cleanup"]["confirmed_exited"] != true
            || result["workspace"]["retained"] == true
        {
            faults.push(format!(
                "{}: {result}\n{}",
                case.name,
                scratch.read(format!("t/{number:04}/spec.json.actual.txt"))
            ));
        }
    }
    let counts: BTreeSet<_> = scratch
        .read("descriptors")
        .lines()
        .map(String::from)
        .collect();
    faults.extend(
        (counts.len() > 1)
            .then(|| format!("workers had different numbers of descriptors: {counts:?}")),
    );
    faults.iter().for_each(|fault| println!("FAULT {fault}"));
    faults.len()
}
