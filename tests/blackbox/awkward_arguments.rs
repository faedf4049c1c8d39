//! Files, streams and variables that are not what a command expects.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn in_workspace(script: &str, steps: Value) -> Value {
    with(spec(3, sh(script), steps), json!({"workspace": {}}))
}

#[test]
fn a_baseline_is_not_run_as_a_spec() {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"state": {"path": "f", "snapshot": "out.json"}}]);
    project
        .spec("t/a.json", in_workspace("echo '{\"steps\": 1}' >f", steps))
        .run("test --update t")
        .exits(0);
    project
        .run("test --update t")
        .exits(0)
        .says("total=1")
        .says("t/snapshots/out.json is a baseline");
}

#[test]
fn a_report_replaces_no_spec_however_broken() {
    let text = passing().to_string();
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for broken in [
        text.replace("}]", "},]").into_bytes(),
        format!("// mine\n{text}").into(),
        text[..40].into(),
        utf16,
    ] {
        let project = Project::new();
        project
            .write("r/a.json", &broken)
            .spec("r/b.json", passing());
        project
            .run("test --report r/a.json r/b.json")
            .exits(2)
            .says("r/a.json");
        assert_eq!(std::fs::read(project.path("r/a.json")).unwrap(), broken);
    }
}

#[test]
fn an_uppercase_extension_gets_a_note() {
    let project = Project::new();
    project
        .spec("t/B.JSON", passing())
        .run("test t")
        .exits(2)
        .says("t/B.JSON does not end in lowercase .json");
    let run = project
        .spec("t/a.json", passing())
        .run("test --list t")
        .exits(0);
    assert!(
        run.stdout == "t/a.json\n" && run.stderr.contains("B.JSON"),
        "{run}"
    );
}

#[test]
fn a_version_in_another_spelling_is_told_the_right_one() {
    for spelling in ["\"3\"", "3.0"] {
        let project = Project::new();
        project
            .write("spec.json", format!("{{\"version\": {spelling}}}"))
            .test_file("")
            .fails("invalid_spec")
            .says("write 3");
    }
}

#[test]
fn reports_are_written_when_a_signal_comes_while_stdout_is_full() {
    let project = Project::new();
    let screenful = "for n in $(seq 199); do printf '%0499d\\n' 0; done; touch drawn; exit 1";
    let loud = with(
        spec(1, sh(screenful), json!([{"exit": 0}])),
        json!({"width": 500, "height": 200}),
    );
    project
        .spec("t/a.json", loud)
        .spec("t/b.json", spec(1, sh("sleep 99"), json!([{"exit": 0}])))
        .spec("t/c.json", passing());
    let mut runner = project
        .command("test --report r.json t")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let unread = runner.stdout.take().unwrap();
    eventually("the pipe is filling", || {
        rustix::io::ioctl_fionread(&unread).unwrap() > 0
    });
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&runner),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    assert_eq!(
        statuses(&project.report("r.json")),
        ["failed", "cancelled", "not_run"]
    );
}

#[test]
fn an_empty_tmpdir_is_unset_and_a_closed_stdout_is_no_warning() {
    let project = Project::new();
    project.spec(
        "a.json",
        in_workspace("test \"${TMPDIR-unset}\" = unset", json!([{"exit": 0}])),
    );
    project.shell("TMPDIR= \"$0\" test a.json").exits(0);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(
        project
            .spec("b.json", passing())
            .command("test b.json")
            .stdout(writer)
            .output()
            .unwrap(),
    )
    .exits(0);
    assert_eq!(run.stderr, "");
}
