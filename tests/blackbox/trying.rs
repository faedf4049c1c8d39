//! What `try` prints, the events of `--keys`, and `--from`.

use serde_json::{Value, json};

use crate::support::*;

/// Shows the bytes of each read in hexadecimal, after it has asked for the mouse and for focus events.
const LISTENER: &str = r#"stty -icanon -echo; printf '\033[?1000h\033[?1006h\033[?1004h[Add] [Drop] [Drop]\n'
while got=$(dd bs=64 count=1 2>/dev/null | tr '\033' E); [ -n "$got" ]; do echo "got $got"; done"#;

pub fn cafe() -> Project {
    let project = Project::new();
    project.write(
        "cafe.sh",
        std::fs::read(repository("examples/cafe.sh")).unwrap(),
    );
    project
}

pub fn steps_of(project: &Project, path: &str) -> Vec<Value> {
    let spec: Value = serde_json::from_str(&project.read(path)).unwrap();
    spec["steps"].as_array().unwrap().clone()
}

#[test]
fn changes_and_last_print_less() {
    let project = cafe();
    let run = project
        .run("try --print changes --keys '<Space>x' -- sh cafe.sh")
        .exits(0);
    let (_, later) = run.stdout.split_once("── after <Space>").unwrap();
    let rows: Vec<_> = later
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with("──"))
        .map(str::trim)
        .collect();
    let wanted = [
        "7 │  │    Total: 2                   │",
        "└ waiting for input",
        "│no row has changed",
        "└ waiting for input",
        "The program was still running, and has been stopped.",
    ];
    assert_eq!(rows, wanted);
    let run = project
        .run("try --print last --keys '<Space><Space>' -- sh cafe.sh")
        .exits(0);
    run.says("Espresso")
        .says("Total: 4")
        .never_says("Total: 2")
        .never_says("Total: 0");
    let run = project.run("try --print last --keys '<Enter>Ada<Enter>x' -- sh cafe.sh");
    run.exits(1)
        .says("└ gone, with exit code 0")
        .says("before \"x\"");
}

#[cfg(target_os = "linux")] // Only Linux says what a sleeping program waits for.
#[test]
fn a_look_says_what_the_program_is_doing() {
    let project = Project::new();
    let after = |instructions: &[&str]| {
        let program = command_line(&[&["print:ready", "line"], instructions].concat());
        project
            .run(&format!("try --print last --keys '<Enter>' -- {program}"))
            .exits(0)
    };
    after(&["line"]).says("└ waiting for input\n");
    after(&["spin"]).says("└ busy\n");
    after(&["sleep:60000"]).says("└ busy\n");
    after(&["exit:3"]).says("└ gone, with exit code 3\n");
    after(&["tick"])
        .says("and the screen keeps changing")
        .says("  1 │");
}

#[test]
fn a_crash_fails_and_an_ordinary_error_does_not() {
    let project = Project::new();
    let ending = |instruction: &str| {
        let program = command_line(&["print:ready", "line", instruction]);
        project.run(&format!("try --keys '<Enter>' -- {program}"))
    };
    ending("abort")
        .exits(1)
        .says("it crashed: ")
        .says("killed by SIGABRT");
    ending("panic:oh").exits(1).says("it crashed: panicked at");
    ending("exit:2").exits(0).never_says("crashed");
    ending("raw")
        .exits(0)
        .says("it left the terminal broken: echo is off");
    let late = command_line(&["print:ready", "line", "sleep:400", "abort"]);
    project
        .run(&format!("try --keys '<Enter>' -- {late}"))
        .exits(1)
        .says("it crashed");
}

#[test]
fn the_mouse_and_events_reach_the_program_and_are_recorded() {
    let project = Project::new();
    let keys = "<click:Add><scroll_down><scroll_up:Add><click_at:2,3><focus:out><bytes:1b 41>";
    project.write("listener.sh", LISTENER);
    let run = project
        .run(&format!(
            "try --print last --keys '{keys}' -- sh listener.sh"
        ))
        .exits(0);
    let run = run
        .says("E[<0;3;1M")
        .says("E[<65;41;13M")
        .says("E[<64;3;1M")
        .says("E[<0;3;2M");
    run.says("got E[O").says("got EA");
    project
        .run(&format!(
            "record --no-replay --output a.json --keys '{keys}' -- sh listener.sh"
        ))
        .exits(0);
    let steps = steps_of(&project, "a.json");
    for step in [
        json!({"mouse": {"action": "click", "text": "Add"}}),
        json!({"focus": false}),
        json!({"bytes": "\u{1b}A"}),
    ] {
        assert!(steps.contains(&step), "{step} is not in {steps:?}");
    }
}

