//! The text that has been typed or pasted, by which an echo is told from an answer.

use crate::terminal::Frame;

const MAX_LINE_BYTES: usize = 16 << 10;
const LINE_ENDS: [char; 2] = ['\r', '\n'];
const BACKSPACE: &str = "\x7f";

#[derive(Default)]
pub struct Typing {
    latest: String,
    line: String,
}

impl Typing {
    /// What was typed last, until something else is done or checked.
    pub fn latest(&self) -> &str {
        &self.latest
    }

    /// All since the latest Enter, as far as it is kept.
    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn forget_latest(&mut self) {
        self.latest.clear();
    }

    /// Gives the line that `text` submits, if it ends in Enter.
    pub fn add(&mut self, text: &str) -> Option<String> {
        let submitted = text.ends_with(LINE_ENDS).then(|| {
            let lines = format!("{}{text}", self.line);
            let last = lines.trim_end().rsplit(LINE_ENDS).next();
            last.unwrap_or_default().trim().to_string()
        });
        if submitted.is_some() || self.line.len() > MAX_LINE_BYTES {
            self.line.clear();
        } else if text == BACKSPACE {
            self.line.pop();
        } else {
            self.line += text;
        }
        if text.contains(char::is_control) {
            self.latest.clear();
        } else {
            self.latest += text;
        }
        submitted
    }

    /// The frame shows the latest text but for its last character.
    pub fn lacks_its_end_on(&self, frame: &Frame) -> bool {
        let shows = |text: &str| {
            let mut rows = frame.screen().iter();
            rows.any(|row| row.text().contains(text.trim_end()))
        };
        let without_last = self
            .latest
            .char_indices()
            .next_back()
            .map_or("", |(last, _)| &self.latest[..last]);
        !without_last.is_empty() && !shows(&self.latest) && shows(without_last)
    }
}
