//! Inferring what to `expect` from how the screen changed.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::Input;
use super::text::{chunks, has_clock, has_figure, is_live_table, is_passing, letters, phrases};
use super::typing::is_echoed;
use crate::screen::{self, Masks};
use crate::spec::{Area, Matcher, Search, parse_matcher};
use crate::terminal::{Attributes, Color, Frame, Row, Style};

const MAX_WORDS: usize = 12;
const MAX_ALTERNATIVES: usize = 8;
/// What programs put before the chosen entry of a list.
const POINTERS: [&str; 9] = ["❯", ">", "●", "◉", "▶", "→", "➜", "▸", "›"];
/// What wizards put before the open question.
const QUESTION_SIGNS: [&str; 2] = ["?", "◆"];

/// Matchers that would each do, best first. A replay that refutes one moves on to the next.
pub type Anchor = Vec<Value>;

pub struct Change<'a> {
    /// `None` at the start.
    pub before: Option<&'a Frame>,
    pub after: &'a Frame,
    pub input: Option<&'a Input>,
    pub is_movement: bool,
    pub masks: &'a Masks,
    pub precedes_snapshot: bool,
}

pub fn holds(matcher: &Value, frame: &Frame) -> bool {
    parse_matcher(&matcher.to_string(), frame.size)
        .is_ok_and(|matcher| screen::holds(&matcher, frame))
}

fn style_matcher(style: Style) -> Option<Value> {
    let color = |color: Color| match color {
        Color::Indexed(index @ 16..) => json!(index),
        named => json!(named.to_string()),
    };
    match style {
        _ if style.attributes.contains(Attributes::INVERSE) => Some(json!({"inverse": true})),
        Style { bg, .. } if bg != Color::Default => Some(json!({"bg": color(bg)})),
        Style { fg, .. } if fg != Color::Default => Some(json!({"fg": color(fg)})),
        _ => style
            .attributes
            .names()
            .next()
            .map(|name| json!({name: true})),
    }
}

