//! Telling what moves by itself, such as a spinner or a timer, by watching the screen while no key is pressed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::run::waits::Moment;
use crate::screen::Position;
use crate::terminal::{Cursor, Row, Style};

/// A cell whose changes lie this far apart, with no key in between, moves by itself. A redraw in stages is quicker.
const SPREAD: Duration = Duration::from_millis(300);

/// What a key could change.
#[derive(Clone, PartialEq)]
pub struct Picture {
    pub rows: Vec<Row>,
    /// Only a visible one.
    pub cursor: Option<Cursor>,
}

/// A picture without what moves by itself.
#[derive(Clone, PartialEq)]
pub struct SteadyPart {
    rows: Vec<Vec<(String, Style)>>,
    cursor: Option<Cursor>,
}

impl SteadyPart {
    /// As if every number were the same.
    pub fn without_figures(mut self) -> Self {
        for row in &mut self.rows {
            row.retain(|(text, _)| !text.starts_with(char::is_numeric));
        }
        self
    }
}

pub struct Motion {
    latest: Picture,
    first_changed_at: HashMap<Position, Moment>,
    restless: HashSet<Position>,
}

impl Motion {
    pub fn new(picture: Picture) -> Self {
        Self {
            latest: picture,
            first_changed_at: HashMap::new(),
            restless: HashSet::new(),
        }
    }

    pub fn note_key(&mut self) {
        self.first_changed_at.clear();
    }

    pub fn latest(&self) -> &Picture {
        &self.latest
    }

    pub fn watch(&mut self, picture: Picture, now: Moment) {
        for (index, (old, new)) in self
            .latest
            .rows
            .iter()
            .zip(&picture.rows)
            .enumerate()
            .filter(|(_, (old, new))| old != new)
        {
            for col in (0..old.len().max(new.len())).filter(|&col| old.cell(col) != new.cell(col)) {
                let first = *self.first_changed_at.entry((index, col)).or_insert(now);
                if now >= first + SPREAD {
                    self.restless.insert((index, col));
                }
            }
        }
        self.latest = picture;
    }

    /// A whole word is left out, since a timer's other digits will move too. So are the gaps in its row, which shift.
    pub fn steady_part(&self, picture: &Picture) -> SteadyPart {
        let restless_rows: HashSet<_> = self.restless.iter().map(|(row, _)| *row).collect();
        let steady_cells = |(index, row): (usize, &Row)| {
            let cells: Vec<_> = row.cells().enumerate().collect();
            let owned = |(_, (text, style)): &(usize, (&str, Style))| (text.to_string(), *style);
            if !restless_rows.contains(&index) {
                return cells.iter().map(owned).collect();
            }
            let touches = |col: usize| {
                (col.saturating_sub(1)..=col + 1).any(|near| self.restless.contains(&(index, near)))
            };
            let words = cells.split(|(_, (text, _))| *text == " ");
            words
                .filter(|word| !word.iter().any(|(col, _)| touches(*col)))
                .flatten()
                .map(owned)
                .collect()
        };
        SteadyPart {
            rows: picture.rows.iter().enumerate().map(steady_cells).collect(),
            cursor: picture
                .cursor
                .filter(|cursor| !restless_rows.contains(&cursor.row)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(text: &str) -> Picture {
        let mut row = Row::default();
        text.chars()
            .for_each(|character| row.push(&character.to_string(), Style::default()));
        Picture {
            rows: vec![row],
            cursor: None,
        }
    }

    /// Whether two screens differ, after watching others that came this many milliseconds apart.
    fn differ_after(watched: &[&str], apart_ms: u64, first: &str, second: &str) -> bool {
        let mut motion = Motion::new(picture(watched[0]));
        for (count, text) in (0..).zip(watched) {
            motion.watch(
                picture(text),
                Moment::START + Duration::from_millis(count * apart_ms),
            );
        }
        motion.steady_part(&picture(first)) != motion.steady_part(&picture(second))
    }

    #[test]
    fn a_spinner_of_any_shape_is_left_out_but_not_the_text_beside_it() {
        let spinning = ["| one", "/ one", "- one", "◐ one", "| one"];
        assert!(!differ_after(&spinning, 100, "| one", "◒ one"));
        assert!(differ_after(&spinning, 100, "| one", "| two"));
    }

    #[test]
    fn a_counter_is_left_out_whole_also_when_it_grows() {
        assert!(!differ_after(
            &["up 7s ok", "up 8s ok", "up 9s ok"],
            1_000,
            "up 9s ok",
            "up 10s ok"
        ));
    }

    #[test]
    fn a_redraw_in_quick_stages_is_no_motion() {
        assert!(differ_after(&["a", "b", "c", "d"], 20, "d", "e"));
    }
}
