//! The cells of the `modern` terminal: grids of `alacritty_terminal`, which scroll, keep the history and rewrap. Each
//! cell holds one grapheme cluster.

mod clusters;
mod convert;
mod sides;

use std::ops::Range;

use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};

use super::{Cells, Extent, Margins, Operation, Printing, Scrolling};
use crate::terminal::images::Tile;
use crate::terminal::{Color, History, Row, Size};
use clusters::Joined;

const WIDE_PARTS: Flags = Flags::WIDE_CHAR
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER);

pub struct ModernCells {
    grid: Grid<Cell>,
    /// The main screen, while `grid` is the alternate one.
    hidden_main: Option<Grid<Cell>>,
    /// The alternate screen as it was left.
    hidden_alternate: Option<Grid<Cell>>,
    history: History,
    size: Size,
    margins: Margins,
    sides: Option<Range<u16>>,
    /// A wrap is pending at the right margin, which `col` is just past.
    waits_at_side: bool,
    scrolling: Scrolling,
    pen: Cell,
    /// Until then, no change can cut one in two.
    has_had_wide_character: bool,
    /// The cells to the right of this many are all blank, so a frame need not look at them.
    used_width: u16,
    row: u16,
    /// Equals the width while a wrap is pending.
    col: u16,
}

fn new_grid(size: Size, history_rows: usize) -> Grid<Cell> {
    Grid::new(size.height.into(), size.width.into(), history_rows)
}

/// The grid cannot rewrap them into one column.
fn blank_wide_characters(grid: &mut Grid<Cell>) {
    for line in grid.topmost_line().0..=grid.bottommost_line().0 {
        for cell in grid[Line(line)][..]
            .iter_mut()
            .filter(|cell| cell.flags.intersects(WIDE_PARTS))
        {
            *cell = Cell {
                flags: cell.flags & Flags::WRAPLINE,
                ..Cell::from(cell.bg)
            };
        }
    }
}

fn lines(rows: Range<u16>) -> Range<Line> {
    Line(rows.start.into())..Line(rows.end.into())
}

impl ModernCells {
    pub fn new(size: Size, history: History) -> Self {
        let grid = new_grid(size, history.rows());
        Self {
            grid,
            hidden_main: None,
            hidden_alternate: None,
            sides: None,
            waits_at_side: false,
            scrolling: Scrolling::default(),
            history,
            size,
            margins: Margins::of(size),
            pen: Cell::default(),
            has_had_wide_character: false,
            used_width: 0,
            row: 0,
            col: 0,
        }
    }

    fn cells(&mut self, cols: Range<u16>) -> &mut [Cell] {
        &mut self.grid[Line(self.row.into())][Column(cols.start.into())..Column(cols.end.into())]
    }

    fn cell(&self, col: u16) -> &Cell {
        &self.grid[Line(self.row.into())][Column(col.into())]
    }

    fn cell_mut(&mut self, col: u16) -> &mut Cell {
        self.used_width = self.used_width.max(col + 1);
        &mut self.cells(col..col + 1)[0]
    }

    /// Blanks a wide character that a change on one side of `col` would cut in two.
    fn separate_at(&mut self, col: u16) {
        if col > 0
            && col < self.size.width
            && self.cell(col).flags.contains(Flags::WIDE_CHAR_SPACER)
        {
            for half in self.cells(col - 1..col + 1) {
                *half = Cell {
                    flags: half.flags & Flags::WRAPLINE,
                    ..Cell::from(half.bg)
                };
            }
        }
    }

    /// Fills the next cells with the pen, moves past them, and gives them. They must fit.
    fn take_cells(&mut self, count: u16) -> &mut [Cell] {
        let cols = self.col..self.col + count;
        self.col = cols.end;
        self.used_width = self.used_width.max(cols.end);
        if self.has_had_wide_character {
            self.separate_at(cols.start);
            self.separate_at(cols.end);
        }
        let cells = &mut self.grid[Line(self.row.into())]
            [Column(cols.start.into())..Column(cols.end.into())];
        for cell in cells.iter_mut() {
            cell.fg = self.pen.fg;
            cell.bg = self.pen.bg;
            cell.flags = self.pen.flags | (cell.flags & Flags::WRAPLINE);
            cell.extra.clone_from(&self.pen.extra);
        }
        cells
    }

    fn wrap(&mut self) {
        let last = self.size.width - 1;
        if self.col == last {
            // A wide character did not fit, and the gap is no part of the line.
            self.erase(last..last + 1);
            *self.cell_mut(last) = Cell {
                flags: Flags::LEADING_WIDE_CHAR_SPACER,
                ..Cell::default()
            };
        }
        self.cell_mut(last).flags.insert(Flags::WRAPLINE);
        self.col = 0;
        // As in tmux, a row that a wrap brings in has the default background.
        let background = std::mem::replace(&mut self.grid.cursor.template.bg, Cell::default().bg);
        self.line_feed();
        self.grid.cursor.template.bg = background;
    }

