//! The names of the user and of the machine, where a screen shows one on its own.

use std::sync::LazyLock;

use regex::Regex;

use super::text::is_passing;
use super::{Present, calendar};
use crate::screen::looks::is_border;
use crate::text::compiled;

const ANY_NAME: &str = r"[\w.-]+";
const ANY_WORD: &str = r"\b[A-Za-z_][\w.-]*";
const LONGEST_NEIGHBOUR: usize = 30;
const WIDEST_NEAR_GAP: usize = 2;
/// With `user@host` in one piece, since that has a mask of its own.
static WORD: LazyLock<Regex> = LazyLock::new(|| compiled(r"\w(?:[\w.@-]*\w)?"));
/// What stands just before a name, and just after it, with the gap.
static BEFORE: LazyLock<Regex> = LazyLock::new(|| compiled(r"(\S+) *$"));
static AFTER: LazyLock<Regex> = LazyLock::new(|| compiled(r"^ *(\S+)"));
static DIGITS: LazyLock<Regex> = LazyLock::new(|| compiled(r"\d+"));

fn label_of(word: &str, present: &Present) -> Option<&'static str> {
    [(&present.user, "<USER>"), (&present.machine, "<HOST>")]
        .into_iter()
        .find(|(name, _)| name.len() > 1 && *name == word)
        .map(|(_, label)| label)
}

pub fn is_in(text: &str, present: &Present) -> bool {
    WORD.find_iter(text)
        .any(|word| label_of(word.as_str(), present).is_some())
}

/// The word beside a name, as it tells the name's place from the same row of other screens.
enum Neighbour<'a> {
    /// With the gap.
    Steady(&'a str),
    Clock(&'a str),
    Far,
    None,
}

impl<'a> Neighbour<'a> {
    fn of(side: &Regex, text: &'a str, present: &Present) -> Self {
        let Some((with_gap, [word])) = side.captures(text).map(|found| found.extract()) else {
            return Self::None;
        };
        let gap = with_gap.len() - word.len();
        let is_steady = !is_passing(word, present)
            && !["AM", "PM"].contains(&word)
            && !word.contains(['<', '>'])
            && !word.chars().all(is_border);
        let is_clock = || {
            !word.contains(char::is_alphabetic) && !calendar::masks(word, present.time).is_empty()
        };
        if is_steady && gap <= WIDEST_NEAR_GAP && with_gap.len() <= LONGEST_NEIGHBOUR {
            Self::Steady(with_gap)
        } else if gap > 0 && is_clock() {
            Self::Clock(word)
        } else if gap > WIDEST_NEAR_GAP && WORD.is_match(word) {
            Self::Far
        } else {
            Self::None
        }
    }

    /// A clock has a mask of its own, which comes first.
    fn pattern(&self) -> String {
        match self {
            Self::Clock(word) => DIGITS.replace_all(&regex::escape(word), r"\d+").into(),
            _ => String::new(),
        }
    }

    /// A pattern for the spaces between it and the name, and what stands for them.
    fn gap(&self) -> (&'static str, &'static str) {
        match self {
            Self::Clock(_) => (" +", " "),
            Self::Far => (" {2,}", " "),
            Self::Steady(_) | Self::None => ("", ""),
        }
    }
}

fn mask(lead: &str, label: &str, trail: &str, present: &Present) -> (String, String) {
    let before = Neighbour::of(&BEFORE, lead, present);
    let after = Neighbour::of(&AFTER, trail, present);
    if let Neighbour::Steady(text) = before {
        let pattern = format!("{}{ANY_NAME}", regex::escape(text));
        return (pattern, format!("{text}{label}"));
    } else if let Neighbour::Steady(text) = after {
        let pattern = format!("{ANY_NAME}{}", regex::escape(text));
        return (pattern, format!("{label}{text}"));
    }
    let (start, space_before) = if WORD.is_match(lead) {
        let (gap, space) = before.gap();
        (before.pattern() + gap, space)
    } else {
        (r"^\W*".into(), "")
    };
    let (end, space_after) = if WORD.is_match(trail) {
        let (gap, space) = after.gap();
        (format!("{gap}{}", after.pattern()), space)
    } else {
        (r"\W*$".into(), "")
    };
    if start.is_empty() && end.is_empty() {
        return (ANY_WORD.into(), label.into());
    }
    (
        format!("{start}{ANY_NAME}{end}"),
        format!("{space_before}{label}{space_after}"),
    )
}

/// For each name in the row: a pattern that finds anybody's name in its place, and the text that stands for that.
pub fn masks(row: &str, present: &Present) -> Vec<(String, String)> {
    let mask_of = |word: regex::Match| {
        let label = label_of(word.as_str(), present)?;
        let (lead, trail) = (&row[..word.start()], &row[word.end()..]);
        let (pattern, replacement) = mask(lead, label, trail, present);
        // A match in the column before may have taken the gap.
        let is_hidden = compiled(&pattern)
            .find_iter(row)
            .any(|found| found.range().contains(&word.start()));
        Some(if is_hidden {
            (pattern, replacement)
        } else {
            (ANY_WORD.into(), label.into())
        })
    };
    WORD.find_iter(row).filter_map(mask_of).collect()
}

#[test]
fn any_name_in_the_place_of_the_users_or_the_machines_is_hidden() {
    for (own, other, hidden) in [
        (
            "Hello ada, welcome",
            "Hello ci-runner, welcome",
            "Hello <USER>, welcome",
        ),
        ("laptop is up", "fv-az12 is up", "<HOST> is up"),
        (
            "NORMAL 05:06 ada │",
            "NORMAL 9:05 runner │",
            "NORMAL  <USER>",
        ),
        (
            "at 11:59 AM ada",
            "at 11:59 AM runner",
            "at 11:59 AM <USER>",
        ),
        ("NORMAL    ada", "NORMAL  runner", "NORMAL <USER>"),
        (
            "  1234   ada   7",
            "  1234   runner   7",
            "  1234   <USER>   7",
        ),
        ("Song 3:45 ada", "Song 3:45 runner", "Song 3:45 <USER>"),
        ("(ada)", "(runner)", "(<USER>)"),
        (
            "adapter ada@laptop",
            "adapter ada@laptop",
            "adapter ada@laptop",
        ),
    ] {
        let found = masks(own, &super::examples::present());
        for row in [own, other] {
            let hide = |row: String, (pattern, label): &(String, String)| {
                compiled(pattern).replace_all(&row, label).into()
            };
            assert_eq!(found.iter().fold(row.into(), hide), hidden);
        }
    }
}

#[test]
fn a_message_in_the_row_of_a_name_is_not_hidden() {
    for own in [
        " NORMAL     05:06:07   ada",
        " NORMAL 05:06 ada",
        " NORMAL     ada",
        " ada     NORMAL",
        " ada 05:06",
        "│ ada │",
    ] {
        for (pattern, _) in masks(own, &super::examples::present()) {
            for message in [" The items were deleted", " Are you sure? [y/N]"] {
                assert!(!compiled(&pattern).is_match(message), "{pattern}");
            }
        }
    }
}
