use serde_json::{Value, json};

use super::super::examples::{key, present, screen, typed};
use super::*;
use crate::spec::{Action, Step};

/// The best matcher of each anchor, for a screen that `input` has changed from `before` to `after`.
fn best(before: &str, input: Input, after: &str, precedes_snapshot: bool) -> Value {
    let change = Change {
        before: Some(&screen(before)),
        after: &screen(after),
        is_movement: input == key("ArrowDown"),
        input: Some(&input),
        masks: &Masks::default(),
        present: &present(),
        earlier_screens: &[],
        next: None,
        precedes_snapshot,
    };
    let written =
        |anchor: &Anchor| Step::new(Action::Expect(anchor[0].clone())).to_json()["expect"].clone();
    change.anchors().iter().map(written).collect()
}

fn expected(before: &str, input: Input, after: &str) -> Value {
    best(before, input, after, false)
}

#[test]
fn the_longest_new_phrase_is_expected() {
    assert_eq!(
        expected(
            "Shopping list\n",
            key("F2"),
            "Shopping list\nOK\nAll saved\n"
        ),
        json!(["All saved"])
    );
}

#[test]
fn of_equal_phrases_the_lowest_was_drawn_last() {
    assert_eq!(expected("", key("F2"), "upper\nlower\n"), json!(["lower"]));
}

#[test]
fn a_question_comes_before_longer_text() {
    assert_eq!(
        expected("", key("Enter"), "? Your name\nPress Enter to go on\n"),
        json!(["? Your name"])
    );
}

#[test]
fn what_was_typed_is_never_expected() {
    assert_eq!(expected("Name: ", typed("Ada"), "Name: Ada"), json!([]));
}

#[test]
fn a_new_prompt_is_expected_after_the_output() {
    assert_eq!(
        expected("", key("Enter"), "Welcome aboard\nName: "),
        json!(["Welcome aboard", "Name:"])
    );
}

#[test]
fn the_same_prompt_again_must_be_new() {
    assert_eq!(
        expected("sql> ", key("Enter"), "sql> \nsql> "),
        json!([{"text": "sql>", "new": true}])
    );
}

#[test]
fn of_a_prompt_that_varies_only_its_sign_is_expected() {
    let sign = json!({"regex": "[#$%>]$", "region": {"rows": "cursor"}, "new": true});
    assert_eq!(
        expected(
            "ada@laptop $ ",
            key("Enter"),
            "ada@laptop $ \nada@laptop $ "
        ),
        json!([sign])
    );
}

#[test]
fn a_movement_expects_the_entry_with_the_pointer() {
    assert_eq!(
        expected("> tea\n  milk\n", key("ArrowDown"), "  tea\n> milk\n"),
        json!(["> milk"])
    );
}

#[test]
fn a_movement_expects_the_highlighted_entry() {
    let (before, after) = ("\x1b[7mtea\x1b[m\nmilk\n", "tea\n\x1b[7mmilk\x1b[m\n");
    assert_eq!(
        expected(before, key("ArrowDown"), after),
        json!([{"text": "milk", "style": {"inverse": true}}])
    );
}

#[test]
fn the_rarer_background_is_the_highlight() {
    let before = "\x1b[41mgreen tea\n\x1b[44mmilk\nwater\x1b[m\n";
    let after = "\x1b[44mgreen tea\n\x1b[41mmilk\n\x1b[44mwater\x1b[m\n";
    assert_eq!(
        expected(before, key("ArrowDown"), after),
        json!([{"text": "milk", "style": {"bg": "red"}}])
    );
}

#[test]
fn with_no_new_words_a_figure_will_do() {
    assert_eq!(
        expected("Total: 0\n", key("Space"), "Total: 4\n"),
        json!(["Total: 4"])
    );
}

#[test]
fn with_nothing_new_something_gone_will_do() {
    assert_eq!(
        expected("List\nReally?\n", key("Escape"), "List\n"),
        json!([{"text": "Really?", "count": 0}])
    );
}

#[test]
fn the_figures_of_a_live_table_are_not_expected() {
    let table = |figure: u8| format!("sh 1 2 3 4 5 6 7 {figure}\n").repeat(6);
    assert_eq!(expected(&table(8), key("F5"), &table(9)), json!([]));
}

#[test]
fn before_a_snapshot_of_an_unchanged_screen_a_count_waits_for_it() {
    assert_eq!(
        best("List\n", key("F9"), "List\n", true),
        json!([{"text": "List", "count": 1}])
    );
}
