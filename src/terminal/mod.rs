//! Bytes in; a screen, replies and input encodings out. No I/O and no clock.
//!
//! A [`Terminal`] parses output into an `Emulator`, which keeps the [`Modes`] and answers queries. Its `Cells` are
//! all that differs by [`TerminalKind`]. The rest of the product sees only [`Frame`]s, made of [`Row`]s of text and
//! [`Style`]s. A [`Key`] is encoded by the modes.

#[cfg(test)]
mod cases;
mod cells;
mod colors;
mod emulator;
mod frame;
mod ignored;
mod images;
mod keys;
mod lines;
mod links;
#[cfg(test)]
mod modern_tests;
mod modes;
mod mouse;
#[cfg(test)]
mod properties;
mod queries;
mod restored;
mod sequences;
mod sgr;
mod shortcut;
mod stream;
mod strings;
mod style;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use emulator::{Emulator, Update};
pub use frame::{Cursor, CursorShape, Frame, Row};
pub use ignored::Ignored;
pub use images::{Graphics, Image, Picture};
pub use keys::{Key, KeyCode, KeyEvent, KittyFlags, Modifiers, encode_paste, encode_typed};
pub use lines::LineId;
pub use links::LinkId;
pub use modes::Modes;
pub use mouse::{MouseAction, MouseError, MouseEvent, MouseMode};
pub use restored::RestoreCheck;
pub use stream::decode_stream;
use stream::{ApcStrings, OpenString, Semicolons};
pub use style::{Attributes, COLOR_NAMES, Color, Style, UNDERLINES};

pub const MAX_WIDTH: u16 = 500;
pub const MAX_HEIGHT: u16 = 200;
pub const HISTORY_ROWS: usize = 1_000;

/// On the modern terminal.
pub const CELL_PIXELS: Size = Size {
    width: 10,
    height: 20,
};
/// Three bytes can redraw every cell, so a piece of output is limited to this many bytes times cells.
const PIECE_WORK: usize = 20_000_000;
const END_OF_UPDATE: &str = "\x1b[?2026l";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

impl Size {
    pub const DEFAULT: Self = Self {
        width: 80,
        height: 24,
    };

    pub fn clamped(width: u16, height: u16) -> Self {
        Self {
            width: width.clamp(1, MAX_WIDTH),
            height: height.clamp(1, MAX_HEIGHT),
        }
    }

