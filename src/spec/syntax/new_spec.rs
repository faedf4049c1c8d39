//! A spec that playtestr writes, laid out as people do: one field, mask or step on each line.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

use super::json::{if_set, without_nulls};
use crate::secrets::as_variables;
use crate::spec::{Mask, Step, Version};
use crate::text::json_on_one_line;

/// A field that is `None` or empty is left to the base, or to its default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NewSpec {
    pub schema: Option<String>,
    pub name: String,
    pub extends: Option<String>,
    /// As it is written, so with any variables.
    pub command: Vec<String>,
    /// As it is written.
    pub env: BTreeMap<String, String>,
    pub inherit_env: Vec<String>,
    pub secrets: Vec<String>,
    pub terminal: Option<String>,
    pub width: Option<u16>,
    pub height: Option<u16>,
    pub workspace: Option<NewWorkspace>,
    pub confine: Option<bool>,
    pub startup_timeout_ms: Option<u64>,
    pub settle_ms: Option<u64>,
    pub key_delay_ms: Option<u64>,
    pub run_timeout_ms: Option<u64>,
    pub max_output_bytes: Option<u64>,
    /// As they are written. Those above take their place, and their `masks` come first.
    pub other_fields: Map<String, Value>,
    #[serde(skip)]
    pub masks: Vec<Mask>,
    /// As they are written, so with any variables. They come before `steps`.
    #[serde(skip)]
    pub first_steps: Vec<Value>,
    #[serde(skip)]
    pub steps: Vec<Step>,
    /// The same, after `steps`.
    #[serde(skip)]
    pub last_steps: Vec<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NewWorkspace {
    pub extends: bool,
    pub fixture: Option<String>,
    pub cwd: Option<String>,
    pub home: bool,
    pub temp: bool,
}

impl NewSpec {
    /// What to try, in this order, with a program that takes quick input differently.
    pub const KEY_DELAYS_MS: [u64; 2] = [50, 200];
    fn header(&self) -> Value {
        let workspace = |workspace: &NewWorkspace| {
            without_nulls(json!({
                "extends": if_set(workspace.extends),
                "fixture": workspace.fixture,
                "cwd": workspace.cwd,
                "home": workspace.home.then_some("temporary"),
                "temp": workspace.temp.then_some("temporary"),
            }))
        };
        let command: Vec<_> = self.command.iter().map(|word| as_variables(word)).collect();
        let env: BTreeMap<_, _> = self
            .env
            .iter()
            .map(|(name, value)| (name, as_variables(value)))
            .collect();
        without_nulls(json!({
            "$schema": self.schema,
            "version": Version::LATEST.number(),
            "name": self.name,
            "extends": self.extends,
            "command": (!self.command.is_empty()).then_some(command),
            "env": (!self.env.is_empty()).then_some(env),
            "secrets": (!self.secrets.is_empty()).then_some(&self.secrets),
            "inherit_env": (!self.inherit_env.is_empty()).then_some(&self.inherit_env),
            "terminal": self.terminal,
            "width": self.width,
            "height": self.height,
            "workspace": self.workspace.as_ref().map(workspace),
            "confine": self.confine,
            "startup_timeout_ms": self.startup_timeout_ms,
            "settle_ms": self.settle_ms,
            "key_delay_ms": self.key_delay_ms,
            "run_timeout_ms": self.run_timeout_ms,
            "max_output_bytes": self.max_output_bytes,
        }))
    }

    pub fn to_text(&self) -> String {
        let mut fields = self.header();
        for (name, value) in &self.other_fields {
            if fields[name].is_null() {
                fields[name] = value.clone();
            }
        }
        let masks = fields["masks"]
            .as_array()
            .cloned()
            .into_iter()
            .flatten()
            .chain(self.masks.iter().map(Mask::to_json));
        fields["masks"] = masks.collect();
        let steps = self
            .first_steps
            .iter()
            .cloned()
            .chain(self.steps.iter().map(Step::to_saved_json));
        fields["steps"] = steps.chain(self.last_steps.iter().cloned()).collect();
        let line = |(name, value): (&String, &Value)| match value.as_array() {
            Some(items) if items.is_empty() => None,
            Some(items) if items[0].is_object() => {
                let items: Vec<_> = items.iter().map(json_on_one_line).collect();
                Some(format!(
                    "  \"{name}\": [\n    {}\n  ]",
                    items.join(",\n    ")
                ))
            }
            _ => Some(format!("  \"{name}\": {}", json_on_one_line(value))),
        };
        let lines: Vec<_> = fields
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(line)
            .collect();
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }
}

impl Step {
    /// With a variable in the place of each secret that it types.
    pub fn to_saved_json(&self) -> Value {
        let mut step = self.to_json();
        for input in ["text", "paste"] {
            if let Some(Value::String(text)) = step.get_mut(input) {
                *text = as_variables(text);
            }
        }
        step
    }
}
