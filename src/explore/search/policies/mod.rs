//! How a launch chooses its moves. `methodical` works through what screens offer, and `random` draws from all kinds.

pub mod methodical;
pub mod random;

use std::ops::Range;

#[derive(PartialEq)]
pub struct Policy {
    /// Of ten moves, how many take what the screen offers.
    pub offers_in_ten: u8,
    /// It returns to screens that still offer something, and not to those that have had little attention.
    pub goes_by_appeal: bool,
    /// The share of launches that stay near the start, where most of a program is.
    pub from_the_start: f64,
    pub moves_after_a_way: Range<usize>,
    pub moves_after_a_slow_start: usize,
    pub most_moves: usize,
    /// At another size, it goes back to the usual one once in this many moves.
    pub moves_at_another_size: u8,
    /// It need not wait for a program that draws late.
    pub may_hurry: bool,
}

pub const METHODICAL: Policy = Policy {
    offers_in_ten: 9,
    goes_by_appeal: true,
    from_the_start: 0.0,
    moves_after_a_way: 3..10,
    moves_after_a_slow_start: 30,
    most_moves: 80,
    moves_at_another_size: 1,
    may_hurry: false,
};

pub const RANDOM: Policy = Policy {
    offers_in_ten: 0,
    goes_by_appeal: false,
    from_the_start: 0.45,
    moves_after_a_way: 3..30,
    moves_after_a_slow_start: 80,
    most_moves: 200,
    moves_at_another_size: 6,
    may_hurry: true,
};

/// How many keys the launches of each policy have had.
#[derive(Default)]
pub struct Shares {
    methodical: u64,
    random: u64,
}

impl Shares {
    pub fn add(&mut self, policy: &Policy, keys: u64) {
        *if *policy == METHODICAL {
            &mut self.methodical
        } else {
            &mut self.random
        } += keys;
    }

    /// `keenness` is how many thirds of the keys of random play should go to what screens offer.
    pub fn next(&self, keenness: u64) -> &'static Policy {
        if self.methodical * 3 <= self.random * keenness {
            &METHODICAL
        } else {
            &RANDOM
        }
    }
}

#[test]
fn each_policy_gets_its_share_of_the_keys() {
    let mut shares = Shares::default();
    for _ in 0..700 {
        shares.add(shares.next(4), 10);
    }
    assert_eq!([shares.methodical, shares.random], [4_000, 3_000]);
}
