//! What the user has typed and chosen, by which the files that depend on it are known.

use super::Present;
use super::anchors::Change;
use crate::record::{Event, Input};
use crate::run::Effect;
use crate::screen::Masks;
use crate::spec::{Action, Matcher, Pattern, Search, Step};
use crate::terminal::KeyCode;

const SHORTEST_WORD: usize = 3;

/// In lower case.
#[derive(Default)]
pub struct Choices {
    typed: Vec<String>,
    chosen: Vec<String>,
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| word.len() >= SHORTEST_WORD)
        .map(str::to_lowercase)
}

impl Choices {
    /// Of the steps that led to the recording.
    pub fn with_steps(mut self, steps: &[Step]) -> Self {
        for step in steps {
            match &step.action {
                Action::Text(text) | Action::Paste(text) => self.typed.extend(words_of(text)),
                Action::KeysUntil(..) => self.chosen.extend(
                    step.action
                        .wordings()
                        .iter()
                        .flat_map(|(text, _)| words_of(text)),
                ),
                _ => {}
            }
        }
        self
    }
    pub fn in_events(events: &[Event], present: &Present) -> Self {
        let (mut choices, masks) = (Self::default(), Masks::default());
        for event in events {
            match &event.input {
                Input::Text(text) | Input::Paste(text) => choices.typed.extend(words_of(text)),
                Input::Key(key, _)
                    if matches!(key.code, KeyCode::Enter | KeyCode::Character(' ')) =>
                {
                    let selections = Change::to(&event.seen, &masks, present).selections();
                    if let Some(Matcher::Content(Search {
                        pattern: Pattern::Text(text),
                        ..
                    })) = selections.first()
                    {
                        choices.chosen.extend(words_of(text));
                    }
                }
                _ => {}
            }
        }
        choices
    }

    /// For how many of the typed words, and then of the chosen ones, the file is a witness.
    pub fn held_by(&self, effect: &Effect) -> (usize, usize) {
        // A picture's source may name what it shows.
        let text = match &effect.text {
            Some(text) if !effect.path.ends_with(".svg") => text.to_lowercase(),
            _ => return (0, 0),
        };
        let count = |words: &[String]| words.iter().filter(|word| text.contains(*word)).count();
        (count(&self.typed), count(&self.chosen))
    }
}

#[test]
fn a_file_holds_what_was_typed_or_chosen_and_a_picture_does_not() {
    use super::examples::{event, key, present, typed};
    let events = [
        event("Name:", typed("shop")),
        event("○ Vue\n● React\n", key("Enter")),
    ];
    let held_by = |path: &str, text: &str| {
        let effect = Effect {
            change: "created".into(),
            is_in_home: false,
            path: path.into(),
            text: Some(text.into()),
        };
        Choices::in_events(&events, &present()).held_by(&effect)
    };
    assert_eq!(held_by("index.html", "<title>Shop</title>"), (1, 0));
    assert_eq!(held_by("main.tsx", "from 'react'"), (0, 1));
    assert_eq!(held_by("logo.svg", "<svg class='react'>"), (0, 0));
}
