//! Timing, and a scratch project for playtestr.

use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_playtestr");

/// Another build to run beside this one, such as an earlier release.
pub fn earlier_binary() -> Option<String> {
    std::env::var("PLAYTESTR_EARLIER").ok()
}

pub fn this_program() -> String {
    std::env::current_exe().unwrap().display().to_string()
}

/// Runs the contenders in turn, `rounds` times, and gives the median of each in milliseconds.
pub fn medians<const N: usize>(rounds: usize, contenders: [&dyn Fn(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (contender, times) in contenders.iter().zip(&mut times) {
            let started = Instant::now();
            contender();
            times.push(started.elapsed().as_secs_f64() * 1e3);
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// In a process of its own, since the system keeps one peak for all children.
pub fn print_usage_of(mut arguments: impl Iterator<Item = String>) -> std::io::Result<()> {
    let status = Command::new(arguments.next().unwrap_or_default())
        .args(arguments)
        .stdout(Stdio::null())
        .status()?;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let peak_bytes = usage.max_rss() * if cfg!(target_os = "macos") { 1 } else { 1_024 };
    println!(
        "[{}, {}, {}]",
        status.code().unwrap_or(-1),
        peak_bytes as f64 / 1e6,
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3
    );
    Ok(())
}

pub struct Project(pub tempfile::TempDir);

impl Project {
    /// `count` copies of a spec in `t`, whose target follows `instructions`.
    pub fn new(count: usize, instructions: &[&str], fields: Value) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let command = [&[&this_program(), "target"], instructions]
            .concat()
            .into_iter()
            .map(String::from)
            .collect::<Vec<_>>();
        let mut spec = json!({"version": 1, "command": command, "timeout_ms": 120_000, "run_timeout_ms": 600_000});
        spec.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        (0..count).for_each(|number| project.write(&format!("t/{number}.json"), &spec.to_string()));
        project
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn copy(&self, directory: &str, destination: &str) {
        assert!(
            Command::new("cp")
                .args(["-R", directory, destination])
                .current_dir(&self.0)
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn exits(&self, code: i32, program: &str, arguments: &str) {
        let status = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("DB_PASSWORD", "correct horse")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{program} {arguments}");
    }

    pub fn playtestr(&self, code: i32, arguments: &str) {
        self.exits(code, BINARY, arguments);
    }

    /// Does nothing if there is none.
    pub fn test_with_earlier(&self) {
        earlier_binary()
            .iter()
            .for_each(|earlier| self.exits(0, earlier, "test t"));
    }

    pub fn test(&self) {
        self.playtestr(0, "test t");
    }

    /// The peak memory of the largest process in MB, and the CPU time of all of them in milliseconds.
    pub fn usage(&self) -> [f64; 2] {
        self.usage_of(0, "test t")
    }

    pub fn usage_of(&self, code: i32, arguments: &str) -> [f64; 2] {
        self.usage_with(BINARY, code, arguments)
    }

    pub fn usage_with(&self, binary: &str, code: i32, arguments: &str) -> [f64; 2] {
        let output = Command::new(this_program())
            .args(["usage", binary])
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let (status, peak, cpu): (i32, f64, f64) = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(status, code, "{arguments}");
        [peak, cpu]
    }
}
