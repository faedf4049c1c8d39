//! What came with spec version 5. Each feature passes a right program and fails a wrong one.

#[cfg(unix)] // They need `sh` and `stty`.
mod absences;
mod files;
#[cfg(unix)] // They need `sh`, and bytes that ConPTY would rewrite.
mod matchers;
mod refusals;
#[cfg(target_os = "linux")] // Only Linux shows what a program waits for.
mod survives;
mod terminals;
#[cfg(unix)] // Job control, `stty`, and bytes that ConPTY would rewrite.
mod window;

use serde_json::{Value, json};

use crate::support::*;

fn v5(command: Value, steps: Value) -> Value {
    with(spec(5, command, steps), json!({"workspace": {}}))
}

#[track_caller]
fn passes(spec: Value) -> Run {
    Project::new().test_with("--deny-warnings", spec).passes()
}

#[track_caller]
fn fails(spec: Value, step: u64, category: &str) -> Run {
    Project::new()
        .test(impatient(spec))
        .fails_at(step, category)
}
