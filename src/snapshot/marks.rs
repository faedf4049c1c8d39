//! Which parts of a line differ from the line that it replaces.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffTag, TextDiff};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const EFFORT: Duration = Duration::from_millis(20);

/// A part of a line.
pub struct Stretch<'a> {
    pub cols: Range<usize>,
    /// Empty where the other line has something that this one lacks.
    pub text: &'a str,
    pub is_changed: bool,
}

/// Words, runs of spaces, and single signs.
pub fn tokens(line: &str) -> Vec<&str> {
    line.split_word_bounds().collect()
}

fn is_in_step(ours: &[&str], theirs: &[&str]) -> bool {
    ours.len() == theirs.len()
        && ours
            .iter()
            .zip(theirs)
            .all(|(one, other)| one.width() == other.width())
}

/// Words are compared first, so that one that grows does not mark all that follows it.
pub fn stretches<'a>(line: &'a str, other: &str) -> Vec<Stretch<'a>> {
    let (ours, theirs) = (tokens(line), tokens(other));
    let mut parts: Vec<(usize, bool)> = Vec::new();
    for operation in TextDiff::configure()
        .timeout(EFFORT)
        .diff_slices(&theirs, &ours)
        .ops()
    {
        let (own, counterpart) = (
            ours[operation.new_range()].concat(),
            theirs[operation.old_range()].concat(),
        );
        let (cells, their_cells): (Vec<_>, Vec<_>) = (
            own.graphemes(true).collect(),
            counterpart.graphemes(true).collect(),
        );
        if operation.tag() == DiffTag::Replace && is_in_step(&cells, &their_cells) {
            parts.extend(
                cells
                    .iter()
                    .zip(their_cells)
                    .map(|(cell, their_cell)| (cell.len(), *cell != their_cell)),
            );
        } else {
            parts.push((own.len(), operation.tag() != DiffTag::Equal));
        }
    }
    let (mut start, mut col) = (0, 0);
    let join = |run: &[(usize, bool)]| {
        let text = &line[start..start + run.iter().map(|(bytes, _)| bytes).sum::<usize>()];
        let cols = col..col + text.width();
        (start, col) = (start + text.len(), cols.end);
        Stretch {
            cols,
            text,
            is_changed: run[0].1,
        }
    };
    parts
        .chunk_by(|left, right| left.1 == right.1)
        .map(join)
        .collect()
}

#[test]
fn only_what_differs_is_marked() {
    let marked = |line, other| {
        stretches(line, other)
            .iter()
            .filter(|part| part.is_changed)
            .map(|part| (part.cols.clone(), part.text))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        marked("你们 13 <b>", "你好 12 <b>"),
        [(2..4, "们"), (6..7, "3")]
    );
    assert_eq!(
        marked("has 10 items left", "has 9 items left"),
        [(4..6, "10")]
    );
    assert_eq!(marked("one three", "one two three"), [(4..4, "")]);
}
