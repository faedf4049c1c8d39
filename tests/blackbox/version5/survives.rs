//! The step `survives`.

use super::*;

/// The program is given a line, and then does the rest.
fn after_a_line(rest: &[&str]) -> Value {
    judged(
        target(&[&["print:up\n", "line"], rest].concat()),
        json!({"text": "go\n"}),
    )
}

fn judged(command: Value, input: Value) -> Value {
    let spec = v5(
        command,
        json!([{"expect": "up"}, input, {"survives": true}]),
    );
    with(spec, json!({"explore": {"hang_ms": 600, "memory_mb": 100}}))
}

#[test]
fn it_fails_on_each_kind_of_bug() {
    for (rest, category, said) in [
        (&["abort"][..], "crash", "killed by SIGABRT"),
        (
            &["panic:secret-words"],
            "crash",
            "panicked at program/script.rs:",
        ),
        (&["sleep:200", "abort"], "crash", "SIGABRT"),
        (&["spin"], "hang", "busy"),
        (&["raw", "sleep:99000"], "hang", "asleep"),
        (
            &["megabytes:150", "line"],
            "memory_limit",
            "more than 100 MB",
        ),
        (&["raw"], "terminal_not_restored", "echo is off"),
        (
            &["print:\x1b[?1049h", "exit:1"],
            "terminal_not_restored",
            "alternate screen",
        ),
    ] {
        let run = Project::new()
            .test(after_a_line(rest))
            .fails(category)
            .says(said);
        assert!(!run.result.to_string().contains("secret-words"));
    }
}

#[test]
fn it_passes_what_is_no_bug() {
    let traceback = "print:Traceback (most recent call last):\n  File \"/a/b.py\", line 1, in f\nValueError: no\n>>> ";
    for rest in [
        &["line"][..],
        &["exit:3"],
        &["sleep:300", "line"],
        &["megabytes:20", "line"],
        &[traceback, "line"],
        &[traceback, "exit:1"],
        &["tick:3"],
        &["print:Waiting for data (interrupt to abort)", "sleep:99000"],
    ] {
        passes(after_a_line(rest));
    }
}

#[test]
fn it_passes_what_the_input_has_asked_for() {
    let line = json!({"text": "go\n"});
    passes(judged(sh("echo up; read x; sleep 99; echo"), line.clone()));
    passes(judged(sh("echo up; read x; kill -STOP $$"), line));
    passes(judged(
        sh("echo up; read x; echo $x; exit 1"),
        json!({"text": "app crashed\n"}),
    ));
    passes(judged(
        sh("echo up; read x; while :; do echo more; done"),
        json!({"bytes": "\u{13}\n"}),
    ));
    passes(judged(
        sh("stty -echo; echo up; read x"),
        json!({"key": "Ctrl+C"}),
    ));
}

#[test]
fn it_excuses_no_later_step() {
    let steps = json!([{"expect": "up"}, {"key": "F1"}, {"survives": true}, {"expect": "up"}]);
    Project::new()
        .test(v5(target(&["raw", "print:up", "key", "key"]), steps))
        .says("proves nothing");
}

#[test]
fn it_reads_a_crash_report_in_a_redirected_stderr() {
    let redirected = |rest: &[&str]| with(after_a_line(rest), json!({"stderr": {"file": "log"}}));
    let logged = "stderr:Traceback (most recent call last):\n  File \"/a/b.py\", line 1, in f\nValueError: no\n";
    Project::new()
        .test(redirected(&["panic:no"]))
        .fails("crash")
        .says("panicked at program/script.rs:");
    passes(redirected(&[logged, "exit:0"]));
    passes(redirected(&["stderr:no such file\n", "exit:1"]));
}
