//! A secret that a spec gives stays hidden, however it is drawn.

use serde_json::{Value, json};

use crate::support::*;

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
