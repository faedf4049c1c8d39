//! Wrong programs that must not pass silently, each beside a right one that must.

use serde_json::{Value, json};

use crate::support::*;

/// `key` waits for one key in raw mode.
fn running(version: u8, script: &str, steps: &Value) -> Value {
    let script = format!(
        "key() {{ stty raw -echo opost; dd bs=1 count=1 2>/dev/null; }} >/dev/null; {script}; sleep 99"
    );
    with(
        spec(version, sh(&script), steps.clone()),
        json!({"workspace": {}}),
    )
}

#[track_caller]
fn is_honest(script: &str, steps: &Value) {
    for version in [4, 5] {
        Project::new()
            .test_with("--deny-warnings", running(version, script, steps))
            .passes();
    }
}

#[track_caller]
fn warns(version: u8, script: &str, steps: &Value, step: u64, problem: &str) {
    let project = Project::new();
    project
        .test(impatient(running(version, script, steps)))
        .passes()
        .says(&format!("step {step}: "))
        .says(problem);
    project
        .test_file("--deny-warnings")
        .fails_at(step, "invalid_spec");
}

#[track_caller]
fn is_caught(script: &str, steps: &Value, step: u64) {
    for version in [4, 5] {
        Project::new()
            .test(impatient(running(version, script, steps)))
            .fails_at(step, "assertion_timeout");
    }
}

#[test]
fn a_watcher_that_answers_only_the_first_change() {
    let watching = |files: &str| {
        format!(
            "echo up; for file in {files}; do until [ -e $file ]; do sleep .02; done; echo Rebuilt; done"
        )
    };
    let checking = |file| json!({"run": {"command": ["touch", file], "stdout": {"text": ""}}});
    let changes: [fn(&str) -> Value; 3] = [
        |file| json!({"write": {"path": file, "text": ""}}),
        |file| json!({"run": ["touch", file]}),
        |file| json!({"run": {"command": ["touch", file], "stdout": {"text": ""}}}),
    ];
    for change in changes {
        let twice = |matcher: Value| json!([{"expect": "up"}, change("a"), {"expect": matcher}, change("b"), {"expect": matcher}]);
        for matcher in [
            json!({"text": "Rebuilt", "new": true}),
            json!({"output": "Rebuilt"}),
        ] {
            is_caught(&watching("a"), &twice(matcher.clone()), 5);
            is_honest(&watching("a b"), &twice(matcher));
        }
        warns(
            4,
            &watching("a"),
            &twice(json!("Rebuilt")),
            5,
            "already true",
        );
    }
    let beside_a_check = json!([{"key": "Enter"}, {"expect": "two"}, checking("a"), {"expect": {"text": "one", "new": true}}]);
    is_honest("read x; echo one; echo two", &beside_a_check);
}

#[test]
fn typed_text_that_is_drawn_late_is_no_answer() {
    let steps = json!([{"expect": "todo>"}, {"text": "add milk\n"}, {"expect": {"text": "milk", "new": true}}]);
    let on_a_timer =
        "stty -echo -icanon; printf 'todo> '; sleep .05; dd bs=1 count=8 2>/dev/null; read x";
    for version in [4, 5] {
        Project::new()
            .test(impatient(running(version, on_a_timer, &steps)))
            .fails_at(3, "assertion_timeout");
    }
    is_honest(&format!(r"{on_a_timer}; printf '\r\033[K\nmilk'"), &steps);
}

#[test]
fn old_text_that_a_repaint_has_moved_is_not_new() {
    let steps =
        json!([{"expect": "Saved"}, {"key": "s"}, {"expect": {"text": "Saved", "new": true}}]);
    for repaint in [r"Error: disk full\nSaved", "Error: disk full - Saved"] {
        is_caught(
            &format!(r"echo Saved; key; printf '\033[H\033[2J{repaint}'"),
            &steps,
            3,
        );
    }
    is_honest(
        r"echo Saved 1; key; printf '\033[H\033[2J\nSaved 2'",
        &steps,
    );
    let cleared =
        json!([{"expect": "$ "}, {"text": "clear\n"}, {"expect": {"text": "$ ", "new": true}}]);
    is_honest(
        r"printf 'hello\n$ '; read x; printf '\033[H\033[2J$ '",
        &cleared,
    );
}

