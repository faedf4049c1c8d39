//! Telling a program's answer from the line that a line editor shows because it was submitted.

use super::Position;
use crate::terminal::Frame;

const PROMPT_SIGNS: [char; 7] = ['$', '#', '%', '>', '❯', '›', '»'];

/// Whether the row ends in a prompt and `line`.
pub fn is_input_row(frame: &Frame, row: usize, line: &str) -> bool {
    let prompt = frame.rows[row].text().trim_end().strip_suffix(line);
    prompt.is_some_and(|prompt| prompt.trim_end().ends_with(PROMPT_SIGNS))
}

/// False if there are no matches.
pub fn are_all_in_input_rows(matches: &[Vec<Position>], frame: &Frame, line: &str) -> bool {
    !matches.is_empty()
        && matches
            .iter()
            .flatten()
            .all(|&(row, _)| is_input_row(frame, row, line))
}
