//! The steps of version 1, and the target's surroundings.

use serde_json::json;

use crate::support::*;

#[test]
fn a_menu_is_driven_to_its_end() {
    let steps = json!([
        {"expect": "selected 0"}, {"text": "j"}, {"expect_not": "selected 0"}, {"expect": "item 0\n> item 1"},
        {"key": "Enter"}, {"exit": 0},
    ]);
    let run = Project::new()
        .test(spec(1, target(&["menu"]), steps))
        .passes();
    assert_eq!(
        run.stdout.lines().count(),
        2,
        "a pass is one line, then the summary"
    );
    assert_eq!(
        run.result["target"],
        json!({"exited": true, "exit_code": 0})
    );
    assert_eq!(run.result["name"], "spec.json");
}

#[test]
fn a_failure_explains_itself() {
    let project = Project::new();
    let steps = json!([{"expect": "Settings"}, {"expect": "Saved changes"}, {"exit": 0}]);
    let run = project.test(impatient(spec(
        1,
        target(&["print:Settings\nSaved Changes", "line"]),
        steps,
    )));
    let run = run
        .fails_at(2, "assertion_timeout")
        .says("spec.json:3: step 2: expect \"Saved changes\"");
    let run = run
        .says("│ Settings")
        .says("Row 2 has a near match")
        .says("rerun: playtestr test spec.json");
    let ending = "Suite: total=1 passed=0 failed=1 cancelled=0 not-run=0\n  \
                  spec.json status=failed category=assertion_timeout step=2 screen=spec.json.actual.txt\n";
    assert!(run.stdout.ends_with(ending), "{run}");
    assert_eq!(run.result["steps"][2]["status"], "not_run");
    assert_eq!(
        project.read("spec.json.actual.txt"),
        "Settings\nSaved Changes\n"
    );
    project.test(passing()).passes();
    assert!(
        !project.has("spec.json.actual.txt"),
        "old evidence would pass for new"
    );
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn text_matches_across_wraps_and_compositions_but_not_across_lines() {
    let matching = |printed: &str, expected: &str| {
        let spec = spec(
            1,
            target(&[&format!("print:{printed}")]),
            json!([{"expect": expected}]),
        );
        Project::new().test(with(spec, json!({"width": 5})))
    };
    for (printed, expected) in [
        ("abcdefgh", "cdefg"),
        ("abcdefgh", "e\nf"),
        ("abcd efg", "d e"),
        ("日本語です", "本語で"),
        ("cafe\u{301}", "café"),
        ("café", "cafe\u{301}"),
        ("a\nb", "a\nb"),
        ("a\nb", "a  \nb"),
        ("a", "a    "),
    ] {
        matching(printed, expected).passes();
    }
    for (printed, expected) in [
        ("abcde\nfgh", "ef"),
        ("a\nb", "a b"),
        ("a\nb", "a    b"),
        ("a", "a     "),
        ("cafe\u{301}", "cafe"),
    ] {
        matching(printed, expected)
            .fails_at(1, "unexpected_exit")
            .says("the expected text was not on the screen");
    }
}

#[test]
fn an_ended_target_fails_the_step_that_needs_it() {
    let project = Project::new();
    let ending = |code: u8, steps| {
        project.test(spec(
            1,
            target(&["print:bye", &format!("exit:{code}")]),
            steps,
        ))
    };
    ending(0, json!([{"expect": "hello"}])).fails_at(1, "unexpected_exit");
    ending(0, json!([{"exit": 0}, {"key": "Enter"}])).fails_at(2, "unexpected_exit");
    ending(
        0,
        json!([{"exit": 0}, {"resize": {"width": 9, "height": 9}}]),
    )
    .fails_at(2, "unexpected_exit");
    ending(3, json!([{"exit": 0}]))
        .fails_at(1, "unexpected_exit")
        .says("code 3 instead of 0");
    ending(3, json!([{"exit": 3}, {"expect": "bye"}])).passes();
    ending(0, json!([{"expect": "bye"}])).passes();
    let crash = spec(
        3,
        target(&["print:bye", "exit:3"]),
        json!([{"expect": "bye"}]),
    );
    project
        .test(with(crash, json!({"settle_ms": 20_000})))
        .fails("unexpected_exit")
        .says("after the last step");
}

#[test]
fn each_deadline_has_its_category() {
    let project = Project::new();
    let waiting = |fields| {
        project.test(with(
            spec(1, target(&["print: ", "line"]), json!([{"exit": 0}])),
            fields,
        ))
    };
    waiting(json!({"timeout_ms": 100})).fails_at(1, "assertion_timeout");
    waiting(json!({"run_timeout_ms": 100}))
        .fails("run_timeout")
        .says("may take 100 ms");
    waiting(json!({"startup_timeout_ms": 100}))
        .fails("assertion_timeout")
        .says("startup_timeout_ms");
    let steps = json!([{"expect": "a"}, {"key": "Tab"}, {"expect_not": "a"}]);
    project
        .test(impatient(spec(1, target(&["print:a", "line"]), steps)))
        .fails_at(3, "assertion_timeout");
}

#[cfg(unix)] // ConPTY adds bytes of its own.
#[test]
fn output_may_reach_its_limit_but_not_pass_it() {
    let limited = |limit| {
        Project::new().test(with(
            failing("12345"),
            json!({"max_output_bytes": limit, "steps": [{"exit": 3}]}),
        ))
    };
    limited(5).passes();
    limited(4).fails("output_limit");
}

#[cfg(unix)] // SIGWINCH and `stty`.
#[test]
fn a_resize_reaches_the_target_and_a_redraw_needs_output() {
    let steps = json!([{"expect": "R"}, {"resize": {"width": 50, "height": 10}}, {"wait_for_redraw": true}, {"expect": "10 50"}]);
    let project = Project::new();
    let run = project
        .test(spec(
            1,
            sh("trap 'stty size' WINCH; echo R; while :; do sleep 9 & wait; done"),
            steps.clone(),
        ))
        .passes();
    assert_eq!(run.result["resizes"], json!([{"width": 50, "height": 10}]));
    project
        .test(impatient(spec(1, sh("echo R; sleep 99"), steps)))
        .fails_at(3, "assertion_timeout");
}

#[cfg(unix)] // Windows has another list.
#[test]
fn the_target_gets_only_the_documented_environment() {
    let project = Project::new()
        .with_env("CI", "true")
        .with_env("KEPT", "host")
        .with_env("BOTH", "host");
    let project = project
        .with_env("LANG", "C")
        .with_env("RUNNER_TRACKING_ID", "7");
    let fields = json!({"env": {"BOTH": "spec", "EMPTY": ""}, "inherit_env": ["KEPT", "BOTH", "UNSET"], "width": 500, "height": 99});
    project
        .test(with(spec(1, json!(["env"]), json!([{"exit": 1}])), fields))
        .fails("unexpected_exit");
    let screen = project.read("spec.json.actual.txt");
    let from_host = ["PATH", "HOME", "TMPDIR", "LC_ALL", "LC_CTYPE"].map(|name| format!("{name}="));
    let rest: Vec<_> = screen
        .lines()
        .filter(|line| line.contains('=') && !from_host.iter().any(|name| line.starts_with(name)))
        .collect();
    assert_eq!(
        rest,
        [
            "BOTH=spec",
            "EMPTY=",
            "KEPT=host",
            "LANG=C",
            "RUNNER_TRACKING_ID=7",
            "TERM=xterm-256color"
        ]
    );
}

#[test]
fn cwd_is_relative_to_the_spec_and_must_exist() {
    let project = Project::new();
    let reading = |fields| {
        with(
            spec(1, target(&["cat:here.txt"]), json!([{"expect": "found"}])),
            fields,
        )
    };
    project
        .write("sub/data/here.txt", "found")
        .spec("sub/a.json", reading(json!({"cwd": "data"})))
        .run("test sub/a.json")
        .exits(0);
    project
        .write("here.txt", "found")
        .spec("sub/b.json", reading(json!({})))
        .run("test sub/b.json")
        .exits(0);
    project
        .test(reading(json!({"cwd": "missing"})))
        .fails("launch_failure")
        .says("\"missing\"");
    project
        .test(reading(json!({"cwd": "here.txt"})))
        .fails("launch_failure");
    project
        .test(spec(1, json!(["no-such-program"]), json!([{"exit": 0}])))
        .fails("launch_failure")
        .says("no-such-program");
}

#[cfg(unix)] // ConPTY draws the output again in its own way.
#[test]
fn evidence_is_the_last_alternate_frame_when_the_main_screen_is_blank() {
    let project = Project::new();
    project
        .test(failing("\x1b[?1049hthe editor\x1b[?1049l"))
        .fails("unexpected_exit");
    assert_eq!(project.read("spec.json.actual.txt"), "the editor\n");
}

#[cfg(unix)] // ConPTY answers or drops queries itself.
#[test]
fn an_unanswered_query_is_named() {
    let stalled = impatient(spec(
        1,
        target(&["raw", "print:\x1b[14t", "key"]),
        json!([{"expect": "ready"}]),
    ));
    Project::new()
        .test(stalled)
        .fails("assertion_timeout")
        .says("terminal query");
}

#[test]
fn an_expect_that_was_already_true_is_a_warning() {
    let project = Project::new();
    let after_key = |text| {
        spec(
            1,
            target(&["menu"]),
            json!([{"expect": "selected 0"}, {"text": "j"}, {"expect": text}]),
        )
    };
    project
        .test(after_key("Menu"))
        .passes()
        .says("warning: spec.json:4: step 3");
    let denied = project
        .test_with("--deny-warnings", after_key("Menu"))
        .fails_at(3, "invalid_spec");
    denied
        .says("proves nothing")
        .says("rerun: playtestr test --deny-warnings spec.json");
    project
        .test_with("--deny-warnings", after_key("selected 1"))
        .passes()
        .never_says("warning");
}
