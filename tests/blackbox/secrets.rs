//! A marked secret, given in each possible way to every command, must be in nothing that playtestr writes.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const MARKED: &str = "mk-7Qx9_tok/3f1";
/// It shows `$TOK` and stores it, plainly and encoded, and then crashes with it on the line `c`.
const PROGRAM: &str = r#"
[ -n "$TOK" ] || { stty -echo; printf 'Password: '; read -r TOK; stty echo; echo; }
echo "plain $TOK"; printf %s "$TOK" | base64; printf 'me:%s' "$TOK" | base64; printf %s "$TOK" | od -An -tx1 | tr -d ' '
echo "$TOK" >~/.apprc; printf %s "$TOK" | base64 >~/.npmrc; echo "$TOK" | rev >reversed; echo steady >steady; : >"name-$(echo "$TOK" | tr -d /)"
printf '\033]2;%s\007' "$TOK"
while echo 'Choose: [c] crash [q] quit'; read -r line; do case $line in
  q) exit;;
  c) echo "thread 'main' panicked at $TOK.rs:1:1:"; exit 101;;
esac; done
"#;

fn project() -> Project {
    let project = Project::new()
        .with_env("TOK", MARKED)
        .with_env("GITHUB_ACTIONS", "true")
        .with_env("GITHUB_STEP_SUMMARY", "summary.md");
    project.write("app.sh", PROGRAM);
    project
}

#[track_caller]
fn assert_nothing_leaks(project: &Project, commands: &[String]) {
    let hex: String = MARKED.bytes().map(|byte| format!("{byte:02x}")).collect();
    let in_base64 = |text: String| BASE64_STANDARD.encode(text)[4..18].to_string();
    let forms = [
        MARKED.into(),
        MARKED.chars().rev().collect(),
        hex,
        in_base64(MARKED.into()),
        in_base64(format!("me:{MARKED}")),
    ];
    let mut written = Vec::new();
    for command in commands {
        let run = project.run(command);
        assert!(matches!(run.code, Some(0 | 1)), "{command}: {run}");
        written.push((command.clone(), run.to_string()));
    }
    for entry in walkdir::WalkDir::new(&project.root)
        .into_iter()
        .map(Result::unwrap)
    {
        let name = entry.path().display().to_string();
        written.push((
            name.clone(),
            name + &std::fs::read_to_string(entry.path()).unwrap_or_default(),
        ));
    }
    for (place, text) in written {
        assert!(
            !forms.iter().any(|form| text.contains(form)),
            "{place}: {text}"
        );
    }
}

const REPORTS: &str = "--report r.json --junit r.xml --html r.html";

#[test]
fn no_command_writes_a_secret_that_a_spec_gives() {
    let typed = json!([{"expect": "Password"}, {"text": {"env": "TOK"}}, {"key": "Enter"}]);
    for (fields, first_steps, flag) in [
        (json!({"secrets": ["TOK"]}), json!([]), ""),
        (json!({"inherit_env": ["TOK"]}), json!([]), ""),
        (json!({"env": {"TOK": "${env:TOK}"}}), json!([]), ""),
        (json!({}), typed, ""),
        (json!({"env": {"TOK": "-"}}), json!([]), "--env TOK"),
    ] {
        let project = project();
        let spec_with = |last: Value| {
            let steps = [
                first_steps.as_array().unwrap().clone(),
                vec![json!({"expect": "Choose"}), last],
            ]
            .concat();
            let header = with(json!({"workspace": {"home": "temporary"}}), fields.clone());
            with(
                spec(5, json!(["sh", "${spec_dir}/app.sh"]), steps.into()),
                header,
            )
        };
        project.spec("good.json", spec_with(json!({"snapshot": "a.txt"})));
        project.spec(
            "file.json",
            spec_with(json!({"state": {"path": "${home}/.npmrc", "snapshot": "b.txt"}})),
        );
        project.spec(
            "bad.json",
            spec_with(json!({"expect": "plain?", "timeout_ms": 200})),
        );
        let mut commands = vec![
            format!("review {flag} good.json file.json bad.json"),
            format!(
                "test {flag} --update --show --trace=all --artifacts-dir out {REPORTS} good.json file.json bad.json"
            ),
            "report --input r.json --evidence-root . --output merged.html".into(),
            format!("try {flag} --styles --from bad.json --keys c<Enter>"),
            format!(
                "record {flag} --output recorded.json --from good.json --step {} --keys q<Enter>",
                first_steps.as_array().unwrap().len() + 1
            ),
            format!(
                "explore {flag} --seed 1 --time 60s --max-findings 1 --report e.json --html e.html good.json"
            ),
        ];
        if flag.is_empty() {
            commands.extend(
                [
                    "demo --output d.svg good.json",
                    "demo --output d.cast good.json",
                    "audit good.json",
                    "check good.json",
                ]
                .map(String::from),
            );
        }
        assert_nothing_leaks(&project, &commands);
        assert!(project.read("snapshots/a.txt").contains("plain <SECRET>"));
    }
}

