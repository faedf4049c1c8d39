//! Results as console text, JSON, JUnit, Markdown, HTML and GitHub output. Each is a view of one [`Suite`].
//!
//! A suite has a [`Case`] for each spec: its result, and the [`Details`] that a JSON report may not hold. A
//! [`Collector`] builds it during a run, and `saved` from earlier reports. A [`Format`] writes it to a file.

mod collector;
pub mod console;
pub mod details_file;
mod exploration;
pub mod github;
mod html;
mod junit;
mod markdown;
pub mod saved;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{self, WriteError, paths};
use crate::results::{Report, ReportVersion, SpecResult, Summary};
use crate::run::{Log, StepDiff, StepWarning};
use crate::spec::Location;
use crate::suite::{Finished, Runs, Selected};
use crate::{host, text};
pub use collector::Collector;
pub use exploration::{Aside, Beside, Exploration, Reached, Stop, Story, keep_command, when_on};

pub const MAX_REPORT_BYTES: u64 = 8_000_000;

#[derive(Clone, Debug, Default)]
pub enum Attachment {
    #[default]
    None,
    /// The report names it, but it could not be read, for this reason.
    Missing(String),
    Text(String),
}

impl From<Option<String>> for Attachment {
    fn from(text: Option<String>) -> Self {
        text.map_or(Self::None, Self::Text)
    }
}

/// A file that is read only through no link below `root`.
pub struct EvidenceFile {
    root: PathBuf,
    relative: PathBuf,
    shown: String,
}

impl EvidenceFile {
    /// A file that this run has just written.
    fn own(path: &Path) -> Option<Self> {
        Some(Self {
            root: paths::resolve(paths::parent(path)),
            relative: path.file_name()?.into(),
            shown: paths::display(path),
        })
    }
    fn read(&self, limit: u64) -> io::Result<String> {
        files::decode(files::read_opened(
            files::open_beneath(&self.root, &self.relative)?,
            limit,
        )?)
    }
}

/// What is known of a result beyond the report. The skipped fields have evidence files of their own.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// Of the failure.
    pub location: Option<Location>,
    /// Those of `setup` first.
    pub steps: Vec<StepDetails>,
    #[serde(skip)]
    pub step_screens: Vec<String>,
    pub logs: Vec<Log>,
    pub hints: Vec<String>,
    pub warnings: Vec<StepWarning>,
    pub needs_update: bool,
    pub baselines_written: Vec<String>,
    #[serde(skip)]
    pub written_diffs: Vec<String>,
    pub runs: Runs,
    pub has_secrets: bool,
    pub later_diffs: Vec<StepDiff>,
    /// Of a finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub story: Option<Story>,
    #[serde(skip)]
    pub screen: Attachment,
    #[serde(skip)]
    pub diff: Attachment,
    #[serde(skip)]
    pub trace: Option<EvidenceFile>,
}

/// In milliseconds since 1970.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Period {
    pub start: i64,
    pub end: i64,
}

#[derive(Serialize, Deserialize)]
pub struct StepDetails {
    pub label: String,
    pub location: Location,
    /// If the spec has several, and the label does not name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terminal: Option<String>,
    /// Where it stands in each definition that it came through.
    pub definitions: Vec<Location>,
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub result: &'a SpecResult,
    pub details: &'a Details,
}

