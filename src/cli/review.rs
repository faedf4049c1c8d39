//! `playtestr review`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::error::{CliError, Exit};
use super::flags::{self, Jobs};
use super::utf8_path;
use crate::output::Stdout;
use crate::process;
use crate::review::{self, Review, ReviewError};
use crate::suite::SuiteError;
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    /// Apply these items of the latest review, without running anything
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["from", "paths", "env"])]
    accept: Vec<String>,
    /// Review the baselines in a folder that --update-to has filled, without running anything
    #[arg(long, value_name = "DIR", value_parser = utf8_path, conflicts_with_all = ["paths", "env"])]
    from: Option<PathBuf>,
    /// Say that the text OLD is now NEW
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new(), conflicts_with_all = ["accept", "from"])]
    replace: Vec<String>,
    /// Run N specs at once
    #[arg(long, value_name = "N", default_value = "auto")]
    jobs: Jobs,
    /// Give this variable to every target and command; without a value, the host's
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = flags::variable)]
    env: Vec<(String, String)>,
    /// Spec files, and directories to search for *.json [default: tests/terminal]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

fn accept(review: &mut Review, chosen: &[usize], stdout: &mut Stdout) -> Result<(), ReviewError> {
    let files = review.accept(chosen)?;
    if files > 0 {
        stdout.line(&format!("Wrote {}.", counted(files, "file")));
    }
    Ok(())
}

fn accept_pending(ids: &[String], stdout: &mut Stdout) -> Result<Review, ReviewError> {
    let mut review = Review::pending()?;
    let known = review.ids();
    let index_of = |id: &String| {
        known
            .iter()
            .position(|known| known == id.trim_matches(['[', ']']))
            .ok_or_else(|| ReviewError::UnknownItem(id.clone()))
    };
    let chosen: Vec<_> = ids.iter().map(index_of).collect::<Result<_, _>>()?;
    accept(&mut review, &chosen, stdout)?;
    review.keep_pending()?;
    Ok(review)
}

fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

fn present(review: &mut Review, stdout: &mut Stdout) -> Result<(), ReviewError> {
    Review::forget_pending()?;
    if has_terminal() {
        let chosen = review::ask(review, stdout)?;
        return if process::is_cancelled() {
            Ok(())
        } else {
            accept(review, &chosen, stdout)
        };
    }
    for (id, item) in review.ids().iter().zip(&review.items) {
        let mut lines = review::show(id, item);
        lines.add(&[]);
        stdout.print(&lines);
    }
    if !review.items.is_empty() && !stdout.has_failed() {
        review.keep_pending()?;
        stdout.line("Apply those that are right: playtestr review --accept ID…");
    }
    Ok(())
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    if args.accept.is_empty() && !has_terminal() {
        Review::require_room().map_err(SuiteError::from)?;
    }
    let mut review = match &args.from {
        _ if !args.accept.is_empty() => accept_pending(&args.accept, stdout)?,
        Some(folder) => review::from_folder(folder)?,
        None => {
            let specs =
                super::test::select(&flags::paths_or_default(args.paths)?, &[], None)?.specs;
            let replacements = args
                .replace
                .chunks(2)
                .map(|pair| (pair[0].clone(), pair[1].clone()))
                .collect();
            let request = review::Request {
                env: args.env,
                jobs: args.jobs.count(),
                replacements,
            };
            review::from_specs(&specs, &request, stdout)?
        }
    };
    if args.accept.is_empty() && !process::is_cancelled() {
        present(&mut review, stdout)?;
    }
    if process::is_cancelled() {
        stdout.line("The review was cancelled.");
        return Ok(Exit::Cancelled);
    }
    let (items, left) = (review.items.len(), review.left());
    stdout.line(&format!(
        "Review: items={items} accepted={} left={left} failing={}",
        items - left,
        review.failures
    ));
    Ok(if left + review.failures == 0 {
        Exit::Success
    } else {
        Exit::Failure
    })
}
