//! Choosing the next move by what earlier ones did: those not yet tried on this screen, of the kinds that have an
//! effect there, and not those that end the program.

use fastrand::Rng;
use strum::IntoEnumIterator;

use crate::explore::hash;
use crate::explore::moves::{Kind, Move, View};
use crate::input::Input;
use crate::terminal::KeyCode;

/// The table never grows. Two things that share an entry only blur each other's figures.
const TALLIES: usize = 1 << 21;
const CANDIDATES: usize = 4;
/// Enough to come upon a key that has not been pressed yet, until most have been.
const CANDIDATE_KEYS: usize = 12;
/// A change lies behind some plain key more often than behind an odd text or size.
const KEYS_IN_A_COMPARISON: f64 = 2.5;
const MAX_DRAWS: usize = 20;
/// Escape takes as long as a hundred other keys, and a new launch is another way back.
const ESCAPE_SHARE: f64 = 0.04;
/// Stands for every screen.
const ANYWHERE: u64 = 0;

#[derive(Clone, Copy, Default)]
struct Tally {
    tries: u8,
    effects: u8,
    /// Each end of the program counts more, the more time it has cost.
    endings: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    Shown,
    Ended,
    Stalled,
}

pub struct Chooser {
    tallies: Vec<Tally>,
    /// What each kind's weight is multiplied by in this launch.
    swarm: Vec<f64>,
}

/// An index, each as likely as its weight says.
pub fn weighted(weights: &[f64], random: &mut Rng) -> Option<usize> {
    let mut left = random.f64() * weights.iter().sum::<f64>();
    weights.iter().position(|weight| {
        left -= weight;
        left < 0.0
    })
}

impl Chooser {
    pub fn new() -> Self {
        Self {
            tallies: vec![Tally::default(); TALLIES],
            swarm: Vec::new(),
        }
    }

    fn tally(&self, shape: u64, subject: impl std::hash::Hash) -> Tally {
        self.tallies[hash((shape, subject)) as usize % TALLIES]
    }

    fn count(&mut self, shape: u64, subject: impl std::hash::Hash, effect: Effect) {
        let tally = &mut self.tallies[hash((shape, subject)) as usize % TALLIES];
        if tally.tries == u8::MAX {
            *tally = Tally {
                tries: tally.tries / 2,
                effects: tally.effects / 2,
                endings: tally.endings / 2,
            };
        }
        tally.tries += 1;
        tally.effects += u8::from(effect == Effect::Shown);
        tally.endings = tally.endings.saturating_add(match effect {
            Effect::None | Effect::Shown => 0,
            Effect::Ended => 1,
            Effect::Stalled => 8,
        });
    }

    /// Some bugs need much of one kind of input, and others the lack of one.
    pub fn begin_launch(&mut self, is_comparing: bool, random: &mut Rng) {
        let is_mixed = random.u8(..3) == 0;
        let factor = |kind: Kind| {
            if is_comparing && kind.is_one_key() {
                KEYS_IN_A_COMPARISON
            } else if is_mixed || kind.is_taught() {
                1.0
            } else {
                *crate::explore::moves::texts::pick(
                    &[0.02, 0.02, 0.02, 1.0, 1.0, 1.0, 1.0, 4.0],
                    random,
                )
            }
        };
        self.swarm = Kind::iter().map(factor).collect();
    }

    fn promise(&self, kind: Kind, shape: u64) -> f64 {
        let (here, anywhere) = (self.tally(shape, kind), self.tally(ANYWHERE, kind));
        let usual =
            ((f64::from(anywhere.effects) + 1.0) / (f64::from(anywhere.tries) + 1.0)).max(0.3);
        let rate = (f64::from(here.effects) + 2.0 * usual) / (f64::from(here.tries) + 2.0);
        // Where text shows there is a field, and filling it is what the screen is for.
        let worth = match kind {
            _ if kind.fills_a_field() => {
                (rate * rate * (1.0 + 2.0 / (1.0 + f64::from(here.tries) / 30.0))).max(0.02)
            }
            Kind::Binding | Kind::Add => rate.max(0.15),
            Kind::Edit => rate.max(0.04) * self.promise(Kind::Word, shape).max(0.5),
            _ => rate.max(0.04),
        };
        worth / (1.0 + 8.0 * f64::from(anywhere.endings) / (f64::from(anywhere.tries) + 20.0))
    }

    /// How likely it is that typed text shows on this screen. `guess` is from its look alone.
    pub fn takes_text(&self, shape: u64, guess: f64) -> f64 {
        let tallies = [Kind::Word, Kind::Number, Kind::OddText].map(|kind| self.tally(shape, kind));
        let sum = |count: fn(&Tally) -> u8| tallies.iter().map(count).map(f64::from).sum::<f64>();
        (sum(|tally| tally.effects) + guess / 2.0) / (sum(|tally| tally.tries) + 0.5)
    }

