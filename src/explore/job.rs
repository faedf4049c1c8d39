//! What a worker does for `explore`, and what it and the runner tell each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::findings::shrink::{self, Decision, ShrinkJob};
use super::judges::Suspicion;
use super::search::{self, SearchJob};
use super::way::Way;
use super::{ExploreError, compare};
use crate::process;
use crate::results::SpecResult;
use crate::run::Outcome;
use crate::spec::{SpecError, WorkspaceSpec};
use crate::suite::Selected;
use crate::worker::{Job, Pool, Runner};
use crate::workspace::Workspace;

const LONGEST_PROBE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum ExploreJob {
    Probe,
    Search(SearchJob),
    Shrink(Box<ShrinkJob>),
    Starts(Vec<super::start::Plan>),
    Change(Box<compare::decide::ChangeJob>),
}

#[derive(Serialize, Deserialize)]
pub enum Instruction {
    /// Another worker has found these phrases there.
    Visit(Way, Vec<u64>),
    Learn(compare::Lesson),
    Stop,
}

#[derive(Serialize, Deserialize)]
pub enum Update {
    /// What is wrong with the confinement, if anything.
    Probed(Option<String>),
    /// Since the last update.
    Inputs(u64),
    Screen(Discovery),
    /// With whether it has come back already.
    Suspicion(Suspicion, bool),
    /// Each key that a screen has named, with whether it has had an effect.
    Hinted(std::collections::BTreeMap<String, bool>),
    /// A launch is over. If the program has ended after a refusal, with that and the way there.
    Launched(Option<Box<super::judges::Refused>>),
    /// Why the findings of this search could not be believed.
    Mishap(String),
    Note(String),
    CannotStart(usize, String),
    /// For the bug with this index.
    Decided(usize, Box<Decision>),
    Compared(compare::News),
}

/// A new screen, or a shorter way to one.
#[derive(Serialize, Deserialize)]
pub struct Discovery {
    pub phrases: Vec<u64>,
    /// Without the inputs that seemed to do nothing, so it is only a guess.
    pub way: Way,
    /// All that was sent.
    pub taken: Way,
    pub text: String,
    pub width: u16,
    /// The page or dialog that it is part of, and what is its own.
    pub group: String,
    pub title: String,
}

/// These jobs run many programs or none, so their own result says nothing unless they fail.
pub fn blank_result() -> SpecResult {
    Selected::from_text("explore".as_ref(), String::new()).blank_result()
}

/// Gives what is wrong with the confinement, if anything.
fn probe(runner: &Runner<ExploreJob>) -> std::io::Result<Option<String>> {
    let workspace = Workspace::create(
        &crate::host::temp_directory(),
        &WorkspaceSpec::default(),
        fastrand::Rng::new(),
    )?;
    runner.announce_workspace(workspace.root());
    let problem = process::why_confinement_is_lacking()
        .or_else(|| process::require_that_it_holds(workspace.root()).err());
    workspace.remove()?;
    Ok(problem)
}

pub fn require_confinement() -> Result<(), ExploreError> {
    let mut problem = Some("the probe gave no answer".to_string());
    Pool::new().run_alone(
        &ExploreJob::Probe,
        LONGEST_PROBE,
        blank_result(),
        |update| {
            if let Update::Probed(found) = update {
                problem = found;
            }
        },
    );
    match problem {
        _ if process::is_cancelled() => Err(ExploreError::Nothing("the run was cancelled".into())),
        Some(problem) => Err(ExploreError::NotConfined(problem)),
        None => Ok(()),
    }
}

impl Job for ExploreJob {
    const NAME: &str = "explore";
    type Request = Instruction;
    type Update = Update;

    fn run(self, runner: &Runner<Self>) -> Result<Outcome, SpecError> {
        let unclean = match self {
            Self::Probe => {
                runner.tell(Update::Probed(probe(runner).unwrap_or_else(|error| {
                    Some(format!("it could not be tried ({error})"))
                })));
                None
            }
            Self::Search(job) => search::run(&job, runner)?,
            Self::Shrink(job) => shrink::run(*job, runner)?,
            Self::Starts(plans) => compare::starts::run(plans, runner)?,
            Self::Change(job) => compare::decide::run(*job, runner)?,
        };
        Ok(unclean.unwrap_or_else(|| Outcome::new(blank_result())))
    }
}

/// A process or a workspace is left. More launches would only leave more.
pub fn is_unclean(outcome: &Outcome) -> bool {
    outcome.result.cleanup.failure.is_some() || outcome.result.retained_path().is_some()
}
