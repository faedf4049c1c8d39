//! The names of [`Key`]s, and the bytes for them. `xterm` has the classic encoding and modifyOtherKeys, and `kitty`
//! has that terminal's protocol. What the target has turned on decides which is used.

mod keypad;
mod kitty;
#[cfg(test)]
mod tests;
mod xterm;

use std::fmt;

pub use kitty::KittyFlags;
use serde::{Deserialize, Serialize};

use super::Modes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// By the character that it types.
    Numpad(char),
    Character(char),
}

/// The first this many of [`NAMED`] exist in spec versions 1 and 2.
const LEGACY_NAMED_KEYS: usize = 12;

/// On a US layout.
const SHIFTED_SIGNS: &str = "~!@#$%^&*()_+{}|:\"<>?";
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

bitflags::bitflags! {
    /// With the values that both protocols use.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Modifiers: u8 {
        const SHIFT = 1;
        const ALT = 2;
        const CTRL = 4;
        /// Only the kitty protocol has it.
        const SUPER = 8;
        /// These two as well.
        const CAPS_LOCK = 64;
        const NUM_LOCK = 128;
    }
}

const MODIFIER_NAMES: [(&str, Modifiers); 6] = [
    ("Ctrl", Modifiers::CTRL),
    ("Alt", Modifiers::ALT),
    ("Shift", Modifiers::SHIFT),
    ("Super", Modifiers::SUPER),
    ("CapsLock", Modifiers::CAPS_LOCK),
    ("NumLock", Modifiers::NUM_LOCK),
];

/// What happens to a key. Only the kitty protocol can say more than that it was pressed.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyEvent {
    /// A press, and at once its release.
    Tap,
    Press,
    Repeat,
    Release,
}

impl Modifiers {
    const LOCKS: Self = Self::CAPS_LOCK.union(Self::NUM_LOCK);
    /// Those that a mouse event can have.
    pub const OF_MOUSE: [(&str, Self); 3] =
        [MODIFIER_NAMES[0], MODIFIER_NAMES[1], MODIFIER_NAMES[2]];
    /// As a parameter of a sequence.
    fn code(self) -> u8 {
        1 + self.bits()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: Modifiers,
}

impl Key {
    pub fn plain(code: KeyCode) -> Self {
        Self {
            code,
            modifiers: Modifiers::default(),
        }
    }

    /// Every key name of spec versions 1 and 2.
    pub fn legacy_names() -> Vec<String> {
        let named = NAMED[..LEGACY_NAMED_KEYS]
            .iter()
            .map(|(name, _)| name.to_string());
        named
            .chain(["CtrlSpace".into()])
            .chain(('A'..='Z').map(|letter| format!("Ctrl{letter}")))
            .collect()
    }

    /// The names that may follow a modifier, apart from single characters.
    pub fn base_names() -> Vec<String> {
        NAMED
            .iter()
            .map(|(name, _)| name.to_string())
            .chain((1..=24).map(|number| format!("F{number}")))
            .chain(keypad::KEYS.iter().map(|key| key.name.into()))
            .collect()
    }

    /// Whether it has Super, or is one of F13 to F24.
    pub fn is_extended(self) -> bool {
        self.holds(Modifiers::SUPER) || matches!(self.code, KeyCode::Function(13..))
    }

    /// `None` also for Shift with a digit or a sign, since what that gives depends on the keyboard's layout.
    pub fn parse(name: &str) -> Option<Self> {
        let mut modifiers = Modifiers::default();
        let mut rest = name;
        if let Some(base) = name.strip_prefix("Ctrl")
            && (base == "Space" || matches!(base.as_bytes(), [b'A'..=b'Z']))
        {
            modifiers = Modifiers::CTRL;
            rest = base;
        }
        while let Some((prefix, base)) = rest
            .split_once('+')
            .filter(|(prefix, _)| !prefix.is_empty())
        {
            let (_, held) = MODIFIER_NAMES
                .into_iter()
                .find(|(name, held)| *name == prefix && !modifiers.contains(*held))?;
            modifiers |= held;
            rest = base;
        }
        let named = NAMED
            .iter()
            .find(|(name, _)| *name == rest)
            .map(|(_, code)| *code)
            .or_else(|| keypad::named(rest));
        let function = || {
            (1..=24)
                .find(|number| format!("F{number}") == rest)
                .map(KeyCode::Function)
        };
        let character = || {
            rest.parse()
                .ok()
                .filter(|c: &char| !c.is_control())
                .map(KeyCode::Character)
        };
        let code = match named.or_else(function).or_else(character)? {
            // Ctrl+A and Ctrl+a are one chord.
            KeyCode::Character(letter) if modifiers.contains(Modifiers::CTRL) => {
                KeyCode::Character(letter.to_ascii_lowercase())
            }
            code => code,
        };
        let key = Self { code, modifiers };
        let is_sign = matches!(key.code, KeyCode::Character(character) if character != ' ' && !character.is_alphabetic());
        let depends_on_layout =
            is_sign && key.holds(Modifiers::SHIFT) && !key.holds(Modifiers::CTRL);
        (!depends_on_layout).then_some(key)
    }

