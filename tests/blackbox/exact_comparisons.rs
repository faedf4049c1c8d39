//! Output that must not be lost, and comparisons that must be exact.

use serde_json::{Value, json};

use crate::support::*;

fn in_workspace(script: &str, steps: Value) -> Value {
    with(spec(3, sh(script), steps), json!({"workspace": {}}))
}

#[test]
fn an_error_that_passes_through_a_descendant_is_always_seen() {
    let script = "trap '' HUP; mkfifo pipe; cat pipe & exec >pipe; seq 2000; echo ERROR";
    let clean = in_workspace(
        script,
        json!([{"exit": 0}, {"expect": {"text": "ERROR", "count": 0}}]),
    );
    Project::new()
        .test_with("--repeat 50", clean)
        .fails_at(2, "unexpected_exit")
        .says("50 of 50 runs failed");
}

#[test]
fn text_after_binary_output_is_seen() {
    let script = "head -c 1500000 /dev/zero | LC_ALL=C tr '\\0' '\\377'; echo ERROR";
    Project::new()
        .test(spec(
            1,
            sh(script),
            json!([{"exit": 0}, {"expect": "ERROR"}]),
        ))
        .passes();
}

#[test]
fn only_crlf_equals_lf_in_a_file() {
    let holding = |written: &str, text: &str| {
        let steps = json!([{"exit": 0}, {"state": {"path": "f", "text": text}}]);
        Project::new().test(in_workspace(&format!("printf '{written}' >f"), steps))
    };
    holding("a\\r\\r\\nb\\r", "a\nb").fails("state_assertion_failure");
    holding("a\\nb\\r", "a\nb").fails("state_assertion_failure");
    holding("a\\r\\r\\nb\\r", "a\r\r\nb\r").passes();
    holding("a\\r\\nb", "a\nb").passes();
}

#[test]
fn a_baseline_may_share_a_word_with_the_secret() {
    let project = Project::new().with_env("PASSWORD", "Password123");
    let printing = |text: &str| {
        let steps = json!([{"expect": ">"}, {"text": {"env": "PASSWORD"}}, {"key": "Enter"}, {"exit": 0}, {"snapshot": "a"}]);
        spec(
            3,
            sh(&format!("stty -echo; printf '> '; read x; echo {text}")),
            steps,
        )
    };
    project
        .write("snapshots/a", "> Passwords do not match\n")
        .test(printing("Passwords do not match"))
        .passes();
    project
        .test(printing("Passwords match"))
        .fails("snapshot_mismatch")
        .says("+> <SECRET>s match");
}

#[test]
fn placeholders_are_not_masked_again() {
    let project = Project::new().with_env("TOKEN", "MY_SECRET_1");
    let steps = json!([{"text": {"env": "TOKEN"}}, {"key": "Enter"}, {"exit": 0}, {"state": {"path": "f", "snapshot": "a"}}]);
    let masks = json!({"masks": [{"regex": "[A-Z]{6}", "replace": "<ID>"}, {"regex": "ID"}]});
    project
        .test_with(
            "--update",
            with(
                in_workspace("read x; echo in $PWD as $x ABCDEF >f", steps),
                masks,
            ),
        )
        .passes();
    assert_eq!(
        project.read("snapshots/a"),
        "in <WORKSPACE> as <SECRET> <ID>\n"
    );
    project.test_file("").passes();
}

#[test]
fn a_listing_needs_no_final_newline_and_update_replaces_a_baseline_that_is_not_utf8() {
    let project = Project::new();
    let listing = in_workspace(
        "touch a b",
        json!([{"exit": 0}, {"state": {"path": ".", "snapshot": "tree"}}]),
    );
    project
        .write("snapshots/tree", "a\nb")
        .test(listing)
        .passes();
    project
        .write("snapshots/tree", b"\xff\xfea\0\n\0")
        .test_file("")
        .fails("artifact_failure")
        .says("UTF-8");
    project.test_file("--update").passes();
    assert_eq!(project.read("snapshots/tree"), "a\nb\n");
}

#[test]
fn a_long_repetition_of_a_word_character_works() {
    let word = "é".repeat(64);
    let steps = json!([{"exit": 0}, {"expect": {"regex": "^\\w{64}$"}}]);
    Project::new()
        .test(spec(3, target(&[&format!("print:{word}")]), steps))
        .passes();
    let huge = json!([{"expect": {"regex": "(\\w{999}){999}"}}]);
    Project::new()
        .test(spec(3, target(&[]), huge))
        .fails("invalid_spec")
        .says("repeats too much");
}
