use serde_json::json;

use crate::support::*;

fn project_of(paths: &[&str]) -> Project {
    let project = Project::new();
    paths
        .iter()
        .for_each(|path| _ = project.spec(path, tripwire()));
    project
}

#[test]
fn arguments_keep_their_order_and_directories_expand_sorted() {
    let project = project_of(&[
        "z.json",
        "d/a/z.json",
        "d/a.json",
        "d/B.json",
        "d/a-b.json",
        "d/upper.JSON",
        "d/x.txt",
    ]);
    let expected = [
        "z.json",
        "d/B.json",
        "d/a-b.json",
        "d/a.json",
        "d/a/z.json",
        "d/x.txt",
    ];
    assert_eq!(project.list("z.json ./d/ d/x.txt"), expected);
    assert!(!project.has("launched"));
}

#[test]
fn one_file_runs_once_under_any_name() {
    let project = project_of(&["d/a.json", "d/b.json"]);
    std::fs::hard_link(project.path("d/a.json"), project.path("d/linked.json")).unwrap();
    assert_eq!(
        project.list("d/b.json d d/../d/a.json d"),
        ["d/b.json", "d/a.json"]
    );
}

#[test]
fn some_directories_and_the_artifact_root_are_skipped() {
    let skipped = [".git", ".cache", ".playtestr", "artifacts", "node_modules"]
        .map(|name| format!("d/{name}/a.json"));
    let project = project_of(&["d/.hidden/a.json", "d/evidence/old.json"]);
    skipped
        .iter()
        .for_each(|path| _ = project.spec(path, passing()));
    assert_eq!(
        project.list("d"),
        ["d/.hidden/a.json", "d/evidence/old.json"]
    );
    assert_eq!(project.list("d/artifacts"), ["d/artifacts/a.json"]);
    project
        .run("test --artifacts-dir d/./evidence d")
        .exits(0)
        .says("total=1 ");
}

#[cfg(unix)] // Symbolic links.
#[test]
fn links_are_skipped_in_a_search_and_refused_as_arguments() {
    let project = project_of(&["d/a.json", "other/b.json"]);
    project
        .shell("ln -s ../other d/dir && ln -s ../other/b.json d/file.json && mkfifo d/pipe.json")
        .exits(0);
    assert_eq!(project.list("d"), ["d/a.json"]);
    for link in ["d/dir", "d/dir/", "d/dir/.", "d/file.json"] {
        project
            .run(&format!("test {link}"))
            .exits(2)
            .says("symbolic link");
    }
    project
        .run("test d/pipe.json")
        .exits(2)
        .says("not a regular file");
}

#[test]
fn a_bad_selection_or_bad_usage_launches_nothing() {
    let project = project_of(&["a.json", "b.json", "empty/readme.txt"]);
    for (arguments, cause) in [
        ("a.json missing.json", "missing.json"),
        ("empty", "no specs"),
        ("'*.json'", "*.json"),
        ("", "PATH"),
        (
            "a.json --report r.json b.json --update",
            "playtestr test --report r.json --update a.json b.json",
        ),
        ("--list --update a.json", "cannot be used"),
        ("--list --report r.json a.json", "cannot be used"),
        ("--list --artifacts-dir out a.json", "cannot be used"),
        ("--list --jobs 2 a.json", "cannot be used"),
        ("--snapshot x a.json", "--update"),
        ("--update --snapshot x a.json b.json", "exactly one spec"),
        ("--update --snapshot x a.json", "no snapshot named"),
        ("--update --repeat 2 a.json", "cannot be used"),
        ("--jobs 0 a.json", "--jobs"),
        ("--shard 3/2 a.json", "I/N"),
    ] {
        assert_eq!(
            project
                .run(&format!("test {arguments}"))
                .exits(2)
                .says(cause)
                .stdout,
            ""
        );
    }
    assert!(!project.has("launched"));
}

#[cfg(unix)] // Permission bits.
#[test]
fn an_unreadable_root_is_a_selection_error() {
    let project = project_of(&["d/locked/a.json", "b.json"]);
    project.shell("chmod 0 d/locked b.json").exits(0);
    project
        .run_unprivileged("test d")
        .exits(2)
        .says("d/locked: Permission denied");
    project
        .run_unprivileged("test b.json")
        .exits(2)
        .says("b.json: Permission denied");
    project.shell("chmod 700 d/locked").exits(0);
}

#[test]
fn the_limit_of_visited_entries_holds_exactly() {
    let project = project_of(&["d/a.json"]);
    (1..10_000).for_each(|n| _ = project.write(&format!("d/{n}"), ""));
    assert_eq!(project.list("d").len(), 1);
    project
        .write("d/one-more", "")
        .run("test d")
        .exits(2)
        .says("10,000 visited entries");
}

#[test]
fn the_limit_of_specs_holds_exactly() {
    let project = Project::new();
    (0..1_000).for_each(|n| _ = project.spec(&format!("d/{n}.json"), tripwire()));
    assert_eq!(project.list("d").len(), 1_000);
    project
        .write("d/invalid.json", "{")
        .run("test d")
        .exits(2)
        .says("1,000 specs");
}

#[test]
fn the_limit_of_steps_holds_exactly_and_counts_valid_specs() {
    let project = Project::new();
    let long = with(
        tripwire(),
        json!({"steps": vec![json!({"exit": 0}); 1_000]}),
    );
    (0..10).for_each(|n| _ = project.spec(&format!("d/{n}.json"), long.clone()));
    assert_eq!(
        project
            .spec("d/invalid.json", with(long, json!({"width": 0})))
            .list("d")
            .len(),
        11
    );
    project
        .spec("d/one-more.json", tripwire())
        .run("test d")
        .exits(2)
        .says("10,000 steps");
    assert!(!project.has("launched"));
}

#[test]
fn json_in_a_declared_fixture_is_data_unless_it_has_steps() {
    let project = project_of(&["d/seed/inner.json"]);
    project.spec(
        "d/a.json",
        with(
            passing(),
            json!({"version": 2, "workspace": {"fixture": "seed"}}),
        ),
    );
    project
        .write("d/seed/sub/package.json", "{}")
        .write("d/stray.json", "{}");
    let run = project.run("test --list d").exits(0);
    assert_eq!(run.stdout, "d/a.json\nd/seed/inner.json\nd/stray.json\n");
    assert!(run.stderr.contains("d/seed/sub/package.json"));
    assert_eq!(project.list("d/a.json d/seed/sub/package.json").len(), 2);
}

#[test]
fn unusual_names_run() {
    let project = project_of(&["my tests/café 日本語.json", "-dash.json"]);
    project
        .run("test 'my tests'")
        .exits(0)
        .says("my tests/café 日本語.json");
    project.run("test -- -dash.json").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_utf8_is_refused_but_such_a_working_directory_is_fine() {
    let project = project_of(&["a.json"]);
    project
        .shell("d=$(printf 'caf\\351'); mkdir $d && cp a.json $d && \"$0\" test .")
        .exits(2)
        .says("not UTF-8");
    project
        .shell("cd caf* && \"$0\" test --artifacts-dir out a.json")
        .exits(0);
}
