//! The output that full-screen programs write most, taken without the parser: ASCII, cursor moves and single
//! attributes. Parsing them a byte at a time was nearly half of the time that such output took.

use vte::Perform;

use super::emulator::Emulator;
use super::sgr;

/// With more, a number could be too large for the parser, which would cut it.
const MAX_DIGITS: usize = 4;

/// A missing one is 0, as it is to the parser.
#[inline]
fn number(bytes: &[u8]) -> (u16, &[u8]) {
    let (mut value, mut length) = (0, 0);
    while length < MAX_DIGITS
        && let Some(digit @ b'0'..=b'9') = bytes.get(length)
    {
        value = value * 10 + u16::from(digit - b'0');
        length += 1;
    }
    (value, &bytes[length..])
}

impl Emulator {
    /// The parser must be between sequences. Gives what is left for it.
    pub(super) fn take_common_output<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        loop {
            let rest = match bytes {
                [0x1b, b'[', sequence @ ..] => self.take_common_sequence(sequence),
                [b' '..=b'~', ..] => Some(self.take_ascii(bytes)),
                [control @ (b'\r' | b'\n'), rest @ ..] => {
                    self.execute(*control);
                    Some(rest)
                }
                _ => None,
            };
            match rest {
                Some(rest) => bytes = rest,
                None => return bytes,
            }
        }
    }

    #[inline]
    fn take_ascii<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let length = bytes.iter().position(|byte| !(b' '..=b'~').contains(byte));
        let (text, rest) = bytes.split_at(length.unwrap_or(bytes.len()));
        self.unanswered = None;
        self.print_ascii(text);
        rest
    }

    #[inline]
    fn take_common_sequence<'a>(&mut self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        match number(bytes) {
            (code, [b'm', rest @ ..]) => {
                self.set_pen(sgr::apply_one(self.pen, &[code], self.profile.kind));
                Some(rest)
            }
            (row, [b';', more @ ..]) => {
                let (col, [b'H', rest @ ..]) = number(more) else {
                    return None;
                };
                self.move_to(row, col);
                Some(rest)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::terminal::{History, Size, Terminal, TerminalKind};

    const PIECES: [&str; 24] = [
        "\x1b[",
        "\x1b[m",
        "\x1b[2;3H",
        "\x1b[;H",
        "\x1b[38m",
        "\x1b[2m",
        "\x1b[1m",
        "\x1b[4h",
        "\x1b[?7l",
        "\x1b[?6h",
        "\x1b[2;3r",
        "\x1b(0",
        "\x1b[3b",
        "\x1b]0;",
        "\x07",
        "\r\n",
        "7",
        "99999",
        ";",
        "m",
        "H",
        "text",
        "語\u{301}",
        "\x7f",
    ];

    proptest! {
        /// A byte at a time, everything goes through the parser.
        #[test]
        fn it_draws_what_the_parser_would(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..40)) {
            for kind in [TerminalKind::Xterm, TerminalKind::Modern] {
                let new = || Terminal::new(kind.into(), Size { width: 9, height: 4 }, History::InFrames);
                let (mut whole, mut bytewise) = (new(), new());
                whole.feed(pieces.concat().as_bytes());
                pieces.concat().bytes().for_each(|byte| bytewise.feed(&[byte]));
                prop_assert_eq!(whole.frame(), bytewise.frame());
            }
        }
    }
}
