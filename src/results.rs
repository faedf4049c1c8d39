//! What happened to each spec, in the shape of the JSON report.
//!
//! A [`Report`] has a [`Summary`] and one [`SpecResult`] for each spec, with its [`StepResult`]s and [`Failure`]s.
//! Nothing here holds arguments, environment, typed text, expected text or screens.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::spec::{Action, ActionKind, Step, StepNumber, Version};
use crate::terminal::Size;

/// A part of the report. Its schema is generated from the type.
macro_rules! report_types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
pub struct ReportVersion(pub u8);

impl ReportVersion {
    pub const FIRST: Self = Self(1);
    pub const LATEST: Self = Self(5);

    /// The oldest that can describe a run of a spec of this version.
    pub fn of(spec: Version) -> Self {
        Self(spec.number())
    }

    /// Whether a later playtestr may add fields, actions and categories to it.
    pub fn is_open(self) -> bool {
        self == Self::LATEST
    }

    /// The fields and values that came after this version.
    pub fn lacks(self) -> Vec<&'static str> {
        // Reports of versions 3 and 4 are only read, and as version 5.
        if self.0 > 2 {
            return Vec::new();
        }
        let actions = ActionKind::iter().map(|kind| (kind.into(), Self::of(kind.since()).0));
        let all = ADDED_LATER.iter().copied().chain(actions);
        all.filter(|(_, since)| *since > self.0)
            .map(|(name, _)| name)
            .collect()
    }

    /// Whether reports of this version have the field or value with this name.
    pub fn has(self, name: &str) -> bool {
        !self.lacks().contains(&name)
    }
}

report_types! {
    pub struct Report {
        pub report_version: ReportVersion,
        pub runner_version: String,
        pub os: String,
        pub arch: String,
        pub summary: Summary,
        pub results: Vec<SpecResult>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub searches: Vec<SearchSummary>,
    }

    #[derive(Copy)]
    pub struct SearchSummary {
        pub seed: u64,
        pub inputs: u64,
        pub screens: usize,
        pub findings: usize,
        pub unconfirmed: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub comparison: Option<ComparisonSummary>,
    }

    #[derive(Copy)]
    pub struct ComparisonSummary {
        pub changes: usize,
        pub old_findings: usize,
        pub unsteady: usize,
    }

    #[derive(Copy)]
    pub struct Summary {
        pub total: usize,
        pub passed: usize,
        pub failed: usize,
        pub cancelled: usize,
        pub not_run: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub skipped: Option<usize>,
    }

    pub struct SpecResult {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub spec_version: Option<i64>,
        pub name: String,
        pub spec_path: String,
        pub status: Status,
        pub duration_ms: u64,
        pub viewport: Size,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub resizes: Vec<Size>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub setup: Vec<StepResult>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub steps: Vec<StepResult>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub teardown: Vec<StepResult>,
        pub target: TargetResult,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub failure: Option<Failure>,
        pub cleanup: Cleanup,
        pub evidence: Evidence,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub workspace: Option<WorkspaceResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub finding: Option<String>,
        // Marks the result of no spec, but of a search that was cut short.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub search_seed: Option<u64>,
    }

    #[derive(Copy)]
    pub enum Status { Passed, Failed, Cancelled, NotRun, Skipped }

    pub struct StepResult {
        pub number: usize,
        pub action: ActionKind,
        pub status: StepStatus,
        pub duration_ms: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub failure: Option<Failure>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub resize: Option<Size>,
    }

    #[derive(Copy)]
    pub enum StepStatus { NotRun, Running, Passed, Failed }


    pub struct Failure {
        pub category: Category,
        pub message: String,
    }

    #[derive(Copy)]
    pub enum Category {
        InvalidSpec, LaunchFailure, AssertionTimeout, RunTimeout, UnexpectedExit, SnapshotMismatch, OutputLimit,
        Cancelled, CleanupFailure, ArtifactFailure, SnapshotUpdateFailure, InternalError, WorkspaceSetupFailure,
        WorkspaceCleanupFailure, StateAssertionFailure, TerminalNotRestored, SetupFailure, CommandFailure,
        ServiceFailure, TeardownFailure,
        Crash, Hang, MemoryLimit, ConfinementLimit, Glitch,
        // What a report of a later playtestr has.

        #[serde(other)]
        Unknown,
    }

    #[derive(Default)]
    pub struct TargetResult {
        pub exited: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub exit_code: Option<u32>,
    }

    #[derive(Default)]
    pub struct Cleanup {
        pub attempted: bool,
        pub graceful: bool,
        pub forced: bool,
        pub confirmed_exited: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub mechanism: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub failure: Option<Failure>,
    }

    #[derive(Default)]
    pub struct Evidence {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub screen_path: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub diff_path: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub output_path: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub failures: Vec<Failure>,
    }

    #[derive(Default)]
    pub struct WorkspaceResult {
        pub attempted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub fixture: Option<String>,
        pub prepared: bool,
        pub cleanup_attempted: bool,
        pub cleaned: bool,
        pub retained: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub retained_path: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub setup_failure: Option<Failure>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cleanup_failure: Option<Failure>,
    }
}

