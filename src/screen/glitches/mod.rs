//! What is wrong with a screen, by the screen itself or by its repaint. In any doubt, nothing is.

mod frames;
mod scroll_bars;
mod stale;

use std::ops::Range;

use super::differences::Cells;
use super::looks::visible_style;
use crate::terminal::{Frame, Row, Style};
pub use frames::{NARROW, are_closed_in, broken_frames, is_plainly_odd};
pub use stale::stale_cells;

/// A right screen and a wrong one, with the cells that show it.
#[derive(Clone, Debug)]
pub struct Pair {
    pub frames: [Frame; 2],
    pub names: [&'static str; 2],
    pub marks: Vec<Cells>,
}

fn look_of(row: &Row, col: usize) -> Style {
    visible_style(row.cell(col))
}

fn span_where(width: u16, differs: impl Fn(&usize) -> bool) -> Option<Range<usize>> {
    let mut cols = (0..width.into()).filter(differs);
    let first = cols.next()?;
    Some(first..cols.next_back().unwrap_or(first) + 1)
}

/// For each row, from the first cell that differs in text or style to the last.
pub fn differing_cells(one: &Frame, other: &Frame) -> Vec<Cells> {
    let rows = one.screen().iter().zip(other.screen()).enumerate();
    let span = |ours: &Row, theirs: &Row| {
        span_where(one.size.width, |col| {
            (ours.cell(*col).0, look_of(ours, *col)) != (theirs.cell(*col).0, look_of(theirs, *col))
        })
    };
    rows.filter_map(|(row, (ours, theirs))| Some((row, span(ours, theirs)?)))
        .collect()
}

/// Terminals and programs give these different widths.
fn is_disputed(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{1f000}'..)
}