    /// How likely it is to be passed over.
    fn risk(&self, candidate: &Move, shape: u64) -> f64 {
        let rate =
            |tally: Tally, doubt: f64| f64::from(tally.endings) / (f64::from(tally.tries) + doubt);
        let (here, anywhere) = (
            self.tally(shape, candidate),
            self.tally(ANYWHERE, candidate),
        );
        // A key that quits elsewhere is worth one try on each screen.
        let by_others = if here.tries == 0 {
            rate(anywhere, 1.0).min(0.8)
        } else {
            0.0
        };
        let by_parts = candidate
            .iter()
            .map(|input| rate(self.tally(ANYWHERE, family_of(input)), 4.0))
            .fold(0.0, f64::max);
        rate(here, 0.5)
            .max(by_others)
            .max(by_parts.min(0.9))
            .min(0.98)
    }

    pub fn choose(&self, shape: u64, view: &View, random: &mut Rng) -> (Kind, Move) {
        let kinds: Vec<_> = Kind::iter().collect();
        let weight =
            |(kind, factor): (&Kind, &f64)| kind.weight(view) * factor * self.promise(*kind, shape);
        let weights: Vec<_> = kinds.iter().zip(&self.swarm).map(weight).collect();
        let may_escape = !view.modes.kitty.is_empty() || random.f64() < ESCAPE_SHARE;
        for _ in 0..MAX_DRAWS {
            let kind = kinds[weighted(&weights, random).unwrap_or(0)];
            let count = if random.u8(..4) == 0 || kind == Kind::Again {
                1
            } else if kind.is_one_key() {
                CANDIDATE_KEYS
            } else {
                CANDIDATES
            };
            let mut candidates: Vec<_> =
                (0..count).filter_map(|_| kind.make(view, random)).collect();
            candidates.retain(|candidate| random.f64() >= self.risk(candidate, shape));
            candidates.retain(|candidate| {
                may_escape || kind == Kind::ViCommand || !candidate.iter().any(Input::is_escape)
            });
            let staleness = |candidate: &Move| {
                let tally = self.tally(shape, subject_of(kind, candidate));
                let here = u32::from(tally.tries) * if tally.effects == 0 { 6 } else { 1 };
                (
                    here,
                    kind.is_one_key() && self.tally(ANYWHERE, candidate).tries > 0,
                )
            };
            if let Some(freshest) = candidates.into_iter().min_by_key(staleness) {
                return (kind, freshest);
            }
        }
        (Kind::Navigate, vec![Input::key(KeyCode::ArrowDown)])
    }

    pub fn learn(&mut self, shape: u64, kind: Kind, made: &Move, effect: Effect) {
        for place in [shape, ANYWHERE] {
            self.count(place, kind, effect);
            self.count(place, made, effect);
        }
        made.iter()
            .for_each(|input| self.count(ANYWHERE, family_of(input), effect));
        if subject_of(kind, made).len() != made.len() {
            self.count(shape, subject_of(kind, made), effect);
        }
    }
}

/// What is new about filling a field is the text, and not how the field was cleared.
fn subject_of(kind: Kind, made: &Move) -> &[Input] {
    let text = made
        .iter()
        .position(|input| matches!(input, Input::Text(_) | Input::Burst(_)));
    &made[text.filter(|_| kind.fills_a_field()).unwrap_or(0)..]
}

/// Inputs that are likely to end a program for the same reason.
fn family_of(input: &Input) -> u64 {
    match input {
        Input::Key(key, _) => hash(key),
        Input::Text(text) | Input::Paste(text) | Input::Burst(text) => {
            hash((text.chars().next(), text.len().checked_ilog(4)))
        }
        other => hash(other),
    }
}

#[test]
fn a_move_that_ends_the_program_is_passed_over_but_tried_once_elsewhere() {
    let (mut chooser, quit) = (Chooser::new(), vec![Input::key(KeyCode::Character('q'))]);
    assert_eq!(chooser.risk(&quit, 1), 0.0);
    (0..9).for_each(|_| chooser.learn(1, Kind::Character, &quit, Effect::Ended));
    assert!(chooser.risk(&quit, 1) > 0.9 && chooser.risk(&quit, 2) <= 0.8);
}

#[test]
fn a_screen_on_which_text_shows_gets_more_text() {
    let (mut chooser, word) = (Chooser::new(), vec![Input::Text("a".into())]);
    for _ in 0..5 {
        chooser.learn(1, Kind::Word, &word, Effect::Shown);
        chooser.learn(2, Kind::Word, &word, Effect::None);
    }
    assert!(chooser.takes_text(1, 0.5) > 0.9 && chooser.takes_text(2, 0.5) < 0.1);
    assert!(chooser.promise(Kind::Word, 1) > 10.0 * chooser.promise(Kind::Word, 2));
}
