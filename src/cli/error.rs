//! How a command ends: with an [`Exit`] status, or with a [`CliError`] that knows its status.

use std::io;

use crate::files::WriteError;
use crate::record::RecordError;
use crate::report::saved::MergeError;
use crate::review::ReviewError;
use crate::suite::SuiteError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    Cancelled = 130,
}

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    /// The arguments are wrong. The message says how to put them right.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Review(#[from] ReviewError),
    #[error(transparent)]
    Explore(#[from] crate::explore::ExploreError),
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: io::Error,
    },
    #[cfg(feature = "self-update")]
    #[error("{0}\nplaytestr {version} is still in place", version = crate::host::VERSION)]
    Update(#[from] crate::update::UpdateError),
    #[cfg(not(feature = "self-update"))]
    #[error(
        "this build has no self-update. Update it the way you installed it:\n\
         cargo install --locked --git https://github.com/{repository} playtestr\n\
         Add --features self-update to that, or install a release binary, to get this command."
    )]
    NoSelfUpdate { repository: &'static str },
}

impl CliError {
    /// For `map_err`. `action` completes "cannot…".
    pub fn system(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Usage(_)
            | Self::Suite(_)
            | Self::Merge(_)
            | Self::Record(RecordError::Usage(_)) => Exit::Usage,
            _ if crate::process::is_cancelled() => Exit::Cancelled,
            Self::Explore(_) => Exit::Usage,
            Self::Review(
                ReviewError::NothingPending
                | ReviewError::NoFolder(_)
                | ReviewError::UnknownItem(_)
                | ReviewError::Unreadable(..),
            ) => Exit::Usage,
            _ => Exit::Failure,
        }
    }
}
