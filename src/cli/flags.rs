//! Arguments that several commands take.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{CliError, utf8_path};
use crate::record::Program;
use crate::terminal::{MAX_HEIGHT, MAX_WIDTH};

const DEFAULT_PATH: &str = "tests/terminal";
const MAX_JOBS: usize = 256;
/// A spec spends most of its time waiting for a screen to settle.
const JOBS_PER_CORE: usize = 2;

#[derive(Clone, Copy)]
pub struct Jobs(pub usize);

impl FromStr for Jobs {
    type Err = CliError;

    fn from_str(text: &str) -> Result<Self, CliError> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        match text.parse() {
            _ if text == "auto" => Ok(Self((JOBS_PER_CORE * cores()).min(MAX_JOBS))),
            Ok(jobs @ 1..=MAX_JOBS) => Ok(Self(jobs)),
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
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value)),
        _ => Err(CliError::Usage(
            "use NAME=VALUE, or the NAME of a variable that is set".into(),
        )),
    }
}

#[derive(clap::Args)]
pub struct ProgramArgs {
    /// Take the command, workspace and set-up from this base
    #[arg(long, value_name = "BASE", value_parser = utf8_path)]
    extends: Option<PathBuf>,
    /// Start the program in a copy of this directory
    #[arg(long, value_name = "DIR", value_parser = utf8_path)]
    fixture: Option<PathBuf>,
    /// The terminal's columns
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=i64::from(MAX_WIDTH)))]
    width: Option<u16>,
    /// The terminal's rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_HEIGHT)))]
    height: Option<u16>,
    /// The program and its arguments
    #[arg(
        required_unless_present = "extends",
        value_name = "COMMAND",
        trailing_var_arg = true
    )]
    command: Vec<String>,
}

impl From<ProgramArgs> for Program {
    fn from(
        ProgramArgs {
            extends,
            fixture,
            width,
            height,
            command,
        }: ProgramArgs,
    ) -> Self {
        Self {
            command,
            base: extends,
            fixture,
            width,
            height,
        }
    }
}
