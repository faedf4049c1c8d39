//! For the tests: screens and inputs from text.

use std::rc::Rc;

use super::Present;
use crate::input::Input;
use crate::terminal::{Frame, History, Key, Size, Terminal, TerminalKind};

/// Tuesday, 4 March 2031, 05:06, by `ada` on `laptop`.
pub fn present() -> Present {
    Present {
        time: "2031-03-04T05:06:07Z".parse().unwrap(),
        machine: "laptop".into(),
        user: "ada".into(),
        has_git: false,
    }
}

/// The cursor is where the text ends.
pub fn screen(text: &str) -> Rc<Frame> {
    let mut terminal = Terminal::new(TerminalKind::Modern.into(), Size::DEFAULT, History::Dropped);
    terminal.follow_lines();
    terminal.feed(text.replace('\n', "\r\n").as_bytes());
    terminal.frame()
}

pub fn key(name: &str) -> Input {
    Input::Key(Key::parse(name).unwrap(), 1)
}

pub fn typed(text: &str) -> Input {
    Input::Text(text.into())
}
