//! The kinds of move, and how one of each is made up. A move is a few inputs that belong together.

use fastrand::Rng;

use super::hints;
use super::input::{Input, Spot};
use super::reading::Segment;
use super::texts::{self, Sources, pick};
use crate::spec::Header;
use crate::terminal::{Frame, Key, KeyCode, Modes, MouseAction, Size};
use unicode_width::UnicodeWidthStr;

pub type Move = Vec<Input>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumIter)]
pub enum Kind {
    Hint,
    Select,
    Navigate,
    Confirm,
    Character,
    Control,
    Chord,
    Edit,
    Word,
    Number,
    OddText,
    LongText,
    /// Text in the prompt that `:` or `/` opens in many programs.
    Command,
    Paste,
    Click,
    OtherMouse,
    Resize,
    Focus,
    Burst,
    /// One of this launch's earlier moves, once or many times.
    Again,
}

const NAVIGATION: &str = "ArrowDown ArrowDown ArrowDown ArrowUp ArrowUp ArrowRight ArrowRight ArrowLeft ArrowLeft Tab Tab Shift+Tab Home End PageUp PageDown";
const CONFIRMATION: &str = "Enter Enter Enter Enter Enter Enter Enter Space Space Space Space Tab y y Backspace Delete Escape";
pub const CHANGING: &str = "Backspace Delete Enter Tab Ctrl+K Ctrl+U Ctrl+W Ctrl+Y Ctrl+T Ctrl+V Ctrl+X Ctrl+Z Alt+d Alt+Backspace";
const POSITIONING: &str = "Home End ArrowLeft ArrowUp Ctrl+A Ctrl+E Ctrl+C Ctrl+R Alt+b Alt+f Shift+ArrowLeft Shift+ArrowRight Shift+ArrowUp Shift+ArrowDown Shift+Home Shift+End";
const UNDOING: &str = "Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Z Alt+u Ctrl+_";
pub const BURST_KEYS: [(&str, KeyCode); 9] = [
    ("\r", KeyCode::Enter),
    ("\t", KeyCode::Tab),
    ("\x7f", KeyCode::Backspace),
    (" ", KeyCode::Character(' ')),
    ("j", KeyCode::Character('j')),
    ("\x1b[A", KeyCode::ArrowUp),
    ("\x1b[B", KeyCode::ArrowDown),
    ("\x1b[C", KeyCode::ArrowRight),
    ("\x1b[D", KeyCode::ArrowLeft),
];

const DELETING: &str = "Backspace Ctrl+W Ctrl+U Ctrl+K Ctrl+A Home Alt+Backspace Tab";
const CLEARING_PRESSES: usize = 8;
pub const MAX_KEYS_TO_REPEAT: usize = 12;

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
}

pub fn press(name: &str, times: usize) -> Input {
    Input::Key(
        Key::parse(name).expect("the name is one of this file's"),
        times,
    )
}

fn one_of(names: &'static str, random: &mut Rng) -> &'static str {
    let names: Vec<_> = names.split_whitespace().collect();
    names[random.usize(..names.len())]
}

fn character(random: &mut Rng) -> char {
    match random.u8(..10) {
        0..6 => random.lowercase(),
        6 => random.uppercase(),
        7 => random.digit(10),
        8 => *pick(&[':', '/', '?', ' '], random),
        _ => random.char('!'..='~'),
    }
}

impl Kind {
    /// How much of a search it gets before anything is known of the program.
    pub fn weight(self, view: &View) -> f64 {
        let has_mouse = view.modes.mouse.tracking.is_some();
        match self {
            Self::Click | Self::OtherMouse if !has_mouse => 0.0,
            Self::Focus if !view.modes.focus_reporting => 0.0,
            Self::Select
            | Self::Navigate
            | Self::Control
            | Self::Chord
            | Self::Edit
            | Self::Burst
            | Self::Command
                if view.is_line_mode =>
            {
                0.2
            }
            Self::Hint | Self::Click | Self::Character | Self::Edit => 12.0,
            Self::Navigate | Self::Confirm | Self::Control | Self::Chord | Self::Resize => 8.0,
            Self::Select | Self::Again => 5.0,
            Self::Word | Self::Paste | Self::OtherMouse => 4.0,
            Self::Number | Self::OddText | Self::Command => 2.5,
            Self::LongText | Self::Burst => 1.0,
            Self::Focus => 0.5,
        }
    }

    /// It has an effect only if what it types shows.
    pub fn fills_a_field(self) -> bool {
        matches!(
            self,
            Self::Word | Self::Number | Self::OddText | Self::LongText | Self::Command
        )
    }

    pub fn make(self, view: &View, random: &mut Rng) -> Option<Move> {
        Some(match self {
            Self::Hint => view.submitted(Input::Key(view.hint(random)?, 1), random),
            Self::Select => view.selection(random),
            Self::Navigate => vec![press(
                one_of(NAVIGATION, random),
                *pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 5, 12, 30], random),
            )],
            Self::Confirm => vec![press(one_of(CONFIRMATION, random), 1)],
            Self::Character => {
                view.submitted(Input::key(KeyCode::Character(character(random))), random)
            }
            Self::Control => vec![press(&format!("Ctrl+{}", random.uppercase()), 1)],
            Self::Chord => vec![chord(random)],
            Self::Edit => edits(random),
            Self::Word => view.filling(
                Input::Text(view.sources.command(&view.typed_words(), random)),
                random,
            ),
            Self::Number => view.filling(Input::Text(view.sources.number(random)), random),
            Self::OddText if random.u8(..6) == 0 => vec![press("Backspace", 20), press("Enter", 1)],
            Self::OddText => view.filling(Input::Text(texts::odd(random)), random),
            Self::LongText if random.u8(..6) == 0 => {
                view.filling(Input::Text(texts::long(random)), random)
            }
            Self::LongText => view.filling(Input::Burst(texts::long(random)), random),
            Self::Command => {
                let mut filling = pick(
                    &[
                        Self::Word,
                        Self::Word,
                        Self::Number,
                        Self::OddText,
                        Self::LongText,
                        Self::LongText,
                    ],
                    random,
                )
                .make(view, random)?;
                filling.retain(|input| *input != press("Backspace", CLEARING_PRESSES));
                [vec![press(one_of(": : /", random), 1)], filling].concat()
            }
            Self::Paste => view.submitted(Input::Paste(texts::pasted(random)), random),
            Self::Click => vec![Input::Mouse(
                MouseAction::Click,
                view.text_spot(random)?,
                None,
            )],
            Self::OtherMouse => vec![view.other_mouse(random)],
            Self::Resize if random.bool() => view.visit_to(view.odd_size(random), random),
            Self::Resize => vec![Input::Resize(view.odd_size(random))],
            Self::Focus => vec![Input::Focus(random.bool())],
            Self::Burst => vec![Input::Burst(
                (0..random.usize(2..12))
                    .map(|_| pick(&BURST_KEYS, random).0)
                    .collect(),
            )],
            Self::Again => {
                let first = view
                    .earlier_moves
                    .len()
                    .saturating_sub(*pick(&[1, 3, 30], random));
                let earlier = random.choice(&view.earlier_moves[first..])?;
                if earlier.iter().map(Input::cost).sum::<usize>() > MAX_KEYS_TO_REPEAT {
                    return None;
                }
                let times = if earlier.len() == 1
                    && matches!(earlier[0], Input::Key(_, 1) | Input::Mouse(..))
                {
                    *pick(&[1, 1, 1, 2, 3, 6, 12], random)
                } else {
                    1
                };
                std::iter::repeat_n(earlier.clone(), times)
                    .flatten()
                    .collect()
            }
        })
    }
}

