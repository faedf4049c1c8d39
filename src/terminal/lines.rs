//! Following lines as they scroll. [`Lines`] gives each row a [`LineId`] that moves with its text.

use std::collections::VecDeque;

use super::HISTORY_ROWS;
use super::cells::Margins;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct LineId(u64);

#[derive(Default)]
pub struct Lines {
    screen: Vec<LineId>,
    history: VecDeque<LineId>,
    /// The main screen's, while the alternate one is shown.
    hidden_main: Option<Vec<LineId>>,
    issued: u64,
}

impl Lines {
    pub fn new(height: u16) -> Self {
        let mut lines = Self::default();
        lines.renumber(height, HISTORY_ROWS);
        lines
    }

    fn issue(&mut self, count: usize) -> Vec<LineId> {
        let first = self.issued;
        self.issued += count as u64;
        (first..self.issued).map(LineId).collect()
    }

    /// After a resize, no line is known to be where it was.
    pub fn renumber(&mut self, height: u16, history_rows: usize) {
        self.history = self.issue(history_rows).into();
        self.screen = self.issue(height.into());
        if self.hidden_main.is_some() {
            self.hidden_main = Some(self.issue(height.into()));
        }
    }

    /// Moves the rows within `margins` up, and gives the ones that left.
    pub fn remove_top(&mut self, margins: Margins, count: u16) -> Vec<LineId> {
        let (top, end) = (usize::from(margins.top), usize::from(margins.bottom) + 1);
        let count = usize::from(count).min(end - top);
        let new = self.issue(count);
        self.screen.splice(end..end, new);
        self.screen.drain(top..top + count).collect()
    }

    pub fn scroll_up(&mut self, margins: Margins, count: u16) {
        let gone = self.remove_top(margins, count);
        if margins.top == 0 && self.hidden_main.is_none() {
            self.history.extend(gone);
            self.history
                .drain(..self.history.len().saturating_sub(HISTORY_ROWS));
        }
    }

    pub fn scroll_down(&mut self, margins: Margins, count: u16) {
        let (top, end) = (usize::from(margins.top), usize::from(margins.bottom) + 1);
        let count = usize::from(count).min(end - top);
        let new = self.issue(count);
        self.screen.drain(end - count..end);
        self.screen.splice(top..top, new);
    }

    pub fn enter_alternate_screen(&mut self) {
        let alternate = self.issue(self.screen.len());
        self.hidden_main = Some(std::mem::replace(&mut self.screen, alternate));
    }

    pub fn leave_alternate_screen(&mut self) {
        if let Some(main) = self.hidden_main.take() {
            self.screen = main;
        }
    }

    /// For a frame of this many rows, history included.
    pub fn ids(&self, rows: usize) -> Vec<LineId> {
        let all = self.history.iter().chain(&self.screen);
        all.skip((self.history.len() + self.screen.len()).saturating_sub(rows))
            .copied()
            .collect()
    }
}
