//! The commands with which specs are written.

use serde_json::json;

use crate::harness::{Project, medians, this_program};

const SETTLE_WINDOW_MS: f64 = 150.0;

/// The program's own answer is counted too.
pub fn session() {
    let project = Project::new(0, &[], json!({}));
    project.playtestr(
        0,
        &format!("try --session bench -- {} target menu", this_program()),
    );
    let call = |flags: &str| project.playtestr(0, &format!("try --session bench{flags}"));
    let [look, key] = medians(31, [&|| call(""), &|| call(" --keys j")]);
    call(" --close");
    println!(
        "  a look: {look:.1} ms; a key: {:.1} ms beyond the settle window",
        key - SETTLE_WINDOW_MS
    );
}
