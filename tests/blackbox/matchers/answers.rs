//! Matchers of what a program answers beside its text: the bell, notifications, output and the cursor.

use serde_json::{Value, json};

use crate::support::*;

/// The program answers Enter by printing `answer`.
fn answered(answer: &str, step: &Value) -> Value {
    v5(
        sh(&format!(
            "stty -echo; printf 'up\\a'; read x; printf '\\r{answer}'; read x"
        )),
        json!([{"expect": "up"}, {"key": "Enter"}, step]),
    )
}

#[test]
fn each_passes_the_right_answer_and_fails_the_wrong_ones() {
    let boxed = |border: &str, title: &str| {
        format!(
            "\\033[{border}m┌─\\033[m\\033[{title}mFiles\\033[m\\033[{border}m─┐\\n│\\033[ma.txt  \\033[{border}m│\\n└───────┘\\033[m"
        )
    };
    let in_box = |look: Value| json!({"text": "a.txt", "region": {"box": with(json!({"title": "Files"}), look)}});
    let (focused, plain, active) = (boxed("32", "0"), boxed("0", "0"), boxed("0", "1"));
    for (matcher, right, wrong) in [
        (
            json!({"output": "\u{1b}[2J", "count": 0}),
            "quiet",
            &["\\033[2Jup"][..],
        ),
        (
            json!({"output": "\u{1b}[K", "count": 2}),
            "\\033[K\\033[K",
            &["\\033[K", "\\033[K\\033[K\\033[K"],
        ),
        (
            json!({"bell": 1}),
            "\\a",
            &["", "\\a\\a", "\\033]2;title\\a"],
        ),
        (json!({"bell": 0}), "\\033]2;title\\a", &["\\a"]),
        (
            json!({"notification": "Done"}),
            "\\033]9;All Done\\a",
            &["Done", "\\033]9;Done\\a\\033]9;Failed\\a"],
        ),
        (
            json!({"notification": "Done"}),
            "\\033]777;notify;Build;Done\\a",
            &["\\033]2;Done\\a"],
        ),
        (
            json!({"lines": ["1", "2"], "exact": true}),
            "  1 \\n2\\n3",
            &["10\\n2", "1 \\n\\n2"],
        ),
        (
            json!({"lines": ["1", "2"], "exact": true, "region": {"rows": [1, 4]}}),
            "1 \\n2",
            &["1 \\n2\\n3"],
        ),
        (
            json!({"all": ["left", {"title": "T"}]}),
            "left\\033]2;T\\a",
            &["left", "\\033]2;T\\a"],
        ),
        (
            json!({"all": ["left", {"text": "gone", "count": 0}]}),
            "left",
            &["left gone"],
        ),
        (
            in_box(json!({"border": {"fg": "green"}})),
            &focused,
            &[&plain, &active],
        ),
        (
            in_box(json!({"title_style": {"bold": true}})),
            &active,
            &[&plain, &focused],
        ),
    ] {
        let step = json!({"expect": matcher});
        passes(answered(right, &step));
        for answer in wrong {
            let mut spec = answered(answer, &step);
            // Only what the step finds is in question, and not whether it waits for the answer.
            spec["settle_ms"] = 300.into();
            fails(spec, 3, "assertion_timeout");
        }
    }
}

#[test]
fn all_needs_one_frame() {
    let program = sh("printf one; while [ ! -e go ]; do sleep 0.01; done; printf '\\rtwo'; read x");
    let steps = json!([{"expect": "one"}, {"write": {"path": "go", "text": ""}}, {"expect": {"all": ["one", "two"]}}]);
    fails(v5(program, steps), 3, "assertion_timeout").says("of \"all\"");
}

#[test]
fn a_snapshot_can_hold_the_cursor() {
    let project = Project::new();
    let showing = |text: &str| {
        impatient(v5(
            json!(["printf", text]),
            json!([{"exit": 0}, {"snapshot": {"name": "s.txt", "cursor": true}}]),
        ))
    };
    project.test_with("--update", showing("ab")).passes();
    assert_eq!(
        project.read("snapshots/s.txt"),
        "ab\n--- cursor: row 1, col 3, block\n"
    );
    for wrong in ["ab\\b", "ab\\033[?25l", "ab\\033[6 q"] {
        project
            .test(showing(wrong))
            .fails_at(2, "snapshot_mismatch");
    }
}

#[test]
fn the_modern_terminal_draws_malformed_text_and_has_pixels() {
    let steps = |text: &str| json!([{"exit": 0}, {"expect": text}]);
    passes(v5(sh("printf 'a\\377b'"), steps("a\u{fffd}b")));
    passes(spec(4, sh("printf 'a\\377b'"), steps("a\u{fffd}b")));
    passes(spec(3, sh("printf 'a\\377b'"), steps("ab")));
    passes(with(
        v5(sh("printf ab"), steps("a\nb")),
        json!({"width": 1}),
    ));
    passes(v5(target(&["pixels"]), steps("800x480")));
    passes(spec(3, target(&["pixels"]), steps("pixels 0x0")));
}
