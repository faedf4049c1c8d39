//! `playtestr init`

mod comparing;

use crate::support::*;

const COMPARING: &str = ".github/workflows/playtestr-compare.yml";
const WORKFLOW: &str = ".github/workflows/playtestr.yml";
const PACKAGE: &str = r#"{"name": "shop", "scripts": {"build": "node build.js"}}"#;
const PYPROJECT: &str =
    "[project]\nname = \"shop\"\nversion = \"1\"\nrequires-python = \">=3.11\"\n";

/// A project's files, and what its workflow must hold. `DIR/` is the way to it from the root.
type Kind = (
    &'static [(&'static str, &'static str)],
    &'static [&'static str],
);
const KINDS: [Kind; 13] = [
    (
        &[("package.json", PACKAGE), ("package-lock.json", "{}")],
        &[
            "run: npm ci",
            "run: npm run build",
            "lts/*",
            "package-manager-cache: ",
        ],
    ),
    (
        &[("package.json", "\u{feff}{\"engines\": {\"node\": \"22\"}}")],
        &["run: npm install\n", "node-version-file: DIR/package.json"],
    ),
    (
        &[
            ("package.json", PACKAGE),
            ("pnpm-lock.yaml", "lockfileVersion: '6.0'\r\n"),
            (".nvmrc", "22"),
        ],
        &[
            "pnpm@8",
            "pnpm install --frozen-lockfile",
            "pnpm run build",
            "DIR/.nvmrc",
        ],
    ),
    (
        &[
            ("package.json", PACKAGE),
            ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n"),
        ],
        &["pnpm@10\n"],
    ),
    (
        &[
            (
                "package.json",
                r#"{"packageManager": "pnpm@10.4.1+sha512.ab"}"#,
            ),
            ("package-lock.json", "{}"),
            ("pnpm-lock.yaml", ""),
        ],
        &["pnpm@10.4.1\n", "pnpm install --frozen-lockfile"],
    ),
    (
        &[
            ("package.json", PACKAGE),
            ("yarn.lock", "# yarn lockfile v1"),
        ],
        &["yarn install --frozen-lockfile"],
    ),
    (
        &[("package.json", PACKAGE), ("yarn.lock", "__metadata:\n")],
        &["corepack", "yarn install --immutable"],
    ),
    (
        &[("pyproject.toml", PYPROJECT), ("uv.lock", "")],
        &["setup-uv", "uv sync --locked", "GITHUB_PATH"],
    ),
    (
        &[("pyproject.toml", PYPROJECT), ("poetry.lock", "")],
        &["poetry install"],
    ),
    (
        &[("pyproject.toml", PYPROJECT)],
        &["python-version-file: DIR/pyproject.toml", "pip install .\n"],
    ),
    (
        &[("requirements.txt", ""), (".python-version", "3.12")],
        &["DIR/.python-version", "pip install -r requirements.txt"],
    ),
    (
        &[
            ("Cargo.toml", ""),
            ("Cargo.lock", ""),
            ("rust-toolchain.toml", ""),
        ],
        &["rustup toolchain install", "cargo build --locked"],
    ),
    (
        &[("go.mod", ""), ("go.sum", "")],
        &["go-version-file: DIR/go.mod", "go build"],
    ),
];

fn init_in(project: &Project, directory: &str) -> Run {
    let output = project
        .command("init")
        .current_dir(project.path(directory))
        .output();
    Run::from(output.unwrap()).exits(0)
}

