//! A running program as a value. Every command drives one in the same way:
//!
//! ```text
//! let mut live = Live::start(start, options, announce)?;
//! let done = live.perform(&step);
//! live.frame();
//! let outcome = live.finish(done);
//! ```

mod effects;
mod ending;
mod evidence;
mod looking;
mod performing;
mod rewording;
mod successors;
mod warnings;

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::observers::{Observers, SharedObserver};
use super::prepare::Inventory;
use super::prepare::{HostValues, launch, workspace};
use super::proof::Proof;
use super::steps::{self, Baselines};
use super::waits::Moment;
use super::{Options, Outcome, RunError, Session, Surroundings};
use crate::process::ExitStatus;
use crate::results::{Category, Failure, SpecResult, Status, milliseconds};
use crate::spec::{Action, Check, Step};
use crate::spec::{Source, Spec, StepNumber};
use crate::workspace::Workspace;
pub use effects::Effect;
pub use ending::longest_teardown;
pub use rewording::{Advice, Ground, Rewording};

/// What a program is started from.
pub struct Start {
    /// Its steps only tell the terminal what to keep. With none, it keeps what any step could need.
    pub spec: Rc<Spec>,
    /// The spec's own, then those of its bases.
    pub sources: Vec<Rc<Source>>,
    /// The result before anything has happened.
    pub blank: SpecResult,
    pub observers: Vec<SharedObserver>,
}

pub struct Live {
    session: Session,
    surroundings: Surroundings,
    options: Options,
    baselines: Baselines,
    outcome: Outcome,
    started: Instant,
    /// How many steps have been performed or skipped.
    steps_so_far: usize,
    /// The step being performed, or the last one that was.
    current: Option<Current>,
    proof: Proof,
    /// Weaknesses that are no warning in a classic spec, but may explain a failure.
    hints_for_failure: Vec<String>,
    /// The end of the latest step that is no snapshot. What snapshots wait after it counts towards the last watch.
    watched_since: Moment,
    first_times: [Option<std::time::SystemTime>; 2],
}

#[derive(Clone, Copy)]
struct Current {
    number: StepNumber,
    reads_history: bool,
}

impl Live {
    /// Makes the workspace, takes the set-up and launches the target. This process must own its process tree.
    /// `announce` hears of the workspace as soon as there is one. On failure, all is cleaned up already.
    pub fn start(
        start: Start,
        options: &Options,
        announce: impl FnOnce(&Path),
    ) -> Result<Self, Box<Outcome>> {
        let started = Instant::now();
        let deadline = started + start.spec.header.run_timeout;
        let mut outcome = Outcome::new(start.blank.clone());
        let mut workspace = None;
        let prepare = || {
            launch::refuse_unsupported(&start.spec)?;
            let host = HostValues::read(&start.spec, options)?;
            if let Some(mut wanted) = start.spec.header.workspace.clone() {
                let has_own_home = start
                    .spec
                    .header
                    .options_set_by_variables()
                    .any(|option| option == "home");
                wanted.home |= options.protects_home && !has_own_home;
                workspace::set_up(
                    wanted,
                    options,
                    deadline,
                    &mut workspace,
                    &mut outcome.result,
                    announce,
                )?;
            }
            Surroundings::new(&start, options, host, workspace.clone())
        };
        let surroundings = match prepare() {
            Ok(surroundings) => surroundings,
            Err(error) => {
                outcome.fail(error);
                return Err(conclude(outcome, workspace.as_deref(), options, started).into());
            }
        };
        let observers = Observers::new(start.observers, surroundings.masks.secrets_only());
        let mut live = Self {
            session: Session::new(
                &surroundings.spec,
                options.is_open_ended,
                deadline,
                observers,
                surroundings.masks.secrets_only(),
            ),
            baselines: Baselines::new(crate::snapshot::directory(&start.sources[0].path), options),
            proof: Proof::new(&surroundings.spec),
            surroundings,
            options: options.clone(),
            outcome,
            started,
            steps_so_far: 0,
            current: None,
            hints_for_failure: Vec::new(),
            watched_since: Moment::START,
            first_times: [None; 2],
        };
        match live.set_up_and_launch() {
            Ok(()) => Ok(live),
            Err(error) => Err(live.finish(Err(error)).into()),
        }
    }

