//! What a program showed at one moment, as it was and with its masks.

use std::cell::OnceCell;
use std::rc::Rc;

use unicode_width::UnicodeWidthStr;

use crate::screen::Masks;
use crate::screen::looks::is_border;
use crate::spec::Area;
use crate::terminal::{Frame, Row};

pub struct Shot {
    pub raw: Rc<Frame>,
    masks: Rc<Masks>,
    view: OnceCell<Frame>,
    pub exit: Option<u32>,
    pub has_crashed: bool,
    /// The input was a step of the user's, and did not pass.
    pub has_step_failed: bool,
    /// Stands for the screen that the search takes it for.
    pub screen: Option<u64>,
}

impl Shot {
    pub fn new(frame: &Rc<Frame>, masks: Rc<Masks>) -> Self {
        let raw = if frame.history_len() == 0 {
            frame.clone()
        } else {
            frame.without_history().into()
        };
        Self {
            raw,
            masks,
            view: OnceCell::new(),
            exit: None,
            has_crashed: false,
            has_step_failed: false,
            screen: None,
        }
    }

    /// As if the program had printed each mask's label, so that it does not matter how many rows the hidden text took.
    pub fn view(&self) -> &Frame {
        self.view.get_or_init(|| {
            let raw = &*self.raw;
            let mut view = Frame {
                rows: self.masked_rows(),
                title: self.masks.apply_to_text(&raw.title),
                images: self.masks.images_of(raw, &Area::SCREEN),
                ..raw.without_history()
            };
            view.cursor.row = self.cursor_row_in(&view.rows);
            view.rows.resize(raw.rows.len(), Row::default());
            (view.clipboard, view.notification, view.links) = Default::default();
            if view.rows[view.cursor.row].text() != raw.rows[raw.cursor.row].text() {
                view.cursor.col = 0;
            }
            view
        })
    }

    fn masked_rows(&self) -> Vec<Row> {
        self.masks.view(&self.raw, &Area::SCREEN).into()
    }

    /// Some hidden text takes more rows than its label.
    pub fn has_wrapped_what_is_hidden(&self) -> bool {
        self.masked_rows().len() < self.raw.rows.len()
    }

    /// The cursor is in a line that has just reached the right edge.
    pub fn has_filled_a_row_since(&self, earlier: &Self) -> bool {
        let Frame {
            rows, cursor, size, ..
        } = &*self.raw;
        // A wide character may not have fitted into the last column.
        let is_full = |row: &Row| {
            row.text().width() + 1 >= usize::from(size.width) && !row.text().ends_with(is_border)
        };
        let own_rows = &rows[cursor.row.saturating_sub(1)..=cursor.row];
        let is_new = |row: &Row| {
            earlier
                .raw
                .rows
                .iter()
                .all(|other| other.text() != row.text())
        };
        cursor.visible && own_rows.iter().any(|row| is_full(row) && is_new(row))
    }

    pub fn only_adds_to(&self, earlier: &Self) -> bool {
        let finished = &earlier.raw.rows[..earlier.raw.cursor.row];
        self.raw.cursor.row >= finished.len() && self.raw.rows.starts_with(finished)
    }

    pub fn may_have_scrolled(&self) -> bool {
        let Frame { rows, cursor, .. } = &*self.raw;
        // The cursor may have gone up again since.
        let mut lowest = rows.iter().rev().take(rows.len() / 4);
        cursor.row + 1 == rows.len() || lowest.any(|row| !row.text().is_empty())
    }

    /// It moves with the rows below it.
    fn cursor_row_in(&self, masked: &[Row]) -> usize {
        let raw = &*self.raw;
        let below = &raw.rows[raw.cursor.row + 1..];
        let is_followed_by_them = |row: &usize| {
            let texts = masked[row + 1..].iter().map(Row::text);
            *row < raw.rows.len() && texts.eq(below.iter().map(Row::text))
        };
        masked
            .len()
            .checked_sub(below.len() + 1)
            .filter(is_followed_by_them)
            .unwrap_or(raw.cursor.row)
    }
}
