//! What a program leaves behind: its files, and its terminal.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn state_checks_files_in_the_workspace() {
    let project = Project::new();
    let checking = |flags, state: Value| {
        let writing = spec(
            3,
            target(&["mkdir:d/e", "write:d/out=a 1\r\nb\r\n"]),
            json!([{"exit": 0}, {"state": state}]),
        );
        project.test_with(flags, with(writing, json!({"workspace": {}})))
    };
    for (check, holding, failing) in [
        ("text", "a 1\nb\n", "a 1\n"),
        ("contains", "1\r\nb", "c"),
        ("regex", "^a \\d$", "^1"),
    ] {
        checking("", json!({"path": "d/out", check: holding})).passes();
        checking("", json!({"path": "d/out", check: failing}))
            .fails_at(2, "state_assertion_failure")
            .says("│ +b");
    }
    checking("", json!({"path": "d/none", "absent": true})).passes();
    checking("", json!({"path": "d/out", "absent": true}))
        .fails("state_assertion_failure")
        .says("exists");
    checking("", json!({"path": "d/none", "text": ""}))
        .fails("state_assertion_failure")
        .says("does not exist");
    checking("", json!({"path": "../home", "absent": true})).fails("invalid_spec");
    checking("--update", json!({"path": ".", "snapshot": "tree"})).passes();
    assert_eq!(project.read("snapshots/tree"), "d/\nd/e/\nd/out\n");
    checking("", json!({"path": "d", "snapshot": "tree"}))
        .fails("state_assertion_failure")
        .says("--- expected: tree");
}

#[cfg(unix)] // Symbolic links.
#[test]
fn state_waits_for_a_file_and_follows_no_link() {
    let project = Project::new();
    let checking = |script, first: Value, state: Value| {
        project.test(with(
            spec(3, sh(script), json!([first, {"state": state}])),
            json!({"workspace": {}}),
        ))
    };
    checking(
        "echo UP; sleep .3; echo a >out; read x",
        json!({"expect": "UP"}),
        json!({"path": "out", "text": "a\n"}),
    )
    .passes();
    for state in [
        json!({"path": "up/fixture/f", "text": ""}),
        json!({"path": "l", "text": ""}),
        json!({"path": "gone", "absent": true}),
    ] {
        let linking = "touch f; ln -s f l; ln -s .. up; ln -s none gone";
        checking(linking, json!({"exit": 0}), state)
            .fails("state_assertion_failure")
            .says("link");
    }
}

#[cfg(unix)] // Echo and line mode cannot be read on Windows.
#[test]
fn restored_names_what_the_target_left_behind() {
    let ending = |instructions: &[&str]| {
        Project::new().test(spec(
            3,
            target(instructions),
            json!([{"exit": {"code": 0, "restored": true}}]),
        ))
    };
    let modes = "print:\x1b[?1049;1000;2004h\x1b[?25l";
    ending(&[
        "raw",
        modes,
        "print:\x1b[?1049;1000;2004l\x1b[?25h",
        "cooked",
    ])
    .passes();
    ending(&["raw", modes]).fails("terminal_not_restored").says("echo is off, line mode is off, ").says("the cursor is hidden, the alternate screen is still shown, mouse reporting is on, bracketed paste is on",
    );
}
