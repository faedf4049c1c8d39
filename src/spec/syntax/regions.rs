//! Regions, and positions on the screen.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Object, Parsed, plain, without_nulls};
use super::steps::Setting;
use super::styles;
use crate::spec::Version::V5;
use crate::spec::{Area, BoxLook, Rows, index_of};
use crate::terminal::HISTORY_ROWS;

const BOX_FIELDS: &[Field] = &[
    field(
        "title",
        V5,
        Kind::Text,
        "Text in the top border of the frame.",
    )
    .required(),
    field(
        "border",
        V5,
        Kind::Shared(&styles::SHARED),
        "The style of the frame's corners, as when it has the focus.",
    ),
    field(
        "title_style",
        V5,
        Kind::Shared(&styles::SHARED),
        "The style of the title, as when it is the active tab.",
    ),
];
const FIELDS: &[Field] = &[
    field(
        "rows",
        V5,
        Kind::Either(&Kind::Word("cursor"), &Kind::Span),
        "[first, last], from 1, or from the end if negative; or \"cursor\" for the cursor's row.",
    ),
    field(
        "cols",
        V5,
        Kind::Span,
        "[first, last], from 1, or from the end if negative.",
    ),
    field(
        "box",
        V5,
        Kind::ShortOrObject(&Kind::Text, &Kind::Object(BOX_FIELDS)),
        "Text in the top border of a frame. The region is the inside of that frame.",
    ),
];
pub const SHARED: Shared = Shared {
    name: "region",
    fields: || FIELDS,
};
pub const REGION: Field = field(
    "region",
    V5,
    Kind::Shared(&SHARED),
    "Limits this to part of the screen.",
);
pub const SCROLLBACK: Field = field(
    "scrollback",
    V5,
    Kind::Flag,
    "Includes the last 1,000 rows of history.",
);
pub const ROW: Field = field(
    "row",
    V5,
    Kind::Position,
    "A row, from 1, or from the bottom if negative.",
);
pub const COL: Field = field(
    "col",
    V5,
    Kind::Position,
    "A column, from 1, or from the right if negative.",
);

pub fn position(node: Node, length: usize) -> Parsed<i32> {
    let on_screen = |position: &i32| (0..length as i64).contains(&index_of(*position, length));
    node.signed().filter(on_screen).ok_or_else(|| {
        node.must(format!(
            "lie on the screen: from 1 to {length}, or from -{length} to -1 to count from the end"
        ))
    })
}

pub fn span(node: Node, length: usize) -> Parsed<(i32, i32)> {
    let Ok([first, last]) = <[Node; 2]>::try_from(node.items().unwrap_or_default()) else {
        return Err(node.must("be [first, last], such as [1, 3]"));
    };
    let (first, last) = (position(first, length)?, position(last, length)?);
    if index_of(first, length) > index_of(last, length) {
        return Err(node.must("not end before it starts"));
    }
    Ok((first, last))
}

fn rows(node: Node, height: usize) -> Parsed<Rows> {
    if node.is_string() {
        return node.word().map(|_| Rows::Cursor);
    }
    let (first, last) = span(node, height)?;
    Ok(Rows::Between(first, last))
}

fn titled_box(node: Node, setting: Setting) -> Parsed<(String, BoxLook)> {
    if !node.is_object() {
        return Ok((node.text()?, BoxLook::default()));
    }
    let object = node.object()?;
    let style = |name| {
        Ok(object
            .optional(name, |node| styles::style(node, setting.terminal.kind))?
            .unwrap_or_default())
    };
    Ok((
        object.required("title")?.text()?,
        BoxLook {
            border: style("border")?,
            title: style("title_style")?,
        },
    ))
}

/// The `region` and `scrollback` fields of `object`.
pub fn area(object: &Object, setting: Setting) -> Parsed<Area> {
    let size = setting.size;
    let scrollback = object.flag("scrollback")?;
    let Some(region) = object.optional("region", Node::object)? else {
        return Ok(Area {
            scrollback,
            ..Area::default()
        });
    };
    let height = usize::from(size.height) + if scrollback { HISTORY_ROWS } else { 0 };
    let rows = region
        .optional("rows", |node| rows(node, height))?
        .unwrap_or_default();
    let cols = region.optional("cols", |cols| span(cols, size.width.into()))?;
    let (box_title, look) = region
        .optional("box", |node| titled_box(node, setting))?
        .unzip();
    let (box_title, box_look) = (
        box_title.map(Into::into),
        look.filter(|look| *look != BoxLook::default())
            .map(Into::into),
    );
    if box_title.is_some() {
        object.forbid(&["scrollback"], "box")?;
    }
    Ok(Area {
        box_title,
        box_look,
        rows,
        cols,
        scrollback,
    })
}

impl Area {
    /// The value of `region`, which is null for the whole screen.
    pub fn to_json(&self) -> Value {
        if self.is_whole() {
            return Value::Null;
        }
        let rows = match self.rows {
            Rows::All => Value::Null,
            Rows::Cursor => json!("cursor"),
            Rows::Between(first, last) => json!([first, last]),
        };
        let mut titled = json!(self.box_title.as_deref().map(plain));
        if let Some(look) = &self.box_look {
            titled = without_nulls(
                json!({"title": titled, "border": look.border.to_json(), "title_style": look.title.to_json()}),
            );
        }
        without_nulls(json!({"box": titled, "rows": rows, "cols": self.cols}))
    }
}
