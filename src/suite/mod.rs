//! Many specs: selection, checks before launch, scheduling, and the files that results leave behind.
//!
//! [`select`] turns paths into [`Selected`] specs, or a [`SuiteError`]. [`run`] hands a [`Plan`] to a pool of
//! workers. [`Outputs`] writes each outcome's files, and a [`Listener`] hears of it as [`Finished`].

mod bases;
pub mod checks;
mod evidence;
pub mod finding_names;
mod job;
mod quiet;
mod schedule;
mod select;
mod selected;
mod tally;

use crate::text::{quote, thousands};
pub use bases::Bases;
pub use evidence::{EVIDENCE_SUFFIXES, Finished, Outputs};
pub use job::{SpecJob, Task, Tracing};
pub use quiet::run_quietly;
pub use schedule::{Listener, Plan, run};
pub use select::{LeftOut, Selection, Shard, select, would_select};
pub use selected::Selected;
pub use tally::Runs;

/// Why a suite is not started.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error(transparent)]
    Destination(#[from] crate::files::WriteError),
    #[error("a path is empty; name a spec or a directory")]
    EmptyPath,
    #[error("cannot select {path}: {cause}")]
    Unselectable { path: String, cause: String },
    #[error("no specs were selected; directories are searched for names that end in .json")]
    NothingSelected,
    #[error(
        "the selection passes the limit of {} {what}; select less at a time",
        thousands(limit)
    )]
    TooMany { limit: usize, what: &'static str },
    #[error("collision: {destination} {relation} {other}; choose another place")]
    Collision {
        destination: String,
        relation: &'static str,
        other: String,
    },
    #[error("collision: {flag} {path} would replace a spec; give {flag} a file of its own")]
    WouldReplaceSpec { flag: String, path: String },
    #[error("--update-to needs baselines below the working directory, and {0} is not")]
    BaselineOutside(String),
    #[error("--snapshot needs exactly one spec, and {0} are selected")]
    NotOneSpec(usize),
    #[error("{spec} has no snapshot named {}; it has: {known}", quote(name))]
    UnknownSnapshot {
        spec: String,
        name: String,
        known: String,
    },
}