    /// Makes room for a cluster, and gives its first cell. `None` if it is dropped.
    fn place(&mut self, width: u16, printing: Printing) -> Option<&mut Cell> {
        if width > self.size.width {
            return None;
        }
        let sides = self.sides.clone();
        let is_between = sides.is_some_and(|sides| self.make_room_between(sides, width, printing));
        if self.col + width > self.size.width {
            match (printing.autowrap, width) {
                (true, _) => self.wrap(),
                (false, 1) => self.col = self.size.width - 1,
                (false, _) => return None,
            }
        } else if printing.insert {
            self.insert_cells(width);
        }
        let col = self.col;
        self.has_had_wide_character |= width > 1;
        if let [left, right] = self.take_cells(width) {
            left.flags.insert(Flags::WIDE_CHAR);
            right.flags.insert(Flags::WIDE_CHAR_SPACER);
            right.c = ' ';
        }
        if !printing.autowrap {
            self.col = self.col.min(self.size.width - 1);
        }
        self.waits_at_side = is_between && self.col == self.right_end();
        Some(self.cell_mut(col))
    }

    /// The first column of the cluster that ends at the cursor.
    fn previous_cluster(&self) -> Option<u16> {
        let col = self.col.checked_sub(1)?;
        if self.cell(col).flags.contains(Flags::WIDE_CHAR_SPACER) {
            col.checked_sub(1)
        } else {
            Some(col)
        }
    }

    /// Draws the narrow cluster at `col` again on two cells, which may be on the next row.
    fn widen(&mut self, col: u16, printing: Printing) {
        if self.size.width < 2 || (col + 2 > self.size.width && !printing.autowrap) {
            return;
        }
        if printing.insert {
            self.insert_cells(1);
        }
        let cluster = self.cell(col).clone();
        self.col = col;
        if let Some(cell) = self.place(
            2,
            Printing {
                insert: false,
                ..printing
            },
        ) {
            *cell = Cell {
                flags: (cluster.flags - Flags::WRAPLINE) | Flags::WIDE_CHAR,
                ..cluster
            };
        }
    }

    fn erase(&mut self, cols: Range<u16>) {
        if cols.is_empty() {
            return;
        }
        self.separate_at(cols.start);
        self.separate_at(cols.end);
        let blank = Cell::from(self.pen.bg);
        self.cells(cols).fill(blank);
    }

    /// Cells are about to move along the row, which ends its link to the next.
    fn unwrap_row(&mut self) {
        self.cell_mut(self.size.width - 1)
            .flags
            .remove(Flags::WRAPLINE | Flags::LEADING_WIDE_CHAR_SPACER);
    }

    fn right_end(&self) -> u16 {
        self.sides
            .as_ref()
            .map_or(self.size.width, |sides| sides.end)
    }

    fn put_tiles(&mut self, first: Tile, count: u16) {
        let cols = self.col..self.size.width.min(self.col + count);
        self.erase(cols.clone());
        let mut tile = first;
        for col in cols {
            let ([mark, digits @ ..], cell) = (tile.characters(), self.cell_mut(col));
            cell.c = mark;
            digits
                .into_iter()
                .for_each(|digit| cell.push_zerowidth(digit));
            tile.col += 1;
        }
    }

    fn enter_alternate_screen(&mut self, grid: Option<Grid<Cell>>) {
        self.store_cursor();
        let grid = grid.unwrap_or_else(|| new_grid(self.size, 0));
        self.hidden_main = Some(std::mem::replace(&mut self.grid, grid));
        self.load_cursor();
    }

    fn insert_cells(&mut self, count: u16) {
        let (col, width) = (self.col, self.right_end());
        let count = count.min(width.saturating_sub(col));
        if count > 0 {
            self.unwrap_row();
            self.separate_at(col);
            self.erase(width - count..width);
            self.cells(col..width).rotate_right(count.into());
        }
    }

    fn delete_cells(&mut self, count: u16) {
        let (col, width) = (self.col, self.right_end());
        let count = count.min(width.saturating_sub(col));
        if count > 0 {
            self.unwrap_row();
            self.separate_at(width);
            self.erase(col..col + count);
            self.cells(col..width).rotate_left(count.into());
        }
    }

    fn scroll_up(&mut self, top: u16, count: u16) {
        let rows = top..self.margins.bottom + 1;
        self.grid
            .scroll_up(&lines(rows.clone()), rows.len().min(count.into()));
    }

