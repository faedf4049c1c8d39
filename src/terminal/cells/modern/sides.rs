//! Side margins, between which text wraps and scrolls while the rest of the screen stands still.

use std::ops::Range;

use alacritty_terminal::index::{Column, Line};

use super::ModernCells;
use crate::terminal::cells::{Operation, Printing};

impl ModernCells {
    /// Moves the cursor to where a cluster of this width fits. Says whether that is before the right margin.
    pub(super) fn make_room_between(
        &mut self,
        sides: Range<u16>,
        width: u16,
        printing: Printing,
    ) -> bool {
        let is_inside = std::mem::take(&mut self.waits_at_side) || self.col < sides.end;
        let end = if is_inside {
            sides.end
        } else {
            self.size.width
        };
        if self.col + width <= end {
            return is_inside;
        } else if !printing.autowrap {
            self.col = end - width;
            return is_inside;
        }
        self.col = sides.start;
        self.apply_between(sides, Operation::LineFeed);
        true
    }

    /// Whether the margins have decided what the operation does.
    pub(super) fn apply_between(&mut self, sides: Range<u16>, operation: Operation) -> bool {
        if !matches!(operation, Operation::SetPen(_)) && std::mem::take(&mut self.waits_at_side) {
            self.col -= 1;
        }
        let (row, col, margins) = (self.row, self.col.min(self.size.width - 1), self.margins);
        let is_inside = sides.contains(&col);
        let (top, count) = match operation {
            Operation::LineFeed if row == margins.bottom => (margins.top, i32::from(is_inside)),
            Operation::ReverseLineFeed if row == margins.top => {
                (margins.top, -i32::from(is_inside))
            }
            Operation::ScrollUp(count) => (margins.top, count.into()),
            Operation::ScrollDown(count) => (margins.top, -i32::from(count)),
            Operation::InsertLines(count) | Operation::DeleteLines(count)
                if is_inside && margins.contains(row) =>
            {
                self.col = sides.start;
                let is_inserting = matches!(operation, Operation::InsertLines(_));
                (row, i32::from(count) * if is_inserting { -1 } else { 1 })
            }
            Operation::InsertLines(_) | Operation::DeleteLines(_) => return true,
            Operation::InsertCells(_) | Operation::DeleteCells(_) => return !is_inside,
            _ => return self.move_between(sides, operation),
        };
        self.scroll_between(sides, top, count);
        true
    }

    fn move_between(&mut self, sides: Range<u16>, operation: Operation) -> bool {
        let col = self.col.min(self.size.width - 1);
        match operation {
            Operation::LineFeed => self.row = (self.row + 1).min(self.size.height - 1),
            Operation::CarriageReturn if col >= sides.start => self.col = sides.start,
            Operation::Backward(count) if col >= sides.start => {
                self.col = col.saturating_sub(count).max(sides.start)
            }
            Operation::Forward(count) if col < sides.end => {
                self.col = col.saturating_add(count).min(sides.end - 1)
            }
            _ => return false,
        }
        true
    }

    /// Upwards, or downwards if `count` is negative.
    fn scroll_between(&mut self, sides: Range<u16>, top: u16, count: i32) {
        if count == 0 {
            return;
        }
        let (cursor_row, region) = (self.row, top..=self.margins.bottom);
        let cols = Column(sides.start.into())..Column(sides.end.into());
        let mut rows: Vec<_> = region.clone().collect();
        if count < 0 {
            rows.reverse();
        }
        for &row in &rows {
            self.row = row;
            self.unwrap_row();
            self.separate_at(sides.start);
            self.separate_at(sides.end);
        }
        for row in rows {
            self.row = row;
            let source = i32::from(row) + count;
            if u16::try_from(source).is_ok_and(|source| region.contains(&source)) {
                let moved = self.grid[Line(source)][cols.clone()].to_vec();
                self.cells(sides.clone()).clone_from_slice(&moved);
            } else {
                self.erase(sides.clone());
            }
        }
        self.row = cursor_row;
    }
}
