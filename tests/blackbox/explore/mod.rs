//! `playtestr explore`. Every program here is confined, but for one that only reads lines.

pub mod changes;
mod findings;
mod glitches;
mod keeping;
mod old_builds;
mod planted;
mod reach;
mod safety;
mod silence;
mod starting;

use serde_json::{Value, json};

use crate::support::*;

/// For a search that stops at its finding, however busy the machine is.
const UNTIL_FOUND: &str = "explore --seed 1 --time 120s --max-findings 1";

/// A project with `base.json`, whose program is `script`.
fn project_with(script: &str, fields: Value) -> Project {
    let project = Project::new();
    project.write(
        "base.json",
        with(
            json!({"version": 5, "command": sh(script), "workspace": {}}),
            fields,
        )
        .to_string(),
    );
    project
}

/// A menu that runs `cases` on each line.
fn menu(cases: &str) -> String {
    format!(
        "while echo 'Choose: [a] apples [b] beans'; read -r line; do case $line in {cases} esac; done"
    )
}

/// The paths of the saved findings.
fn findings(project: &Project) -> Vec<String> {
    let names = project
        .names_in("artifacts/explore")
        .into_iter()
        .filter(|name| name.ends_with(".json"));
    names
        .map(|name| format!("artifacts/explore/{name}"))
        .collect()
}

#[track_caller]
fn only_finding(project: &Project) -> (String, Value) {
    let [path] = findings(project).try_into().unwrap();
    let spec = serde_json::from_str(&project.read(&path)).unwrap();
    assert_fits_schema("spec", 5, &spec);
    (path, spec)
}