    fn scroll_down(&mut self, top: u16, count: u16) {
        let rows = top..self.margins.bottom + 1;
        self.grid
            .scroll_down(&lines(rows.clone()), rows.len().min(count.into()));
    }

    fn delete_lines(&mut self, count: u16) {
        if self.row > 0 {
            return self.scroll_up(self.row, count);
        }
        // The grid would put rows that leave the top into the history, and deleted ones do not belong there.
        let end = self.margins.bottom + 1;
        let count = count.min(end);
        for row in count..end {
            self.grid[Line((row - count).into())] = self.grid[Line(row.into())].clone();
        }
        self.erase_rows(end - count..end);
    }

    fn erase_rows(&mut self, rows: Range<u16>) {
        if !rows.is_empty() {
            self.grid.reset_region(lines(rows));
        }
    }

    fn line_feed(&mut self) {
        if self.row == self.margins.bottom {
            self.scrolling.add(1);
            self.scroll_up(self.margins.top, 1);
        } else {
            self.row = (self.row + 1).min(self.size.height - 1);
        }
    }

    /// A row that is erased whole no longer continues the one above. The exception is how line editors make a full row
    /// wrap at once: they print a space, and erase that.
    fn part_from_row_above(&mut self) {
        let (above, width) = (Line(i32::from(self.row) - 1), usize::from(self.size.width));
        if above < self.grid.topmost_line()
            || !self.grid[above][Column(width - 1)]
                .flags
                .contains(Flags::WRAPLINE)
        {
            return;
        }
        let is_blank = |line: Line, first: usize| {
            (first..width).all(|col| self.grid[line][Column(col)].c == ' ')
        };
        if !is_blank(Line(self.row.into()), 0) || is_blank(above, width.saturating_sub(2)) {
            self.grid[above][Column(width - 1)]
                .flags
                .remove(Flags::WRAPLINE);
        }
    }

    fn erase_line(&mut self, extent: Extent) {
        let width = self.size.width;
        if matches!((extent, self.col), (Extent::Whole, _) | (Extent::ToEnd, 0)) {
            self.part_from_row_above();
        }
        match extent {
            Extent::ToEnd => self.erase(self.col..width),
            Extent::FromStart => self.erase(0..width.min(self.col + 1)),
            Extent::Whole => self.erase_rows(self.row..self.row + 1),
        }
    }

    fn erase_screen(&mut self, extent: Extent) {
        self.erase_line(extent);
        self.erase_rows(match extent {
            Extent::ToEnd => self.row + 1..self.size.height,
            Extent::FromStart => 0..self.row,
            Extent::Whole => 0..self.size.height,
        });
    }

    /// The grid moves its own cursor along with the text when it is resized.
    fn store_cursor(&mut self) {
        self.grid.cursor.point.line = Line(self.row.into());
        self.grid.cursor.point.column = Column(self.col.min(self.size.width - 1).into());
        self.grid.cursor.input_needs_wrap = self.col == self.size.width;
    }

    fn load_cursor(&mut self) {
        let cursor = &mut self.grid.cursor;
        cursor.template.bg = self.pen.bg;
        self.row = cursor
            .point
            .line
            .0
            .clamp(0, i32::from(self.size.height) - 1) as u16;
        self.col = (cursor.point.column.0 as u16 + u16::from(cursor.input_needs_wrap))
            .min(self.size.width);
    }
}

