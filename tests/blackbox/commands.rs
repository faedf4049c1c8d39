//! The small subcommands, and the examples.

use serde_json::json;

use crate::support::*;

#[test]
fn version_and_completions_are_printed() {
    let project = Project::new();
    assert_eq!(
        project.run("--version").exits(0).stdout,
        concat!("playtestr v", env!("CARGO_PKG_VERSION"), "\n")
    );
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project
            .run(&format!("completions {shell}"))
            .exits(0)
            .says("artifacts-dir");
    }
    project.run("completions tcsh").exits(2);
}

#[cfg(not(feature = "self-update"))]
#[test]
fn a_build_without_self_update_says_how_to_update() {
    Project::new()
        .run("self-update")
        .exits(1)
        .says("cargo install");
}

#[test]
fn check_finds_invalid_specs_and_missing_and_unreferenced_baselines() {
    let project = Project::new();
    project.spec(
        "t/a.json",
        with(
            tripwire(),
            json!({"steps": [{"exit": 0}, {"snapshot": "a.txt"}]}),
        ),
    );
    project
        .spec("t/b.json", snapshotting("x", "b.txt"))
        .write("t/snapshots/b.txt", "x\n")
        .write("t/snapshots/old.txt", "");
    let run = project
        .run("check t/a.json")
        .exits(1)
        .says("t/a.json:3: missing baseline t/snapshots/a.txt");
    run.says("unreferenced baseline t/snapshots/old.txt")
        .never_says("b.txt");
    project
        .write("t/snapshots/a.txt", "")
        .run("check t")
        .exits(0)
        .says("specs=2 errors=0 warnings=1");
    project.run("check --deny-warnings t").exits(1);
    project
        .write("t/c.json", "{\n\"version\": 9}")
        .run("check t")
        .exits(1)
        .says("t/c.json:2:12");
    assert!(!project.has("launched"));
}

#[test]
fn init_writes_a_passing_spec_and_a_pinned_workflow_and_overwrites_nothing() {
    let project = Project::new();
    project.run("init --repository acme/playtestr").exits(0);
    project.run("test --deny-warnings tests/terminal").exits(0);
    let pin = concat!("uses: acme/playtestr/action@v", env!("CARGO_PKG_VERSION"));
    assert!(
        project
            .read(".github/workflows/playtestr.yml")
            .contains(pin)
    );
    project
        .write("tests/terminal/hello.json", "mine")
        .run("init")
        .exits(0)
        .says("Kept tests/terminal/hello.json");
    assert!(
        project.read("tests/terminal/hello.json") == "mine"
            && project
                .read(".github/workflows/playtestr.yml")
                .contains(pin)
    );
}

#[cfg(unix)] // The manual has the workflow for Linux.
#[test]
fn the_manual_shows_the_workflow_that_init_writes() {
    let project = Project::new();
    project.run("init").exits(0);
    let docs = std::fs::read_to_string(repository("docs/github-actions.md")).unwrap();
    assert!(docs.contains(&project.read(".github/workflows/playtestr.yml")));
}

#[test]
fn the_workflow_sets_up_each_language_that_init_finds() {
    for (file, step) in [
        ("package.json", "setup-node"),
        ("pyproject.toml", "setup-python"),
        ("Cargo.toml", "cargo build"),
        ("go.mod", "setup-go"),
    ] {
        let project = Project::new();
        project.write(file, "").run("init").exits(0);
        let workflow = project.read(".github/workflows/playtestr.yml");
        assert!(
            workflow.contains(step) && workflow.matches("Change this").count() == 1,
            "{workflow}"
        );
    }
}

#[cfg(windows)]
#[test]
fn the_examples_for_windows_pass() {
    Project::new()
        .copy_from(&repository("examples"), "examples")
        .run("test examples")
        .exits(0)
        .says("passed=2");
}

#[cfg(unix)] // It needs `sh`.
#[test]
#[ignore = "needs actionlint"]
fn the_workflows_from_init_and_in_the_docs_pass_actionlint() {
    let project = Project::new();
    ["package.json", "pyproject.toml", "Cargo.toml", "go.mod"]
        .iter()
        .for_each(|file| _ = project.write(file, ""));
    project.run("init").exits(0);
    let docs = ["docs/github-actions.md", "docs/explore.md"]
        .map(|page| std::fs::read_to_string(repository(page)).unwrap())
        .concat();
    let blocks = docs
        .split("```yaml\n")
        .skip(1)
        .filter_map(|block| Some(block.split_once("```")?.0));
    let workflows = blocks
        .filter(|block| block.starts_with("name:"))
        .enumerate();
    assert_eq!(
        workflows
            .map(|(n, text)| project.write(&format!(".github/workflows/{n}.yml"), text))
            .count(),
        3
    );
    project.shell("actionlint .github/workflows/*.yml").exits(0);
}

#[cfg(unix)] // These examples are shell scripts.
#[test]
fn the_examples_pass_and_the_readme_shows_the_real_failure() {
    let project = Project::new();
    project
        .copy_from(&repository("examples"), "examples")
        .run("test --deny-warnings examples")
        .exits(0)
        .says("passed=3");
    project.run("check --deny-warnings examples").exits(0);
    let run = project
        .copy_from(&repository("docs/failing-example"), "docs/failing-example")
        .run("test docs/failing-example")
        .exits(1);
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let after_the_duration = run
        .stdout
        .split_once('\n')
        .unwrap()
        .1
        .split("\n\n")
        .next()
        .unwrap();
    assert!(
        readme.contains(after_the_duration)
            && readme.contains(&project.read("docs/failing-example/total.json")),
        "{run}"
    );
}