impl Details {
    pub fn of_run(selected: &Selected, finished: Finished) -> (SpecResult, Self) {
        let Finished {
            result,
            explanation,
            trace_path,
            baselines_written,
            written_diffs,
            runs,
            ..
        } = finished;
        let opens_terminals = result
            .steps
            .iter()
            .any(|step| step.action == crate::spec::ActionKind::Open);
        let describe = |step: &crate::spec::Step| StepDetails {
            terminal: (opens_terminals && step.on.is_none() && step.action.takes_on())
                .then(|| crate::spec::MAIN.into()),
            label: step.to_string(),
            location: step.location.clone(),
            definitions: step.definitions.clone(),
        };
        let steps: Vec<_> = selected
            .spec
            .iter()
            .flat_map(|spec| spec.all_steps())
            .map(describe)
            .collect();
        let of_step = result
            .first_failed_index()
            .and_then(|index| steps.get(index))
            .map(|step| step.location.clone());
        let of_error = selected
            .spec
            .as_ref()
            .err()
            .map(|error| error.location.clone());
        let details = Self {
            location: of_error.or(explanation.cause_location).or(of_step),
            steps,
            step_screens: explanation.step_screens,
            logs: explanation.logs,
            has_secrets: selected
                .spec
                .as_ref()
                .is_ok_and(|spec| spec.secret_names().next().is_some()),
            later_diffs: explanation.later_diffs,
            story: None,
            baselines_written,
            written_diffs,
            runs,
            hints: explanation.hints,
            warnings: explanation.warnings,
            needs_update: explanation.needs_update,
            screen: explanation.screen.into(),
            diff: explanation.diff.into(),
            trace: trace_path.as_deref().and_then(EvidenceFile::own),
        };
        (result, details)
    }
}

impl Case<'_> {
    /// A finding's says what it is.
    pub fn title(&self) -> &str {
        self.details
            .story
            .as_ref()
            .map_or(&self.result.name, |story| &story.title)
    }

    /// `index` counts through `setup` and `steps`.
    pub fn step_label(&self, index: usize, step: &crate::results::StepResult) -> String {
        self.details
            .steps
            .get(index)
            .map_or_else(|| step.action.to_string(), |known| known.label.clone())
    }

    pub fn has_several_screens(&self) -> bool {
        let has_opened =
            |step: &crate::results::StepResult| step.action == crate::spec::ActionKind::Open;
        let is_joined = matches!(&self.details.screen, Attachment::Text(text) if !crate::run::terminal_screens(text).is_empty());
        is_joined && self.result.steps.iter().any(has_opened)
    }

    /// `step 4: expect "Saved"`.
    pub fn failed_step(&self) -> Option<String> {
        let (number, step) = self.result.failed_step()?;
        Some(format!(
            "{number}: {}",
            self.step_label(self.result.first_failed_index()?, step)
        ))
    }

    pub fn failed_step_details(&self) -> Option<&StepDetails> {
        self.details.steps.get(self.result.first_failed_index()?)
    }

    /// `in the definition at base.json:9`, for each that the failed step came through.
    pub fn definitions(&self) -> Vec<String> {
        let definitions = self
            .failed_step_details()
            .into_iter()
            .flat_map(|step| &step.definitions);
        definitions
            .map(|location| format!("in the definition at {location}"))
            .collect()
    }

    /// `1 of 5 runs failed`, under `--repeat`.
    pub fn repeats(&self) -> Option<String> {
        match self.details.runs {
            Runs { ended: 0 | 1, .. } => None,
            Runs { ended, failed: 0 } => Some(format!("{ended} runs")),
            Runs { ended, failed } => Some(format!("{failed} of {ended} runs failed")),
        }
    }

    pub fn logs_that_may_explain(&self) -> impl Iterator<Item = &Log> {
        self.details
            .logs
            .iter()
            .filter(|log| log.may_explain_failure)
    }

    /// `tests/menu.json:12`.
    pub fn location(&self) -> String {
        self.details
            .location
            .as_ref()
            .map_or_else(|| self.result.spec_path.clone(), ToString::to_string)
    }

    /// The primary failure, then those beside it, as `category: message`.
    pub fn failures(&self) -> Vec<String> {
        let all = self
            .result
            .failure
            .iter()
            .chain(self.result.other_failures());
        all.map(|failure| format!("{}: {}", failure.category, failure.message))
            .collect()
    }

    /// For a failure that a new baseline or a new text may mend.
    pub fn review_command(&self) -> Option<String> {
        let is_mismatch = self.details.needs_update
            || self.result.category() == Some(crate::results::Category::SnapshotMismatch);
        let has_near_match = self
            .details
            .hints
            .iter()
            .any(|hint| hint.contains("has a near match"));
        let failed_action = self.result.failed_step().map(|(_, step)| step.action);
        let is_unmet_expect = self.result.finding.is_none()
            && failed_action == Some(crate::spec::ActionKind::Expect)
            && self.result.category() == Some(crate::results::Category::AssertionTimeout);
        (is_mismatch || has_near_match || is_unmet_expect)
            .then(|| format!("playtestr review {}", self.path_in_command()))
    }

    /// For a failure at a step, which can be looked at in the running program.
    pub fn try_command(&self) -> Option<String> {
        let (number, _) = self.result.failed_step()?;
        let is_denied_warning =
            self.result.category() == Some(crate::results::Category::InvalidSpec);
        (matches!(number, crate::spec::StepNumber::Step(_)) && !is_denied_warning)
            .then(|| format!("playtestr try --from {}", self.path_in_command()))
    }

    fn path_in_command(&self) -> String {
        let path = &self.result.spec_path;
        let prefix = if path.starts_with('-') { "./" } else { "" };
        text::shell_word(&format!("{prefix}{path}"))
    }

    pub fn command(&self) -> String {
        // Only a denied warning makes a spec invalid at one of its steps.
        let failure = self
            .result
            .failed_step()
            .and_then(|(_, step)| step.failure.as_ref());
        let was_denied = failure
            .is_some_and(|failure| failure.category == crate::results::Category::InvalidSpec);
        let strict = if was_denied { "--deny-warnings " } else { "" };
        format!("playtestr test {strict}{}", self.path_in_command())
    }
}

