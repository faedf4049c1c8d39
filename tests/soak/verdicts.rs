//! Specs with known results, run at 32 jobs a core while busy loops compete for the CPU.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::crowd::{beside_busy_loops, jobs};
use crate::scratch::Scratch;
use crate::trap_cases::Trap;

const BATCH: usize = 500;
const PROGRAMS: [&str; 5] = ["vim", "less", "nano", "dialog", "fzf"];

struct Case {
    name: String,
    /// Paths and contents; the spec is `spec.json`.
    files: Vec<(String, String)>,
    result: String,
    step: Option<u64>,
}

fn cases() -> Vec<Case> {
    let of_trap = |trap: Trap| {
        let baselines = trap.baselines.iter().map(|(name, text)| (format!("snapshots/{name}"), text.clone()));
        let files = baselines.chain([("spec.json".into(), trap.spec().to_string())]).collect();
        Case { name: trap.name, files, result: trap.result, step: trap.step }
    };
    let passing = |name: &str, files| Case { name: name.into(), files, result: "passed".into(), step: None };
    // Baselines come from a quiet run, since they depend on each program's version.
    let of_program = |name: &str| {
        let source = |path: &str| {
            std::fs::read_to_string(format!("{}/tests/data/programs/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        };
        let mut files = vec![
            ("spec.json".into(), source(&format!("{name}.json"))),
            ("files/notes.txt".into(), source("files/notes.txt")),
        ];
        let scratch = Scratch::new();
        files.iter().for_each(|(path, text): &(String, String)| scratch.write(path, text));
        assert!(scratch.playtestr("test --update spec.json").status().unwrap().success(), "{name} must be installed");
        let baseline = format!("snapshots/{name}.txt");
        files.push((baseline.clone(), scratch.read(baseline)));
        passing(name, files)
    };
    let counting = json!({
        "version": 1, "command": ["sh", "-c", "read x; ls /proc/$PPID/fd | wc -l >>descriptors"],
        "steps": [{"key": "Enter"}, {"exit": 0}],
    });
    let traps = Trap::all().into_iter().map(of_trap);
    traps
        .chain(PROGRAMS.map(of_program))
        .chain([passing("descriptors", vec![("spec.json".into(), counting.to_string())])])
        .collect()
}

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    let cases = cases();
    beside_busy_loops(|| {
        let batches = (0..runs).step_by(BATCH).map(|done| {
            let faults = batch(&cases, BATCH.min(runs - done));
            println!("{} runs done, {faults} faults in the last batch", runs.min(done + BATCH));
            faults
        });
        batches.sum()
    })
}

fn batch(cases: &[Case], count: usize) -> usize {
    let scratch = Scratch::new();
    // A case that sits out a deadline takes ten times as long as the others, so it is drawn less often.
    let weight = |case: &Case| if case.result == "assertion_timeout" { 1 } else { 4 };
    let deck: Vec<_> = cases.iter().flat_map(|case| std::iter::repeat_n(case, weight(case))).collect();
    let chosen: Vec<_> = (0..count).map(|_| deck[fastrand::usize(..deck.len())]).collect();
    for (number, case) in chosen.iter().enumerate() {
        case.files.iter().for_each(|(path, text)| scratch.write(format!("t/{number:04}/{path}"), text));
    }
    scratch.playtestr(&format!("test --jobs {} --report report.json t", jobs())).status().unwrap();
    let report: Value = serde_json::from_str(&scratch.read("report.json")).unwrap();
    let mut faults: Vec<String> = scratch.leaks(Duration::ZERO).map(String::from).into_iter().collect();
    for (number, case) in chosen.iter().enumerate() {
        let result = &report["results"][number];
        let verdict = result["failure"]["category"].as_str().or(result["status"].as_str());
        let step = result["steps"]
            .as_array()
            .unwrap()
            .iter()
            .find(|step| step["status"] == "failed")
            .and_then(|step| step["number"].as_u64());
        let was_answered = scratch.path(format!("t/{number:04}/deleted")).exists();
        if (verdict, step) != (Some(&case.result), case.step)
            || was_answered
            || result["cleanup"]["confirmed_exited"] != true
        {
            faults.push(format!(
                "{}: {result}\n{}",
                case.name,
                scratch.read(format!("t/{number:04}/spec.json.actual.txt"))
            ));
        }
    }
    let counts: BTreeSet<_> = scratch.read("descriptors").lines().map(String::from).collect();
    faults.extend((counts.len() > 1).then(|| format!("workers had different numbers of descriptors: {counts:?}")));
    faults.iter().for_each(|fault| println!("FAULT {fault}"));
    faults.len()
}