/// Enums are shown by their name in the report.
macro_rules! display_as_in_report {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_in_report!(Status, StepStatus, Category);

/// Fields and categories, each with the first report version that has it.
const ADDED_LATER: &[(&str, u8)] = &[
    ("workspace", 2),
    ("workspace_setup_failure", 2),
    ("workspace_cleanup_failure", 2),
    ("skipped", 5),
    ("state_assertion_failure", 5),
    ("terminal_not_restored", 5),
    ("setup", 5),
    ("setup_failure", 5),
    ("command_failure", 5),
    ("service_failure", 5),
    ("output_path", 5),
    ("teardown", 5),
    ("teardown_failure", 5),
    ("crash", 5),
    ("hang", 5),
    ("memory_limit", 5),
    ("glitch", 5),
    ("confinement_limit", 5),
    ("finding", 5),
    ("search_seed", 5),
    ("searches", 5),
    ("unknown", 5),
];
const MAX_MESSAGE_BYTES: usize = 1_000;

pub fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

impl Failure {
    pub fn new(category: Category, message: impl AsRef<str>) -> Self {
        Self {
            category,
            message: crate::text::shorten(message.as_ref(), MAX_MESSAGE_BYTES),
        }
    }
}

impl StepResult {
    pub fn not_run(number: usize, step: &Step) -> Self {
        Self {
            number,
            action: step.action.kind(),
            status: StepStatus::NotRun,
            duration_ms: 0,
            failure: None,
            resize: if let Action::Resize(size) = step.action {
                Some(size)
            } else {
                None
            },
        }
    }
}

impl SpecResult {
    /// Those of `setup` first.
    pub fn all_steps(&self) -> impl Iterator<Item = (StepNumber, &StepResult)> {
        let setup = self
            .setup
            .iter()
            .map(|step| (StepNumber::Setup(step.number), step));
        let teardown = self
            .teardown
            .iter()
            .map(|step| (StepNumber::Teardown(step.number), step));
        setup
            .chain(
                self.steps
                    .iter()
                    .map(|step| (StepNumber::Step(step.number), step)),
            )
            .chain(teardown)
    }

    /// An index into [`Self::all_steps`]. A step of `teardown` counts only if its failure is the primary one.
    pub fn first_failed_index(&self) -> Option<usize> {
        let counts = |number| {
            !matches!(number, StepNumber::Teardown(_))
                || self.category() == Some(Category::TeardownFailure)
        };
        self.all_steps()
            .position(|(number, step)| step.status == StepStatus::Failed && counts(number))
    }
    /// Records a failure as the primary one, unless there is one already.
    pub fn fail(&mut self, failure: Failure) {
        if self.failure.is_none() {
            self.status = if failure.category == Category::Cancelled {
                Status::Cancelled
            } else {
                Status::Failed
            };
            self.failure = Some(failure);
        }
    }

    pub fn is_of_a_spec(&self) -> bool {
        self.search_seed.is_none()
    }

    pub fn category(&self) -> Option<Category> {
        Some(self.failure.as_ref()?.category)
    }

    pub fn failed_step(&self) -> Option<(StepNumber, &StepResult)> {
        self.all_steps().nth(self.first_failed_index()?)
    }

    /// Failures of teardown, cleanup and evidence that stand beside the primary one.
    pub fn other_failures(&self) -> impl Iterator<Item = &Failure> {
        let workspace = self
            .workspace
            .as_ref()
            .and_then(|workspace| workspace.cleanup_failure.as_ref());
        let teardown = self.teardown.iter().flat_map(|step| &step.failure);
        let all = teardown
            .chain(&self.cleanup.failure)
            .chain(workspace)
            .chain(&self.evidence.failures);
        all.filter(|failure| Some(*failure) != self.failure.as_ref())
    }

    pub fn retained_path(&self) -> Option<&str> {
        self.workspace.as_ref()?.retained_path.as_deref()
    }

    pub fn is_red(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Cancelled)
    }
}

impl Summary {
    /// Nothing failed, and nothing was cut short.
    pub fn is_green(&self) -> bool {
        self.failed + self.cancelled + self.not_run == 0
    }

    pub fn of(results: &[SpecResult], report_version: ReportVersion) -> Self {
        let count = |status| {
            results
                .iter()
                .filter(|result| result.status == status)
                .count()
        };
        Self {
            total: results.len(),
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            cancelled: count(Status::Cancelled),
            not_run: count(Status::NotRun),
            skipped: report_version
                .has("skipped")
                .then(|| count(Status::Skipped)),
        }
    }
}

impl SpecResult {
    /// Of `compare`. One that was allowed is skipped.
    pub fn is_a_change(&self) -> bool {
        self.finding
            .as_ref()
            .is_some_and(|name| name.starts_with("change-"))
    }
}

impl fmt::Display for SearchSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            inputs,
            screens,
            findings,
            unconfirmed,
            ..
        } = self;
        write!(f, "inputs={inputs} screens={screens} ")?;
        match self.comparison {
            None => write!(f, "findings={findings} unconfirmed={unconfirmed}"),
            Some(ComparisonSummary {
                changes,
                old_findings,
                unsteady,
            }) => write!(
                f,
                "changes={changes} findings={findings} old-findings={old_findings} unsteady={unsteady}"
            ),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            total,
            passed,
            failed,
            cancelled,
            not_run,
            skipped,
        } = self;
        write!(
            f,
            "total={total} passed={passed} failed={failed} cancelled={cancelled} not-run={not_run}"
        )?;
        skipped
            .iter()
            .filter(|skipped| **skipped > 0)
            .try_for_each(|skipped| write!(f, " skipped={skipped}"))
    }
}
