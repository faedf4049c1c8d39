//! A busy machine changes no verdict.

use serde_json::{Value, json};

use crate::load_cases::LoadCase;
use crate::support::*;

const JOBS: usize = 32;

/// Runs many copies of `spec` at once, all on one core.
fn crowded(project: &Project, flags: &str, spec: &Value) -> Vec<Value> {
    (0..JOBS).for_each(|n| _ = project.spec(&format!("t/{n:02}/spec.json"), spec.clone()));
    let allowed = rustix::thread::sched_getaffinity(None).unwrap();
    let mut one_core = rustix::thread::CpuSet::new();
    one_core.set(
        (0..rustix::thread::CpuSet::MAX_CPU)
            .find(|&core| allowed.is_set(core))
            .unwrap(),
    );
    rustix::thread::sched_setaffinity(None, &one_core).unwrap();
    project.run(&format!("test --jobs {JOBS} --report r.json {flags} t"));
    rustix::thread::sched_setaffinity(None, &allowed).unwrap();
    project.report("r.json")["results"]
        .as_array()
        .unwrap()
        .clone()
}

fn gives_its_idle_result(kind: &str) {
    for case in LoadCase::all(target(&[])[0].as_str().unwrap())
        .into_iter()
        .filter(|case| case.name.starts_with(kind))
    {
        let project = Project::new();
        for (n, result) in crowded(&project, "--update", &case.spec).iter().enumerate() {
            let verdict = result["failure"]["category"].as_str().unwrap_or("passed");
            assert_eq!(verdict, case.result, "{}: {result}", case.name);
            if let Some(baseline) = case.baseline {
                assert_eq!(
                    project.read(&format!("t/{n:02}/snapshots/a.txt")),
                    baseline,
                    "{}",
                    case.name
                );
            }
        }
    }
}

#[test]
fn an_error_that_comes_after_some_work_is_seen() {
    gives_its_idle_result("late_error");
}

#[test]
fn no_baseline_is_half_drawn() {
    gives_its_idle_result("half_drawn");
}

#[test]
fn input_waits_for_a_starved_reader() {
    gives_its_idle_result("lost_input");
}

#[test]
fn a_starved_target_does_not_time_out() {
    gives_its_idle_result("slow_start");
}

#[test]
fn a_spinning_target_still_settles_and_times_out() {
    for spinning in [
        "while :; do :; done",
        "while :; do (:); done",
        "for n in 1 2 3 4; do while :; do :; done & done; wait",
    ] {
        let steps = json!([{"expect": "up"}, {"expect": {"text": "x", "count": 0}}, {"expect": "x", "timeout_ms": 200}]);
        let spinner = with(
            spec(3, sh(&format!("echo up; {spinning}")), steps),
            json!({"run_timeout_ms": 200_000}),
        );
        Project::new()
            .test(spinner)
            .fails_at(3, "assertion_timeout");
    }
}

#[test]
fn a_run_timeout_says_when_the_machine_was_the_cause() {
    let limited = |script| {
        with(
            spec(1, sh(script), json!([{"exit": 0}])),
            json!({"run_timeout_ms": 3_000}),
        )
    };
    let results = crowded(&Project::new(), "", &limited("while :; do :; done"));
    assert!(
        results[0]["failure"]["message"]
            .as_str()
            .unwrap()
            .contains("the machine was busy"),
        "{}",
        results[0]
    );
    Project::new()
        .test(limited("sleep 99"))
        .fails("run_timeout")
        .never_says("busy");
}
