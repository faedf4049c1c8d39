//! Preparing output for the parser: whole characters only, and no control string without end.

use std::borrow::Cow;

/// `vte` buffers an OSC string without limit.
pub const MAX_OSC_BYTES: usize = 1 << 20;
const ENDS_A_STRING: [u8; 4] = [0x07, 0x18, 0x1a, 0x1b];

/// Decodes the next piece of a UTF-8 stream. An unfinished character at its end waits in `pending`.
/// Bytes that are not UTF-8 become U+FFFD on an extended terminal. Others drop them, as tmux does.
pub fn decode_stream<'a>(
    pending: &mut Vec<u8>,
    bytes: &'a [u8],
    profile: super::Profile,
) -> Cow<'a, str> {
    if pending.is_empty()
        && let Ok(text) = std::str::from_utf8(bytes)
    {
        return text.into();
    }
    pending.extend_from_slice(bytes);
    let unfinished =
        |tail: &[u8]| std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    let tail = pending
        .utf8_chunks()
        .last()
        .map(|chunk| chunk.invalid())
        .filter(|tail| unfinished(tail));
    let rest = pending.split_off(pending.len() - tail.map_or(0, <[u8]>::len));
    let whole = std::mem::replace(pending, rest);
    if profile.is_modern() {
        return String::from_utf8_lossy(&whole).into_owned().into();
    }
    whole
        .utf8_chunks()
        .map(|chunk| chunk.valid())
        .collect::<String>()
        .into()
}

/// Whether the parser is inside an OSC string.
#[derive(Clone, Copy, Default)]
pub enum OpenString {
    #[default]
    None,
    AfterEscape,
    Osc {
        bytes: usize,
    },
}

impl OpenString {
    /// Follows the parser through `text`. Counts from zero again after answering yes.
    pub fn is_too_long_after(&mut self, text: &str, limit: usize) -> bool {
        let mut rest = text.as_bytes();
        if let Some(at) = rest.iter().rposition(|byte| ENDS_A_STRING.contains(byte)) {
            // A bell straight after an escape is carried out, and the sequence goes on.
            let may_open =
                rest[at] == 0x1b || (rest[at] == 0x07 && Self::ends_in_escape(*self, &rest[..at]));
            *self = if may_open {
                Self::AfterEscape
            } else {
                Self::None
            };
            rest = &rest[at + 1..];
        }
        *self = match (*self, rest.iter().find(|byte| Self::is_significant(**byte))) {
            (Self::AfterEscape, Some(b']')) => Self::Osc { bytes: rest.len() },
            (Self::AfterEscape, Some(_)) => Self::None,
            (Self::Osc { bytes }, _) => Self::Osc {
                bytes: bytes + rest.len(),
            },
            (unchanged, _) => unchanged,
        };
        let is_too_long = matches!(*self, Self::Osc { bytes } if bytes > limit);
        if is_too_long {
            *self = Self::Osc { bytes: 0 };
        }
        is_too_long
    }

    /// After an escape, the parser passes over any other byte.
    fn is_significant(byte: u8) -> bool {
        matches!(byte, 0x18 | 0x1a | 0x1b | b' '..=b'~')
    }

    fn ends_in_escape(self, text: &[u8]) -> bool {
        match text.iter().rfind(|byte| Self::is_significant(**byte)) {
            Some(last) => *last == 0x1b,
            None => matches!(self, Self::AfterEscape),
        }
    }
}

/// `vte` drops an APC string unseen, so it is shown as a DCS string with a slash, which no real one has.
#[derive(Default)]
pub struct ApcStrings {
    is_after_escape: bool,
}

impl ApcStrings {
    /// `text` is not empty.
    pub fn reveal_in<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let was_after_escape = std::mem::replace(&mut self.is_after_escape, text.ends_with('\x1b'));
        let (opening, rest) = match text.strip_prefix('_') {
            Some(rest) if was_after_escape => ("P/", rest),
            _ if memchr::memmem::find(text.as_bytes(), b"\x1b_").is_none() => return text.into(),
            _ => ("", text),
        };
        format!("{opening}{}", rest.replace("\x1b_", "\x1bP/")).into()
    }
}

/// Stands for a semicolon in an OSC string. No UTF-8 text holds this byte.
pub const HIDDEN_SEMICOLON: u8 = 0xff;

/// `vte` keeps only 16 parts of an OSC string, so it is not shown where they part.
#[derive(Default)]
pub struct Semicolons {
    is_after_escape: bool,
    is_in_osc: bool,
}

impl Semicolons {
    pub fn hide_in<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.is_in_osc && !self.is_after_escape && memchr::memchr(b']', bytes).is_none() {
            self.is_after_escape = bytes.last() == Some(&0x1b);
            return bytes.into();
        }
        let mut hidden = bytes.to_vec();
        let mut start = 0;
        while start < hidden.len() {
            if !self.is_in_osc {
                let opens_here = std::mem::take(&mut self.is_after_escape) && hidden[start] == b']';
                let next_opening = || memchr::memmem::find(&hidden[start..], b"\x1b]");
                let Some(skipped) = opens_here
                    .then_some(0)
                    .or_else(|| Some(next_opening()? + 1))
                else {
                    break;
                };
                start += skipped;
            }
            let length = hidden[start..]
                .iter()
                .position(|byte| ENDS_A_STRING.contains(byte));
            let end = length.map_or(hidden.len(), |length| start + length);
            for byte in hidden[start..end].iter_mut().filter(|byte| **byte == b';') {
                *byte = HIDDEN_SEMICOLON;
            }
            self.is_in_osc = length.is_none();
            start = end;
        }
        self.is_after_escape = bytes.last() == Some(&0x1b);
        hidden.into()
    }
}
