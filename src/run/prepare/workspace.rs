//! Making and removing a run's workspace, and noting both in its result.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use fastrand::Rng;

use crate::files::paths;
use crate::results::{Category, Failure, SpecResult};
use crate::run::{Options, Outcome, RunError};
use crate::spec::WorkspaceSpec;
use crate::workspace::{SetupError, Workspace};

/// Leaves the workspace in `workspace` even if it fails, so that the caller can remove it.
pub fn set_up(
    mut wanted: WorkspaceSpec,
    options: &Options,
    deadline: Instant,
    workspace: &mut Option<Rc<Workspace>>,
    result: &mut SpecResult,
    announce: impl FnOnce(&Path),
) -> Result<(), RunError> {
    let old_fixture = options.side.as_ref().and_then(|old| old.fixture.as_ref());
    if let Some(fixture) = old_fixture.or(options.unsaved_fixture.as_ref()) {
        wanted.directory = paths::parent(fixture).into();
        wanted.fixture = fixture
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
    }
    let parent = crate::host::temp_directory();
    let names = options.name_seed.map_or_else(Rng::new, Rng::with_seed);
    let filled = match Workspace::create(&parent, &wanted, names) {
        Ok(created) => {
            announce(created.root());
            workspace.insert(created.into()).fill(deadline)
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

pub fn dispose(workspace: &Workspace, options: &Options, outcome: &mut Outcome) {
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
