//! A short seeded search of the program with planted bugs, of its fixed twin, and of a released editor.

use super::*;

fn stockroom() -> String {
    format!("{} stockroom", target(&[])[0].as_str().unwrap())
}

#[test]
#[ignore = "takes a minute"]
fn planted_bugs_are_found_and_pass_on_the_twin() {
    let project = Project::new();
    project
        .run(&format!(
            "explore --seed 1 --time 5m --jobs 2 --max-findings 6 -- {}",
            stockroom()
        ))
        .exits(1)
        .says("findings=6 unconfirmed=0");
    for path in findings(&project) {
        project.run(&format!("test {path}")).exits(1);
        project.write(
            &path,
            project
                .read(&path)
                .replace("\"stockroom\"", "\"stockroom\", \"fixed\""),
        );
        project
            .run(&format!("test --deny-warnings {path}"))
            .exits(0);
    }
}

#[test]
#[ignore = "takes half a minute"]
fn the_twin_has_no_finding() {
    Project::new()
        .run(&format!(
            "explore --seed 1 --time 20s --jobs 2 -- {} fixed",
            stockroom()
        ))
        .exits(0)
        .says("findings=0 unconfirmed=0");
}

#[test]
#[ignore = "needs Debian 12's nano"]
fn an_ordinary_user_finds_a_bug_in_nano_with_no_spec() {
    let project = Project::new();
    project
        .run_unprivileged("explore --seed 1 --time 5m --jobs 2 --max-findings 1 -- nano notes.txt")
        .exits(1)
        .says("FOUND");
    project
        .run_unprivileged(&format!("test {}", only_finding(&project).0))
        .exits(1);
}
