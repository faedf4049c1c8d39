//! What a screen says, without what varies: numbers, and whatever was typed.

pub mod bindings;
pub mod hints;

use regex::Regex;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use crate::explore::hash;
use crate::screen::looks::{self, SELECTION_MARKERS};
use crate::terminal::LineId;
use crate::terminal::{Frame, Row};
use crate::text::compiled;

const MAX_VOCABULARY: usize = 100_000;
const MAX_WORD_BYTES: usize = 40;
/// A word that starts or ends with this many typed characters may have been typed.
const TYPED_RUN: usize = 4;
const MAX_MARKER_CHARACTERS: usize = 4;

/// Text that stands by itself in a row, such as a button, a title or an item.
pub struct Segment {
    pub row: usize,
    pub cols: Range<usize>,
    pub text: String,
    /// Stands for the program's own words in it, if there are any.
    pub phrase: Option<u64>,
    /// One of those has not been seen before.
    pub has_new_word: bool,
    /// It stands out as a selection does.
    pub is_marked: bool,
    /// It was printed before the latest line was entered, and has only not scrolled away yet.
    pub is_stale: bool,
}

#[derive(Default)]
pub struct Reading {
    pub segments: Vec<Segment>,
    /// Each stands for one fact about a phrase: its style, its marker, or the rough size of a number beside it.
    pub details: Vec<u64>,
    /// The first phrase in the row of a visible cursor.
    pub prompt: Option<u64>,
    words: Vec<String>,
}

impl Segment {
    /// Each part in brackets, or else the whole.
    pub fn buttons(&self) -> Vec<&str> {
        static BUTTON: LazyLock<Regex> =
            LazyLock::new(|| compiled(r"\[[^\[\]]{3,24}\]|<[^<>]{2,24}>|\[[-+]\]"));
        let buttons: Vec<_> = BUTTON
            .find_iter(&self.text)
            .map(|button| button.as_str())
            .collect();
        if buttons.is_empty() {
            vec![&self.text]
        } else {
            buttons
        }
    }
}

/// The words that the program itself has shown.
#[derive(Default)]
pub struct Vocabulary {
    words: HashSet<String>,
    phrases: HashSet<u64>,
}

/// What is not the program's own in one launch.
#[derive(Default)]
pub struct Noise {
    /// In lower case, as is the next.
    typed: String,
    /// Secrets, and the workspace's name. No part of them is ever typed or clicked, since it would end up in a spec.
    private: Vec<String>,
    made_by_editing: HashSet<String>,
    /// The line in which Enter was last pressed, if the program prints one line after another.
    pub entered_line: Option<LineId>,
}

impl Noise {
    pub fn new(private: Vec<String>) -> Self {
        let private: Vec<_> = private.iter().map(|text| text.to_lowercase()).collect();
        Self {
            private,
            ..Self::default()
        }
    }

    /// The workspace's name is random, and must not steer a seeded search.
    fn without_private(&self, text: &str) -> String {
        self.private
            .iter()
            .fold(text.to_lowercase(), |text, private| {
                text.replace(private, "")
            })
    }

    pub fn is_private(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.private.iter().any(|private| {
            text.contains(private) || (text.len() >= TYPED_RUN && private.contains(&text))
        })
    }

    pub fn note_typed(&mut self, text: &str) {
        self.typed += &text.to_lowercase();
    }

    pub fn was_typed(&self, text: &str) -> bool {
        self.typed.contains(&text.to_lowercase()) || self.is_private(text)
    }

    /// For a word that has not been seen before. `earlier` are those of the screen before.
    fn explains(&mut self, word: &str, earlier: &[String]) -> bool {
        if self.made_by_editing.contains(word) {
            return true;
        }
        let letters: Vec<_> = word.chars().collect();
        let run = TYPED_RUN.min(letters.len());
        let ends = [&letters[..run], &letters[letters.len() - run..]];
        let is_explained = word.len() > MAX_WORD_BYTES
            || self.is_private(word)
            || ends
                .iter()
                .any(|end| self.typed.contains(&String::from_iter(*end)))
            || earlier.iter().any(|other| is_edit_of(word, other));
        if is_explained {
            self.made_by_editing.insert(word.into());
        }
        is_explained
    }
}

/// Whether something put into one of the two, or cut from it, gives the other.
fn is_edit_of(word: &str, other: &str) -> bool {
    let same = |(ours, theirs): &(u8, u8)| ours == theirs;
    let start = word.bytes().zip(other.bytes()).take_while(same).count();
    let end = word
        .bytes()
        .rev()
        .zip(other.bytes().rev())
        .take_while(same)
        .count();
    let shorter = word.len().min(other.len());
    word != other
        && ((shorter >= 3 && start + end >= shorter) || start.max(end) >= 6 || other.contains(word))
}

/// Segments are parted by borders, and by two spaces or more.
fn spans(row: &Row) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut is_parted = true;
    for (col, (text, _)) in row.cells().enumerate() {
        match spans.last_mut() {
            _ if text.starts_with(looks::is_border) => is_parted = true,
            _ if text == " " => {}
            Some(last) if !is_parted && col - last.end < 2 => last.end = col + 1,
            _ => {
                spans.push(col..col + 1);
                is_parted = false;
            }
        }
    }
    spans
}

fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphabetic())
        .filter(|word| word.chars().nth(1).is_some())
        .map(str::to_lowercase)
}

/// Small numbers are told apart, and larger ones only by their length.
fn sizes_of_numbers(text: &str) -> impl Iterator<Item = (bool, usize)> {
    let numbers = text.split(|character: char| !character.is_ascii_digit() && character != '-');
    numbers
        .filter(|number| number.ends_with(|last: char| last.is_ascii_digit()))
        .take(2)
        .map(|number| {
            let digits = number.trim_start_matches('-');
            (
                number.starts_with('-'),
                digits
                    .parse()
                    .ok()
                    .filter(|small| *small < 6)
                    .unwrap_or(5 + digits.len().min(4)),
            )
        })
}

impl Vocabulary {
    /// The phrase of `words`, and whether one of them is new.
    fn phrase_of(
        &self,
        words: &[String],
        noise: &mut Noise,
        earlier: &[String],
    ) -> (Vec<String>, bool) {
        if self.phrases.contains(&hash(words)) {
            return (words.into(), false);
        }
        let mut is_own = |word: &String| {
            if self.words.contains(word) {
                !noise.typed.contains(word)
            } else {
                !noise.explains(word, earlier)
            }
        };
        let own: Vec<_> = words.iter().filter(|word| is_own(word)).cloned().collect();
        let has_new_word = own
            .iter()
            .any(|word| !self.words.contains(word) && word.len() > 2);
        (own, has_new_word)
    }

    /// `earlier` is the reading before it in the same launch. Unless it `learns`, the vocabulary stays as it is.
    pub fn read(
        &mut self,
        frame: &Frame,
        noise: &mut Noise,
        earlier: &Reading,
        learns: bool,
    ) -> Reading {
        let mut reading = Reading::default();
        let first_fresh_row = frame
            .line_ids
            .iter()
            .position(|line| Some(*line) == noise.entered_line)
            .map_or(0, |row| row + 1 - frame.history_len())
            .min(frame.cursor.row);
        for (index, row) in frame.screen().iter().enumerate() {
            let (mut marker, mut label) = (String::new(), None);
            for cols in spans(row) {
                let text = row.text_in(cols.clone());
                let public = noise.without_private(&text);
                let words: Vec<_> = words_in(&public).collect();
                let (own, has_new_word) = self.phrase_of(&words, noise, &earlier.words);
                let phrase = (!own.is_empty()).then(|| hash(own.as_slice()));
                label = phrase.or(label);
                marker.extend(text.split(' ').next().filter(|first| {
                    words_in(first).next().is_none() && !first.contains(char::is_numeric)
                }));
                let is_marked = marker.contains(SELECTION_MARKERS)
                    || looks::is_highlighted(frame, index, &cols);
                let is_stale = index < first_fresh_row;
                if phrase.is_some() && !is_stale {
                    let styles = [cols.start, cols.end - 1].map(|col| row.cell(col).1.to_string());
                    let marker: String = std::mem::take(&mut marker)
                        .chars()
                        .take(MAX_MARKER_CHARACTERS)
                        .collect();
                    reading.details.push(hash((phrase, styles, marker)));
                }
                reading.details.extend(
                    sizes_of_numbers(&public)
                        .filter(|_| !is_stale)
                        .enumerate()
                        .map(|size| hash((label, size))),
                );
                if learns && self.phrases.len() < MAX_VOCABULARY {
                    self.phrases.extend(phrase);
                    self.words.extend(own);
                }
                if frame.cursor.visible && index == frame.cursor.row {
                    reading.prompt = reading.prompt.or(phrase);
                }
                reading.words.extend(words);
                reading.segments.push(Segment {
                    row: index,
                    cols,
                    text,
                    phrase,
                    has_new_word,
                    is_marked,
                    is_stale,
                });
            }
        }
        reading
    }
}

impl Reading {
    pub fn phrases(&self) -> impl Iterator<Item = u64> {
        self.segments
            .iter()
            .filter(|segment| !segment.is_stale)
            .filter_map(|segment| segment.phrase)
    }
}

#[cfg(test)]
pub use crate::terminal::frame_of;

#[test]
fn clocks_counters_and_typed_text_make_no_new_phrase() {
    let (mut vocabulary, mut noise) = (Vocabulary::default(), Noise::default());
    let first = vocabulary.read(
        &frame_of("Orders 12:00:01 │ Total: 5\nName: Ada"),
        &mut noise,
        &Reading::default(),
        true,
    );
    let texts: Vec<_> = first
        .segments
        .iter()
        .map(|segment| segment.text.as_str())
        .collect();
    assert_eq!(texts, ["Orders 12:00:01", "Total: 5", "Name: Ada"]);

    noise.note_typed("zebra");
    let later = vocabulary.read(
        &frame_of("Orders 12:59:59 │ Total: 600\nName: Ada zebra"),
        &mut noise,
        &first,
        true,
    );
    assert!(later.phrases().eq(first.phrases()));
    let edited = vocabulary.read(&frame_of("Ordxers\nSaved"), &mut noise, &later, true);
    assert_eq!(
        edited
            .segments
            .iter()
            .map(|segment| segment.has_new_word)
            .collect::<Vec<_>>(),
        [false, true]
    );
}
