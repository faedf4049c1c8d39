//! `playtestr self-update`

use super::{CliError, Exit};
use crate::host;
use crate::output::Stdout;

#[derive(clap::Args)]
pub struct Args {
    /// Install this release, older or newer [default: the latest]
    #[arg(long, value_name = "V", value_parser = host::exact_version)]
    version: Option<String>,
    /// Only say whether there is something to install
    #[arg(long)]
    check: bool,
}

#[cfg(feature = "self-update")]
pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    use crate::update::{Releases, UpdateError, owner};
    let binary = std::env::current_exe()
        .and_then(dunce::canonicalize)
        .map_err(CliError::system("find this binary"))?;
    if let Some(command) = owner::update_command(&binary).filter(|_| !args.check) {
        return Err(UpdateError::Managed(command).into());
    }
    let releases = Releases::from_environment()?;
    let is_newer = |latest: &str| {
        self_update::version::bump_is_greater(&host::VERSION[1..], &latest[1..]).unwrap_or(false)
    };
    let wanted = match args.version {
        Some(version) => Some(version).filter(|version| version != host::VERSION),
        None => Some(releases.latest_version()?).filter(|latest| is_newer(latest)),
    };
    match wanted {
        None => stdout.line(&format!("playtestr {} is up to date", host::VERSION)),
        Some(version) if args.check => stdout.line(&format!(
            "playtestr {version} would replace {}",
            host::VERSION
        )),
        Some(version) => {
            releases.install(&version)?;
            stdout.line(&format!(
                "Updated playtestr from {} to {version}",
                host::VERSION
            ));
        }
    }
    Ok(Exit::Success)
}

#[cfg(not(feature = "self-update"))]
pub fn run(_args: Args, _stdout: &mut Stdout) -> Result<Exit, CliError> {
    Err(CliError::NoSelfUpdate {
        repository: host::REPOSITORY.unwrap_or(host::UNKNOWN_REPOSITORY),
    })
}
