use serde_json::{Value, json};

use super::super::examples::present;
use super::*;

/// For snapshots whose first version is the recorded one.
fn masking_of(snapshots: &[&[&str]]) -> Result<Masking, MaskingError> {
    let baseline = |versions: &&[&str]| Baseline {
        name: "a.txt".into(),
        text: versions[0].into(),
        height: 8,
    };
    let recorded: Vec<_> = snapshots.iter().map(baseline).collect();
    let replays = |versions: &&[&str]| versions[1..].iter().map(|text| text.to_string()).collect();
    let replayed: Vec<Vec<_>> = snapshots.iter().map(replays).collect();
    let sampled: Vec<_> = recorded
        .iter()
        .zip(&replayed)
        .map(|(recorded, replayed)| Sampled { recorded, replayed })
        .collect();
    masking(&sampled, &present())
}

fn masks_of(versions: &[&str]) -> Value {
    masking_of(&[versions])
        .unwrap()
        .masks
        .iter()
        .map(Mask::to_json)
        .collect()
}

const NUMBER: &str = r"-?\d+([.,:]\d+)*";

#[test]
fn a_steady_screen_gets_no_mask() {
    assert_eq!(masks_of(&["Total: 4"; 3]), json!([]));
}

#[test]
fn a_figure_is_tied_to_the_word_before_it() {
    let mask = json!({"regex": format!(r"\bpid +{NUMBER}"), "replace": "pid <N>"});
    assert_eq!(
        masks_of(&["pid 12 of 3", "pid 977 of 3", "pid 5 of 3"]),
        json!([mask])
    );
}

#[test]
fn a_figure_at_the_start_is_tied_to_its_row_and_the_word_after_it() {
    let mask = json!({"regex": format!("^ *{NUMBER} +items"), "region": {"rows": [2, 2]}, "replace": "<N> items"});
    assert_eq!(
        masks_of(&["Cart\n12 items", "Cart\n7 items"]),
        json!([mask])
    );
}

#[test]
fn padding_after_a_figure_goes_with_it() {
    assert_eq!(
        masks_of(&["pid 12   ok", "pid 977  ok"])[0]["replace"],
        "pid <N> "
    );
}

#[test]
fn a_mask_that_would_hide_steady_text_is_kept_to_its_row() {
    assert_eq!(
        masks_of(&["User id 7\nOrder id 12", "User id 7\nOrder id 98"])[0]["region"],
        json!({"rows": [2, 2]})
    );
}

#[test]
fn ordinary_words_that_differ_cost_only_themselves() {
    let mask =
        json!({"regex": "be.*?today", "region": {"rows": [2, 2]}, "replace": "be <ANY> today"});
    assert_eq!(
        masks_of(&[
            "Tip:\nbe kind today",
            "Tip:\nbe very quick today",
            "Tip:\nbe calm today"
        ]),
        json!([mask])
    );
    assert_eq!(
        masks_of(&["Tip:\nkind", "Tip:\nquick", "Tip:\ncalm"]),
        json!([{"region": {"rows": [2, 2]}}])
    );
}

#[test]
fn a_time_ago_is_hidden_and_the_message_beside_it_is_not() {
    for versions in [
        ["Hi (just now)", "Hi (2s ago)", "Hi (just now)"],
        ["Hi (just now)"; 3],
    ] {
        let masks = masks_of(&versions);
        assert_eq!(
            (
                masks.as_array().unwrap().len(),
                &masks[0]["replace"],
                &masks[0]["region"]
            ),
            (1, &json!(" <AGO> "), &Value::Null)
        );
    }
}

#[test]
fn a_clock_spares_a_constant_time() {
    let masks = masks_of(&["Chat 05:06 x\nMeeting at 09:15"; 2]);
    assert_eq!(
        (masks.as_array().unwrap().len(), &masks[0]["region"]),
        (1, &json!({"rows": [1, 1], "cols": [5, 11]}))
    );
}

#[test]
fn git_is_named_only_where_there_is_git() {
    assert!(
        !masking_of(&[&["id 1a2b3c4", "id 9f8e7d6"]])
            .unwrap()
            .cautions[0]
            .contains("git")
    );
}

#[test]
fn in_a_framed_row_they_cost_only_their_pane() {
    let versions = [
        "Tips\n│one │kind │x",
        "Tips\n│one │quick│x",
        "Tips\n│one │calm │x",
    ];
    assert_eq!(
        masks_of(&versions),
        json!([{"region": {"rows": [2, 2], "cols": [7, 11]}}])
    );
}

#[test]
fn a_pattern_that_is_too_large_for_a_spec_costs_its_row() {
    let versions =
        ["a1", "b2", "c3"].map(|id| format!("Keys\n{}", format!("{id} ").repeat(400).trim_end()));
    assert_eq!(
        masks_of(&versions.each_ref().map(String::as_str)),
        json!([{"region": {"rows": [2, 2]}}])
    );
}

#[test]
fn todays_date_is_hidden_although_it_stood_still() {
    assert_eq!(masks_of(&["due 2031-03-04"; 2])[0]["replace"], "<DATE>");
}

#[test]
fn padding_after_the_workspaces_path_is_hidden_although_it_stood_still() {
    let mask = json!({"regex": "-{3,}", "region": {"rows": [1, 1]}, "replace": "---"});
    assert_eq!(masks_of(&["<WORKSPACE>------|"; 2]), json!([mask]));
}

#[test]
fn replays_that_agree_against_the_recording_did_something_else() {
    let refused = masking_of(&[&["Log\ncreated", "Log\nexists", "Log\nexists"]]);
    assert!(matches!(refused, Err(MaskingError::ReplaysDiffer { .. })));
}

#[test]
fn a_screen_with_nothing_steady_is_refused() {
    assert!(matches!(
        masking_of(&[&["kind", "quick", "calm"]]),
        Err(MaskingError::NothingSteady(_))
    ));
}

#[test]
fn a_live_table_is_masked_unless_that_costs_another_snapshot_more() {
    let tables = [1, 2].map(|figure| {
        format!(
            "Processes\n{}",
            format!("sh 7 {figure} {figure}\n").repeat(6)
        )
    });
    let tables = [tables[0].as_str(), tables[1].as_str()];
    assert_eq!(masks_of(&tables)[0], json!({"region": {"rows": [2, 8]}}));
    let beside_help = masking_of(&[&tables, &["Help\nq quits\nh helps"; 2]]).unwrap();
    assert_eq!(
        beside_help.regions["a.txt"].to_json(),
        json!({"rows": [1, 1]})
    );
}
