//! Whether a [`Display`] meets a matcher, which may count only what is new.

use super::Display;
use crate::screen;
use crate::spec::{Matcher, Search};

impl Display {
    /// Up to `limit` matches on the screen, or all that are new.
    pub fn count(&self, search: &Search, limit: usize) -> usize {
        if !search.only_new {
            screen::find(&self.frame, search, limit).len()
        } else {
            self.last_change
                .count_fresh(search, &self.frame, self.last_change.is_echo_submitted())
        }
    }

    pub fn meets(&self, matcher: &Matcher) -> bool {
        self.meets_with(matcher, self.last_change.is_echo_submitted())
    }

    /// `new` and `output` look only at what the target has done since the latest change.
    pub fn meets_with(&self, matcher: &Matcher, is_echo_old: bool) -> bool {
        let since = &self.last_change;
        match matcher {
            Matcher::All(parts) => parts.iter().all(|part| self.meets_with(part, is_echo_old)),
            Matcher::Bell(wanted) => self.count_of(matcher) == *wanted,
            Matcher::Image(image) => {
                screen::images::are_there(image, &self.frame, Some(&since.frame))
            }
            Matcher::Output(text, wanted) => {
                let found = if is_echo_old {
                    since.count_in_output_beyond_echo(text)
                } else {
                    since.count_in_output(text)
                };
                wanted.map_or(found > 0, |wanted| found == wanted)
            }
            Matcher::Content(search) if search.only_new => {
                self.is_enough(since.count_fresh(search, &self.frame, is_echo_old), search)
            }
            _ => screen::holds(matcher, &self.frame),
        }
    }

    /// How many there are of what a matcher could count.
    pub fn count_of(&self, matcher: &Matcher) -> usize {
        let since = &self.last_change;
        match matcher {
            Matcher::Content(search) => self.count(search, usize::MAX),
            Matcher::Output(text, _) if since.is_echo_submitted() => {
                since.count_in_output_beyond_echo(text)
            }
            Matcher::Output(text, _) => since.count_in_output(text),
            Matcher::Bell(_) => (self.terminal.bells() - since.bells) as usize,
            _ => self.meets(matcher).into(),
        }
    }

    fn is_enough(&self, found: usize, search: &Search) -> bool {
        match search.count {
            Some(wanted) => {
                found == wanted && screen::Window::locate(&self.frame, &search.area).is_ok()
            }
            None => found > 0,
        }
    }
}
