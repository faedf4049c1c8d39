//! What a program showed at one moment, as it was and with its masks.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::screen::Masks;
use crate::spec::Area;
use crate::terminal::{Frame, Row};

/// Enough to fill the screen again when long paths have been replaced by their labels.
const ROWS_ABOVE: usize = 12;

pub struct Shot {
    pub raw: Rc<Frame>,
    /// The rows that have just scrolled off, if the screen is full.
    above: Vec<Row>,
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
        let history = &frame.rows[..frame.history_len()];
        let is_full = frame.cursor.row + 1 == frame.screen().len();
        let above = if is_full {
            history[history.len().saturating_sub(ROWS_ABOVE)..].into()
        } else {
            Vec::new()
        };
        let raw = if history.is_empty() {
            frame.clone()
        } else {
            frame.without_history().into()
        };
        Self {
            raw,
            above,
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
        if self.above.is_empty() {
            return self.masks.view(&self.raw, &Area::SCREEN).into();
        }
        let mut taller = self.raw.without_history();
        taller.rows.splice(..0, self.above.iter().cloned());
        let rows = self.masks.view(&taller, &Area::WITH_HISTORY);
        rows[rows.len().saturating_sub(self.raw.rows.len())..].into()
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
