//! A scratch project to run playtestr in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{BINARY, Run, assert_fits_schema, impatient};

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

/// Whether the process whose id a target wrote to `pid_file` still exists.
#[cfg(unix)]
pub fn is_alive(project: &Project, pid_file: &str) -> bool {
    let pid =
        rustix::process::Pid::from_raw(project.read(pid_file).trim().parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_ok()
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
