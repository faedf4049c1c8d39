//! Matchers: the values of `expect`, `expect_not` and `until`.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Object, Parsed, if_set, plain, without_nulls};
use super::regions::{self, area, position};
use super::steps::Setting;
use super::styles::{self, style};
use super::variables::Use;
use crate::spec::Version::V5;
use crate::spec::{
    Action, CursorMatcher, Expression, Fit, ImageMatcher, Matcher, MatcherKind, Pattern, Search,
};
use crate::terminal::{CursorShape, MAX_HEIGHT, Picture, Size};

const TEXT: Field =
    field("text", V5, Kind::Text, "Text that the screen must contain.").alternative();
const REGEX: Field = field(
    "regex",
    V5,
    Kind::Text,
    "A regular expression that must match. ^ and $ match at each line.",
)
.alternative();
const LINE: Kind = Kind::Either(&Kind::AnyText, &Kind::Object(&[TEXT, REGEX, styles::STYLE]));
const MAX_PARTS: usize = 20;
const MAX_COUNT: u64 = 1_000_000;
static FIELDS: &[Field] = &[
    TEXT,
    REGEX,
    regions::REGION,
    styles::STYLE,
    regions::SCROLLBACK,
    field(
        "count",
        V5,
        Kind::Number(0, MAX_COUNT),
        "Exactly how many matches the settled screen must have.",
    ),
    field(
        "cursor",
        V5,
        Kind::Shared(&CURSOR),
        "Where the cursor must be, and how it must look.",
    )
    .alternative(),
    field(
        "title",
        V5,
        Kind::Text,
        "Text that the window's title must contain.",
    )
    .alternative(),
    field(
        "lines",
        V5,
        Kind::List(&LINE, MAX_HEIGHT as usize),
        "What consecutive rows must contain, in order. An empty string is a blank row.",
    )
    .alternative(),
    field(
        "output",
        V5,
        Kind::Text,
        "Bytes that the target must have written since the latest input.",
    )
    .alternative(),
    field(
        "clipboard",
        V5,
        Kind::Text,
        "Text that the target's latest write to the clipboard must contain.",
    )
    .alternative(),
    field(
        "new",
        V5,
        Kind::Flag,
        "Only a match in a place that had none at the latest input counts.",
    ),
    field(
        "still",
        V5,
        Kind::Flag,
        "The matcher held at the latest input, and must keep holding for a settle window.",
    ),
    field(
        "exact",
        V5,
        Kind::Flag,
        "Each row equals its entry of lines, and a region holds no other text.",
    ),
    field(
        "bell",
        V5,
        Kind::Number(0, MAX_COUNT),
        "Exactly how often the bell must have rung since the latest input.",
    )
    .alternative(),
    field(
        "notification",
        V5,
        Kind::Text,
        "Text that the latest OSC 9, OSC 99 or OSC 777 notification must contain.",
    )
    .alternative(),
    field(
        "image",
        V5,
        Kind::Object(IMAGE_FIELDS),
        "An image must cover exactly these cells. It needs \"graphics\".",
    )
    .alternative(),
    field(
        "all",
        V5,
        Kind::List(&MATCHER, MAX_PARTS),
        "Matchers that must all hold on one and the same screen.",
    )
    .alternative(),
];
const IMAGE_FIELDS: &[Field] = &[
    field("rows", V5, Kind::Span, "The image's first and last row."),
    field("cols", V5, Kind::Span, "The image's first and last column."),
    field(
        "hash",
        V5,
        Kind::Text,
        "The hash of the image's pixels, as a snapshot or a failure gives it.",
    ),
];
const CURSOR_FIELDS: &[Field] = &[
    regions::ROW,
    regions::COL,
    field(
        "visible",
        V5,
        Kind::Flag,
        "Whether the cursor must be shown, or hidden.",
    ),
    field(
        "shape",
        V5,
        Kind::Choice(|| CursorShape::NAMED.map(|(name, _)| name).into()),
        "The shape that the target has given the cursor.",
    ),
];
pub static SHARED: Shared = Shared {
    name: "matcher",
    fields: || FIELDS,
};
pub const CURSOR: Shared = Shared {
    name: "cursor",
    fields: || CURSOR_FIELDS,
};
pub const MATCHER: Kind = Kind::ShortOrObject(&Kind::Text, &Kind::Shared(&SHARED));

/// The value of `expect`.
pub fn expectation(node: Node, setting: Setting) -> Parsed<Action> {
    let matcher = matcher(node, setting)?;
    match node.peek("still") {
        Some(still) if still.boolean()? && matcher.looks_since_input() => {
            Err(still
                .must("be left out with \"new\", \"output\" and \"bell\", which need a change"))
        }
        Some(still) if still.boolean()? => Ok(Action::ExpectStill(matcher)),
        _ => Ok(Action::Expect(matcher)),
    }
}

