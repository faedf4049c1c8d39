//! Which clues of one moment have one cause, and whether the two builds are still in the same state. No I/O.
//!
//! What comes with a line that both builds have just drawn is another way of showing the same state, and the comparison
//! looks past it. Where a line that was there already differs, the builds have answered an input differently.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clues::{Clue, Moment, style_keys};
use crate::explore::{hash, way};
use crate::input::Input;
use crate::screen::differences::{Difference, Kind, Part};
use crate::screen::echo::count_on;
use crate::screen::looks::is_line;
use crate::screen::words::{Class, letters_of, lines_of};
use crate::terminal::KeyCode;

/// More reworded lines than this, on one screen, are one change.
const MAX_SEPARATE_REWORDINGS: usize = 3;

/// In the order in which changes are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Nature {
    /// The builds are in different states from here on.
    Divergence,
    File,
    Value,
    Wording,
    Highlight,
    Signs,
    Layout,
    Colours,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Cause {
    pub name: String,
    pub nature: Nature,
    pub keys: Vec<u64>,
    /// Causes with the same one may well be one.
    pub family: u64,
    /// Stand for the texts and styles that it does away with, on which no other change's check may rely.
    pub replaced: Vec<u64>,
}

pub struct Group {
    pub cause: Cause,
    pub clues: Vec<Clue>,
}

/// Such words are data, and differ from launch to launch.
fn was_typed(moment: Moment, text: &str) -> bool {
    let typed: String = moment
        .inputs
        .iter()
        .map(|input| way::text_of(input))
        .collect();
    let text = text.trim();
    !text.is_empty() && (typed.contains(text) || letters_of(&typed).contains(text))
}

/// The first words of the first line that both sides have.
pub fn heading(moment: Moment) -> String {
    let [old, new] = moment.shots().map(|shot| {
        lines_of(shot.view())
            .into_iter()
            .map(|line| letters_of(&line.key))
            .collect::<Vec<_>>()
    });
    let shared = old
        .iter()
        .find(|line| !line.is_empty() && new.contains(line) && !was_typed(moment, line));
    shared.map_or(String::new(), |line| {
        line.split(' ').take(3).collect::<Vec<_>>().join(" ")
    })
}

/// What the latest input was, and whether its meaning depends on where it was given.
fn trigger(moment: Moment) -> (String, bool) {
    let (Some(input), Some(earlier)) = (moment.inputs.last(), moment.earlier()) else {
        return (String::new(), false);
    };
    let text = way::text_of(input);
    let is_echoed = || {
        (0..2).any(|side| {
            count_on(&moment.shots()[side].raw, &text)
                == count_on(&earlier.shots()[side].raw, &text) + 1
        })
    };
    match &**input {
        Input::Key(key, _) if key.code == KeyCode::Enter => (format!("{key:?}"), true),
        Input::Paste(_) => ("paste".into(), false),
        Input::Burst(_) => ("burst".into(), false),
        _ if text.chars().count() > 1 || (!text.trim().is_empty() && is_echoed()) => {
            ("typing".into(), true)
        }
        _ if !text.is_empty() => (text, false),
        Input::Key(key, _) => (format!("{key:?}"), false),
        Input::Mouse(action, ..) => (format!("{action:?}"), true),
        Input::Resize(_) => ("resize".into(), false),
        other => (format!("{other:?}"), false),
    }
}

/// The letters of each line before the latest input, on each side.
struct Before {
    lines: [Vec<(usize, String)>; 2],
    /// Where typed text goes.
    typing_row: Option<usize>,
}

impl Before {
    fn of(moment: Moment) -> Option<Self> {
        let shots = moment.earlier()?.shots();
        let cursor = shots[0].raw.cursor;
        Some(Self {
            lines: shots.map(|shot| {
                lines_of(shot.view())
                    .iter()
                    .map(|line| (line.row, letters_of(&line.key)))
                    .collect()
            }),
            typing_row: (cursor.visible && trigger(moment).0 == "typing").then_some(cursor.row),
        })
    }

    /// A line that has only grown or shrunk, or has other figures, is not.
    fn is_fresh(&self, side: usize, part: &Part, anchor: &str) -> bool {
        let own = letters_of(&part.line_key);
        let letters = if own.is_empty() { anchor } else { &own };
        let was_there = |(row, line): &(usize, String)| {
            let has_grown = *row == part.cells.0
                && !line.is_empty()
                && (letters.starts_with(line) || line.starts_with(letters));
            line == letters || has_grown
        };
        !letters.is_empty()
            && self.typing_row != Some(part.cells.0)
            && !self.lines[side].iter().any(was_there)
    }

