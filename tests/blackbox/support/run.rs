//! What a run of playtestr has said, and checks of that.

use std::process::Output;

use serde_json::Value;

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
