//! The published JSON Schemas of specs, made from the descriptions of their fields.

use serde_json::{Map, Value, json};

use super::field::{self, Field, Kind, Presence};
use super::{masks, matchers, mouse, regions, steps, styles, top_level};
use crate::spec::Version;
use crate::terminal::{COLOR_NAMES, Key};

const VARIABLE_NAME: &str = "^[A-Za-z_][A-Za-z0-9_]*$";
const LEAVES_ITS_BASE: &str = r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)";

fn with_one_of(mut object: Value, names: &[&str]) -> Value {
    if !names.is_empty() {
        object["oneOf"] = names
            .iter()
            .map(|name| json!({"required": [name]}))
            .collect();
    }
    object
}

fn list_of(item: Value, most: usize) -> Value {
    json!({"type": "array", "minItems": 1, "maxItems": most, "items": item})
}

fn object(fields: &[Field], version: Version) -> Value {
    let property = |field: &Field| {
        let mut schema = of(field.kind, version);
        if !version.is_classic() {
            schema["description"] = field.description.into();
        }
        (field.name.to_string(), schema)
    };
    let object = json!({
        "type": "object",
        "additionalProperties": false,
        "required": field::names_with(Presence::Required, fields, version),
        "properties": field::usable(fields, version).map(property).collect::<Map<_, _>>(),
    });
    with_one_of(
        object,
        &field::names_with(Presence::Alternative, fields, version),
    )
}

fn or_variable(schema: Value, version: Version) -> Value {
    if version.is_classic() {
        return schema;
    }
    json!({"anyOf": [schema, {"type": "string", "pattern": r"\$\{"}]})
}

fn keys(version: Version) -> Value {
    let legacy = json!({"enum": Key::legacy_names()});
    if version.is_classic() {
        return legacy;
    }
    let pattern = format!(
        r"^(({})\+)*({}|.)$",
        super::spelling::MODIFIER_NAMES.join("|"),
        Key::base_names().join("|")
    );
    let key = or_variable(
        json!({"anyOf": [legacy, {"type": "string", "pattern": pattern}]}),
        version,
    );
    json!({"anyOf": [key, list_of(key.clone(), crate::spec::Keys::MAX_PRESSES)]})
}

fn of(kind: Kind, version: Version) -> Value {
    let number = || {
        let (min, max) = kind.range(version).unwrap_or_default();
        json!({"type": "integer", "minimum": min, "maximum": max})
    };
    let variable_name = json!({"type": "string", "pattern": VARIABLE_NAME});
    match kind {
        Kind::Flag => json!({"type": "boolean"}),
        Kind::True => json!({"const": true}),
        Kind::Text => json!({"type": "string", "minLength": 1}),
        Kind::AnyText => json!({"type": "string"}),
        Kind::ShortText(most) => json!({"type": "string", "maxLength": most}),
        Kind::Number(..) | Kind::ExitCode => number(),
        Kind::Limit(limit) => {
            let mut schema = number();
            schema["default"] = limit.default.into();
            schema
        }
        Kind::Word(word) => json!({"const": word}),
        Kind::Setting(words) => json!({"enum": words, "default": words[0]}),
        Kind::Choice(words) => or_variable(json!({"enum": words()}), version),
        Kind::Version => json!({"const": version.number()}),
        Kind::Port => json!({"type": ["string", "integer"]}),
        Kind::Position => json!({"type": "integer", "not": {"const": 0}}),
        Kind::Span => {
            json!({"type": "array", "items": of(Kind::Position, version), "minItems": 2, "maxItems": 2})
        }
        Kind::Color => {
            let rgb = json!({"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"});
            or_variable(
                json!({"anyOf": [{"enum": COLOR_NAMES}, {"const": "default"}, number(), rgb]}),
                version,
            )
        }
        Kind::Keys => keys(version),
        Kind::Command => {
            let program = of(Kind::Text, version);
            json!({"type": "array", "minItems": 1, "prefixItems": [program], "items": {"type": "string"}})
        }
        Kind::Systems => {
            json!({"type": "array", "minItems": 1, "items": {"enum": kind.words()}})
        }
        Kind::BaselineName => {
            json!({"type": "string", "pattern": r"^[^/\\:]+$", "not": {"enum": [".", ".."]}})
        }
        Kind::Path => {
            json!({"type": "string", "minLength": 1, "not": {"pattern": LEAVES_ITS_BASE}})
        }
        Kind::VariableName => or_variable(variable_name, version),
        Kind::VariableNames => json!({"type": "array", "items": variable_name}),
        Kind::Variables => json!({
            "type": "object",
            "propertyNames": {"pattern": VARIABLE_NAME},
            "additionalProperties": {"type": "string"},
        }),
        Kind::Object(fields) => object(fields, version),
        Kind::Shared(shared) => json!({"$ref": format!("#/$defs/{}", shared.name)}),
        Kind::ShortOrObject(short, _) if version.is_classic() => of(*short, version),
        Kind::Either(first, second) | Kind::ShortOrObject(first, second) => {
            json!({"oneOf": [of(*first, version), of(*second, version)]})
        }
        Kind::List(item, most) => list_of(of(*item, version), most),
        Kind::AnyList(item, most) => {
            json!({"type": "array", "maxItems": most, "items": of(*item, version)})
        }
        Kind::SetupSteps => {
            json!({"type": "array", "items": with_one_of(of(steps::STEP, version), &steps::SETUP_ACTIONS)})
        }
        Kind::TeardownSteps => {
            json!({"type": "array", "items": with_one_of(of(steps::STEP, version), &steps::TEARDOWN_ACTIONS)})
        }
        Kind::Hex => or_variable(
            json!({"type": "string", "pattern": "^( *[0-9a-fA-F]{2})+ *$"}),
            version,
        ),
        Kind::TerminalName => or_variable(
            json!({"type": "string", "pattern": "^[A-Za-z0-9_-]{1,40}$"}),
            version,
        ),
        Kind::Definitions => {
            json!({"type": "object", "additionalProperties": of(steps::STEPS, version)})
        }
    }
}

pub fn generate(version: Version) -> Value {
    let mut fields = top_level::FIELDS.to_vec();
    let mut required = vec!["version"];
    if version.is_classic() {
        required.extend(["command", "steps"]);
    }
    if version.requires_workspace() {
        fields.retain(|field| field.name != "cwd");
        required.push("workspace");
    }
    let mut schema = object(&fields, version);
    schema["required"] = required.into();
    if version.requires_workspace() {
        schema["properties"]["workspace"]["required"] = json!(["fixture"]);
    }
    schema["$defs"] = json!({"step": object(steps::STEP.fields(), version)});
    if !version.is_classic() {
        schema["not"] = json!({"required": ["cwd", "workspace"]});
        for shared in [
            &matchers::SHARED,
            &regions::SHARED,
            &styles::SHARED,
            &matchers::CURSOR,
            &masks::SHARED,
            &mouse::PLACE,
        ] {
            schema["$defs"][shared.name] = object((shared.fields)(), version);
        }
    }
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = format!("playtestr spec, version {version}").into();
    schema
}
