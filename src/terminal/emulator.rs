//! The terminal state that `vt100` lacks or gets wrong, and the operations that depend on it.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

use super::grid::{Grid, WRAP_PADDING};
use super::{History, Modes, Size, Style};

/// DEC Special Graphics, for the bytes `_` to `~`.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├', '┤',
    '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

#[derive(Clone, Copy, Default)]
pub struct Charsets {
    /// Whether G0 and G1 hold line drawing.
    pub line_drawing: [bool; 2],
    pub active: usize,
}

#[derive(Clone, Copy, Default)]
pub struct SavedCursor {
    position: (u16, u16),
    style: Style,
    charsets: Charsets,
    origin: bool,
}

pub struct Emulator {
    pub grid: Grid,
    pub modes: Modes,
    pub charsets: Charsets,
    pub insert: bool,
    pub autowrap: bool,
    pub origin: bool,
    /// First and last row of the scrolling region, from 0.
    pub margins: (u16, u16),
    pub tab_stops: Vec<bool>,
    pub saved: SavedCursor,
    saved_for_alternate: Option<SavedCursor>,
    pub last_printed: Option<char>,
    pub title_stack: Vec<String>,
    pub replies: Vec<u8>,
    pub unanswered: Option<&'static str>,
    /// The parser has left or never entered a control string since this was cleared.
    pub dispatched: bool,
}

fn default_tab_stops(width: u16) -> Vec<bool> {
    (0..width).map(|col| col % 8 == 0).collect()
}

impl Emulator {
    pub fn new(size: Size, history: History) -> Self {
        Self {
            grid: Grid::new(size, history),
            modes: Modes::default(),
            charsets: Charsets::default(),
            insert: false,
            autowrap: true,
            origin: false,
            margins: (0, size.height - 1),
            tab_stops: default_tab_stops(size.width),
            saved: SavedCursor::default(),
            saved_for_alternate: None,
            last_printed: None,
            title_stack: Vec::new(),
            replies: Vec::new(),
            unanswered: None,
            dispatched: false,
        }
    }

    pub fn resize(&mut self, size: Size) {
        let before = self.grid.size;
        if size == before {
            return;
        }
        if size.width != before.width {
            self.tab_stops = default_tab_stops(size.width);
        }
        self.grid.resize(size);
        self.margins = (0, size.height - 1);
    }

    #[inline]
    pub fn print_character(&mut self, mut character: char) {
        if self.charsets.line_drawing[self.charsets.active] && ('_'..='~').contains(&character) {
            character = LINE_DRAWING[character as usize - '_' as usize];
        }
        self.last_printed = Some(character);
        if character < '\x7f' && self.autowrap && !self.insert {
            self.grid.queue.push(character);
        } else {
            self.print_with_care(character);
        }
    }

    fn print_with_care(&mut self, character: char) {
        let cells = if character == '\u{ad}' { Some(1) } else { character.width() };
        let Some(cells) = cells.map(|cells| cells.min(2) as u16) else { return };
        let width = self.grid.size.width;
        if cells == 0 || (cells == 1 && self.autowrap && !self.insert) || cells > width {
            return self.grid.put(character);
        }
        let (row, col) = self.grid.cursor();
        let fits = col + cells <= width;
        if !fits && !self.autowrap {
            if cells == 2 {
                return;
            }
            self.grid.csi(width, 'G');
        } else if !fits && col < width {
            let last = self.grid.screen().cell(row, col);
            if last.is_some_and(|cell| !cell.has_contents() && !cell.is_wide_continuation()) {
                self.grid.queue.push_str(WRAP_PADDING);
            }
        } else if fits && self.insert {
            self.grid.csi(cells, '@');
        }
        self.grid.put(character);
        if !self.autowrap && col + cells >= width {
            // No wrap is pending: the cursor stays on the last column.
            self.grid.csi(width, 'G');
        }
    }

    /// The cursor, with a pending wrap counted as the last column.
    pub fn position(&mut self) -> (u16, u16) {
        let (row, col) = self.grid.cursor();
        (row, col.min(self.grid.size.width - 1))
    }

    /// A row as the target counts it, from 1, as a row of the screen.
    pub fn screen_row(&self, row: u16) -> u16 {
        if self.origin { (row - 1).saturating_add(self.margins.0).min(self.margins.1) } else { row - 1 }
    }

    pub fn home(&mut self) {
        self.grid.move_to(self.screen_row(1), 0);
    }

    /// Moves up or down, stopping at the margin that lies in the way.
    pub fn move_vertically(&mut self, rows: i32) {
        let (row, col) = self.position();
        let top = if row >= self.margins.0 { self.margins.0 } else { 0 };
        let bottom = if row <= self.margins.1 { self.margins.1 } else { self.grid.size.height - 1 };
        self.grid.move_to((i32::from(row) + rows).clamp(top.into(), bottom.into()) as u16, col);
    }

