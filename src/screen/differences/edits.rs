//! The words that differ between two lines. Signs, figures and letters are kept apart, so that a new pointer hides no
//! wrong number beside it.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::{Difference, Kind, Part};
use crate::screen::looks::is_border;
use crate::screen::words::{Class, Line, Word};

const CONTEXT_WORDS: usize = 3;
/// Above this, two lines are one edit.
const MAX_WORDS: usize = 600;

/// Some of the old side, and some of the new.
type Both = (Range<usize>, Range<usize>);

/// Cuts a stretch of replaced words where their class changes.
fn split(old: &[Word], new: &[Word], (mut gone, mut come): Both) -> Vec<Both> {
    let is_in_step = gone.len() == come.len()
        && gone
            .clone()
            .zip(come.clone())
            .all(|(ours, theirs)| old[ours].class == new[theirs].class);
    if is_in_step {
        return gone
            .zip(come)
            .map(|(ours, theirs)| (ours..ours + 1, theirs..theirs + 1))
            .collect();
    }
    let mut parts = Vec::new();
    for class in [Class::Sign, Class::Figure] {
        let leading = |words: &[Word]| words.iter().take_while(|word| word.class == class).count();
        let trailing = |words: &[Word]| {
            words
                .iter()
                .rev()
                .take_while(|word| word.class == class)
                .count()
        };
        let starts = (
            gone.start + leading(&old[gone.clone()]),
            come.start + leading(&new[come.clone()]),
        );
        parts.push((gone.start..starts.0, come.start..starts.1));
        (gone.start, come.start) = starts;
        let ends = (
            gone.end - trailing(&old[gone.clone()]),
            come.end - trailing(&new[come.clone()]),
        );
        parts.push((ends.0..gone.end, ends.1..come.end));
        (gone.end, come.end) = ends;
    }
    parts.push((gone, come));
    parts.retain(|(gone, come)| !gone.is_empty() || !come.is_empty());
    parts
}

struct Side<'a> {
    line: &'a Line<'a>,
    words: Vec<Word>,
    is_shared: Vec<bool>,
}

impl Side<'_> {
    fn part(&self, edited: Range<usize>) -> Part {
        let words = &self.words;
        let cells = match &words[edited.clone()] {
            [] => words[..edited.start]
                .last()
                .map_or(0..0, |last| last.cells.end..last.cells.end),
            all => all[0].cells.start..all[all.len() - 1].cells.end,
        };
        // A figure may be a clock that has only happened to agree.
        let is_context = |index: &usize| {
            self.is_shared[*index]
                && words[*index].class != Class::Figure
                && !words[*index].text.starts_with(is_border)
        };
        let first = (0..edited.start)
            .rev()
            .take(CONTEXT_WORDS)
            .take_while(is_context)
            .last();
        let last = (edited.end..words.len())
            .take(CONTEXT_WORDS)
            .take_while(is_context)
            .last();
        Part {
            lead: first.map_or(String::new(), |first| {
                self.line.text_in(words[first].cells.start..cells.start)
            }),
            trail: last.map_or(String::new(), |last| {
                self.line.text_in(cells.end..words[last].cells.end)
            }),
            ..Part::of(self.line, cells)
        }
    }

    fn label(&self, mut indexes: impl Iterator<Item = usize>) -> String {
        let found = indexes
            .find(|index| self.is_shared[*index] && self.words[*index].class == Class::Letters);
        found.map_or(String::new(), |index| self.words[index].text.clone())
    }
}

/// Also gives the cells of each word that both lines have.
pub fn between(old: &Line, new: &Line, anchor: &str) -> (Vec<Difference>, Vec<Both>) {
    let [mut ours, mut theirs] = [old, new].map(|line| {
        let words = line.words();
        Side {
            line,
            is_shared: vec![false; words.len()],
            words,
        }
    });
    let [old_texts, new_texts] = [&ours, &theirs].map(|side| {
        side.words
            .iter()
            .map(|word| word.text.clone())
            .collect::<Vec<_>>()
    });
    let algorithm = if old_texts.len() > MAX_WORDS {
        Algorithm::Patience
    } else {
        Algorithm::Myers
    };
    let (mut edits, mut same) = (Vec::new(), Vec::new());
    for operation in similar::capture_diff_slices(algorithm, &old_texts, &new_texts) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            edits.extend(split(&ours.words, &theirs.words, (gone, come)));
            continue;
        }
        for (old_index, new_index) in gone.zip(come) {
            (ours.is_shared[old_index], theirs.is_shared[new_index]) = (true, true);
            same.push((
                ours.words[old_index].cells.clone(),
                theirs.words[new_index].cells.clone(),
            ));
        }
    }
    let difference = |(gone, come): Both| {
        let has = |class| {
            ours.words[gone.clone()]
                .iter()
                .chain(&theirs.words[come.clone()])
                .any(|word| word.class == class)
        };
        let class = [Class::Figure, Class::Letters]
            .into_iter()
            .find(|class| has(*class))
            .unwrap_or(Class::Sign);
        Difference {
            labels: [
                ours.label((0..gone.start).rev()),
                ours.label(gone.end..ours.words.len()),
            ],
            ..Difference::new(
                Kind::Text(class),
                ours.part(gone),
                theirs.part(come),
                anchor,
            )
        }
    };
    (edits.into_iter().map(difference).collect(), same)
}
