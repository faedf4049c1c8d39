//! Paths in a workspace, and what a step can require of the files there.

use super::Expression;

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

impl WorkspacePath {
    pub fn in_home_or_copy(is_in_home: bool, relative: &str) -> Self {
        if is_in_home {
            Self {
                directory: Directory::Home,
                relative: relative.into(),
                shown: format!("${{home}}/{relative}"),
            }
        } else {
            Self::in_copy(relative)
        }
    }

    /// A path in the fixture's copy.
    pub fn in_copy(relative: &str) -> Self {
        let shown = if relative.is_empty() { "." } else { relative };
        Self {
            directory: Directory::Workspace,
            relative: relative.into(),
            shown: shown.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub path: WorkspacePath,
    pub check: Check,
}

/// What must be true of a file, or of a command's output.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Text(String),
    Contains(String),
    Regex(Expression),
    Absent,
    Exists,
    Snapshot(String),
    Changes(Changes),
}

/// Exactly which files differ since the first launch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub created: Vec<WorkspacePath>,
    pub modified: Vec<WorkspacePath>,
    pub removed: Vec<WorkspacePath>,
    /// With all that lies below them.
    pub ignored: Vec<WorkspacePath>,
}

impl Changes {
    pub fn are_none(&self) -> bool {
        self.created.is_empty() && self.modified.is_empty() && self.removed.is_empty()
    }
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
