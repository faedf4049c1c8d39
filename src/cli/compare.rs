//! `playtestr compare`

use std::path::{Component, Path, PathBuf};

use super::error::{CliError, Exit};
use super::{explore, utf8_path};
use crate::explore::Comparison;
use crate::files::paths;
use crate::output::Stdout;
use crate::record;
use crate::run::Side;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("output", |output| output.default_value("artifacts/compare").help("Where the spec of each change and finding goes")))]
#[command(mut_arg("max_findings", |most| most.help("Stop searching after N changes and findings")))]
pub struct Args {
    /// The old program, or another checkout of this project that is already built
    #[arg(long, value_name = "FILE|DIR", value_parser = utf8_path, required_unless_present = "old_env")]
    old: Option<PathBuf>,
    /// Give the old side this variable, in place of the new side's
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    old_env: Vec<(String, String)>,
    /// Show changes, but fail only for a new finding
    #[arg(long)]
    allow_changes: bool,
    #[command(flatten)]
    search: explore::Args,
}

fn variable(text: &str) -> Result<(String, String), CliError> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or_else(|| CliError::Usage("use NAME=VALUE".into()))?;
    Ok((name.into(), value.into()))
}

/// This project and the other checkout, each by its root if the working directory lies deeper in a repository.
fn checkouts(old: &Path) -> (PathBuf, PathBuf) {
    let (here, old) = (paths::resolve(".".as_ref()), paths::resolve(old));
    let root_of = |path: &Path| {
        path.ancestors()
            .find(|directory| directory.join(".git").exists())
            .map(Path::to_path_buf)
    };
    let Some(root) = root_of(&here) else {
        return (here, old);
    };
    let below = here.strip_prefix(&root).unwrap_or("".as_ref());
    if old.ends_with(below) {
        let old_root = old
            .ancestors()
            .nth(below.components().count())
            .unwrap_or(&old)
            .into();
        (root, old_root)
    } else if old.join(below).is_dir() {
        (root, old)
    } else {
        (here, old)
    }
}

/// The program starts in an empty workspace, so the files that its arguments name become its fixture.
fn fixture_of_arguments(command: &[String]) -> std::io::Result<Option<tempfile::TempDir>> {
    let script = command
        .first()
        .and_then(|_| crate::spec::interpreters::script_of(command));
    let arguments = (1..command.len())
        .filter(|index| Some(*index) != script)
        .map(|index| command[index].rsplit('=').next().unwrap_or_default());
    let lies_below = |path: &&Path| {
        path.components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    let files: Vec<_> = arguments
        .map(Path::new)
        .filter(lies_below)
        .filter(|path| path.is_file())
        .collect();
    if files.is_empty() {
        return Ok(None);
    }
    let fixture = tempfile::Builder::new()
        .prefix("playtestr-files-")
        .tempdir_in(crate::host::temp_directory())?;
    for file in files {
        let copy = fixture.path().join(file);
        std::fs::create_dir_all(paths::parent(&copy))?;
        std::fs::copy(file, copy)?;
    }
    Ok(Some(fixture))
}

pub fn run(mut args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    let mut old = Side::default();
    match &args.old {
        Some(directory) if directory.is_dir() => old.checkout = Some(checkouts(directory)),
        Some(file) if file.exists() => {
            old.file = file
                .file_name()
                .map(|name| paths::resolve(paths::parent(file)).join(name))
        }
        Some(missing) => {
            return Err(CliError::Usage(format!(
                "--old {} does not exist; give the old program, or another checkout that is already built",
                paths::display(missing)
            )));
        }
        None => {}
    }
    let start = &mut args.search.start;
    for (name, value) in &args.old_env {
        old.env.push((
            name.clone(),
            record::search_path(
                name,
                value,
                start.fixture.as_deref(),
                paths::display,
                str::to_string,
            ),
        ));
    }
    let needs_fixture = start.fixture.is_none() && start.extends.is_none();
    let files = if needs_fixture {
        fixture_of_arguments(&args.search.command)
    } else {
        Ok(None)
    }
    .map_err(CliError::system("copy the files that the command names"))?;
    start.fixture = start
        .fixture
        .take()
        .or(files.as_ref().map(|files| files.path().into()));
    explore::search(
        args.search,
        Some(Comparison {
            old,
            allows_changes: args.allow_changes,
        }),
        stdout,
    )
}
