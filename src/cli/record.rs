//! `playtestr record`

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Command;

use super::{CliError, Exit, utf8_path};
use crate::files::paths;
use crate::output::Stdout;
use crate::process;
use crate::record::{self, Request};
use crate::terminal::Key;

/// Marks the child that does the recording.
const CHILD: &str = "PLAYTESTR_INTERNAL_RECORDER";

#[derive(clap::Args)]
pub struct Args {
    /// The spec to write; it must not exist
    #[arg(long, value_name = "SPEC", value_parser = utf8_path)]
    output: PathBuf,
    /// Start the program in a copy of this directory
    #[arg(long, value_name = "DIR", value_parser = utf8_path)]
    fixture: Option<PathBuf>,
    /// Save without running the program again
    #[arg(long)]
    no_replay: bool,
    /// The key that takes a snapshot
    #[arg(long, value_name = "KEY", default_value = "Ctrl+]", value_parser = |name: &str| Key::parse(name).ok_or("use a key such as F12"))]
    hotkey: Key,
    /// The program and its arguments
    #[arg(required = true, value_name = "COMMAND", trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    if std::fs::symlink_metadata(&args.output).is_ok() {
        return Err(CliError::Usage(format!(
            "{} already exists; choose another --output",
            paths::display(&args.output)
        )));
    }
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        return Err(CliError::Usage(
            "record needs a terminal on stdin and stdout; run it in one, without a pipe".into(),
        ));
    }
    if std::env::var_os(CHILD).is_none() {
        return supervise().map_err(CliError::system("start recording"));
    }
    let owned = process::own_process_tree().and_then(|()| process::cancel_when_parent_ends());
    owned.map_err(CliError::system("start recording"))?;
    let Args { output, fixture, no_replay, hotkey, command } = args;
    record::record(&Request { output, fixture, replay: !no_replay, hotkey, command }, stdout)?;
    Ok(Exit::Success)
}

/// Records in a child. If either process is killed, the other restores the terminal and, where it can, stops the target.
fn supervise() -> std::io::Result<Exit> {
    let mut child = Command::new(std::env::current_exe()?);
    let status = process::run_attached(child.args(std::env::args_os().skip(1)).env(CHILD, "1"))?;
    let known = [Exit::Success, Exit::Failure, Exit::Usage, Exit::Cancelled]
        .into_iter()
        .find(|exit| status.code() == Some(*exit as i32));
    Ok(known.unwrap_or_else(|| {
        record::leave_screen();
        crate::output::error(&format!("the recorder ended unexpectedly ({status})"));
        Exit::Failure
    }))
}
