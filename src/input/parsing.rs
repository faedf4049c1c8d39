//! Reading the value of `--keys`: text, with keys and instructions in angle brackets.

use std::str::Chars;

use super::{Input, Spot};
use crate::spec::{Keys, Version, key_meant_by};
use crate::terminal::{Background, Key, MouseAction, Size};
use crate::text::from_hex;

const MAX_REPEATED_BYTES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("a < has no >; write <lt> to type a <")]
    Unclosed,
    #[error(
        "<{0}> is no key, or lacks its value. There are keys such as <Enter>, <ArrowDown×3>, <F1> and <Ctrl+C>, and also <lt>, \
         <wait:TEXT>, <paste:TEXT>, <burst:TEXT>, <click:TEXT>, <click_at:ROW,COL>, <scroll_down>, <scroll_up>, <resize:100x30>, \
         <focus:in>, <focus:out>, <background:light>, <background:dark>, <bytes:HEX>, <suspend>, <resume>, <hangup>, <launch> and <snapshot>"
    )]
    Unknown(String),
    #[error("<{0}> is no key; did you mean <{1}>?")]
    Misspelt(String, String),
    #[error(r"<{0}> ends at the first >; write \> for a > in its text")]
    CutShort(String),
}

fn size(text: &str) -> Option<Size> {
    let (width, height) = text.split_once('x')?;
    let size = Size {
        width: width.parse().ok()?,
        height: height.parse().ok()?,
    };
    (size == Size::clamped(size.width, size.height)).then_some(size)
}

fn index(number: &str) -> Option<usize> {
    number.trim().parse::<usize>().ok()?.checked_sub(1)
}

/// `ROW,COL`, from 1.
fn cell(text: &str) -> Option<Spot> {
    let (row, col) = text.split_once(',')?;
    Some(Spot::Cell(index(row)?, index(col)?))
}

fn mouse(name: &str, value: &str) -> Option<Input> {
    let named = |name: &str| {
        MouseAction::NAMED
            .into_iter()
            .find(|(known, _)| *known == name)
            .map(|(_, action)| action)
    };
    Some(match name.strip_suffix("_at").and_then(named) {
        Some(MouseAction::Drag) => {
            let (from, to) = value.split_once(" to ")?;
            Input::Mouse(MouseAction::Drag, cell(from)?, Some(cell(to)?))
        }
        Some(action) => Input::Mouse(action, cell(value)?, None),
        None if name == "drag" || value.trim().is_empty() => return None,
        None => Input::Mouse(named(name)?, Spot::Text(value.into()), None),
    })
}

/// `NAME×3` or `NAME*3`.
fn with_count(name: &str) -> (&str, usize) {
    let counted = name
        .rsplit_once(['×', '*'])
        .and_then(|(name, count)| Some((name, index(count)? + 1)));
    counted.unwrap_or((name, 1))
}

fn with_value(name: &str, value: &str) -> Option<Input> {
    let (repeated, times) = with_count(name);
    let has_text = (1..=MAX_REPEATED_BYTES).contains(&value.len().saturating_mul(times));
    Some(match (name, value) {
        _ if repeated == "text" && has_text => Input::Text(value.repeat(times)),
        _ if repeated == "paste" && has_text => Input::Paste(value.repeat(times)),
        _ if repeated == "burst" && has_text => Input::Burst(value.repeat(times)),
        ("wait", _) if !value.trim().is_empty() => Input::Wait(value.into()),
        ("step", _) => Input::Given(index(value)?),
        ("resize", _) => Input::Resize(size(value)?),
        ("bytes", _) => String::from_utf8(from_hex(value)?)
            .map_or_else(|error| Input::Bytes(error.into_bytes()), Input::Burst),
        ("focus", "in" | "true") => Input::Focus(true),
        ("focus", "out" | "false") => Input::Focus(false),
        ("background", "light") => Input::Background(Background::Light),
        ("background", "dark") => Input::Background(Background::Dark),
        _ => return mouse(name, value),
    })
}

fn presses(inside: &str) -> Option<Input> {
    let (name, times) = with_count(inside);
    (times <= Keys::MAX_PRESSES).then_some(Input::Key(Key::parse(name)?, times))
}

