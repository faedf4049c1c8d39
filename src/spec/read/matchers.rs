//! The parts of a spec that point at something on the screen: matchers, regions, styles, masks and mouse places.

use super::json::{Field, Node, Object, Parsed};
use super::source::{File, Source};
use super::spelling::suggestion;
use super::steps::Setting;
use super::variables::Use;
use crate::spec::Version::{self, V3, V4};
use crate::spec::{
    Action, Area, CursorMatcher, Expression, Feature, Mask, Matcher, Mouse, Pattern, Place, Rows,
    Search, StyleMatcher, index_of,
};
use crate::terminal::{
    Attributes, COLOR_NAMES, Color, CursorShape, HISTORY_ROWS, MAX_HEIGHT, MouseAction, Size,
    TerminalKind,
};

pub const MATCHER_FIELDS: &[Field] = &[
    ("text", V3),
    ("regex", V3),
    ("region", V3),
    ("style", V3),
    ("scrollback", V3),
    ("count", V3),
    ("cursor", V3),
    ("title", V3),
    ("lines", V4),
    ("output", V4),
    ("clipboard", V4),
    ("new", V4),
    ("still", V4),
];
pub const MATCHER_KINDS: &[Field] = &[
    ("text", V3),
    ("regex", V3),
    ("cursor", V3),
    ("title", V3),
    ("lines", V4),
    ("output", V4),
    ("clipboard", V4),
];
pub const LINE_FIELDS: &[Field] = &[("text", V4), ("regex", V4), ("style", V4)];
pub const REGION_FIELDS: &[Field] = &[("rows", V3), ("cols", V3), ("box", V4)];
pub const CURSOR_FIELDS: &[Field] = &[("row", V3), ("col", V3), ("visible", V3), ("shape", V4)];
pub const MASK_FIELDS: &[Field] = &[("regex", V3), ("region", V3), ("replace", V3)];
pub const PLACE_FIELDS: &[Field] = &[("text", V3), ("region", V3), ("row", V3), ("col", V3)];
pub const MAX_COUNT: u64 = 1_000_000;
pub const MAX_REPLACEMENT_CHARS: usize = 100;

/// The value of an `expect` on its own, in which no variable is replaced.
pub fn parse_matcher(text: &str, size: Size) -> Parsed<Matcher> {
    let source = Source {
        path: "matcher".into(),
        text: text.into(),
    };
    let file = File::new(&source, 0)?;
    let mut node = Node::root(&file);
    node.version = Version::LATEST;
    matcher(
        node,
        Setting {
            size,
            terminal: TerminalKind::Modern,
            has_workspace: false,
        },
    )
}

pub fn expectation(node: Node, setting: Setting) -> Parsed<Action> {
    let matcher = matcher(node, setting)?;
    match node.peek("still") {
        Some(still) if still.boolean()? && matcher.looks_since_input() => {
            Err(still.must("be left out with \"new\" and \"output\", which need a change"))
        }
        Some(still) if still.boolean()? => Ok(Action::ExpectStill(matcher)),
        _ => Ok(Action::Expect(matcher)),
    }
}

/// The value of `until`.
pub fn goal(node: Node, setting: Setting) -> Parsed<Matcher> {
    let matcher = matcher(node, setting)?;
    node.peek("still").map_or(Ok(matcher), |still| {
        Err(still.must("be left out here; it is for \"expect\""))
    })
}

/// The value of `expect_not`.
pub fn absence(node: Node, setting: Setting) -> Parsed<Matcher> {
    let matcher = goal(node, setting)?;
    if matcher.looks_since_input() {
        Err(node.must("have neither \"new\" nor \"output\", which are for \"expect\""))
    } else {
        Ok(matcher)
    }
}

