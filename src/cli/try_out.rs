//! `playtestr try`

use super::flags::{ProgramArgs, session_name};
use super::{CliError, Exit};
use crate::files::paths;
use crate::output::Stdout;
use crate::process::{ExitStatus, signal_name};
use crate::record::{
    Activity, Format, Look, Print, Program, Script, Session, Trial, Update, Viewer,
};
use crate::run::BugKind;
use crate::secrets;
use crate::text::shell_word;

#[derive(clap::Args)]
pub struct Args {
    /// Text with keys in angle brackets, as in 'demo<Enter><wait:Done><click:OK><Ctrl+C>'; <lt> types a <
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    keys: Option<Script>,
    /// What to print of the screens
    #[arg(long, value_name = "WHAT", default_value = "all")]
    print: Print,
    /// Also list the styled text of each row
    #[arg(long)]
    styles: bool,
    /// Print each look as one line of JSON, with its rows, styles, cursor and state
    #[arg(long, conflicts_with_all = ["styles", "sessions"])]
    json: bool,
    /// Leave the program running under this name; without a program, go on with it
    #[arg(long, value_name = "NAME", value_parser = session_name)]
    session: Option<String>,
    /// End the session, after any --keys
    #[arg(long, requires = "session")]
    close: bool,
    /// List the sessions that are open in this directory
    #[arg(long, conflicts_with_all = ["session", "keys", "command", "from", "extends"])]
    sessions: bool,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    if args.sessions {
        return list_sessions(stdout);
    }
    let script = args.keys.unwrap_or_default();
    let format = match (args.json, args.styles) {
        (true, _) if args.print == Print::Changes => {
            return Err(CliError::Usage(
                "--json prints whole screens; leave out --print changes".into(),
            ));
        }
        (true, _) => Format::Json,
        (_, true) => Format::RowsAndStyles,
        _ => Format::Rows,
    };
    let mut viewer = Viewer::new(stdout, args.print, format);
    let Some(name) = &args.session else {
        let played =
            Trial::new(&args.program.into_program()?)?.play(script, |update| viewer.watch(update));
        let last = viewer.finish();
        played?;
        say_ending(last.as_ref(), format, stdout);
        return Ok(exit_after(last.as_ref()));
    };

    let is_new = !args.program.is_empty();
    let session = if is_new {
        Session::open(name, &args.program.into_program()?)?
    } else {
        Session::join(name)?
    };
    let only_closes = args.close && script.is_empty() && !is_new;
    let played = if only_closes {
        Ok(())
    } else {
        session.play(script, |update| viewer.watch(update))
    };
    let mut exit = exit_after(viewer.finish().as_ref());
    let closed = if args.close {
        close(&session, format, stdout)
    } else {
        Ok(exit)
    };
    played?;
    if closed? == Exit::Failure {
        exit = Exit::Failure;
    }
    Ok(exit)
}

/// A crash that no call has seen yet is shown now.
fn close(session: &Session, format: Format, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let (mut was_gone, mut last) = (false, None);
    session.close(|update| match update {
        Update::Earlier(look) => was_gone = look.as_ref().is_some_and(Look::is_gone),
        Update::Look(look) => last = Some(look.clone()),
        _ => {}
    })?;
    let exit = if was_gone {
        Exit::Success
    } else {
        exit_after(last.as_ref())
    };
    if let (Exit::Failure, Some(look)) = (exit, &last) {
        Viewer::new(stdout, Print::All, format).watch(&Update::Look(look.clone()));
    }
    say_ending(last.as_ref(), format, stdout);
    Ok(exit)
}

fn say_ending(last: Option<&Look>, format: Format, stdout: &mut Stdout) {
    if format != Format::Json {
        stdout.line(&ending_of(last));
    }
}

fn exit_after(last: Option<&Look>) -> Exit {
    match last.map(|look| &look.activity) {
        Some(Activity::Gone(_, Some(bug))) if bug.kind == BugKind::Crash => Exit::Failure,
        _ => Exit::Success,
    }
}

fn ending_of(last: Option<&Look>) -> String {
    match last.map(|look| &look.activity) {
        Some(Activity::Gone(ExitStatus::Code(code), _)) => {
            format!("The program exited with code {code}.")
        }
        Some(Activity::Gone(status @ ExitStatus::Signal(number), _)) => {
            format!(
                "The program exited with code {}: it was killed by {}.",
                status.code(),
                signal_name(*number)
            )
        }
        _ => "The program was still running, and has been stopped.".into(),
    }
}

/// As the command line gave it.
fn in_words(program: &Program) -> String {
    let mut words = Vec::new();
    if let Some(lead) = &program.lead {
        words.extend(["--from".into(), paths::display(&lead.spec)]);
    } else if let Some(base) = &program.base {
        words.extend(["--extends".into(), paths::display(base)]);
    }
    for (name, _) in &program.env {
        let value = std::env::var(name).unwrap_or_default();
        if secrets::is_passed_on_secret(name, &value) {
            secrets::keep(name, &value);
        }
    }
    let words = words.iter().chain(&program.command);
    words
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ")
}

fn list_sessions(stdout: &mut Stdout) -> Result<Exit, CliError> {
    let sessions = Session::list()?;
    if sessions.is_empty() {
        crate::output::note("no session is open in this directory");
    }
    for (name, program) in sessions {
        stdout.line(&format!("{name}  {}", in_words(&program)));
    }
    Ok(Exit::Success)
}
