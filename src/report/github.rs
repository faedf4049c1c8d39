//! Annotations and the job summary of GitHub Actions.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Attachment, Case, Suite, markdown};
use crate::files::paths;
use crate::output::defuse;
use crate::results::Status;
use crate::run::Log;
use crate::spec::Location;
use crate::text::{escape_block, escape_line, shorten};

/// GitHub shows this many of a kind per step.
const MAX_ANNOTATIONS: usize = 10;
/// GitHub's limit is 4,096 characters. Bytes are counted, and escaping lengthens the text.
const MAX_ANNOTATION_BYTES: usize = 3_000;
const MAX_LOG_LINES: usize = 15;

#[derive(Default)]
pub struct Annotations {
    errors: usize,
    warnings: usize,
}

fn escape_data(text: &str) -> String {
    defuse(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(&escape_line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}

fn repository_path(spec_path: &str) -> String {
    let workspace = std::env::var_os("GITHUB_WORKSPACE").filter(|workspace| !workspace.is_empty());
    let workspace = paths::resolve(&workspace.map_or_else(|| ".".into(), PathBuf::from));
    let spec = paths::resolve(Path::new(spec_path));
    spec.strip_prefix(workspace)
        .map_or_else(|_| spec_path.into(), paths::display)
}

fn command(kind: &str, case: Case, location: Option<&Location>, message: &str) -> String {
    let (file, line) = location.map_or((&case.result.spec_path, 1), |location| {
        (&location.file, location.line)
    });
    let file = escape_property(&repository_path(file));
    let title = escape_property(&shorten(&case.result.name, 200));
    let message = escape_block(message);
    let mut room = MAX_ANNOTATION_BYTES;
    while escape_data(&shorten(&message, room)).len() > 4_096 {
        room /= 2;
    }
    let message = escape_data(&shorten(&message, room));
    if case.result.is_of_a_spec() {
        format!("::{kind} file={file},line={line},title={title}::{message}\n")
    } else {
        format!("::{kind} title={title}::{message}\n")
    }
}

fn last_lines(log: &Log) -> String {
    let lines: Vec<_> = log.text.trim_end().lines().collect();
    format!(
        "Output of {}\n{}",
        log.title,
        lines[lines.len().saturating_sub(MAX_LOG_LINES)..].join("\n")
    )
}

impl Annotations {
    /// The workflow commands for one result.
    pub fn for_case(&mut self, case: Case) -> String {
        let mut commands = String::new();
        if case.result.status == Status::Failed && self.errors < MAX_ANNOTATIONS {
            self.errors += 1;
            let shown = [&case.details.diff, &case.details.screen]
                .into_iter()
                .find_map(|attachment| match attachment {
                    Attachment::Text(text) => Some(format!("\n{}", text.trim_end())),
                    _ => None,
                });
            let logs = case
                .logs_that_may_explain()
                .map(|log| format!("\n{}", last_lines(log)));
            let step = case.failed_step().into_iter().chain(case.definitions());
            let parts: Vec<_> = step
                .chain(case.failures())
                .chain(case.details.hints.clone())
                .chain(shown)
                .chain(logs)
                .collect();
            commands += &command(
                "error",
                case,
                case.details.location.as_ref(),
                &parts.join("\n"),
            );
        }
        for warning in case
            .details
            .warnings
            .iter()
            .take(MAX_ANNOTATIONS - self.warnings)
        {
            self.warnings += 1;
            commands += &command("warning", case, Some(&warning.location), &warning.text);
        }
        commands
    }
}

/// Appends to the step's summary, within what is left of GitHub's limit.
pub fn write_summary(suite: &Suite) -> io::Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    if std::fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    let room = markdown::MAX_BYTES.saturating_sub(file.metadata()?.len() as usize);
    let summary = format!("\n{}", markdown::render(suite, room));
    if summary.len() > room {
        Err(io::Error::other("it is already full"))
    } else {
        file.write_all(summary.as_bytes())
    }
}