    /// Starts a program, lets `drive` use it, and finishes.
    pub fn run(
        start: Start,
        options: &Options,
        announce: impl FnOnce(&Path),
        drive: impl FnOnce(&mut Self) -> Result<(), RunError>,
    ) -> Outcome {
        match Self::start(start, options, announce) {
            Ok(mut live) => {
                let ending = drive(&mut live);
                live.finish(ending)
            }
            Err(outcome) => *outcome,
        }
    }

    fn set_up_and_launch(&mut self) -> Result<(), RunError> {
        let spec = self.spec();
        self.warn_of_header(&spec.header)?;
        for (number, step) in (1..).zip(&spec.header.setup) {
            self.perform_as(StepNumber::Setup(number), step)?;
        }
        self.current = None;
        self.note_first_files()?;
        if spec.header.confine.is_some() {
            self.session
                .guard_confined(self.surroundings.required_workspace()?.root());
        }
        if let Some(workspace) = &self.surroundings.workspace
            && self.options.is_exploring
        {
            self.session.take_for_private(workspace.root());
        }
        if self.options.is_exploring
            || spec
                .steps
                .iter()
                .any(|step| step.action.kind() == crate::spec::ActionKind::Survives)
        {
            self.session.guard_memory(spec.header.steering.memory_mb);
        }
        if !spec.header.has_target() {
            return Ok(());
        }
        steps::launch(&mut self.session, &spec.header.target, &self.surroundings)
    }

    fn note_first_files(&mut self) -> Result<(), RunError> {
        let asks = |step: &Step| matches!(&step.action, Action::State(state) if matches!(state.check, Check::Changes(_)));
        if self.options.notes_effects {
            self.first_times = self.times_of_directories();
            // A workspace that is too large for that has no effects to tell of.
            self.surroundings.first_files = self
                .workspace_root()
                .and_then(|root| Inventory::of(root).ok());
        }
        if self.surroundings.first_files.is_none() && self.surroundings.spec.steps.iter().any(asks)
        {
            let noted = Inventory::of(self.surroundings.required_workspace()?.root());
            let failure = |error| {
                RunError::new(
                    Category::WorkspaceSetupFailure,
                    format!("cannot note the workspace for \"changes\": {error}"),
                )
            };
            self.surroundings.first_files = Some(noted.map_err(failure)?);
        }
        Ok(())
    }

    /// Notes the evidence if `ending` is an error, stops every process, and removes the workspace.
    pub fn finish(mut self, ending: Result<(), RunError>) -> Outcome {
        let has_run_to_the_end = ending.is_ok();
        if let Err(error) = ending {
            self.stop_with(error);
        }
        self.session.tell_observers_of_end();
        let exit_status = self.session.exit_status_in(&self.session.terminals()[0]);
        let is_torn_down = self.tear_down();
        let Self {
            session,
            baselines,
            mut outcome,
            options,
            surroundings,
            started,
            ..
        } = self;
        outcome.result.target.exit_code = exit_status.map(ExitStatus::code);
        outcome.result.target.exited = exit_status.is_some();
        outcome.result.cleanup = session.stop();
        match outcome.result.cleanup.failure.clone() {
            Some(failure) => outcome.result.fail(failure),
            None if has_run_to_the_end && is_torn_down => {
                outcome.updates = baselines.into_updates()
            }
            None => {}
        }
        conclude(
            outcome,
            surroundings.workspace.as_deref(),
            &options,
            started,
        )
    }

    fn stop_with(&mut self, error: RunError) {
        // Only a proposed baseline lets a run go on after a failure.
        if self.outcome.result.failure.is_some() {
            let Failure { category, message } = &error.failure;
            self.outcome.explanation.hints.push(format!(
                "No baseline was staged, because of {category}: {message}."
            ));
            let step = self
                .current
                .map(|current| format!("That was at {}.", current.number));
            self.outcome
                .explanation
                .hints
                .extend(step.into_iter().chain(error.hints.clone()));
        }
        if error.failure.category == Category::Cancelled {
            self.outcome.result.failure = None;
        }
        self.fail(error);
    }
}

fn conclude(
    mut outcome: Outcome,
    workspace: Option<&Workspace>,
    options: &Options,
    started: Instant,
) -> Outcome {
    if let Some(workspace) = workspace {
        workspace::dispose(workspace, options, &mut outcome);
    }
    if outcome.result.failure.is_none() {
        outcome.result.status = Status::Passed;
    }
    outcome.result.duration_ms = milliseconds(started.elapsed());
    outcome
}
