//! Keys as xterm sends them, with and without modifyOtherKeys.

use super::{Key, KeyCode, Modes, Modifiers, SHIFTED_SIGNS, keypad};

const FROM_F5: [u8; 20] = [
    15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34, 42, 43, 44, 45,
];

/// The number and the final character of a key that is sent as a control sequence. Both protocols share them.
pub fn function_sequence(code: KeyCode) -> Option<(u8, char)> {
    Some(match code {
        KeyCode::ArrowUp => (1, 'A'),
        KeyCode::ArrowDown => (1, 'B'),
        KeyCode::ArrowRight => (1, 'C'),
        KeyCode::ArrowLeft => (1, 'D'),
        KeyCode::Home => (1, 'H'),
        KeyCode::End => (1, 'F'),
        KeyCode::Insert => (2, '~'),
        KeyCode::Delete => (3, '~'),
        KeyCode::PageUp => (5, '~'),
        KeyCode::PageDown => (6, '~'),
        KeyCode::Function(number @ 1..=4) => (1, char::from(b'O' + number)),
        KeyCode::Function(number) => (*FROM_F5.get(usize::from(number).checked_sub(5)?)?, '~'),
        KeyCode::Enter
        | KeyCode::Tab
        | KeyCode::Escape
        | KeyCode::Backspace
        | KeyCode::Numpad(_)
        | KeyCode::Character(_) => return None,
    })
}

/// The character that a key gives with no modifier. Empty for one that is sent as a control sequence.
pub fn own_character(code: KeyCode) -> char {
    match code {
        KeyCode::Enter => '\r',
        KeyCode::Tab => '\t',
        KeyCode::Escape => '\x1b',
        KeyCode::Backspace => '\x7f',
        KeyCode::Character(character) | KeyCode::Numpad(character) => character,
        _ => '\0',
    }
}

pub fn control_byte(character: char) -> Option<u8> {
    match character {
        ' ' | '2' => Some(0),
        '@'..='~' => Some(character as u8 & 0x1f),
        '3'..='7' => Some(character as u8 - b'3' + 0x1b),
        '/' => Some(0x1f),
        '8' | '?' => Some(0x7f),
        _ => None,
    }
}

pub fn encode(key: Key, modes: Modes) -> String {
    let held = key.modifiers - Modifiers::SUPER - Modifiers::LOCKS;
    let modifiers = held.code();
    let code = match key.code {
        KeyCode::Numpad(character)
            if modes.application_keypad && !key.holds(Modifiers::NUM_LOCK) =>
        {
            let parameter = if held.is_empty() {
                String::new()
            } else {
                modifiers.to_string()
            };
            return format!("\x1bO{parameter}{}", keypad::typing(character).letter);
        }
        KeyCode::Numpad('\r') => KeyCode::Enter,
        KeyCode::Numpad(character) => KeyCode::Character(character),
        KeyCode::Character(letter) if key.holds(Modifiers::CAPS_LOCK) && held.is_empty() => {
            KeyCode::Character(letter.to_uppercase().next().unwrap_or(letter))
        }
        other => other,
    };
    let key = Key {
        code,
        modifiers: held,
    };
    if let Some((number, last)) = function_sequence(key.code) {
        let is_function_key = matches!(key.code, KeyCode::Function(_));
        return match last {
            _ if !key.modifiers.is_empty() => format!("\x1b[{number};{modifiers}{last}"),
            '~' => format!("\x1b[{number}~"),
            _ if modes.application_cursor || is_function_key => format!("\x1bO{last}"),
            _ => format!("\x1b[{last}"),
        };
    }
    if let Some(reported) = reported_modifiers(key, modes.modify_other_keys) {
        let character = match key.code {
            KeyCode::Backspace if key.holds(Modifiers::CTRL) => '\x08',
            code if key.holds(Modifiers::SHIFT) => own_character(code).to_ascii_uppercase(),
            code => own_character(code),
        };
        return format!("\x1b[27;{};{}~", reported.code(), u32::from(character));
    }
    let text = classic_text(key, modes);
    if key.holds(Modifiers::ALT) {
        format!("\x1b{text}")
    } else {
        text
    }
}

/// The modifiers with which modifyOtherKeys reports a key, or `None` if the key keeps its classic bytes. Level 1 changes
/// only chords that have no well-known encoding, and level 2 nearly all. A test compares this with xterm itself.
fn reported_modifiers(key: Key, level: u8) -> Option<Modifiers> {
    let character = own_character(key.code);
    let mut held = key.modifiers;
    if character.is_ascii_uppercase() || SHIFTED_SIGNS.contains(character) {
        held |= Modifiers::SHIFT;
    }
    let (has_ctrl, has_alt) = (
        held.contains(Modifiers::CTRL),
        held.contains(Modifiers::ALT),
    );
    let is_reported = match (level, key.code) {
        (0, _) => false,
        _ if held.is_empty() => false,
        (1, KeyCode::Enter) => !has_alt || held.contains(Modifiers::SHIFT),
        (1, KeyCode::Tab) => held == Modifiers::CTRL,
        (1, KeyCode::Escape) => has_alt && held != Modifiers::ALT,
        (1, _) => !key.has_classic_encoding() || (has_ctrl && character == '?'),
        (_, KeyCode::Tab) => held != Modifiers::SHIFT,
        (_, KeyCode::Backspace) => held != Modifiers::CTRL,
        (_, KeyCode::Character(_)) => has_ctrl || has_alt || matches!(character, ' ' | '@'..='~'),
        _ => true,
    };
    if level == 1 {
        held -= Modifiers::ALT;
    }
    is_reported.then_some(held)
}

fn classic_text(key: Key, modes: Modes) -> String {
    match key.code {
        KeyCode::Enter if modes.newline => "\r\n".into(),
        KeyCode::Tab if key.holds(Modifiers::SHIFT) => "\x1b[Z".into(),
        KeyCode::Backspace if key.holds(Modifiers::CTRL) => "\x08".into(),
        KeyCode::Character(character) if key.holds(Modifiers::CTRL) => {
            control_byte(character).map_or(character, char::from).into()
        }
        KeyCode::Character(character) if key.holds(Modifiers::SHIFT) => {
            character.to_uppercase().to_string()
        }
        code => own_character(code).into(),
    }
}
