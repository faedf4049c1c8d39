//! The cells that a repaint shows to have been wrong, and all the good reasons for a repaint to differ.

use std::ops::Range;

use super::{differing_cells, is_disputed, look_of, scroll_bars, span_where};
use crate::screen::differences::Cells;
use crate::screen::looks::{is_border, is_line};
use crate::terminal::{Attributes, Frame, Row, Style};

/// Where programs put their messages and their position.
const STATUS_ROWS: usize = 3;
/// More rows than this with other words are a pop-up that has closed, or another view.
const MAX_REWORDED_ROWS: usize = 4;
const MAX_SHIFT: usize = 3;
/// This much of a word in another place shows that a view has shifted sideways.
const LONG_WORD: usize = 8;
/// A highlight up to this width may be a cursor that blinks.
const CURSOR_COLUMNS: usize = 2;

/// The cells of `shown` that were wrong, to judge by its repaint.
pub fn stale_cells(shown: &Frame, repainted: &Frame) -> Vec<Cells> {
    let cells = Repaint::new(shown, repainted).stale_cells();
    if cells.is_empty() {
        scroll_bars::misplaced_thumb(shown, repainted)
    } else {
        cells
    }
}

struct Repaint<'a> {
    shown: &'a Frame,
    repainted: &'a Frame,
    before: &'a [Row],
    after: &'a [Row],
    /// Where the text differs.
    retyped: Vec<Cells>,
    /// Those of them with words on either screen.
    reworded: Vec<Cells>,
}

impl<'a> Repaint<'a> {
    fn new(shown: &'a Frame, repainted: &'a Frame) -> Self {
        let (before, after) = (shown.screen(), repainted.screen());
        let retyped_in = |row: usize| {
            let differs = |col: &usize| before[row].cell(*col).0 != after[row].cell(*col).0;
            Some((row, span_where(shown.size.width, differs)?))
        };
        let retyped: Vec<_> = (0..before.len()).filter_map(retyped_in).collect();
        let is_in_words = |(row, cols): &&Cells| {
            has_words(&before[*row].text_in(cols.clone()))
                || has_words(&after[*row].text_in(cols.clone()))
        };
        let reworded = retyped.iter().filter(is_in_words).cloned().collect();
        Self {
            shown,
            repainted,
            before,
            after,
            retyped,
            reworded,
        }
    }

    fn stale_cells(&self) -> Vec<Cells> {
        if self.has_disputed_text() || self.shows_something_else() || self.has_shifted() {
            return Vec::new();
        }
        let mut stale = differing_cells(self.shown, self.repainted);
        stale.retain(|cells| self.is_retyped(cells.0) || self.has_a_stale_style(cells));
        let may_blink = self.retyped.is_empty()
            && matches!(&stale[..], [(_, cols)] if cols.len() <= CURSOR_COLUMNS);
        if may_blink { Vec::new() } else { stale }
    }

    fn rows_at(&self, row: usize) -> [&Row; 2] {
        [&self.before[row], &self.after[row]]
    }

    fn texts_in(&self, (row, cols): &Cells) -> [String; 2] {
        self.rows_at(*row).map(|row| row.text_in(cols.clone()))
    }

    fn is_retyped(&self, row: usize) -> bool {
        self.retyped.iter().any(|(other, _)| *other == row)
    }

    fn is_a_status_row(&self, row: usize) -> bool {
        row + STATUS_ROWS >= self.before.len()
    }

    fn has_disputed_text(&self) -> bool {
        let mut rows = self.before.iter().chain(self.after);
        rows.any(|row| row.text().contains(is_disputed))
    }

    /// Many programs take a resize for a key, which may answer a question, close a pop-up or end a message.
    fn shows_something_else(&self) -> bool {
        let (old, new) = (self.shown.cursor, self.repainted.cursor);
        let has_cursor_moved = old.visible && (old.row, old.col) != (new.row, new.col);
        let is_other = |cells| self.is_passing(cells) || self.is_of_another_view(cells);
        has_cursor_moved
            || self.was_only_cleared()
            || self.retyped.iter().any(|cells| self.is_a_prompt(cells))
            || self.reworded.len() > MAX_REWORDED_ROWS
            || self.reworded.iter().any(is_other)
    }

