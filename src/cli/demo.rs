//! `playtestr demo`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{CliError, Exit, supervision, utf8_path};
use crate::files::{self, paths};
use crate::output::Stdout;
use crate::picture::{Film, Shot, svg};
use crate::report::Collector;
use crate::report::console::Console;
use crate::run::demo::{self, Footage};
use crate::run::{self, Context, Options, Outcome};
use crate::spec::Spec;
use crate::suite::checks::{self, Claims};
use crate::suite::{Observer, Outputs, Runs, Selected};

/// How long the last screen stays before the film starts again.
const LAST_LOOK: Duration = Duration::from_millis(2_500);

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

fn writer_for(output: &Path) -> Result<fn(&Film) -> String, CliError> {
    match output.extension().and_then(|extension| extension.to_str()) {
        Some("svg") => Ok(svg::render),
        Some("cast") => Ok(Film::to_cast),
        _ => Err(CliError::Usage("--output must end in .svg or .cast".into())),
    }
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let render = writer_for(&args.output)?;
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
    } else if !spec.runs_here() {
        return Err(CliError::Usage(format!(
            "{} is not for {}",
            selected.shown,
            crate::host::os()
        )));
    }
    Claims::of_inputs(std::slice::from_ref(&selected)).require_free(&args.output, "--output")?;
    checks::require_no_spec(&args.output, "--output")?;
    let work = || {
        let (outcome, footage) = perform(&selected, spec);
        let title = outcome.result.name.clone();
        let footage = footage.filter(|_| !outcome.result.is_red());
        let finished = Outputs::none().finish(&selected, outcome, Runs::default());
        Collector::new(&mut Console::new(stdout, 1, None)).finished(&selected, finished);
        let Some(footage) = footage else {
            return Ok(if crate::process::is_cancelled() {
                Exit::Cancelled
            } else {
                Exit::Failure
            });
        };
        let shots = cut(footage, args.step);
        let length = shots[shots.len() - 1].at + LAST_LOOK;
        files::write_atomically(
            &args.output,
            render(&Film {
                title,
                terminal: spec.terminal,
                shots,
                length,
            })
            .as_bytes(),
        )?;
        stdout.line(&format!("Wrote {}", paths::display(&args.output)));
        Ok(Exit::Success)
    };
    supervision::in_child(work, || {})
}

fn perform(selected: &Selected, spec: &Spec) -> (Outcome, Option<Footage>) {
    let context = Context {
        spec,
        sources: &selected.sources,
        options: &Options {
            show: true,
            ..Options::default()
        },
    };
    let mut footage = None;
    let drive = |driver: &mut run::Driver| demo::perform(driver).map(|taken| footage = Some(taken));
    (
        run::execute(&context, selected.blank_result(), |_| {}, drive),
        footage,
    )
}

/// The still of `step`, or the shots from the first that shows something to the last that does.
fn cut(
    Footage {
        mut shots,
        mut stills,
    }: Footage,
    step: Option<usize>,
) -> Vec<Shot> {
    if let Some(step) = step {
        return vec![Shot {
            at: Duration::ZERO,
            frame: stills.swap_remove(step - 1),
        }];
    }
    let is_drawn = |shot: &Shot| !shot.frame.is_blank();
    shots.truncate(shots.iter().rposition(is_drawn).unwrap_or(0) + 1);
    shots.drain(..shots.iter().position(is_drawn).unwrap_or(0));
    let start = shots[0].at;
    shots.iter_mut().for_each(|shot| shot.at -= start);
    shots
}
