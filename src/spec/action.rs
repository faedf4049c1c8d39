//! A [`Step`] and what it does.

use std::time::Duration;

use super::{
    ActionKind, Area, Check, Location, MAIN, Matcher, Open, Run, Search, Service, State, Target,
    Weakness, WorkspacePath,
};
use crate::terminal::{Background, Key, Modifiers, MouseAction, Size};

pub const SIGNALS: [&str; 11] = [
    "HUP", "INT", "QUIT", "KILL", "TERM", "USR1", "USR2", "STOP", "TSTP", "CONT", "WINCH",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub name: Option<String>,
    /// The terminal that it uses, if that is not the first.
    pub on: Option<String>,
    /// `audit` leaves it alone.
    pub is_housekeeping: bool,
    /// In place of the header's.
    pub timeout: Option<Duration>,
    /// The least time between two inputs, in place of the header's.
    pub key_delay: Option<Duration>,
    /// Where it stands in the list of steps. For a step from a definition, that is the `use`.
    pub location: Location,
    /// Where it stands in each definition that it came through, outermost first.
    pub definitions: Vec<Location>,
    /// Why its pass would prove nothing, where that shows without running it.
    pub weakness: Option<Weakness>,
    /// The action in words, from before its variables got their values. Those may be the host's, and must not show.
    pub as_written: Option<String>,
    /// Its text is sent as it stands, and not typed key by key.
    pub is_one_write: bool,
    /// It is an `expect_not` that also passes once its box has plainly closed.
    pub lets_box_close: bool,
    /// Its baseline of a file has no sign for a carriage return, and none at the end of a line.
    pub hides_returns: bool,
}

impl Step {
    /// One that stands in no file.
    pub fn new(action: Action) -> Self {
        Self {
            action,
            name: None,
            on: None,
            is_housekeeping: false,
            timeout: None,
            key_delay: None,
            location: Location::default(),
            definitions: Vec::new(),
            weakness: None,
            as_written: None,
            is_one_write: false,
            lets_box_close: false,
            hides_returns: false,
        }
    }

    /// The name of the terminal that it uses or opens, if any.
    pub fn terminal(&self) -> Option<&str> {
        match &self.action {
            Action::Open(open) => Some(&open.name),
            action if action.takes_on() => Some(self.on.as_deref().unwrap_or(MAIN)),
            _ => None,
        }
    }
}

