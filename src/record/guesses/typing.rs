//! Joining single characters into what was typed: text, a password, or commands that each do something.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::record::{Event, Input};
use crate::screen::echo::{count_on, is_drawn_as_stars, is_echoed};
use crate::terminal::{Frame, Key, KeyCode, Modifiers};
use crate::text::compiled;

const ERASE_LINE: Key = Key {
    code: KeyCode::Character('u'),
    modifiers: Modifiers::CTRL,
};
/// The longest run of characters that is looked at as one.
const MAX_RUN: usize = 500;

/// A wizard may ask this many rows above the cursor.
const QUESTION_ROWS: usize = 2;
/// Fewer characters that show nowhere may be commands.
const SHORTEST_UNNAMED_PASSWORD: usize = 4;
const SHORTEST_TOKEN: usize = 12;

static ASKS_FOR_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?i)\b(pass(word|phrase|code)|token|secret|pin|credentials?|masked|hidden|(api|access|private|licen[cs]e)[ _-]?key)\b",
    )
});

/// It shows, but is no name of a thing: the question has just asked for a secret, and it looks like one.
fn is_shown_token(typed: &str, before: &Frame) -> bool {
    let question = before.screen()[before.cursor.row]
        .text()
        .trim_end_matches([':', '?', '>', ' ']);
    let is_asked_for = ASKS_FOR_PASSWORD
        .find_iter(question)
        .any(|word| word.end() == question.len());
    let is_mixed = typed.contains(char::is_numeric) && typed.contains(char::is_alphabetic);
    is_asked_for && is_mixed && typed.len() >= SHORTEST_TOKEN && !typed.contains(' ')
}

fn is_password(typed: &str, before: &Frame, after: &Frame) -> bool {
    let length = typed.chars().count();
    if length < 2 || is_echoed(typed, before, after) {
        return is_shown_token(typed, before);
    }
    let cursor = before.cursor;
    let rows = before.screen().iter().zip(after.screen()).enumerate();
    let changed_rows: Vec<_> = rows
        .filter(|(_, (old, new))| old.text() != new.text())
        .map(|(row, _)| row)
        .collect();
    // A few characters may be commands, unless the question is right beside them.
    let question_rows = if length >= SHORTEST_UNNAMED_PASSWORD {
        0..before.screen().len()
    } else {
        cursor.row.saturating_sub(QUESTION_ROWS)..cursor.row + 1
    };
    let asks = |frame: &Frame| {
        let mut rows = frame
            .screen()
            .iter()
            .take(question_rows.end)
            .skip(question_rows.start);
        rows.any(|row| ASKS_FOR_PASSWORD.is_match(row.text()))
    };
    let is_asked_for = (asks(before) || asks(after)) && changed_rows.len() <= 1;
    let own_row = &before.screen()[cursor.row];
    let is_at_prompt =
        cursor.col >= own_row.text().chars().count() && own_row.text().ends_with([':', '?', '>']);
    let is_answer = is_at_prompt
        && length >= SHORTEST_UNNAMED_PASSWORD
        && changed_rows.iter().all(|row| *row == cursor.row);
    is_drawn_as_stars(typed, before, after)
        || ((is_asked_for || is_answer) && !shows_part_of(typed, before, after))
}

/// A target that is slow to draw has shown the start of it.
fn shows_part_of(typed: &str, before: &Frame, after: &Frame) -> bool {
    let start: String = typed.chars().take(3).collect();
    start.chars().count() == 3 && count_on(after, &start) > count_on(before, &start)
}

/// What a line holds after these events, if all of them edit it.
fn edited_line(events: &[Event]) -> Option<String> {
    let mut line = String::new();
    for event in events {
        match &event.input {
            Input::Paste(text) => line += text,
            Input::Burst(text) if !text.contains(char::is_control) => line += text,
            Input::Key(key, _) if *key == Key::plain(KeyCode::Backspace) && !line.is_empty() => {
                _ = line.pop()
            }
            Input::Key(ERASE_LINE, _) if !line.is_empty() => line.clear(),
            other => line += &other.typed()?,
        }
    }
    Some(line)
}

fn name_for(password: String, passwords: &mut BTreeMap<String, String>) -> String {
    let known = passwords
        .iter()
        .find(|(_, value)| **value == password)
        .map(|(name, _)| name.clone());
    let name = known.unwrap_or_else(|| match passwords.len() {
        0 => "PLAYTESTR_PASSWORD".into(),
        earlier => format!("PLAYTESTR_PASSWORD_{}", earlier + 1),
    });
    passwords.insert(name.clone(), password);
    name
}

