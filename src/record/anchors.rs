//! Inferring what to `expect` from how the screen changed.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::calendar::names_today;
use super::text::{chunks, has_clock, has_figure, is_table, letters, phrases};
use crate::screen::{self, Masks};
use crate::spec::{Area, Search, parse_matcher};
use crate::terminal::{Attributes, Color, Frame, Row, Style};

const MAX_WORDS: usize = 12;
const MAX_PHRASES: usize = 3;
const MIN_EXTRA_LETTERS: usize = 4;
const MAX_ALTERNATIVES: usize = 8;

/// Matchers that would each do, best first. A replay that refutes one moves on to the next.
pub type Anchor = Vec<Value>;

pub struct Change<'a> {
    /// `None` at the start.
    pub before: Option<&'a Frame>,
    pub after: &'a Frame,
    /// Text that was typed or pasted in between.
    pub typed: &'a str,
    pub masks: &'a Masks,
    pub precedes_snapshot: bool,
    /// The next snapshot's frame, which will check what is still there by then.
    pub checked_later: Option<&'a Frame>,
}

/// Whether `typed` stands just before the cursor, as a line editor shows it.
pub fn is_echoed(typed: &str, frame: &Frame) -> bool {
    let rows = &frame.screen()[frame.cursor.row.saturating_sub(1)..=frame.cursor.row];
    let wrapped = rows.iter().take(rows.len() - 1).filter(|row| row.wrapped).map(|row| row.text_in(0..row.len()));
    let line: String = wrapped.chain([frame.screen()[frame.cursor.row].text_in(0..frame.cursor.col)]).collect();
    !typed.is_empty() && (line.ends_with(typed) || (line.len() > 8 && typed.ends_with(&line)))
}

fn holds(matcher: &Value, frame: &Frame) -> bool {
    parse_matcher(&matcher.to_string(), frame.size).is_ok_and(|matcher| screen::holds(&matcher, frame))
}

