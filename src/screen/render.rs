//! Rows as the text of a baseline.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt::Write;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::spec::Detail;
use crate::terminal::{Row, Style};

pub const STYLES_HEADING: &str = "--- styles ---";

/// One spelling for each letter that Unicode lets be written in several.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// LF line ends, no trailing spaces or unused rows, one final newline.
pub fn plain_text<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines {
        text.push_str(line.trim_end_matches(' '));
        text.push('\n');
    }
    text.truncate(text.trim_end_matches('\n').len());
    text + "\n"
}

struct Stretch {
    /// From 1.
    row: usize,
    cols: Range<usize>,
    style: Style,
    text: String,
}

/// The style of most letters, and of equals the first.
fn usual_style(stretches: &[Stretch]) -> Style {
    let mut letters: Vec<(Style, usize)> = Vec::new();
    for Stretch { style, text, .. } in stretches {
        let count = text
            .chars()
            .filter(|character| character.is_alphanumeric())
            .count();
        match letters.iter_mut().find(|(known, _)| known == style) {
            Some((_, sum)) => *sum += count,
            None => letters.push((*style, count)),
        }
    }
    letters
        .into_iter()
        .min_by_key(|(_, count)| Reverse(*count))
        .unwrap_or_default()
        .0
}

/// With styles, the text is followed by a line for each stretch of cells that is not plain. With those of words, there is
/// one line for the usual style, and one for each stretch of words in another.
pub fn snapshot_text(rows: &[Row], detail: Detail, describe: impl Fn(Style) -> String) -> String {
    let mut text = plain_text(rows.iter().map(Row::text));
    if detail == Detail::Text {
        return text;
    }
    let _ = writeln!(text, "{STYLES_HEADING}");
    let mut stretches = Vec::new();
    for (number, row) in (1..).zip(rows) {
        stretches.extend(row.runs().into_iter().map(|(cols, style)| Stretch {
            row: number,
            text: row.text_in(cols.clone()),
            cols,
            style,
        }));
    }
    let mut unlisted = Style::default();
    if detail == Detail::TextAndWordStyles {
        stretches.retain(|stretch| stretch.text.contains(char::is_alphanumeric));
        unlisted = usual_style(&stretches);
        let _ = writeln!(text, "usually {}", describe(unlisted));
    }
    for Stretch {
        row,
        cols,
        style,
        text: shown,
    } in stretches
        .into_iter()
        .filter(|stretch| stretch.style != unlisted)
    {
        let _ = writeln!(
            text,
            "{row}:{}-{} {} \"{}\"",
            cols.start + 1,
            cols.end,
            describe(style),
            shown.trim()
        );
    }
    text
}
