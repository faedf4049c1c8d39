//! What a search knows of the launch that is running.

use super::dead_ends::Turn;
use super::driver::Driver;
use super::policies::methodical::Situation;
use super::trail::Trail;
use crate::explore::moves::Move;
use crate::explore::screens::{Noise, Reading};

const MAX_MOVES_OF_A_ROUND: usize = 4;

/// What is known of the launch so far.
pub struct Walk {
    pub noise: Noise,
    pub reading: Reading,
    pub trail: Trail,
    /// Those that have changed the screen, each with the situation before it.
    pub moves: Vec<Move>,
    pub situations: Vec<Situation>,
    pub unsubmitted: usize,
    /// The words that it has entered, and that have stayed on the screen as items.
    pub items: Vec<String>,
    /// In the move that is being made.
    pub has_stalled: bool,
    /// The latest move was a key of a help page, and has brought new words.
    pub has_opened_something: bool,
    /// If the program fell asleep on the latest input: what it would stall on, and that input.
    pub doze: Option<(u64, Turn)>,
    /// It does not wait for a program that draws late. So it sends more, and can trust no screen.
    pub is_hasty: bool,
}

impl Walk {
    pub fn new(root: usize, driver: &Driver) -> Self {
        let mut private = driver.live.secret_values();
        private.extend(
            driver
                .live
                .workspace_root()
                .and_then(|root| root.to_string_lossy().rsplit('-').next().map(String::from)),
        );
        Self {
            noise: Noise::new(private),
            reading: Reading::default(),
            trail: Trail::new(root, driver.live.frame()),
            moves: Vec::new(),
            situations: Vec::new(),
            unsubmitted: 0,
            items: Vec::new(),
            has_stalled: false,
            has_opened_something: false,
            doze: None,
            is_hasty: false,
        }
    }

    /// The latest moves, if they have come back to this screen and changed something about it.
    pub fn round(&self, now: Situation) -> &[Move] {
        let recent =
            self.situations.len().saturating_sub(MAX_MOVES_OF_A_ROUND)..self.situations.len();
        let start = recent
            .rev()
            .find(|index| self.situations[*index].shape == now.shape);
        start
            .filter(|start| self.situations[*start].state != now.state)
            .map_or(&[], |start| &self.moves[start..])
    }
}
