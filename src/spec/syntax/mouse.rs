//! The value of a `mouse` step.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Object, Parsed, without_nulls};
use super::regions::{self, area, position};
use super::steps::Setting;
use crate::spec::Version::V5;
use crate::spec::{Mouse, Place, Search};
use crate::terminal::{Modifiers, MouseAction};

const TEXT: Field = field(
    "text",
    V5,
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
        V5,
        Kind::Choice(|| MouseAction::NAMED.map(|(name, _)| name).into()),
        "What to do with the mouse.",
    )
    .required(),
    field("to", V5, Kind::Shared(&PLACE), "Where a drag ends."),
    TEXT,
    regions::REGION,
    ROW,
    regions::COL,
    field(
        "modifiers",
        V5,
        Kind::List(&MODIFIER, Modifiers::OF_MOUSE.len()),
        "The keys that are held meanwhile.",
    ),
];
const MODIFIER: Kind = Kind::Choice(|| Modifiers::OF_MOUSE.map(|(name, _)| name).into());

pub fn mouse(node: Node, setting: Setting) -> Parsed<Mouse> {
    let object = node.object()?;
    let action = object.required("action")?.named(&MouseAction::NAMED)?;
    let to = if action == MouseAction::Drag {
        Some(place(&object.required("to")?.object()?, setting)?)
    } else {
        object.forbid(&["to"], action.name())?;
        None
    };
    let mut modifiers = Modifiers::empty();
    for name in object
        .optional("modifiers", |list| {
            list.some_items(Modifiers::OF_MOUSE.len())
        })?
        .unwrap_or_default()
    {
        modifiers |= name.named(&Modifiers::OF_MOUSE)?;
    }
    Ok(Mouse {
        action,
        modifiers,
        at: place(&object, setting)?,
        to,
    })
}

fn place(object: &Object, setting: Setting) -> Parsed<Place> {
    let (kind, value) = object.alternative()?;
    let area = area(object, setting)?;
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
    let col = position(object.required("col")?, setting.size.width.into())?;
    Ok(Place::Cell {
        row: position(value, setting.size.height.into())?,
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
        if !self.modifiers.is_empty() {
            let held = Modifiers::OF_MOUSE
                .into_iter()
                .filter(|(_, modifier)| self.modifiers.contains(*modifier));
            mouse["modifiers"] = held.map(|(name, _)| name).collect();
        }
        without_nulls(mouse)
    }
}
