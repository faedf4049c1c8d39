//! Reviewing what has changed, one change at a time.
//!
//! `gathering` runs the specs, or reads a folder, and makes a [`Review`]: the files as they are, and an `Item` for each
//! change, wherever it occurs. `lines` splits a baseline's diff into such changes, and `texts` makes those of specs. An
//! item is shown by `showing`, and only then can be accepted.

mod colours;
mod gathering;
mod items;
mod lines;
mod prompt;
mod running;
mod showing;
mod texts;

use std::io;

use crate::files::WriteError;
use crate::snapshot::CommitError;
pub use gathering::{from_folder, from_specs};
pub use items::Review;
pub use prompt::ask;
pub use running::Request;
pub use showing::show;

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, io::Error),
    #[error(
        "cannot read {0}: there is no such folder. --update-to makes none for specs that fail before their snapshots; \
        for a new wording in their steps, run playtestr review without --from"
    )]
    NoFolder(String),
    #[error("there is no review to accept from; run playtestr review in this directory first")]
    NothingPending,
    #[error("the latest review has no item {0}; run playtestr review to see its items")]
    UnknownItem(String),
    #[error(
        "{0} has changed since it was reviewed, so nothing was written; run playtestr review again"
    )]
    Changed(String),
    #[error(
        "two items change the same text in {0}, so nothing was written; accept only one of them"
    )]
    Overlap(String),
    #[error("cannot use your terminal: {0}")]
    Terminal(io::Error),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Commit(#[from] CommitError),
}