#[test]
fn no_command_writes_a_secret_from_its_own_arguments() {
    let password = format!("--keys {MARKED}<Enter><wait:Choose>");
    for (start, keys) in [
        ("--env TOK -- sh app.sh".to_string(), "--keys <wait:Choose>"),
        (
            format!("--env TOK={MARKED} -- sh app.sh {MARKED}"),
            &format!("--keys {MARKED}<Enter>"),
        ),
        ("-- sh app.sh".into(), &password),
    ] {
        let project = project();
        let mut commands = vec![
            format!("try {keys}c<Enter> {start}"),
            format!("try --session s {keys} {start}"),
            "try --sessions".into(),
            "record --session s --no-replay --output of-session.json".into(),
            "try --session s --close --keys c<Enter>".into(),
            format!("record --output recorded.json {keys}q<Enter> {start}"),
        ];
        if start.contains("--env") {
            commands.push(format!(
                "explore --seed 1 --time 60s --max-findings 1 {REPORTS} {start}"
            ));
        }
        assert_nothing_leaks(&project, &commands);
        let recorded = project.read("recorded.json");
        assert_eq!(
            recorded.contains(r#""secrets": ["TOK"]"#),
            start.contains("--env"),
            "{recorded}"
        );
        assert_eq!(
            project.read("snapshots/recorded-file-steady.txt"),
            "steady\n"
        );
        project
            .with_env("PLAYTESTR_PASSWORD", MARKED)
            .run("test recorded.json")
            .exits(0);
    }
}

#[test]
fn what_is_plainly_no_secret_stays_readable() {
    let project = Project::new().with_env("LANG", "C.UTF-8");
    project
        .run("record --no-replay --output a.json --env LANG --keys '' -- sh -c 'echo $LANG'")
        .exits(0);
    assert!(
        project
            .read("a.json")
            .contains(r#""inherit_env": ["LANG"]"#)
    );
    assert_eq!(project.read("snapshots/a-end.txt"), "C.UTF-8\n");
}

#[test]
fn a_secret_in_an_old_baseline_is_reviewed_away_without_being_copied() {
    let project = project();
    let steps = json!([{"exit": 0}, {"snapshot": "a.txt"}]);
    project.spec(
        "a.json",
        with(
            spec(5, sh("echo key $TOK"), steps),
            json!({"secrets": ["TOK"]}),
        ),
    );
    project.write("snapshots/a.txt", format!("token {MARKED}\n"));
    let listed = project.run("review a.json").never_says(MARKED).stdout;
    let id = &listed
        .split_once("\n[")
        .map_or(&listed[1..], |(_, rest)| rest)[..6];
    assert!(
        !project
            .read("artifacts/playtestr-review.json")
            .contains(MARKED)
    );
    project.run(&format!("review --accept {id}")).exits(0);
    assert_eq!(project.read("snapshots/a.txt"), "key <SECRET>\n");
}

#[test]
fn an_error_of_record_does_not_repeat_a_password() {
    let script = "stty -echo; printf Password:; read x";
    Project::new()
        .run(&format!(
            "record --output a.json --keys swordfish<Enter>swordfish -- sh -c '{script}'"
        ))
        .says("exited")
        .never_says("swordfish");
}
