//! The moves that depend on what the screen shows.

use fastrand::Rng;
use unicode_width::UnicodeWidthStr;

use super::keys::{CHANGING, DELETING, NAVIGATION, TO_THE_END, one_of, press};
use super::{CLEARING_PRESSES, Move};
use crate::explore::moves::texts::{Sources, pick};
use crate::explore::screens::Segment;
use crate::explore::screens::hints;
use crate::input::{Input, Spot};
use crate::spec::Header;
use crate::terminal::{Frame, Key, Modes, MouseAction, Size};

/// What a move is made from.
pub struct View<'a> {
    pub frame: &'a Frame,
    pub modes: Modes,
    pub is_line_mode: bool,
    pub header: &'a Header,
    pub sources: Sources<'a>,
    pub earlier_moves: &'a [Move],
    pub shape: u64,
    pub prompt: Option<u64>,
    /// How many characters have been typed since the latest Enter.
    pub unsubmitted: usize,
    pub repertoire: &'a super::Repertoire,
    /// How many of the items that this launch has made are on the screen.
    pub items: usize,
    pub is_comparing: bool,
}

impl View<'_> {
    /// In line mode, the program gets nothing before Enter.
    pub(super) fn submitted(&self, input: Input, random: &mut Rng) -> Move {
        if self.is_line_mode && random.u8(..10) > 0 {
            vec![input, press("Enter", 1)]
        } else {
            vec![input]
        }
    }

    pub(super) fn hint(&self, random: &mut Rng) -> Option<Key> {
        // A help page names the keys of other screens.
        if random.u8(..5) == 0 {
            return random.choice(&self.sources.lexicon.keys).copied();
        }
        random.choice(
            self.sources
                .segments
                .iter()
                .flat_map(|segment| hints::keys_in(&segment.text))
                .collect::<Vec<_>>(),
        )
    }

    pub fn agreement(&self) -> Move {
        let mut texts = self.sources.segments.iter().map(|segment| &segment.text);
        let takes_a_letter = texts.any(|text| text.to_lowercase().contains("y/n"));
        vec![press(if takes_a_letter { "y" } else { "Enter" }, 1)]
    }

    pub fn typed_words(&self) -> Vec<&str> {
        let texts = self.earlier_moves.iter().flatten().filter_map(|input| {
            if let Input::Text(text) = input {
                Some(text)
            } else {
                None
            }
        });
        texts
            .rev()
            .take(5)
            .flat_map(|text| text.split_whitespace())
            .collect()
    }

    /// Moves some way through a list, and chooses.
    pub(super) fn selection(&self, random: &mut Rng) -> Move {
        let furthest = *pick(&[3, 6, 6, 12], random);
        let distance = random.usize(1..=furthest.min(self.sources.segments.len().max(1)));
        let towards = one_of(
            "ArrowDown ArrowDown ArrowDown ArrowDown ArrowDown ArrowDown Tab Tab ArrowRight ArrowUp j",
            random,
        );
        vec![
            press(towards, distance),
            press(one_of("Enter Enter Enter Enter Space", random), 1),
        ]
    }

    /// A field may hold a default that has to go first.
    pub(super) fn filling(&self, text: Input, random: &mut Rng) -> Move {
        let clearing = (!self.is_line_mode && random.u8(..6) == 0)
            .then(|| press("Backspace", CLEARING_PRESSES));
        let ending = match random.u8(..20) {
            _ if self.is_line_mode => Some("Enter"),
            0..10 if matches!(text, Input::Burst(_)) => Some(one_of(DELETING, random)),
            ..12 => Some("Enter"),
            12..14 => Some("Tab"),
            14 => Some("Space"),
            15..17 => Some(one_of(CHANGING, random)),
            _ => None,
        };
        clearing
            .into_iter()
            .chain([text])
            .chain(ending.map(|name| press(name, 1)))
            .collect()
    }

    pub(super) fn text_spot(&self, random: &mut Rng) -> Option<Spot> {
        let segment = random.choice(self.sources.segments)?;
        let words: Vec<_> = segment
            .text
            .split(' ')
            .filter(|word| word.contains(char::is_alphabetic))
            .collect();
        let text = match random.choice(&words) {
            Some(word) if words.len() > 2 || random.u8(..3) == 0 => word,
            _ => segment.text.as_str(),
        };
        Some(self.spot_of(text, segment, random))
    }

    /// By its text where that has one match, since a spec then says what it clicks. `text` is a part of `segment`.
    pub fn spot_of(&self, text: &str, segment: &Segment, random: &mut Rng) -> Spot {
        let is_steady = segment.phrase.is_some()
            && !text.contains(char::is_numeric)
            && !self.sources.noise.is_private(text);
        let shown = || {
            self.sources
                .segments
                .iter()
                .map(|segment| segment.text.matches(text).count())
                .sum::<usize>()
        };
        if is_steady && shown() == 1 {
            return Spot::Text(text.into());
        }
        let before = segment.text.split(text).next().unwrap_or_default();
        Spot::Cell(
            segment.row,
            segment.cols.start + before.width() + random.usize(..text.width().max(1)),
        )
    }

    pub(super) fn other_mouse(&self, random: &mut Rng) -> Input {
        let Size { width, height } = self.frame.size;
        let along = |length: u16, random: &mut Rng| {
            usize::from(*pick(
                &[
                    0,
                    length - 1,
                    random.u16(..length),
                    random.u16(..length),
                    random.u16(..length),
                ],
                random,
            ))
        };
        let cell =
            |random: &mut Rng| Spot::Cell(along(height, random), along(width.min(200), random));
        let action = if random.u8(..4) == 0 {
            MouseAction::Click
        } else {
            pick(&MouseAction::NAMED, random).1
        };
        let at = self
            .text_spot(random)
            .filter(|_| action != MouseAction::Click && random.bool())
            .unwrap_or_else(|| cell(random));
        Input::Mouse(
            action,
            at,
            (action == MouseAction::Drag).then(|| cell(random)),
        )
    }

    /// A position that was fine at one size may be out of range at the next.
    pub fn visit_to(&self, size: Size, random: &mut Rng) -> Move {
        let meanwhile = pick(
            &[None, Some(TO_THE_END), Some(TO_THE_END), Some(NAVIGATION)],
            random,
        )
        .map(|keys| press(one_of(keys, random), 1));
        [Input::Resize(size)]
            .into_iter()
            .chain(meanwhile)
            .chain([Input::Resize(self.header.size)])
            .collect()
    }

    pub(super) fn odd_size(&self, random: &mut Rng) -> Size {
        let (usual, least) = (
            self.header.size,
            self.header.steering.min_size.unwrap_or(Size {
                width: 1,
                height: 1,
            }),
        );
        let width = *pick(
            &[
                1,
                2,
                3,
                4,
                5,
                8,
                random.u16(6..=20),
                random.u16(20..=80),
                200,
                400,
            ],
            random,
        );
        let height = *pick(&[1, 1, 2, 3, 4, random.u16(5..=24), 60, 150], random);
        let (width, height) = *pick(
            &[
                (width, usual.height),
                (usual.width, height),
                (width, height),
            ],
            random,
        );
        Size::clamped(width.max(least.width), height.max(least.height))
    }
}
