//! The published JSON Schemas of specs, built from the field tables and limits that the parser uses.

mod descriptions;

use serde_json::{Map, Value, json};

use super::Version::{self, V1, V3};
use super::read::document::{self, Limit};
use super::read::json::Field;
use super::read::{commands, matchers, steps};
use super::{Feature, SIGNALS};
use crate::terminal::{COLOR_NAMES, CursorShape, Key, MouseAction};

const VARIABLE_NAME: &str = "^[A-Za-z_][A-Za-z0-9_]*$";

fn integer(limit: &Limit) -> Value {
    json!({"type": "integer", "minimum": limit.min, "maximum": limit.max, "default": limit.default})
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/$defs/{name}")})
}

fn one_of(mut object: Value, names: &[&str]) -> Value {
    object["oneOf"] = names
        .iter()
        .map(|name| json!({"required": [name]}))
        .collect();
    object
}

fn list_of(item: Value, most: usize) -> Value {
    json!({"type": "array", "minItems": 1, "maxItems": most, "items": item})
}

fn strings_by_name() -> Value {
    json!({"type": "object", "propertyNames": {"pattern": VARIABLE_NAME}, "additionalProperties": {"type": "string"}})
}

struct Builder {
    version: Version,
}

impl Builder {
    fn names(&self, fields: &[Field]) -> Vec<&'static str> {
        fields
            .iter()
            .filter(|(_, since)| *since <= self.version)
            .map(|(name, _)| *name)
            .collect()
    }

    /// `owner` is what the descriptions call this object.
    fn object(
        &self,
        owner: &str,
        fields: &[Field],
        required: &[&str],
        schema_of: impl Fn(&str) -> Value,
    ) -> Value {
        let property = |name: &str| {
            let mut schema = schema_of(name);
            if self.version == Version::LATEST {
                schema["description"] = descriptions::of(owner, name).into();
            }
            (name.to_string(), schema)
        };
        let properties: Map<_, _> = self.names(fields).into_iter().map(property).collect();
        json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
    }

    fn or_variable(&self, schema: Value) -> Value {
        if !self.version.has(Feature::Variables) {
            return schema;
        }
        json!({"anyOf": [schema, {"type": "string", "pattern": "\\$\\{"}]})
    }

    /// The fields that mean the same wherever they stand.
    fn common(&self, name: &str) -> Value {
        let byte = json!({"type": "integer", "minimum": 0, "maximum": 255});
        match name {
            "region" | "style" | "cursor" => reference(name),
            "to" => reference("place"),
            "row" | "col" => json!({"type": "integer", "not": {"const": 0}}),
            "rows" => json!({"oneOf": [{"const": "cursor"}, self.common("cols")]}),
            "cols" => json!({"type": "array", "items": self.common("row"), "minItems": 2, "maxItems": 2}),
            "width" => integer(&document::WIDTH),
            "height" => integer(&document::HEIGHT),
            "timeout_ms" => integer(&document::TIMEOUT),
            "key_delay_ms" => integer(&document::KEY_DELAY),
            "code" if self.version.has(Feature::WideExitCodes) => {
                json!({"type": "integer", "minimum": 0, "maximum": u32::MAX})
            }
            "code" => byte,
            "count" => json!({"type": "integer", "minimum": 0, "maximum": matchers::MAX_COUNT}),
            "fg" | "bg" => self.or_variable(json!({"anyOf": [
                {"enum": COLOR_NAMES}, {"const": "default"}, byte, {"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"},
            ]})),
            "action" => self.or_variable(json!({"enum": MouseAction::NAMED.map(|(name, _)| name)})),
            "shape" => self.or_variable(json!({"enum": CursorShape::NAMED.map(|(name, _)| name)})),
            "signal" => self.or_variable(json!({"enum": SIGNALS})),
            "home" | "temp" => json!({"const": "temporary"}),
            "absent" | "exists" | "wait_for_redraw" => json!({"const": true}),
            "replace" => json!({"type": "string", "maxLength": matchers::MAX_REPLACEMENT_CHARS}),
            "snapshot" => json!({"type": "string", "pattern": "^[^/\\\\:]+$", "not": {"enum": [".", ".."]}}),
            "env" => self.or_variable(json!({"type": "string", "pattern": VARIABLE_NAME})),
            "fixture" | "cwd" | "path" | "file" => json!({
                "type": "string", "minLength": 1,
                "not": {"pattern": "^[/\\\\]|^[A-Za-z]:|(^|[/\\\\])\\.\\.([/\\\\]|$)"},
            }),
            "command" => {
                json!({"type": "array", "minItems": 1, "prefixItems": [self.common("text")], "items": {"type": "string"}})
            }
            "stdin" => one_of(self.with_any_text("stdin", commands::STDIN_FIELDS, &[]), &["text", "file"]),
            "stdout" | "stderr" => self.plain("stream", commands::FILE_FIELDS, &["file"]),
            "ready" => one_of(self.plain("ready", commands::READY_FIELDS, &[]), &["port", "output"]),
            "port" => json!({"type": ["string", "integer"]}),
            "lines" => {
                let line = one_of(self.plain("matcher", matchers::LINE_FIELDS, &[]), &["text", "regex"]);
                list_of(json!({"oneOf": [self.common("text"), line]}), crate::terminal::MAX_HEIGHT.into())
            }
            "text" | "regex" | "title" | "contains" | "paste" | "name" | "box" | "link" | "output" | "clipboard"
            | "use" | "extends" => {
                json!({"type": "string", "minLength": 1})
            }
            _ => json!({"type": "boolean"}),
        }
    }

    fn plain(&self, owner: &str, fields: &[Field], required: &[&str]) -> Value {
        self.object(owner, fields, required, |name| self.common(name))
    }

    /// For an object whose `text` may be empty.
    fn with_any_text(&self, owner: &str, fields: &[Field], required: &[&str]) -> Value {
        self.object(owner, fields, required, |name| {
            if name == "text" {
                json!({"type": "string"})
            } else {
                self.common(name)
            }
        })
    }

    fn key(&self) -> Value {
        if !self.version.has(Feature::AllKeys) {
            return json!({"enum": Key::legacy_names()});
        }
        let key = self.or_variable(json!({"anyOf": [
            {"enum": Key::legacy_names()},
            {"type": "string", "pattern": format!("^((Ctrl|Alt|Shift)\\+)*({}|.)$", Key::base_names().join("|"))},
        ]}));
        if self.version.has(Feature::KeyLists) {
            json!({"anyOf": [key, list_of(key.clone(), steps::MAX_PRESSES)]})
        } else {
            key
        }
    }

    fn run(&self) -> Value {
        let check = one_of(
            self.with_any_text("check", commands::CHECK_FIELDS, &[]),
            &self.names(commands::CHECK_FIELDS),
        );
        let object = self.object(
            "run",
            commands::RUN_FIELDS,
            &["command"],
            |name| match name {
                "exit" => self.common("code"),
                "stdin" => json!({"type": "string"}),
                "stdout" | "stderr" => check.clone(),
                _ => self.common(name),
            },
        );
        json!({"oneOf": [self.common("command"), object]})
    }

    fn step_field(&self, name: &str) -> Value {
        let or_object = |short: &str, object: Value| {
            if self.version.has(Feature::ObjectSteps) {
                json!({"oneOf": [self.common(short), object]})
            } else {
                self.common(short)
            }
        };
        match name {
            "text" => or_object("text", self.plain("secret", &[("env", V3)], &["env"])),
            "expect" | "expect_not" | "until" => or_object("text", reference("matcher")),
            "exit" => or_object("code", self.plain("exit", steps::EXIT_FIELDS, &["code"])),
            "snapshot" => {
                let field =
                    |name: &str| self.common(if name == "name" { "snapshot" } else { name });
                or_object(
                    "snapshot",
                    self.object("snapshot", steps::SNAPSHOT_FIELDS, &["name"], field),
                )
            }
            "key" => self.key(),
            "times" => json!({"type": "integer", "minimum": 1, "maximum": steps::MAX_PRESSES}),
            "with" => strings_by_name(),
            "resize" => self.plain(
                "resize",
                &[("width", V1), ("height", V1)],
                &["width", "height"],
            ),
            "mouse" => {
                let fields = [&[("action", V3), ("to", V3)], matchers::PLACE_FIELDS].concat();
                one_of(self.plain("place", &fields, &["action"]), &["text", "row"])
            }
            "state" => one_of(
                self.with_any_text("check", commands::STATE_FIELDS, &["path"]),
                &self.names(&commands::STATE_FIELDS[1..]),
            ),
            "run" => self.run(),
            "write" => self.with_any_text("write", commands::WRITE_FIELDS, &["path", "text"]),
            "service" => self.plain("service", commands::SERVICE_FIELDS, &["command", "ready"]),
            "launch" => {
                json!({"oneOf": [{"const": true}, self.plain("spec", commands::LAUNCH_FIELDS, &[])]})
            }
            _ => self.common(name),
        }
    }

    fn top_field(&self, name: &str) -> Value {
        match name {
            "version" => json!({"const": self.version.number()}),
            "$schema" | "name" | "cwd" => json!({"type": "string"}),
            "env" | "vars" => strings_by_name(),
            "inherit_env" | "secrets" => {
                json!({"type": "array", "items": {"type": "string", "pattern": VARIABLE_NAME}})
            }
            "run_timeout_ms" => integer(&document::RUN_TIMEOUT),
            "startup_timeout_ms" => integer(&document::STARTUP_TIMEOUT),
            "max_output_bytes" => integer(&document::OUTPUT),
            "settle_ms" => integer(&document::SETTLE),
            "os" => {
                json!({"type": "array", "minItems": 1, "items": {"enum": crate::host::SYSTEMS}})
            }
            "masks" => {
                json!({"type": "array", "maxItems": document::MAX_MASKS, "items": reference("mask")})
            }
            "steps" => list_of(reference("step"), steps::MAX_STEPS),
            "setup" => {
                json!({"type": "array", "items": one_of(reference("step"), &steps::SETUP_ACTIONS)})
            }
            "define" => json!({"type": "object", "additionalProperties": self.top_field("steps")}),
            "terminal" => json!({"enum": ["modern", "xterm"], "default": "modern"}),
            "background" => json!({"enum": ["dark", "light"], "default": "dark"}),
            "workspace" => {
                let required: &[&str] = if self.version.has(Feature::WorkspaceWithoutFixture) {
                    &[]
                } else {
                    &["fixture"]
                };
                self.plain("workspace", document::WORKSPACE_FIELDS, required)
            }
            _ => self.common(name),
        }
    }
}

