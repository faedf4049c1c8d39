//! The recorder's guesses. Each is a pure function of screens and inputs, and each rule has a test that shows a screen
//! and the result.
//!
//! | File | Guesses |
//! | --- | --- |
//! | `typing` | Which characters are one text, and which a password |
//! | `steps` | The steps of a recording |
//! | `anchors` | What to `expect` after an input |
//! | `text` | Which words will be on the screen again next time |
//! | `masks`, `words` | What to hide, from how replays differ |
//! | `calendar`, `shapes` | What to hide because of how it looks |
//! | `highlights` | Which snapshots keep their styles |
//! | `effects` | What to check of the files that the program has changed |

mod anchors;
mod calendar;
pub mod effects;
#[cfg(test)]
pub(super) mod examples;
pub mod highlights;
pub mod masks;
mod shapes;
pub mod steps;
mod text;
pub mod typing;
mod words;

use chrono::{DateTime, Utc};

use crate::spec::{Area, Expression, Mask, Matcher, Pattern, Search};

/// When and where a recording is made. A screen may show either, and will not do so again.
pub struct Present {
    pub time: DateTime<Utc>,
    pub machine: String,
    /// The workspace is a git repository.
    pub has_git: bool,
}

/// The text of a matcher that is nothing but text.
pub fn plain_text_of(matcher: &Matcher) -> Option<&str> {
    match matcher {
        Matcher::Content(
            search @ Search {
                pattern: Pattern::Text(text),
                ..
            },
        ) if *search == Search::text(text) => Some(text),
        _ => None,
    }
}

/// `None` if the pattern is too large for a spec.
fn replacing(pattern: &str, area: Area, label: &str) -> Option<Mask> {
    let pattern = Pattern::Regex(Expression::new(pattern).ok()?);
    Some(Mask::new(Some(pattern), area, Some(label.into())))
}
