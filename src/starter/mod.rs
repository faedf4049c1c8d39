//! The files that `init` adds to a [`Project`]. Nothing that is there already is replaced.

mod build;
mod node;
mod program;
mod project;
mod python;
mod workflow;

use std::fs;
use std::path::Path;

use crate::files::{self, WriteError, paths};
use crate::output::{self, Stdout};
use crate::{editor_schema, host};
pub use project::Project;

const SUITE: &str = "tests/terminal";
/// The directory of the workflow's evidence, and what a run without `--artifacts-dir` leaves beside a spec.
const EVIDENCE: [&str; 5] = [
    "/artifacts/",
    "*.json.actual.txt",
    "*.json.diff.txt",
    "*.json.output.txt",
    "*.json.cast",
];
const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;

fn write_unless_there(path: &Path, contents: &str, stdout: &mut Stdout) -> Result<(), WriteError> {
    if fs::symlink_metadata(path).is_ok() {
        stdout.line(&format!(
            "Kept {}, which already exists",
            paths::display(path)
        ));
    } else {
        files::write_new(path, contents)?;
        stdout.line(&format!("Wrote {}", paths::display(path)));
    }
    Ok(())
}

pub fn add_spec(stdout: &mut Stdout) -> Result<(), WriteError> {
    let schema = editor_schema::reference_from(Path::new(SUITE), stdout)?;
    let path = Path::new(SUITE).join("hello.json");
    let is_spec =
        |entry: walkdir::DirEntry| entry.path().extension().is_some_and(|end| end == "json");
    let has_suite = walkdir::WalkDir::new(SUITE)
        .into_iter()
        .flatten()
        .any(is_spec);
    if has_suite && !path.exists() {
        stdout.line(&format!("Added no starter spec, since {SUITE} has specs"));
        return Ok(());
    }
    let spec = if cfg!(windows) {
        include_str!("hello-windows.json")
    } else {
        include_str!("hello.json")
    };
    write_unless_there(&path, &spec.replace("@SCHEMA@", &schema), stdout)
}

pub fn add_workflow(
    project: &Project,
    repository: &str,
    stdout: &mut Stdout,
) -> Result<(), WriteError> {
    if let Some(path) = workflow::existing(project) {
        stdout.line(&format!(
            "Kept {}, which already runs playtestr",
            paths::display(&path)
        ));
        return Ok(());
    }
    write_workflow(
        &workflow::path(project),
        &workflow::text(project, repository, None),
        repository,
        stdout,
    )
}

/// What `compare` is to play: the given command, the project's specs, or the program that its manifest names.
pub fn subject_to_compare(project: &Project, command: Vec<String>) -> Option<String> {
    let is_own_spec = |entry: walkdir::DirEntry| {
        entry.path().extension().is_some_and(|end| end == "json")
            && entry.file_name() != "hello.json"
            && !entry.file_name().to_string_lossy().contains("schema")
    };
    if command.is_empty()
        && walkdir::WalkDir::new(SUITE)
            .into_iter()
            .flatten()
            .any(is_own_spec)
    {
        return Some(SUITE.into());
    }
    let command = Some(command)
        .filter(|command| !command.is_empty())
        .or_else(|| program::guess(project))?;
    Some(format!(
        "-- {}",
        command
            .iter()
            .map(|word| crate::text::shell_word(word))
            .collect::<Vec<_>>()
            .join(" ")
    ))
}

pub fn add_comparison(
    project: &Project,
    repository: &str,
    subject: &str,
    stdout: &mut Stdout,
) -> Result<(), WriteError> {
    write_workflow(
        &workflow::path_for_comparing(project),
        &workflow::text(project, repository, Some(subject)),
        repository,
        stdout,
    )
}

fn write_workflow(
    path: &Path,
    text: &str,
    repository: &str,
    stdout: &mut Stdout,
) -> Result<(), WriteError> {
    let is_new = fs::symlink_metadata(path).is_err();
    write_unless_there(path, text, stdout)?;
    if is_new && repository == host::UNKNOWN_REPOSITORY {
        output::note(&format!(
            "this build came from no release; replace OWNER in {}",
            paths::display(path)
        ));
    }
    Ok(())
}

/// Adds to the end of `.gitignore`, whose bytes and line ends stay as they are.
pub fn ignore_evidence(project: &Project, stdout: &mut Stdout) -> Result<(), WriteError> {
    let path = Path::new(".gitignore");
    let mut contents = match files::read(path, MAX_IGNORE_FILE_BYTES) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|error| WriteError::new(path, error))?,
    };
    let missing: Vec<_> = EVIDENCE
        .into_iter()
        .filter(|pattern| !project.ignores(pattern))
        .collect();
    if missing.is_empty() {
        return Ok(());
    } else if contents.contains(&0) {
        output::warning(&format!(
            "git cannot read .gitignore; save it as UTF-8, and add {}",
            missing.join(" ")
        ));
        return Ok(());
    }
    let line_end = if contents.windows(2).any(|pair| pair == b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    if !contents.is_empty() && !contents.ends_with(b"\n") {
        contents.extend(line_end.bytes());
    }
    for line in ["# playtestr's evidence"].iter().chain(&missing) {
        contents.extend(line.bytes().chain(line_end.bytes()));
    }
    files::rewrite(path, &contents)?;
    stdout.line("Added playtestr's evidence to .gitignore");
    Ok(())
}

pub fn add_skill(stdout: &mut Stdout) -> Result<(), WriteError> {
    let mut homes = vec![".agents"];
    // Claude Code has a directory of its own for skills.
    if Path::new(".claude").is_dir() || Path::new("CLAUDE.md").is_file() {
        homes.push(".claude");
    }
    for home in homes {
        let path = Path::new(home).join("skills/playtestr/SKILL.md");
        write_unless_there(&path, include_str!("SKILL.md"), stdout)?;
    }
    Ok(())
}
