//! Hints that name the true cause of a failure.

use serde_json::{Value, json};

use crate::support::*;

fn failing_with(script: &str, steps: Value) -> Run {
    Project::new()
        .test(impatient(spec(3, sh(script), steps)))
        .exits(1)
}

#[test]
fn text_that_was_drawn_and_then_erased() {
    let steps = json!([{"expect": "done"}, {"expect": "FLASH"}]);
    failing_with("printf FLASH; printf '\\r\\033[Kdone'", steps)
        .says("drew this text, and then erased it");
}

#[test]
fn text_in_two_panes_with_other_styles() {
    let steps = json!([{"expect": {"text": "main", "style": {"inverse": true}}}]);
    failing_with("printf '\\033[31mmain\\033[m | \\033[1mmain'", steps)
        .says("row 1, column 1 is fg=red; row 1, column 8 is bold");
}

#[test]
fn nothing_drawn_by_the_deadline() {
    for script in ["sleep 99", "printf '\\033[?25l'; sleep 99"] {
        failing_with(script, json!([{"expect": "up"}])).says("startup_timeout_ms");
    }
    failing_with("echo down; sleep 99", json!([{"expect": "up"}])).never_says("startup_timeout_ms");
}

#[test]
fn a_count_in_a_region_that_never_settles() {
    let steps = json!([{"expect": "tick"}, {"expect": {"text": "x", "count": 0, "region": {"rows": [1, 1]}}}]);
    let ticking = with(
        impatient(spec(3, target(&["tick:3"]), steps)),
        json!({"settle_ms": 1_000}),
    );
    Project::new()
        .test(ticking)
        .fails("assertion_timeout")
        .says("\"masks\"")
        .never_says("choose a \"region\"");
}

#[test]
fn a_sleep_step() {
    failing_with("true", json!([{"sleep": 100}]))
        .says("no step that pauses")
        .says("{\"expect\": \"Ready\"}");
}
