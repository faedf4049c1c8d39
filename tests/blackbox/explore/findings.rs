//! What is a finding, and what becomes of it.

use super::*;

#[test]
fn a_crash_becomes_a_short_spec_that_fails_until_it_is_fixed() {
    let project = project_with(&menu("b) kill -SEGV $$;;"), json!({}))
        .with_env("GITHUB_ACTIONS", "true")
        .with_env("GITHUB_STEP_SUMMARY", "summary.md");
    let run = project.run(&format!(
        "{UNTIL_FOUND} --report r.json --junit r.xml --html r.html --extends base.json"
    ));
    let run = run
        .exits(1)
        .says("FOUND crash: killed by SIGSEGV")
        .says("fails 10 times in 10")
        .says("::error file=artifacts/explore/crash-");
    assert!(run.stdout.ends_with(" findings=1 unconfirmed=0\n"), "{run}");
    let (path, spec) = only_finding(&project);
    assert_eq!(
        (&spec["extends"], &spec["confine"]),
        (&json!("../../base.json"), &json!(true))
    );
    assert_eq!(spec["steps"], json!([{"text": "b\n"}, {"survives": true}]));
    assert_eq!(
        project.report("r.json")["results"][0]["failure"]["category"],
        "crash"
    );
    assert!(
        project.read("r.xml").contains("<failure")
            && project.read("summary.md").contains("1 finding after")
    );
    assert!(project.read("r.html").contains("At the start"));
    assert!(
        project
            .names_in("artifacts/explore")
            .iter()
            .all(|name| !name.contains("draft"))
    );

    project.run(&format!("test {path}")).exits(1).says("crash");
    project
        .run(
            &format!(
                "{UNTIL_FOUND} --jobs 2 --output elsewhere --report other.json --extends base.json"
            )
            .replace("--seed 1", "--seed 2"),
        )
        .exits(1);
    project
        .run("report --input r.json other.json --evidence-root . --output all.json")
        .exits(0)
        .says("total=1 passed=0 failed=1");
    project.write(
        "base.json",
        project
            .read("base.json")
            .replace("kill -SEGV $$", "echo Beans"),
    );
    project
        .run(&format!("test --deny-warnings {path}"))
        .exits(0);
}

#[test]
fn a_hang_at_another_size_does_not_hide_one_at_the_usual_size() {
    let spin = "while :; do :; done";
    let script = format!("trap '{spin}' WINCH; {}", menu(&format!("b) {spin};;")));
    let project = project_with(&script, json!({"explore": {"hang_ms": 500}}));
    let run = project.run("explore --seed 1 --time 120s --max-findings 2 --extends base.json");
    run.exits(1).says("findings=2 unconfirmed=0");
    let mut resizes: Vec<_> = findings(&project)
        .iter()
        .map(|path| project.read(path).contains("\"resize\""))
        .collect();
    resizes.sort();
    assert_eq!(resizes, [false, true]);
}

#[test]
fn each_kind_is_found_and_fails_as_a_spec() {
    let program = target(&[])[0].as_str().unwrap().to_string();
    let limits = json!({"hang_ms": 500, "memory_mb": 60});
    for (case, steering, said) in [
        (
            "while :; do :; done".into(),
            limits.clone(),
            "FOUND hang: busy",
        ),
        (
            format!("exec {program} megabytes:90 line line"),
            limits,
            "FOUND memory: more than 60 MB",
        ),
        (
            "stty -echo; exit".into(),
            json!({}),
            "FOUND terminal: echo is off",
        ),
        (
            "echo Price: NaN".into(),
            json!({"rules": [{"never": {"regex": "NaN|undefined"}}]}),
            "FOUND rule: never",
        ),
        (
            "echo Cart".into(),
            json!({"rules": [{"when": "Cart", "expect": {"regex": "Total: \\d+"}}]}),
            "FOUND rule: when",
        ),
    ] {
        let project = project_with(&menu(&format!("b) {case};;")), json!({"explore": steering}));
        project
            .run(&format!("{UNTIL_FOUND} --extends base.json"))
            .exits(1)
            .says(said);
        let (path, _) = only_finding(&project);
        project.run(&format!("test {path}")).exits(1);
        project.write(
            "base.json",
            project
                .read("base.json")
                .replace(&case, "echo Cart Total: 3"),
        );
        project.run(&format!("test {path}")).exits(0);
    }
}

