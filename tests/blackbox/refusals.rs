//! What is refused before anything is launched.

use serde_json::json;

use crate::support::*;

#[test]
fn bad_steps_are_named_by_their_line() {
    let open = |name: &str| json!({"open": {"name": name}});
    let nine: Vec<_> = (1..=8).map(|number| open(&format!("t{number}"))).collect();
    for (steps, problem) in [
        (json!([open("bob"), {"on": "bop", "expect": "x"}]), "bob"),
        (json!([{"on": "late", "expect": "x"}]), "late"),
        (json!([open("bob"), open("bob")]), "has this name already"),
        (json!([open("main")]), "has this name already"),
        (nine.into(), "8"),
        (json!([{"hangup": true}, {"text": "x"}]), "hangup"),
        (json!([{"hangup": true}, {"expect": "x"}]), "hangup"),
        (json!([{"resume": true}]), "suspend"),
        (json!([{"suspend": true}, {"key": "q"}]), "resume"),
        (json!([{"text": "\u{1b}[A"}]), "bytes"),
        (json!([{"bytes": {"hex": "f"}}]), "hex"),
        (json!([{"on": "main", "run": ["x"]}]), "on"),
        (json!([{"expect": "x", "audit": false}]), "audit"),
        (json!([{"key": "a"}, {"run": ["x"]}]), "retry"),
        (json!([{"expect": "x", "colour": 1}]), "newer playtestr"),
    ] {
        let project = Project::new();
        let line = steps.as_array().unwrap().len() + 1;
        let run = project
            .test(v5(target(&["print:launched"]), steps))
            .fails("invalid_spec")
            .says(&format!("spec.json:{line}:"))
            .says(problem);
        assert_eq!(run.result["cleanup"]["attempted"], false);
    }
}

#[test]
fn version_1_gains_nothing() {
    for step in [
        json!({"open": {"name": "b"}}),
        json!({"bytes": "a"}),
        json!({"hangup": true}),
        json!({"key": "F13"}),
        json!({"key": "Super+a"}),
        json!({"key": "a", "hold": true}),
        json!({"expect": {"bell": 1}}),
        json!({"expect": {"output": "a", "count": 0}}),
        json!({"expect": {"text": "a", "region": {"box": {"title": "b"}}}}),
        json!({"mouse": {"action": "move", "row": 1, "col": 1}}),
    ] {
        Project::new()
            .test(spec(1, target(&[]), json!([step])))
            .fails("invalid_spec");
    }
}

#[test]
#[cfg(windows)]
fn what_a_pseudoconsole_cannot_do_fails_before_launch() {
    for step in [
        json!({"suspend": true}),
        json!({"focus": true}),
        json!({"background": "light"}),
        json!({"bytes": {"hex": "ff"}}),
    ] {
        Project::new()
            .test(v5(target(&["line"]), json!([step])))
            .fails("launch_failure")
            .says("is not supported on windows");
    }
    let silent = with(
        v5(target(&[]), json!([{"exit": 0}])),
        json!({"answer_queries": false}),
    );
    Project::new()
        .test(silent)
        .fails("launch_failure")
        .says("answer_queries");
}
