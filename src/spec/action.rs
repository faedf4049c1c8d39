//! A [`Step`] and what it does.

use std::path::PathBuf;
use std::time::Duration;

use super::{Area, Doubt, Expression, Location, Matcher, Search};
use crate::terminal::{Key, MouseAction, Size};

pub const SIGNALS: [&str; 11] = [
    "HUP", "INT", "QUIT", "KILL", "TERM", "USR1", "USR2", "STOP", "TSTP", "CONT", "WINCH",
];

#[derive(Debug)]
pub struct Step {
    pub action: Action,
    pub name: Option<String>,
    pub timeout: Duration,
    /// The least time between two inputs.
    pub key_delay: Duration,
    /// Where it stands in the list of steps. For a step from a definition, that is the `use`.
    pub location: Location,
    /// Where it stands in each definition that it came through, outermost first.
    pub definitions: Vec<Location>,
    /// Why its pass would prove nothing, where that shows without running it.
    pub doubt: Option<Doubt>,
}

#[derive(Debug)]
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
    pub fn role(&self) -> Role {
        match self {
            Self::Text(_)
            | Self::Secret(_)
            | Self::Keys(_)
            | Self::Paste(_)
            | Self::Signal(_)
            | Self::Mouse(_) => Role::Input,
            Self::Resize(_) => Role::Resize,
            Self::Expect(_)
            | Self::ExpectStill(_)
            | Self::ExpectNot(_)
            | Self::KeysUntil(..)
            | Self::Exit(_) => Role::Assertion,
            Self::WaitForRedraw | Self::Snapshot(_) | Self::State(_) => Role::Comparison,
            Self::Run(_) | Self::Write(_) | Self::Service(_) => Role::Outside,
            Self::Launch(_) => Role::Launch,
        }
    }

    pub fn sends_input(&self) -> bool {
        self.role() == Role::Input || matches!(self, Self::KeysUntil(..))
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
            | Self::Launch(_) => Vec::new(),
        }
    }

    pub fn reads_history(&self) -> bool {
        let area = if let Self::Snapshot(snapshot) = self {
            Some(&snapshot.area)
        } else {
            self.matcher().and_then(Matcher::area)
        };
        area.is_some_and(|area| area.scrollback)
    }
}

#[derive(Debug)]
pub struct Keys {
    pub keys: Vec<Key>,
    pub times: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub code: u32,
    pub restored: bool,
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

#[derive(Debug)]
pub struct Mouse {
    pub action: MouseAction,
    pub at: Place,
    pub to: Option<Place>,
}

#[derive(Debug)]
pub enum Place {
    Text(Search),
    /// Counted in the area, which is the screen or a box.
    Cell {
        row: i32,
        col: i32,
        area: Area,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directory {
    /// The fixture's copy.
    Workspace,
    Home,
    Temp,
}

/// A path that stays inside the workspace.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkspacePath {
    pub directory: Directory,
    /// With `/` separators; empty for the directory itself.
    pub relative: String,
    /// As it is written, so with no value of a host variable in it.
    pub shown: String,
}

#[derive(Debug)]
pub struct State {
    pub path: WorkspacePath,
    pub check: Check,
}

/// What must be true of a file, or of a command's output.
#[derive(Debug)]
pub enum Check {
    Text(String),
    Contains(String),
    Regex(Expression),
    Absent,
    Exists,
    Snapshot(String),
}

impl Check {
    pub fn baseline_name(&self) -> Option<&str> {
        if let Self::Snapshot(name) = self {
            Some(name)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// That of the file in which it is written.
    pub directory: PathBuf,
}

/// A program to run in the terminal, and those of its streams that are not the terminal.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub command: Command,
    pub stdin: Option<Stdin>,
    pub stdout: Option<WorkspacePath>,
    pub stderr: Option<WorkspacePath>,
}

impl Target {
    pub fn has_streams(&self) -> bool {
        self.stdin.is_some() || self.stdout.is_some() || self.stderr.is_some()
    }
}

#[derive(Clone, Debug)]
pub enum Stdin {
    Text(String),
    File(WorkspacePath),
}

#[derive(Debug)]
pub struct Run {
    pub command: Command,
    pub exit_code: u32,
    pub stdin: Option<String>,
    pub stdout: Option<Check>,
    pub stderr: Option<Check>,
}

#[derive(Debug)]
pub struct Write {
    pub path: WorkspacePath,
    pub text: String,
}

#[derive(Debug)]
pub struct Service {
    pub command: Command,
    pub ready: Ready,
}

#[derive(Debug)]
pub enum Ready {
    /// `None` until its variable has a value.
    Port(Option<u16>),
    Output(String),
}
