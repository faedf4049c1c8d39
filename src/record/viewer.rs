//! Printing the looks of `try`: whole, only what has changed, or only the last.

use std::ops::Range;

use super::look_json::LookJson;
use super::{Activity, Arrival, Look, Update};
use crate::output::{BOLD, CYAN, DIM, Lines, PLAIN, RED, Stdout};
use crate::run::BugKind;
use crate::screen::Masks;
use crate::screen::looks::stands_out;
use crate::spec::Area;
use crate::terminal::{Frame, Row, Style};
use crate::text::quote;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Print {
    /// The whole screen after each input
    All,
    /// Only the rows that differ from the screen before, and a highlight that has moved
    Changes,
    /// The whole screen, after the last input only
    Last,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Rows,
    RowsAndStyles,
    /// One line for each look, and nothing else on stdout.
    Json,
}

pub struct Viewer<'a> {
    stdout: &'a mut Stdout,
    print: Print,
    format: Format,
    /// In a session, it may be from an earlier call.
    previous: Option<Look>,
    has_new_look: bool,
}

impl<'a> Viewer<'a> {
    pub fn new(stdout: &'a mut Stdout, print: Print, format: Format) -> Self {
        Self {
            stdout,
            print,
            format,
            previous: None,
            has_new_look: false,
        }
    }

    fn show(&mut self, look: &Look, earlier: Option<&Frame>) {
        if self.format == Format::Json {
            self.stdout.raw(&LookJson::of(look).to_line());
        } else {
            self.stdout.print(&describe(
                look,
                earlier,
                self.format == Format::RowsAndStyles,
            ));
        }
    }

    pub fn watch(&mut self, update: &Update) {
        match update {
            Update::Arrived(Arrival {
                failure: Some(failure),
                ..
            }) if self.format == Format::Json => crate::output::note(failure),
            Update::Arrived(Arrival {
                failure: Some(failure),
                ..
            }) => failure.lines().for_each(|line| self.stdout.line(line)),
            Update::Earlier(look) => self.previous.clone_from(look),
            Update::Look(look) => {
                for (name, value) in &look.secrets {
                    crate::secrets::keep(name, value);
                }
                self.has_new_look = true;
                let earlier = self.previous.replace(look.clone());
                match self.print {
                    Print::All => self.show(look, None),
                    Print::Changes => self.show(look, earlier.as_ref().map(|look| &*look.frame)),
                    Print::Last => {}
                }
            }
            _ => {}
        }
    }

    /// Gives the last look.
    pub fn finish(mut self) -> Option<Look> {
        let last = self.previous.take()?;
        if self.print == Print::Last && self.has_new_look {
            self.show(&last, None);
        }
        Some(last)
    }
}

/// With an `earlier` frame, only what differs from that.
fn describe(look: &Look, earlier: Option<&Frame>, lists_styles: bool) -> Lines {
    let mut screen = Listing {
        frame: &look.frame,
        masks: Masks::new(Vec::new(), look.secrets.values().map(String::as_str)),
        lists_styles,
        lines: Lines::default(),
    };
    screen.add_title(&look.title);
    match earlier {
        Some(earlier) => screen.add_changes_since(earlier),
        None => screen.add_all_rows(),
    }
    screen.add_activity(look);
    screen.lines
}

struct Listing<'a> {
    frame: &'a Frame,
    masks: Masks,
    lists_styles: bool,
    lines: Lines,
}

fn has_word(row: &Row, cols: &Range<usize>) -> bool {
    row.text_in(cols.clone()).contains(char::is_alphanumeric)
}

/// The stretches of `new` that have taken over a highlight from another row, whatever has become of their text.
fn highlighted(old_rows: &[Row], old: &Row, new: &Row) -> Vec<(Range<usize>, Style)> {
    let mut runs = new.runs();
    runs.retain(|(cols, style)| {
        let had_it = |row: &Row| row.cell(cols.start).1 == *style;
        stands_out(*style)
            && has_word(new, cols)
            && !had_it(old)
            && old_rows.iter().filter(|row| had_it(row)).count() == 1
    });
    runs
}

/// The words of `new` that have stayed, but not in their style.
fn restyled(old: &Row, new: &Row) -> Vec<(Range<usize>, Style)> {
    let has_other_style = |col: usize| {
        let (text, style) = new.cell(col);
        !text.trim().is_empty() && old.cell(col).1 != style
    };
    let mut runs = new.runs();
    runs.retain(|(cols, _)| {
        old.text_in(cols.clone()) == new.text_in(cols.clone())
            && has_word(new, cols)
            && cols.clone().any(has_other_style)
    });
    runs
}

