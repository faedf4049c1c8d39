//! The GitHub Actions workflow, and where it goes.

use std::path::PathBuf;

use super::build::{self, yaml};
use super::project::{Project, text_of};
use crate::host;

const DIRECTORY: &str = ".github/workflows";
/// Outside the checkout, whose tools would take it for a part of the project.
const BASE: &str = "../playtestr-base";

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

pub fn path_for_comparing(project: &Project) -> PathBuf {
    let place = project
        .place()
        .replace(|character: char| !character.is_alphanumeric(), "-");
    let suffix = if place.is_empty() {
        place
    } else {
        format!("-{place}")
    };
    project
        .way_to_root()
        .join(DIRECTORY)
        .join(format!("playtestr-compare{suffix}.yml"))
}

/// With a `subject`, it compares that, and runs no specs.
pub fn text(project: &Project, repository: &str, subject: Option<&str>) -> String {
    let purpose = if subject.is_some() {
        "Terminal changes"
    } else {
        "Terminal tests"
    };
    let place = project.place();
    let (name, defaults, artifacts) = if place.is_empty() {
        (purpose.into(), String::new(), "artifacts".into())
    } else {
        (
            format!("{purpose} of {place}"),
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
        "BUILD" => build::steps(project, subject.map(|_| BASE)),
        "BASE" => crate::files::paths::display(&project.way_to_root().join(BASE)),
        "SUBJECT" => subject.unwrap_or_default().into(),
        "REPOSITORY" => repository.into(),
        "VERSION" => host::VERSION.into(),
        "ARTIFACTS" => yaml(&artifacts),
        other => unreachable!("the template has no {other}"),
    };
    // In one pass, so that nothing in a directory's name is taken for a placeholder.
    let placeholder = crate::text::compiled("@([A-Z]+)@");
    placeholder
        .replace_all(
            if subject.is_some() {
                include_str!("compare.yml.in")
            } else {
                include_str!("workflow.yml.in")
            },
            |found: &regex::Captures| values(&found[1]),
        )
        .into()
}
