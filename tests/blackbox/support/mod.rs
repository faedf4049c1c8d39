//! What the tests share: a scratch project, the specs to run in it, and checks of a run.

mod project;
mod run;
mod schemas;
mod specs;

use std::path::{Path, PathBuf};

pub use project::*;
pub use run::*;
pub use schemas::*;
pub use specs::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_playtestr");
/// For steps that should pass, however busy the machine is.
pub const PATIENT_MS: u64 = 20_000;

pub fn repository(path: &str) -> PathBuf {
    // Built for Windows on another system, the path has no drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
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
