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
fn it_refuses_only_where_there_is_no_landlock() {
    let project = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "0");
    project
        .run("explore -- cat")
        .exits(2)
        .says("needs Landlock")
        .says("--unconfined");
    project
        .run_unprivileged("explore -- cat")
        .exits(2)
        .says("needs Landlock");
    assert!(project.names_in(&project.temp).is_empty());
    let oldest = Project::new().with_env("PLAYTESTR_INTERNAL_LANDLOCK_ABI", "1");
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

#[test]
fn it_works_in_a_sandbox_that_refuses_sockets() {
    let project = project_with(&menu("b) kill -SEGV $$;;"), json!({}));
    let mut sandbox = project.program(target(&[])[0].as_str().unwrap());
    sandbox.arg(format!(
        "sandbox:exec {BINARY} {UNTIL_FOUND} --extends base.json"
    ));
    Run::from(sandbox.output().unwrap())
        .exits(1)
        .says("FOUND crash");
}

#[test]
fn inside_a_confined_spec_it_says_why_it_cannot_work() {
    let steps = json!([{"expect": "run playtestr outside it"}, {"exit": 2}]);
    let fields = json!({"confine": true, "width": 400, "workspace": {"temp": "temporary"}});
    passes(with(
        v5(json!([BINARY, "explore", "--", "cat"]), steps),
        fields,
    ));
}

fn writing_outside(cases: &str) -> Project {
    project_with(
        &menu(&cases.replace("WRITE", "(echo x >$OUT/log) 2>/dev/null")),
        json!({"env": {"OUT": "${spec_dir}"}}),
    )
}

#[test]
fn an_ending_that_a_refusal_has_caused_is_listed_and_no_finding() {
    let project = writing_outside(
        "a) echo Apples today;; 1) echo Other things;; b) WRITE || kill -ABRT $$;;",
    );
    let run = project
        .search_until(&["REFUSED"], "explore --seed 1 --extends base.json")
        .exits(0);
    run.says("REFUSED to write to")
        .says("b<Enter>  (")
        .says("\"confine\": {\"write\"")
        .says("findings=0 unconfirmed=0");
    assert!(project.names_in("artifacts/explore").is_empty());
}

#[test]
fn a_refusal_that_is_shrugged_off_excuses_nothing() {
    writing_outside("b) WRITE; kill -ABRT $$;;")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("FOUND crash");
}

#[test]
fn a_search_that_confinement_keeps_from_getting_anywhere_is_not_green() {
    let run = writing_outside("*) WRITE || exit 1;;")
        .run("explore --seed 1 --time 8s --extends base.json");
    run.exits(2)
        .says("REFUSED to write to")
        .says("kept the program from getting anywhere");
}
