//! `playtestr init`

use super::{CliError, Exit};
use crate::host;
use crate::output::Stdout;
use crate::starter::{self, Project};

#[derive(clap::Args)]
pub struct Args {
    /// The repository that the workflow installs playtestr from [default: the one this binary was released from]
    #[arg(long, value_name = "OWNER/NAME", value_parser = host::repository_name)]
    repository: Option<String>,
    /// Also write a skill file that teaches coding agents to use playtestr
    #[arg(long)]
    agents: bool,
    /// Write only a workflow that shows what each pull request does to the program
    #[arg(long)]
    compare: bool,
    /// With --compare, the program [default: the specs in tests/terminal, or what the project's manifest names]
    #[arg(value_name = "COMMAND", last = true, requires = "compare")]
    command: Vec<String>,
}

fn subject(project: &Project, command: Vec<String>) -> Result<String, CliError> {
    match starter::subject_to_compare(project, command) {
        Some(subject) if subject.contains("${{") || subject.contains(char::is_control) => Err(CliError::Usage("a workflow cannot hold this command, since it has ${{ or a control character; put it in a script".into())),
        Some(subject) => Ok(subject),
        None => Err(CliError::Usage("this project has no specs, and its manifest names no program; give one: playtestr init --compare -- COMMAND".into())),
    }
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let repository = args
        .repository
        .as_deref()
        .or(host::REPOSITORY)
        .unwrap_or(host::UNKNOWN_REPOSITORY);
    let project = Project::here().map_err(CliError::system("read the working directory"))?;
    if project.place().contains("${{") || project.place().contains(char::is_control) {
        return Err(CliError::Usage("a workflow cannot name this directory, since its path has ${{ or a control character; rename it".into()));
    }
    let subject = args
        .compare
        .then(|| subject(&project, args.command))
        .transpose()?;
    if let Some(subject) = &subject {
        starter::add_comparison(&project, repository, subject, stdout)?;
    } else {
        starter::add_spec(stdout)?;
        starter::add_workflow(&project, repository, stdout)?;
    }
    starter::ignore_evidence(&project, stdout)?;
    if args.agents {
        starter::add_skill(stdout)?;
    }
    if let Some(subject) = subject {
        stdout.line(&format!(
            "Run it here: playtestr compare --old OTHER_CHECKOUT {subject}"
        ));
        return Ok(Exit::Success);
    }
    stdout.line("Run it:       playtestr test");
    stdout.line("Find bugs:    playtestr explore -- PROGRAM");
    stdout.line("Record yours: playtestr record --output tests/terminal/first.json -- PROGRAM");
    Ok(Exit::Success)
}