#[test]
fn a_box_that_cannot_be_found_is_not_an_empty_box() {
    let files = r"printf '┌─Files──────┐\n│junk.txt    │\n│            │\n└────────────┘'; key";
    let junk = json!({"text": "junk.txt", "region": {"box": "Files"}});
    let steps = json!([{"expect": junk}, {"key": "d"}, {"expect_not": junk}]);
    let over_a_side = format!(r"{files}; printf '\033[3;11HDiscard?'");
    let over_all = format!(r"{files}; printf '\033[H┌─Menu───────┐\n│Discard     │'");
    for covering in [
        &over_a_side,
        &over_all,
        &format!(r"{files}; printf '\033[H\033[2JHelp text'"),
    ] {
        is_caught(covering, &steps, 3);
    }
    is_honest(&format!(r"{files}; printf '\033[2;2H        '"), &steps);
    let again = json!([{"expect": junk}, {"key": "d"}, {"expect": "Discard"}, {"expect": junk}]);
    Project::new()
        .test(impatient(running(4, &over_a_side, &again)))
        .says("was not whole")
        .never_says("no box had");
}

#[test]
fn in_version_4_a_dialog_that_closes_takes_its_text_along() {
    let script = r"printf 'a long list'; key; printf '\r┌─Ask──┐\n│Sure? │\n└──────┘'; key; printf '\033[H\033[2Ja long list'";
    let sure = json!({"text": "Sure?", "region": {"box": "Ask"}});
    let steps = json!([{"expect": "list"}, {"key": "d"}, {"expect": sure}, {"key": "n"}, {"expect_not": sure}]);
    Project::new()
        .test_with("--deny-warnings", running(4, script, &steps))
        .passes();
}

#[test]
fn a_file_check_that_held_before_the_input() {
    let asking = "touch f; echo Delete?; key";
    let exists = json!({"state": {"path": "f", "exists": true}});
    let steps =
        json!([{"expect": "Delete?"}, {"key": "n"}, exists, {"expect": "Delete?"}, {"exit": 0}]);
    let deleting = format!("{asking}; sleep .5; rm f; exit");
    warns(4, &deleting, &steps, 3, "already true");
    Project::new()
        .test(running(4, &deleting, &steps))
        .says("step 4: ");
    is_honest(
        &format!("{asking}; echo Kept"),
        &json!([{"expect": "Delete?"}, {"key": "n"}, {"expect": "Kept"}, exists]),
    );
}

#[test]
fn what_can_be_seen_without_a_run_is_an_error_in_version_5() {
    let nothing_seen =
        json!([{"key": "Enter"}, {"expect": {"text": "Error", "count": 0, "still": true}}]);
    let with_a_tab = json!([{"expect": "up"}, {"state": {"path": "out\tmp.txt", "absent": true}}]);
    for (steps, problem) in [
        (nothing_seen, "before the target has drawn"),
        (with_a_tab, "control character"),
    ] {
        warns(4, "echo up", &steps, 2, problem);
        Project::new()
            .test(running(5, "echo up", &steps))
            .fails("invalid_spec")
            .says(problem);
    }
}

#[test]
fn the_terminals_own_echo_is_no_answer() {
    let after = |input: Value, matcher: Value| json!([input, {"expect": matcher}]);
    for version in [4, 5] {
        warns(
            version,
            ":",
            &after(
                json!({"text": "hello\n"}),
                json!({"text": "hello", "count": 1}),
            ),
            2,
            "already true",
        );
    }
    for matcher in [
        json!({"text": "hello", "new": true}),
        json!({"output": "hello"}),
    ] {
        warns(
            5,
            ":",
            &after(json!({"paste": "hello"}), matcher.clone()),
            2,
            "own echo",
        );
        is_caught(":", &after(json!({"paste": "hello\n"}), matcher.clone()), 2);
        is_honest(
            "read x; echo $x to you",
            &after(json!({"paste": "hello\n"}), matcher),
        );
    }
}

