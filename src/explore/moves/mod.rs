//! The kinds of move, and how one of each is made up. A move is a few inputs that belong together.

pub mod avoid;
mod keys;
pub mod offers;
mod repertoire;
pub mod texts;
mod view;

use fastrand::Rng;

use crate::input::Input;
use crate::terminal::{CursorShape, KeyCode, MouseAction, Size};
pub use keys::{BURST_KEYS, press};
use keys::{CONFIRMATION, NAVIGATION, character, chord, edits, one_of};
pub use repertoire::Repertoire;
use texts::pick;
pub use view::View;

pub type Move = Vec<Input>;

pub fn paste_of_screens(screens: usize, size: Size) -> Input {
    Input::Paste("line\n".repeat(usize::from(size.height) * screens))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumIter)]
pub enum Kind {
    Hint,
    /// A key or a sequence from a help page, or one that the user favours.
    Binding,
    /// What makes an item: a key that opens a field, a word, and Enter.
    Add,
    Select,
    Navigate,
    Confirm,
    Character,
    Control,
    Chord,
    Edit,
    Selecting,
    ViCommand,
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

const CLEARING_PRESSES: usize = 8;
pub const MAX_KEYS_TO_REPEAT: usize = 12;

impl Kind {
    /// How much of a search it gets before anything is known of the program.
    pub fn weight(self, view: &View) -> f64 {
        let has_mouse = view.modes.mouse.tracking.is_some();
        match self {
            Self::Click | Self::OtherMouse if !has_mouse => 0.0,
            Self::Binding if view.repertoire.bindings.is_empty() => 0.0,
            Self::Add if view.repertoire.openers.is_empty() || view.is_line_mode => 0.0,
            // Such programs show their insert mode by the cursor's shape.
            Self::ViCommand
                if view.frame.cursor.shape == CursorShape::Bar && view.frame.cursor.visible =>
            {
                10.0
            }
            Self::ViCommand => 0.0,
            Self::Binding => 30.0,
            Self::Add => 24.0 / (1 + view.items) as f64,
            Self::Focus if !view.modes.focus_reporting => 0.0,
            Self::Select
            | Self::Navigate
            | Self::Control
            | Self::Chord
            | Self::Edit
            | Self::Selecting
            | Self::Burst
            | Self::Command
                if view.is_line_mode =>
            {
                0.2
            }
            Self::Hint | Self::Click | Self::Character | Self::Edit => 12.0,
            Self::Navigate | Self::Confirm | Self::Control | Self::Chord | Self::Resize => 8.0,
            Self::Select | Self::Again => 5.0,
            Self::Word | Self::Paste | Self::OtherMouse | Self::Selecting => 4.0,
            Self::Number | Self::OddText | Self::Command => 2.5,
            Self::LongText | Self::Burst => 1.0,
            Self::Focus => 0.5,
        }
    }

    /// The program itself has said or shown that it means something.
    pub fn is_taught(self) -> bool {
        matches!(self, Self::Binding | Self::Add)
    }

    /// It has few enough moves for each to be tried on a screen.
    pub fn is_one_key(self) -> bool {
        matches!(self, Self::Character | Self::Control | Self::Chord)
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
            Self::Binding => random.choice(&view.repertoire.bindings)?.clone(),
            Self::Add => adding(random.choice(&view.repertoire.openers)?, random),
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
            Self::Selecting => keys::selecting(random),
            Self::ViCommand => {
                keys::vi_command(view.frame.screen()[view.frame.cursor.row].text(), random)
            }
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
                if earlier.iter().map(crate::explore::way::cost).sum::<usize>() > MAX_KEYS_TO_REPEAT
                {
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

fn adding(opener: &Move, random: &mut Rng) -> Move {
    [
        &opener[..],
        &[Input::Text(texts::name(random)), press("Enter", 1)],
    ]
    .concat()
}
