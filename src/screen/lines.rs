//! Which lines of one text have taken the place of which lines of another.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

const EFFORT: Duration = Duration::from_millis(500);
const MIN_LIKENESS: f64 = 0.3;
const LONGEST_COMPARED_LINE: usize = 2_000;
const LOOK_AHEAD: usize = 4;

/// Some old lines, and the new ones in their place. Either may be none.
pub type Change = (Range<usize>, Range<usize>);

/// Lines that resemble each other are changes of their own, and what lies between them is one.
fn split((old, new): Change, is_alike: impl Fn(usize, usize) -> bool) -> Vec<Change> {
    let (mut parts, mut old_start, mut new_start) = (Vec::new(), old.start, new.start);
    let look_ahead = if old.len() == new.len() {
        0
    } else {
        LOOK_AHEAD
    };
    for line in old.clone() {
        let in_step = new_start + (line - old_start);
        let mut candidates = [in_step]
            .into_iter()
            .chain(new_start..new_start + look_ahead);
        if let Some(partner) =
            candidates.find(|other| new.contains(other) && is_alike(line, *other))
        {
            parts.extend([
                (old_start..line, new_start..partner),
                (line..line + 1, partner..partner + 1),
            ]);
            (old_start, new_start) = (line + 1, partner + 1);
        }
    }
    parts.push((old_start..old.end, new_start..new.end));
    parts.retain(|(old, new)| !old.is_empty() || !new.is_empty());
    parts
}

pub fn changes(old: &[&str], new: &[&str]) -> Vec<Change> {
    let is_alike = |ours: usize, theirs: usize| {
        old[ours].len() < LONGEST_COMPARED_LINE
            && strsim::normalized_levenshtein(old[ours].trim(), new[theirs].trim()) >= MIN_LIKENESS
    };
    let diff = TextDiff::configure().timeout(EFFORT).diff_slices(old, new);
    let differing = diff
        .ops()
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal);
    differing
        .flat_map(|operation| split((operation.old_range(), operation.new_range()), is_alike))
        .collect()
}

/// The indexes of each old line and of the new one that it has become.
pub fn pairs(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    changes(old, new)
        .into_iter()
        .flat_map(|(gone, come)| gone.zip(come))
        .collect()
}
