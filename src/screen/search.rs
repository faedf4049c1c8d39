//! Finding text and patterns in a frame.

use std::borrow::Cow;
use std::cell::OnceCell;

use regex::Regex;

use super::{Window, composed};
use crate::spec::{Area, Fit, Pattern, Search, StyleMatcher};
use crate::terminal::{Attributes, Frame, Style};

/// An index into a frame's rows, and a column from 0.
pub type Position = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Character(char),
    /// The end of a row that an automatic wrap left.
    Wrap,
    /// The end of a line, after this many blank cells.
    End(usize),
}

/// A window in reading order. Each unit has the cell that it came from.
pub(super) struct Stream {
    /// The text that patterns see, and the cell at each of its characters' byte offsets. Made when first needed.
    for_regex: OnceCell<(String, Vec<(usize, Position)>)>,
    units: Vec<Unit>,
    positions: Vec<Position>,
}

impl Stream {
    pub(super) fn new(frame: &Frame, window: &Window) -> Self {
        let room = frame.rows[window.rows.clone()]
            .iter()
            .map(|row| row.len().min(window.cols.len()) + 1)
            .sum();
        let mut stream = Self {
            for_regex: OnceCell::new(),
            units: Vec::with_capacity(room),
            positions: Vec::with_capacity(room),
        };
        let mut push = |unit, position| {
            stream.units.push(unit);
            stream.positions.push(position);
        };
        for index in window.rows.clone() {
            let row = &frame.rows[index];
            let mut cols = window.used_cols(frame, index);
            let continues = window.continues(frame, index);
            if !continues {
                cols.end = cols
                    .clone()
                    .rfind(|&col| row.cell(col).0 != " ")
                    .map_or(cols.start, |last| last + 1);
            }
            for col in cols.clone() {
                let text = row.cell(col).0;
                if let [ascii] = text.as_bytes() {
                    push(Unit::Character(char::from(*ascii)), (index, col));
                    continue;
                }
                for character in composed(text).chars() {
                    push(Unit::Character(character), (index, col));
                }
            }
            push(
                if continues {
                    Unit::Wrap
                } else {
                    Unit::End(window.cols.end - cols.end)
                },
                (index, cols.end),
            );
        }
        stream
    }

    /// The characters and their cells, on unwrapped lines that a line feed joins.
    pub(super) fn characters(&self) -> (Vec<char>, Vec<Position>) {
        let character = |(unit, position): (&Unit, &Position)| match unit {
            Unit::Character(character) => Some((*character, *position)),
            Unit::End(_) => Some(('\n', *position)),
            Unit::Wrap => None,
        };
        self.units
            .iter()
            .zip(&self.positions)
            .take(self.units.len().saturating_sub(1))
            .filter_map(character)
            .unzip()
    }

    /// Matches `needle` from unit `start`, adding its cells to `cells`. Gives the unit after the match.
    fn match_at(&self, start: usize, needle: &[char], cells: &mut Vec<Position>) -> Option<usize> {
        let (mut at, mut blanks_used) = (start, 0);
        for &wanted in needle {
            if wanted == '\n' {
                at += self.units[at..]
                    .iter()
                    .take_while(|unit| **unit == Unit::Character(' '))
                    .count();
                // The last row's end joins it to nothing.
                if matches!(self.units.get(at)?, Unit::Character(_)) || at + 1 == self.units.len() {
                    return None;
                }
                (at, blanks_used) = (at + 1, 0);
                continue;
            }
            at += usize::from(self.units.get(at) == Some(&Unit::Wrap));
            let (row, col) = *self.positions.get(at)?;
            match self.units[at] {
                Unit::Character(character) if character == wanted => {
                    cells.push((row, col));
                    at += 1;
                }
                Unit::End(blanks) if wanted == ' ' && blanks_used < blanks => {
                    cells.push((row, col + blanks_used));
                    blanks_used += 1;
                }
                _ => return None,
            }
        }
        Some(at)
    }

    fn find_text(&self, text: &str, found: &mut dyn FnMut(Vec<Position>) -> Verdict) {
        let needle: Vec<char> = composed(text).chars().collect();
        let (mut start, mut cells) = (0, Vec::new());
        let first = needle.first().filter(|first| **first != '\n');
        while start < self.units.len() {
            if let (Unit::Character(character), Some(first)) = (self.units[start], first)
                && character != *first
            {
                start += 1;
                continue;
            }
            cells.clear();
            start = match self
                .match_at(start, &needle, &mut cells)
                .map(|end| (end, found(cells.clone())))
            {
                Some((_, Verdict::Enough)) => return,
                Some((end, Verdict::Taken)) => end.max(start + 1),
                _ => start + 1,
            };
        }
    }

    /// Patterns see unwrapped lines without their trailing blanks.
    fn find_regex(&self, regex: &Regex, found: &mut dyn FnMut(Vec<Position>) -> Verdict) {
        let (text, cell_at_byte) = self.for_regex.get_or_init(|| {
            let (characters, cells) = self.characters();
            let text: String = characters.into_iter().collect();
            let drawn = text
                .char_indices()
                .zip(cells)
                .filter(|((_, character), _)| *character != '\n');
            let cell_at_byte = drawn.map(|((at, _), cell)| (at, cell)).collect();
            (text, cell_at_byte)
        });
        for matched in regex.find_iter(text) {
            let [first, end] = [matched.start(), matched.end()]
                .map(|byte| cell_at_byte.partition_point(|(at, _)| *at < byte));
            if found(
                cell_at_byte[first..end]
                    .iter()
                    .map(|(_, position)| *position)
                    .collect(),
            ) == Verdict::Enough
            {
                return;
            }
        }
    }
}

#[derive(PartialEq)]
enum Verdict {
    Refused,
    Taken,
    Enough,
}

