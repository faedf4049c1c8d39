//! The parts of a spec that point at something on the screen: matchers, regions, styles, masks and mouse places.

use super::Expression;

use super::Version::{self, V3};
use super::json::{Field, Node, Object, Parsed};
use super::spelling::suggestion;
use super::{Area, CursorMatcher, Mask, Matcher, Mouse, Pattern, Place, Rows, Search, StyleMatcher, index_of};
use crate::terminal::{Attributes, COLOR_NAMES, Color, HISTORY_ROWS, MouseAction, Size};

pub const MATCHER_FIELDS: &[Field] = &[
    ("text", V3),
    ("regex", V3),
    ("region", V3),
    ("style", V3),
    ("scrollback", V3),
    ("count", V3),
    ("cursor", V3),
    ("title", V3),
];
pub const CURSOR_FIELDS: &[Field] = &[("row", V3), ("col", V3), ("visible", V3)];
pub const MASK_FIELDS: &[Field] = &[("regex", V3), ("region", V3), ("replace", V3)];
pub const PLACE_FIELDS: &[Field] = &[("text", V3), ("region", V3), ("row", V3), ("col", V3)];
pub const MAX_COUNT: u64 = 1_000_000;
pub const MAX_REPLACEMENT_CHARS: usize = 100;

/// The value of a version 3 `expect`, on its own.
pub fn parse_matcher(source: &str, size: Size) -> Parsed<Matcher> {
    let mut node = Node::root(source)?;
    node.version = Version::LATEST;
    matcher(node, size)
}

pub fn matcher(node: Node, size: Size) -> Parsed<Matcher> {
    if !node.is_object() {
        return Ok(Matcher::Content(Search::text(&node.text()?)));
    }
    let object = node.object(MATCHER_FIELDS)?;
    let (kind, value) = object.exactly_one(&["text", "regex", "cursor", "title"])?;
    let pattern = match kind {
        "text" => Pattern::Text(value.text()?),
        "regex" => Pattern::Regex(assertion_regex(value)?),
        _ => {
            object.forbid(&["region", "style", "scrollback", "count"], kind)?;
            return if kind == "title" { value.text().map(Matcher::Title) } else { cursor(value, size) };
        }
    };
    let count = object.optional("count", |count| count.integer(0..=MAX_COUNT))?.map(|count| count as usize);
    if count == Some(0) && pattern.can_never_show() {
        return Err(value.must("not hold a control character, which no screen shows, or a count of 0 proves nothing"));
    }
    Ok(Matcher::Content(Search {
        pattern,
        area: area(&object, size)?,
        style: object.optional("style", style)?.unwrap_or_default(),
        count,
    }))
}

fn cursor(node: Node, size: Size) -> Parsed<Matcher> {
    let object = node.object(CURSOR_FIELDS)?.not_empty()?;
    Ok(Matcher::Cursor(CursorMatcher {
        row: object.optional("row", |row| position(row, size.height.into()))?,
        col: object.optional("col", |col| position(col, size.width.into()))?,
        visible: object.optional("visible", Node::boolean)?,
    }))
}

fn regex(node: Node) -> Parsed<Expression> {
    // Screens are searched in composed form.
    let pattern: String = unicode_normalization::UnicodeNormalization::nfc(node.text()?.as_str()).collect();
    if pattern.contains('\u{8}') {
        return Err(node.must(r"not hold a backspace, which is what \b means in JSON; write \\b for a word boundary"));
    }
    Expression::new(&pattern).map_err(|cause| node.must(format!("be a valid regular expression: {cause}")))
}

pub fn assertion_regex(node: Node) -> Parsed<Expression> {
    let regex = regex(node)?;
    let matches_anything = regex
        .for_blank_text()
        .is_some_and(|regex| regex.is_match("") && regex.find("\0").is_some_and(|found| found.is_empty()));
    if matches_anything {
        Err(node.must("not match the empty text everywhere, or it proves nothing"))
    } else {
        Ok(regex)
    }
}

fn position(node: Node, length: usize) -> Parsed<i32> {
    let on_screen = |position: &i32| (0..length as i64).contains(&index_of(*position, length));
    node.signed().filter(on_screen).ok_or_else(|| {
        node.must(format!("lie on the screen: from 1 to {length}, or from -{length} to -1 to count from the end"))
    })
}

