//! A baseline's diff as separate changes, so that each can be accepted or rejected alone. No I/O.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use similar::DiffTag;

use super::colours;
use super::items::{Edit, Sameness};
use crate::snapshot::marks;
use crate::text::compiled;

/// Where a style stands moves with the text that it has.
static PLACE_OF_STYLE: LazyLock<Regex> = LazyLock::new(|| compiled(r"^(\d+):\d+-\d+ "));
/// Its place, its style and its text.
static LINE_OF_STYLE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"^(\d+:\d+-\d+|usually) ([^"\n]*?)( ".*"|)\n$"#));

/// Some bytes of a line, and what takes their place.
type Replacement = (Range<usize>, String);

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

/// The words that have gone and those that have come. `None` if only padding and frames differ, which follow them.
pub fn changed_words(old_line: &str, new_line: &str) -> Option<Sameness> {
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
    (!changes.is_empty()).then(|| Sameness::Words(format!("{changes:?}")))
}

fn recolouring(old: &str, new: &str) -> Option<Sameness> {
    let [
        [old_place, old_style, old_text],
        [new_place, new_style, new_text],
    ] = [
        LINE_OF_STYLE.captures(old)?.extract().1,
        LINE_OF_STYLE.captures(new)?.extract().1,
    ];
    let found = colours::between(old_style, new_style)?;
    (old_place == new_place && old_text == new_text).then_some(Sameness::Colours(found))
}

/// A line of style whose words have changed as well as its colours, as the versions of it that have one change each,
/// that of the words first. So a bug in those words can be rejected, and a new theme accepted.
fn apart(old: &str, new: &str) -> Option<Vec<(String, Vec<Replacement>)>> {
    let [old_parts, new_parts] = [LINE_OF_STYLE.captures(old)?, LINE_OF_STYLE.captures(new)?];
    if old_parts[3] == new_parts[3] {
        return None;
    }
    let (place, style, text) = (old_parts.get(1)?, old_parts.get(2)?, old_parts.get(3)?);
    let mut changes = vec![vec![
        (place.range(), new_parts[1].to_string()),
        (text.range(), new_parts[3].to_string()),
    ]];
    for (gone, come) in colours::between(style.as_str(), &new_parts[2])? {
        // A default colour is not written, so it has no place of its own.
        let start = style.start() + style.as_str().find(&gone)?;
        new_parts[2].find(&come)?;
        changes.push(vec![(start..start + gone.len(), come)]);
    }
    let with_its_line = |replacements: Vec<Replacement>| {
        let mut line = old.to_string();
        for (bytes, replacement) in replacements.iter().rev() {
            line.replace_range(bytes.clone(), replacement);
        }
        (line, replacements)
    };
    Some(changes.into_iter().map(with_its_line).collect())
}

/// `earlier` are the changes above it. A style that has only moved belongs to the change of its row's text.
fn sameness(old: &[String], new: &[String], earlier: &[(Sameness, Edit)]) -> Sameness {
    let of_its_row = |line: &str| {
        let row: usize = PLACE_OF_STYLE.captures(line)?[1].parse().ok()?;
        earlier
            .iter()
            .find(|(_, edit)| edit.line == row)
            .map(|(sameness, _)| sameness.clone())
    };
    let found = match (old, new) {
        ([old], [new]) => recolouring(old, new)
            .or_else(|| changed_words(old, new))
            .or_else(|| of_its_row(old)),
        _ => None,
    };
    found.unwrap_or_else(|| Sameness::Words(format!("{old:?} {new:?}")))
}

fn shown(lines: &[String]) -> Vec<String> {
    let show = |line: &String| {
        let line = crate::secrets::hide(line);
        line.strip_suffix('\n')
            .map_or(format!("{line}␄"), String::from)
    };
    lines.iter().map(show).collect()
}

/// The edits that `whole` is made of, if its line has [changed in several ways](apart). Those of colours follow that of words.
fn parts_of(
    whole: &Edit,
    old: &str,
    new: &str,
    earlier: &[(Sameness, Edit)],
) -> Option<Vec<(Sameness, Edit)>> {
    let (mut parts, mut of_the_words) = (Vec::new(), None);
    for (line, replacements) in apart(old, new)? {
        let (new, start) = (&[line], whole.bytes.start);
        let sameness = sameness(&[old.into()], new, earlier);
        for (bytes, replacement) in replacements {
            let part = Edit {
                bytes: start + bytes.start..start + bytes.end,
                replacement,
                new_lines: shown(new),
                follows: of_the_words.clone(),
                ..whole.clone()
            };
            parts.push((sameness.clone(), part));
        }
        of_the_words.get_or_insert(sameness);
    }
    Some(parts)
}

/// Each with what makes it the same as another. `raw` is `None` for a baseline that does not exist yet.
pub fn changes(path: &Path, raw: Option<&str>, new_text: &str) -> Vec<(Sameness, Edit)> {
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
    let mut found = Vec::new();
    for (gone, come) in parts {
        let (old, new) = (&old[gone.clone()], &new[come]);
        let replacement = new.concat().replace('\n', line_end);
        let edit = Edit {
            path: path.into(),
            line: gone.start + 1,
            bytes: starts[gone.start]..starts[gone.end],
            replacement,
            old_lines: shown(old),
            new_lines: shown(new),
            is_of_a_step: false,
            follows: None,
        };
        let parts = match (old, new) {
            ([old], [new]) => parts_of(&edit, old, new, &found),
            _ => None,
        };
        let whole = || vec![(sameness(old, new, &found), edit)];
        found.extend(parts.unwrap_or_else(whole));
    }
    found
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
