//! Text that is known by its shape wherever it stands: identifiers, and the name of this machine.

use std::collections::BTreeSet;

use crate::text::compiled;

const UUID: &str = r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b";
const USER_AT_HOST: &str = r"[\w.-]+@[\w.-]+";

/// A pattern, and the text that stands for its matches.
pub type Shape = (String, &'static str);

pub fn names_this_machine(text: &str) -> bool {
    let name = crate::host::machine_name();
    !name.is_empty() && text.contains(&format!("@{name}"))
}

pub fn user_at_host(screen: &str) -> Option<Shape> {
    names_this_machine(screen).then(|| (USER_AT_HOST.into(), "<USER@HOST>"))
}

/// The shapes of the identifiers that differ between `screens`.
pub fn identifiers(screens: &[String]) -> Vec<Shape> {
    let hexadecimal = compiled(r"\b[0-9a-f]{7,64}\b");
    let uuid = compiled(UUID);
    let mut shapes = Vec::new();
    let found = |pattern: &regex::Regex, screen: &str| {
        pattern
            .find_iter(screen)
            .map(|found| found.as_str().to_string())
            .collect::<BTreeSet<_>>()
    };
    if screens
        .iter()
        .any(|screen| found(&uuid, screen) != found(&uuid, &screens[0]))
    {
        shapes.push((UUID.into(), "<UUID>"));
    }
    let sets: Vec<_> = screens
        .iter()
        .map(|screen| found(&hexadecimal, &uuid.replace_all(screen, "")))
        .collect();
    let varying = sets
        .iter()
        .flatten()
        .filter(|word| !sets.iter().all(|set| set.contains(*word)));
    // Digits alone are a number, and letters alone a word.
    let is_mixed =
        |word: &&String| word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
    let lengths: BTreeSet<_> = varying.filter(is_mixed).map(String::len).collect();
    shapes.extend(
        lengths
            .into_iter()
            .map(|length| (format!(r"\b[0-9a-f]{{{length}}}\b"), "<ID>")),
    );
    shapes
}

pub fn hide(screen: &str, shapes: &[Shape]) -> String {
    shapes
        .iter()
        .fold(screen.into(), |screen, (pattern, label)| {
            compiled(pattern).replace_all(&screen, *label).into()
        })
}
