//! The header of a finding, with all that it takes from other specs written into it, for a file in another place.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::files::paths;
use crate::record::{Relocation, change_strings};
use crate::spec::{self, NewSpec, Source};
use crate::suite::Selected;
use crate::text::compiled;

/// With the steps up that follow it, so that the new way does not lead through the old directory.
static FROM_THE_SPEC: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(\$?)\$\{spec_dir\}((?:/\.\.)*)"));

pub struct Header {
    pub spec: NewSpec,
    /// Unless it is that of the base.
    pub fixture: Option<PathBuf>,
}

/// It has no steps, and lies in the project, beside the new spec or above it.
fn is_base_of_suite(sources: &[std::rc::Rc<Source>], directory: &Path) -> bool {
    let own_directory = paths::resolve(paths::parent(&sources[0].path));
    sources
        .iter()
        .all(|source| spec::as_json(source)["steps"].is_null())
        && paths::resolve(directory).starts_with(&own_directory)
        && own_directory.starts_with(paths::resolve(Path::new(".")))
}

/// A relative program or a path to write to leads from its file, as if it began with `${spec_dir}`.
fn spell_out_directories(value: &mut Value) {
    let anchor = |word: &mut Value| {
        *word = format!(
            "${{spec_dir}}/{}",
            word.as_str().unwrap_or_default().trim_start_matches("./")
        )
        .into()
    };
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_out_directories),
        Value::Object(fields) => {
            for (name, inner) in fields {
                match (name.as_str(), inner) {
                    ("command" | "run", Value::Array(words)) => words
                        .iter_mut()
                        .take(1)
                        .filter(|word| word.as_str().is_some_and(Relocation::moves))
                        .for_each(anchor),
                    ("write", Value::Array(paths)) => paths
                        .iter_mut()
                        .filter(|path| {
                            path.as_str()
                                .is_some_and(|path| !path.starts_with(['$', '/']))
                        })
                        .for_each(anchor),
                    (_, inner) => spell_out_directories(inner),
                }
            }
        }
        _ => {}
    }
}

fn relocated(source: &Source, relocation: Relocation) -> Map<String, Value> {
    let mut fields = spec::as_json(source);
    spell_out_directories(&mut fields);
    let project = paths::resolve(Path::new("."));
    let from_the_new_spec = |found: &Captures| match &found[1] {
        "" => relocation.anchored(&paths::resolve(
            &paths::parent(&source.path).join(format!(".{}", &found[2])),
        )),
        _ => found[0].to_string(),
    };
    // A clone lies elsewhere.
    let in_the_project = compiled(&format!(
        r"{}($|[/:\s])",
        regex::escape(&paths::display(&project))
    ));
    let from_the_project = |found: &Captures| relocation.anchored(&project) + &found[1];
    change_strings(&mut fields, &|text| {
        let text = FROM_THE_SPEC.replace_all(text, &from_the_new_spec);
        match project.parent() {
            Some(_) => in_the_project.replace_all(&text, &from_the_project).into(),
            None => text.into(),
        }
    });
    fields.as_object().cloned().unwrap_or_default()
}

/// As `extends` would.
fn merge(base: &mut Map<String, Value>, own: Map<String, Value>) {
    for (name, own) in own {
        let extends_it = own["extends"] == true;
        match (name.as_str(), base.get_mut(&name), own) {
            ("$schema" | "version" | "name" | "extends" | "steps", ..) => {}
            (
                "env" | "vars" | "define" | "explore",
                Some(Value::Object(earlier)),
                Value::Object(own),
            ) => earlier.extend(own),
            ("workspace", Some(Value::Object(earlier)), Value::Object(own)) if extends_it => {
                earlier.extend(own.into_iter().filter(|(name, _)| name != "extends"))
            }
            (
                "setup" | "masks" | "inherit_env" | "secrets",
                Some(Value::Array(earlier)),
                Value::Array(own),
            ) => earlier.extend(own),
            ("teardown", Some(Value::Array(earlier)), Value::Array(own)) => {
                _ = earlier.splice(..0, own)
            }
            ("confine", Some(Value::Object(_)), Value::Bool(true)) => {}
            (_, _, own) => _ = base.insert(name, own),
        }
    }
}

/// What only the steps of another test or a search needed.
fn drop_unused(fields: &mut Map<String, Value>, bases: &str) {
    let uses_definitions = ["setup", "teardown"]
        .iter()
        .filter_map(|name| fields.get(*name))
        .any(|list| list.to_string().contains("\"use\""));
    if !uses_definitions && !bases.contains("\"setup\"") && !bases.contains("\"teardown\"") {
        fields.shift_remove("define");
    }
    if let Some(Value::Object(explore)) = fields.get_mut("explore") {
        explore.retain(|name, _| ["hang_ms", "memory_mb"].contains(&name.as_str()));
    }
    loop {
        let text = Value::Object(fields.clone()).to_string() + bases;
        let Some(Value::Object(vars)) = fields.get_mut("vars") else {
            break;
        };
        let Some(unused) = vars
            .keys()
            .find(|name| !text.contains(&format!("${{{name}}}")))
            .cloned()
        else {
            break;
        };
        vars.shift_remove(&unused);
    }
    fields.retain(|name, value| {
        name == "workspace" || value.as_object().is_none_or(|entries| !entries.is_empty())
    });
}

pub fn of(finding: &Selected, directory: &Path) -> Header {
    let (sources, relocation) = (&finding.sources, Relocation(directory));
    let first_base =
        (1..sources.len()).find(|index| is_base_of_suite(&sources[*index..], directory));
    let (own, bases) = sources.split_at(first_base.unwrap_or(sources.len()));
    let mut fields = Map::new();
    for source in own.iter().rev() {
        merge(&mut fields, relocated(source, relocation));
    }
    drop_unused(
        &mut fields,
        &bases
            .iter()
            .map(|base| base.text.as_str())
            .collect::<String>(),
    );
    let has_own_fixture = fields
        .get("workspace")
        .is_some_and(|workspace| workspace["fixture"].is_string());
    Header {
        fixture: if has_own_fixture {
            finding.fixture()
        } else {
            None
        },
        spec: NewSpec {
            extends: bases.first().map(|base| relocation.path(&base.path)),
            other_fields: fields,
            ..NewSpec::default()
        },
    }
}
