//! The published JSON Schemas of specs, built from the field tables and limits that the parser uses.

use serde_json::{Map, Value, json};

use super::Version::{self, V1, V3};
use super::document::{self, Limit};
use super::json::Field;
use super::{Feature, SIGNALS, matchers, steps};
use crate::terminal::{COLOR_NAMES, Key, MouseAction};

const VARIABLE_NAME: &str = "^[A-Za-z_][A-Za-z0-9_]*$";

fn integer(limit: &Limit) -> Value {
    json!({"type": "integer", "minimum": limit.min, "maximum": limit.max, "default": limit.default})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn one_of(mut object: Value, names: &[&str]) -> Value {
    object["oneOf"] = names.iter().map(|name| json!({"required": [name]})).collect();
    object
}

struct Builder {
    version: Version,
}

impl Builder {
    fn object(&self, fields: &[Field], required: &[&str], schema_of: impl Fn(&str) -> Value) -> Value {
        let usable = fields.iter().filter(|(_, since)| *since <= self.version);
        let properties: Map<_, _> = usable.map(|(name, _)| (name.to_string(), schema_of(name))).collect();
        json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
    }

    /// The fields that mean the same wherever they stand.
    fn common(&self, name: &str) -> Value {
        match name {
            "region" | "style" | "cursor" => reference(name),
            "to" => reference("place"),
            "row" | "col" => json!({"type": "integer", "not": {"const": 0}}),
            "rows" => json!({"oneOf": [{"const": "cursor"}, self.common("cols")]}),
            "cols" => json!({"type": "array", "items": self.common("row"), "minItems": 2, "maxItems": 2}),
            "width" => integer(&document::WIDTH),
            "height" => integer(&document::HEIGHT),
            "timeout_ms" => integer(&document::TIMEOUT),
            "code" => json!({"type": "integer", "minimum": 0, "maximum": 255}),
            "count" => json!({"type": "integer", "minimum": 0, "maximum": matchers::MAX_COUNT}),
            "fg" | "bg" => json!({"anyOf": [
                {"enum": COLOR_NAMES}, {"const": "default"}, self.common("code"),
                {"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"},
            ]}),
            "action" => json!({"enum": MouseAction::NAMED.map(|(name, _)| name)}),
            "signal" => json!({"enum": SIGNALS}),
            "home" | "temp" => json!({"const": "temporary"}),
            "absent" | "wait_for_redraw" => json!({"const": true}),
            "replace" => json!({"type": "string", "maxLength": matchers::MAX_REPLACEMENT_CHARS}),
            "snapshot" => json!({"type": "string", "pattern": "^[^/\\\\:]+$", "not": {"enum": [".", ".."]}}),
            "env" => json!({"type": "string", "pattern": VARIABLE_NAME}),
            "fixture" | "cwd" | "path" => json!({
                "type": "string", "minLength": 1,
                "not": {"pattern": "^[/\\\\]|^[A-Za-z]:|(^|[/\\\\])\\.\\.([/\\\\]|$)"},
            }),
            "text" | "regex" | "title" | "contains" | "paste" | "name" => json!({"type": "string", "minLength": 1}),
            _ => json!({"type": "boolean"}),
        }
    }

    fn plain(&self, fields: &[Field], required: &[&str]) -> Value {
        self.object(fields, required, |name| self.common(name))
    }

    fn step_field(&self, name: &str) -> Value {
        let or_object = |short: &str, object: Value| match self.version.has(Feature::ObjectSteps) {
            true => json!({"oneOf": [self.common(short), object]}),
            false => self.common(short),
        };
        match name {
            "text" => or_object("text", self.plain(&[("env", V3)], &["env"])),
            "expect" | "expect_not" => or_object("text", reference("matcher")),
            "exit" => or_object("code", self.plain(steps::EXIT_FIELDS, &["code"])),
            "snapshot" => {
                let field = |name: &str| self.common(if name == "name" { "snapshot" } else { name });
                or_object("snapshot", self.object(steps::SNAPSHOT_FIELDS, &["name"], field))
            }
            "key" if !self.version.has(Feature::AllKeys) => json!({"enum": Key::legacy_names()}),
            "key" => json!({"anyOf": [
                {"enum": Key::legacy_names()},
                {"type": "string", "pattern": format!("^((Ctrl|Alt|Shift)\\+)*({}|.)$", Key::base_names().join("|"))},
            ]}),
            "resize" => self.plain(&[("width", V1), ("height", V1)], &["width", "height"]),
            "mouse" => {
                let fields = [&[("action", V3), ("to", V3)], matchers::PLACE_FIELDS].concat();
                one_of(self.plain(&fields, &["action"]), &["text", "row"])
            }
            "state" => {
                let field = |name: &str| if name == "text" { json!({"type": "string"}) } else { self.common(name) };
                let checks = ["text", "contains", "regex", "absent", "snapshot"];
                one_of(self.object(steps::STATE_FIELDS, &["path"], field), &checks)
            }
            _ => self.common(name),
        }
    }

    fn top_field(&self, name: &str) -> Value {
        match name {
            "version" => json!({"const": self.version.number()}),
            "$schema" | "name" | "cwd" => json!({"type": "string"}),
            "command" => json!({
                "type": "array", "minItems": 1, "prefixItems": [self.common("text")], "items": {"type": "string"},
            }),
            "env" => json!({
                "type": "object", "propertyNames": {"pattern": VARIABLE_NAME},
                "additionalProperties": {"type": "string"},
            }),
            "inherit_env" => json!({"type": "array", "items": self.common("env")}),
            "run_timeout_ms" => integer(&document::RUN_TIMEOUT),
            "startup_timeout_ms" => integer(&document::STARTUP_TIMEOUT),
            "max_output_bytes" => integer(&document::OUTPUT),
            "settle_ms" => integer(&document::SETTLE),
            "os" => json!({"type": "array", "minItems": 1, "items": {"enum": crate::host::SYSTEMS}}),
            "masks" => json!({"type": "array", "maxItems": document::MAX_MASKS, "items": reference("mask")}),
            "steps" => {
                json!({"type": "array", "minItems": 1, "maxItems": steps::MAX_STEPS, "items": reference("step")})
            }
            "workspace" => self
                .plain(document::WORKSPACE_FIELDS, if self.version.requires_workspace() { &["fixture"] } else { &[] }),
            _ => self.common(name),
        }
    }
}

pub fn generate(version: Version) -> Value {
    let builder = Builder { version };
    let mut fields = document::FIELDS.to_vec();
    let mut required = vec!["version", "command", "steps"];
    if version.requires_workspace() {
        fields.retain(|(name, _)| *name != "cwd");
        required.push("workspace");
    }
    let mut schema = builder.object(&fields, &required, |name| builder.top_field(name));

    let actions: Vec<_> = steps::ACTIONS.iter().filter(|(_, since)| *since <= version).map(|(name, _)| *name).collect();
    let step = builder.object(&[steps::ACTIONS, steps::STEP_OPTIONS].concat(), &[], |name| builder.step_field(name));
    schema["$defs"] = json!({"step": one_of(step, &actions)});
    if version.has(Feature::ObjectSteps) {
        schema["not"] = json!({"required": ["cwd", "workspace"]});
        let definitions = &mut schema["$defs"];
        definitions["matcher"] =
            one_of(builder.plain(matchers::MATCHER_FIELDS, &[]), &["text", "regex", "cursor", "title"]);
        definitions["region"] = builder.plain(&[("rows", V3), ("cols", V3)], &[]);
        definitions["style"] = builder.plain(&matchers::style_fields(), &[]);
        definitions["cursor"] = builder.plain(matchers::CURSOR_FIELDS, &[]);
        definitions["mask"] = builder.plain(matchers::MASK_FIELDS, &[]);
        definitions["place"] = one_of(builder.plain(matchers::PLACE_FIELDS, &[]), &["text", "row"]);
    }
    schema
}
