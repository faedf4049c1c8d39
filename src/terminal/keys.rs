//! Key names, and the bytes that xterm sends for them.

use std::fmt;

use super::Modes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyCode {
    Enter,
    Tab,
    Escape,
    Backspace,
    ArrowUp,
    ArrowDown,
    ArrowLeft,
    ArrowRight,
    Home,
    End,
    PageUp,
    PageDown,
    Delete,
    Insert,
    Function(u8),
    Character(char),
}

/// The first this many of [`NAMED`] exist in spec versions 1 and 2.
const LEGACY_NAMED_KEYS: usize = 12;
const NAMED: [(&str, KeyCode); 15] = [
    ("Enter", KeyCode::Enter),
    ("Tab", KeyCode::Tab),
    ("Escape", KeyCode::Escape),
    ("Backspace", KeyCode::Backspace),
    ("ArrowUp", KeyCode::ArrowUp),
    ("ArrowDown", KeyCode::ArrowDown),
    ("ArrowLeft", KeyCode::ArrowLeft),
    ("ArrowRight", KeyCode::ArrowRight),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
    ("Delete", KeyCode::Delete),
    ("Insert", KeyCode::Insert),
    ("Space", KeyCode::Character(' ')),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub ctrl: bool,
    pub alt: bool,
    pub shift: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: Modifiers,
}

impl Key {
    pub fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: Modifiers::default() }
    }

    /// Every key name of spec versions 1 and 2.
    pub fn legacy_names() -> Vec<String> {
        let named = NAMED[..LEGACY_NAMED_KEYS].iter().map(|(name, _)| name.to_string());
        named.chain(["CtrlSpace".into()]).chain(('A'..='Z').map(|letter| format!("Ctrl{letter}"))).collect()
    }

    /// The names that may follow a modifier, apart from single characters.
    pub fn base_names() -> Vec<String> {
        NAMED.iter().map(|(name, _)| name.to_string()).chain((1..=12).map(|number| format!("F{number}"))).collect()
    }

    /// `None` also for a combination that a terminal cannot send, such as `Ctrl+1`.
    pub fn parse(name: &str) -> Option<Self> {
        let mut modifiers = Modifiers::default();
        let mut rest = name;
        if let Some(base) = name.strip_prefix("Ctrl")
            && (base == "Space" || matches!(base.as_bytes(), [b'A'..=b'Z']))
        {
            (modifiers.ctrl, rest) = (true, base);
        }
        while let Some((prefix, base)) = rest.split_once('+').filter(|(prefix, _)| !prefix.is_empty()) {
            let held = match prefix {
                "Ctrl" => &mut modifiers.ctrl,
                "Alt" => &mut modifiers.alt,
                "Shift" => &mut modifiers.shift,
                _ => return None,
            };
            if std::mem::replace(held, true) {
                return None;
            }
            rest = base;
        }
        let named = NAMED.iter().find(|(name, _)| *name == rest).map(|(_, code)| *code);
        let function = || (1..=12).find(|number| format!("F{number}") == rest).map(KeyCode::Function);
        let character = || rest.parse().ok().filter(|c: &char| !c.is_control()).map(KeyCode::Character);
        let key = Self { code: named.or_else(function).or_else(character)?, modifiers };
        key.encode(Modes::default()).map(|_| key)
    }

    pub fn encode(self, modes: Modes) -> Option<Vec<u8>> {
        let Modifiers { ctrl, alt, shift } = self.modifiers;
        let modifier = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
        let letter = |letter: char, application: bool| match (modifier, application) {
            (1, true) => format!("\x1bO{letter}"),
            (1, false) => format!("\x1b[{letter}"),
            _ => format!("\x1b[1;{modifier}{letter}"),
        };
        let tilde =
            |number: u8| if modifier == 1 { format!("\x1b[{number}~") } else { format!("\x1b[{number};{modifier}~") };
        let with_alt = |text: &str| format!("{}{text}", if alt { "\x1b" } else { "" });
        let sequence = match self.code {
            KeyCode::ArrowUp => letter('A', modes.application_cursor),
            KeyCode::ArrowDown => letter('B', modes.application_cursor),
            KeyCode::ArrowRight => letter('C', modes.application_cursor),
            KeyCode::ArrowLeft => letter('D', modes.application_cursor),
            KeyCode::Home => letter('H', modes.application_cursor),
            KeyCode::End => letter('F', modes.application_cursor),
            KeyCode::Insert => tilde(2),
            KeyCode::Delete => tilde(3),
            KeyCode::PageUp => tilde(5),
            KeyCode::PageDown => tilde(6),
            KeyCode::Function(number @ 1..=4) => letter(char::from(b'O' + number), true),
            KeyCode::Function(number) => tilde(*[15, 17, 18, 19, 20, 21, 23, 24].get(usize::from(number) - 5)?),
            KeyCode::Enter => with_alt(if modes.newline { "\r\n" } else { "\r" }),
            KeyCode::Tab => with_alt(if shift { "\x1b[Z" } else { "\t" }),
            KeyCode::Escape => with_alt("\x1b"),
            KeyCode::Backspace => with_alt(if ctrl { "\x08" } else { "\x7f" }),
            KeyCode::Character(character) if ctrl => with_alt(&char::from(control_byte(character)?).to_string()),
            KeyCode::Character(character) if !shift || character == ' ' => with_alt(&character.to_string()),
            // What Shift makes of a digit or a sign depends on the keyboard layout.
            KeyCode::Character(character) if !character.is_alphabetic() => return None,
            KeyCode::Character(character) => with_alt(&character.to_uppercase().to_string()),
        };
        Some(sequence.into_bytes())
    }
}

fn control_byte(character: char) -> Option<u8> {
    match character {
        ' ' | '2' => Some(0),
        '@'..='_' | 'a'..='z' => Some(character as u8 & 0x1f),
        '3'..='7' => Some(character as u8 - b'3' + 0x1b),
        '/' => Some(0x1f),
        '8' | '?' => Some(0x7f),
        _ => None,
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Modifiers { ctrl, alt, shift } = self.modifiers;
        for (name, _) in [("Ctrl", ctrl), ("Alt", alt), ("Shift", shift)].into_iter().filter(|(_, held)| *held) {
            write!(f, "{name}+")?;
        }
        match (NAMED.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (_, KeyCode::Function(number)) => write!(f, "F{number}"),
            (_, KeyCode::Character(character)) if ctrl => write!(f, "{}", character.to_ascii_uppercase()),
            (_, KeyCode::Character(character)) => write!(f, "{character}"),
            (None, code) => write!(f, "{code:?}"),
        }
    }
}
