//! Finding a frame of box-drawing characters by the text in its top border.

use std::ops::Range;

use super::search::cells_have_style;
use super::{Position, find};
use crate::spec::{BoxLook, Search, StyleMatcher};
use crate::terminal::{Attributes, Color, Frame};

const TOP_LEFT: &str = "┌┍┎┏╒╓╔╭";
const TOP_RIGHT: &str = "┐┑┒┓╕╖╗╮";
const BOTTOM_LEFT: &str = "└┕┖┗╘╙╚╰";
const BOTTOM_RIGHT: &str = "┘┙┚┛╛╜╝╯";
const LEFT_TEES: &str = "├┝┞┟┠┡┢┣╞╟╠";
const RIGHT_TEES: &str = "┤┥┦┧┨┩┪┫╡╢╣";
const TOP_TEES: &str = "┬┭┮┯┰┱┲┳╤╥╦";
const BOTTOM_TEES: &str = "┴┵┶┷┸┹┺┻╧╨╩";
const CROSSES: &str = "┼┽┾┿╀╁╂╃╄╅╆╇╈╉╊╋╪╫╬";
const UPRIGHTS: &str = "│┃║┆┇┊┋╎╏╽╿╵╷╹╻";
/// Beside the block elements, which [`is_side`] knows by their range.
const SCROLL_BAR_PARTS: &str = "▲▼△▽▴▾↑↓■◆●⋮#";
/// Frames that share a border have corners inside it, so the nearest corner may belong to another.
const CORNERS_TRIED: usize = 4;
const MAX_TITLES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BoxError {
    #[error("no box had that text in its top border")]
    Missing,
    #[error(
        "the box with that text in its top border was not whole; something may cover part of it"
    )]
    Broken,
    #[error("the box with that text in its top border did not have that style")]
    OtherLook,
    #[error("two boxes had that text in their top border")]
    Several,
}

/// The inside of a box, as indexes into a frame's rows and cells.
#[derive(Clone, PartialEq)]
pub struct Inside {
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

impl Inside {
    /// The top left corner of its border.
    pub fn corner(&self) -> Position {
        (self.rows.start - 1, self.cols.start - 1)
    }

