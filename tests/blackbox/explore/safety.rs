//! A search leaves nothing behind, and starts only where confinement holds.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// Its program may write in `$OUT/log`, which is the project's folder `log`.
fn project_with_log(script: &str) -> Project {
    let project = project_with(
        script,
        json!({"confine": {"write": ["log"]}, "env": {"OUT": "${spec_dir}"}}),
    );
    std::fs::create_dir(project.path("log")).unwrap();
    project
}

#[test]
fn it_refuses_where_the_probe_gets_through() {
    for (abi, through) in [
        ("0", "create a file"),
        ("2", "truncate a file"),
        ("5", "signal a process"),
    ] {
        let project = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", abi);
        project
            .run("explore -- cat")
            .exits(2)
            .says(through)
            .says("--unconfined");
        project
            .run_unprivileged("explore -- cat")
            .exits(2)
            .says(through);
        assert!(project.names_in(&project.temp).is_empty());
    }
    let oldest = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "6");
    oldest.run("explore --seed 1 --time 2s -- cat").exits(0);
    oldest
        .run_unprivileged("explore --seed 1 --time 2s -- cat")
        .exits(0);
}

#[test]
fn unconfined_needs_no_probe_and_its_finding_no_confinement() {
    let project = project_with(&menu("b) kill -SEGV $$;;"), json!({}))
        .with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "0");
    project
        .run(&format!("{UNTIL_FOUND} --unconfined --extends base.json"))
        .exits(1);
    assert!(only_finding(&project).1.get("confine").is_none());
}

#[test]
fn cancelling_keeps_what_was_found_and_leaves_nothing_else() {
    for signal in [Signal::INT, Signal::KILL] {
        let script = format!(
            "trap '' INT HUP; setsid sleep 99 & echo $! >>$OUT/log/pids; {}",
            menu("b) kill -SEGV $$;;")
        );
        let project = project_with_log(&script);
        project.write("log/pids", "");
        let runner = project
            .command("explore --time 1h --jobs 2 --extends base.json")
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let has_draft = || {
            project.has("artifacts/explore")
                && project
                    .names_in("artifacts/explore")
                    .iter()
                    .any(|name| name.ends_with(".draft"))
        };
        eventually("the crash is found", has_draft);
        kill_process(Pid::from_child(&runner), signal).unwrap();
        let run = Run::from(runner.wait_with_output().unwrap());

        eventually("the workspaces are gone", || {
            project.names_in(&project.temp).is_empty()
        });
        let is_sleeping = |pid: &str| {
            std::fs::read(format!("/proc/{pid}/cmdline"))
                .is_ok_and(|words| words == b"sleep\x0099\0")
        };
        assert!(!project.read("log/pids").lines().any(is_sleeping));
        if signal == Signal::INT {
            run.exits(130).says("FOUND crash").says("findings=1");
            project
                .run(&format!("test {}", only_finding(&project).0))
                .exits(1)
                .says("SIGSEGV");
        } else {
            assert!(has_draft());
        }
    }
}

#[test]
fn a_search_that_loses_its_worker_is_not_green() {
    let script = format!("echo $PPID >>$OUT/log/workers; {}", menu(""));
    let project = project_with_log(&script);
    project.write("log/workers", "");
    let runner = project
        .command("explore --time 1h --extends base.json --report report.json")
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it has been launched twice", || {
        project.read("log/workers").lines().count() > 1
    });
    let worker = project
        .read("log/workers")
        .lines()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    kill_process(Pid::from_raw(worker).unwrap(), Signal::KILL).unwrap();
    Run::from(runner.wait_with_output().unwrap())
        .exits(2)
        .says("a job has stopped early")
        .says("the search was cut short");
    assert_eq!(project.report("report.json")["summary"]["failed"], 1);
}

#[test]
fn a_search_whose_program_no_longer_starts_is_not_green() {
    let script = format!("mkdir $OUT/log/lock || exit 3; {}", menu(""));
    let project = project_with_log(&script);
    for seed in [1, 2] {
        let reports = format!("--report {seed}.json --junit junit.xml --html page.html");
        project
            .run(&format!(
                "explore --seed {seed} --time 120s --extends base.json {reports}"
            ))
            .exits(2)
            .says("File exists")
            .says("the search was cut short");
        let result = &project.report(&format!("{seed}.json"))["results"][0];
        assert_eq!(result["status"], "failed");
        assert_eq!(result["search_seed"], seed);
        assert!(
            project
                .read("junit.xml")
                .contains("the program no longer starts")
        );
        let page = project.read("page.html");
        assert!(page.contains("<h1 class=\"failed\">Cut short."));
        assert!(!page.contains("Run it again") && !page.contains("never launched"));
        std::fs::remove_dir(project.path("log/lock")).unwrap();
    }
    project
        .run("report --input 1.json 2.json --evidence-root . --output both.json")
        .exits(0);
    assert_eq!(project.report("both.json")["summary"]["failed"], 2);
}
