//! `playtestr init`

use std::path::Path;

use super::{CliError, Exit};
use crate::output::{self, Stdout};
use crate::{editor_schema, files, host};

/// A project's file, the step that sets its language up, and a first guess at its build.
const LANGUAGES: [(&str, &str, &str); 4] = [
    (
        "package.json",
        "uses: actions/setup-node@v6\n        with:\n          node-version: lts/*",
        "npm ci && npm run build --if-present",
    ),
    (
        "pyproject.toml",
        "uses: actions/setup-python@v6\n        with:\n          python-version: \"3.x\"",
        "pip install .",
    ),
    (
        "Cargo.toml",
        "run: rustup update stable",
        "cargo build --locked",
    ),
    (
        "go.mod",
        "uses: actions/setup-go@v6\n        with:\n          go-version-file: go.mod",
        "go build -o bin/ ./...",
    ),
];

fn build_steps() -> String {
    let steps = |(file, set_up, build): &(&str, &str, &str)| {
        format!(
            "      - {set_up}\n      # Change this to whatever builds the program of {file}.\n      - run: {build}\n"
        )
    };
    LANGUAGES
        .iter()
        .filter(|(file, ..)| Path::new(file).is_file())
        .map(steps)
        .collect()
}

#[derive(clap::Args)]
pub struct Args {
    /// The repository that the workflow installs playtestr from [default: the one this binary was released from]
    #[arg(long, value_name = "OWNER/NAME", value_parser = host::repository_name)]
    repository: Option<String>,
}

pub fn run(args: Args, stdout: &mut Stdout) -> Result<Exit, CliError> {
    let repository = args
        .repository
        .as_deref()
        .or(host::REPOSITORY)
        .unwrap_or(host::UNKNOWN_REPOSITORY);
    let (spec, runner) = match cfg!(windows) {
        true => (include_str!("starter/hello-windows.json"), "windows-latest"),
        false => (include_str!("starter/hello.json"), "ubuntu-latest"),
    };
    let workflow = include_str!("starter/workflow.yml.in")
        .replace("@RUNNER@", runner)
        .replace("@BUILD@", &build_steps())
        .replace("@VERSION@", host::VERSION)
        .replace("@REPOSITORY@", repository);
    let spec = spec.replace(
        "@SCHEMA@",
        &editor_schema::reference_from(Path::new("tests/terminal"), stdout)?,
    );
    for (path, contents) in [
        ("tests/terminal/hello.json", &spec),
        (".github/workflows/playtestr.yml", &workflow),
    ] {
        if std::fs::symlink_metadata(path).is_ok() {
            stdout.line(&format!("Kept {path}, which already exists"));
            continue;
        }
        files::write_new(Path::new(path), contents.as_bytes())?;
        stdout.line(&format!("Wrote {path}"));
        if contents.contains(host::UNKNOWN_REPOSITORY) {
            output::note(&format!(
                "this build came from no release; replace OWNER in {path}"
            ));
        }
    }
    stdout.line("Run it:       playtestr test");
    stdout.line("Record yours: playtestr record --output tests/terminal/first.json -- PROGRAM");
    Ok(Exit::Success)
}
