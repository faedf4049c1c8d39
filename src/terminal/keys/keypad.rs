//! The keys of the numeric keypad.

use super::KeyCode;

pub struct KeypadKey {
    pub name: &'static str,
    character: char,
    /// It follows `ESC O` once the program has asked for the application keypad.
    pub letter: char,
    pub kitty_number: u32,
}

const fn key(name: &'static str, character: char, letter: char, kitty_number: u32) -> KeypadKey {
    KeypadKey {
        name,
        character,
        letter,
        kitty_number,
    }
}

pub const KEYS: [KeypadKey; 17] = [
    key("Numpad0", '0', 'p', 57_399),
    key("Numpad1", '1', 'q', 57_400),
    key("Numpad2", '2', 'r', 57_401),
    key("Numpad3", '3', 's', 57_402),
    key("Numpad4", '4', 't', 57_403),
    key("Numpad5", '5', 'u', 57_404),
    key("Numpad6", '6', 'v', 57_405),
    key("Numpad7", '7', 'w', 57_406),
    key("Numpad8", '8', 'x', 57_407),
    key("Numpad9", '9', 'y', 57_408),
    key("NumpadDecimal", '.', 'n', 57_409),
    key("NumpadDivide", '/', 'o', 57_410),
    key("NumpadMultiply", '*', 'j', 57_411),
    key("NumpadSubtract", '-', 'm', 57_412),
    key("NumpadAdd", '+', 'k', 57_413),
    key("NumpadEnter", '\r', 'M', 57_414),
    key("NumpadEqual", '=', 'X', 57_415),
];

pub fn named(name: &str) -> Option<KeyCode> {
    let key = KEYS.iter().find(|key| key.name == name)?;
    Some(KeyCode::Numpad(key.character))
}

pub fn typing(character: char) -> &'static KeypadKey {
    let key = KEYS.iter().find(|key| key.character == character);
    key.unwrap_or(&KEYS[0])
}
