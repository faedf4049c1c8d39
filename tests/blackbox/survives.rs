//! The step `survives`.

use serde_json::{Value, json};

use crate::support::*;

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

#[cfg(target_os = "linux")]
#[test]
fn memory_counts_however_soon_the_program_is_at_rest() {
    let spec = with(
        after_a_line(&["megabytes:20", "line"]),
        json!({"explore": {"memory_mb": 16}}),
    );
    Project::new().test(spec).fails("memory_limit");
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

fn after_enter(script: &str) -> Value {
    judged(sh(script), json!({"text": "go\n"}))
}

#[test]
fn a_crash_behind_a_wrapper_is_one() {
    let app = "sh -c 'echo up; read x; kill -SEGV $$'";
    for rest in ["echo Bye", "exit 2", "echo Press Enter; read x"] {
        Project::new()
            .test(after_enter(&format!("{app}; {rest}")))
            .fails("crash")
            .says("SIGSEGV");
    }
    let panics = command_line(&["print:up\n", "line", "panic:no"]);
    Project::new()
        .test(after_enter(&format!(
            "{panics}; echo a; echo b; echo c; echo d; echo e"
        )))
        .fails("crash")
        .says("panicked at");
    passes(after_enter("sh -c 'echo up; read x'; echo Bye"));
}

#[test]
fn a_shell_may_outlive_a_command_that_it_was_asked_to_run() {
    let shell = "echo up; read x; sh -c 'echo running; read x; kill -SEGV $$'; echo back; read x";
    passes(v5(
        sh(shell),
        json!([{"expect": "up"}, {"text": "a\n"}, {"expect": "running"}, {"text": "b\n"}, {"survives": true}]),
    ));
}

#[test]
fn neither_a_new_child_nor_old_words_excuse_a_hang() {
    for (script, said) in [
        ("echo up; read x; sleep 99 & while :; do :; done", "busy"),
        ("echo up; read x; sleep 99 & exec sleep 98", "asleep"),
        (
            "echo 'up (Ctrl+C to cancel)'; read x; while :; do :; done",
            "busy",
        ),
        (
            "echo 'up (Ctrl+C to cancel)'; read x; exec sleep 99",
            "asleep",
        ),
    ] {
        Project::new()
            .test(after_enter(script))
            .fails("hang")
            .says(said);
    }
    passes(after_enter("echo up; read x; sleep 99 & wait"));
    passes(after_enter(
        "echo up; read x; y=$(sh -c 'while :; do :; done')",
    ));
}

#[test]
fn no_words_excuse_a_signal_and_none_make_a_crash() {
    let refused = after_enter("echo up; read x; echo Permission denied; kill -SEGV $$");
    Project::new()
        .test(with(refused, json!({"confine": true})))
        .fails("crash");
    passes(after_enter(
        "echo up; read x; echo 5 services up, nothing crashed",
    ));
    passes(after_enter(
        "echo up; read x; echo 'notes.txt:3: Assertion total > 0 failed'; exit 1",
    ));
}

#[test]
fn a_program_that_hides_its_waits_is_judged_all_the_same() {
    for (rest, status) in [
        (&["sleep:99000"][..], 1),
        (&["raw", "sleep:99000"], 1),
        (&["line"], 0),
        (&["raw", "key", "key"], 0),
    ] {
        let project = Project::new();
        let mut command = target(&[&["undumpable", "print:up\n", "line"], rest].concat());
        std::fs::copy(command[0].as_str().unwrap(), project.path("program")).unwrap();
        command[0] = "./program".into();
        project.spec("spec.json", judged(command, json!({"text": "go\n"})));
        let run = project.run_unprivileged("test spec.json").exits(status);
        assert_eq!(run.stdout.contains("asleep"), status == 1, "{run}");
    }
}

#[test]
fn a_crash_on_its_way_is_waited_for() {
    for rest in [
        &["select:500", "abort"][..],
        &[
            "raw",
            "print:\x1b[?1049h",
            "key",
            "print:\x1b[?1049l",
            "cooked",
            "poll:400",
            "abort",
        ],
    ] {
        let steps = json!([{"expect": "up"}, {"text": "go\nx"}, {"survives": true}]);
        Project::new()
            .test(v5(target(&[&["print:up\n", "line"], rest].concat()), steps))
            .fails("crash");
    }
}

#[test]
#[ignore = "needs Textual, Ink, npm and make"]
fn real_programs_that_raise_fail_and_their_twins_pass() {
    let programs = repository("tests/data/programs");
    let repeats = std::env::var("PLAYTESTR_CRASH_REPEATS").unwrap_or("3".into());
    for (runtime, file) in [("python3", "raises.py"), ("node", "raises.mjs")] {
        for mode in ["bad", "bad-late", "good", "good-late"] {
            let line = format!("{runtime} {} {mode}", programs.join(file).display());
            let project = Project::new();
            project.write(
                "app/package.json",
                json!({"scripts": {"start": line}}).to_string(),
            );
            project.write("app/Makefile", format!("run:\n\t{line}\n"));
            for (name, command) in [
                ("direct", format!("exec {line}")),
                ("shell", format!("{line}; echo Bye")),
                ("npm", "npm start".into()),
                ("make", "make".into()),
            ] {
                let steps = json!([{"expect": "ready"}, {"key": "x"}, {"survives": true}]);
                let fields = json!({"workspace": {"fixture": "app", "home": "temporary"}, "env": {"npm_config_update_notifier": "false"}, "run_timeout_ms": 120_000});
                project.spec(
                    &format!("{name}.json"),
                    with(spec(5, sh(&command), steps), fields),
                );
            }
            let run = project.run(&format!("test --jobs 4 --repeat {repeats} --report r.json direct.json shell.json npm.json make.json"));
            if mode.starts_with("good") {
                run.exits(0);
            } else {
                assert_eq!(
                    run.stdout
                        .matches(&format!("{repeats} of {repeats} runs failed"))
                        .count(),
                    4,
                    "{run}"
                );
                assert_eq!(run.stdout.matches("category=crash").count(), 4, "{run}");
            }
        }
    }
}

#[test]
fn a_wait_on_a_pipe_is_no_listening() {
    let app = "sh -c 'echo up; read x; exec sleep 99'";
    Project::new()
        .test(after_enter(&format!("{app} | cat")))
        .fails("hang");
    passes(after_enter("sh -c 'echo up; read x; read x' | cat"));
}

#[test]
fn a_program_that_has_never_waited_for_input_may_nap() {
    let naps = ["sleep:300"; 20];
    let steps = json!([{"expect": "up"}, {"survives": true}]);
    passes(with(
        v5(target(&[&["print:up"], &naps[..]].concat()), steps),
        json!({"explore": {"hang_ms": 1_000}}),
    ));
}

#[test]
fn a_program_that_works_for_a_while_is_sent_nothing() {
    let command = target(&[
        "raw",
        "print:up",
        "key",
        "sleep:2300",
        "print:sure?",
        "key",
        "abort",
    ]);
    passes(v5(
        command,
        json!([{"expect": "up"}, {"key": "x"}, {"survives": true}]),
    ));
}

#[test]
fn a_report_in_a_wrappers_log_is_read() {
    let panics = command_line(&["print:up\n", "line", "panic:no"]);
    Project::new()
        .test(after_enter(&format!("{panics} 2>log; echo Bye")))
        .fails("crash")
        .says("panicked at");
}

#[test]
#[ignore = "needs Python, Node.js, npm, Ruby and script"]
fn a_stuck_main_thread_is_a_hang_whatever_else_waits() {
    let reader = "import sys,threading,time;e=threading.Event();threading.Thread(target=lambda:[e.set() for _ in sys.stdin]).start();print('up');e.wait();time.sleep(99)";
    let node = "console.log('up');require('fs').readSync(0,Buffer.alloc(9));Atomics.wait(new Int32Array(new SharedArrayBuffer(4)),0,0)";
    for command in [
        json!(["python3", "-c", reader]),
        json!(["node", "-e", node]),
        json!([
            "ruby",
            "-e",
            "puts 'up'; gets; IO.pipe.then { |r, w| r.read }"
        ]),
        json!(["npm", "start"]),
    ] {
        let project = Project::new();
        project.write(
            "app/package.json",
            json!({"scripts": {"start": "echo u''p!; read x; exec sleep 99"}}).to_string(),
        );
        let fields = json!({"workspace": {"fixture": "app", "home": "temporary"}, "env": {"npm_config_update_notifier": "false", "npm_config_loglevel": "silent"}});
        project
            .test(with(judged(command, json!({"text": "go\n"})), fields))
            .fails("hang");
    }
    let behind_script = json!([
        "script",
        "-qc",
        "sh -c 'echo up; read x; kill -SEGV $$'; true",
        "/dev/null"
    ]);
    Project::new()
        .test(judged(behind_script, json!({"text": "go\n"})))
        .fails("crash");
}
