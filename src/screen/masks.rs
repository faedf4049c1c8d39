//! Hiding volatile and secret text.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_width::UnicodeWidthChar;

use super::search::Stream;
use super::{Position, Window, composed, find_pattern};
use crate::spec::{Area, Mask, Pattern, Rows};
use crate::terminal::{Frame, Row, Style};

const FILL: &str = "░";
const REDACTED: &str = "<SECRET>";
/// The shortest end of a secret that is hidden where the rest is off the screen or not yet drawn.
const MIN_SECRET_FRAGMENT: usize = 3;

/// What hides a cell. The cells of one match share a number.
#[derive(Clone, Copy, PartialEq)]
enum Cover<'a> {
    Fill,
    Replace(usize, &'a str),
}

#[derive(Clone, Default)]
pub struct Masks {
    masks: Vec<Mask>,
    /// Longest first. A secret with tabs or several lines is drawn in pieces, so each piece is one.
    secrets: Vec<String>,
}

impl Masks {
    pub fn new<'a>(masks: Vec<Mask>, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let pieces = secrets.into_iter().flat_map(|secret| secret.split(char::is_control)).map(str::trim);
        let mut secrets: Vec<String> = pieces.filter(|piece| !piece.is_empty()).map(String::from).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { masks, secrets }
    }

    /// For evidence of what was really on the screen.
    pub fn secrets_only(&self) -> Self {
        Self { masks: Vec::new(), secrets: self.secrets.clone() }
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret, REDACTED))
    }

    /// Applies the masks that name no region to text that is not on a screen.
    pub fn apply_to_text(&self, text: &str) -> String {
        let everywhere = self.masks.iter().filter(|mask| mask.area.rows == Rows::All && mask.area.cols.is_none());
        everywhere.fold(self.redact(text), |text, mask| {
            let cover = |hidden: &str| match &mask.replacement {
                Some(replacement) if !hidden.is_empty() => replacement.clone(),
                _ => FILL.repeat(hidden.chars().count()),
            };
            match &mask.pattern {
                Some(Pattern::Text(hidden)) => text.replace(hidden, &cover(hidden)),
                Some(Pattern::Regex(regex)) => {
                    regex.replace_all(&text, |found: &regex::Captures| cover(&found[0])).into_owned()
                }
                None => text,
            }
        })
    }

    /// The rows of `area` with everything hidden that should be. Regions refer to the screen as it was drawn.
    pub fn view<'a>(&self, frame: &'a Frame, area: Area) -> Cow<'a, [Row]> {
        let window = Window::new(frame, area);
        let covers = self.covers(frame);
        if covers.is_empty() && window.full_width {
            return frame.rows[window.rows].into();
        }
        let mut rows = Vec::new();
        let mut line = Line::default();
        for index in window.rows.clone() {
            let used = window.used_cols(frame, index).end;
            let end = window.cols.clone().rfind(|&col| covers.contains_key(&(index, col))).map_or(0, |col| col + 1);
            for col in window.cols.start..used.max(end) {
                line.push(frame.rows[index].cell(col), covers.get(&(index, col)).copied());
            }
            if !window.continues(frame, index) {
                std::mem::take(&mut line).wrap_into(&mut rows, window.full_width.then_some(window.cols.len()));
            }
        }
        rows.into()
    }

    fn covers(&self, frame: &Frame) -> HashMap<Position, Cover<'_>> {
        let mut covers = HashMap::new();
        let mut matches_seen = 0;
        let mut claim = |cells: Vec<Position>, replacement| {
            matches_seen += 1;
            let cover = Option::map_or(replacement, Cover::Fill, |text| Cover::Replace(matches_seen, text));
            cells.into_iter().for_each(|cell| _ = covers.entry(cell).or_insert(cover));
        };
        self.find_secrets(frame).into_iter().for_each(|cells| claim(cells, Some(REDACTED)));
        for mask in &self.masks {
            let window = Window::new(frame, mask.area);
            let every_cell = || window.rows.clone().flat_map(|row| window.cols.clone().map(move |col| (row, col)));
            match &mask.pattern {
                Some(pattern) => find_pattern(frame, &window, pattern)
                    .into_iter()
                    .for_each(|cells| claim(cells, mask.replacement.as_deref())),
                None => claim(every_cell().collect(), None),
            }
        }
        covers
    }

    /// Looks past blanks, row breaks and frame lines, since a program may wrap a secret by itself.
    fn find_secrets(&self, frame: &Frame) -> Vec<Vec<Position>> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let significant = |character: &char| !matches!(character, ' ' | '|' | '\u{2500}'..='\u{259f}');
        let window = Window::new(frame, Area { scrollback: true, ..Area::default() });
        let (text, cells): (Vec<char>, Vec<Position>) =
            Stream::new(frame, &window).unbroken().into_iter().filter(|(character, _)| significant(character)).unzip();
        let cursor = (frame.history_len() + frame.cursor.row, frame.cursor.col);
        let drawn_to = [cells.partition_point(|cell| *cell < cursor), cells.len()];

        let mut found = Vec::new();
        for secret in &self.secrets {
            found.extend(find_pattern(frame, &window, &Pattern::Text(secret.clone())));
            let secret: Vec<char> = composed(secret).chars().filter(significant).collect();
            let whole = (0..text.len()).filter(|&at| text[at..].starts_with(&secret)).map(|at| at..at + secret.len());
            let fragments = || (MIN_SECRET_FRAGMENT..secret.len()).rev();
            let scrolled = fragments().find(|&length| text.starts_with(&secret[secret.len() - length..]));
            let unfinished = drawn_to.iter().filter_map(|&end| {
                fragments().find(|&length| text[..end].ends_with(&secret[..length])).map(|length| end - length..end)
            });
            let ranges = whole.chain(scrolled.map(|length| 0..length)).chain(unfinished);
            found.extend(ranges.map(|range| cells[range].to_vec()));
        }
        found
    }
}

/// One unwrapped line on its way back into rows.
#[derive(Default)]
struct Line<'a> {
    cells: Vec<(Cow<'a, str>, Style)>,
    previous: Option<Cover<'a>>,
}

impl<'a> Line<'a> {
    fn push(&mut self, (text, style): (&'a str, Style), cover: Option<Cover<'a>>) {
        // The right half of a wide character shares the fate of its left half.
        let cover = if text.is_empty() && cover.is_none() { self.previous } else { cover };
        match cover {
            None => self.cells.push((text.into(), style)),
            Some(Cover::Fill) => self.cells.push((FILL.into(), Style::default())),
            Some(Cover::Replace(..)) if cover == self.previous => {}
            Some(Cover::Replace(_, replacement)) => {
                for character in replacement.chars() {
                    self.cells.push((character.to_string().into(), Style::default()));
                    self.cells.extend((character.width() == Some(2)).then_some(("".into(), Style::default())));
                }
            }
        }
        self.previous = cover;
    }

    fn wrap_into(mut self, rows: &mut Vec<Row>, width: Option<usize>) {
        while self.cells.pop_if(|(text, style)| text == " " && *style == Style::default()).is_some() {}
        let mut row = Row::default();
        for (index, (text, style)) in self.cells.iter().enumerate() {
            let is_wide = self.cells.get(index + 1).is_some_and(|(next, _)| next.is_empty());
            if !text.is_empty() && width.is_some_and(|width| row.len() + usize::from(is_wide) >= width) {
                row.wrapped = true;
                rows.push(std::mem::take(&mut row));
            }
            row.push(text, *style);
        }
        rows.push(row);
    }
}
