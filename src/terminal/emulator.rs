//! The [`Emulator`]: all of a terminal's state apart from its cells, and the operations that depend on it. It is the
//! same for both terminals.

mod screens;

use std::collections::HashMap;
use std::rc::Rc;

use super::cells::{self, Cells, Margins, Operation, Printing};
use super::colors::SetColors;
use super::ignored::Ignored;
use super::images::Images;
use super::lines::Lines;
use super::links::Links;
use super::modes::KittyStack;
use super::strings::OpenDcs;
use super::{CursorShape, Frame, HISTORY_ROWS, History, Modes, Profile, Size, Style};
pub use screens::{Switch, Update};

/// DEC Special Graphics, for the bytes `_` to `~`.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─',
    '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

#[derive(Clone, Copy, Default)]
pub struct Charsets {
    /// Whether G0 and G1 hold line drawing.
    pub line_drawing: [bool; 2],
    pub active: usize,
}

impl Charsets {
    pub fn draws_lines(self) -> bool {
        self.line_drawing[self.active]
    }
}

#[derive(Clone, Copy, Default)]
pub struct SavedCursor {
    position: (u16, u16),
    pen: Style,
    charsets: Charsets,
    origin: bool,
}

/// Its fields are shared by the files of `terminal` that implement it, and go no further.
pub(super) struct Emulator {
    cells: Box<dyn Cells>,
    /// Printable ASCII that `cells` has not had yet.
    plain_text: String,
    pub profile: Profile,
    pub size: Size,
    pub modes: Modes,
    pub pen: Style,
    pub charsets: Charsets,
    pub printing: Printing,
    pub origin: bool,
    pub allows_column_mode: bool,
    pub margins: Margins,
    /// Mode 69.
    pub allows_sides: bool,
    /// The first and the last column between the side margins.
    pub sides: Option<(u16, u16)>,
    /// Mode 45.
    pub wraps_backwards: bool,
    /// For XTRESTORE: each mode's state, and the mouse's at that time.
    pub saved_modes: HashMap<u16, (bool, Option<u16>)>,
    pub shows_progress: bool,
    pub tab_stops: Vec<bool>,
    pub cursor_shape: CursorShape,
    pub saved: SavedCursor,
    saved_on_other_screen: SavedCursor,
    saved_for_alternate: Option<SavedCursor>,
    /// It was left without being cleared.
    is_alternate_kept: bool,
    last_printed: Option<char>,
    pub title: String,
    pub title_stack: Vec<String>,
    pub clipboard: Rc<str>,
    pub notification: Rc<str>,
    /// The title and the body so far.
    pub open_notification: [String; 2],
    pub dcs: Option<OpenDcs>,
    pub images: Images,
    pub ignored: Ignored,
    pub bells: u64,
    pub colors: SetColors,
    pub links: Links,
    /// For the main and the alternate screen.
    kitty_stacks: [KittyStack; 2],
    pub lines: Option<Lines>,
    pub update: Update,
    updates_opened: u64,
    /// The output being parsed is followed by the end of a synchronized update.
    pub will_close_update: bool,
    pub last_alternate: Option<Rc<Frame>>,
    /// The main screen behind the alternate one.
    pub hidden_main: Option<Rc<Frame>>,
    pub replies: Vec<u8>,
    pub unanswered: Option<&'static str>,
    /// It stops the parser at a place where [`Self::take_common_output`] can go on.
    pub has_just_ended_sequence: bool,
    /// That sequence was an image, after which the parser stops only to ask whether there is time for more.
    pub has_done_slow_work: bool,
}

fn default_tab_stops(width: u16) -> Vec<bool> {
    (0..width).map(|col| col % 8 == 0).collect()
}

