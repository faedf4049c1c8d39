//! For the tests: screens from text, and results as a spec would have them.

use std::rc::Rc;
use std::time::Duration;

use super::Present;
use crate::record::{Event, Input};
use crate::terminal::{Frame, History, Key, Size, Terminal, TerminalKind};

/// Tuesday, 4 March 2031, 05:06, on `laptop`.
pub fn present() -> Present {
    Present {
        time: "2031-03-04T05:06:07Z".parse().unwrap(),
        machine: "laptop".into(),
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

/// The user sees this screen, and then gives this input.
pub fn event(seen: &str, input: Input) -> Event {
    Event {
        input,
        seen: screen(seen),
        awaited: Vec::new(),
        earlier_screens: Vec::new(),
        drawing_time: Duration::ZERO,
    }
}
