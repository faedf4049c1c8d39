//! Owning the target's processes, and running out of what they need.

use serde_json::json;

use crate::support::*;

#[test]
fn the_target_inherits_no_extra_descriptor() {
    let project = Project::new();
    let script = "for n in 3 4 5 6 7 8 9; do (: >&$n) 2>/dev/null && exit 1; done; test -t 0 && test -t 1 && test -t 2";
    project
        .spec("a.json", spec(1, sh(script), json!([{"exit": 0}])))
        .shell("\"$0\" test a.json 7>extra")
        .exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_keeps_forking_and_writing_is_stopped() {
    let project = Project::new();
    project.write(
        "hop.sh",
        "echo $$ >>pids; echo noise; [ $1 -gt 0 ] && setsid sh hop.sh $(($1 - 1)) & exec sleep 99",
    );
    let script = "trap '' HUP; setsid sh hop.sh 300 & until [ -s pids ]; do :; done";
    project
        .test(spec(1, sh(script), json!([{"exit": 0}])))
        .passes();
    project
        .read("pids")
        .lines()
        .for_each(|pid| assert!(!is_alive(project.write("pid", pid), "pid")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_target_that_kills_its_worker_fails_alone_and_leaves_nothing() {
    for signal in ["KILL", "TERM"] {
        let project = Project::new();
        let script =
            format!("trap '' HUP; setsid sleep 99 & echo $! >pid; kill -{signal} $PPID; wait");
        project
            .spec("a.json", spec(1, sh(&script), json!([{"exit": 0}])))
            .spec("b.json", passing());
        project
            .run("test --report out/r.json .")
            .exits(1)
            .says("category=internal_error");
        assert_eq!(
            statuses(&project.report("out/r.json")),
            ["failed", "passed"]
        );
        assert!(!is_alive(&project, "pid"));
    }
}

#[test]
fn the_background_job_of_a_shell_that_became_the_runner_is_left_alone() {
    let project = Project::new();
    project.spec(
        "a.json",
        spec(1, sh("kill -KILL $PPID"), json!([{"exit": 0}])),
    );
    let job = "(until [ -e stop ] || [ ! -e a.json ]; do sleep .01; done; touch survived) >/dev/null 2>&1 &";
    project
        .shell(&format!("{job} exec \"$0\" test a.json"))
        .exits(1);
    project.write("stop", "");
    eventually("the job has ended by itself", || project.has("survived"));
}

#[test]
fn running_out_of_descriptors_is_a_named_failure() {
    let project = Project::new();
    project.write("seed/a/b/c", "").spec(
        "a.json",
        with(
            passing(),
            json!({"version": 2, "workspace": {"fixture": "seed"}}),
        ),
    );
    let runs: Vec<_> = (5..=24)
        .map(|limit| project.shell(&format!("ulimit -n {limit}; exec \"$0\" test a.json")))
        .collect();
    assert_eq!(
        (runs[0].code, runs[runs.len() - 1].code),
        (Some(1), Some(0))
    );
    for run in runs.into_iter().filter(|run| run.code != Some(0)) {
        run.exits(1)
            .says("Too many open files")
            .never_says("panicked");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs unshare and mount namespaces"]
fn running_out_of_terminals_is_a_launch_failure() {
    let project = Project::new();
    let script =
        "mount -t devpts -o newinstance,max=1,ptmxmode=666 none /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx &&
                  \"$1\" test a.json && \"$1\" test a.json 9</dev/ptmx";
    let run = project
        .spec("a.json", passing())
        .write("script", script)
        .shell("unshare -rm sh script \"$0\"");
    run.exits(1)
        .says("passed=1")
        .says("category=launch_failure")
        .says("no pseudo-terminal");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, setpriv and prlimit"]
fn running_out_of_processes_is_a_named_failure() {
    let project = Project::new();
    project
        .spec(
            "a.json",
            spec(1, json!(["/bin/true"]), json!([{"exit": 0}])),
        )
        .shell("cp \"$0\" runner; chmod -R a+rwX ..")
        .exits(0);
    // The limit counts all of a user's threads, so this user has no others.
    let as_user = format!(
        "setpriv --reuid {0} --regid {0} --clear-groups",
        2_000_000 + std::process::id()
    );
    let runs: Vec<_> = (1..=9)
        .map(|limit| {
            project.shell(&format!(
                "{as_user} prlimit --nproc={limit} ./runner test a.json"
            ))
        })
        .collect();
    assert_eq!(
        (runs[0].code, runs[runs.len() - 1].code),
        (Some(1), Some(0))
    );
    for run in runs.into_iter().filter(|run| run.code != Some(0)) {
        run.exits(1)
            .says("Resource temporarily unavailable")
            .never_says("panicked");
    }
}

#[test]
fn a_target_gets_its_terminal_where_the_runner_cannot_open_its_own_directory() {
    let project = Project::new();
    project.spec(
        "a.json",
        spec(
            1,
            sh("echo mine >/dev/tty"),
            json!([{"expect": "mine"}, {"exit": 0}]),
        ),
    );
    project.shell("chmod 300 .").exits(0);
    let run = project.run_unprivileged("test a.json");
    project.shell("chmod 700 .").exits(0);
    run.exits(0);
}
