//! Holding specs and reports against their schemas.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use super::repository;

/// Also checks against another tool's schemas, if PLAYTESTR_PEER_SCHEMAS names a directory of them.
pub fn assert_fits_schema(kind: &str, version: u64, document: &Value) {
    type Validators = Vec<(String, jsonschema::Validator)>;
    static VALIDATORS: LazyLock<Validators> = LazyLock::new(|| {
        let peers = std::env::var_os("PLAYTESTR_PEER_SCHEMAS").map(PathBuf::from);
        let files = peers
            .into_iter()
            .chain([repository("docs/schemas")])
            .flat_map(|directory| fs::read_dir(directory).unwrap());
        let load = |path: PathBuf| {
            let schema = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            (
                path.display().to_string(),
                jsonschema::validator_for(&schema).unwrap(),
            )
        };
        files.map(|file| load(file.unwrap().path())).collect()
    });
    let name = format!("{kind}-v{version}.schema.json");
    let validators: Vec<_> = VALIDATORS
        .iter()
        .filter(|(path, _)| path.ends_with(&name))
        .collect();
    assert!(!validators.is_empty(), "there is no {name}");
    for (path, validator) in validators {
        validator
            .validate(document)
            .unwrap_or_else(|error| panic!("{path}: {error} at {}", error.instance_path()));
    }
}
