//! What a user did, and what they saw. The worker that runs the program sends it to the runner.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Arrival;
use crate::process::ExitStatus;
use crate::run::{Bug, Placeholders};
use crate::screen::Masks;
use crate::spec::{Action, Area, Keys, Mask, Mouse, Place, Search};
use crate::terminal::{Background, Frame, Key, Modifiers, MouseAction, Size};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Text(String),
    /// The name of the variable that stands for a password.
    Secret(String),
    Key(Key),
    Paste(String),
    /// Cells are (row, column) from 0.
    Mouse {
        action: MouseAction,
        at: (usize, usize),
        to: (usize, usize),
    },
    MouseOnText(MouseAction, String),
    Resize(Size),
    Bytes(Vec<u8>),
    Focus(bool),
    Background(Background),
    Hangup,
    Suspend,
    Resume,
    Snapshot,
}

impl Input {
    pub fn mouse_at(action: MouseAction, at: (usize, usize)) -> Self {
        Self::Mouse { action, at, to: at }
    }

    /// The step that gives this input. `None` for a snapshot, which gives none.
    pub fn action(&self) -> Option<Action> {
        let place = |(row, col): (usize, usize)| Place::Cell {
            row: row as i32 + 1,
            col: col as i32 + 1,
            area: Area::SCREEN,
        };
        Some(match *self {
            Self::Text(ref text) => Action::Text(text.clone()),
            Self::Secret(ref name) => Action::Secret(name.clone()),
            Self::Key(key) => Action::Keys(Keys::repeated(key, 1)),
            Self::Paste(ref text) => Action::Paste(text.clone()),
            Self::Mouse { action, at, to } => Action::Mouse(Mouse {
                action,
                modifiers: Modifiers::empty(),
                at: place(at),
                to: (action == MouseAction::Drag).then(|| place(to)),
            }),
            Self::MouseOnText(action, ref text) => Action::Mouse(Mouse {
                action,
                modifiers: Modifiers::empty(),
                at: Place::Text(Search::text(text)),
                to: None,
            }),
            Self::Resize(size) => Action::Resize(size),
            Self::Bytes(ref bytes) => Action::Bytes(bytes.clone()),
            Self::Focus(has_focus) => Action::Focus(has_focus),
            Self::Background(background) => Action::Background(background),
            Self::Hangup => Action::Hangup,
            Self::Suspend => Action::Suspend { restored: false },
            Self::Resume => Action::Resume,
            Self::Snapshot => return None,
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub input: Input,
    /// What the user saw when they acted.
    pub seen: Rc<Frame>,
    /// Text that a script waited for first.
    pub awaited: Vec<String>,
    /// Only the first event has them: the texts that were drawn before the one that the user saw.
    pub earlier_screens: Vec<String>,
    /// How long the target went on drawing after the input before.
    pub drawing_time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    /// The screen at the end.
    pub last: Event,
    /// `None` if a script ended before the target did.
    pub exit_status: Option<ExitStatus>,
    pub bug: Option<Bug>,
    pub output_bytes: u64,
    /// The passwords that were typed, by the names of their variables.
    pub passwords: BTreeMap<String, String>,
    pub declared_secrets: BTreeMap<String, String>,
    pub placeholders: Placeholders,
    pub effects: Vec<crate::run::Effect>,
    pub had_files: bool,
    pub has_git: bool,
    pub is_hung_up: bool,
    /// Where the steps of `--from` had led.
    pub arrival: Option<Arrival>,
}

pub struct Recording {
    pub events: Vec<Event>,
    pub ending: Ending,
    pub ended_at: Instant,
}

impl Recording {
    pub fn exit_code(&self) -> Option<u32> {
        self.ending.exit_status.map(ExitStatus::code)
    }

    /// Whether there is something to take a snapshot of at the end.
    pub fn ends_on_a_screen(&self) -> bool {
        !self.ending.last.seen.is_blank() && !self.ending.is_hung_up
    }

    /// By the names of their variables.
    pub fn secrets(&self) -> impl Iterator<Item = (&String, &String)> {
        self.ending
            .passwords
            .iter()
            .chain(&self.ending.declared_secrets)
    }

    /// What a run of a spec with these masks would hide.
    pub fn masks_with(&self, own: Vec<Mask>) -> Masks {
        let secrets = self.secrets().map(|(_, value)| value.as_str());
        Masks::new(own, secrets).with_automatic(self.ending.placeholders.masks())
    }
}
