//! What the explorer sends. Each [`Input`] is a step that any spec could have, and a [`Way`] is a list of them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::spec::{Action, Area, Keys, Mouse, Place, Search, Step};
use crate::terminal::{Key, KeyCode, Modifiers, MouseAction, Size};

const ESCAPE_COST: usize = 40;
const STALL_COST: usize = 2_000;
const MAX_SHOWN_CHARACTERS: usize = 24;
const MAX_SHOWN_WAY: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    /// The step of the user's spec with this index.
    Given(usize),
    Key(Key, usize),
    Text(String),
    Paste(String),
    /// Several keys in one write.
    Burst(String),
    /// A drag has a second spot.
    Mouse(MouseAction, Spot, Option<Spot>),
    Resize(Size),
    Focus(bool),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Spot {
    Text(String),
    /// Row and column, from 0.
    Cell(usize, usize),
}

/// From a launch to a screen or a bug.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Way {
    pub root: usize,
    pub inputs: Vec<Rc<Input>>,
    /// How often the program takes long on the way.
    pub stalls: usize,
}

impl Way {
    pub fn new(root: usize, inputs: Vec<Rc<Input>>) -> Self {
        Self {
            root,
            inputs,
            stalls: 0,
        }
    }

    pub fn ends_at_another_size(&self, usual: Size) -> bool {
        let latest = self.inputs.iter().rev().find_map(|input| match **input {
            Input::Resize(size) => Some(size),
            _ => None,
        });
        latest.is_some_and(|size| size != usual)
    }

    /// Roughly how long it takes, in keys. It is counted and not timed, so that a seed gives the same search.
    pub fn cost(&self) -> usize {
        self.keys() + self.stalls * STALL_COST
    }

    pub fn keys(&self) -> usize {
        self.inputs.iter().map(|input| input.cost()).sum()
    }
}

impl Spot {
    fn place(&self) -> Place {
        match self {
            Self::Text(text) => Place::Text(Search::text(text)),
            Self::Cell(row, col) => Place::Cell {
                row: *row as i32 + 1,
                col: *col as i32 + 1,
                area: Area::SCREEN,
            },
        }
    }
}

impl Input {
    pub fn key(code: KeyCode) -> Self {
        Self::Key(Key::plain(code), 1)
    }

    pub fn step(&self, given: &[Step]) -> Step {
        Step::new(match self {
            Self::Given(index) => return given[*index].clone(),
            Self::Key(key, times) => Action::Keys(Keys::repeated(*key, *times)),
            Self::Text(text) => Action::Text(text.clone()),
            Self::Paste(text) => Action::Paste(text.clone()),
            Self::Burst(keys) => Action::Bytes(keys.clone().into()),
            Self::Mouse(action, at, to) => Action::Mouse(Mouse {
                action: *action,
                at: at.place(),
                to: to.as_ref().map(Spot::place),
                modifiers: Modifiers::empty(),
            }),
            Self::Resize(size) => Action::Resize(*size),
            Self::Focus(has_focus) => Action::Focus(*has_focus),
        })
    }

    pub fn cost(&self) -> usize {
        match self {
            Self::Key(_, times) if self.is_escape() => times * ESCAPE_COST,
            Self::Key(_, times) => *times,
            Self::Text(text) => text.chars().count(),
            Self::Paste(text) | Self::Burst(text) => 1 + text.chars().count() / 3,
            _ => 1,
        }
    }

    /// The next input has to wait, or the two would be read as one key.
    pub fn is_escape(&self) -> bool {
        matches!(
            self,
            Self::Key(
                Key {
                    code: KeyCode::Escape,
                    ..
                },
                _
            )
        )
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
}

/// With the presses of one key, and text that follows text, as one input each.
pub fn joined(inputs: &[Rc<Input>]) -> Vec<Rc<Input>> {
    let mut all: Vec<Rc<Input>> = Vec::new();
    for input in inputs {
        let both = all.last().and_then(|last| match (&**last, &**input) {
            (Input::Key(first, earlier), Input::Key(second, times))
                if first == second && earlier + times <= Keys::MAX_PRESSES =>
            {
                Some(Input::Key(*first, earlier + times))
            }
            _ => Some(Input::Text(last.typed()? + &input.typed()?)),
        });
        match both {
            Some(both) => *all.last_mut().expect("it was joined with this") = both.into(),
            None => all.push(input.clone()),
        }
    }
    all
}

fn shown(text: &str) -> String {
    let spell = |character: char| match character {
        '<' => "<lt>".into(),
        '\n' | '\r' => "<Enter>".into(),
        _ if character.is_control()
            || unicode_width::UnicodeWidthChar::width(character) == Some(0) =>
        {
            character.escape_default().to_string()
        }
        _ => character.to_string(),
    };
    match text.chars().count() {
        ..=MAX_SHOWN_CHARACTERS => text.chars().map(spell).collect(),
        _ => {
            text.chars()
                .take(MAX_SHOWN_CHARACTERS / 3)
                .map(spell)
                .collect::<String>()
                + "…"
        }
    }
}

fn shown_key(key: &Key) -> String {
    match key.code {
        KeyCode::Character(character @ '!'..) if key.modifiers.is_empty() => {
            shown(&character.to_string())
        }
        _ => format!("<{key}>"),
    }
}

/// Much as `--keys` writes them.
pub fn describe(inputs: &[Rc<Input>], given: &[Step]) -> String {
    let describe = |input: &Rc<Input>| match input.step(given).action {
        Action::Keys(Keys { keys, times: 1, .. }) => keys.iter().map(shown_key).collect(),
        Action::Keys(Keys { keys, times, .. }) => {
            keys.iter().map(|key| format!("<{key}×{times}>")).collect()
        }
        Action::Text(text) => shown(&text),
        Action::Paste(text) => format!("<paste:{}>", shown(&text)),
        Action::Bytes(bytes) => format!("<bytes:{}>", shown(&String::from_utf8_lossy(&bytes))),
        Action::Resize(size) => format!("<resize:{size}>"),
        Action::Mouse(mouse) => format!("<{} {}>", mouse.action.name(), mouse.at),
        action if action.is_change() => format!("<{action}>"),
        _ => String::new(),
    };
    let mut way: String = joined(inputs).iter().map(describe).collect();
    // At either end, a space would not be seen.
    if let Some(rest) = way.strip_prefix(' ') {
        way = format!("<Space>{rest}");
    }
    if let Some(rest) = way.strip_suffix(' ') {
        way = format!("{rest}<Space>");
    }
    crate::text::shorten(&way, MAX_SHOWN_WAY)
}

#[test]
fn a_way_is_described_in_few_words() {
    let down = || Input::key(KeyCode::ArrowDown);
    let inputs = [
        down(),
        down(),
        Input::key(KeyCode::Character(':')),
        Input::Text("a".repeat(99)),
        Input::Key(Key::parse("Ctrl+W").unwrap(), 1),
    ];
    assert_eq!(
        describe(&inputs.map(Rc::new), &[]),
        "<ArrowDown×2>:aaaaaaa…<Ctrl+W>"
    );
    let spaced = Rc::new(Input::Text(" a b ".into()));
    assert_eq!(describe(&[spaced], &[]), "<Space>a b<Space>");
}
