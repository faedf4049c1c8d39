//! Each load case many times over, on its own and then beside busy loops.

use serde_json::Value;

use crate::crowd::{beside_busy_loops, jobs};
use crate::load_cases::LoadCase;
use crate::scratch::Scratch;

const BATCH: usize = 1_000;

pub fn program() -> String {
    // `cargo build --example test-target` puts it beside this test's directory.
    std::env::current_exe()
        .unwrap()
        .with_file_name("../examples/test-target")
        .display()
        .to_string()
}

pub fn cases() -> Vec<LoadCase> {
    LoadCase::all(&program())
}

/// Gives the number of faults.
pub fn soak(runs_each: usize, filter: &[String]) -> usize {
    let every_case = |company: &str| -> usize {
        let faults_of = |case: &LoadCase| {
            let batches = (0..runs_each)
                .step_by(BATCH)
                .map(|done| batch(case, BATCH.min(runs_each - done)));
            let faults: usize = batches.sum();
            println!("{} {company}: {runs_each} runs, {faults} faults", case.name);
            faults
        };
        let is_wanted = |case: &&LoadCase| {
            filter
                .iter()
                .any(|part| format!("{} {company}", case.name).contains(part))
        };
        cases().iter().filter(is_wanted).map(faults_of).sum()
    };
    if runs_each == 0 {
        0
    } else {
        every_case("alone") + beside_busy_loops(|| every_case("beside busy loops"))
    }
}

fn batch(case: &LoadCase, count: usize) -> usize {
    let scratch = Scratch::new();
    (0..count).for_each(|number| {
        scratch.write(format!("t/{number:04}/spec.json"), case.spec.to_string())
    });
    scratch
        .playtestr(&format!(
            "test --update --jobs {} --report report.json t",
            jobs()
        ))
        .status()
        .unwrap();
    let report: Value = serde_json::from_str(&scratch.read("report.json")).unwrap();
    let is_wrong = |number: &usize| {
        let result = &report["results"][number];
        let baseline = scratch.read(format!("t/{number:04}/snapshots/a.txt"));
        let verdict = result["failure"]["category"]
            .as_str()
            .or(result["status"].as_str());
        verdict != Some(case.result) || baseline != case.baseline.unwrap_or_default()
    };
    let wrong: Vec<_> = (0..count).filter(is_wrong).collect();
    if let Some(first) = wrong.first() {
        println!("FAULT {}: {}", case.name, report["results"][first]);
    }
    wrong.len()
}
