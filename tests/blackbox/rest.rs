//! A wait ends early when the program is at rest, and no verdict changes for that.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;
use crate::waking_cases::{self, INSIDE_WAYS};

const FULL_WAITS: &str = "PLAYTESTR_INTERNAL_FULL_WAITS";
/// No test waits as long, so a spec with this timeout ends only if that is shortened.
const AGES_MS: u64 = 120_000;

/// Answers a program after the time that it asks for, through its socket and through a file.
fn wake_from_outside(mut program: UnixStream) {
    let mut line = String::new();
    BufReader::new(&program).read_line(&mut line).unwrap();
    let (delay, file) = line.trim().split_once(' ').unwrap();
    program
        .set_read_timeout(Some(Duration::from_millis(delay.parse().unwrap())))
        .unwrap();
    if std::io::Read::read(&mut program, &mut [0]).is_err() {
        let _ = program.write_all(b"x");
        let _ = std::fs::File::options()
            .read(true)
            .write(true)
            .open(file)
            .and_then(|mut file| file.write_all(b"x"));
    }
}

fn assert_verdicts(project: &Project, ways: &[&str], fields: Value) {
    let program = target(&[]);
    let cases: Vec<_> = ways
        .iter()
        .flat_map(|way| waking_cases::cases(way, program[0].as_str().unwrap()))
        .collect();
    for case in &cases {
        project.spec(
            &format!("t/{}.json", case.name),
            with(case.spec.clone(), fields.clone()),
        );
    }
    project.write("t/snapshots/a.txt", waking_cases::BASELINE);
    for is_shortened in [true, false] {
        let mut command = project.command("test --jobs 24 --report r.json t");
        command
            .envs((!is_shortened).then_some((FULL_WAITS, "1")))
            .output()
            .unwrap();
        let report: Value = serde_json::from_str(&project.read("r.json")).unwrap();
        let verdict_of = |name: &str| {
            let result = report["results"]
                .as_array()
                .unwrap()
                .iter()
                .find(|result| result["name"] == format!("{name}.json"))
                .unwrap();
            result["failure"]["category"]
                .as_str()
                .or(result["status"].as_str())
                .unwrap()
        };
        let wrong: Vec<_> = cases
            .iter()
            .filter(|case| verdict_of(&case.name) != case.result)
            .map(|case| (&case.name, verdict_of(&case.name)))
            .collect();
        assert!(wrong.is_empty(), "shortened: {is_shortened}, {wrong:?}");
    }
}

#[test]
fn no_way_of_waking_changes_a_verdict() {
    assert_verdicts(&Project::new(), &INSIDE_WAYS, json!({}));
}

#[test]
fn nor_does_one_whose_call_confinement_sees() {
    assert_verdicts(
        &Project::new(),
        &["alarm", "setitimer", "posix-timer"],
        json!({"confine": true, "workspace": {}}),
    );
}

#[test]
fn nor_does_one_from_outside() {
    let project = Project::new();
    let server = UnixListener::bind(project.path("socket")).unwrap();
    std::thread::spawn(move || {
        server
            .incoming()
            .flatten()
            .for_each(|program| _ = std::thread::spawn(|| wake_from_outside(program)))
    });
    assert_verdicts(
        &project,
        &["outside-socket", "outside-pipe", "inotify"],
        json!({"env": {"OUTSIDE": project.root}}),
    );
}

fn never_answered(instructions: &[&str]) -> Value {
    let steps = json!([{"expect": "ready"}, {"expect": "never", "timeout_ms": AGES_MS}]);
    with(
        v5(
            target(&[&["raw", "print:ready"], instructions].concat()),
            steps,
        ),
        json!({"run_timeout_ms": AGES_MS * 2}),
    )
}

#[test]
fn a_step_that_can_no_longer_pass_fails_at_once_and_says_why() {
    for way in [
        "poll",
        "select",
        "epoll",
        "sleep-until",
        "futex",
        "timerfd-in-a-set",
        "child",
        "pipe",
        "socket",
    ] {
        let run = Project::new().test(never_answered(&[&format!("wake:{way},999000")]));
        run.fails_at(2, "assertion_timeout")
            .says("the program was waiting for input, as it would be after 120000 ms");
    }
    let confined = with(
        never_answered(&["wake:setitimer,999000"]),
        json!({"confine": true}),
    );
    Project::new()
        .test(confined)
        .says("the program was waiting for input");
}

#[test]
fn the_limit_of_the_run_keeps_real_time() {
    Project::new()
        .test(with(
            never_answered(&["key"]),
            json!({"run_timeout_ms": SHORT_MS}),
        ))
        .fails("run_timeout");
}

#[test]
fn windows_in_a_row_cover_as_much_as_they_would_in_full() {
    let still = json!({"expect": {"text": "late", "count": 0, "still": true}});
    let steps = [
        vec![json!({"expect": "ready"}), json!({"key": "x"})],
        vec![still; 8],
    ]
    .concat();
    let command = target(&[
        "raw",
        "print:ready",
        "key",
        "wake:poll,600",
        "print: late",
        "key",
    ]);
    Project::new()
        .test(v5(command, steps.into()))
        .fails("assertion_timeout");
}

const PASTE_GUARD: [&str; 6] = [
    "raw",
    "print:ready",
    "key",
    "print: typed",
    "paste-guard",
    "key",
];

#[test]
fn a_window_that_is_written_out_is_waited_in_full() {
    let steps = json!([{"expect": "ready"}, {"key": "x"}, {"expect": "typed"}, {"snapshot": "a.txt"}, {"key": "Enter"}, {"expect": "submitted"}]);
    let project = Project::new();
    project.write("snapshots/a.txt", "ready typed");
    let guarded = v5(target(&PASTE_GUARD), steps);
    project
        .test(with(guarded.clone(), json!({"settle_ms": 150})))
        .passes();
    // On a busy machine the gap may be long enough by chance.
    let never = json!([{"expect": "ready"}, {"key": "x"}, {"expect": "typed"}, {"snapshot": "a.txt"}, {"key": "Enter"}, {"expect": "never"}]);
    project
        .test(with(guarded, json!({"steps": never})))
        .says("write \"settle_ms\": 150");
}

#[test]
fn the_recorder_finds_out_that_a_program_times_its_keys() {
    let project = Project::new();
    project
        .run(&format!(
            "record --output a.json --keys x<snapshot>x<Enter> -- {}",
            command_line(&[
                "raw",
                "print:ready",
                "key",
                "print: typed",
                "key",
                "paste-guard",
                "key"
            ])
        ))
        .exits(0);
    project.run("test a.json").exits(0);
    assert!(project.read("snapshots/a-end.txt").contains("submitted"));
}