#[test]
fn a_program_that_quits_on_any_key() {
    let still =
        json!([{"expect": "Dialog"}, {"key": "x"}, {"expect": {"text": "Dialog", "still": true}}]);
    warns(
        4,
        "echo Dialog; key; exit",
        &still,
        3,
        "no step says that it should",
    );
    let closing = r"printf '\033[?1049hDialog'; key; printf '\033[?1049l'; exit";
    warns(
        4,
        closing,
        &json!([{"expect": "Dialog"}, {"key": "Escape"}, {"expect_not": "Dialog"}]),
        3,
        "no step says",
    );
    is_honest(
        closing,
        &json!([{"expect": "Dialog"}, {"key": "Escape"}, {"expect_not": "Dialog"}, {"exit": 0}]),
    );
    is_honest(
        "echo Dialog; key; echo Bye; exit",
        &json!([{"expect": "Dialog"}, {"key": "q"}, {"expect": "Bye"}]),
    );
}

#[test]
fn a_variable_that_nothing_uses() {
    let using = |name: &str| json!([{"use": "total", "with": {name: "7"}}]);
    let shared =
        json!({"define": {"total": [{"expect": "Total: ${total}"}]}, "vars": {"total": "4"}});
    let with_spare = with(
        shared.clone(),
        json!({"vars": {"total": "4", "spare": "1"}}),
    );
    for (steps, fields, unused) in [
        (using("totl"), &shared, "${totl}"),
        (json!([{"use": "total"}]), &with_spare, "${spare}"),
    ] {
        let (project, problem) = (Project::new(), format!("nothing uses {unused}"));
        project
            .test(with(running(4, "echo Total: 4", &steps), fields.clone()))
            .passes()
            .says(&problem);
        project.test_file("--deny-warnings").fails("invalid_spec");
        project
            .run("check --deny-warnings spec.json")
            .exits(1)
            .says(&problem);
        project
            .test(with(running(5, "echo Total: 4", &steps), fields.clone()))
            .fails("invalid_spec")
            .says(&problem);
    }
    let project = Project::new();
    project.write(
        "base.json",
        with(with_spare, json!({"version": 4})).to_string(),
    );
    let extending = with(
        running(5, "echo Total: 7", &using("total")),
        json!({"extends": "base.json"}),
    );
    project.test_with("--deny-warnings", extending).passes();
}

#[test]
fn a_service_that_crashes_just_after_its_last_reply() {
    let service =
        sh("echo up; until [ -e asked ]; do sleep .01; done; : >answered; sleep .03; exit 3");
    let client = "touch asked; until [ -e answered ]; do :; done; exit";
    let setup = json!({"setup": [{"service": {"command": service, "ready": {"output": "up"}}}]});
    let spec = with(running(4, client, &json!([{"exit": 0}])), setup);
    Project::new()
        .test_with("--repeat 20 --jobs 2", spec)
        .fails("service_failure")
        .says("20 of 20 runs failed");
}

#[test]
fn expect_not_may_wait_for_what_was_just_expected_to_go() {
    let steps = json!([{"expect": "Loading"}, {"expect_not": "Loading"}]);
    is_honest(r"printf Loading; sleep .3; printf '\r\033[KReady'", &steps);
    Project::new()
        .test(impatient(running(4, "printf Loading", &steps)))
        .fails_at(2, "assertion_timeout");
}

#[test]
fn until_arrives_beside_whatever_moves_by_itself() {
    let beside = |moving: &str, key_time: &str| {
        let draw = r"printf '\033[1;1Hrow %s' $row";
        let moves = format!(
            "while [ $(dd bs=1 count=1 2>/dev/null) = j ]; do sleep {key_time}; row=$((row+1)); {draw}; done"
        );
        format!("stty raw -echo; row=0; {draw}; ({moving}) & {moves}; printf ' stopped at %s' $row")
    };
    let each = |texts: &str, pause: &str| {
        format!(
            r"while :; do for text in {texts}; do printf '\0337\033[3;1H%s\0338' $text; sleep {pause}; done; done"
        )
    };
    // `y` is answered after all earlier keys, with the row that they have led to.
    let steps = json!([{"key": "j", "until": "row 2"}, {"key": "y"}, {"expect": "stopped at 2"}]);
    for texts in [r"'|' / - '\'", "◐ ◓ ◑ ◒", "$(seq -f 00:%05.2f 0 .07 59)"] {
        Project::new()
            .test(running(4, &beside(&each(texts, ".05"), "0"), &steps))
            .passes();
    }
    Project::new()
        .test(running(
            4,
            &beside(&each("$(seq -f %gs 3 99)", "1"), "1.3"),
            &steps,
        ))
        .passes();
}

