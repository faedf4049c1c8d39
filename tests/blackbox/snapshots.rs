use serde_json::{Value, json};

use crate::support::*;

/// Takes `one.txt` and `two.txt` of a screen that says `new`, then expects this exit code.
fn two_snapshots(code: u8) -> Value {
    let steps =
        json!([{"exit": 0}, {"snapshot": "one.txt"}, {"snapshot": "two.txt"}, {"exit": code}]);
    spec(1, target(&["print:new  \n\n"]), steps)
}

fn with_old_baselines() -> Project {
    let project = Project::new();
    project
        .write("snapshots/one.txt", "old\n")
        .write("snapshots/two.txt", "old\n");
    project
}

fn baselines(project: &Project) -> [String; 2] {
    ["snapshots/one.txt", "snapshots/two.txt"].map(|path| project.read(path))
}

#[test]
fn a_missing_baseline_fails_with_the_command_that_creates_it() {
    let project = Project::new();
    project
        .test(two_snapshots(0))
        .fails_at(2, "artifact_failure")
        .says("review: playtestr review spec.json");
    project
        .test_file("--update")
        .passes()
        .says("updated: snapshots/one.txt")
        .says("updated: snapshots/two.txt");
    assert_eq!(baselines(&project), ["new\n", "new\n"]);
    project.test_file("").passes();
}

#[test]
fn a_mismatch_leaves_the_screen_and_a_diff() {
    let project = with_old_baselines();
    project
        .test(two_snapshots(0))
        .fails_at(2, "snapshot_mismatch")
        .says("│ -old")
        .says("diff=spec.json.diff.txt");
    assert_eq!(
        project.read("spec.json.diff.txt"),
        "--- expected: one.txt\n+++ actual: one.txt\n@@ -1 +1 @@\n-old\n+new\n"
    );
    assert_eq!(project.read("spec.json.actual.txt"), "new\n");
    assert_eq!(baselines(&project), ["old\n", "old\n"]);
}

#[test]
fn nothing_is_updated_unless_the_whole_spec_passes() {
    let project = with_old_baselines();
    project
        .test_with("--update", two_snapshots(1))
        .fails("unexpected_exit");
    project
        .test_with("--update --snapshot one.txt", two_snapshots(0))
        .fails_at(3, "snapshot_mismatch");
    assert_eq!(baselines(&project), ["old\n", "old\n"]);
    project
        .write("snapshots/two.txt", "new\n")
        .test_file("--update --snapshot one.txt")
        .passes();
    assert_eq!(baselines(&project), ["new\n", "new\n"]);
}

#[cfg(unix)] // Permission bits.
#[test]
fn if_one_baseline_cannot_be_written_none_is() {
    let project = with_old_baselines();
    let steps = json!([{"expect": "new"}, {"snapshot": "one.txt"}, {"snapshot": "three.txt"}, {"key": "Enter"}, {"exit": 0}]);
    let blocking = impatient(spec(
        1,
        sh("stty -echo; echo new; read x; mkdir snapshots/three.txt"),
        steps,
    ));
    project
        .test_with("--update", blocking)
        .fails("snapshot_update_failure")
        .says("three.txt");
    assert_eq!(baselines(&project), ["old\n", "old\n"]);
    assert_eq!(
        project.names_in("snapshots"),
        ["one.txt", "three.txt", "two.txt"]
    );
}

#[test]
fn a_screen_that_never_settles_names_its_rows() {
    let project = Project::new();
    let ticking = spec(
        3,
        target(&["print:clock", "tick:3"]),
        json!([{"expect": "tick"}, {"snapshot": "a.txt", "timeout_ms": 1500}]),
    );
    let run = project.test_with("--update", with(ticking, json!({"settle_ms": 1000})));
    run.fails_at(2, "assertion_timeout")
        .says("row 3 kept changing");
    assert!(!project.has("snapshots"));
}

#[test]
fn baselines_and_diffs_are_bounded() {
    let project = Project::new();
    project
        .write("snapshots/a.txt", "123456789\n".repeat(200_000))
        .test(snapshotting("x", "a.txt"))
        .fails("snapshot_mismatch");
    assert!(project.read("spec.json.diff.txt").len() <= 256 << 10);
    project
        .write("snapshots/a.txt", "x".repeat(2_000_001))
        .test_file("--update")
        .fails("artifact_failure")
        .says("2,000,000");

    let steps = [json!({"exit": 0})]
        .into_iter()
        .chain((0..9).map(|n| json!({"state": {"path": "big", "snapshot": format!("{n}")}})));
    project.write("seed/big", "x".repeat(2_000_000));
    let staging = with(
        spec(3, target(&[]), steps.collect()),
        json!({"workspace": {"fixture": "seed"}}),
    );
    project
        .test_with("--update", staging)
        .fails_at(10, "snapshot_update_failure")
        .says("16 MiB");
}

#[test]
fn update_to_stages_every_change_elsewhere_and_stays_red() {
    let project = Project::new();
    project
        .write("t/snapshots/one.txt", "old\n")
        .spec("t/a.json", two_snapshots(0));
    project
        .write("u/snapshots/one.txt", "old\n")
        .spec("u/broken.json", two_snapshots(1));
    project
        .write("v/snapshots/same.txt", "x\n")
        .spec("v/same.json", snapshotting("x", "same.txt"));
    project
        .run("test --update-to out .")
        .exits(1)
        .says("total=3 passed=1 failed=2");
    assert_eq!(
        (project.names_in("out"), project.names_in("t/snapshots")),
        (vec!["t".into()], vec!["one.txt".into()])
    );
    assert_eq!(project.read("t/snapshots/one.txt"), "old\n");
    project
        .copy_from(&project.path("out"), ".")
        .run("test t")
        .exits(0);
}

#[cfg(unix)] // ConPTY draws the output again in its own way.
#[test]
fn a_screen_is_not_settled_while_an_update_is_open() {
    let project = Project::new();
    let comparing = |instructions: &[&str]| {
        let steps = json!([{"expect": "GOOD"}, {"snapshot": "a.txt"}]);
        project
            .write("snapshots/a.txt", "GOOD\n")
            .test(impatient(spec(1, target(instructions), steps)))
    };
    comparing(&[
        "print:GOOD\x1b[?2026h ERROR",
        "sleep:400",
        "print:\x1b[?2026l",
        "line",
    ])
    .fails("snapshot_mismatch");
    let always_open = ["print:\x1b[?2026l\x1b[?2026h\rGOOD", "sleep:20"].repeat(200);
    comparing(&always_open).passes();
}

#[test]
fn waiting_on_changed_baselines_does_not_use_up_the_run_of_an_update() {
    let project = Project::new();
    let snapshots = (0..8).map(|n| json!({"snapshot": format!("{n}"), "timeout_ms": 400}));
    (0..8).for_each(|n| _ = project.write(&format!("snapshots/{n}"), "old\n"));
    let changed = spec(
        3,
        target(&["print:new", "line"]),
        [json!({"expect": "new"})]
            .into_iter()
            .chain(snapshots)
            .collect(),
    );
    project
        .test_with("--update", with(changed, json!({"run_timeout_ms": 2_500})))
        .passes();
    assert_eq!(project.read("snapshots/7"), "new\n");
}
