//! What a search has been told or has found out about a program's keys.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::Move;
use crate::explore::screens::{Segment, bindings, hints};
use crate::input::{self, Input};
use crate::terminal::Key;
use crate::text::compiled;

const MAX_MOVES: usize = 400;
/// The user's keys are drawn this many times as often as those of a help page.
const FAVOUR: usize = 4;

#[derive(Default)]
pub struct Repertoire {
    /// From help pages, and from the user.
    pub bindings: Vec<Move>,
    /// Those that open a field whose text becomes an item, as far as is known or can be guessed.
    pub openers: Vec<Move>,
    /// By the name of each key that a screen has named, whether it has had an effect.
    pub hinted: BTreeMap<String, bool>,
}

fn pressed(keys: &[Key]) -> Move {
    keys.iter().map(|key| Input::Key(*key, 1)).collect()
}

fn add_once(list: &mut Vec<Move>, made: &[Input]) {
    if list.len() < MAX_MOVES && !list.iter().any(|known| known == made) {
        list.push(made.into());
    }
}

impl Repertoire {
    pub fn new<'a>(favoured: impl Iterator<Item = &'a Vec<Key>>) -> Self {
        let favoured: Vec<_> = favoured.map(|keys| pressed(keys)).collect();
        let bindings = std::iter::repeat_n(favoured, FAVOUR).flatten().collect();
        Self {
            bindings,
            ..Self::default()
        }
    }

    pub fn read(&mut self, segments: &[Segment]) {
        static ADDS: LazyLock<Regex> =
            LazyLock::new(|| compiled(r"(?i)^\W*(add|new|create|insert|append)\b"));
        let mut named = Vec::new();
        for binding in bindings::on(segments) {
            let made = pressed(&binding.keys);
            add_once(&mut self.bindings, &made);
            if ADDS.is_match(&binding.purpose) {
                add_once(&mut self.openers, &made);
            }
            named.push(made);
        }
        named.extend(
            segments
                .iter()
                .filter(|segment| segment.phrase.is_some())
                .flat_map(|segment| hints::sure_keys_in(&segment.text))
                .map(|key| pressed(&[key])),
        );
        for made in named
            .iter()
            .take(MAX_MOVES.saturating_sub(self.hinted.len()))
        {
            self.hinted.entry(input::print(made)).or_default();
        }
    }

    /// Takes what was sent of a move, since an avoided key is left out.
    pub fn note_effect(&mut self, sent: &[Rc<Input>]) {
        for (index, last) in sent.iter().enumerate().take(2) {
            if let Input::Key(key, _) = **last {
                let once = Input::Key(key, 1);
                let sequence = sent[..index].iter().map(Rc::as_ref).chain([&once]);
                self.hinted
                    .entry(input::print(sequence))
                    .and_modify(|has_had_effect| *has_had_effect = true);
            }
        }
    }

    pub fn note_opener(&mut self, made: &[Input]) {
        if matches!(
            made,
            [Input::Key(_, 1)] | [Input::Key(_, 1), Input::Key(_, 1)] | [Input::Mouse(..)]
        ) {
            add_once(&mut self.openers, made);
        }
    }
}