fn bracketed(inside: &str) -> Result<Input, ParseError> {
    let input = match inside {
        "lt" => Some(Input::Text("<".into())),
        "snapshot" => Some(Input::Snapshot),
        "hangup" => Some(Input::Hangup),
        "launch" => Some(Input::Launch),
        "scroll_left" => Some(Input::Mouse(MouseAction::ScrollLeft, Spot::Middle, None)),
        "scroll_right" => Some(Input::Mouse(MouseAction::ScrollRight, Spot::Middle, None)),
        "suspend" => Some(Input::Suspend),
        "resume" => Some(Input::Resume),
        "scroll_down" => Some(Input::Mouse(MouseAction::ScrollDown, Spot::Middle, None)),
        "scroll_up" => Some(Input::Mouse(MouseAction::ScrollUp, Spot::Middle, None)),
        _ => presses(inside).or_else(|| {
            inside
                .split_once(':')
                .and_then(|(name, value)| with_value(name, value))
        }),
    };
    input.ok_or_else(|| match key_meant_by(inside, Version::LATEST) {
        Some(meant) => ParseError::Misspelt(inside.into(), meant),
        None => ParseError::Unknown(inside.into()),
    })
}

/// After a backslash: `>`, another backslash, or a code point as in `u{a}`. Before anything else it stands for itself.
fn escaped(characters: &mut Chars) -> char {
    let rest = characters.as_str();
    let code_point = rest
        .strip_prefix("u{")
        .and_then(|rest| rest.split_once('}'))
        .and_then(|(digits, rest)| {
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest))
        });
    match code_point {
        Some((character, rest)) => {
            *characters = rest.chars();
            character
        }
        None if rest.starts_with(['>', '\\']) => characters.next().unwrap_or('\\'),
        None => '\\',
    }
}

fn up_to_closing_bracket(characters: &mut Chars) -> Result<String, ParseError> {
    let mut inside = String::new();
    loop {
        match characters.next().ok_or(ParseError::Unclosed)? {
            '>' => break,
            '\\' => inside.push(escaped(characters)),
            other => inside.push(other),
        }
    }
    Ok(inside)
}

pub fn parse(text: &str) -> Result<Vec<Input>, ParseError> {
    let (mut inputs, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        let input = if character == '<' {
            let written = characters.as_str();
            let inside = up_to_closing_bracket(&mut characters)?;
            let has_open_bracket =
                written[..written.len() - characters.as_str().len()].contains('<');
            let next_bracket = characters.clone().find(|next| matches!(next, '<' | '>'));
            if inside.starts_with("click:") && has_open_bracket && next_bracket == Some('>') {
                return Err(ParseError::CutShort(inside));
            }
            bracketed(&inside)?
        } else {
            Input::Text(character.into())
        };
        match (inputs.last_mut(), input) {
            (Some(Input::Text(earlier)), Input::Text(text)) => *earlier += &text,
            (_, input) => inputs.push(input),
        }
    }
    Ok(inputs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str, times: usize) -> Input {
        Input::Key(Key::parse(name).unwrap(), times)
    }

    #[test]
    fn a_script_is_text_with_keys_in_brackets() {
        let wanted = [
            Input::Text("a<b>".into()),
            key("Ctrl+C", 1),
            Input::Wait("x > y".into()),
            Input::Snapshot,
            key("Tab", 3),
            Input::Paste(r"C:\new".into()),
        ];
        assert_eq!(
            parse(r"a<lt>b><Ctrl+C><wait:x \> y><snapshot><Tab*3><paste:C:\new>").unwrap(),
            wanted
        );
    }

    #[test]
    fn it_has_the_mouse_and_the_events_of_a_window() {
        let wanted = [
            Input::Mouse(MouseAction::Click, Spot::Text("Time: 3,4".into()), None),
            Input::Mouse(MouseAction::Click, Spot::Cell(2, 3), None),
            Input::Mouse(MouseAction::ScrollUp, Spot::Middle, None),
            Input::Focus(false),
            Input::Bytes(vec![0x1b, 0xff]),
            key("Alt+:", 1),
        ];
        assert_eq!(
            parse("<click:Time: 3,4><click_at:3,4><scroll_up><focus:out><bytes:1b ff><Alt+:>")
                .unwrap(),
            wanted
        );
    }

    #[test]
    fn a_mistake_is_named() {
        for (wrong, said) in [
            ("a<b", "<lt>"),
            ("<Entr>", "did you mean <Enter>"),
            ("<Down>", "did you mean <ArrowDown>"),
            ("<ctrl-c>", "did you mean <Ctrl+C>"),
            ("<wait:>", "no key"),
            ("<resize:0x9>", "no key"),
            ("<click_at:0,1>", "no key"),
            ("<bytes:1>", "no key"),
            ("<Tab×0>", "no key"),
            ("<text×99999999:a>", "no key"),
            ("<click:[< OK >]>", r"write \>"),
            ("<focus:maybe>", "<focus:in>"),
        ] {
            assert!(
                parse(wrong).unwrap_err().to_string().contains(said),
                "{wrong}"
            );
        }
    }
}
