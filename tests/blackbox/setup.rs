//! Commands, files, services, streams and second launches.

use serde_json::{Value, json};

use crate::support::*;

fn after_setup(setup: Value) -> Value {
    with(
        in_workspace(&[], json!([{"exit": 0}])),
        json!({"setup": setup}),
    )
}

fn service(instructions: &[&str], ready: Value) -> Value {
    json!({"service": {"command": target(instructions), "ready": ready}})
}

#[test]
fn setup_prepares_the_targets_directory_and_later_steps_change_it() {
    let steps = json!([
        {"expect": "one two"}, {"write": {"path": "${home}/deep/go", "text": ""}}, {"expect": "went"}, {"exit": 0},
        {"run": {"command": target(&["line", "print:got {line}", "stderr:warned", "exit:3"]), "stdin": "abc\n", "exit": 3,
                 "stdout": {"text": "got abc"}, "stderr": {"regex": "^warn"}}},
        {"state": {"path": "${home}/deep", "exists": true}},
    ]);
    let spec = in_workspace(
        &[
            "cat:a/1.txt",
            "cat:2.txt",
            "await:${home}/deep/go",
            "print:went",
        ],
        steps,
    );
    let setup = json!([{"write": {"path": "a/1.txt", "text": "one "}}, {"run": target(&["write:2.txt=two"])}]);
    let project = Project::new();
    let run = project
        .test_with("--deny-warnings", with(spec, json!({"setup": setup})))
        .passes();
    assert_eq!(run.result["setup"][1]["action"], "run");
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn a_failed_setup_command_shows_its_output_and_its_line() {
    let project = Project::new().with_env("GITHUB_ACTIONS", "true");
    let failing = json!({"run": target(&["stderr:no such table", "exit:2"])});
    project.write(
        "base.json",
        format!("{{\"version\": 4, \"setup\": [\n\n{failing}]}}"),
    );
    let spec = with(
        in_workspace(&[], json!([{"exit": 0}])),
        json!({"extends": "base.json"}),
    );
    let run = project
        .test_with("--junit j.xml", spec)
        .fails("setup_failure");
    let run = run
        .says("base.json:3: setup step 1")
        .says("│ no such table")
        .says("::error file=base.json,line=3,");
    assert_eq!(run.result["steps"][0]["status"], "not_run");
    assert!(
        project
            .read(run.result["evidence"]["output_path"].as_str().unwrap())
            .contains("no such table")
    );
    assert!(
        !project
            .read("artifacts/report.json")
            .contains("no such table")
            && project.read("j.xml").contains("setup step 1")
    );
}

#[test]
fn each_wrong_result_of_a_command_fails() {
    for run in [
        json!({"command": target(&["exit:1"])}),
        json!({"command": target(&[]), "exit": 1}),
        json!({"command": target(&["print:ab"]), "stdout": {"text": "a"}}),
        json!({"command": target(&["stderr:a"]), "stdout": {"contains": "a"}}),
        json!({"command": target(&["print:a"]), "stderr": {"regex": "a"}}),
        json!({"command": ["no-such-program"]}),
        json!({"command": target(&["log:99000000000"])}),
    ] {
        Project::new()
            .test(in_workspace(&[], json!([{"exit": 0}, {"run": run}])))
            .fails_at(2, "command_failure");
    }
    let hanging = json!([{"run": target(&["sleep:99000"]), "timeout_ms": 200}]);
    Project::new()
        .test(after_setup(hanging))
        .fails("setup_failure");
}

#[test]
fn specs_side_by_side_each_get_a_port_and_leave_no_service() {
    let project = Project::new();
    let hold = format!("hold:{}-${{port}}", project.path("held").display());
    let spec = in_workspace(
        &["print:on ${port}\n", "fetch:${port}"],
        json!([{"exit": 0}, {"snapshot": "a"}]),
    );
    let setup = json!([service(
        &["ignore-signals", &hold, "serve:${port}"],
        json!({"port": "${port}"})
    )]);
    project.write("snapshots/a", "on <PORT>\nserved\n");
    project
        .test_with("--repeat 8 --jobs 8", with(spec, json!({"setup": setup})))
        .passes();
    let held: Vec<_> = project
        .names_in(".")
        .into_iter()
        .filter(|name| name.starts_with("held-") && !name.ends_with(".held"))
        .collect();
    assert!(!held.is_empty() && held.iter().all(|name| !is_held(&project, name)));
}

#[test]
fn a_service_that_dies_or_never_gets_ready_shows_its_output() {
    let dying = service(
        &[
            "print:listening\n",
            "await:go",
            "stderr:out of disk",
            "exit:0",
        ],
        json!({"output": "listening"}),
    );
    let spec = in_workspace(&["write:go", "sleep:99000"], json!([{"expect": "never"}]));
    let run = Project::new().test(with(spec, json!({"setup": [dying]})));
    run.fails_at(1, "service_failure")
        .says("│ out of disk")
        .says("setup step 1 exited with code 0")
        .says("(spec.json:3)");

    let mut deaf = service(
        &["print:starting\n", "sleep:99000"],
        json!({"port": "${port}"}),
    );
    deaf["timeout_ms"] = SHORT_MS.into();
    Project::new()
        .test(after_setup(json!([deaf])))
        .fails("setup_failure")
        .says("│ starting");
    let flooding = service(&["log:99000000000"], json!({"output": "never"}));
    Project::new()
        .test(after_setup(json!([flooding])))
        .fails("setup_failure")
        .says("max_output_bytes");
}

/// An exit and the output before it come by different ways, so many of them race at once.
#[test]
fn what_a_service_or_a_command_wrote_just_before_its_exit_is_never_lost() {
    const SPECS: usize = 12;
    let last_words = ["log:20000", "print:last words\n", "exit:0"];
    let dying = service(&last_words, json!({"output": "never"}));
    let command = json!({"command": target(&last_words), "stdout": {"contains": "last words"}});
    let hurried = with(
        after_setup(vec![json!({"run": command}); 4].into()),
        json!({"settle_ms": 1}),
    );
    let project = Project::new();
    for number in 0..SPECS {
        project
            .spec(&format!("dying/{number}.json"), after_setup(json!([dying])))
            .spec(&format!("hurried/{number}.json"), hurried.clone());
    }
    project.run("test --jobs 12 hurried").exits(0);
    let run = project.run("test --jobs 12 dying").exits(1);
    let shown = run.stdout.matches("│ last words").count();
    assert_eq!(shown, SPECS, "{}", run.stdout);
}

#[test]
fn what_a_command_leaves_running_is_stopped_with_the_spec() {
    let project = Project::new();
    let held = project.path("held").display().to_string();
    let command = target(&[
        &format!("spawn:ignore-signals,hold:{held},sleep:99000"),
        &format!("await:{held}.held"),
    ]);
    project
        .test(after_setup(json!([{"run": command}])))
        .passes();
    assert!(!is_held(&project, "held"));
}

#[test]
fn a_second_launch_has_a_blank_screen_the_same_files_and_its_own_exit_code() {
    let again = json!({"launch": {"command": target(&["cat:note", "exit:4"])}});
    let start = [json!({"exit": 0}), again];
    let spec = |rest: Value| {
        in_workspace(
            &["print:first", "write:note=kept"],
            [&start[..], rest.as_array().unwrap()].concat().into(),
        )
    };
    Project::new()
        .test(spec(json!([{"expect": "kept"}, {"exit": 4}])))
        .passes();
    Project::new()
        .test(spec(json!([{"expect": "first"}])))
        .fails_at(3, "unexpected_exit");
    Project::new()
        .test(spec(json!([{"exit": 0}])))
        .fails_at(3, "unexpected_exit");
}

#[test]
fn a_targets_streams_can_be_pipes_and_files() {
    let steps = json!([{"exit": 7}, {"state": {"path": "out", "text": "200000 bytes\n"}}, {"state": {"path": "err", "text": "oh"}}]);
    let streams = json!({"stdin": {"text": "x".repeat(200_000)}, "stdout": {"file": "out"}, "stderr": {"file": "err"}});
    let run = Project::new().test(with(
        in_workspace(&["count-input", "stderr:oh", "exit:7"], steps),
        streams,
    ));
    if cfg!(windows) {
        run.fails("launch_failure").says("not supported on windows")
    } else {
        run.passes()
    };
}

#[cfg(unix)] // Symbolic links.
#[test]
fn a_write_does_not_follow_a_link_out_of_the_workspace() {
    let project = Project::new();
    for (link_to, path) in [(".", "link/victim"), ("victim", "link")] {
        let link = json!({"run": ["ln", "-s", project.path(link_to), "link"]});
        project.write("victim", "mine").test(after_setup(
            json!([link, {"write": {"path": path, "text": "lost"}}]),
        ));
        assert_eq!(project.read("victim"), "mine");
    }
}
