//! Dates and times that show the present. They may stand still for all replays, and would fail tomorrow.

use chrono::{DateTime, TimeDelta, Utc};

use crate::text::compiled;

pub const CLOCK: &str = r"\b\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?";

/// A time so short ago that the next run may say another.
pub const MOMENTS_AGO: &str = r"\b((?i:just now)|(\d+|a|a few|less than a) ?(m?s|secs?|seconds?|moments?) ago|(less than a|<1) ?(m|min|minute) ago|moments ago)\b";
const WEEKDAY: &str = r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b";
/// Covers a long recording.
const RECENT_MINUTES: i64 = 30;

/// Ways to write the present, a pattern for any other moment in those ways, and its label. Of two, the earlier one wins.
const FORMS: &[(&[&str], &str, &str)] = &[
    // After a date in ISO form comes a T, where the clock's word boundary would not be found.
    (&["%dT%H:%M"], r"\d{4}-\d\d-\d\dT[\d:.]+", "<TIMESTAMP>"),
    (
        &["%Y-%m-%d", "%Y/%m/%d"],
        r"\d{4}[-/]\d\d[-/]\d\d",
        "<DATE>",
    ),
    (
        &["%Y%m%d%H", "%Y%m%d%H%M"],
        r"20\d\d[01]\d[0-3]\d(\d\d){1,2}",
        "<TIMESTAMP>",
    ),
    (&["%Y%m%d"], r"20\d\d[01]\d[0-3]\d", "<DATE>"),
    (
        &["%b-%d", "%b_%d", "%b%d", "%b-%-d"],
        r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[-_]?\d\d?([-_]\d{4})?",
        "<DATE>",
    ),
    (
        &["%d-%b", "%d_%b", "%d%b", "%d%b%Y"],
        r"\d\d[-_]?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)([-_]?\d{4})?",
        "<DATE>",
    ),
    (
        &[
            "%m/%d/%Y",
            "%d/%m/%Y",
            "%-m/%-d/%Y",
            "%-d/%-m/%Y",
            "%m/%d/%y",
            "%d/%m/%y",
            "%-m/%-d/%y",
        ],
        r"\b\d\d?/\d\d?/\d{2,4}",
        "<DATE>",
    ),
    (
        &["%d.%m.%Y", "%-d.%-m.%Y", "%d-%m-%Y", "%m-%d-%Y"],
        r"\b\d\d?[.-]\d\d?[.-]\d{4}",
        "<DATE>",
    ),
    (
        &["%b %e", "%b %d", "%b %-d", "%B %e", "%B %d", "%B %-d"],
        r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? +)?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w* +\d\d?\b(,? \d{4})?|\bUTC \d{4}",
        "<DATE>",
    ),
    (
        &["%d %b", "%-d %b"],
        r"\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? +)?\d\d? (Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*(,? \d{4})?",
        "<DATE>",
    ),
    (&["%H:%M", "%I:%M", "%-I:%M"], CLOCK, "<TIME>"),
];

fn recent(now: DateTime<Utc>) -> impl Iterator<Item = DateTime<Utc>> {
    (-1..=RECENT_MINUTES).map(move |minutes| now - TimeDelta::minutes(minutes))
}

/// Whether `text` holds `written`, and not as part of a longer number.
fn shows(text: &str, written: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let stands_alone = |(at, _)| {
        !text[..at].ends_with(is_digit) && !text[at + written.len()..].starts_with(is_digit)
    };
    text.match_indices(written).any(stands_alone)
}

/// A pattern and a label for each form in which `screen` shows the present.
pub fn masks(screen: &str, now: DateTime<Utc>) -> Vec<(&'static str, &'static str)> {
    let is_shown =
        |format: &&str| recent(now).any(|moment| shows(screen, &moment.format(format).to_string()));
    let shown = FORMS
        .iter()
        .filter(|(formats, ..)| formats.iter().any(is_shown));
    let mut masks: Vec<_> = shown
        .map(|(_, pattern, label)| (*pattern, *label))
        .collect();
    // Beside other days of the week, today is an entry in a list.
    let rest = hide(screen, &masks);
    let mut weekdays: Vec<_> = compiled(WEEKDAY)
        .find_iter(&rest)
        .map(|found| found.as_str())
        .collect();
    weekdays.dedup();
    masks.extend(
        matches!(weekdays[..], [day] if names_today(day, now)).then_some((WEEKDAY, "<WEEKDAY>")),
    );
    masks
}

