//! The cells of the `xterm` terminal: a `vt100` screen, fed only the sequences that it handles well.

use std::num::NonZeroU16;
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::{Cells, Extent, Margins, Operation, Printing, jump_scroll};
use crate::terminal::style::push_number;
use crate::terminal::{Attributes, Color, History, Row, Size, Style};

/// `vt100` drops U+FFFD, gives a soft hyphen no cell and can panic on variation selector 16, so it stores stand-ins.
const STAND_INS: [(char, char); 3] = [
    ('\u{fffd}', '\u{fdd0}'),
    ('\u{ad}', '\u{fdd2}'),
    ('\u{fe0f}', '\u{fe0d}'),
];
/// Fills the last column when a wide character wraps, or `vt100` would not mark the row as wrapped.
const WRAP_PADDING: &str = "\u{fdd1}";
const MAX_POSTPONED_BYTES: usize = 512 * 1024;

pub struct XtermCells {
    parser: vt100::Parser,
    history: History,
    size: Size,
    margins: Margins,
    background: Color,
    /// Until then, a row ends where its text does.
    has_had_background: bool,
    /// Text and sequences that `parser` has not seen yet.
    queue: String,
    /// This much of `queue` is plain lines, of which only the last need to be drawn.
    postponed: usize,
}

fn dimensions(size: Size) -> (NonZeroU16, NonZeroU16) {
    let at_least_one = |value| NonZeroU16::new(value).unwrap_or(NonZeroU16::MIN);
    (at_least_one(size.height), at_least_one(size.width))
}

impl XtermCells {
    pub fn new(size: Size, history: History) -> Self {
        let (rows, cols) = dimensions(size);
        Self {
            parser: vt100::Parser::new(rows, cols, history.rows()),
            history,
            size,
            margins: Margins::of(size),
            background: Color::Default,
            has_had_background: false,
            queue: String::new(),
            postponed: 0,
        }
    }

    fn put(&mut self, character: char) {
        let stand_in = STAND_INS.iter().find(|(real, _)| *real == character);
        self.queue
            .push(stand_in.map_or(character, |(_, stand_in)| *stand_in));
    }

    fn csi(&mut self, parameter: u16, action: char) {
        self.queue.push_str("\x1b[");
        push_number(&mut self.queue, parameter);
        self.queue.push(action);
    }

    /// Takes both values counted from 0.
    fn csi_pair(&mut self, first: u16, second: u16, action: char) {
        self.csi(first.saturating_add(1), ';');
        push_number(&mut self.queue, second.saturating_add(1));
        self.queue.push(action);
    }

    fn flush(&mut self) {
        let postponed = std::mem::take(&mut self.postponed);
        if postponed > 0 {
            // One screenful of lines brings the cursor to the bottom, and another replaces every row.
            let kept = 2 * usize::from(self.size.height) + self.history.rows();
            let (style, lines) = jump_scroll::cut(&self.queue[..postponed], kept);
            self.parser.process(style.as_bytes());
            self.parser.process(lines.as_bytes());
        }
        self.parser.process(&self.queue.as_bytes()[postponed..]);
        self.queue.clear();
    }

    fn enqueue(&mut self, operation: Operation) {
        match operation {
            Operation::MoveTo(row, col) => self.csi_pair(row, col, 'H'),
            Operation::MoveToRow(row) => self.csi(row.saturating_add(1), 'd'),
            Operation::MoveToColumn(col) => self.csi(col.saturating_add(1), 'G'),
            Operation::Forward(count) => self.csi(count, 'C'),
            Operation::Backward(1) => self.queue.push('\x08'),
            Operation::Backward(count) => self.csi(count, 'D'),
            Operation::CarriageReturn => self.queue.push('\r'),
            Operation::LineFeed => self.queue.push('\n'),
            // `vt100` scrolls the region when the cursor is on the top row of the screen but above the region.
            Operation::ReverseLineFeed if self.margins.top > 0 && self.cursor().0 == 0 => {}
            Operation::ReverseLineFeed => self.queue.push_str("\x1bM"),
            Operation::InsertCells(count) => self.csi(count, '@'),
            Operation::DeleteCells(count) => self.csi(count, 'P'),
            Operation::EraseCells(count) => self.csi(count, 'X'),
            Operation::InsertLines(count) => self.csi(count, 'L'),
            Operation::DeleteLines(count) => self.csi(count, 'M'),
            Operation::ScrollUp(count) => self.csi(count, 'S'),
            Operation::ScrollDown(count) => self.csi(count, 'T'),
            Operation::EraseLine(extent) => self.csi(extent as u16, 'K'),
            Operation::EraseScreen(extent) => self.csi(extent as u16, 'J'),
            Operation::EraseHistory => self.csi(3, 'J'),
            Operation::SetPen(pen) => {
                self.background = pen.bg;
                self.has_had_background |= pen.bg != Color::Default;
                pen.write_sgr(&mut self.queue);
            }
            Operation::SetMargins(margins) => {
                self.margins = margins;
                self.csi_pair(margins.top, margins.bottom, 'r');
            }
            Operation::EnterAlternateScreen => self.queue.push_str("\x1b[?1049h"),
            Operation::LeaveAlternateScreen => self.queue.push_str("\x1b[?47l"),
            Operation::Reset => self.queue.push_str("\x1bc"),
            Operation::PutTiles(..)
            | Operation::SetSides(_)
            | Operation::ReturnToAlternateScreen => {}
        }
    }

