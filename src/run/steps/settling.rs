//! Waiting for part of the screen to stop changing, and naming the rows that would not.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use unicode_segmentation::UnicodeSegmentation;

use super::Attempt;
use crate::results::Category;
use crate::run::RunError;
use crate::run::terminal::Display;
use crate::run::waits::Moment;
use crate::run::waits::{Reading, Settle, Settled, Waited};
use crate::screen::{self, BoxError, Window};
use crate::spec::{Detail, Matcher, Rows, Snapshot};

const MAX_ROWS_NAMED: usize = 12;
/// A row that changed within this many windows of the last change is one that keeps changing.
const RECENT_WINDOWS: u32 = 4;

/// What must stop changing.
pub struct Watched<'a> {
    pub part: &'a Snapshot,
    /// The number of its matches must stand still too, since a mask may hide them.
    pub counted: Option<&'a Matcher>,
    /// A baseline that the view may replace.
    pub replaced: Option<&'a str>,
}

#[derive(Clone, PartialEq)]
pub struct View {
    pub text: Rc<str>,
    counts: Vec<usize>,
    /// Whether the matcher that counts holds.
    pub is_met: bool,
    pub missing_box: Option<BoxError>,
}

pub struct SettledView {
    pub view: View,
    pub is_wanted: bool,
}

impl Attempt<'_> {
    /// Why a wait has ended without what it wanted.
    pub(super) fn how_it_ended(&self) -> Waited {
        if self.session.has_ended() {
            Waited::Ended
        } else {
            Waited::TimedOut
        }
    }

    /// Gives the first settled view that is wanted, or else the last settled one. An earlier one that is nearer to the
    /// replaced text is preferred, since a message that the baseline shows may be gone by the end of the wait.
    pub(super) fn settle_screen(
        &mut self,
        subject: &Watched,
        is_wanted: impl Fn(&View) -> bool,
    ) -> Result<SettledView, RunError> {
        let masks = &self.surroundings.masks;
        let read = |display: &Display| View {
            text: masks.snapshot_of(display.frame(), subject.part).into(),
            counts: subject
                .counted
                .into_iter()
                .flat_map(Matcher::parts)
                .map(|part| display.count_of(part))
                .collect(),
            is_met: subject
                .counted
                .is_some_and(|matcher| display.meets(matcher)),
            missing_box: match subject.counted {
                Some(matcher) => screen::missing_box(matcher, display.frame()),
                None => Window::locate(display.frame(), &subject.part.area).err(),
            },
        };
        let display = self.session.display();
        // The display knows when the visible text last changed. Anything else may have changed with any output.
        let is_visible_text = subject.part.detail == Detail::Text
            && !subject.part.shows_cursor
            && subject.counted.is_none()
            && !subject.part.area.scrollback
            && subject.part.area.rows != Rows::Cursor;
        let changed_at = if is_visible_text {
            display.changed_at()
        } else {
            display.active_at()
        };
        let changed_at = changed_at.max(self.session.terminal().effect_elsewhere_at);
        let window = self.settle_window();
        let is_preferred = |earlier: &View, later: &View| {
            let replaced = subject.replaced;
            replaced.is_some_and(|old| is_nearer_to(old, &earlier.text, &later.text))
        };
        let mut settle =
            Settle::new(window, changed_at, self.deadline.at).preferring(&is_preferred);
        let mut changes = RowChanges::default();
        let mut frame = display.frame().clone();
        let mut output_bytes = display.output_bytes();
        let mut view = read(display);

        let settled = self.session.wait_for_program(
            Some(
                self.deadline
                    .at
                    .max(changed_at.max(self.session.now()) + window * 2),
            ),
            |session, now| {
                let has_written =
                    std::mem::replace(&mut output_bytes, session.display().output_bytes())
                        != output_bytes;
                if *session.frame() != frame || (has_written && subject.counted.is_some()) {
                    frame = session.frame().clone();
                    let latest = read(session.display());
                    changes.note(&view.text, &latest.text, now);
                    view = latest;
                }
                settle.observe(Reading {
                    now,
                    value: view.clone(),
                    is_wanted: view.missing_box.is_none() && is_wanted(&view),
                    open_update: session.display().terminal().open_update(),
                    is_final: session.has_ended(),
                })
            },
        )?;
        match settled {
            Settled::Wanted(view) => Ok(SettledView {
                view,
                is_wanted: true,
            }),
            Settled::Unwanted(view) => Ok(SettledView {
                view,
                is_wanted: false,
            }),
            Settled::Never => {
                let first_row = Window::new(&frame, &subject.part.area)
                    .rows
                    .start
                    .saturating_sub(frame.history_len());
                let rows: Vec<_> = changes
                    .recent(window * RECENT_WINDOWS)
                    .map(|row| first_row + row + 1)
                    .collect();
                Err(never_settled(&rows, subject))
            }
        }
    }
}

