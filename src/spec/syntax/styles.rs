//! The `style` of a matcher.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Parsed, plain, without_nulls};
use super::spelling::suggestion;
use crate::spec::StyleMatcher;
use crate::spec::Version::V5;
use crate::terminal::{Attributes, COLOR_NAMES, Color, TerminalKind, UNDERLINES};

const fn attribute(name: &'static str) -> Field {
    field(
        name,
        V5,
        Kind::Flag,
        "Whether the cells must have this attribute, or must lack it.",
    )
}

const SHAPE: Kind = Kind::Choice(|| UNDERLINES.map(|(name, _)| name).into());
const FIELDS: &[Field] = &[
    field(
        "fg",
        V5,
        Kind::Color,
        "The text's colour: a name, a palette number or #rrggbb.",
    ),
    field(
        "bg",
        V5,
        Kind::Color,
        "The background's colour: a name, a palette number or #rrggbb.",
    ),
    attribute("bold"),
    attribute("dim"),
    attribute("italic"),
    field(
        "underline",
        V5,
        Kind::Either(&Kind::Flag, &SHAPE),
        "Whether the cells must be underlined, or the shape that the line must have.",
    ),
    field(
        "underline_color",
        V5,
        Kind::Color,
        "The underline's colour: a name, a palette number or #rrggbb.",
    ),
    attribute("blink"),
    attribute("inverse"),
    field(
        "conceal",
        V5,
        Kind::Flag,
        "With true, the matcher sees concealed text, and only that.",
    ),
    attribute("strikethrough"),
    field(
        "link",
        V5,
        Kind::Text,
        "The exact address that the cells must link to.",
    ),
];
pub const SHARED: Shared = Shared {
    name: "style",
    fields: || FIELDS,
};
pub const STYLE: Field = field(
    "style",
    V5,
    Kind::Shared(&SHARED),
    "The style that every matched cell must have.",
);

pub fn style(node: Node, terminal: TerminalKind) -> Parsed<StyleMatcher> {
    let object = node.object()?.not_empty()?;
    let shape = object.get("underline").filter(|node| node.is_string());
    let modern_only = Attributes::MODERN_ONLY
        .names()
        .chain(["link", "underline_color"])
        .find_map(|name| object.get(name))
        .or(shape);
    if let (Some(field), TerminalKind::Xterm) = (modern_only, terminal) {
        let rule = "be left out with the xterm terminal, which does not keep it; use \"terminal\": \"modern\"";
        return Err(field.must(rule));
    }
    let mut style = StyleMatcher {
        fg: object.optional("fg", color)?,
        bg: object.optional("bg", color)?,
        link: object.optional("link", Node::text)?,
        underline_color: object.optional("underline_color", color)?,
        ..StyleMatcher::default()
    };
    let mut flags = Attributes::all();
    if let Some(shape) = shape {
        let shape = shape.of_kind(&SHAPE).named(&UNDERLINES)?;
        flags -= Attributes::UNDERLINE;
        style.with = Attributes::UNDERLINE | shape;
        style.without.set(Attributes::SHAPES, shape.is_empty());
    }
    for (attribute, name) in flags.named() {
        match object.optional(name, Node::boolean)? {
            Some(true) => style.with |= attribute,
            Some(false) => style.without |= attribute,
            None => {}
        }
    }
    Ok(style)
}

fn color(node: Node) -> Parsed<Color> {
    let name = if node.is_string() {
        node.string()?
    } else {
        String::new()
    };
    // A variable can only give a number as text.
    let index = match name.parse() {
        Ok(index) => Some(index),
        _ => node.number().ok().map(|index| index as u8),
    };
    index.map(Color::Indexed).or_else(|| Color::parse(&name)).ok_or_else(|| {
        let advice = suggestion(&name, COLOR_NAMES);
        node.must(format!("be a name such as \"red\", \"default\", a number from 0 to 255, or \"#rrggbb\"{advice}"))
    })
}

fn color_to_json(color: Color) -> Value {
    match color {
        Color::Indexed(index) if usize::from(index) >= COLOR_NAMES.len() => json!(index),
        named => json!(named.to_string()),
    }
}

impl StyleMatcher {
    /// Null for any style.
    pub fn to_json(&self) -> Value {
        if *self == Self::default() {
            return Value::Null;
        }
        let mut style = json!({
            "fg": self.fg.map(color_to_json),
            "bg": self.bg.map(color_to_json),
            "underline_color": self.underline_color.map(color_to_json),
            "link": self.link.as_deref().map(plain),
        });
        for (attributes, is_wanted) in [(self.with, true), (self.without, false)] {
            for (_, name) in attributes.named() {
                style[name] = is_wanted.into();
            }
        }
        if let Some(shape) = self.underline() {
            style["underline"] = shape.into();
        }
        without_nulls(style)
    }
}
