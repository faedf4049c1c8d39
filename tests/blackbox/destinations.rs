//! Where evidence and reports go, and where they may not.

use serde_json::json;

use crate::support::*;

#[test]
fn a_suite_goes_on_after_failures_and_keeps_each_runs_evidence() {
    let project = Project::new();
    project
        .spec("tests/terminal/a/menu.json", failing("first"))
        .spec("tests/terminal/b/menu.json", snapshotting("new", "m.txt"));
    project
        .write("tests/terminal/b/snapshots/m.txt", "old\n")
        .write("tests/terminal/c.json", "{")
        .spec("tests/terminal/d.json", passing());
    assert_eq!(project.list("tests/terminal").len(), 4);
    let command =
        "test --artifacts-dir artifacts/playtestr --report artifacts/results.json tests/terminal";
    project.run(command).exits(1);
    let first_run = project.names_in("artifacts/playtestr").remove(0);
    let run = project
        .run(command)
        .exits(1)
        .says("\nSuite: total=4 passed=1 failed=3 cancelled=0 not-run=0\n");

    let report = project.report("artifacts/results.json");
    assert_eq!(statuses(&report), ["failed", "failed", "failed", "passed"]);
    let evidence =
        |index: usize, kind: &str| report["results"][index]["evidence"][kind].as_str().unwrap();
    let layout = r"^artifacts/playtestr/\d{8}T\d{6}Z-\d+/tests-terminal-b-menu\.json-[0-9a-f]{12}\.diff\.txt$";
    assert!(
        regex::Regex::new(layout)
            .unwrap()
            .is_match(evidence(1, "diff_path"))
    );
    assert_eq!(
        [0, 1].map(|index| project.read(evidence(index, "screen_path"))),
        ["first\n", "new\n"]
    );
    assert!(!evidence(0, "screen_path").contains(&first_run));
    assert_eq!(
        project
            .names_in(format!("artifacts/playtestr/{first_run}"))
            .iter()
            .filter(|name| *name != "details.jsonl")
            .count(),
        3
    );
    let (screen, diff) = (evidence(1, "screen_path"), evidence(1, "diff_path"));
    run.says(&format!(
        "  tests/terminal/b/menu.json status=failed category=snapshot_mismatch step=2 screen={screen} diff={diff}\n"
    ))
    .says("  tests/terminal/c.json status=failed category=invalid_spec\n");
    assert_eq!(project.names_in("tests/terminal/a"), ["menu.json"]);
}

#[test]
fn an_absolute_destination_gives_absolute_paths() {
    let project = Project::new();
    let run = project
        .test_with(
            &format!("--artifacts-dir '{}'", project.path("x/y").display()),
            failing("a"),
        )
        .exits(1);
    let screen = std::path::Path::new(run.result["evidence"]["screen_path"].as_str().unwrap());
    assert!(screen.is_absolute() && screen.is_file());
}

#[cfg(unix)] // Windows refuses these file names.
#[test]
fn evidence_names_are_unique_and_safe_to_upload() {
    let project = Project::new();
    let long = format!("{0}/{0}.json", "語".repeat(80));
    let names = [
        ".hidden.json",
        "a/b.json",
        "a-b.json",
        "a\"<>:|*?\r\n\x1b.json",
        &long,
    ];
    names
        .iter()
        .for_each(|name| _ = project.spec(name, failing("x")));
    project
        .run("test --artifacts-dir out .")
        .exits(1)
        .never_says("\x1b")
        .never_says("\r");
    let written = project.names_in(format!("out/{}", project.names_in("out")[0]));
    assert_eq!(
        written
            .iter()
            .filter(|name| *name != "details.jsonl")
            .count(),
        names.len()
    );
    assert!(written.iter().all(|name| !name.starts_with('.')
        && !name.contains(|c: char| c.is_control() || "\":<>|*?".contains(c))));
}

#[test]
fn no_destination_may_land_on_an_input_or_on_another() {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"snapshot": "old.txt"}, {"snapshot": "new.txt"}]);
    let fields = json!({"version": 2, "workspace": {"fixture": "seed"}, "steps": steps});
    project
        .spec("t/a.json", with(passing(), fields))
        .spec("t/0.json", tripwire())
        .write("t/snapshots/old.txt", "old\n");
    std::fs::hard_link(project.path("t/snapshots/old.txt"), project.path("hard")).unwrap();
    let mut places = vec![
        "t/a.json",
        "./t/../t/a.json",
        "nowhere/../t/a.json",
        "t/snapshots/old.txt",
        "t/snapshots/new.txt",
    ];
    places.extend(["hard", "t/snapshots", "t/a.json/x", "t/seed/out", "t", "."]);
    #[cfg(unix)]
    {
        project
            .shell("ln -s t via && ln -s t/snapshots/new.txt dangling")
            .exits(0);
        places.extend(["via/a.json", "via/snapshots/new.txt", "dangling"]);
    }
    for flag in [
        "--report",
        "--junit",
        "--html",
        "--artifacts-dir",
        "--update-to",
    ] {
        places.iter().for_each(|place| {
            _ = project
                .run(&format!("test {flag} {place} t/0.json t/a.json"))
                .exits(2)
                .says("collision")
        });
    }
    for flags in [
        "--report x --html x",
        "--report out --artifacts-dir out/sub",
        "--report t/a.json.actual.txt",
        "--update-to out --junit out/t/snapshots/new.txt",
    ] {
        project
            .run(&format!("test {flags} t"))
            .exits(2)
            .says("collision");
    }
    assert!(!project.has("launched") && !project.has("out") && !project.has("nowhere"));
    assert_eq!(project.read("t/snapshots/old.txt"), "old\n");
}

