//! Working through what screens offer: first what was never tried, then what was not tried on this screen, then what
//! was not tried in this state of it. An offer is also worth what the screen that it leads to still offers.

use std::collections::HashMap;

use fastrand::Rng;

use crate::explore::hash;
use crate::explore::moves::offers::Offer;
use crate::explore::search::policies::random::weighted;

/// At this size all is forgotten, and tried again.
const MAX_ENTRIES: usize = 100_000;
/// What is left of a screen's appeal one move away from it.
const NEARNESS: f64 = 0.7;

/// An offer of a screen that the old build lacks is never compared.
const MAX_FORGOTTEN_TRIES: u16 = 3;

/// Where the program is.
#[derive(Clone, Copy)]
pub struct Situation {
    /// The screen, and its prompt.
    pub shape: u64,
    /// Also its selection, marks and numbers.
    pub state: u64,
}

#[derive(Clone, Copy, Default)]
struct Record {
    tries: u16,
    effects: u16,
    /// Tries that were not compared, and so do not count.
    forgotten: u16,
    /// The shape that it has led to last, unless the program has ended.
    led_to: Option<u64>,
}

#[derive(Default)]
pub struct Planner {
    records: HashMap<u64, Record>,
    /// For each shape, the worth of its best offer when it was last seen.
    appeals: HashMap<u64, f64>,
    /// In a comparison, the meanings of this launch's offers, each with the number of inputs by its end.
    taken: Vec<(usize, u64)>,
}

fn keys(situation: Situation, meaning: u64) -> [u64; 3] {
    [
        meaning,
        hash((situation.shape, meaning)),
        hash((situation.state, meaning, "state")),
    ]
}

impl Planner {
    fn worth(&self, offer: &Offer, situation: Situation) -> f64 {
        let [anywhere, here, now] = keys(situation, offer.meaning)
            .map(|key| self.records.get(&key).copied().unwrap_or_default());
        let freshness = |record: Record| {
            1.0 / (1.0 + 3.0 * f64::from(record.tries.saturating_sub(record.forgotten))).powi(2)
        };
        let effect =
            |record: Record| (f64::from(record.effects) + 0.2) / (f64::from(record.tries) + 0.2);
        let in_this_state = freshness(now) / (1.0 + f64::from(here.tries) / 4.0);
        let own = offer.value
            * (0.6 * freshness(anywhere) + 0.25 * freshness(here) + 0.15 * in_this_state)
            * effect(here)
            * effect(anywhere).sqrt();
        let family = offer.family.and_then(|family| self.records.get(&family));
        let own = own
            * family.map_or(1.0, |record| {
                (f64::from(record.effects) + 3.0)
                    / (f64::from(record.tries) + 3.0)
                    / (1.0 + f64::from(record.tries) / 200.0)
            });
        let beyond = here
            .led_to
            .or(anywhere.led_to)
            .filter(|shape| *shape != situation.shape)
            .and_then(|shape| self.appeals.get(&shape));
        own.max(NEARNESS * beyond.copied().unwrap_or(0.0) * effect(here))
    }

    /// Also gives the worth of the best offer.
    pub fn choose(
        &mut self,
        mut offers: Vec<Offer>,
        situation: Situation,
        random: &mut Rng,
    ) -> Option<(Offer, f64)> {
        let worths: Vec<_> = offers
            .iter()
            .map(|offer| self.worth(offer, situation))
            .collect();
        let best = worths.iter().copied().fold(0.0, f64::max);
        self.appeals.insert(situation.shape, best);
        let sharpened: Vec<_> = worths.iter().map(|worth| (worth / best).powi(4)).collect();
        Some((offers.swap_remove(weighted(&sharpened, random)?), best))
    }

    pub fn learn(
        &mut self,
        situation: Situation,
        offer: &Offer,
        has_effect: bool,
        led_to: Option<u64>,
    ) {
        if self.records.len() >= MAX_ENTRIES {
            self.records.clear();
            self.appeals.clear();
        }
        for key in keys(situation, offer.meaning)
            .into_iter()
            .chain(offer.family)
        {
            let record = self.records.entry(key).or_default();
            *record = Record {
                tries: record.tries.saturating_add(1),
                effects: record.effects.saturating_add(has_effect.into()),
                led_to,
                ..*record
            };
        }
    }

    /// It is worth less for the rest of this launch, and says nothing of the offer's effect.
    pub fn put_off(&mut self, situation: Situation, offer: &Offer) {
        self.learn(situation, offer, true, None);
        self.note_taken(offer, usize::MAX);
    }

    pub fn note_taken(&mut self, offer: &Offer, inputs_so_far: usize) {
        self.taken.push((inputs_so_far, offer.meaning));
    }

    /// Only this many inputs of the latest launch have been compared.
    pub fn forget_after(&mut self, compared: usize) {
        for (inputs, meaning) in self.taken.drain(..) {
            if let Some(record) = self.records.get_mut(&meaning).filter(|_| inputs > compared) {
                record.forgotten = (record.forgotten + 1).min(MAX_FORGOTTEN_TRIES);
            }
        }
    }
}

#[test]
fn what_is_new_comes_first_and_then_the_way_to_it() {
    let offer = |meaning| Offer {
        kind: crate::explore::moves::Kind::Hint,
        inputs: Vec::new(),
        meaning,
        family: None,
        value: 1.0,
    };
    let (menu, dialog) = (
        Situation { shape: 1, state: 1 },
        Situation { shape: 2, state: 2 },
    );
    let (mut planner, mut random) = (Planner::default(), Rng::with_seed(1));
    planner.learn(menu, &offer(10), true, Some(dialog.shape));
    assert_eq!(
        planner
            .choose(vec![offer(10), offer(11)], menu, &mut random)
            .unwrap()
            .0
            .meaning,
        11
    );
    planner.learn(menu, &offer(11), true, Some(menu.shape));
    planner.choose(vec![offer(20)], dialog, &mut random);
    assert_eq!(
        planner
            .choose(vec![offer(10), offer(11)], menu, &mut random)
            .unwrap()
            .0
            .meaning,
        10
    );
}
