//! Reading a frame as a spec asks: searching it, hiding parts of it, and writing it as text. No I/O.
//!
//! A [`Window`] is the part of one frame that a spec's `Area` names. [`find`] and [`holds`] search it as it was drawn;
//! [`Masks`] hide what varies or is secret, for snapshots and evidence.

mod boxes;
pub mod covering;
pub mod differences;
pub mod echo;
pub mod glitches;
pub mod guessing;
pub mod images;
pub mod input_line;
pub mod lines;
pub mod looks;
mod masks;
pub mod near;
pub mod novelty;
mod placeholders;
mod render;
mod search;
mod secrets;
#[cfg(test)]
mod tests;
pub mod words;

use std::ops::Range;

use crate::spec::{Area, Matcher, Rows, index_of};
use crate::terminal::Frame;
pub use boxes::BoxError;
pub use masks::Masks;
pub use novelty::find_new;
pub use render::{STYLES_HEADING, composed, plain_text};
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
    /// Empty if the area's box is not on the screen.
    pub fn new(frame: &Frame, area: &Area) -> Self {
        Self::locate(frame, area).unwrap_or(Self {
            rows: 0..0,
            cols: 0..0,
            full_width: false,
        })
    }

    pub fn locate(frame: &Frame, area: &Area) -> Result<Self, BoxError> {
        let width = usize::from(frame.size.width);
        let top = if area.scrollback {
            0
        } else {
            frame.history_len()
        };
        let whole = match &area.box_title {
            Some(title) => boxes::titled(frame, title, area.box_look.as_deref())?,
            None => boxes::Inside {
                rows: top..frame.rows.len(),
                cols: 0..width,
            },
        };
        let part = |whole: Range<usize>, span: Option<(i32, i32)>| {
            let (first, last) = span.unwrap_or((1, -1));
            let clamp = |index: i64| whole.start + index.clamp(0, whole.len() as i64) as usize;
            let start = clamp(index_of(first, whole.len()));
            start..clamp(index_of(last, whole.len()) + 1).max(start)
        };
        let cursor = frame.history_len() + frame.cursor.row;
        let rows = match area.rows {
            Rows::Cursor if whole.rows.contains(&cursor) => cursor..cursor + 1,
            Rows::Cursor => cursor..cursor,
            Rows::All | Rows::Between(..) => part(whole.rows, area.rows.span()),
        };
        let cols = part(whole.cols, area.cols);
        Ok(Self {
            full_width: cols.len() == width,
            rows,
            cols,
        })
    }

    fn continues(&self, frame: &Frame, row: usize) -> bool {
        self.full_width && frame.rows[row].wrapped && row + 1 < self.rows.end
    }

    /// The columns of `row` that hold anything.
    fn used_cols(&self, frame: &Frame, row: usize) -> Range<usize> {
        self.cols.start..self.cols.end.min(frame.rows[row].len())
    }
}

/// Why the box of the matcher's region is not on the screen.
pub fn missing_box(matcher: &Matcher, frame: &Frame) -> Option<BoxError> {
    matcher
        .parts()
        .iter()
        .find_map(|part| Window::locate(frame, part.area()?).err())
}

/// As far as one frame can tell: it takes every match for new, and knows nothing of the output.
pub fn holds(matcher: &Matcher, frame: &Frame) -> bool {
    match matcher {
        Matcher::Lines(lines, area, fit) => search::has_lines(frame, lines, area, *fit),
        Matcher::Notification(text) => composed(&frame.notification).contains(&*composed(text)),
        Matcher::Image(image) => images::are_there(image, frame, None),
        Matcher::All(parts) => parts.iter().all(|part| holds(part, frame)),
        Matcher::Clipboard(text) => composed(&frame.clipboard).contains(&*composed(text)),
        Matcher::Output(..) | Matcher::Bell(_) => false,
        Matcher::Content(search) => match search.count {
            Some(count) => {
                missing_box(matcher, frame).is_none()
                    && find(frame, search, count + 1).len() == count
            }
            None => !find(frame, search, 1).is_empty(),
        },
        Matcher::Title(title) => composed(&frame.title).contains(&*composed(title)),
        Matcher::Cursor(cursor) => {
            let at = |wanted: Option<i32>, length: u16, actual: usize| {
                wanted.is_none_or(|wanted| index_of(wanted, length.into()) == actual as i64)
            };
            at(cursor.row, frame.size.height, frame.cursor.row)
                && at(cursor.col, frame.size.width, frame.cursor.col)
                && cursor.shape.is_none_or(|shape| shape == frame.cursor.shape)
                && cursor
                    .visible
                    .is_none_or(|visible| visible == frame.cursor.visible)
        }
    }
}
