//! Frames whose side has been pushed out of line by wide or combining text.

use super::is_disputed;
use crate::screen::differences::Cells;
use crate::screen::looks::is_border;
use crate::terminal::{Frame, Row};

/// Stands for one column of text that is no ASCII.
pub const NARROW: &str = "a";

/// Wide or combining, and of a width on which all terminals agree.
pub fn is_plainly_odd(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{3041}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff5e}')
}

fn has_odd_text(row: &Row) -> bool {
    row.text().contains(is_plainly_odd) && !row.text().contains(is_disputed)
}

/// Each place where a row with odd text has a frame's left side, and lacks the right one that is above and below it.
pub fn broken_frames(frame: &Frame) -> Vec<Cells> {
    let rows = frame.screen();
    let is_side = |row: usize, col: usize| {
        rows[row]
            .cell(col)
            .0
            .starts_with(|sign| (is_border(sign) || sign == '+') && !"─━═▀▄▔▁".contains(sign))
    };
    let gap_in = |row: usize| {
        let above = (0..row).rfind(|other| !has_odd_text(&rows[*other]))?;
        let below = (row + 1..rows.len()).find(|other| !has_odd_text(&rows[*other]))?;
        let is_below = |col: usize| {
            is_side(below, col) && !["┌", "┐", "╭", "╮", "┬"].contains(&rows[below].cell(col).0)
        };
        let is_above = |col: usize| {
            is_side(above, col) && !["└", "┘", "╰", "╯", "┴"].contains(&rows[above].cell(col).0)
        };
        let left = (0..frame.size.width.into()).find(|col| is_side(row, *col) && is_below(*col))?;
        let right = (left + 1..frame.size.width.into())
            .find(|col| is_above(*col) && is_below(*col) && !is_side(row, *col))?;
        Some((row, right..right + 1))
    };
    (0..rows.len())
        .filter(|row| has_odd_text(&rows[*row]))
        .filter_map(gap_in)
        .collect()
}

/// `twin` has [`NARROW`] in place of the odd text of `frame`. It must have a side in each gap, and the same rows
/// around it, or else it shows something else.
pub fn are_closed_in(twin: &Frame, gaps: &[Cells], frame: &Frame) -> bool {
    let (rows, twins) = (frame.screen(), twin.screen());
    let is_alike = |row: usize| {
        let is_gap = gaps.iter().any(|(gap, _)| *gap == row);
        let is_same = |col| [rows[row].cell(col).0, NARROW].contains(&twins[row].cell(col).0);
        is_gap || (0..frame.size.width.into()).all(is_same)
    };
    let is_closed = |(row, cols): &Cells| {
        let has_side = twins[*row].cell(cols.start).0.starts_with(is_border);
        has_side && is_alike(row - 1) && is_alike(row + 1)
    };
    twin.size == frame.size && gaps.iter().all(is_closed)
}

#[test]
fn a_twin_that_shows_something_else_proves_nothing() {
    use crate::terminal::frame_of;

    let wide = frame_of("│top │\n│日本  │\n│one │");
    let is_closed = |twin| are_closed_in(&frame_of(twin), &broken_frames(&wide), &wide);
    assert!(is_closed("│top │\n│aaaa│\n│one │"));
    assert!(!is_closed("│top │\n│aaaa  │\n│one │"));
    assert!(!is_closed("│top │\n│aaaa│\n│two │"));
}

#[test]
fn only_a_frame_that_wide_text_has_pushed_is_broken() {
    let broken = |screen| broken_frames(&crate::terminal::frame_of(screen));
    assert_eq!(broken("┌────┐\n│日本  │\n└────┘"), [(1, 5..6)]);
    assert_eq!(broken("┌────┐\n│日本│\n└────┘"), []);
    assert_eq!(broken("└────┘\n│日本  \n┌────┐"), []);
}
