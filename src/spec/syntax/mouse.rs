//! The value of a `mouse` step.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Object, Parsed, without_nulls};
use super::regions::{self, area, position};
use crate::spec::Version::V3;
use crate::spec::{Mouse, Place, Search};
use crate::terminal::{MouseAction, Size};

const TEXT: Field = field(
    "text",
    V3,
    Kind::Text,
    "Text to point at. It must have exactly one match.",
)
.alternative();
const ROW: Field = regions::ROW.alternative();
pub const PLACE: Shared = Shared {
    name: "place",
    fields: || &[TEXT, regions::REGION, ROW, regions::COL],
};
pub const FIELDS: &[Field] = &[
    field(
        "action",
        V3,
        Kind::Choice(|| MouseAction::NAMED.map(|(name, _)| name).into()),
        "What to do with the mouse.",
    )
    .required(),
    field("to", V3, Kind::Shared(&PLACE), "Where a drag ends."),
    TEXT,
    regions::REGION,
    ROW,
    regions::COL,
];

pub fn mouse(node: Node, size: Size) -> Parsed<Mouse> {
    let object = node.object()?;
    let action = object.required("action")?.named(&MouseAction::NAMED)?;
    let to = if action == MouseAction::Drag {
        Some(place(&object.required("to")?.object()?, size)?)
    } else {
        object.forbid(&["to"], action.name())?;
        None
    };
    Ok(Mouse {
        action,
        at: place(&object, size)?,
        to,
    })
}

fn place(object: &Object, size: Size) -> Parsed<Place> {
    let (kind, value) = object.alternative()?;
    let area = area(object, size)?;
    if kind == "text" {
        object.forbid(&["col"], "text")?;
        return Ok(Place::Text(Search {
            area,
            ..Search::text(&value.text()?)
        }));
    }
    if area.box_title.is_none() {
        object.forbid(&["region"], "row")?;
    }
    let col = position(object.required("col")?, size.width.into())?;
    Ok(Place::Cell {
        row: position(value, size.height.into())?,
        col,
        area,
    })
}

impl Place {
    fn to_json(&self) -> Value {
        match self {
            Self::Text(search) => search.to_object(),
            Self::Cell { row, col, area } => {
                without_nulls(json!({"row": row, "col": col, "region": area.to_json()}))
            }
        }
    }
}

impl Mouse {
    pub(super) fn to_json(&self) -> Value {
        let mut mouse = json!({"action": self.action.name()});
        for (name, value) in self.at.to_json().as_object().into_iter().flatten() {
            mouse[name] = value.clone();
        }
        mouse["to"] = json!(self.to.as_ref().map(Place::to_json));
        without_nulls(mouse)
    }
}
