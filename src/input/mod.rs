//! What a user or a search does to a program. Each [`Input`] is a step that any spec could have. A list of them is
//! written as the value of `--keys`: [`parse`] reads that, and [`print`] writes it so that it is read back the same.

mod parsing;
mod printing;

use serde::{Deserialize, Serialize};

use crate::spec::{Action, Area, Keys, Matcher, Mouse, Pattern, Place, Search};
use crate::terminal::{Background, Key, KeyCode, Modifiers, MouseAction, Size};
pub use parsing::{ParseError, parse};
pub use printing::print;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    Text(String),
    /// The name of the variable that stands for a password.
    Secret(String),
    /// With the number of presses.
    Key(Key, usize),
    Paste(String),
    /// Several keys in one write.
    Burst(String),
    /// Only those that are no text.
    Bytes(Vec<u8>),
    /// A drag has a second spot.
    Mouse(MouseAction, Spot, Option<Spot>),
    Resize(Size),
    Focus(bool),
    Background(Background),
    Hangup,
    Suspend,
    Resume,
    Snapshot,
    /// Starts the program again, once it has ended.
    Launch,
    Wait(String),
    /// The step with this index, of the spec that the program was started from.
    Given(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Spot {
    Text(String),
    /// Row and column, from 0.
    Cell(usize, usize),
    /// Of the screen, whatever size that has by then.
    Middle,
}

impl Spot {
    fn place(&self) -> Option<Place> {
        Some(match self {
            Self::Text(text) => Place::Text(Search::text(text)),
            Self::Cell(row, col) => Place::Cell {
                row: *row as i32 + 1,
                col: *col as i32 + 1,
                area: Area::SCREEN,
            },
            Self::Middle => return None,
        })
    }

    pub fn lies_on(&self, size: Size) -> bool {
        match *self {
            Self::Cell(row, col) => row < usize::from(size.height) && col < usize::from(size.width),
            Self::Text(_) | Self::Middle => true,
        }
    }
}

impl Input {
    pub fn key(code: KeyCode) -> Self {
        Self::Key(Key::plain(code), 1)
    }

    /// `None` for one that sends nothing, or that needs the screen or a spec to say what.
    pub fn action(&self) -> Option<Action> {
        Some(match self {
            Self::Text(text) => Action::Text(text.clone()),
            Self::Secret(name) => Action::Secret(name.clone()),
            Self::Key(key, times) => Action::Keys(Keys::repeated(*key, *times)),
            Self::Paste(text) => Action::Paste(text.clone()),
            Self::Burst(keys) => Action::Bytes(keys.clone().into()),
            Self::Bytes(bytes) => Action::Bytes(bytes.clone()),
            Self::Mouse(action, at, to) => Action::Mouse(Mouse {
                action: *action,
                at: at.place()?,
                to: to.as_ref().and_then(Spot::place),
                modifiers: Modifiers::empty(),
            }),
            Self::Resize(size) => Action::Resize(*size),
            Self::Focus(has_focus) => Action::Focus(*has_focus),
            Self::Background(background) => Action::Background(*background),
            Self::Hangup => Action::Hangup,
            Self::Suspend => Action::Suspend { restored: false },
            Self::Resume => Action::Resume,
            Self::Snapshot | Self::Launch | Self::Wait(_) | Self::Given(_) => return None,
        })
    }

    /// The one that does the same as a simple step.
    pub fn of(action: &Action) -> Option<Self> {
        Some(match action {
            Action::Text(text) => Self::Text(text.clone()),
            Action::Paste(text) => Self::Paste(text.clone()),
            Action::Resize(size) => Self::Resize(*size),
            Action::Keys(keys) if keys.keys.len() == 1 && !keys.is_held => {
                Self::Key(keys.keys[0], keys.times)
            }
            Action::Expect(Matcher::Content(
                search @ Search {
                    pattern: Pattern::Text(text),
                    ..
                },
            )) if *search == Search::text(text) => Self::Wait(text.clone()),
            _ => return None,
        })
    }

    /// The next input has to wait, or the two would be read as one key.
    pub fn is_escape(&self) -> bool {
        matches!(self, Self::Key(key, _) if key.code == KeyCode::Escape)
    }

    /// The characters that it types.
    pub fn typed(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Key(
                Key {
                    code: KeyCode::Character(character),
                    modifiers,
                },
                times,
            ) if modifiers.is_empty() => Some(character.to_string().repeat(*times)),
            _ => None,
        }
    }

    /// The one input that does what this one and the `next` do: more presses of a key, or more text.
    pub fn joined_with(&self, next: &Self) -> Option<Self> {
        match (self, next) {
            (Self::Key(key, earlier), Self::Key(other, times))
                if key == other && earlier + times <= Keys::MAX_PRESSES =>
            {
                Some(Self::Key(*key, earlier + times))
            }
            _ => Some(Self::Text(self.typed()? + &next.typed()?)),
        }
    }
}
