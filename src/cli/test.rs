//! `playtestr test`

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::flags::{self, Jobs};
use super::{Cli, CliError, Exit, utf8_path};
use crate::files::paths;
use crate::output::{self, Lines, PLAIN, Stdout};
use crate::report::console::Console;
use crate::report::{Collector, details_file, github, saved};
use crate::results::Status;
use crate::run::{Options, UpdateMode};
use crate::suite::{
    self, Outputs, Plan, Selected, Selection, Shard, SuiteError, Task, Tracing, checks,
};
use crate::text::shell_word;

#[derive(clap::Args)]
pub struct Args {
    /// Print the selected specs, one per line, and launch nothing
    #[arg(long, conflicts_with_all = ["Execution", "ReportArgs"])]
    list: bool,
    /// Take only part I of N of the selection
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Take only the specs that failed, were cancelled or never ran in this JSON report
    #[arg(long, value_name = "REPORT", value_parser = utf8_path)]
    failed_in: Option<PathBuf>,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    reports: flags::ReportArgs,
    /// Spec files, and directories to search for *.json; flags come first [default: tests/terminal]
    #[arg(value_name = "PATH", trailing_var_arg = true)]
    paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
struct Execution {
    /// Write new and changed baselines
    #[arg(long)]
    update: bool,
    /// With --update and one spec: update only this snapshot
    #[arg(long, value_name = "NAME", requires = "update")]
    snapshot: Option<String>,
    /// Write new and changed baselines under DIR instead, and still fail
    #[arg(long, value_name = "DIR", value_parser = utf8_path, conflicts_with_all = ["update", "snapshot"])]
    update_to: Option<PathBuf>,
    /// Write evidence to a new directory under DIR, not beside each spec
    #[arg(long, value_name = "DIR", value_parser = utf8_path)]
    artifacts_dir: Option<PathBuf>,

    /// Keep an asciicast of each failure beside its evidence; with =all, of every spec
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "failures")]
    trace: Option<Tracing>,
    /// Print the screen after each step
    #[arg(long)]
    show: bool,
    /// Run N specs at once, or `auto` for two per core [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<Jobs>,
    /// Start no more specs after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Give this variable to every target and command; without a value, the host's
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = flags::variable)]
    env: Vec<(String, String)>,
    /// Run each spec N times; any failed run fails it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000), conflicts_with_all = ["update", "update_to"])]
    repeat: Option<u32>,
    /// Keep the workspace of a failed or cancelled spec, and print its path
    #[arg(long)]
    keep_workspace_on_failure: bool,
    /// Fail a spec that has a warning
    #[arg(long)]
    deny_warnings: bool,
}

impl Execution {
    fn update_mode(&self) -> UpdateMode {
        match &self.snapshot {
            Some(name) => UpdateMode::Only(name.clone()),
            None if self.update => UpdateMode::All,
            None if self.update_to.is_some() => UpdateMode::Propose,
            None => UpdateMode::Compare,
        }
    }
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    refuse_flag_after_path(&args.paths)?;
    let Args {
        list,
        shard,
        failed_in,
        execution,
        reports,
        paths,
    } = args;
    let paths = flags::paths_or_default(paths)?;
    let failed = failed_in.map(specs_left_in).transpose()?;
    let narrow = |specs| {
        let mut specs: Vec<Selected> = if let Some(shard) = shard {
            shard.take(specs)
        } else {
            specs
        };
        if let Some(failed) = &failed {
            specs.retain(|selected| failed.contains(&paths::comparable(&selected.path)));
            if specs.is_empty() {
                output::note("none of the selected specs failed in that report");
            }
        }
        specs
    };
    if list {
        let mut lines = Lines::default();
        narrow(select(&paths, &[], shard)?.specs)
            .iter()
            .for_each(|selected| lines.add(&[(PLAIN, &selected.shown)]));
        stdout.print(&lines);
        return Ok(Exit::Success);
    }

    super::cancel_on_signals()?;
    let output_roots: Vec<_> = [&execution.artifacts_dir, &execution.update_to]
        .into_iter()
        .flatten()
        .map(PathBuf::as_path)
        .collect();
    let specs = select(&paths, &output_roots, shard)?.specs;
    let mut outputs = Outputs::new(execution.artifacts_dir.clone(), execution.update_to.clone());

    checks::updates(&specs, &execution.update_mode())?;
    checks::destinations(
        checks::Claims::of_inputs(&specs),
        &specs,
        &outputs,
        &reports.destinations(),
    )?;
    let specs = narrow(specs);

