//! `try`, `audit`, `schema`, and the flags of `test` for the edit-and-run loop.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn try_prints_each_screen_with_rows_cursor_and_styles() {
    let project = Project::new();
    let menu = command_line(&["menu"]);
    let run = project
        .run(&format!(
            "try --styles --keys 'jj<wait:selected 2><Enter>' -- {menu}"
        ))
        .exits(0);
    let run = run
        .says("── at the start (80x24, cursor at row 8 col 11)")
        .says("── after \"jj\"")
        .says("exited with code 0");
    run.says("  4 │> item 2\n      cols 1-8: inverse");
    project
        .run(&format!("try -- {menu}"))
        .exits(0)
        .says("still running");
    project
        .run(&format!("try --keys '<Enter><wait:absent>' -- {menu}"))
        .exits(1)
        .says("when the program ended");
    project
        .run(&format!("try --keys j -- {}", command_line(&[])))
        .exits(1)
        .says("exited with code 0 before \"j\"");
    project
        .run(&format!("try --keys '<Entr>' -- {menu}"))
        .exits(2)
        .says("<Enter>");
    assert!(project.names_in(".").is_empty() && project.names_in(&project.temp).is_empty());
}

#[test]
fn try_and_record_take_a_base() {
    let project = Project::new();
    let base = json!({
        "version": 4, "command": target(&["cat:made", "line", "print:Hello, {line}"]), "workspace": {},
        "setup": [{"write": {"path": "made", "text": "Your name? "}}],
    });
    project
        .write("t/base.json", base.to_string())
        .run("try --extends t/base.json")
        .exits(0)
        .says("Your name?");
    project
        .run("record --output t/in/a.json --extends t/base.json --keys '$${x}<Enter>'")
        .exits(0)
        .says("playtestr audit");
    let spec: Value = serde_json::from_str(&project.read("t/in/a.json")).unwrap();
    assert_eq!(
        (&spec["extends"], spec.get("command")),
        (&json!("../base.json"), None)
    );
    assert!(project.has(&format!("t/in/{}", spec["$schema"].as_str().unwrap())));
    assert!(
        project
            .read("t/in/snapshots/a-end.txt")
            .ends_with("Hello, $${x}\n")
    );
    project
        .run("test --deny-warnings .")
        .exits(0)
        .says("total=1");
    project
        .run("try --extends no.json")
        .exits(1)
        .says("cannot read the base no.json");
}

#[cfg(unix)] // ConPTY turns keys into events of its own.
#[test]
fn try_honours_the_key_delay_of_a_base() {
    // The program reads only now and then, and shows what each read gives.
    let base = json!({"version": 4, "command": target(&["raw", "print:ready", "reads:400"]), "key_delay_ms": 900});
    let project = Project::new();
    let run = project
        .write("base.json", base.to_string())
        .run("try --extends base.json --keys 'abcd<wait:d\\>>'");
    run.exits(0).says("<a><b><c><d>");
}

#[cfg(unix)] // Signals.
#[test]
fn try_tells_a_signal_from_an_exit_code() {
    let project = Project::new();
    project
        .run("try -- sh -c 'echo up; kill -TERM $$'")
        .exits(0)
        .says("code 143: it was killed by SIGTERM");
    project
        .run("try -- sh -c 'echo up; exit 143'")
        .exits(0)
        .says("exited with code 143.")
        .never_says("SIGTERM");
}

#[test]
fn audit_finds_a_planted_idle_key_and_writes_nothing() {
    let project = Project::new();
    let menu = |steps: Value| impatient(in_workspace(&["menu"], steps));
    project.spec(
        "t/weak.json",
        menu(json!([{"expect": "Menu"}, {"key": "x"}, {"key": "j"}, {"expect": "selected 1"}])),
    );
    project.spec(
        "t/firm.json",
        menu(json!([{"expect": "Menu"}, {"key": "j"}, {"expect": "selected 1"}])),
    );
    project.spec("t/bare.json", tripwire());
    let run = project
        .run("audit --jobs auto t")
        .exits(1)
        .says("t/weak.json:3: the spec still passes without step 2: key");
    run.says("SKIP t/bare.json")
        .says("OK t/firm.json")
        .says("specs=2 inputs=3 unnoticed=1 skipped=1");
    project.run("audit t/firm.json").exits(0);
    assert_eq!(
        project.names_in("t"),
        ["bare.json", "firm.json", "weak.json"]
    );
    project
        .spec("t/firm.json", menu(json!([{"expect": "Absent"}])))
        .run("audit t/firm.json")
        .exits(1)
        .says("does not pass");
}