/// Which step of a spec, counted from 1 in its own list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepNumber {
    Setup(usize),
    Step(usize),
    Teardown(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Text(String),
    /// Types the value of the host variable with this name.
    Secret(String),
    Keys(Keys),
    /// `times` is the most presses.
    KeysUntil(Keys, Matcher),
    Paste(String),
    Signal(&'static str),
    Mouse(Mouse),
    Expect(Matcher),
    ExpectStill(Matcher),
    ExpectNot(Matcher),
    Resize(Size),
    WaitForRedraw,
    Snapshot(Snapshot),
    State(State),
    Exit(Exit),
    Run(Run),
    Write(Write),
    Service(Service),
    Launch(Target),
    Open(Open),
    Bytes(Vec<u8>),
    Focus(bool),
    Background(Background),
    Hangup,
    Suspend {
        restored: bool,
    },
    Resume,
    Survives,
    /// `survives`, and then a probe for one kind of glitch.
    Withstands(Probe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Repaint,
    Frames,
    Idling,
    Hangup,
}

impl Probe {
    pub const NAMED: [(&str, Self); 4] = [
        ("repaint", Self::Repaint),
        ("frames", Self::Frames),
        ("idling", Self::Idling),
        ("hangup", Self::Hangup),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// What a step is to the steps around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Resize,
    /// It waits for the target to show something, or to end.
    Assertion,
    /// It compares what is there by now.
    Comparison,
    /// It acts beside the terminal, and the target may notice.
    Outside,
    Launch,
}

impl Action {
    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Text(_) | Self::Secret(_) => ActionKind::Text,
            Self::Keys(_) | Self::KeysUntil(..) => ActionKind::Key,
            Self::Expect(_) | Self::ExpectStill(_) => ActionKind::Expect,
            Self::ExpectNot(_) => ActionKind::ExpectNot,
            Self::Resize(_) => ActionKind::Resize,
            Self::WaitForRedraw => ActionKind::WaitForRedraw,
            Self::Snapshot(_) => ActionKind::Snapshot,
            Self::Exit(_) => ActionKind::Exit,
            Self::Paste(_) => ActionKind::Paste,
            Self::Signal(_) => ActionKind::Signal,
            Self::Mouse(_) => ActionKind::Mouse,
            Self::State(_) => ActionKind::State,
            Self::Run(_) => ActionKind::Run,
            Self::Write(_) => ActionKind::Write,
            Self::Service(_) => ActionKind::Service,
            Self::Launch(_) => ActionKind::Launch,
            Self::Open(_) => ActionKind::Open,
            Self::Bytes(_) => ActionKind::Bytes,
            Self::Focus(_) => ActionKind::Focus,
            Self::Background(_) => ActionKind::Background,
            Self::Hangup => ActionKind::Hangup,
            Self::Suspend { .. } => ActionKind::Suspend,
            Self::Resume => ActionKind::Resume,
            Self::Survives | Self::Withstands(_) => ActionKind::Survives,
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Text(_)
            | Self::Secret(_)
            | Self::Keys(_)
            | Self::Paste(_)
            | Self::Signal(_)
            | Self::Mouse(_)
            | Self::Bytes(_)
            | Self::Focus(_)
            | Self::Background(_)
            | Self::Hangup
            | Self::Suspend { .. }
            | Self::Resume => Role::Input,
            Self::Resize(_) => Role::Resize,
            Self::Expect(_)
            | Self::ExpectStill(_)
            | Self::ExpectNot(_)
            | Self::KeysUntil(..)
            | Self::Exit(_)
            | Self::Withstands(_)
            | Self::Survives => Role::Assertion,
            Self::WaitForRedraw | Self::Snapshot(_) | Self::State(_) => Role::Comparison,
            Self::Run(_) | Self::Write(_) | Self::Service(_) => Role::Outside,
            Self::Launch(_) | Self::Open(_) => Role::Launch,
        }
    }

    pub fn sends_input(&self) -> bool {
        self.role() == Role::Input || matches!(self, Self::KeysUntil(..))
    }

    /// Whether it uses a terminal that is there already.
    pub fn takes_on(&self) -> bool {
        self.role() != Role::Outside && !matches!(self, Self::State(_) | Self::Open(_))
    }

    /// Whether it does something that the target could react to.
    pub fn is_change(&self) -> bool {
        self.sends_input() || matches!(self.role(), Role::Resize | Role::Outside | Role::Launch)
    }

    /// What the step waits to see.
    pub fn expected(&self) -> Option<&Matcher> {
        match self {
            Self::Expect(matcher) | Self::ExpectStill(matcher) | Self::KeysUntil(_, matcher) => {
                Some(matcher)
            }
            _ => None,
        }
    }

    pub fn matcher(&self) -> Option<&Matcher> {
        if let Self::ExpectNot(matcher) = self {
            Some(matcher)
        } else {
            self.expected()
        }
    }

    pub fn baseline_names(&self) -> Vec<&str> {
        match self {
            Self::Snapshot(snapshot) => vec![&snapshot.name],
            Self::State(state) => state.check.baseline_name().into_iter().collect(),
            Self::Run(run) => run
                .stdout
                .iter()
                .chain(&run.stderr)
                .filter_map(Check::baseline_name)
                .collect(),
            Self::Text(_)
            | Self::Secret(_)
            | Self::Keys(_)
            | Self::KeysUntil(..)
            | Self::Paste(_)
            | Self::Signal(_)
            | Self::Mouse(_)
            | Self::Expect(_)
            | Self::ExpectStill(_)
            | Self::ExpectNot(_)
            | Self::Resize(_)
            | Self::WaitForRedraw
            | Self::Exit(_)
            | Self::Write(_)
            | Self::Service(_)
            | Self::Launch(_)
            | Self::Open(_)
            | Self::Bytes(_)
            | Self::Focus(_)
            | Self::Background(_)
            | Self::Hangup
            | Self::Suspend { .. }
            | Self::Resume
            | Self::Withstands(_)
            | Self::Survives => Vec::new(),
        }
    }

    pub fn reads_history(&self) -> bool {
        if let Self::Snapshot(snapshot) = self {
            return snapshot.area.scrollback;
        }
        self.matcher()
            .into_iter()
            .flat_map(Matcher::parts)
            .filter_map(Matcher::area)
            .any(|area| area.scrollback)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Keys {
    pub keys: Vec<Key>,
    pub times: usize,
    /// One press, repeats and one release.
    pub is_held: bool,
}

impl Keys {
    pub const MAX_PRESSES: usize = 1_000;
    /// The most presses with `until`, unless the step gives `times`.
    pub const USUAL_TIMES_UNTIL: usize = 100;

    pub fn repeated(key: Key, times: usize) -> Self {
        Self {
            keys: vec![key],
            times,
            is_held: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exit {
    pub code: u32,
    pub restored: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub name: String,
    pub area: Area,
    pub detail: Detail,
    pub shows_cursor: bool,
}

impl Snapshot {
    /// Of the whole screen's text.
    pub fn named(name: String) -> Self {
        Self {
            name,
            area: Area::SCREEN,
            detail: Detail::Text,
            shows_cursor: false,
        }
    }
}

/// What a snapshot keeps of each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Text,
    TextAndStyles,
    /// The styles only of what has a letter or a digit.
    TextAndWordStyles,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mouse {
    pub action: MouseAction,
    pub at: Place,
    pub to: Option<Place>,
    pub modifiers: Modifiers,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Text(Search),
    /// Counted in the area, which is the screen or a box.
    Cell {
        row: i32,
        col: i32,
        area: Area,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub path: WorkspacePath,
    pub text: String,
}
