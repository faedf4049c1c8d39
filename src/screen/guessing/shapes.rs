//! Text that is known by its shape wherever it stands: identifiers, and the name of this machine.

use std::collections::BTreeSet;

use super::Present;
use crate::text::compiled;

const UUID: &str = r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b";
const USER_AT_HOST: &str = r"[\w.-]+@[\w.-]+";

/// A pattern, and the text that stands for its matches.
pub type Shape = (String, &'static str);

pub fn names_this_machine(text: &str, present: &Present) -> bool {
    let name = &present.machine;
    !name.is_empty() && text.contains(&format!("@{name}"))
}

pub fn user_at_host(screen: &str, present: &Present) -> Option<Shape> {
    names_this_machine(screen, present).then(|| (USER_AT_HOST.into(), "<USER@HOST>"))
}

/// The padding around it grows and shrinks with it.
pub fn moments_ago(screens: &[String]) -> Option<Shape> {
    let pattern = format!(" *{} *", super::calendar::MOMENTS_AGO);
    screens
        .iter()
        .any(|screen| compiled(&pattern).is_match(screen))
        .then_some((pattern, " <AGO> "))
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

#[cfg(test)]
mod tests {
    use super::super::examples::present;
    use super::*;

    fn hidden(first: &str, second: &str) -> String {
        hide(first, &identifiers(&[first.into(), second.into()]))
    }

    #[test]
    fn a_commit_id_that_differs_is_hidden() {
        assert_eq!(
            hidden("[main 3fa9c01] Add milk", "[main 77b2e4d] Add milk"),
            "[main <ID>] Add milk"
        );
    }

    #[test]
    fn a_uuid_that_differs_is_hidden_whole() {
        let order = |end: &str| format!("order 123e4567-e89b-12d3-a456-42661417{end}");
        assert_eq!(hidden(&order("4000"), &order("9abc")), "order <UUID>");
    }

    #[test]
    fn a_steady_id_a_number_and_a_word_are_no_identifiers() {
        assert_eq!(
            hidden("3fa9c01 1234567 defaced", "3fa9c01 7654321 effaced"),
            "3fa9c01 1234567 defaced"
        );
    }

    #[test]
    fn only_this_machine_makes_a_user_at_host() {
        let shape = user_at_host("ada@laptop:~$", &present()).unwrap();
        assert_eq!(hide("ada@laptop:~$", &[shape]), "<USER@HOST>:~$");
        assert_eq!(user_at_host("mail ada@example.com", &present()), None);
    }
}
