//! The screens that a search has seen, and the ways back to them.
//!
//! A screen is founded by phrases that were never shown before, and owns them from then on. Whatever is shown later
//! belongs to the youngest screen that owns one of its phrases. So a dialog is one screen, whatever lies behind it.

use crate::explore::search::trail::Trail;
use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use crate::explore::hash;
use crate::explore::screens::{Reading, Segment};
use crate::explore::way::Way;

const MAX_SCREENS: usize = 2_000;
const MAX_VARIANTS: usize = 16;
/// Their ways are most of what a long search holds.
const MAX_VARIANTS_IN_ALL: usize = 8_000;
/// At this size all are forgotten, and count as new again.
const MAX_DETAILS: usize = 200_000;
const MAX_WAY_KEYS: usize = 400;
/// This many moves on a screen count as much as one return to it.
const MOVES_PER_RETURN: f64 = 12.0;

const MAX_TITLE_BYTES: usize = 50;

#[derive(Default)]
struct Screen {
    phrases: Vec<u64>,
    /// The title of the page or dialog that it is part of, and its own first words.
    group: String,
    title: String,
    shortest: Way,
    /// All that was sent when it was first seen. A shorter way may lack something that does not show.
    first: Way,
    /// The cost of the shortest way that has really been taken to it.
    least_taken_cost: Option<usize>,
    /// A direct way has failed to lead to it, so it depends on what was done on the way.
    needs_detours: bool,
    /// Ways to it with another selection, or other numbers, and how often each was taken.
    variants: Vec<(Way, u32)>,
    worth: f64,
    attention: f64,
    /// The worth of its best offer when it was last seen.
    appeal: f64,
}

#[derive(Default)]
pub struct Corpus {
    screens: Vec<Screen>,
    owners: HashMap<u64, usize>,
    details: HashSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Novelty {
    None,
    Detail,
    ShorterWay(usize),
    Screen(usize),
}

/// How a screen was come upon.
pub struct Arrival<'a> {
    pub trail: &'a Trail,
    /// All that was sent.
    pub taken: &'a Way,
    /// Scrolling shows new text without end, but seldom new behaviour.
    pub is_by_scrolling: bool,
}

/// Without the signs at its ends, but for a bracket whose partner stays.
fn without_ornaments(text: &str) -> &str {
    let words = text.trim_matches(|edge: char| !edge.is_alphanumeric());
    let lacks = |bracket: char, partner: char| {
        words.matches(partner).count() > words.matches(bracket).count()
    };
    let is_ornament = |edge: char| match edge {
        '(' => !lacks('(', ')'),
        ')' => !lacks(')', '('),
        '[' => !lacks('[', ']'),
        ']' => !lacks(']', '['),
        other => !other.is_alphanumeric(),
    };
    text.trim_matches(is_ornament)
}

fn title_of(segment: &Segment) -> String {
    crate::text::shorten(without_ornaments(&segment.text), MAX_TITLE_BYTES)
}

impl Corpus {
    pub fn screen_of(&self, reading: &Reading) -> Option<usize> {
        reading
            .phrases()
            .filter_map(|phrase| self.owners.get(&phrase).copied())
            .max()
    }

    pub fn knows(&self, phrases: &[u64]) -> bool {
        phrases
            .iter()
            .all(|phrase| self.owners.contains_key(phrase))
    }

    /// How many thirds of the time of random play should go to what screens offer.
    pub fn keenness(&self) -> u64 {
        let offering = self
            .screens
            .iter()
            .filter(|screen| screen.worth >= 1.0 && screen.appeal >= 0.2)
            .count();
        // With hundreds of screens, the program is showing text of its own and not choices.
        if offering > 0 && self.screens.len() < 120 {
            4
        } else {
            1
        }
    }

    pub fn note_appeal(&mut self, reading: &Reading, appeal: f64) {
        if let Some(screen) = self.screen_of(reading) {
            self.screens[screen].appeal = appeal;
        }
    }

    /// Gives the screen, if no way as short as `taken` has led to it before. A direct way is only a guess until it has
    /// been taken, since a round trip or an idle key may have changed what does not show.
    pub fn note_way_taken(
        &mut self,
        novelty: Novelty,
        reading: &Reading,
        taken: &Way,
    ) -> Option<usize> {
        let index = match novelty {
            Novelty::Screen(founded) => founded,
            _ => self.screen_of(reading)?,
        };
        let is_shortest = self.screens[index]
            .least_taken_cost
            .is_none_or(|least| taken.cost() < least && self.shows(index, reading));
        if is_shortest {
            self.screens[index].least_taken_cost = Some(taken.cost());
        }
        is_shortest.then_some(index)
    }

