//! A directory to run playtestr in, and what it leaves behind.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(scratch.path("temp")).unwrap();
        scratch
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), contents).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn playtestr(&self, arguments: &str) -> Command {
        let mut command = Command::new(
            std::env::var("PLAYTESTR_BINARY").unwrap_or(env!("CARGO_BIN_EXE_playtestr").into()),
        );
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("TMPDIR", self.path("temp"));
        command
            .env("LC_ALL", "C.UTF-8")
            .env_remove("GITHUB_ACTIONS")
            .stdout(Stdio::null());
        command
    }

    /// What is left once the runner has ended and `patience` has passed.
    pub fn leaks(&self, patience: Duration) -> Option<&'static str> {
        let deadline = Instant::now() + patience;
        while let Ok(reaped) = rustix::process::wait(rustix::process::WaitOptions::NOHANG) {
            if Instant::now() >= deadline {
                return Some("a process outlived the runner");
            } else if reaped.is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        std::fs::read_dir(self.path("temp"))
            .unwrap()
            .next()
            .map(|_| "a workspace was left")
    }
}
