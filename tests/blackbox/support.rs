//! A scratch project to run playtestr in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_playtestr");
/// For steps that should pass, however busy the machine is.
pub const PATIENT_MS: u64 = 20_000;
/// Windows does not say how long a target has waited for a CPU, so there a busy machine needs a longer window.
const WINDOWS_SETTLE_MS: u64 = 600;
/// Real time, of which Wine needs much for files and processes.
const WINDOWS_RUN_MS: u64 = 120_000;
/// For a spec that has to run into its deadline.
pub const SHORT_MS: u64 = 1_500;

pub fn repository(path: &str) -> PathBuf {
    // Built for Windows on another system, the path has no drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// The command that runs `tests/program` with these instructions.
pub fn target(instructions: &[&str]) -> Value {
    let program = Path::new(BINARY).with_file_name(format!(
        "examples/test-target{}",
        std::env::consts::EXE_SUFFIX
    ));
    let program = std::path::absolute(program).unwrap();
    assert!(
        program.exists(),
        "run `cargo build --example test-target` first, or all tests with `cargo test`"
    );
    [program.to_str().unwrap()]
        .iter()
        .chain(instructions)
        .copied()
        .collect()
}

/// As [`target`], for playtestr's own command line.
pub fn command_line(instructions: &[&str]) -> String {
    let command = target(instructions);
    let words = command.as_array().unwrap().iter();
    shlex::try_join(words.map(|word| word.as_str().unwrap())).unwrap()
}

#[cfg(unix)]
pub fn sh(script: &str) -> Value {
    json!(["sh", "-c", script])
}

pub fn spec(version: u8, command: Value, steps: Value) -> Value {
    let mut spec =
        json!({"version": version, "command": command, "timeout_ms": PATIENT_MS, "steps": steps});
    if cfg!(windows) {
        spec["run_timeout_ms"] = WINDOWS_RUN_MS.into();
    }
    if cfg!(windows) && version >= 3 {
        spec["settle_ms"] = WINDOWS_SETTLE_MS.into();
    }
    spec
}

pub fn with(mut spec: Value, fields: Value) -> Value {
    spec.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    spec
}

pub fn impatient(spec: Value) -> Value {
    with(spec, json!({"timeout_ms": SHORT_MS}))
}

/// A version 4 spec for the test target, in an empty workspace.
pub fn in_workspace(instructions: &[&str], steps: Value) -> Value {
    with(
        spec(4, target(instructions), steps),
        json!({"workspace": {"home": "temporary"}}),
    )
}

pub fn passing() -> Value {
    spec(1, target(&[]), json!([{"exit": 0}]))
}

/// Fails at once, with `text` on its screen.
pub fn failing(text: &str) -> Value {
    spec(
        1,
        target(&[&format!("print:{text}"), "exit:3"]),
        json!([{"exit": 0}]),
    )
}

/// Prints `text`, exits, and compares the screen with `name`.
pub fn snapshotting(text: &str, name: &str) -> Value {
    spec(
        1,
        target(&[&format!("print:{text}")]),
        json!([{"exit": 0}, {"snapshot": name}]),
    )
}

/// Leaves the file `launched` in the project.
pub fn tripwire() -> Value {
    spec(1, target(&["write:launched"]), json!([{"exit": 0}]))
}

/// Also checks against another tool's schemas, if PLAYTESTR_PEER_SCHEMAS names a directory of them.
pub fn assert_fits_schema(kind: &str, version: u64, document: &Value) {
    type Validators = Vec<(String, jsonschema::Validator)>;
    static VALIDATORS: LazyLock<Validators> = LazyLock::new(|| {
        let peers = std::env::var_os("PLAYTESTR_PEER_SCHEMAS").map(PathBuf::from);
        let files = peers
            .into_iter()
            .chain([repository("docs/schemas")])
            .flat_map(|directory| fs::read_dir(directory).unwrap());
        let load = |path: PathBuf| {
            let schema = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            (
                path.display().to_string(),
                jsonschema::validator_for(&schema).unwrap(),
            )
        };
        files.map(|file| load(file.unwrap().path())).collect()
    });
    let name = format!("{kind}-v{version}.schema.json");
    let validators: Vec<_> = VALIDATORS
        .iter()
        .filter(|(path, _)| path.ends_with(&name))
        .collect();
    assert!(!validators.is_empty(), "there is no {name}");
    for (path, validator) in validators {
        validator
            .validate(document)
            .unwrap_or_else(|error| panic!("{path}: {error} at {}", error.instance_path()));
    }
}

pub struct Project {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    /// Where workspaces go.
    pub temp: PathBuf,
    pub env: Vec<(&'static str, String)>,
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [root, temp] =
            ["project", "temp"].map(|name| dunce::canonicalize(scratch.path()).unwrap().join(name));
        [&root, &temp]
            .iter()
            .for_each(|directory| fs::create_dir(directory).unwrap());
        Self {
            _scratch: scratch,
            root,
            temp,
            env: Vec::new(),
        }
    }

    pub fn with_env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.into()));
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    /// One step on each line, starting on line 2.
    pub fn spec(&self, path: &str, spec: Value) -> &Self {
        let mut fields = spec.clone();
        let steps = fields
            .as_object_mut()
            .unwrap()
            .shift_remove("steps")
            .unwrap();
        let steps: Vec<_> = steps
            .as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect();
        self.write(
            path,
            format!(
                "{{\"steps\": [\n{}\n], {}",
                steps.join(",\n"),
                &fields.to_string()[1..]
            ),
        )
    }

    pub fn copy_from(&self, source: &Path, destination: &str) -> &Self {
        for entry in walkdir::WalkDir::new(source)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file())
        {
            let copy = self
                .path(destination)
                .join(entry.path().strip_prefix(source).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(entry.path(), copy).unwrap();
        }
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        fs::symlink_metadata(self.path(path)).is_ok()
    }

    pub fn names_in(&self, directory: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(directory)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned())
            .collect();
        names.sort();
        names
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in [
            "GITHUB_ACTIONS",
            "GITHUB_WORKSPACE",
            "GITHUB_STEP_SUMMARY",
            "NO_COLOR",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
            .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &self.temp)))
            .envs(self.env.clone());
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// `arguments` is split as a shell would split it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a script in which `$0` is playtestr.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        self.program("sh")
            .args(["-c", script, BINARY])
            .output()
            .unwrap()
            .into()
    }

    /// Root ignores permissions, so as root this runs a copy of the binary as `nobody`.
    #[cfg(unix)]
    pub fn run_unprivileged(&self, arguments: &str) -> Run {
        use std::os::unix::process::CommandExt;
        const NOBODY: u32 = 65_534;
        if !rustix::process::geteuid().is_root() {
            return self.run(arguments);
        }
        self.shell(&format!(
            "cp \"$0\" ../playtestr && chown -hR {NOBODY}:{NOBODY} .."
        ))
        .exits(0);
        let mut command = self.program(self.path("../playtestr"));
        command
            .env("PATH", "/usr/bin:/bin")
            .args(shlex::split(arguments).unwrap())
            .uid(NOBODY)
            .gid(NOBODY)
            .output()
            .unwrap()
            .into()
    }

    /// A search that runs to the end of its time. A busy machine gets less done in that, and so is given more.
    #[cfg(target_os = "linux")]
    pub fn search_until(&self, texts: &[&str], arguments: &str) -> Run {
        let (command, flags) = arguments.split_once(' ').unwrap();
        let search = |seconds: u32| self.run(&format!("{command} --time {seconds}s {flags}"));
        let mut runs = [5, 20].into_iter().map(search);
        runs.find(|run| texts.iter().all(|text| run.to_string().contains(text)))
            .unwrap_or_else(|| search(120))
    }

    /// Reads a report, and checks it against its schema.
    pub fn report(&self, path: &str) -> Value {
        let report: Value = serde_json::from_str(&self.read(path)).unwrap();
        assert_fits_schema(
            "report",
            report["report_version"].as_u64().unwrap(),
            &report,
        );
        report
    }

    /// Runs `spec` as `spec.json`. A spec that playtestr accepts must fit its schema too.
    pub fn test_with(&self, flags: &str, spec: Value) -> Run {
        let run = self.spec("spec.json", spec.clone()).test_file(flags);
        if run.result["failure"]["category"] != "invalid_spec" {
            assert_fits_schema("spec", spec["version"].as_u64().unwrap(), &spec);
        }
        run
    }

    pub fn test_file(&self, flags: &str) -> Run {
        let run = self.run(&format!(
            "test --report artifacts/report.json {flags} spec.json"
        ));
        assert!(self.has("artifacts/report.json"), "{run}");
        Run {
            result: self.report("artifacts/report.json")["results"][0].clone(),
            ..run
        }
    }

    pub fn test(&self, spec: Value) -> Run {
        self.test_with("", spec)
    }

    pub fn list(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("test --list {arguments}"))
            .exits(0)
            .stdout
            .lines()
            .map(String::from)
            .collect()
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The report's first result, after [`Project::test`].
    pub result: Value,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
            result: Value::Null,
        }
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {:?}\n{}\n{}", self.code, self.stdout, self.stderr)
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "{text:?} is not in: {self}"
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} is in: {self}"
        );
        self
    }

    #[track_caller]
    pub fn passes(self) -> Self {
        assert_eq!(self.result["status"], "passed", "{self}");
        self.exits(0)
    }

    #[track_caller]
    pub fn fails(self, category: &str) -> Self {
        assert_eq!(self.result["failure"]["category"], category, "{self}");
        self.exits(1)
    }

    #[track_caller]
    pub fn fails_at(self, step: u64, category: &str) -> Self {
        assert_eq!(
            self.result["steps"][step as usize - 1]["status"],
            "failed",
            "{self}"
        );
        self.fails(category)
    }
}