    /// Those that are shorter than any that has been taken to their screen, the shortest first.
    pub fn untaken_ways(&self) -> Vec<Way> {
        let is_untaken = |screen: &&Screen| {
            let cost = screen.shortest.cost();
            screen.least_taken_cost.is_some_and(|taken| cost < taken)
        };
        let untaken = self.screens.iter().filter(is_untaken);
        let mut ways: Vec<_> = untaken.map(|screen| screen.shortest.clone()).collect();
        ways.sort_by_key(Way::cost);
        ways
    }

    /// Its group and its title.
    pub fn names_of(&self, screen: usize) -> (String, String) {
        (
            self.screens[screen].group.clone(),
            self.screens[screen].title.clone(),
        )
    }

    /// As `reading` has them. What was typed or counted when the screen was first seen may be gone.
    pub fn names_on(&self, screen: usize, reading: &Reading) -> (String, String) {
        let (group, first_title) = self.names_of(screen);
        let own = self.segments_on(screen, reading).next();
        let title = own.map(title_of).unwrap_or_default();
        if group == first_title {
            (title.clone(), title)
        } else {
            (group, title)
        }
    }

    /// Those that have one of the screen's own phrases.
    pub fn segments_on<'a>(
        &'a self,
        screen: usize,
        reading: &'a Reading,
    ) -> impl Iterator<Item = &'a Segment> {
        let phrases = self.phrases_of(screen);
        let is_own = |segment: &&Segment| segment.phrase.is_some_and(|own| phrases.contains(&own));
        reading.segments.iter().filter(is_own)
    }

    pub fn phrases_of(&self, screen: usize) -> &[u64] {
        &self.screens[screen].phrases
    }

    fn shows(&self, screen: usize, reading: &Reading) -> bool {
        let phrases = self.phrases_of(screen);
        phrases
            .iter()
            .filter(|phrase| reading.phrases().any(|shown| shown == **phrase))
            .count()
            * 2
            > phrases.len()
    }

    fn found(&mut self, reading: &Reading, arrival: &Arrival) -> Option<usize> {
        let new: Vec<_> = reading
            .segments
            .iter()
            .filter(|segment| {
                segment
                    .phrase
                    .is_some_and(|phrase| !self.owners.contains_key(&phrase))
            })
            .collect();
        let has_new_word = new.iter().any(|segment| segment.has_new_word);
        let is_first = self.screens.is_empty();
        if !(has_new_word || new.len() > 1 || is_first) || self.screens.len() == MAX_SCREENS {
            return None;
        }
        let phrases: Vec<_> = new.iter().filter_map(|segment| segment.phrase).collect();
        self.owners
            .extend(phrases.iter().map(|phrase| (*phrase, self.screens.len())));
        let title = new.first().copied().map(title_of).unwrap_or_default();
        // What the first screen has is the frame around everything.
        let topmost = reading
            .phrases()
            .filter_map(|phrase| self.owners.get(&phrase))
            .find(|owner| **owner > 0);
        let group = topmost
            .and_then(|owner| self.screens.get(*owner))
            .map_or(title.clone(), |screen| screen.group.clone());
        let worth =
            if has_new_word { 1.0 } else { 0.3 } * if arrival.is_by_scrolling { 0.15 } else { 1.0 };
        let first = if arrival.taken.keys() <= MAX_WAY_KEYS {
            arrival.taken.clone()
        } else {
            arrival.trail.effective.clone()
        };
        self.screens.push(Screen {
            phrases,
            group,
            title,
            shortest: arrival.trail.direct.clone(),
            first,
            least_taken_cost: None,
            needs_detours: false,
            variants: Vec::new(),
            worth,
            attention: 0.0,
            appeal: 1.0,
        });
        Some(self.screens.len() - 1)
    }

    pub fn note(&mut self, reading: &Reading, arrival: &Arrival, random: &mut Rng) -> Novelty {
        let Trail {
            direct, effective, ..
        } = arrival.trail;
        if direct.keys() > MAX_WAY_KEYS {
            return Novelty::None;
        }
        let founded = self.found(reading, arrival);
        let Some(index) = founded.or_else(|| self.screen_of(reading)) else {
            return Novelty::None;
        };
        if self.details.len() >= MAX_DETAILS {
            self.details.clear();
        }
        let known_details = self.details.len();
        self.details
            .extend(reading.details.iter().map(|detail| hash((index, detail))));
        if founded.is_some() {
            return Novelty::Screen(index);
        }
        let way = if self.screens[index].needs_detours {
            effective
        } else {
            direct
        };
        let is_shorter =
            way.cost() < self.screens[index].shortest.cost() && self.shows(index, reading);
        let screen = &mut self.screens[index];
        screen.attention += 1.0 / MOVES_PER_RETURN;
        if is_shorter {
            screen.shortest = way.clone();
            return Novelty::ShorterWay(index);
        } else if self.details.len() == known_details {
            return Novelty::None;
        }
        let way = if effective.cost() <= MAX_WAY_KEYS / 2 {
            effective
        } else {
            direct
        };
        self.add_variant(index, way.clone(), random);
        Novelty::Detail
    }

    /// Where there is no room, it takes the place of one of its own screen, or of the screen that has the most.
    fn add_variant(&mut self, index: usize, way: Way, random: &mut Rng) {
        let count = |index: &usize| self.screens[*index].variants.len();
        let all = 0..self.screens.len();
        let crowded = if count(&index) == MAX_VARIANTS {
            Some(index)
        } else if all.clone().map(|other| count(&other)).sum::<usize>() >= MAX_VARIANTS_IN_ALL {
            all.max_by_key(count)
        } else {
            None
        };
        if let Some(crowded) = crowded {
            let variants = &mut self.screens[crowded].variants;
            variants.swap_remove(random.usize(..variants.len()));
        }
        self.screens[index].variants.push((way, 0));
    }

    /// A screen that has had little attention, and a way to it. The screen is given only with its shortest way.
    pub fn choose(
        &mut self,
        goes_by_appeal: bool,
        random: &mut Rng,
    ) -> Option<(Way, Option<usize>)> {
        let weight = |screen: &Screen| {
            let interest = if goes_by_appeal {
                screen.appeal.powi(2) / (1.0 + screen.attention).sqrt()
            } else {
                1.0 / (1.0 + screen.attention)
            };
            screen.worth * interest / (1.0 + screen.shortest.cost() as f64 / 40.0)
        };
        let index = crate::explore::search::policies::random::weighted(
            &self.screens.iter().map(weight).collect::<Vec<_>>(),
            random,
        )?;
        let screen = &mut self.screens[index];
        screen.attention += 1.0;
        if screen.variants.is_empty() || random.f64() < screen.appeal.max(0.4) {
            return Some((screen.shortest.clone(), Some(index)));
        }
        let drawn = [(); 2].map(|()| random.usize(..screen.variants.len()));
        let least_taken = drawn
            .into_iter()
            .min_by_key(|variant| screen.variants[*variant].1)?;
        screen.variants[least_taken].1 += 1;
        Some((screen.variants[least_taken].0.clone(), None))
    }

    /// Call with what the shortest way to `screen` has led to.
    pub fn check_arrival(&mut self, screen: usize, reading: &Reading) {
        if !self.shows(screen, reading) {
            let screen = &mut self.screens[screen];
            screen.shortest = screen.first.clone();
            screen.worth *= 0.7;
            screen.needs_detours = true;
        }
    }
}