impl Emulator {
    pub fn new(profile: Profile, size: Size, history: History) -> Self {
        Self {
            cells: cells::new(profile.kind, size, history),
            plain_text: String::new(),
            profile,
            size,
            modes: Modes::default(),
            pen: Style::default(),
            charsets: Charsets::default(),
            printing: Printing::USUAL,
            origin: false,
            allows_column_mode: false,
            margins: Margins::of(size),
            tab_stops: default_tab_stops(size.width),
            cursor_shape: CursorShape::Block,
            saved: SavedCursor::default(),
            saved_for_alternate: None,
            last_printed: None,
            title: String::new(),
            title_stack: Vec::new(),
            clipboard: "".into(),
            notification: "".into(),
            bells: 0,
            colors: SetColors::default(),
            links: Links::default(),
            kitty_stacks: Default::default(),
            lines: None,
            update: Update::Closed,
            updates_opened: 0,
            will_close_update: false,
            last_alternate: None,
            hidden_main: None,
            replies: Vec::new(),
            unanswered: None,
            has_just_ended_sequence: false,
            has_done_slow_work: false,
            allows_sides: false,
            sides: None,
            wraps_backwards: false,
            saved_modes: HashMap::new(),
            shows_progress: false,
            saved_on_other_screen: SavedCursor::default(),
            is_alternate_kept: false,
            open_notification: Default::default(),
            dcs: None,
            images: Images::default(),
            ignored: Ignored::default(),
        }
    }

    /// The cells, with all text so far in them.
    #[inline]
    pub fn cells(&mut self) -> &mut dyn Cells {
        if !self.plain_text.is_empty() {
            self.print_plain_text();
        }
        &mut *self.cells
    }

    fn print_plain_text(&mut self) {
        // A wrap between side margins moves no whole line.
        if let (Some(lines), None) = (&mut self.lines, self.sides) {
            let (row, col) = self.cells.cursor();
            let wraps =
                (usize::from(col) + self.plain_text.len() - 1) / usize::from(self.size.width);
            if row <= self.margins.bottom {
                (usize::from(self.margins.bottom - row)..wraps)
                    .for_each(|_| lines.scroll_up(self.margins, 1));
            }
        }
        self.cells.print_plain(&self.plain_text);
        self.plain_text.clear();
    }

    #[inline]
    pub fn print_character(&mut self, mut character: char) {
        if self.charsets.draws_lines() && ('_'..='~').contains(&character) {
            character = LINE_DRAWING[character as usize - '_' as usize];
        }
        self.last_printed = Some(character);
        if character.is_ascii() && self.printing == Printing::USUAL {
            self.plain_text.push(character);
        } else {
            self.print_with_care(character);
        }
    }

    #[inline]
    pub fn print_ascii(&mut self, text: &[u8]) {
        let characters = text.iter().map(|byte| char::from(byte & 0x7f));
        if self.charsets.draws_lines() || self.printing != Printing::USUAL {
            characters.for_each(|character| self.print_character(character));
        } else {
            self.last_printed = characters.clone().next_back();
            self.plain_text.extend(characters);
        }
    }

    /// As the target counts: from 1, which 0 also stands for.
    #[inline]
    pub fn move_to(&mut self, row: u16, col: u16) {
        self.apply(Operation::MoveTo(
            self.screen_row(row.max(1)),
            self.screen_col(col.max(1)),
        ));
    }

    fn print_with_care(&mut self, character: char) {
        let printing = self.printing;
        if self.lines.is_none() {
            return self.cells().print(character, printing);
        }
        let (row, col) = self.cells().cursor();
        self.cells.print(character, printing);
        let has_scrolled =
            printing.autowrap && row == self.margins.bottom && self.cells.cursor().1 < col;
        if has_scrolled && let Some(lines) = &mut self.lines {
            lines.scroll_up(self.margins, 1);
        }
    }

    #[inline]
    pub fn apply(&mut self, operation: Operation) {
        if self.lines.is_some() {
            self.follow_lines(operation);
        }
        self.cells().apply(operation);
    }

