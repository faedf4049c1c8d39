//! How programs draw a frame, and show what is selected.

use std::ops::Range;

use crate::terminal::{Attributes, Color, Frame, Style};

pub const SELECTION_MARKERS: [char; 8] = ['>', '❯', '›', '▶', '▸', '●', '→', '*'];

/// One of the lines and blocks that frames and scroll bars are made of.
pub fn is_line(character: char) -> bool {
    ('\u{2500}'..='\u{259f}').contains(&character)
}

pub fn is_border(character: char) -> bool {
    character == '|' || is_line(character)
}

/// What can be seen of a cell's style.
pub fn visible_style((text, style): (&str, Style)) -> Style {
    let shown = if text == " " { style.on_space() } else { style };
    Style {
        link: None,
        ..shown
    }
}

pub fn stands_out(style: Style) -> bool {
    style.attributes.contains(Attributes::INVERSE) || style.bg != Color::Default
}

/// Whether these cells of a visible row are highlighted, and not just on a coloured ground.
pub fn is_highlighted(frame: &Frame, row: usize, cols: &Range<usize>) -> bool {
    let rows = frame.screen();
    let style = rows[row].cell((cols.start + cols.end) / 2).1;
    let ground_below = rows
        .get(row + 1)
        .unwrap_or(&rows[row])
        .cell(cols.start)
        .1
        .bg;
    style.attributes.contains(Attributes::INVERSE)
        || (stands_out(style) && style.bg != ground_below)
}

/// Whether the row is a title or a status line, in which this style is the usual one.
pub fn is_bar(frame: &Frame, row: usize, style: Style) -> bool {
    let rows = frame.screen();
    let texts = rows[row]
        .cells()
        .filter(|(text, _)| !text.trim().is_empty());
    let (alike, others): (Vec<_>, Vec<_>) = texts.partition(|(_, own)| *own == style);
    (row == 0 || row + 1 == rows.len())
        && alike.len() > others.len()
        && rows[row].text().trim().contains("  ")
}
