//! Matchers of text: where they hold, when they are judged, and what they say when they do not.

use serde_json::{Value, json};

use crate::support::*;

/// Runs `step` on the final screen of a target that printed `text`.
fn on_screen(text: &str, step: Value) -> Run {
    let printing = spec(
        3,
        target(&[&format!("print:{text}")]),
        json!([{"exit": 0}, step]),
    );
    Project::new().test(with(printing, json!({"width": 20, "height": 5})))
}

#[cfg(unix)]
use crate::masks::baseline;

#[test]
fn matchers_hold_only_where_they_should() {
    let screen =
        "\x1b]0;my title\x07one \x1b[1;31mFAIL now\x1b[m\n\x1b[48;5;200mtwo\x1b[m FAIL\n$ ";
    let red = json!({"fg": "red", "bold": true});
    for (holding, failing) in [
        (json!({"regex": "^two F.+L$"}), json!({"regex": "^FAIL"})),
        (
            json!({"text": "FAIL now", "style": red}),
            json!({"text": "one FAIL", "style": red}),
        ),
        (
            json!({"text": "two", "style": {"bg": 200, "bold": false}}),
            json!({"text": "two", "style": {"bg": "default"}}),
        ),
        (
            json!({"text": "two", "region": {"rows": [2, -1]}}),
            json!({"text": "one", "region": {"rows": [2, -1]}}),
        ),
        (
            json!({"text": "FAIL", "region": {"cols": [5, 8]}}),
            json!({"text": "FAIL", "region": {"cols": [6, -1]}}),
        ),
        (
            json!({"text": "$ ", "region": {"rows": "cursor"}}),
            json!({"text": "two", "region": {"rows": "cursor"}}),
        ),
        (
            json!({"text": "FAIL", "count": 2}),
            json!({"text": "FAIL", "count": 1}),
        ),
        (
            json!({"text": "FAIL", "style": red, "count": 1}),
            json!({"regex": "FAIL", "count": 0}),
        ),
        (
            json!({"cursor": {"row": 3, "col": 3, "visible": true}}),
            json!({"cursor": {"row": -1}}),
        ),
        (json!({"title": "my title"}), json!({"title": "other"})),
    ] {
        on_screen(screen, json!({"expect": holding})).passes();
        on_screen(screen, json!({"expect": failing})).fails_at(2, "unexpected_exit");
    }
}

#[test]
fn a_matcher_that_cannot_match_what_was_printed_says_why() {
    on_screen("a\tb", json!({"expect": "a\tb"}))
        .fails("unexpected_exit")
        .says("a tab shows as spaces");
    on_screen("Name: ", json!({"expect": {"regex": "Name: $"}}))
        .fails("unexpected_exit")
        .says("sees no blanks");
}

#[test]
fn a_count_waits_for_a_settled_screen() {
    let late = spec(
        3,
        target(&["print:ok\n", "sleep:50", "print:ERROR"]),
        json!([{"expect": "ok"}, {"expect": {"text": "ERROR", "count": 0}}]),
    );
    Project::new()
        .test(with(late, json!({"settle_ms": 10_000})))
        .fails_at(2, "unexpected_exit")
        .says("there 1 time");
}

#[test]
fn expect_not_is_not_fooled_by_the_blank_moment_of_a_redraw() {
    let redrawn = |text: &str| {
        let program = target(&[
            "print:Error",
            "line",
            "print:\x1b[2J",
            "sleep:50",
            &format!("print:{text}"),
        ]);
        let steps = json!([{"expect": "Error"}, {"key": "Enter"}, {"expect_not": "Error"}]);
        Project::new().test(with(spec(3, program, steps), json!({"settle_ms": 10_000})))
    };
    redrawn("Error")
        .fails_at(3, "unexpected_exit")
        .says("still there");
    redrawn("Fine").passes();
}

#[test]
fn expect_not_takes_matchers_and_steps_take_a_name_and_a_deadline() {
    let highlighted = json!({"text": "item 0", "style": {"inverse": true}});
    let after = |key| {
        let gone =
            json!({"expect_not": highlighted, "name": "the bar moves", "timeout_ms": SHORT_MS});
        Project::new().test(spec(
            3,
            target(&["menu"]),
            json!([{"expect": highlighted}, {"key": key}, gone]),
        ))
    };
    after("j").passes();
    after("x")
        .fails_at(3, "assertion_timeout")
        .says("the bar moves")
        .says("after 1500 ms");
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn scrollback_is_searched_and_kept_only_on_request() {
    let lines = "1st\n2nd\n3rd\n4th\n5th\n6th\n7th";
    on_screen(
        lines,
        json!({"expect": {"text": "1st", "scrollback": true}}),
    )
    .passes();
    on_screen(lines, json!({"expect": "1st"})).fails("unexpected_exit");
    assert_eq!(
        baseline(
            &[&format!("print:{lines}")],
            json!({}),
            json!({"scrollback": true})
        ),
        format!("{lines}\n")
    );
}

#[test]
fn a_masked_or_excluded_clock_lets_the_screen_settle_and_the_rest_still_counts() {
    let project = Project::new();
    let ticking = |label: &str, snapshot: Value, masks: Value| {
        let steps = json!([{"expect": "tick"}, {"snapshot": snapshot}]);
        impatient(with(
            spec(3, target(&[&format!("print:{label}"), "tick:2"]), steps),
            json!({"masks": masks}),
        ))
    };
    project
        .write("snapshots/a", "up\ntick ░░░░░\n")
        .write("snapshots/b", "up\n");
    project
        .test(ticking("up", json!("a"), json!([{"regex": "\\d"}])))
        .passes();
    project
        .test(ticking("down", json!("a"), json!([{"regex": "\\d"}])))
        .fails("snapshot_mismatch");
    project
        .test(ticking(
            "up",
            json!({"name": "b", "region": {"rows": [1, 1]}}),
            json!([]),
        ))
        .passes();
}

#[test]
fn a_count_in_a_region_waits_for_the_whole_screen() {
    let steps = json!([{"expect": "tick"}, {"expect": {"text": "ERROR", "region": {"rows": [1, 1]}, "count": 0}, "timeout_ms": SHORT_MS}]);
    let drawing = with(
        spec(3, target(&["tick:3"]), steps),
        json!({"settle_ms": 1_000}),
    );
    Project::new()
        .test(drawing)
        .fails_at(2, "assertion_timeout")
        .says("row 3 kept changing");
}
