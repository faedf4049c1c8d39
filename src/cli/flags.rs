//! Arguments that several commands take.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{CliError, utf8_path};
use crate::record::{Lead, Program, Variable};
use crate::report::{Format, Suite, github};
use crate::terminal::{MAX_HEIGHT, MAX_WIDTH};
use crate::{output, secrets};

const DEFAULT_PATH: &str = "tests/terminal";
const MAX_JOBS: usize = 256;
const MAX_SESSION_NAME_BYTES: usize = 64;
/// A spec spends most of its time waiting for a screen to settle.
const JOBS_PER_CORE: usize = 2;

#[derive(Clone, Copy)]
pub enum Jobs {
    Auto,
    Exactly(usize),
}

impl Jobs {
    pub fn count(self) -> usize {
        self.count_with(JOBS_PER_CORE)
    }

    pub fn count_with(self, per_core: usize) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        match self {
            Self::Auto => (per_core * cores()).min(MAX_JOBS),
            Self::Exactly(jobs) => jobs,
        }
    }
}

impl FromStr for Jobs {
    type Err = CliError;

    fn from_str(text: &str) -> Result<Self, CliError> {
        match text.parse() {
            _ if text == "auto" => Ok(Self::Auto),
            Ok(jobs @ 1..=MAX_JOBS) => Ok(Self::Exactly(jobs)),
            _ => Err(CliError::Usage(format!(
                "use auto, or a number in 1..={MAX_JOBS}"
            ))),
        }
    }
}

pub fn paths_or_default(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>, CliError> {
    if !paths.is_empty() {
        Ok(paths)
    } else if Path::new(DEFAULT_PATH).is_dir() {
        Ok(vec![DEFAULT_PATH.into()])
    } else {
        Err(CliError::Usage(format!(
            "a PATH is required, since there is no directory {DEFAULT_PATH}"
        )))
    }
}

/// `NAME=VALUE`, or `NAME` for the host's value.
pub fn variable(text: &str) -> Result<(String, String), CliError> {
    let from_host = || Some((text, std::env::var(text).ok()?));
    match text
        .split_once('=')
        .map(|(name, value)| (name, value.into()))
        .or_else(from_host)
    {
        Some((name, value)) if !name.is_empty() => {
            if secrets::is_passed_on_secret(name, &value) {
                secrets::keep(name, &value);
            }
            Ok((name.into(), value))
        }
        _ => Err(CliError::Usage(
            "use NAME=VALUE, or the NAME of a variable that is set".into(),
        )),
    }
}

/// As [`variable`], for a spec that is to be written. The host's value may be a secret, and stays out of it.
fn spec_variable(text: &str) -> Result<(String, Variable), CliError> {
    let (name, value) = variable(text)?;
    let given = if secrets::is_passed_on_secret(&name, &value) {
        Variable::Secret
    } else if text.contains('=') {
        Variable::Value(value)
    } else {
        Variable::Inherited
    };
    Ok((name, given))
}

#[derive(clap::Args)]
pub struct StartArgs {
    /// Take the command, workspace and set-up from this base
    #[arg(long, value_name = "BASE", value_parser = utf8_path)]
    pub extends: Option<PathBuf>,
    /// Start the program in a copy of this directory
    #[arg(long, value_name = "DIR", value_parser = utf8_path)]
    pub fixture: Option<PathBuf>,
    /// Give the program this variable; without a value, the host's
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = spec_variable)]
    env: Vec<(String, Variable)>,
    /// The terminal's columns
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=i64::from(MAX_WIDTH)))]
    width: Option<u16>,
    /// The terminal's rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_HEIGHT)))]
    height: Option<u16>,
}

#[derive(clap::Args)]
pub struct ProgramArgs {
    #[command(flatten)]
    start: StartArgs,
    /// Keep the program from changing or reaching anything outside its workspace
    #[arg(long)]
    confine: bool,
    /// Take this spec's steps first, as far as the first that fails
    #[arg(long, value_name = "SPEC", value_parser = utf8_path, conflicts_with_all = ["extends", "fixture", "command"])]
    from: Option<PathBuf>,
    /// With --from, stop after this step
    #[arg(long, value_name = "N", requires = "from", conflicts_with_all = ["extends", "fixture", "command"], value_parser = clap::value_parser!(u16).range(1..))]
    step: Option<u16>,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<String>,
}

impl ProgramArgs {
    /// Whether none of them is given.
    pub fn is_empty(&self) -> bool {
        let StartArgs {
            fixture,
            env,
            width,
            height,
            ..
        } = &self.start;
        let has_settings = fixture.is_some()
            || !env.is_empty()
            || width.is_some()
            || height.is_some()
            || self.confine;
        !self.names_a_program() && !has_settings
    }

    fn names_a_program(&self) -> bool {
        !self.command.is_empty() || self.start.extends.is_some() || self.from.is_some()
    }

    pub fn into_program(self) -> Result<Program, CliError> {
        if !self.names_a_program() {
            return Err(CliError::Usage(
                "a program is required: give -- COMMAND, --extends BASE or --from SPEC. A session takes --env, --fixture, --confine and the size only when it starts".into(),
            ));
        }
        let last_step = self.step.map(usize::from);
        Ok(Program {
            is_confined: self.confine,
            lead: self.from.map(|spec| Lead { spec, last_step }),
            ..self.start.into_program(self.command)
        })
    }
}

pub fn session_name(text: &str) -> Result<String, CliError> {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    if (1..=MAX_SESSION_NAME_BYTES).contains(&text.len()) && text.chars().all(is_allowed) {
        Ok(text.into())
    } else {
        Err(CliError::Usage(format!(
            "use up to {MAX_SESSION_NAME_BYTES} letters, digits, dashes, dots and underscores"
        )))
    }
}

impl StartArgs {
    pub fn into_program(self, command: Vec<String>) -> Program {
        let Self {
            extends,
            fixture,
            env,
            width,
            height,
        } = self;
        Program {
            command,
            base: extends,
            fixture,
            env,
            width,
            height,
            is_confined: false,
            lead: None,
        }
    }
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// Write a JSON report
    #[arg(long, value_name = "FILE", value_parser = utf8_path)]
    pub report: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", value_parser = utf8_path)]
    junit: Option<PathBuf>,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE", value_parser = utf8_path)]
    html: Option<PathBuf>,
    /// Write no annotations and no job summary in GitHub Actions
    #[arg(long)]
    no_github: bool,
}

impl ReportArgs {
    fn formats(&self) -> impl Iterator<Item = (&'static str, &Path, Format)> {
        let all = [
            ("--report", &self.report, Format::Json),
            ("--junit", &self.junit, Format::Junit),
            ("--html", &self.html, Format::Html),
        ];
        all.into_iter()
            .filter_map(|(flag, path, format)| Some((flag, path.as_deref()?, format)))
    }

    /// Each with its flag.
    pub fn destinations(&self) -> Vec<(&'static str, &Path)> {
        self.formats().map(|(flag, path, _)| (flag, path)).collect()
    }

    pub fn is_for_github(&self) -> bool {
        output::in_github_actions() && !self.no_github
    }

    /// Says what could not be written. False if that was a report.
    pub fn write(&self, suite: &Suite) -> bool {
        let errors: Vec<_> = self
            .formats()
            .filter_map(|(_, path, format)| format.write(suite, path).err())
            .collect();
        errors
            .iter()
            .for_each(|error| output::error(&error.to_string()));
        if self.is_for_github()
            && let Err(error) = github::write_summary(suite)
        {
            output::warning(&format!("cannot write the job summary: {error}"));
        }
        errors.is_empty()
    }
}
