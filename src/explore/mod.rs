//! Playing a program to find its bugs, and handing each back as a short spec.
//!
//! | Here | Its job |
//! | --- | --- |
//! | `start` | The ways to start the program, each a `Root` |
//! | `search` | Launching it again and again, with a `Corpus` of the ways to its screens, and a `Policy` for the next move |
//! | `screens` | What a screen says: its phrases, its hints, and its list of key bindings |
//! | `moves` | The inputs that are worth sending, and those that never are |
//! | `judges` | One for each kind of finding. Nothing else knows a kind. |
//! | `trial` | The one way to run a list of inputs again |
//! | `compare` | Holding each launch against an earlier build |
//! | `findings` | From a `Suspicion` to a saved spec: confirming, shrinking and replaying |

mod compare;
mod findings;
mod job;
mod judges;
mod mishaps;
mod moves;
mod screens;
mod search;
mod start;
mod trial;
mod way;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::files::{self, WriteError};
use crate::output::Stdout;
use crate::process;
use crate::record::{Program, RecordError};
use crate::report::{Details, Exploration, Period, Suite};
use crate::results::{Category, ComparisonSummary, ReportVersion, SearchSummary};
use crate::spec::SpecError;
use crate::suite::Selected;
use crate::text::counted;
pub use compare::Comparison;
use findings::Findings;
pub use job::ExploreJob;
use mishaps::Mishaps;

/// What follows a search may take as long again as the search, or this.
const LEAST_AFTERMATH: Duration = Duration::from_secs(60);
/// Of that, for the last runs to end and the reports to be written.
const TIME_FOR_REPORTS: Duration = Duration::from_secs(4);

/// Of that, if there are changes to decide too.
const SHARE_OF_FINDINGS: f64 = 0.5;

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
    pub comparison: Option<Comparison>,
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
        "confinement does not hold here: {0}.\nRandom keys can delete files and end processes. So pass \
        --unconfined only inside a throwaway container."
    )]
    NotConfined(String),
    #[error("nothing could be explored: {0}")]
    Nothing(String),
    #[error("the {0} build does not start: {1}")]
    DoesNotStart(&'static str, String),
    #[error(
        "both builds start in the same way, so there is nothing to compare. --old takes the old program, or another checkout of this project, \
        into which a path of the command, of PATH or of the environment must then lead"
    )]
    SameStart,
    #[error("the search was cut short, and may have missed bugs. The warnings above say why.")]
    CutShort,
}

/// The suite has a failed result for each finding, and one more if the search was cut short.
pub fn explore(request: &Request, stdout: &mut Stdout) -> Result<Suite, ExploreError> {
    let (started, start) = (Instant::now(), chrono::Utc::now().timestamp_millis());
    let mut origins = start::origins::of(request)?;
    // Found out now, and not after the search.
    let any_finding = request.output.join("finding.json");
    files::Staged::new(&any_finding, "").map_err(|error| WriteError::new(&any_finding, error))?;
    if request.is_confined {
        job::require_confinement()?;
    }
    if let Some(comparison) = &request.comparison {
        origins = compare::starts::prepare(origins, &comparison.old, stdout)?;
    }
    stdout.line(&format!(
        "{} for {:?} with {} and seed {}.",
        if request.comparison.is_some() {
            "Comparing"
        } else {
            "Exploring"
        },
        request.time,
        counted(request.jobs, "job"),
        request.seed
    ));

    let mut mishaps = Mishaps::default();
    let mut survey = search::survey::take(request, &mut origins, &mut mishaps, stdout)?;
    let ends_at = Instant::now().min(started + request.time) + request.time.max(LEAST_AFTERMATH)
        - TIME_FOR_REPORTS;
    let share_of_findings = if survey.changes.len() == 0 {
        1.0
    } else {
        SHARE_OF_FINDINGS
    };
    let findings_end_at = Instant::now()
        + ends_at
            .saturating_duration_since(Instant::now())
            .mul_f64(share_of_findings);
    let mut found = findings::conclude(
        request,
        &origins,
        &survey,
        findings_end_at,
        &mut mishaps,
        stdout,
    );
    survey.changes.conclude(
        request,
        &mut origins,
        ends_at,
        &mut mishaps,
        &mut found,
        stdout,
    );
    let Findings {
        mut results,
        mut details,
        asides,
        unconfirmed,
        old,
    } = found;
    if survey.has_stopped_early && results.is_empty() && !process::is_cancelled() {
        mishaps.add(
            Category::InternalError,
            "the search has stopped for something that then did not come back; run it without --max-findings",
        );
    }
    let screens = survey.reach.screens(&origins);
    let exploration = Exploration {
        gaps: survey
            .reach
            .gaps(survey.searched_for)
            .into_iter()
            .chain(survey.changes.gap())
            .collect(),
        screens,
        asides,
    };
    search::reach::describe(&exploration, stdout);

    let summary = SearchSummary {
        seed: request.seed,
        inputs: survey.inputs,
        screens: exploration.screens.len(),
        findings: results.len() - survey.changes.shown,
        unconfirmed,
        comparison: request.comparison.as_ref().map(|_| ComparisonSummary {
            changes: survey.changes.shown,
            old_findings: old,
            unsteady: survey.changes.unsteady(),
        }),
    };
    if let Some(result) = mishaps.into_result(request.seed) {
        results.push(result);
        details.push(Details::default());
    }
    let mut suite = Suite::new(ReportVersion::LATEST, results, details);
    suite.report.searches.push(summary);
    Ok(Suite {
        period: Some(Period {
            start,
            end: chrono::Utc::now().timestamp_millis(),
        }),
        exploration,
        ..suite
    })
}

fn hash(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    // With no random keys, so that a seed gives the same search.
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
