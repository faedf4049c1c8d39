//! Moving the steps that `record --from` has taken into definitions, which both specs then use.

use std::path::Path;
use std::rc::Rc;

use serde_json::{Value, json};

use super::Arrival;
use super::first_part::{only_compares, written_out};
use crate::files::{self, paths};
use crate::spec::{self, Definition, NewSpec, Source, Step};
use crate::suite::Selected;

/// What the new spec starts with, and what the file with the old one's steps must define for that.
struct Sharing {
    first_steps: Vec<Value>,
    definitions: Vec<Definition>,
}

fn free_names(sources: &[Rc<Source>], owner: &Source) -> impl Iterator<Item = String> {
    let stem = owner
        .path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let defined: Vec<_> = sources
        .iter()
        .map(|source| spec::as_json(source)["define"].take())
        .collect();
    let names = [stem.clone()]
        .into_iter()
        .chain((2..).map(move |number| format!("{stem}-{number}")));
    names.filter(move |name| defined.iter().all(|define| define.get(name).is_none()))
}

fn plan(arrival: &Arrival, steps: &[Step], owner: &Source, directory: &Path) -> Sharing {
    let mut sharing = Sharing {
        first_steps: Vec::new(),
        definitions: Vec::new(),
    };
    let (mut names, written) = (
        free_names(&arrival.sources, owner),
        spec::as_json(owner)["steps"].take(),
    );
    let (mut left, mut is_defining) = (arrival.passed, false);
    for (index, all) in steps
        .chunk_by(|one, next| one.location == next.location)
        .enumerate()
    {
        let passed = &all[..left.min(all.len())];
        left -= passed.len();
        let (item, is_use) = (&written[index], !all[0].definitions.is_empty());
        let text = item.to_string();
        let is_its_own = text.contains("${spec_name}") || (is_use && text.contains("${spec_dir}"));
        let compares = all
            .iter()
            .any(|step| only_compares(step) || !step.action.baseline_names().is_empty());
        let can_be_shared = passed.len() == all.len() && !compares && !is_its_own;
        match sharing.definitions.last_mut() {
            _ if !can_be_shared => sharing.first_steps.extend(written_out(passed, directory)),
            _ if is_use => sharing.first_steps.push(item.clone()),
            Some(definition) if is_defining => definition.items.end = index + 1,
            _ => {
                let name = names.next().unwrap_or_default();
                sharing.first_steps.push(json!({"use": name}));
                sharing.definitions.push(Definition {
                    name,
                    items: index..index + 1,
                });
            }
        }
        is_defining = can_be_shared && !is_use;
    }
    sharing
}

/// The new text as the file is saved: with its byte-order mark and its line ends. `None` if it has changed meanwhile.
fn as_saved(source: &Source, text: &str) -> Option<String> {
    let raw = String::from_utf8(files::read(&source.path, spec::MAX_SPEC_BYTES).ok()?).ok()?;
    let mark = if raw.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    let line_end = if raw.contains("\r\n") { "\r\n" } else { "\n" };
    let save = |text: &str| mark.to_string() + &text.replace('\n', line_end);
    (save(&source.text) == raw).then(|| save(text))
}

/// `spec` starts with the steps of `arrival` written out. Gives the same spec with uses in their place, and the name of
/// the file if that has gained definitions. `None` if the steps cannot be shared, and then no file has changed.
pub fn share(arrival: &Arrival, spec: &NewSpec, path: &Path) -> Option<(NewSpec, Option<String>)> {
    let old = Selected::from_sources(arrival.sources.clone()).spec.ok()?;
    let file = &old.steps.first()?.location.file;
    let index = arrival
        .sources
        .iter()
        .position(|source| paths::display(&source.path) == *file)?;
    let owner = &arrival.sources[index];
    let Sharing {
        first_steps,
        definitions,
    } = plan(arrival, &old.steps, owner, paths::parent(path));
    let shared = NewSpec {
        first_steps,
        ..spec.clone()
    };
    if definitions.is_empty() {
        return Some((shared, None));
    }
    let text = spec::define(owner, &definitions)?;
    let mut sources = arrival.sources.clone();
    sources[index] = Source {
        path: owner.path.clone(),
        text: text.clone(),
    }
    .into();
    let actions = |steps: Vec<Step>| {
        steps
            .into_iter()
            .map(|step| step.action)
            .collect::<Vec<_>>()
    };
    let does_the_same =
        actions(Selected::from_sources(sources.clone()).spec.ok()?.steps) == actions(old.steps);
    sources.insert(
        0,
        Source {
            path: path.into(),
            text: shared.to_text(),
        }
        .into(),
    );
    if !does_the_same || Selected::from_sources(sources).spec.is_err() {
        return None;
    }
    files::rewrite(&owner.path, as_saved(owner, &text)?.as_bytes()).ok()?;
    Some((shared, Some(paths::display(&owner.path))))
}
