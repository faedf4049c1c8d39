//! Between the cells of `alacritty_terminal` and our styles and rows.

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::{Color as CellColor, NamedColor, Rgb};

use super::{WIDE_PARTS, clusters};
use crate::terminal::{Attributes, Color, LinkId, Row, Style};

const FLAGS: [(Attributes, Flags); 7] = [
    (Attributes::BOLD, Flags::BOLD),
    (Attributes::DIM, Flags::DIM),
    (Attributes::ITALIC, Flags::ITALIC),
    (Attributes::UNDERLINE, Flags::UNDERLINE),
    (Attributes::INVERSE, Flags::INVERSE),
    (Attributes::CONCEAL, Flags::HIDDEN),
    (Attributes::STRIKETHROUGH, Flags::STRIKEOUT),
];
const DEFAULT_BACKGROUND: CellColor = CellColor::Named(NamedColor::Background);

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
    for (attribute, flag) in FLAGS {
        cell.flags.set(flag, pen.attributes.contains(attribute));
    }
    // A cell holds only the link's number. The addresses are in one table, which has a bound.
    if let Some(LinkId(number)) = pen.link {
        cell.set_hyperlink(Some(Hyperlink::new(Some(number), String::new())));
    }
    cell
}

fn style_of(cell: &Cell) -> Style {
    let color = |color| match color {
        CellColor::Named(_) => Color::Default,
        CellColor::Indexed(index) => Color::Indexed(index),
        CellColor::Spec(Rgb { r, g, b }) => Color::Rgb(r, g, b),
    };
    let mut attributes = Attributes::empty();
    for (attribute, flag) in FLAGS {
        attributes.set(attribute, cell.flags.contains(flag));
    }
    let link = cell.hyperlink().and_then(|link| link.id().parse().ok()).map(LinkId);
    Style { fg: color(cell.fg), bg: color(cell.bg), attributes, link }
}

fn is_unused(cell: &Cell) -> bool {
    cell.c == ' ' && cell.bg == DEFAULT_BACKGROUND && cell.flags.is_empty() && cell.extra.is_none()
}

pub fn row(cells: &[Cell]) -> Row {
    let last_flags = cells.last().map_or(Flags::empty(), |last| last.flags);
    let used = if last_flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) {
        cells.len() - 1
    } else {
        cells.iter().rposition(|cell| !is_unused(cell)).map_or(0, |last| last + 1)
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