/// It has more of the old words than `other` has, and no more new ones.
fn is_nearer_to(old: &str, own: &str, other: &str) -> bool {
    let [old, own, other] =
        [old, own, other].map(|text| HashSet::<&str>::from_iter(text.unicode_words()));
    own.intersection(&old).count() > other.intersection(&old).count()
        && own.difference(&old).count() <= other.difference(&old).count()
}

/// When each row last changed.
#[derive(Default)]
struct RowChanges(Vec<Option<Moment>>);

impl RowChanges {
    fn note(&mut self, old: &str, new: &str, now: Moment) {
        let old: Vec<_> = old.lines().collect();
        let new: Vec<_> = new.lines().collect();
        self.0
            .resize(self.0.len().max(old.len()).max(new.len()), None);
        for (row, changed_at) in self.0.iter_mut().enumerate() {
            if old.get(row).unwrap_or(&"") != new.get(row).unwrap_or(&"") {
                *changed_at = Some(now);
            }
        }
    }

    /// The rows, from 0, that changed within `span` of the last change.
    fn recent(&self, span: Duration) -> impl Iterator<Item = usize> {
        let last = self.0.iter().flatten().max().copied().unwrap_or_default();
        (0..self.0.len())
            .filter(move |&row| self.0[row].is_some_and(|changed_at| changed_at + span >= last))
    }
}

fn never_settled(rows: &[usize], subject: &Watched) -> RunError {
    let named: Vec<_> = rows
        .iter()
        .take(MAX_ROWS_NAMED)
        .map(usize::to_string)
        .collect();
    let cause = match rows.len() {
        0 if subject.counted.is_some() => {
            "what is counted kept changing, or a synchronized update stayed open".into()
        }
        0 if subject.part.shows_cursor => {
            "the cursor kept moving, or a synchronized update stayed open".into()
        }
        0 => "a synchronized update stayed open".into(),
        1 => format!("row {} kept changing", named[0]),
        2..=MAX_ROWS_NAMED => format!("rows {} kept changing", named.join(", ")),
        _ => format!("rows {} and more kept changing", named.join(", ")),
    };
    let hint = match subject.counted {
        Some(_) => {
            "A count waits for the whole screen, whatever its region. Hide what changes with \"masks\"."
        }
        None => "Hide what changes with \"masks\", or choose a \"region\" (spec version 5).",
    };
    RunError::new(
        Category::AssertionTimeout,
        format!("the screen never settled: {cause}"),
    )
    .with_hints([hint.into()])
}

#[test]
fn a_screen_with_the_old_message_is_nearer_and_one_that_loads_is_not() {
    assert!(is_nearer_to("Todos Saved", "Tasks Saved", "Tasks Ready"));
    assert!(!is_nearer_to(
        "Total: 3",
        "Total: 4 Loading 3 files",
        "Total: 4"
    ));
    assert!(!is_nearer_to(
        "Stock: nuts",
        "Stock:",
        "Stock: bolts and pins"
    ));
}
