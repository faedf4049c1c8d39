//! The [`Details`] of a run, kept in its artifact directory for the page that is later merged from JSON reports.
//!
//! The file has one [`Entry`] on each line. A report does not name it, so an entry is found by the digest of its result.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Details, EvidenceFile, Exploration, Period, Suite};
use crate::files::{self, WriteError, paths};
use crate::results::{SearchSummary, SpecResult};

const NAME: &str = "details.jsonl";
const MAX_BYTES: u64 = 64 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;
const MAX_DEPTH: usize = 4;
const MAX_VISITED_ENTRIES: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub struct Entry<D> {
    result_digest: String,
    pub period: Option<Period>,
    /// Beside the file.
    trace_name: Option<PathBuf>,
    pub details: D,
}

pub fn digest(result: &SpecResult) -> String {
    crate::text::hex(&Sha256::digest(
        serde_json::to_vec(result).unwrap_or_default(),
    ))
}

/// Searches with several seeds may share a directory, so each has a file of its own. Its first line is this.
#[derive(Serialize, Deserialize)]
struct SearchEntry<E> {
    search: SearchSummary,
    exploration: E,
}

fn name_for(seed: u64) -> String {
    format!("search-{seed}.jsonl")
}

pub fn write(suite: &Suite, run_directory: &Path) -> Result<(), WriteError> {
    files::write_own(
        &run_directory.join(NAME),
        files::Kind::Details,
        &entries(suite),
    )
}

pub fn write_for_search(
    suite: &Suite,
    search: SearchSummary,
    directory: &Path,
) -> Result<(), WriteError> {
    let first = serde_json::to_string(&SearchEntry {
        search,
        exploration: &suite.exploration,
    })
    .unwrap_or_default();
    files::write_own(
        &directory.join(name_for(search.seed)),
        files::Kind::Details,
        &format!("{first}\n{}", entries(suite)),
    )
}

/// Those that would pass the limit are left out, those of failures last.
fn entries(suite: &Suite) -> String {
    let mut text = String::new();
    for case in suite
        .failures()
        .chain(suite.cases().filter(|case| !case.result.is_red()))
    {
        let trace_name = case
            .details
            .trace
            .as_ref()
            .map(|trace| trace.relative.clone());
        let entry = Entry {
            result_digest: digest(case.result),
            period: suite.period,
            trace_name,
            details: case.details,
        };
        let line = serde_json::to_string(&entry).unwrap_or_default() + "\n";
        if (text.len() + line.len()) as u64 <= MAX_BYTES {
            text += &line;
        }
    }
    text
}

pub fn require_replaceable(run_directory: &Path) -> Result<(), WriteError> {
    files::require_replaceable(&run_directory.join(NAME), files::Kind::Details)
}

/// By digest. What cannot be read is left out, and the page then says less.
pub fn read_all(
    root: &Path,
    searches: &[SearchSummary],
) -> (HashMap<String, Entry<Details>>, Exploration) {
    let names: Vec<_> = searches
        .iter()
        .map(|search| name_for(search.seed))
        .chain([NAME.into()])
        .collect();
    let mut exploration = Exploration::default();
    let walk = walkdir::WalkDir::new(root)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name()
        .into_iter();
    let walk = walk
        .filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    let found = walk
        .flatten()
        .take(MAX_VISITED_ENTRIES)
        .filter(|entry| names.iter().any(|name| entry.file_name() == name.as_str()));
    let evidence = |path: &Path| {
        Some(EvidenceFile {
            root: root.into(),
            relative: path.strip_prefix(root).ok()?.into(),
            shown: paths::display(path),
        })
    };
    let (mut entries, mut bytes) = (HashMap::new(), 0);
    for file in found {
        let Some(Ok(text)) = evidence(file.path()).map(|file| file.read(MAX_BYTES)) else {
            continue;
        };
        bytes += text.len();
        if bytes > MAX_TOTAL_BYTES {
            break;
        }
        let first = text
            .lines()
            .next()
            .and_then(|line| serde_json::from_str::<SearchEntry<Exploration>>(line).ok());
        if let Some(entry) = first.filter(|entry| searches.contains(&entry.search)) {
            exploration.absorb(entry.exploration);
        }
        for mut entry in text
            .lines()
            .filter_map(|line| serde_json::from_str::<Entry<Details>>(line).ok())
        {
            let name = entry.trace_name.as_deref().and_then(Path::file_name);
            entry.details.trace = name.and_then(|name| evidence(&file.path().with_file_name(name)));
            entries.insert(entry.result_digest.clone(), entry);
        }
    }
    (entries, exploration)
}
