//! `playtestr try`

use std::path::Path;

use super::flags::ProgramArgs;
use super::{CliError, Exit};
use crate::output::{BOLD, CYAN, DIM, Lines, PLAIN, Stdout};
use crate::process::{ExitStatus, signal_name};
use crate::record::{Look, Script, Unsaved};
use crate::screen::Masks;
use crate::spec::Area;
use crate::terminal::Style;

#[derive(clap::Args)]
pub struct Args {
    /// Text with keys in angle brackets, as in 'demo<Enter><wait:Done><Ctrl+C>'; <lt> types a <
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    keys: Option<Script>,
    /// Also list the styled text of each row
    #[arg(long)]
    styles: bool,
    #[command(flatten)]
    program: ProgramArgs,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    super::cancel_on_signals()?;
    let unsaved = Unsaved::new(&args.program.into(), Path::new("unsaved-by-try.json"))?;
    let status = unsaved.try_out(args.keys.unwrap_or_default(), |look| {
        stdout.print(&describe(look, args.styles))
    })?;
    stdout.line(&match status {
        Some(ExitStatus::Code(code)) => format!("The program exited with code {code}."),
        Some(status @ ExitStatus::Signal(number)) => {
            format!(
                "The program exited with code {}: it was killed by {}.",
                status.code(),
                signal_name(number)
            )
        }
        None => "The program was still running, and has been stopped.".into(),
    });
    Ok(Exit::Success)
}

fn describe(
    Look {
        title,
        frame,
        secrets,
    }: &Look,
    lists_styles: bool,
) -> Lines {
    let masks = Masks::new(Vec::new(), secrets.iter().map(String::as_str));
    let mut lines = Lines::default();
    let cursor = frame.cursor;
    let visibility = if cursor.visible { "" } else { ", hidden" };
    let facts = format!(
        " ({}, cursor at row {} col {}{visibility})",
        frame.size,
        cursor.row + 1,
        cursor.col + 1
    );
    lines.add(&[
        (BOLD, &format!("── {}", masks.redact(title))),
        (DIM, &facts),
    ]);
    let rows = masks.view(frame, &Area::SCREEN);
    let is_styled = |(_, style): &(_, Style)| lists_styles && *style != Style::default();
    let used = rows
        .iter()
        .rposition(|row| !row.text().is_empty() || row.runs().iter().any(is_styled))
        .map_or(0, |last| last + 1);
    for (number, row) in (1..).zip(&rows[..used]) {
        lines.add(&[(DIM, &format!("{number:3} │")), (PLAIN, row.text())]);
        for (cols, style) in row.runs().into_iter().filter(is_styled) {
            let style = frame.describe(style, |address| masks.redact(address));
            lines.add(&[(
                CYAN,
                &format!("      cols {}-{}: {style}", cols.start + 1, cols.end),
            )]);
        }
    }
    lines
}
