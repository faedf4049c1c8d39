//! A help page or a list of key bindings: a column of keys, each with what it does beside it.

use std::sync::LazyLock;

use regex::Regex;

use super::Segment;
use crate::terminal::Key;
use crate::text::compiled;

/// Fewer in one column may be chance.
const FEWEST_IN_A_COLUMN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// Several for a sequence such as `gg`.
    pub keys: Vec<Key>,
    /// In lower case.
    pub purpose: String,
}

fn name_of(word: &str) -> Option<&'static str> {
    Some(match word.to_lowercase().as_str() {
        "enter" | "return" | "cr" | "ret" | "⏎" | "↵" => "Enter",
        "esc" | "escape" => "Escape",
        "tab" | "⇥" => "Tab",
        "space" | "spacebar" | "spc" | "␣" => "Space",
        "del" | "delete" => "Delete",
        "backspace" | "bs" | "⌫" => "Backspace",
        "ins" | "insert" => "Insert",
        "up" | "↑" => "ArrowUp",
        "down" | "↓" => "ArrowDown",
        "left" | "←" => "ArrowLeft",
        "right" | "→" => "ArrowRight",
        "home" => "Home",
        "end" => "End",
        "pgup" | "pageup" => "PageUp",
        "pgdn" | "pgdown" | "pagedown" => "PageDown",
        _ => return None,
    })
}

/// `x`, `F2`, `enter`, `ctrl+s`, `^S`, `<C-s>` or `M-x`.
pub fn key_named(word: &str) -> Option<Key> {
    static MODIFIER: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"(?i)^(?:(ctrl[-+]|c-|\^)|(alt[-+]|meta[-+]|[am]-|esc-)|(shift[-+]|s-))(.+)")
    });
    let is_enclosed = word.chars().count() > 2
        && word.starts_with(['<', '[', '(', '\'', '`'])
        && word.ends_with(['>', ']', ')', '\'', '`']);
    let (mut name, mut modifiers) = (
        if is_enclosed {
            &word[1..word.len() - 1]
        } else {
            word
        },
        String::new(),
    );
    while let Some(found) = MODIFIER.captures(name) {
        modifiers +=
            ["Ctrl+", "Alt+", "Shift+"][(1..=3).position(|group| found.get(group).is_some())?];
        name = found.get(4)?.as_str();
    }
    let name = match name_of(name) {
        Some(known) => known.into(),
        None if !name.is_ascii() => return None,
        None if modifiers.contains("Ctrl") || name.len() > 1 => name.to_uppercase(),
        None if modifiers.contains("Alt") => name.to_lowercase(),
        None => name.into(),
    };
    Key::parse(&(modifiers + &name))
}

/// A key, or two characters that are pressed in turn.
fn keys_named(word: &str) -> Option<Vec<Key>> {
    let as_sequence = || {
        word.chars()
            .map(|character| key_named(&character.to_string()))
            .collect()
    };
    match key_named(word) {
        Some(key) => Some(vec![key]),
        None if word.len() == 2 && !word.contains(char::is_numeric) => as_sequence(),
        None => None,
    }
}

/// `j, down`, `j/k` or `h or left`.
fn alternatives(text: &str) -> Option<Vec<Vec<Key>>> {
    let words = text.split(' ').filter(|word| *word != "or");
    let parts = words.flat_map(|word| {
        if word.chars().count() > 2 {
            word.split([',', '/', '|']).collect()
        } else {
            vec![word]
        }
    });
    let names = parts.map(|part| {
        if part.len() > 1 {
            part.trim_end_matches([',', ':'])
        } else {
            part
        }
    });
    names
        .filter(|name| !name.is_empty())
        .map(keys_named)
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.is_empty())
}

/// The keys and the purpose that the segment with this index begins.
fn binding_at(segments: &[Segment], index: usize) -> Option<(Vec<Vec<Key>>, &str)> {
    static BOTH: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"^(.{1,24}?)(?: [-=:–—→➔] |: )(.*\pL{3}.*)"));
    let (own, is_in_words) = (&segments[index], |text: &str| {
        text.chars().filter(|letter| letter.is_alphabetic()).count() > 3
    });
    let mut beside = segments[index + 1..]
        .iter()
        .take_while(|next| next.row == own.row);
    if let Some(keys) = alternatives(&own.text) {
        return Some((
            keys,
            &beside
                .find(|next| is_in_words(&next.text) && alternatives(&next.text).is_none())?
                .text,
        ));
    }
    let (keys, purpose) = match BOTH.captures(&own.text) {
        Some(found) => (found.get(1)?.as_str(), found.get(2)?.as_str()),
        None => own
            .text
            .split_once(' ')
            .filter(|(first, rest)| key_named(first).is_some() && is_in_words(rest))?,
    };
    Some((alternatives(keys)?, purpose))
}

/// Of the text that ends the segment.
fn column_of(end: &str, segment: &Segment) -> Option<usize> {
    Some(segment.cols.start + segment.text.strip_suffix(end)?.chars().count())
}

pub fn on(segments: &[Segment]) -> Vec<Binding> {
    let found: Vec<_> = (0..segments.len())
        .filter_map(|index| Some((&segments[index], binding_at(segments, index)?)))
        .collect();
    let mut bindings = Vec::new();
    for (own, (alternatives, purpose)) in &found {
        // A column is flush to the left or to the right, of its keys or of its purposes.
        let is_in_line = |other: &Segment, its_purpose: &str| {
            other.cols.start.abs_diff(own.cols.start) < 2
                || other.cols.end == own.cols.end
                || column_of(its_purpose, other)
                    .is_some_and(|col| Some(col) == column_of(purpose, own))
        };
        let column = found
            .iter()
            .filter(|(other, (_, its_purpose))| is_in_line(other, its_purpose));
        let is_no_number = |keys: &Vec<Key>| !keys[0].to_string().starts_with(char::is_numeric);
        let names: std::collections::HashSet<_> = column
            .flat_map(|(_, (all, _))| all.iter().find(|keys| is_no_number(keys)))
            .collect();
        if names.len() >= FEWEST_IN_A_COLUMN {
            bindings.extend(alternatives.iter().map(|keys| Binding {
                keys: keys.clone(),
                purpose: purpose.to_lowercase(),
            }));
        }
    }
    bindings
}

#[cfg(test)]
fn keys_on(screen: &str) -> String {
    let reading = super::Vocabulary::default().read(
        &super::frame_of(screen),
        &mut Default::default(),
        &Default::default(),
        true,
    );
    let names: Vec<String> = on(&reading.segments)
        .iter()
        .map(|binding| binding.keys.iter().map(Key::to_string).collect())
        .collect();
    names.join(" ")
}

#[test]
fn help_pages_are_read_in_their_usual_forms() {
    assert_eq!(
        keys_on(
            "Keys\n j, down   Move down\n gg        To the top\n ctrl+s    Sort them\n xx   ->   Remove it"
        ),
        "j ArrowDown gg Ctrl+S xx"
    );
    assert_eq!(
        keys_on("     a: add one\n <c-r>: read again\n   M-x: run it"),
        "a Ctrl+R Alt+x"
    );
    assert_eq!(
        keys_on("│ q Quit now │\n│ Z Fold all │\n│ F2 Rename it │"),
        "q Z F2"
    );
}

#[test]
fn a_table_or_a_list_is_no_help_page() {
    assert_eq!(keys_on("1  apples\n2  beans\n3  cherries\n4  dates"), "");
    assert_eq!(keys_on("* apples\n* beans\n* cherries"), "");
    assert_eq!(keys_on("to be or not\nit is the case\nas we know it"), "");
}
