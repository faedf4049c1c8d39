//! `playtestr audit`

use std::path::PathBuf;

use super::flags::{self, Jobs};
use super::{CliError, Exit};
use crate::output::{GREEN, Lines, PLAIN, Stdout, YELLOW};
use crate::results::{Category, SpecResult, Status, StepStatus};
use crate::run::Options;
use crate::spec::{Action, Role, Spec, Step, StepNumber};
use crate::suite::{self, Selected, Task};

/// Nearly every run ends by waiting out a timeout, which needs no CPU.
const JOBS_PER_CORE: usize = 6;

#[derive(clap::Args)]
pub struct Args {
    /// Do N runs at once, or `auto` for six per core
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
    inconclusive: usize,
    /// The weak steps of definitions that have been listed.
    listed: std::collections::HashSet<(String, usize)>,
}

/// What a run without one input has shown.
#[derive(PartialEq)]
enum Finding {
    Noticed,
    Unnoticed,
    /// It failed, but not for the lack of that input.
    Inconclusive,
}

fn finding(result: &SpecResult, left_out: usize) -> Finding {
    use Category::{
        AssertionTimeout, CommandFailure, SnapshotMismatch, StateAssertionFailure,
        TerminalNotRestored, UnexpectedExit,
    };
    let Some(category) = result.category() else {
        return Finding::Unnoticed;
    };
    let is_after_it = match result.failed_step() {
        Some((StepNumber::Step(number), _)) => number > left_out,
        Some((StepNumber::Setup(_) | StepNumber::Teardown(_), _)) => false,
        // The watch after the last step, unless nothing was taken at all.
        None => result
            .steps
            .iter()
            .any(|step| step.status == StepStatus::Passed),
    };
    let assertions = [
        AssertionTimeout,
        CommandFailure,
        SnapshotMismatch,
        StateAssertionFailure,
        TerminalNotRestored,
        UnexpectedExit,
    ];
    if is_after_it && assertions.contains(&category) {
        Finding::Noticed
    } else {
        Finding::Inconclusive
    }
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    let mut specs = super::test::select(&flags::paths_or_default(args.paths)?, &[], None)?.specs;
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
        .map(|selected| (selected, task_without(None)))
        .collect();
    let plain_runs = suite::run_quietly(
        &as_they_are,
        args.jobs.count(),
        "running the specs as they are",
        |_| {},
    );
    let mut passing = Vec::new();
    for (selected, plain) in specs.iter().zip(plain_runs) {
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
        for warning in &plain.explanation.warnings {
            say(stdout, YELLOW, "warning:", &warning.to_string());
        }
        passing.push((selected, spec));
    }
    audit_together(
        &passing,
        args.jobs.count_with(JOBS_PER_CORE),
        &mut totals,
        stdout,
    );
    if crate::process::is_cancelled() {
        return Ok(Exit::Cancelled);
    }
    let Totals {
        audited,
        inputs,
        unnoticed,
        skipped,
        failing,
        inconclusive,
        ..
    } = totals;
    let rest = if inconclusive > 0 {
        format!(" inconclusive={inconclusive}")
    } else {
        String::new()
    };
    stdout.line(&format!(
        "Audit: specs={audited} inputs={inputs} unnoticed={unnoticed} skipped={skipped} failing={failing}{rest}"
    ));
    Ok(match unnoticed + failing + inconclusive {
        0 if audited > 0 => Exit::Success,
        _ => Exit::Failure,
    })
}

/// A lost key can make later ones do harm, which must not reach the user's home.
fn task_without(left_out_step: Option<usize>) -> Task {
    Task {
        left_out_step,
        options: Options {
            protects_home: true,
            ..Options::default()
        },
        ..Task::default()
    }
}

/// No job waits for the last run of a spec. Each spec is reported as soon as its runs are in.
fn audit_together(
    specs: &[(&Selected, &Spec)],
    jobs: usize,
    totals: &mut Totals,
    stdout: &mut Stdout,
) {
    let mut runs = Vec::new();
    for (selected, spec) in specs {
        runs.extend(audited_steps(spec).map(|number| (*selected, task_without(Some(number)))));
    }
    let mut unreported = specs.iter().peekable();
    let mut report_complete_specs = |results: &mut Vec<SpecResult>| {
        while let Some((selected, spec)) =
            unreported.next_if(|(_, spec)| audited_steps(spec).count() == results.len())
        {
            report(selected, spec, &std::mem::take(results), totals, stdout);
        }
    };
    let mut results = Vec::new();
    report_complete_specs(&mut results);
    suite::run_quietly(&runs, jobs, "leaving out each input", |finished| {
        if !crate::process::is_cancelled() {
            results.push(finished.result.clone());
            report_complete_specs(&mut results);
        }
    });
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

/// A key with `until` and `suspend` check their own effect, so they are not among them.
fn is_audited(step: &Step) -> bool {
    let is_input = matches!(step.action.role(), Role::Input | Role::Resize);
    is_input && !step.is_housekeeping && !matches!(step.action, Action::Suspend { .. })
}

/// Their numbers.
fn audited_steps(spec: &Spec) -> impl Iterator<Item = usize> {
    (1..)
        .zip(&spec.steps)
        .filter(|(_, step)| is_audited(step))
        .map(|(number, _)| number)
}

fn report(
    selected: &Selected,
    spec: &Spec,
    results: &[SpecResult],
    totals: &mut Totals,
    stdout: &mut Stdout,
) {
    let inputs = results.len();
    totals.audited += 1;
    totals.inputs += inputs;
    let mut are_all_noticed = true;
    for (number, result) in audited_steps(spec).zip(results) {
        let step = &spec.steps[number - 1];
        let inside = step
            .definitions
            .last()
            .map(|place| format!(" (defined at {place})"))
            .unwrap_or_default();
        let without = format!("without step {number}: {step}{inside}");
        match finding(result, number) {
            Finding::Noticed => continue,
            Finding::Unnoticed => {
                totals.unnoticed += 1;
                if step
                    .definitions
                    .last()
                    .is_none_or(|place| totals.listed.insert((place.file.clone(), place.offset)))
                {
                    say(
                        stdout,
                        YELLOW,
                        "WEAK",
                        &format!("{}: the spec still passes {without}", step.location),
                    );
                }
            }
            Finding::Inconclusive => {
                totals.inconclusive += 1;
                let cause = result
                    .failure
                    .as_ref()
                    .map_or("", |failure| &failure.message);
                say(
                    stdout,
                    YELLOW,
                    "INCONCLUSIVE",
                    &format!(
                        "{}: the run {without} failed for another reason: {cause}",
                        step.location
                    ),
                );
            }
        }
        are_all_noticed = false;
    }
    if are_all_noticed {
        let needs = match inputs {
            0 => "has no input to leave out".into(),
            1 => "needs its one input".into(),
            _ => format!("needs each of its {inputs} inputs"),
        };
        say(stdout, GREEN, "OK", &format!("{} {needs}", selected.shown));
    }
}
