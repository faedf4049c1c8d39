//! `playtestr audit`

use std::path::PathBuf;

use super::flags::{self, Jobs};
use super::{CliError, Exit};
use crate::output::{GREEN, Lines, PLAIN, Progress, Stdout, YELLOW};
use crate::results::Status;
use crate::run::Options;
use crate::spec::{Role, Spec};
use crate::suite::{Finished, Scheduler, Selected};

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
    let scheduler = Scheduler::new().map_err(CliError::system("watch for signals"))?;
    let mut specs = super::test::select(&flags::paths_or_default(args.paths)?, &[])?.specs;
    let run = |specs: &[Selected], doing: &str| {
        let (progress, mut done) = (Progress::default(), 0);
        progress.show(&format!("[0/{}] {doing}", specs.len()));
        let runs = scheduler.run_unseen(specs, Options::default(), args.jobs.0, |_| {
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
    for (selected, plain) in specs
        .iter()
        .zip(run(&specs, "running the specs as they are"))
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
            variants.iter().zip(&runs),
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
    if !spec.runs_here() {
        Some("it is not for this system")
    } else if spec.workspace.is_none() {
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
fn without_each_input(selected: &Selected, spec: &Spec) -> Vec<Selected> {
    let inputs = (1..)
        .zip(&spec.steps)
        .filter(|(_, step)| matches!(step.action.role(), Role::Input | Role::Resize));
    let variant = |number| Selected {
        left_out_step: Some(number),
        ..Selected::from_sources(selected.sources.clone())
    };
    inputs.map(|(number, _)| variant(number)).collect()
}

fn report<'a>(
    selected: &Selected,
    spec: &Spec,
    runs: impl ExactSizeIterator<Item = (&'a Selected, &'a Finished)>,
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
