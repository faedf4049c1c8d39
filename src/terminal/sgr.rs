//! Reading a style from the parameters of SGR, in all of its spellings.

use vte::{Params, ParamsIter};

use super::{Attributes, Color, Style, TerminalKind, UNDERLINES};

#[inline]
pub fn apply(mut pen: Style, params: &Params, kind: TerminalKind) -> Style {
    let mut rest = params.iter();
    while let Some(values) = rest.next() {
        match *values {
            [layer @ (38 | 48 | 58), ref with_colons @ ..] => {
                match (layer, extended_color(with_colons, &mut rest)) {
                    (38, Some(color)) => pen.fg = color,
                    (48, Some(color)) => pen.bg = color,
                    (_, Some(color)) if kind == TerminalKind::Modern => pen.underline_color = color,
                    _ => {}
                }
            }
            _ => pen = apply_one(pen, values, kind),
        }
    }
    pen
}

/// For a parameter that takes no others as its values.
#[inline]
pub fn apply_one(mut pen: Style, values: &[u16], kind: TerminalKind) -> Style {
    match *values {
        [0] => {
            pen = Style {
                link: pen.link,
                ..Style::default()
            }
        }
        [code @ 30..=37] => pen.fg = Color::Indexed(code as u8 - 30),
        [code @ 40..=47] => pen.bg = Color::Indexed(code as u8 - 40),
        [code @ 90..=97] => pen.fg = Color::Indexed(code as u8 - 90 + 8),
        [code @ 100..=107] => pen.bg = Color::Indexed(code as u8 - 100 + 8),
        [39] => pen.fg = Color::Default,
        [49] => pen.bg = Color::Default,
        [59] => pen.underline_color = Color::Default,
        [4, 0] | [24] => pen.attributes -= Attributes::UNDERLINE | Attributes::SHAPES,
        [4] => underline(&mut pen, 1, kind),
        [21] => underline(&mut pen, 2, kind),
        [4, shape] => underline(&mut pen, shape, kind),
        [22] => pen.attributes -= Attributes::BOLD | Attributes::DIM,
        [code @ 23..=29] => pen.attributes -= Attributes::set_by(code - 20),
        [code @ 1..=9] => {
            // A cell of `vt100` is bold or dim, whichever came last.
            if kind == TerminalKind::Xterm && code <= 2 {
                pen.attributes -= Attributes::BOLD | Attributes::DIM;
            }
            pen.attributes |= Attributes::set_by(code);
        }
        _ => {}
    }
    pen
}

fn underline(pen: &mut Style, shape: u16, kind: TerminalKind) {
    pen.attributes = (pen.attributes - Attributes::SHAPES) | Attributes::UNDERLINE;
    if let (TerminalKind::Modern, Some((_, shape))) = (kind, UNDERLINES.get(usize::from(shape) - 1))
    {
        pen.attributes |= *shape;
    }
}

/// The colour's values follow either after colons, or as parameters of their own.
fn extended_color(with_colons: &[u16], rest: &mut ParamsIter) -> Option<Color> {
    let byte = |value: u16| u8::try_from(value).ok();
    let rgb = |red, green, blue| Some(Color::Rgb(byte(red)?, byte(green)?, byte(blue)?));
    let mut next = || rest.next().map_or(0, |values| values[0]);
    match *with_colons {
        [] => match next() {
            5 => byte(next()).map(Color::Indexed),
            2 => rgb(next(), next(), next()),
            _ => None,
        },
        [5, index] => byte(index).map(Color::Indexed),
        [2, .., red, green, blue] => rgb(red, green, blue),
        _ => None,
    }
}
