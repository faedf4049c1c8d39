//! Keys by the kitty keyboard protocol, on a US layout.

use super::{Key, KeyCode, KeyEvent, Modes, Modifiers, SHIFTED_SIGNS, keypad, xterm};

const UNSHIFTED_SIGNS: &str = "`1234567890-=[]\\;',./";
/// The Russian layout, and the keys of the US one that stand in the same places.
const CYRILLIC: &str = "ёйцукенгшщзхъфывапролджэячсмитьбю";
const UNDER_CYRILLIC: &str = "`qwertyuiop[]asdfghjkl;'zxcvbnm,.";
const REPEAT: u8 = 2;
const RELEASE: u8 = 3;
const F13: u32 = 57_376;

/// The numbers of the left one of each.
const MODIFIER_KEYS: [(Modifiers, u32); 4] = [
    (Modifiers::CTRL, 57_442),
    (Modifiers::ALT, 57_443),
    (Modifiers::SHIFT, 57_441),
    (Modifiers::SUPER, 57_444),
];

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct KittyFlags: u8 {
        const DISAMBIGUATE = 1;
        const EVENT_TYPES = 2;
        const ALTERNATE_KEYS = 4;
        const ALL_KEYS = 8;
        const ASSOCIATED_TEXT = 16;
    }
}

/// A key as the protocol sees it: the one on the keyboard, and what Shift makes of it.
struct Report {
    number: u32,
    shifted: Option<char>,
    modifiers: Modifiers,
    text: Option<char>,
    last: char,
}

fn single(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}

fn translate(character: char, from: &str, to: &str) -> Option<char> {
    to.chars()
        .nth(from.chars().position(|each| each == character)?)
}

impl Report {
    fn of(key: Key) -> Self {
        let plain = |number: u32, last| Self {
            number,
            shifted: None,
            modifiers: key.modifiers,
            text: None,
            last,
        };
        match (key.code, xterm::function_sequence(key.code)) {
            // With a final R, it could be taken for the answer to a cursor query.
            (KeyCode::Function(3), _) => plain(13, '~'),
            (KeyCode::Function(number @ 13..), _) => plain(F13 + u32::from(number - 13), 'u'),
            (KeyCode::Numpad(character), _) => Self {
                text: (character != '\r' && Modifiers::LOCKS.contains(key.modifiers))
                    .then_some(character),
                ..plain(keypad::typing(character).kitty_number, 'u')
            },
            (_, Some((number, last))) => plain(number.into(), last),
            (KeyCode::Character(character), _) => Self::of_character(character, key.modifiers),
            (code, None) => plain(xterm::own_character(code).into(), 'u'),
        }
    }

    fn of_character(character: char, mut modifiers: Modifiers) -> Self {
        let unshifted_sign = translate(character, SHIFTED_SIGNS, UNSHIFTED_SIGNS);
        let base = unshifted_sign
            .or(single(character.to_lowercase()))
            .unwrap_or(character);
        // Ctrl+A is how the chord without Shift is written.
        if unshifted_sign.is_some() || (base != character && !modifiers.contains(Modifiers::CTRL)) {
            modifiers |= Modifiers::SHIFT;
        }
        let mut shifted = None;
        if modifiers.contains(Modifiers::SHIFT) {
            shifted =
                translate(base, UNSHIFTED_SIGNS, SHIFTED_SIGNS).or(single(base.to_uppercase()));
        }
        let gives_text = !modifiers.intersects(Modifiers::CTRL | Modifiers::ALT | Modifiers::SUPER);
        let locked =
            single(base.to_uppercase()).filter(|_| modifiers.contains(Modifiers::CAPS_LOCK));
        let text = gives_text.then_some(shifted.or(locked).unwrap_or(character));
        Self {
            number: base.into(),
            shifted: shifted.filter(|shifted| *shifted != base),
            modifiers,
            text,
            last: 'u',
        }
    }

    fn number_field(&self, flags: KittyFlags) -> String {
        let number = self.number;
        let in_base_layout =
            char::from_u32(number).and_then(|own| translate(own, CYRILLIC, UNDER_CYRILLIC));
        match (self.shifted.map(u32::from), in_base_layout.map(u32::from)) {
            _ if !flags.contains(KittyFlags::ALTERNATE_KEYS) => number.to_string(),
            (Some(shifted), Some(base)) => format!("{number}:{shifted}:{base}"),
            (Some(shifted), None) => format!("{number}:{shifted}"),
            (None, Some(base)) => format!("{number}::{base}"),
            (None, None) => number.to_string(),
        }
    }

