//! The GitHub Actions workflow, and where it goes.

use std::path::PathBuf;

use super::build::{self, yaml};
use super::project::{Project, text_of};
use crate::host;

const DIRECTORY: &str = ".github/workflows";

/// The line that takes a workflow to the project's directory.
fn way_there(project: &Project) -> String {
    format!("working-directory: {}", yaml(&project.place()))
}

/// One that runs this project's specs already.
pub fn existing(project: &Project) -> Option<PathBuf> {
    let runs_these_specs = |path: &PathBuf| {
        let text = text_of(path);
        let mut directories = text
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("working-directory:"));
        let is_here = match directories.next() {
            Some(first) => first == way_there(project),
            None => project.place().is_empty(),
        };
        is_here && text.contains("playtestr test")
    };
    let entries = std::fs::read_dir(project.way_to_root().join(DIRECTORY)).ok()?;
    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(runs_these_specs)
        .min()
}

/// Each package of a repository has its own.
pub fn path(project: &Project) -> PathBuf {
    let directory = project.way_to_root().join(DIRECTORY);
    let usual = directory.join("playtestr.yml");
    let is_a_packages = text_of(&usual).contains("\n        working-directory:");
    let suffix = match project.place().as_str() {
        _ if !usual.exists() => return usual,
        "" if !is_a_packages => return usual,
        "" => "root".into(),
        place => place.replace(|character: char| !character.is_alphanumeric(), "-"),
    };
    directory.join(format!("playtestr-{suffix}.yml"))
}

pub fn text(project: &Project, repository: &str) -> String {
    let place = project.place();
    let (name, defaults, artifacts) = if place.is_empty() {
        ("Terminal tests".into(), String::new(), "artifacts".into())
    } else {
        (
            format!("Terminal tests of {place}"),
            format!(
                "    defaults:\n      run:\n        {}\n",
                way_there(project)
            ),
            format!("{place}/artifacts"),
        )
    };
    let branches = project
        .default_branch()
        .map_or("main, master".into(), |branch| yaml(&branch));
    let values = |name_in_template: &str| match name_in_template {
        "NAME" => yaml(&name),
        "BRANCHES" => branches.clone(),
        "RUNNER" => if cfg!(windows) {
            "windows-latest"
        } else {
            "ubuntu-latest"
        }
        .into(),
        "DEFAULTS" => defaults.clone(),
        "BUILD" => build::steps(project),
        "REPOSITORY" => repository.into(),
        "VERSION" => host::VERSION.into(),
        "ARTIFACTS" => yaml(&artifacts),
        other => unreachable!("the template has no {other}"),
    };
    // In one pass, so that nothing in a directory's name is taken for a placeholder.
    let placeholder = crate::text::compiled("@([A-Z]+)@");
    placeholder
        .replace_all(
            include_str!("workflow.yml.in"),
            |found: &regex::Captures| values(&found[1]),
        )
        .into()
}
