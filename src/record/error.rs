//! Why nothing was recorded, and why a recording is only a draft.

use super::guesses::masks::MaskingError;
use crate::files::WriteError;
use crate::run::{Outcome, RunError};
use crate::spec::SpecError;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(
        "--fixture {0} must be a directory that exists, and that does not hold the spec or the working directory"
    )]
    UnusableFixture(String),
    #[error("{}", without_unsaved_file(.0))]
    Invalid(#[from] SpecError),

    /// The message says how to put the arguments right.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Run(String),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("the recording is kept as {path}, which test runs ignore, because {reason}")]
    OnlyDraft {
        path: String,
        reason: Box<DraftError>,
    },
}

/// A position helps only in a file that the user can open.
fn without_unsaved_file(error: &SpecError) -> String {
    if std::path::Path::new(&error.location.file).exists() {
        error.to_string()
    } else {
        error.cause.clone()
    }
}

impl RecordError {
    pub fn of_run(
        Outcome {
            result,
            explanation,
            ..
        }: Outcome,
    ) -> Self {
        let logs = explanation
            .logs
            .iter()
            .filter(|log| log.may_explain_failure)
            .map(ToString::to_string);
        let message = result.failure.map(|failure| failure.message);
        let parts: Vec<_> = message
            .into_iter()
            .chain(logs)
            .chain(explanation.hints)
            .collect();
        Self::Run(parts.join("\n"))
    }
}

/// Each message follows the word "because".
#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error("it is no valid spec: line {}: {}", .0.location.line, .0.cause)]
    Invalid(#[from] SpecError),
    #[error("the replays were cancelled")]
    Cancelled,
    #[error("a replay failed{place}: {failure}\n{evidence}")]
    ReplayFailed {
        place: String,
        failure: String,
        evidence: String,
    },
    #[error(transparent)]
    Masking(#[from] MaskingError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Write(#[from] WriteError),
}
