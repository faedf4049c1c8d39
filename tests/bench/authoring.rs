//! The commands with which specs are written.

use serde_json::json;

use crate::harness::{BINARY, Project, earlier_binary, medians, this_program};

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
    println!("  a look: {look:.1} ms; a key: {key:.1} ms");
}

/// Runs `work` with this binary and with any earlier one.
fn beside_earlier(rounds: usize, work: impl Fn(&str)) {
    let with_earlier = || earlier_binary().iter().for_each(|earlier| work(earlier));
    let [now, earlier] = medians(rounds, [&|| work(BINARY), &with_earlier]);
    let ratio = earlier_binary().map(|_| format!(", {:.2} of the earlier build", now / earlier));
    println!("  {:.1} s{}", now / 1e3, ratio.unwrap_or_default());
}

/// Twelve inputs sort a table, delete a row and save it. It needs VisiData on `PATH`.
pub fn record() {
    let keys =
        "<ArrowRight>]<ArrowDown><ArrowDown>d<ArrowLeft>[<ArrowDown><Ctrl+S><Ctrl+U>out.csv<Enter>";
    beside_earlier(3, |binary| {
        let project = Project::new(0, &[], json!({}));
        project.write(
            "data/fruit.csv",
            "name,count\napple,3\npear,7\nplum,5\nfig,1\n",
        );
        project.exits(
            0,
            binary,
            &format!(
                "record --output t/a.json --fixture data --keys {keys} -- vd --motd-url= fruit.csv"
            ),
        );
    });
}

/// It needs the recipes' programs on `PATH`. `PLAYTESTR_RECIPES` names recipes that an earlier build can read too.
pub fn audit() {
    let project = crate::recipes::project_with(std::env::var("PLAYTESTR_RECIPES").ok());
    beside_earlier(1, |binary| project.exits(0, binary, "audit --jobs auto t"));
}
