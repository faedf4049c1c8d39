//! How things stood at an input or a change from outside, and what has come since. With a [`Since`], the screen can be
//! compared with the one that a target would have if it had done nothing.

use std::rc::Rc;

use super::Finder;
use crate::run::waits::Moment;
use crate::screen::input_line::{are_all_in_input_rows, is_input_row};
use crate::screen::novelty::{self, find_new, phrase_around};
use crate::screen::{Position, find};
use crate::spec::Search;
use crate::spec::{Matcher, Pattern};
use crate::terminal::{Frame, History, Terminal, TerminalKind};

/// Of a longer echo, the rest is not followed.
const MAX_ECHO_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Since {
    pub at: Moment,
    pub frame: Rc<Frame>,
    /// What a resize made of `frame`, before the target could draw.
    pub resized_frame: Option<Rc<Frame>>,
    /// The main screen, if the alternate one was in front of it.
    pub hidden_frame: Option<Rc<Frame>>,
    pub output_bytes: u64,
    pub bells: u64,
    /// One for each `output` matcher that is known so far.
    pub finders: Vec<Finder>,
    /// What the terminal itself has written in answer to the input.
    pub echo: String,
    /// The line that had been typed by then.
    pub line: String,
    /// The line that the input has submitted, if any.
    pub submitted: String,
    /// It was read in line mode with no echo, as a password is. So no line editor shows it.
    pub is_unseen: bool,
}

impl Since {
    pub fn note_echo_of(&mut self, input: &[u8]) {
        if self.echo.len() > MAX_ECHO_BYTES {
            return;
        }
        for character in String::from_utf8_lossy(input).chars() {
            match character {
                '\r' | '\n' => self.echo += "\r\n",
                '\x7f' => self.echo += "\x08 \x08",
                '\t' => self.echo.push(character),
                '\0'..' ' => self.echo.extend(['^', char::from(character as u8 + b'@')]),
                _ => self.echo.push(character),
            }
        }
    }

    /// Until then, a target in line mode cannot have read it.
    pub fn is_echo_submitted(&self) -> bool {
        self.echo.contains('\n')
    }

    /// The screen if neither the target nor the terminal had done anything.
    pub fn idle_frame(&self) -> &Rc<Frame> {
        self.resized_frame.as_ref().unwrap_or(&self.frame)
    }

    /// The screen before and after the echo, if the target had done nothing. `None` if nothing was echoed.
    pub fn echo_frames(&self) -> Option<(Rc<Frame>, Rc<Frame>)> {
        if self.echo.is_empty() {
            return None;
        }
        let mut terminal = Terminal::new(
            TerminalKind::Xterm.into(),
            self.frame.size,
            History::InFrames,
        );
        terminal.follow_lines();
        terminal.feed(self.frame.paint(None).as_bytes());
        let before = terminal.frame();
        terminal.feed(self.echo.as_bytes());
        Some((before, terminal.frame()))
    }

    pub fn count_in_output(&self, text: &str) -> usize {
        self.finders
            .iter()
            .find(|finder| finder.wanted() == text)
            .map_or(0, Finder::count)
    }

    pub fn count_in_output_beyond_echo(&self, text: &str) -> usize {
        self.count_in_output(text)
            .saturating_sub(self.echo.matches(text).count())
    }

    /// The matches of `frame` in a place that had none, which are not old text drawn elsewhere, nor the echo if `is_echo_old`.
    pub fn count_fresh(&self, search: &Search, frame: &Frame, is_echo_old: bool) -> usize {
        let mut found = find_new(frame, search, self.earlier_frames());
        found.retain(|cells| {
            !novelty::has_moved_sideways(cells, frame, self.idle_frame(), search, &self.line)
        });
        if found.is_empty() {
            return 0;
        }
        let mut phrases: Vec<_> = found
            .iter()
            .map(|cells| phrase_around(frame, cells))
            .collect();
        if is_echo_old && let Some((before, echoed)) = self.echo_frames() {
            for cells in find_new(&echoed, search, [&*before].into_iter()) {
                let echo = phrase_around(&echoed, &cells);
                if let Some(index) = phrases.iter().position(|phrase| phrase.starts_with(&echo)) {
                    phrases.swap_remove(index);
                }
            }
        }
        novelty::count_unexplained(
            phrases,
            &novelty::erased_phrases(self.idle_frame(), frame, search, &self.line),
        )
    }

    /// Whether the matcher has found nothing but the submitted line, where a line editor shows it after its prompt.
    pub fn is_met_by_input_line(&self, matcher: &Matcher, frame: &Frame) -> bool {
        let is_only_there = |search: &Search| {
            let found = if search.only_new {
                find_new(frame, search, self.earlier_frames())
            } else {
                find(frame, search, usize::MAX)
            };
            are_all_in_input_rows(&found, frame, &self.submitted)
        };
        match matcher {
            _ if self.is_unseen => false,
            Matcher::Content(search) => {
                self.is_in_submitted_line(search)
                    && search.count.is_none()
                    && self.is_line_shown_late()
                    && is_only_there(search)
            }
            Matcher::Output(text, None) => {
                self.is_in_submitted_line(&Search::text(text)) && is_only_there(&Search::text(text))
            }
            // An entry that has the whole line is about that row on purpose.
            Matcher::Lines(lines, ..) => lines.iter().any(|line| {
                self.is_in_submitted_line(line)
                    && !line.is_blank_row()
                    && matches!(&line.pattern, Pattern::Text(text) if *text != self.submitted)
                    && is_only_there(line)
            }),
            _ => false,
        }
    }

    fn is_in_submitted_line(&self, search: &Search) -> bool {
        !self.submitted.is_empty() && search.pattern.is_in(&self.submitted)
    }

    /// It was pasted, typed ahead, or typed faster than the target draws.
    fn is_line_shown_late(&self) -> bool {
        let is_drawn = self.echo.is_empty()
            && !find(&self.frame, &Search::text(&self.submitted), 1).is_empty();
        // The terminal's own echo is known exactly.
        !is_drawn
            && !self.echo.contains(&self.submitted)
            && !is_input_row(
                &self.frame,
                self.frame.history_len() + self.frame.cursor.row,
                &self.submitted,
            )
    }

    /// Whether the search is for a part of a line that the terminal has echoed, and has no more matches than that gave it.
    pub fn is_met_by_earlier_echo(&self, search: &Search, frame: &Frame) -> bool {
        let is_echoed_row =
            |&(row, _): &Position| frame.rows[row].text().trim_end().ends_with(&self.submitted);
        let found = find(frame, search, 2);
        let was_there = !find(&self.frame, search, 1).is_empty();
        self.is_in_submitted_line(search)
            && !self.echo.is_empty()
            && was_there
            && frame.cursor.row == self.frame.cursor.row + 1
            && matches!(found.as_slice(), [only] if only.iter().all(is_echoed_row))
    }

    fn earlier_frames(&self) -> impl Iterator<Item = &Frame> {
        [self.idle_frame()]
            .into_iter()
            .chain(&self.hidden_frame)
            .map(Rc::as_ref)
    }
}
