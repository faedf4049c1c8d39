//! The `vt100` screen, fed only what it handles well, and read back as frames.

use std::fmt::Write;
use std::num::NonZeroU16;
use std::rc::Rc;

use super::{Attributes, Cursor, Frame, History, Row, Size, Style, UpdateId, jump_scroll};

/// `vt100` drops U+FFFD, gives a soft hyphen no cell and can panic on variation selector 16, so it stores stand-ins.
const STAND_INS: [(char, char); 3] = [('\u{fffd}', '\u{fdd0}'), ('\u{ad}', '\u{fdd2}'), ('\u{fe0f}', '\u{fe0d}')];
/// Fills the last column when a wide character wraps, or `vt100` would not mark the row as wrapped.
pub const WRAP_PADDING: &str = "\u{fdd1}";
const MAX_POSTPONED_BYTES: usize = 512 * 1024;

enum Update {
    None,
    /// Opened at this offset of the queue. Most close before the next flush and never cost a frame.
    Queued(usize),
    Holding(Rc<Frame>),
}

pub struct Grid {
    parser: vt100::Parser,
    history: History,
    pub size: Size,
    /// Text and sequences that `parser` has not seen yet.
    pub queue: String,
    /// This much of `queue` is plain lines, of which only the last need to be drawn.
    postponed: usize,
    pub title: String,
    pub last_alternate: Option<Rc<Frame>>,
    update: Update,
    updates_opened: u64,
}

fn dimensions(size: Size) -> (NonZeroU16, NonZeroU16) {
    let at_least_one = |value| NonZeroU16::new(value).unwrap_or(NonZeroU16::MIN);
    (at_least_one(size.height), at_least_one(size.width))
}

impl Grid {
    pub fn new(size: Size, history: History) -> Self {
        let (rows, cols) = dimensions(size);
        Self {
            parser: vt100::Parser::new(rows, cols, history.rows()),
            history,
            size,
            queue: String::new(),
            postponed: 0,
            title: String::new(),
            last_alternate: None,
            update: Update::None,
            updates_opened: 0,
        }
    }

    pub fn put(&mut self, character: char) {
        let stand_in = STAND_INS.iter().find(|(real, _)| *real == character);
        self.queue.push(stand_in.map_or(character, |(_, stand_in)| *stand_in));
    }

    pub fn csi(&mut self, parameter: u16, action: char) {
        let _ = write!(self.queue, "\x1b[{parameter}{action}");
    }

    /// Moves to a cell of the whole screen, counted from 0. `vt100` is never put in origin mode.
    pub fn move_to(&mut self, row: u16, col: u16) {
        let _ = write!(self.queue, "\x1b[{};{}H", row.saturating_add(1), col.saturating_add(1));
    }

