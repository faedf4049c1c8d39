//! Why nothing was recorded, and why a recording is only a draft.

use crate::files::WriteError;
use crate::run::RunError;
use crate::spec::SpecError;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("--fixture {0} must be a directory that does not hold the spec")]
    UnusableFixture(String),
    #[error("{}", .0.cause)]
    InvalidCommand(#[from] SpecError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("the recording is kept as {path}, which test runs ignore, because {reason}")]
    OnlyDraft { path: String, reason: Box<DraftError> },
}

/// Each message follows the word "because".
#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error("it is no valid spec: line {}: {}", .0.line, .0.cause)]
    Invalid(#[from] SpecError),
    #[error("a replay failed{place}: {failure}\n{evidence}")]
    ReplayFailed { place: String, failure: String, evidence: String },
    #[error("the snapshot {name} is the same in every replay, but not what was recorded\n{diff}")]
    ReplaysDiffer { name: String, diff: String },
    #[error("the snapshot {0} differs in every row from run to run, so nothing would be left to check")]
    NothingSteady(String),
    #[error("no temporary baselines could be written: {0}")]
    Scratch(#[from] std::io::Error),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Write(#[from] WriteError),
}
