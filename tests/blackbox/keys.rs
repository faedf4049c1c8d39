//! What a target receives when a spec types.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn named_keys_reach_a_program_as_those_keys_on_both_terminals() {
    let keys = [
        ("ArrowUp", "Up"),
        ("ArrowLeft", "Left"),
        ("Home", "Home"),
        ("PageDown", "PageDown"),
        ("Delete", "Delete"),
        ("F5", "F(5)"),
        ("Tab", "Tab"),
        ("Enter", "Enter"),
        ("Ctrl+ArrowRight", "CONTROL Right"),
        ("x", "Char('x')"),
    ];
    let presses = keys
        .iter()
        .flat_map(|(key, event)| [json!({"key": key}), json!({"expect": format!("<{event}>")})]);
    let steps: Value = [json!({"expect": "R"})]
        .into_iter()
        .chain(presses)
        .collect();
    for terminal in ["xterm", "modern"] {
        let spec = in_workspace(&["raw", "print:R", "events"], steps.clone());
        Project::new()
            .test_with("--deny-warnings", with(spec, json!({"terminal": terminal})))
            .passes();
    }
}

#[test]
fn a_failure_after_a_chord_that_was_sent_as_enter_says_so() {
    for chord in ["Shift+Enter", "Ctrl+Enter"] {
        let expecting = |text| {
            spec(
                3,
                target(&["line", "print:submitted"]),
                json!([{"key": chord}, {"expect": text}]),
            )
        };
        Project::new()
            .test(expecting("second line"))
            .exits(1)
            .says(&format!("{chord} was sent as plain Enter"));
        Project::new()
            .test(expecting("submitted"))
            .passes()
            .says("cannot tell from a plainer key");
    }
}

#[test]
fn a_prompt_keys_and_a_snapshot_on_both_terminals() {
    for terminal in ["xterm", "modern"] {
        let steps = json!([
            {"expect": "Name:"}, {"text": "Adx"}, {"key": "Backspace"}, {"text": "a\n"}, {"expect": "Hello, Ada!"},
            {"exit": 7}, {"snapshot": "a"},
        ]);
        let spec = in_workspace(
            &["print:Name: ", "line", "print:Hello, {line}!", "exit:7"],
            steps,
        );
        let project = Project::new();
        project
            .write("snapshots/a", "Name: Ada\nHello, Ada!\n")
            .test(with(spec, json!({"terminal": terminal})))
            .passes();
    }
}

#[test]
fn a_line_feed_in_text_submits_the_line_in_every_version() {
    for version in [1, 4] {
        let steps = json!([{"expect": "?"}, {"text": "a\n"}, {"expect": "got a"}]);
        Project::new()
            .test(spec(
                version,
                target(&["print:?", "line", "print:got {line}"]),
                steps,
            ))
            .passes();
    }
}

#[test]
fn ctrl_c_reaches_the_targets_handler() {
    let steps = json!([{"expect": "UP"}, {"key": "Ctrl+C"}, {"exit": 9}]);
    Project::new()
        .test(in_workspace(
            &["on-interrupt:9", "print:UP", "sleep:99000"],
            steps,
        ))
        .passes();
}

#[cfg(unix)] // ConPTY turns these bytes into key events.
#[test]
fn escape_and_the_next_key_are_separate_reads_for_a_slow_reader() {
    let steps =
        json!([{"expect": "R"}, {"key": "Escape"}, {"text": "j"}, {"expect": "<\\x1b><j>"}]);
    Project::new()
        .test(spec(1, target(&["raw", "print:R", "reads:400"]), steps))
        .passes();
}

#[cfg(unix)] // ConPTY turns these bytes into key events.
#[test]
fn keys_pastes_and_mouse_events_arrive_in_the_targets_protocol() {
    let sending = |modes: &str, step: &Value, read: &str| {
        let steps = json!([{"expect": "OK"}, step, {"expect": format!("<{read}>")}]);
        Project::new().test(impatient(spec(
            3,
            target(&["raw", &format!("print:{modes}[ OK ] a a\r\n"), "reads"]),
            steps,
        )))
    };
    let (sgr, mouse) = (
        "\x1b[?1002;1006h",
        |fields| json!({"mouse": with(json!({"text": "OK"}), fields)}),
    );
    let click = mouse(json!({"action": "click"}));
    for (modes, step, read) in [
        ("", json!({"key": "Ctrl+ArrowLeft"}), r"\x1b[1;5D"),
        ("", json!({"key": "F5"}), r"\x1b[15~"),
        ("", json!({"paste": "a\nb"}), r"a\rb"),
        ("\x1b[?2004h", json!({"paste": "a"}), r"\x1b[200~a\x1b[201~"),
        (sgr, click.clone(), r"\x1b[<0;3;1M\x1b[<0;3;1m"),
        (
            sgr,
            mouse(json!({"action": "double_click"})),
            r"\x1b[<0;3;1M\x1b[<0;3;1m\x1b[<0;3;1M\x1b[<0;3;1m",
        ),
        (
            sgr,
            mouse(json!({"action": "right_click"})),
            r"\x1b[<2;3;1M\x1b[<2;3;1m",
        ),
        (
            sgr,
            mouse(json!({"action": "drag", "to": {"row": 2, "col": 9}})),
            r"\x1b[<0;3;1M\x1b[<32;4;1M\x1b[<32;5;1M\x1b[<32;6;2M\x1b[<32;7;2M\x1b[<32;8;2M\x1b[<32;9;2M\x1b[<0;9;2m",
        ),
        (
            sgr,
            json!({"mouse": {"action": "scroll_down", "row": -1, "col": 1}}),
            r"\x1b[<65;1;24M",
        ),
    ] {
        sending(modes, &step, read).passes();
    }
    sending("", &json!({"key": "F6"}), r"\x1b[15~").fails_at(3, "assertion_timeout");
    sending("", &json!({"paste": "a"}), r"\x1b[200~a\x1b[201~").fails_at(3, "assertion_timeout");
    sending("", &click, "")
        .fails_at(2, "assertion_timeout")
        .says("mouse reporting");
    sending(sgr, &mouse(json!({"action": "click", "text": "a"})), "")
        .fails_at(2, "assertion_timeout")
        .says("more than one match");
}