    pub fn in_pixels(self) -> Self {
        Self {
            width: self.width * CELL_PIXELS.width,
            height: self.height * CELL_PIXELS.height,
        }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TerminalKind {
    #[default]
    Xterm,
    Modern,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    #[default]
    Dark,
    Light,
}

impl Background {
    pub const NAMED: [(&str, Self); 2] = [("dark", Self::Dark), ("light", Self::Light)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// What a terminal can do and says of itself. The default is that of spec versions 1 and 2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub kind: TerminalKind,
    pub background: Background,
    pub has_modify_other_keys: bool,
    /// A taller window gets blank rows at the bottom, as in ConPTY, and no history back at the top.
    #[serde(default)]
    pub grows_downwards: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graphics: Option<Graphics>,
}

impl Profile {
    pub fn is_modern(self) -> bool {
        self.kind == TerminalKind::Modern
    }
}

impl From<TerminalKind> for Profile {
    fn from(kind: TerminalKind) -> Self {
        Self {
            kind,
            background: Background::Dark,
            has_modify_other_keys: true,
            grows_downwards: false,
            graphics: None,
        }
    }
}

/// What happens to rows that scroll off the top. Keeping them slows scrolling down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    Dropped,
    /// They come back when the screen grows.
    Kept,
    /// Every frame carries them too.
    InFrames,
}

impl History {
    fn rows(self) -> usize {
        if self == Self::Dropped {
            0
        } else {
            HISTORY_ROWS
        }
    }
}

/// Tells one synchronized update from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpdateId(pub u64);

pub struct Terminal {
    parser: vte::Parser,
    emulator: Emulator,
    /// The start of a character whose other bytes are still to come. `vte` can lose text when it holds these itself.
    partial_character: Vec<u8>,
    open_string: OpenString,
    semicolons: Semicolons,
    apc_strings: ApcStrings,
}

impl Terminal {
    /// `size` is at least as wide as the profile's terminal needs.
    pub fn new(profile: Profile, size: Size, history: History) -> Self {
        Self {
            parser: vte::Parser::new(),
            emulator: Emulator::new(profile, size, history),
            partial_character: Vec::new(),
            open_string: OpenString::default(),
            semicolons: Semicolons::default(),
            apc_strings: ApcStrings::default(),
        }
    }

    /// Makes frames say which line each row holds, at some cost in speed.
    pub fn follow_lines(&mut self) {
        self.emulator.lines = Some(lines::Lines::new(self.emulator.size.height));
    }

    /// From now on, frames carry what history is kept.
    pub fn put_history_in_frames(&mut self) {
        self.emulator.cells().put_history_in_frames();
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.feed_while(bytes, || true);
    }

    /// Drops the rest of `bytes` once `keep_going` says no. It is asked between pieces that are quick to draw.
    pub fn feed_while(&mut self, bytes: &[u8], keep_going: impl Fn() -> bool) {
        let text = decode_stream(&mut self.partial_character, bytes, self.emulator.profile);
        // Searching forwards is many times quicker than searching backwards.
        let last_end = memchr::memmem::find_iter(text.as_bytes(), END_OF_UPDATE).last();
        let (closed, rest) = text.split_at(last_end.map_or(0, |at| at + END_OF_UPDATE.len()));
        let Size { width, height } = self.emulator.size;
        let piece_bytes = PIECE_WORK / (usize::from(width) * usize::from(height));
        for (mut part, will_close_update) in [(closed, true), (rest, false)] {
            self.emulator.will_close_update = will_close_update;
            while !part.is_empty() {
                let piece = crate::text::prefix(part, piece_bytes);
                let revealed = if self.emulator.profile.is_modern() {
                    self.apc_strings.reveal_in(piece)
                } else {
                    piece.into()
                };
                let hidden = self.semicolons.hide_in(revealed.as_bytes());
                self.parse(&hidden, &keep_going);
                self.emulator.cells().catch_up();
                part = &part[piece.len()..];
                if !part.is_empty() && !keep_going() {
                    return;
                }
            }
        }
        let takes_files = self.emulator.profile.graphics == Some(Graphics::Iterm2);
        let limit = if takes_files {
            images::MAX_ENCODED_BYTES
        } else {
            stream::MAX_OSC_BYTES
        };
        if self.open_string.is_too_long_after(&text, limit) {
            if takes_files {
                self.emulator.refuse_long_image();
            } else {
                self.emulator.ignored.has_long_string = true;
            }
            self.parser = vte::Parser::new();
            self.parser.advance(&mut self.emulator, b"\x1b]ignored;");
            // It may have been a clipboard write, which an earlier one must not pass for.
            self.emulator.clipboard = "".into();
        }
    }

    fn parse(&mut self, mut bytes: &[u8], keep_going: &dyn Fn() -> bool) {
        while !bytes.is_empty() {
            bytes = &bytes[self
                .parser
                .advance_until_terminated(&mut self.emulator, bytes)..];
            if !std::mem::take(&mut self.emulator.has_just_ended_sequence) {
                continue;
            } else if !std::mem::take(&mut self.emulator.has_done_slow_work) {
                bytes = self.emulator.take_common_output(bytes);
            } else if !keep_going() {
                return;
            }
        }
    }

    /// Gives the notice of it, if the target has asked for those.
    pub fn resize(&mut self, size: Size) -> String {
        self.emulator.resize(size);
        self.emulator.size_notice()
    }

    /// Gives the notice of it, if the target has asked for those.
    pub fn set_background(&mut self, background: Background) -> &'static str {
        self.emulator.profile.background = background;
        let is_asked_for =
            self.emulator.profile.is_modern() && self.emulator.modes.reports_background;
        if is_asked_for {
            self.emulator.background_report()
        } else {
            ""
        }
    }

    /// How often the bell has rung.
    pub fn bells(&self) -> u64 {
        self.emulator.bells
    }

    /// What a person would see: during a synchronized update, the screen from before it.
    pub fn frame(&mut self) -> Rc<Frame> {
        self.emulator.visible_frame()
    }

    /// The alternate screen as the target left it.
    pub fn last_alternate_frame(&self) -> Option<Rc<Frame>> {
        self.emulator.last_alternate.clone()
    }

    /// The main screen while the alternate one is shown.
    pub fn hidden_main_frame(&self) -> Option<Rc<Frame>> {
        self.emulator.hidden_main.clone()
    }

    pub fn open_update(&self) -> Option<UpdateId> {
        match self.emulator.update {
            Update::Open { id, .. } => Some(id),
            Update::Closed | Update::Abandoned => None,
        }
    }

    /// Shows the open update as far as it has come.
    pub fn abandon_update(&mut self) {
        self.emulator.update = Update::Abandoned;
    }

    pub fn modes(&self) -> Modes {
        Modes {
            reports_modifier_keys: self.emulator.profile.is_modern(),
            ..self.emulator.modes
        }
    }

    pub fn left_on(&self, check: RestoreCheck, is_behind_conpty: bool) -> Vec<&'static str> {
        self.emulator.left_on(check, is_behind_conpty)
    }

    /// Answers to queries, to be written to the target.
    pub fn take_replies(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.emulator.replies)
    }

    /// `None` on the terminals that do not keep track.
    pub fn ignored(&self) -> Option<&Ignored> {
        self.emulator
            .profile
            .is_modern()
            .then_some(&self.emulator.ignored)
    }

    /// The latest query that got no answer, unless the target has drawn something since.
    pub fn unanswered_query(&self) -> Option<&'static str> {
        self.emulator.unanswered
    }
}

#[cfg(test)]
pub fn frame_of(output: &str) -> std::rc::Rc<Frame> {
    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.feed(output.replace('\n', "\r\n").as_bytes());
    terminal.frame()
}
