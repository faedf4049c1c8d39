//! What a run hands back: an [`Outcome`], which is the report's result with an [`Explanation`] for people. A
//! [`RunError`] is why a run stops, and becomes part of both.

use serde::{Deserialize, Serialize};

use super::{Bug, Rewording};
use crate::results::{Category, Failure, SpecResult};
use crate::snapshot::Update;
use crate::spec::{Location, StepNumber};
use crate::workspace::SetupError;

#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub result: SpecResult,
    pub explanation: Explanation,
    /// Baselines to write. Empty unless every other step and the cleanup succeeded.
    pub updates: Vec<Update>,
}

/// What people need in order to understand a result, and a report may not hold.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Explanation {
    pub hints: Vec<String>,
    pub screen: Option<String>,
    pub diff: Option<String>,
    /// Where a run has gone on after its first mismatch.
    pub later_diffs: Vec<StepDiff>,
    pub trace: Option<String>,
    /// The screen after each step that was taken, on request.
    pub step_screens: Vec<String>,
    pub warnings: Vec<StepWarning>,
    pub logs: Vec<Log>,
    /// Where the step stands that caused the failure, if that is not the one that failed.
    pub cause_location: Option<Location>,
    pub bug: Option<Bug>,
    pub rewordings: Vec<Rewording>,
    /// The last of those came too late for this run: the step had pressed its key too often by then.
    pub needs_another_run: bool,
    /// The confined program has tried something that it may not do.
    pub was_refused: bool,
    /// On request.
    pub effects: Vec<super::Effect>,
    /// The failure goes away with `--update`, if the new screen is the right one.
    pub needs_update: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StepDiff {
    /// `step 4`.
    pub step: String,
    pub text: String,
}

/// The end of what a command or a service wrote.
#[derive(Debug, Serialize, Deserialize)]
pub struct Log {
    pub title: String,
    pub text: String,
    /// False for a command that had succeeded.
    pub may_explain_failure: bool,
}

impl std::fmt::Display for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "==> {}\n{}\n", self.title, self.text.trim_end())
    }
}

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{location}: {text}")]
pub struct StepWarning {
    pub location: Location,
    pub text: String,
}

/// Why a run stops.
#[derive(Debug, thiserror::Error)]
#[error("{}", [std::slice::from_ref(&failure.message), hints].concat().join("\n"))]
pub struct RunError {
    pub failure: Failure,
    pub hints: Vec<String>,
    pub diff: Option<String>,
    pub needs_update: bool,
    /// The step of a service that has failed during another.
    pub caused_by: Option<StepNumber>,
    pub bug: Option<Box<Bug>>,
}

impl RunError {
    /// The same error, in the category that it has in `setup`.
    pub fn in_setup(self) -> Self {
        match self.failure.category {
            Category::Cancelled | Category::RunTimeout => self,
            _ => self.in_category(Category::SetupFailure),
        }
    }

    pub fn in_teardown(self) -> Self {
        match self.failure.category {
            Category::Cancelled => self,
            _ => self.in_category(Category::TeardownFailure),
        }
    }

    pub fn in_category(mut self, category: Category) -> Self {
        self.failure.category = category;
        self
    }
    pub fn new(category: Category, message: impl AsRef<str>) -> Self {
        Self {
            failure: Failure::new(category, message),
            hints: Vec::new(),
            diff: None,
            needs_update: false,
            caused_by: None,
            bug: None,
        }
    }

    pub fn cancelled() -> Self {
        Self::new(Category::Cancelled, "the run was cancelled")
    }

    pub fn internal(what: &str, cause: impl std::fmt::Display) -> Self {
        Self::new(Category::InternalError, format!("{what}: {cause}"))
    }

    pub fn with_diff(self, diff: String) -> Self {
        Self {
            diff: Some(diff),
            ..self
        }
    }

    pub fn with_hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }
}

impl From<SetupError> for RunError {
    fn from(error: SetupError) -> Self {
        let category = match error {
            SetupError::Refused(_) => Category::WorkspaceSetupFailure,
            SetupError::RunTimeout => Category::RunTimeout,
            SetupError::Cancelled => Category::Cancelled,
        };
        Self::new(category, error.to_string())
    }
}

impl Outcome {
    pub fn new(result: SpecResult) -> Self {
        Self {
            result,
            explanation: Explanation::default(),
            updates: Vec::new(),
        }
    }

    /// Only the first error is the primary one, and only it is explained.
    pub fn fail(&mut self, error: RunError) {
        if self.result.failure.is_none() {
            self.result.fail(error.failure);
            self.explanation.hints = error.hints;
            self.explanation.diff = error.diff;
            self.explanation.bug = error.bug.map(|bug| *bug);
            self.explanation.needs_update = error.needs_update;
        }
    }
}