impl Listing<'_> {
    fn add_title(&mut self, title: &str) {
        let cursor = self.frame.cursor;
        let visibility = if cursor.visible { "" } else { ", hidden" };
        let facts = format!(
            " ({}, cursor at row {} col {}{visibility})",
            self.frame.size,
            cursor.row + 1,
            cursor.col + 1
        );
        self.lines.add(&[
            (BOLD, &format!("── {}", self.masks.redact(title))),
            (DIM, &facts),
        ]);
    }

    fn listed_styles(&self, row: &Row) -> Vec<(Range<usize>, Style)> {
        let mut runs = row.runs();
        runs.retain(|(_, style)| self.lists_styles && *style != Style::default());
        runs
    }

    fn style_in_words(&self, style: Style) -> String {
        if style == Style::default() {
            "plain".into()
        } else {
            self.frame
                .describe(style, |address| self.masks.redact(address))
        }
    }

    fn add_row(&mut self, index: usize, row: &Row) {
        self.lines
            .add(&[(DIM, &format!("{:3} │", index + 1)), (PLAIN, row.text())]);
        for (cols, style) in self.listed_styles(row) {
            let words = format!(
                "      cols {}-{}: {}",
                cols.start + 1,
                cols.end,
                self.style_in_words(style)
            );
            self.lines.add(&[(CYAN, &words)]);
        }
    }

    fn add_all_rows(&mut self) {
        let rows = self.masks.view(self.frame, &Area::SCREEN);
        let is_used = |row: &Row| !row.text().is_empty() || !self.listed_styles(row).is_empty();
        let used = rows.iter().rposition(is_used).map_or(0, |last| last + 1);
        for (index, row) in rows[..used].iter().enumerate() {
            self.add_row(index, row);
        }
    }

    fn add_changes_since(&mut self, earlier: &Frame) {
        let (old_rows, rows) = (
            self.masks.view(earlier, &Area::SCREEN),
            self.masks.view(self.frame, &Area::SCREEN),
        );
        let blank = Row::default();
        let old_row = |index: usize| old_rows.get(index).unwrap_or(&blank);
        let has_changed = |index: &usize| {
            let (old, new) = (old_row(*index), &rows[*index]);
            old.text() != new.text()
                || !restyled(old, new).is_empty()
                || self.listed_styles(old) != self.listed_styles(new)
        };
        let changed: Vec<_> = (0..rows.len()).filter(has_changed).collect();
        if changed.is_empty() {
            self.lines.add(&[(DIM, "    │no row has changed")]);
        }
        let is_blank = |index: usize| rows[index].text().is_empty() && !self.lists_styles;
        let stretches: Vec<_> = changed
            .chunk_by(|one, next| is_blank(*one) && (*one..=*next).all(is_blank))
            .collect();
        for stretch in stretches {
            let index = stretch[0];
            if let [_, .., last] = stretch {
                self.lines.add(&[(
                    DIM,
                    &format!("    │rows {} to {} are blank", index + 1, last + 1),
                )]);
                continue;
            }
            self.add_row(index, &rows[index]);
            let mut named = restyled(old_row(index), &rows[index]);
            named.extend(highlighted(&old_rows, old_row(index), &rows[index]));
            named.sort_by_key(|(cols, _)| cols.start);
            named.dedup();
            for (cols, style) in named {
                let text = quote(rows[index].text_in(cols).trim());
                self.lines.add(&[(
                    CYAN,
                    &format!("      {text} is now {}", self.style_in_words(style)),
                )]);
            }
        }
    }

    fn add_activity(&mut self, look: &Look) {
        let mut words = match &look.activity {
            Activity::WaitsForInput => "waiting for input".into(),
            Activity::Busy => "busy".into(),
            Activity::Suspended => "suspended, until <resume>".into(),
            Activity::Gone(status, _) => format!("gone, with exit code {}", status.code()),
        };
        if !look.has_settled {
            words += ", and the screen keeps changing";
        }
        let bug = match &look.activity {
            Activity::Gone(_, Some(bug)) if bug.kind == BugKind::Crash => {
                format!("; it crashed: {}", bug.place)
            }
            Activity::Gone(_, Some(bug)) => format!("; it left the terminal broken: {}", bug.place),
            _ => String::new(),
        };
        self.lines.add(&[
            (DIM, "    └ "),
            (PLAIN, &words),
            (RED, &self.masks.redact(&bug)),
        ]);
    }
}

#[cfg(test)]
mod tests {
    use super::super::guesses::examples::screen;
    use super::*;

    /// Without the title and the last line.
    fn changes(before: &str, after: &str) -> Vec<String> {
        let look = Look {
            title: String::new(),
            frame: screen(after),
            secrets: [("PASSWORD".into(), "hunter2".into())].into(),
            has_settled: true,
            activity: Activity::Busy,
        };
        let text = describe(&look, Some(&screen(before)), false).plain_text();
        let lines: Vec<_> = text.lines().map(String::from).collect();
        lines[1..lines.len() - 1].into()
    }

    #[test]
    fn only_rows_that_differ_are_given() {
        assert_eq!(
            changes("Menu\nTotal: 0", "Menu\nTotal: 4"),
            ["  2 │Total: 4"]
        );
        assert_eq!(changes("Menu", "Menu"), ["    │no row has changed"]);
    }

    #[test]
    fn a_highlight_that_has_moved_is_named() {
        assert_eq!(
            changes(
                "\x1b[7mtea\x1b[0m\nmilk\nwater",
                "tea\n\x1b[7mmilk\x1b[0m\nwater"
            ),
            [
                "  1 │tea",
                "      \"tea\" is now plain",
                "  2 │milk",
                "      \"milk\" is now inverse"
            ]
        );
    }

    #[test]
    fn so_is_one_that_has_come_with_new_text() {
        let lines = changes("\x1b[7mtea\x1b[0m\nmilk", "tea\n\x1b[7mjuice\x1b[0m\nmilk");
        assert_eq!(
            lines[2..4],
            ["  2 │juice", "      \"juice\" is now inverse"]
        );
    }

    #[test]
    fn rows_that_were_cleared_take_one_line() {
        assert_eq!(
            changes("a\nb\n\nc\nd", "a\n\n\n\ne"),
            ["    │rows 2 to 4 are blank", "  5 │e"]
        );
    }

    #[test]
    fn a_secret_stays_hidden_when_its_style_changes() {
        assert!(
            !changes("hunter2", "\x1b[7mhunter2")
                .concat()
                .contains("hunter2")
        );
    }
}
