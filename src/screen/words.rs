//! A screen or a text as lines of words, so that two of them can be held against each other.

use std::ops::Range;

use crate::terminal::{Frame, Style};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Letters,
    /// It has a digit.
    Figure,
    Sign,
}

#[derive(Debug)]
pub struct Word {
    pub text: String,
    pub class: Class,
    /// Counted from the start of its line.
    pub cells: Range<usize>,
}

/// With the rows that it wraps into.
pub struct Line<'a> {
    pub row: usize,
    pub width: usize,
    pub cells: Vec<(&'a str, Style)>,
    /// Its letters and digits, by which it is known when its signs and spacing change.
    pub key: String,
}

fn key_of(cells: &[(&str, Style)]) -> String {
    let (mut key, mut has_signs) = (String::new(), false);
    for character in cells.iter().flat_map(|(text, _)| text.chars()) {
        if character.is_alphanumeric() {
            key.push(character);
        } else {
            has_signs |= character != ' ';
            if !key.is_empty() && !key.ends_with(' ') {
                key.push(' ');
            }
        }
    }
    key.truncate(key.trim_end().len());
    if key.is_empty() && has_signs {
        "-".into()
    } else {
        key
    }
}

pub fn lines_of(frame: &Frame) -> Vec<Line<'_>> {
    let (mut lines, mut row, width) = (Vec::new(), 0, usize::from(frame.size.width));
    for rows in frame.screen().chunk_by(|above, _| above.wrapped) {
        let mut cells = Vec::new();
        for (number, part) in rows.iter().enumerate() {
            cells.resize(number * width, (" ", Style::default()));
            cells.extend(part.cells());
        }
        lines.push(Line {
            row,
            width,
            key: key_of(&cells),
            cells,
        });
        row += rows.len();
    }
    lines
}

pub fn lines_in(text: &str) -> Vec<Line<'_>> {
    let line = |(row, text)| {
        let cells: Vec<_> = str::split_inclusive(text, |_| true)
            .map(|cell| (cell, Style::default()))
            .collect();
        Line {
            row,
            width: usize::MAX,
            key: key_of(&cells),
            cells,
        }
    };
    text.lines().enumerate().map(line).collect()
}

/// The words of a key that have no digit.
pub fn letters_of(key: &str) -> String {
    let is_plain = |word: &&str| !word.contains(char::is_numeric) && *word != "-";
    key.split(' ')
        .filter(is_plain)
        .collect::<Vec<_>>()
        .join(" ")
}

impl Line<'_> {
    pub fn cell(&self, index: usize) -> (&str, Style) {
        self.cells
            .get(index)
            .copied()
            .unwrap_or((" ", Style::default()))
    }

    pub fn text_in(&self, cells: Range<usize>) -> String {
        cells.map(|index| self.cell(index).0).collect()
    }

    pub fn text(&self) -> String {
        self.text_in(0..self.cells.len()).trim_end().into()
    }

    pub fn has_row(&self, row: usize) -> bool {
        (self.row..self.row + self.cells.len().div_ceil(self.width).max(1)).contains(&row)
    }

    /// A number keeps its separators, and a rule of one sign is one word of any length.
    pub fn words(&self) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        for (index, (text, _)) in self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.0 != " ")
        {
            let last = words.last_mut().filter(|last| last.cells.end == index);
            let is_digit = |text: &str| text.starts_with(char::is_numeric);
            let is_separator = [".", ",", ":"].contains(text)
                && last
                    .as_ref()
                    .is_some_and(|last| last.text.ends_with(char::is_numeric))
                && is_digit(self.cell(index + 1).0);
            let class = if is_digit(text) || is_separator {
                Class::Figure
            } else if text.starts_with(char::is_alphabetic) {
                Class::Letters
            } else {
                Class::Sign
            };
            match last {
                Some(last)
                    if text.is_empty()
                        || (last.text == *text && text.starts_with(super::looks::is_line)) =>
                {
                    last.cells.end += 1
                }
                Some(last) if class != Class::Sign && last.class != Class::Sign => {
                    last.text += text;
                    last.cells.end += 1;
                    if class == Class::Figure {
                        last.class = class;
                    }
                }
                _ => words.push(Word {
                    text: text.to_string(),
                    class,
                    cells: index..index + 1,
                }),
            }
        }
        words
    }
}

#[test]
fn numbers_and_rules_are_single_words() {
    let lines = lines_in("┌──── Total: 1,204.50 at 12:30, v2");
    let words: Vec<_> = lines[0].words().into_iter().map(|word| word.text).collect();
    assert_eq!(
        words,
        ["┌", "─", "Total", ":", "1,204.50", "at", "12:30", ",", "v2"]
    );
    assert_eq!(letters_of(&lines[0].key), "Total at");
}
