//! Interrupting and killing the runner.

use std::process::{Child, Stdio};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::family::Family;
use crate::support::*;

/// Writes a passing spec, `count` specs that never end, and one that must never start.
fn stuck_suite(project: &Project, count: usize) -> Vec<Family<'_>> {
    project
        .spec("t/a.json", passing())
        .spec("t/z.json", tripwire());
    let stuck = |number| {
        let family = Family::new(project, &format!("stuck{number}"));
        project.spec(
            &format!("t/stuck{number}.json"),
            family.spec(&["sleep:99000"], json!([{"exit": 0}])),
        );
        family
    };
    (0..count).map(stuck).collect()
}

fn start(project: &Project, arguments: &str, families: &[Family]) -> Child {
    let runner = project
        .command(arguments)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the targets are up", || families.iter().all(Family::is_up));
    runner
}

/// Runs the suite in a terminal, and interrupts it there as Ctrl+C would.
fn interrupt(project: &Project, flags: &str, families: &[Family]) {
    let runner = format!(
        "interrupt:{},test,--report,r.json,{flags},t",
        std::path::absolute(BINARY).unwrap().display()
    );
    project.spec(
        "user.json",
        spec(4, target(&[&runner]), json!([{"exit": 130}])),
    );
    let user = start(project, "test user.json", families);
    project.write("ready", "");
    Run::from(user.wait_with_output().unwrap()).exits(0);
    assert!(families.iter().all(Family::is_gone) && !project.has("launched"));
}

#[cfg(unix)]
fn signal(runner: Child, signal: Signal) -> Run {
    kill_process(Pid::from_child(&runner), signal).unwrap();
    runner.wait_with_output().unwrap().into()
}

#[test]
fn an_interrupt_cancels_the_active_spec_and_leaves_a_partial_report() {
    let project = Project::new();
    interrupt(&project, "--jobs=1", &stuck_suite(&project, 1));
    assert_eq!(
        statuses(&project.report("r.json")),
        ["passed", "cancelled", "not_run"]
    );
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn cancelling_reaches_every_job_and_can_keep_workspaces() {
    let project = Project::new();
    interrupt(
        &project,
        "--jobs=3,--keep-workspace-on-failure",
        &stuck_suite(&project, 3),
    );
    assert_eq!(
        statuses(&project.report("r.json")),
        ["passed", "cancelled", "cancelled", "cancelled", "not_run"]
    );
    assert_eq!(project.names_in(&project.temp).len(), 3);
}

#[test]
fn a_killed_runner_leaves_no_process_and_no_workspace() {
    let project = Project::new();
    let families = stuck_suite(&project, 2);
    let mut runner = start(&project, "test --jobs 2 t", &families);
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually("the workers have cleaned up", || {
        project.names_in(&project.temp).is_empty()
    });
    assert!(families.iter().all(Family::is_gone));
}

#[cfg(unix)] // Signals.
#[test]
fn each_cancelling_signal_gives_the_same_summary() {
    for cancelling in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::new();
        let families = stuck_suite(&project, 1);
        let run = signal(
            start(&project, "test --report r.json t", &families),
            cancelling,
        )
        .exits(130);
        run.says("Suite: total=3 passed=1 failed=0 cancelled=1 not-run=1\n  t/stuck0.json status=cancelled category=cancelled step=1");
        assert_eq!(
            statuses(&project.report("r.json")),
            ["passed", "cancelled", "not_run"]
        );
        assert!(
            families[0].is_gone()
                && !project.has("launched")
                && project.names_in(&project.temp).is_empty()
        );
    }
}

#[cfg(unix)] // Only a signal comes soon enough.
#[test]
fn cancelling_during_the_copy_removes_the_workspace() {
    let project = Project::new();
    (0..1_000).for_each(|n| _ = project.write(&format!("seed/{n}/file"), [0; 30_000]));
    project.spec(
        "a.json",
        with(
            spec(2, target(&["sleep:99000"]), json!([{"exit": 0}])),
            json!({"workspace": {"fixture": "seed"}}),
        ),
    );
    // Nothing can hold the copy up, so a signal may come after its end. Such a run shows nothing, and is made again.
    eventually("a signal arrives during the copy", || {
        let runner = project
            .command("test --report r.json a.json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let has_begun =
            |workspace: &String| project.temp.join(workspace).join("fixture/0").exists();
        eventually("the copy has begun", || {
            project.names_in(&project.temp).iter().any(has_begun)
        });
        signal(runner, Signal::INT).exits(130);
        let workspace = &project.report("r.json")["results"][0]["workspace"];
        assert!(workspace["cleaned"] == true && project.names_in(&project.temp).is_empty());
        workspace["prepared"] == false && workspace["setup_failure"]["category"] == "cancelled"
    });
}

#[cfg(unix)] // Process groups.
#[test]
fn no_command_leaves_anything_when_its_process_group_is_killed() {
    use std::os::unix::process::CommandExt;
    // Each with the number of runs that end before the one that is stuck.
    let commands = [
        ("test spec.json", 0),
        ("audit spec.json", 0),
        ("demo --output demo.svg spec.json", 0),
        ("try --extends base.json --keys <wait:never>", 0),
        (
            "record --output new.json --extends base.json --keys <wait:never>",
            0,
        ),
        (
            "record --output new.json --fixture ../seed --extends base.json --keys <wait:up>",
            1,
        ),
    ];
    // A shell's background job ignores SIGQUIT, and its children would too. They inherit no handler.
    let is_default = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(libc::SIGQUIT, is_default).unwrap();
    for (command, runs_before) in commands {
        for killing in [Signal::KILL, Signal::QUIT] {
            let project = Project::new();
            let service = sh(&format!(
                "trap '' HUP INT; echo $$ >{}/service; echo ready; exec sleep 99",
                project.root.display()
            ));
            let program = sh(&format!(
                "cd {}; trap '' HUP INT; if [ {runs_before} = 1 ] && mkdir ran; then echo up; exit; fi; echo $$ >target; : >stuck; exec sleep 99",
                project.root.display()
            ));
            let setup = json!([{"service": {"command": service, "ready": {"output": "ready"}}}]);
            let base = json!({"version": 4, "command": program, "workspace": {}, "setup": setup, "timeout_ms": 60_000});
            project
                .write("base.json", base.to_string())
                .write("../seed/file", "");
            project.spec(
                "spec.json",
                json!({"version": 4, "extends": "base.json", "steps": [{"exit": 0}]}),
            );
            let mut runner = project
                .command(command)
                .process_group(0)
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            eventually("the target is up", || project.has("stuck"));
            rustix::process::kill_process_group(Pid::from_child(&runner), killing).unwrap();
            runner.wait().unwrap();
            eventually(&format!("{command} has left no workspace"), || {
                project.names_in(&project.temp).is_empty()
            });
            assert!(
                !is_alive(&project, "target") && !is_alive(&project, "service"),
                "{command}"
            );
            let mut names = project.names_in(".");
            names.retain(|name| name != "ran" && !name.starts_with("core"));
            assert_eq!(
                names,
                ["base.json", "service", "spec.json", "stuck", "target"],
                "{command}"
            );
        }
    }
}
