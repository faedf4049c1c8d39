//! What a terminal can do to a program.

use serde_json::{Value, json};

use crate::support::*;

/// It turns on `modes`, and then shows each byte that it reads.
fn showing(modes: &str) -> Value {
    sh(&format!(
        "stty raw -echo; printf '{modes}up\\r\\n'; exec cat -v"
    ))
}

fn sending(modes: &str, step: &Value, shown: &str) -> Value {
    v5(
        showing(modes),
        json!([{"expect": "up"}, step, {"expect": {"lines": [shown], "exact": true}}]),
    )
}

#[test]
fn inputs_arrive_as_the_programs_modes_say() {
    let sgr = "\\033[?1003h\\033[?1006h";
    let held = json!({"key": "ArrowDown", "times": 3, "hold": true});
    let mouse = |action: &str, more: Value| json!({"mouse": with(json!({"action": action, "row": 2, "col": 3}), more)});
    for (modes, step, shown) in [
        ("", json!({"bytes": "\u{1b}[200~a"}), "^[[200~a"),
        ("", json!({"bytes": {"hex": "ff00"}}), "M-^?^@"),
        ("\\033[?1004h", json!({"focus": false}), "^[[O"),
        ("\\033[?1004h", json!({"focus": true}), "^[[I"),
        ("\\033[?2031h", json!({"background": "light"}), "^[[?997;2n"),
        ("\\033[>3u", held.clone(), "^[[B^[[1;1:2B^[[1;1:2B^[[1;1:3B"),
        ("", held, "^[[B^[[B^[[B"),
        (
            "\\033[>1u",
            json!({"key": ["Super+a", "F13"]}),
            "^[[97;9u^[[57376u",
        ),
        (sgr, mouse("move", json!({})), "^[[<35;3;2M"),
        (
            sgr,
            mouse("middle_click", json!({"modifiers": ["Ctrl"]})),
            "^[[<17;3;2M^[[<17;3;2m",
        ),
        (
            sgr,
            mouse("drag", json!({"to": {"row": 2, "col": 5}})),
            "^[[<0;3;2M^[[<32;4;2M^[[<32;5;2M^[[<0;5;2m",
        ),
        (
            "\\033[?1049h\\033[?1007h",
            mouse("scroll_down", json!({})),
            "^[[B",
        ),
    ] {
        passes(sending(modes, &step, shown));
    }
}

#[test]
fn a_program_that_has_not_asked_gets_nothing() {
    fails(
        sending("", &json!({"focus": true}), "^[[I"),
        2,
        "assertion_timeout",
    )
    .says("had not asked for focus events");
    fails(
        sending("", &json!({"background": "light"}), "^[[?997;2n"),
        3,
        "assertion_timeout",
    );
    fails(
        sending(
            "\\033[?1000h",
            &json!({"mouse": {"action": "move", "row": 1, "col": 1}}),
            "x",
        ),
        2,
        "assertion_timeout",
    );
    fails(
        sending(
            "\\033[?1049h",
            &json!({"mouse": {"action": "scroll_up", "row": 1, "col": 1}}),
            "^[[A",
        ),
        2,
        "assertion_timeout",
    );
}

#[test]
fn bytes_come_in_one_read() {
    let program = sh("stty raw -echo; printf up; dd bs=99 count=1 2>/dev/null | wc -c");
    passes(v5(
        program,
        json!([{"expect": "up"}, {"bytes": "a\rb\u{1b}c"}, {"expect": "5"}]),
    ));
}

#[test]
fn a_new_background_is_what_queries_get() {
    let program = sh(
        "stty -icanon -echo; printf up; head -c1 >/dev/null; printf '\\033]11;?\\a\\033[?996n'; exec cat -v",
    );
    passes(v5(
        program,
        json!([{"expect": "up"}, {"background": "light"}, {"key": "a"}, {"expect": "rgb:ffff/ffff/ffff^G^[[?997;2n"}]),
    ));
}

#[test]
fn a_spec_can_answer_queries_itself() {
    let steps = json!([{"expect": {"output": "\u{1b}[6n"}}, {"bytes": "\u{1b}[9;9R"}, {"expect": {"lines": ["^[[9;9R"], "exact": true}}]);
    let asking = v5(showing("\\033[6n"), steps);
    passes(with(asking.clone(), json!({"answer_queries": false})));
    fails(asking, 3, "assertion_timeout");
}