impl Change<'_> {
    fn is_new(&self, matcher: &Value) -> bool {
        self.before.is_none_or(|before| !holds(matcher, before)) && holds(matcher, self.after)
    }

    /// `matcher` with `"new": true`, if that holds.
    fn in_a_new_place(&self, mut matcher: Value) -> Option<Value> {
        let Matcher::Content(search) = parse_matcher(&matcher.to_string(), self.after.size).ok()?
        else {
            return None;
        };
        matcher["new"] = true.into();
        (!screen::find_new(self.after, &search, self.before.into_iter()).is_empty())
            .then_some(matcher)
    }

    fn typed(&self) -> &str {
        match self.input {
            Some(Input::Text(text) | Input::Paste(text)) => text,
            _ => "",
        }
    }

    fn is_echo(&self) -> bool {
        self.before
            .is_some_and(|before| is_echoed(self.typed(), before, self.after))
    }

    /// The rows that are worth a look: not the line being typed, and not the figures of a live table.
    fn rows(&self, frame: &Frame) -> Vec<Row> {
        let rows = self.masks.view(frame, &Area::SCREEN);
        let in_table = is_live_table(rows.iter().map(Row::text));
        let is_echo = self.is_echo();
        let shows_typing = |index: usize| {
            let text_of = |frame: &Frame| {
                frame
                    .screen()
                    .get(index)
                    .map_or(0, |row| row.text().matches(self.typed().trim()).count())
            };
            is_echo
                && (index == self.after.cursor.row
                    || text_of(self.after) > self.before.map_or(0, text_of))
        };
        let is_usable = |(index, row): &(usize, &Row)| {
            !(shows_typing(*index) || (in_table && has_figure(row.text())))
        };
        rows.iter()
            .enumerate()
            .filter(is_usable)
            .map(|(_, row)| row.clone())
            .collect()
    }

    /// Longest first, and of equals the lowest, which was probably drawn last.
    fn phrases(&self, frame: &Frame) -> Vec<String> {
        // The columns of a live table move, so only single words stay together.
        let max_words = if is_live_table(frame.screen().iter().map(Row::text)) {
            1
        } else {
            MAX_WORDS
        };
        let mut found: Vec<_> = self
            .rows(frame)
            .iter()
            .rev()
            .flat_map(|row| phrases(row.text(), max_words))
            .collect();
        found.retain(|phrase| !self.typed().contains(phrase.as_str()));
        found.sort_by_key(|phrase| Reverse(letters(phrase)));
        found.dedup();
        found
    }

    /// What stands before the cursor on an otherwise empty row.
    fn prompt(&self) -> Option<Value> {
        let cursor = self.after.cursor;
        let row = &self.after.screen()[cursor.row];
        let text = row.text().trim_start();
        let is_prompt = cursor.visible
            && row.text_in(0..cursor.col).trim_end() == row.text()
            && !text.is_empty();
        if !is_prompt || self.is_echo() {
            return None;
        }
        let is_steady = !text.split(' ').any(is_passing) && self.masks.apply_to_text(text) == text;
        // A sign such as `>` alone could be anywhere.
        if is_steady && text.len() >= 3 {
            return Some(json!(text))
                .filter(|plain| self.is_new(plain))
                .or_else(|| self.in_a_new_place(json!({"text": text})));
        }
        let ending = match text.chars().next_back()? {
            _ if is_steady => regex::escape(text),
            // Shells choose among these by who the user is.
            '#' | '$' | '%' | '>' => "[#$%>]".into(),
            sign if !sign.is_alphanumeric() => regex::escape(&sign.to_string()),
            _ => return None,
        };
        let in_its_row = json!({"regex": format!("{ending}$"), "region": {"rows": "cursor"}});
        if self.before.is_none() {
            Some(in_its_row)
        } else {
            self.in_a_new_place(in_its_row)
        }
    }

    /// Text in a style that it did not have before.
    fn highlights(&self) -> Vec<Value> {
        let rows = self.rows(self.after);
        let cells_like = |style: Style| {
            rows.iter()
                .flat_map(Row::cells)
                .filter(|cell| cell.1.bg == style.bg)
                .count()
        };
        let mut found = Vec::new();
        for row in &rows {
            for (cols, style) in row.runs() {
                let phrase = phrases(&row.text_in(cols), MAX_WORDS)
                    .into_iter()
                    .max_by_key(|phrase| letters(phrase));
                let Some((text, wanted)) = phrase.zip(style_matcher(style)) else {
                    continue;
                };
                // The rarer background is the highlight, and not what the highlight has left.
                let is_plain =
                    !style.attributes.contains(Attributes::INVERSE) && style.bg == Color::Default;
                let rank = (
                    is_plain,
                    style.attributes.contains(Attributes::DIM),
                    cells_like(style),
                    Reverse(letters(&text)),
                );
                found.push((rank, json!({"text": text, "style": wanted})));
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        found
            .into_iter()
            .map(|(_, matcher)| matcher)
            .filter(|matcher| self.is_new(matcher))
            .take(3)
            .collect()
    }

    /// The entry of a list that has become the chosen one.
    pub fn selections(&self) -> Vec<Value> {
        let is_pointed_at = |chunk: &&str| {
            chunk
                .split_once(' ')
                .is_some_and(|(sign, _)| POINTERS.contains(&sign))
        };
        let rows = self.rows(self.after);
        let pointed = rows
            .iter()
            .flat_map(|row| chunks(row.text()))
            .filter(is_pointed_at)
            .map(|chunk| json!(chunk));
        pointed
            .filter(|matcher| self.is_new(matcher))
            .chain(self.highlights())
            .collect()
    }

    /// The lowest first, since a wizard keeps the answered ones above.
    fn questions(&self) -> Vec<Value> {
        let question = |row: &Row| {
            let phrase = phrases(row.text(), MAX_WORDS)
                .into_iter()
                .max_by_key(|phrase| letters(phrase))?;
            let has_sign = row
                .text()
                .split_whitespace()
                .next()
                .is_some_and(|sign| QUESTION_SIGNS.contains(&sign));
            (has_sign || phrase.ends_with('?')).then(|| json!(phrase))
        };
        self.rows(self.after)
            .iter()
            .rev()
            .filter_map(question)
            .filter(|matcher| self.is_new(matcher))
            .collect()
    }

    /// For a screen that gained no words: a highlight, a figure, or something gone.
    fn weaker_signs(&self) -> Anchor {
        let rows = self.rows(self.after);
        let figures = rows
            .iter()
            .flat_map(|row| chunks(row.text()))
            .filter(|chunk| has_figure(chunk) && !has_clock(chunk));
        let figures = figures
            .map(|chunk| json!(chunk))
            .filter(|matcher| self.is_new(matcher))
            .take(2);
        let gone = self
            .before
            .into_iter()
            .flat_map(|before| self.phrases(before));
        let gone = gone
            .map(|text| json!({"text": text, "count": 0}))
            .filter(|matcher| self.is_new(matcher))
            .take(2);
        self.selections()
            .into_iter()
            .chain(figures)
            .chain(gone)
            .collect()
    }

    /// For a snapshot, which needs an `expect` before it even if nothing is new. A count waits for a settled screen.
    fn last_resorts(&self) -> Anchor {
        let echo = Some(json!(self.typed().trim())).filter(|echo| self.is_new(echo));
        let count = |text: &str| screen::find(self.after, &Search::text(text), usize::MAX).len();
        let counted = self
            .phrases(self.after)
            .into_iter()
            .take(2)
            .map(|text| json!({"text": text, "count": count(&text)}));
        let anything = json!({"regex": r"\S"});
        echo.into_iter().chain(counted).chain([anything]).collect()
    }

    pub fn anchors(&self) -> Vec<Anchor> {
        let prompt = self.prompt();
        let prompt_row = self.after.screen()[self.after.cursor.row].text();
        let is_in_prompt = |matcher: &Value| {
            prompt.is_some()
                && matcher
                    .as_str()
                    .is_some_and(|text| prompt_row.contains(text))
        };
        let new_phrases = self
            .phrases(self.after)
            .into_iter()
            .map(Value::from)
            .filter(|phrase| self.is_new(phrase));
        let mut main = if self.is_movement {
            self.selections()
        } else {
            self.questions()
        };
        for phrase in new_phrases.take(MAX_ALTERNATIVES) {
            if !main.contains(&phrase) {
                main.push(phrase);
            }
        }
        main.retain(|matcher| !is_in_prompt(matcher));
        let required = if self.precedes_snapshot {
            self.last_resorts()
        } else {
            Vec::new()
        };
        let anchors = match prompt {
            Some(prompt) => vec![main, [vec![prompt], required].concat()],
            None if matches!(self.input, Some(Input::Secret(_))) => vec![[main, required].concat()],
            None => vec![[main, self.weaker_signs(), required].concat()],
        };
        anchors
            .into_iter()
            .filter(|anchor| !anchor.is_empty())
            .collect()
    }
}
