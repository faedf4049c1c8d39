//! Setting a workspace up. What fails here does so before a PTY is needed.

use serde_json::{Value, json};

use crate::support::*;

pub fn in_workspace(spec: Value, workspace: Value) -> Value {
    with(
        spec,
        json!({"version": 2, "workspace": with(json!({"fixture": "seed"}), workspace)}),
    )
}

pub fn seeded() -> Project {
    let project = Project::new();
    project.write("seed/sub/a.txt", "reviewed");
    project
}

/// A missing program shows whether the workspace was prepared, with no launch.
#[track_caller]
pub fn prepare(project: &Project, workspace: Value) -> Run {
    let run = project.test(in_workspace(
        spec(2, json!(["no-such-program"]), json!([{"exit": 0}])),
        workspace,
    ));
    assert_eq!(project.names_in(&project.temp), [""; 0]);
    run
}

#[track_caller]
fn accepted(project: &Project) {
    let workspace = &prepare(project, json!({})).fails("launch_failure").result["workspace"];
    assert_eq!(
        (&workspace["prepared"], &workspace["cleaned"]),
        (&json!(true), &json!(true))
    );
}

#[track_caller]
pub fn refused(project: &Project, entry: &str, rule: &str) {
    let run = prepare(project, json!({}))
        .fails("workspace_setup_failure")
        .says(entry)
        .says(rule);
    assert_eq!(
        run.result["workspace"]["setup_failure"],
        run.result["failure"]
    );
}

#[test]
fn each_run_gets_a_fresh_copy() {
    let project = seeded();
    let changing = spec(
        2,
        target(&["cat:a.txt", "print:!", "write:a.txt=changed"]),
        json!([{"expect": "reviewed!"}, {"exit": 0}]),
    );
    let run = project
        .test_with(
            "--repeat 2 --keep-workspace-on-failure",
            in_workspace(changing, json!({"cwd": "sub"})),
        )
        .passes();
    let record = json!({"attempted": true, "fixture": "seed", "prepared": true, "cleanup_attempted": true, "cleaned": true, "retained": false});
    assert_eq!(run.result["workspace"], record);
    assert_eq!(project.read("seed/sub/a.txt"), "reviewed");
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn a_failed_workspace_is_kept_on_request_with_its_layout() {
    let project = seeded();
    let fields = json!({"home": "temporary", "temp": "temporary"});
    let broken = in_workspace(
        spec(2, json!(["no-such-program"]), json!([{"exit": 0}])),
        fields,
    );
    let run = project
        .test_with("--keep-workspace-on-failure", broken)
        .fails("launch_failure");
    let path = run.result["workspace"]["retained_path"]
        .as_str()
        .unwrap()
        .to_string();
    run.says(&path);
    assert_eq!(
        project.names_in(&path),
        [".playtestr-owner", "fixture", "home", "temp"]
    );
}

#[test]
fn a_mixed_suite_writes_report_version_2() {
    let project = seeded();
    project
        .spec("a.json", passing())
        .run("test --report out/r.json a.json")
        .exits(0);
    assert_eq!(project.report("out/r.json")["report_version"], 1);
    project
        .spec("b.json", in_workspace(failing("evidence"), json!({})))
        .run("test --report out/r.json a.json b.json")
        .exits(1);
    let report = project.report("out/r.json");
    assert_eq!(
        (
            &report["report_version"],
            report["results"][0].get("workspace")
        ),
        (&json!(2), None)
    );
    assert_eq!(project.read("b.json.actual.txt"), "evidence\n");
}

#[test]
fn setup_paths_must_stay_inside_and_exist() {
    let project = seeded();
    for fixture in [
        ".",
        "./",
        "seed/..",
        "../project/seed",
        "/tmp",
        "C:\\seed",
        "seed\\..\\..",
        "",
    ] {
        prepare(&project, json!({"fixture": fixture})).fails("invalid_spec");
    }
    for workspace in [
        json!({"cwd": "../x"}),
        json!({"cwd": "/"}),
        json!({"home": "real"}),
        json!({"temp": true}),
    ] {
        prepare(&project, workspace).fails("invalid_spec");
    }
    for workspace in [
        json!({"fixture": "none"}),
        json!({"fixture": "seed/sub/a.txt"}),
        json!({"cwd": "none"}),
        json!({"cwd": "sub/a.txt"}),
    ] {
        prepare(&project, workspace).fails("workspace_setup_failure");
    }
}

#[test]
fn setup_variables_cannot_be_declared_or_inherited_too() {
    let project = seeded();
    let (home, temp) = if cfg!(windows) {
        ("AppData", "tmp")
    } else {
        ("XDG_STATE_HOME", "TMPDIR")
    };
    for (option, name) in [("home", "HOME"), ("home", home), ("temp", temp)] {
        for fields in [json!({"env": {name: "x"}}), json!({"inherit_env": [name]})] {
            let declaring = with(passing(), fields);
            project
                .test(in_workspace(
                    declaring.clone(),
                    json!({option: "temporary"}),
                ))
                .fails("invalid_spec")
                .says(name);
            project
                .spec("spec.json", in_workspace(declaring, json!({})))
                .run("check spec.json")
                .exits(0);
        }
    }
}

#[test]
fn setup_limits_files_and_entries() {
    let project = Project::new();
    (0..1_000).for_each(|n| _ = project.write(&format!("seed/{n}/file"), ""));
    accepted(&project);
    std::fs::create_dir(project.path("seed/one-more")).unwrap();
    refused(&project, "seed/", "2,000 entries");

    let project = Project::new();
    (0..1_001).for_each(|n| _ = project.write(&format!("seed/{n:04}"), ""));
    refused(&project, "seed/1000", "1,000 files");
}

#[test]
fn setup_limits_sizes() {
    let project = Project::new();
    (0..4).for_each(|n| _ = project.write(&format!("seed/{n}"), vec![0; 8 << 20]));
    accepted(&project);
    refused(project.write("seed/last", "x"), "seed/last", "32 MiB");
    refused(
        project.write("seed/0", vec![0; (8 << 20) + 1]),
        "seed/0",
        "8 MiB",
    );
}

#[test]
fn setup_limits_depth() {
    let project = Project::new();
    accepted(project.write(&format!("seed/{}file", "d/".repeat(31)), ""));
    refused(
        project.write(&format!("seed/{}deep", "d/".repeat(32)), ""),
        "d/deep",
        "32 path components",
    );
}

#[test]
fn setup_counts_towards_the_run_timeout() {
    let project = Project::new();
    (0..1_000).for_each(|n| _ = project.write(&format!("seed/{n}"), [0; 9_000]));
    let run = project
        .test(with(
            in_workspace(passing(), json!({})),
            json!({"run_timeout_ms": 1}),
        ))
        .fails("run_timeout");
    assert_eq!(
        (
            &run.result["workspace"]["prepared"],
            &run.result["workspace"]["cleaned"]
        ),
        (&json!(false), &json!(true))
    );
}
