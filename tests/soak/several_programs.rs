//! Specs with several terminals, job control, a closed terminal, a teardown or confinement. Each has a right program
//! and a wrong one.

use serde_json::{Value, json};

use crate::cases::Case;

fn sh(script: &str) -> Value {
    json!(["sh", "-c", script])
}

fn case(name: &str, script: &str, fields: &Value, result: &str, step: Option<u64>) -> Case {
    let mut spec = json!({"version": 5, "command": sh(script), "workspace": {}});
    spec.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    Case {
        step,
        weight: 60,
        ..Case::new(name, &spec, result)
    }
}

pub fn cases() -> Vec<Case> {
    let listener = sh("echo listening; read word <line; echo got $word");
    let two = json!({"setup": [{"run": ["mkfifo", "line"]}], "steps": [
        {"open": {"name": "two", "command": listener}}, {"expect": "listening", "on": "two"}, {"expect": "Word?"},
        {"text": "hi\n"}, {"expect": "got hi", "on": "two"}, {"exit": 0, "on": "two"},
    ]});
    let tell = |word: &str| format!("echo Word?; read word; echo {word} >line; sleep 99");
    let resumed = json!({"steps": [
        {"expect": "up"}, {"suspend": {"restored": true}}, {"resume": true}, {"text": "a\n"}, {"expect": "got a"}, {"exit": 0},
    ]});
    let left_suspended = json!({"steps": [{"expect": "up"}, {"suspend": true}]});
    let answer = "echo up; read word; echo got $word";
    let closed = json!({"steps": [
        {"expect": "up"}, {"hangup": true}, {"exit": 0}, {"state": {"path": "saved", "text": "all\n"}},
    ]});
    let save = |what: &str| format!("trap '' HUP; echo up; read word; echo {what} >saved");
    let torn_down = json!({"steps": [{"expect": "up"}], "teardown": [{"run": ["rm", "made"]}]});
    let confined =
        json!({"confine": true, "steps": [{"expect": "up"}, {"key": "Enter"}, {"exit": 0}]});
    let write = |path: &str| format!("setsid sleep 99 & echo up; read word; echo x >{path}");
    vec![
        case("two_terminals", &tell("$word"), &two, "passed", None),
        case(
            "wrong_in_the_other_terminal",
            &tell("no"),
            &two,
            "unexpected_exit",
            Some(5),
        ),
        case("suspended_and_resumed", answer, &resumed, "passed", None),
        case("left_suspended", answer, &left_suspended, "passed", None),
        case(
            "suspended_without_echo",
            &format!("stty -echo; {answer}"),
            &resumed,
            "terminal_not_restored",
            Some(2),
        ),
        case("saves_on_hangup", &save("all"), &closed, "passed", None),
        case(
            "loses_work_on_hangup",
            &save("half"),
            &closed,
            "state_assertion_failure",
            Some(4),
        ),
        case(
            "teardown",
            ": >made; echo up; sleep 99",
            &torn_down,
            "passed",
            None,
        ),
        case(
            "teardown_fails",
            "echo up; sleep 99",
            &torn_down,
            "teardown_failure",
            None,
        ),
        case("confined", &write("inside"), &confined, "passed", None),
        // That is beside the workspace, in the soak's own directory.
        case(
            "confined_and_refused",
            &write("../../outside"),
            &confined,
            "unexpected_exit",
            Some(3),
        ),
    ]
}
