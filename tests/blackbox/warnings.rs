//! Passes that prove nothing get a warning, and honest specs get none.

use serde_json::{Value, json};

use crate::support::*;

fn running(script: &str, steps: Value) -> Value {
    with(spec(3, sh(script), steps), json!({"workspace": {}}))
}

#[track_caller]
fn is_doubted(spec: Value, step: u64, problem: &str) -> Project {
    let project = Project::new();
    project
        .test_with("--update", spec)
        .passes()
        .says(&format!("warning: spec.json:{}: step {step}", step + 1))
        .says(problem);
    project
        .test_file("--deny-warnings")
        .fails_at(step, "invalid_spec");
    project
}

/// `check` sees it too, and version 4 refuses it.
#[track_caller]
fn is_doubted_without_a_run(spec: Value, step: u64, problem: &str) {
    let project = is_doubted(spec.clone(), step, problem);
    project
        .run("check --deny-warnings spec.json")
        .exits(1)
        .says(&format!("step {step}"))
        .says(problem);
    let run = project
        .test(with(spec, json!({"version": 4})))
        .fails("invalid_spec")
        .says(problem);
    assert_eq!(run.result["cleanup"]["attempted"], false);
}

#[track_caller]
fn is_honest(spec: Value) {
    let project = Project::new();
    project
        .test_with("--update --deny-warnings", spec)
        .passes()
        .never_says("warning");
    project.run("check --deny-warnings spec.json").exits(0);
}

#[test]
fn an_absence_before_anything_has_been_seen() {
    let none = json!({"expect": {"text": "ERROR", "count": 0}});
    is_doubted_without_a_run(
        running(
            "read x; echo ERROR",
            json!([none, {"key": "Enter"}, {"exit": 0}]),
        ),
        1,
        "before the target",
    );
    is_honest(running("echo fine", json!([{"exit": 0}, none])));
    is_honest(with(
        running("echo fine", json!([none])),
        json!({"startup_timeout_ms": 20_000}),
    ));
}

#[test]
fn an_absence_where_the_text_never_was() {
    let gone = |fields| json!([{"expect": "ERROR"}, {"key": "Enter"}, {"expect_not": with(json!({"text": "ERROR"}), fields)}]);
    is_doubted(
        running(
            "echo ERROR; read x; sleep 99",
            gone(json!({"region": {"rows": [5, 6]}})),
        ),
        3,
        "never there",
    );
    is_doubted(
        running(
            "echo ERROR; read x; sleep 99",
            gone(json!({"style": {"bold": true}})),
        ),
        3,
        "never there",
    );
    is_honest(running(
        "echo ERROR; read x; printf '\\033[2J'; sleep 99",
        gone(json!({"region": {"rows": [1, 2]}})),
    ));
}

#[test]
fn the_echo_of_a_submitted_line() {
    let prompt = "printf '> '; read x; sleep 99";
    for expected in [json!("Saved"), json!("> Saved"), json!({"regex": "Sav.d"})] {
        is_doubted(
            running(
                prompt,
                json!([{"expect": ">"}, {"text": "Saved\n"}, {"expect": expected}]),
            ),
            3,
            "own echo",
        );
    }
    is_doubted(
        running(
            prompt,
            json!([{"expect": ">"}, {"paste": "Saved\n"}, {"expect": "Saved"}]),
        ),
        3,
        "own echo",
    );
    let greeting = "printf '> '; read x; echo hi $x";
    is_honest(running(
        greeting,
        json!([{"text": "Ada"}, {"expect": "Ada"}, {"key": "Enter"}, {"expect": "hi Ada"}]),
    ));
    is_honest(running(
        "stty -echo; printf '> '; read x; echo $x",
        json!([{"expect": ">"}, {"text": "Ada\n"}, {"expect": "Ada"}]),
    ));
}

#[test]
fn a_matcher_that_fits_a_blank_screen() {
    for matcher in [
        json!({"regex": "Saved|.*"}),
        json!({"regex": "\\s+"}),
        json!({"regex": "^\\w*$"}),
        json!(" "),
    ] {
        is_doubted_without_a_run(
            running("sleep 99", json!([{"expect": matcher}])),
            1,
            "blank screen",
        );
    }
    is_doubted(
        running(
            "sleep 99",
            json!([{"expect": {"cursor": {"visible": true}}}]),
        ),
        1,
        "blank screen",
    );
    let cleared = json!({"expect": {"regex": "^$", "region": {"rows": "cursor"}}});
    let clearing = r"stty raw -echo; printf name:; head -c1 >key; printf '\r\033[K'; sleep 99";
    is_honest(running(
        clearing,
        json!([{"expect": "name:"}, {"key": "Ctrl+U"}, cleared]),
    ));
    is_doubted(
        running(
            "printf name:; read x",
            json!([{"expect": "name:"}, {"key": "Enter"}, cleared]),
        ),
        3,
        "own echo",
    );
}

#[test]
fn an_absent_path_that_is_taken_literally() {
    let absent = |path| {
        running(
            "touch leak.txt",
            json!([{"exit": 0}, {"state": {"path": path, "absent": true}}]),
        )
    };
    is_doubted(absent("${workspace}/leak.txt"), 2, "taken literally")
        .run("check spec.json")
        .says("taken literally");
    for path in ["*.txt", "~/leak.txt", "$HOME/leak.txt"] {
        is_doubted_without_a_run(absent(path), 2, "taken literally");
    }
    is_honest(absent("~$lock.docx"));
}

#[test]
fn a_snapshot_that_is_masked_away() {
    let masked = |text: &str, mask: Value| {
        with(
            running(
                &format!("echo {text}"),
                json!([{"exit": 0}, {"snapshot": "a"}]),
            ),
            json!({"masks": [mask]}),
        )
    };
    is_doubted_without_a_run(masked("hello", json!({"regex": ".+"})), 2, "masks");
    is_doubted_without_a_run(
        masked("hello", json!({"region": {"rows": [1, -1]}})),
        2,
        "masks",
    );
    is_doubted(masked("hello", json!({"regex": "[a-z]{4}"})), 2, "masks");
    is_doubted(
        masked("hello, you!", json!({"regex": "\\w+", "replace": "<WORD>"})),
        2,
        "masks",
    );
    let file = running(
        "echo 42 >f",
        json!([{"exit": 0}, {"state": {"path": "f", "snapshot": "a"}}]),
    );
    is_doubted(with(file, json!({"masks": [{"regex": "\\d"}]})), 2, "masks");
    is_honest(masked("id 123456", json!({"regex": "\\d+"})));
    is_honest(masked("$PWD", json!({"regex": "x{9}"})));
}

#[test]
fn text_that_a_resize_cut_off() {
    let narrowed = json!([{"expect": "ERROR"}, {"resize": {"width": 20, "height": 24}}, {"expect_not": "ERROR"}]);
    is_doubted(
        running(
            "echo 'build finished with an ERROR'; read x",
            narrowed.clone(),
        ),
        3,
        "the resize cut",
    );
    is_honest(running(
        "trap 'printf \"\\033[2J\"' WINCH; echo ERROR; while :; do sleep 9 & wait; done",
        narrowed,
    ));
}
