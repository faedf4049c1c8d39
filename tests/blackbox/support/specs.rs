//! Commands and specs that many tests need.

use std::path::Path;

use serde_json::{Value, json};

use super::{BINARY, PATIENT_MS};

/// Windows does not say how long a target has waited for a CPU, so there a busy machine needs a longer window.
const WINDOWS_SETTLE_MS: u64 = 600;
/// Real time, of which Wine needs much for files and processes.
const WINDOWS_RUN_MS: u64 = 120_000;
/// For a spec that has to run into its deadline.
pub const SHORT_MS: u64 = 1_500;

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

pub fn v5(command: Value, steps: Value) -> Value {
    with(spec(5, command, steps), json!({"workspace": {}}))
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