impl Change<'_> {
    fn is_new(&self, matcher: &Value) -> bool {
        self.before.is_none_or(|before| !holds(matcher, before)) && holds(matcher, self.after)
    }

    /// The rows that are worth a look: not the echo of typing, and not the figures of a live table.
    fn rows(&self, frame: &Frame) -> Vec<Row> {
        let rows = self.masks.view(frame, Area::default());
        let in_table = is_table(rows.iter().map(Row::text));
        let echo = is_echoed(self.typed, self.after).then(|| frame.screen().get(self.after.cursor.row)).flatten();
        let is_usable =
            |row: &&Row| !(in_table && has_figure(row.text())) && echo.is_none_or(|echo| echo.text() != row.text());
        rows.iter().filter(is_usable).cloned().collect()
    }

    /// Longest first, and of equals the lowest, which was probably drawn last.
    fn phrases(&self, frame: &Frame) -> Vec<String> {
        // The columns of a live table move, so only single words stay together.
        let max_words = if is_table(frame.screen().iter().map(Row::text)) { 1 } else { MAX_WORDS };
        let mut found: Vec<_> = self.rows(frame).iter().rev().flat_map(|row| phrases(row.text(), max_words)).collect();
        found.retain(|phrase| !self.typed.contains(phrase.as_str()));
        found.sort_by_key(|phrase| Reverse(letters(phrase)));
        found.dedup();
        found
    }

    /// What stands before the cursor on an otherwise empty row. In that row, it tells a new prompt from an old one.
    fn prompt(&self) -> Option<Value> {
        let cursor = self.after.cursor;
        let row = &self.after.screen()[cursor.row];
        let text = row.text().trim_start();
        let is_prompt = cursor.visible && row.text_in(0..cursor.col).trim_end() == row.text() && !text.is_empty();
        let may_change = has_figure(text) || text.split(' ').any(|word| names_today(word, chrono::Utc::now()));
        if !is_prompt || may_change || is_echoed(self.typed, self.after) || self.masks.apply_to_text(text) != text {
            return None;
        }
        let in_its_row = json!({"regex": format!("{}$", regex::escape(text)), "region": {"rows": "cursor"}});
        // A sign such as `>` alone could be anywhere.
        let anywhere = (text.len() >= 3).then(|| json!(text));
        anywhere.into_iter().chain([in_its_row]).find(|matcher| self.is_new(matcher))
    }

    fn highlights(&self) -> Vec<Value> {
        let describe = |style: Style| {
            let color = |color: Color| match color {
                Color::Indexed(index @ 16..) => json!(index),
                named => json!(named.to_string()),
            };
            match style {
                _ if style.attributes.contains(Attributes::INVERSE) => Some(json!({"inverse": true})),
                Style { bg, .. } if bg != Color::Default => Some(json!({"bg": color(bg)})),
                Style { fg, .. } if fg != Color::Default => Some(json!({"fg": color(fg)})),
                _ => style.attributes.names().next().map(|name| json!({name: true})),
            }
        };
        let rows = self.rows(self.after);
        let cells_like = |style: Style| rows.iter().flat_map(Row::cells).filter(|cell| cell.1.bg == style.bg).count();
        let mut found = Vec::new();
        for row in &rows {
            for (cols, style) in row.runs() {
                let phrase = phrases(&row.text_in(cols), MAX_WORDS).into_iter().max_by_key(|phrase| letters(phrase));
                let Some((text, wanted)) = phrase.zip(describe(style)) else { continue };
                // The rarer background is the highlight, and not what the highlight has left.
                let rank =
                    (!style.attributes.contains(Attributes::INVERSE), style.bg == Color::Default, cells_like(style));
                found.push((rank, json!({"text": text, "style": wanted})));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, matcher)| matcher).collect()
    }

    /// Weaker signs, for a screen that gained no words: a highlight, a figure, or something gone.
    fn weaker_anchors(&self) -> Anchor {
        let rows = self.rows(self.after);
        let figures =
            rows.iter().flat_map(|row| chunks(row.text())).filter(|chunk| has_figure(chunk) && !has_clock(chunk));
        let gone = self
            .before
            .into_iter()
            .flat_map(|before| self.phrases(before))
            .map(|text| json!({"text": text, "count": 0}));
        let kinds: [Vec<Value>; 3] = [self.highlights(), figures.map(|chunk| json!(chunk)).collect(), gone.collect()];
        kinds.into_iter().flat_map(|kind| kind.into_iter().filter(|matcher| self.is_new(matcher)).take(2)).collect()
    }

    /// For a snapshot, which needs an `expect` before it even if nothing is new. A count waits for a settled screen.
    fn last_resorts(&self) -> Anchor {
        let echo = Some(json!(self.typed.trim())).filter(|echo| self.is_new(echo));
        let counted = self.phrases(self.after).into_iter().take(2).map(
            |text| json!({"text": text, "count": screen::find(self.after, &Search::text(&text), usize::MAX).len()}),
        );
        echo.into_iter().chain(counted).chain([json!({"cursor": {"visible": self.after.cursor.visible}})]).collect()
    }

    pub fn anchors(&self) -> Vec<Anchor> {
        let is_required = self.precedes_snapshot;
        let prompt = self.prompt();
        let in_prompt = |phrase: &Value| {
            prompt.as_ref().and_then(Value::as_str).zip(phrase.as_str()).is_some_and(|(all, part)| all.contains(part))
        };
        let new = self
            .phrases(self.after)
            .into_iter()
            .map(Value::from)
            .filter(|phrase| self.is_new(phrase) && !in_prompt(phrase));
        let new: Vec<_> = new.take(MAX_ALTERNATIVES).collect();
        let is_unchecked = |phrase: &&Value| {
            letters(&phrase.to_string()) >= MIN_EXTRA_LETTERS
                && self.checked_later.is_none_or(|later| !holds(phrase, later))
        };
        let extra: Vec<_> = new.iter().skip(1).filter(is_unchecked).take(MAX_PHRASES - 1).cloned().collect();

        let mut main: Anchor = new.iter().filter(|phrase| !extra.contains(phrase)).cloned().collect();
        if prompt.is_none() {
            main.extend(self.weaker_anchors());
            main.extend(if is_required { self.last_resorts() } else { Vec::new() });
        }
        let mut anchors = vec![main];
        anchors.extend(extra.into_iter().map(|phrase| vec![phrase]));
        anchors.extend(
            prompt.map(|prompt| [vec![prompt], if is_required { self.last_resorts() } else { vec![] }].concat()),
        );
        anchors
    }
}
