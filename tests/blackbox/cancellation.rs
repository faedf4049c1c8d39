use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;

/// Runs a passing spec, `stuck` specs whose children ignore signals, and one that must never start.
fn start(project: &Project, stuck: usize, flags: &str) -> Child {
    project.spec("t/a.json", passing()).spec("t/z.json", tripwire());
    for n in 0..stuck {
        let script = format!(
            "set -m; trap '' INT HUP TERM; sleep 99 & echo $! >$P/new{n}; mv $P/new{n} $P/pid{n}; echo UP; wait"
        );
        let fields = json!({"workspace": {}, "env": {"P": project.root}});
        project.spec(&format!("t/stuck{n}.json"), with(spec(3, sh(&script), json!([{"exit": 0}])), fields));
    }
    let mut command = project.command(&format!("test --report r.json --jobs {stuck} {flags} t"));
    let runner = command.stdout(Stdio::piped()).spawn().unwrap();
    eventually("the targets are up", || (0..stuck).all(|n| project.has(&format!("pid{n}"))));
    runner
}

fn signal(runner: Child, signal: Signal) -> Run {
    kill_process(Pid::from_child(&runner), signal).unwrap();
    runner.wait_with_output().unwrap().into()
}

#[test]
fn a_signal_cancels_the_active_spec_and_leaves_a_partial_report() {
    for cancelling in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::new();
        let run = signal(start(&project, 1, ""), cancelling).exits(130);
        run.says("Suite: total=3 passed=1 failed=0 cancelled=1 not-run=1\n  t/stuck0.json status=cancelled category=cancelled step=1");
        assert_eq!(statuses(&project.report("r.json")), ["passed", "cancelled", "not_run"]);
        assert!(!is_alive(&project, "pid0") && !project.has("launched") && project.names_in(&project.temp).is_empty());
    }
}

#[test]
fn cancelling_reaches_every_job_and_can_keep_workspaces() {
    let project = Project::new();
    signal(start(&project, 3, "--keep-workspace-on-failure"), Signal::INT).exits(130);
    assert_eq!(statuses(&project.report("r.json")), ["passed", "cancelled", "cancelled", "cancelled", "not_run"]);
    assert!((0..3).all(|n| !is_alive(&project, &format!("pid{n}"))));
    assert_eq!(project.names_in(&project.temp).len(), 3);
}

#[test]
fn a_killed_runner_leaves_no_process_and_no_workspace() {
    let project = Project::new();
    signal(start(&project, 2, ""), Signal::KILL);
    eventually("the workers have cleaned up", || project.names_in(&project.temp).is_empty());
    assert!(!is_alive(&project, "pid0") && !is_alive(&project, "pid1"));
}

#[test]
fn cancelling_during_the_copy_removes_the_workspace() {
    let project = Project::new();
    (0..1_000).for_each(|n| _ = project.write(&format!("seed/{n}/file"), [0; 30_000]));
    project
        .spec("a.json", with(spec(2, sh("sleep 99"), json!([{"exit": 0}])), json!({"workspace": {"fixture": "seed"}})));
    // Nothing can hold the copy up, so a signal may come after its end. Such a run shows nothing, and is made again.
    eventually("a signal arrives during the copy", || {
        let runner = project.command("test --report r.json a.json").stdout(Stdio::piped()).spawn().unwrap();
        let has_begun = |workspace: &String| project.temp.join(workspace).join("fixture/0").exists();
        eventually("the copy has begun", || project.names_in(&project.temp).iter().any(has_begun));
        signal(runner, Signal::INT).exits(130);
        let workspace = &project.report("r.json")["results"][0]["workspace"];
        assert!(workspace["cleaned"] == true && project.names_in(&project.temp).is_empty());
        workspace["prepared"] == false && workspace["setup_failure"]["category"] == "cancelled"
    });
}
