//! Reading and merging reports that an earlier run wrote. Nothing in them is trusted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Attachment, Details, EvidenceFile, MAX_REPORT_BYTES, Period, Suite, details_file};
use crate::files::{self, paths};
use crate::results::{Report, ReportVersion, SpecResult, Status, Summary};
use crate::run::Log;
use crate::suite::EVIDENCE_SUFFIXES;

const MAX_EVIDENCE_BYTES: u64 = 16 << 20;
/// Kept in memory of each file, and of all files together.
const MAX_KEPT_BYTES: usize = 512 << 10;
const MAX_TOTAL_KEPT_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum InvalidReport {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it has version {0}, and this playtestr reads 1 to {latest}", latest = ReportVersion::LATEST.0)]
    UnknownVersion(u64),
    #[error("unknown field {0}")]
    UnknownField(String),
    #[error("its summary does not agree with its results")]
    WrongSummary,
    #[error("\"{name}\" does not exist in report version {}", version.0)]
    TooNew {
        name: String,
        version: ReportVersion,
    },
    #[error("{0} is marked as passed but has a failure")]
    PassWithFailure(String),
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0} is not a valid playtestr report: {1}")]
    Invalid(String, InvalidReport),
    #[error("{spec} is in both {first} and {second}; give each shard once")]
    RepeatedSpec {
        spec: String,
        first: String,
        second: String,
    },
    #[error("no report was given")]
    NoInput,
}

/// The names in `result` that only some report versions have.
fn versioned_names(result: &SpecResult) -> impl Iterator<Item = String> {
    let steps = || result.all_steps().map(|(_, step)| step);
    let failures = result
        .failure
        .iter()
        .chain(result.other_failures())
        .chain(steps().flat_map(|step| &step.failure));
    let fields = [
        ("workspace", result.workspace.is_some()),
        ("setup", !result.setup.is_empty()),
        ("teardown", !result.teardown.is_empty()),
        ("finding", result.finding.is_some()),
        ("search_seed", result.search_seed.is_some()),
        ("output_path", result.evidence.output_path.is_some()),
    ];
    let fields = fields
        .into_iter()
        .filter(|(_, is_there)| *is_there)
        .map(|(name, _)| name.to_string());
    let categories = failures.map(|failure| failure.category.to_string());
    categories
        .chain(steps().map(|step| step.action.to_string()))
        .chain([result.status.to_string()])
        .chain(fields)
}

pub fn parse(text: &str) -> Result<Report, InvalidReport> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        report_version: u64,
    }
    let Versioned { report_version } = serde_json::from_str(text)?;
    if !(1..=ReportVersion::LATEST.0.into()).contains(&report_version) {
        return Err(InvalidReport::UnknownVersion(report_version));
    }
    let mut unknown_field = None;
    let note_unknown =
        |path: serde_ignored::Path| _ = unknown_field.get_or_insert_with(|| path.to_string());
    let mut report: Report =
        serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(text), note_unknown)?;
    let version = report.report_version;
    if let Some(path) = unknown_field
        && !version.is_open()
    {
        return Err(InvalidReport::UnknownField(path));
    }
    if !report.searches.is_empty() && !version.has("searches") {
        return Err(InvalidReport::TooNew {
            name: "searches".into(),
            version,
        });
    }
    if version.has("skipped") {
        report.summary.skipped.get_or_insert(0);
    }
    if report.summary != Summary::of(&report.results, version) {
        return Err(InvalidReport::WrongSummary);
    }
    for result in &report.results {
        if let Some(name) = versioned_names(result).find(|name| !version.has(name)) {
            return Err(InvalidReport::TooNew { name, version });
        } else if result.status == Status::Passed && result.failure.is_some() {
            return Err(InvalidReport::PassWithFailure(result.spec_path.clone()));
        }
    }
    Ok(report)
}