    /// A program that reads a plain line may answer a resize by clearing the screen, which is no repaint.
    fn was_only_cleared(&self) -> bool {
        let view = &self.after[..self.after.len().saturating_sub(STATUS_ROWS)];
        self.retyped.len() > MAX_REWORDED_ROWS && view.iter().all(|row| row.text().is_empty())
    }

    fn is_a_prompt(&self, cells: &Cells) -> bool {
        let [old, _] = self.texts_in(cells);
        cells.0 + 1 == self.before.len() && !old.contains(is_line)
    }

    fn is_passing(&self, cells @ (row, cols): &Cells) -> bool {
        let [before, after] = self.rows_at(*row);
        let is_a_status =
            self.is_a_status_row(*row) && self.texts_in(cells).iter().any(|text| has_letters(text));
        is_a_status
            || (is_a_position(before, cols) && is_a_position(after, cols))
            || is_a_message(before, after, cols)
            || self.is_a_suggestion(cells)
    }

    fn is_a_suggestion(&self, (row, cols): &Cells) -> bool {
        let cursor = self.shown.cursor;
        let is_set_off = |row: &Row| {
            cols.clone()
                .any(|col| look_of(row, col) != Style::default())
        };
        cursor.visible
            && *row == cursor.row
            && cols.start >= cursor.col
            && self.rows_at(*row).into_iter().any(is_set_off)
    }

    fn is_of_another_view(&self, cells: &Cells) -> bool {
        let texts = self.texts_in(cells);
        let is_more_than_a_word =
            self.reworded.len() > 1 || texts.iter().any(|text| text.trim().contains(' '));
        is_more_than_a_word
            && texts.iter().all(|text| has_words(text))
            && texts.iter().any(|text| has_letters(text))
    }

    fn has_shifted(&self) -> bool {
        self.has_text_shifted()
            || self.has_shifted_sideways()
            || scroll_bars::has_thumb_moved(self.shown, self.repainted)
            || self.has_filler_shifted()
            || self.has_gained_a_line()
            || self
                .retyped
                .iter()
                .any(|(row, _)| self.was_given_back(*row))
    }

    fn has_text_shifted(&self) -> bool {
        let has_moved = |cells @ (row, cols): &Cells| {
            let [_, text] = self.texts_in(cells);
            let near = (row.saturating_sub(MAX_SHIFT)..=row + MAX_SHIFT).filter(|near| near != row);
            let mut sources = near.filter_map(|near| self.before.get(near));
            // The side of a frame is the same in the rows around it.
            text.contains(|sign| sign != ' ' && !is_line(sign))
                && sources.any(|source| source.text_in(cols.clone()) == text)
        };
        let moved = self.retyped.iter().filter(|cells| has_moved(cells));
        moved.count() * 3 > self.reworded.len()
    }

    fn has_shifted_sideways(&self) -> bool {
        self.reworded.iter().any(|(row, cols)| {
            let [before, after] = self.rows_at(*row);
            is_further_right(before, after, cols) || is_further_right(after, before, cols)
        })
    }

    /// A view with no words shows its scrolling only where one filler, such as a tilde, gives way to another.
    fn has_filler_shifted(&self) -> bool {
        let has_moved = |row: usize, by: isize| {
            let text_at = |rows: &'a [Row], by| Some(rows.get(row.checked_add_signed(by)?)?.text());
            text_at(self.before, 0) == text_at(self.after, by)
                && text_at(self.after, 0) == text_at(self.before, -by)
        };
        let have_all_moved = |by| self.retyped.iter().all(|(row, _)| has_moved(*row, by));
        !self.retyped.is_empty() && (have_all_moved(-1) || have_all_moved(1))
    }

    /// It has come in above an empty one.
    fn has_gained_a_line(&self) -> bool {
        let [(top, _), (below, _)] = self.retyped[..] else {
            return false;
        };
        below == top + 1
            && self.before[top].text().is_empty()
            && self.after[below].text().is_empty()
    }