#[test]
fn a_report_never_replaces_a_spec_that_is_not_selected() {
    let project = Project::new();
    project
        .spec("a.json", passing())
        .spec("b.json", passing())
        .run("test --report r.json b.json")
        .exits(0);
    let render = "report --input r.json --evidence-root . --output a.json";
    for command in [
        "test --report a.json b.json",
        "test --junit a.json b.json",
        "test --html a.json b.json",
        render,
    ] {
        project
            .run(command)
            .exits(2)
            .says("a.json would replace a spec");
    }
    assert_eq!(project.read("a.json"), project.read("b.json"));
}

#[test]
fn two_specs_may_share_a_baseline_but_not_update_it() {
    let project = Project::new();
    project
        .spec("a.json", snapshotting("x", "s.txt"))
        .spec("b.json", snapshotting("x", "s.txt"));
    project
        .run("test --update .")
        .exits(2)
        .says("a.json")
        .says("b.json");
    project.run("test --update-to out .").exits(2);
    project
        .write("snapshots/s.txt", "x\n")
        .run("test .")
        .exits(0);
}

#[test]
fn a_report_inside_the_selected_tree_is_warned_of_and_then_refused() {
    let project = Project::new();
    project
        .spec("a.json", passing())
        .run("test --report r.json .")
        .exits(0)
        .says("the next run will take r.json");
    project
        .run("test --report r.json .")
        .exits(2)
        .says("collision");
}

#[test]
fn a_write_failure_stands_beside_the_tests_own() {
    let project = Project::new();
    let run = project
        .write("file", "")
        .test_with("--artifacts-dir file/out", failing("x"))
        .fails("unexpected_exit");
    assert_eq!(
        run.result["evidence"]["failures"][0]["category"],
        "artifact_failure"
    );
    assert_eq!(run.result["evidence"].get("screen_path"), None);
    project
        .spec("spec.json", passing())
        .run("test --report file/r.json spec.json")
        .exits(1)
        .says("file/r.json")
        .says("passed=1");
}

#[cfg(unix)]
const EARLIER_REPORT: &str = r#"{"report_version": 1}"#;

#[cfg(unix)]
fn project_with_earlier_results() -> Project {
    let project = Project::new();
    project.spec(
        "a.json",
        spec(
            1,
            sh("echo new"),
            json!([{"exit": 0}, {"snapshot": "s.txt"}]),
        ),
    );
    project
        .write("snapshots/s.txt", "old\n")
        .write("out/r.json", EARLIER_REPORT);
    project
}

#[cfg(unix)] // Permission bits.
#[test]
fn an_unwritable_destination_loses_nothing() {
    let (project, command) = (
        project_with_earlier_results(),
        "test --update --report out/r.json a.json",
    );
    project
        .shell(&format!("ulimit -f 0; \"$0\" {command}"))
        .exits(1)
        .says("File too large")
        .says("snapshot_update_failure");
    project.shell("chmod 555 out snapshots").exits(0);
    project
        .run_unprivileged(command)
        .exits(1)
        .says("out/r.json: Permission denied")
        .says("snapshot_update_failure");
    project.shell("chmod 755 out snapshots").exits(0);
    assert_eq!(
        [project.read("out/r.json"), project.read("snapshots/s.txt")],
        [EARLIER_REPORT, "old\n"]
    );
    assert_eq!(
        [
            project.names_in("out").len(),
            project.names_in("snapshots").len()
        ],
        [1, 1]
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and mount namespaces"]
fn a_full_disk_loses_nothing() {
    let project = project_with_earlier_results();
    project.spec(
        "w.json",
        with(
            spec(3, sh("true"), json!([{"exit": 0}])),
            json!({"workspace": {}}),
        ),
    );
    let script = "mount -t tmpfs -o size=64k none ../temp && cp -r . ../temp && cd ../temp && ! cat /dev/zero >full 2>&-;
                  \"$1\" test --update --report out/r.json a.json w.json; echo \"exit $?\"; cat snapshots/s.txt out/r.json";
    let run = project
        .write("script", script)
        .shell("unshare -rm sh script \"$0\"")
        .says("No space left on device");
    run.says("category=snapshot_update_failure")
        .says("category=workspace_setup_failure")
        .says("exit 1\nold\n{\"report_version\": 1}");
}

#[cfg(unix)] // It needs `sh`, to close stdout.
#[test]
fn the_report_is_written_though_stdout_is_closed_or_full() {
    let project = Project::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project
        .spec("a.json", failing("x"))
        .command("test --report out/r.json a.json");
    Run::from(command.stdout(writer).output().unwrap())
        .exits(1)
        .never_says("warning")
        .never_says("panicked");
    assert_eq!(statuses(&project.report("out/r.json")), ["failed"]);
    #[cfg(target_os = "linux")]
    project
        .spec("b.json", passing())
        .shell("\"$0\" test b.json >/dev/full")
        .exits(1)
        .says("cannot write to stdout");
}

#[cfg(unix)] // Named pipes and devices.
#[test]
fn a_special_file_is_never_replaced_or_waited_on() {
    let project = Project::new();
    project
        .spec("a.json", snapshotting("x", "s.txt"))
        .shell("mkdir snapshots; mkfifo pipe snapshots/s.txt")
        .exits(0);
    project
        .run("test --update --report pipe a.json")
        .exits(1)
        .says("pipe: it exists and is not a regular file")
        .says("artifact_failure");
    project
        .shell("test -p pipe && test -p snapshots/s.txt")
        .exits(0);
}
