//! Colours and attributes of a cell.

use std::fmt::{self, Write};

pub const COLOR_NAMES: [&str; 16] = [
    "black",
    "red",
    "green",
    "yellow",
    "blue",
    "magenta",
    "cyan",
    "white",
    "bright_black",
    "bright_red",
    "bright_green",
    "bright_yellow",
    "bright_blue",
    "bright_magenta",
    "bright_cyan",
    "bright_white",
];

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u8 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const UNDERLINE = 1 << 3;
        const INVERSE = 1 << 4;
    }
}

/// Each attribute's name in specs and baselines, and its SGR code.
const ATTRIBUTES: [(Attributes, &str, u8); 5] = [
    (Attributes::BOLD, "bold", 1),
    (Attributes::DIM, "dim", 2),
    (Attributes::ITALIC, "italic", 3),
    (Attributes::UNDERLINE, "underline", 4),
    (Attributes::INVERSE, "inverse", 7),
];

impl Attributes {
    pub const VISIBLE_ON_SPACE: Self = Self::UNDERLINE.union(Self::INVERSE);

    pub fn named(self) -> impl Iterator<Item = (Self, &'static str)> {
        ATTRIBUTES.into_iter().filter(move |entry| self.contains(entry.0)).map(|(attribute, name, _)| (attribute, name))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.named().map(|(_, name)| name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

impl Color {
    pub fn parse(name: &str) -> Option<Self> {
        if let Some(hex) = name.strip_prefix('#') {
            let valid = hex.len() == 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
            let [_, red, green, blue] = u32::from_str_radix(hex, 16).ok().filter(|_| valid)?.to_be_bytes();
            return Some(Self::Rgb(red, green, blue));
        }
        let named = (0..).zip(COLOR_NAMES).find(|(_, known)| *known == name).map(|(index, _)| Self::Indexed(index));
        named.or((name == "default").then_some(Self::Default))
    }

    fn write_sgr(self, out: &mut String, layer: u8) {
        let _ = match self {
            Self::Default => Ok(()),
            Self::Indexed(index) => write!(out, ";{layer};5;{index}"),
            Self::Rgb(red, green, blue) => write!(out, ";{layer};2;{red};{green};{blue}"),
        };
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Default => f.write_str("default"),
            Self::Indexed(index) => match COLOR_NAMES.get(usize::from(index)) {
                Some(name) => f.write_str(name),
                None => write!(f, "{index}"),
            },
            Self::Rgb(red, green, blue) => write!(f, "#{red:02x}{green:02x}{blue:02x}"),
        }
    }
}

impl From<vt100::Color> for Color {
    fn from(color: vt100::Color) -> Self {
        match color {
            vt100::Color::Default => Self::Default,
            vt100::Color::Idx(index) => Self::Indexed(index),
            vt100::Color::Rgb(red, green, blue) => Self::Rgb(red, green, blue),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    pub attributes: Attributes,
}

impl Style {
    /// The part of this style that shows on a space, so that invisible differences fail no test.
    pub fn on_space(self) -> Self {
        if self.attributes.intersects(Attributes::VISIBLE_ON_SPACE) {
            self
        } else {
            Self { bg: self.bg, ..Self::default() }
        }
    }

    /// The sequence that sets exactly this style.
    pub fn sgr(&self) -> String {
        let mut out = String::from("\x1b[0");
        for (_, _, code) in ATTRIBUTES.iter().filter(|entry| self.attributes.contains(entry.0)) {
            let _ = write!(out, ";{code}");
        }
        self.fg.write_sgr(&mut out, 38);
        self.bg.write_sgr(&mut out, 48);
        out + "m"
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colors = [("fg", self.fg), ("bg", self.bg)].into_iter().filter(|(_, color)| *color != Color::Default);
        let words: Vec<_> = colors
            .map(|(layer, color)| format!("{layer}={color}"))
            .chain(self.attributes.names().map(String::from))
            .collect();
        f.write_str(&if words.is_empty() { "plain".into() } else { words.join(" ") })
    }
}
