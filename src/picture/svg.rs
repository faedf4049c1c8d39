//! A film as an SVG that plays by CSS alone, since GitHub runs no script in an image and loads no font for it.

use std::collections::HashMap;

use maud::{Markup, PreEscaped, html};

use super::{Film, Palette, Shot, images};
use crate::terminal::{Attributes, CursorShape, Frame, Row, Style};
use crate::text::escape_line;

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;
const MARGIN: usize = 16;
const FONT: &str = "font:15px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace";

/// Runs of ASCII, and each other character alone, so that no font can push a cell out of its column.
fn pieces(row: &Row, cols: std::ops::Range<usize>) -> Vec<(usize, usize, String)> {
    let mut pieces: Vec<(usize, usize, String)> = Vec::new();
    for col in cols {
        match (row.cell(col).0, pieces.last_mut()) {
            ("", Some((_, width, _))) => *width += 1,
            (text, Some((_, width, run))) if text.is_ascii() && run.is_ascii() => {
                *width += 1;
                run.push_str(text);
            }
            (text, _) => pieces.push((col, 1, text.into())),
        }
    }
    pieces
}

fn draw_row(row: &Row, palette: Palette) -> Markup {
    let has = |style: Style, attribute, value: &'static str| {
        style.attributes.contains(attribute).then_some(value)
    };
    let decoration = |style| {
        has(style, Attributes::UNDERLINE, "underline").or(has(
            style,
            Attributes::STRIKETHROUGH,
            "line-through",
        ))
    };
    html! {
        @for (cols, style) in row.runs() {
            @let (color, background) = palette.colors(style);
            @if let Some(fill) = background {
                rect x=(cols.start * CELL_WIDTH) width=(cols.len() * CELL_WIDTH) height=(CELL_HEIGHT) fill=(fill) shape-rendering="crispEdges" {}
            }
            @for (col, width, text) in pieces(row, cols).into_iter().filter(|piece| !piece.2.trim().is_empty()) {
                text x=(col * CELL_WIDTH) y=(BASELINE) textLength=(width * CELL_WIDTH) lengthAdjust="spacingAndGlyphs" fill=[color]
                    font-weight=[has(style, Attributes::BOLD, "bold")] font-style=[has(style, Attributes::ITALIC, "italic")]
                    opacity=[has(style, Attributes::DIM, ".65")] text-decoration=[decoration(style)] { (escape_line(&text)) }
            }
        }
    }
}

fn draw_cursor(frame: &Frame) -> Markup {
    let (x, y) = (
        frame.cursor.col * CELL_WIDTH,
        frame.cursor.row * CELL_HEIGHT,
    );
    let (y, width, height) = match frame.cursor.shape {
        CursorShape::Block => (y, CELL_WIDTH, CELL_HEIGHT),
        CursorShape::Underline => (y + CELL_HEIGHT - 2, CELL_WIDTH, 2),
        CursorShape::Bar => (y, 2, CELL_HEIGHT),
    };
    html! { @if frame.cursor.visible { rect x=(x) y=(y) width=(width) height=(height) opacity=".5" {} } }
}

/// The shots lie side by side on a reel, which jumps from one to the next. Where motion is unwanted, the last shows.
fn animation(film: &Film, pitch: usize) -> String {
    let stop = |(number, shot): (usize, &Shot)| {
        let percent = 100.0 * shot.at.as_secs_f64() / film.length.as_secs_f64();
        format!(
            "{percent:.3}%{{transform:translateX(-{}px)}}",
            number * pitch
        )
    };
    let stops: String = film.shots.iter().enumerate().map(stop).collect();
    let (seconds, last) = (film.length.as_secs_f64(), (film.shots.len() - 1) * pitch);
    format!(
        "@keyframes play{{{stops}}}.reel{{transform:translateX(-{last}px);animation:play {seconds:.2}s step-end infinite}}\
         @media(prefers-reduced-motion){{.reel{{animation:none}}}}"
    )
}

pub fn render(film: &Film) -> String {
    let palette = Palette::new(film.terminal.background);
    let sizes = || film.shots.iter().map(|shot| shot.frame.size);
    let width = sizes()
        .map(|size| usize::from(size.width))
        .max()
        .unwrap_or(0)
        * CELL_WIDTH
        + 2 * MARGIN;
    let height = sizes()
        .map(|size| usize::from(size.height))
        .max()
        .unwrap_or(0)
        * CELL_HEIGHT
        + 2 * MARGIN;
    // Each distinct row and picture is drawn once, and used by every shot that has it.
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut number_of = |drawn: Markup| {
        let (drawn, next) = (drawn.0, numbers.len());
        (!drawn.is_empty()).then(|| *numbers.entry(drawn).or_insert(next))
    };
    let reel = html! {
        @for (place, shot) in film.shots.iter().enumerate() {
            g transform={ "translate(" (place * width + MARGIN) " " (MARGIN) ")" } {
                @for (index, row) in shot.frame.screen().iter().enumerate() {
                    @if let Some(number) = number_of(draw_row(row, palette)) { use href={ "#r" (number) } y=(index * CELL_HEIGHT) {} }
                }
                @for image in &shot.frame.images {
                    @if let Some(number) = number_of(images::source(image)) {
                        (images::draw(image, (CELL_WIDTH, CELL_HEIGHT), html! { use href={ "#r" (number) } {} }))
                    }
                }
                (draw_cursor(&shot.frame))
            }
        }
    };
    let mut rows: Vec<_> = numbers.into_iter().collect();
    rows.sort_by_key(|(_, number)| *number);
    let motion = if film.shots.len() > 1 {
        animation(film, width)
    } else {
        String::new()
    };
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } role="img" xml:space="preserve" {
            title { (escape_line(&film.title)) }
            style { (PreEscaped(format!(".reel{{{FONT}}}text{{white-space:pre}}{motion}"))) }
            defs { @for (drawn, number) in rows { g id={ "r" (number) } { (PreEscaped(drawn)) } } }
            rect width=(width) height=(height) rx="8" fill=(palette.paper) {}
            g.reel fill=(palette.ink) { (reel) }
        }
    };
    picture.into_string() + "\n"
}