/// Whether a file's name has any part of the present in it. A doubt costs only one check, so this is generous.
pub fn is_in_name(name: &str, now: DateTime<Utc>) -> bool {
    let numbers: Vec<_> = name
        .split(|character: char| !character.is_ascii_digit())
        .filter(|number| !number.is_empty())
        .collect();
    let lower = name.to_lowercase();
    let words: Vec<_> = lower
        .split(|character: char| !character.is_alphabetic())
        .collect();
    recent(now).any(|moment| {
        let written = |format| moment.format(format).to_string().to_lowercase();
        let has_number = ["%Y", "%y%m%d", "%m%d", "%d%m"].into_iter().any(|format| {
            (0..numbers.len()).any(|first| numbers[first..].concat().starts_with(&written(format)))
        });
        let has_seconds = numbers
            .iter()
            .any(|number| number.len() >= 10 && number.starts_with(&written("%s")[..6]));
        has_number
            || has_seconds
            || ["%b", "%B", "%a", "%A"]
                .into_iter()
                .any(|format| words.contains(&written(format).as_str()))
    }) || is_present(name, now)
}

/// Whether `text`, which has the form of a date or a time, is the present.
pub fn is_present(text: &str, now: DateTime<Utc>) -> bool {
    !masks(text, now).is_empty()
}

pub fn hide(screen: &str, masks: &[(&str, &str)]) -> String {
    masks
        .iter()
        .fold(screen.into(), |screen, (pattern, label)| {
            compiled(pattern).replace_all(&screen, *label).into()
        })
}

/// Whether `word` is the name of the present weekday or month.
pub fn names_today(word: &str, now: DateTime<Utc>) -> bool {
    let word = word.trim_matches(|character: char| !character.is_alphabetic());
    let ends = [now, now - TimeDelta::minutes(RECENT_MINUTES)];
    word.starts_with(char::is_uppercase)
        && ends.iter().any(|moment| {
            moment
                .format("%a %A %b %B")
                .to_string()
                .split(' ')
                .any(|name| name == word)
        })
}

#[test]
fn the_present_is_hidden_alike_on_any_day_and_other_dates_stay() {
    let moments = ["2031-03-04T05:06:07Z", "2032-11-25T23:16:17Z"]
        .map(|text| text.parse::<DateTime<Utc>>().unwrap());
    let formats = "%F|%FT%T|%a %b %e %T UTC %Y|%a, %d %b %Y|%b %d, %Y|%d %B %Y|%A, %B %-d|%D|%d.%m.%Y|%d/%m/%Y|\
                   log-%Y%m%d.txt|b-%Y%m%d%H.txt|r-%b-%d.txt|%d%b%Y|It is %A|4096 %b %e %H:%M notes|%-I:%M %p";
    for format in formats.split('|') {
        let written = moments.map(|moment| moment.format(format).to_string());
        for (recorded, now) in written.iter().zip(moments) {
            let masks = masks(recorded, now);
            assert_eq!(
                hide(&written[0], &masks),
                hide(&written[1], &masks),
                "{format}"
            );
        }
    }
    assert_eq!(
        masks("Mar 41, 2031-03-05, 14 March, Monday Tuesday", moments[0]),
        []
    );
}

#[test]
fn any_part_of_the_present_makes_a_name_pass_away() {
    let now = "2031-03-04T05:06:07Z".parse::<DateTime<Utc>>().unwrap();
    for format in [
        "backup-%Y%m%d%H.txt",
        "r-%b-%d.txt",
        "%y%m%d",
        "log_%m_%d",
        "%s.log",
        "%A.md",
        "%Y-W%V",
    ] {
        assert!(is_in_name(&now.format(format).to_string(), now), "{format}");
    }
    for name in ["notes.txt", "market.csv", "v1.2", "report-2019.txt"] {
        assert!(!is_in_name(name, now), "{name}");
    }
}
