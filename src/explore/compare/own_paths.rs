//! What differs only because the two builds lie at paths of different lengths. No I/O.

use super::clues::Moment;
use super::shot::Shot;
use crate::screen::differences::{Difference, Kind, Part};
use crate::screen::echo::count_on;

/// A shorter word may be the program's own name.
const SHORTEST_END_OF_A_PATH: usize = 16;

impl Moment<'_> {
    pub fn shows_an_own_path(self) -> bool {
        self.own_paths.iter().any(|(_, label)| {
            self.shots()
                .iter()
                .any(|shot| count_on(shot.view(), label) > 0)
        })
    }

    fn wraps_an_own_path(self) -> bool {
        let shots = self.shots();
        self.shows_an_own_path() && shots.iter().any(|shot| shot.has_wrapped_what_is_hidden())
    }

    /// Below a path that wraps in other places, the builds' rows are out of step. They stay comparable only while
    /// both add to what they have printed.
    pub fn has_drawn_over_a_wrapped_path(self) -> bool {
        let since = || {
            self.all_up_to()
                .skip_while(|moment| !moment.wraps_an_own_path())
        };
        since().zip(since().skip(1)).any(|(earlier, later)| {
            let mut sides = later.shots().into_iter().zip(earlier.shots());
            !sides.all(|(later, earlier)| later.only_adds_to(earlier))
        })
    }

    /// A path that wraps in other places makes one build scroll sooner, and leaves its end in the top row.
    pub fn has_scrolled_an_own_path(self) -> bool {
        let starts_with_its_end = |shot: &&Shot| {
            let top = shot.raw.rows[0].text();
            let word = top.split(' ').next().unwrap_or(top);
            let is_its_end = |own: &str| own.contains('/') && own != word && own.ends_with(word);
            word.len() >= SHORTEST_END_OF_A_PATH
                && self.own_paths.iter().any(|(own, _)| is_its_end(own))
        };
        self.shots().iter().any(|shot| shot.may_have_scrolled())
            && (self.all_up_to().any(Self::wraps_an_own_path)
                || self.shots().iter().any(starts_with_its_end))
    }

    /// No mask finds a path that has been cut short, and one build's may fit where the other's does not.
    pub fn is_in_an_own_path(self, difference: &Difference) -> bool {
        let is_cut = |part| {
            paths_with(part)
                .any(|path| self.own_paths.iter().any(|(own, _)| is_cut_from(own, path)))
        };
        let is_whole = |part| {
            paths_with(part)
                .any(|path| self.own_paths.iter().any(|(_, label)| path.contains(label)))
        };
        let (old, new) = (&difference.old, &difference.new);
        matches!(difference.kind, Kind::Text(_))
            && ((is_cut(old) && (is_cut(new) || is_whole(new))) || (is_whole(old) && is_cut(new)))
    }
}

fn paths_with(part: &Part) -> impl Iterator<Item = &str> {
    let words = part.line.split(|character: char| {
        character.is_whitespace() || !character.is_ascii() || "\"'()[]".contains(character)
    });
    words
        .filter(|word| word.contains('/') && word.contains(&part.text))
        .map(|word| word.trim_matches('.'))
}

/// It is a piece of `own`, starts with its end, or has its last two names after shortened ones.
fn is_cut_from(own: &str, path: &str) -> bool {
    let starts_with_its_end =
        (3..path.len()).any(|end| path[end..].starts_with('/') && own.ends_with(&path[..end]));
    let last_two_names = own
        .rmatch_indices('/')
        .nth(1)
        .map(|(start, _)| &own[start..]);
    own.contains(path)
        || starts_with_its_end
        || last_two_names.is_some_and(|names| path.contains(names))
}

#[test]
fn a_path_is_known_with_any_part_cut_off_or_shortened() {
    let own = "/home/ada/work/shop-main";
    for path in [
        "/home/ada/wo",
        "rk/shop-main/data",
        "/h/a/work/shop-main/data",
    ] {
        assert!(is_cut_from(own, path), "{path}");
    }
    assert!(!is_cut_from(own, "/home/ada/notes"));
}
