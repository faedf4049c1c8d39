//! What is wrong with a screen, by the screen itself or by its repaint. In any doubt, nothing is.

use std::ops::Range;

use super::differences::Cells;
use super::looks::{is_border, is_line, visible_style};
use crate::terminal::{Attributes, Frame, Row, Style};

/// Where programs put their messages and their position.
const STATUS_ROWS: usize = 3;
/// More rows than this with other words are a pop-up that has closed, or another view.
const MAX_REWORDED_ROWS: usize = 4;
const MAX_SHIFT: usize = 3;

/// A right screen and a wrong one, with the cells that show it.
#[derive(Clone, Debug)]
pub struct Pair {
    pub frames: [Frame; 2],
    pub names: [&'static str; 2],
    pub marks: Vec<Cells>,
}

fn look_of(row: &Row, col: usize) -> Style {
    visible_style(row.cell(col))
}

fn span_where(width: u16, differs: impl Fn(&usize) -> bool) -> Option<Range<usize>> {
    let mut cols = (0..width.into()).filter(differs);
    let first = cols.next()?;
    Some(first..cols.next_back().unwrap_or(first) + 1)
}

/// For each row, from the first cell that differs in text or style to the last.
pub fn differing_cells(one: &Frame, other: &Frame) -> Vec<Cells> {
    let rows = one.screen().iter().zip(other.screen()).enumerate();
    let span = |ours: &Row, theirs: &Row| {
        span_where(one.size.width, |col| {
            (ours.cell(*col).0, look_of(ours, *col)) != (theirs.cell(*col).0, look_of(theirs, *col))
        })
    };
    rows.filter_map(|(row, (ours, theirs))| Some((row, span(ours, theirs)?)))
        .collect()
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

fn has_shifted(shown: &[Row], repainted: &[Row], retyped: &[Cells]) -> bool {
    let is_from = |(row, cols): &Cells, other: usize| {
        let text = repainted[*row].text_in(cols.clone());
        other != *row
            && has_words(&text)
            && shown
                .get(other)
                .is_some_and(|other| other.text_in(cols.clone()) == text)
    };
    let moved = retyped.iter().filter(|cells| {
        (cells.0.saturating_sub(MAX_SHIFT)..=cells.0 + MAX_SHIFT).any(|other| is_from(cells, other))
    });
    moved.count() * 3 > retyped.len()
}

/// A view with no words shows its scrolling only where one filler, such as a tilde, gives way to another, or
/// where a line comes in above an empty one.
fn has_filler_shifted(shown: &[Row], repainted: &[Row], retyped: &[Cells]) -> bool {
    let has_moved = |row: usize, by: isize| {
        let text_at =
            |rows: &[Row], by| Some(rows.get(row.checked_add_signed(by)?)?.text().to_owned());
        text_at(shown, 0) == text_at(repainted, by) && text_at(repainted, 0) == text_at(shown, -by)
    };
    let has_gained_a_line = matches!(retyped, [(top, _), (below, _)]
        if *below == top + 1 && shown[*top].text().is_empty() && repainted[*below].text().is_empty());
    has_gained_a_line
        || !retyped.is_empty()
            && [-1, 1]
                .into_iter()
                .any(|by| retyped.iter().all(|(row, _)| has_moved(*row, by)))
}

/// A program that reads a plain line may answer a resize by clearing the screen, which is no repaint.
fn was_only_cleared(repainted: &[Row], retyped: &[Cells]) -> bool {
    let view = &repainted[..repainted.len().saturating_sub(STATUS_ROWS)];
    retyped.len() > MAX_REWORDED_ROWS && view.iter().all(|row| row.text().is_empty())
}

/// It stands apart from what is before it in its row, and leaves nothing behind.
fn is_a_message(shown: &Row, repainted: &Row, cols: &Range<usize>) -> bool {
    let stands_apart = !has_words(&shown.text_in(cols.start.saturating_sub(2)..cols.start));
    stands_apart
        && shown.text_in(cols.clone()).contains(char::is_alphabetic)
        && !has_words(&repainted.text_in(cols.clone()))
}

/// Such as `12,5` or `12:5`. An editor works it out anew, and not always in the same way.
fn is_a_position(row: &Row, cols: &Range<usize>) -> bool {
    let is_in_a_word = |col: &usize| row.cell(*col).0 != " ";
    let start = (0..cols.start).rev().take_while(is_in_a_word).last();
    let end = (cols.end..row.len()).take_while(is_in_a_word).last();
    let word = row.text_in(start.unwrap_or(cols.start)..end.map_or(cols.end, |col| col + 1));
    let is_figure = |part: &str| has_words(part) && !part.contains(char::is_alphabetic);
    word.split_once([',', ':'])
        .is_some_and(|(line, column)| is_figure(line) && is_figure(column))
}

/// A link is underlined while the mouse is on it, which a resize ends.
fn was_under_the_mouse(shown: Style, repainted: Style) -> bool {
    Style {
        attributes: shown.attributes - Attributes::UNDERLINE,
        ..shown
    } == repainted
}

/// The cells of `shown` that were wrong, to judge by its repaint.
pub fn stale_cells(shown: &Frame, repainted: &Frame) -> Vec<Cells> {
    let cells = stale_text_and_styles(shown, repainted);
    if cells.is_empty() {
        super::scroll_bars::misplaced_thumb(shown, repainted)
    } else {
        cells
    }
}

fn stale_text_and_styles(shown: &Frame, repainted: &Frame) -> Vec<Cells> {
    let (before, after, cursor) = (shown.screen(), repainted.screen(), shown.cursor);
    let retyped_in = |row: usize| {
        Some((
            row,
            span_where(shown.size.width, |col| {
                before[row].cell(*col).0 != after[row].cell(*col).0
            })?,
        ))
    };
    let retyped: Vec<_> = (0..before.len()).filter_map(retyped_in).collect();
    let has_other_words = |(row, cols): &&Cells| {
        has_words(&before[*row].text_in(cols.clone()))
            || has_words(&after[*row].text_in(cols.clone()))
    };
    let reworded: Vec<_> = retyped.iter().filter(has_other_words).cloned().collect();
    let has_letters = |(row, cols): &Cells| {
        [before, after].iter().any(|rows| {
            rows[*row]
                .text_in(cols.clone())
                .contains(char::is_alphabetic)
        })
    };
    let is_suggestion = |(row, cols): &Cells| {
        let is_set_off = [before, after].iter().any(|rows| {
            cols.clone()
                .any(|col| look_of(&rows[*row], col) != Style::default())
        });
        cursor.visible && *row == cursor.row && cols.start >= cursor.col && is_set_off
    };
    let is_passing = |cells @ (row, cols): &Cells| {
        (row + STATUS_ROWS >= before.len() && has_letters(cells))
            || [before, after]
                .iter()
                .all(|rows| is_a_position(&rows[*row], cols))
            || is_a_message(&before[*row], &after[*row], cols)
            || is_suggestion(cells)
    };
    let is_prompt = |(row, cols): &Cells| {
        row + 1 == before.len() && !before[*row].text_in(cols.clone()).contains(is_line)
    };
    // A resize may give the view a row back that a command line had taken.
    let continues_the_view = |(row, _): &Cells| {
        *row > 0
            && row + STATUS_ROWS >= before.len()
            && before[*row].text().is_empty()
            && after[*row] == after[row - 1]
    };
    if retyped
        .iter()
        .any(|cells| is_prompt(cells) || continues_the_view(cells))
        || before
            .iter()
            .chain(after)
            .any(|row| row.text().contains(is_disputed))
    {
        return Vec::new();
    }
    // Many programs take a resize for a key, which may answer a question or close a pop-up.
    let is_another_view = |cells @ (row, cols): &Cells| {
        let [old, new] = [before, after].map(|rows| rows[*row].text_in(cols.clone()));
        has_letters(cells)
            && has_words(&old)
            && has_words(&new)
            && (reworded.len() > 1 || old.trim().contains(' ') || new.trim().contains(' '))
    };
    let has_moved =
        cursor.visible && (cursor.row, cursor.col) != (repainted.cursor.row, repainted.cursor.col);
    if has_moved
        || reworded.len() > MAX_REWORDED_ROWS
        || reworded
            .iter()
            .any(|cells| is_passing(cells) || is_another_view(cells))
        || has_shifted(before, after, &reworded)
        || has_filler_shifted(before, after, &retyped)
        || was_only_cleared(after, &retyped)
    {
        return Vec::new();
    }
    // A highlight that only vanishes marked a match or a bracket, and one of a single cell may be a cursor that blinks.
    let is_still_used = |style: Style| {
        after
            .iter()
            .any(|row| (0..row.len()).any(|col| look_of(row, col) == style))
            || style == Style::default()
    };
    let is_stale = |(row, cols): &Cells| {
        // A shell works its prompt out anew.
        let goes_on = |row: &Row| row.wrapped || row.len() == usize::from(shown.size.width);
        let is_at_cursor = cursor.visible
            && *row <= cursor.row
            && before[*row..cursor.row]
                .iter()
                .all(|row| goes_on(row) && !row.text().ends_with(is_border));
        retyped.iter().any(|(other, _)| other == row)
            || !is_at_cursor
                && cols.clone().any(|col| {
                    let [old, new] = [before, after].map(|rows| look_of(&rows[*row], col));
                    old != new && is_still_used(old) && !was_under_the_mouse(old, new)
                })
    };
    let stale: Vec<_> = differing_cells(shown, repainted)
        .into_iter()
        .filter(is_stale)
        .collect();
    if retyped.is_empty() && matches!(&stale[..], [(_, cols)] if cols.len() <= 2) {
        Vec::new()
    } else {
        stale
    }
}

/// Wide or combining, and of a width on which all terminals agree.
pub fn is_plainly_odd(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{3041}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff5e}')
}

/// Terminals and programs give these different widths.
fn is_disputed(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{1f000}'..)
}

fn has_odd_text(row: &Row) -> bool {
    row.text().contains(is_plainly_odd) && !row.text().contains(is_disputed)
}

/// Each place where a frame has its right side above and below a row, and its left side in that row too.
pub fn gaps_in_frames(frame: &Frame, is_suspect: impl Fn(usize, &Row) -> bool) -> Vec<Cells> {
    let rows = frame.screen();
    let is_side = |row: usize, col: usize| {
        rows[row]
            .cell(col)
            .0
            .starts_with(|sign| (is_border(sign) || sign == '+') && !"─━═▀▄▔▁".contains(sign))
    };
    let gap_in = |row: usize| {
        let above = (0..row).rfind(|other| !is_suspect(*other, &rows[*other]))?;
        let below = (row + 1..rows.len()).find(|other| !is_suspect(*other, &rows[*other]))?;
        let is_below = |col: usize| {
            is_side(below, col) && !["┌", "┐", "╭", "╮", "┬"].contains(&rows[below].cell(col).0)
        };
        let is_above = |col: usize| {
            is_side(above, col) && !["└", "┘", "╰", "╯", "┴"].contains(&rows[above].cell(col).0)
        };
        let left = (0..frame.size.width.into()).find(|col| is_side(row, *col) && is_below(*col))?;
        let right = (left + 1..frame.size.width.into())
            .find(|col| is_above(*col) && is_below(*col) && !is_side(row, *col))?;
        Some((row, right..right + 1))
    };
    (0..rows.len())
        .filter(|row| is_suspect(*row, &rows[*row]))
        .filter_map(gap_in)
        .collect()
}

pub fn broken_frames(frame: &Frame) -> Vec<Cells> {
    gaps_in_frames(frame, |_, row| has_odd_text(row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::frame_of;

    fn stale(shown: &str, repainted: &str) -> Vec<Cells> {
        let [shown, repainted] =
            [shown, repainted].map(|screen| frame_of(&format!("\x1b[?25l{screen}")));
        stale_cells(&shown, &repainted)
    }

    #[test]
    fn leftovers_old_numbers_and_highlights_are_stale() {
        assert_eq!(stale("Fruit: Figana", "Fruit: Fig"), [(0, 10..13)]);
        assert_eq!(stale("\n  ╮\n", "\n\n"), [(1, 2..3)]);
        assert_eq!(stale("│ 3    0│", "│ 3     │"), [(0, 7..8)]);
        assert_eq!(stale("Items: 2\na\nb\nc", "Items: 3\na\nb\nc"), [(0, 7..8)]);
        assert_eq!(stale("\x1b[7mone\ntwo", "one\n\x1b[7mtwo"), [(0, 0..3)]);
    }

    #[test]
    fn a_message_a_shift_a_match_and_a_blink_are_not() {
        assert_eq!(stale("text\n\n   [ Saved ]", "text"), []);
        assert_eq!(stale("text\x1b[24HNot found", "text\x1b[24H:"), []);
        assert_eq!(stale("two\nthree\nfour", "one\ntwo\nthree"), []);
        assert_eq!(stale("Delete\nAre you sure?", "Items\nBolts"), []);
        assert_eq!(stale("text\x1b[24H?", "text\x1b[24H:"), []);
        assert_eq!(stale("👩\u{200d}👩  ^M", "👩\u{200d}👩^M"), []);
        assert_eq!(stale("\n~\n~\n~", "\n\n~\n~"), []);
        assert_eq!(stale("\n\n~\n~", "\n~\n~\n~"), []);
        assert_eq!(stale("\x1b[22H~", "\x1b[22H~\n~"), []);
        assert_eq!(stale("help\n\n~\n~", "help\nlast line\n\n~"), []);
        assert_eq!(stale("\x1b[4mlink\nlink", "link\n\x1b[4mlink"), []);
        assert_eq!(stale("a \x1b[43mmatch", "a match"), []);
        assert_eq!(stale("abc", "a\x1b[7mb\x1b[mc"), []);
    }

    #[test]
    fn a_screen_that_was_only_cleared_proves_nothing() {
        let filler = "\n~".repeat(20);
        assert_eq!(stale(&filler, ""), []);
        assert_eq!(stale(&format!("{filler}\x1b[24Hab"), "\x1b[24Hab"), []);
        assert_eq!(stale(&format!("Title{filler}"), "Title").len(), 20);
    }

    #[test]
    fn a_position_is_worked_out_anew_and_a_count_is_not() {
        assert_eq!(stale("help  1,35-40  Top", "help  1,36-41  Top"), []);
        assert_eq!(stale("notes  0,0-1  All", "notes  0,1    All"), []);
        assert_eq!(stale("notes (3:1)", "notes (3:2)"), []);
        assert_eq!(stale("Items:2", "Items:3"), [(0, 6..7)]);
        assert_eq!(stale("Found 2/30", "Found 3/30"), [(0, 6..7)]);
        let command_line = "\x1b[24H/a\x1b[?25h";
        let [shown, repainted] = ["1,35", "1,36"].map(|place| format!("{place}{command_line}"));
        assert_eq!(stale(&shown, &repainted), []);
        let [shown, repainted] = ["│ 3 0│", "│ 3  │"].map(|row| format!("{row}{command_line}"));
        assert_eq!(stale(&shown, &repainted), [(0, 4..5)]);
    }

    #[test]
    fn a_prompt_is_worked_out_anew_also_when_its_line_has_wrapped() {
        let typed = "a".repeat(90);
        let [shown, repainted] = ["\x1b[1m[127]\x1b[m", "[127]"]
            .map(|status| frame_of(&format!("\x1b[1mold\x1b[m\n{status} {typed}")));
        assert_eq!(stale_cells(&shown, &repainted), []);
    }

    #[test]
    fn only_a_frame_that_wide_text_has_pushed_is_broken() {
        assert_eq!(
            broken_frames(&frame_of("┌────┐\n│日本  │\n└────┘")),
            [(1, 5..6)]
        );
        assert_eq!(broken_frames(&frame_of("┌────┐\n│日本│\n└────┘")), []);
        assert_eq!(broken_frames(&frame_of("└────┘\n│日本  \n┌────┐")), []);
    }
}
