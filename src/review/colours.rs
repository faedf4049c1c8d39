//! Changes of nothing but colours. A new theme is one item, and a highlight that has gone wrong is another.

use std::collections::BTreeMap;

use super::items::{Item, Review};

/// As `fg=red`, the old and the new.
pub type Recolouring = (String, String);

/// `None` unless the two styles, as a baseline writes them, differ in their colours alone.
pub fn between(old: &str, new: &str) -> Option<Vec<Recolouring>> {
    let is_colour = |word: &str| word.starts_with("fg=") || word.starts_with("bg=");
    let [old_rest, new_rest] = [old, new].map(|style| {
        style
            .split(' ')
            .filter(|word| !is_colour(word) && *word != "plain")
            .collect::<Vec<_>>()
    });
    let of_layer = |layer: &str| {
        let [old, new] = [old, new].map(|style| {
            style
                .split(' ')
                .find(|word| word.starts_with(layer))
                .map_or(format!("{layer}default"), String::from)
        });
        (old != new).then_some((old, new))
    };
    let found: Vec<_> = ["fg=", "bg="].into_iter().filter_map(of_layer).collect();
    (old_rest == new_rest && !found.is_empty()).then_some(found)
}

impl Review {
    /// A recolouring that only changed words have is a part of their change.
    fn give_colours_to_their_words(&mut self) {
        let has_own_edit = |item: &&Item| item.edits.iter().any(|edit| edit.follows.is_none());
        let own = self.items.iter().filter(has_own_edit);
        let seen_alone: Vec<_> = own.flat_map(|item| item.colours.clone()).collect();
        let is_following =
            |item: &mut Item| item.colours.iter().any(|pair| !seen_alone.contains(pair));
        let following: Vec<_> = self.items.extract_if(.., is_following).collect();
        for edit in following.into_iter().flat_map(|item| item.edits) {
            if let Some(words) = edit.follows.clone() {
                self.add(words, edit);
            }
        }
    }

    /// Items belong together if they share a recolouring, and each of theirs is what mostly becomes of that colour.
    pub(super) fn join_themes(&mut self) {
        self.give_colours_to_their_words();
        let mut counts: BTreeMap<Recolouring, usize> = BTreeMap::new();
        for item in &self.items {
            item.colours
                .iter()
                .for_each(|pair| *counts.entry(pair.clone()).or_default() += item.edits.len());
        }
        let is_the_rule = |pair: &Recolouring| {
            let is_rival =
                |other: &Recolouring| other != pair && (other.0 == pair.0 || other.1 == pair.1);
            counts
                .iter()
                .all(|(other, count)| !is_rival(other) || *count < counts[pair])
        };
        let is_of_a_theme =
            |item: &Item| !item.colours.is_empty() && item.colours.iter().all(is_the_rule);
        let mut joined: Vec<Item> = Vec::new();
        for mut item in std::mem::take(&mut self.items) {
            if is_of_a_theme(&item) {
                while let Some(at) = joined.iter().position(|other| {
                    is_of_a_theme(other)
                        && other.colours.iter().any(|pair| item.colours.contains(pair))
                }) {
                    let other = joined.remove(at);
                    item.edits.splice(..0, other.edits);
                    item.colours.extend(other.colours);
                }
                item.colours.sort();
                item.colours.dedup();
            }
            joined.push(item);
        }
        self.items = joined;
    }
}

#[test]
fn a_lost_attribute_is_no_recolouring() {
    assert_eq!(
        between("fg=red bold", "fg=blue bold"),
        Some(vec![("fg=red".into(), "fg=blue".into())])
    );
    assert_eq!(
        between("bg=red", "plain"),
        Some(vec![("bg=red".into(), "bg=default".into())])
    );
    assert_eq!(between("fg=red bold", "fg=blue"), None);
}