fn has_style(wanted: &StyleMatcher, style: Style) -> bool {
    wanted.fg.is_none_or(|fg| fg == style.fg)
        && wanted.bg.is_none_or(|bg| bg == style.bg)
        && wanted
            .underline_color
            .is_none_or(|color| color == style.underline_color)
        && style.attributes.contains(wanted.with)
        && !style.attributes.intersects(wanted.without)
}

/// A space between words is checked only for the styles that are visible on it.
fn space_has_style(wanted: &StyleMatcher, style: Style) -> bool {
    if style.attributes.intersects(Attributes::VISIBLE_ON_SPACE) {
        return has_style(wanted, style);
    }
    wanted.bg.is_none_or(|bg| bg == style.bg)
        && !wanted.with.intersects(Attributes::VISIBLE_ON_SPACE)
}

pub(super) fn cells_have_style(
    frame: &Frame,
    positions: &[Position],
    wanted: &StyleMatcher,
) -> bool {
    if *wanted == StyleMatcher::default() {
        return true;
    }
    let cells = || {
        positions
            .iter()
            .map(|&(row, col)| frame.rows[row].cell(col))
    };
    let has_letters = cells().any(|(text, _)| text != " ");
    let is_linked = |style| {
        wanted
            .link
            .as_deref()
            .is_none_or(|address| frame.address(style) == Some(address))
    };
    !positions.is_empty()
        && cells().all(|(text, style)| is_linked(style) || (has_letters && text == " "))
        && cells().all(|(text, style)| {
            if has_letters && text == " " {
                space_has_style(wanted, style)
            } else {
                has_style(wanted, style)
            }
        })
}

fn collect(
    stream: &Stream,
    pattern: &Pattern,
    limit: usize,
    accept: impl Fn(&[Position]) -> bool,
) -> Vec<Vec<Position>> {
    let mut matches = Vec::new();
    let mut found = |cells: Vec<Position>| {
        if !accept(&cells) {
            return Verdict::Refused;
        }
        matches.push(cells);
        if matches.len() < limit {
            Verdict::Taken
        } else {
            Verdict::Enough
        }
    };
    match pattern {
        _ if stream.units.is_empty() => {}
        Pattern::Text(text) if text.is_empty() => {}
        Pattern::Text(text) => stream.find_text(text, &mut found),
        Pattern::Regex(regex) => stream.find_regex(regex.compiled(), &mut found),
    }
    matches
}

/// The cells of each match, up to `limit` matches. Matches do not overlap. `search.count` plays no part.
pub fn find(frame: &Frame, search: &Search, limit: usize) -> Vec<Vec<Position>> {
    find_in(frame, &Window::new(frame, &search.area), search, limit)
}

pub(super) fn find_in(
    frame: &Frame,
    window: &Window,
    search: &Search,
    limit: usize,
) -> Vec<Vec<Position>> {
    let sees_concealed = search.style.with.contains(Attributes::CONCEAL);
    let frame = if sees_concealed {
        frame.revealed()
    } else {
        Cow::Borrowed(frame)
    };
    collect(
        &Stream::new(&frame, window),
        &search.pattern,
        limit,
        |cells| cells_have_style(&frame, cells, &search.style),
    )
}

/// The cells of a row of the window, without the blanks at its ends.
fn drawn_part(frame: &Frame, window: &Window, row: usize) -> Vec<Position> {
    let is_drawn = |col: &usize| frame.rows[row].cell(*col).0 != " ";
    let (first, last) = (
        window.cols.clone().find(is_drawn),
        window.cols.clone().rfind(is_drawn),
    );
    first.zip(last).map_or_else(Vec::new, |(first, last)| {
        (first..=last).map(|col| (row, col)).collect()
    })
}

fn equals_line(frame: &Frame, cells: &[Position], line: &Search) -> bool {
    let sees_concealed = line.style.with.contains(Attributes::CONCEAL);
    let frame = if sees_concealed {
        frame.revealed()
    } else {
        Cow::Borrowed(frame)
    };
    let text: String = cells
        .iter()
        .map(|&(row, col)| frame.rows[row].cell(col).0)
        .collect();
    let has_same_text = match &line.pattern {
        Pattern::Text(wanted) => composed(&text) == composed(wanted.trim_matches(' ')),
        Pattern::Regex(regex) => regex.matches_all_of(&composed(&text)),
    };
    has_same_text && cells_have_style(&frame, cells, &line.style)
}

pub(super) fn has_lines(frame: &Frame, lines: &[Search], area: &Area, fit: Fit) -> bool {
    let window = Window::new(frame, area);
    let is_in_row = |(row, line): (usize, &Search)| match fit {
        _ if line.is_blank_row() => drawn_part(frame, &window, row).is_empty(),
        Fit::Contains => !find_in(
            frame,
            &Window {
                rows: row..row + 1,
                ..window.clone()
            },
            line,
            1,
        )
        .is_empty(),
        Fit::Exact => equals_line(frame, &drawn_part(frame, &window, row), line),
    };
    let is_alone = |first: usize| {
        let mut others = window
            .rows
            .clone()
            .filter(|row| !(first..first + lines.len()).contains(row));
        fit == Fit::Contains
            || area.is_whole()
            || others.all(|row| drawn_part(frame, &window, row).is_empty())
    };
    let mut first_rows = window
        .rows
        .clone()
        .filter(|first| first + lines.len() <= window.rows.end);
    first_rows.any(|first| (first..).zip(lines).all(is_in_row) && is_alone(first))
}

/// Every match that covers at least one cell.
pub(super) fn find_pattern(stream: &Stream, pattern: &Pattern) -> Vec<Vec<Position>> {
    collect(stream, pattern, usize::MAX, |cells| !cells.is_empty())
}
