//! Telling text that has gone from text that a box has been drawn over.

use super::boxes::{self, Inside};
use super::{Position, Window, find};
use crate::spec::Matcher;
use crate::spec::{Area, Search};
use crate::terminal::Frame;

fn text_at(frame: &Frame, (row, col): Position) -> &str {
    frame.rows[row].cell(col).0
}

fn drawn_cells(frame: &Frame) -> impl Iterator<Item = Position> {
    let cells = (frame.history_len()..frame.rows.len())
        .flat_map(|row| (0..frame.rows[row].len()).map(move |col| (row, col)));
    cells.filter(|&cell| text_at(frame, cell) != " ")
}

/// The boxes of `now` that `before` did not have, and that lie over this cell.
fn new_boxes_over(cell: Position, before: &Frame, now: &Frame) -> Vec<Inside> {
    let mut found = boxes::all(now);
    found.retain(|inside| {
        inside.covers(cell) && text_at(before, inside.corner()) != text_at(now, inside.corner())
    });
    found
}

fn are_comparable(before: &Frame, now: &Frame) -> bool {
    before.size == now.size && before.rows.len() == now.rows.len()
}

/// Whether `now` has nothing that `before` had not, as in the middle of a repaint.
pub fn is_only_erased(before: &Frame, now: &Frame) -> bool {
    now.is_blank()
        || (are_comparable(before, now)
            && drawn_cells(now).all(|cell| text_at(now, cell) == text_at(before, cell)))
}

/// Whether a match of one of the matcher's texts lies under a pop-up.
pub fn is_covered(matcher: &Matcher, before: &Frame, now: &Frame) -> bool {
    matcher.parts().iter().any(|part| match part {
        Matcher::Content(search) => is_under_popup(search, before, now),
        Matcher::Lines(lines, ..) => lines.iter().any(|line| is_under_popup(line, before, now)),
        _ => false,
    })
}

/// Whether a match of `before` now lies under a pop-up: a new box that hides other text too, and leaves some.
fn is_under_popup(search: &Search, before: &Frame, now: &Frame) -> bool {
    if !are_comparable(before, now) {
        return false;
    }
    let is_hidden = |cells: &Vec<Position>| {
        let Some(&first) = cells.first() else {
            return false;
        };
        // A dialog that gives way to the next one has taken its text along.
        let has_closed = |old: &Inside| {
            old.covers(first) && text_at(now, old.corner()) != text_at(before, old.corner())
        };
        let is_popup = |new: &Inside| {
            let hides_more = drawn_cells(before).any(|cell| cell.0 != first.0 && new.covers(cell));
            let leaves_some = drawn_cells(before)
                .any(|cell| !new.covers(cell) && text_at(now, cell) == text_at(before, cell));
            hides_more && leaves_some
        };
        new_boxes_over(first, before, now).iter().any(is_popup)
            && !boxes::all(before).iter().any(has_closed)
    };
    find(before, search, 1).iter().any(is_hidden)
}

/// What has taken the place of the box that `area` had in `before`.
#[derive(Debug, PartialEq)]
pub enum InPlaceOfBox {
    Nothing,
    NewBox,
    OtherText,
}

pub fn in_place_of_box(area: &Area, before: &Frame, now: &Frame) -> InPlaceOfBox {
    let whole_box = Area {
        box_title: area.box_title.clone(),
        ..Area::SCREEN
    };
    let Window { rows, cols, .. } = Window::new(before, &whole_box);
    if rows.is_empty() || !are_comparable(before, now) {
        return InPlaceOfBox::OtherText;
    }
    let old = Inside { rows, cols };
    if !new_boxes_over(old.corner(), before, now).is_empty() {
        InPlaceOfBox::NewBox
    } else if drawn_cells(now).any(|cell| old.covers(cell)) {
        InPlaceOfBox::OtherText
    } else {
        InPlaceOfBox::Nothing
    }
}
