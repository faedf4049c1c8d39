//! Writing inputs as the value of `--keys`, whole and in few characters.

use std::fmt;

use unicode_width::UnicodeWidthChar;

use super::{Input, Spot};
use crate::terminal::KeyCode;
use crate::text::{escape_line, hex};

/// A shorter text is not worth counting the repeats of.
const SHORTEST_COUNTED: usize = 17;

/// It could not be seen, or would not survive being copied.
fn is_hidden(character: char) -> bool {
    let text = character.to_string();
    character.width().unwrap_or(0) == 0 || escape_line(&text) != text
}

fn in_brackets(text: &str) -> String {
    let spell = |character: char| match character {
        '>' | '\\' => format!("\\{character}"),
        _ if character == '<' || is_hidden(character) => character.escape_unicode().to_string(),
        _ => character.into(),
    };
    text.chars().map(spell).collect()
}

/// The longest run of repeats that `text` starts with: what is repeated, and how often.
fn repeats(text: &str) -> Option<(&str, usize)> {
    let runs = text
        .char_indices()
        .skip(1)
        .take(SHORTEST_COUNTED)
        .map(|(length, _)| {
            let unit = &text[..length];
            (
                unit,
                text.as_bytes()
                    .chunks(length)
                    .take_while(|next| *next == unit.as_bytes())
                    .count(),
            )
        });
    let (unit, times) = runs.min_by_key(|(unit, times)| {
        std::cmp::Reverse(if *times > 2 { unit.len() * times } else { 0 })
    })?;
    (times > 2 && unit.chars().count() * times >= SHORTEST_COUNTED).then_some((unit, times))
}

fn in_one_piece(f: &mut fmt::Formatter<'_>, name: &str, text: &str) -> fmt::Result {
    match repeats(text) {
        Some((unit, times)) if unit.len() * times == text.len() => {
            write!(f, "<{name}×{times}:{}>", in_brackets(unit))
        }
        _ => write!(f, "<{name}:{}>", in_brackets(text)),
    }
}

fn typed(f: &mut fmt::Formatter<'_>, mut text: &str) -> fmt::Result {
    while let Some(character) = text.chars().next() {
        let mut length = character.len_utf8();
        match (repeats(text), character) {
            (Some((unit, times)), _) => {
                length = unit.len() * times;
                in_one_piece(f, "text", &text[..length])
            }
            (None, '<') => f.write_str("<lt>"),
            (None, '\n') => f.write_str("<Enter>"),
            (None, _) if is_hidden(character) => in_one_piece(f, "text", &text[..length]),
            (None, _) => write!(f, "{character}"),
        }?;
        text = &text[length..];
    }
    Ok(())
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => typed(f, text),
            Self::Key(key, times) => match self.typed() {
                Some(text) if key.code != KeyCode::Character(' ') => typed(f, &text),
                _ if *times == 1 => write!(f, "<{}>", in_brackets(&key.to_string())),
                _ => write!(f, "<{}×{times}>", in_brackets(&key.to_string())),
            },
            Self::Paste(text) => in_one_piece(f, "paste", text),
            Self::Burst(text) => in_one_piece(f, "burst", text),
            Self::Bytes(bytes) => write!(f, "<bytes:{}>", hex(bytes)),
            Self::Mouse(action, Spot::Middle, _) => write!(f, "<{}>", action.name()),
            Self::Mouse(action, Spot::Text(text), _) => {
                write!(f, "<{}:{}>", action.name(), in_brackets(text))
            }
            Self::Mouse(action, Spot::Cell(row, col), to) => {
                write!(f, "<{}_at:{},{}", action.name(), row + 1, col + 1)?;
                if let Some(Spot::Cell(row, col)) = to {
                    write!(f, " to {},{}", row + 1, col + 1)?;
                }
                f.write_str(">")
            }
            Self::Resize(size) => write!(f, "<resize:{size}>"),
            Self::Focus(has_focus) => {
                write!(f, "<focus:{}>", if *has_focus { "in" } else { "out" })
            }
            Self::Background(background) => write!(f, "<background:{}>", background.name()),
            Self::Hangup => f.write_str("<hangup>"),
            Self::Suspend => f.write_str("<suspend>"),
            Self::Resume => f.write_str("<resume>"),
            Self::Snapshot => f.write_str("<snapshot>"),
            Self::Launch => f.write_str("<launch>"),
            Self::Wait(text) => write!(f, "<wait:{}>", in_brackets(text)),
            Self::Given(index) => write!(f, "<step:{}>", index + 1),
            // Only the recorder makes one, and writes it as a step.
            Self::Secret(name) => write!(f, "${name}"),
        }
    }
}

pub fn print<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> String {
    let mut all: String = inputs.into_iter().map(Input::to_string).collect();
    // At either end, a space would not be seen.
    if let Some(rest) = all.strip_prefix(' ') {
        all = format!("<Space>{rest}");
    }
    if let Some(rest) = all.strip_suffix(' ') {
        all = format!("{rest}<Space>");
    }
    all
}

#[test]
fn a_way_is_printed_whole_in_few_characters() {
    let inputs =
        super::parse("<ArrowDown*2>:<text*99:a><Ctrl+W><paste*60:line\\u{a}>\u{200b} ").unwrap();
    assert_eq!(
        print(&inputs),
        r"<ArrowDown×2>:<text×99:a><Ctrl+W><paste×60:line\u{a}><text:\u{200b}><Space>"
    );
}
