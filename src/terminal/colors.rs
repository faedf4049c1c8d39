//! The palette and the default and cursor colours, which a program can set, reset and ask for. They change only the
//! answers: cells keep the colours that were sent.

use std::collections::BTreeMap;

use super::Background;
use super::emulator::Emulator;

/// xterm's first sixteen.
const NAMED: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Palette(u8),
    /// By its OSC number: 10 for text, 11 for the background and 12 for the cursor.
    Dynamic(u8),
}

/// Terminals keep eight bits of each, so `#ffffff` and `rgb:ffff/ffff/ffff` are one colour.
type Rgb = [u8; 3];

/// Those that the target has set. `None` is a colour given by a name, whose value is not known.
#[derive(Default)]
pub struct SetColors(BTreeMap<Slot, Option<Rgb>>);

fn number(text: &[u8]) -> Option<u8> {
    std::str::from_utf8(text).ok()?.parse().ok()
}

/// `rgb:f/80/fff` is scaled, and `#ff8000` is padded with zeros, as X does.
fn parse(text: &[u8]) -> Option<Rgb> {
    let text = std::str::from_utf8(text)
        .ok()
        .filter(|text| text.is_ascii())?;
    let value = |digits: &str| {
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| digits.len() <= 4)
    };
    let parts: Option<Vec<_>> = match text.strip_prefix("rgb:") {
        Some(parts) => parts
            .split('/')
            .map(|digits| Some(value(digits)? * 0xffff / ((1 << (4 * digits.len())) - 1)))
            .collect(),
        None => {
            let digits = text
                .strip_prefix('#')
                .filter(|digits| digits.len() % 3 == 0)?;
            let length = digits.len() / 3;
            (0..3)
                .map(|part| Some(value(&digits[part * length..][..length])? << (16 - 4 * length)))
                .collect()
        }
    };
    <[u32; 3]>::try_from(parts?)
        .ok()
        .map(|parts| parts.map(|part| (part >> 8) as u8))
}

fn usual(slot: Slot, background: Background) -> Rgb {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match slot {
        Slot::Palette(index @ 0..16) => {
            let [_, red, green, blue] = NAMED[usize::from(index)].to_be_bytes();
            [red, green, blue]
        }
        Slot::Palette(index @ 16..232) => {
            [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level)
        }
        Slot::Palette(index) => [8 + 10 * (index - 232); 3],
        Slot::Dynamic(number) => {
            let is_white = (number == 11) == (background == Background::Light);
            [if is_white { 0xff } else { 0 }; 3]
        }
    }
}

impl SetColors {
    pub fn are_changed(&self, background: Background) -> bool {
        self.0
            .iter()
            .any(|(slot, color)| *color != Some(usual(*slot, background)))
    }
}

impl Emulator {
    /// Follows an OSC string that is about colours. Only an extended terminal answers by them. False for other strings.
    pub(super) fn follow_colors(&mut self, params: &[&[u8]], end: &str) -> bool {
        let Some((Some(command), rest)) = params
            .split_first()
            .map(|(first, rest)| (number(first), rest))
        else {
            return false;
        };
        match command {
            4 => {
                for pair in rest.chunks_exact(2) {
                    if let Some(index) = number(pair[0]) {
                        self.set_or_tell(Slot::Palette(index), pair[1], end);
                    }
                }
            }
            // Each further value is for the next colour.
            10..=12 => {
                for (number, value) in (command..=12).zip(rest) {
                    self.set_or_tell(Slot::Dynamic(number), value, end);
                }
            }
            104 => {
                let is_named = |index: u8| {
                    rest.concat().is_empty()
                        || rest.iter().any(|given| number(given) == Some(index))
                };
                self.colors
                    .0
                    .retain(|slot, _| !matches!(slot, Slot::Palette(index) if is_named(*index)));
            }
            110..=112 => _ = self.colors.0.remove(&Slot::Dynamic(command - 100)),
            _ => return false,
        }
        self.profile.is_modern()
    }

    fn set_or_tell(&mut self, slot: Slot, value: &[u8], end: &str) {
        if value != b"?" {
            if !value.is_empty() {
                self.colors.0.insert(slot, parse(value));
            }
        } else if self.profile.is_modern() {
            let [red, green, blue] = self
                .colors
                .0
                .get(&slot)
                .copied()
                .flatten()
                .unwrap_or(usual(slot, self.profile.background))
                .map(|byte| u16::from(byte) * 0x101);
            let name = match slot {
                Slot::Palette(index) => format!("4;{index}"),
                Slot::Dynamic(number) => number.to_string(),
            };
            self.reply(&format!(
                "\x1b]{name};rgb:{red:04x}/{green:04x}/{blue:04x}{end}"
            ));
        }
    }
}
