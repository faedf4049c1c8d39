//! Every assertion, after every kind of change, against programs that answer it rightly and programs that do not.
//!
//! `PLAYTESTR_BINARY` names another playtestr to test, which is then given only specs of version 4.

#[path = "../../../src/spec/kinds.rs"]
mod kinds;
mod table;

use serde_json::{Value, json};

use crate::support::*;
use table::{Assertion, Change, Says};

const RIGHT: [&str; 3] = ["at_once", "late", "on_a_timer"];
const WRONG: [&str; 6] = [
    "ignores",
    "terminal_echoes",
    "draws_what_is_typed",
    "repaints",
    "covers",
    "quits",
];
const MAX_SPECS_IN_A_RUN: usize = 1_000;

struct Case {
    title: String,
    spec: Value,
    /// The index of the assertion's first step.
    first_judged: usize,
    must_pass: bool,
}

/// `None` where the case says nothing that another does not.
fn must_pass(assertion: &Assertion, change: &Change, program: &str) -> Option<bool> {
    let differs_from_ignoring = match program {
        "terminal_echoes" => change.is_echoed,
        "draws_what_is_typed" => change.is_typed,
        // A new launch has no old screen.
        "repaints" | "covers" => !change.is_launch,
        _ => true,
    };
    if !differs_from_ignoring || (change.is_launch && assertion.needs_old_screen) {
        return None;
    }
    match assertion.says {
        Says::Effect => Some(RIGHT.contains(&program)),
        Says::NoChange => Some(!["covers", "quits"].contains(&program)),
        // The new screen of a launch is its effect.
        Says::WhatWasTrueBefore => (program == "ignores" && !change.is_launch).then_some(false),
    }
}

fn case(version: u8, assertion: &Assertion, change: &Change, program: &str) -> Option<Case> {
    let must_pass = must_pass(assertion, change, program)?;
    let mut steps = vec![json!({"expect": "value 0"})];
    steps.extend((change.steps)(1));
    steps.extend([json!({"expect": "value 1"}), json!({"expect": "pending"})]);
    steps.extend((change.steps)(2));
    let first_judged = steps.len();
    for mut step in assertion.steps.clone() {
        // After a launch, nothing is there that could stay.
        if change.is_launch && step["expect"]["still"] == true {
            step = json!({"expect": "Title bar"});
        }
        steps.push(if must_pass {
            step
        } else {
            with(step, json!({"timeout_ms": 150}))
        });
    }
    let fields = json!({"workspace": {}, "settle_ms": 60, "run_timeout_ms": 300_000});
    Some(Case {
        title: format!(
            "version {version}, {program}: {} then {}",
            json!((change.steps)(2)),
            json!(assertion.steps)
        ),
        spec: with(
            spec(version, target(&["react", program]), steps.into()),
            fields,
        ),
        first_judged,
        must_pass,
    })
}

fn cases(versions: &[u8]) -> Vec<Case> {
    let (changes, assertions) = table::all();
    let mut cases = Vec::new();
    for assertion in &assertions {
        for &version in versions
            .iter()
            .filter(|version| assertion.versions.contains(version))
        {
            for change in changes.iter().filter(|change| change.since <= version) {
                let programs = RIGHT.into_iter().chain(WRONG);
                cases.extend(
                    programs.filter_map(|program| case(version, assertion, change, program)),
                );
            }
        }
    }
    cases
}

fn is_as_it_should_be(case: &Case, result: &Value) -> bool {
    if case.must_pass {
        return result["status"] == "passed";
    }
    let mut steps = result["steps"].as_array().into_iter().flatten();
    steps
        .position(|step| step["status"] == "failed")
        .is_some_and(|failed| failed >= case.first_judged)
}

#[test]
fn only_a_program_that_does_the_right_thing_passes_with_no_warning() {
    let other_binary = std::env::var("PLAYTESTR_BINARY").ok();
    let cases = cases(if other_binary.is_some() {
        &[4]
    } else {
        &[4, 5]
    });
    let mut faults = Vec::new();
    for batch in cases.chunks(MAX_SPECS_IN_A_RUN) {
        let project = Project::new();
        project
            .write("t/snapshots/panel.txt", "value 2\n")
            .write("t/snapshots/round.txt", "round 2\n");
        project.write("t/snapshots/old.txt", "value 1\n").write(
            "t/snapshots/cursor.txt",
            "T\n--- cursor: row 20, col 3, block\n",
        );
        for (number, case) in batch.iter().enumerate() {
            project.spec(&format!("t/{number:04}.json"), case.spec.clone());
        }
        let mut playtestr = project.program(other_binary.as_deref().unwrap_or(BINARY));
        let run = Run::from(
            playtestr
                .args("test --deny-warnings --jobs 40 --report r.json t".split(' '))
                .output()
                .unwrap(),
        );
        assert!(project.has("r.json"), "{run}");
        let report: Value = serde_json::from_str(&project.read("r.json")).unwrap();
        for (number, case) in batch.iter().enumerate() {
            let result = &report["results"][number];
            if !is_as_it_should_be(case, result) {
                faults.push(format!(
                    "{}\n  {} {}",
                    case.title, result["status"], result["failure"]["message"]
                ));
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} of {} cases:\n{}",
        faults.len(),
        cases.len(),
        faults.join("\n")
    );
}