#[test]
fn variants_stay_within_their_limit_and_every_screen_keeps_its_share() {
    let (screens, mut random) = (MAX_VARIANTS_IN_ALL / 8, Rng::with_seed(1));
    let mut corpus = Corpus {
        screens: (0..screens).map(|_| Screen::default()).collect(),
        ..Corpus::default()
    };
    for index in 0..screens {
        for _ in 0..MAX_VARIANTS + 1 {
            corpus.add_variant(index, Way::default(), &mut random);
        }
    }
    let counts = || corpus.screens.iter().map(|screen| screen.variants.len());
    assert_eq!(counts().sum::<usize>(), MAX_VARIANTS_IN_ALL);
    assert!(counts().all(|count| (7..=9).contains(&count)));
}

#[test]
fn a_title_is_from_the_screen_that_its_way_leads_to() {
    use crate::explore::screens::{Noise, Vocabulary, frame_of};

    let (mut corpus, mut vocabulary) = (Corpus::default(), Vocabulary::default());
    let mut read = |screen: &str| {
        let mut noise = Noise::default();
        noise.note_typed("bolts");
        vocabulary.read(&frame_of(screen), &mut noise, &Reading::default(), true)
    };
    let (filled, empty) = (read("Name: bolts"), read("Name:"));
    let arrival = Arrival {
        trail: &Trail::new(0, &frame_of("")),
        taken: &Way::default(),
        is_by_scrolling: false,
    };
    corpus.note(&filled, &arrival, &mut Rng::with_seed(1));
    assert_eq!(corpus.screen_of(&empty), Some(0));
    assert_eq!(corpus.names_on(0, &filled).1, "Name: bolts");
    assert_eq!(corpus.names_on(0, &empty), ("Name".into(), "Name".into()));
}

#[test]
fn a_title_keeps_its_brackets_in_pairs() {
    assert_eq!(without_ornaments("─ Shop (q: quit) ─"), "Shop (q: quit)");
    assert_eq!(without_ornaments("> [t] total:"), "[t] total");
    assert_eq!(without_ornaments("[ Help ]"), "Help");
}
