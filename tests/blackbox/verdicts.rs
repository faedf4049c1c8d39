//! Output that must not be lost, comparisons that must be exact, and files that must be left alone.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn in_workspace(script: &str, steps: Value) -> Value {
    with(spec(3, sh(script), steps), json!({"workspace": {}}))
}

#[test]
fn an_error_that_passes_through_a_descendant_is_always_seen() {
    let script = "trap '' HUP; mkfifo pipe; cat pipe & exec >pipe; seq 2000; echo ERROR";
    let clean = in_workspace(
        script,
        json!([{"exit": 0}, {"expect": {"text": "ERROR", "count": 0}}]),
    );
    Project::new()
        .test_with("--repeat 50", clean)
        .fails_at(2, "unexpected_exit")
        .says("50 of 50 runs failed");
}

#[test]
fn text_after_binary_output_is_seen() {
    let script = "head -c 1500000 /dev/zero | LC_ALL=C tr '\\0' '\\377'; echo ERROR";
    Project::new()
        .test(spec(
            1,
            sh(script),
            json!([{"exit": 0}, {"expect": "ERROR"}]),
        ))
        .passes();
}

#[test]
fn only_crlf_equals_lf_in_a_file() {
    let holding = |written: &str, text: &str| {
        let steps = json!([{"exit": 0}, {"state": {"path": "f", "text": text}}]);
        Project::new().test(in_workspace(&format!("printf '{written}' >f"), steps))
    };
    holding("a\\r\\r\\nb\\r", "a\nb").fails("state_assertion_failure");
    holding("a\\nb\\r", "a\nb").fails("state_assertion_failure");
    holding("a\\r\\r\\nb\\r", "a\r\r\nb\r").passes();
    holding("a\\r\\nb", "a\nb").passes();
}

#[test]
fn a_baseline_may_share_a_word_with_the_secret() {
    let project = Project::new().with_env("PASSWORD", "Password123");
    let printing = |text: &str| {
        let steps = json!([{"expect": ">"}, {"text": {"env": "PASSWORD"}}, {"key": "Enter"}, {"exit": 0}, {"snapshot": "a"}]);
        spec(
            3,
            sh(&format!("stty -echo; printf '> '; read x; echo {text}")),
            steps,
        )
    };
    project
        .write("snapshots/a", "> Passwords do not match\n")
        .test(printing("Passwords do not match"))
        .passes();
    project
        .test(printing("Passwords match"))
        .fails("snapshot_mismatch")
        .says("+> <SECRET>s match");
}

#[test]
fn placeholders_are_not_masked_again() {
    let project = Project::new().with_env("TOKEN", "MY_SECRET_1");
    let steps = json!([{"text": {"env": "TOKEN"}}, {"key": "Enter"}, {"exit": 0}, {"state": {"path": "f", "snapshot": "a"}}]);
    let masks = json!({"masks": [{"regex": "[A-Z]{6}", "replace": "<ID>"}, {"regex": "ID"}]});
    project
        .test_with(
            "--update",
            with(
                in_workspace("read x; echo in $PWD as $x ABCDEF >f", steps),
                masks,
            ),
        )
        .passes();
    assert_eq!(
        project.read("snapshots/a"),
        "in <WORKSPACE> as <SECRET> <ID>\n"
    );
    project.test_file("").passes();
}

#[test]
fn a_listing_needs_no_final_newline_and_update_replaces_a_baseline_that_is_not_utf8() {
    let project = Project::new();
    let listing = in_workspace(
        "touch a b",
        json!([{"exit": 0}, {"state": {"path": ".", "snapshot": "tree"}}]),
    );
    project
        .write("snapshots/tree", "a\nb")
        .test(listing)
        .passes();
    project
        .write("snapshots/tree", b"\xff\xfea\0\n\0")
        .test_file("")
        .fails("artifact_failure")
        .says("UTF-8");
    project.test_file("--update").passes();
    assert_eq!(project.read("snapshots/tree"), "a\nb\n");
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

#[test]
fn a_long_repetition_of_a_word_character_works() {
    let word = "é".repeat(64);
    let steps = json!([{"exit": 0}, {"expect": {"regex": "^\\w{64}$"}}]);
    Project::new()
        .test(spec(3, target(&[&format!("print:{word}")]), steps))
        .passes();
    let huge = json!([{"expect": {"regex": "(\\w{999}){999}"}}]);
    Project::new()
        .test(spec(3, target(&[]), huge))
        .fails("invalid_spec")
        .says("repeats too much");
}
