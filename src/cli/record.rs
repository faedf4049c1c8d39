//! `playtestr record`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::flags::{Jobs, ProgramArgs};
use super::{CliError, Exit, utf8_path};
use crate::files::paths;
use crate::output::Stdout;
use crate::record::{self, Request, Script, Session, User};
use crate::terminal::Key;

#[derive(clap::Args)]
pub struct Args {
    /// The spec to write; it must not exist
    #[arg(long, value_name = "SPEC", value_parser = utf8_path)]
    output: PathBuf,
    /// Send these instead of reading the keyboard, as in 'demo<Enter><wait:Done><snapshot>'
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    keys: Option<Script>,
    /// Write what has been done in this session of try, which stays open
    #[arg(long, value_name = "NAME", value_parser = super::flags::session_name)]
    session: Option<String>,
    /// Save without running the program again
    #[arg(long)]
    no_replay: bool,
    /// Run at most N replays at once [default: 8]
    #[arg(long, value_name = "N", conflicts_with = "no_replay")]
    jobs: Option<Jobs>,
    /// The key that takes a snapshot
    #[arg(long, value_name = "KEY", default_value = "Ctrl+]", value_parser = |name: &str| Key::parse(name).ok_or("use a key such as F12"))]
    hotkey: Key,
    /// Start the program this often: again each time you have quit it
    #[arg(long, value_name = "N", default_value = "1", conflicts_with_all = ["keys", "session"], value_parser = clap::value_parser!(u16).range(1..=100))]
    launches: u16,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    if std::fs::symlink_metadata(&args.output).is_ok() {
        return Err(CliError::Usage(format!(
            "{} already exists; choose another --output, or remove it and its baselines",
            paths::display(&args.output)
        )));
    }
    if args.keys.as_ref().is_some_and(Script::takes_given_steps) {
        return Err(CliError::Usage(
            "record takes no <step:N>; give it --from SPEC --step N".into(),
        ));
    }
    let request = Request {
        output: args.output,
        replay: !args.no_replay,
        jobs: args.jobs.map(Jobs::count),
    };
    super::cancel_on_signals()?;
    if let Some(name) = &args.session {
        if !args.program.is_empty() {
            return Err(CliError::Usage(format!(
                "a session has its program already; start it with playtestr try --session {name} -- COMMAND"
            )));
        }
        record::record_session(
            &request,
            &Session::join(name)?,
            args.keys.unwrap_or_default(),
            stdout,
        )?;
        return Ok(Exit::Success);
    }
    let mut program = args.program.into_program()?;
    if args.keys.is_none() {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            let message = "record needs a terminal on stdin and stdout; run it in one without a pipe, or give it --keys";
            return Err(CliError::Usage(message.into()));
        }
        if program.lead.is_none() {
            let size = record::terminal_size();
            program.width.get_or_insert(size.width);
            program.height.get_or_insert(size.height);
        }
    }
    let user = args.keys.map_or(
        User::Person {
            hotkey: args.hotkey,
            launches: args.launches.into(),
        },
        User::Script,
    );
    record::record(&request, &program, user, stdout)?;
    Ok(Exit::Success)
}
