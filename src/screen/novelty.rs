//! Which matches are new: in a place that had none, and neither old text that was drawn again nor an echo.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::looks::is_line;
use super::search::find_in;
use super::{Position, Window, find};
use crate::spec::{Area, Search};
use crate::terminal::{Frame, LineId};
use regex::Regex;

type Match = Vec<Position>;

const SHORTEST_ROW: usize = 12;

/// Where a match starts. It follows its text when the screen scrolls.
fn place(frame: &Frame, cells: &[Position]) -> Option<(LineId, usize)> {
    let &(row, col) = cells.first()?;
    Some((*frame.line_ids.get(row)?, col))
}

/// The matches that start in a place where none of the `earlier` frames has one. All must follow lines.
pub fn find_new<'a>(
    frame: &Frame,
    search: &Search,
    earlier: impl Iterator<Item = &'a Frame>,
) -> Vec<Match> {
    let mut old_places = HashSet::new();
    for old in earlier {
        // Text that scrolls into the region was there before too.
        let region = Window::new(old, &search.area);
        let columns = Window {
            rows: 0..old.rows.len(),
            ..region.clone()
        };
        for window in [region, columns, Window::new(old, &Area::WITH_HISTORY)] {
            old_places.extend(
                find_in(old, &window, search, usize::MAX)
                    .iter()
                    .filter_map(|cells| place(old, cells)),
            );
        }
    }
    let mut matches = find(frame, search, usize::MAX);
    matches.retain(|cells| place(frame, cells).is_some_and(|place| !old_places.contains(&place)));
    matches
}

/// What stands before and after a match in its row, but for spaces and figures.
fn neighbours(frame: &Frame, cells: &[Position]) -> Option<[String; 2]> {
    let (&(first_row, first), &(last_row, last)) = (cells.first()?, cells.last()?);
    let sides = [
        frame.rows[first_row].text_in(0..first),
        frame.rows[last_row].text_in(last + 1..frame.rows[last_row].len()),
    ];
    Some(sides.map(|side| {
        side.replace(
            |character: char| character == ' ' || character.is_numeric(),
            "",
        )
    }))
}

/// Whether a match is one of `old` that has moved along its row, together with the text on one side of it.
pub fn has_moved_sideways(
    cells: &[Position],
    now: &Frame,
    old: &Frame,
    search: &Search,
    typed: &str,
) -> bool {
    let line_of = |frame, cells| place(frame, cells).map(|(line, _)| line);
    let in_line = |frame| {
        let mut matches = find(frame, search, usize::MAX);
        matches.retain(|other| place(frame, other).map(|(line, _)| line) == line_of(now, cells));
        matches
    };
    let (earlier, Some([before, after])) = (in_line(old), neighbours(now, cells)) else {
        return false;
    };
    let is_same = |earlier: &Match| {
        text_of(old, earlier) == text_of(now, cells)
            && !is_input_line(&phrase_around(old, earlier), typed.trim())
            && neighbours(old, earlier)
                .is_some_and(|[left, right]| left == before || right == after)
    };
    in_line(now).len() <= earlier.len() && earlier.iter().any(is_same)
}

/// A match with the words around it, as far as a gap or a frame's line.
pub fn phrase_around(frame: &Frame, cells: &[Position]) -> String {
    let (Some(&(first_row, first_col)), Some(&(last_row, last_col))) =
        (cells.first(), cells.last())
    else {
        return String::new();
    };
    let before = frame.rows[first_row]
        .text_in(0..first_col)
        .replace(is_line, "  ");
    let after = frame.rows[last_row]
        .text_in(last_col + 1..frame.rows[last_row].len())
        .replace(is_line, "  ");
    let own = text_of(frame, cells);
    let (before, after) = (
        before.rsplit("  ").next().unwrap_or(""),
        after.split("  ").next().unwrap_or(""),
    );
    // An age or a clock beside old text changes by itself.
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b\d+(:\d\d)+\b|\b\d+ ?[a-z]+ ago\b").expect("it is valid"));
    format!(
        "{}{own}{}",
        TIME.replace_all(before, "0"),
        TIME.replace_all(after, "0")
    )
    .trim()
    .into()
}

fn text_of(frame: &Frame, cells: &[Position]) -> String {
    cells
        .iter()
        .map(|&(row, col)| frame.rows[row].cell(col).0)
        .collect()
}

/// Whether `phrase` shows the `typed` line, or one row of a line that is too long for that.
fn is_input_line(phrase: &str, typed: &str) -> bool {
    let after_prompt = phrase.split_once(' ').map_or("", |(_, rest)| rest);
    let is_one_row_of_it = after_prompt.len() >= SHORTEST_ROW && typed.contains(after_prompt);
    !typed.is_empty() && (phrase.contains(typed) || is_one_row_of_it)
}

/// The phrases of the matches of `old` that have been erased since, and not scrolled away. The line that was `typed`
/// is left out: a target that takes a line clears it, and shows it elsewhere.
pub fn erased_phrases(old: &Frame, now: &Frame, search: &Search, typed: &str) -> Vec<String> {
    let anywhere = Window::new(now, &Area::WITH_HISTORY);
    let mut left = find_in(now, &anywhere, search, usize::MAX);
    left.extend(find(now, search, usize::MAX));
    let left: HashSet<_> = left.iter().filter_map(|cells| place(now, cells)).collect();
    let is_erased = |cells: &&Match| {
        place(old, cells)
            .is_some_and(|place| now.line_ids.contains(&place.0) && !left.contains(&place))
    };
    let erased = find(old, search, usize::MAX);
    let mut phrases: Vec<_> = erased
        .iter()
        .filter(is_erased)
        .map(|cells| phrase_around(old, cells))
        .collect();
    phrases.retain(|phrase| !is_input_line(phrase, typed.trim()));
    phrases
}

/// How many of the `new` phrases are left when each `explained` one has accounted for one of them.
pub fn count_unexplained(mut new: Vec<String>, explained: &[String]) -> usize {
    for old in explained {
        // Something drawn before old text does not make that new.
        let same = new.iter().position(|phrase| phrase == old);
        if let Some(index) = same.or_else(|| new.iter().position(|phrase| phrase.ends_with(old))) {
            new.swap_remove(index);
        }
    }
    new.len()
}
