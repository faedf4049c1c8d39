//! The workflow's steps for a project with a `package.json`.

use std::path::Path;

use serde_json::Value;

use super::build::Steps;
use super::project::{Project, text_of};
use crate::files::paths;
use crate::text::compiled;

const LOCK_FILES: [(&str, Manager); 6] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("bun.lock", Manager::Bun),
    ("bun.lockb", Manager::Bun),
    ("package-lock.json", Manager::Npm),
    ("npm-shrinkwrap.json", Manager::Npm),
];

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

fn manifest_at(path: &Path) -> Value {
    serde_json::from_str(&text_of(path)).unwrap_or_default()
}

fn is_workspace(directory: &Path) -> bool {
    directory.join("pnpm-workspace.yaml").is_file()
        || !manifest_at(&directory.join("package.json"))["workspaces"].is_null()
}

/// What `packageManager` names, with its version.
fn declared_manager(project: &Project) -> Option<(Manager, String)> {
    let field = |path: &Path| Some(manifest_at(path)["packageManager"].as_str()?.to_string());
    let applies =
        |path: &Path| paths::parent(path) == project.own() || is_workspace(paths::parent(path));
    let declared = field(&project.nearest(&["package.json"], |path| {
        applies(path) && field(path).is_some()
    })?)?;
    let found = compiled(r"^(\w+)@([0-9]+\.[0-9]+\.[0-9]+)").captures(&declared)?;
    Some((found[1].parse().ok()?, found[2].into()))
}

fn set_up_node(steps: &mut Steps) {
    let declares_node = |path: &Path| match path.file_name().and_then(|name| name.to_str()) {
        Some(".tool-versions") => text_of(path).lines().any(|line| line.starts_with("node")),
        Some("package.json") => {
            let manifest = manifest_at(path);
            manifest["volta"]["node"].is_string() || manifest["engines"]["node"].is_string()
        }
        _ => true,
    };
    let project = steps.project;
    let file = project
        .nearest(
            &[".nvmrc", ".node-version", ".tool-versions"],
            declares_node,
        )
        .or_else(|| project.nearest(&["package.json"], declares_node));
    let file = file.map(|file| project.path_from_root(&file));
    let version = match &file {
        Some(file) => ("node-version-file", file.as_str()),
        None => ("node-version", "lts/*"),
    };
    // Its cache fails for a project that names npm as its manager, and has no lock file at the root.
    steps.uses(
        "actions/setup-node@v7",
        &[version, ("package-manager-cache", "false")],
    );
}

/// The newest pnpm that installs from a lock file of this format, and keeps it as it is.
fn pnpm_for(lock: &str) -> &'static str {
    let format = compiled(r"lockfileVersion: '?([0-9]+)").captures(lock);
    match format.as_ref().map(|found| &found[1]) {
        Some("5") => "7",
        Some("6") => "8",
        // Later ones refuse to install a dependency with a build script that the project has not approved.
        _ => "10",
    }
}

pub fn add(steps: &mut Steps) {
    let project = steps.project;
    let declared = declared_manager(project);
    // A project that has changed its manager may still have the old lock file.
    let is_in_use = |manager: Manager| {
        declared
            .as_ref()
            .is_none_or(|(declared, _)| *declared == manager)
    };
    let names: Vec<_> = LOCK_FILES
        .iter()
        .filter(|(_, manager)| is_in_use(*manager))
        .map(|(name, _)| *name)
        .collect();
    let lock_file = project.lock_file(&names, is_workspace);
    let locked_by = LOCK_FILES
        .iter()
        .find(|(name, _)| lock_file.as_ref().is_some_and(|path| path.ends_with(name)));
    let (manager, version) = match (declared, locked_by) {
        (Some((manager, version)), _) => (manager, Some(version)),
        (None, Some((_, manager))) => (*manager, None),
        (None, None) => (Manager::Npm, None),
    };
    let lock = lock_file.as_deref().map(text_of).unwrap_or_default();
    let is_classic_yarn = version
        .as_ref()
        .map_or(!lock.contains("__metadata:"), |version| {
            version.starts_with("1.")
        });

    set_up_node(steps);
    let locked_install = match manager {
        Manager::Npm => "npm ci",
        Manager::Pnpm => {
            let version = version.as_deref().unwrap_or(pnpm_for(&lock));
            steps.run(&format!("npm install --global pnpm@{version}"));
            "pnpm install --frozen-lockfile"
        }
        Manager::Yarn if is_classic_yarn => {
            steps.run(&format!(
                "npm install --global yarn@{}",
                version.as_deref().unwrap_or("1")
            ));
            "yarn install --frozen-lockfile"
        }
        Manager::Yarn => {
            // Node.js 25 and later come without it.
            steps.run("npm install --global --force corepack");
            "yarn install --immutable"
        }
        Manager::Bun => {
            steps.uses(
                "oven-sh/setup-bun@v2",
                &[("bun-version", version.as_deref().unwrap_or("latest"))],
            );
            "bun install --frozen-lockfile"
        }
    };
    let has_build =
        manifest_at(&project.own().join("package.json"))["scripts"]["build"].is_string();
    if !has_build {
        steps.invite_change("package.json");
    }
    match &lock_file {
        Some(lock_file) => steps.build_beside(lock_file, locked_install),
        None => steps.build(&format!("{manager} install")),
    }
    if has_build {
        steps.invite_change("package.json");
        steps.build(&format!("{manager} run build"));
    }
}
