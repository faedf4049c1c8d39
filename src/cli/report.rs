//! `playtestr report`

use std::path::{Path, PathBuf};

use super::{CliError, Exit, utf8_path};
use crate::files::paths;
use crate::output::{self, Stdout};
use crate::report::{Format, saved};
use crate::suite::Selected;
use crate::suite::checks::Claims;

#[derive(clap::Args)]
pub struct Args {
    /// A JSON report; repeat the flag, or give several, to merge
    #[arg(long, required = true, value_name = "FILE", num_args = 1..)]
    input: Vec<PathBuf>,
    /// Evidence is read only from inside this directory
    #[arg(long, value_name = "DIR", value_parser = utf8_path)]
    evidence_root: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE", value_parser = utf8_path)]
    output: PathBuf,
    /// [default: by the output's extension .xml, .md or .json, else html]
    #[arg(long)]
    format: Option<Format>,
    /// Fail unless the inputs hold exactly N results
    #[arg(long, value_name = "N")]
    expect_total: Option<usize>,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let report = saved::merge(&args.input)?;
    let total = report.summary.total;
    if let Some(expected) = args.expect_total.filter(|expected| *expected != total) {
        let message = format!(
            "--expect-total is {expected}, but the inputs hold {total}; a shard is missing or stale"
        );
        return Err(CliError::Usage(message));
    }

    // Specs are read only to learn which files the output must not replace.
    let specs: Vec<_> = report
        .results
        .iter()
        .map(|result| Selected::load(Path::new(&result.spec_path)))
        .collect();
    let mut claims = Claims::of_inputs(&specs);
    args.input
        .iter()
        .for_each(|input| claims.claim(input, "the input"));
    for path in report
        .results
        .iter()
        .flat_map(saved::evidence_paths)
        .flatten()
    {
        claims.claim(Path::new(&path), "the evidence file");
    }
    claims.take_destination(&args.output, "--output", crate::files::Kind::Report)?;

    let format = args.format.unwrap_or(
        match args
            .output
            .extension()
            .and_then(|extension| extension.to_str())
        {
            Some("xml") => Format::Junit,
            Some("md") => Format::Markdown,
            Some("json") => Format::Json,
            _ => Format::Html,
        },
    );
    let has_evidence = report
        .results
        .iter()
        .flat_map(saved::evidence_paths)
        .any(|path| path.is_some());
    if has_evidence && !args.evidence_root.is_dir() {
        let root = paths::display(&args.evidence_root);
        output::warning(&format!(
            "--evidence-root {root} is not a directory, so all evidence is marked as missing"
        ));
    }
    let suite = saved::with_evidence(report, &args.evidence_root);
    format.write(&suite, &args.output)?;
    stdout.line(&format!(
        "Wrote {}: {}",
        paths::display(&args.output),
        suite.report.summary
    ));
    Ok(Exit::Success)
}
