//! The workflow's steps for a Python project.

use std::path::Path;

use super::build::Steps;
use super::project::text_of;

/// Prints the directory of an environment's programs, wherever its tool keeps it.
const FIND_SCRIPTS: &str = "python -c 'import sysconfig; print(sysconfig.get_path(\"scripts\"))'";

fn set_up_python(steps: &mut Steps) {
    let project = steps.project;
    let own_manifest = project.own().join("pyproject.toml");
    let file = project.nearest(&[".python-version"], |_| true).or_else(|| {
        text_of(&own_manifest)
            .contains("requires-python")
            .then_some(own_manifest)
    });
    match file {
        Some(file) => steps.uses(
            "actions/setup-python@v7",
            &[("python-version-file", &project.path_from_root(&file))],
        ),
        None => steps.uses("actions/setup-python@v7", &[("python-version", "3.x")]),
    }
}

/// uv finds the declared Python by itself.
fn add_uv(steps: &mut Steps) {
    steps.uses("astral-sh/setup-uv@v10.3.0", &[]);
    steps.invite_change("pyproject.toml");
    steps.build("uv sync --locked");
    steps.add_to_path(&format!("uv run --no-sync {FIND_SCRIPTS}"));
}

fn add_poetry(steps: &mut Steps) {
    set_up_python(steps);
    steps.run("pipx install poetry");
    // Each checkout needs an environment of its own, inside it.
    if steps.base.is_some() {
        steps.run("poetry config virtualenvs.in-project true");
    }
    steps.invite_change("pyproject.toml");
    steps.build("poetry install");
    steps.add_to_path(&format!("poetry run {FIND_SCRIPTS}"));
}

fn add_pip(steps: &mut Steps, manifest: &str) {
    set_up_python(steps);
    let pip = if steps.base.is_some() {
        ".venv/bin/pip"
    } else {
        "pip"
    };
    if steps.base.is_some() {
        steps.build("python -m venv .venv");
        steps.add_to_path("echo \"$PWD/.venv/bin\"");
    }
    steps.invite_change(manifest);
    let has_requirements = steps.project.has("requirements.txt");
    // A pyproject.toml may hold nothing but the settings of tools.
    let declared = text_of(&steps.project.own().join("pyproject.toml"));
    let is_package = steps.project.has("setup.py")
        || declared.contains("[project]")
        || declared.contains("[build-system]");
    if has_requirements {
        steps.build(&format!("{pip} install -r requirements.txt"));
    }
    if is_package || !has_requirements {
        steps.build(&format!("{pip} install ."));
    }
}

pub fn add_if_used(steps: &mut Steps) {
    let project = steps.project;
    let manifests = ["pyproject.toml", "setup.py", "requirements.txt"];
    let Some(manifest) = manifests.into_iter().find(|name| project.has(name)) else {
        return;
    };
    let is_uv_workspace = |directory: &Path| {
        text_of(&directory.join("pyproject.toml")).contains("[tool.uv.workspace]")
    };
    if project.lock_file(&["uv.lock"], is_uv_workspace).is_some() {
        add_uv(steps);
    } else if project.has("poetry.lock") {
        add_poetry(steps);
    } else {
        add_pip(steps, manifest);
    }
}
