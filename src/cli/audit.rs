//! `playtestr audit`

use std::path::PathBuf;

use super::flags::{self, Jobs};
use super::{CliError, Exit};
use crate::output::{GREEN, Lines, PLAIN, Progress, Stdout, YELLOW};
use crate::results::Status;
use crate::spec::{Role, Spec};
use crate::suite::{self, Finished, Selected, Task};

#[derive(clap::Args)]
pub struct Args {
    /// Do N runs at once, or `auto`
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: Jobs,
    /// Spec files, and directories to search for *.json [default: tests/terminal]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
struct Totals {
    audited: usize,
    inputs: usize,
    unnoticed: usize,
    skipped: usize,
    failing: usize,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    let mut specs = super::test::select(&flags::paths_or_default(args.paths)?, &[])?.specs;
    let run = |specs: &[(&Selected, Task)], doing: &str| {
        let (progress, mut done) = (Progress::default(), 0);
        progress.show(&format!("[0/{}] {doing}", specs.len()));
        let runs = suite::run_quietly(specs, args.jobs.0, |_| {
            done += 1;
            progress.show(&format!("[{done}/{}] {doing}", specs.len()));
        });
        progress.show("");
        runs
    };
    let mut totals = Totals::default();
    specs.retain(|selected| {
        let Some(reason) = reason_to_skip(selected) else {
            return true;
        };
        totals.skipped += 1;
        say(
            stdout,
            YELLOW,
            "SKIP",
            &format!("{}: {reason}", selected.shown),
        );
        false
    });
    let as_they_are: Vec<_> = specs
        .iter()
        .map(|selected| (selected, Task::default()))
        .collect();
    for (selected, plain) in specs
        .iter()
        .zip(run(&as_they_are, "running the specs as they are"))
    {
        let (Ok(spec), Status::Passed) = (&selected.spec, plain.result.status) else {
            totals.failing += 1;
            let cause = plain
                .result
                .failure
                .map(|failure| failure.message)
                .unwrap_or_default();
            say(
                stdout,
                YELLOW,
                "FAIL",
                &format!(
                    "{} does not pass, so it cannot be audited: {cause}",
                    selected.shown
                ),
            );
            continue;
        };
        let variants = without_each_input(selected, spec);
        let runs = run(
            &variants,
            &format!("leaving out each input of {}", selected.shown),
        );
        if crate::process::is_cancelled() {
            return Ok(Exit::Cancelled);
        }
        report(
            selected,
            spec,
            variants.iter().map(|(_, task)| task).zip(&runs),
            &mut totals,
            stdout,
        );
    }
    let Totals {
        audited,
        inputs,
        unnoticed,
        skipped,
        failing,
    } = totals;
    stdout.line(&format!(
        "Audit: specs={audited} inputs={inputs} unnoticed={unnoticed} skipped={skipped} failing={failing}"
    ));
    Ok(match unnoticed + failing {
        _ if crate::process::is_cancelled() => Exit::Cancelled,
        0 if audited > 0 => Exit::Success,
        _ => Exit::Failure,
    })
}

fn reason_to_skip(selected: &Selected) -> Option<&'static str> {
    let spec = selected.spec.as_ref().ok()?;
    if !spec.header.runs_here() {
        Some("it is not for this system")
    } else if spec.header.workspace.is_none() {
        Some("it has no \"workspace\", and a lost key can make later ones do harm")
    } else {
        None
    }
}

fn say(stdout: &mut Stdout, color: anstyle::Style, label: &str, text: &str) {
    let mut lines = Lines::default();
    lines.add(&[(color.bold(), label), (PLAIN, " "), (PLAIN, text)]);
    stdout.print(&lines);
}

/// A key with `until` checks its own effect, so it is not among them.
fn without_each_input<'a>(selected: &'a Selected, spec: &Spec) -> Vec<(&'a Selected, Task)> {
    let inputs = (1..)
        .zip(&spec.steps)
        .filter(|(_, step)| matches!(step.action.role(), Role::Input | Role::Resize));
    let without = |number| Task {
        left_out_step: Some(number),
        ..Task::default()
    };
    inputs
        .map(|(number, _)| (selected, without(number)))
        .collect()
}

fn report<'a>(
    selected: &Selected,
    spec: &Spec,
    runs: impl ExactSizeIterator<Item = (&'a Task, &'a Finished)>,
    totals: &mut Totals,
    stdout: &mut Stdout,
) {
    let inputs = runs.len();
    let passing = runs.filter(|(_, run)| run.result.status == Status::Passed);
    let unnoticed: Vec<_> = passing
        .filter_map(|(variant, _)| variant.left_out_step)
        .collect();
    totals.audited += 1;
    totals.inputs += inputs;
    totals.unnoticed += unnoticed.len();
    if unnoticed.is_empty() {
        let finding = match inputs {
            0 => "has no input to leave out".into(),
            1 => "needs its one input".into(),
            _ => format!("needs each of its {inputs} inputs"),
        };
        say(
            stdout,
            GREEN,
            "OK",
            &format!("{} {finding}", selected.shown),
        );
    }
    for number in unnoticed {
        let step = &spec.steps[number - 1];
        let inside = step
            .definitions
            .last()
            .map(|place| format!(" (defined at {place})"))
            .unwrap_or_default();
        say(
            stdout,
            YELLOW,
            "WEAK",
            &format!(
                "{}: the spec still passes without step {number}: {step}{inside}",
                step.location
            ),
        );
    }
}
