//! `playtestr explore`

use std::path::PathBuf;
use std::time::Duration;

use super::error::{CliError, Exit};
use super::flags::{self, Jobs, ReportArgs, StartArgs};
use super::utf8_path;
use crate::explore::{self, Comparison, ExploreError, Request};
use crate::output::{self, Stdout};
use crate::report::{details_file, github};
use crate::suite::{Outputs, Selected, SuiteError, checks};

const LONGEST_SEARCH: Duration = Duration::from_secs(7 * 24 * 3_600);

#[derive(clap::Args)]
pub struct Args {
    /// How long to search, as in 90s, 5m or 1h; the rest takes at most as long again, or a minute
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = length_of_time)]
    time: Duration,
    /// Repeat the search that printed this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run N copies of the program at once, or `auto` for two per core [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<Jobs>,
    /// Stop searching after N findings
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_findings: Option<u32>,
    /// Where the spec of each finding goes
    #[arg(long, value_name = "DIR", default_value = "artifacts/explore", value_parser = utf8_path)]
    output: PathBuf,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    pub start: StartArgs,
    /// Let random input do all that you can do; only for a throwaway container
    #[arg(long)]
    unconfined: bool,
    /// Specs to go on from, and directories of them [default: tests/terminal]
    #[arg(value_name = "PATH", conflicts_with_all = ["command", "extends", "fixture"])]
    paths: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", last = true)]
    pub command: Vec<String>,
}

fn length_of_time(text: &str) -> Result<Duration, CliError> {
    let units = [
        ("ms", 0.001),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3_600.0),
        ("", 1.0),
    ];
    let seconds = units
        .iter()
        .find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds));
    let length = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let length = length.filter(|length| !length.is_zero() && *length <= LONGEST_SEARCH);
    length.ok_or_else(|| {
        CliError::Usage("use a time such as 90s, 5m or 1h, of at most a week".into())
    })
}

fn specs_to_start_from(args: &Args, name: &str) -> Result<Vec<Selected>, CliError> {
    if !args.command.is_empty() || args.start.extends.is_some() {
        return Ok(Vec::new());
    }
    let with_advice = |error| match error {
        CliError::Usage(_) | CliError::Suite(SuiteError::Unselectable { .. }) => CliError::Usage(
            format!("{error}\nA program comes after two dashes: playtestr {name} -- COMMAND"),
        ),
        other => other,
    };
    if args.start.fixture.is_some() {
        return Err(with_advice(CliError::Usage(
            "--fixture needs a program".into(),
        )));
    }
    let selection = flags::paths_or_default(args.paths.clone())
        .and_then(|paths| super::test::select(&paths, &[&args.output], None));
    Ok(selection.map_err(with_advice)?.specs)
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    search(args, None, stdout)
}

pub fn search(
    args: Args,
    comparison: Option<Comparison>,
    stdout: &mut Stdout,
) -> Result<Exit, CliError> {
    let (name, done) = if comparison.is_some() {
        ("compare --old OLD", "Compared")
    } else {
        ("explore", "Explored")
    };
    let specs = specs_to_start_from(&args, name)?;
    let mut claims = checks::Claims::of_inputs(&specs);
    for (input, role) in [
        (&args.start.extends, "the base"),
        (&args.start.fixture, "the fixture"),
    ] {
        input.iter().for_each(|input| claims.claim(input, role));
    }
    details_file::require_replaceable(&args.output).map_err(SuiteError::from)?;
    checks::destinations(
        claims,
        &specs,
        &Outputs::new(Some(args.output.clone()), None),
        &args.reports.destinations(),
    )?;
    let base = args.start.extends.as_ref().and_then(|base| {
        Selected::header_only(Selected::load(base).sources)
            .spec
            .ok()
    });
    let mut starts = specs
        .iter()
        .flat_map(|selected| &selected.spec)
        .chain(&base);
    let mut jobs = args.jobs.map_or(1, Jobs::count);
    if jobs > 1 && starts.any(|spec| spec.header.lock.is_some()) {
        output::note("a spec has a \"lock\", so the search has one job");
        jobs = 1;
    }
    let request = Request {
        specs,
        program: args.start.into_program(args.command),
        time: args.time,
        seed: args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000)),
        jobs,
        max_findings: args.max_findings.map(|most| most as usize),
        output: args.output,
        is_confined: !args.unconfined,
        comparison,
    };
    let suite = explore::explore(&request, stdout)?;

    if args.reports.is_for_github() {
        let mut annotations = github::Annotations::default();
        suite
            .cases()
            .for_each(|case| stdout.raw(&annotations.for_case(case)));
    }
    let is_all_written = args.reports.write(&suite);
    let results = &suite.report.results;
    let has_findings = results.iter().any(|result| result.finding.is_some());
    if has_findings && let Err(error) = details_file::write(&suite, &request.output) {
        output::warning(&format!("{error}; a merged page will say less"));
    }
    for search in &suite.report.searches {
        if args.reports.report.is_some()
            && let Err(error) = details_file::write_for_search(&suite, *search, &request.output)
        {
            output::warning(&format!("{error}; a merged page will say less"));
        }
        stdout.line(&format!("{done}: {search}"));
    }
    if crate::process::is_cancelled() {
        Ok(Exit::Cancelled)
    } else if results
        .iter()
        .any(|result| result.finding.is_some() && result.is_red())
        || !is_all_written
    {
        Ok(Exit::Failure)
    } else if results.iter().all(|result| result.is_of_a_spec()) {
        Ok(Exit::Success)
    } else {
        Err(ExploreError::CutShort.into())
    }
}
