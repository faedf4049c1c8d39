//! One file per subcommand: arguments in, exit status out.
//!
//! [`main`] parses a `Cli` and calls its `Command`'s `run`, which ends in an `Exit` or a `CliError`.

mod audit;
mod check;
mod compare;
mod demo;
mod error;
mod explore;
mod flags;
mod init;
mod keep;
mod record;
mod report;
mod review;
mod self_update;
mod test;
mod try_out;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::demo::DemoJob;
use crate::explore::ExploreJob;
use crate::output::{self, Stdout};
#[cfg(unix)]
use crate::process::{unix_leader, unix_probe};
use crate::record::RecordingJob;
#[cfg(unix)]
use crate::record::sessions;
use crate::suite::SpecJob;
use crate::worker::{self, Job};
use error::{CliError, Exit};

/// Test terminal programs in a real PTY, from JSON specs.
#[derive(Parser)]
#[command(name = "playtestr", bin_name = "playtestr", version = crate::host::VERSION)]
struct Cli {
    /// When to use colour; NO_COLOR turns off `auto`
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run specs
    Test(test::Args),
    /// Play a program to find its bugs, and save each as a spec
    Explore(explore::Args),
    /// Play two builds with the same inputs, and show where they differ
    Compare(compare::Args),
    /// Turn a finding or a change into a test of the suite
    Keep(keep::Args),
    /// Go through changed screens and texts, and accept those that are right
    Review(review::Args),
    /// Write a spec by using the program
    Record(record::Args),
    /// Send keys to a program and print its screens; needs no terminal
    Try(try_out::Args),
    /// List the input steps that a spec still passes without
    Audit(audit::Args),
    /// Run a spec at a person's pace, and write a picture of it
    Demo(demo::Args),
    /// Print the JSON schema of a spec
    Schema,
    /// Validate specs and their baselines without launching anything
    Check(check::Args),
    /// Render or merge saved reports
    Report(report::Args),
    /// Write a starter spec, and a GitHub Actions workflow that fits the project
    Init(init::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Replace this binary with a verified release
    SelfUpdate(self_update::Args),
}

/// A destination, which reports and messages must be able to name.
fn utf8_path(text: &str) -> Result<PathBuf, CliError> {
    if text.is_empty() {
        Err(CliError::Usage("the path is empty".into()))
    } else {
        Ok(text.into())
    }
}

/// For each command that runs a program, before it does.
fn cancel_on_signals() -> Result<(), CliError> {
    worker::cancel_on_signals().map_err(CliError::system("watch for signals"))
}

fn serve_as_worker() -> ExitCode {
    match std::env::args_os().nth(2).unwrap_or_default().to_str() {
        Some(SpecJob::NAME) => worker::serve::<SpecJob>(),
        Some(DemoJob::NAME) => worker::serve::<DemoJob>(),
        Some(ExploreJob::NAME) => worker::serve::<ExploreJob>(),
        Some(RecordingJob::NAME) => worker::serve::<RecordingJob>(),
        _ => return ExitCode::from(Exit::Usage as u8),
    }
    ExitCode::SUCCESS
}

/// `None` unless playtestr has started this process for a job of its own.
fn serve_internally() -> Option<ExitCode> {
    #[cfg(unix)]
    let code_of =
        |served: std::io::Result<()>| served.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    match std::env::args_os().nth(1)?.to_str()? {
        worker::SUBCOMMAND => Some(serve_as_worker()),
        #[cfg(unix)]
        unix_leader::SUBCOMMAND => Some(code_of(unix_leader::lead(std::env::args_os().skip(2)))),
        #[cfg(unix)]
        unix_probe::SUBCOMMAND => {
            let probed = unix_probe::probe(std::env::args_os().skip(2));
            Some(probed.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
        }
        #[cfg(unix)]
        sessions::SUBCOMMAND => Some(code_of(sessions::host())),
        _ => None,
    }
}

pub fn main() -> ExitCode {
    if let Some(code) = serve_internally() {
        return code;
    }
    let exit = match Cli::try_parse() {
        Ok(cli) => run(cli),
        // The message repeats arguments, which may be file names with any character in them.
        Err(error) if error.use_stderr() => {
            let message = error.to_string();
            Err(CliError::Usage(match message.strip_prefix("error: ") {
                Some(cause) => cause.trim_end().into(),
                None => format!("a command is needed\n\n{}", message.trim_end()),
            }))
        }
        Err(help) => Ok(help.print().map_or(Exit::Failure, |()| Exit::Success)),
    };
    let exit = exit.unwrap_or_else(|error| {
        output::error(&error.to_string());
        error.exit()
    });
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit, CliError> {
    match cli.color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    let mut stdout = Stdout::default();
    let exit = match cli.command {
        Command::Test(args) => test::run(args, &mut stdout),
        Command::Review(args) => review::run(args, &mut stdout),
        Command::Explore(args) => explore::run(args, &mut stdout),
        Command::Compare(args) => compare::run(args, &mut stdout),
        Command::Keep(args) => keep::run(args, &mut stdout),
        Command::Record(args) => record::run(args, &mut stdout),
        Command::Try(args) => try_out::run(args, &mut stdout),
        Command::Audit(args) => audit::run(args, &mut stdout),
        Command::Demo(args) => demo::run(args, &mut stdout),
        Command::Schema => {
            stdout.raw(&crate::editor_schema::text());
            Ok(Exit::Success)
        }
        Command::Check(args) => check::run(args, &mut stdout),
        Command::Report(args) => report::run(args, &mut stdout),
        Command::Init(args) => init::run(args, &mut stdout),
        Command::SelfUpdate(args) => self_update::run(args, &mut stdout),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "playtestr", &mut script);
            stdout.raw(&String::from_utf8_lossy(&script));
            Ok(Exit::Success)
        }
    }?;
    Ok(if exit == Exit::Success && stdout.has_failed() {
        Exit::Failure
    } else {
        exit
    })
}
