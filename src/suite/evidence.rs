//! The files that one result leaves behind: evidence of a failure, and baselines. Only the runner writes them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Runs, Selected};
use crate::files::{self, Kind, Staged, WriteError, paths};
use crate::results::{Category, Failure, SpecResult, Status};
use crate::run::{Explanation, Outcome};
use crate::snapshot::{self, Update};
use crate::text::hex;

/// Screen, diff, trace, and the output of commands and services.
pub const EVIDENCE_SUFFIXES: [&str; 4] = [".actual.txt", ".diff.txt", ".cast", ".output.txt"];
const MAX_READABLE_NAME_BYTES: usize = 120;

pub struct Finished {
    pub result: SpecResult,
    pub explanation: Explanation,
    pub trace_path: Option<PathBuf>,
    pub baselines_written: Vec<String>,
    /// What `--update` has changed in each of them.
    pub written_diffs: Vec<String>,
    /// The baselines of a run whose files are not wanted.
    pub unwritten: Vec<Update>,
    pub runs: Runs,
}

pub struct Outputs {
    pub artifacts_root: Option<PathBuf>,
    pub update_to: Option<PathBuf>,
    run_directory: Option<PathBuf>,
    writes_files: bool,
}

pub fn adjacent_path(spec_path: &Path, suffix: &str) -> PathBuf {
    let mut path = spec_path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// People give these two names to files of their own too.
fn require_own(path: &Path, suffix: &str) -> Result<(), WriteError> {
    match suffix {
        _ if path.is_symlink() => Ok(()),
        ".cast" => files::require_replaceable(path, Kind::Trace),
        ".output.txt" => files::require_replaceable(path, Kind::Output),
        _ => Ok(()),
    }
}

/// Readable, unique, and accepted by upload-artifact, which refuses some signs and skips dotfiles.
fn artifact_name(selected: &Selected) -> String {
    let safe = |c: char| {
        if c.is_alphanumeric() || matches!(c, '.' | '_') {
            c
        } else {
            '-'
        }
    };
    let readable: String = selected.shown.chars().map(safe).collect();
    let start = readable
        .char_indices()
        .map(|(at, _)| at)
        .find(|at| readable.len() - at <= MAX_READABLE_NAME_BYTES);
    let readable = readable[start.unwrap_or(0)..].trim_start_matches(['.', '-']);
    let digest = Sha256::digest(
        paths::resolve(&selected.path)
            .as_os_str()
            .as_encoded_bytes(),
    );
    format!(
        "{}-{}",
        if readable.is_empty() {
            "spec"
        } else {
            readable
        },
        hex(&digest[..6])
    )
}

impl Outputs {
    pub fn new(artifacts_root: Option<PathBuf>, update_to: Option<PathBuf>) -> Self {
        Self {
            artifacts_root,
            update_to,
            run_directory: None,
            writes_files: true,
        }
    }

    pub fn none() -> Self {
        Self {
            writes_files: false,
            ..Self::new(None, None)
        }
    }

    /// Makes this invocation's own directory under the artifact root, if there is one and that is not done yet.
    pub fn open_run_directory(&mut self) -> io::Result<()> {
        if let (Some(root), None) = (&self.artifacts_root, &self.run_directory) {
            let name = format!(
                "{}-{:09}",
                chrono::Utc::now().format("%Y%m%dT%H%M%SZ"),
                fastrand::u32(..1_000_000_000)
            );
            let created = fs::create_dir_all(root).and_then(|()| fs::create_dir(root.join(&name)));
            created.map_err(|error| {
                io::Error::other(format!(
                    "cannot create a directory in {}: {error}",
                    root.display()
                ))
            })?;
            self.run_directory = Some(root.join(name));
        }
        Ok(())
    }

    pub fn run_directory(&self) -> Option<&Path> {
        self.run_directory.as_deref()
    }

    pub fn finish(&mut self, selected: &Selected, outcome: Outcome, runs: Runs) -> Finished {
        let Outcome {
            result,
            explanation,
            updates,
        } = outcome;
        let mut finished = Finished {
            result,
            explanation,
            trace_path: None,
            baselines_written: Vec::new(),
            written_diffs: Vec::new(),
            unwritten: Vec::new(),
            runs,
        };
        if !self.writes_files {
            return Finished {
                unwritten: updates,
                ..finished
            };
        }
        self.write_baselines(updates, &mut finished);
        if !matches!(finished.result.status, Status::NotRun | Status::Skipped) {
            self.write_evidence(selected, &mut finished);
        }
        finished
    }

    fn write_baselines(&self, mut updates: Vec<Update>, finished: &mut Finished) {
        if let Some(root) = &self.update_to {
            let redirected = |update: Update| {
                Some(Update {
                    path: root.join(paths::below_working_directory(&update.path)?),
                    ..update
                })
            };
            updates = updates.into_iter().filter_map(redirected).collect();
        }
        match snapshot::commit(&updates) {
            Ok(()) => {
                finished.baselines_written = updates
                    .iter()
                    .map(|update| paths::display(&update.path))
                    .collect();
                if self.update_to.is_none() {
                    finished.written_diffs =
                        updates.into_iter().map(|update| update.diff).collect();
                }
            }
            Err(error) => {
                let failure = Failure::new(Category::SnapshotUpdateFailure, error.to_string());
                if finished.result.is_red() {
                    finished.result.evidence.failures.push(failure.clone());
                }
                finished.result.fail(failure);
            }
        }
    }

    fn write_evidence(&mut self, selected: &Selected, finished: &mut Finished) {
        let trace = finished.explanation.trace.take();
        let logs = &finished.explanation.logs;
        let output = (!logs.is_empty()).then(|| logs.iter().map(ToString::to_string).collect());
        let contents = [
            &finished.explanation.screen,
            &finished.explanation.diff,
            &trace,
            &output,
        ];
        let mut written = [None, None, None, None];
        for ((suffix, contents), written) in EVIDENCE_SUFFIXES
            .into_iter()
            .zip(contents)
            .zip(&mut written)
        {
            match contents
                .as_ref()
                .map(|contents| self.write(selected, suffix, contents))
            {
                Some(Ok(path)) => *written = Some(path),
                Some(Err(error)) => {
                    finished
                        .result
                        .evidence
                        .failures
                        .push(Failure::new(Category::ArtifactFailure, error.to_string()));
                }
                // What an earlier run left beside the spec would pass for evidence of this one.
                None if self.artifacts_root.is_none() && selected.declared.has_steps => {
                    let path = adjacent_path(&selected.path, suffix);
                    if require_own(&path, suffix).is_ok() {
                        _ = fs::remove_file(path);
                    }
                }
                None => {}
            }
        }
        let [screen, diff, trace, output] = written;
        finished.result.evidence.output_path = output.as_deref().map(paths::display);
        finished.result.evidence.screen_path = screen.as_deref().map(paths::display);
        finished.result.evidence.diff_path = diff.as_deref().map(paths::display);
        finished.trace_path = trace;
    }

    fn write(&mut self, selected: &Selected, suffix: &str, contents: &str) -> io::Result<PathBuf> {
        self.open_run_directory()?;
        let stem = self
            .run_directory
            .as_ref()
            .map_or(selected.path.clone(), |run| {
                run.join(artifact_name(selected))
            });
        let path = adjacent_path(&stem, suffix);
        require_own(&path, suffix).map_err(io::Error::other)?;
        let written = Staged::new(&path, contents).and_then(Staged::commit);
        written.map_err(|error| io::Error::other(WriteError::new(&path, error)))?;
        Ok(path)
    }
}
