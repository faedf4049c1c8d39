//! The steps that `record --from` has taken from a spec, as the new spec must write them.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::Relocation;
use crate::files::paths;
use crate::spec::{Action, Check, Command, State, Step};
use crate::text::compiled;

/// Those that get their values only in a run, as a step's writer has escaped them.
static LATE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\$(\$\{(?:spec_dir|workspace|home|temp|run_id|port|(?:port|env):\w+)\})")
});

fn command_of(action: &mut Action) -> Option<&mut Command> {
    match action {
        Action::Run(run) => Some(&mut run.command),
        Action::Service(service) => Some(&mut service.command),
        Action::Launch(target) => Some(&mut target.command),
        Action::Open(open) => Some(&mut open.target.command),
        _ => None,
    }
}

/// The spec would do the same without it, and its own spec keeps making that comparison.
pub fn only_compares(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Snapshot(_)
            | Action::State(State {
                check: Check::Snapshot(_) | Check::Changes(_),
                ..
            })
    )
}

pub fn change_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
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
pub fn written_in(directory: &Path, mut step: Step) -> Value {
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

/// With no baseline, for a spec in `directory`.
pub fn written_out(steps: &[Step], directory: &Path) -> Vec<Value> {
    let write = |step: &Step| {
        let mut step = step.clone();
        if let Action::Run(run) = &mut step.action {
            for output in [&mut run.stdout, &mut run.stderr] {
                output.take_if(|check| check.baseline_name().is_some());
            }
        }
        written_in(directory, step)
    };
    steps
        .iter()
        .filter(|step| !only_compares(step))
        .map(write)
        .collect()
}
