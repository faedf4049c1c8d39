//! Steps that say that something is not there must have looked where and when it could have been.

use serde_json::{Value, json};

use crate::support::*;

fn never_written(text: &str) -> Value {
    json!({"expect": {"output": text, "count": 0}})
}

#[track_caller]
fn warns(spec: Value, problem: &str) {
    Project::new()
        .with_env("PASSWORD", "hunter2")
        .test(spec)
        .passes()
        .says(problem);
}

#[test]
fn the_watch_starts_when_the_effect_is_seen_in_a_file_or_another_terminal() {
    let listener =
        sh("echo Listening; until test -f sent; do sleep .02; done; sleep .05; cat sent; read x");
    let spec = |message: &str, effect: &Value, absence: &Value| {
        let sender = format!(
            "echo Ready; read x; sleep 1.2; echo {message} >new; mv new sent; echo Sent; read x"
        );
        let steps = json!([
            {"expect": "Ready"}, {"open": {"name": "b", "command": listener}}, {"expect": "Listening", "on": "b"},
            {"key": "Enter"}, with(effect.clone(), json!({"timeout_ms": 9000})), with(absence.clone(), json!({"on": "b"})),
        ]);
        with(v5(sh(&sender), steps), json!({"settle_ms": 700}))
    };
    for (effect, absence) in [
        (json!({"expect": "Sent"}), never_written("secret")),
        (
            json!({"state": {"path": "sent", "exists": true}}),
            json!({"expect": {"text": "secret", "count": 0}}),
        ),
    ] {
        passes(spec("public", &effect, &absence));
        fails(spec("secret", &effect, &absence), 6, "assertion_timeout");
    }
}

#[test]
fn the_presses_of_an_until_are_one_input() {
    let spec = |first: &str, absence: &Value| {
        let script = format!(
            "stty -icanon -echo; echo Ready; press() {{ dd bs=1 count=1 >/dev/null 2>&1; }}; \
            press; printf '{first}> one\\n'; press; echo '> two'; press"
        );
        v5(
            sh(&script),
            json!([{"expect": "Ready"}, {"key": "j", "until": "> two"}, absence]),
        )
    };
    for (wrong, absence) in [
        ("\\a", json!({"expect": {"bell": 0}})),
        ("\\033[2J", never_written("\u{1b}[2J")),
    ] {
        passes(spec("", &absence));
        fails(spec(wrong, &absence), 3, "assertion_timeout");
    }
}

#[test]
fn a_half_drawn_row_is_not_exact() {
    let spec = |rest: &str| {
        let command = target(&[
            "print:Total: 1",
            "sleep:30",
            &format!("print:{rest}\n"),
            "line",
        ]);
        let steps = json!([{"expect": {"lines": ["Total: 1"], "exact": true}}]);
        with(v5(command, steps), json!({"settle_ms": 500}))
    };
    passes(spec(""));
    fails(spec("0"), 1, "assertion_timeout");
}

#[test]
fn a_count_of_what_could_not_have_been_seen_gets_a_warning() {
    let login = |modes: &str, typed: &Value, last: Value| {
        let script = format!(
            "stty {modes}; printf 'Password: '; read x; printf '\\033[2JWelcome\\n'; read x"
        );
        v5(
            sh(&script),
            json!([{"expect": "Password: "}, {"text": typed}, {"key": "Enter"}, {"expect": "Welcome"}, last]),
        )
    };
    let (typed, secret) = (json!("hunter2"), json!({"env": "PASSWORD"}));
    warns(
        login("echo", &typed, never_written("hunter2")),
        "shown as it was typed",
    );
    passes(login("-echo", &typed, never_written("hunter2")));

    warns(login("-echo", &typed, never_written("Error\n")), "line end");
    passes(login("-echo", &typed, never_written("Error\r\n")));
    passes(login("-echo -opost", &typed, never_written("Error\n")));

    warns(
        login("-echo", &secret, never_written("<SECRET>")),
        "a label",
    );
    warns(
        login(
            "-echo",
            &typed,
            json!({"expect": {"text": "<WORKSPACE>/a", "count": 0}}),
        ),
        "a label",
    );
    passes(login("-echo", &typed, never_written("<SECRET>")));
}

#[test]
fn an_effect_in_one_terminal_does_not_excuse_another_that_has_ended() {
    let spec = |listener: &str, last: &[Value]| {
        let mut steps = vec![
            json!({"expect": "Ready"}),
            json!({"open": {"name": "b", "command": sh(listener)}}),
            json!({"expect": "Listening", "on": "b"}),
            json!({"key": "Enter"}),
            json!({"expect": "Sent"}),
            json!({"expect": {"text": "secret", "count": 0}, "on": "b"}),
        ];
        steps.extend_from_slice(last);
        v5(sh("echo Ready; read x; echo Sent; read x"), steps.into())
    };
    passes(spec("echo Listening; read x", &[]));
    warns(spec("echo Listening", &[]), "a target that has ended");
    passes(spec("echo Listening", &[json!({"exit": 0, "on": "b"})]));
}
