//! The control strings that carry data: DCS, and the OSC commands for the clipboard and for notifications.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use vte::Params;

use super::emulator::Emulator;
use super::ignored::{Sequence, signs};
use super::images::{MAX_ENCODED_BYTES, Sixel};
use super::sequences::parameter;
use super::{CursorShape, Graphics};

const MAX_QUERY_BYTES: usize = 4_096;
const MAX_NOTIFICATION_BYTES: usize = 64 << 10;
/// A few bytes can ask for the whole clipboard, again and again.
const MAX_UNREAD_REPLY_BYTES: usize = 4 << 20;
/// Terminfo's names and termcap's.
const CAPABILITIES: [(&str, &str); 5] = [
    ("Co", "256"),
    ("colors", "256"),
    ("RGB", "8"),
    ("TN", "xterm-256color"),
    ("name", "xterm-256color"),
];

#[derive(Clone, Copy)]
enum Purpose {
    Setting,
    Capabilities,
    Sixel(Sixel),
    Kitty,
}

/// A DCS string that has not ended yet.
pub struct OpenDcs {
    purpose: Purpose,
    data: Vec<u8>,
    limit: usize,
}

impl OpenDcs {
    /// One byte beyond the limit shows that it was passed.
    #[inline]
    pub fn push(&mut self, byte: u8) {
        if self.data.len() <= self.limit {
            self.data.push(byte);
        }
    }
}

/// Empty for what is not base64.
pub fn decoded_text(encoded: &[u8]) -> String {
    let unpadded = String::from_utf8_lossy(encoded).replace(['=', '\r', '\n'], "");
    String::from_utf8_lossy(&STANDARD_NO_PAD.decode(unpadded).unwrap_or_default()).into()
}

fn in_hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02X}")).collect()
}

impl Emulator {
    pub(super) fn open_dcs(&mut self, params: &Params, intermediates: &[u8], action: char) {
        let (purpose, limit) = match (intermediates, action) {
            _ if !self.profile.is_modern() => return self.answer_dcs(intermediates, action),
            (b"$", 'q') => (Purpose::Setting, MAX_QUERY_BYTES),
            (b"+", 'q') => (Purpose::Capabilities, MAX_QUERY_BYTES),
            (b"", 'q') if self.accepts(Graphics::Sixel) => {
                let background = parameter(params, 1);
                (Purpose::Sixel(Sixel { background }), MAX_ENCODED_BYTES)
            }
            (b"/", 'G') if self.accepts(Graphics::Kitty) => (Purpose::Kitty, MAX_ENCODED_BYTES),
            (b"", 'q') | (b"/", 'G') => return,
            _ => {
                return self
                    .ignored
                    .note(Sequence::Dcs(signs(intermediates), action));
            }
        };
        self.dcs = Some(OpenDcs {
            purpose,
            data: Vec::new(),
            limit,
        });
    }

    pub(super) fn close_dcs(&mut self) {
        let Some(OpenDcs {
            purpose,
            data,
            limit,
        }) = self.dcs.take()
        else {
            return;
        };
        match purpose {
            Purpose::Setting => self.report_setting(&data),
            Purpose::Capabilities => self.report_capabilities(&data),
            _ if data.len() > limit => self.refuse_long_image(),
            Purpose::Sixel(sixel) => self.draw_sixel(sixel, &data),
            Purpose::Kitty => self.follow_kitty_command(&data),
        }
    }

    fn report_setting(&mut self, name: &[u8]) {
        let sides = self.sides.unwrap_or((0, self.size.width - 1));
        let setting = match name {
            b"m" => self.pen.reported_sgr(),
            b"r" => format!("{};{}r", self.margins.top + 1, self.margins.bottom + 1),
            b"s" => format!("{};{}s", sides.0 + 1, sides.1 + 1),
            b" q" => match self.cursor_shape {
                CursorShape::Block => "2 q".into(),
                CursorShape::Underline => "4 q".into(),
                CursorShape::Bar => "6 q".into(),
            },
            _ => return self.reply("\x1bP0$r\x1b\\"),
        };
        self.reply(&format!("\x1bP1$r{setting}\x1b\\"));
    }

    fn report_capabilities(&mut self, names: &[u8]) {
        for name in String::from_utf8_lossy(names).split(';') {
            let name: String = name.chars().filter(char::is_ascii_hexdigit).collect();
            let mut all = CAPABILITIES.iter();
            match all.find(|(known, _)| in_hex(known).eq_ignore_ascii_case(&name)) {
                Some((_, value)) => self.reply(&format!("\x1bP1+r{name}={}\x1b\\", in_hex(value))),
                None => self.reply(&format!("\x1bP0+r{name}\x1b\\")),
            }
        }
    }

    /// Only what a program has copied on this terminal, and never the machine's clipboard.
    pub(super) fn report_clipboard(&mut self, targets: &[u8], is_kept: bool, end: &str) {
        if self.replies.len() < MAX_UNREAD_REPLY_BYTES {
            let copied = STANDARD.encode(if is_kept { &self.clipboard } else { "" });
            let targets = targets.iter().filter(|byte| byte.is_ascii_alphanumeric());
            let targets: String = targets.map(|byte| char::from(*byte)).collect();
            self.reply(&format!("\x1b]52;{targets};{copied}{end}"));
        }
    }

    /// By OSC 99, in which the title and the body may each come in pieces.
    pub(super) fn follow_notification(&mut self, metadata: &str, payload: &str) {
        let value = |key: &str| metadata.split(':').find_map(|pair| pair.strip_prefix(key));
        let part = match value("p=") {
            None | Some("title") => self.open_notification.first_mut(),
            Some("body") => self.open_notification.last_mut(),
            Some("?" | "alive" | "close") => return self.ignored.note(Sequence::Osc(99)),
            Some(_) => None,
        };
        match part.filter(|part| part.len() < MAX_NOTIFICATION_BYTES) {
            Some(part) if value("e=") == Some("1") => *part += &decoded_text(payload.as_bytes()),
            Some(part) => *part += payload,
            None => {}
        }
        if value("d=") != Some("0") {
            let parts = std::mem::take(&mut self.open_notification);
            let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
            self.notification = parts.join(": ").into();
        }
    }
}