    /// A resize may give the view a row back that a command line had taken.
    fn was_given_back(&self, row: usize) -> bool {
        row > 0
            && self.is_a_status_row(row)
            && self.before[row].text().is_empty()
            && self.after[row] == self.after[row - 1]
    }

    fn has_a_stale_style(&self, (row, cols): &Cells) -> bool {
        let is_stale = |col| {
            let [old, new] = self.rows_at(*row).map(|row| look_of(row, col));
            old != new && self.is_still_used(old) && !was_under_the_mouse(old, new)
        };
        !self.is_in_the_cursors_line(*row) && cols.clone().any(is_stale)
    }

    /// A highlight that only vanishes marked a match or a bracket.
    fn is_still_used(&self, style: Style) -> bool {
        let uses_it = |row: &Row| (0..row.len()).any(|col| look_of(row, col) == style);
        style == Style::default() || self.after.iter().any(uses_it)
    }

    /// A shell works its prompt out anew.
    fn is_in_the_cursors_line(&self, row: usize) -> bool {
        let (cursor, width) = (self.shown.cursor, usize::from(self.shown.size.width));
        let goes_on =
            |row: &Row| (row.wrapped || row.len() == width) && !row.text().ends_with(is_border);
        cursor.visible && row <= cursor.row && self.before[row..cursor.row].iter().all(goes_on)
    }
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

fn has_letters(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

/// The long word that ends with `cols` is further left in `other`. One of like letters then differs only at its end.
fn is_further_right(row: &Row, other: &Row, cols: &Range<usize>) -> bool {
    let Some(start) = cols.end.checked_sub(LONG_WORD) else {
        return false;
    };
    let word = row.text_in(start..cols.end);
    let is_whole = (start..cols.end).all(|col| row.cell(col).0 != " ");
    is_whole && (0..start).any(|col| other.text_in(col..col + LONG_WORD) == word)
}

/// It stands apart from what is before it in its row, and leaves nothing behind.
fn is_a_message(shown: &Row, repainted: &Row, cols: &Range<usize>) -> bool {
    let stands_apart = !has_words(&shown.text_in(cols.start.saturating_sub(2)..cols.start));
    stands_apart
        && has_letters(&shown.text_in(cols.clone()))
        && !has_words(&repainted.text_in(cols.clone()))
}

/// Such as `12,5` or `12:5`. An editor works it out anew, and not always in the same way.
fn is_a_position(row: &Row, cols: &Range<usize>) -> bool {
    let is_in_a_word = |col: &usize| row.cell(*col).0 != " ";
    let start = (0..cols.start).rev().take_while(is_in_a_word).last();
    let end = (cols.end..row.len()).take_while(is_in_a_word).last();
    let word = row.text_in(start.unwrap_or(cols.start)..end.map_or(cols.end, |col| col + 1));
    let is_figure = |part: &str| has_words(part) && !has_letters(part);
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
        assert_eq!(stale(":\n", "some words\n:"), []);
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
    fn a_long_word_may_shift_sideways() {
        assert_eq!(stale("1  aaaaaaaaaaa", "1  aaaaaaaaaaaa"), []);
        assert_eq!(stale("1  abcdefghijkl", "1  defghijkl"), []);
        assert_eq!(stale("1  abcdefghijkk", "1  abcdefghijk"), [(0, 14..15)]);
    }

    #[test]
    fn an_empty_view_shows_its_shift_by_its_thumb() {
        assert_eq!(stale("\x1b[70G▅▅\n\n", "\n\x1b[70G▃▃\n"), []);
        assert_eq!(stale("\x1b[70G▅▅", "\x1b[70G▃▃"), []);
        assert_eq!(stale("\x1b[70G▅▅", ""), [(0, 69..71)]);
        let bar = format!("\x1b[7m{}\x1b[m", " ".repeat(70));
        assert_eq!(stale(&bar, &format!("\n{bar}")).len(), 2);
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
}
