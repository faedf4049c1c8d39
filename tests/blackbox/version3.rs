//! Each form of spec version 3, passing and failing.

use serde_json::{Value, json};

use crate::support::*;

/// Runs `step` on the final screen of a target that printed `text`.
fn on_screen(text: &str, step: Value) -> Run {
    let printing = spec(
        3,
        target(&[&format!("print:{text}")]),
        json!([{"exit": 0}, step]),
    );
    Project::new().test(with(printing, json!({"width": 20, "height": 5})))
}

/// The baseline that `snapshot` makes of a target that ran these instructions.
fn baseline(instructions: &[&str], fields: Value, snapshot: Value) -> String {
    let project = Project::new();
    let steps = json!([{"exit": 0}, {"snapshot": with(json!({"name": "a.txt"}), snapshot)}]);
    let sized = with(
        spec(3, target(instructions), steps),
        json!({"width": 20, "height": 5}),
    );
    project.test_with("--update", with(sized, fields)).passes();
    project.test_file("").passes();
    project.read("snapshots/a.txt")
}

#[test]
fn matchers_hold_only_where_they_should() {
    let screen =
        "\x1b]0;my title\x07one \x1b[1;31mFAIL now\x1b[m\n\x1b[48;5;200mtwo\x1b[m FAIL\n$ ";
    let red = json!({"fg": "red", "bold": true});
    for (holding, failing) in [
        (json!({"regex": "^two F.+L$"}), json!({"regex": "^FAIL"})),
        (
            json!({"text": "FAIL now", "style": red}),
            json!({"text": "one FAIL", "style": red}),
        ),
        (
            json!({"text": "two", "style": {"bg": 200, "bold": false}}),
            json!({"text": "two", "style": {"bg": "default"}}),
        ),
        (
            json!({"text": "two", "region": {"rows": [2, -1]}}),
            json!({"text": "one", "region": {"rows": [2, -1]}}),
        ),
        (
            json!({"text": "FAIL", "region": {"cols": [5, 8]}}),
            json!({"text": "FAIL", "region": {"cols": [6, -1]}}),
        ),
        (
            json!({"text": "$ ", "region": {"rows": "cursor"}}),
            json!({"text": "two", "region": {"rows": "cursor"}}),
        ),
        (
            json!({"text": "FAIL", "count": 2}),
            json!({"text": "FAIL", "count": 1}),
        ),
        (
            json!({"text": "FAIL", "style": red, "count": 1}),
            json!({"regex": "FAIL", "count": 0}),
        ),
        (
            json!({"cursor": {"row": 3, "col": 3, "visible": true}}),
            json!({"cursor": {"row": -1}}),
        ),
        (json!({"title": "my title"}), json!({"title": "other"})),
    ] {
        on_screen(screen, json!({"expect": holding})).passes();
        on_screen(screen, json!({"expect": failing})).fails_at(2, "unexpected_exit");
    }
}

#[test]
fn a_matcher_that_cannot_match_what_was_printed_says_why() {
    on_screen("a\tb", json!({"expect": "a\tb"}))
        .fails("unexpected_exit")
        .says("a tab shows as spaces");
    on_screen("Name: ", json!({"expect": {"regex": "Name: $"}}))
        .fails("unexpected_exit")
        .says("sees no blanks");
}

#[test]
fn a_count_waits_for_a_settled_screen() {
    let late = spec(
        3,
        target(&["print:ok\n", "sleep:50", "print:ERROR"]),
        json!([{"expect": "ok"}, {"expect": {"text": "ERROR", "count": 0}}]),
    );
    Project::new()
        .test(with(late, json!({"settle_ms": 10_000})))
        .fails_at(2, "unexpected_exit")
        .says("there 1 time");
}

#[test]
fn expect_not_is_not_fooled_by_the_blank_moment_of_a_redraw() {
    let redrawn = |text: &str| {
        let program = target(&[
            "print:Error",
            "line",
            "print:\x1b[2J",
            "sleep:50",
            &format!("print:{text}"),
        ]);
        let steps = json!([{"expect": "Error"}, {"key": "Enter"}, {"expect_not": "Error"}]);
        Project::new().test(with(spec(3, program, steps), json!({"settle_ms": 10_000})))
    };
    redrawn("Error")
        .fails_at(3, "unexpected_exit")
        .says("still there");
    redrawn("Fine").passes();
}

