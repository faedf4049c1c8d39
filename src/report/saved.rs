//! Reading and merging reports that an earlier run wrote. Nothing in them is trusted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Attachment, Details, EvidenceFile, MAX_REPORT_BYTES, Suite};
use crate::files::{self, paths};
use crate::results::{ADDED_LATER, Report, SpecResult, Summary};
use crate::spec::LATEST_VERSION;
use crate::suite::EVIDENCE_SUFFIXES;

const MAX_EVIDENCE_BYTES: u64 = 16 << 20;
/// Kept in memory of each file, and of all files together.
const MAX_KEPT_BYTES: usize = 512 << 10;
const MAX_TOTAL_KEPT_BYTES: usize = 256 << 20;

/// The names in `result` that only some report versions have.
fn versioned_names(result: &SpecResult) -> impl Iterator<Item = String> {
    let failures =
        result.failure.iter().chain(result.other_failures()).chain(result.steps.iter().flat_map(|step| &step.failure));
    let names = failures
        .map(|failure| failure.category.to_string())
        .chain(result.steps.iter().map(|step| step.action.to_string()));
    names.chain([result.status.to_string()]).chain(result.workspace.as_ref().map(|_| "workspace".into()))
}

pub fn parse(text: &str) -> Result<Report, String> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        report_version: u64,
    }
    let Versioned { report_version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if !(1..=LATEST_VERSION.into()).contains(&report_version) {
        return Err(format!("it has version {report_version}, and this playtestr reads 1 to {LATEST_VERSION}"));
    }
    let mut report: Report = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if report.report_version >= 3 {
        report.summary.skipped.get_or_insert(0);
    }
    if report.summary != Summary::of(&report.results, report.report_version) {
        return Err("its summary does not agree with its results".into());
    }
    for result in &report.results {
        let is_too_new =
            |name: &String| ADDED_LATER.iter().any(|(later, since)| later == name && *since > report.report_version);
        if let Some(name) = versioned_names(result).find(is_too_new) {
            return Err(format!("\"{name}\" does not exist in report version {report_version}"));
        } else if result.status == crate::results::Status::Passed && result.failure.is_some() {
            return Err(format!("{} is marked as passed but has a failure", result.spec_path));
        }
    }
    Ok(report)
}

/// One input keeps its order; several are sorted by spec path. The error names the file and the cause.
pub fn merge(inputs: &[PathBuf]) -> Result<Report, String> {
    let mut merged: Option<Report> = None;
    let mut first_seen_in = HashMap::new();
    for input in inputs {
        let shown = paths::display(input);
        let report =
            files::read_text(input, MAX_REPORT_BYTES).map_err(|error| format!("cannot read {shown}: {error}"))?;
        let report = parse(&report).map_err(|cause| format!("{shown} is not a valid playtestr report: {cause}"))?;
        for result in &report.results {
            if let Some(earlier) = first_seen_in.insert(paths::tidy(Path::new(&result.spec_path)), shown.clone()) {
                return Err(format!("{} is in both {earlier} and {shown}; give each shard once", result.spec_path));
            }
        }
        let Some(merged) = &mut merged else {
            merged = Some(report);
            continue;
        };
        merged.report_version = merged.report_version.max(report.report_version);
        let fields = [&mut merged.runner_version, &mut merged.os, &mut merged.arch];
        for (field, other) in fields.into_iter().zip([report.runner_version, report.os, report.arch]) {
            if *field != other {
                *field = "mixed".into();
            }
        }
        merged.results.extend(report.results);
        merged.results.sort_by(|a, b| a.spec_path.cmp(&b.spec_path));
        merged.summary = Summary::of(&merged.results, merged.report_version);
    }
    merged.ok_or_else(|| "no report was given".into())
}

/// A trace has no field in the report; it lies beside the screen.
pub fn evidence_paths(result: &SpecResult) -> [Option<String>; 3] {
    let [screen_suffix, _, trace_suffix] = EVIDENCE_SUFFIXES;
    let screen = result.evidence.screen_path.clone();
    let trace = screen
        .as_ref()
        .and_then(|screen| screen.strip_suffix(screen_suffix))
        .map(|stem| format!("{stem}{trace_suffix}"));
    [screen, result.evidence.diff_path.clone(), trace]
}

pub fn with_evidence(report: Report, root: &Path) -> Suite {
    let real_root = paths::resolve(root);
    let spellings = [std::path::absolute(root).unwrap_or_else(|_| real_root.clone()), real_root.clone()];
    let locate = |path: &str| {
        let path = std::path::absolute(path).ok()?;
        let relative = spellings.iter().find_map(|root| path.strip_prefix(root).ok())?;
        Some(EvidenceFile { root: real_root.clone(), relative: relative.into() })
    };
    let mut room = MAX_TOTAL_KEPT_BYTES;
    let mut attach = |path: Option<String>| {
        let Some(path) = path else { return Attachment::None };
        let cause = match locate(&path).filter(|_| room > 0).map(|file| file.read(MAX_EVIDENCE_BYTES)) {
            Some(Ok(text)) => {
                let text = crate::text::shorten(&text, MAX_KEPT_BYTES);
                room = room.saturating_sub(text.len());
                return Attachment::Text(text);
            }
            Some(Err(error)) => error.to_string(),
            None if room == 0 => "too much evidence has been read already".into(),
            None => "it is outside the evidence root".into(),
        };
        Attachment::Missing(format!("{path}: {cause}"))
    };
    let details = report.results.iter().map(|result| {
        let [screen, diff, trace] = evidence_paths(result);
        Details {
            screen: attach(screen),
            diff: attach(diff),
            trace: trace.as_deref().and_then(locate),
            ..Details::default()
        }
    });
    Suite { details: details.collect(), report }
}