#[test]
fn an_input_that_cannot_arrive_is_an_error() {
    let project = cafe();
    project.write("listener.sh", LISTENER);
    for (keys, program, said) in [
        ("<click:Drop>", "listener.sh", "use <click_at:ROW,COL>"),
        ("<click:Nothing>", "listener.sh", "was not on the screen"),
        ("<click_at:25,1>", "listener.sh", "has 24 rows"),
        ("<scroll_down>", "cafe.sh", "mouse"),
        ("<resume>", "cafe.sh", "is not suspended"),
        ("<suspend>x", "cafe.sh", "send <resume> first"),
    ] {
        project
            .run(&format!("try --keys '{keys}' -- sh {program}"))
            .exits(1)
            .says(said);
    }
}

#[test]
fn suspending_and_hanging_up_are_recorded_as_specs_that_pass() {
    let project = Project::new();
    let program = "trap 'echo bye >left; exit 7' HUP; echo Ready; while :; do read line && echo \"Heard you, $line.\"; done";
    project.write("p.sh", program);
    project
        .run("record --output a.json --keys '<suspend><resume>Ada<Enter><hangup>' -- sh p.sh")
        .exits(0);
    let steps = steps_of(&project, "a.json");
    for step in [
        json!({"suspend": true}),
        json!({"resume": true}),
        json!({"hangup": true}),
        json!({"exit": 7}),
    ] {
        assert!(steps.contains(&step), "{step} is not in {steps:?}");
    }
    project.run("test a.json").exits(0);
    project
        .write("p.sh", program.replace("echo bye >left; ", ""))
        .run("test a.json")
        .exits(1);
}

#[cfg(target_os = "linux")] // The profile for macOS has not been run.
#[test]
fn confine_keeps_the_program_in_and_goes_into_the_spec() {
    let project = Project::new();
    let script = format!(
        "echo x >'{}' || echo $WORD",
        project.path("escaped").display()
    );
    project.write("p.sh", script);
    project
        .run("try --confine --env WORD=refused -- sh p.sh")
        .exits(0)
        .says("│refused");
    project
        .run("record --confine --no-replay --output a.json --env WORD=refused --keys '' -- sh p.sh")
        .exits(0);
    assert!(project.read("a.json").contains("\"confine\": true") && !project.has("escaped"));
    let unconfined = with(
        spec(5, json!(["sh", project.path("p.sh")]), json!([{"exit": 0}])),
        json!({"workspace": {}}),
    );
    project
        .spec("b.json", unconfined)
        .run("try --from b.json --confine --env WORD=too")
        .exits(0)
        .says("│too");
    assert!(!project.has("escaped"));
}

fn with_breakfast(project: Project) -> Project {
    let base = json!({
        "version": 5, "command": ["sh", "${spec_dir}/../cafe.sh"], "workspace": {},
        "define": {"add": [{"key": "Space"}, {"expect": "Total: ${total}"}]},
    });
    let steps = json!([
        {"expect": "Total: 0"}, {"run": ["./mark.sh", "${workspace}/seen", "${spec_dir}/mark.sh"]},
        {"use": "add", "with": {"total": "2"}}, {"snapshot": "${spec_name}.txt"},
        {"key": "ArrowDown"}, {"expect": "▸ Flat white"},
    ]);
    project
        .write("t/base.json", base.to_string())
        .write("t/mark.sh", "#!/bin/sh\ntest -f \"$2\" && echo >\"$1\"");
    project.shell("chmod +x t/mark.sh").exits(0);
    project.spec(
        "t/breakfast.json",
        json!({"version": 5, "extends": "base.json", "steps": steps}),
    );
    project.run("test --update t").exits(0);
    project
}

#[test]
fn from_takes_all_steps_or_some() {
    let project = with_breakfast(cafe());
    let run = project
        .run("try --from t/breakfast.json --keys '<Space>'")
        .exits(0);
    run.says("── after step 7").says("Total: 6");
    let run = project
        .run("try --from t/breakfast.json --step 5 --keys '<Space>' --env A=b")
        .exits(0);
    run.says("── after step 5")
        .says("Total: 4")
        .never_says("failed");
    project
        .run("try --from t/breakfast.json --step 8")
        .exits(2)
        .says("has only 7 steps");
    project
        .run("try --from t/base.json")
        .exits(1)
        .says("it is a base");
    project
        .run("try --from t/none.json")
        .exits(2)
        .says("t/none.json");
    project
        .run("try --step 2 -- sh cafe.sh")
        .exits(2)
        .says("--from");
    project
        .run("try --print last")
        .exits(2)
        .says("a program is required");
    project.write("t/snapshots/breakfast.txt", "other\n");
    project
        .run("try --from t/breakfast.json")
        .exits(0)
        .says("step 5 failed")
        .says("  -other");
    assert_eq!(project.read("t/snapshots/breakfast.txt"), "other\n");
}

