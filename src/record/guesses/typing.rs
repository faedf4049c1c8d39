//! Joining single characters into what was typed: text, a password, or commands that each do something.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::record::{Event, Input};
use crate::terminal::{Frame, Key, KeyCode, Modifiers};
use crate::text::compiled;

const STARS: [char; 7] = ['*', '•', '●', '▪', '·', '■', '∗'];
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

static ASKS_FOR_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?i)\b(pass(word|phrase|code)|token|secret|pin|credentials?|masked|(api|access|private|licen[cs]e)[ _-]?key)\b",
    )
});

fn count_on(frame: &Frame, text: &str) -> usize {
    let lines = frame.screen().iter().map(|row| {
        if row.wrapped {
            row.text_in(0..row.len())
        } else {
            format!("{}\n", row.text())
        }
    });
    lines.collect::<String>().matches(text).count()
}

/// Whether `typed` has appeared.
pub fn is_echoed(typed: &str, before: &Frame, after: &Frame) -> bool {
    let at_cursor = after.screen()[after.cursor.row].text_in(0..after.cursor.col);
    let has_cursor_moved =
        (before.cursor.row, before.cursor.col) != (after.cursor.row, after.cursor.col);
    let visible = typed.trim();
    !typed.is_empty()
        && ((at_cursor.ends_with(typed) && has_cursor_moved)
            || (visible.chars().count() > 1
                && count_on(after, visible) > count_on(before, visible)))
}

/// Stars for all of it, or for all but the character that was typed last.
fn is_drawn_as_stars(typed: &str, before: &Frame, after: &Frame) -> bool {
    let (length, last) = (
        typed.chars().count(),
        typed.chars().next_back().unwrap_or_default(),
    );
    let forms = |star: char| {
        let all_but_one = star.to_string().repeat(length - 1);
        [
            format!("{all_but_one}{star}"),
            format!("{all_but_one}{last}"),
        ]
    };
    STARS
        .into_iter()
        .flat_map(forms)
        .any(|drawn| count_on(after, &drawn) > count_on(before, &drawn))
}

fn is_password(typed: &str, before: &Frame, after: &Frame) -> bool {
    let length = typed.chars().count();
    if length < 2 || is_echoed(typed, before, after) {
        return false;
    }
    let changed_rows = before
        .screen()
        .iter()
        .zip(after.screen())
        .filter(|(old, new)| old.text() != new.text())
        .count();
    let cursor = before.cursor;
    let near_cursor = |frame: &Frame| {
        let rows = frame
            .screen()
            .iter()
            .take(cursor.row + 1)
            .skip(cursor.row.saturating_sub(QUESTION_ROWS));
        rows.map(|row| row.text()).collect::<Vec<_>>().join("\n")
    };
    let is_asked_for = [before, after]
        .into_iter()
        .any(|frame| ASKS_FOR_PASSWORD.is_match(&near_cursor(frame)));
    let own_row = &before.screen()[cursor.row];
    let is_at_prompt =
        cursor.col >= own_row.text().chars().count() && own_row.text().ends_with([':', '?', '>']);
    is_drawn_as_stars(typed, before, after)
        || (is_asked_for && changed_rows <= 1 && !shows_part_of(typed, before, after))
        || (is_at_prompt && changed_rows == 0 && length >= SHORTEST_UNNAMED_PASSWORD)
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
            Input::Text(text) | Input::Paste(text) => line += text,
            Input::Key(key) if *key == Key::plain(KeyCode::Backspace) && !line.is_empty() => {
                _ = line.pop()
            }
            Input::Key(ERASE_LINE) if !line.is_empty() => line.clear(),
            _ => return None,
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