fn edits(random: &mut Rng) -> Move {
    let (mut keys, mut names) = (Vec::new(), POSITIONING);
    for _ in 0..random.usize(2..=6) {
        names = match random.u8(..10) {
            0..3 if names == CHANGING => UNDOING,
            ..8 => CHANGING,
            _ => POSITIONING,
        };
        keys.push(press(one_of(names, random), 1));
    }
    keys
}

fn chord(random: &mut Rng) -> Input {
    let name = match random.u8(..10) {
        0..4 => format!(
            "Alt+{}",
            character(random).to_string().replace(' ', "Space")
        ),
        4..7 => format!("F{}", random.u8(1..=12)),
        7 => one_of(
            "Insert Escape Ctrl+Space Ctrl+] Ctrl+_ Alt+Enter Shift+Enter Ctrl+Delete",
            random,
        )
        .into(),
        _ => format!(
            "{}+{}",
            one_of("Shift Ctrl Alt Ctrl+Shift", random),
            one_of("ArrowUp ArrowDown ArrowLeft ArrowRight Home End", random)
        ),
    };
    press(&name, 1)
}

impl View<'_> {
    /// In line mode, the program gets nothing before Enter.
    fn submitted(&self, input: Input, random: &mut Rng) -> Move {
        if self.is_line_mode && random.u8(..10) > 0 {
            vec![input, press("Enter", 1)]
        } else {
            vec![input]
        }
    }

    fn hint(&self, random: &mut Rng) -> Option<Key> {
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
    fn selection(&self, random: &mut Rng) -> Move {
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
    fn filling(&self, text: Input, random: &mut Rng) -> Move {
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

    fn text_spot(&self, random: &mut Rng) -> Option<Spot> {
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

    fn other_mouse(&self, random: &mut Rng) -> Input {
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
        let meanwhile = random.bool().then(|| {
            press(
                one_of("End End PageDown ArrowDown ArrowUp Tab a", random),
                1,
            )
        });
        [Input::Resize(size)]
            .into_iter()
            .chain(meanwhile)
            .chain([Input::Resize(self.header.size)])
            .collect()
    }

    fn odd_size(&self, random: &mut Rng) -> Size {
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
        Size::clamped(
            width.max(least.width),
            height.max(least.height),
            self.header.terminal,
        )
    }
}

/// Keys, clicks and sizes that take no notice of the screen. The benchmark compares the search with this.
pub fn blind(view: &View, random: &mut Rng) -> Move {
    let Size { width, height } = view.frame.size;
    vec![match random.u8(..100) {
        0..35 => Input::key(KeyCode::Character(character(random))),
        35..55 => press(one_of(NAVIGATION, random), 1),
        55..67 => press(one_of(CONFIRMATION, random), 1),
        67..79 => press(&format!("Ctrl+{}", random.uppercase()), 1),
        79..85 => chord(random),
        85..89 => Input::Text(texts::odd(random)),
        89..91 => Input::Paste(texts::pasted(random)),
        91..98 => Input::Mouse(
            MouseAction::Click,
            Spot::Cell(
                random.usize(..usize::from(height)),
                random.usize(..usize::from(width.min(200))),
            ),
            None,
        ),
        _ => Input::Resize(view.odd_size(random)),
    }]
}