    pub fn holds(self, modifiers: Modifiers) -> bool {
        self.modifiers.intersects(modifiers)
    }

    /// False for a chord such as `Ctrl+1`, which only the newer protocols can send.
    pub fn has_classic_encoding(self) -> bool {
        match self.code {
            KeyCode::Character(character) if self.holds(Modifiers::CTRL) => {
                xterm::control_byte(character).is_some()
            }
            _ => true,
        }
    }

    pub fn encode(self, modes: Modes) -> Vec<u8> {
        self.encode_event(KeyEvent::Tap, modes)
    }

    pub fn encode_event(self, event: KeyEvent, modes: Modes) -> Vec<u8> {
        match event {
            _ if !modes.kitty.is_empty() => kitty::encode(self, event, modes).into(),
            KeyEvent::Release => Vec::new(),
            KeyEvent::Tap | KeyEvent::Press | KeyEvent::Repeat => xterm::encode(self, modes).into(),
        }
    }

    /// The key with fewer modifiers that the target gets instead, if its modes cannot tell the two apart.
    pub fn sent_as(self, modes: Modes) -> Option<Self> {
        // Shift with a letter is that capital, and nothing is lost.
        if matches!(self.code, KeyCode::Character(letter) if letter.is_alphabetic())
            && !self.holds(Modifiers::CTRL | Modifiers::SUPER)
        {
            return None;
        }
        let mut plain = self;
        // A lock that changes nothing is what a real keyboard has too.
        for modifier in self.modifiers - Modifiers::LOCKS {
            let without = Self {
                modifiers: plain.modifiers - modifier,
                ..self
            };
            if without.encode(modes) == self.encode(modes) {
                plain = without;
            }
        }
        (plain != self).then_some(plain)
    }
}

/// One grapheme cluster of typed text, as the keys that give it.
pub fn encode_typed(cluster: &str, modes: Modes) -> Vec<u8> {
    let encode = |character: char| match character {
        '\r' | '\n' => Key::plain(KeyCode::Enter).encode(modes),
        '\t' => Key::plain(KeyCode::Tab).encode(modes),
        '\x1b' => Key::plain(KeyCode::Escape).encode(modes),
        '\x7f' => Key::plain(KeyCode::Backspace).encode(modes),
        _ if character.is_control() => character.to_string().into_bytes(),
        _ => Key::plain(KeyCode::Character(character)).encode(modes),
    };
    cluster
        .replace("\r\n", "\n")
        .chars()
        .flat_map(encode)
        .collect()
}

/// Pasted text as a terminal sends it: line ends become CR, and the text cannot close its own bracket.
pub fn encode_paste(text: &str, modes: Modes) -> Vec<u8> {
    let text = text.replace("\r\n", "\r").replace('\n', "\r");
    if !modes.bracketed_paste {
        return text.into_bytes();
    }
    format!(
        "\x1b[200~{}\x1b[201~",
        text.replace("\x1b[201~", "\u{241b}[201~")
    )
    .into_bytes()
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, _) in MODIFIER_NAMES
            .into_iter()
            .filter(|(_, modifier)| self.holds(*modifier))
        {
            write!(f, "{name}+")?;
        }
        match (NAMED.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (_, KeyCode::Function(number)) => write!(f, "F{number}"),
            (_, KeyCode::Numpad(character)) => f.write_str(keypad::typing(character).name),
            (_, KeyCode::Character(character)) if self.holds(Modifiers::CTRL) => {
                write!(f, "{}", character.to_ascii_uppercase())
            }
            (_, KeyCode::Character(character)) => write!(f, "{character}"),
            (None, code) => write!(f, "{code:?}"),
        }
    }
}
