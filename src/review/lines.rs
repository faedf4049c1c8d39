//! A baseline's diff as separate changes, so that each can be accepted or rejected alone. No I/O.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use similar::DiffTag;

use super::items::Edit;
use crate::snapshot::marks;
use crate::text::compiled;

/// Where a style stands moves with the text that it has.
static PLACE_OF_STYLE: LazyLock<Regex> = LazyLock::new(|| compiled(r"^\d+:\d+-\d+ "));

/// A file's lines as they are compared, and where each starts. The last offset is the file's end.
pub fn lines_of(raw: &str) -> (Vec<String>, Vec<usize>) {
    let text = raw.trim_start_matches('\u{feff}');
    let (mut lines, mut starts) = (Vec::new(), vec![raw.len() - text.len()]);
    for line in text.split_inclusive('\n') {
        starts.push(starts[lines.len()] + line.len());
        lines.push(line.strip_suffix('\n').map_or(line.into(), |line| {
            format!("{}\n", line.trim_end_matches('\r'))
        }));
    }
    (lines, starts)
}

/// The words that have gone and those that have come. Padding and frames only follow them.
fn sameness(old: &[String], new: &[String]) -> String {
    let ([old_line], [new_line]) = (old, new) else {
        return format!("{old:?} {new:?}");
    };
    let words = |line: &str| {
        let line = PLACE_OF_STYLE.replace(line, "");
        let is_word = |token: &&str| {
            !token
                .trim_matches(|character: char| {
                    character.is_whitespace() || crate::screen::looks::is_line(character)
                })
                .is_empty()
        };
        marks::tokens(&line)
            .into_iter()
            .filter(is_word)
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (words(old_line), words(new_line));
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &ours, &theirs);
    let changes = operations
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal);
    let changes: Vec<_> = changes
        .map(|operation| (&ours[operation.old_range()], &theirs[operation.new_range()]))
        .collect();
    if changes.is_empty() {
        format!("{old:?} {new:?}")
    } else {
        format!("{changes:?}")
    }
}

/// Each with what makes it the same as another. `raw` is `None` for a baseline that does not exist yet.
pub fn changes(path: &Path, raw: Option<&str>, new_text: &str) -> Vec<(String, Edit)> {
    let ((old, starts), (new, _)) = (lines_of(raw.unwrap_or_default()), lines_of(new_text));
    let [old_slices, new_slices] =
        [&old, &new].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    let mut parts = crate::screen::lines::changes(&old_slices, &new_slices);
    if raw.is_none() {
        parts = vec![(0..0, 0..new.len())];
    }
    let line_end = if raw.is_some_and(|raw| raw.contains("\r\n")) {
        "\r\n"
    } else {
        "\n"
    };
    let shown = |lines: &[String]| {
        lines
            .iter()
            .map(|line| crate::secrets::hide(line))
            .map(|line| {
                line.strip_suffix('\n')
                    .map_or(format!("{line}␄"), String::from)
            })
            .collect()
    };
    let change = |(gone, come): (Range<usize>, Range<usize>)| {
        let (old, new) = (&old[gone.clone()], &new[come]);
        let replacement = new.concat().replace('\n', line_end);
        let edit = Edit {
            path: path.into(),
            line: gone.start + 1,
            bytes: starts[gone.start]..starts[gone.end],
            replacement,
            old_lines: shown(old),
            new_lines: shown(new),
        };
        (sameness(old, new), edit)
    };
    parts.into_iter().map(change).collect()
}

#[test]
fn a_rewording_is_the_same_change_beside_any_figure_and_a_bug_is_another() {
    let of = |old, new| {
        changes(Path::new("a"), Some(old), new)
            .into_iter()
            .map(|(sameness, _)| sameness)
            .collect::<Vec<_>>()
    };
    let reworded = of("│ Total: 3 │\n", "│ Sum: 3   │\n");
    assert_eq!(
        of("\u{feff}Shop\r\nTotal: 15\r\n", "Shop\nSum: 15\n"),
        reworded
    );
    let both = of("Total: 3\nTax: 1\n", "Sum: 3\nTax: NaN\nNew line\n");
    assert!(both.len() == 3 && both[0] == reworded[0], "{both:?}");
    assert_ne!(of("Total: 3\n", "Sum: NaN\n"), reworded);
}
