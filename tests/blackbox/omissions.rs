//! Runs that must not be green by leaving a failure out, and messages that must name the true cause.

use serde_json::{Value, json};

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

#[test]
fn a_secret_in_a_regex_does_not_show_in_its_escaped_form() {
    let steps =
        json!([{"exit": 0}, {"state": {"path": "f", "regex": "^${env:KEY}$"}, "timeout_ms": 1}]);
    let spec = with(
        spec(4, sh("echo other >f"), steps),
        json!({"workspace": {}, "secrets": ["KEY"]}),
    );
    Project::new()
        .with_env("KEY", "a.b+c$d")
        .test(spec)
        .fails("state_assertion_failure")
        .says("^<SECRET>$")
        .never_says(r"\+");
}

#[test]
fn text_is_said_to_be_erased_only_if_it_came_after_the_input_and_in_the_steps_region() {
    let failing = |script: &str, matcher: Value| {
        let steps =
            json!([{"expect": "up"}, {"key": "Enter"}, {"expect": "done"}, {"expect": matcher}]);
        Project::new()
            .test(spec(4, sh(script), steps))
            .fails_at(4, "unexpected_exit")
    };
    failing(
        r"echo Saved up; read x; printf '\033[2Jdone'",
        json!("Saved"),
    )
    .never_says("erased");
    let flashing = r"echo up; read x; printf 'Saved\r\033[Kdone'";
    failing(
        flashing,
        json!({"text": "Saved", "region": {"rows": [9, 9]}}),
    )
    .never_says("erased");
    failing(flashing, json!("Saved")).says("erased");
}

#[test]
fn a_service_that_has_exited_gets_no_advice_about_flushing() {
    let setup = json!({"setup": [{"service": {"command": ["false"], "ready": {"output": "up"}}}]});
    Project::new()
        .test(with(in_workspace(&[], json!([{"exit": 0}])), setup))
        .says("exited with code 1")
        .never_says("flush");
}

#[test]
fn characters_from_a_word_processor_and_unknown_variables_are_named() {
    let project = Project::new();
    for (text, advice) in [
        ("{\"version\": 4, “steps”: []}", "typographic quotes"),
        ("{\"version\": 4, \"name\": “a”}", "typographic quotes"),
        ("{\"version\": 4,\u{a0}\"steps\": []}", "no-break"),
    ] {
        project
            .write("spec.json", text)
            .test_file("")
            .fails("invalid_spec")
            .says(advice);
    }
    let run = project
        .test(spec(4, sh("true"), json!([{"expect": "${totl}"}])))
        .fails("invalid_spec");
    assert!(
        run.result["failure"]["message"]
            .as_str()
            .unwrap()
            .contains("${totl}"),
        "{run}"
    );
}
