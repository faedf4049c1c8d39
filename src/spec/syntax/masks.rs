//! The entries of `masks`.

use serde_json::{Value, json};

use super::field::{Field, Kind, Shared, field};
use super::json::{Node, Parsed, plain, without_nulls};
use super::steps::Setting;
use super::{matchers, regions};
use crate::spec::Version::V5;
use crate::spec::{Mask, Pattern};

const MAX_REPLACEMENT_CHARS: usize = 100;
const FIELDS: &[Field] = &[
    field("regex", V5, Kind::Text, "Hides what matches."),
    regions::REGION,
    field(
        "replace",
        V5,
        Kind::ShortText(MAX_REPLACEMENT_CHARS),
        "The text that takes the place of each match, whatever its length.",
    ),
];
pub const SHARED: Shared = Shared {
    name: "mask",
    fields: || FIELDS,
};

pub fn mask(node: Node, setting: Setting) -> Parsed<Mask> {
    let object = node.object()?.not_empty()?;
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
    let area = regions::area(&object, setting)?;
    let pattern = object
        .optional("regex", matchers::regex)?
        .map(Pattern::Regex);
    Ok(Mask::new(pattern, area, replacement))
}

impl Mask {
    pub fn to_json(&self) -> Value {
        let regex = self.pattern.as_ref().map(|pattern| match pattern {
            Pattern::Text(text) => plain(&regex::escape(text)),
            Pattern::Regex(regex) => plain(regex.as_str()),
        });
        let mut region = self.area.to_json();
        if regex.is_none() && region.is_null() {
            region = json!({});
        }
        without_nulls(
            json!({"regex": regex, "region": region, "replace": self.replacement.as_deref().map(plain)}),
        )
    }
}
