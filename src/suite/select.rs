//! From the paths on the command line to an ordered list of specs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::WalkDir;

use super::Bases;
use super::{Selected, SuiteError};
use crate::files::{self, paths};

const MAX_VISITED_ENTRIES: usize = 10_000;
const MAX_SPECS: usize = 1_000;
const MAX_OLDER_STEPS: usize = 10_000;
const MAX_STEPS: usize = 50_000;
/// The specs of all shards are read before one is taken. Together they may be this many times the limits.
const MAX_SHARDS_READ: usize = 16;
const SKIPPED_DIRECTORIES: [&str; 5] =
    [".git", ".cache", ".playtestr", "artifacts", "node_modules"];

pub struct Selection {
    pub specs: Vec<Selected>,
    /// Files that a search came upon, and that someone may have expected to run.
    pub left_out: Vec<(String, LeftOut)>,
}

#[derive(Clone, Copy, thiserror::Error, Debug, PartialEq)]
pub enum LeftOut {
    #[error("has no steps, so it is a base")]
    Base,
    #[error("is data in a fixture, not a spec")]
    FixtureData,
    #[error("is a baseline, not a spec")]
    Baseline,
    #[error("does not end in lowercase .json")]
    UppercaseExtension,
    #[error("does not end in .json, although a spec may have comments under that name")]
    OtherExtension,
}

struct Candidate {
    path: PathBuf,
    named_explicitly: bool,
}

fn too_many(limit: usize, what: &'static str) -> SuiteError {
    SuiteError::TooMany { limit, what }
}

fn unreadable(path: &Path, cause: impl ToString) -> SuiteError {
    SuiteError::Unselectable {
        path: paths::display(path),
        cause: cause.to_string(),
    }
}

fn why_misnamed(path: &Path) -> LeftOut {
    let is_json = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if is_json {
        LeftOut::UppercaseExtension
    } else {
        LeftOut::OtherExtension
    }
}

#[derive(Default)]
struct Totals {
    specs: usize,
    older_steps: usize,
    steps: usize,
}

impl Totals {
    /// Fails beyond `shards` times the limits.
    fn add(&mut self, selected: &Selected, shards: usize) -> Result<(), SuiteError> {
        let steps = selected
            .spec
            .as_ref()
            .map_or(0, |spec| spec.all_steps().count());
        self.specs += 1;
        if !selected.version().is_classic() {
            self.steps += steps;
        } else {
            self.older_steps += steps;
        }
        let limits = [
            (self.specs, MAX_SPECS, "specs"),
            (
                self.older_steps,
                MAX_OLDER_STEPS,
                "steps in specs of versions 1 and 2",
            ),
            (self.steps, MAX_STEPS, "steps"),
        ];
        match limits
            .into_iter()
            .find(|(total, limit, _)| *total > limit * shards)
        {
            Some((_, limit, what)) => Err(too_many(limit * shards, what)),
            None => Ok(()),
        }
    }
}

/// Directory search does not enter the `excluded` directories.
pub fn select(
    roots: &[PathBuf],
    excluded: &[&Path],
    shard: Option<Shard>,
) -> Result<Selection, SuiteError> {
    let excluded: Vec<_> = excluded
        .iter()
        .map(|directory| paths::comparable(directory))
        .collect();
    let mut candidates = Vec::new();
    let mut searched = HashSet::new();
    let mut visited = 0;
    let mut misnamed = Vec::new();
    for root in roots {
        if root.as_os_str().is_empty() {
            return Err(SuiteError::EmptyPath);
        }
        let root = paths::tidy(root);
        let metadata = fs::symlink_metadata(&root).map_err(|error| unreadable(&root, error))?;
        if metadata.is_symlink() {
            return Err(unreadable(
                &root,
                "it is a symbolic link; pass the path that it points to",
            ));
        } else if metadata.is_file() {
            files::open_without_blocking(&root).map_err(|error| unreadable(&root, error))?;
            candidates.push(Candidate {
                path: root,
                named_explicitly: true,
            });
        } else if !metadata.is_dir() {
            return Err(unreadable(&root, "it is not a regular file or a directory"));
        } else if searched.insert(paths::comparable(&root)) {
            let (found, others): (Vec<_>, Vec<_>) = search(&root, &excluded, &mut visited)?
                .into_iter()
                .partition(|path| paths::display(path).ends_with(".json"));
            misnamed.extend(
                others
                    .iter()
                    .map(|path| (paths::display(path), why_misnamed(path))),
            );
            candidates.extend(found.into_iter().map(|path| Candidate {
                path,
                named_explicitly: false,
            }));
        }
    }
    let mut selection = load(
        candidates,
        shard.map_or(1, |shard| shard.count.min(MAX_SHARDS_READ)),
    )?;
    let mut totals = Totals::default();
    for (index, selected) in selection.specs.iter().enumerate() {
        if shard.is_none_or(|shard| shard.has(index)) {
            totals.add(selected, 1)?;
        }
    }
    selection.left_out.append(&mut misnamed);
    Ok(selection)
}

/// Whether searching `roots` would find the existing `file`.
pub fn would_select(roots: &[PathBuf], excluded: &[&Path], file: &Path) -> bool {
    let file = paths::comparable(file);
    let is_reached = |below: &Path| {
        !below
            .iter()
            .any(|name| SKIPPED_DIRECTORIES.iter().any(|skipped| name == *skipped))
    };
    file.extension()
        .is_some_and(|extension| extension == "json")
        && !excluded
            .iter()
            .any(|directory| file.starts_with(paths::comparable(directory)))
        && roots.iter().any(|root| {
            file.strip_prefix(paths::comparable(root))
                .is_ok_and(is_reached)
        })
}

