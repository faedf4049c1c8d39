//! `--jobs`, `--shard` and `--repeat`.

use serde_json::json;

use crate::support::*;

#[test]
fn jobs_run_at_once_and_report_in_selection_order() {
    let project = Project::new();
    project.spec(
        "a.json",
        spec(
            1,
            target(&["await:launched", "sleep:100", "print:first", "exit:1"]),
            json!([{"exit": 0}]),
        ),
    );
    project
        .spec("b.json", failing("second"))
        .spec("c.json", tripwire());
    let run = project
        .run("test --jobs 3 --report artifacts/r.json .")
        .exits(1);
    let at = [
        "FAIL a.json",
        "│ first",
        "FAIL b.json",
        "│ second",
        "PASS c.json",
    ]
    .map(|text| run.stdout.find(text).unwrap());
    assert!(at.is_sorted(), "{run}");
    assert_eq!(
        statuses(&project.report("artifacts/r.json")),
        ["failed", "failed", "passed"]
    );
}

#[test]
fn shards_are_an_even_partition_and_may_be_empty() {
    let project = Project::new();
    (0..7).for_each(|n| _ = project.spec(&format!("t/{n}.json"), passing()));
    let shards = [1, 2, 3].map(|index| project.list(&format!("--shard {index}/3 t")));
    assert_eq!(shards.each_ref().map(Vec::len), [3, 2, 2]);
    let mut all = shards.concat();
    all.sort();
    assert_eq!(all, project.list("t"));
    project
        .run("test --shard 9/9 --report r.json t")
        .exits(0)
        .says("total=0");
    assert_eq!(project.report("r.json")["results"], json!([]));
}

#[test]
fn one_failed_repeat_fails_the_spec_and_keeps_its_evidence() {
    let project = Project::new();
    let flaky = spec(
        1,
        target(&["print:working", "fail-on-run:3", "print: done"]),
        json!([{"exit": 0}]),
    );
    project
        .test_with("--repeat 5", flaky)
        .fails("unexpected_exit")
        .says("1 of 5 runs failed")
        .says("total=1 ");
    assert_eq!(
        [project.read("runs"), project.read("spec.json.actual.txt")],
        ["xxxxx", "working\n"]
    );
    project
        .test_file("--repeat 4 --jobs 2")
        .passes()
        .says("4 runs");
}