    fn press(&self, flags: KittyFlags, is_repeat: bool) -> String {
        let (number, last) = (self.number_field(flags), self.last);
        let modifiers = if is_repeat {
            format!("{}:{REPEAT}", self.modifiers.code())
        } else if self.modifiers.is_empty() {
            String::new()
        } else {
            self.modifiers.code().to_string()
        };
        match self.text {
            Some(text) if flags.contains(KittyFlags::ASSOCIATED_TEXT) => {
                format!("\x1b[{number};{modifiers};{}{last}", u32::from(text))
            }
            _ if !modifiers.is_empty() => format!("\x1b[{number};{modifiers}{last}"),
            _ if self.number == 1 => format!("\x1b[{last}"),
            _ => format!("\x1b[{number}{last}"),
        }
    }

    fn release(&self, flags: KittyFlags) -> String {
        format!(
            "\x1b[{};{}:{RELEASE}{}",
            self.number_field(flags),
            self.modifiers.code(),
            self.last
        )
    }
}

/// Repeats and releases show only if the target has asked for event types.
pub fn encode(key: Key, event: KeyEvent, modes: Modes) -> String {
    let flags = modes.kitty;
    let report = Report::of(key);
    let classic = || {
        xterm::encode(
            key,
            Modes {
                modify_other_keys: 0,
                ..modes
            },
        )
    };
    let reports_all_keys = flags.contains(KittyFlags::ALL_KEYS);
    // These stay as they are, so that `reset` can still be typed after a crash.
    let is_shell_key = matches!(key.code, KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace)
        && Modifiers::LOCKS.contains(key.modifiers);
    if is_shell_key && !reports_all_keys {
        return if event == KeyEvent::Release {
            String::new()
        } else {
            classic()
        };
    }
    let keeps_classic_press = match key.code {
        _ if reports_all_keys => false,
        _ if key.is_extended() => false,
        _ if report.text.is_some() => true,
        _ if flags.contains(KittyFlags::DISAMBIGUATE) => false,
        KeyCode::Character(_) => key.sent_as(Modes::default()).is_none(),
        KeyCode::Escape if key.modifiers.is_empty() => true,
        _ => !flags.contains(KittyFlags::EVENT_TYPES),
    };
    let has_event_types = flags.contains(KittyFlags::EVENT_TYPES);
    let held = if reports_all_keys && modes.reports_modifier_keys {
        report.modifiers
    } else {
        Modifiers::empty()
    };
    let (mut bytes, is_repeat) = (String::new(), event == KeyEvent::Repeat && has_event_types);
    if matches!(event, KeyEvent::Tap | KeyEvent::Press) {
        bytes += &presses_of(held);
    }
    if event != KeyEvent::Release {
        let stays_classic = keeps_classic_press && (!is_repeat || report.text.is_some());
        bytes += &if stays_classic {
            classic()
        } else {
            report.press(flags, is_repeat)
        };
    }
    if matches!(event, KeyEvent::Tap | KeyEvent::Release) && has_event_types {
        bytes += &report.release(flags);
        bytes += &releases_of(held);
    }
    bytes
}

/// Each event of a modifier has the state that it leads to.
fn presses_of(modifiers: Modifiers) -> String {
    let (mut bytes, mut state) = (String::new(), modifiers & Modifiers::LOCKS);
    for (modifier, number) in MODIFIER_KEYS
        .into_iter()
        .filter(|(modifier, _)| modifiers.contains(*modifier))
    {
        state |= modifier;
        bytes += &format!("\x1b[{number};{}u", state.code());
    }
    bytes
}

fn releases_of(modifiers: Modifiers) -> String {
    let (mut bytes, mut state) = (String::new(), modifiers);
    for (modifier, number) in MODIFIER_KEYS
        .into_iter()
        .rev()
        .filter(|(modifier, _)| modifiers.contains(*modifier))
    {
        state -= modifier;
        bytes += &format!("\x1b[{number};{}:{RELEASE}u", state.code());
    }
    bytes
}