fn matcher(node: Node, setting: Setting) -> Parsed<Matcher> {
    if !node.is_object() {
        return Ok(Matcher::Content(Search::text(&node.text()?)));
    }
    let object = node.object(MATCHER_FIELDS)?;
    let kinds: Vec<_> = MATCHER_KINDS
        .iter()
        .filter(|(_, since)| *since <= node.version)
        .map(|(name, _)| *name)
        .collect();
    let (kind, value) = object.exactly_one(&kinds)?;
    if matches!(kind, "text" | "regex") {
        return search(&object, setting).map(Matcher::Content);
    }
    object.forbid(&["style", "count", "new"], kind)?;
    if kind == "lines" {
        let lines = value
            .some_items(MAX_HEIGHT.into())?
            .into_iter()
            .map(|item| line(item, setting));
        return Ok(Matcher::Lines(
            lines.collect::<Parsed<_>>()?,
            area(&object, setting.size)?,
        ));
    }
    object.forbid(&["region", "scrollback"], kind)?;
    match kind {
        "title" => value.text().map(Matcher::Title),
        "clipboard" => value.text().map(Matcher::Clipboard),
        "output" => value.text().map(Matcher::Output),
        _ => cursor(value, setting.size),
    }
}

fn search(object: &Object, setting: Setting) -> Parsed<Search> {
    let (kind, value) = object.exactly_one(&["text", "regex"])?;
    let pattern = if kind == "text" {
        Pattern::Text(value.text()?)
    } else {
        Pattern::Regex(assertion_regex(value)?)
    };
    let count = object
        .optional("count", |count| count.integer(0..=MAX_COUNT))?
        .map(|count| count as usize);
    if count == Some(0) && pattern.can_never_show() {
        return Err(value.must(
            "not hold a control character, which no screen shows, or a count of 0 proves nothing",
        ));
    }
    Ok(Search {
        pattern,
        area: area(object, setting.size)?,
        style: object
            .optional("style", |node| style(node, setting.terminal))?
            .unwrap_or_default(),
        count,
        only_new: object.flag("new")?,
    })
}

fn line(node: Node, setting: Setting) -> Parsed<Search> {
    let node = node.labelled("each of \"lines\"");
    let line = if node.is_object() {
        search(&node.object(LINE_FIELDS)?, setting)?
    } else {
        Search::text(&node.text()?)
    };
    match &line.pattern {
        Pattern::Text(text) if text.contains('\n') => Err(node.must("be one line")),
        _ => Ok(line),
    }
}

