//! Which snapshots need their styles, because a selection shows in nothing else.

use crate::screen::looks::stands_out;
use crate::terminal::{Frame, Row, Style};

fn styles_of(row: &Row) -> Vec<Style> {
    row.cells()
        .filter(|(text, _)| text.contains(char::is_alphanumeric))
        .map(|(_, style)| style)
        .collect()
}

/// The styles that text has gained or lost between two screens while it stood still.
pub fn moved(before: &Frame, after: &Frame) -> Vec<Style> {
    let still_rows = before
        .screen()
        .iter()
        .zip(after.screen())
        .filter(|(old, new)| old.text() == new.text());
    let cells = still_rows.flat_map(|(old, new)| styles_of(old).into_iter().zip(styles_of(new)));
    let mut styles: Vec<_> = cells
        .filter(|(old, new)| old != new)
        .flat_map(|(old, new)| [old, new])
        .filter(|style| *style != Style::default())
        .collect();
    styles.dedup();
    styles
}

/// It has a style that was seen to move, or one row of a list stands out. The first and the last row are bars.
pub fn has_selection(frame: &Frame, moving: &[Style]) -> bool {
    let rows: Vec<_> = frame.screen().iter().map(styles_of).collect();
    let is_selected = |three: &[Vec<Style>]| {
        let lacks = |row: &Vec<Style>, style: &Style| !row.is_empty() && !row.contains(style);
        three[1]
            .iter()
            .any(|style| stands_out(*style) && (lacks(&three[0], style) || lacks(&three[2], style)))
    };
    rows.iter().flatten().any(|style| moving.contains(style)) || rows.windows(3).any(is_selected)
}

#[test]
fn a_highlight_in_a_list_is_a_selection_and_a_title_bar_is_none() {
    use super::examples::screen;

    assert!(has_selection(
        &screen("Fruit\n\x1b[7mapple\x1b[0m\npear"),
        &[]
    ));
    assert!(!has_selection(
        &screen("\x1b[7mFruit\x1b[0m\n\x1b[32mapple\x1b[0m\npear"),
        &[]
    ));
    let (first, second) = (
        screen("\x1b[32mapple\x1b[0m\npear"),
        screen("apple\n\x1b[32mpear"),
    );
    assert!(has_selection(&second, &moved(&first, &second)));
}