#[test]
fn a_line_editor_that_shows_the_submitted_line_and_gives_no_answer() {
    let editor = |answer: &str, before: &str| {
        format!("{before} exec bash -c 'while read -ep \"ready> \" line; do {answer}; done'")
    };
    let (new, typed) = (
        json!({"text": "20", "new": true}),
        json!({"text": "seq 20\n"}),
    );
    for (before, first, input, matcher) in [
        (
            "",
            "ready> ",
            typed.clone(),
            json!({"lines": ["20", "ready>"]}),
        ),
        ("", "ready> ", json!({"paste": "seq 20\n"}), new.clone()),
        (
            "",
            "ready> ",
            json!({"paste": "seq 20\n"}),
            json!({"output": "20"}),
        ),
        ("echo Welcome; sleep 0.4;", "Welcome", typed, new),
    ] {
        let steps = json!([{"expect": first}, input, {"expect": matcher}]);
        let inputrc = "echo 'set enable-bracketed-paste off' >rc; export INPUTRC=rc;";
        is_honest(&editor("$line", &format!("{inputrc} {before}")), &steps);
        warns(
            5,
            &editor(":", &format!("{inputrc} {before}")),
            &steps,
            3,
            "after its prompt",
        );
    }
}

#[test]
fn a_confirmation_that_is_ignored_while_it_covers_the_row() {
    let asking = r"printf 'Files\n a.txt\n b.txt'; key; printf '\033[2;1H┌─Delete?──┐\n│ yes  no  │\n└──────────┘'; key";
    let steps = json!([{"expect": "a.txt"}, {"key": "d"}, {"expect": "Delete?"}, {"key": "y"}, {"expect_not": "a.txt"}]);
    is_honest(
        &format!(r"{asking}; sleep 0.3; printf '\033[2J\033[HFiles\n b.txt'"),
        &steps,
    );
    warns(4, asking, &steps, 5, "drawn over");
}

#[test]
fn until_with_a_goal_that_needs_no_key() {
    let steps = |goal: Value| json!([{"expect": "pear"}, {"key": "Enter", "until": goal}]);
    is_honest(r"printf '> apple\n  pear'", &steps(json!("> apple")));
    warns(
        5,
        r"printf '> apple\n  pear'",
        &steps(json!("pear")),
        2,
        "pressed no key",
    );
    warns(
        5,
        "echo pear",
        &steps(json!({"cursor": {"row": 4}})),
        2,
        "echo",
    );
}

#[test]
fn a_dialog_that_opens_only_once() {
    let script = r"printf menu; key; printf '\rHelp'; key; printf '\rmenu'";
    let steps = |last: Value| json!([{"expect": "menu"}, {"key": "?"}, {"expect": "Help"}, {"key": "q"}, {"expect_not": "Help"}, {"key": "?"}, {"key": "q"}, last]);
    warns(
        5,
        script,
        &steps(json!({"expect_not": "Help"})),
        8,
        "already gone",
    );
    is_honest(
        script,
        &steps(json!({"expect": {"text": "Help", "count": 0}})),
    );
}

#[test]
fn a_formatter_that_leaves_the_file_as_the_spec_wrote_it() {
    let steps = |regex: &str| json!([{"expect": "up"}, {"write": {"path": "a", "text": "x=1"}}, {"state": {"path": "a", "regex": regex}}]);
    warns(4, "echo up", &steps("x ?= ?1"), 3, "the spec itself");
    is_honest(
        "echo up; until [ -s a ]; do sleep 0.01; done; echo 'x = 1' >a",
        &steps("x = 1"),
    );
}

#[test]
fn a_prompt_that_ends_without_its_greeting() {
    let steps = json!([{"expect": "Name: "}, {"text": "Ada\n"}, {"exit": 0}, {"expect": "Ada"}]);
    is_honest("printf 'Name: '; read name; echo Hi $name; exit", &steps);
    warns(4, "printf 'Name: '; read name; exit", &steps, 4, "echo");
}

