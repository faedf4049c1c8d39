//! The steps that `record --from` has taken from a spec, as the new spec must write them.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::guesses::masks::Baseline;
use super::{Arrival, Relocation, Unsaved};
use crate::files::paths;
use crate::snapshot;
use crate::spec::{Action, Check, Command, Step};
use crate::suite::Selected;
use crate::text::compiled;

/// Those that get their values only in a run, as a step's writer has escaped them.
static LATE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\$(\$\{(?:spec_dir|workspace|home|temp|run_id|port|(?:port|env):\w+)\})")
});

pub struct GivenStep {
    pub json: Value,
    /// Copies, under names of the new spec's own.
    pub baselines: Vec<Baseline>,
    /// The spec would do the same without it.
    pub only_compares: bool,
}

fn command_of(action: &mut Action) -> Option<&mut Command> {
    match action {
        Action::Run(run) => Some(&mut run.command),
        Action::Service(service) => Some(&mut service.command),
        Action::Launch(target) => Some(&mut target.command),
        Action::Open(open) => Some(&mut open.target.command),
        _ => None,
    }
}

fn baseline_names_of(action: &mut Action) -> Vec<&mut String> {
    let checks = match action {
        Action::Snapshot(snapshot) => return vec![&mut snapshot.name],
        Action::State(state) => vec![&mut state.check],
        Action::Run(run) => run.stdout.iter_mut().chain(&mut run.stderr).collect(),
        _ => Vec::new(),
    };
    let names = checks.into_iter().filter_map(|check| match check {
        Check::Snapshot(name) => Some(name),
        _ => None,
    });
    names.collect()
}

fn change_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| change_strings(item, change)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|item| change_strings(item, change)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// With its paths leading from `directory`.
fn written_in(directory: &Path, mut step: Step) -> Value {
    let file = &step.definitions.last().unwrap_or(&step.location).file;
    let mut own_directory = paths::parent(Path::new(file)).to_path_buf();
    if let Some(command) = command_of(&mut step.action) {
        own_directory.clone_from(&command.directory);
        let program = &mut command.words[0];
        if Relocation::moves(program) {
            program.insert_str(0, "${spec_dir}/");
        }
    }
    let as_variable = |found: &Captures| Relocation(directory).text(&found[1], &own_directory);
    let mut json = step.to_json();
    change_strings(&mut json, &|text| {
        LATE_VARIABLE.replace_all(text, &as_variable).into_owned()
    });
    json
}

pub fn steps(arrival: &Arrival, unsaved: &Unsaved) -> Vec<GivenStep> {
    let selected = Selected::from_sources(arrival.sources.clone());
    let old_directory = snapshot::directory(&selected.path);
    let version = selected.version();
    let given = |mut step: Step| {
        let mut baselines = Vec::new();
        for name in baseline_names_of(&mut step.action) {
            // A baseline that has gone since fails the replay, which says so.
            let text = snapshot::read(&snapshot::locate(&old_directory, name, version));
            *name = unsaved.free_baseline_name(name.trim_end_matches(".txt"));
            baselines.extend(text.ok().flatten().map(|text| Baseline {
                name: name.clone(),
                text,
                height: 0,
            }));
        }
        GivenStep {
            only_compares: !baselines.is_empty() && !step.action.is_change(),
            baselines,
            json: written_in(paths::parent(&unsaved.path), step),
        }
    };
    let steps = selected.spec.map(|spec| spec.steps).unwrap_or_default();
    steps.into_iter().take(arrival.passed).map(given).collect()
}
