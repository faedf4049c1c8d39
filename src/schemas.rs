//! Keeps `docs/schemas` equal to what the code reads and writes. `UPDATE_SCHEMAS=1 cargo test` rewrites them.

use serde_json::{Value, json};

use crate::results::{Report, ReportVersion};
use crate::spec::Version;

/// Drops the fields and enum values in `later`, and the `null` that an absent field never is.
fn prune(schema: &mut Value, later: &[&str]) {
    let is_later = |value: &Value| value.as_str().is_some_and(|name| later.contains(&name));
    match schema {
        Value::Array(items) => {
            items.retain(|item| {
                !is_later(item) && *item != "null" && *item != json!({"type": "null"})
            });
            items.iter_mut().for_each(|item| prune(item, later));
        }
        Value::Object(fields) => {
            // A workspace's field `setup_failure` is older than the category of that name.
            fields.retain(|name, _| {
                (!later.contains(&name.as_str()) || name == "setup_failure") && name != "format"
            });
            fields.values_mut().for_each(|field| prune(field, later));
        }
        _ => {}
    }
}

/// Allows the fields, actions and categories that a later playtestr may add.
fn open_up(schema: &mut Value) {
    for (name, part) in schema["$defs"].as_object_mut().unwrap() {
        let part = part.as_object_mut().unwrap();
        if name != "Size" {
            part.shift_remove("additionalProperties");
        }
        if name == "Category" || name == "ActionKind" {
            let known = part.shift_remove("enum").unwrap();
            part.insert("examples".into(), known);
        }
    }
    schema
        .as_object_mut()
        .unwrap()
        .shift_remove("additionalProperties");
}

fn report_schema(ReportVersion(version): ReportVersion) -> Value {
    let mut later = ReportVersion(version).lacks();
    later.extend((version == 1).then_some("WorkspaceResult"));
    let mut schema = schemars::schema_for!(Report).to_value();
    prune(&mut schema, &later);
    if ReportVersion(version).is_open() {
        open_up(&mut schema);
    }
    schema["properties"]["report_version"] = json!({"const": version});
    schema
}

fn assert_is_current(kind: &str, version: u8, mut schema: Value) {
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = format!("playtestr {kind}, version {version}").into();
    let path = format!(
        "{}/docs/schemas/{kind}-v{version}.schema.json",
        env!("CARGO_MANIFEST_DIR")
    );
    let text = format!("{schema:#}\n");
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == text,
        "{path} is stale: UPDATE_SCHEMAS=1 cargo test"
    );
}

#[test]
fn the_published_schemas_are_current() {
    for version in Version::ALL {
        assert_is_current(
            "spec",
            version.number(),
            crate::spec::schema::generate(version),
        );
        assert_is_current(
            "report",
            version.number(),
            report_schema(ReportVersion::of(version)),
        );
    }
    let mut look = schemars::schema_for!(crate::record::LookJson).to_value();
    prune(&mut look, &[]);
    assert_is_current("look", 1, look);
}
