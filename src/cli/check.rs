//! `playtestr check`

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{CliError, Exit};
use crate::files::paths;
use crate::output::{Lines, PLAIN, RED, Stdout, YELLOW};
use crate::snapshot;
use crate::spec::{Spec, Step, StepNumber};
use crate::suite::{LeftOut, Selected, Selection};

/// How many entries of one directory are looked at.
const MAX_ENTRIES: usize = 100_000;

#[derive(clap::Args)]
pub struct Args {
    /// Fail when there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Spec files, and directories to search for *.json [default: tests/terminal]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let selection = super::test::select(&super::flags::paths_or_default(args.paths)?, &[], None)?;
    let specs = &selection.specs;
    let mut errors = Vec::new();
    for selected in specs {
        match &selected.spec {
            Ok(spec) => errors.extend(missing_files(selected, spec)),
            Err(error) => {
                let error = selected.invalid_error(error);
                errors.push(
                    [vec![error.failure.message], error.hints]
                        .concat()
                        .join(". "),
                );
            }
        }
    }
    let directories: BTreeSet<_> = specs.iter().map(Selected::directory).collect();
    let mut warnings: Vec<_> = specs.iter().flat_map(weaknesses).collect();
    warnings.extend(unextended_bases(&selection).map(|path| {
        format!("no selected spec extends the base {path}; if it is a test, give it \"steps\"")
    }));
    let fixtures: BTreeSet<_> = specs
        .iter()
        .filter_map(Selected::fixture)
        .map(|path| paths::tidy(&path))
        .collect();
    warnings.extend(
        fixtures
            .iter()
            .flat_map(|fixture| crate::workspace::lost_in_a_clone(fixture)),
    );
    for (path, reason) in &selection.left_out {
        // A fixture's own files may have such names too.
        let is_misnamed = matches!(
            reason,
            LeftOut::UppercaseExtension | LeftOut::OtherExtension
        );
        if is_misnamed && Selected::load(Path::new(path)).declared.has_steps {
            warnings.push(format!(
                "{path} is never run, because it {reason}; rename it"
            ));
        }
    }
    for path in directories.into_iter().flat_map(unreferenced_baselines) {
        warnings.push(format!("unreferenced baseline {}", paths::display(&path)));
    }

    let mut lines = Lines::default();
    errors
        .iter()
        .for_each(|error| lines.add(&[(RED.bold(), "error: "), (PLAIN, error)]));
    warnings
        .iter()
        .for_each(|warning| lines.add(&[(YELLOW.bold(), "warning: "), (PLAIN, warning)]));
    lines.add(&[(
        PLAIN,
        &format!(
            "Check: specs={} errors={} warnings={}",
            specs.len(),
            errors.len(),
            warnings.len()
        ),
    )]);
    stdout.print(&lines);
    let has_denied_warnings = args.deny_warnings && !warnings.is_empty();
    Ok(if errors.is_empty() && !has_denied_warnings {
        Exit::Success
    } else {
        Exit::Failure
    })
}

fn weaknesses(selected: &Selected) -> Vec<String> {
    let Ok(spec) = &selected.spec else {
        return Vec::new();
    };
    let describe = |(number, step): (usize, &Step)| {
        Some(format!(
            "{}: {}",
            step.location,
            step.weakness?.about_step(StepNumber::Step(number), step)
        ))
    };
    let of_header = spec
        .header
        .warnings
        .iter()
        .map(|warning| format!("{}: {}", warning.location, warning.cause));
    of_header
        .chain((1..).zip(&spec.steps).filter_map(describe))
        .collect()
}

fn unextended_bases(selection: &Selection) -> impl Iterator<Item = &String> {
    let extended: HashSet<_> = selection
        .specs
        .iter()
        .flat_map(Selected::base_paths)
        .collect();
    let extended: HashSet<_> = extended.into_iter().map(paths::comparable).collect();
    let bases = selection
        .left_out
        .iter()
        .filter(|(_, reason)| *reason == LeftOut::Base)
        .map(|(path, _)| path);
    bases.filter(move |path| !extended.contains(&paths::comparable(Path::new(path))))
}

fn missing_files(selected: &Selected, spec: &Spec) -> Vec<String> {
    let fixture = selected.fixture().filter(|fixture| !fixture.is_dir());
    let fixture = fixture.map(|path| {
        format!(
            "{}: the fixture {} is not a directory",
            selected.shown,
            paths::display(&path)
        )
    });
    let directory = snapshot::directory(&selected.path);
    let names = spec.all_steps().flat_map(|step| {
        step.action
            .baseline_names()
            .into_iter()
            .map(move |name| (step, name))
    });
    let baselines = names.filter_map(|(step, name)| {
        let mut for_its_own_systems = spec
            .header
            .systems
            .iter()
            .flatten()
            .map(|system| directory.join(system).join(name));
        let elsewhere = for_its_own_systems.find(|path| !spec.header.runs_here() && path.exists());
        let path =
            elsewhere.unwrap_or_else(|| snapshot::locate(&directory, name, spec.header.version));
        let problem = match snapshot::read(&path) {
            Ok(Some(_)) => return None,
            Ok(None) => format!(
                "missing baseline {}; create it with playtestr test --update",
                paths::display(&path)
            ),
            Err(error) => format!(
                "cannot read the baseline {}: {error}",
                paths::display(&path)
            ),
        };
        Some(format!("{}: {problem}", step.location))
    });
    fixture.into_iter().chain(baselines).collect()
}

fn files_in(directory: &Path) -> BTreeSet<PathBuf> {
    let entries = std::fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .take(MAX_ENTRIES);
    entries
        .map(|entry| paths::tidy(&entry.path()))
        .filter(|path| path.is_file())
        .collect()
}

/// Every spec in the directory counts, selected or not, since they share its baselines.
fn unreferenced_baselines(directory: &Path) -> Vec<PathBuf> {
    let neighbours = files_in(directory)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "json"));
    let referenced: HashSet<_> = neighbours
        .flat_map(|path| Selected::load(&path).baseline_places())
        .map(|path| paths::comparable(&path))
        .collect();
    let shared = directory.join(snapshot::DIRECTORY);
    let directories = [shared.clone()]
        .into_iter()
        .chain(crate::host::SYSTEMS.map(|system| shared.join(system)));
    let is_hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let baselines = directories.flat_map(|directory| files_in(&directory));
    baselines
        .filter(|path| !is_hidden(path) && !referenced.contains(&paths::comparable(path)))
        .collect()
}
