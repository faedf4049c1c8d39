//! The thumb of a scroll bar that a repaint has put somewhere else.

use std::ops::Range;

use crate::screen::differences::Cells;
use crate::screen::looks::visible_style;
use crate::terminal::{Attributes, Frame, Row};

/// A view that shifts by a row moves its thumb by less than this.
const LEAST_JUMP: usize = 3;
/// A shift by one row brings one, and takes one.
const MAX_UNLIKE_ROWS: usize = 2;

fn is_filled(row: &Row, col: usize) -> bool {
    let (text, style) = row.cell(col);
    style.attributes.contains(Attributes::INVERSE)
        || text.starts_with(|sign| ('▀'..='▐').contains(&sign))
}

/// However little. In a view with no words, nothing else may show that it has scrolled.
pub fn has_thumb_moved(shown: &Frame, repainted: &Frame) -> bool {
    let width = usize::from(shown.size.width);
    (width.div_ceil(2)..width).any(|col| {
        let [old, new] = [shown, repainted].map(|frame| thumb_in(col, frame));
        !old.is_empty() && !new.is_empty() && old != new
    })
}

/// The filled cells that start in this column and hold no letter, each with its row.
fn thumb_in(col: usize, frame: &Frame) -> Vec<(usize, &str)> {
    let rows = frame.screen().iter().enumerate();
    rows.filter(|(_, row)| is_filled(row, col) && !is_filled(row, col - 1))
        .map(|(index, row)| (index, row.cell(col).0))
        .filter(|(_, text)| !text.contains(char::is_alphanumeric))
        .collect()
}

/// Its rows on each screen.
fn jump_in(col: usize, [shown, repainted]: [&[Row]; 2]) -> Option<[Range<usize>; 2]> {
    let has_words = |row: &Row| row.cell(col).0.contains(char::is_alphanumeric);
    let only_in = |own: &[Row], other: &[Row]| {
        let mut rows = (0..own.len())
            .filter(|row| is_filled(&own[*row], col) && !is_filled(&other[*row], col));
        let first = rows.next()?;
        Some(first..rows.next_back().unwrap_or(first) + 1)
    };
    let (old, new) = (only_in(shown, repainted)?, only_in(repainted, shown)?);
    let between = old.end.min(new.end)..old.start.max(new.start);
    let is_a_jump = old.start.abs_diff(new.start) >= LEAST_JUMP
        && !between.is_empty()
        && between.clone().all(|row| !is_filled(&shown[row], col));
    (is_a_jump && !shown.iter().chain(repainted).any(has_words)).then_some([old, new])
}

/// In the columns before `end`.
fn has_view_stayed(end: usize, [shown, repainted]: [&[Row]; 2]) -> bool {
    let unlike_rows = |upper: &[Row], lower: &[Row]| {
        upper
            .iter()
            .zip(lower)
            .filter(|(one, other)| one.text_in(0..end) != other.text_in(0..end))
            .count()
    };
    let least = unlike_rows(shown, repainted)
        .min(unlike_rows(&shown[1..], repainted))
        .min(unlike_rows(shown, &repainted[1..]));
    let styles_of = |rows: &[Row]| -> Vec<_> {
        let mut styles: Vec<_> = rows
            .iter()
            .flat_map(|row| row.cells().take(end).map(visible_style))
            .collect();
        styles.dedup();
        styles
    };
    // Rows that are all alike hide a jump to the cursor, but its highlight shows it.
    let known = styles_of(shown);
    least <= MAX_UNLIKE_ROWS
        && styles_of(repainted)
            .iter()
            .all(|style| known.contains(style))
}

/// Where it was, and where it should have been, if the view has all but stayed.
pub fn misplaced_thumb(shown: &Frame, repainted: &Frame) -> Vec<Cells> {
    let (screens, width) = (
        [shown.screen(), repainted.screen()],
        usize::from(shown.size.width),
    );
    let jump = (width / 2..width).find_map(|col| Some((col, jump_in(col, screens)?)));
    match jump {
        Some((col, places)) if has_view_stayed(col, screens) => places
            .into_iter()
            .flatten()
            .map(|row| (row, col..col + 1))
            .collect(),
        _ => Vec::new(),
    }
}

#[test]
fn a_thumb_is_misplaced_only_if_it_jumps_while_the_view_stays() {
    let view = |first: usize, thumb: Range<usize>| {
        let row = |row: usize| {
            format!(
                "item {}\x1b[80G{}\n",
                first + row,
                if thumb.contains(&row) { '█' } else { '│' }
            )
        };
        crate::terminal::frame_of(&(0..8).map(row).collect::<String>())
    };
    assert_eq!(
        misplaced_thumb(&view(50, 0..1), &view(49, 7..8)),
        [(0, 79..80), (7, 79..80)]
    );
    assert_eq!(misplaced_thumb(&view(50, 7..8), &view(49, 6..7)), []);
    assert_eq!(misplaced_thumb(&view(2, 1..8), &view(1, 0..7)), []);
    assert_eq!(misplaced_thumb(&view(1, 0..1), &view(50, 7..8)), []);
}