    fn follow_lines(&mut self, operation: Operation) {
        let (row, _) = self.cells().cursor();
        let margins = self.margins;
        let from_cursor = Margins {
            top: row,
            ..margins
        };
        let Some(lines) = &mut self.lines else { return };
        match operation {
            Operation::LineFeed if row == margins.bottom => lines.scroll_up(margins, 1),
            Operation::ReverseLineFeed if row == margins.top => lines.scroll_down(margins, 1),
            Operation::ScrollUp(count) => lines.scroll_up(margins, count),
            Operation::ScrollDown(count) => lines.scroll_down(margins, count),
            Operation::InsertLines(count) if margins.contains(row) => {
                lines.scroll_down(from_cursor, count)
            }
            Operation::DeleteLines(count) if margins.contains(row) => {
                _ = lines.remove_top(from_cursor, count)
            }
            Operation::EnterAlternateScreen | Operation::ReturnToAlternateScreen => {
                lines.enter_alternate_screen()
            }
            Operation::LeaveAlternateScreen | Operation::Reset => lines.leave_alternate_screen(),
            _ => {}
        }
    }

    pub fn resize(&mut self, size: Size) {
        if size == self.size {
            return;
        }
        self.follow_scrolling();
        self.sides = None;
        if size.width != self.size.width {
            self.tab_stops = default_tab_stops(size.width);
        }
        if self.profile.grows_downwards && size.height > self.size.height {
            self.grow_downwards(size.height);
        }
        self.cells().resize(size);
        self.size = size;
        self.margins = Margins::of(size);
        if let Some(lines) = &mut self.lines {
            lines.renumber(size.height, HISTORY_ROWS);
        }
    }

    /// Gives back to the history the rows that growing has taken from it.
    fn grow_downwards(&mut self, height: u16) {
        let ((row, _), taller) = (
            self.position(),
            Size {
                height,
                ..self.size
            },
        );
        self.cells().resize(taller);
        let pulled = self.cells().cursor().0.saturating_sub(row);
        if pulled > 0 {
            self.cells().apply(Operation::ScrollUp(pulled));
            self.cells().apply(Operation::MoveToRow(row));
        }
    }

    pub fn set_pen(&mut self, pen: Style) {
        if pen != self.pen {
            self.pen = pen;
            self.apply(Operation::SetPen(pen));
        }
    }

    /// The cursor, with a pending wrap counted as the last column.
    pub fn position(&mut self) -> (u16, u16) {
        let (row, col) = self.cells().cursor();
        (row, col.min(self.size.width - 1))
    }

    /// A row as the target counts it, from 1, as a row of the screen.
    pub fn screen_row(&self, row: u16) -> u16 {
        if self.origin {
            (row - 1)
                .saturating_add(self.margins.top)
                .min(self.margins.bottom)
        } else {
            row - 1
        }
    }

    /// The same for a column.
    #[inline]
    pub fn screen_col(&self, col: u16) -> u16 {
        match self.sides {
            Some((first, last)) if self.origin => (col - 1).saturating_add(first).min(last),
            _ => col - 1,
        }
    }

    pub fn home(&mut self) {
        self.move_to(1, 1);
    }

    pub fn move_back(&mut self, count: u16) {
        if !(self.wraps_backwards && self.printing.autowrap) {
            return self.apply(Operation::Backward(count));
        }
        // The screen is then one ring of cells, in which a pending wrap counts as a step.
        let (row, col) = self.cells().cursor();
        let sides = self
            .sides
            .filter(|(first, last)| (*first..=last + 1).contains(&col));
        let (first, last) = sides.unwrap_or((0, self.size.width - 1));
        let width = i32::from(last - first + 1);
        let place = i32::from(row) * width + i32::from(col - first) - i32::from(count);
        let place = place.rem_euclid(width * i32::from(self.size.height));
        self.apply(Operation::MoveTo(
            (place / width) as u16,
            first + (place % width) as u16,
        ));
    }

    pub fn set_sides(&mut self, sides: Option<(u16, u16)>) {
        let sides = sides.filter(|sides| *sides != (0, self.size.width - 1));
        self.apply(Operation::SetSides(sides));
        self.sides = sides;
    }

    /// Moves up or down, stopping at the margin that lies in the way.
    pub fn move_vertically(&mut self, rows: i32) {
        let (row, col) = self.position();
        let top = if row >= self.margins.top {
            self.margins.top
        } else {
            0
        };
        let bottom = if row <= self.margins.bottom {
            self.margins.bottom
        } else {
            self.size.height - 1
        };
        self.apply(Operation::MoveTo(
            (i32::from(row) + rows).clamp(top.into(), bottom.into()) as u16,
            col,
        ));
    }

