//! Rows as the text of a baseline.

use std::borrow::Cow;
use std::fmt::Write;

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

/// With styles, the text is followed by a line for each stretch of cells that is not plain.
pub fn snapshot_text(rows: &[Row], detail: Detail, describe: impl Fn(Style) -> String) -> String {
    let mut text = plain_text(rows.iter().map(Row::text));
    if detail == Detail::TextAndStyles {
        let _ = writeln!(text, "{STYLES_HEADING}");
        for (number, row) in (1..).zip(rows) {
            for (cols, style) in row
                .runs()
                .into_iter()
                .filter(|(_, style)| *style != Style::default())
            {
                let (shown, style) = (row.text_in(cols.clone()), describe(style));
                let _ = writeln!(
                    text,
                    "{number}:{}-{} {style} \"{}\"",
                    cols.start + 1,
                    cols.end,
                    shown.trim()
                );
            }
        }
    }
    text
}
