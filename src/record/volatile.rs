//! Masks for what differs between a recorded screen and its replays.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::text::{CLOCK, compiled, has_figure, is_table, is_table_row, letters};

const DATE: &str =
    r"\d{4}-\d\d-\d\d|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? +(\w{3} +\d+|\d+ \w{3})(,? \d{4})?|\bUTC \d{4}";
const NUMBER: &str = r"-?\d+([.,:]\d+)*";
const MAX_CONTEXT_CHARS: usize = 30;

/// A clock or a date that shows the present may stand still for all replays, and would fail tomorrow.
fn calendar_masks(recorded: &str) -> Vec<(&'static str, &'static str)> {
    let recent = || (-1..=30).map(|minutes| Utc::now() - TimeDelta::minutes(minutes));
    let shows = |formats: &[&str]| {
        recent().any(|moment| formats.iter().any(|format| recorded.contains(&moment.format(format).to_string())))
    };
    let date = shows(&["%Y-%m-%d", "%a %b %e", "%a, %d %b", "%a %d %b"]).then_some((DATE, "<DATE>"));
    // After a date in ISO form comes a T, where the clock's word boundary would not be found.
    let stamp = shows(&["%dT%H:%M"]).then_some((r"\d{4}-\d\d-\d\dT[\d:.]+", "<TIMESTAMP>"));
    stamp.into_iter().chain(date).chain(shows(&["%H:%M", "%I:%M"]).then_some((CLOCK, "<TIME>"))).collect()
}

/// The error completes "the snapshot NAME…".
pub fn masks(recorded: &str, replayed: &[String], height: usize) -> Result<Vec<Value>, String> {
    let calendar = calendar_masks(recorded);
    let hide_calendar = |screen: &str| {
        calendar
            .iter()
            .fold(screen.to_string(), |screen, (pattern, label)| compiled(pattern).replace_all(&screen, *label).into())
    };
    let screens: Vec<String> =
        [recorded].into_iter().chain(replayed.iter().map(String::as_str)).map(hide_calendar).collect();
    let versions = |row: usize| screens.iter().map(|screen| screen.lines().nth(row).unwrap_or("")).collect::<Vec<_>>();
    let is_steady = |versions: &[&str]| versions.iter().all(|version| *version == versions[0]);
    let varying: Vec<_> = (0..height).filter(|&row| !is_steady(&versions(row))).collect();
    let mut masks: Vec<_> =
        calendar.iter().map(|(pattern, label)| json!({"regex": pattern, "replace": label})).collect();
    let mut hidden_rows = Vec::new();

    if is_table(recorded.lines()) && varying.iter().any(|&row| is_table_row(versions(row)[0])) {
        // In a live table, a figure that happened to stand still will move later, and so will the columns.
        masks.clear();
        for row in 0..height {
            let text = recorded.lines().nth(row).unwrap_or("");
            let words = |text: &'_ str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
            if letters(text) == 0 || has_figure(text) || versions(row).iter().any(|other| words(other) != words(text)) {
                hidden_rows.push(row);
            } else {
                masks.push(json!({"regex": " +", "region": {"rows": [row + 1, row + 1]}, "replace": " "}));
            }
        }
    } else {
        for row in varying {
            let versions = versions(row);
            // What all replays agree on is no noise, unless it is a figure: the replay did something else.
            let found =
                word_masks(&versions, row).filter(|(_, only_figures)| *only_figures || !is_steady(&versions[1..]));
            match found {
                Some((found, _)) => masks.extend(found),
                None if is_steady(&versions[1..]) => {
                    let diff = crate::snapshot::diff("replay", recorded, &replayed[0]);
                    return Err(format!("is the same in every replay, but not what was recorded\n{diff}"));
                }
                None => hidden_rows.push(row),
            }
        }
    }
    masks.extend((1..).zip(recorded.lines()).filter_map(|(number, text)| padding_mask(text, number)));
    let keeps_text = recorded.lines().enumerate().any(|(row, text)| !text.is_empty() && !hidden_rows.contains(&row));
    if !hidden_rows.is_empty() && !keeps_text {
        return Err("differs in every row from run to run, so nothing would be left to check".into());
    }
    let bands = hidden_rows.chunk_by(|above, below| above + 1 == *below);
    masks.extend(bands.map(|band| json!({"region": {"rows": [band[0] + 1, band[band.len() - 1] + 1]}})));
    Ok(masks)
}