    pub fn tab_forward(&mut self, count: u16) {
        let col = self.cells().cursor().1;
        let sides = self.sides.filter(|(_, last)| col <= *last);
        let last = sides.map_or(self.size.width - 1, |(_, last)| last);
        if col < last {
            let stop = (col + 1..last)
                .filter(|&col| self.tab_stops[usize::from(col)])
                .nth(usize::from(count) - 1);
            self.apply(Operation::MoveToColumn(stop.unwrap_or(last)));
        }
    }

    pub fn tab_backward(&mut self, count: u16) {
        let col = self.position().1;
        let stop = (0..col)
            .rev()
            .filter(|&col| self.tab_stops[usize::from(col)])
            .nth(usize::from(count) - 1);
        self.apply(Operation::MoveToColumn(stop.unwrap_or(0)));
    }

    pub fn tab_stop_at_cursor(&mut self) -> &mut bool {
        let col = self.position().1;
        &mut self.tab_stops[usize::from(col)]
    }

    pub fn repeat(&mut self, count: u16) {
        let (count, width) = (u32::from(count), u32::from(self.size.width));
        let most = if self.profile.is_modern() {
            // More would only scroll whole rows of it away.
            width * u32::from(self.size.height + 1) + count % width
        } else {
            width - u32::from(self.cells().cursor().1)
        };
        if let Some(character) = self.last_printed {
            (0..count.min(most)).for_each(|_| self.print_character(character));
        }
    }

    /// Leaves the cursor anywhere.
    pub fn set_margins(&mut self, margins: Margins) {
        self.follow_scrolling();
        self.apply(Operation::SetMargins(margins));
        self.margins = margins;
    }

    pub fn cursor_state(&mut self) -> SavedCursor {
        SavedCursor {
            position: self.position(),
            pen: self.pen,
            charsets: self.charsets,
            origin: self.origin,
        }
    }

    pub fn restore_cursor(&mut self, saved: SavedCursor) {
        self.charsets = saved.charsets;
        self.origin = saved.origin;
        self.set_pen(Style {
            link: self.pen.link,
            ..saved.pen
        });
        self.apply(Operation::MoveTo(saved.position.0, saved.position.1));
    }

    pub fn change_kitty_flags(&mut self, change: impl FnOnce(&mut KittyStack)) {
        let stack = &mut self.kitty_stacks[usize::from(self.modes.alternate_screen)];
        change(stack);
        self.modes.kitty = stack.current;
    }

    pub fn alignment_pattern(&mut self) {
        self.set_margins(Margins::of(self.size));
        let line = "E".repeat(self.size.width.into());
        for row in 0..self.size.height {
            self.apply(Operation::MoveTo(row, 0));
            self.cells.print_plain(&line);
        }
        self.apply(Operation::MoveTo(0, 0));
        self.cells.catch_up();
    }

    pub fn soft_reset(&mut self) {
        let (row, col) = self.position();
        self.set_margins(Margins::of(self.size));
        self.apply(Operation::MoveTo(row, col));
        self.set_pen(Style::default());
        self.printing = Printing::USUAL;
        self.set_sides(None);
        (self.allows_sides, self.wraps_backwards) = (false, false);
        self.origin = false;
        self.modes.application_cursor = false;
        self.modes.application_keypad = false;
        self.modes.cursor_hidden = false;
        self.modes.modify_other_keys = 0;
        self.cursor_shape = CursorShape::Block;
        self.charsets = Charsets::default();
        self.saved = SavedCursor::default();
    }

    pub fn full_reset(&mut self) {
        self.update = Update::Closed;
        self.apply(Operation::Reset);
        self.soft_reset();
        self.modes = Modes::default();
        self.kitty_stacks = Default::default();
        self.colors = SetColors::default();
        self.allows_column_mode = false;
        self.tab_stops = default_tab_stops(self.size.width);
        self.saved_for_alternate = None;
        self.saved_on_other_screen = SavedCursor::default();
        self.images = Images::default();
        self.hidden_main = None;
        self.last_printed = None;
    }
}
