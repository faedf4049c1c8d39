//! A frame as HTML in which every cell has the same width, whatever the font does.

use maud::{Markup, html};

use crate::terminal::{Attributes, Color, Frame, Row, Style};
use crate::text::escape_line;

const PALETTE: [u32; 16] = [
    0x1c2028, 0xf2656f, 0x62c97a, 0xe5c07b, 0x5aa2f5, 0xc989e8, 0x4fc4d0, 0xd0d5de, 0x7b8496, 0xff8b92, 0x8ee6a0,
    0xffdf9b, 0x8cc2ff, 0xe2b0fa, 0x85e4ed, 0xffffff,
];

fn css_color(color: Color) -> Option<String> {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match color {
        Color::Default => return None,
        Color::Indexed(index @ 0..16) => return Some(format!("#{:06x}", PALETTE[usize::from(index)])),
        Color::Indexed(index @ 16..232) => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        Color::Indexed(index) => [8 + 10 * (index - 232); 3],
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}

fn css(style: Style, cells: usize) -> String {
    let (mut fg, mut bg) = (css_color(style.fg), css_color(style.bg));
    if style.attributes.contains(Attributes::INVERSE) {
        (fg, bg) = (bg.or(Some("var(--screen)".into())), fg.or(Some("var(--ink)".into())));
    }
    let colors =
        [("color", fg), ("background", bg)].into_iter().filter_map(|(name, color)| Some(format!(";{name}:{}", color?)));
    format!("width:{cells}ch{}", colors.collect::<String>())
}

fn row(row: &Row) -> Markup {
    html! {
        div {
            @for (cols, style) in row.runs() {
                @let classes = style.attributes.names().collect::<Vec<_>>().join(" ");
                span class=[(!classes.is_empty()).then_some(classes)] style=(css(style, cols.len())) {
                    @for col in cols {
                        @let text = row.cell(col).0;
                        @if text.is_ascii() { (text) } @else { i.wide[row.cell(col + 1).0.is_empty()] { (escape_line(text)) } }
                    }
                }
            }
        }
    }
}

pub fn render(frame: &Frame) -> Markup {
    html! {
        div.grid style={ "--cols:" (frame.size.width) ";--row:" (frame.cursor.row) ";--col:" (frame.cursor.col) } {
            @for line in frame.screen() { (row(line)) }
            @if frame.cursor.visible { b.cursor {} }
        }
    }
}