/// What pads a row after one of the workspace's paths is longer or shorter where the temp directory differs.
fn padding_mask(text: &str, row_number: usize) -> Option<Value> {
    let after_path = &text[compiled("<(WORKSPACE|WORKSPACE_ROOT|HOME|TEMP)>").find(text)?.end()..];
    let fill = ["-", "─", "═", "=", " "].into_iter().find(|fill| after_path.contains(&fill.repeat(3)))?;
    Some(
        json!({"regex": format!("{fill}{{3,}}"), "region": {"rows": [row_number, row_number]}, "replace": fill.repeat(3)}),
    )
}

/// One mask for each run of words that differ, tied to the word before it, and whether only figures differ.
fn word_masks(versions: &[&str], row: usize) -> Option<(Vec<Value>, bool)> {
    let words: Vec<Vec<&str>> = versions.iter().map(|version| version.split_whitespace().collect()).collect();
    let first = &words[0];
    if words.iter().any(|other| other.len() != first.len()) {
        return None;
    }
    let column = |at: usize| words.iter().map(|version| version[at]).collect::<Vec<_>>();
    let varying: Vec<_> = (0..first.len()).filter(|&at| column(at).iter().any(|word| *word != first[at])).collect();
    let only_figures =
        varying.iter().flat_map(|&at| column(at)).all(|word| word.contains(|c: char| c.is_ascii_digit()));
    let mut masks = Vec::new();
    for run in varying.chunk_by(|left, right| left + 1 == *right) {
        let before = run[0].checked_sub(1).map(|at| first[at]);
        let context = before.filter(|word| letters(word) > 0 && !word.contains('<') && word.len() <= MAX_CONTEXT_CHARS);
        let (patterns, labels): (Vec<_>, Vec<_>) = context
            .map(|word| (regex::escape(word), word.to_string()))
            .into_iter()
            .chain(run.iter().map(|&at| generalize(&column(at))))
            .unzip();
        let (mut pattern, mut label) = (patterns.join(" +"), crate::text::shorten(&labels.join(" "), 80));
        // Padding grows and shrinks with the value, to keep what follows in place.
        let last = column(run[run.len() - 1]);
        if versions.iter().zip(last).any(|(version, word)| version.contains(&format!("{word}  "))) {
            (pattern, label) = (pattern + " +", label + " ");
        }
        masks.push(match (context, before) {
            (Some(_), _) => json!({"regex": pattern, "replace": label}),
            (None, Some(_)) => json!({"regex": pattern, "region": {"rows": [row + 1, row + 1]}, "replace": label}),
            (None, None) => {
                json!({"regex": format!("^ *{pattern}"), "region": {"rows": [row + 1, row + 1]}, "replace": label})
            }
        });
    }
    (!masks.is_empty()).then_some((masks, only_figures))
}

/// A pattern for all versions of one word, and the text that stands for it.
fn generalize(versions: &[&str]) -> (String, String) {
    let split_with = |pattern: &str| {
        let pieces = compiled(pattern);
        let split: Vec<Vec<String>> =
            versions.iter().map(|word| pieces.find_iter(word).map(|piece| piece.as_str().into()).collect()).collect();
        split.iter().all(|other| other.len() == split[0].len()).then_some(split)
    };
    let describe = |split: Vec<Vec<String>>, allows_words: bool| {
        let piece = |at: usize| {
            let all = |test: &dyn Fn(&str) -> bool| split.iter().all(|version| test(&version[at]));
            let first = &split[0][at];
            if all(&|piece| piece == first) {
                Some((regex::escape(first), first.clone()))
            } else if !allows_words && all(&|piece| piece.ends_with(|last: char| last.is_ascii_digit())) {
                Some((NUMBER.to_string(), "<N>".to_string()))
            } else {
                (allows_words && all(&|piece| piece.chars().all(char::is_alphanumeric)))
                    .then(|| (r"\w+".into(), "<ID>".into()))
            }
        };
        (0..split[0].len()).map(piece).collect::<Option<(String, String)>>()
    };
    let as_numbers = split_with(&format!("{NUMBER}|.")).and_then(|split| describe(split, false));
    let as_words = || split_with(r"[\pL\d]+|[^\pL\d]+").and_then(|split| describe(split, true));
    as_numbers.or_else(as_words).unwrap_or_else(|| (r"\S+".into(), "<ANY>".into()))
}

#[test]
fn only_the_part_of_a_word_that_varies_is_hidden() {
    assert_eq!(generalize(&["2|-17|x", "2|5|x"]).1, "2|<N>|x");
    assert_eq!(generalize(&["1.52s", "1.7s"]).1, "<N>s");
    assert_eq!(generalize(&["/tmp/a1b2c3.log", "/tmp/9z8y77.log"]).1, "/tmp/<ID>.log");
    assert_eq!(generalize(&["a-b", "c"]).1, "<ANY>");
}