    /// Draws the queue, unless it holds only lines that more output may push off the screen.
    pub fn flush_or_postpone(&mut self, whole_screen_scrolls: bool) {
        let may_wait = whole_screen_scrolls && !matches!(self.update, Update::Queued(_));
        if may_wait && self.postponed < MAX_POSTPONED_BYTES && jump_scroll::is_lines(&self.queue[self.postponed..]) {
            self.postponed = self.queue.len();
        } else {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let mut start = std::mem::take(&mut self.postponed);
        if start > 0 {
            // One screenful of lines brings the cursor to the bottom, and another replaces every row.
            let kept = 2 * usize::from(self.size.height) + self.history.rows();
            let (styles, lines) = jump_scroll::cut(&self.queue[..start], kept);
            self.parser.process(styles.as_bytes());
            self.parser.process(lines.as_bytes());
        }
        if let Update::Queued(offset) = self.update {
            self.parser.process(&self.queue.as_bytes()[start..offset]);
            self.update = Update::Holding(Rc::new(self.capture()));
            start = offset;
        }
        self.parser.process(&self.queue.as_bytes()[start..]);
        self.queue.clear();
    }

    pub fn screen(&mut self) -> &vt100::Screen {
        self.flush();
        self.parser.screen()
    }

    /// Row and column from 0. The column equals the width while a wrap is pending.
    pub fn cursor(&mut self) -> (u16, u16) {
        self.screen().cursor_position()
    }

    pub fn resize(&mut self, size: Size) {
        self.flush();
        let (rows, cols) = dimensions(size);
        self.parser.set_size(rows, cols);
        self.size = size;
    }

    pub fn begin_update(&mut self) {
        if matches!(self.update, Update::None) {
            self.update = Update::Queued(self.queue.len());
            self.updates_opened += 1;
        }
    }

    pub fn end_update(&mut self) {
        self.update = Update::None;
    }

    pub fn open_update(&self) -> Option<UpdateId> {
        (!matches!(self.update, Update::None)).then_some(UpdateId(self.updates_opened))
    }

    pub fn set_title(&mut self, title: String) {
        // A held frame keeps the title from before its update.
        self.flush();
        self.title = title;
    }

    pub fn visible_frame(&mut self) -> Rc<Frame> {
        self.flush();
        match &self.update {
            Update::Holding(frame) => frame.clone(),
            _ => Rc::new(self.capture()),
        }
    }

    fn capture(&mut self) -> Frame {
        let screen = self.parser.screen_mut();
        let history = if self.history == History::InFrames { screen.scrollback_len() } else { 0 };
        let mut rows = Vec::with_capacity(history + usize::from(self.size.height));
        for offset in (1..=history).rev().step_by(self.size.height.into()) {
            screen.set_scrollback(offset);
            let page = (0..self.size.height).take(offset);
            rows.extend(page.map(|row| read_row(screen, row, self.size.width)));
        }
        screen.set_scrollback(0);
        rows.extend((0..self.size.height).map(|row| read_row(screen, row, self.size.width)));
        let (row, col) = screen.cursor_position();
        let cursor =
            Cursor { row: row.into(), col: col.min(self.size.width - 1).into(), visible: !screen.hide_cursor() };
        Frame { size: self.size, rows, cursor, title: self.title.clone() }
    }
}

/// Takes `vt100`'s answers in the order in which [`Attributes`] declares them.
pub fn attributes(answers: [bool; 5]) -> Attributes {
    Attributes::all().iter().zip(answers).filter(|(_, is_set)| *is_set).map(|(attribute, _)| attribute).collect()
}

fn read_row(screen: &vt100::Screen, index: u16, width: u16) -> Row {
    let mut row = Row::default();
    row.wrapped = screen.row_wrapped(index);
    let in_use = |cell: &vt100::Cell| {
        cell.has_contents() || cell.is_wide_continuation() || cell.bgcolor() != vt100::Color::Default
    };
    let used = (0..width).rposition(|col| screen.cell(index, col).is_some_and(in_use)).map_or(0, |last| last + 1);
    let mut wide_style = None;
    for (col, cell) in (0..width).take(used).filter_map(|col| screen.cell(index, col)).enumerate() {
        if let Some(style) = wide_style.take() {
            row.push("", style);
            continue;
        }
        let style = Style {
            fg: cell.fgcolor().into(),
            bg: cell.bgcolor().into(),
            attributes: attributes([cell.bold(), cell.dim(), cell.italic(), cell.underline(), cell.inverse()]),
        };
        match cell.contents() {
            // Erasing keeps only the background, whatever else `vt100` copied into the cell.
            "" => row.push(" ", Style { bg: style.bg, ..Style::default() }),
            " " => row.push(" ", style.on_space()),
            text if text.is_ascii() => row.push(text, style),
            text if text.starts_with(WRAP_PADDING) && col + 1 == used => {}
            text if text.starts_with(WRAP_PADDING) => row.push(" ", Style::default()),
            text => {
                let restore = |c| STAND_INS.iter().find(|(_, stand_in)| *stand_in == c).map_or(c, |(real, _)| *real);
                row.push(&text.chars().map(restore).collect::<String>(), style);
                wide_style = cell.is_wide().then_some(style);
            }
        }
    }
    row
}
