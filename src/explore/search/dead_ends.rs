//! What has cost the search a launch or much time: inputs that have ended the program, each with the very screen that
//! it was sent on, and the screens on which the program has stalled.

use std::collections::{HashMap, HashSet};

use crate::explore::hash;
use crate::input::Input;
use crate::terminal::Frame;

const MAX_DEAD_ENDS: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Turn(u64);

#[derive(Default)]
pub struct DeadEnds {
    turns: HashSet<Turn>,
    stalls: HashMap<u64, u32>,
}

impl Turn {
    pub fn new(frame: &Frame, input: &Input) -> Self {
        let rows: Vec<_> = frame
            .screen()
            .iter()
            .map(|row| {
                (
                    row.text(),
                    row.cells()
                        .filter(|(_, style)| *style == Default::default())
                        .count(),
                )
            })
            .collect();
        let what = match input {
            // However often it is pressed, it is the first press that ends the program.
            Input::Key(key, _) => hash(key),
            Input::Mouse(_, spot, _) => hash(spot),
            other => hash(other),
        };
        Self(hash((rows, frame.cursor.row, what)))
    }
}

impl DeadEnds {
    pub fn add(&mut self, turn: Turn) {
        if self.turns.len() < MAX_DEAD_ENDS {
            self.turns.insert(turn);
        }
    }

    pub fn add_stall(&mut self, stall: u64) {
        if self.stalls.len() < MAX_DEAD_ENDS {
            *self.stalls.entry(stall).or_default() += 1;
        }
    }

    /// One screen may have two stalls, so each is waited for again, though less and less often.
    pub fn is_worth_waiting_for(&self, stall: u64, random: &mut fastrand::Rng) -> bool {
        self.stalls
            .get(&stall)
            .is_none_or(|count| random.u32(..10 * count * count) == 0)
    }

    pub fn has(&self, turn: Turn) -> bool {
        self.turns.contains(&turn)
    }
}
