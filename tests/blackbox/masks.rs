//! What a snapshot holds: regions, styles and masks.

use serde_json::{Value, json};

use crate::support::*;

/// The baseline that `snapshot` makes of a target that ran these instructions.
pub fn baseline(instructions: &[&str], fields: Value, snapshot: Value) -> String {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"snapshot": with(json!({"name": "a.txt"}), snapshot)}]);
    let sized = with(
        spec(3, target(instructions), steps),
        json!({"width": 20, "height": 5}),
    );
    project.test_with("--update", with(sized, fields)).passes();
    project.test_file("").passes();
    project.read("snapshots/a.txt")
}

#[test]
fn a_snapshot_can_take_a_region_and_styles() {
    let region = json!({"region": {"rows": [2, 3], "cols": [3, -1]}});
    assert_eq!(baseline(&["lines:4"], json!({}), region), "ne 2\nne 3\n");
    let styled = baseline(
        &["print:a \x1b[1;31mb c\x1b[m\n\x1b[7m語 \x1b[m"],
        json!({}),
        json!({"styles": true}),
    );
    assert_eq!(
        styled,
        "a b c\n語\n--- styles ---\n1:3-5 fg=red bold \"b c\"\n2:1-3 inverse \"語\"\n"
    );

    let project = Project::new();
    let recoloured = with(
        snapshotting("a \x1b[1;32mb c", "a"),
        json!({"version": 3, "steps": [{"exit": 0}, {"snapshot": {"name": "a", "styles": true}}]}),
    );
    project
        .write("snapshots/a", styled)
        .test(recoloured)
        .fails("snapshot_mismatch")
        .says("+1:3-5 fg=green bold");
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn masks_hide_cells_or_replace_text_across_wraps() {
    let masked = |text: &str, masks| {
        baseline(
            &[&format!("print:{text}")],
            json!({"masks": masks}),
            json!({}),
        )
    };
    assert_eq!(
        masked("at 12:30 語!", json!([{"regex": "\\d+|語"}])),
        "at ░░:░░ ░░!\n"
    );
    assert_eq!(
        masked(
            "abc\nd",
            json!([{"region": {"rows": [1, 2], "cols": [2, 3]}}])
        ),
        "a░░\nd░░\n"
    );
    let full = "1".repeat(20);
    assert_eq!(
        masked(&format!("{full} \nb"), json!([{"regex": "b"}])),
        format!("{full}\n\n░\n")
    );
    assert_eq!(
        masked(
            &format!("{full}b"),
            json!([{"regex": "1+", "region": {"rows": [1, 1]}, "replace": "N"}])
        ),
        "N\nb\n"
    );
    assert_eq!(
        masked(
            "ab",
            json!([{"regex": "a", "replace": "long"}, {"region": {"cols": [1, 1], "rows": [1, 1]}}])
        ),
        "░b\n"
    );
    let long = format!("took {} ms\nnext", "9".repeat(30));
    assert_eq!(
        masked(&long, json!([{"regex": "\\d+", "replace": "<N>"}])),
        "took <N> ms\nnext\n"
    );
    assert_eq!(
        baseline(
            &["cwd", "env:HOME"],
            json!({"workspace": {"home": "temporary"}, "height": 40}),
            json!({})
        ),
        "cwd=<WORKSPACE>\nHOME=<HOME>\n"
    );
}

#[test]
fn a_snapshot_that_did_not_wait_does_not_cut_the_last_watch_short() {
    let project = Project::new();
    let instructions = [
        "print:took 0",
        "sleep:1200",
        "print:\rtook 1",
        "sleep:50",
        "exit:3",
    ];
    let crashing = spec(
        3,
        target(&instructions),
        json!([{"expect": "took 1"}, {"snapshot": "a"}]),
    );
    let crashing = with(
        crashing,
        json!({"masks": [{"regex": "\\d"}], "settle_ms": 1_000}),
    );
    project
        .write("snapshots/a", "took ░\n")
        .test(crashing)
        .fails("unexpected_exit");
}
