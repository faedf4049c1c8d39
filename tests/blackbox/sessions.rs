//! `try --session`: a program that stays alive between calls.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;
use crate::trying::{cafe, steps_of};

/// Answers each line. It notes its own id, and those of its parents as far as the session's host.
const ECHO: &str = r#"echo $$ >"$1/pid"; up=$PPID; for name in leader worker host; do echo $up >"$1/$name"; up=$(ps -o ppid= -p $up); done
echo Ready; while read line; do [ "$line" = crash ] && sleep 0.5 && kill -SEGV $$; echo "Heard $line."; done"#;

/// If a test fails, its sessions end too, since their directories go.
fn with_echo(project: Project, name: &str) -> Project {
    project.write("echo.sh", ECHO);
    project
        .run(&format!(
            "try --session {name} -- sh echo.sh '{}'",
            project.root.display()
        ))
        .exits(0)
        .says("│Ready");
    project
}

fn directory_of_session(project: &Project) -> PathBuf {
    let names = project.names_in(&project.temp);
    project.temp.join(
        names
            .iter()
            .find(|name| name.starts_with("playtestr-session"))
            .unwrap(),
    )
}

fn signal(project: &Project, pid_file: &str, signal: Signal) {
    kill_process(
        Pid::from_raw(project.read(pid_file).trim().parse().unwrap()).unwrap(),
        signal,
    )
    .unwrap();
}

#[track_caller]
fn assert_all_goes(project: &Project) {
    eventually("nothing is left", || {
        !is_alive(project, "pid") && project.names_in(&project.temp).is_empty()
    });
}

#[test]
fn a_program_is_used_over_several_calls_and_becomes_a_spec() {
    let project = cafe();
    project
        .run("try --session shop -- sh cafe.sh")
        .exits(0)
        .says("Total: 0")
        .never_says("stopped");
    project
        .run("try --sessions")
        .exits(0)
        .says("shop  sh cafe.sh\n");
    let run = project
        .run("try --session shop --print changes --keys '<ArrowDown><Space>'")
        .exits(0);
    run.says("Total: 4").never_says("Cinnamon");
    project
        .run("try --session shop")
        .exits(0)
        .says("── now")
        .says("Cinnamon");
    // An input that fails ends neither the session nor its recording.
    project
        .run("try --session shop --keys '<resume><Space>'")
        .exits(1)
        .says("is not suspended");
    project
        .run("record --session shop --output t/add.json")
        .exits(0);
    project
        .run("record --session shop --output t/order.json --keys '<Enter>Ada<Enter>'")
        .exits(0);
    project
        .run("try --session shop")
        .exits(0)
        .says("Ada")
        .says("└ gone, with exit code 0");
    project
        .run("try --session shop --keys x")
        .exits(1)
        .says("exited with code 0 before \"x\"");
    project
        .run("try --session shop --close")
        .exits(0)
        .says("exited with code 0");
    assert!(project.names_in(&project.temp).is_empty());
    assert!(project.read("t/snapshots/add-end.txt").contains("Total: 4"));
    assert!(steps_of(&project, "t/order.json").contains(&json!({"exit": 0})));
    project
        .run("test --deny-warnings t")
        .exits(0)
        .says("passed=2");
    project.run("audit t").exits(0);

    project
        .run("try --session next --from t/add.json")
        .exits(0)
        .says("Total: 4");
    project
        .run("record --session next --output t/two.json --keys '<Space>'")
        .exits(0)
        .says("Total: 8");
    project
        .run("try --session next --close --keys '<Space>'")
        .exits(0)
        .says("Total: 12")
        .says("has been stopped");
    project.run("test --deny-warnings t/two.json").exits(0);
}