pub fn generate(version: Version) -> Value {
    let builder = Builder { version };
    let mut fields = document::FIELDS.to_vec();
    let mut required = vec!["version"];
    if !version.has(Feature::Sharing) {
        required.extend(["command", "steps"]);
    }
    if version.requires_workspace() {
        fields.retain(|(name, _)| *name != "cwd");
        required.push("workspace");
    }
    let mut schema = builder.object("spec", &fields, &required, |name| builder.top_field(name));

    let step = builder.object(
        "step",
        &[steps::ACTIONS, steps::STEP_OPTIONS].concat(),
        &[],
        |name| builder.step_field(name),
    );
    schema["$defs"] = json!({"step": one_of(step, &builder.names(steps::ACTIONS))});
    if version.has(Feature::ObjectSteps) {
        schema["not"] = json!({"required": ["cwd", "workspace"]});
        let definitions = &mut schema["$defs"];
        definitions["matcher"] = one_of(
            builder.plain("matcher", matchers::MATCHER_FIELDS, &[]),
            &builder.names(matchers::MATCHER_KINDS),
        );
        definitions["region"] = builder.plain("region", matchers::REGION_FIELDS, &[]);
        definitions["style"] = builder.plain("style", &matchers::style_fields(), &[]);
        definitions["cursor"] = builder.plain("cursor", matchers::CURSOR_FIELDS, &[]);
        definitions["mask"] = builder.plain("mask", matchers::MASK_FIELDS, &[]);
        definitions["place"] = one_of(
            builder.plain("place", matchers::PLACE_FIELDS, &[]),
            &["text", "row"],
        );
    }
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = format!("playtestr spec, version {version}").into();
    schema
}
