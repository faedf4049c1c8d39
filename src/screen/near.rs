//! The text on a screen that has most likely taken the place of an expected one.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::compiled;

const LENGTHS: std::ops::RangeInclusive<usize> = 3..=120;
const MIN_LIKENESS: f64 = 0.55;
/// A second match that is nearly as good makes the first a guess.
const MIN_LEAD: f64 = 0.08;
/// A rewording has up to this many tokens more or fewer.
const TOKEN_SLACK: usize = 3;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| compiled(r"\w+|[^\w\s\u{2500}-\u{259f}]"));

fn is_paired(text: &str) -> bool {
    let count = |mark| text.matches(mark).count();
    count('"').is_multiple_of(2) && count('(') == count(')') && count('[') == count(']')
}

/// By letters, or by whole tokens where one word has given way to another.
fn likeness(wanted: &str, found: &str) -> f64 {
    let [ours, theirs] = [wanted, found].map(|text| {
        TOKEN
            .find_iter(text)
            .map(|token| token.as_str())
            .collect::<Vec<_>>()
    });
    let by_tokens = 1.0
        - strsim::generic_levenshtein::<Vec<&str>, Vec<&str>, _, _>(&ours, &theirs) as f64
            / ours.len().max(theirs.len()) as f64;
    let by_letters = strsim::normalized_levenshtein(&wanted.to_lowercase(), &found.to_lowercase());
    // Of two that are equally like it, one that has lost a word checks less.
    let lost_tokens = ours.len().saturating_sub(theirs.len()) as f64;
    let is_cut_short = is_paired(wanted) && !is_paired(found);
    let penalty = lost_tokens * 0.03 + if is_cut_short { 0.15 } else { 0.0 };
    by_letters.max(by_tokens) * 0.9 + by_letters.min(by_tokens) * 0.1 - penalty
}

fn best_in<'a>(line: &'a str, wanted: &str) -> Option<(f64, &'a str)> {
    let (tokens, count) = (
        TOKEN.find_iter(line).collect::<Vec<_>>(),
        TOKEN.find_iter(wanted).count(),
    );
    let spans = (0..tokens.len()).flat_map(|first| {
        let lasts = tokens
            .iter()
            .skip(first + count.saturating_sub(TOKEN_SLACK + 1))
            .take(2 * TOKEN_SLACK + 1);
        lasts
            .map(|last| &line[tokens[first].start()..last.end()])
            .collect::<Vec<_>>()
    });
    spans
        .map(|span| (likeness(wanted, span), span))
        .max_by(|one, other| one.0.total_cmp(&other.0))
}

/// `None` unless exactly one text on the lines of `screen` is near, of those that `is_allowed`.
pub fn only_near_match(
    wanted: &str,
    screen: &str,
    is_allowed: impl Fn(&str) -> bool,
) -> Option<String> {
    let core = wanted.trim();
    if !LENGTHS.contains(&core.chars().count()) || core.contains('\n') {
        return None;
    }
    let mut found: Vec<_> = screen
        .lines()
        .filter_map(|line| best_in(line, core))
        .filter(|(_, text)| is_allowed(text))
        .collect();
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (best_likeness, best) = *found.first()?;
    let has_rival = found
        .iter()
        .any(|(likeness, text)| *text != best && best_likeness - likeness < MIN_LEAD);
    (best_likeness >= MIN_LIKENESS && !has_rival && best != core)
        .then(|| wanted.replacen(core, best, 1))
}

#[test]
fn one_near_match_is_a_rewording_and_two_are_none() {
    for (wanted, screen, found) in [
        ("Total: 4", "Cart\n│ Sum: 4 │", Some("Sum: 4")),
        ("Name: ", "Names: Ada", Some("Names: ")),
        (
            "Saved 3 files",
            "OK. Saved all 3 files today",
            Some("Saved all 3 files"),
        ),
        (
            "No match for pear",
            "No match for \"pear\"",
            Some("No match for \"pear\""),
        ),
        ("Open files 12", "Open files (12)", Some("Open files (12)")),
        ("Item 3", "Item 1\nItem 2", None),
        ("Saved", "Nothing alike", None),
    ] {
        assert_eq!(
            only_near_match(wanted, screen, |_| true).as_deref(),
            found,
            "{wanted}"
        );
    }
}
