//! What a spec may say, and what its author is told when it says something else.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn invalid(spec: Value, cause: &str) {
    let project = Project::new();
    project.test(spec).fails("invalid_spec").says(cause);
    assert!(!project.has("launched"));
}

fn with_steps(version: u8, steps: Value) -> Value {
    with(tripwire(), json!({"version": version, "steps": steps}))
}

#[test]
fn numbers_are_accepted_at_their_limits_and_refused_past_them() {
    let limits = [
        ("width", 1, 500),
        ("height", 1, 200),
        ("timeout_ms", 1, 120_000),
        ("run_timeout_ms", 1, 3_600_000),
        ("startup_timeout_ms", 0, 120_000),
        ("max_output_bytes", 1, 1_000_000_000),
        ("settle_ms", 1, 60_000),
    ];
    let project = Project::new();
    for (field, min, max) in limits {
        for (value, code) in [(min - 1, 1), (min, 0), (max, 0), (max + 1, 1)] {
            project
                .spec(
                    "spec.json",
                    with(passing(), json!({"version": 3, field: value})),
                )
                .run("check spec.json")
                .exits(code);
        }
    }
    let snapshots = |count| {
        [json!({"exit": 0})]
            .into_iter()
            .chain((0..count).map(|n| json!({"snapshot": format!("{n}")})))
    };
    project
        .test_with("--update", with_steps(1, snapshots(100).collect()))
        .passes();
    invalid(
        with_steps(1, snapshots(101).collect()),
        "at most 100 snapshots",
    );
    project
        .test(with_steps(1, vec![json!({"exit": 0}); 1_000].into()))
        .passes();
    invalid(
        with_steps(1, vec![json!({"exit": 0}); 1_001].into()),
        "1 to 1,000",
    );
    invalid(with_steps(1, json!([])), "1 to 1,000");
}

#[test]
fn a_spec_may_have_a_million_bytes_and_no_more() {
    let (project, text) = (Project::new(), passing().to_string());
    project
        .write(
            "spec.json",
            format!("{text}{}", " ".repeat(1_000_000 - text.len())),
        )
        .test_file("")
        .passes();
    project.write(
        "spec.json",
        format!("{text}{}", " ".repeat(1_000_001 - text.len())),
    );
    project
        .test_file("")
        .fails("invalid_spec")
        .says("1,000,000 bytes");
}

