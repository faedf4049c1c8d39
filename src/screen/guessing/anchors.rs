//! Inferring what to `expect` from how the screen changed.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use super::text::{chunks, has_clock, has_figure, is_live_table, is_passing, letters, phrases};
use super::{Present, names, plain_text_of};
use crate::input::Input;
use crate::screen::echo::is_echoed;
use crate::screen::{self, Masks, holds};
use crate::spec::{Area, Expression, Matcher, Pattern, Rows, Search, StyleMatcher};
use crate::terminal::{Attributes, Color, Frame, Row, Style};

const MAX_WORDS: usize = 12;
const MAX_ALTERNATIVES: usize = 8;
/// A shorter word that comes late is more often part of a ruler.
const MIN_LETTERS_OF_DATA: usize = 4;
/// What programs put before the chosen entry of a list.
const POINTERS: [&str; 9] = ["❯", ">", "●", "◉", "▶", "→", "➜", "▸", "›"];
/// What wizards put before the open question.
const QUESTION_SIGNS: [&str; 2] = ["?", "◆"];

/// Matchers that would each do, best first. A replay that refutes one moves on to the next.
pub type Anchor = Vec<Matcher>;

pub struct Change<'a> {
    /// `None` at the start.
    pub before: Option<&'a Frame>,
    pub after: &'a Frame,
    pub input: Option<&'a Input>,
    pub is_movement: bool,
    pub masks: &'a Masks,
    pub present: &'a Present,
    pub precedes_snapshot: bool,
    /// Before the first input: what was drawn on the way to `after`.
    pub earlier_screens: &'a [String],
    /// Only for the first screen: the screen that the first input has led to.
    pub next: Option<&'a Frame>,
}

fn text_matcher(text: &str) -> Matcher {
    Matcher::Content(Search::text(text))
}

fn counted(text: &str, count: usize) -> Matcher {
    Matcher::Content(Search {
        count: Some(count),
        ..Search::text(text)
    })
}

fn regex_search(pattern: &str) -> Option<Search> {
    Some(Search::new(Pattern::Regex(Expression::new(pattern).ok()?)))
}

/// The one trait of `style` that stands out most. `None` for plain text.
pub(super) fn style_matcher(style: Style) -> Option<StyleMatcher> {
    let mut matcher = StyleMatcher::default();
    if style.attributes.contains(Attributes::INVERSE) {
        matcher.with = Attributes::INVERSE;
    } else if style.bg != Color::Default {
        matcher.bg = Some(style.bg);
    } else if style.fg != Color::Default {
        matcher.fg = Some(style.fg);
    } else {
        (matcher.with, _) = style.attributes.named().next()?;
    }
    Some(matcher)
}

/// What the next key takes away from in front of the data is a notice, such as a tip of the day.
fn put_data_before_notices(
    phrases: &mut [String],
    is_data: impl Fn(&String) -> bool,
    next: &Frame,
) {
    let stays = |phrase: &String| holds(&text_matcher(phrase), next);
    let staying: Vec<_> = phrases.iter().filter(|phrase| stays(phrase)).collect();
    if staying.len() * 2 > phrases.len() && staying.into_iter().any(&is_data) {
        phrases.sort_by_key(|phrase| !(is_data(phrase) && stays(phrase)));
    }
}

impl<'a> Change<'a> {
    /// From nothing, and with no input.
    pub fn to(after: &'a Frame, masks: &'a Masks, present: &'a Present) -> Self {
        Self {
            before: None,
            after,
            input: None,
            is_movement: false,
            masks,
            present,
            precedes_snapshot: false,
            earlier_screens: &[],
            next: None,
        }
    }
    fn is_new(&self, matcher: &Matcher) -> bool {
        self.before.is_none_or(|before| !holds(matcher, before)) && holds(matcher, self.after)
    }

    /// `search` with `"new": true`, if that holds.
    fn in_a_new_place(&self, search: Search) -> Option<Matcher> {
        let found = screen::find_new(self.after, &search, self.before.into_iter());
        (!found.is_empty()).then_some(Matcher::Content(Search {
            only_new: true,
            ..search
        }))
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
            .flat_map(|row| phrases(row.text(), max_words, self.present))
            .collect();
        found.retain(|phrase| !self.typed().contains(phrase.as_str()));
        found.sort_by_key(|phrase| Reverse(letters(phrase)));
        // A banner is there before the data that the user waited for.
        let times_shown = |phrase: &String| {
            self.earlier_screens
                .iter()
                .filter(|screen| screen.contains(phrase.as_str()))
                .count()
        };
        let age = |phrase: &String| {
            if letters(phrase) >= MIN_LETTERS_OF_DATA {
                times_shown(phrase)
            } else {
                self.earlier_screens.len()
            }
        };
        found.sort_by_key(age);
        if let Some(next) = self.next {
            let is_data = |phrase: &String| age(phrase) < self.earlier_screens.len();
            put_data_before_notices(&mut found, is_data, next);
        }
        found.dedup();
        found
    }

