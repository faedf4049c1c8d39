//! An item as text: every line that it would change, with the changed cells marked.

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

pub fn show(id: &str, item: &Item) -> Lines {
    let mut files: Vec<_> = item.edits.iter().map(|edit| &edit.path).collect();
    files.sort();
    files.dedup();
    let title = match item.is_of_a_spec {
        true => format!(" a new text for {}", counted(item.edits.len(), "step")),
        false => format!(" a change in {}", counted(files.len(), "baseline")),
    };
    let mut lines = Lines::default();
    lines.add(&[(BOLD, &format!("[{id}]")), (PLAIN, &title)]);
    let is_alike = |one: &Edit, other: &Edit| {
        one.old_lines == other.old_lines && one.new_lines == other.new_lines
    };
    for (index, edit) in item.edits.iter().enumerate() {
        if item.edits[..index]
            .iter()
            .any(|earlier| is_alike(earlier, edit))
        {
            continue;
        }
        for place in item.edits[index..]
            .iter()
            .filter(|other| is_alike(other, edit))
        {
            lines.add(&[(
                CYAN,
                &format!("  {}:{}", paths::display(&place.path), place.line),
            )]);
        }
        add_lines("- ", RED, &edit.old_lines, &edit.new_lines, &mut lines);
        add_lines("+ ", GREEN, &edit.new_lines, &edit.old_lines, &mut lines);
    }
    if let Some(row) = &item.row {
        lines.add(&[(DIM, "  on the screen: "), (PLAIN, row)]);
    }
    for caution in &item.cautions {
        lines.add(&[(YELLOW, "  caution: "), (PLAIN, caution)]);
    }
    lines
}
