//! Asking a person about each item.

use std::io;
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::terminal;

use super::{Review, ReviewError, show};
use crate::output::Stdout;
use crate::process;

/// A key ends the wait at once. This is only how soon a signal does.
const SIGNAL_LOOK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

/// It is turned off when this is dropped.
struct RawMode;

impl Drop for RawMode {
    fn drop(&mut self) {
        let _ = terminal::disable_raw_mode();
    }
}

fn answer_to(question: &str, stdout: &mut Stdout) -> io::Result<Answer> {
    terminal::enable_raw_mode()?;
    let _raw_mode = RawMode;
    // A key that was pressed before the item was shown says nothing about it.
    while !process::is_cancelled() && event::poll(Duration::ZERO)? {
        event::read()?;
    }
    stdout.raw(question);
    while !process::is_cancelled() {
        let key = if event::poll(SIGNAL_LOOK)? {
            event::read()?.as_key_press_event()
        } else {
            None
        };
        match key.map(|key| (key.modifiers, key.code)) {
            Some((KeyModifiers::CONTROL, KeyCode::Char('c'))) => process::cancel(),
            Some((KeyModifiers::NONE, KeyCode::Char('a'))) => return Ok(Answer::Accept),
            Some((KeyModifiers::NONE, KeyCode::Char('r'))) => return Ok(Answer::Reject),
            Some((KeyModifiers::NONE, KeyCode::Char('s'))) => return Ok(Answer::Skip),
            Some(
                (KeyModifiers::NONE, KeyCode::Char('q'))
                | (KeyModifiers::CONTROL, KeyCode::Char('d')),
            ) => break,
            _ => {}
        }
    }
    Ok(Answer::Quit)
}

/// Gives the indexes of the accepted items.
pub fn ask(review: &Review, stdout: &mut Stdout) -> Result<Vec<usize>, ReviewError> {
    let mut accepted = Vec::new();
    for (index, (id, item)) in review.ids().iter().zip(&review.items).enumerate() {
        stdout.print(&show(id, item));
        let question = format!(
            "{} of {}: [a] accept  [r] reject  [s] skip  [q] skip the rest ",
            index + 1,
            review.items.len()
        );
        let answer = answer_to(&question, stdout).map_err(ReviewError::Terminal)?;
        stdout.raw(match answer {
            Answer::Accept => "Accepted.\n\n",
            Answer::Reject => "Rejected.\n\n",
            Answer::Skip => "Skipped.\n\n",
            Answer::Quit => "\n\n",
        });
        match answer {
            Answer::Accept => accepted.push(index),
            Answer::Reject | Answer::Skip => {}
            Answer::Quit => break,
        }
    }
    Ok(accepted)
}
