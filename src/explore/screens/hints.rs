//! The keys that a screen names, as in `[s] save`, `^X Exit` and `ctrl+d: delete`.

use std::sync::LazyLock;

use regex::Regex;

use crate::terminal::Key;
use crate::text::compiled;

static HINT: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?x)
        (?: \^ | \bC- | \b(?i:ctrl)\ ?[-+]\ ? | <c- ) (?<ctrl> [A-Za-z] \b | [\\\]_^] )
        | (?: \bM- | \b(?i:alt)[-+] | <a- ) (?<alt> [A-Za-z0-9] \b | [[:punct:]] )
        | (?<function> F (?: 1[0-2] | [1-9] ) )
        | \b (?<named> (?i: enter | return | esc | escape | tab | space | del | delete | ins | backspace | pgup | pgdn ) ) \b
        | [\[(<'] (?<bracketed> [!-~] ) [\])>']
        | (?: ^ | [\s/,\[(] ) (?<alone> [A-Za-z0-9?/:+\-!*=\#@<>.] ) (?: $ | [\s/,:=.)\]] )",
    )
});

fn name_of(word: &str) -> &'static str {
    match word.to_lowercase().as_str() {
        "enter" | "return" => "Enter",
        "esc" | "escape" => "Escape",
        "tab" => "Tab",
        "space" => "Space",
        "del" | "delete" => "Delete",
        "ins" => "Insert",
        "pgup" => "PageUp",
        "pgdn" => "PageDown",
        _ => "Backspace",
    }
}

pub fn keys_in(text: &str) -> Vec<Key> {
    find(text, true)
}

/// Without the guesses: single characters that stand alone, and the other case of a letter.
pub fn sure_keys_in(text: &str) -> Vec<Key> {
    find(text, false)
}

fn find(text: &str, guesses: bool) -> Vec<Key> {
    let (mut names, mut from) = (Vec::new(), 0);
    while let Some(found) = HINT.captures_at(text, from) {
        let Some((kind, part)) = HINT
            .capture_names()
            .flatten()
            .find_map(|kind| Some((kind, found.name(kind)?)))
        else {
            break;
        };
        let written = part.as_str();
        match kind {
            "ctrl" => names.push(format!("Ctrl+{written}")),
            "alt" => names.push(format!("Alt+{}", written.to_lowercase())),
            "named" => names.push(name_of(written).into()),
            "function" => names.push(written.into()),
            "alone" if !guesses => {}
            _ if !guesses => names.push(written.to_lowercase()),
            // `[S]ave` most often means the small letter.
            _ => names.extend([written.to_lowercase(), written.into()]),
        }
        // What follows one hint may lead into the next.
        from = part.end();
    }
    names.dedup();
    names.iter().filter_map(|name| Key::parse(name)).collect()
}

#[test]
fn hints_are_read_in_their_usual_forms() {
    for (text, keys) in [
        ("[s] save", "s"),
        ("^X Exit M-U Undo", "Ctrl+X Alt+u"),
        ("F2Setup F10Quit", "F2 F10"),
        ("j/k move, ctrl+d: drop, esc back", "j k Ctrl+D Escape"),
        ("(A)dd", "a A"),
        ("2) Orders", "2"),
        ("Nothing here", ""),
    ] {
        assert_eq!(
            keys_in(text)
                .iter()
                .map(Key::to_string)
                .collect::<Vec<_>>()
                .join(" "),
            keys,
            "{text}"
        );
    }
}
