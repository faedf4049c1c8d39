//! What a screen now has in the place of a text or a style that a step looks for.

use similar::{Algorithm, DiffTag};

use super::anchors::style_matcher;
use crate::screen::words::{Class, lines_in};
use crate::screen::{self, STYLES_HEADING, lines};
use crate::spec::{Search, StyleMatcher};
use crate::terminal::{Color, Frame, Style};

const MAX_MATCHES: usize = 20;
/// With fewer rows of its own, a screen cannot be told from a reworded one.
const TELLING_ROWS: usize = 3;
const SHORTEST_WORD: usize = 3;

fn text_rows(baseline: &str) -> Vec<&str> {
    baseline
        .lines()
        .take_while(|line| *line != STYLES_HEADING)
        .collect()
}

/// The words of `new_row` that stand where `old_row` has `old`.
fn in_row(old: &str, old_row: &str, new_row: &str) -> Option<String> {
    let start = old_row[..old_row.find(old)?].chars().count();
    let cells = start..start + old.chars().count();
    let (old_line, new_line) = (lines_in(old_row).pop()?, lines_in(new_row).pop()?);
    let (ours, theirs) = (old_line.words(), new_line.words());
    let first = ours.iter().position(|word| word.cells.end > cells.start)?;
    let last = ours.iter().rposition(|word| word.cells.start < cells.end)?;
    let [old_texts, new_texts] =
        [&ours, &theirs].map(|words| words.iter().map(|word| &word.text).collect::<Vec<_>>());
    let mut taken = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            let pairs = gone
                .zip(come)
                .filter(|(ours, _)| (first..=last).contains(ours));
            taken.extend(pairs.map(|(_, theirs)| theirs));
        } else if gone.start <= last && gone.end > first {
            taken.extend(come);
        }
    }
    // A pointer or a frame beside the text may have changed too.
    let is_word = |index: &&usize| theirs[**index].class != Class::Sign;
    let keeps_signs = ours[first].class == Class::Sign;
    let start = *taken.iter().find(|index| keeps_signs || is_word(index))?;
    let end = *taken
        .iter()
        .rfind(|index| !theirs[**index].text.starts_with(screen::looks::is_border))?;
    Some(new_line.text_in(theirs[start].cells.start..theirs[end].cells.end))
}

/// From the rows of the screen that stand where the baseline has `old`.
pub fn by_baseline(old: &str, baseline: &str, screen: &str) -> Vec<String> {
    let (core, old_rows, new_rows) = (old.trim(), text_rows(baseline), text_rows(screen));
    lines::pairs(&old_rows, &new_rows)
        .into_iter()
        .filter_map(|(ours, theirs)| in_row(core, old_rows[ours], new_rows[theirs]))
        .filter(|new| new != core && new.contains(char::is_alphabetic))
        .map(|new| old.replacen(core, &new, 1))
        .collect()
}

/// Whether most of what the baseline has beyond the screen `before` is not there `now`, in any wording.
pub fn has_gone(baseline: &str, before: &str, now: &str) -> bool {
    let keys = |text| {
        let lines = text_rows(text).into_iter().flat_map(lines_in);
        lines
            .map(|line| line.key)
            .filter(|key| key.len() > 1)
            .collect::<Vec<_>>()
    };
    let (mut brought, before, now) = (keys(baseline), keys(before), keys(now));
    let has = |keys: &[String], word: &str| {
        keys.iter()
            .any(|key| key.split(' ').any(|other| other == word))
    };
    let is_new = |word: &str| word.len() >= SHORTEST_WORD && !has(&before, word);
    // A row that only has another word than before was reworded, and not brought.
    brought.retain(|key| {
        let words = key.split(' ').filter(|word| word.len() >= SHORTEST_WORD);
        let (new, old): (Vec<_>, Vec<_>) = words.partition(|word| is_new(word));
        new.len() > old.len()
    });
    let is_there = |key: &&String| key.split(' ').any(|word| is_new(word) && has(&now, word));
    brought.len() >= TELLING_ROWS && brought.iter().filter(is_there).count() * 2 < brought.len()
}

