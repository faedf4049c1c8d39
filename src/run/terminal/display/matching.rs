//! Whether a [`Display`] meets a matcher, which may count only what is new.

use super::Display;
use crate::screen;
use crate::spec::{Matcher, Search};

impl Display {
    /// Up to `limit` matches on the screen, or all that are new.
    pub fn count(&self, search: &Search, limit: usize) -> usize {
        if !search.only_new {
            screen::find(&self.frame, search, limit).len()
        } else if self.is_strict {
            self.last_change
                .count_fresh(search, &self.frame, self.last_change.is_echo_submitted())
        } else {
            self.last_input.count_in_new_places(search, &self.frame)
        }
    }

    /// By the rule of the spec's version.
    pub fn meets(&self, matcher: &Matcher) -> bool {
        match matcher {
            _ if self.is_strict => {
                self.meets_strictly(matcher, self.last_change.is_echo_submitted())
            }
            Matcher::Output(text, _) => self.last_input.count_in_output(text) > 0,
            Matcher::Content(search) if search.only_new => {
                self.is_enough(self.count(search, usize::MAX), search)
            }
            _ => screen::holds(matcher, &self.frame),
        }
    }

    /// `new` and `output` look only at what the target has done since the latest change.
    pub fn meets_strictly(&self, matcher: &Matcher, is_echo_old: bool) -> bool {
        let since = &self.last_change;
        match matcher {
            Matcher::All(parts) => parts
                .iter()
                .all(|part| self.meets_strictly(part, is_echo_old)),
            Matcher::Bell(wanted) => self.count_of(matcher) == *wanted,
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
