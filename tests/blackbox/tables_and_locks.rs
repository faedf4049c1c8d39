//! Specs with no `command`, tables of cases, locks, blank rows and the sideways wheel.

use serde_json::json;

use crate::support::*;

#[test]
fn a_spec_with_no_command_runs_commands_and_uses_the_terminal_that_it_opens() {
    let spec = |steps| json!({"version": 5, "workspace": {}, "steps": steps});
    let open = json!({"open": {"name": "a", "command": sh("cat note; read x; echo got $x")}});
    passes(spec(
        json!([{"run": sh("echo hi >note")}, {"state": {"path": "other", "absent": true}}, {"state": {"path": "note", "text": "hi\n"}}]),
    ));
    passes(spec(
        json!([{"run": sh("echo hi >note")}, open, {"expect": "hi"}, {"text": "x\n"}, {"on": "a", "expect": "got x"}, {"exit": 0}]),
    ));
    fails(
        spec(json!([{"run": ["true"]}, {"state": {"path": "note", "exists": true}}])),
        2,
        "state_assertion_failure",
    );
    fails(
        spec(json!([open, {"expect": "hi"}])),
        2,
        "assertion_timeout",
    )
    .never_says("main");
    for steps in [
        json!([{"expect": "hi"}, open]),
        json!([open, {"on": "main", "exit": 0}]),
        json!([{"open": {"name": "a"}}]),
    ] {
        Project::new()
            .test(spec(steps))
            .fails("invalid_spec")
            .says("\"command\"");
    }
}

#[test]
fn a_definition_is_taken_for_each_set_and_a_failure_names_its_own() {
    let table = |wrong: usize| {
        let set = |n: usize| json!({"n": n.to_string(), "twice": if n == wrong { 1 } else { 2 * n }.to_string()});
        let define = json!({"double": [{"text": "${n}\n"}, {"expect": "${word} ${twice}."}]});
        let steps = json!([{"expect": "Ready"}, {"use": "double", "with": {"word": "is"}, "each": (1..=507).map(set).collect::<Vec<_>>()}]);
        with(
            v5(
                sh("echo Ready; while read n; do echo is $((2 * n)).; done"),
                steps,
            ),
            json!({"define": define, "run_timeout_ms": 600_000}),
        )
    };
    passes(table(0));
    fails(table(3), 7, "assertion_timeout").says("set 3 of double");
    let mut misspelt = table(0);
    misspelt["steps"][1]["each"][4]["twise"] = "1".into();
    Project::new()
        .test(misspelt)
        .fails("invalid_spec")
        .says("twise");
}

#[test]
fn runs_that_share_a_lock_never_overlap_and_others_go_on_beside_them() {
    let project = Project::new();
    let locked =
        sh("mkdir held && until [ -e free ]; do sleep 0.01; done && sleep 0.05 && rmdir held");
    for name in ["a", "b"] {
        project.spec(
            &format!("t/{name}.json"),
            with(
                spec(5, locked.clone(), json!([{"exit": 0}])),
                json!({"lock": "port"}),
            ),
        );
    }
    project.spec("t/c.json", spec(5, sh(": >free"), json!([{"exit": 0}])));
    project
        .run("test --jobs 8 --repeat 4 t")
        .exits(0)
        .says("passed=3");
}

#[test]
fn an_empty_line_is_a_blank_row() {
    let with_output = |output: &str| {
        v5(
            json!(["printf", output]),
            json!([{"exit": 0}, {"expect": {"lines": ["one", "", "two"]}}]),
        )
    };
    passes(with_output("one\\n\\ntwo"));
    fails(with_output("one\\n-\\ntwo"), 2, "unexpected_exit");
    fails(with_output("one\\ntwo"), 2, "unexpected_exit");
}

#[test]
fn the_wheel_turns_sideways() {
    let program = sh("stty -echo -icanon; printf '\\033[?1000;1006hReady '; cat -v");
    let turn = |action: &str| json!({"mouse": {"action": action, "row": 2, "col": 3}});
    passes(v5(
        program,
        json!([{"expect": "Ready"}, turn("scroll_left"), turn("scroll_right"), {"expect": "^[[<66;3;2M^[[<67;3;2M"}]),
    ));
}

#[test]
fn the_same_snapshot_again_says_that_the_screen_is_as_it_was() {
    let steps = json!([{"expect": "one"}, {"snapshot": "s.txt"}, {"key": "Enter"}, {"exit": 0}, {"snapshot": "s.txt"}]);
    let [same, other] = ["", "echo two"].map(|more| {
        impatient(v5(
            sh(&format!("stty -echo; echo one; read x; {more}")),
            steps.clone(),
        ))
    });
    let project = Project::new();
    project.test_with("--update", same).passes();
    project
        .test_with("--update", other)
        .fails_at(5, "snapshot_mismatch")
        .says("a name of its own");
    assert_eq!(project.read("snapshots/s.txt"), "one\n");
}