#[test]
fn the_schema_describes_every_field() {
    fn check(schema: &Value, path: &str) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            assert!(
                field.is_boolean()
                    || field["description"]
                        .as_str()
                        .is_some_and(|text| !text.is_empty()),
                "{path}/{name}"
            );
        }
        let children = schema
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !["if", "then", "not"].contains(&name.as_str()));
        children.for_each(|(name, child)| check(child, &format!("{path}/{name}")));
        schema
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|child| check(child, path));
    }
    let printed = Project::new().run("schema").exits(0).stdout;
    assert_eq!(
        printed,
        std::fs::read_to_string(repository("docs/schemas/spec-v5.schema.json")).unwrap()
    );
    check(&serde_json::from_str(&printed).unwrap(), "");
}

#[test]
fn fail_fast_and_failed_in_shorten_the_loop() {
    let project = Project::new();
    project.run("test").exits(2).says("tests/terminal");
    project
        .spec("tests/terminal/a.json", passing())
        .spec("tests/terminal/b.json", failing("no"))
        .spec("tests/terminal/c.json", tripwire());
    project
        .run("test --fail-fast --report artifacts/r.json")
        .exits(1);
    assert_eq!(
        statuses(&project.report("artifacts/r.json")),
        ["passed", "failed", "not_run"]
    );
    assert_eq!(
        project.list("--failed-in artifacts/r.json"),
        ["tests/terminal/b.json", "tests/terminal/c.json"]
    );
    project.spec("tests/terminal/b.json", passing());
    let again = "test --failed-in artifacts/r.json --report artifacts/r.json";
    project.run(again).exits(0).says("total=2");
    project
        .run(again)
        .exits(0)
        .says("none of the selected specs failed");
    project.run("test --failed-in nothing.json").exits(2);
}

#[test]
fn show_prints_the_screen_once_each_input_has_taken_effect() {
    let steps = json!([{"expect": "selected 0"}, {"key": "j"}, {"expect": "selected 1"}]);
    let run = Project::new()
        .test_with("--show", in_workspace(&["menu"], steps))
        .passes();
    let screens: Vec<_> = run
        .stdout
        .split("screen after step")
        .skip(1)
        .map(|screen| screen.contains("> item 1"))
        .collect();
    assert_eq!(screens, [false, true, true], "{run}");
}

#[test]
fn env_reaches_targets_and_commands_of_every_version() {
    let project = Project::new().with_env("HOSTS", "theirs");
    let program = target(&["env:GIVEN", "env:HOSTS"]);
    let steps = json!([{"expect": "GIVEN=a=b\nHOSTS=theirs"}]);
    project
        .test_with(
            "--env GIVEN=a=b --env HOSTS",
            spec(1, program.clone(), steps),
        )
        .passes();
    let check = json!({"run": {"command": program, "stdout": {"contains": "HOSTS=theirs"}}});
    project
        .test_with(
            "--env HOSTS",
            in_workspace(&[], json!([{"exit": 0}, check])),
        )
        .passes();
    project
        .run("test --env UNSET_HERE spec.json")
        .exits(2)
        .says("NAME=VALUE");
}

#[test]
fn a_name_that_could_steer_a_terminal_stays_text_in_an_audit() {
    let project = Project::new();
    let steps = json!([{"expect": "Menu"}, {"key": "x", "name": "\u{1b}[2Jidle"}, {"key": "Enter"}, {"exit": 0}]);
    project
        .spec("a.json", impatient(in_workspace(&["menu"], steps)))
        .run("audit a.json")
        .exits(1)
        .says("idle")
        .never_says("\x1b");
}

#[cfg(windows)]
#[test]
fn a_session_is_refused_with_a_way_out() {
    let run = Project::new().run(&format!("try --session a -- {}", command_line(&["menu"])));
    run.exits(2).says("sessions need Linux or macOS");
}

#[test]
fn a_failure_names_the_command_that_opens_it_there() {
    let steps = json!([{"expect": "selected 0"}, {"key": "j"}, {"expect": "selected 9", "timeout_ms": SHORT_MS}]);
    let project = Project::new();
    let run = project.test(spec(1, target(&["menu"]), json!([{"exit": "x"}])));
    run.never_says("try --from");
    let run = project.test(spec(5, target(&["menu"]), steps));
    run.says("look: playtestr try --from spec.json");
    let run = project
        .run("try --from spec.json --keys 'j<wait:selected 2>'")
        .exits(0);
    run.says("spec.json:4: step 3 failed: expect \"selected 9\"")
        .says("── where step 3 failed");
}
