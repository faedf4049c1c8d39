//! Which snapshots need the styles of their words, because a highlight shows in nothing else.

use crate::terminal::{Frame, Row, Style};

fn has_styled_words(row: &Row) -> bool {
    row.cells()
        .any(|(text, style)| text.contains(char::is_alphanumeric) && style != Style::default())
}

/// A screen with no style needs them too, if it has just lost one.
pub fn needs_styles(frame: &Frame, before: Option<&Frame>) -> bool {
    let has_lost_one = |before: &Frame| {
        let mut rows = before.screen().iter().zip(frame.screen());
        rows.any(|(old, new)| old.text() == new.text() && has_styled_words(old))
    };
    frame.screen().iter().any(has_styled_words) || before.is_some_and(has_lost_one)
}

#[test]
fn a_highlight_counts_wherever_it_is_and_so_does_its_loss() {
    use super::examples::screen;

    let (highlighted, plain) = (screen("\x1b[7mapple\x1b[0m\npear"), screen("apple\npear"));
    assert!(needs_styles(&highlighted, None) && needs_styles(&plain, Some(&highlighted)));
    assert!(!needs_styles(&plain, None) && !needs_styles(&screen("\x1b[32m│\x1b[0m apple"), None));
}
