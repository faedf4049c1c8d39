//! `changes`, `retry`, `teardown` and `${run_id}`.

use serde_json::{Value, json};

use crate::support::*;

fn changing(instructions: &[&str], state: Value) -> Run {
    let project = Project::new();
    project
        .write("seed/a.db", "one")
        .write("seed/old/note", "x")
        .write("seed/same", "s");
    let workspace = json!({"workspace": {"fixture": "seed", "home": "temporary"}, "setup": [{"write": {"path": "from-setup", "text": ""}}]});
    project.test_with(
        "--deny-warnings",
        impatient(with(
            v5(target(instructions), json!([{"exit": 0}, {"state": state}])),
            workspace,
        )),
    )
}

#[test]
fn exactly_the_listed_files_have_changed() {
    let right = [
        "mkdir:out",
        "write:out/é.csv=x",
        "write:a.db=two",
        "remove:old/note",
        "write:same=s",
        "write:../home/history=x",
    ];
    let lists = json!({"changes": {"created": ["out/é.csv"], "modified": ["a.db"], "removed": ["old/note"]}});
    changing(&right, lists.clone()).passes();
    for (stray, line) in [
        ("write:core=x", "+created core"),
        ("write:same=t", "+modified same"),
        ("remove:from-setup", "+removed from-setup"),
        ("mkdir:empty", "+created empty"),
        ("write:a.db=one", "-modified a.db"),
    ] {
        changing(&[&right[..], &[stray]].concat(), lists.clone())
            .fails_at(2, "state_assertion_failure")
            .says(line);
    }
}

#[test]
fn changes_are_narrowed_by_a_path_and_by_ignore() {
    let program = [
        "write:old/new=x",
        "write:a.db=two",
        "write:../home/history=x",
    ];
    changing(
        &program,
        json!({"path": "old", "changes": {"created": ["old/new"]}}),
    )
    .passes();
    changing(&program, json!({"changes": {}, "ignore": ["old", "a.db"]})).passes();
    changing(
        &program,
        json!({"path": "${home}", "changes": {"created": ["history"]}}),
    )
    .passes();
    changing(&program, json!({"path": "${home}", "changes": {}}))
        .fails_at(2, "state_assertion_failure");
    changing(&program, json!({"changes": {}, "ignore": ["ol", "a.db"]}))
        .fails_at(2, "state_assertion_failure");
}

#[test]
fn a_command_is_run_again_until_its_checks_hold() {
    let saving = |text: &str| {
        let check =
            json!({"command": target(&["cat:saved"]), "stdout": {"text": "new"}, "retry": true});
        let program = target(&[
            "print:up\n",
            "line",
            "sleep:200",
            &format!("write:saved={text}"),
            "line",
        ]);
        v5(
            program,
            json!([{"expect": "up"}, {"key": "Enter"}, {"run": check}]),
        )
    };
    passes(saving("new"));
    let mut wrong = saving("old");
    wrong["steps"][2]["timeout_ms"] = (3 * SHORT_MS).into();
    fails(wrong, 3, "command_failure").says("+old");
}

fn noting(project: &Project, word: &str) -> Value {
    json!({"run": target(&[&format!("append:{}={word} ", project.path("log").display())])})
}

#[test]
fn teardown_follows_a_pass_a_failure_and_a_failed_setup() {
    for (fields, category) in [
        (json!({}), None),
        (json!({"steps": [{"exit": 7}]}), Some("unexpected_exit")),
        (
            json!({"setup": [{"run": target(&["exit:1"])}]}),
            Some("setup_failure"),
        ),
        (
            json!({"command": target(&["line"]), "run_timeout_ms": 300}),
            Some("run_timeout"),
        ),
    ] {
        let project = Project::new();
        project.write(
            "base.json",
            json!({"version": 5, "teardown": [noting(&project, "base")]}).to_string(),
        );
        let spec = with(
            v5(target(&[]), json!([{"exit": 0}])),
            json!({"extends": "base.json", "teardown": [noting(&project, "own")]}),
        );
        let run = project.test(with(spec, fields));
        assert_eq!(
            run.result["failure"]["category"].as_str(),
            category,
            "{run}"
        );
        assert_eq!(project.read("log"), "own base ");
    }
}

#[test]
fn a_failed_teardown_fails_the_spec_but_hides_nothing() {
    for (code, category) in [(0, "teardown_failure"), (7, "unexpected_exit")] {
        let project = Project::new();
        let teardown =
            json!([{"run": target(&["print:cannot drop", "exit:2"])}, noting(&project, "later")]);
        let spec = with(
            v5(
                target(&["print:hi"]),
                json!([{"exit": code}, {"snapshot": "s.txt"}]),
            ),
            json!({"teardown": teardown}),
        );
        let run = project
            .test_with("--update", spec)
            .fails(category)
            .says("cannot drop")
            .says("code 2");
        assert_eq!(run.result["teardown"][0]["status"], "failed");
        assert!(project.read("log") == "later " && !project.has("snapshots/s.txt"));
    }
}

#[test]
#[cfg(unix)]
fn teardown_comes_after_the_programs_and_before_the_services() {
    let service = json!({"service": {"command": sh("echo $$ >service; echo up; exec sleep 99"), "ready": {"output": "up"}}});
    let teardown = json!([{"run": sh("kill -0 $(cat service) && ! kill -0 $(cat child) && ! kill -0 $(cat two)")}]);
    let two = json!({"open": {"name": "two", "command": sh("echo $$ >two; echo up; read x")}});
    let steps = json!([{"expect": "up"}, two, {"on": "two", "expect": "up"}, {"on": "two", "suspend": true}]);
    passes(with(
        v5(
            sh("trap '' INT HUP; sleep 99 & echo $! >child; echo up; wait"),
            steps,
        ),
        json!({"setup": [service], "teardown": teardown}),
    ));
}

#[test]
#[cfg(unix)]
fn a_cancellation_takes_the_teardown_and_cuts_it_short() {
    let project = Project::new();
    let program = sh(&format!(": >{}; sleep 99", project.path("up").display()));
    let teardown = json!([noting(&project, "dropped"), {"run": ["sleep", "99"]}]);
    project.spec(
        "spec.json",
        with(
            v5(program, json!([{"exit": 0}])),
            json!({"teardown": teardown}),
        ),
    );
    let runner = project
        .command("test spec.json")
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the target is up", || project.has("up"));
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&runner),
        rustix::process::Signal::INT,
    )
    .unwrap();
    Run::from(runner.wait_with_output().unwrap())
        .exits(130)
        .says("cancelled=1");
    assert_eq!(project.read("log"), "dropped ");
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn each_run_has_its_own_id_and_baselines_name_it_and_the_ports() {
    let project = Project::new();
    let log = format!("append:{}=${{run_id}} ", project.path("log").display());
    let spec = v5(
        target(&[&log, "print:db_${run_id} ${port} ${port:db}"]),
        json!([{"exit": 0}, {"snapshot": "s.txt"}]),
    );
    project.test_with("--update", spec.clone()).passes();
    assert_eq!(
        project.read("snapshots/s.txt"),
        "db_<RUN_ID> <PORT> <PORT:db>\n"
    );
    project.test(spec).passes();
    let log = project.read("log");
    let (first, second) = log.trim().split_once(' ').unwrap();
    assert!(
        first != second
            && first
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()),
        "{log}"
    );
}