pub fn join(
    events: &[Event],
    at_password_prompt: &[bool],
    last: &Frame,
    passwords: &mut BTreeMap<String, String>,
) -> Vec<Event> {
    let seen_at = |index: usize| events.get(index).map_or(last, |event| &*event.seen);
    let mut joined = Vec::new();
    let mut start = 0;
    while let Some(first) = events.get(start) {
        // The line after each of the following events, longest first. A wait of a script ends a run.
        let ends = (start + 1..=events.len().min(start + MAX_RUN))
            .take_while(|&end| end == start + 1 || events[end - 1].awaited.is_empty());
        let mut lines: Vec<_> = ends
            .map_while(|end| Some((end, edited_line(&events[start..end])?)))
            .collect();
        lines.reverse();
        let password = lines.iter().find(|(end, line)| {
            let is_unechoed_line = at_password_prompt[start..*end]
                .iter()
                .all(|is_hidden| *is_hidden);
            (is_unechoed_line && !line.is_empty()) || is_password(line, &first.seen, seen_at(*end))
        });
        let text = lines.iter().find(|(end, line)| {
            let is_only_text = events[start..*end]
                .iter()
                .all(|event| matches!(event.input, Input::Text(_)));
            let shows_nothing = (start + 1..*end).all(|index| seen_at(index) == &*first.seen);
            is_only_text && (shows_nothing || is_echoed(line, &first.seen, seen_at(*end)))
        });
        let (end, input) = match (password, text) {
            (Some((end, line)), _) => (*end, Input::Secret(name_for(line.clone(), passwords))),
            (None, Some((end, line))) => (*end, Input::Text(line.clone())),
            (None, None) => (start + 1, first.input.clone()),
        };
        joined.push(Event {
            input,
            ..first.clone()
        });
        start = end;
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::super::examples::{event, key, screen, typed};
    use super::*;

    /// The inputs that the events become, and the password if there is one.
    fn joined(
        events: &[Event],
        last: &str,
        is_unechoed_line: bool,
    ) -> (Vec<Input>, Option<String>) {
        let mut passwords = BTreeMap::new();
        let events = join(
            events,
            &vec![is_unechoed_line; events.len()],
            &screen(last),
            &mut passwords,
        );
        (
            events.into_iter().map(|event| event.input).collect(),
            passwords.into_values().next(),
        )
    }

    fn password(text: &str) -> (Vec<Input>, Option<String>) {
        (
            vec![Input::Secret("PLAYTESTR_PASSWORD".into())],
            Some(text.into()),
        )
    }

    #[test]
    fn echoed_characters_are_one_text() {
        let events = [event("Name: ", typed("A")), event("Name: A", typed("l"))];
        assert_eq!(
            joined(&events, "Name: Al", false),
            (vec![typed("Al")], None)
        );
    }

    #[test]
    fn characters_that_each_do_something_stay_apart() {
        let events = [
            event("> one\n  two", typed("j")),
            event("  one\n> two", typed("d")),
        ];
        assert_eq!(
            joined(&events, "> one", false),
            (vec![typed("j"), typed("d")], None)
        );
    }

    #[test]
    fn stars_make_a_password() {
        let events = [event("Code: ", typed("a")), event("Code: *", typed("b"))];
        assert_eq!(joined(&events, "Code: **", false), password("ab"));
    }

    #[test]
    fn so_do_stars_that_leave_the_last_character_showing() {
        assert_eq!(
            joined(&[event("Code: ", typed("s3cr"))], "Code: ***r", false),
            password("s3cr")
        );
    }

    #[test]
    fn so_does_a_fixed_notice_in_place_of_the_text() {
        assert_eq!(
            joined(
                &[event("Your login\n> ", typed("s3cr"))],
                "Your login\n> [input is masked]",
                false
            ),
            password("s3cr")
        );
    }

    #[test]
    fn so_does_a_word_that_shows_nowhere_after_any_prompt() {
        for prompt in ["API key: ", "Mot de passe : "] {
            assert_eq!(
                joined(&[event(prompt, typed("s3cr"))], prompt, false),
                password("s3cr")
            );
        }
    }

    #[test]
    fn so_does_any_other_mask_and_a_question_further_up() {
        for (before, after) in [
            ("Wort: ", "Wort: xxxx"),
            ("Wort: ", "Wort: (4 chars)"),
            ("Wort ", "Wort * * * *"),
            ("Password\n\n\n\n| ", "Password\n\n\n\n| "),
        ] {
            assert_eq!(
                joined(&[event(before, typed("s3cr"))], after, false),
                password("s3cr"),
                "{after}"
            );
        }
        let events = ["s", "3"].map(|name| event("? ", key(name)));
        assert_eq!(joined(&events, "? ", true), password("s3"));
    }

    #[test]
    fn a_token_is_one_although_it_shows() {
        let token = "ghp_a1b2c3d4e5f6";
        assert_eq!(
            joined(
                &[event("API token: ", typed(token))],
                &format!("API token: {token}"),
                false
            ),
            password(token)
        );
    }

    #[test]
    fn an_answer_that_shows_is_none_whatever_the_question() {
        assert_eq!(
            joined(
                &[event("Token name: ", typed("work"))],
                "Token name: work",
                false
            ),
            (vec![typed("work")], None)
        );
    }

    #[test]
    fn nothing_drawn_is_a_password_only_where_one_is_asked_for() {
        let at = |prompt| {
            joined(
                &[event(prompt, typed("g")), event(prompt, typed("g"))],
                prompt,
                false,
            )
        };
        assert_eq!(at("Your token: "), password("gg"));
        assert_eq!(at("A list"), (vec![typed("gg")], None));
    }

    #[test]
    fn a_line_without_echo_is_a_password_as_it_stands_after_editing() {
        let events = [typed("ax"), key("Backspace"), typed("b")].map(|input| event("? ", input));
        assert_eq!(joined(&events, "? ", true), password("ab"));
    }
}
