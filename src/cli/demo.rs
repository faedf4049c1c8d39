//! `playtestr demo`

use super::{CliError, Exit, utf8_path};
use crate::demo::{DemoJob, EXTRA_RUN_TIME, PictureFormat};
use crate::files::{self, paths};
use crate::output::Stdout;
use crate::report::Collector;
use crate::report::console::Console;
use crate::suite::checks::Claims;
use crate::suite::{Listener, Outputs, Runs, Selected};
use crate::worker::Pool;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The .svg or .cast to write, if the spec passes
    #[arg(long, value_name = "FILE", value_parser = utf8_path)]
    output: PathBuf,
    /// Write a still of the screen after this step
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    #[arg(value_name = "SPEC", value_parser = utf8_path)]
    spec: PathBuf,
}

fn format_of(output: &Path) -> Result<PictureFormat, CliError> {
    match output.extension().and_then(|extension| extension.to_str()) {
        Some("svg") => Ok(PictureFormat::Svg),
        Some("cast") => Ok(PictureFormat::Cast),
        _ => Err(CliError::Usage("--output must end in .svg or .cast".into())),
    }
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let format = format_of(&args.output)?;
    let selected = Selected::load(&args.spec);
    let spec = selected
        .spec
        .as_ref()
        .map_err(|error| CliError::Usage(selected.invalid_error(error).to_string()))?;
    if args
        .step
        .is_some_and(|step| !(1..=spec.steps.len()).contains(&step))
    {
        return Err(CliError::Usage(format!(
            "--step must be from 1 to {}",
            spec.steps.len()
        )));
    } else if !spec.header.runs_here() {
        return Err(CliError::Usage(format!(
            "{} is not for {}",
            selected.shown,
            crate::host::os()
        )));
    }
    Claims::of_inputs(std::slice::from_ref(&selected)).take_destination(
        &args.output,
        "--output",
        files::Kind::Picture,
    )?;
    super::cancel_on_signals()?;
    let job = DemoJob {
        sources: selected.sources.clone(),
        format,
        step: args.step,
    };
    let longest = spec.header.run_timeout + EXTRA_RUN_TIME;
    let mut picture = None;
    let outcome = Pool::new().run_alone(&job, longest, selected.blank_result(), |made| {
        picture = Some(made)
    });
    let finished = Outputs::none().finish(&selected, outcome, Runs::default());
    Collector::new(&mut Console::new(stdout, 1, None)).finished(&selected, finished);
    let Some(picture) = picture else {
        return Ok(if crate::process::is_cancelled() {
            Exit::Cancelled
        } else {
            Exit::Failure
        });
    };
    files::write_own(&args.output, files::Kind::Picture, &picture)?;
    stdout.line(&format!("Wrote {}", paths::display(&args.output)));
    Ok(Exit::Success)
}
