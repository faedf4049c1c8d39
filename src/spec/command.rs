//! The programs that a spec starts: in a terminal, to their end, or as a service.

use std::path::PathBuf;

use super::{Check, WorkspacePath};
use crate::terminal::Size;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// That of the file in which it is written.
    pub directory: PathBuf,
}

/// A program to run in the terminal, and those of its streams that are not the terminal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub command: Command,
    pub stdin: Option<Stdin>,
    pub stdout: Option<WorkspacePath>,
    pub stderr: Option<WorkspacePath>,
    /// Those of its terminal, beyond the spec's.
    pub env: Vec<(String, String)>,
}

/// A further terminal, and its program.
#[derive(Clone, Debug, PartialEq)]
pub struct Open {
    pub name: String,
    pub target: Target,
    pub size: Size,
}

impl Target {
    pub fn has_streams(&self) -> bool {
        self.stdin.is_some() || self.stdout.is_some() || self.stderr.is_some()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stdin {
    Text(String),
    File(WorkspacePath),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub command: Command,
    pub exit_code: u32,
    pub stdin: Option<String>,
    pub stdout: Option<Check>,
    pub stderr: Option<Check>,
    /// It is run again until its checks hold.
    pub retries: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub command: Command,
    pub ready: Ready,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ready {
    /// `None` until its variable has a value.
    Port(Option<u16>),
    Output(String),
}