/// Each kind at the root of a repository and in a subfolder, with the way there.
fn initialised() -> impl Iterator<Item = (Project, &'static str, &'static [&'static str])> {
    let in_both_places = |kind: Kind| ["", "apps/shop/"].map(|directory| (kind, directory));
    KINDS
        .into_iter()
        .flat_map(in_both_places)
        .map(|((files, wanted), directory)| {
            let project = Project::new();
            project.write(".git/HEAD", "");
            for (name, contents) in files {
                project.write(&format!("{directory}{name}"), contents);
            }
            init_in(&project, directory);
            (project, directory, wanted)
        })
}

#[test]
fn it_writes_a_passing_spec_and_a_pinned_workflow_and_overwrites_nothing() {
    let project = Project::new();
    project.run("init --repository acme/playtestr").exits(0);
    project.run("test --deny-warnings tests/terminal").exits(0);
    let pin = concat!("uses: acme/playtestr/action@v", env!("CARGO_PKG_VERSION"));
    assert!(project.read(WORKFLOW).contains(pin));
    let run = project
        .write("tests/terminal/hello.json", "mine")
        .run("init");
    run.exits(0)
        .says("Kept tests/terminal/hello.json")
        .never_says(".gitignore");
    assert!(
        project.read("tests/terminal/hello.json") == "mine" && project.read(WORKFLOW).contains(pin)
    );
}

#[cfg(unix)] // The manual has the workflow for Linux.
#[test]
fn the_manual_shows_the_workflow_that_it_writes() {
    let project = Project::new();
    project.run("init").exits(0);
    let docs = std::fs::read_to_string(repository("docs/github-actions.md")).unwrap();
    assert!(docs.contains(&project.read(WORKFLOW)));
}

#[test]
fn the_workflow_follows_the_lock_file_and_the_declared_runtime() {
    for (project, directory, wanted) in initialised() {
        let workflow = project.read(WORKFLOW);
        for text in wanted {
            assert!(
                workflow.contains(&text.replace("DIR/", directory)),
                "{text} is not in {workflow}"
            );
        }
        assert_eq!(workflow.matches("Change this").count(), 1, "{workflow}");
        assert!(
            workflow.contains(&format!("path: {directory}artifacts\n")),
            "{workflow}"
        );
        assert_eq!(
            workflow.contains("working-directory: apps/shop\n"),
            !directory.is_empty()
        );
        assert!(
            project.has(&format!("{directory}tests/terminal/hello.json"))
                && !project.has("apps/shop/.github")
        );
    }
}

#[test]
fn each_package_of_a_workspace_gets_a_workflow_at_the_root() {
    let project = Project::new();
    project.write(
        ".git/refs/remotes/origin/HEAD",
        "ref: refs/remotes/origin/trunk\n",
    );
    project
        .write("package.json", r#"{"packageManager": "pnpm@10.1.0"}"#)
        .write("pnpm-lock.yaml", "")
        .write("pnpm-workspace.yaml", "");
    project
        .write("a/package.json", PACKAGE)
        .write("@b c/package.json", PACKAGE);
    init_in(&project, "a").says("Wrote ../.github/workflows/playtestr.yml");
    init_in(&project, "@b c").says("Wrote ../.github/workflows/playtestr--b-c.yml");
    init_in(&project, ".").says("Wrote .github/workflows/playtestr-root.yml");
    ["a", "@b c", "."]
        .iter()
        .for_each(|directory| _ = init_in(&project, directory).says("already runs playtestr"));
    let workflow = project.read(".github/workflows/playtestr--b-c.yml");
    for text in [
        "branches: [trunk]",
        "working-directory: \"@b c\"",
        "pnpm@10.1.0",
        "--frozen-lockfile\n        working-directory: .\n",
    ] {
        assert!(workflow.contains(text), "{text} is not in {workflow}");
    }
}

#[test]
fn a_lock_file_above_counts_only_in_a_workspace() {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .write("package.json", "{}")
        .write("yarn.lock", "")
        .write("a/package.json", "{}");
    init_in(&project, "a");
    assert!(project.read(WORKFLOW).contains("run: npm install\n"));
}

#[test]
fn an_existing_suite_and_workflow_get_no_second_one() {
    let project = Project::new();
    project
        .write("tests/terminal/deep/mine.json", "{}")
        .write(".github/workflows/ci.yml", "- run: playtestr test");
    project
        .run("init")
        .exits(0)
        .says("Added no starter spec")
        .says("Kept .github/workflows/ci.yml");
    assert!(!project.has("tests/terminal/hello.json") && !project.has(WORKFLOW));
}

#[test]
fn evidence_is_added_to_gitignore_as_it_was_saved() {
    let project = Project::new();
    project
        .write(".gitignore", "\u{feff}artifacts/\r\n*.cast\r\ncafé")
        .run("init")
        .exits(0);
    let added =
        "# playtestr's evidence\r\n*.json.actual.txt\r\n*.json.diff.txt\r\n*.json.output.txt\r\n";
    assert_eq!(
        project.read(".gitignore"),
        format!("\u{feff}artifacts/\r\n*.cast\r\ncafé\r\n{added}")
    );
}

#[cfg(target_os = "linux")] // The skill uses sessions and `explore`.
#[test]
fn every_command_of_the_skill_works() {
    let path = format!(
        "{}:{}",
        std::path::Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let project = Project::new().with_env("PATH", &path);
    project
        .write(
            "shop",
            std::fs::read(repository("examples/cafe.sh")).unwrap(),
        )
        .write("CLAUDE.md", "");
    project
        .shell("chmod +x shop; \"$0\" init --agents")
        .exits(0);
    let skill = project.read(".agents/skills/playtestr/SKILL.md");
    assert!(
        skill.starts_with("---\nname: playtestr\n")
            && skill == project.read(".claude/skills/playtestr/SKILL.md")
    );
    let blocks: Vec<_> = skill
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split_once("```").unwrap().0)
        .collect();
    assert_eq!(blocks.len(), 4);
    project
        .shell(&format!("set -e\n{}", blocks.concat()))
        .exits(0)
        .says("Explored: ");
    assert!(
        project
            .read("tests/terminal/snapshots/order-end.txt")
            .contains("Ada")
    );
}

#[cfg(unix)] // It needs `sh`.
#[test]
#[ignore = "needs actionlint"]
fn its_workflows_and_those_in_the_docs_pass_actionlint() {
    for (project, ..) in initialised() {
        project.run("init --compare -- ./shop").exits(0);
        project
            .shell(&format!("actionlint {WORKFLOW} {COMPARING}"))
            .exits(0);
    }
    let project = Project::new();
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

/// Runs the workflow's own commands as far as the tests, and then `program`.
#[cfg(unix)]
fn build_and_run(project: &Project, directory: &str, program: &str) -> Run {
    let workflow = project.read(WORKFLOW);
    let commands = workflow
        .lines()
        .filter_map(|line| line.strip_prefix("      - run: "));
    let script = format!(
        "set -e; export GITHUB_PATH=\"$PWD/path\" npm_config_prefix=\"$PWD/global\" PATH=\"$PWD/global/bin:$PATH\"; : >path\n\
         cd ./{directory}\n{}\nPATH=$(cat \"$GITHUB_PATH\"):$PATH; {program}",
        commands.collect::<Vec<_>>().join("\n")
    );
    project.shell(&script).exits(0)
}

#[cfg(unix)] // It needs `sh`.
#[test]
#[ignore = "needs npm, uv and their registries"]
fn the_steps_for_pnpm_and_uv_build_a_program() {
    for directory in ["", "apps/shop/"] {
        let in_project = |name: &str| format!("{directory}{name}");
        let project = Project::new();
        let package = r#"{"scripts": {"build": "cp shop.js built.js"}, "dependencies": {"is-number": "7.0.0"}}"#;
        project
            .write(".git/HEAD", "")
            .write(&in_project("package.json"), package);
        project.write(
            &in_project("shop.js"),
            "console.log('number:', require('is-number')(1))",
        );
        let pnpm = repository("tests/node_modules/.bin/pnpm");
        project
            .shell(&format!(
                "cd ./{directory} && '{}' install --lockfile-only",
                pnpm.display()
            ))
            .exits(0);
        init_in(&project, directory);
        build_and_run(&project, directory, "node built.js").says("number: true");

        let project = Project::new();
        let scripts = "[project.scripts]\nshop = \"shop:main\"\n[build-system]\nrequires = [\"flit_core\"]\nbuild-backend = \"flit_core.buildapi\"\n";
        project.write(".git/HEAD", "").write(
            &in_project("pyproject.toml"),
            format!("{PYPROJECT}description = \"A shop\"\n{scripts}"),
        );
        project.write(
            &in_project("shop.py"),
            "def main():\n    print('open for business')\n",
        );
        project
            .shell(&format!("cd ./{directory} && uv lock"))
            .exits(0);
        init_in(&project, directory);
        build_and_run(&project, directory, "shop").says("open for business");
    }
}
