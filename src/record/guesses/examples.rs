//! For the tests: events from text.

use std::time::Duration;

use crate::record::{Event, Input};
pub use crate::screen::guessing::examples::{key, present, screen, typed};

/// The user sees this screen, and then gives this input.
pub fn event(seen: &str, input: Input) -> Event {
    Event {
        input,
        seen: screen(seen),
        awaited: Vec::new(),
        earlier_screens: Vec::new(),
        drawing_time: Duration::ZERO,
        exit_code: None,
        given: None,
        given_checks: Vec::new(),
    }
}
