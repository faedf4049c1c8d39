//! The command that starts a project's program once the workflow has built it.

use std::path::Path;

use super::project::{Project, text_of};
use crate::files::paths;
use crate::text::compiled;

/// The first key and its text in a table of a TOML file, or the text of `wanted` in it.
fn entry_in(manifest: &str, table: &str, wanted: &str) -> Option<(String, String)> {
    let lines = manifest
        .lines()
        .map(str::trim)
        .skip_while(|line| *line != table)
        .skip(1);
    let entry = compiled(r#"^"?([\w.-]+)"?\s*=\s*["']([^"']+)"#);
    let mut entries = lines
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| entry.captures(line));
    entries
        .find(|found| wanted.is_empty() || &found[1] == wanted)
        .map(|found| (found[1].into(), found[2].into()))
}

fn of_cargo(project: &Project) -> Option<Vec<String>> {
    let manifest = text_of(&project.own().join("Cargo.toml"));
    let (_, name) =
        entry_in(&manifest, "[[bin]]", "name").or(entry_in(&manifest, "[package]", "name"))?;
    let workspace = project.nearest(&["Cargo.toml"], |path| text_of(path).contains("[workspace"));
    let way_up = workspace
        .and_then(|manifest| pathdiff::diff_paths(paths::parent(&manifest), project.own()))
        .unwrap_or_default();
    Some(vec![paths::display(
        &way_up.join("target/debug").join(name),
    )])
}

fn of_python(project: &Project) -> Option<Vec<String>> {
    let manifest = text_of(&project.own().join("pyproject.toml"));
    let script = entry_in(&manifest, "[project.scripts]", "").or(entry_in(
        &manifest,
        "[tool.poetry.scripts]",
        "",
    ));
    let file = || {
        ["main.py", "app.py"]
            .into_iter()
            .find(|file| project.has(file))
            .map(|file| vec!["python".into(), file.into()])
    };
    script.map(|(name, _)| vec![name]).or_else(file)
}

fn of_node(project: &Project) -> Option<Vec<String>> {
    let manifest: serde_json::Value =
        serde_json::from_str(&text_of(&project.own().join("package.json"))).ok()?;
    let first_of_several = manifest["bin"]
        .as_object()
        .and_then(|programs| programs.values().next());
    let started = manifest["scripts"]["start"]
        .as_str()
        .and_then(|start| start.strip_prefix("node "))
        .filter(|file| !file.contains(' '));
    let file = first_of_several
        .unwrap_or(&manifest["bin"])
        .as_str()
        .or(started)
        .or(manifest["main"].as_str())?;
    Some(vec!["node".into(), paths::display(Path::new(file))])
}

fn of_go(project: &Project) -> Option<Vec<String>> {
    let module = text_of(&project.own().join("go.mod"));
    let name = compiled(r"(?m)^module\s+(?:\S+?/)*?([^/\s]+)(/v\d+)?\s*$")
        .captures(&module)
        .filter(|_| project.has("main.go"))?[1]
        .to_string();
    Some(vec![format!("bin/{name}")])
}

pub fn guess(project: &Project) -> Option<Vec<String>> {
    [of_cargo, of_go, of_python, of_node]
        .into_iter()
        .find_map(|of| of(project))
}