    /// Whether the cell lies in it or on its border.
    pub fn covers(&self, (row, col): Position) -> bool {
        let (top, left) = self.corner();
        (top..=self.rows.end).contains(&row) && (left..=self.cols.end).contains(&col)
    }
    fn lies_within(&self, other: &Self) -> bool {
        let covers = |outer: &Range<usize>, inner: &Range<usize>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        covers(&other.rows, &self.rows) && covers(&other.cols, &self.cols)
    }
}

fn is_one_of(frame: &Frame, row: usize, col: usize, kinds: &[&str]) -> bool {
    let text = frame.rows[row].cell(col).0;
    !text.is_empty() && kinds.iter().any(|kind| kind.contains(text))
}

fn is_side(frame: &Frame, row: usize, col: usize) -> bool {
    let (text, style) = frame.rows[row].cell(col);
    let is_block = text.starts_with(|character| ('\u{2580}'..='\u{259f}').contains(&character));
    let is_filled_space = text == " "
        && (style.bg != Color::Default || style.attributes.contains(Attributes::INVERSE));
    is_block
        || is_filled_space
        || is_one_of(
            frame,
            row,
            col,
            &[UPRIGHTS, LEFT_TEES, RIGHT_TEES, CROSSES, SCROLL_BAR_PARTS],
        )
}

/// The box whose top corners are at `left` and `right` of row `top`.
fn close(frame: &Frame, top: usize, left: usize, right: usize) -> Option<Inside> {
    // A corner in between with a side below it means that these are the outer corners of two boxes.
    let starts_a_side = |col| {
        is_one_of(frame, top, col, &[TOP_LEFT, TOP_RIGHT])
            && is_one_of(frame, top + 1, col, &[UPRIGHTS])
    };
    if top + 1 == frame.rows.len() || (left + 1..right).any(starts_a_side) {
        return None;
    }
    for row in top + 1..frame.rows.len() {
        if is_one_of(
            frame,
            row,
            left,
            &[BOTTOM_LEFT, LEFT_TEES, BOTTOM_TEES, CROSSES],
        ) && is_one_of(
            frame,
            row,
            right,
            &[BOTTOM_RIGHT, RIGHT_TEES, BOTTOM_TEES, CROSSES],
        ) {
            return Some(Inside {
                rows: top + 1..row,
                cols: left + 1..right,
            });
        } else if !is_side(frame, row, left) || !is_side(frame, row, right) {
            return None;
        }
    }
    None
}

/// The smallest box whose top border holds these cells of row `top`.
fn around(frame: &Frame, top: usize, title: Range<usize>) -> Option<Inside> {
    // A border ends at the side of another box.
    let is_in_border = |col: &usize| {
        !is_one_of(frame, top, *col, &[UPRIGHTS])
            || top + 1 == frame.rows.len()
            || !is_side(frame, top + 1, *col)
    };
    let lefts = (0..title.start)
        .rev()
        .take_while(is_in_border)
        .filter(|&col| is_one_of(frame, top, col, &[TOP_LEFT, LEFT_TEES, TOP_TEES, CROSSES]));
    let rights = (title.end..frame.rows[top].len())
        .take_while(is_in_border)
        .filter(|&col| is_one_of(frame, top, col, &[TOP_RIGHT, RIGHT_TEES, TOP_TEES, CROSSES]));
    let rights: Vec<_> = rights.take(CORNERS_TRIED).collect();
    let boxes = lefts.take(CORNERS_TRIED).flat_map(|left| {
        rights
            .iter()
            .filter_map(move |&right| close(frame, top, left, right))
    });
    boxes.min_by_key(|inside| inside.rows.len() * inside.cols.len())
}

/// Whether a top corner stands to one side of these cells, with no side of a box in between.
fn is_in_a_top_border(frame: &Frame, cells: &[Position]) -> bool {
    let (Some(&(row, first)), Some(&(_, last))) = (cells.first(), cells.last()) else {
        return false;
    };
    let is_no_side = |col: &usize| !is_one_of(frame, row, *col, &[UPRIGHTS]);
    let mut leftwards = (0..first).rev().take_while(is_no_side);
    let mut rightwards = (last + 1..frame.rows[row].len()).take_while(is_no_side);
    let is_corner = |col: &usize| is_one_of(frame, row, *col, &[TOP_LEFT, TOP_RIGHT]);
    leftwards
        .find(is_corner)
        .is_some_and(|col| is_one_of(frame, row, col, &[TOP_LEFT]))
        || rightwards
            .find(is_corner)
            .is_some_and(|col| is_one_of(frame, row, col, &[TOP_RIGHT]))
}

/// Every whole box that has a top left corner of its own.
pub fn all(frame: &Frame) -> Vec<Inside> {
    let mut boxes = Vec::new();
    for top in frame.history_len()..frame.rows.len() {
        for left in
            (0..frame.rows[top].len()).filter(|&col| is_one_of(frame, top, col, &[TOP_LEFT]))
        {
            let rights = (left + 1..frame.rows[top].len())
                .filter(|&col| is_one_of(frame, top, col, &[TOP_RIGHT]));
            boxes.extend(
                rights
                    .take(CORNERS_TRIED)
                    .find_map(|right| close(frame, top, left, right)),
            );
        }
    }
    boxes
}

fn has_border(frame: &Frame, inside: &Inside, style: &StyleMatcher) -> bool {
    let ((top, left), bottom, right) = (inside.corner(), inside.rows.end, inside.cols.end);
    cells_have_style(
        frame,
        &[(top, left), (top, right), (bottom, left), (bottom, right)],
        style,
    )
}

pub fn titled(frame: &Frame, title: &str, look: Option<&BoxLook>) -> Result<Inside, BoxError> {
    let around_match = |cells: &Vec<(usize, usize)>| {
        around(
            frame,
            cells.first()?.0,
            cells.first()?.1..cells.last()?.1 + 1,
        )
    };
    let titles = find(frame, &Search::text(title), MAX_TITLES);
    let mut boxes = Vec::new();
    let mut has_other_look = false;
    for (cells, inside) in titles
        .iter()
        .filter_map(|cells| Some((cells, around_match(cells)?)))
    {
        if look.is_none_or(|look| {
            cells_have_style(frame, cells, &look.title) && has_border(frame, &inside, &look.border)
        }) {
            boxes.push(inside);
        } else {
            has_other_look = true;
        }
    }
    match boxes
        .iter()
        .find(|smallest| boxes.iter().all(|other| smallest.lies_within(other)))
    {
        Some(smallest) => Ok(smallest.clone()),
        None if boxes.is_empty() && has_other_look => Err(BoxError::OtherLook),
        None if boxes.is_empty() && titles.iter().any(|cells| is_in_a_top_border(frame, cells)) => {
            Err(BoxError::Broken)
        }
        None if boxes.is_empty() => Err(BoxError::Missing),
        None => Err(BoxError::Several),
    }
}
