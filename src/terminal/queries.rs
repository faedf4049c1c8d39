//! Answers to the questions that programs ask their terminal. They claim only what is implemented.

use vte::Params;

use super::emulator::{Emulator, Update};
use super::ignored::{Sequence, signs};
use super::mouse::SGR_PIXELS;
use super::sequences::parameter;
use super::{Background, CELL_PIXELS, Graphics, TerminalKind};

const SIXEL_COLORS: u16 = 256;

impl Emulator {
    pub(super) fn reply(&mut self, answer: &str) {
        self.replies.extend_from_slice(answer.as_bytes());
    }

    /// Empty unless the target has asked for it.
    pub(super) fn size_notice(&self) -> String {
        if !self.profile.is_modern() || !self.modes.reports_size {
            return String::new();
        }
        let (size, pixels) = (self.size, self.size.in_pixels());
        format!(
            "\x1b[48;{};{};{};{}t",
            size.height, size.width, pixels.height, pixels.width
        )
    }

    pub(super) fn background_report(&self) -> &'static str {
        match self.profile.background {
            Background::Dark => "\x1b[?997;1n",
            Background::Light => "\x1b[?997;2n",
        }
    }

    pub(super) fn answer_csi(&mut self, params: &Params, intermediates: &[u8], action: char) {
        let first = parameter(params, 0);
        let (size, has_sixel) = (self.size, self.profile.graphics == Some(Graphics::Sixel));
        match (intermediates, action, first) {
            (b"", 'c', 0) if has_sixel => self.reply("\x1b[?62;4;22c"),
            (b"", 'c', 0) => self.reply("\x1b[?62;22c"),
            (b"?", 'S', 1) if has_sixel => self.reply(&format!("\x1b[?1;0;{SIXEL_COLORS}S")),
            (b"?", 'S', 2) if has_sixel => {
                let pixels = size.in_pixels();
                self.reply(&format!("\x1b[?2;0;{};{}S", pixels.width, pixels.height));
            }
            (b">", 'c', 0) => self.reply("\x1b[>1;10;0c"),
            (b">", 'q', 0) => self.reply(concat!(
                "\x1bP>|playtestr(",
                env!("CARGO_PKG_VERSION"),
                ")\x1b\\"
            )),
            (b"", 'n', 5) => self.reply("\x1b[0n"),
            (b"" | b"?", 'n', 6) => {
                let (row, col) = self.position();
                let row = row.saturating_sub(self.screen_row(1));
                let col = col.saturating_sub(self.screen_col(1));
                let private = if intermediates.is_empty() { "" } else { "?" };
                self.reply(&format!("\x1b[{private}{};{}R", row + 1, col + 1));
            }
            (b"", 't', 18) => self.reply(&format!("\x1b[8;{};{}t", size.height, size.width)),
            (b"", 't', 14) if self.profile.is_modern() => {
                let pixels = size.in_pixels();
                self.reply(&format!("\x1b[4;{};{}t", pixels.height, pixels.width));
            }
            (b"", 't', 16) if self.profile.is_modern() => self.reply(&format!(
                "\x1b[6;{};{}t",
                CELL_PIXELS.height, CELL_PIXELS.width
            )),
            (b"?", 'n', 996) if self.profile.is_modern() => self.reply(self.background_report()),
            (b"$", 'p', mode) => {
                let state = [(4, self.printing.insert), (20, self.modes.newline)]
                    .into_iter()
                    .find(|known| known.0 == mode);
                self.reply(&format!(
                    "\x1b[{mode};{}$y",
                    mode_report(state.map(|known| known.1))
                ));
            }
            (b"?$", 'p', mode) => self.reply(&format!(
                "\x1b[?{mode};{}$y",
                mode_report(self.private_mode(mode))
            )),
            (b"?", 'm', 4) if self.profile.has_modify_other_keys => {
                self.reply(&format!("\x1b[>4;{}m", self.modes.modify_other_keys));
            }
            (b"?", 'u', _) if self.profile.kind == TerminalKind::Modern => {
                self.reply(&format!("\x1b[?{}u", self.modes.kitty.bits()));
            }
            (b"?", 'u', _) => self.unanswered = Some("the kitty keyboard protocol (CSI ? u)"),
            (b"", 't', 11 | 13..=16 | 19..=21) => {
                self.unanswered = Some("the window's state or pixel size (CSI t)")
            }
            (b"=", 'c', _) => self.unanswered = Some("the terminal's unit id (DA3)"),
            (b"?", 'n', _) => self.unanswered = Some("a private device status (CSI ? n)"),
            (b"?", 'S', _) => {
                self.accepts(Graphics::Sixel);
                self.unanswered = Some("graphics support (XTSMGRAPHICS)");
            }
            _ => self
                .ignored
                .note(Sequence::Csi(signs(intermediates), first, action)),
        }
    }

    pub(super) fn private_mode(&self, mode: u16) -> Option<bool> {
        Some(match mode {
            1 => self.modes.application_cursor,
            5 if self.profile.is_modern() => self.modes.reverse_video,
            6 => self.origin,
            7 => self.printing.autowrap,
            25 => !self.modes.cursor_hidden,
            45 if self.profile.is_modern() => self.wraps_backwards,
            69 if self.profile.is_modern() => self.allows_sides,
            80 if self.profile.graphics == Some(Graphics::Sixel) => {
                self.images.sixel_modes.is_fixed
            }
            47 | 1047 | 1049 => self.modes.alternate_screen,
            66 if self.profile.is_modern() => self.modes.application_keypad,
            1004 if self.profile.is_modern() => self.modes.focus_reporting,
            1007 if self.profile.is_modern() => self.modes.alternate_scroll,
            2031 if self.profile.is_modern() => self.modes.reports_background,
            2048 if self.profile.is_modern() => self.modes.reports_size,
            2004 => self.modes.bracketed_paste,
            2026 => matches!(self.update, Update::Open { .. }),
            2027 if self.profile.kind == TerminalKind::Modern => true,
            SGR_PIXELS if !self.profile.is_modern() => return None,
            _ => return self.modes.mouse.is_set(mode),
        })
    }

    pub(super) fn answer_osc(&mut self, params: &[&[u8]], end: &str) {
        let (ink, paper) = match self.profile.background {
            Background::Dark => ("ffff/ffff/ffff", "0000/0000/0000"),
            Background::Light => ("0000/0000/0000", "ffff/ffff/ffff"),
        };
        match params {
            [b"10", b"?"] => self.reply(&format!("\x1b]10;rgb:{ink}{end}")),
            [b"11", b"?"] => self.reply(&format!("\x1b]11;rgb:{paper}{end}")),
            [b"12", b"?"] => self.reply(&format!("\x1b]12;rgb:{ink}{end}")),
            [b"52", .., b"?"] => self.unanswered = Some("the clipboard (OSC 52)"),
            [.., b"?"] => self.unanswered = Some("a palette colour or another OSC value"),
            [number, ..] => {
                let number = str::from_utf8(number)
                    .ok()
                    .and_then(|text| text.parse().ok());
                number
                    .into_iter()
                    .for_each(|number| self.ignored.note(Sequence::Osc(number)));
            }
            [] => {}
        }
    }

    pub(super) fn answer_dcs(&mut self, intermediates: &[u8], action: char) {
        match (intermediates, action) {
            (b"+", 'q') => self.unanswered = Some("a terminfo capability (XTGETTCAP)"),
            (b"$", 'q') => self.unanswered = Some("a terminal setting (DECRQSS)"),
            _ => {}
        }
    }
}

fn mode_report(state: Option<bool>) -> u8 {
    match state {
        None => 0,
        Some(true) => 1,
        Some(false) => 2,
    }
}
