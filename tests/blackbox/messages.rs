//! Messages name the true cause, and no secret.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_secret_in_a_regex_does_not_show_in_its_escaped_form() {
    let steps =
        json!([{"exit": 0}, {"state": {"path": "f", "regex": "^${env:KEY}$"}, "timeout_ms": 1}]);
    let spec = with(
        spec(4, sh("echo other >f"), steps),
        json!({"workspace": {}, "secrets": ["KEY"]}),
    );
    Project::new()
        .with_env("KEY", "a.b+c$d")
        .test(spec)
        .fails("state_assertion_failure")
        .says("^<SECRET>$")
        .never_says(r"\+");
}

#[test]
fn text_is_said_to_be_erased_only_if_it_came_after_the_input_and_in_the_steps_region() {
    let failing = |script: &str, matcher: Value| {
        let steps =
            json!([{"expect": "up"}, {"key": "Enter"}, {"expect": "done"}, {"expect": matcher}]);
        Project::new()
            .test(spec(4, sh(script), steps))
            .fails_at(4, "unexpected_exit")
    };
    failing(
        r"echo Saved up; read x; printf '\033[2Jdone'",
        json!("Saved"),
    )
    .never_says("erased");
    let flashing = r"echo up; read x; printf 'Saved\r\033[Kdone'";
    failing(
        flashing,
        json!({"text": "Saved", "region": {"rows": [9, 9]}}),
    )
    .never_says("erased");
    failing(flashing, json!("Saved")).says("erased");
}

#[test]
fn a_service_that_has_exited_gets_no_advice_about_flushing() {
    let setup = json!({"setup": [{"service": {"command": ["false"], "ready": {"output": "up"}}}]});
    Project::new()
        .test(with(in_workspace(&[], json!([{"exit": 0}])), setup))
        .says("exited with code 1")
        .never_says("flush");
}

#[test]
fn characters_from_a_word_processor_and_unknown_variables_are_named() {
    let project = Project::new();
    for (text, advice) in [
        ("{\"version\": 4, “steps”: []}", "typographic quotes"),
        ("{\"version\": 4, \"name\": “a”}", "typographic quotes"),
        ("{\"version\": 4,\u{a0}\"steps\": []}", "no-break"),
    ] {
        project
            .write("spec.json", text)
            .test_file("")
            .fails("invalid_spec")
            .says(advice);
    }
    let run = project
        .test(spec(4, sh("true"), json!([{"expect": "${totl}"}])))
        .fails("invalid_spec");
    assert!(
        run.result["failure"]["message"]
            .as_str()
            .unwrap()
            .contains("${totl}"),
        "{run}"
    );
}