#[test]
fn broken_json_is_named_with_its_place_and_cause() {
    let deep = format!(
        "{{\"version\": 1, \"name\": {}{}}}",
        "[".repeat(200_000),
        "]".repeat(200_000)
    );
    for (text, message) in [
        (&b""[..], "spec.json:1:1: not valid JSON"),
        (b"[]", "must be an object"),
        (b"{\"version\": 1,\n}", "spec.json:2:1: not valid JSON"),
        (b"{\"steps\": [1,]}", "remove the comma"),
        (br#"{"name": "\d"}"#, "double each backslash"),
        (b"{} {}", "trailing characters"),
        (b"\xff\xfe{\0", "save it as UTF-8"),
        (
            b"{\"version\": 1,\n  \"version\": 1}",
            "spec.json:2:3: the field \"version\" is repeated",
        ),
        (
            "{\"version\": 1,\n\"name\": \"é\", \"timout_ms\": 1}".as_bytes(),
            "2:14: unknown field \"timout_ms\"; did you mean \"timeout_ms\"?",
        ),
        (b"{\"version\": 6}", "unsupported version"),
        (b"{\"steps\": []}", "must have a \"version\""),
        (deep.as_bytes(), "\"name\" must be a string"),
    ] {
        Project::new()
            .write("spec.json", text)
            .test_file("")
            .fails("invalid_spec")
            .says(message);
    }
}

#[test]
fn a_byte_order_mark_crlf_and_schema_field_change_nothing() {
    let project = Project::new();
    let text = format!(
        "{:#}",
        with(snapshotting("café\nb", "a.txt"), json!({"$schema": "x"}))
    );
    project.write(
        "spec.json",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    project
        .write("snapshots/a.txt", "\u{feff}cafe\u{301}\r\nb\r\n")
        .test_file("")
        .passes();
    project.test_file("--update").passes().never_says("updated");
}

#[test]
fn invalid_fields_are_refused_before_launch() {
    for (fields, cause) in [
        (json!({"command": []}), "starts with a program"),
        (json!({"command": "ls -l"}), "starts with a program"),
        (json!({"command": ["a\0"]}), "NUL"),
        (json!({"env": {"1A": "x"}}), "must match"),
        (json!({"env": {"A": 1}}), "must be a string"),
        (json!({"inherit_env": ["A-B"]}), "must match"),
        (json!({"width": 80.5}), "whole number"),
        (
            json!({"workspace": {"fixture": "f"}}),
            "needs spec version 2",
        ),
        (json!({"version": 2}), "needs a \"workspace\""),
        (
            json!({"version": 3, "workspace": {}, "cwd": "."}),
            "inside \"workspace\"",
        ),
        (
            json!({"version": 3, "env": {"A": "${workspace}"}}),
            "needs a \"workspace\"",
        ),
        (
            json!({"version": 3, "os": ["macos"]}),
            "linux, darwin, windows",
        ),
        (
            json!({"version": 3, "masks": [{"region": {}, "replace": "x"}]}),
            "\"regex\"",
        ),
    ] {
        invalid(with(tripwire(), fields), cause);
    }
}

#[test]
fn steps_that_could_prove_nothing_are_refused_at_their_line() {
    let (expect, gone, key) = (
        json!({"expect": "a"}),
        json!({"expect_not": "a"}),
        json!({"key": "Tab"}),
    );
    let (snapshot, resize) = (
        json!({"snapshot": "a.txt"}),
        json!({"resize": {"width": 9, "height": 9}}),
    );
    for (steps, cause) in [
        (json!([{}]), "spec.json:2:1: a step must have exactly one"),
        (json!([{"key": "Tab", "text": "a"}]), "exactly one"),
        (json!([{"expect": ""}]), "must not be empty"),
        (json!([{"key": "Esc"}]), "did you mean \"Escape\"?"),
        (json!([{"exit": 256}]), "0 to 255"),
        (json!([gone]), "spec.json:2:1: \"expect_not\" must follow"),
        (
            json!([key, expect, gone]),
            "spec.json:4:1: \"expect_not\" must follow",
        ),
        (json!([{"expect": "b"}, key, gone]), "of the same text"),
        (json!([snapshot]), "\"snapshot\" must follow"),
        (
            json!([expect, key, snapshot]),
            "spec.json:4:1: \"snapshot\" must follow",
        ),
        (
            json!([expect, resize, {"wait_for_redraw": true}, snapshot]),
            "\"snapshot\" must follow",
        ),
        (json!([expect, snapshot, snapshot]), "already used"),
        (json!([expect, {"snapshot": "../a.txt"}]), "plain file name"),
        (
            json!([resize, expect, {"wait_for_redraw": true}]),
            "right after",
        ),
        (json!([resize, {"wait_for_redraw": false}]), "must be true"),
    ] {
        invalid(with_steps(1, steps), cause);
    }
}

#[test]
fn older_versions_refuse_new_forms_and_name_version_5() {
    let forms = json!([
        {"key": "F5"}, {"key": "Ctrl+A"}, {"text": {"env": "A"}}, {"paste": "a"}, {"signal": "TERM"}, {"mouse": {}},
        {"expect": {"text": "a"}}, {"snapshot": {"name": "a"}}, {"state": {}}, {"exit": {"code": 0}},
        {"exit": 0, "name": "a"}, {"exit": 0, "timeout_ms": 5},
    ]);
    let version2 = json!({"version": 2, "workspace": {"fixture": "f"}});
    for step in forms.as_array().unwrap() {
        invalid(with_steps(1, json!([step])), "version 5");
        invalid(
            with(with_steps(1, json!([step])), version2.clone()),
            "version 5",
        );
    }
    for fields in [
        json!({"os": []}),
        json!({"masks": []}),
        json!({"settle_ms": 1}),
        json!({"version": 2, "workspace": {}}),
    ] {
        invalid(with(tripwire(), fields), "version 5");
    }
}

#[test]
fn bad_version_3_forms_are_refused_at_their_line() {
    let in_region = |region: Value| json!({"expect": {"text": "a", "region": region}});
    for (step, cause) in [
        (json!({"expect": {"regex": "(a"}}), "unclosed group"),
        (json!({"expect": {"regex": "a|"}}), "proves nothing"),
        (in_region(json!({"rows": [0, 1]})), "lie on the screen"),
        (in_region(json!({"rows": [1, 25]})), "from 1 to 24"),
        (
            in_region(json!({"cols": [-1, 3]})),
            "not end before it starts",
        ),
        (in_region(json!({"rows": [1]})), "[first, last]"),
        (json!({"expect": {"title": "a", "count": 1}}), "left out"),
        (
            json!({"expect": {"regex": "\u{8}a", "count": 0}}),
            r"write \\b",
        ),
        (
            json!({"expect": {"text": "a\tb", "count": 0}}),
            "control character",
        ),
        (
            json!({"expect": {"text": "a", "style": {"fg": "grey"}}}),
            "did you mean \"bright_black\"?",
        ),
        (json!({"sleep": 100}), "did you mean \"expect\"?"),
        (
            json!({"expect": {"text": "a", "style": {"fg": "gren"}}}),
            "did you mean \"green\"?",
        ),
        (json!({"key": "F25"}), "not a key"),
        (json!({"signal": "SIGTERM"}), "must be one of"),
        (
            json!({"mouse": {"action": "drag", "row": 1, "col": 1}}),
            "\"to\"",
        ),
        (
            json!({"state": {"path": "a", "absent": true}}),
            "needs a \"workspace\"",
        ),
    ] {
        Project::new()
            .test(with_steps(3, json!([{"expect": "a"}, step])))
            .fails("invalid_spec")
            .says("spec.json:3:")
            .says(cause);
    }
}

#[test]
fn reports_hold_nothing_private_and_the_console_nothing_typed() {
    let private = json!({"env": {"PRIVATE_NAME": "private-value"}, "timeout_ms": SHORT_MS});
    let steps = json!([{"expect": "R"}, {"text": "private-typed"}, {"expect": "private-expected"}]);
    for spec in [
        spec(
            1,
            target(&[
                "raw",
                "print:R private-screen",
                "sleep:99000",
                "private-argument",
            ]),
            steps,
        ),
        spec(1, json!(["private-program"]), json!([{"exit": 0}])),
        spec(1, target(&[]), json!([{"text": ["private-typed"]}])),
        spec(1, target(&[]), json!([{"key": "private-typed"}])),
        spec(
            3,
            target(&[]),
            json!([{"expect": {"regex": "(private-expected"}}]),
        ),
        spec(3, target(&[]), json!([{"text": {"env": "PRIVATE_UNSET"}}])),
    ] {
        let project = Project::new();
        let run = project.test_with("--junit junit.xml", with(spec, private.clone()));
        run.exits(1)
            .never_says("private-typed")
            .never_says("private-value");
        for file in ["artifacts/report.json", "junit.xml"] {
            assert!(
                !project.read(file).to_lowercase().contains("private"),
                "{}",
                project.read(file)
            );
        }
    }
}