#[test]
fn an_old_answer_that_moves_while_its_age_changes() {
    let steps =
        json!([{"expect": "pong"}, {"key": "p"}, {"expect": {"text": "pong", "new": true}}]);
    let redrawing = |screen: &str| {
        format!(r"stty -echo; printf 'pong 1s ago'; key; printf '\033[2J\033[H{screen}'")
    };
    is_honest(&redrawing(r"pong 0s ago\npong 2s ago"), &steps);
    Project::new()
        .test(impatient(running(
            5,
            &redrawing(r"ping\npong 2s ago"),
            &steps,
        )))
        .fails_at(3, "assertion_timeout");
}

#[test]
fn still_waits_out_a_repaint_but_not_other_text() {
    let steps = json!([{"expect": "Total 3"}, {"key": "x"}, {"expect": {"text": "Total 3", "still": true}}]);
    let repainting = |meanwhile: &str, after: &str| {
        let script = format!(
            r"stty -echo; printf 'Total 3'; key; printf '\033[2J\033[H{meanwhile}'; sleep 0.05; printf '\r{after}'"
        );
        Project::new().test(with(
            running(5, &script, &steps),
            json!({"settle_ms": SHORT_MS}),
        ))
    };
    repainting("", "Total 3").passes();
    repainting("", "").fails_at(3, "assertion_timeout");
    repainting("Total 0", "Total 3").fails_at(3, "assertion_timeout");
}

#[test]
fn text_that_has_moved_sideways_is_not_new() {
    let steps =
        json!([{"expect": "Saved"}, {"key": "s"}, {"expect": {"text": "Saved", "new": true}}]);
    for (before, after) in [
        ("10s Saved", "9s Saved"),
        ("| ... Saved |", "| . Saved   |"),
        ("Saved 10s", " Saved 9s"),
    ] {
        is_caught(
            &format!(r"printf '{before}'; key; printf '\r\033[K{after}'"),
            &steps,
            3,
        );
    }
    is_honest(r"printf 'Saved'; key; printf ', Saved'", &steps);
    let ticked = json!([{"expect": "[x]"}, {"key": "s"}, {"expect": {"text": "[x]", "new": true}}]);
    is_honest(
        r"printf '[x] a [ ] b'; key; printf '\r[ ] a [x] b'",
        &ticked,
    );
}

#[test]
fn files_that_the_spec_has_made_itself_prove_nothing() {
    let created = json!({"state": {"changes": {"created": ["a"]}}});
    warns(
        5,
        "echo up",
        &json!([{"expect": "up"}, {"write": {"path": "a", "text": ""}}, created]),
        3,
        "spec itself",
    );
    let redirected = with(
        spec(5, sh("true"), json!([{"exit": 0}, created])),
        json!({"workspace": {}, "stdout": {"file": "a"}}),
    );
    Project::new()
        .test_with("--deny-warnings", redirected)
        .fails_at(2, "invalid_spec")
        .says("spec itself");
}

#[test]
fn a_command_that_does_nothing_is_not_proved_by_an_old_file() {
    let has = |path| json!({"state": {"path": path, "exists": true}});
    let then = |command: Value, path| json!([{"expect": "up"}, {"run": ["touch", "a"]}, has("a"), {"run": command}, has(path)]);
    warns(5, "echo up", &then(json!(["true"]), "a"), 5, "already true");
    is_honest("echo up", &then(json!(["touch", "b"]), "b"));
}

#[test]
fn an_erased_row_no_longer_continues_the_one_above() {
    is_honest(
        r"printf 'out%80s\r\033[Kprompt>' ''",
        &json!([{"expect": {"regex": "^prompt>"}}]),
    );
    // This is how zsh wraps a line that is being typed.
    is_honest(
        r"printf '%080d \r\033[Kabc' 7",
        &json!([{"expect": "7abc"}]),
    );
}

#[test]
fn hints_agree_with_what_they_offer() {
    let lines = json!({"lines": ["b", "c"], "region": {"rows": [1, 2]}});
    let steps = json!([{"expect": "c"}, {"resize": {"width": 80, "height": 2}}, {"expect": lines}]);
    let tall = with(
        running(5, r"printf 'a\nb\nc'", &steps),
        json!({"height": 3}),
    );
    Project::new()
        .test(tall)
        .passes()
        .says("the resize itself")
        .never_says("\"still\"");
    let erased = running(
        5,
        r"printf 'Saving\r\033[KDone'",
        &json!([{"expect": "Saving"}]),
    );
    Project::new()
        .test(impatient(erased))
        .exits(1)
        .says("{\"output\"");
}
