//! Guesses about what a screen will show again next time, for the recorder and for `review`.
//!
//! | File | Guesses |
//! | --- | --- |
//! | `anchors` | What to `expect` after an input |
//! | `text` | Which words will be on the screen again |
//! | `calendar`, `shapes`, `names` | What to hide because of how it looks |
//! | `successors` | What now stands in the place of a text or a style |

pub mod anchors;
pub mod calendar;
#[cfg(test)]
pub mod examples;
pub mod names;
pub mod shapes;
pub mod successors;
pub mod text;

use chrono::{DateTime, Utc};

use crate::spec::{Matcher, Pattern, Search};

/// When, where and by whom a program is run. A screen may show any of these, and will not do so again.
pub struct Present {
    pub time: DateTime<Utc>,
    pub machine: String,
    pub user: String,
    /// The workspace is a git repository.
    pub has_git: bool,
}

impl Present {
    pub fn now(has_git: bool) -> Self {
        Self {
            time: Utc::now(),
            machine: crate::host::machine_name(),
            user: crate::host::login_name(),
            has_git,
        }
    }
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