    /// What stands before the cursor on an otherwise empty row.
    fn prompt(&self) -> Option<Matcher> {
        let cursor = self.after.cursor;
        let row = &self.after.screen()[cursor.row];
        let text = row.text().trim_start();
        let is_prompt = cursor.visible
            && row.text_in(0..cursor.col).trim_end() == row.text()
            && !text.is_empty();
        if !is_prompt || self.is_echo() {
            return None;
        }
        let is_steady = !text.split(' ').any(|word| is_passing(word, self.present))
            && self.masks.apply_to_text(text) == text;
        // A sign such as `>` alone could be anywhere.
        if is_steady && text.len() >= 3 {
            let plain = text_matcher(text);
            return if self.is_new(&plain) {
                Some(plain)
            } else {
                self.in_a_new_place(Search::text(text))
            };
        }
        let ending = match text.chars().next_back()? {
            _ if is_steady => regex::escape(text),
            // Shells choose among these by who the user is.
            '#' | '$' | '%' | '>' => "[#$%>]".into(),
            sign if !sign.is_alphanumeric() => regex::escape(&sign.to_string()),
            _ => return None,
        };
        let in_its_row = Search {
            area: Area {
                rows: Rows::Cursor,
                ..Area::SCREEN
            },
            ..regex_search(&format!("{ending}$"))?
        };
        if self.before.is_none() {
            Some(Matcher::Content(in_its_row))
        } else {
            self.in_a_new_place(in_its_row)
        }
    }

    /// Text in a style that it did not have before.
    fn highlights(&self) -> Vec<Matcher> {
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
                let phrase = phrases(&row.text_in(cols), MAX_WORDS, self.present)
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
                found.push((
                    rank,
                    Matcher::Content(Search {
                        style: wanted,
                        ..Search::text(&text)
                    }),
                ));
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
    pub fn selections(&self) -> Vec<Matcher> {
        let is_pointed_at = |chunk: &&str| {
            chunk
                .split_once(' ')
                .is_some_and(|(sign, _)| POINTERS.contains(&sign))
        };
        let rows = self.rows(self.after);
        let pointed = rows
            .iter()
            .flat_map(|row| chunks(row.text()))
            .filter(|chunk| is_pointed_at(chunk) && !names::is_in(chunk, self.present))
            .map(text_matcher);
        pointed
            .filter(|matcher| self.is_new(matcher))
            .chain(self.highlights())
            .collect()
    }

    /// The lowest first, since a wizard keeps the answered ones above.
    fn questions(&self) -> Vec<Matcher> {
        let question = |row: &Row| {
            let phrase = phrases(row.text(), MAX_WORDS, self.present)
                .into_iter()
                .max_by_key(|phrase| letters(phrase))?;
            let has_sign = row
                .text()
                .split_whitespace()
                .next()
                .is_some_and(|sign| QUESTION_SIGNS.contains(&sign));
            (has_sign || phrase.ends_with('?')).then(|| text_matcher(&phrase))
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
            .filter(|chunk| {
                has_figure(chunk) && !has_clock(chunk) && !names::is_in(chunk, self.present)
            });
        let figures = figures
            .map(text_matcher)
            .filter(|matcher| self.is_new(matcher))
            .take(2);
        let gone = self
            .before
            .into_iter()
            .flat_map(|before| self.phrases(before));
        let gone = gone
            .map(|text| counted(&text, 0))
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
        let typed = self.typed().trim();
        let mut found = Vec::new();
        if !typed.is_empty() && self.is_new(&text_matcher(typed)) {
            found.push(text_matcher(typed));
        }
        for text in self.phrases(self.after).iter().take(2) {
            found.push(counted(
                text,
                screen::find(self.after, &Search::text(text), usize::MAX).len(),
            ));
        }
        found.extend(regex_search(r"\S").map(Matcher::Content));
        found
    }

    pub fn anchors(&self) -> Vec<Anchor> {
        let prompt = self.prompt();
        let prompt_row = self.after.screen()[self.after.cursor.row].text();
        let is_in_prompt = |matcher: &Matcher| {
            prompt.is_some() && plain_text_of(matcher).is_some_and(|text| prompt_row.contains(text))
        };
        let new_phrases = self
            .phrases(self.after)
            .into_iter()
            .map(|phrase| text_matcher(&phrase))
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
