//! The matchers and inputs of version 4, each with a program that meets it and one that does not.

#[cfg(unix)] // They need `sh`, and bytes that ConPTY would rewrite.
mod answers;
mod text;

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn passes(instructions: &[&str], steps: Value) {
    Project::new()
        .test_with("--deny-warnings", in_workspace(instructions, steps))
        .passes();
}

#[track_caller]
fn fails_at_its_end(instructions: &[&str], mut steps: Value) -> Run {
    let count = steps.as_array().unwrap().len();
    steps[count - 1]["timeout_ms"] = SHORT_MS.into();
    let run = Project::new()
        .test(in_workspace(instructions, steps))
        .exits(1);
    assert_eq!(run.result["steps"][count - 1]["status"], "failed", "{run}");
    run
}

#[test]
fn new_finds_the_next_prompt_and_not_the_old_one_that_has_scrolled() {
    let steps =
        json!([{"expect": "ask>"}, {"key": "Enter"}, {"expect": {"text": "ask>", "new": true}}]);
    passes(
        &["lines:30", "print:ask>", "line", "print:ask>", "line"],
        steps.clone(),
    );
    fails_at_its_end(
        &["lines:30", "print:ask>", "line", "lines:3", "line"],
        steps,
    );
}

#[test]
fn still_needs_the_text_before_and_after() {
    let steps =
        json!([{"expect": "kept"}, {"key": "x"}, {"expect": {"text": "kept", "still": true}}]);
    passes(&["raw", "print:kept", "key", "key"], steps.clone());
    fails_at_its_end(&["raw", "print:kept", "key", "print:\rgone", "key"], steps);
    let appears =
        json!([{"expect": "R"}, {"key": "x"}, {"expect": {"text": "late", "still": true}}]);
    fails_at_its_end(&["raw", "print:R", "key", "print:late", "key"], appears);
}

#[test]
fn still_and_new_compare_with_the_screen_before_all_keys_of_a_step() {
    let program = ["raw", "print:R", "key", "print: changed", "key", "key"];
    for input in [
        json!({"key": "z", "times": 2}),
        json!({"key": ["z", "Enter"]}),
        json!({"text": "z\n"}),
    ] {
        fails_at_its_end(
            &program,
            json!([{"expect": "R"}, input, {"expect": {"text": "changed", "still": true}}]),
        );
    }
    passes(
        &program,
        json!([{"expect": "R"}, {"key": ["z", "z"]}, {"expect": {"text": "changed", "new": true}}]),
    );
}

#[test]
fn lines_are_consecutive_rows_of_a_box_found_by_its_title() {
    let screen = "print:┌─Fruit─┐┌─Tools─┐\n│apple  ││rake   │\n│pear   ▐│apple  │\n│plum   ││       │\n└─1 of 3┘└───────┘";
    let in_box =
        |lines: Value, title: &str| json!([{"expect": {"lines": lines, "region": {"box": title}}}]);
    passes(
        &[screen],
        in_box(json!(["apple", {"regex": "^pe"}]), "Fruit"),
    );
    fails_at_its_end(&[screen], in_box(json!(["apple", "plum"]), "Fruit"));
    fails_at_its_end(&[screen], in_box(json!(["apple", "pear"]), "Tools"));
    fails_at_its_end(&[screen], in_box(json!(["apple"]), "Nuts")).says("box");
    fails_at_its_end(
        &[screen],
        json!([{"exit": 0}, {"expect": {"text": "x", "count": 0, "region": {"box": "Nuts"}}}]),
    );
}

#[test]
fn until_stops_at_its_row_and_gives_up_after_times() {
    let to = |row: &str, times: u32| json!({"key": "j", "until": {"text": row, "style": {"inverse": true}}, "times": times});
    passes(
        &["menu"],
        json!([{"expect": "selected 0"}, to("item 4", 9), to("item 4", 9), {"key": "j"}, {"expect": "selected 5"}]),
    );
    fails_at_its_end(
        &["menu"],
        json!([{"expect": "selected 0"}, to("item 4", 3)]),
    )
    .says("selected 3");
    passes(
        &["menu"],
        json!([{"expect": "selected 0"}, {"key": ["x", "j"], "times": 3}, {"expect": "selected 3"}]),
    );
}

