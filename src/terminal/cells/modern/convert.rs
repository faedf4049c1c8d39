//! Between the cells of `alacritty_terminal` and our styles and rows.

use std::num::NonZeroU32;

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{Color as CellColor, NamedColor, Rgb};

use super::{WIDE_PARTS, clusters};
use crate::terminal::images::PLACEHOLDER;
use crate::terminal::{Attributes, Color, LinkId, Row, Style};

const FLAGS: [(Attributes, Flags); 12] = [
    // The crate has no flag for it, and this bit is free.
    (Attributes::BLINK, Flags::from_bits_retain(1 << 15)),
    (Attributes::DOUBLE, Flags::DOUBLE_UNDERLINE),
    (Attributes::CURLY, Flags::UNDERCURL),
    (Attributes::DOTTED, Flags::DOTTED_UNDERLINE),
    (Attributes::DASHED, Flags::DASHED_UNDERLINE),
    (Attributes::BOLD, Flags::BOLD),
    (Attributes::DIM, Flags::DIM),
    (Attributes::ITALIC, Flags::ITALIC),
    (Attributes::UNDERLINE, Flags::UNDERLINE),
    (Attributes::INVERSE, Flags::INVERSE),
    (Attributes::CONCEAL, Flags::HIDDEN),
    (Attributes::STRIKETHROUGH, Flags::STRIKEOUT),
];
const DEFAULT_BACKGROUND: CellColor = CellColor::Named(NamedColor::Background);

#[inline]
pub fn pen_cell(pen: Style) -> Cell {
    let color = |color, default| match color {
        Color::Default => CellColor::Named(default),
        Color::Indexed(index) => CellColor::Indexed(index),
        Color::Rgb(r, g, b) => CellColor::Spec(Rgb { r, g, b }),
    };
    let mut cell = Cell {
        fg: color(pen.fg, NamedColor::Foreground),
        bg: color(pen.bg, NamedColor::Background),
        ..Cell::default()
    };
    if !pen.attributes.is_empty() {
        FLAGS.iter().for_each(|&(attribute, flag)| {
            cell.flags.set(flag, pen.attributes.contains(attribute))
        });
    }
    // The crate's own links cost two more allocations each, and links are far more common than coloured underlines.
    // So the two swap their places: a link is a number in the underline's colour, and that colour is a link.
    if pen.underline_color != Color::Default {
        let color = serde_json::json!(pen.underline_color).to_string();
        cell.set_hyperlink(Some(Hyperlink::new(Some(""), color)));
    }
    if let Some(LinkId(number)) = pen.link {
        let [_, r, g, b] = number.get().to_be_bytes();
        cell.set_underline_color(Some(CellColor::Spec(Rgb { r, g, b })));
    }
    cell
}

fn link_of(cell: &Cell) -> Option<LinkId> {
    let CellColor::Spec(Rgb { r, g, b }) = cell.underline_color()? else {
        return None;
    };
    NonZeroU32::new(u32::from_be_bytes([0, r, g, b])).map(LinkId)
}

fn style_of(cell: &Cell) -> Style {
    let color = |color| match color {
        CellColor::Named(_) => Color::Default,
        CellColor::Indexed(index) => Color::Indexed(index),
        CellColor::Spec(Rgb { r, g, b }) => Color::Rgb(r, g, b),
    };
    let mut attributes = Attributes::empty();
    if !cell.flags.is_empty() {
        for (attribute, flag) in FLAGS {
            attributes.set(attribute, cell.flags.contains(flag));
        }
    }
    let underline_color = (attributes.contains(Attributes::UNDERLINE) || cell.c == PLACEHOLDER)
        .then(|| serde_json::from_str(cell.hyperlink()?.uri()).ok());
    Style {
        underline_color: underline_color.flatten().unwrap_or_default(),
        fg: color(cell.fg),
        bg: color(cell.bg),
        attributes,
        link: link_of(cell),
    }
}

pub fn is_unused(cell: &Cell) -> bool {
    cell.c == ' ' && cell.bg == DEFAULT_BACKGROUND && cell.flags.is_empty() && cell.extra.is_none()
}

pub fn row(cells: &[Cell]) -> Row {
    let last_flags = cells.last().map_or(Flags::empty(), |last| last.flags);
    let used = if last_flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) {
        cells.len() - 1
    } else {
        cells
            .iter()
            .rposition(|cell| !is_unused(cell))
            .map_or(0, |last| last + 1)
    };
    let mut row = Row::with_capacity(used);
    row.wrapped = last_flags.contains(Flags::WRAPLINE);
    let mut text = String::new();
    let mut cells = cells[..used].iter().peekable();
    while let Some(cell) = cells.next() {
        let style = style_of(cell);
        text.clear();
        clusters::push_text(cell, &mut text);
        let is_right_half = |next: &&Cell| next.flags.contains(Flags::WIDE_CHAR_SPACER);
        if cell.flags.contains(Flags::WIDE_CHAR) && cells.next_if(is_right_half).is_some() {
            row.push(&text, style);
            row.push("", style);
        } else if text == " " || cell.flags.intersects(WIDE_PARTS) {
            // Also half of a wide character, which a resize of the alternate screen has cut.
            row.push(" ", style.on_space());
        } else {
            row.push(&text, style);
        }
    }
    row
}