/// One input keeps its order; several are sorted by spec path.
pub fn merge(inputs: &[PathBuf]) -> Result<Report, MergeError> {
    let mut merged: Option<Report> = None;
    let mut first_seen_in = HashMap::new();
    let mut findings = std::collections::HashSet::new();
    for input in inputs {
        let shown = paths::display(input);
        let text = files::read_text(input, MAX_REPORT_BYTES)
            .map_err(|error| MergeError::Unreadable(shown.clone(), error))?;
        let mut report = parse(&text).map_err(|error| MergeError::Invalid(shown.clone(), error))?;
        // Searches with other seeds come upon the same bugs.
        report.results.retain(|result| {
            result
                .finding
                .as_ref()
                .is_none_or(|finding| findings.insert(finding.clone()))
        });
        report.summary = Summary::of(&report.results, report.report_version);
        for result in report.results.iter().filter(|result| result.is_of_a_spec()) {
            if let Some(first) =
                first_seen_in.insert(paths::tidy(Path::new(&result.spec_path)), shown.clone())
            {
                return Err(MergeError::RepeatedSpec {
                    spec: result.spec_path.clone(),
                    first,
                    second: shown,
                });
            }
        }
        let Some(merged) = &mut merged else {
            merged = Some(report);
            continue;
        };
        merged.report_version = merged.report_version.max(report.report_version);
        let fields = [&mut merged.runner_version, &mut merged.os, &mut merged.arch];
        for (field, other) in
            fields
                .into_iter()
                .zip([report.runner_version, report.os, report.arch])
        {
            if *field != other {
                *field = "mixed".into();
            }
        }
        merged.searches.extend(report.searches);
        merged.results.extend(report.results);
        merged.results.sort_by(|a, b| a.spec_path.cmp(&b.spec_path));
        merged.summary = Summary::of(&merged.results, merged.report_version);
    }
    merged.ok_or(MergeError::NoInput)
}

/// A trace has no field in the report; it lies beside the screen.
pub fn evidence_paths(result: &SpecResult) -> [Option<String>; 4] {
    let [screen_suffix, _, trace_suffix, _] = EVIDENCE_SUFFIXES;
    let screen = result.evidence.screen_path.clone();
    let trace = screen
        .as_ref()
        .and_then(|screen| screen.strip_suffix(screen_suffix))
        .map(|stem| format!("{stem}{trace_suffix}"));
    [
        screen,
        result.evidence.diff_path.clone(),
        trace,
        result.evidence.output_path.clone(),
    ]
}

pub fn with_evidence(report: Report, root: &Path) -> Suite {
    let real_root = paths::resolve(root);
    let spellings = [
        std::path::absolute(root).unwrap_or_else(|_| real_root.clone()),
        real_root.clone(),
    ];
    let locate = |shown: &str| {
        let path = std::path::absolute(shown).ok()?;
        let relative = spellings
            .iter()
            .find_map(|root| path.strip_prefix(root).ok())?;
        Some(EvidenceFile {
            root: real_root.clone(),
            relative: relative.into(),
            shown: shown.into(),
        })
    };
    let mut room = MAX_TOTAL_KEPT_BYTES;
    let mut attach = |path: Option<String>| {
        let Some(path) = path else {
            return Attachment::None;
        };
        if room == 0 {
            return Attachment::Missing(format!("{path}: too much evidence has been read already"));
        }
        let cause = match locate(&path).map(|file| file.read(MAX_EVIDENCE_BYTES)) {
            Some(Ok(text)) => {
                let text = crate::text::shorten(&text, MAX_KEPT_BYTES);
                room = room.saturating_sub(text.len());
                return Attachment::Text(text);
            }
            Some(Err(error)) => error.to_string(),
            None => "it is outside the evidence root".into(),
        };
        Attachment::Missing(format!("{path}: {cause}"))
    };
    let (mut entries, exploration) = details_file::read_all(&real_root, &report.searches);
    let mut period: Option<Period> = None;
    let details = report.results.iter().map(|result| {
        let [screen, diff, trace, output] = evidence_paths(result);
        let entry = entries.remove(&details_file::digest(result));
        if let Some(own) = entry.as_ref().and_then(|entry| entry.period) {
            let all = period.get_or_insert(own);
            *all = Period {
                start: all.start.min(own.start),
                end: all.end.max(own.end),
            };
        }
        let mut details = entry.map(|entry| entry.details).unwrap_or_default();
        if details.logs.is_empty()
            && let Attachment::Text(text) = attach(output)
        {
            details.logs.push(Log {
                title: "commands and services".into(),
                text,
                may_explain_failure: true,
            });
        }
        let trace = details
            .trace
            .take()
            .or_else(|| trace.as_deref().and_then(locate));
        Details {
            screen: attach(screen),
            diff: attach(diff),
            trace,
            ..details
        }
    });
    Suite {
        details: details.collect(),
        exploration,
        period,
        report,
    }
}