pub fn statuses(report: &Value) -> Vec<&str> {
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["status"].as_str().unwrap())
        .collect()
}

/// Whether the test target that was told to `hold` this file is still running.
pub fn is_held(project: &Project, file: &str) -> bool {
    assert!(
        project.has(&format!("{file}.held")),
        "nothing has held {file}"
    );
    fs::File::open(project.path(file))
        .unwrap()
        .try_lock()
        .is_err()
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_millis(PATIENT_MS);
    while !holds() {
        assert!(
            std::time::Instant::now() < deadline,
            "gave up waiting until {what}"
        );
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Whether the process whose id a target wrote to `pid_file` still exists.
#[cfg(unix)]
pub fn is_alive(project: &Project, pid_file: &str) -> bool {
    let pid =
        rustix::process::Pid::from_raw(project.read(pid_file).trim().parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_ok()
}

pub fn v5(command: Value, steps: Value) -> Value {
    with(spec(5, command, steps), json!({"workspace": {}}))
}

#[track_caller]
pub fn passes(spec: Value) -> Run {
    Project::new().test_with("--deny-warnings", spec).passes()
}

#[track_caller]
pub fn fails(spec: Value, step: u64, category: &str) -> Run {
    Project::new()
        .test(impatient(spec))
        .fails_at(step, category)
}
