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
    starter::add_spec(stdout)?;
    starter::add_workflow(&project, repository, stdout)?;
    starter::ignore_evidence(&project, stdout)?;
    if args.agents {
        starter::add_skill(stdout)?;
    }
    stdout.line("Run it:       playtestr test");
    stdout.line("Find bugs:    playtestr explore -- PROGRAM");
    stdout.line("Record yours: playtestr record --output tests/terminal/first.json -- PROGRAM");
    Ok(Exit::Success)
}
