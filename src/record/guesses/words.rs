//! Masks for the words of one row that differ from run to run.

use super::replacing;
use super::text::letters;
use crate::spec::{Area, Mask};
use crate::text::compiled;

const NUMBER: &str = r"-?\d+([.,:]\d+)*";
const MAX_CONTEXT_CHARS: usize = 30;

/// One mask for each run of words that differ, tied to a word beside it, and whether only figures differ.
/// `row` is the region for a mask that has no word before it to go by.
pub fn masks(versions: &[&str], row: &Area) -> Option<(Vec<Mask>, bool)> {
    let words: Vec<Vec<&str>> = versions
        .iter()
        .map(|version| version.split_whitespace().collect())
        .collect();
    let first = &words[0];
    if words.iter().any(|other| other.len() != first.len()) {
        return None;
    }
    let column = |at: usize| words.iter().map(|version| version[at]).collect::<Vec<_>>();
    let varying: Vec<_> = (0..first.len())
        .filter(|&at| column(at).iter().any(|word| *word != first[at]))
        .collect();
    let only_figures = varying
        .iter()
        .flat_map(|&at| column(at))
        .all(|word| word.contains(|c: char| c.is_ascii_digit()));
    let mut masks = Vec::new();
    for run in varying.chunk_by(|left, right| left + 1 == *right) {
        let before = run[0].checked_sub(1).map(|at| first[at]);
        let is_telling = |word: &&str| {
            letters(word) > 0 && !word.contains('<') && word.len() <= MAX_CONTEXT_CHARS
        };
        let context = before.filter(is_telling);
        // The word after it is left to the next run, if that needs it.
        let end = run[run.len() - 1];
        let needs_word_after = context.is_none() && !varying.contains(&(end + 2));
        let after = if needs_word_after {
            first.get(end + 1).copied().filter(is_telling)
        } else {
            None
        };
        let (patterns, labels): (Vec<_>, Vec<_>) = context
            .map(|word| (whole_word(word), word.to_string()))
            .into_iter()
            .chain(run.iter().map(|&at| generalize(&column(at))))
            .chain(after.map(|word| (regex::escape(word), word.to_string())))
            .unzip();
        let (mut pattern, mut label) = (
            patterns.join(" +"),
            crate::text::shorten(&labels.join(" "), 80),
        );
        // Padding grows and shrinks with the value, to keep what follows in place.
        let last = column(end + usize::from(after.is_some()));
        if versions
            .iter()
            .zip(last)
            .any(|(version, word)| version.contains(&format!("{word}  ")))
        {
            (pattern, label) = (pattern + " +", label + " ");
        }
        let is_plain_word = |word: &&str| {
            word.chars()
                .enumerate()
                .all(|(at, letter)| !letter.is_numeric() && (at == 0 || !letter.is_uppercase()))
        };
        // Words that a person could have written are no identifiers, and a pattern for them would fit any word.
        if run.iter().any(|&at| column(at).iter().all(is_plain_word)) {
            return None;
        }
        masks.push(match (context, before) {
            (Some(_), _) => replacing(&pattern, Area::SCREEN, &label)?,
            (None, Some(_)) => replacing(&pattern, row.clone(), &label)?,
            (None, None) => replacing(&format!("^ *{pattern}"), row.clone(), &label)?,
        });
    }
    (!masks.is_empty()).then_some((masks, only_figures))
}

/// For a row whose words differ in number or in kind: a mask for what lies between those that all versions share.
pub fn between_steady_words(versions: &[&str], row: &Area) -> Option<Mask> {
    const CONTEXT_WORDS: usize = 3;
    let words: Vec<Vec<&str>> = versions
        .iter()
        .map(|version| version.split_whitespace().collect())
        .collect();
    let (first, fewest) = (&words[0], words.iter().map(Vec::len).min()?);
    let same_start = (0..fewest)
        .take_while(|&at| words.iter().all(|other| other[at] == first[at]))
        .count();
    let is_same_from_end = |back: &usize| {
        words
            .iter()
            .all(|other| other[other.len() - back] == first[first.len() - back])
    };
    let same_end = (1..=fewest - same_start)
        .take_while(is_same_from_end)
        .count();
    let before = &first[same_start.saturating_sub(CONTEXT_WORDS)..same_start];
    let after = &first[first.len() - same_end..][..same_end.min(CONTEXT_WORDS)];
    let context = [before, after].concat().join(" ");
    if letters(&context) == 0 || context.contains('<') || context.len() > 2 * MAX_CONTEXT_CHARS {
        return None;
    }
    let exactly = |words: &[&str], edge: &str| {
        if words.is_empty() {
            edge.into()
        } else {
            words
                .iter()
                .map(|word| regex::escape(word))
                .collect::<Vec<_>>()
                .join(" +")
        }
    };
    let label = [before, &["<ANY>"], after].concat().join(" ");
    replacing(
        &format!("{}.*?{}", exactly(before, "^"), exactly(after, "$")),
        row.clone(),
        &label,
    )
}

/// So that `id` is not found in `Paid`.
fn whole_word(word: &str) -> String {
    format!(
        "{}{}",
        if word.starts_with(char::is_alphanumeric) {
            r"\b"
        } else {
            ""
        },
        regex::escape(word)
    )
}

/// A pattern for all versions of one word, and the text that stands for it.
fn generalize(versions: &[&str]) -> (String, String) {
    let split_with = |pattern: &str| {
        let pieces = compiled(pattern);
        let split: Vec<Vec<String>> = versions
            .iter()
            .map(|word| {
                pieces
                    .find_iter(word)
                    .map(|piece| piece.as_str().into())
                    .collect()
            })
            .collect();
        split
            .iter()
            .all(|other| other.len() == split[0].len())
            .then_some(split)
    };
    let describe = |split: Vec<Vec<String>>, allows_words: bool| {
        let piece = |at: usize| {
            let all = |test: &dyn Fn(&str) -> bool| split.iter().all(|version| test(&version[at]));
            let first = &split[0][at];
            if all(&|piece| piece == first) {
                Some((regex::escape(first), first.clone()))
            } else if !allows_words
                && all(&|piece| piece.ends_with(|last: char| last.is_ascii_digit()))
            {
                Some((NUMBER.to_string(), "<N>".to_string()))
            } else {
                (allows_words && all(&|piece| piece.chars().all(char::is_alphanumeric)))
                    .then(|| (r"\w+".into(), "<ID>".into()))
            }
        };
        (0..split[0].len())
            .map(piece)
            .collect::<Option<(String, String)>>()
    };
    let as_numbers = split_with(&format!("{NUMBER}|.")).and_then(|split| describe(split, false));
    let as_words = || split_with(r"[\pL\d]+|[^\pL\d]+").and_then(|split| describe(split, true));
    as_numbers
        .or_else(as_words)
        .unwrap_or_else(|| (r"\S+".into(), "<ANY>".into()))
}

#[test]
fn only_the_part_of_a_word_that_varies_is_hidden() {
    assert_eq!(generalize(&["2|-17|x", "2|5|x"]).1, "2|<N>|x");
    assert_eq!(generalize(&["1.52s", "1.7s"]).1, "<N>s");
    assert_eq!(
        generalize(&["/tmp/a1b2c3.log", "/tmp/9z8y77.log"]).1,
        "/tmp/<ID>.log"
    );
    assert_eq!(generalize(&["a-b", "c"]).1, "<ANY>");
}
