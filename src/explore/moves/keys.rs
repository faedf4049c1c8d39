//! The keys that moves are made of, whatever the screen shows. A name that a list repeats is drawn more often.

use fastrand::Rng;

use super::Move;
use crate::explore::moves::texts::pick;
use crate::input::Input;
use crate::terminal::{Key, KeyCode};

pub const NAVIGATION: &str = "ArrowDown ArrowDown ArrowDown ArrowUp ArrowUp ArrowRight ArrowRight ArrowLeft ArrowLeft Tab Tab Shift+Tab Home End PageUp PageDown";
const ARROWS: &str = "ArrowDown ArrowDown ArrowRight ArrowRight ArrowUp ArrowLeft";
pub const CONFIRMATION: &str = "Enter Enter Enter Enter Enter Enter Enter Space Space Space Space Tab y y Backspace Delete Escape";
pub const CHANGING: &str = "Backspace Delete Enter Tab Ctrl+K Ctrl+U Ctrl+W Ctrl+Y Ctrl+T Ctrl+V Ctrl+X Ctrl+Z Alt+d Alt+Backspace";
const POSITIONING: &str = "Home End ArrowLeft ArrowUp Ctrl+A Ctrl+E Ctrl+C Ctrl+R Alt+b Alt+f Shift+ArrowLeft Shift+ArrowRight Shift+ArrowUp Shift+ArrowDown Shift+Home Shift+End";
/// Those that go to the far end of something.
pub const JUMPING: &str = "End End Home PageDown PageUp";
pub const TO_THE_END: &str = "End End End PageDown";
pub const UNDOING: &str = "Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Z Alt+u Ctrl+_";
pub const BURST_KEYS: [(&str, KeyCode); 9] = [
    ("\r", KeyCode::Enter),
    ("\t", KeyCode::Tab),
    ("\x7f", KeyCode::Backspace),
    (" ", KeyCode::Character(' ')),
    ("j", KeyCode::Character('j')),
    ("\x1b[A", KeyCode::ArrowUp),
    ("\x1b[B", KeyCode::ArrowDown),
    ("\x1b[C", KeyCode::ArrowRight),
    ("\x1b[D", KeyCode::ArrowLeft),
];
pub const DELETING: &str = "Backspace Ctrl+W Ctrl+U Ctrl+K Ctrl+A Home Alt+Backspace Tab";

pub fn press(name: &str, times: usize) -> Input {
    Input::Key(
        Key::parse(name).expect("the name is one of this file's"),
        times,
    )
}

pub fn one_of(names: &'static str, random: &mut Rng) -> &'static str {
    let names: Vec<_> = names.split_whitespace().collect();
    names[random.usize(..names.len())]
}

pub fn character(random: &mut Rng) -> char {
    match random.u8(..10) {
        0..6 => random.lowercase(),
        6 => random.uppercase(),
        7 => random.digit(10),
        8 => *pick(&[':', '/', '?', ' '], random),
        _ => random.char('!'..='~'),
    }
}

pub fn edits(random: &mut Rng) -> Move {
    let (mut keys, mut names) = (Vec::new(), POSITIONING);
    for _ in 0..random.usize(2..=6) {
        names = match random.u8(..10) {
            0..3 if names == CHANGING => UNDOING,
            ..8 => CHANGING,
            _ => POSITIONING,
        };
        keys.push(press(one_of(names, random), 1));
    }
    keys
}

/// Extends a selection, from where the cursor is or from beside it.
pub fn selecting(random: &mut Rng) -> Move {
    let aside = random.bool().then(|| press(one_of(ARROWS, random), 1));
    let extending = format!("Shift+{}", one_of(ARROWS, random));
    aside
        .into_iter()
        .chain([press(&extending, random.usize(1..=3))])
        .collect()
}

/// Leaves the insert mode of a program with vi's keys, for an operator and a motion. `line` has what can be looked for.
pub fn vi_command(line: &str, random: &mut Rng) -> Move {
    let (start, operator) = (
        *pick(&["", "0", "0", "b"], random),
        *pick(&["", "d", "d", "c", "y"], random),
    );
    let letters: Vec<_> = line.chars().filter(char::is_ascii_alphanumeric).collect();
    let motion = match random.choice(&letters[letters.len() / 2..]) {
        Some(letter) if random.bool() => format!("{}{letter}", one_of("f t F T", random)),
        _ => one_of("w b e $ 0 h l x p u ~", random).into(),
    };
    vec![
        press("Escape", 1),
        Input::Text(format!("{start}{operator}{motion}")),
    ]
}

pub fn chord(random: &mut Rng) -> Input {
    let name = match random.u8(..10) {
        0..4 => format!(
            "Alt+{}",
            character(random).to_string().replace(' ', "Space")
        ),
        4..7 => format!("F{}", random.u8(1..=12)),
        7 => one_of(
            "Insert Escape Ctrl+Space Ctrl+] Ctrl+_ Alt+Enter Shift+Enter Ctrl+Delete",
            random,
        )
        .into(),
        _ => format!(
            "{}+{}",
            one_of("Shift Ctrl Alt Ctrl+Shift", random),
            one_of("ArrowUp ArrowDown ArrowLeft ArrowRight Home End", random)
        ),
    };
    press(&name, 1)
}
