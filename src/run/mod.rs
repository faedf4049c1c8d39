//! One spec, from setup to a typed outcome. Prints nothing, and writes nothing outside its workspace.
//!
//! [`execute`] takes a [`Context`] and makes the spec's `Surroundings`. A [`Session`] runs the target, and a `Driver`
//! takes the steps on it. The result is an [`Outcome`].

mod clock;
mod display;
mod driver;
mod hints;
mod launch;
mod outbox;
mod outcome;
mod proof;
mod session;
mod steps;
mod stop;
pub mod trace;
pub mod waits;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::files::paths;
use crate::results::{Category, Failure, SpecResult, Status, milliseconds};
use crate::screen::Masks;
use crate::spec::{Feature, Spec};
use crate::workspace::{SetupError, Workspace};
pub use clock::Moment;
use driver::Driver;
pub use launch::{masks, prepare};
pub use outcome::{Explanation, Outcome, RunError, Warning};
pub use session::Session;
use trace::Trace;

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

/// What one run's steps may refer to.
struct Surroundings<'a> {
    spec: &'a Spec,
    workspace: Option<&'a Workspace>,
    secrets: BTreeMap<String, String>,
    masks: Masks,
}

/// Runs a spec in a process that owns its process tree. `blank` is its result before anything has happened;
/// `announce` hears of the workspace as soon as there is one.
pub fn execute(context: &Context, blank: SpecResult, announce: impl FnOnce(&Path)) -> Outcome {
    let started = Instant::now();
    let mut outcome = Outcome::new(blank);
    let mut workspace = None;

    let deadline = started + context.spec.run_timeout;
    if let Err(error) = set_up_and_drive(context, deadline, &mut workspace, &mut outcome, announce) {
        outcome.fail(error);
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
fn set_up_and_drive(
    context: &Context,
    deadline: Instant,
    workspace: &mut Option<Workspace>,
    outcome: &mut Outcome,
    announce: impl FnOnce(&Path),
) -> Result<(), RunError> {
    let spec = context.spec;
    let secrets = launch::secrets(context)?;
    if let (Some(options), Some(record)) = (&spec.workspace, &mut outcome.result.workspace) {
        record.attempted = true;
        let filled = create_workspace(options).and_then(|created| {
            announce(created.root());
            workspace.insert(created).fill(context.spec_dir, deadline)
        });
        if let Err(error) = filled.map_err(RunError::from) {
            record.setup_failure = Some(error.failure.clone());
            return Err(error);
        }
        record.prepared = true;
    }
    let workspace = workspace.as_ref();
    let launch = prepare(spec, context.spec_dir, workspace)?;
    let masked_workspace = if spec.version.has(Feature::MaskedWorkspacePaths) { workspace } else { None };
    let masks = masks(&spec.masks, masked_workspace, &secrets);
    let trace = (context.options.trace && secrets.is_empty()).then(|| Trace::new(Default::default(), spec.size));
    let session = Session::start(&launch, spec, deadline, trace)?;
    Driver::new(session, context, &Surroundings { spec, workspace, secrets, masks }, outcome).run();
    Ok(())
}

pub fn create_workspace(options: &crate::spec::WorkspaceSpec) -> Result<Workspace, SetupError> {
    let parent = crate::host::temp_directory();
    Workspace::create(&parent, options)
        .map_err(|error| SetupError::Refused(format!("cannot create a workspace in {}: {error}", parent.display())))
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
        let failure =
            Failure::new(Category::WorkspaceCleanupFailure, format!("the workspace was not removed: {problem}"));
        record.cleanup_failure = Some(failure.clone());
        result.fail(failure);
        outcome.updates.clear();
    }
    outcome.result.workspace = Some(record);
}