    pub fn reverse_index(&mut self) {
        // `vt100` scrolls the region when the cursor is on the top row of the screen but above the region.
        if self.grid.cursor().0 > 0 || self.margins.0 == 0 {
            self.grid.queue.push_str("\x1bM");
        }
    }

    pub fn tab_forward(&mut self, count: u16) {
        let col = self.grid.cursor().1;
        let last = self.grid.size.width - 1;
        if col < last {
            let stop = (col + 1..last).filter(|&col| self.tab_stops[usize::from(col)]).nth(usize::from(count) - 1);
            self.grid.csi(stop.unwrap_or(last) + 1, 'G');
        }
    }

    pub fn tab_backward(&mut self, count: u16) {
        let col = self.position().1;
        let stop = (0..col).rev().filter(|&col| self.tab_stops[usize::from(col)]).nth(usize::from(count) - 1);
        self.grid.csi(stop.unwrap_or(0) + 1, 'G');
    }

    pub fn set_tab_stop(&mut self, on: bool) {
        let col = self.position().1;
        self.tab_stops[usize::from(col)] = on;
    }

    pub fn repeat(&mut self, count: u16) {
        let room = self.grid.size.width - self.grid.cursor().1;
        if let Some(character) = self.last_printed {
            (0..count.min(room)).for_each(|_| self.print_character(character));
        }
    }

    /// Takes rows from 0. Leaves the cursor wherever `vt100` puts it.
    pub fn set_margins(&mut self, top: u16, bottom: u16) {
        self.margins = (top, bottom);
        let _ = write!(self.grid.queue, "\x1b[{};{}r", top + 1, bottom + 1);
    }

    pub fn cursor_state(&mut self) -> SavedCursor {
        let screen = self.grid.screen();
        let style = Style {
            fg: screen.fgcolor().into(),
            bg: screen.bgcolor().into(),
            attributes: super::grid::attributes([
                screen.bold(),
                screen.dim(),
                screen.italic(),
                screen.underline(),
                screen.inverse(),
            ]),
        };
        SavedCursor { position: self.position(), style, charsets: self.charsets, origin: self.origin }
    }

    pub fn restore_cursor(&mut self, saved: SavedCursor) {
        self.charsets = saved.charsets;
        self.origin = saved.origin;
        self.grid.queue.push_str(&saved.style.sgr());
        self.grid.move_to(saved.position.0, saved.position.1);
    }

    /// `vt100` gives each screen its own cursor and margins; a real terminal has one of each.
    pub fn switch_screen(&mut self, alternate: bool, save_cursor: bool) {
        if alternate == self.modes.alternate_screen {
            return;
        }
        let cursor = self.cursor_state();
        if alternate {
            self.saved_for_alternate = save_cursor.then_some(cursor);
            self.grid.last_alternate = None;
            self.grid.queue.push_str("\x1b[?1049h");
        } else {
            self.grid.last_alternate = Some(self.grid.visible_frame());
            self.grid.queue.push_str("\x1b[?47l");
        }
        self.modes.alternate_screen = alternate;
        // The main screen's own cursor has followed any resize, which the saved position has not.
        let main_position = self.position();
        self.set_margins(self.margins.0, self.margins.1);
        match self.saved_for_alternate.filter(|_| !alternate && save_cursor) {
            Some(saved) => self.restore_cursor(SavedCursor { position: main_position, ..saved }),
            None => self.grid.move_to(cursor.position.0, cursor.position.1),
        }
    }

    pub fn alignment_pattern(&mut self) {
        let size = self.grid.size;
        self.set_margins(0, size.height - 1);
        for row in 0..size.height {
            self.grid.move_to(row, 0);
            self.grid.queue.extend(std::iter::repeat_n('E', size.width.into()));
        }
        self.grid.move_to(0, 0);
        self.grid.flush();
    }

    pub fn soft_reset(&mut self) {
        let (row, col) = self.position();
        self.set_margins(0, self.grid.size.height - 1);
        self.grid.move_to(row, col);
        self.grid.queue.push_str("\x1b[m\x1b[?25h");
        (self.insert, self.origin, self.autowrap) = (false, false, true);
        (self.modes.application_cursor, self.modes.cursor_hidden) = (false, false);
        self.charsets = Charsets::default();
        self.saved = SavedCursor::default();
    }

    pub fn full_reset(&mut self) {
        self.grid.end_update();
        self.grid.queue.push_str("\x1bc");
        self.soft_reset();
        self.modes = Modes::default();
        self.tab_stops = default_tab_stops(self.grid.size.width);
        self.saved_for_alternate = None;
        self.last_printed = None;
    }
}