fn search(
    root: &Path,
    excluded: &[PathBuf],
    visited: &mut usize,
) -> Result<Vec<PathBuf>, SuiteError> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| {
            unreadable(
                error.path().unwrap_or(root),
                error
                    .io_error()
                    .map(ToString::to_string)
                    .unwrap_or_default(),
            )
        })?;
        *visited += 1;
        if *visited > MAX_VISITED_ENTRIES {
            return Err(too_many(MAX_VISITED_ENTRIES, "visited entries"));
        }
        let name = entry.file_name().to_string_lossy();
        let looks_like_spec = [".json", ".jsonc", ".json5"]
            .iter()
            .any(|end| name.to_ascii_lowercase().ends_with(end));
        if entry.file_type().is_file() && looks_like_spec {
            found.push(paths::tidy(entry.path()));
        } else if entry.file_type().is_dir()
            && (SKIPPED_DIRECTORIES.contains(&paths::host_case(&name).as_str())
                || (!excluded.is_empty() && excluded.contains(&paths::comparable(entry.path()))))
        {
            walk.skip_current_dir();
        }
    }
    found.sort_by_cached_key(|path| paths::display(path));
    Ok(found)
}

fn load(candidates: Vec<Candidate>, shards: usize) -> Result<Selection, SuiteError> {
    let mut seen = HashSet::new();
    let mut loaded = Vec::new();
    let explicit: HashSet<_> = candidates
        .iter()
        .filter(|c| c.named_explicitly)
        .map(|c| c.path.clone())
        .collect();
    let mut totals = Totals::default();
    let mut bases = Bases::default();
    for Candidate { path, .. } in candidates {
        let id = fs::metadata(&path).and_then(|metadata| files::file_id(&path, &metadata));
        if !seen.insert(id.map_err(|error| unreadable(&path, error))?) {
            continue;
        }
        let selected = Selected::load_with(&path, &mut bases);
        let may_be_data =
            !selected.declared.has_steps && selected.spec.is_err() && !explicit.contains(&path);
        if !may_be_data {
            totals.add(&selected, shards)?;
        }
        loaded.push((selected, may_be_data));
    }

    let fixtures: HashSet<_> = loaded
        .iter()
        .filter_map(|(selected, _)| selected.fixture())
        .collect();
    let fixtures: HashSet<_> = fixtures
        .iter()
        .map(|fixture| paths::comparable(fixture))
        .collect();
    let in_fixture = |path: &Path| {
        paths::comparable(path)
            .ancestors()
            .skip(1)
            .any(|parent| fixtures.contains(parent))
    };
    let is_json = |name: &String| name.ends_with(".json");
    let with_json_baselines = loaded
        .iter()
        .filter(|(selected, _)| selected.declared.baseline_names.iter().any(is_json));
    let baselines = with_json_baselines.flat_map(|(selected, _)| selected.baseline_places());
    let baselines: HashSet<_> = baselines.map(|path| paths::comparable(&path)).collect();
    let mut selection = Selection {
        specs: Vec::new(),
        left_out: Vec::new(),
    };
    for (selected, may_be_data) in loaded {
        let is_baseline =
            !baselines.is_empty() && baselines.contains(&paths::comparable(&selected.path));
        if is_baseline && !explicit.contains(&selected.path) {
            selection.left_out.push((selected.shown, LeftOut::Baseline));
        } else if may_be_data && in_fixture(&selected.path) {
            selection
                .left_out
                .push((selected.shown, LeftOut::FixtureData));
        } else if may_be_data && selected.is_base {
            selection.left_out.push((selected.shown, LeftOut::Base));
        } else if selected.path.to_str().is_none() {
            return Err(unreadable(
                &selected.path,
                "its path is not UTF-8, so no report could name it; rename it",
            ));
        } else {
            selection.specs.push(selected);
        }
    }
    Ok(selection)
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    index: usize,
    count: usize,
}

impl Shard {
    fn has(self, index: usize) -> bool {
        index % self.count == self.index - 1
    }

    /// Deals the specs out in turn, so that sizes differ by at most one and slow neighbours are spread.
    pub fn take(self, specs: Vec<Selected>) -> Vec<Selected> {
        specs
            .into_iter()
            .skip(self.index - 1)
            .step_by(self.count)
            .collect()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("use I/N with I from 1 to N, such as 2/4")]
pub struct ShardError;

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let (index, count) = text.split_once('/').ok_or(ShardError)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(ShardError),
        }
    }
}

#[test]
fn a_shard_takes_every_nth_spec() {
    let specs = (1..=5)
        .map(|n| Selected::from_text(Path::new(&n.to_string()), String::new()))
        .collect();
    let taken = "2/3".parse::<Shard>().unwrap().take(specs);
    assert_eq!(
        taken
            .iter()
            .map(|selected| selected.shown.as_str())
            .collect::<Vec<_>>(),
        ["2", "5"]
    );
    assert!(
        ["0/3", "4/3", "1", "a/b"]
            .iter()
            .all(|text| text.parse::<Shard>().is_err())
    );
}