    /// The rows and columns that `operation` is about to bring in. `vt100` leaves those without the pen's background.
    fn new_cells(&mut self, operation: Operation) -> Option<(Range<u16>, Range<u16>)> {
        let Margins { top, bottom } = self.margins;
        let (end, width) = (bottom + 1, self.size.width);
        let first_rows =
            |from: u16, count: u16| (from..end.min(from.saturating_add(count)), 0..width);
        let last_rows =
            |from: u16, count: u16| (from.max(end.saturating_sub(count))..end, 0..width);
        Some(match operation {
            Operation::ScrollUp(count) => last_rows(top, count),
            Operation::ScrollDown(count) => first_rows(top, count),
            Operation::LineFeed if self.cursor().0 == bottom => last_rows(top, 1),
            Operation::ReverseLineFeed if self.cursor().0 == top => first_rows(top, 1),
            Operation::InsertLines(count) if self.cursor().0 >= top => {
                first_rows(self.cursor().0, count)
            }
            Operation::DeleteLines(count) if self.cursor().0 >= top => {
                last_rows(self.cursor().0, count)
            }
            Operation::InsertCells(count) => {
                let (row, col) = self.cursor();
                (row..row + 1, col..width.min(col.saturating_add(count)))
            }
            Operation::DeleteCells(count) => {
                let (row, col) = self.cursor();
                (row..row + 1, col.max(width.saturating_sub(count))..width)
            }
            _ => return None,
        })
    }

    fn erase_with_background(&mut self, rows: Range<u16>, cols: Range<u16>) {
        // `vt100`'s own saved cursor keeps a pending wrap, and nothing else uses it.
        self.queue.push_str("\x1b7");
        for row in rows {
            self.enqueue(Operation::MoveTo(row, cols.start));
            let is_whole_row = cols.len() == usize::from(self.size.width);
            self.enqueue(if is_whole_row {
                Operation::EraseLine(Extent::Whole)
            } else {
                Operation::EraseCells(cols.end - cols.start)
            });
        }
        self.queue.push_str("\x1b8");
    }
}

impl Cells for XtermCells {
    fn print_plain(&mut self, text: &str) {
        self.queue.push_str(text);
    }

    fn print(&mut self, character: char, printing: Printing) {
        let cells = if character == '\u{ad}' {
            Some(1)
        } else {
            character.width()
        };
        let Some(cells) = cells.map(|cells| cells.min(2) as u16) else {
            return;
        };
        let width = self.size.width;
        if cells == 0 || (cells == 1 && printing == Printing::USUAL) || cells > width {
            return self.put(character);
        }
        let (row, col) = self.cursor();
        let fits = col + cells <= width;
        if !fits && !printing.autowrap {
            if cells == 2 {
                return;
            }
            self.csi(width, 'G');
        } else if !fits && col < width {
            let last = self.parser.screen().cell(row, col);
            if last.is_some_and(|cell| !cell.has_contents() && !cell.is_wide_continuation()) {
                self.queue.push_str(WRAP_PADDING);
            }
        } else if fits && printing.insert {
            self.csi(cells, '@');
        }
        self.put(character);
        if !printing.autowrap && col + cells >= width {
            // No wrap is pending: the cursor stays on the last column.
            self.csi(width, 'G');
        }
    }