#[test]
fn wrong_calls_say_what_to_do() {
    let project = with_echo(Project::new(), "a");
    project
        .run("try --session a -- cat")
        .exits(2)
        .says("is open already");
    project
        .run("try --session b")
        .exits(2)
        .says("no session b is open in this directory");
    project
        .run("record --session b --output x.json")
        .exits(2)
        .says("no session b");
    project
        .run("record --session a --output x.json -- cat")
        .exits(2)
        .says("has its program already");
    project
        .run("try --session ../b -- cat")
        .exits(2)
        .says("letters, digits");
    project.run("try --close").exits(2).says("--session");
    project
        .run("try --session b -- ./missing")
        .exits(1)
        .says("missing")
        .says("The session has ended");
    project.run("try --session a --close").exits(0);
    assert!(!is_alive(&project, "pid") && project.names_in(&project.temp).is_empty());
}

#[test]
fn it_belongs_to_one_directory_and_one_user() {
    let project = with_echo(Project::new(), "a");
    project.write("other/file", "");
    project
        .shell("cd other && \"$0\" try --session a --keys x")
        .exits(2);
    assert_eq!(
        project
            .shell("cd other && \"$0\" try --sessions")
            .exits(0)
            .stdout,
        ""
    );
    let directory = directory_of_session(&project);
    assert_eq!(
        directory.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    project.run("try --session a --close").exits(0);

    // Somebody has made the directory first, to listen in.
    std::fs::create_dir(&directory).unwrap();
    std::fs::write(directory.join("theirs"), "").unwrap();
    std::fs::set_permissions(&directory, PermissionsExt::from_mode(0o777)).unwrap();
    project
        .run("try --session a -- cat")
        .exits(1)
        .says("only you can use");
    let elsewhere = project.path("elsewhere");
    std::fs::rename(&directory, &elsewhere).unwrap();
    std::fs::set_permissions(&elsewhere, PermissionsExt::from_mode(0o700)).unwrap();
    std::os::unix::fs::symlink(&elsewhere, &directory).unwrap();
    project
        .run("try --session a -- cat")
        .exits(1)
        .says("only you can use");
    project.run("try --sessions").exits(0);
    assert!(project.has("elsewhere/theirs"));
}

#[test]
fn calls_at_once_take_turns() {
    let project = with_echo(Project::new(), "a");
    let start = |word: &str| {
        // The zeros make the call longer than a pipe takes in one piece.
        let keys = format!(
            "{word}<resize:{}80x24><Enter><wait:Heard {word}.>",
            "0".repeat(70_000)
        );
        project
            .command(&format!("try --session a --print last --keys '{keys}'"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let words = ["one", "two", "three", "four"];
    for (word, call) in words.into_iter().zip(words.map(start)) {
        Run::from(call.wait_with_output().unwrap())
            .exits(0)
            .says(&format!("│Heard {word}.\n    └"));
    }
    project.run("try --session a --close").exits(0);
}

#[test]
fn of_two_that_start_it_at_once_one_does() {
    let project = Project::new();
    let start = |_| {
        project
            .command("try --session a -- sh -c 'echo up; cat'")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut codes = [(); 4]
        .map(start)
        .map(|mut call| call.wait().unwrap().code().unwrap());
    codes.sort();
    assert_eq!(codes, [0, 2, 2, 2]);
    project.run("try --session a --close").exits(0);
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn a_killed_caller_spoils_nothing() {
    let project = with_echo(Project::new(), "a");
    let mut call = project
        .command("try --session a --keys 'one<Enter>two<Enter>'")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    std::io::Read::read_exact(call.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    call.kill().and_then(|()| call.wait()).unwrap();
    // As if another had been killed in the middle of its line.
    std::fs::write(
        directory_of_session(&project).join("calls"),
        "answers-1 {\"Pl",
    )
    .unwrap();
    project
        .run("try --session a --print changes")
        .exits(0)
        .says("Heard two.");
    project.run("try --session a --close").exits(0);
    assert_all_goes(&project);
}

#[test]
fn it_ends_when_idle_or_told_to() {
    assert_all_goes(&with_echo(
        Project::new().with_env("PLAYTESTR_INTERNAL_IDLE_MS", "300"),
        "a",
    ));
    let project = with_echo(Project::new(), "a");
    signal(&project, "host", Signal::TERM);
    assert_all_goes(&project);
}

#[test]
fn a_killed_host_leaves_no_program_and_its_name_is_free() {
    let project = with_echo(Project::new(), "a");
    signal(&project, "host", Signal::KILL);
    eventually("the workspace is gone", || {
        project.names_in(&project.temp).len() == 1
    });
    assert_eq!(project.run("try --sessions").exits(0).stdout, "");
    assert_all_goes(&project);
}

#[test]
fn a_crash_between_calls_is_told_once_at_least() {
    let project = with_echo(Project::new(), "a");
    project.run("try --session a --keys '<paste:crash\n>'");
    eventually("it has crashed", || !is_alive(&project, "pid"));
    project
        .run("try --session a")
        .exits(1)
        .says("it crashed")
        .says("│Ready");
    project
        .run("try --session a --close")
        .exits(0)
        .says("SIGSEGV");
    let project = with_echo(project, "a");
    signal(&project, "pid", Signal::SEGV);
    eventually("it has crashed", || !is_alive(&project, "pid"));
    project
        .run("try --session a --close")
        .exits(1)
        .says("it crashed");
}

#[test]
fn closing_takes_the_teardown_and_a_dead_service_ends_it() {
    let project = Project::new();
    let service = json!({"command": sh("echo $$ >\"$OUT/pid\"; echo up; exec sleep 600"), "ready": {"output": "up"}});
    let base = json!({
        "version": 5, "command": sh("echo Ready; cat"), "env": {"OUT": project.root},
        "setup": [{"service": service}], "teardown": [{"run": sh("echo done >>\"$OUT/torn\"")}],
    });
    project
        .write("base.json", base.to_string())
        .run("try --session a --extends base.json --close")
        .exits(0);
    assert_eq!(project.read("torn"), "done\n");
    project.run("try --session a --extends base.json").exits(0);
    signal(&project, "pid", Signal::KILL);
    eventually("the teardown has run", || {
        project.read("torn") == "done\ndone\n"
    });
    project
        .run("try --session a")
        .exits(1)
        .says("the service")
        .says("The session has ended");
    assert_all_goes(&project);
}

#[test]
fn ctrl_z_is_recorded_as_the_step_that_does_the_same() {
    let project = Project::new();
    project.write(
        "p.sh",
        "echo Ready; while read line; do echo \"Heard $line.\"; done",
    );
    project
        .run("try --session a --keys '<Ctrl+Z>' -- sh p.sh")
        .exits(0)
        .says("└ suspended");
    project
        .run("record --session a --output a.json --keys '<resume>you<Enter>'")
        .exits(0);
    assert!(steps_of(&project, "a.json").contains(&json!({"suspend": true})));
    project.run("try --session a --close").exits(0);
}

#[test]
fn whoever_reads_a_callers_output_is_not_kept_waiting() {
    let project = Project::new();
    project
        .shell("\"$0\" try --session a -- sh -c 'echo up; cat' 2>&1 5>&1 | cat")
        .exits(0);
    project.run("try --session a --close").exits(0);
}

#[cfg(target_os = "linux")] // Seccomp.
#[test]
fn it_works_where_every_use_of_a_socket_is_refused() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let project = cafe();
    let calls = [
        libc::SYS_socket,
        libc::SYS_socketpair,
        libc::SYS_sendto,
        libc::SYS_setsockopt,
    ];
    let rules = calls.into_iter().map(|call| (call, Vec::new())).collect();
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    // The filter holds for this thread, and for what it starts.
    let sandboxed = || {
        seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        assert!(std::os::unix::net::UnixStream::pair().is_err());
        project
            .run("try --session a --keys '<Space>' -- sh cafe.sh")
            .exits(0)
            .says("Total: 2");
        project.run("record --session a --output a.json").exits(0);
        project.run("try --session a --close").exits(0);
    };
    std::thread::scope(|scope| scope.spawn(sandboxed).join().unwrap());
}
