//! What a comparison has learnt: the causes so far, and what differs between two runs of one build. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::causes::{self, Cause, Group, Nature};
use super::clues::{Clue, Moment};
use super::consequences::{is_cut_by_a_look, is_left_of_an_earlier_one, may_be_laid_out_otherwise};
use crate::explore::hash;
use crate::screen::differences::{Difference, Kind};
use crate::screen::words::{Class, letters_of, lines_of};
use crate::terminal::Size;

/// A place is unsteady at this weight. One late view must not blind the whole search.
const UNSTEADY: u32 = 4;
const SEEN_ONCE: u32 = 2;
/// With this many unsteady rows, all between them is taken for a table that moves.
const ROWS_OF_A_TABLE: usize = 3;
const MAX_IN_A_FAMILY: usize = 3;
/// From this many colours on, the next belongs to the same theme.
const COLOURS_OF_A_THEME: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub enum Lesson {
    Cause(Cause),
    /// Places, each with its new weight.
    Unsteady(Vec<(u64, u32)>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Knowledge {
    causes: Vec<Cause>,
    /// For each key, the index of its cause.
    owners: BTreeMap<u64, usize>,
    weights: BTreeMap<u64, u32>,
}

#[derive(Default)]
pub struct Reading {
    /// The names of the causes that show.
    pub known: BTreeSet<String>,
    pub news: Vec<Group>,
    /// Nothing later in this launch can be compared.
    pub is_last: bool,
    pub unsteady_rows: usize,
}

/// Stand for the lines of the old screen. A row is unsteady only beside one of them.
fn anchors(moment: Moment) -> Vec<(usize, String)> {
    let lines = lines_of(moment.shots()[0].view()).into_iter();
    lines
        .map(|line| (line.row, letters_of(&line.key)))
        .chain([(usize::MAX, String::new())])
        .filter(|(row, letters)| !letters.is_empty() || *row == usize::MAX)
        .collect()
}

fn rows_of(difference: &Difference) -> [usize; 2] {
    [difference.old.cells.0, difference.new.cells.0]
}

impl Knowledge {
    /// The cause that it is one with, if any.
    pub fn kin_of(&self, cause: &Cause) -> Option<&Cause> {
        let family = || {
            self.causes
                .iter()
                .filter(|known| known.family == cause.family)
        };
        let by_key = cause
            .keys
            .iter()
            .filter_map(|key| self.owners.get(key))
            .map(|index| &self.causes[*index])
            .find(|known| known.nature == cause.nature);
        let is_of_styles =
            |cause: &Cause| matches!(cause.nature, Nature::Colours | Nature::Highlight);
        let theme = || {
            self.causes.iter().find(|known| {
                cause.nature == Nature::Colours
                    && is_of_styles(known)
                    && known.keys.len() >= COLOURS_OF_A_THEME
            })
        };
        let is_full = family().count()
            >= if cause.nature == Nature::Layout {
                1
            } else {
                MAX_IN_A_FAMILY
            };
        by_key
            .or_else(theme)
            .or_else(|| family().next_back().filter(|_| is_full))
    }

    pub fn learn(&mut self, lesson: &Lesson) {
        match lesson {
            Lesson::Unsteady(weights) => {
                for (place, weight) in weights {
                    let known = self.weights.entry(*place).or_default();
                    *known = (*known).max(*weight);
                }
            }
            Lesson::Cause(cause) => {
                let name = self.kin_of(cause).unwrap_or(cause).name.clone();
                let index = self
                    .causes
                    .iter()
                    .position(|known| known.name == name)
                    .unwrap_or_else(|| {
                        self.causes.push(Cause {
                            keys: Vec::new(),
                            replaced: Vec::new(),
                            ..cause.clone()
                        });
                        self.causes.len() - 1
                    });
                let own = &mut self.causes[index];
                own.replaced.extend(&cause.replaced);
                for key in &cause.keys {
                    let owner = self.owners.entry(*key).or_insert(index);
                    // What was once seen to be only a look stays one.
                    if own.nature != Nature::Divergence {
                        *owner = index;
                    }
                    if !own.keys.contains(key) {
                        own.keys.push(*key);
                    }
                }
            }
        }
    }

    pub fn name_of(&self, cause: &Cause) -> String {
        self.kin_of(cause).unwrap_or(cause).name.clone()
    }

    /// As it would be had this cause never been seen.
    pub fn without(&self, name: &str) -> Self {
        let mut rest = self.clone();
        rest.owners
            .retain(|_, index| self.causes[*index].name != name);
        rest.causes
            .iter_mut()
            .filter(|cause| cause.name == name)
            .for_each(|cause| cause.replaced.clear());
        rest
    }

    pub fn is_replaced(&self, key: u64) -> bool {
        self.causes
            .iter()
            .any(|cause| cause.replaced.contains(&key))
    }

    pub fn unsteady_places(&self) -> usize {
        self.weights.len()
    }

    fn is_unsteady(&self, place: u64) -> bool {
        self.weights
            .get(&place)
            .is_some_and(|weight| *weight >= UNSTEADY)
    }

    /// The clues that are not masked, and how many rows have some that are.
    pub fn steady_clues(&self, moment: Moment) -> (Vec<Clue>, usize) {
        let clues = moment.clues();
        if clues.is_empty() || self.weights.is_empty() {
            return (clues, 0);
        }
        let anchors = anchors(moment);
        let is_in_an_unsteady_row = |difference: &Difference| {
            difference.kind != Kind::Title
                && rows_of(difference).iter().any(|row| {
                    anchors
                        .iter()
                        .any(|(_, anchor)| self.is_unsteady(hash((anchor, row))))
                })
        };
        let is_masked = |clue: &Clue| {
            clue.place_key()
                .into_iter()
                .chain(clue.passing_key())
                .any(|key| self.is_unsteady(key))
                || clue.on_screen().is_some_and(is_in_an_unsteady_row)
        };
        let (masked, steady): (Vec<_>, Vec<_>) = clues.into_iter().partition(is_masked);
        let rows: BTreeSet<_> = masked
            .iter()
            .filter_map(Clue::on_screen)
            .map(|difference| difference.old.cells.0)
            .collect();
        (steady, rows.len())
    }

    fn with_more_weight(&mut self, places: impl IntoIterator<Item = (u64, u32)>) -> Lesson {
        let places: BTreeMap<_, _> = places.into_iter().collect();
        let lesson = Lesson::Unsteady(
            places
                .into_iter()
                .map(|(place, more)| (place, self.weights.get(&place).unwrap_or(&0) + more))
                .collect(),
        );
        self.learn(&lesson);
        lesson
    }

    /// For a difference between the builds that has not come back. A screen may only have been read too soon.
    pub fn doubt(&mut self, clues: &[Clue]) -> Lesson {
        let weight = |clue: &Clue| match clue.passing_key() {
            Some(key) => Some((key, SEEN_ONCE)),
            None if clue.file().is_some() => Some((clue.place_key()?, 1)),
            None => Some((
                clue.place_key().filter(|_| {
                    clue.on_screen()
                        .is_some_and(|difference| difference.kind == Kind::Text(Class::Figure))
                })?,
                0,
            )),
        };
        self.with_more_weight(clues.iter().filter_map(weight))
    }

    /// `twice` is of two runs of one build. `None` if they agree, but for what is masked.
    pub fn learn_from(&mut self, twice: Moment) -> Option<Lesson> {
        let (clues, _) = self.steady_clues(twice);
        let on_screen = || {
            clues.iter().filter(|clue| {
                clue.on_screen()
                    .is_some_and(|difference| difference.kind != Kind::Title)
            })
        };
        let rows = |clue: &Clue| clue.on_screen().map(rows_of).into_iter().flatten();
        let all_rows: BTreeSet<_> = on_screen().flat_map(rows).collect();
        let unsteady_rows: Vec<_> = match (all_rows.first(), all_rows.last()) {
            (Some(first), Some(last)) if all_rows.len() >= ROWS_OF_A_TABLE => {
                (*first..=*last).collect()
            }
            _ => on_screen()
                .filter(|clue| clue.place_key().or(clue.passing_key()).is_none())
                .flat_map(rows)
                .collect(),
        };
        let steady_lines = anchors(twice)
            .into_iter()
            .filter(|(row, _)| !all_rows.contains(row) && !unsteady_rows.contains(row));
        let anchor = steady_lines
            .map(|(_, letters)| letters)
            .max_by_key(String::len)
            .unwrap_or_default();
        let mut places: Vec<_> = unsteady_rows
            .iter()
            .map(|row| (hash((&anchor, row)), SEEN_ONCE))
            .collect();
        places.extend(
            clues
                .iter()
                .filter_map(|clue| Some((clue.place_key()?, SEEN_ONCE))),
        );
        places.extend(
            clues
                .iter()
                .filter_map(|clue| Some((clue.passing_key()?, UNSTEADY))),
        );
        (!clues.is_empty()).then(|| self.with_more_weight(places))
    }

    fn passing_cause(&self, clue: &Clue) -> Option<&Cause> {
        let owners: Option<Vec<_>> = clue
            .keys()
            .iter()
            .map(|key| self.owners.get(key).map(|index| &self.causes[*index]))
            .collect();
        owners
            .filter(|owners| {
                owners
                    .iter()
                    .all(|owner| owner.nature != Nature::Divergence)
            })?
            .pop()
    }

    /// `usual` is the size that the program starts with.
    pub fn read(&self, moment: Moment, usual: Size) -> Reading {
        let [old, new] = moment.shots();
        // That is a finding, and no change.
        if new.has_crashed {
            return Reading {
                is_last: true,
                ..Reading::default()
            };
        }
        let (clues, unsteady_rows) = self.steady_clues(moment);
        let (passed, mut unknown): (Vec<_>, Vec<_>) = clues
            .into_iter()
            .partition(|clue| self.passing_cause(clue).is_some());
        unknown.retain(|clue| {
            !is_cut_by_a_look(clue, &passed) && !is_left_of_an_earlier_one(clue, moment)
        });
        let known = passed
            .iter()
            .filter_map(|clue| Some(self.passing_cause(clue)?.name.clone()))
            .collect();
        let mut reading = Reading {
            known,
            unsteady_rows,
            is_last: old.exit.is_some() || new.exit.is_some(),
            news: Vec::new(),
        };
        if unknown.is_empty() {
            return reading;
        }
        if may_be_laid_out_otherwise(moment, usual) {
            reading.is_last = true;
            return reading;
        }
        for group in causes::groups(moment, unknown) {
            let is_divergence = group.cause.nature == Nature::Divergence;
            reading.is_last |= is_divergence;
            match group
                .cause
                .keys
                .iter()
                .find_map(|key| self.owners.get(key))
                .map(|index| &self.causes[*index])
            {
                Some(known) if is_divergence && known.nature == Nature::Divergence => {
                    _ = reading.known.insert(known.name.clone())
                }
                _ => reading.news.push(group),
            }
        }
        reading
    }
}
