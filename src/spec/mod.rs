//! JSON text into a validated [`Spec`]. No I/O.
//!
//! Every [`Version`] parses into this one model. A spec has [`Step`]s, each with an [`Action`]. A [`Matcher`] says
//! what an action looks for, and an [`Area`] says where. What cannot be read is a [`SpecError`] with its position.

mod describe;
mod document;
mod doubts;
mod expression;
mod json;
mod matchers;
mod order;
#[cfg(test)]
pub mod schema;
mod spelling;
mod steps;
pub mod variables;
mod version;

use std::time::Duration;

pub use doubts::Doubt;
pub use expression::Expression;

use crate::terminal::{Attributes, Color, History, Key, MouseAction, Size};
pub use document::{Declared, OUTPUT, RUN_TIMEOUT, TIMEOUT, parse};
pub use json::SpecError;
pub use matchers::parse_matcher;
pub use version::{Feature, Version};

pub const MAX_SPEC_BYTES: u64 = 1_000_000;
pub const SIGNALS: [&str; 11] = ["HUP", "INT", "QUIT", "KILL", "TERM", "USR1", "USR2", "STOP", "TSTP", "CONT", "WINCH"];

#[derive(Debug)]
pub struct Spec {
    pub version: Version,
    pub command: Vec<String>,
    pub cwd: Option<String>,
    pub env: Vec<(String, String)>,
    pub inherit_env: Vec<String>,
    pub size: Size,
    pub run_timeout: Duration,
    pub startup_timeout: Option<Duration>,
    pub settle: Duration,
    pub max_output_bytes: u64,
    pub systems: Option<Vec<String>>,
    pub masks: Vec<Mask>,
    pub workspace: Option<WorkspaceSpec>,
    pub steps: Vec<Step>,
}

impl Spec {
    pub fn runs_here(&self) -> bool {
        self.systems.as_ref().is_none_or(|systems| systems.iter().any(|system| system == crate::host::os()))
    }

    /// How much history the steps need.
    pub fn history(&self) -> History {
        if self.steps.iter().any(|step| step.action.reads_history()) {
            History::InFrames
        } else if self.steps.iter().any(|step| matches!(step.action, Action::Resize(_))) {
            History::Kept
        } else {
            History::Dropped
        }
    }

    pub fn baseline_names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| step.action.baseline_name())
    }

    /// The host variables whose values this spec types.
    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// Paths are relative, use `/`, and have no `.` or `..` component; an empty `cwd` is the top of the copy.
#[derive(Clone, Debug, Default)]
pub struct WorkspaceSpec {
    pub fixture: Option<String>,
    pub cwd: String,
    pub home: bool,
    pub temp: bool,
}

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    pub name: Option<String>,
    pub timeout: Duration,
    pub line: usize,
    /// Why its pass would prove nothing, where that shows without running it.
    pub doubt: Option<Doubt>,
}

#[derive(Debug)]
pub enum Action {
    Text(String),
    /// Types the value of the host variable with this name.
    Secret(String),
    Key(Key),
    Paste(String),
    Signal(&'static str),
    Mouse(Mouse),
    Expect(Matcher),
    ExpectNot(Matcher),
    Resize(Size),
    WaitForRedraw,
    Snapshot(Snapshot),
    State(State),
    Exit(Exit),
}

// These list every kind of step, so that a new one cannot be forgotten.
impl Action {
    pub fn is_input(&self) -> bool {
        match self {
            Self::Text(_) | Self::Secret(_) | Self::Key(_) | Self::Paste(_) | Self::Signal(_) | Self::Mouse(_) => true,
            Self::Expect(_)
            | Self::ExpectNot(_)
            | Self::Resize(_)
            | Self::WaitForRedraw
            | Self::Snapshot(_)
            | Self::State(_)
            | Self::Exit(_) => false,
        }
    }

    pub fn baseline_name(&self) -> Option<&str> {
        match self {
            Self::Snapshot(Snapshot { name, .. }) | Self::State(State { check: StateCheck::Snapshot(name), .. }) => {
                Some(name)
            }
            Self::Text(_)
            | Self::Secret(_)
            | Self::Key(_)
            | Self::Paste(_)
            | Self::Signal(_)
            | Self::Mouse(_)
            | Self::Expect(_)
            | Self::ExpectNot(_)
            | Self::Resize(_)
            | Self::WaitForRedraw
            | Self::State(_)
            | Self::Exit(_) => None,
        }
    }

