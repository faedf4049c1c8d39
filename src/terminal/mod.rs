//! Bytes in; a screen, replies and input encodings out. No I/O and no clock.

#[cfg(test)]
mod cases;
mod emulator;
mod frame;
mod grid;
mod jump_scroll;
mod keys;
mod mouse;
mod queries;
mod sequences;
mod style;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use emulator::Emulator;
pub use frame::{Cursor, Frame, Row};
pub use keys::{Key, KeyCode, Modifiers};
pub use mouse::{MouseAction, MouseError, MouseMode};
pub use style::{Attributes, COLOR_NAMES, Color, Style};

pub const MAX_WIDTH: u16 = 500;
pub const MAX_HEIGHT: u16 = 200;
pub const HISTORY_ROWS: usize = 1_000;
/// `vte` buffers an OSC string without limit once any crate turns on its `std` feature.
const MAX_CONTROL_STRING: usize = 256 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

impl Size {
    pub const DEFAULT: Self = Self { width: 80, height: 24 };

    pub fn clamped(width: u16, height: u16) -> Self {
        Self { width: width.clamp(1, MAX_WIDTH), height: height.clamp(1, MAX_HEIGHT) }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// What happens to rows that scroll off the top. Keeping them slows scrolling down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    Dropped,
    /// They come back when the screen grows taller.
    Kept,
    /// Every frame carries them too.
    InFrames,
}

impl History {
    fn rows(self) -> usize {
        if self == Self::Dropped { 0 } else { HISTORY_ROWS }
    }
}

/// The modes that decide how input is encoded, and whether a program tidied up after itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub application_cursor: bool,
    pub alternate_screen: bool,
    pub cursor_hidden: bool,
    pub bracketed_paste: bool,
    pub newline: bool,
    pub mouse: MouseMode,
}

/// Tells one synchronized update from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpdateId(pub u64);

pub struct Terminal {
    parser: vte::Parser,
    emulator: Emulator,
    /// The start of a character whose other bytes are still to come. `vte` can lose text when it holds these itself.
    partial_character: Vec<u8>,
    bytes_in_control_string: usize,
}

impl Terminal {
    pub fn new(size: Size, history: History) -> Self {
        Self {
            parser: vte::Parser::new(),
            emulator: Emulator::new(size, history),
            partial_character: Vec::new(),
            bytes_in_control_string: 0,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let mut pending = std::mem::take(&mut self.partial_character);
        self.emulator.dispatched = false;
        self.parser.advance(&mut self.emulator, decode_stream(&mut pending, bytes).as_bytes());
        self.partial_character = pending;
        let grid = &mut self.emulator.grid;
        grid.flush_or_postpone(self.emulator.margins == (0, grid.size.height - 1));

        self.bytes_in_control_string =
            if self.emulator.dispatched { 0 } else { self.bytes_in_control_string + bytes.len() };
        if self.bytes_in_control_string > MAX_CONTROL_STRING {
            self.bytes_in_control_string = 0;
            self.parser = vte::Parser::new();
            self.parser.advance(&mut self.emulator, b"\x1b]ignored;");
        }
    }

    pub fn resize(&mut self, size: Size) {
        self.emulator.resize(size);
    }

    /// What a person would see: during a synchronized update, the screen from before it.
    pub fn frame(&mut self) -> Rc<Frame> {
        self.emulator.grid.visible_frame()
    }

    /// The alternate screen as the target left it, until something is drawn on the main one.
    pub fn last_alternate_frame(&self) -> Option<Rc<Frame>> {
        self.emulator.grid.last_alternate.clone()
    }

    pub fn open_update(&self) -> Option<UpdateId> {
        self.emulator.grid.open_update()
    }

    pub fn close_update(&mut self) {
        self.emulator.grid.end_update();
    }

    pub fn modes(&self) -> Modes {
        self.emulator.modes
    }

    /// Answers to queries, to be written to the target.
    pub fn take_replies(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.emulator.replies)
    }

    /// The latest query that got no answer, unless the target has drawn something since.
    pub fn unanswered_query(&self) -> Option<&'static str> {
        self.emulator.unanswered
    }
}

/// Decodes the next piece of a UTF-8 stream. An unfinished character at its end waits in `pending`.
/// Bytes that are not UTF-8 are dropped, as tmux drops them.
pub fn decode_stream<'a>(pending: &mut Vec<u8>, bytes: &'a [u8]) -> std::borrow::Cow<'a, str> {
    if pending.is_empty()
        && let Ok(text) = std::str::from_utf8(bytes)
    {
        return text.into();
    }
    pending.extend_from_slice(bytes);
    let unfinished = |tail: &[u8]| std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    let tail = pending.utf8_chunks().last().map(|chunk| chunk.invalid()).filter(|tail| unfinished(tail));
    let rest = pending.split_off(pending.len() - tail.map_or(0, <[u8]>::len));
    std::mem::replace(pending, rest).utf8_chunks().map(|chunk| chunk.valid()).collect::<String>().into()
}

/// Pasted text as a terminal sends it: line ends become CR, and the text cannot close its own bracket.
pub fn encode_paste(text: &str, modes: Modes) -> Vec<u8> {
    let text = text.replace("\r\n", "\r").replace('\n', "\r");
    if modes.bracketed_paste {
        format!("\x1b[200~{}\x1b[201~", text.replace("\x1b[201~", "\u{241b}[201~"))
    } else {
        text
    }
    .into_bytes()
}
