//! One spec, from setup to a typed outcome. Prints nothing, and writes nothing outside its workspace.
//!
//! [`execute`] takes a [`Context`] and makes the spec's [`Surroundings`]. A [`Session`] runs its processes, and a
//! [`Driver`] takes the steps on it. The result is an [`Outcome`].

mod clock;
pub mod demo;
mod display;
mod driver;
mod finder;
mod heard;
mod helper;
mod hints;
mod launch;
mod marks;
mod outbox;
mod outcome;
mod program;
mod proof;
mod session;
mod steps;
mod streams;
mod surroundings;
pub mod trace;
pub mod waits;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::results::{Category, Failure, SpecResult, Status, milliseconds};
use crate::spec::{Source, Spec, WorkspaceSpec};
use crate::workspace::{SetupError, Workspace};
pub use clock::Moment;
pub use driver::Driver;
#[cfg(fuzzing)]
pub use heard::Heard;
pub use outcome::{Explanation, Log, Outcome, RunError, StepDiff, Warning};
pub use session::{Sending, Session};
#[cfg(fuzzing)]
pub use streams::Stream;
use surroundings::HostValues;
pub use surroundings::Surroundings;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdateMode {
    #[default]
    Compare,
    All,
    Only(String),
    /// Stages what differs and goes on, but the spec still fails.
    Propose,
}

/// Which runs keep a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Tracing {
    Failures,
    All,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub update: UpdateMode,
    pub trace: Option<Tracing>,
    /// Keeps the screen after each step, as text.
    pub show: bool,
    pub keep_workspace: bool,
    pub deny_warnings: bool,
    /// For every process of the spec.
    pub env: Vec<(String, String)>,
    /// Values that are used before the host's variables.
    pub secrets: BTreeMap<String, String>,
    /// In place of the one beside the spec.
    pub baseline_directory: Option<PathBuf>,
}

/// A spec, and what it takes from outside its own text.
pub struct Context<'a> {
    pub spec: &'a Spec,
    /// Its own, then those of its bases.
    pub sources: &'a [Rc<Source>],
    pub options: &'a Options,
}

/// Runs a spec in a process that owns its process tree. `blank` is its result before anything has happened;
/// `announce` hears of the workspace as soon as there is one; `drive` acts between the target's launch and its end.
pub fn execute(
    context: &Context,
    blank: SpecResult,
    announce: impl FnOnce(&Path),
    drive: impl FnOnce(&mut Driver) -> Result<(), RunError>,
) -> Outcome {
    let started = Instant::now();
    let deadline = started + context.spec.run_timeout;
    let mut outcome = Outcome::new(blank);
    let mut workspace = None;
    let prepared = launch::refuse_unsupported(context.spec)
        .and_then(|()| HostValues::read(context))
        .and_then(|host| {
            if let Some(options) = &context.spec.workspace {
                set_up_workspace(
                    options,
                    deadline,
                    &mut workspace,
                    &mut outcome.result,
                    announce,
                )?;
            }
            Surroundings::new(context, host, workspace.as_ref())
        });
    match prepared {
        Ok(surroundings) => Driver::new(context, &surroundings, deadline, &mut outcome).run(drive),
        Err(error) => outcome.fail(error),
    }
    if let Some(workspace) = workspace {
        dispose(&workspace, context.options, &mut outcome);
    }
    if outcome.result.failure.is_none() {
        outcome.result.status = Status::Passed;
    }
    outcome.result.duration_ms = milliseconds(started.elapsed());
    outcome
}

/// Leaves the workspace in `workspace` even if it fails, so that the caller can remove it.
fn set_up_workspace(
    options: &WorkspaceSpec,
    deadline: Instant,
    workspace: &mut Option<Workspace>,
    result: &mut SpecResult,
    announce: impl FnOnce(&Path),
) -> Result<(), RunError> {
    let parent = crate::host::temp_directory();
    let filled = match Workspace::create(&parent, options) {
        Ok(created) => {
            announce(created.root());
            workspace.insert(created).fill(deadline)
        }
        Err(error) => Err(SetupError::Refused(format!(
            "cannot create a workspace in {}: {error}",
            parent.display()
        ))),
    };
    let filled = filled.map_err(RunError::from);
    let record = result.workspace.get_or_insert_default();
    record.attempted = true;
    record.prepared = filled.is_ok();
    record.setup_failure = filled.as_ref().err().map(|error| error.failure.clone());
    filled
}

fn dispose(workspace: &Workspace, options: &Options, outcome: &mut Outcome) {
    let result = &mut outcome.result;
    let mut record = result.workspace.take().unwrap_or_default();
    let problem = if result.cleanup.attempted && !result.cleanup.confirmed_exited {
        Some("a process of the target may still be running in it".to_string())
    } else if options.keep_workspace && result.is_red() {
        None
    } else {
        record.cleanup_attempted = true;
        let removed = workspace.remove();
        record.cleaned = removed.is_ok();
        removed.err().map(|error| error.to_string())
    };
    if !record.cleaned {
        record.retained = true;
        record.retained_path = Some(workspace.root().to_string_lossy().into_owned());
    }
    if let Some(problem) = problem {
        let failure = Failure::new(
            Category::WorkspaceCleanupFailure,
            format!("the workspace was not removed: {problem}"),
        );
        record.cleanup_failure = Some(failure.clone());
        result.fail(failure);
        outcome.updates.clear();
    }
    outcome.result.workspace = Some(record);
}
