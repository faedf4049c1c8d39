//! One spec, from setup to a typed outcome. Prints nothing, and writes nothing outside its workspace.

mod assertions;
mod baselines;
mod driver;
mod hints;
mod input;
mod launch;
mod outcome;
mod session;
mod settle;
mod state;
pub mod trace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::files::paths;
use crate::results::{Category, Failure, SpecResult, Status, milliseconds};
use crate::spec::Spec;
use crate::workspace::{SetupError, Workspace};
use driver::Driver;
pub use launch::{masks, prepare};
pub use outcome::{Explanation, Fault, Outcome, Warning};
pub use session::Session;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdateMode {
    #[default]
    Compare,
    All,
    Only(String),
    /// Stages what differs and goes on, but the spec still fails.
    Propose,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub update: UpdateMode,
    pub trace: bool,
    pub keep_workspace: bool,
    pub deny_warnings: bool,
}

/// Where a spec stands, and what it takes from outside its own text.
pub struct Context<'a> {
    pub spec: &'a Spec,
    pub spec_dir: &'a Path,
    pub baseline_dir: PathBuf,
    pub options: &'a Options,
    /// Values for secret text, used before the host's variables.
    pub secrets: &'a BTreeMap<String, String>,
}

impl<'a> Context<'a> {
    pub fn new(spec: &'a Spec, path: &'a Path, options: &'a Options) -> Self {
        static NO_SECRETS: BTreeMap<String, String> = BTreeMap::new();
        let baseline_dir = crate::snapshot::directory(path);
        Self { spec, spec_dir: paths::parent(path), baseline_dir, options, secrets: &NO_SECRETS }
    }
}

/// Runs a spec in a process that owns its process tree. `blank` is its result before anything has happened;
/// `announce` hears of the workspace as soon as there is one.
pub fn execute(context: &Context, blank: SpecResult, announce: impl FnOnce(&Path)) -> Outcome {
    let started = Instant::now();
    let deadline = started + context.spec.run_timeout;
    let mut outcome = Outcome::new(blank);
    let mut workspace = None;

    let ran = launch::secrets(context).and_then(|secrets| {
        if let (Some(options), Some(record)) = (&context.spec.workspace, &mut outcome.result.workspace) {
            record.attempted = true;
            let created = create_workspace(options).inspect(|created| announce(created.root()));
            let filled = created.and_then(|created| workspace.insert(created).fill(context.spec_dir, deadline));
            filled.map_err(setup_fault).inspect_err(|fault| record.setup_failure = Some(fault.failure.clone()))?;
            record.prepared = true;
        }
        let launch = prepare(context.spec, context.spec_dir, workspace.as_ref())?;
        let masks = masks(&context.spec.masks, workspace.as_ref().filter(|_| context.spec.version >= 3), &secrets);
        let traced = context.options.trace && secrets.is_empty();
        let session = Session::start(&launch, context.spec, masks, deadline, traced)?;
        Driver::new(context, session, workspace.as_ref(), &secrets, &mut outcome).run();
        Ok(())
    });
    if let Err(fault) = ran {
        outcome.fail(fault);
    }
    if let Some(workspace) = workspace {
        dispose(&workspace, context.options.keep_workspace, &mut outcome);
    }
    if outcome.result.failure.is_none() {
        outcome.result.status = Status::Passed;
    }
    outcome.result.duration_ms = milliseconds(started.elapsed());
    outcome
}

pub fn create_workspace(options: &crate::spec::WorkspaceSpec) -> Result<Workspace, SetupError> {
    let parent = std::env::temp_dir();
    Workspace::create(&parent, options)
        .map_err(|error| SetupError::Refused(format!("cannot create a workspace in {}: {error}", parent.display())))
}

pub fn setup_fault(error: SetupError) -> Fault {
    match error {
        SetupError::Refused(reason) => Fault::new(Category::WorkspaceSetupFailure, reason),
        SetupError::RunTimeout => Fault::new(Category::RunTimeout, "run_timeout_ms ran out while copying the fixture"),
        SetupError::Cancelled => Fault::cancelled(),
    }
}

fn dispose(workspace: &Workspace, keep_on_failure: bool, outcome: &mut Outcome) {
    let result = &mut outcome.result;
    let mut record = result.workspace.take().unwrap_or_default();
    let problem = if result.cleanup.attempted && !result.cleanup.confirmed_exited {
        Some("a process of the target may still be running in it".to_string())
    } else if keep_on_failure && result.is_red() {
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
        let failure =
            Failure::new(Category::WorkspaceCleanupFailure, format!("the workspace was not removed: {problem}"));
        record.cleanup_failure = Some(failure.clone());
        result.fail(failure);
        outcome.updates.clear();
    }
    outcome.result.workspace = Some(record);
}