#[test]
fn expect_not_takes_matchers_and_steps_take_a_name_and_a_deadline() {
    let highlighted = json!({"text": "item 0", "style": {"inverse": true}});
    let after = |key| {
        let gone =
            json!({"expect_not": highlighted, "name": "the bar moves", "timeout_ms": SHORT_MS});
        Project::new().test(spec(
            3,
            target(&["menu"]),
            json!([{"expect": highlighted}, {"key": key}, gone]),
        ))
    };
    after("j").passes();
    after("x")
        .fails_at(3, "assertion_timeout")
        .says("the bar moves")
        .says("after 1500 ms");
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn scrollback_is_searched_and_kept_only_on_request() {
    let lines = "1st\n2nd\n3rd\n4th\n5th\n6th\n7th";
    on_screen(
        lines,
        json!({"expect": {"text": "1st", "scrollback": true}}),
    )
    .passes();
    on_screen(lines, json!({"expect": "1st"})).fails("unexpected_exit");
    assert_eq!(
        baseline(
            &[&format!("print:{lines}")],
            json!({}),
            json!({"scrollback": true})
        ),
        format!("{lines}\n")
    );
}

#[test]
fn a_snapshot_can_take_a_region_and_styles() {
    let region = json!({"region": {"rows": [2, 3], "cols": [3, -1]}});
    assert_eq!(baseline(&["lines:4"], json!({}), region), "ne 2\nne 3\n");
    let styled = baseline(
        &["print:a \x1b[1;31mb c\x1b[m\n\x1b[7m語 \x1b[m"],
        json!({}),
        json!({"styles": true}),
    );
    assert_eq!(
        styled,
        "a b c\n語\n--- styles ---\n1:3-5 fg=red bold \"b c\"\n2:1-3 inverse \"語\"\n"
    );

    let project = Project::new();
    let recoloured = with(
        snapshotting("a \x1b[1;32mb c", "a"),
        json!({"version": 3, "steps": [{"exit": 0}, {"snapshot": {"name": "a", "styles": true}}]}),
    );
    project
        .write("snapshots/a", styled)
        .test(recoloured)
        .fails("snapshot_mismatch")
        .says("+1:3-5 fg=green bold");
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn masks_hide_cells_or_replace_text_across_wraps() {
    let masked = |text: &str, masks| {
        baseline(
            &[&format!("print:{text}")],
            json!({"masks": masks}),
            json!({}),
        )
    };
    assert_eq!(
        masked("at 12:30 語!", json!([{"regex": "\\d+|語"}])),
        "at ░░:░░ ░░!\n"
    );
    assert_eq!(
        masked(
            "abc\nd",
            json!([{"region": {"rows": [1, 2], "cols": [2, 3]}}])
        ),
        "a░░\nd░░\n"
    );
    let full = "1".repeat(20);
    assert_eq!(
        masked(&format!("{full} \nb"), json!([{"regex": "b"}])),
        format!("{full}\n\n░\n")
    );
    assert_eq!(
        masked(
            &format!("{full}b"),
            json!([{"regex": "1+", "region": {"rows": [1, 1]}, "replace": "N"}])
        ),
        "N\nb\n"
    );
    assert_eq!(
        masked(
            "ab",
            json!([{"regex": "a", "replace": "long"}, {"region": {"cols": [1, 1], "rows": [1, 1]}}])
        ),
        "░b\n"
    );
    let long = format!("took {} ms\nnext", "9".repeat(30));
    assert_eq!(
        masked(&long, json!([{"regex": "\\d+", "replace": "<N>"}])),
        "took <N> ms\nnext\n"
    );
    assert_eq!(
        baseline(
            &["cwd", "env:HOME"],
            json!({"workspace": {"home": "temporary"}, "height": 40}),
            json!({})
        ),
        "cwd=<WORKSPACE>\nHOME=<HOME>\n"
    );
}

#[test]
fn a_masked_or_excluded_clock_lets_the_screen_settle_and_the_rest_still_counts() {
    let project = Project::new();
    let ticking = |label: &str, snapshot: Value, masks: Value| {
        let steps = json!([{"expect": "tick"}, {"snapshot": snapshot}]);
        impatient(with(
            spec(3, target(&[&format!("print:{label}"), "tick:2"]), steps),
            json!({"masks": masks}),
        ))
    };
    project
        .write("snapshots/a", "up\ntick ░░░░░\n")
        .write("snapshots/b", "up\n");
    project
        .test(ticking("up", json!("a"), json!([{"regex": "\\d"}])))
        .passes();
    project
        .test(ticking("down", json!("a"), json!([{"regex": "\\d"}])))
        .fails("snapshot_mismatch");
    project
        .test(ticking(
            "up",
            json!({"name": "b", "region": {"rows": [1, 1]}}),
            json!([]),
        ))
        .passes();
}

#[test]
fn variables_expand_and_the_locale_is_fixed_unless_chosen() {
    let project = Project::new()
        .with_env("LC_ALL", "C")
        .with_env("TZ", "Asia/Tokyo");
    let instructions = [
        "cat:${spec_dir}/note",
        "print: $${spec_dir} ${other}\n",
        "env:W",
        "env:TZ",
        "env:LANG",
        "env:LC_ALL",
    ];
    let steps = json!([
        {"exit": 0}, {"expect": "found ${spec_dir} ${other}"}, {"expect": {"regex": "^W=.+fixture$"}}, {"expect": "TZ=UTC"},
        {"expect": ".UTF-8\nLC_ALL=<unset>"},
    ]);
    let spec = with(
        spec(3, target(&instructions), steps),
        json!({"workspace": {}, "env": {"W": "${workspace}"}}),
    );
    project.write("note", "found").test(spec.clone()).passes();
    project
        .test(with(spec, json!({"inherit_env": ["TZ"]})))
        .fails_at(4, "unexpected_exit")
        .says("TZ=Asia/Tokyo");
    project
        .test(with(
            failing("${spec_dir}"),
            json!({"steps": [{"expect": "${spec_dir}"}, {"exit": 3}]}),
        ))
        .passes();
}

#[test]
fn other_systems_are_skipped_and_have_their_own_baselines() {
    let project = Project::new();
    let here = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        std::env::consts::OS
    };
    let elsewhere = if here == "linux" { "darwin" } else { "linux" };
    let run = project.test_with(
        "--junit j.xml",
        with(tripwire(), json!({"version": 3, "os": [elsewhere]})),
    );
    assert!(
        run.exits(0)
            .stdout
            .ends_with("Suite: total=1 passed=0 failed=0 cancelled=0 not-run=0 skipped=1\n")
    );
    assert!(!project.has("launched") && project.read("j.xml").contains("<skipped"));

    project
        .write("snapshots/a", "shared\n")
        .write(&format!("snapshots/{here}/a"), "own\n");
    project
        .test(with(
            snapshotting("own", "a"),
            json!({"version": 3, "os": [here]}),
        ))
        .passes()
        .never_says("skipped");
    project
        .test(snapshotting("own", "a"))
        .fails("snapshot_mismatch");
    project
        .test_with(
            "--update",
            with(snapshotting("new", "a"), json!({"version": 3})),
        )
        .passes();
    assert_eq!(
        [
            project.read("snapshots/a"),
            project.read(&format!("snapshots/{here}/a"))
        ],
        ["shared\n", "new\n"]
    );
}

#[cfg(unix)] // Signals.
#[test]
fn a_signal_reaches_the_target() {
    let signalled = |code| {
        spec(
            3,
            target(&["print:UP", "line"]),
            json!([{"expect": "UP"}, {"signal": "TERM"}, {"exit": code}]),
        )
    };
    Project::new().test(signalled(143)).passes();
    Project::new()
        .test(signalled(0))
        .fails_at(3, "unexpected_exit");
}

#[test]
fn a_secret_is_typed_and_then_appears_nowhere() {
    let project = Project::new()
        .with_env("PASSWORD", "correct-horse-battery")
        .with_env("EMPTY", "");
    let typing = |name: &str, last: Value| {
        let steps = json!([{"expect": "Password: "}, {"text": {"env": name}}, {"key": "Enter"}, {"exit": 0}, {"snapshot": "a"}, last]);
        let instructions = [
            "print:Password: ",
            "line",
            "print:got {line}!",
            "write:out={line}",
        ];
        with(
            spec(3, target(&instructions), steps),
            json!({"width": 20, "workspace": {}}),
        )
    };
    project
        .test_with(
            "--update",
            typing(
                "PASSWORD",
                json!({"state": {"path": "out", "snapshot": "b"}}),
            ),
        )
        .passes();
    assert_eq!(
        [project.read("snapshots/a"), project.read("snapshots/b")],
        ["Password: <SECRET>\ngot <SECRET>!\n", "<SECRET>"]
    );
    let run = project.test_with(
        "--trace --html page.html",
        typing("PASSWORD", json!({"state": {"path": "out", "text": "x"}})),
    );
    run.fails("state_assertion_failure")
        .says("+<SECRET>")
        .never_says("horse")
        .never_says("battery");
    assert!(
        ["page.html", "spec.json.actual.txt", "spec.json.diff.txt"]
            .iter()
            .all(|file| !project.read(file).contains("battery"))
    );
    assert!(!project.has("spec.json.cast"));
    for name in ["EMPTY", "UNSET"] {
        let run = project
            .test(typing(name, json!({"exit": 0})))
            .fails("launch_failure")
            .says(name);
        assert_eq!(run.result["cleanup"]["attempted"], false);
    }
}

#[cfg(unix)] // ConPTY wraps and scrolls the text itself.
#[test]
fn a_secret_stays_hidden_when_it_is_cut_scrolled_or_wrapped_by_the_target() {
    for printed in [
        "│correct-ho│\n│rse-battery│",
        "x correct-horse-ba",
        "correct-horse-battery\n\n\n\n.",
        "[t-horse-batt]\n<OK>",
        "a correct-hor>\n.",
    ] {
        let project = Project::new().with_env("PASSWORD", "correct-horse-battery");
        let steps = json!([{"expect": "R"}, {"text": {"env": "PASSWORD"}}, {"exit": 1}]);
        let echoing = spec(
            3,
            target(&[
                "raw",
                "print:R\r",
                "key",
                "cooked",
                &format!("print:{printed}"),
            ]),
            steps,
        );
        let run = project
            .test(with(echoing, json!({"width": 14, "height": 5})))
            .fails_at(3, "unexpected_exit");
        run.says("<SECRET>")
            .never_says("correct")
            .never_says("attery")
            .never_says("horse");
    }
}

#[test]
fn state_checks_files_in_the_workspace() {
    let project = Project::new();
    let checking = |flags, state: Value| {
        let writing = spec(
            3,
            target(&["mkdir:d/e", "write:d/out=a 1\r\nb\r\n"]),
            json!([{"exit": 0}, {"state": state}]),
        );
        project.test_with(flags, with(writing, json!({"workspace": {}})))
    };
    for (check, holding, failing) in [
        ("text", "a 1\nb\n", "a 1\n"),
        ("contains", "1\r\nb", "c"),
        ("regex", "^a \\d$", "^1"),
    ] {
        checking("", json!({"path": "d/out", check: holding})).passes();
        checking("", json!({"path": "d/out", check: failing}))
            .fails_at(2, "state_assertion_failure")
            .says("│ +b");
    }
    checking("", json!({"path": "d/none", "absent": true})).passes();
    checking("", json!({"path": "d/out", "absent": true}))
        .fails("state_assertion_failure")
        .says("exists");
    checking("", json!({"path": "d/none", "text": ""}))
        .fails("state_assertion_failure")
        .says("does not exist");
    checking("", json!({"path": "../home", "absent": true})).fails("invalid_spec");
    checking("--update", json!({"path": ".", "snapshot": "tree"})).passes();
    assert_eq!(project.read("snapshots/tree"), "d/\nd/e/\nd/out\n");
    checking("", json!({"path": "d", "snapshot": "tree"}))
        .fails("state_assertion_failure")
        .says("--- expected: tree");
}

#[cfg(unix)] // Symbolic links.
#[test]
fn state_waits_for_a_file_and_follows_no_link() {
    let project = Project::new();
    let checking = |script, first: Value, state: Value| {
        project.test(with(
            spec(3, sh(script), json!([first, {"state": state}])),
            json!({"workspace": {}}),
        ))
    };
    checking(
        "echo UP; sleep .3; echo a >out; read x",
        json!({"expect": "UP"}),
        json!({"path": "out", "text": "a\n"}),
    )
    .passes();
    for state in [
        json!({"path": "up/fixture/f", "text": ""}),
        json!({"path": "l", "text": ""}),
        json!({"path": "gone", "absent": true}),
    ] {
        let linking = "touch f; ln -s f l; ln -s .. up; ln -s none gone";
        checking(linking, json!({"exit": 0}), state)
            .fails("state_assertion_failure")
            .says("link");
    }
}

#[cfg(unix)] // Echo and line mode cannot be read on Windows.
#[test]
fn restored_names_what_the_target_left_behind() {
    let ending = |instructions: &[&str]| {
        Project::new().test(spec(
            3,
            target(instructions),
            json!([{"exit": {"code": 0, "restored": true}}]),
        ))
    };
    let modes = "print:\x1b[?1049;1000;2004h\x1b[?25l";
    ending(&[
        "raw",
        modes,
        "print:\x1b[?1049;1000;2004l\x1b[?25h",
        "cooked",
    ])
    .passes();
    ending(&["raw", modes]).fails("terminal_not_restored").says("echo is off, line mode is off, ").says("the cursor is hidden, the alternate screen is still shown, mouse reporting is on, bracketed paste is on",
    );
}

#[test]
fn a_word_that_a_secret_shares_stays_and_a_folded_secret_in_a_file_goes() {
    let project = Project::new().with_env("PASSWORD", "password-Zq8xT4mN");
    let steps = json!([
        {"expect": "password: "}, {"text": {"env": "PASSWORD"}}, {"key": "Enter"}, {"exit": 0}, {"snapshot": "a"},
        {"state": {"path": "out", "snapshot": "b"}},
    ]);
    let folding = spec(
        3,
        target(&[
            "print:Your password: ",
            "line",
            "write:out=key\r\r\npasswor\nd-Zq8xT\n4mN\n",
        ]),
        steps,
    );
    project
        .test_with("--update", with(folding, json!({"workspace": {}})))
        .passes();
    assert_eq!(
        [project.read("snapshots/a"), project.read("snapshots/b")],
        ["Your password: <SECRET>\n", "key\n<SECRET>\n"]
    );
    project.test_file("").passes();
}

#[test]
fn a_count_in_a_region_waits_for_the_whole_screen() {
    let steps = json!([{"expect": "tick"}, {"expect": {"text": "ERROR", "region": {"rows": [1, 1]}, "count": 0}, "timeout_ms": SHORT_MS}]);
    let drawing = with(
        spec(3, target(&["tick:3"]), steps),
        json!({"settle_ms": 1_000}),
    );
    Project::new()
        .test(drawing)
        .fails_at(2, "assertion_timeout")
        .says("row 3 kept changing");
}

#[test]
fn a_snapshot_that_did_not_wait_does_not_cut_the_last_watch_short() {
    let project = Project::new();
    let instructions = [
        "print:took 0",
        "sleep:1200",
        "print:\rtook 1",
        "sleep:50",
        "exit:3",
    ];
    let crashing = spec(
        3,
        target(&instructions),
        json!([{"expect": "took 1"}, {"snapshot": "a"}]),
    );
    let crashing = with(
        crashing,
        json!({"masks": [{"regex": "\\d"}], "settle_ms": 1_000}),
    );
    project
        .write("snapshots/a", "took ░\n")
        .test(crashing)
        .fails("unexpected_exit");
}