impl Cells for ModernCells {
    fn print_plain(&mut self, text: &str) {
        if self.sides.is_some() {
            return text
                .chars()
                .for_each(|each| self.print(each, Printing::USUAL));
        }
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            if self.col == self.size.width {
                self.wrap();
            }
            let (fitting, later) =
                rest.split_at(rest.len().min((self.size.width - self.col).into()));
            for (cell, &byte) in self
                .take_cells(fitting.len() as u16)
                .iter_mut()
                .zip(fitting)
            {
                cell.c = byte.into();
            }
            rest = later;
        }
    }

    fn print(&mut self, character: char, printing: Printing) {
        let Some(width) = clusters::width_of(character) else {
            return;
        };
        if let Some(col) = self.previous_cluster() {
            match clusters::join(self.cell_mut(col), character, width) {
                Joined::No => {}
                Joined::Yes => return,
                Joined::AndNeedsSecondCell => return self.widen(col, printing),
            }
        }
        if width > 0
            && let Some(cell) = self.place(width, printing)
        {
            cell.c = character;
        }
    }

    fn apply(&mut self, operation: Operation) {
        if let Some(sides) = self.sides.clone()
            && self.apply_between(sides, operation)
        {
            return;
        }
        let (last_row, last_col) = (self.size.height - 1, self.size.width - 1);
        match operation {
            Operation::MoveTo(row, col) => {
                (self.row, self.col) = (row.min(last_row), col.min(last_col))
            }
            Operation::MoveToRow(row) => self.row = row.min(last_row),
            Operation::MoveToColumn(col) => self.col = col.min(last_col),
            Operation::Forward(count) => self.col = self.col.saturating_add(count).min(last_col),
            Operation::Backward(count) => self.col = self.col.min(last_col).saturating_sub(count),
            Operation::CarriageReturn => self.col = 0,
            Operation::LineFeed => self.line_feed(),
            Operation::ReverseLineFeed if self.row == self.margins.top => {
                self.scrolling.add(-1);
                self.scroll_down(self.row, 1)
            }
            Operation::ReverseLineFeed => self.row = self.row.saturating_sub(1),
            Operation::InsertCells(count) => self.insert_cells(count),
            Operation::DeleteCells(count) => self.delete_cells(count),
            Operation::EraseCells(count) => {
                self.erase(self.col..self.size.width.min(self.col.saturating_add(count)))
            }
            Operation::InsertLines(_) | Operation::DeleteLines(_)
                if !self.margins.contains(self.row) => {}
            Operation::InsertLines(count) => self.scroll_down(self.row, count),
            Operation::DeleteLines(count) => self.delete_lines(count),
            Operation::ScrollUp(count) => {
                self.scrolling.add(count.into());
                self.scroll_up(self.margins.top, count)
            }
            Operation::ScrollDown(count) => {
                self.scrolling.add(-i32::from(count));
                self.scroll_down(self.margins.top, count)
            }
            Operation::PutTiles(first, count) => self.put_tiles(first, count),
            Operation::SetSides(sides) => self.sides = sides.map(|(first, last)| first..last + 1),
            Operation::EraseLine(extent) => self.erase_line(extent),
            Operation::EraseScreen(extent) => self.erase_screen(extent),
            Operation::EraseHistory => self.grid.clear_history(),
            Operation::SetPen(pen) => {
                if pen.bg != Color::Default {
                    self.used_width = self.size.width;
                }
                self.pen = convert::pen_cell(pen);
                self.grid.cursor.template.bg = self.pen.bg;
            }
            Operation::SetMargins(margins) => self.margins = margins,
            Operation::EnterAlternateScreen => self.enter_alternate_screen(None),
            Operation::ReturnToAlternateScreen => {
                let kept = self.hidden_alternate.take();
                self.enter_alternate_screen(kept)
            }
            Operation::LeaveAlternateScreen => {
                if let Some(main) = self.hidden_main.take() {
                    self.hidden_alternate = Some(std::mem::replace(&mut self.grid, main));
                    self.load_cursor();
                }
            }
            Operation::Reset => *self = Self::new(self.size, self.history),
        }
    }

    fn cursor(&mut self) -> (u16, u16) {
        (
            self.row,
            self.col - u16::from(self.waits_at_side && self.col < self.size.width),
        )
    }

    fn take_scrolling(&mut self) -> Scrolling {
        std::mem::take(&mut self.scrolling)
    }

    fn resize(&mut self, size: Size) {
        let old_row = self.row;
        (self.sides, self.waits_at_side, self.hidden_alternate) = (None, false, None);
        if size.width < 2 {
            std::iter::once(&mut self.grid)
                .chain(&mut self.hidden_main)
                .for_each(blank_wide_characters);
        }
        self.store_cursor();
        let (rows, cols) = (size.height.into(), size.width.into());
        // Added cells are made from the template, and must not take the pen's background.
        self.grid.cursor.template = Cell::default();
        // Only the main screen is rewrapped: a full-screen program draws itself again.
        self.grid.resize(self.hidden_main.is_none(), rows, cols);
        if let Some(main) = &mut self.hidden_main {
            main.cursor.template = Cell::default();
            main.resize(true, rows, cols);
        }
        self.size = size;
        self.used_width = size.width;
        self.margins = Margins::of(size);
        self.load_cursor();
        self.scrolling.add(i32::from(old_row) - i32::from(self.row));
    }

    fn rows(&mut self) -> Vec<Row> {
        let history = if self.history == History::InFrames {
            self.grid.history_size() as i32
        } else {
            0
        };
        let used = Column(self.used_width.into());
        let rows = (-history..self.size.height.into()).map(|line| &self.grid[Line(line)]);
        debug_assert!(
            rows.clone()
                .all(|row| row[used..].iter().all(convert::is_unused))
        );
        rows.map(|row| convert::row(&row[..used])).collect()
    }

    fn put_history_in_frames(&mut self) {
        self.history = History::InFrames;
    }
}