/// Most of the other letters on the screen have it too, so it marks nothing.
fn is_usual(style: &StyleMatcher, frame: &Frame, own: &[screen::Position]) -> bool {
    let cells = frame
        .rows
        .iter()
        .enumerate()
        .flat_map(|(row, cells)| (0..cells.len()).map(move |col| (row, col)));
    let others = cells.filter(|cell| {
        frame.rows[cell.0]
            .cell(cell.1)
            .0
            .starts_with(char::is_alphanumeric)
            && !own.contains(cell)
    });
    let (alike, unlike): (Vec<_>, Vec<_>) =
        others.partition(|cell| screen::search::cells_have_style(frame, &[*cell], style));
    alike.len() > unlike.len()
}

/// The style that sets the text of `search` apart on `frame`, and did not on `before`.
pub fn style_of(search: &Search, before: Option<&Frame>, frame: &Frame) -> Option<StyleMatcher> {
    let with = |style: &StyleMatcher| Search {
        style: style.clone(),
        ..search.clone()
    };
    for cells in screen::find(frame, &with(&StyleMatcher::default()), MAX_MATCHES) {
        let mut drawn = cells.iter().map(|(row, col)| frame.rows[*row].cell(*col));
        let (_, style) = drawn.rfind(|(text, _)| !text.trim().is_empty())?;
        let recoloured = StyleMatcher {
            fg: search.style.fg.map(|_| style.fg),
            bg: search.style.bg.map(|_| style.bg),
            ..search.style.clone()
        };
        let has_colours = ![recoloured.fg, recoloured.bg].contains(&Some(Color::Default));
        let without_ground = Style {
            bg: Color::Default,
            ..style
        };
        let candidates = [
            has_colours.then_some(recoloured),
            style_matcher(style),
            style_matcher(without_ground),
        ];
        let is_fit = |candidate: &StyleMatcher| {
            let is_on = |frame: &Frame| !screen::find(frame, &with(candidate), 1).is_empty();
            is_on(frame) && !before.is_some_and(is_on) && !is_usual(candidate, frame, &cells)
        };
        if let Some(found) = candidates.into_iter().flatten().find(is_fit) {
            return Some(found);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::examples::screen;
    use super::*;

    #[test]
    fn a_baseline_says_where_to_look() {
        let (old, new) = (
            "╭─ Todos ────╮╭─ Help ─╮\n│ milk",
            "╭─ My tasks ─╮╭─ Help ─╮\n│ milk",
        );
        assert_eq!(by_baseline("Todos", old, new), ["My tasks"]);
        assert_eq!(
            by_baseline("Name: ", "Hi\n◇ Name:\nBye", "Hi\n◆ Who are you?"),
            ["Who are you? "]
        );
        assert!(by_baseline("Todos", old, "").is_empty());
    }

    #[test]
    fn a_dialog_that_does_not_open_has_gone_and_a_reworded_one_has_not() {
        let dialog = "Files\nAre you sure?\nIt cannot be undone\nYes No";
        assert!(has_gone(dialog, "Files", "Files\nDeleted"));
        assert!(!has_gone(
            dialog,
            "Files",
            "Files\nReally?\nIt cannot be undone\nYes No"
        ));
    }

    #[test]
    fn a_highlight_has_a_successor_only_if_it_has_moved_and_stands_out() {
        let red = StyleMatcher {
            bg: Some(Color::Indexed(1)),
            ..StyleMatcher::default()
        };
        let search = Search {
            style: red,
            ..Search::text("pear")
        };
        let after = |text| {
            style_of(
                &search,
                Some(&screen("\x1b[44mapple\x1b[m\npear\nquince")),
                &screen(text),
            )
        };
        assert_eq!(
            after("apple\n\x1b[44mpear\x1b[m\nquince").unwrap().bg,
            Some(Color::Indexed(4))
        );
        assert_eq!(after("\x1b[44mapple\x1b[m\npear\nquince"), None);
        assert_eq!(after("\x1b[44mapple\npear\nquince"), None);
    }
}
