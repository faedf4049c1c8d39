//! Links, permissions and hostile targets: nothing outside the workspace may be lost.

use serde_json::json;

use crate::support::*;
use crate::workspaces::{in_workspace, prepare, refused, seeded};

/// `$OUTSIDE` is a directory that must survive, and `$ROOT` is the workspace.
fn hostile(script: &str) -> Project {
    let project = seeded();
    let script = format!("set -e; ROOT=$(dirname \"$PWD\"); echo done; {script}");
    let steps = json!([{"exit": 0}, {"snapshot": "a.txt"}]);
    let spec = with(
        in_workspace(spec(2, sh(&script), steps), json!({})),
        json!({"env": {"OUTSIDE": project.path("outside")}}),
    );
    project
        .write("outside/sub/precious", "kept")
        .spec("spec.json", spec);
    project
}

#[test]
fn links_and_special_files_in_a_fixture_are_refused() {
    for (script, rule) in [
        ("ln -s sub seed/bad", "is a link"),
        ("ln -s none seed/bad", "is a link"),
        ("mkfifo seed/bad", "special file"),
    ] {
        let project = seeded();
        project.shell(script).exits(0);
        refused(&project, "seed/bad", rule);
    }
    let project = seeded();
    project.shell("ln -s seed via").exits(0);
    for fixture in ["via", "via/sub"] {
        prepare(&project, json!({"fixture": fixture}))
            .fails("workspace_setup_failure")
            .says("\"via\" is a link");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_by_case_are_refused() {
    refused(
        seeded().write("seed/sub/A.TXT", ""),
        "seed/sub/a.txt",
        "only by case",
    );
}

#[test]
fn a_fixture_that_keeps_changing_is_refused() {
    let project = seeded();
    (0..900).for_each(|n| _ = project.write(&format!("seed/{n}"), [0; 20_000]));
    let mut growing = std::fs::File::create(project.path("seed/growing")).unwrap();
    std::thread::scope(|scope| {
        let run = scope.spawn(|| refused(&project, "seed/growing", "changed"));
        while !run.is_finished() {
            std::io::Write::write_all(&mut growing, b"x").unwrap();
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    });
}

#[test]
fn only_executable_permission_is_copied() {
    let project = seeded();
    project
        .write("seed/tool", "")
        .write("seed/locked", "")
        .shell("chmod 6755 seed/tool; chmod 444 seed/locked")
        .exits(0);
    let script =
        "test -x tool && test ! -u tool && test ! -g tool && test ! -x locked && echo x >locked";
    project.spec(
        "spec.json",
        in_workspace(spec(2, sh(script), json!([{"exit": 0}])), json!({})),
    );
    project.run_unprivileged("test spec.json").exits(0);
    project.shell("chmod 0 seed/locked").exits(0);
    project
        .run_unprivileged("test spec.json")
        .exits(1)
        .says("\"seed/locked\": cannot copy it: Permission denied");
}

#[test]
fn managed_directories_exist_inside_the_workspace() {
    let script =
        "for d in \"$HOME\" \"$XDG_CONFIG_HOME\" \"$XDG_CACHE_HOME\" \"$XDG_DATA_HOME\" \"$XDG_STATE_HOME\"; do
                  test -d \"$d\" && case $d in \"${PWD%/fixture}\"/home*) ;; *) false;; esac || exit 1; done;
                  test \"$TMPDIR\" = \"${PWD%/fixture}/temp\" && test -d \"$TMPDIR\"";
    let managed = json!({"home": "temporary", "temp": "temporary"});
    seeded()
        .test(in_workspace(
            spec(2, sh(script), json!([{"exit": 0}])),
            managed,
        ))
        .passes();
}

#[test]
fn the_program_is_never_taken_from_the_fixture() {
    let project = seeded().with_env("PATH", "seed:.:/usr/bin:/bin");
    project
        .write("real", "#!/bin/sh\necho real\n")
        .write("fake", "#!/bin/sh\necho fake\n");
    project
        .shell(
            "cp real tool; cp fake seed/tool; cp fake seed/only; chmod +x tool seed/tool seed/only",
        )
        .exits(0);
    let running = |program| {
        project.test(in_workspace(
            spec(2, json!([program]), json!([{"expect": "real"}])),
            json!({}),
        ))
    };
    running("./tool").passes();
    running("tool").passes();
    running("only").fails("launch_failure");
}

#[test]
fn links_locked_directories_and_great_depth_are_removed_without_harm() {
    let project = hostile(
        "ln -s \"$OUTSIDE\" dir; ln -s \"$OUTSIDE/sub/precious\" file; ln \"$OUTSIDE/sub/precious\" hard; mkfifo pipe;
         mkdir -p ro/none/x; ln -s \"$OUTSIDE\" ro/dir; chmod 0 ro/none; chmod 555 ro;
         (for i in $(seq 100); do mkdir d; cd d; done; touch f; chmod 500 . ..); chmod 500 . \"$ROOT\"",
    );
    let mode = || {
        std::fs::metadata(project.path("outside"))
            .unwrap()
            .permissions()
    };
    let before = mode();
    project.run_unprivileged("test --update spec.json").exits(0);
    assert_eq!(
        (project.read("outside/sub/precious").as_str(), mode()),
        ("kept", before)
    );
    assert!(project.names_in(&project.temp).is_empty() && project.has("snapshots/a.txt"));
}

#[test]
fn a_workspace_in_doubt_is_retained_and_updates_nothing() {
    for (script, reason) in [
        ("rm ../.playtestr-owner", "marker"),
        ("echo forged >../.playtestr-owner", "marker"),
        (
            "mv ../.playtestr-owner \"$OUTSIDE\"; ln -s \"$OUTSIDE/.playtestr-owner\" ..",
            "marker",
        ),
        (
            "cp ../.playtestr-owner \"$OUTSIDE\"; mv \"$ROOT\" \"$ROOT.away\"; ln -s \"$OUTSIDE\" \"$ROOT\"",
            "a link",
        ),
        (
            "mv \"$ROOT\" \"$ROOT.away\"; mkdir \"$ROOT\"; cp ../.playtestr-owner \"$ROOT\"",
            "another directory",
        ),
        (
            "mv \"$TMPDIR\" \"$TMPDIR.away\"; ln -s \"$TMPDIR.away\" \"$TMPDIR\"",
            "parent",
        ),
    ] {
        let project = hostile(script);
        let run = project
            .test_file("--update")
            .fails("workspace_cleanup_failure")
            .says(reason);
        let path = run.result["workspace"]["retained_path"]
            .as_str()
            .unwrap()
            .to_string();
        assert!(run.says(&path).result["workspace"]["retained"] == true && project.has(&path));
        assert!(project.has("outside/sub/precious") && !project.has("snapshots"));
    }
}

#[test]
fn a_cleanup_failure_does_not_replace_the_primary_one() {
    let run = hostile("rm ../.playtestr-owner; exit 4")
        .test_file("")
        .fails("unexpected_exit");
    assert_eq!(
        run.result["workspace"]["cleanup_failure"]["category"],
        "workspace_cleanup_failure"
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and mount namespaces"]
fn removal_does_not_enter_a_mount() {
    let project = hostile("mkdir mounted; mount --bind \"$OUTSIDE\" mounted");
    project
        .shell("unshare -rm \"$0\" test --update spec.json")
        .exits(1)
        .says("something is mounted");
    assert!(project.has("outside/sub/precious"));
}
