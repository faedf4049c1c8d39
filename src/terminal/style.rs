//! Colours and attributes of a cell.

use std::fmt;

use super::LinkId;
use serde::{Deserialize, Serialize};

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
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Attributes: u16 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const UNDERLINE = 1 << 3;
        const INVERSE = 1 << 4;
        const CONCEAL = 1 << 5;
        const STRIKETHROUGH = 1 << 6;
        const BLINK = 1 << 7;
        /// An underline has at most one of these four, and is straight without.
        const DOUBLE = 1 << 8;
        const CURLY = 1 << 9;
        const DOTTED = 1 << 10;
        const DASHED = 1 << 11;
    }
}

/// Each attribute's name in specs and baselines, and its SGR code.
const ATTRIBUTES: [(Attributes, &str, u16); 8] = [
    (Attributes::BOLD, "bold", 1),
    (Attributes::DIM, "dim", 2),
    (Attributes::ITALIC, "italic", 3),
    (Attributes::UNDERLINE, "underline", 4),
    (Attributes::BLINK, "blink", 5),
    (Attributes::INVERSE, "inverse", 7),
    (Attributes::CONCEAL, "conceal", 8),
    (Attributes::STRIKETHROUGH, "strikethrough", 9),
];

/// In the order of their numbers in SGR 4, from 1.
pub const UNDERLINES: [(&str, Attributes); 5] = [
    ("straight", Attributes::empty()),
    ("double", Attributes::DOUBLE),
    ("curly", Attributes::CURLY),
    ("dotted", Attributes::DOTTED),
    ("dashed", Attributes::DASHED),
];

impl Attributes {
    pub const SHAPES: Self = Self::DOUBLE
        .union(Self::CURLY)
        .union(Self::DOTTED)
        .union(Self::DASHED);
    pub const VISIBLE_ON_SPACE: Self = Self::UNDERLINE
        .union(Self::INVERSE)
        .union(Self::STRIKETHROUGH);
    pub const MODERN_ONLY: Self = Self::CONCEAL.union(Self::STRIKETHROUGH).union(Self::BLINK);

    pub(super) fn set_by(sgr_code: u16) -> Self {
        match sgr_code {
            6 => Self::BLINK,
            _ => ATTRIBUTES
                .iter()
                .find(|entry| entry.2 == sgr_code)
                .map_or(Self::empty(), |entry| entry.0),
        }
    }

    pub fn named(self) -> impl Iterator<Item = (Self, &'static str)> {
        ATTRIBUTES
            .into_iter()
            .filter(move |entry| self.contains(entry.0))
            .map(|(attribute, name, _)| (attribute, name))
    }

    /// The number and the name of an underline that is not straight.
    pub fn shape(self) -> Option<(u16, &'static str)> {
        let (number, (name, _)) = (1..)
            .zip(UNDERLINES)
            .find(|(_, (_, shape))| self.intersects(*shape))?;
        Some((number, name))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let shape = self.shape().map(|(_, name)| name);
        self.named().map(|(_, name)| name).chain(shape)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
            let [_, red, green, blue] = u32::from_str_radix(hex, 16)
                .ok()
                .filter(|_| valid)?
                .to_be_bytes();
            return Some(Self::Rgb(red, green, blue));
        }
        let named = (0..)
            .zip(COLOR_NAMES)
            .find(|(_, known)| *known == name)
            .map(|(index, _)| Self::Indexed(index));
        named.or((name == "default").then_some(Self::Default))
    }

    pub fn is_default(&self) -> bool {
        *self == Self::Default
    }

    /// As xterm reports it, with colons.
    fn reported_sgr(self, base: u8) -> String {
        match self {
            Self::Default => String::new(),
            Self::Indexed(index @ 0..8) if base < 50 => format!(";{}", base + index),
            Self::Indexed(index @ 8..16) if base < 50 => format!(";{}", base + 52 + index),
            Self::Indexed(index) => format!(";{}:5:{index}", base + 8),
            Self::Rgb(red, green, blue) => format!(";{}:2::{red}:{green}:{blue}", base + 8),
        }
    }

    /// `base` is 30 for the foreground, 40 for the background and 50 for the underline.
    fn write_sgr(self, out: &mut String, base: u16) {
        let values: &[u16] = match self {
            Self::Default => &[],
            Self::Indexed(index @ 0..8) if base < 50 => &[base + u16::from(index)],
            Self::Indexed(index) => &[base + 8, 5, index.into()],
            Self::Rgb(red, green, blue) => &[base + 8, 2, red.into(), green.into(), blue.into()],
        };
        for &value in values {
            out.push(';');
            push_number(out, value);
        }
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

/// Several times quicker than `write!`, which shows in floods of output.
pub(super) fn push_number(out: &mut String, number: u16) {
    if number >= 10 {
        push_number(out, number / 10);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    #[serde(default, skip_serializing_if = "Color::is_default")]
    pub underline_color: Color,
    pub attributes: Attributes,
    /// The frame has its address.
    pub link: Option<LinkId>,
}

impl Style {
    /// The part of this style that shows on a space, so that invisible differences fail no test.
    pub fn on_space(self) -> Self {
        if self.attributes.intersects(Attributes::VISIBLE_ON_SPACE) {
            self
        } else {
            Self {
                bg: self.bg,
                link: self.link,
                ..Self::default()
            }
        }
    }

    /// The answer to a question for the current style.
    pub(super) fn reported_sgr(&self) -> String {
        let mut out = String::from("0");
        self.write_attributes(&mut out);
        for (color, base) in [(self.fg, 30), (self.bg, 40), (self.underline_color, 50)] {
            out += &color.reported_sgr(base);
        }
        out + "m"
    }

    /// Adds the sequence that sets exactly these colours and attributes.
    pub fn write_sgr(&self, out: &mut String) {
        out.push_str("\x1b[0");
        self.write_attributes(out);
        self.fg.write_sgr(out, 30);
        self.bg.write_sgr(out, 40);
        self.underline_color.write_sgr(out, 50);
        out.push('m');
    }

    #[inline]
    fn write_attributes(&self, out: &mut String) {
        for (attribute, _, code) in ATTRIBUTES
            .iter()
            .filter(|entry| self.attributes.contains(entry.0))
        {
            out.push(';');
            push_number(out, *code);
            if *attribute == Attributes::UNDERLINE
                && let Some((number, _)) = self.attributes.shape()
            {
                out.push(':');
                push_number(out, number);
            }
        }
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colors = [
            ("fg", self.fg),
            ("bg", self.bg),
            ("underline_color", self.underline_color),
        ]
        .into_iter()
        .filter(|(_, color)| *color != Color::Default);
        let words: Vec<_> = colors
            .map(|(layer, color)| format!("{layer}={color}"))
            .chain(self.attributes.names().map(String::from))
            .collect();
        f.write_str(&if words.is_empty() {
            "plain".into()
        } else {
            words.join(" ")
        })
    }
}
