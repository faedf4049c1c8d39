//! Guesses about which text on a screen will be there again next time.

use std::sync::LazyLock;

use regex::Regex;

use super::Present;
use super::calendar::{CLOCK, names_today};
use super::shapes::names_this_machine;
use crate::text::compiled;
/// Such as `Tue`, `Sept` and `UTC`.
const LONGEST_DATE_WORD: usize = 4;
/// A screen with this many rows of figures may be a live table, such as a process list.
const TABLE_ROWS: usize = 6;
const FIGURES_PER_TABLE_ROW: usize = 3;
/// With this many in each row, it is taken for one before any replay has shown them move.
const FIGURES_PER_LIVE_ROW: usize = 8;

/// Numbers and identifiers, but not names such as `F1` or `utf8`.
static FIGURE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"\b\d|\b[a-f]+\d[0-9a-f]{4,}\b|\d[a-z]+\d"));
static CLOCK_OR_DATE: LazyLock<Regex> =
    LazyLock::new(|| compiled(&format!(r"{CLOCK}|\d{{4}}-\d\d-\d\d")));
static GAP: LazyLock<Regex> = LazyLock::new(|| {
    compiled(&format!(
        r" {{2,}}|[\u{{2500}}-\u{{259f}}|]|\S*<[A-Z_]+>\S*|\S*{}\S*",
        super::calendar::MOMENTS_AGO
    ))
});

pub fn has_figure(text: &str) -> bool {
    FIGURE.is_match(text)
}

pub fn has_clock(text: &str) -> bool {
    CLOCK_OR_DATE.is_match(text)
}

pub fn is_table<'a>(rows: impl IntoIterator<Item = &'a str>) -> bool {
    rows.into_iter().filter(|row| is_table_row(row)).count() >= TABLE_ROWS
}

pub fn is_live_table<'a>(rows: impl IntoIterator<Item = &'a str>) -> bool {
    rows.into_iter()
        .filter(|row| FIGURE.find_iter(row).count() >= FIGURES_PER_LIVE_ROW)
        .count()
        >= TABLE_ROWS
}

/// Whether another day, another machine or another user may show another word.
pub fn is_passing(word: &str, present: &Present) -> bool {
    has_figure(word)
        || names_today(word, present.time)
        || names_this_machine(word, present)
        || super::names::is_in(word, present)
}

pub fn is_table_row(row: &str) -> bool {
    FIGURE.find_iter(row).count() >= FIGURES_PER_TABLE_ROW
}

/// The parts of a row between wide gaps, frame lines and hidden text.
pub fn chunks(row: &str) -> impl Iterator<Item = &str> {
    GAP.split(row)
        .map(str::trim)
        .filter(|chunk| !chunk.is_empty())
}

/// The runs of words in a row that hold no figure, and enough letters to mean something.
pub fn phrases(row: &str, max_words: usize, present: &Present) -> Vec<String> {
    let is_beside_clock = has_clock(row);
    let of_chunk = |chunk: &str| {
        let words: Vec<_> = chunk.split(' ').collect();
        let runs = words
            .split(|word| {
                is_passing(word, present) || (is_beside_clock && word.len() <= LONGEST_DATE_WORD)
            })
            .flat_map(|run| run.chunks(max_words));
        runs.map(|run| run.join(" ")).collect::<Vec<_>>()
    };
    chunks(row)
        .flat_map(of_chunk)
        .filter(|phrase| letters(phrase) >= 2)
        .collect()
}

pub fn letters(text: &str) -> usize {
    text.chars()
        .filter(|character| character.is_alphabetic())
        .count()
}

#[cfg(test)]
mod tests {
    use super::super::examples::present;
    use super::*;

    fn phrases_of(row: &str) -> Vec<String> {
        phrases(row, 12, &present())
    }

    #[test]
    fn gaps_frame_lines_and_placeholders_part_phrases() {
        assert_eq!(
            phrases_of("│ Open file   Save as │ in <HOME>/notes now"),
            ["Open file", "Save as", "in", "now"]
        );
    }

    #[test]
    fn a_figure_is_left_out_but_a_name_with_a_digit_stays() {
        assert_eq!(
            phrases_of("Took 12ms at 3fa9c01 press F1 for utf8"),
            ["Took", "at", "press F1 for utf8"]
        );
    }

    #[test]
    fn todays_name_and_this_machine_are_left_out() {
        assert_eq!(
            phrases_of("Happy Tuesday ada@laptop until Friday"),
            ["Happy", "until Friday"]
        );
    }

    #[test]
    fn a_short_word_beside_a_clock_may_be_part_of_a_date() {
        assert_eq!(phrases_of("Started Sun Sept 12:30:01 UTC"), ["Started"]);
        assert_eq!(phrases_of("Started Sun Sept"), ["Started Sun Sept"]);
    }

    #[test]
    fn six_rows_of_figures_are_a_table_and_many_figures_a_live_one() {
        let (prices, processes) = (
            ["tea 1 2.50 7"; 6],
            ["412 root 20 0 912 44 12 0.3 1.1 0:02"; 6],
        );
        assert!(
            is_table(prices) && !is_live_table(prices) && !is_table(prices[1..].iter().copied())
        );
        assert!(is_live_table(processes));
    }
}
