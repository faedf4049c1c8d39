//! No command costs its user a file.

use serde_json::json;

use crate::support::*;

#[test]
fn a_base_without_a_home_gets_a_temporary_one() {
    let project = Project::new();
    let home = project.path("home").display().to_string();
    let project = project.with_env("HOME", &home);
    let script = "cat seed; rm -f ~/notes; read x; kill -SEGV $$";
    project
        .write("home/notes", "mine")
        .write("bases/data/seed", "from the fixture\n");
    project.write(
        "bases/base.json",
        json!({"version": 5, "command": sh(script), "workspace": {"fixture": "data"}}).to_string(),
    );
    project
        .run("try --extends bases/base.json")
        .exits(0)
        .says("from the fixture");
    project
        .run("record --output t/a.json --keys '' --extends bases/base.json")
        .exits(0);
    project.run("test t/a.json").exits(0);
    // The program reads one line, and does nothing with it.
    project
        .run("explore --unconfined --max-findings 1 --extends bases/base.json")
        .exits(1);
    project
        .run("test artifacts/explore")
        .exits(1)
        .says("from the fixture");
    assert_eq!(project.read("home/notes"), "mine");
}

#[test]
fn no_command_replaces_a_file_that_playtestr_has_not_made() {
    for (file, command) in [
        ("one.sh", "explore --html one.sh -- sh one.sh"),
        ("out/details.jsonl", "explore --output out -- sh one.sh"),
        ("artifacts/playtestr-review.json", "review spec.json"),
        ("package.json", "test --report package.json spec.json"),
        ("pom.xml", "test --junit pom.xml spec.json"),
        ("index.html", "test --html index.html spec.json"),
        (
            "README.md",
            "report --input r.json --evidence-root . --output README.md",
        ),
        ("logo.svg", "demo --output logo.svg spec.json"),
        ("talk.cast", "demo --output talk.cast spec.json"),
    ] {
        let project = Project::new();
        project
            .spec("spec.json", snapshotting("new", "a.txt"))
            .run("test --report r.json spec.json");
        project
            .write(file, "<mine/>")
            .run(command)
            .exits(2)
            .says(file)
            .says("has not written");
        assert_eq!(project.read(file), "<mine/>");
    }
}

#[test]
fn each_command_replaces_its_own_files_and_empty_ones() {
    let project = Project::new();
    project
        .spec("spec.json", spec(5, sh("echo hi"), json!([{"exit": 0}])))
        .write("r.json", "");
    for _ in 0..2 {
        project
            .run("test --report r.json --junit r.xml --html r.html spec.json")
            .exits(0);
        project
            .run("report --input r.json --evidence-root . --output r.md")
            .exits(0);
        project.run("demo --output d.svg spec.json").exits(0);
        project
            .run("demo --step 1 --output still.svg spec.json")
            .exits(0);
        project.run("demo --output d.cast spec.json").exits(0);
        project
            .run("explore --max-findings 1 -- sh -c 'echo up; read x; kill -SEGV $$'")
            .exits(1)
            .never_says("cannot write");
    }
}

#[test]
fn neither_a_folder_of_its_own_nor_an_audit_gives_a_program_the_real_home() {
    let project = Project::new();
    let home = project.path("home").display().to_string();
    let project = project.with_env("HOME", &home);
    project.write("home/notes", "mine");
    let script = "rm -f ~/notes; echo in $XDG_CONFIG_HOME; read x; echo got $x";
    project
        .run(&format!(
            "try --env XDG_CONFIG_HOME=conf -- sh -c '{script}'"
        ))
        .exits(0)
        .says("in conf");
    let steps = json!([{"expect": "in"}, {"text": "a\n"}, {"expect": "got a"}]);
    project.spec(
        "a.json",
        impatient(with(spec(5, sh(script), steps), json!({"workspace": {}}))),
    );
    project.run("audit a.json").exits(0);
    assert_eq!(project.read("home/notes"), "mine");
}

#[test]
fn files_that_only_have_the_names_of_evidence_stay() {
    let project = Project::new();
    project
        .spec("t/a.json", passing())
        .write("t/data.json", "[1]");
    let mine = [
        "t/a.json.cast",
        "t/a.json.output.txt",
        "t/data.json.diff.txt",
    ];
    for file in mine {
        project.write(file, "mine");
    }
    project.run("test t");
    assert_eq!(mine.map(|file| project.read(file)), ["mine"; 3]);
}

#[test]
fn a_baseline_that_is_a_link_leads_only_to_another_baseline() {
    let project = Project::new();
    project
        .spec("a.json", snapshotting("new", "a.txt"))
        .write("notes", "mine");
    project
        .shell("mkdir snapshots; ln -s ../notes snapshots/a.txt")
        .exits(0);
    project
        .run("test --update a.json")
        .exits(1)
        .says("is a link to");
    assert_eq!(project.read("notes"), "mine");
}
