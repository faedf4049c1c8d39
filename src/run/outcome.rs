//! What a run hands back.

use serde::{Deserialize, Serialize};

use crate::results::{Category, Failure, SpecResult};
use crate::snapshot::Update;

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
    pub trace: Option<String>,
    pub warnings: Vec<Warning>,
    /// The failure goes away with `--update`, if the new screen is the right one.
    pub needs_update: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Warning {
    pub line: usize,
    pub text: String,
}

/// Why a run stops.
#[derive(Debug)]
pub struct Fault {
    pub failure: Failure,
    pub hints: Vec<String>,
    pub diff: Option<String>,
    pub needs_update: bool,
}

impl Fault {
    pub fn new(category: Category, message: impl AsRef<str>) -> Self {
        Self { failure: Failure::new(category, message), hints: Vec::new(), diff: None, needs_update: false }
    }

    pub fn cancelled() -> Self {
        Self::new(Category::Cancelled, "the run was cancelled")
    }

    pub fn with_hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }
}

impl Outcome {
    pub fn new(result: SpecResult) -> Self {
        Self { result, explanation: Explanation::default(), updates: Vec::new() }
    }

    /// Only the first fault is the primary one, and only it is explained.
    pub fn fail(&mut self, fault: Fault) {
        if self.result.failure.is_none() {
            self.result.fail(fault.failure);
            self.explanation.hints = fault.hints;
            self.explanation.diff = fault.diff;
            self.explanation.needs_update = fault.needs_update;
        }
    }
}
