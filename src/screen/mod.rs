//! Reading a frame as a spec asks: searching it, hiding parts of it, and writing it as text. No I/O.
//!
//! A [`Window`] is the part of one frame that a spec's `Area` names. [`find`] and [`holds`] search it as it was drawn;
//! [`Masks`] hide what varies or is secret, for snapshots and evidence.

mod masks;
mod placeholders;
mod render;
mod search;
mod secrets;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::spec::{Area, Matcher, Rows, index_of};
use crate::terminal::Frame;
pub use masks::Masks;
pub use render::{composed, plain_text};
pub use search::{Position, find};

/// An [`Area`] of one frame, as indexes into its rows and cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
    /// Only then does a wrapped row go on in the next one.
    full_width: bool,
}

impl Window {
    pub fn new(frame: &Frame, area: Area) -> Self {
        let span = |(first, last), length: usize| {
            let clamp = |index: i64| index.clamp(0, length as i64) as usize;
            let start = clamp(index_of(first, length));
            start..clamp(index_of(last, length) + 1).max(start)
        };
        let top = if area.scrollback { 0 } else { frame.history_len() };
        let cursor = frame.history_len() + frame.cursor.row;
        let rows = match area.rows {
            Rows::All => top..frame.rows.len(),
            Rows::Cursor => cursor..cursor + 1,
            Rows::Between(first, last) => {
                let rows = span((first, last), frame.rows.len() - top);
                top + rows.start..top + rows.end
            }
        };
        let width = frame.size.width.into();
        let cols = area.cols.map_or(0..width, |cols| span(cols, width));
        Self { full_width: cols.len() == width, rows, cols }
    }

    fn continues(&self, frame: &Frame, row: usize) -> bool {
        self.full_width && frame.rows[row].wrapped && row + 1 < self.rows.end
    }

    /// The columns of `row` that hold anything.
    fn used_cols(&self, frame: &Frame, row: usize) -> Range<usize> {
        self.cols.start..self.cols.end.min(frame.rows[row].len())
    }
}

pub fn holds(matcher: &Matcher, frame: &Frame) -> bool {
    match matcher {
        Matcher::Content(search) => match search.count {
            Some(count) => find(frame, search, count + 1).len() == count,
            None => !find(frame, search, 1).is_empty(),
        },
        Matcher::Title(title) => composed(&frame.title).contains(&*composed(title)),
        Matcher::Cursor(cursor) => {
            let at = |wanted: Option<i32>, length: u16, actual: usize| {
                wanted.is_none_or(|wanted| index_of(wanted, length.into()) == actual as i64)
            };
            at(cursor.row, frame.size.height, frame.cursor.row)
                && at(cursor.col, frame.size.width, frame.cursor.col)
                && cursor.visible.is_none_or(|visible| visible == frame.cursor.visible)
        }
    }
}