    fn has_drawn_anew(&self, difference: &Difference) -> bool {
        match difference.kind {
            Kind::Title | Kind::Image => true,
            Kind::Style(style) if style.is_throughout => true,
            Kind::Cursor => false,
            _ => {
                self.is_fresh(0, &difference.old, &difference.anchor)
                    && self.is_fresh(1, &difference.new, &difference.anchor)
            }
        }
    }
}

/// A pointer, a highlight or a line has gone in one place, and come in another.
fn has_something_moved(differences: &[&Difference]) -> bool {
    let is_reverse = |one: &Difference, other: &Difference| match (one.kind, other.kind) {
        (Kind::Style(one), Kind::Style(other)) => {
            !one.is_on_blanks && !one.is_throughout && (one.old, one.new) == (other.new, other.old)
        }
        (Kind::Text(_) | Kind::Line, Kind::Text(_) | Kind::Line) => {
            !one.old.text.is_empty()
                && !one.old.text.starts_with(is_line)
                && (&one.old.text, &one.new.text) == (&other.new.text, &other.old.text)
                && one.old.cells.0 != other.old.cells.0
        }
        _ => false,
    };
    differences
        .iter()
        .any(|one| differences.iter().any(|other| is_reverse(one, other)))
}

/// Most of what the input has brought has no word in common.
fn is_another_screen(moment: Moment, before: &Before, differences: &[&Difference]) -> bool {
    let is_unlike = |difference: &&&Difference| {
        matches!(
            difference.kind,
            Kind::Line | Kind::Text(Class::Letters | Class::Figure)
        ) && difference.labels == [""; 2]
    };
    let mut unlike: Vec<_> = differences
        .iter()
        .filter(is_unlike)
        .map(|difference| difference.old.cells.0)
        .collect();
    unlike.dedup();
    let lines = lines_of(moment.shots()[0].view());
    let fresh = lines
        .iter()
        .map(|line| letters_of(&line.key))
        .filter(|line| !line.is_empty() && !before.lines[0].iter().any(|(_, old)| old == line));
    unlike.len() >= 2 && unlike.len() * 2 > fresh.count()
}

/// The new build has shown the old text earlier, or its text was typed. So that is data, and one build has the wrong item.
fn is_another_item(moment: Moment, difference: &Difference) -> bool {
    let has_shown = |side: usize, part: &Part| {
        !part.text.is_empty()
            && moment
                .all_up_to()
                .any(|earlier| count_on(&earlier.shots()[side].raw, &part.text) > 0)
    };
    let is_all_of_its_line = matches!(
        difference.kind,
        Kind::Text(Class::Letters | Class::Figure) | Kind::Line
    ) && difference.labels == [""; 2];
    let was_shown = || {
        difference.old.text.contains(char::is_alphabetic)
            && has_shown(1, &difference.old)
            && (difference.kind != Kind::Line || has_shown(0, &difference.new))
    };
    is_all_of_its_line && (was_shown() || was_typed(moment, &difference.new.text))
}

fn have_diverged(moment: Moment, clues: &[Clue]) -> bool {
    let differences: Vec<_> = clues.iter().filter_map(Clue::on_screen).collect();
    let has_answered_otherwise = |before: Before| {
        let has_new_screen = differences.iter().any(|difference| difference.is_of_text());
        let is_explained = |difference: &&Difference| {
            before.has_drawn_anew(difference) || (difference.kind == Kind::Cursor && has_new_screen)
        };
        !differences.iter().all(is_explained)
            || differences
                .iter()
                .any(|difference| is_another_item(moment, difference))
            || is_another_screen(moment, &before, &differences)
    };
    clues
        .iter()
        .any(|clue| matches!(clue, Clue::End | Clue::Step))
        || has_something_moved(&differences)
        || Before::of(moment).is_some_and(has_answered_otherwise)
}

/// Its nature, and what tells its cause from others of that nature on the same screen.
fn sort(clue: &Clue) -> (Nature, u64) {
    let Some(difference) = clue.on_screen() else {
        return (Nature::File, clue.keys()[0]);
    };
    match difference.kind {
        Kind::Line if difference.old.text.is_empty() && difference.new.text.is_empty() => {
            (Nature::Layout, 0)
        }
        Kind::Text(Class::Figure) => (Nature::Value, 0),
        Kind::Line => (Nature::Value, 1),
        Kind::Image => (Nature::Value, 2),
        Kind::Text(Class::Letters) => (Nature::Wording, difference.old.cells.0 as u64 + 1),
        Kind::Title => (Nature::Wording, 0),
        Kind::Text(Class::Sign) if difference.old.text.starts_with(is_line) => (Nature::Signs, 0),
        Kind::Text(Class::Sign) => (Nature::Signs, clue.keys()[0]),
        Kind::Spacing(..) => (Nature::Layout, 0),
        Kind::Style(style) if style.is_throughout || style.is_on_blanks => (Nature::Colours, 0),
        Kind::Style(_) => (Nature::Highlight, 0),
        Kind::Cursor => (Nature::Highlight, 1),
    }
}

