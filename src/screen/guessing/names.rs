//! The names of the user and of the machine, where a screen shows one on its own.

use std::sync::LazyLock;

use regex::Regex;

use super::Present;
use super::text::is_passing;
use crate::screen::looks::is_border;
use crate::text::compiled;

const ANY_NAME: &str = r"[\w.-]+";
const LONGEST_NEIGHBOUR: usize = 30;
/// With `user@host` in one piece, since that has a mask of its own.
static WORD: LazyLock<Regex> = LazyLock::new(|| compiled(r"\w(?:[\w.@-]*\w)?"));
/// What stands just before a name, and just after it, with the gap.
static BEFORE: LazyLock<Regex> = LazyLock::new(|| compiled(r"(\S+) {0,2}$"));
static AFTER: LazyLock<Regex> = LazyLock::new(|| compiled(r"^ {0,2}(\S+)"));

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

/// For each name in the row: a pattern that finds anybody's name in its place, and the text that stands for that.
pub fn masks(row: &str, present: &Present) -> Vec<(String, String)> {
    let neighbour = |side: &Regex, text| {
        let found = side.captures(text)?;
        let is_steady = !is_passing(&found[1], present)
            && !found[1].contains(['<', '>'])
            && !found[1].chars().all(is_border);
        (is_steady && found[0].len() <= LONGEST_NEIGHBOUR).then(|| found[0].to_string())
    };
    let mask = |word: regex::Match| {
        let label = label_of(word.as_str(), present)?;
        let (lead, trail) = (&row[..word.start()], &row[word.end()..]);
        let is_wordless = |text: &str| !WORD.is_match(text);
        Some(match (neighbour(&BEFORE, lead), neighbour(&AFTER, trail)) {
            (Some(before), _) => (
                format!("{}{ANY_NAME}", regex::escape(&before)),
                before + label,
            ),
            (_, Some(after)) => (
                format!("{ANY_NAME}{}", regex::escape(&after)),
                format!("{label}{after}"),
            ),
            _ if is_wordless(trail) => (format!(r"{ANY_NAME}\W*$"), label.into()),
            _ if is_wordless(lead) => (format!(r"^\W*{ANY_NAME}"), label.into()),
            _ => (r"\b[A-Za-z_][\w.-]*".into(), label.into()),
        })
    };
    WORD.find_iter(row).filter_map(mask).collect()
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
            "NORMAL 12:30 ada │",
            "NORMAL 12:30 runner │",
            "NORMAL 12:30 <USER>",
        ),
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
