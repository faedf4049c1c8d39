//! Whether typed text has appeared on the screen.

use crate::terminal::Frame;

const STARS: [char; 9] = ['*', '•', '●', '▪', '·', '■', '∗', '#', '🔒'];

pub fn count_on(frame: &Frame, text: &str) -> usize {
    let lines = frame.screen().iter().map(|row| {
        if row.wrapped {
            row.text_in(0..row.len())
        } else {
            format!("{}\n", row.text())
        }
    });
    lines.collect::<String>().matches(text).count()
}

pub fn is_echoed(typed: &str, before: &Frame, after: &Frame) -> bool {
    let at_cursor = after.screen()[after.cursor.row].text_in(0..after.cursor.col);
    let has_cursor_moved =
        (before.cursor.row, before.cursor.col) != (after.cursor.row, after.cursor.col);
    let visible = typed.trim();
    !typed.is_empty()
        && ((at_cursor.ends_with(typed) && has_cursor_moved)
            || (visible.chars().count() > 1
                && count_on(after, visible) > count_on(before, visible)))
}

/// Stars for all of it, or for all but the character that was typed last.
pub fn is_drawn_as_stars(typed: &str, before: &Frame, after: &Frame) -> bool {
    let Some(last) = typed.chars().next_back() else {
        return false;
    };
    let forms = |star: char| {
        let [all_but_one, spaced] = [star.to_string(), format!("{star} ")]
            .map(|each| each.repeat(typed.chars().count() - 1));
        [
            format!("{all_but_one}{star}"),
            format!("{all_but_one}{last}"),
            format!("{spaced}{star}"),
        ]
    };
    STARS
        .into_iter()
        .flat_map(forms)
        .any(|drawn| count_on(after, &drawn) > count_on(before, &drawn))
}

/// More generous than both: a field has taken the text, although it may show only its start, or have scrolled.
pub fn has_filled_a_field(typed: &str, before: &Frame, after: &Frame) -> bool {
    let start: String = typed.trim().chars().take(6).collect();
    let has_cursor_moved_on = after.cursor.visible
        && after.cursor.row == before.cursor.row
        && after.cursor.col > before.cursor.col;
    let changed_rows = before
        .screen()
        .iter()
        .zip(after.screen())
        .filter(|(old, new)| old.text() != new.text());
    // One character is on many screens by chance.
    let is_telling = start.len() > 2 || changed_rows.count() == 1;
    let has_come = |text: &str| !text.is_empty() && count_on(after, text) > count_on(before, text);
    has_cursor_moved_on || (is_telling && [start.as_str(), "*", "•"].into_iter().any(has_come))
}
