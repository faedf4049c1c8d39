//! The colours in which a screen is shown.

use crate::terminal::{Attributes, Background, Color, Style};

/// For backgrounds and for text on them. Programs such as dialog count on this deep blue and on this grey for white.
const CLASSIC: [u32; 16] = [
    0x000000, 0xb21818, 0x14801a, 0x9a6a00, 0x1420a8, 0xa018a0, 0x0c8a92, 0xc0c0c0, 0x606060,
    0xff5454, 0x54ff54, 0xffff54, 0x5454ff, 0xff54ff, 0x54ffff, 0xffffff,
];
/// For text on the dark screen itself, where the classic blue could not be read.
const ON_DARK: [u32; 16] = [
    0x4a5160, 0xf2656f, 0x62c97a, 0xe5c07b, 0x5aa2f5, 0xc989e8, 0x4fc4d0, 0xd0d5de, 0x7b8496,
    0xff8b92, 0x8ee6a0, 0xffdf9b, 0x8cc2ff, 0xe2b0fa, 0x85e4ed, 0xffffff,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rgb(u32);

impl std::fmt::Display for Rgb {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Palette {
    pub ink: Rgb,
    pub paper: Rgb,
    on_paper: &'static [u32; 16],
}

fn resolve(color: Color, named: &[u32; 16]) -> Option<Rgb> {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match color {
        Color::Default => return None,
        Color::Indexed(index @ 0..16) => return Some(Rgb(named[usize::from(index)])),
        Color::Indexed(index @ 16..232) => {
            [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level)
        }
        Color::Indexed(index) => [8 + 10 * (index - 232); 3],
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    Some(Rgb(u32::from_be_bytes([0, red, green, blue])))
}

impl Palette {
    pub fn new(background: Background) -> Self {
        match background {
            Background::Dark => Self {
                ink: Rgb(0xd0d5de),
                paper: Rgb(0x0f1218),
                on_paper: &ON_DARK,
            },
            Background::Light => Self {
                ink: Rgb(0x16181d),
                paper: Rgb(0xffffff),
                on_paper: &CLASSIC,
            },
        }
    }

    /// The text's colour and the background's, where they are not the ink and the paper.
    pub fn colors(&self, style: Style) -> (Option<Rgb>, Option<Rgb>) {
        let is_on_dark = matches!(style.bg, Color::Indexed(0 | 4)) && style.fg != Color::Indexed(0);
        let named = match style.bg {
            Color::Default => self.on_paper,
            _ if is_on_dark => &ON_DARK,
            _ => &CLASSIC,
        };
        // dialog draws its light edges in bold white on white, and counts on bold being brighter.
        let fg = match style.fg {
            Color::Indexed(index @ ..8)
                if style.fg == style.bg && style.attributes.contains(Attributes::BOLD) =>
            {
                Color::Indexed(index + 8)
            }
            other => other,
        };
        let (text, background) = (resolve(fg, named), resolve(style.bg, &CLASSIC));
        if style.attributes.contains(Attributes::INVERSE) {
            (background.or(Some(self.paper)), text.or(Some(self.ink)))
        } else {
            (text, background)
        }
    }
}
