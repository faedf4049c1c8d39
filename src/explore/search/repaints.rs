//! Which moves are followed by a repaint. There is time for few, so a rare family of moves gets as much as a common one.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::explore::hash;
use crate::explore::moves::{Move, paste_of_screens, press};
use crate::input::Input;
use crate::terminal::{Frame, KeyCode, Modifiers, Size};

/// A move that changes this many rows may have changed the layout.
const MANY_ROWS: usize = 3;
const MANY_SCREENS: usize = 3;
/// A long way is slow to confirm and to shrink, so after this many inputs a repaint counts double.
const LONG_WAY: f64 = 20.0;
/// So does one after a move that has had one before.
const COST_OF_A_REPEAT: f64 = 2.0;
/// After this many repaints in a row that have ended the program, no more are tried.
const MAX_FATAL: usize = 3;
const MAX_DONE: usize = 200_000;

/// A program is taken to draw its answers to one family with the same code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Family {
    UpOrDown {
        selects: bool,
    },
    Sideways {
        selects: bool,
    },
    Deleting,
    Typing,
    /// One that sweeps changes many rows, as a key that opens or closes a view does.
    Command {
        is_sweeping: bool,
    },
    Paste {
        screens: usize,
    },
    Mouse,
    Other,
}

#[derive(Clone, Copy)]
pub struct Sort {
    family: Family,
    /// Stands for the screen, the last key, and how much that has changed.
    detail: u64,
}

#[derive(Default)]
pub struct Repaints {
    spent: HashMap<Family, Duration>,
    done: HashSet<u64>,
    fatal_in_a_row: usize,
}

/// Text that scrolls a view is drawn in another way than text that fits.
fn screens_filled_by(text: &str, size: Size) -> usize {
    let rows_of = |line: &str| line.chars().count() / usize::from(size.width) + 1;
    let rows: usize = text.lines().map(rows_of).sum();
    (rows / usize::from(size.height)).min(MANY_SCREENS)
}

fn family_of(input: &Input, changed_rows: usize, size: Size) -> Family {
    use KeyCode::{
        ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Backspace, Delete, End, Home, PageDown, PageUp,
    };

    let is_sweeping = changed_rows >= MANY_ROWS;
    match input {
        Input::Key(key, _) => {
            let selects = key.modifiers.contains(Modifiers::SHIFT);
            match key.code {
                ArrowUp | ArrowDown | PageUp | PageDown => Family::UpOrDown { selects },
                ArrowLeft | ArrowRight | Home | End => Family::Sideways { selects },
                Backspace | Delete => Family::Deleting,
                _ if input.typed().is_some() && !is_sweeping => Family::Typing,
                _ => Family::Command { is_sweeping },
            }
        }
        Input::Text(_) | Input::Burst(_) => Family::Typing,
        Input::Paste(text) => Family::Paste {
            screens: screens_filled_by(text, size),
        },
        Input::Mouse(..) => Family::Mouse,
        _ => Family::Other,
    }
}

/// Plain moves of several families, each for a launch of its own. Play makes some seldom, or only after a long way.
pub fn drills(size: Size, takes_pastes: bool) -> Vec<Move> {
    let mut drills = vec![
        vec![press("ArrowDown", 2)],
        vec![press("ArrowRight", 1), press("Shift+ArrowDown", 2)],
        vec![press("End", 1), press("Shift+ArrowLeft", 3)],
        vec![Input::Text("abc".into()), press("Backspace", 2)],
        vec![press("Tab", 1)],
    ];
    if takes_pastes {
        drills.push(vec![paste_of_screens(MANY_SCREENS + 1, size)]);
    }
    drills
}

impl Sort {
    pub fn of(made: &[Input], before: &Frame, after: &Frame, screen: Option<usize>) -> Self {
        let rows = before.screen().iter().zip(after.screen());
        let changed_rows = rows.filter(|(old, new)| old != new).count().min(MANY_ROWS);
        let family = made.last().map_or(Family::Other, |last| {
            family_of(last, changed_rows, after.size)
        });
        let last_key = match made.last() {
            Some(Input::Key(key, _)) if family != Family::Typing => Some(key),
            _ => None,
        };
        Self {
            family,
            detail: hash((family, screen, last_key, changed_rows)),
        }
    }
}

impl Repaints {
    /// A family must leave as much time for the others as it has had itself.
    pub fn is_due(&self, sort: Sort, inputs_sent: usize, spare_time: Duration) -> bool {
        let mut weight = 1.0 + inputs_sent as f64 / LONG_WAY;
        if self.done.contains(&sort.detail) {
            weight *= COST_OF_A_REPEAT;
        }
        let spent = self.spent.get(&sort.family).copied().unwrap_or_default();
        self.fatal_in_a_row < MAX_FATAL && spent.mul_f64(weight) < spare_time
    }

    pub fn note(&mut self, sort: Sort, took: Duration, has_ended_the_program: bool) {
        *self.spent.entry(sort.family).or_default() += took;
        if self.done.len() < MAX_DONE {
            self.done.insert(sort.detail);
        }
        self.fatal_in_a_row = if has_ended_the_program {
            self.fatal_in_a_row + 1
        } else {
            0
        };
    }
}

#[test]
fn a_common_move_leaves_time_for_a_rare_one() {
    let frame = crate::terminal::frame_of("");
    let sort_of = |input| Sort::of(&[input], &frame, &frame, None);
    let (typing, deleting) = (
        sort_of(Input::Text("a".into())),
        sort_of(Input::key(KeyCode::Delete)),
    );
    let (mut repaints, mut spare) = (Repaints::default(), Duration::from_secs(3));
    let took = Duration::from_millis(200);
    while repaints.is_due(typing, 0, spare) {
        repaints.note(typing, took, false);
        spare -= took;
    }
    assert_eq!(spare, Duration::from_secs(2));
    assert!(repaints.is_due(deleting, 100, spare));
}

#[test]
fn each_drill_is_of_another_family() {
    let frame = crate::terminal::frame_of("");
    let drills = drills(frame.size, true);
    let family_of = |drill: &Move| Sort::of(drill, &frame, &frame, None).family;
    let families: HashSet<_> = drills.iter().map(family_of).collect();
    assert_eq!(families.len(), drills.len());
}