fn replaced_by(clue: &Clue) -> Vec<u64> {
    match clue.on_screen() {
        Some(Difference {
            kind: Kind::Style(style),
            ..
        }) => style_keys(*style).into_iter().map(|(_, old)| old).collect(),
        Some(Difference {
            kind: Kind::Text(Class::Letters | Class::Sign),
            old,
            ..
        }) => old.text.split_whitespace().map(hash).collect(),
        _ => Vec::new(),
    }
}

fn group(nature: Nature, clues: Vec<Clue>, moment: Moment) -> Group {
    let (input, depends_on_place) = trigger(moment);
    let is_telling = |clue: &&Clue| {
        nature != Nature::Divergence
            || clue.on_screen().is_some_and(|difference| {
                difference.kind == Kind::Text(Class::Figure) && difference.labels != [""; 2]
            })
    };
    let mut keys: Vec<_> = clues
        .iter()
        .filter(is_telling)
        .flat_map(Clue::keys)
        .collect();
    keys.sort_unstable();
    keys.dedup();
    if nature == Nature::Divergence {
        let anchor = clues
            .iter()
            .find_map(Clue::on_screen)
            .filter(|first| depends_on_place && !was_typed(moment, &first.anchor))
            .map(|first| first.anchor.split(' ').take(2).collect::<Vec<_>>());
        keys.insert(0, hash((&input, anchor, matches!(clues[0], Clue::End))));
    }
    let family = match nature {
        Nature::Divergence | Nature::Value | Nature::Wording => {
            hash((nature, &input, heading(moment)))
        }
        _ => hash(nature),
    };
    let replaced = if nature > Nature::Value {
        clues.iter().flat_map(replaced_by).collect()
    } else {
        Vec::new()
    };
    Group {
        cause: Cause {
            name: format!("change-{:06x}", hash((nature, keys.first())) >> 40),
            nature,
            keys,
            family,
            replaced,
        },
        clues,
    }
}

/// `clues` are those that nothing explains yet.
pub fn groups(moment: Moment, clues: Vec<Clue>) -> Vec<Group> {
    if have_diverged(moment, &clues) {
        let is_own = |clue: &Clue| {
            clue.file().is_none()
                && !matches!(clue.on_screen(), Some(Difference { kind: Kind::Style(style), .. }) if style.is_throughout && !style.is_on_blanks)
        };
        return vec![group(
            Nature::Divergence,
            clues.into_iter().filter(is_own).collect(),
            moment,
        )];
    }
    let reworded_rows: Vec<_> = clues
        .iter()
        .map(sort)
        .filter(|(nature, _)| *nature == Nature::Wording)
        .map(|(_, row)| row)
        .collect();
    let are_many =
        reworded_rows.chunk_by(|one, other| one == other).count() > MAX_SEPARATE_REWORDINGS;
    let has_highlight = clues
        .iter()
        .any(|clue| sort(clue) == (Nature::Highlight, 0));
    let mut sorted: BTreeMap<(Nature, u64), Vec<Clue>> = BTreeMap::new();
    for clue in clues {
        let row = clue
            .on_screen()
            .map(|difference| difference.old.cells.0 as u64 + 1);
        let is_loose_sign = clue.on_screen().is_some_and(|difference| {
            difference.old.text.is_empty() || difference.new.text.is_empty()
        });
        let mut place = match sort(&clue) {
            (Nature::Signs, _)
                if is_loose_sign && row.is_some_and(|row| reworded_rows.contains(&row)) =>
            {
                (Nature::Wording, row.unwrap_or_default())
            }
            // A new theme seldom maps its colours one to one.
            (Nature::Colours, _) if has_highlight => (Nature::Highlight, 0),
            place => place,
        };
        // One new word in several lines has one cause.
        let twin = sorted
            .iter()
            .find(|(_, others)| others.iter().any(|other| other.keys() == clue.keys()));
        place = twin.map_or(place, |(known, _)| *known);
        sorted
            .entry(if are_many && place.0 == Nature::Wording {
                (place.0, 0)
            } else {
                place
            })
            .or_default()
            .push(clue);
    }
    sorted
        .into_iter()
        .map(|((nature, _), clues)| group(nature, clues, moment))
        .collect()
}