#[test]
fn a_recording_from_a_spec_has_both_parts_wherever_it_is_saved() {
    let project = with_breakfast(cafe());
    project
        .run("record --from t/breakfast.json --output u/v/more.json --keys '<Space>'")
        .exits(0);
    project
        .run("record --from t/breakfast.json --step 3 --output t/cut.json --keys '<Space>'")
        .exits(0);
    let steps = steps_of(&project, "u/v/more.json");
    assert_eq!(
        steps[..3],
        [
            json!({"use": "breakfast"}),
            json!({"use": "add", "with": {"total": "2"}}),
            json!({"use": "breakfast-2"})
        ]
    );
    assert!(
        project
            .read("u/v/snapshots/more-end.txt")
            .contains("Total: 6")
    );
    assert!(project.read("t/snapshots/cut-end.txt").contains("Total: 4"));
    project
        .run("test --deny-warnings --update t u")
        .exits(0)
        .says("passed=3")
        .never_says("updated");
    project.write(
        "cafe.sh",
        project
            .read("cafe.sh")
            .replace("'Flat white' 4", "'Flat white' 5"),
    );
    project.run("test u").exits(1);
}

#[test]
fn a_recording_that_undoes_the_specs_file_checks_that() {
    let project = Project::new();
    let program = "echo Ready; read line; : >note; echo Made it; read line; rm note; echo Removed it; read line";
    project
        .write("p.sh", program)
        .run("record --output make.json --keys '<Enter>' -- sh p.sh")
        .exits(0);
    project
        .run("record --from make.json --output remove.json --keys '<Enter>'")
        .exits(0);
    project.write("p.sh", program.replace("rm note; ", ""));
    project
        .run("test make.json remove.json")
        .exits(1)
        .says("remove.json status=failed category=state_assertion_failure")
        .says("passed=1");
}

#[test]
fn there_is_nothing_to_record_after_an_exit_or_from_an_old_version() {
    let project = Project::new();
    project.spec("over.json", spec(5, sh("echo done"), json!([{"exit": 0}])));
    project
        .run("record --from over.json --output a.json --keys ''")
        .exits(1)
        .says("--step N");
    project.spec(
        "old.json",
        spec(1, sh("echo Ready; cat"), json!([{"expect": "Ready"}])),
    );
    project
        .run("try --from old.json --keys x")
        .exits(0)
        .says("  2 │x");
    project
        .run("record --from old.json --output a.json --keys x")
        .exits(2)
        .says("is of version 1");
    assert!(!project.has("a.json"));
}

#[test]
fn keys_go_to_the_terminal_of_the_last_step() {
    let project = Project::new();
    let answering = sh("echo Second; while read line; do echo \"Heard $line\"; done");
    let steps =
        json!([{"open": {"name": "two", "command": answering}}, {"expect": "Second", "on": "two"}]);
    project.spec("both.json", spec(5, sh("echo First; cat"), steps));
    project
        .run("record --from both.json --output a.json --keys 'you<Enter>'")
        .exits(0)
        .says("Heard you");
    assert!(steps_of(&project, "a.json").contains(&json!({"text": "you", "on": "two"})));
}

#[test]
fn a_person_takes_over_where_the_spec_ends() {
    let project = with_breakfast(cafe());
    let command = json!([
        BINARY,
        "record",
        "--from",
        "t/breakfast.json",
        "--output",
        "t/lunch.json"
    ]);
    let steps = json!([
        {"expect": "▸ Flat white"}, {"key": "Space"}, {"expect": "Total: 6"}, {"key": "Enter"}, {"expect": "Name"},
        {"text": "Ada\n"}, {"exit": 0},
    ]);
    project.test(spec(5, command.clone(), steps)).passes();
    project.run("test t/lunch.json").exits(0);
    assert_eq!(
        steps_of(&project, "t/lunch.json")[0],
        json!({"use": "breakfast"})
    );
    std::fs::remove_file(project.path("t/lunch.json")).unwrap();
    let too_small = with(
        spec(5, command, json!([{"expect": "enlarge it"}, {"exit": 2}])),
        json!({"height": 20, "width": 100}),
    );
    project.test(too_small).passes();
}

#[test]
fn a_teardown_that_fails_is_reported() {
    let project = Project::new();
    let own = spec(
        5,
        target(&["print:up\n", "line"]),
        json!([{"expect": "up"}]),
    );
    project.spec(
        "a.json",
        with(own, json!({"teardown": [{"run": target(&["exit:3"])}]})),
    );
    project
        .run("try --from a.json --keys a")
        .exits(1)
        .says("exited with code 3");
}
