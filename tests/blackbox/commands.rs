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

#[cfg(windows)]
#[test]
fn the_examples_for_windows_pass() {
    Project::new()
        .copy_from(&repository("examples"), "examples")
        .run("test examples")
        .exits(0)
        .says("passed=2");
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