fn span(node: Node, length: usize) -> Parsed<(i32, i32)> {
    let Ok([first, last]) = <[Node; 2]>::try_from(node.items().unwrap_or_default()) else {
        return Err(node.must("be [first, last], such as [1, 3]"));
    };
    let (first, last) = (position(first, length)?, position(last, length)?);
    if index_of(first, length) > index_of(last, length) {
        Err(node.must("not end before it starts"))
    } else {
        Ok((first, last))
    }
}

/// The `region` and `scrollback` fields of `object`.
pub fn area(object: &Object, size: Size) -> Parsed<Area> {
    let scrollback = object.flag("scrollback")?;
    let Some(region) = object.optional("region", |region| region.object(&[("rows", V3), ("cols", V3)]))? else {
        return Ok(Area { scrollback, ..Area::default() });
    };
    let height = usize::from(size.height) + if scrollback { HISTORY_ROWS } else { 0 };
    let rows = region.optional("rows", |rows| match rows.is_string() {
        true => rows.one_of(&["cursor"]).map(|_| Rows::Cursor),
        false => span(rows, height).map(|(first, last)| Rows::Between(first, last)),
    })?;
    let cols = region.optional("cols", |cols| span(cols, size.width.into()))?;
    Ok(Area { rows: rows.unwrap_or_default(), cols, scrollback })
}

pub fn style_fields() -> Vec<Field> {
    ["fg", "bg"]
        .into_iter()
        .chain((Attributes::all() - Attributes::MODERN_ONLY).names())
        .map(|name| (name, V3))
        .collect()
}

fn style(node: Node) -> Parsed<StyleMatcher> {
    let object = node.object(&style_fields())?.not_empty()?;
    let mut style = StyleMatcher {
        fg: object.optional("fg", color)?,
        bg: object.optional("bg", color)?,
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
    let name = node.string().unwrap_or_default();
    let indexed = node.integer(0..=255).ok().map(|index| Color::Indexed(index as u8));
    indexed.or_else(|| Color::parse(&name)).ok_or_else(|| {
        let advice = suggestion(&name, COLOR_NAMES);
        node.must(format!("be a name such as \"red\", \"default\", a number from 0 to 255, or \"#rrggbb\"{advice}"))
    })
}

pub fn mask(node: Node, size: Size) -> Parsed<Mask> {
    let object = node.object(MASK_FIELDS)?.not_empty()?;
    let replacement = object.optional("replace", |replace| {
        object.required("regex")?;
        let text = replace.string()?;
        if text.contains(char::is_control) || text.chars().count() > MAX_REPLACEMENT_CHARS {
            return Err(replace.must(format!("be one line of at most {MAX_REPLACEMENT_CHARS} characters")));
        }
        Ok(text)
    })?;
    let mut area = area(&object, size)?;
    // A mask for no particular rows also covers the history, where a snapshot includes that.
    area.scrollback = area.rows == Rows::All;
    Ok(Mask { pattern: object.optional("regex", regex)?.map(Pattern::Regex), area, replacement })
}

pub fn mouse(node: Node, size: Size) -> Parsed<Mouse> {
    let object = node.object(&[&[("action", V3), ("to", V3)], PLACE_FIELDS].concat())?;
    let name = object.required("action")?.one_of(&MouseAction::NAMED.map(|(name, _)| name))?;
    let action =
        MouseAction::NAMED.iter().find(|(known, _)| *known == name).map_or(MouseAction::Click, |named| named.1);
    let to = match action {
        MouseAction::Drag => Some(place(&object.required("to")?.object(PLACE_FIELDS)?, size)?),
        _ => object.forbid(&["to"], name).map(|()| None)?,
    };
    Ok(Mouse { action, at: place(&object, size)?, to })
}

fn place(object: &Object, size: Size) -> Parsed<Place> {
    match object.exactly_one(&["text", "row"])? {
        ("text", text) => {
            object.forbid(&["col"], "text")?;
            Ok(Place::Text(Search { area: area(object, size)?, ..Search::text(&text.text()?) }))
        }
        (_, row) => {
            object.forbid(&["region"], "row")?;
            let col = position(object.required("col")?, size.width.into())?;
            Ok(Place::Cell { row: position(row, size.height.into())?, col })
        }
    }
}
