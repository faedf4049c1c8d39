//! Guessing which name a spec's author meant.

use crate::spec::Version;
use crate::terminal::Key;
use crate::text::nearest;

/// Words that other tools use, and that are no near miss of ours.
const SYNONYMS: &[(&[&str], &str)] = &[
    (&["up"], "ArrowUp"),
    (&["down"], "ArrowDown"),
    (&["left"], "ArrowLeft"),
    (&["right"], "ArrowRight"),
    (&["return"], "Enter"),
    (&["c", "control"], "Ctrl"),
    (&["m", "meta", "option"], "Alt"),
    (&["cmd", "command", "win"], "Super"),
    (&["grey", "gray"], "bright_black"),
    (&["purple"], "magenta"),
    (&["macos"], "darwin"),
    (&["type", "send", "input"], "text"),
    (&["press"], "key"),
    (&["wait_for"], "expect"),
    (PAUSES, "expect"),
];
pub const MODIFIER_NAMES: [&str; 6] = ["Ctrl", "Alt", "Shift", "Super", "CapsLock", "NumLock"];
const PAUSES: &[&str] = &[
    "sleep", "sleep_ms", "wait", "wait_ms", "delay", "delay_ms", "pause",
];
const WHY_NO_PAUSE: &str = " There is no step that pauses, because a fixed pause is too short on a busy machine and \
                            wasted on a quick one. Wait for what it was for, as in {\"expect\": \"Ready\"}";

fn meant<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<_> = candidates.into_iter().collect();
    let synonym = SYNONYMS
        .iter()
        .find(|(words, _)| words.iter().any(|word| word.eq_ignore_ascii_case(given)));
    synonym
        .map(|(_, name)| *name)
        .filter(|name| candidates.contains(name))
        .or_else(|| nearest(given, candidates))
}

fn question(name: &str) -> String {
    format!("; did you mean \"{name}\"?")
}

/// The end of an error message, or nothing.
pub fn suggestion<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match meant(given, candidates) {
        Some("expect") if PAUSES.contains(&given) => question("expect") + WHY_NO_PAUSE,
        Some(name) => question(name),
        None => String::new(),
    }
}

pub fn key_suggestion(given: &str, version: Version) -> Option<String> {
    key_meant_by(given, version).map(|name| question(&name))
}

/// For spellings such as `Down`, `ctrl-c` and `^C`.
pub fn key_meant_by(given: &str, version: Version) -> Option<String> {
    let given = given
        .strip_prefix('^')
        .map_or(given.into(), |base| format!("Ctrl+{base}"));
    let mut words: Vec<_> = given.split(['+', '-']).collect();
    let base = words.pop()?;
    let modifiers = words
        .iter()
        .map(|word| meant(word, MODIFIER_NAMES))
        .collect::<Option<Vec<_>>>()?;
    let names = if !version.is_classic() || !modifiers.is_empty() {
        Key::base_names()
    } else {
        Key::legacy_names()
    };
    let base = match base.chars().count() {
        1 if modifiers.contains(&"Ctrl") => base.to_uppercase(),
        1 => base.into(),
        _ => meant(base, names.iter().map(String::as_str))?.into(),
    };
    let name = [modifiers, vec![&base]]
        .concat()
        .join(if version.is_classic() { "" } else { "+" });
    Key::parse(&name).map(|_| name)
}

#[test]
fn other_spellings_of_a_key_lead_to_ours() {
    for (given, version, ours) in [
        ("Down", Version::V1, "ArrowDown"),
        ("return", Version::V5, "Enter"),
        ("ctrl+c", Version::V5, "Ctrl+C"),
        ("C-x", Version::V5, "Ctrl+X"),
        ("^D", Version::V1, "CtrlD"),
        ("ctrlc", Version::V1, "CtrlC"),
        ("shift+left", Version::V5, "Shift+ArrowLeft"),
    ] {
        assert_eq!(key_suggestion(given, version), Some(question(ours)));
    }
    assert_eq!(key_suggestion("Ctrl+1", Version::V1), None);
}