    fn apply(&mut self, operation: Operation) {
        let new_cells = if self.background == Color::Default {
            None
        } else {
            self.new_cells(operation)
        };
        self.enqueue(operation);
        if let Some((rows, cols)) = new_cells.filter(|(_, cols)| !cols.is_empty()) {
            self.erase_with_background(rows, cols);
        }
    }

    fn cursor(&mut self) -> (u16, u16) {
        self.flush();
        self.parser.screen().cursor_position()
    }

    fn resize(&mut self, size: Size) {
        self.flush();
        let (rows, cols) = dimensions(size);
        self.parser.set_size(rows, cols);
        self.size = size;
        self.margins = Margins::of(size);
    }

    fn rows(&mut self) -> Vec<Row> {
        self.flush();
        let screen = self.parser.screen_mut();
        let history = if self.history == History::InFrames {
            screen.scrollback_len()
        } else {
            0
        };
        let mut rows = Vec::with_capacity(history + usize::from(self.size.height));
        for offset in (1..=history).rev().step_by(self.size.height.into()) {
            screen.set_scrollback(offset);
            let page = (0..self.size.height).take(offset);
            rows.extend(page.map(|row| read_row(screen, row, self.size.width)));
        }
        screen.set_scrollback(0);
        let width = self.size.width;
        if self.has_had_background {
            rows.extend((0..self.size.height).map(|row| read_row(screen, row, width)));
        } else {
            // Asking for each cell is slow, and no row has more cells in use than bytes of text.
            let read = |(row, text): (u16, String)| {
                read_row(screen, row, text.len().min(width.into()) as u16)
            };
            rows.extend((0..).zip(screen.rows(0, width)).map(read));
        }
        rows
    }

    fn put_history_in_frames(&mut self) {
        self.history = History::InFrames;
    }

    /// Draws the queue, unless it holds only lines that more output may push off the screen.
    fn catch_up(&mut self) {
        let may_wait =
            self.margins == Margins::of(self.size) && self.postponed < MAX_POSTPONED_BYTES;
        if may_wait && jump_scroll::is_lines(&self.queue[self.postponed..]) {
            self.postponed = self.queue.len();
        } else {
            self.flush();
        }
    }
}

fn style_of(cell: &vt100::Cell) -> Style {
    let color = |color| match color {
        vt100::Color::Default => Color::Default,
        vt100::Color::Idx(index) => Color::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let mut attributes = Attributes::empty();
    attributes.set(Attributes::BOLD, cell.bold());
    attributes.set(Attributes::DIM, cell.dim());
    attributes.set(Attributes::ITALIC, cell.italic());
    attributes.set(Attributes::UNDERLINE, cell.underline());
    attributes.set(Attributes::INVERSE, cell.inverse());
    Style {
        fg: color(cell.fgcolor()),
        bg: color(cell.bgcolor()),
        attributes,
        ..Style::default()
    }
}

fn read_row(screen: &vt100::Screen, index: u16, width: u16) -> Row {
    let in_use = |cell: &vt100::Cell| {
        cell.has_contents()
            || cell.is_wide_continuation()
            || cell.bgcolor() != vt100::Color::Default
    };
    let used = (0..width)
        .rposition(|col| screen.cell(index, col).is_some_and(in_use))
        .map_or(0, |last| last + 1);
    let mut row = Row::with_capacity(used);
    row.wrapped = screen.row_wrapped(index);
    let mut wide_style = None;
    for (col, cell) in (0..width)
        .take(used)
        .filter_map(|col| screen.cell(index, col))
        .enumerate()
    {
        if let Some(style) = wide_style.take() {
            row.push("", style);
            continue;
        }
        let style = style_of(cell);
        match cell.contents() {
            // Erasing keeps only the background, whatever else `vt100` copied into the cell.
            "" => row.push(
                " ",
                Style {
                    bg: style.bg,
                    ..Style::default()
                },
            ),
            " " => row.push(" ", style.on_space()),
            text if text.is_ascii() => row.push(text, style),
            text if text.starts_with(WRAP_PADDING) && col + 1 == used => {}
            text if text.starts_with(WRAP_PADDING) => row.push(" ", Style::default()),
            text => {
                let restore = |c| {
                    STAND_INS
                        .iter()
                        .find(|(_, stand_in)| *stand_in == c)
                        .map_or(c, |(real, _)| *real)
                };
                row.push(&text.chars().map(restore).collect::<String>(), style);
                wide_style = cell.is_wide().then_some(style);
            }
        }
    }
    row
}
