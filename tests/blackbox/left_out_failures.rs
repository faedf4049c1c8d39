//! Runs that must not be green by leaving a failure out.

use serde_json::json;

use crate::support::*;

#[test]
fn failed_in_refuses_a_failure_that_it_cannot_find() {
    let project = Project::new();
    project
        .spec("t/a.json", failing("no"))
        .spec("t/b.json", passing())
        .run("test --report r.json t")
        .exits(1);
    project
        .shell("cd t && \"$0\" test --failed-in ../r.json .")
        .exits(2)
        .says("t/a.json, which did not pass");
    project
        .shell("mv t/a.json t/c.json; \"$0\" test --failed-in r.json t")
        .exits(2)
        .says("is not there");
}

#[test]
fn a_spec_named_jsonc_is_not_left_out_in_silence() {
    let project = Project::new();
    project
        .spec("t/a.json", passing())
        .spec("t/b.jsonc", failing("no"));
    project
        .run("test t")
        .exits(0)
        .says("note: t/b.jsonc does not end in .json");
    project
        .run("check --deny-warnings t")
        .exits(1)
        .says("warning: t/b.jsonc is never run");
}

#[test]
fn an_audit_counts_only_a_failed_assertion_after_the_missing_step_and_shows_warnings() {
    let project = Project::new();
    let steps = json!([{"expect": "Menu"}, {"key": "x"}, {"expect": "item"}]);
    let once = json!({"setup": [{"run": ["mkdir", project.path("made")]}]});
    let run = project
        .spec("a.json", with(in_workspace(&["menu"], steps), once))
        .run("audit a.json")
        .exits(1);
    run.says("INCONCLUSIVE a.json:3")
        .says("inconclusive=1")
        .says("warning: a.json:4")
        .never_says("OK ");
}

#[test]
fn an_update_shows_each_diff_that_it_writes() {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"snapshot": "a.txt"}, {"snapshot": "b.txt"}]);
    project
        .write("snapshots/a.txt", "first\n")
        .write("snapshots/b.txt", "second\n");
    project
        .test_with("--update", spec(4, sh("echo NaN"), steps))
        .passes()
        .says("│ -first")
        .says("│ -second")
        .says("│ +NaN");
}

#[test]
fn limits_apply_to_the_shard_and_later_versions_may_have_more_steps() {
    let project = Project::new();
    let long = |version| spec(version, sh("true"), vec![json!({"exit": 0}); 1_000].into());
    (0..13).for_each(|number| _ = project.spec(&format!("old/{number}.json"), long(1)));
    project.run("test --list old").exits(2).says("10,000 steps");
    assert_eq!(project.list("--shard 1/8 old").len(), 2);
    (0..50).for_each(|number| _ = project.spec(&format!("new/{number}.json"), long(4)));
    project.run("check new").exits(0);
    project
        .spec("new/more.json", long(5))
        .run("check new")
        .exits(2)
        .says("50,000 steps");
}