/// The value of `until`.
pub fn goal(node: Node, setting: Setting) -> Parsed<Matcher> {
    let matcher = matcher(node, setting)?;
    match node.peek("still") {
        Some(still) => Err(still.must("be left out here; it is for \"expect\"")),
        None => Ok(matcher),
    }
}

/// The value of `expect_not`, or a part of a rule.
pub fn absence(node: Node, setting: Setting) -> Parsed<Matcher> {
    let matcher = goal(node, setting)?;
    if matcher.looks_since_input() {
        return Err(
            node.must("have neither \"new\" nor \"output\" nor \"bell\", which are for \"expect\"")
        );
    }
    Ok(matcher)
}

fn matcher(node: Node, setting: Setting) -> Parsed<Matcher> {
    if !node.is_object() {
        return Ok(Matcher::Content(Search::text(&node.text()?)));
    }
    let object = node.object()?;
    let (name, value) = object.alternative()?;
    let kind = name.parse().expect("each alternative is a kind of matcher");
    if kind != MatcherKind::Lines {
        object.forbid(&["exact"], name)?;
    }
    if !matches!(kind, MatcherKind::Text | MatcherKind::Regex) {
        object.forbid(&["style"], name)?;
        if kind != MatcherKind::Image {
            object.forbid(&["new"], name)?;
        }
        if !matches!(kind, MatcherKind::Output | MatcherKind::Image) {
            object.forbid(&["count"], name)?;
        }
        if kind != MatcherKind::Lines {
            object.forbid(&["region", "scrollback"], name)?;
        }
    }
    match kind {
        MatcherKind::Text | MatcherKind::Regex => search(&object, setting).map(Matcher::Content),
        MatcherKind::Lines => {
            let lines = value
                .some_items(MAX_HEIGHT.into())?
                .into_iter()
                .map(|item| line(item, setting));
            Ok(Matcher::Lines(
                lines.collect::<Parsed<_>>()?,
                area(&object, setting)?,
                if object.flag("exact")? {
                    Fit::Exact
                } else {
                    Fit::Contains
                },
            ))
        }
        MatcherKind::Cursor => cursor(value, setting.size),
        MatcherKind::Title => value.text().map(Matcher::Title),
        MatcherKind::Clipboard => value.text().map(Matcher::Clipboard),
        MatcherKind::Output => Ok(Matcher::Output(
            value.text()?,
            object
                .optional("count", Node::number)?
                .map(|count| count as usize),
        )),
        MatcherKind::Bell => Ok(Matcher::Bell(value.number()? as usize)),
        MatcherKind::Notification => value.text().map(Matcher::Notification),
        MatcherKind::Image => image(value, &object, setting),
        MatcherKind::All => {
            let parts =
                value
                    .some_items(MAX_PARTS)?
                    .into_iter()
                    .map(|part| match part.peek("all") {
                        Some(inner) => {
                            Err(inner.must("not stand inside another; list its matchers there"))
                        }
                        None => goal(part, setting),
                    });
            parts.collect::<Parsed<_>>().map(Matcher::All)
        }
    }
}

fn search(object: &Object, setting: Setting) -> Parsed<Search> {
    let (kind, value) = object.alternative()?;
    let pattern = if kind == "text" {
        Pattern::Text(value.text()?)
    } else {
        Pattern::Regex(assertion_regex(value)?)
    };
    let count = object
        .optional("count", Node::number)?
        .map(|count| count as usize);
    if count == Some(0) && pattern.can_never_show() {
        return Err(value.must(
            "not hold a control character, which no screen shows, or a count of 0 proves nothing",
        ));
    }
    Ok(Search {
        pattern,
        area: area(object, setting)?,
        style: object
            .optional("style", |node| style(node, setting.terminal.kind))?
            .unwrap_or_default(),
        count,
        only_new: object.flag("new")?,
    })
}

fn line(node: Node, setting: Setting) -> Parsed<Search> {
    let node = node.labelled("each of \"lines\"");
    let line = if node.is_object() {
        search(&node.object()?, setting)?
    } else {
        Search::text(&node.string()?)
    };
    match &line.pattern {
        Pattern::Text(text) if text.contains('\n') => Err(node.must("be one line")),
        _ => Ok(line),
    }
}

