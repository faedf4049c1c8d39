//! The user's terminal events as inputs that a spec can hold.

use crossterm::event::{
    self, Event, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind,
};

use super::Input;
use crate::terminal::{Key, KeyCode, Modifiers, MouseAction, Size};

#[derive(Default)]
pub struct Keyboard {
    pressed_at: Option<(usize, usize)>,
}

impl Keyboard {
    pub fn translate(&mut self, event: Event) -> Option<Input> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => translate_key(key),
            Event::Paste(text) if !text.is_empty() => {
                Some(Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")))
            }
            Event::Resize(width, height) => Some(Input::Resize(Size::clamped(width, height))),
            Event::Mouse(mouse) => {
                let to = (mouse.row.into(), mouse.column.into());
                let (action, at) = match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => {
                        self.pressed_at = Some(to);
                        return None;
                    }
                    MouseEventKind::Up(_) => {
                        let at = self.pressed_at.take()?;
                        (
                            if at == to {
                                MouseAction::Click
                            } else {
                                MouseAction::Drag
                            },
                            at,
                        )
                    }
                    MouseEventKind::Down(MouseButton::Right) => (MouseAction::RightClick, to),
                    MouseEventKind::Down(MouseButton::Middle) => (MouseAction::MiddleClick, to),
                    MouseEventKind::ScrollUp => (MouseAction::ScrollUp, to),
                    MouseEventKind::ScrollDown => (MouseAction::ScrollDown, to),
                    MouseEventKind::ScrollLeft => (MouseAction::ScrollLeft, to),
                    MouseEventKind::ScrollRight => (MouseAction::ScrollRight, to),
                    _ => return None,
                };
                let cell = |(row, col)| crate::input::Spot::Cell(row, col);
                Some(Input::Mouse(
                    action,
                    cell(at),
                    (action == MouseAction::Drag).then(|| cell(to)),
                ))
            }
            _ => None,
        }
    }
}

fn translate_key(event: KeyEvent) -> Option<Input> {
    use event::KeyCode as Theirs;
    let held = |modifier| event.modifiers.contains(modifier);
    let mut modifiers = Modifiers::empty();
    modifiers.set(Modifiers::CTRL, held(KeyModifiers::CONTROL));
    modifiers.set(Modifiers::ALT, held(KeyModifiers::ALT));
    modifiers.set(Modifiers::SHIFT, held(KeyModifiers::SHIFT));
    modifiers.set(Modifiers::SUPER, held(KeyModifiers::SUPER));
    let code = match event.code {
        Theirs::Enter => KeyCode::Enter,
        Theirs::Tab => KeyCode::Tab,
        Theirs::BackTab => {
            modifiers |= Modifiers::SHIFT;
            KeyCode::Tab
        }
        Theirs::Esc => KeyCode::Escape,
        Theirs::Backspace => KeyCode::Backspace,
        Theirs::Up => KeyCode::ArrowUp,
        Theirs::Down => KeyCode::ArrowDown,
        Theirs::Left => KeyCode::ArrowLeft,
        Theirs::Right => KeyCode::ArrowRight,
        Theirs::Home => KeyCode::Home,
        Theirs::End => KeyCode::End,
        Theirs::PageUp => KeyCode::PageUp,
        Theirs::PageDown => KeyCode::PageDown,
        Theirs::Delete => KeyCode::Delete,
        Theirs::Insert => KeyCode::Insert,
        Theirs::F(number @ 1..=24) => KeyCode::Function(number),
        // `crossterm` names these four bytes after the digits that also send them.
        Theirs::Char(digit @ '4'..='7') if modifiers == Modifiers::CTRL => {
            KeyCode::Character(char::from(digit as u8 - b'4' + b'\\'))
        }
        Theirs::Char(character) => {
            // Without Ctrl, the character itself says whether Shift was held.
            if !modifiers.contains(Modifiers::CTRL) || !character.is_alphabetic() {
                modifiers -= Modifiers::SHIFT;
            }
            // Windows reports AltGr as Ctrl and Alt, with the character that it made.
            let is_alt_gr = cfg!(windows)
                && modifiers == Modifiers::CTRL | Modifiers::ALT
                && !character.is_ascii_alphabetic();
            if is_alt_gr || modifiers.is_empty() {
                return Some(Input::Text(character.into()));
            }
            KeyCode::Character(character)
        }
        _ => return None,
    };
    Some(Input::Key(Key { code, modifiers }, 1))
}
