//! Playing a program to find its bugs, and handing each back as a short spec.
//!
//! A `Root` is a way to start the program. In each worker a `Search` launches it again and again as a `Player`, makes
//! a `Reading` of each screen, keeps the ways to new ones in its `Atlas`, and lets a `Chooser` pick the next `Input`s.
//! The runner's `Survey` collects screens, and the `Sighting`s of each bug as a `Lead`. Workers then `shrink` its way, and
//! `findings` saves and replays it.

mod atlas;
mod chooser;
mod dead_ends;
mod findings;
mod hints;
mod input;
mod job;
mod leads;
mod manners;
mod mishaps;
mod moves;
mod offers;
mod planner;
mod player;
mod reading;
mod root;
mod roots;
mod rules;
mod search;
mod shrink;
mod simpler;
mod survey;
mod texts;
mod trail;

use std::path::PathBuf;
use std::time::Duration;

use crate::files::{self, WriteError};
use crate::output::Stdout;
use crate::record::{Program, RecordError};
use crate::report::{Details, Exploration, Period, Suite};
use crate::results::ReportVersion;
use crate::spec::SpecError;
use crate::suite::Selected;
use crate::text::counted;
use findings::Confirmed;
pub use job::ExploreJob;
use mishaps::Mishaps;

pub struct Request {
    /// To go on from. With none, `program` is started.
    pub specs: Vec<Selected>,
    pub program: Program,
    pub time: Duration,
    pub seed: u64,
    pub jobs: usize,
    pub max_findings: Option<usize>,
    pub output: PathBuf,
    pub is_confined: bool,
}

/// Why a search has no verdict.
#[derive(Debug, thiserror::Error)]
pub enum ExploreError {
    #[error(transparent)]
    Program(#[from] RecordError),
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(
        "confinement does not hold here: {0}.\nRandom keys can delete files and end processes. Explore on Linux 6.12 or later, or \
         pass --unconfined inside a throwaway container."
    )]
    NotConfined(String),
    #[error("nothing could be explored: {0}")]
    Nothing(String),
    #[error("the search was cut short, and may have missed bugs. The warnings above say why.")]
    CutShort,
}

/// The suite has a failed result for each finding, and one more if the search was cut short.
pub fn explore(request: &Request, stdout: &mut Stdout) -> Result<Suite, ExploreError> {
    let started = chrono::Utc::now().timestamp_millis();
    let mut origins = roots::of(request)?;
    // Found out now, and not after the search.
    let any_finding = request.output.join("finding.json");
    files::Staged::new(&any_finding, "").map_err(|error| WriteError::new(&any_finding, error))?;
    if request.is_confined {
        job::require_confinement()?;
    }
    stdout.line(&format!(
        "Exploring for {:?} with {} and seed {}.",
        request.time,
        counted(request.jobs, "job"),
        request.seed
    ));

    let mut mishaps = Mishaps::default();
    let survey = survey::take(request, &mut origins, &mut mishaps, stdout)?;
    let Confirmed {
        mut results,
        mut details,
        unconfirmed,
    } = findings::confirm(request, &origins, &survey.sightings, &mut mishaps, stdout);
    let screens = survey.screens(&origins);
    survey::describe(&screens, stdout);
    let exploration = Exploration {
        seed: request.seed,
        inputs: survey.inputs,
        screens,
        findings: results.len(),
        unconfirmed,
        is_cut_short: mishaps.has_any(),
    };
    if let Some(result) = mishaps.into_result(request.seed) {
        results.push(result);
        details.push(Details::default());
    }
    Ok(Suite {
        period: Some(Period {
            start: started,
            end: chrono::Utc::now().timestamp_millis(),
        }),
        exploration: Some(exploration),
        ..Suite::new(ReportVersion::LATEST, results, details)
    })
}

fn hash(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    // With no random keys, so that a seed gives the same search.
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
