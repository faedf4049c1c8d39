//! The recorder's guesses. Each is a pure function of screens and inputs, and each rule has a test that shows a screen
//! and the result. Those that `review` needs too are in `screen::guessing`.
//!
//! | File | Guesses |
//! | --- | --- |
//! | `typing` | Which characters are one text, and which a password |
//! | `steps` | The steps of a recording |
//! | `masks`, `words` | What to hide, from how replays differ |
//! | `highlights` | Which snapshots keep their styles |
//! | `effects`, `choices` | What to check of the files that the program has changed, and which of them first |

pub mod choices;
pub mod effects;
#[cfg(test)]
pub(super) mod examples;
pub mod highlights;
pub mod masks;
pub mod steps;
pub mod typing;
mod words;

pub use crate::screen::guessing::{Present, plain_text_of};
use crate::screen::guessing::{anchors, calendar, names, shapes, text};
use crate::spec::{Area, Expression, Mask, Pattern};

/// `None` if the pattern is too large for a spec.
fn replacing(pattern: &str, area: Area, label: &str) -> Option<Mask> {
    let pattern = Pattern::Regex(Expression::new(pattern).ok()?);
    Some(Mask::new(Some(pattern), area, Some(label.into())))
}
