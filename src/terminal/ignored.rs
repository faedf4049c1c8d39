//! What a program has sent that the terminal did nothing with, so that a failure can say so.

use std::fmt;

use super::Graphics;

const MAX_SEQUENCES: usize = 4;
/// A blinking cursor, the meta key, and the input modes of mintty and of Windows. A program does not depend on them.
const HARMLESS_MODES: [u16; 5] = [12, 1034, 1036, 7727, 9001];
/// The icon's name, the directory, the pointer, and the marks that shells put around prompts.
const HARMLESS_COMMANDS: [u16; 5] = [1, 7, 22, 133, 633];

/// With nothing of the program's own text, which could be a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Sequence {
    Escape([u8; 2], char),
    Csi([u8; 2], u16, char),
    Dcs([u8; 2], char),
    Osc(u16),
}

/// The intermediate bytes of a sequence, of which the parser keeps two.
pub fn signs(intermediates: &[u8]) -> [u8; 2] {
    [0, 1].map(|index| intermediates.get(index).copied().unwrap_or(0))
}

impl Sequence {
    fn is_harmless(self) -> bool {
        match self {
            // The end of a string.
            Self::Escape(_, '\\') => true,
            Self::Csi([b'?', 0], mode, _) => HARMLESS_MODES.contains(&mode),
            Self::Osc(number) => HARMLESS_COMMANDS.contains(&number),
            _ => false,
        }
    }
}

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let among = |signs: [u8; 2], range: std::ops::Range<u8>| {
            let kept = signs.into_iter().filter(|sign| range.contains(sign));
            kept.map(char::from).collect::<String>()
        };
        let (prefix, suffix) = (b'<'..b'@', b' '..b'0');
        match *self {
            Self::Escape(signs, last) => write!(f, "ESC {}{last}", among(signs, suffix)),
            Self::Csi(signs, first, last) => {
                let first = if first == 0 {
                    String::new()
                } else {
                    first.to_string()
                };
                let (prefix, suffix) = (among(signs, prefix), among(signs, suffix));
                write!(f, "CSI {prefix}{first}{suffix}{last}")
            }
            Self::Dcs([b'/', 0], last) => write!(f, "APC {last}"),
            Self::Dcs(signs, last) => write!(f, "DCS {}{last}", among(signs, b' '..b'@')),
            Self::Osc(number) => write!(f, "OSC {number}"),
        }
    }
}

#[derive(Default)]
pub struct Ignored {
    /// The latest few, each once.
    pub sequences: Vec<Sequence>,
    /// The protocol of the latest image or probe that the terminal does not speak.
    pub graphics: Option<Graphics>,
    /// An OSC string was dropped for its length, before it was known what it is.
    pub has_long_string: bool,
    /// Why the latest image that was not shown was refused.
    pub refused_image: Option<&'static str>,
}

impl Ignored {
    pub fn note(&mut self, sequence: Sequence) {
        if sequence.is_harmless() {
            return;
        }
        self.sequences.retain(|known| *known != sequence);
        if self.sequences.len() == MAX_SEQUENCES {
            self.sequences.remove(0);
        }
        self.sequences.push(sequence);
    }
}
