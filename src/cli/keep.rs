//! `playtestr keep`

use std::path::PathBuf;

use super::flags::Jobs;
use super::{CliError, Exit, utf8_path};
use crate::output::Stdout;

#[derive(clap::Args)]
pub struct Args {
    /// A spec that explore or compare has saved
    #[arg(value_name = "FINDING", value_parser = utf8_path)]
    finding: PathBuf,
    /// The spec to write; it must not exist, unless this finding has made it
    #[arg(long, value_name = "SPEC", value_parser = utf8_path)]
    output: PathBuf,
    /// Run at most N replays at once [default: 8]
    #[arg(long, value_name = "N")]
    jobs: Option<Jobs>,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    crate::keep::keep(
        &args.finding,
        &args.output,
        args.jobs.map(Jobs::count),
        stdout,
    )?;
    Ok(Exit::Success)
}
