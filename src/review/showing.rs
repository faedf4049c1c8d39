//! An item as text: every line that it would change, with the changed cells marked.

use std::collections::BTreeSet;

use anstyle::Style;

use super::items::{Edit, Item};
use crate::files::paths;
use crate::output::{BOLD, CYAN, DIM, GREEN, Lines, PLAIN, RED, YELLOW};
use crate::report::console::show_invisible;
use crate::snapshot::marks;
use crate::text::counted;

fn add_lines(sign: &str, color: Style, own: &[String], others: &[String], lines: &mut Lines) {
    let visible = |line: &String| show_invisible(&format!("+{line}"))[1..].to_string();
    for (index, line) in own.iter().map(visible).enumerate() {
        let other = others
            .get(index)
            .filter(|_| others.len() == own.len())
            .map_or(line.clone(), visible);
        let parts = marks::stretches(&line, &other).into_iter().map(|part| {
            (
                if part.is_changed {
                    color.invert()
                } else {
                    color
                },
                part.text,
            )
        });
        lines.add(
            &[(PLAIN, "  "), (color, sign)]
                .into_iter()
                .chain(parts)
                .collect::<Vec<_>>(),
        );
    }
}

/// Of an item that changes only colours, which are listed.
const MAX_EXAMPLES: usize = 4;

fn title_of(item: &Item) -> String {
    let (of_steps, of_baselines): (Vec<_>, Vec<_>) =
        item.edits.iter().partition(|edit| edit.is_of_a_step);
    let baselines: BTreeSet<_> = of_baselines.iter().map(|edit| &edit.path).collect();
    let what = if item.colours.is_empty() {
        "text"
    } else {
        "colour"
    };
    let parts = [
        (!of_steps.is_empty())
            .then(|| format!(" a new {what} for {}", counted(of_steps.len(), "step"))),
        (!baselines.is_empty())
            .then(|| format!(" a change in {}", counted(baselines.len(), "baseline"))),
    ];
    parts
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", and")
}

pub fn show(id: &str, item: &Item) -> Lines {
    let title = title_of(item);
    let mut lines = Lines::default();
    lines.add(&[(BOLD, &format!("[{id}]")), (PLAIN, &title)]);
    let is_alike = |one: &Edit, other: &Edit| {
        one.old_lines == other.old_lines && one.new_lines == other.new_lines
    };
    let shown = if item.colours.is_empty() {
        &item.edits[..]
    } else {
        &item.edits[..item.edits.len().min(MAX_EXAMPLES)]
    };
    for (index, edit) in shown.iter().enumerate() {
        if shown[..index].iter().any(|earlier| is_alike(earlier, edit)) {
            continue;
        }
        let alike = shown[index..].iter().filter(|other| is_alike(other, edit));
        let mut places: Vec<_> = alike.map(|place| (&place.path, place.line)).collect();
        places.dedup();
        for (path, line) in places {
            lines.add(&[(CYAN, &format!("  {}:{line}", paths::display(path)))]);
        }
        add_lines("- ", RED, &edit.old_lines, &edit.new_lines, &mut lines);
        add_lines("+ ", GREEN, &edit.new_lines, &edit.old_lines, &mut lines);
    }
    if shown.len() < item.edits.len() {
        let more = counted(item.edits.len() - shown.len(), "more line");
        lines.add(&[(
            DIM,
            &format!("  and {more}, in which only these colours change:"),
        )]);
        for (old, new) in &item.colours {
            lines.add(&[
                (RED, &format!("  {old}")),
                (PLAIN, " becomes "),
                (GREEN, new),
            ]);
        }
    }
    if let Some(row) = &item.row {
        lines.add(&[(DIM, "  on the screen: "), (PLAIN, row)]);
    }
    for caution in &item.cautions {
        lines.add(&[(YELLOW, "  caution: "), (PLAIN, caution)]);
    }
    lines
}