fn image(node: Node, matcher: &Object, setting: Setting) -> Parsed<Matcher> {
    if setting.terminal.graphics.is_none() {
        return Err(node.must("go with \"graphics\", without which the terminal shows no image; set that to \"kitty\", \"sixel\" or \"iterm2\""));
    }
    let (object, size) = (node.object()?, setting.size);
    Ok(Matcher::Image(ImageMatcher {
        rows: object.optional("rows", |rows| regions::span(rows, size.height.into()))?,
        cols: object.optional("cols", |cols| regions::span(cols, size.width.into()))?,
        hash: object.optional("hash", image_hash)?,
        count: matcher
            .optional("count", Node::number)?
            .map(|count| count as usize),
        only_new: matcher.flag("new")?,
    }))
}

/// With `"count": 0`, one that no image can have would always pass.
fn image_hash(node: Node) -> Parsed<String> {
    let hash = node.string()?;
    if !Picture::could_have_hash(&hash) {
        return Err(node.must("be the twelve digits that end an image's line in a snapshot"));
    }
    Ok(hash)
}

fn cursor(node: Node, size: Size) -> Parsed<Matcher> {
    let object = node.object()?.not_empty()?;
    Ok(Matcher::Cursor(CursorMatcher {
        row: object.optional("row", |row| position(row, size.height.into()))?,
        col: object.optional("col", |col| position(col, size.width.into()))?,
        visible: object.optional("visible", Node::boolean)?,
        shape: object.optional("shape", |shape| shape.named(&CursorShape::NAMED))?,
    }))
}

pub fn regex(node: Node) -> Parsed<Expression> {
    // Screens are searched in composed form.
    let pattern: String = node.text_for(Use::Regex)?.as_str().nfc().collect();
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
        return Err(node.must("not match the empty text everywhere, or it proves nothing"));
    }
    Ok(regex)
}

/// `{"text": "a"}` is written as `"a"`.
fn shortened(object: Value) -> Value {
    let has_one_field = object.as_object().is_some_and(|fields| fields.len() == 1);
    match object.get("text") {
        Some(text) if has_one_field => text.clone(),
        _ => object,
    }
}

impl Search {
    pub(super) fn to_object(&self) -> Value {
        let (kind, pattern) = match &self.pattern {
            Pattern::Text(text) => ("text", text.as_str()),
            Pattern::Regex(regex) => ("regex", regex.as_str()),
        };
        without_nulls(json!({
            kind: plain(pattern),
            "style": self.style.to_json(),
            "region": self.area.to_json(),
            "scrollback": if_set(self.area.scrollback),
            "count": self.count,
            "new": if_set(self.only_new),
        }))
    }
}

impl Matcher {
    pub(super) fn to_json(&self) -> Value {
        shortened(self.to_object())
    }

    pub(super) fn to_object(&self) -> Value {
        match self {
            Self::Content(search) => search.to_object(),
            Self::Lines(lines, area, fit) => {
                let lines: Vec<_> = lines
                    .iter()
                    .map(|line| shortened(line.to_object()))
                    .collect();
                without_nulls(
                    json!({"lines": lines, "exact": if_set(*fit == Fit::Exact), "region": area.to_json(), "scrollback": if_set(area.scrollback)}),
                )
            }
            Self::Cursor(CursorMatcher {
                row,
                col,
                visible,
                shape,
            }) => {
                let shape = shape.map(CursorShape::name);
                json!({"cursor": without_nulls(json!({"row": row, "col": col, "visible": visible, "shape": shape}))})
            }
            Self::Title(text) => json!({"title": plain(text)}),
            Self::Clipboard(text) => json!({"clipboard": plain(text)}),
            Self::Output(text, count) => {
                without_nulls(json!({"output": plain(text), "count": count}))
            }
            Self::Bell(count) => json!({"bell": count}),
            Self::Image(image) => without_nulls(json!({
                "image": without_nulls(json!({"rows": image.rows, "cols": image.cols, "hash": image.hash})),
                "count": image.count,
                "new": if_set(image.only_new),
            })),
            Self::Notification(text) => json!({"notification": plain(text)}),
            Self::All(parts) => json!({"all": parts.iter().map(Self::to_json).collect::<Vec<_>>()}),
        }
    }
}

/// The value of an `expect` on its own, in which no variable is replaced.
#[cfg(test)]
pub fn parse_matcher(text: &str, size: Size) -> Parsed<Matcher> {
    let source = super::Source {
        path: "matcher".into(),
        text: text.into(),
    };
    let file = super::source::File::new(&source, 0)?;
    let mut node = Node::root(&file).of_kind(&MATCHER);
    node.version = crate::spec::Version::LATEST;
    matcher(
        node,
        Setting {
            size,
            terminal: crate::terminal::TerminalKind::Modern.into(),
            has_workspace: false,
            version: node.version,
        },
    )
}
