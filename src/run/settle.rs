//! Waiting until something has stopped changing.

use std::time::{Duration, Instant};

use super::{Fault, Session};
use crate::results::Category;

const MAX_ROWS_NAMED: usize = 12;

pub struct Watch {
    pub window: Duration,
    pub deadline: Instant,
    /// The latest moment at which the subject may have changed.
    pub since: Instant,
    /// For a subject that changes without an event, such as a file. Other processes of the tree may change it too.
    pub look_every: Option<Duration>,
}

pub enum Settled {
    Accepted(String),
    /// The last settled text, which was not accepted.
    Refused(String),
    /// These rows, from 1, kept changing.
    Restless(Vec<usize>),
}

impl Session {
    /// Reads a text until it has stayed the same for the window and is accepted, or until the deadline.
    pub fn settle(
        &mut self,
        watch: Watch,
        read: impl Fn(&Self) -> String,
        accept: impl Fn(&Self, &str) -> bool,
    ) -> Result<Settled, Fault> {
        let mut since = watch.since;
        // A deadline shorter than the window would fail a screen that never changed.
        let deadline = watch.deadline.max(Instant::now() + watch.window);
        let mut text = read(self);
        let mut refused = None;
        let mut awaited_update = None;
        let mut row_changed_at = Vec::new();
        loop {
            let is_final = self.ended().is_some() && (watch.look_every.is_none() || !self.target.has_processes());
            if is_final && watch.look_every.is_some() {
                text = read(self);
            }
            let is_quiet = self.now >= since + watch.window;
            // An update that is open when the window ends may hold a change, so it is seen out. Later ones are not:
            // some programs always have one open.
            let open = self.terminal.open_update().filter(|_| watch.look_every.is_none());
            awaited_update = is_quiet.then(|| awaited_update.unwrap_or(open));
            let is_settled = is_final || (is_quiet && (open.is_none() || Some(open) != awaited_update));
            if is_settled && accept(self, &text) {
                return Ok(Settled::Accepted(text));
            } else if is_settled {
                refused = Some(text.clone());
            }
            if is_final || self.now >= deadline {
                // Text that would do, but came too late to settle, is no mismatch.
                return Ok(match refused.filter(|_| is_settled || !accept(self, &text)) {
                    Some(refused) => Settled::Refused(refused),
                    None => Settled::Restless(recent_rows(&row_changed_at, since.checked_sub(watch.window * 4))),
                });
            }
            let next_look = watch.look_every.map_or(deadline, |pause| Instant::now() + pause).min(deadline);
            self.pump(if is_quiet { next_look } else { next_look.min(since + watch.window) })?;
            let latest = read(self);
            if latest != text {
                (since, awaited_update) = (Instant::now(), None);
                let (old, new): (Vec<_>, Vec<_>) = (text.lines().collect(), latest.lines().collect());
                row_changed_at.resize(row_changed_at.len().max(old.len()).max(new.len()), None);
                for (row, changed_at) in row_changed_at.iter_mut().enumerate() {
                    if old.get(row).unwrap_or(&"") != new.get(row).unwrap_or(&"") {
                        *changed_at = Some(since);
                    }
                }
                text = latest;
            }
        }
    }
}

fn recent_rows(changed_at: &[Option<Instant>], after: Option<Instant>) -> Vec<usize> {
    (1..).zip(changed_at).filter(|(_, at)| at.is_some() && **at >= after).map(|(row, _)| row).collect()
}

/// `first_row` is the screen row at which the watched text starts, from 0.
pub fn restless_fault(rows: &[usize], first_row: usize) -> Fault {
    let named: Vec<_> = rows.iter().take(MAX_ROWS_NAMED).map(|row| (row + first_row).to_string()).collect();
    let more = if rows.len() > MAX_ROWS_NAMED { " and more" } else { "" };
    let subject = if rows.len() == 1 { "row" } else { "rows" };
    let message = match rows {
        [] => "the screen never settled: a synchronized update stayed open".into(),
        _ => format!("the screen never settled: {subject} {}{more} kept changing", named.join(", ")),
    };
    Fault::new(Category::AssertionTimeout, message)
        .with_hints(["Hide what changes with \"masks\" or choose a \"region\" (spec version 3).".into()])
}