#[test]
fn a_hangup_closes_the_terminal() {
    let closing = |script: &str, then: Value| {
        v5(
            sh(script),
            json!([{"expect": "up"}, {"hangup": true}, then]),
        )
    };
    let saved = json!({"state": {"path": "saved", "exists": true}});
    passes(closing(
        "trap ': >saved; exit' HUP; echo up; sleep 99 & wait",
        saved.clone(),
    ));
    passes(closing(
        "trap '' HUP; echo up; read x || echo x || exit 4",
        json!({"exit": 4}),
    ));
    passes(closing("echo up; exec sleep 99", json!({"exit": 129})));
    fails(
        closing("echo up; exec sleep 99", saved.clone()),
        3,
        "state_assertion_failure",
    );
    fails(
        closing(
            "trap '' HUP; echo up; while :; do sleep 1; done",
            json!({"exit": 0}),
        ),
        3,
        "assertion_timeout",
    );
    let crashing = closing(
        "ulimit -c 0; trap ': >saved; kill -SEGV $$' HUP; echo up; sleep 99 & wait",
        saved,
    );
    Project::new()
        .test(with(crashing, json!({"settle_ms": SHORT_MS})))
        .fails("unexpected_exit")
        .says("SIGSEGV");
}

#[test]
fn a_job_is_suspended_and_resumed() {
    let job = |traps: &str, suspend: Value| {
        let script = format!(
            "on() {{ printf '\\033[?1049hdrawn'; }}; {traps}; on; while :; do read x; done"
        );
        v5(
            sh(&script),
            json!([{"expect": "drawn"}, {"suspend": suspend}, {"resume": true}, {"expect": {"output": "drawn"}}]),
        )
    };
    let (careful, restored) = (
        "trap \"printf '\\033[?1049l'; kill -STOP \\$\\$; on\" TSTP",
        json!({"restored": true}),
    );
    passes(job(careful, restored.clone()));
    passes(job("trap on CONT", true.into()));
    fails(job("trap on CONT", restored), 2, "terminal_not_restored").says("alternate screen");
    fails(job("trap '' TSTP", true.into()), 2, "assertion_timeout").says("had not stopped");
    fails(job(":", true.into()), 4, "assertion_timeout");
}

#[test]
fn a_suspended_job_is_not_left_behind() {
    let project = Project::new();
    let program = sh(&format!(
        "cd {}; trap '' INT HUP; sleep 99 & echo $! >child; echo $$ >job; echo up; wait",
        project.root.display()
    ));
    project
        .test(v5(program, json!([{"expect": "up"}, {"suspend": true}])))
        .passes();
    assert!(!is_alive(&project, "job") && !is_alive(&project, "child"));
}

#[test]
fn restored_checks_all_that_the_next_program_inherits() {
    let leaving = |version, command: &Value| {
        spec(
            version,
            command.clone(),
            json!([{"exit": {"code": 0, "restored": true}}]),
        )
    };
    for (command, problem) in [
        (sh("stty -ixon"), "IXON"),
        (sh("stty intr ^G"), "control character intr"),
        (target(&["nonblocking"]), "O_NONBLOCK"),
        (
            sh("stty -echo; printf '\\033[c'; sleep 0.1; stty echo"),
            "left unread",
        ),
        (sh("printf '\\033]11;#102030\\a'"), "colour"),
        (sh("printf '\\033[?5h'"), "reverse video"),
        (sh("printf '\\033[20h'"), "newline mode"),
        (sh("printf '\\033='"), "keypad"),
        (sh("printf '\\033[?2031h'"), "2031"),
        (
            sh("stty -echo; printf '\\033[?2048h'; sleep 0.1; stty echo"),
            "2048",
        ),
    ] {
        fails(leaving(5, &command), 1, "terminal_not_restored").says(problem);
        fails(leaving(4, &command), 1, "terminal_not_restored");
    }
    passes(leaving(
        5,
        &sh("printf '\\033]10;#102030\\a\\033]10;#ffffff\\a'"),
    ));
    passes(leaving(
        5,
        &sh(
            "old=$(stty -g); stty raw -echo; printf '\\033[5n\\033]11;#102030\\a\\033]111\\a'; head -c4; stty $old",
        ),
    ));
}
