//! A finding goes from being found, through the fix and `keep`, to a green and audited suite.

use serde_json::json;

use crate::support::*;

const CRASH: &str =
    "cat greeting; while echo '[x] export'; read key; do [ \"$key\" = x ] && kill -SEGV $$; done";
const KEEP_AGAIN: &str = "keep tests/terminal/kept.json --output tests/terminal/kept.json --jobs 2";

/// The command that the search has printed, with a name of our own.
fn keep(project: &Project, search: &Run) -> Run {
    let printed = search.stdout.lines().find_map(|line| {
        line.strip_prefix("  keep: playtestr ")?
            .split_once(" --output")
    });
    project.run(&format!(
        "{} --output tests/terminal/kept.json --jobs 2",
        printed.unwrap_or_else(|| panic!("{search}")).0
    ))
}

/// With only what a commit would have, at another path.
fn clone_of(project: &Project) -> Project {
    let clone = Project::new();
    clone
        .copy_from(&project.path("tests"), "tests")
        .write("app.sh", project.read("app.sh"));
    clone
}

#[test]
fn a_crash_stays_red_until_it_is_mended_and_then_gains_checks() {
    let project = Project::new();
    let unrelated = json!({"version": 5, "extends": "../tests/terminal/base.json", "vars": {"word": "Hello", "mood": "fine"}, "env": {"MOOD": "${mood}"},
        "workspace": {"fixture": "data"}, "steps": [{"expect": "${word}"}]});
    project
        .write("app.sh", CRASH)
        .write("other/data/greeting", "Hello\n")
        .spec("other/unrelated.json", unrelated);
    project.write(
        "tests/terminal/base.json",
        json!({"version": 5, "command": ["sh", "${spec_dir}/../../app.sh"]}).to_string(),
    );
    let search = project
        .run("explore --seed 1 --max-findings 1 other/unrelated.json")
        .exits(1);
    keep(&project, &search).exits(0).says("run keep again");
    let kept = project.read("tests/terminal/kept.json");
    assert!(
        kept.contains("\"extends\": \"base.json\"")
            && !kept.contains("confine")
            && !kept.contains("artifacts"),
        "{kept}"
    );

    let clone = clone_of(&project);
    clone.run("test").exits(1).says("crash");
    clone.write(
        "app.sh",
        CRASH.replace("kill -SEGV $$", "echo Exported all"),
    );
    clone.run(KEEP_AGAIN).exits(0);
    clone.run("test --deny-warnings").exits(0);
    clone.run("audit").exits(0);
    clone
        .run(KEEP_AGAIN)
        .exits(0)
        .says("has its checks already");
    for wrong in [CRASH.into(), CRASH.replace("kill -SEGV $$", ":")] {
        clone.write("app.sh", wrong).run("test").exits(1);
    }
}

#[test]
fn a_change_and_a_glitch_are_kept_once_they_are_mended() {
    let shop = "while echo '[t] total'; read key; do [ \"$key\" = t ] && echo 'Total: 4.50'; done";
    let note = "while echo 'Name:'; read name; do printf '┌──────────┐\\n│%-10s│\\n└──────────┘\\n' \"$name\"; done";
    for (wrong, right, search) in [
        (
            shop.replace("4.50", "4.5"),
            shop.to_string(),
            "compare --old old.sh",
        ),
        (
            note.to_string(),
            note.replace("%-10s", "%s\\033[12G"),
            "explore",
        ),
    ] {
        let project = Project::new();
        project.write("app.sh", &wrong).write("old.sh", &right);
        let search = project
            .run(&format!("{search} --seed 1 --max-findings 1 -- sh app.sh"))
            .exits(1);
        project.write("app.sh", &right);
        keep(&project, &search).exits(0);
        let clone = clone_of(&project);
        clone.run("test --deny-warnings").exits(0);
        clone.run("audit").exits(0);
        clone.write("app.sh", &wrong).run("test").exits(1);
    }
}

#[test]
fn it_stays_confined_if_the_program_was_refused_something_and_overwrites_nothing_else() {
    let project = Project::new();
    let program = sh(&format!(
        "echo Ready; read x; echo a >{}; echo Tried; read x",
        project.path("outside").display()
    ));
    let finding = json!({"name": "crash-123abc", "confine": true});
    project
        .spec(
            "artifacts/crash-123abc.json",
            with(
                v5(program, json!([{"key": "Enter"}, {"survives": true}])),
                finding,
            ),
        )
        .write("outside", "");
    project.spec("mine.json", passing());
    project
        .run("keep artifacts/crash-123abc.json --output mine.json")
        .exits(2)
        .says("already exists");
    project
        .run("keep mine.json --output t/a.json")
        .exits(2)
        .says("is no finding");
    project
        .run("keep missing.json --output t/a.json")
        .exits(2)
        .says("there is no file");
    project
        .run("keep artifacts/crash-123abc.json --output t/a.json --jobs 2")
        .exits(0)
        .says("stays confined");
    project.run("test t").exits(0);
    assert_eq!(project.read("outside"), "");
}

#[test]
fn a_review_warns_of_accepting_a_kept_bug() {
    let steps = json!([{"expect": "Pizza shop"}, {"text": "t\n"}, {"expect": "Total: 10.00"}]);
    let kept = |script: &str| {
        let name = json!({"name": "change-8cc896, kept until it is mended"});
        with(v5(sh(script), steps.clone()), name)
    };
    let project = Project::new();
    project
        .spec(
            "kept.json",
            kept("echo Pizza shop; read key; echo Total: 12.00; cat"),
        )
        .run("review kept.json")
        .says("caution: kept.json is kept until its bug is mended");
    project
        .spec(
            "kept.json",
            kept("echo Pizza corner; read key; echo Total: 10.00; cat"),
        )
        .run("test kept.json")
        .says("review: playtestr review kept.json");
    project
        .run("review kept.json")
        .says("Pizza corner")
        .never_says("caution");
}