fn named<T: Copy>(node: Node, choices: &[(&'static str, T)]) -> Parsed<T> {
    let name = node.one_of(&choices.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
    Ok(choices
        .iter()
        .find(|(known, _)| *known == name)
        .map_or(choices[0].1, |(_, choice)| *choice))
}

fn cursor(node: Node, size: Size) -> Parsed<Matcher> {
    let object = node.object(CURSOR_FIELDS)?.not_empty()?;
    Ok(Matcher::Cursor(CursorMatcher {
        row: object.optional("row", |row| position(row, size.height.into()))?,
        col: object.optional("col", |col| position(col, size.width.into()))?,
        visible: object.optional("visible", Node::boolean)?,
        shape: object.optional("shape", |shape| named(shape, &CursorShape::NAMED))?,
    }))
}

fn regex(node: Node) -> Parsed<Expression> {
    // Screens are searched in composed form.
    let pattern: String =
        unicode_normalization::UnicodeNormalization::nfc(node.text_for(Use::Regex)?.as_str())
            .collect();
    if pattern.contains('\u{8}') {
        return Err(node.must(
            r"not hold a backspace, which is what \b means in JSON; write \\b for a word boundary",
        ));
    }
    Expression::new(&pattern)
        .map_err(|cause| node.must(format!("be a valid regular expression: {cause}")))
}

pub fn assertion_regex(node: Node) -> Parsed<Expression> {
    let regex = regex(node)?;
    let matches_anything = regex.for_blank_text().is_some_and(|regex| {
        regex.is_match("") && regex.find("\0").is_some_and(|found| found.is_empty())
    });
    if matches_anything {
        Err(node.must("not match the empty text everywhere, or it proves nothing"))
    } else {
        Ok(regex)
    }
}

fn position(node: Node, length: usize) -> Parsed<i32> {
    let on_screen = |position: &i32| (0..length as i64).contains(&index_of(*position, length));
    node.signed().filter(on_screen).ok_or_else(|| {
        node.must(format!(
            "lie on the screen: from 1 to {length}, or from -{length} to -1 to count from the end"
        ))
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
    let Some(region) = object.optional("region", |region| region.object(REGION_FIELDS))? else {
        return Ok(Area {
            scrollback,
            ..Area::default()
        });
    };
    let height = usize::from(size.height) + if scrollback { HISTORY_ROWS } else { 0 };
    let rows = region.optional("rows", |rows| match rows.is_string() {
        true => rows.one_of(&["cursor"]).map(|_| Rows::Cursor),
        false => span(rows, height).map(|(first, last)| Rows::Between(first, last)),
    })?;
    let cols = region.optional("cols", |cols| span(cols, size.width.into()))?;
    let box_title = region.optional("box", Node::text)?.map(Into::into);
    if box_title.is_some() {
        object.forbid(&["scrollback"], "box")?;
    }
    Ok(Area {
        box_title,
        rows: rows.unwrap_or_default(),
        cols,
        scrollback,
    })
}

pub fn style_fields() -> Vec<Field> {
    let attribute = |(attribute, name)| {
        (
            name,
            if Attributes::MODERN_ONLY.contains(attribute) {
                V4
            } else {
                V3
            },
        )
    };
    [("fg", V3), ("bg", V3)]
        .into_iter()
        .chain(Attributes::all().named().map(attribute))
        .chain([("link", V4)])
        .collect()
}

fn style(node: Node, terminal: TerminalKind) -> Parsed<StyleMatcher> {
    let object = node.object(&style_fields())?.not_empty()?;
    let modern_only = Attributes::MODERN_ONLY
        .names()
        .chain(["link"])
        .find_map(|name| object.get(name));
    if let (Some(field), TerminalKind::Xterm) = (modern_only, terminal) {
        return Err(
            field.must("be left out with the xterm terminal, which does not keep it; use \"terminal\": \"modern\"")
        );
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
        Ok(index) if node.version.has(Feature::Variables) => Some(index),
        _ => node.integer(0..=255).ok().map(|index| index as u8),
    };
    let indexed = index.map(Color::Indexed);
    indexed.or_else(|| Color::parse(&name)).ok_or_else(|| {
        let advice = suggestion(&name, COLOR_NAMES);
        node.must(format!(
            "be a name such as \"red\", \"default\", a number from 0 to 255, or \"#rrggbb\"{advice}"
        ))
    })
}

pub fn mask(node: Node, setting: Setting) -> Parsed<Mask> {
    let object = node.object(MASK_FIELDS)?.not_empty()?;
    let replacement = object.optional("replace", |replace| {
        object.required("regex")?;
        let text = replace.string()?;
        if text.contains(char::is_control) || text.chars().count() > MAX_REPLACEMENT_CHARS {
            return Err(replace.must(format!(
                "be one line of at most {MAX_REPLACEMENT_CHARS} characters"
            )));
        }
        Ok(text)
    })?;
    let mut area = area(&object, setting.size)?;
    // A mask for no particular rows also covers the history, where a snapshot includes that.
    area.scrollback = area.rows == Rows::All && area.box_title.is_none();
    Ok(Mask {
        pattern: object.optional("regex", regex)?.map(Pattern::Regex),
        area,
        replacement,
    })
}

pub fn mouse(node: Node, Setting { size, .. }: Setting) -> Parsed<Mouse> {
    let object = node.object(&[&[("action", V3), ("to", V3)], PLACE_FIELDS].concat())?;
    let action = named(object.required("action")?, &MouseAction::NAMED)?;
    let to = match action {
        MouseAction::Drag => Some(place(&object.required("to")?.object(PLACE_FIELDS)?, size)?),
        _ => object.forbid(&["to"], action.name()).map(|()| None)?,
    };
    Ok(Mouse {
        action,
        at: place(&object, size)?,
        to,
    })
}

fn place(object: &Object, size: Size) -> Parsed<Place> {
    match object.exactly_one(&["text", "row"])? {
        ("text", text) => {
            object.forbid(&["col"], "text")?;
            Ok(Place::Text(Search {
                area: area(object, size)?,
                ..Search::text(&text.text()?)
            }))
        }
        (_, row) => {
            let area = area(object, size)?;
            if area.box_title.is_none() {
                object.forbid(&["region"], "row")?;
            }
            let col = position(object.required("col")?, size.width.into())?;
            Ok(Place::Cell {
                row: position(row, size.height.into())?,
                col,
                area,
            })
        }
    }
}
