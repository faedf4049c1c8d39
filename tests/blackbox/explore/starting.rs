//! What a search starts from.

use super::*;

#[test]
fn it_goes_on_from_the_screens_that_specs_of_any_version_reach() {
    let script = format!(
        "cat greeting; read -r word; [ \"$word\" = \"$WORD\" ] || exit; echo Welcome; {}",
        menu("b) kill -SEGV $$;;")
    );
    for version in [2, 3, 4, 5] {
        let steps = json!([{"expect": "Hello"}, {"text": "xyzzy-9\n"}, {"expect": "Welcome"}, {"snapshot": "in"}, {"text": "a\n"}]);
        let project = Project::new();
        let fields = json!({"workspace": {"fixture": "data"}, "env": {"WORD": "xyzzy-9"}});
        project
            .write("tests/terminal/data/greeting", "Hello\n")
            .spec(
                "tests/terminal/login.json",
                with(spec(version, sh(&script), steps), fields),
            );
        project.run(UNTIL_FOUND).exits(1).says("xyzzy-9");
        let (path, finding) = only_finding(&project);
        assert_eq!(finding["extends"].is_string(), version >= 3);
        project
            .run(&format!("test {path}"))
            .exits(1)
            .says("killed by SIGSEGV");
    }
}

#[test]
fn a_command_needs_no_spec_and_its_finding_runs_from_where_it_is() {
    let project = Project::new();
    project
        .write(
            "app.sh",
            format!(
                "test -f list && test $MODE = on || exit; {}",
                menu("b) kill -SEGV $$;;")
            ),
        )
        .write("demo/list", "");
    project
        .run_unprivileged(&format!(
            "{UNTIL_FOUND} --fixture demo --env MODE=on --width 50 -- sh app.sh"
        ))
        .exits(1);
    let (path, finding) = only_finding(&project);
    assert_eq!(finding["width"], 50);
    project
        .shell(&format!("cd demo && $0 test ../{path}"))
        .exits(1)
        .says("killed by SIGSEGV");
}

#[test]
fn a_seed_gives_the_same_inputs() {
    let lines_with = |seed: u8| {
        let script = "while echo 'Choose: [a] apples'; read -r line; do printf '%s\\n' \"$line\" >>$OUT/log/lines; [ $(wc -l <$OUT/log/lines) -lt 150 ] || kill -SEGV $$; done";
        let project = project_with(
            script,
            json!({"confine": {"write": ["log"]}, "env": {"OUT": "${spec_dir}"}}),
        );
        project
            .write("log/lines", "")
            .run(&format!(
                "explore --seed {seed} --time 120s --max-findings 1 --extends base.json"
            ))
            .says(&format!("seed {seed}."));
        std::fs::read(project.path("log/lines"))
            .unwrap()
            .split(|byte| *byte == b'\n')
            .take(140)
            .map(Vec::from)
            .collect::<Vec<_>>()
    };
    assert_eq!(lines_with(5), lines_with(5));
    assert_ne!(lines_with(5), lines_with(6));
}

#[test]
fn with_nothing_to_explore_it_says_why() {
    let project = Project::new();
    project
        .write("broken.json", "{\"version\": 5, \"steps\": 1}")
        .write("file", "");
    for (arguments, said) in [
        ("", "playtestr explore -- COMMAND"),
        ("nano notes.txt", "playtestr explore -- COMMAND"),
        ("-- no-such-program", "not found on PATH"),
        (
            "-- sh -c 'echo usage: app FILE; exit 2'",
            "exited with code 2 before any input\n  usage: app FILE",
        ),
        ("broken.json", "broken.json:1"),
        ("--time soon -- cat", "such as 90s"),
        ("--fixture missing -- cat", "must be a directory"),
        ("--output file/below -- cat", "file/below"),
    ] {
        project
            .run(&format!("explore {arguments}"))
            .exits(2)
            .says(said);
    }
    project
        .run("explore -- sh -c 'kill -SEGV $$'")
        .exits(1)
        .says("at the start");
}

#[test]
fn bad_steering_is_refused_with_its_line() {
    for (steering, said) in [
        (
            json!({"rules": [{"when": "a"}]}),
            "must have the field \"expect\"",
        ),
        (
            json!({"rules": [{"never": {"title": "a"}}]}),
            "must be text or a regex",
        ),
        (json!({"words": [""]}), "must not be empty"),
        (json!({"hang": 1}), "hang_ms"),
    ] {
        project_with("cat", json!({"explore": steering}))
            .run("explore --extends base.json")
            .exits(2)
            .says("base.json:1")
            .says(said);
    }
}