#[test]
fn what_only_looks_like_a_bug_is_none() {
    let traceback = r#"printf 'Traceback (most recent call last):\n  File "/a/b.py", line 1, in f\nValueError: no\n'"#;
    let cases = format!(
        "a) {traceback};; b) exit 4;; 1) sleep 1;; 0) echo x >/outside || exit 1;; 2) kill -STOP $$;; *) echo \"$line\";;"
    );
    let steering =
        json!({"hang_ms": 500, "words": ["app crashed", "NaN"], "rules": [{"never": "NaN"}]});
    let project = project_with(&menu(&cases), json!({"explore": steering}));
    project
        .run("explore --seed 1 --time 6s --jobs 2 --extends base.json")
        .exits(0)
        .says("findings=0 unconfirmed=0");
    assert!(findings(&project).is_empty());
}

#[test]
fn the_users_words_are_typed_and_what_is_ignored_fails_nothing() {
    let script = menu("b) kill -ABRT $$;; 'open sesame') kill -SEGV $$;;");
    let project = project_with(
        &script,
        json!({"explore": {"words": ["open sesame"], "ignore": ["SIGABRT"]}}),
    );
    project
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1)
        .says("after open sesame<Enter>")
        .never_says("FOUND crash: killed by SIGABRT");
    let project = project_with(
        &menu("*) kill -ABRT $$;;"),
        json!({"explore": {"ignore": ["SIGABRT"]}}),
    );
    project
        .search_until(&["IGNORED"], "explore --seed 1 --extends base.json")
        .exits(0)
        .says("IGNORED crash: killed by SIGABRT");
}

#[test]
fn an_avoided_key_is_not_sent_in_a_text_or_behind_an_escape() {
    let script = "while echo '[b] beans  [Alt+b] more beans'; read -r line; do
        case $line in *b*) kill -ABRT $$;; esac; done";
    project_with(script, json!({}))
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1);
    project_with(script, json!({"explore": {"avoid": ["b"]}}))
        .run("explore --seed 1 --time 3s --extends base.json")
        .exits(0)
        .says("findings=0");
}

#[test]
fn an_avoided_enter_is_not_sent_as_a_line_feed() {
    let script = "echo '^J Go on'; read -r line; kill -ABRT $$";
    project_with(script, json!({"explore": {"avoid": ["Ctrl+D"]}}))
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1);
    project_with(script, json!({"explore": {"avoid": ["Enter", "Ctrl+D"]}}))
        .run("explore --seed 1 --time 3s --extends base.json")
        .exits(0)
        .says("findings=0");
}

#[test]
fn shrinking_brings_in_no_avoided_key() {
    let project = project_with(
        &menu("[a-z][a-z][a-z]) kill -ABRT $$;;"),
        json!({"explore": {"avoid": ["a"], "words": ["xyz"]}}),
    );
    project
        .run(&format!("{UNTIL_FOUND} --extends base.json"))
        .exits(1);
    let (_, spec) = only_finding(&project);
    let line = spec["steps"][0]["text"].as_str().unwrap();
    assert!(line.len() == 4 && !line.contains('a'), "{spec}");
}

#[test]
fn a_bug_that_does_not_come_back_is_only_a_draft() {
    let project = project_with(
        &menu("b) mkdir $OUT/once/made && kill -SEGV $$;;"),
        json!({"confine": {"write": ["once"]}, "env": {"OUT": "${spec_dir}"}}),
    );
    project.write("once/kept", "");
    project
        .search_until(
            &["UNCONFIRMED"],
            "explore --seed 1 --max-findings 1 --html page.html --extends base.json",
        )
        .exits(0)
        .says("UNCONFIRMED")
        .says("findings=0 unconfirmed=1");
    let [draft, screen, recording] = project.names_in("artifacts/explore").try_into().unwrap();
    assert!(draft.ends_with(".json.draft"), "{draft}");
    for evidence in [screen, recording] {
        assert!(
            project
                .read(&format!("artifacts/explore/{evidence}"))
                .contains("beans")
        );
    }
    assert!(
        project
            .read("page.html")
            .contains("No findings, 1 unconfirmed")
    );
}

#[test]
fn a_secret_is_in_no_finding_and_no_page() {
    let script = format!("echo Token $TOKEN; {}", menu("b) kill -SEGV $$;;"));
    let project =
        project_with(&script, json!({"secrets": ["TOKEN"]})).with_env("TOKEN", "hunter2hunter2");
    project
        .run(&format!(
            "{UNTIL_FOUND} --html artifacts/explore/page.html --extends base.json"
        ))
        .exits(1)
        .never_says("hunter2");
    for name in project.names_in("artifacts/explore") {
        assert!(
            !project
                .read(&format!("artifacts/explore/{name}"))
                .contains("hunter2"),
            "{name}"
        );
    }
}
