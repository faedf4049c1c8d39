//! `playtestr record`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::flags::ProgramArgs;
use super::{CliError, Exit, utf8_path};
use crate::files::paths;
use crate::output::Stdout;
use crate::record::{self, Program, Request, Script, User};
use crate::terminal::Key;

#[derive(clap::Args)]
pub struct Args {
    /// The spec to write; it must not exist
    #[arg(long, value_name = "SPEC", value_parser = utf8_path)]
    output: PathBuf,
    /// Send these instead of reading the keyboard, as in 'demo<Enter><wait:Done><snapshot>'
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    keys: Option<Script>,
    /// Save without running the program again
    #[arg(long)]
    no_replay: bool,
    /// Run at most N replays at once [default: 8]
    #[arg(long, value_name = "N", conflicts_with = "no_replay")]
    jobs: Option<super::flags::Jobs>,
    /// The key that takes a snapshot
    #[arg(long, value_name = "KEY", default_value = "Ctrl+]", value_parser = |name: &str| Key::parse(name).ok_or("use a key such as F12"))]
    hotkey: Key,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    if std::fs::symlink_metadata(&args.output).is_ok() {
        return Err(CliError::Usage(format!(
            "{} already exists; choose another --output",
            paths::display(&args.output)
        )));
    }
    let is_live = args.keys.is_none();
    let mut program = Program::from(args.program);
    if is_live {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            let message = "record needs a terminal on stdin and stdout; run it in one without a pipe, or give it --keys";
            return Err(CliError::Usage(message.into()));
        }
        let size = record::terminal_size();
        program.width.get_or_insert(size.width);
        program.height.get_or_insert(size.height);
    }
    let user = args.keys.map_or(
        User::Person {
            hotkey: args.hotkey,
        },
        User::Script,
    );
    let request = Request {
        output: args.output,
        program,
        user,
        replay: !args.no_replay,
        jobs: args.jobs.map(|jobs| jobs.0),
    };
    super::cancel_on_signals()?;
    record::record(&request, stdout)?;
    Ok(Exit::Success)
}
