//! Text as HTML in which every cell has the same width, whatever the font does.

use std::ops::Range;

use maud::{Markup, html};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::picture::{Palette, images};
use crate::terminal::{Frame, Row, Style};
use crate::text::{escape_block, escape_line};

fn cell(text: &str, is_wide: bool) -> Markup {
    html! { @if text.is_ascii() { (text) } @else { i.wide[is_wide] { (escape_line(text)) } } }
}

/// `text` has no control characters.
pub fn cells(text: &str) -> Markup {
    if text.is_ascii() {
        return html! { (text) };
    }
    html! { @for cluster in text.graphemes(true) { (cell(cluster, cluster.width() > 1)) } }
}

fn css(style: Style, cells: usize, palette: Palette) -> String {
    let (color, background) = palette.colors(style);
    let (underline, _) = palette.colors(Style {
        fg: style.underline_color,
        ..Style::default()
    });
    let colors = [
        ("color", color),
        ("background", background),
        ("text-decoration-color", underline),
    ]
    .into_iter()
    .filter_map(|(name, color)| Some(format!(";{name}:{}", color?)));
    format!("width:{cells}ch{}", colors.collect::<String>())
}

fn row(row: &Row, frame: &Frame, palette: Palette) -> Markup {
    html! {
        div {
            @for (cols, style) in row.runs() {
                @let classes = style.attributes.names().collect::<Vec<_>>().join(" ");
                span class=[(!classes.is_empty()).then_some(classes)] style=(css(style, cols.len(), palette))
                    title=[frame.address(style).map(escape_line)] {
                    @let text = row.text_in(cols.clone());
                    @if text.is_ascii() { (text) } @else {
                        @for col in cols { (cell(row.cell(col).0, row.cell(col + 1).0.is_empty())) }
                    }
                }
            }
        }
    }
}

/// `changed` are rows, each with some of its columns.
pub fn of_frame(frame: &Frame, palette: Palette, changed: &[(usize, Range<usize>)]) -> Markup {
    let cursor = frame.cursor;
    html! {
        div.grid style={ "--cols:" (frame.size.width) } {
            @for line in frame.screen() { (row(line, frame, palette)) }
            @if !frame.images.is_empty() {
                svg viewBox={ "0 0 " (frame.size.width) " " (frame.size.height) } preserveAspectRatio="none" role="img" aria-label="The images on the screen" {
                    @for image in &frame.images { (images::draw(image, (1, 1), images::source(image))) }
                }
            }
            @if cursor.visible { b.cursor.(cursor.shape.name()) style={ "--row:" (cursor.row) ";--col:" (cursor.col) } {} }
            @for (row, cols) in changed { b.changed style={ "--row:" (row) ";--col:" (cols.start) ";width:" (cols.len()) "ch" } {} }
        }
    }
}

pub fn of_text(text: &str, width: u16) -> Markup {
    html! { div.grid style={ "--cols:" (width) } { @for line in escape_block(text).lines() { div { span { (cells(line)) } } } } }
}
