//! Guesses about which text on a screen will be there again next time.

use std::sync::LazyLock;

use regex::Regex;

use super::calendar::{CLOCK, names_today};
use super::shapes::names_this_machine;
use crate::text::compiled;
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
static GAP: LazyLock<Regex> =
    LazyLock::new(|| compiled(r" {2,}|[\u{2500}-\u{259f}|]|\S*<[A-Z_]+>\S*"));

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

/// Whether another day or another machine may show another word.
pub fn is_passing(word: &str) -> bool {
    has_figure(word) || names_today(word, chrono::Utc::now()) || names_this_machine(word)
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
pub fn phrases(row: &str, max_words: usize) -> Vec<String> {
    let is_beside_clock = has_clock(row);
    let of_chunk = |chunk: &str| {
        let words: Vec<_> = chunk.split(' ').collect();
        let runs = words
            .split(|word| is_passing(word) || (is_beside_clock && word.len() <= 4))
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