    pub fn reads_history(&self) -> bool {
        match self {
            Self::Expect(matcher) | Self::ExpectNot(matcher) => {
                matches!(matcher, Matcher::Content(search) if search.area.scrollback)
            }
            Self::Snapshot(snapshot) => snapshot.area.scrollback,
            Self::Text(_)
            | Self::Secret(_)
            | Self::Key(_)
            | Self::Paste(_)
            | Self::Signal(_)
            | Self::Mouse(_)
            | Self::Resize(_)
            | Self::WaitForRedraw
            | Self::State(_)
            | Self::Exit(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub code: u32,
    pub restored: bool,
}

#[derive(Debug)]
pub enum Matcher {
    Content(Search),
    Cursor(CursorMatcher),
    Title(String),
}

impl Matcher {
    /// Whether both look for the same thing, wherever and in whatever style.
    pub fn has_same_subject(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Content(ours), Self::Content(theirs)) => ours.pattern == theirs.pattern,
            (Self::Cursor(ours), Self::Cursor(theirs)) => ours == theirs,
            (Self::Title(ours), Self::Title(theirs)) => ours == theirs,
            _ => false,
        }
    }
    /// The search and its wanted number of matches, if the matcher has a `count`.
    pub fn counted(&self) -> Option<(&Search, usize)> {
        match self {
            Self::Content(search) => Some((search, search.count?)),
            Self::Cursor(_) | Self::Title(_) => None,
        }
    }
}

#[derive(Debug)]
pub struct Search {
    pub pattern: Pattern,
    pub area: Area,
    pub style: StyleMatcher,
    pub count: Option<usize>,
}

impl Search {
    pub fn new(pattern: Pattern) -> Self {
        Self { pattern, area: Area::default(), style: StyleMatcher::default(), count: None }
    }

    pub fn text(text: &str) -> Self {
        Self::new(Pattern::Text(text.into()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Text(String),
    Regex(Expression),
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Text(wanted) => text.contains(wanted),
            Self::Regex(regex) => regex.compiled().is_match(text),
        }
    }
    /// True of text with a tab, a carriage return or an escape sequence: a screen shows only their effects.
    pub fn can_never_show(&self) -> bool {
        matches!(self, Self::Text(text) if text.contains(|character: char| character.is_control() && character != '\n'))
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct StyleMatcher {
    pub fg: Option<Color>,
    pub bg: Option<Color>,
    pub with: Attributes,
    pub without: Attributes,
}

/// Rows and columns count from 1, or from the end when negative.
#[derive(Debug, PartialEq)]
pub struct CursorMatcher {
    pub row: Option<i32>,
    pub col: Option<i32>,
    pub visible: Option<bool>,
}

/// The part of a frame that a step looks at. Ranges are inclusive and count as in [`CursorMatcher`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub rows: Rows,
    pub cols: Option<(i32, i32)>,
    pub scrollback: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rows {
    #[default]
    All,
    Cursor,
    Between(i32, i32),
}

impl Rows {
    pub fn span(self) -> Option<(i32, i32)> {
        match self {
            Self::Between(first, last) => Some((first, last)),
            Self::All | Self::Cursor => None,
        }
    }
}

/// A row or column as a spec counts it, as an index from 0. It may lie outside `0..length`.
pub fn index_of(position: i32, length: usize) -> i64 {
    if position < 0 { length as i64 + i64::from(position) } else { i64::from(position) - 1 }
}

#[derive(Debug)]
pub struct Snapshot {
    pub name: String,
    pub area: Area,
    pub detail: Detail,
}

/// What a snapshot keeps of each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Text,
    TextAndStyles,
}

#[derive(Clone, Debug)]
pub struct Mask {
    /// Without one, the whole area is hidden.
    pub pattern: Option<Pattern>,
    pub area: Area,
    pub replacement: Option<String>,
}

#[derive(Debug)]
pub struct Mouse {
    pub action: MouseAction,
    pub at: Place,
    pub to: Option<Place>,
}

#[derive(Debug)]
pub enum Place {
    Text(Search),
    Cell { row: i32, col: i32 },
}

#[derive(Debug)]
pub struct State {
    /// Relative to the fixture copy; empty for the copy itself.
    pub path: String,
    pub check: StateCheck,
}

impl State {
    pub fn shown_path(&self) -> &str {
        if self.path.is_empty() { "." } else { &self.path }
    }
}

#[derive(Debug)]
pub enum StateCheck {
    Text(String),
    Contains(String),
    Regex(Expression),
    Absent,
    Snapshot(String),
}
