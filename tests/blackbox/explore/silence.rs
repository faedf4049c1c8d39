//! A search that has met a bug is not green, and one that has not raises no alarm and does no harm.

use super::*;

#[test]
fn a_rule_is_checked_on_the_last_screen() {
    let project = project_with(
        "echo Qty; read x; echo NaN",
        json!({"explore": {"rules": [{"never": "NaN"}]}}),
    );
    project
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("FOUND rule: never \"NaN\"");
    project
        .run(&format!("test {}", only_finding(&project).0))
        .exits(1)
        .says("the rule never \"NaN\"");
}

/// Its jobs sleep in the menu's own process, which reads nothing meanwhile.
fn with_jobs(cases: &str) -> Project {
    let job = format!(
        "job() {{ exec {} sleep:$1 \"become-sh:$MENU\"; }}",
        command_line(&[])
    );
    let script = format!(
        "{job}; while echo '[1] a [2] b [3] c [4] d [5] e [6] f [7] g'; read -r line; do case $line in {cases} esac; done"
    );
    project_with(
        &script,
        json!({"env": {"MENU": script}, "explore": {"hang_ms": 500}}),
    )
}

#[test]
fn a_hang_is_found_among_jobs_that_are_only_slow() {
    with_jobs("[1-6]) job 1200;; 7) job 999000;;")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("FOUND hang")
        .says("7<Enter>");
}

#[test]
fn slow_jobs_that_were_typed_ahead_are_no_hang() {
    with_jobs("*) job 1200;;")
        .run("explore --seed 1 --time 6s --jobs 2 --extends base.json")
        .exits(0)
        .says("findings=0 unconfirmed=0");
}

#[test]
fn a_crash_that_comes_once_does_not_end_the_search() {
    let cases = "b) kill -SEGV $$;; *) mkdir $OUT/once/made 2>/dev/null && kill -SEGV $$;;";
    let project = project_with(
        &menu(cases),
        json!({"confine": {"write": ["once"]}, "env": {"OUT": "${spec_dir}"}}),
    );
    project
        .write("once/kept", "")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("after b<Enter>");
}

#[test]
fn a_finding_that_cannot_be_saved_keeps_its_draft() {
    let project = project_with(&menu("b) kill -SEGV $$;;"), json!({}));
    project
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1);
    let (path, _) = only_finding(&project);
    project
        .write(&path, "mine")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("cannot write");
    project
        .run(&format!("test {path}.draft"))
        .exits(1)
        .says("SIGSEGV");
}

#[test]
fn a_cancelled_search_has_a_result() {
    let project = project_with(
        &format!("echo >$OUT/log/up; {}", menu("")),
        json!({"confine": {"write": ["log"]}, "env": {"OUT": "${spec_dir}"}}),
    );
    let mut command = project
        .write("log/kept", "")
        .command("explore --time 1h --report r.json --extends base.json");
    let runner = command
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it has been launched", || project.has("log/up"));
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&runner),
        rustix::process::Signal::INT,
    )
    .unwrap();
    Run::from(runner.wait_with_output().unwrap()).exits(130);
    assert_eq!(statuses(&project.report("r.json")), ["cancelled"]);
}

#[test]
fn two_scripts_that_crash_alike_are_two_findings() {
    let project = Project::new();
    for name in ["one.sh", "two.sh"] {
        project
            .write(name, menu("b) kill -SEGV $$;;"))
            .run(&format!("{UNTIL_FOUND} -- sh {name}"))
            .exits(1);
    }
    assert_eq!(findings(&project).len(), 2);
}

#[test]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_is_no_crash() {
    let project = project_with(
        &menu("*) head -c 99999 /dev/zero >$TMPDIR/f || kill -ABRT $$;;"),
        json!({}),
    );
    let script = format!(
        "unshare -m sh -c 'mount -t tmpfs -o size=64k none $TMPDIR && exec $0 {UNTIL_FOUND} --extends base.json' $0"
    );
    project
        .shell(&script)
        .exits(2)
        .says("is full")
        .never_says("FOUND");
}

/// A list with a status bar, in which choosing the second item aborts.
fn list(second: &str, avoided: &str) -> Project {
    let script = format!(
        "stty raw -echo; at=0; while :; do a=' '; b=' '; [ $at = 0 ] && a='>' || b='>'; \
         printf '\\033[2J\\033[H%s Profile\\r\\n%s {second}\\033[99H\\033[7mF9 Quit   F1 Help\\033[m' \"$a\" \"$b\"; \
         case $(dd bs=1 count=1 2>/dev/null | tr 'r\\r ' xrr) in B) at=1;; A) at=0;; r) [ $at = 1 ] && kill -ABRT $$;; esac; done"
    );
    project_with(&script, json!({"explore": {"avoid": [avoided]}}))
}

#[test]
fn an_avoided_key_in_a_status_bar_forbids_no_choice() {
    list("Orders", "F9")
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1);
}

#[test]
fn an_avoided_item_is_never_chosen() {
    list("Delete account", "Delete account")
        .run("explore --seed 1 --time 6s --jobs 2 --extends base.json")
        .exits(0)
        .says("findings=0 unconfirmed=0");
}
