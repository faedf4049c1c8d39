//! The `style` of a matcher.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Parsed, plain, without_nulls};
use super::spelling::suggestion;
use crate::spec::StyleMatcher;
use crate::spec::Version::V5;
use crate::terminal::{Attributes, COLOR_NAMES, Color, TerminalKind};

const fn attribute(name: &'static str) -> Field {
    field(
        name,
        V5,
        Kind::Flag,
        "Whether the cells must have this attribute, or must lack it.",
    )
}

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
    attribute("underline"),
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
    let modern_only = Attributes::MODERN_ONLY
        .names()
        .chain(["link"])
        .find_map(|name| object.get(name));
    if let (Some(field), TerminalKind::Xterm) = (modern_only, terminal) {
        let rule = "be left out with the xterm terminal, which does not keep it; use \"terminal\": \"modern\"";
        return Err(field.must(rule));
    }
    let mut style = StyleMatcher {
        fg: object.optional("fg", color)?,
        bg: object.optional("bg", color)?,
        link: object.optional("link", Node::text)?,
        ..StyleMatcher::default()
    };
    for (attribute, name) in Attributes::all().named() {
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
            "link": self.link.as_deref().map(plain),
        });
        for (attributes, is_wanted) in [(self.with, true), (self.without, false)] {
            for name in attributes.names() {
                style[name] = is_wanted.into();
            }
        }
        without_nulls(style)
    }
}