pub struct Suite {
    pub report: Report,
    /// One for each result.
    pub details: Vec<Details>,
    /// From the first launch to the last result, if that is known.
    pub period: Option<Period>,
    /// Of the report's searches, if it has any.
    pub exploration: Exploration,
}

impl Suite {
    pub fn new(
        report_version: ReportVersion,
        results: Vec<SpecResult>,
        details: Vec<Details>,
    ) -> Self {
        let report = Report {
            report_version,
            runner_version: host::VERSION.into(),
            os: host::os().into(),
            arch: host::arch().into(),
            summary: Summary::of(&results, report_version),
            searches: Vec::new(),
            results,
        };
        Self {
            report,
            details,
            period: None,
            exploration: Exploration::default(),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.report
            .results
            .iter()
            .zip(&self.details)
            .map(|(result, details)| Case { result, details })
    }

    pub fn failures(&self) -> impl Iterator<Item = Case<'_>> {
        self.cases().filter(|case| case.result.is_red())
    }

    /// `2 of 5 specs failed`.
    pub fn headline(&self) -> String {
        if let Some(headline) = self.exploration.headline(&self.report) {
            return headline;
        }
        let Summary {
            total,
            passed,
            failed,
            cancelled,
            not_run,
            ..
        } = self.report.summary;
        let specs = text::counted(total, "spec");
        match (failed, cancelled + not_run) {
            (1.., _) => format!("{failed} of {specs} failed"),
            (0, 1..) => format!("Cancelled after {passed} of {specs} passed"),
            (0, 0) if passed == total => format!("{specs} passed"),
            (0, 0) => format!("{passed} of {specs} passed, {} skipped", total - passed),
        }
    }
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    Html,
    Junit,
    Markdown,
    Json,
}

impl Format {
    pub fn render(self, suite: &Suite) -> io::Result<String> {
        match self {
            Self::Html => Ok(html::render(suite)),
            Self::Junit => junit::render(&suite.report),
            Self::Markdown => Ok(markdown::render(suite, markdown::MAX_BYTES)),
            Self::Json => match serde_json::to_string_pretty(&suite.report)? + "\n" {
                json if json.len() as u64 <= MAX_REPORT_BYTES => Ok(json),
                _ => Err(io::Error::other(format!(
                    "a report may have at most {} bytes",
                    text::thousands(MAX_REPORT_BYTES)
                ))),
            },
        }
    }

    pub fn write(self, suite: &Suite, path: &Path) -> Result<(), WriteError> {
        let text = self
            .render(suite)
            .map_err(|error| WriteError::new(path, error))?;
        files::write_own(path, files::Kind::Report, &text)
    }
}

/// `12 ms`, `3.4 s`.
pub fn duration(milliseconds: u64) -> String {
    if milliseconds < 1_000 {
        format!("{milliseconds} ms")
    } else {
        format!("{:.1} s", milliseconds as f64 / 1e3)
    }
}
