//! What all workers of a search have reached, and what they have not.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use crate::explore::job::Discovery;
use crate::explore::start::origins::Origin;
use crate::output::{DIM, Lines, PLAIN, Stdout};
use crate::report::{Exploration, Reached, when_on};
use crate::text::{counted, shorten};

const MAX_SCREENS: usize = 5_000;
const MAX_SCREEN_BYTES: usize = 8_000;
const LISTED_SCREENS: usize = 6;
/// The page has those with a longer way.
const MAX_LISTED_WAY_BYTES: usize = 100;
const MAX_LISTED_KEYS: usize = 20;

#[derive(Default)]
pub struct Reach {
    discoveries: Vec<Discovery>,
    /// For each phrase, the index of its discovery.
    owners: HashMap<u64, usize>,
    latest_found_after: Duration,
    hinted: BTreeMap<String, bool>,
}

impl Reach {
    pub fn len(&self) -> usize {
        self.discoveries.len()
    }

    /// How many screens have a word of their own. An echo of the input has none, and nor has the first screen at another size.
    pub fn beyond_the_first(&self) -> usize {
        let Some((first, later)) = self.discoveries.split_first() else {
            return 0;
        };
        let first: String = first.text.split_whitespace().collect();
        let has_own_word = |discovery: &&Discovery| {
            let sent: String = discovery
                .way
                .inputs
                .iter()
                .map(ToString::to_string)
                .collect();
            let mut words = discovery
                .text
                .split(|end: char| !end.is_alphabetic() || end.is_uppercase());
            words.any(|word| {
                word.len() > 2
                    && !first.contains(word)
                    && word.chars().any(|letter| !sent.contains(letter))
            })
        };
        later.iter().filter(has_own_word).count()
    }

    /// True if the screen is new.
    pub fn add(&mut self, mut discovery: Discovery, after: Duration) -> bool {
        discovery.text = shorten(&discovery.text, MAX_SCREEN_BYTES);
        let owners: Vec<_> = discovery
            .phrases
            .iter()
            .map(|phrase| self.owners.get(phrase).copied())
            .collect();
        let is_new = owners.contains(&None) || self.discoveries.is_empty();
        if is_new && self.discoveries.len() < MAX_SCREENS {
            for phrase in &discovery.phrases {
                self.owners.entry(*phrase).or_insert(self.discoveries.len());
            }
            self.discoveries.push(discovery);
            self.latest_found_after = after;
            return true;
        }
        if let Some(known) = owners
            .into_iter()
            .flatten()
            .max()
            .map(|index| &mut self.discoveries[index])
            && known
                .phrases
                .iter()
                .all(|phrase| discovery.phrases.contains(phrase))
            && discovery.taken.cost() < known.taken.cost()
        {
            *known = discovery;
        }
        false
    }

    pub fn add_hinted(&mut self, keys: BTreeMap<String, bool>) {
        for (key, has_had_effect) in keys {
            *self.hinted.entry(key).or_default() |= has_had_effect;
        }
    }

    /// Those with the shortest way first.
    pub fn screens(&self, origins: &[Origin]) -> Vec<Reached> {
        let mut discoveries: Vec<_> = self.discoveries.iter().collect();
        discoveries.sort_by_key(|discovery| discovery.taken.inputs.len());
        let reached = |discovery: &Discovery| {
            let origin = &origins[discovery.taken.root];
            let way = origin.root.print(&discovery.taken.inputs);
            Reached {
                command: origin.command_for(&way),
                way,
                text: discovery.text.clone(),
                width: discovery.width,
                group: discovery.group.clone(),
                title: discovery.title.clone(),
            }
        };
        discoveries.into_iter().map(reached).collect()
    }

    /// In sentences.
    pub fn gaps(&self, searched_for: Duration) -> Vec<String> {
        let idle: Vec<_> = self
            .hinted
            .iter()
            .filter(|(_, has_had_effect)| !**has_had_effect)
            .map(|(key, _)| key.as_str())
            .collect();
        let mut gaps = Vec::new();
        if !idle.is_empty() {
            let more = idle
                .len()
                .checked_sub(MAX_LISTED_KEYS + 1)
                .map_or(String::new(), |more| format!(" and {} more", more + 1));
            gaps.push(format!(
                "Named on a screen, but never had an effect: {}{more}",
                idle[..idle.len().min(MAX_LISTED_KEYS)].join(" ")
            ));
        }
        let (latest, all) = (self.latest_found_after.as_secs(), searched_for.as_secs());
        gaps.push(if self.latest_found_after > searched_for * 3 / 4 {
            format!("It was still finding new screens after {latest} of {all} s, so a longer --time may reach more.")
        } else {
            format!("It found its last new screen after {latest} of {all} s.")
        });
        gaps
    }
}

/// Names some screens from the first to the furthest, so that a search that never got far shows.
pub fn describe(exploration: &Exploration, stdout: &mut Stdout) {
    let (screens, mut groups) = (&exploration.screens, HashSet::new());
    let listable: Vec<_> = screens
        .iter()
        .filter(|screen| screen.way.len() <= MAX_LISTED_WAY_BYTES && groups.insert(&screen.group))
        .collect();
    let listed: Vec<_> = listable
        .iter()
        .step_by(listable.len().div_ceil(LISTED_SCREENS).max(1))
        .collect();
    let among = if listed.len() < screens.len() {
        ", among them (--html shows all)"
    } else {
        ""
    };
    let mut lines = Lines::default();
    lines.add(&[(
        PLAIN,
        &format!("Reached {}{among}:", counted(screens.len(), "screen")),
    )]);
    for screen in listed {
        lines.add(&[
            (PLAIN, &format!("  {}", screen.name())),
            (DIM, &format!("  ({})", when_on(&screen.way))),
        ]);
    }
    for gap in &exploration.gaps {
        lines.add(&[(PLAIN, gap)]);
    }
    if !screens.is_empty() {
        stdout.print(&lines);
    }
}
