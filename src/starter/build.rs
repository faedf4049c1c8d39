//! The workflow's steps that set up a project's languages and build it.

use std::path::Path;

use super::project::{Project, text_of};
use super::{node, python};
use crate::files::paths;

/// As a YAML scalar, with quotes only where it needs them.
pub fn yaml(text: &str) -> String {
    const NO_STRINGS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || " /._-".contains(character))
        && !NO_STRINGS.contains(&text.to_lowercase().as_str());
    if is_plain {
        text.into()
    } else {
        serde_json::Value::from(text).to_string()
    }
}

pub struct Steps<'a> {
    pub project: &'a Project,
    text: String,
    /// Where the base commit lies, from the repository's root, if it is to be built too.
    pub base: Option<&'a str>,
}

impl Steps<'_> {
    pub fn uses(&mut self, action: &str, inputs: &[(&str, &str)]) {
        self.text += &format!("      - uses: {action}\n");
        if !inputs.is_empty() {
            self.text += "        with:\n";
        }
        for (name, value) in inputs {
            self.text += &format!("          {name}: {}\n", yaml(value));
        }
    }

    pub fn run(&mut self, command: &str) {
        self.text += &format!("      - run: {command}\n");
    }

    fn build_in(&mut self, directory: &Path, command: &str) {
        let place = self.project.path_from_root(directory);
        self.run(command);
        if directory != self.project.own() {
            self.text += &format!(
                "        working-directory: {}\n",
                if place.is_empty() {
                    ".".into()
                } else {
                    yaml(&place)
                }
            );
        }
        if let Some(base) = self.base {
            self.run(command);
            self.text += &format!(
                "        working-directory: {}\n",
                yaml(format!("{base}/{place}").trim_end_matches('/'))
            );
        }
    }

    /// For what each checkout needs.
    pub fn build(&mut self, command: &str) {
        self.build_in(self.project.own(), command);
    }

    /// In the directory of the lock file, which is above the project's in a workspace.
    pub fn build_beside(&mut self, lock_file: &Path, command: &str) {
        self.build_in(paths::parent(lock_file), command);
    }

    /// `command` prints the directory.
    pub fn add_to_path(&mut self, command: &str) {
        self.run(&format!("{command} >>\"$GITHUB_PATH\""));
        self.text += "        shell: bash\n";
    }

    /// Before the step that is most likely to need a change.
    pub fn invite_change(&mut self, manifest: &str) {
        self.text +=
            &format!("      # Change this to whatever builds the program of {manifest}.\n");
    }
}

fn add_rust(steps: &mut Steps) {
    let project = steps.project;
    let toolchain = project.nearest(&["rust-toolchain.toml", "rust-toolchain"], |_| true);
    steps.run(match toolchain {
        Some(_) => "rustup toolchain install",
        None => "rustup update stable",
    });
    let is_workspace =
        |directory: &Path| text_of(&directory.join("Cargo.toml")).contains("[workspace");
    steps.invite_change("Cargo.toml");
    steps.build(match project.lock_file(&["Cargo.lock"], is_workspace) {
        Some(_) => "cargo build --locked",
        None => "cargo build",
    });
}

fn add_go(steps: &mut Steps, module: &Path) {
    let project = steps.project;
    let (version_file, sums) = (
        project.path_from_root(module),
        project.path_from_root(&module.with_extension("sum")),
    );
    let mut inputs = vec![("go-version-file", version_file.as_str())];
    if paths::parent(module) != project.root() && module.with_extension("sum").is_file() {
        inputs.push(("cache-dependency-path", &sums));
    }
    steps.uses("actions/setup-go@v7", &inputs);
    steps.invite_change("go.mod");
    steps.build("go build -o bin/ ./...");
}

pub fn steps(project: &Project, base: Option<&str>) -> String {
    let mut steps = Steps {
        base,
        project,
        text: String::new(),
    };
    if project.has("package.json") {
        node::add(&mut steps);
    }
    python::add_if_used(&mut steps);
    if project.has("Cargo.toml") {
        add_rust(&mut steps);
    }
    // A Go command has no manifest of its own.
    if let Some(module) = project.nearest(&["go.mod"], |_| {
        project.has("go.mod") || project.has("main.go")
    }) {
        add_go(&mut steps, &module);
    }
    steps.text
}

#[test]
fn text_that_yaml_would_take_for_something_else_is_quoted() {
    assert_eq!(yaml("packages/my-cli"), "packages/my-cli");
    for text in ["3.10", "no", "a: b", "a #b", "@scope/cli", "lts/*", "café"] {
        assert_eq!(yaml(text), format!("\"{text}\""));
    }
}