#[cfg(unix)] // ConPTY rewrites them in both directions.
mod where_bytes_pass_unchanged {
    use super::*;

    #[test]
    fn output_sees_overwritten_text_but_only_since_the_input() {
        let steps =
            |text: &str| json!([{"expect": "R"}, {"key": "x"}, {"expect": {"output": text}}]);
        let program = [
            "raw",
            "print:early R",
            "key",
            "print:\r50%\x07\r100%",
            "key",
        ];
        passes(&program, steps("50%\x07"));
        fails_at_its_end(&program, steps("early")).says("before the latest input");
    }

    #[test]
    fn conceal_links_the_clipboard_and_the_cursor_shape() {
        let program = [
            "print:\x1b[8m1234\x1b[0m \x1b]8;;https://a.example/x\x1b\\docs\x1b]8;;\x1b\\ \x1b[9mold\x1b[0m\x1b]52;c;YWJj\x07\x1b[6 q",
        ];
        let styled = |text: &str, style: Value| json!({"text": text, "style": style});
        for matcher in [
            styled("1234", json!({"conceal": true})),
            styled("docs", json!({"link": "https://a.example/x"})),
            styled("old", json!({"strikethrough": true})),
            json!({"clipboard": "abc"}),
            json!({"cursor": {"shape": "bar"}}),
        ] {
            passes(&program, json!([{"expect": matcher}]));
        }
        for matcher in [
            json!("1234"),
            styled("docs", json!({"link": "https://a.example"})),
            styled("docs", json!({"strikethrough": true})),
            json!({"clipboard": "abd"}),
            json!({"cursor": {"shape": "underline"}}),
        ] {
            fails_at_its_end(&program, json!([{"expect": matcher}]));
        }
    }

    #[test]
    fn a_chord_is_encoded_by_what_the_target_has_turned_on() {
        let steps = |read: &str| json!([{"expect": "R"}, {"key": "Shift+Enter"}, {"expect": read}]);
        passes(&["raw", "print:\x1b[>1uR", "reads"], steps(r"<\x1b[13;2u>"));
        passes(
            &["raw", "print:\x1b[>4;2mR", "reads"],
            steps(r"<\x1b[27;2;13~>"),
        );
        Project::new()
            .test(in_workspace(&["raw", "print:R", "reads"], steps(r"<\r>")))
            .passes()
            .says("was sent as plain Enter");
    }

    #[test]
    fn text_is_typed_one_character_at_a_time() {
        let spec = in_workspace(
            &["raw", "print:R", "reads"],
            json!([{"expect": "R"}, {"text": "ab\n"}, {"expect": r"<a><b><\r>"}]),
        );
        Project::new()
            .test(with(spec, json!({"key_delay_ms": 100})))
            .passes();
    }

    #[test]
    fn restored_fails_on_each_thing_that_breaks_a_shell() {
        let exit = json!([{"exit": {"code": 0, "restored": true}}]);
        for left in [
            "[>1u",
            "[>4;2m",
            "[?1004h",
            "[?1h",
            "[31m",
            "]8;;a:b\x07",
            "[?7l",
            "[2;9r",
            "[?6h",
            "[4h",
            "(0",
            "[5 q",
            "[?2026h",
        ] {
            Project::new()
                .test(in_workspace(&[&format!("print:\x1b{left}")], exit.clone()))
                .fails("terminal_not_restored");
        }
        for flag in ["-isig", "-opost", "-icrnl"] {
            Project::new()
                .test(spec(4, json!(["stty", flag]), exit.clone()))
                .fails("terminal_not_restored");
        }
        passes(&["print:\x1b[>1u\x1b[31ma\x1b[m\x1b[<u"], exit);
    }
}
