//! `playtestr init --compare`

use super::*;

#[test]
fn comparing_needs_a_program_and_only_reads() {
    let project = Project::new();
    project
        .run("init --compare")
        .exits(2)
        .says("init --compare -- COMMAND");
    project
        .write("Cargo.toml", "[package]\nname = \"shop\"\n")
        .run("init --compare")
        .exits(0);
    let workflow = project.read(COMPARING);
    for part in [
        "permissions:\n  contents: read\n\n",
        "--allow-changes",
        "-- target/debug/shop\n",
        "run: cargo build\n        working-directory: \"../playtestr-base\"\n",
    ] {
        assert!(workflow.contains(part), "{part} is not in {workflow}");
    }
    assert!(!project.has("tests/terminal") && !project.has(WORKFLOW));
}

/// The commands of a workflow as one script, each in its own directory.
#[cfg(unix)]
fn script_of(workflow: &str) -> String {
    let command = |step: &str| {
        let (_, rest) = step.split_once("run: ")?;
        let folded = rest
            .strip_prefix(">-")
            .map(|lines| lines.split_whitespace().collect::<Vec<_>>().join(" "));
        let command = folded
            .or(rest.lines().next().map(String::from))
            .filter(|command| !command.starts_with("rustup"))?;
        let directory = step
            .split_once("working-directory: ")
            .and_then(|(_, rest)| rest.lines().next())
            .unwrap_or(".");
        Some(format!(
            "(PATH=$(cat \"$GITHUB_PATH\"):$PATH; cd {directory}; {})\n",
            command.replace(
                "playtestr compare",
                "\"$0\" compare --seed 1 --max-findings 1"
            )
        ))
    };
    workflow
        .split("\n      - ")
        .skip(1)
        .filter_map(command)
        .collect()
}

#[cfg(unix)]
#[test]
#[ignore = "needs git, npm, uv and their registries"]
fn the_steps_for_comparing_show_the_bug_of_the_last_commit() {
    let rust = "fn main() { println!(\"[t] total\"); for line in std::io::stdin().lines().flatten() { if line == \"t\" { println!(\"Total: {}\", 2 + 2); } } }";
    let python = "import sys\ndef main():\n    print('[t] total')\n    while line := sys.stdin.buffer.readline():\n        if line == b't\\n': print('Total:', 2 + 2)\n";
    let node = "console.log('[t] total'); process.stdin.on('data', (line) => line == 't\\n' && console.log('Total: ' + (2 + 2)));";
    let scripts = "description = \"A shop\"\n[project.scripts]\nshop = \"shop:main\"\n[build-system]\nrequires = [\"flit_core\"]\nbuild-backend = \"flit_core.buildapi\"\n";
    for (manifest, declared, source, code, lock) in [
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nedition = \"2021\"\n".to_string(),
            "src/main.rs",
            rust,
            "cargo generate-lockfile",
        ),
        (
            "pyproject.toml",
            format!("{PYPROJECT}{scripts}"),
            "shop.py",
            python,
            "uv lock",
        ),
        (
            "package.json",
            r#"{"name": "shop", "bin": "shop.js"}"#.into(),
            "shop.js",
            node,
            "npm install",
        ),
    ] {
        let project = Project::new();
        project
            .write(&format!("shop/{manifest}"), declared)
            .write(&format!("shop/{source}"), code);
        let commit = "git add .; git -c user.name=a -c user.email=a@example.com commit -qm a";
        project.shell(&format!("set -e; cd shop; git init -q; {lock}; \"$0\" init --compare; {commit}; sed -i 's/2 + 2/2 + 3/' {source}; {commit}")).exits(0);
        let steps = script_of(&project.read(&format!("shop/{COMPARING}")));
        let run = project.shell(&format!("set -e; unset CARGO_TARGET_DIR; export GITHUB_PATH=$PWD/path; : >path; cd shop\n{steps}"));
        run.exits(0)
            .says("- Total: 4\n  + Total: 5")
            .says("changes=1");
    }
}
