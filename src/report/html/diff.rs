//! A unified diff with its changed cells marked.

use std::ops::Range;

use maud::{Markup, html};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::grid;
use crate::report::console::show_invisible;
use crate::terminal::Frame;
use crate::text::escape_line;

const HEADER_LINES: usize = 2;

struct Line<'a> {
    /// With its sign.
    text: &'a str,
    class: &'static str,
    /// Its number in the new text, from 1.
    number: usize,
    /// The line that it replaces or is replaced by, with its sign.
    counterpart: Option<&'a str>,
}

fn lines(diff: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut next_number: usize = 1;
    for (index, text) in diff.lines().enumerate() {
        let class = match text.chars().next() {
            _ if index < HEADER_LINES => "head",
            Some('+') => "added",
            Some('-') => "removed",
            Some(' ') => "same",
            _ => "head",
        };
        if let Some((_, new_range)) = text
            .strip_prefix("@@")
            .and_then(|ranges| ranges.split_once('+'))
        {
            next_number = new_range
                .split([',', ' '])
                .next()
                .and_then(|start| start.parse().ok())
                .unwrap_or(1);
        }
        lines.push(Line {
            text,
            class,
            number: next_number,
            counterpart: None,
        });
        next_number = next_number.saturating_add(matches!(class, "added" | "same").into());
    }
    let is_one_change = |above: &Line, below: &Line| {
        matches!(
            (above.class, below.class),
            ("removed", "removed" | "added") | ("added", "added")
        )
    };
    for change in lines.chunk_by_mut(is_one_change) {
        let (removed, added) =
            change.split_at_mut(change.partition_point(|line| line.class == "removed"));
        for (old, new) in removed.iter_mut().zip(added) {
            (old.counterpart, new.counterpart) = (Some(new.text), Some(old.text));
        }
    }
    lines
}

/// Each cluster of `text` with its columns.
fn columns(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.graphemes(true).scan(0, |col, cluster| {
        let start = *col;
        *col += cluster.width().max(1);
        Some((start..*col, cluster))
    })
}

/// `text` in stretches, each with its columns and whether `other` has something else in those cells.
fn stretches(text: &str, other: &str) -> Vec<(Range<usize>, String, bool)> {
    let mut theirs = columns(other).peekable();
    let mut stretches: Vec<(Range<usize>, String, bool)> = Vec::new();
    for (cols, cluster) in columns(text) {
        while theirs
            .next_if(|(their_cols, _)| their_cols.start < cols.start)
            .is_some()
        {}
        let is_changed = theirs.peek() != Some(&(cols.clone(), cluster));
        match stretches.last_mut() {
            Some((all, text, was_changed)) if *was_changed == is_changed => {
                all.end = cols.end;
                text.push_str(cluster);
            }
            _ => stretches.push((cols, cluster.into(), is_changed)),
        }
    }
    stretches
}

pub fn render(title: &str, diff: &str) -> Markup {
    let shown = |text: &str| escape_line(&show_invisible(text));
    html! {
        figure {
            figcaption { (escape_line(title)) }
            div.diff tabindex="0" {
                @for line in lines(diff) {
                    div class=(line.class) data-row=[matches!(line.class, "added" | "same").then_some(line.number)] {
                        @let text = shown(line.text);
                        @match line.counterpart {
                            None => (grid::cells(&text)),
                            Some(other) => {
                                (&text[..1])
                                @for (_, text, is_changed) in stretches(&text[1..], &shown(other)[1..]) {
                                    @if is_changed { mark { (grid::cells(&text)) } } @else { (grid::cells(&text)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Where the changes of `diff` are in `frame`. A line that a mask has changed is not found there, and is left out.
pub fn changed_cells(diff: &str, frame: &Frame) -> Vec<(usize, Range<usize>)> {
    let mut changed = Vec::new();
    for line in lines(diff).iter().filter(|line| line.class == "added") {
        let text = &line.text[1..];
        let start_in = |row: usize| {
            let drawn = frame.screen().get(row)?.text();
            let is_alike = drawn.chars().count() == text.chars().count()
                && drawn
                    .chars()
                    .zip(text.chars())
                    .all(|(drawn, kept)| drawn == kept || kept == '░');
            Some((
                row,
                if is_alike {
                    0
                } else {
                    drawn[..drawn.find(text)?].width()
                },
            ))
        };
        // A region may have begun below the first row.
        let Some((row, start)) =
            (line.number.saturating_sub(1)..frame.screen().len()).find_map(start_in)
        else {
            continue;
        };
        let stretches = stretches(text, line.counterpart.map_or("", |other| &other[1..]));
        let stretches = stretches.into_iter().filter(|(.., is_changed)| *is_changed);
        changed.extend(stretches.map(|(cols, ..)| (row, start + cols.start..start + cols.end)));
    }
    changed
}

#[test]
fn only_the_cells_that_differ_are_marked() {
    let diff = crate::snapshot::diff("a", "top\n你好 12 <b>\n", "top\n你们 13 <b>\n");
    assert!(render("", &diff).0.contains(
        r#"+<i class="wide">你</i><mark><i class="wide">们</i></mark> 1<mark>3</mark> &lt;b&gt;"#
    ));
}
