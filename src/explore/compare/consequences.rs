//! Differences that only follow from earlier ones, and so are no changes of their own. No I/O.

use super::clues::{Clue, Moment};
use crate::input::Input;
use crate::screen::differences::{Difference, Kind};
use crate::terminal::{Row, Size};

/// A longer word has pushed the end of this one out of its row.
pub fn is_cut_by_a_look(clue: &Clue, passed: &[Clue]) -> bool {
    clue.on_screen()
        .is_some_and(|Difference { kind, old, new, .. }| {
            let is_beside = |look: &Difference| {
                look.is_of_text()
                    && look.old.cells.0 == old.cells.0
                    && look.old.cells.1.len() != look.new.cells.1.len()
            };
            let is_cut = old.text.starts_with(&new.text) || new.text.starts_with(&old.text);
            let is_at_the_end =
                old.trail.is_empty() && old.line.chars().count() == new.line.chars().count();
            matches!(kind, Kind::Text(_))
                && is_cut
                && is_at_the_end
                && passed.iter().filter_map(Clue::on_screen).any(is_beside)
        })
}

/// Both builds have drawn the same over a part of an earlier difference, as a dialog does over a new title.
pub fn is_left_of_an_earlier_one(clue: &Clue, moment: Moment) -> bool {
    let (Some(difference), Some(earlier)) = (clue.on_screen(), moment.earlier()) else {
        return false;
    };
    let (row, new_row) = (difference.old.cells.0, difference.new.cells.0);
    let [Some(old), Some(new)] = moment.shots().map(|shot| shot.view().rows.get(row)) else {
        return false;
    };
    let cols: Vec<_> = (0..old.len().max(new.len()))
        .filter(|col| old.cell(*col).0 != new.cell(*col).0)
        .collect();
    let has_the_same = |(old_before, new_before): (&Row, &Row)| {
        let is_kept = |now: &Row, before: &Row| {
            cols.iter()
                .all(|col| now.cell(*col).0 == before.cell(*col).0)
        };
        is_kept(old, old_before) && is_kept(new, new_before)
    };
    let [old_rows, new_rows] = earlier.shots().map(|shot| &shot.view().rows);
    matches!(
        difference.kind,
        Kind::Text(_) | Kind::Line | Kind::Spacing(..)
    ) && row == new_row
        && !cols.is_empty()
        && old_rows.iter().zip(new_rows).any(has_the_same)
}

/// Text of another length is cut and wrapped in other places, and puts other things under a click.
pub fn may_be_laid_out_otherwise(moment: Moment, usual: Size) -> bool {
    let Some(earlier) = moment.earlier() else {
        return false;
    };
    let is_resized = |moment: Moment| moment.shots()[1].raw.size != usual;
    let is_click = matches!(*moment.inputs[earlier.inputs.len()], Input::Mouse(..));
    let acts_on_shifted_text =
        || (is_click || wraps_elsewhere(moment, earlier)) && has_shifted_text(earlier);
    let resizes_shifted_text =
        || (is_resized(moment) || is_resized(earlier)) && earlier.all_up_to().any(has_shifted_text);
    // What a resize has scrolled off or cut does not all come back with the usual size.
    let has_resized_a_path =
        || moment.all_up_to().any(is_resized) && moment.all_up_to().any(Moment::shows_an_own_path);
    acts_on_shifted_text()
        || resizes_shifted_text()
        || has_resized_a_path()
        || moment.has_scrolled_an_own_path()
        || moment.has_drawn_over_a_wrapped_path()
}

fn has_shifted_text(moment: Moment) -> bool {
    let shifts = |difference: &Difference| {
        difference.is_of_text()
            && (difference.old.cells != difference.new.cells || difference.kind == Kind::Line)
    };
    moment
        .clues()
        .iter()
        .filter_map(Clue::on_screen)
        .any(shifts)
}

/// The cursors were in different columns, and a row has been filled since.
fn wraps_elsewhere(moment: Moment, earlier: Moment) -> bool {
    let [old, new] = earlier.shots().map(|shot| shot.raw.cursor.col);
    let mut sides = moment.shots().into_iter().zip(earlier.shots());
    old != new && sides.any(|(now, earlier)| now.has_filled_a_row_since(earlier))
}