    let directory_error = outputs.open_run_directory().err();
    let options = Options {
        update: execution.update_mode(),

        env: execution.env.clone(),
        keep_workspace: execution.keep_workspace_on_failure,
        deny_warnings: execution.deny_warnings,
        ..Options::default()
    };
    let (jobs, repeat) = (
        execution.jobs.map_or(1, Jobs::count),
        execution.repeat.unwrap_or(1) as usize,
    );
    let for_github = reports.is_for_github();
    let mut console = Console::new(
        stdout,
        specs.len(),
        for_github.then(github::Annotations::default),
    );
    let mut collector = Collector::new(&mut console);
    let task = Task {
        options,
        trace: execution.trace,
        show: execution.show,
        ..Task::default()
    };
    let runs: Vec<_> = specs
        .iter()
        .map(|selected| (selected, task.clone()))
        .collect();
    suite::run(
        &Plan {
            specs: &runs,
            jobs,
            repeat,
            fail_fast: execution.fail_fast,
        },
        &mut outputs,
        &mut collector,
    );

    let suite = collector.into_suite();
    directory_error
        .iter()
        .for_each(|error| output::error(&error.to_string()));
    let is_all_written = reports.write(&suite) && directory_error.is_none();
    if let Some(Err(error)) = outputs
        .run_directory()
        .map(|directory| details_file::write(&suite, directory))
    {
        output::warning(&format!("{error}; a merged page will say less"));
    }
    if let Some(report) = reports
        .report
        .as_ref()
        .filter(|report| suite::would_select(&paths, &output_roots, report))
    {
        let report = paths::display(report);
        output::warning(&format!(
            "the next run will take {report} for a spec; write it under artifacts/ instead"
        ));
    }
    console.summarize(&suite);

    Ok(if crate::process::is_cancelled() {
        Exit::Cancelled
    } else if suite.report.summary.is_green() && is_all_written {
        Exit::Success
    } else {
        Exit::Failure
    })
}

/// Those that have not passed, and were not skipped. Dropping one that cannot be found would make the run green.
fn specs_left_in(report: PathBuf) -> Result<HashSet<PathBuf>, CliError> {
    let mut specs = HashSet::new();
    for result in saved::merge(std::slice::from_ref(&report))?.results {
        if !result.is_red() && result.status != Status::NotRun {
            continue;
        }
        if !Path::new(&result.spec_path).is_file() {
            return Err(CliError::Usage(format!(
                "{} names {}, which did not pass and is not there; run this from the directory of that run, or run all specs",
                paths::display(&report),
                result.spec_path
            )));
        }
        specs.insert(paths::comparable(result.spec_path.as_ref()));
    }
    Ok(specs)
}

pub fn select(
    paths: &[PathBuf],
    excluded: &[&Path],
    shard: Option<Shard>,
) -> Result<Selection, CliError> {
    let selection = suite::select(paths, excluded, shard)?;
    for (path, reason) in &selection.left_out {
        output::note(&format!("{path} {reason}; leaving it out"));
    }
    if selection.specs.is_empty() {
        Err(SuiteError::NothingSelected.into())
    } else {
        Ok(selection)
    }
}

fn refuse_flag_after_path(paths: &[PathBuf]) -> Result<(), CliError> {
    let given: Vec<OsString> = std::env::args_os().skip(1).collect();
    let before_paths = &given[..given.len().saturating_sub(paths.len())];
    let is_flag = |word: &str| word.starts_with('-') && word != "-";
    let mut words = paths.iter().map(|path| path.to_string_lossy().into_owned());
    if before_paths.contains(&"--".into()) {
        return Ok(());
    }
    let Some(misplaced) = words.clone().find(|word| is_flag(word)) else {
        return Ok(());
    };
    let mut command = Cli::command();
    command.build();
    let known = || {
        command
            .find_subcommand("test")
            .into_iter()
            .flat_map(clap::Command::get_arguments)
    };
    let takes_value = |flag: &str| {
        known().any(|arg| {
            arg.get_long() == flag.strip_prefix("--")
                && arg.get_action().takes_values()
                && !arg.is_require_equals_set()
        })
    };
    let mut flags: Vec<_> = before_paths
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let mut rest = Vec::new();
    while let Some(word) = words.next() {
        if !is_flag(&word) {
            rest.push(word);
            continue;
        }
        let has_value = word.starts_with("--") && takes_value(&word);
        flags.push(word);
        if has_value {
            flags.extend(words.next());
        }
    }
    let fixed = flags
        .iter()
        .chain(&rest)
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ");
    Err(CliError::Usage(format!(
        "flags must come before paths, and {misplaced} follows one. Use:\nplaytestr {fixed}"
    )))
}
