//! Several terminals in one spec.

use serde_json::{Value, json};

use crate::support::*;

/// Bob shows what Ada's program has written to the file `mail`.
fn chat(ada_writes: &str) -> Value {
    let ada = target(&[
        "print:ada is here\n",
        "line",
        &format!("write:{ada_writes}=hello"),
        "line",
    ]);
    let bob = target(&["env:WHO", "await:mail", "print:got mail\n", "line"]);
    v5(
        ada,
        json!([
            {"open": {"name": "bob", "command": bob, "env": {"WHO": "bob"}, "width": 40, "height": 5}},
            {"expect": "ada is here"},
            {"on": "bob", "expect": "WHO=bob"},
            {"text": "go\n"},
            {"on": "bob", "expect": {"text": "got mail", "new": true}},
        ]),
    )
}

#[test]
fn an_input_on_one_terminal_has_its_effect_on_another() {
    passes(chat("mail"));
}

#[test]
fn a_failure_shows_every_screen_and_its_own_first() {
    let project = Project::new();
    let run = project
        .test_with("--trace --html page.html ", impatient(chat("elsewhere")))
        .fails_at(5, "assertion_timeout");
    let evidence = project.read("spec.json.actual.txt");
    for text in [run.to_string(), evidence, project.read("page.html")] {
        let from_own = &text[text
            .find("terminal bob")
            .or(text.find("creen of bob"))
            .expect(&text)..];
        assert!(
            from_own.find("WHO=bob").unwrap() < from_own.find("ada is here").unwrap(),
            "{text}"
        );
    }
    assert!(project.read("spec.json.cast").contains("\"r\", \"40x5\""));
}

#[test]
fn what_another_terminal_showed_before_the_input_proves_nothing() {
    let mut spec = chat("mail");
    spec["steps"][4] = json!({"on": "bob", "expect": "WHO=bob"});
    Project::new()
        .test_with("--deny-warnings", spec)
        .fails_at(5, "invalid_spec");
}

#[test]
fn each_program_is_judged_at_the_end() {
    let with_bob = |ending: &str| {
        let bob = target(&["print:up\n", "line", "print:bye\n", ending]);
        let steps = json!([{"open": {"name": "bob", "command": bob}}, {"on": "bob", "expect": "up"}, {"on": "bob", "text": "\n"}, {"on": "bob", "expect": "bye"}]);
        with(v5(target(&["line"]), steps), json!({"settle_ms": SHORT_MS}))
    };
    passes(with_bob("exit:0"));
    Project::new()
        .test(with_bob("exit:3"))
        .fails("unexpected_exit")
        .says("the program in \"bob\" exited with code 3");
}

#[test]
fn a_definition_runs_on_the_terminal_of_its_use() {
    let steps = json!([{"open": {"name": "two"}}, {"use": "greet", "on": "two"}, {"on": "two", "exit": 0}, {"expect": {"lines": ["name?"], "exact": true, "region": {"rows": [1, 9]}}}]);
    let greet = json!([{"expect": "name?"}, {"text": "Ada\n"}, {"expect": "hi Ada"}]);
    passes(with(
        v5(
            target(&["print:name?\n", "line", "print:hi {line}\n"]),
            steps,
        ),
        json!({"define": {"greet": greet}}),
    ));
}

#[test]
fn no_process_of_eight_terminals_is_left() {
    let project = Project::new();
    let holder = |number: usize| {
        target(&[
            "ignore-signals",
            &format!("hold:{}", project.path(&format!("lock{number}")).display()),
            "print:up\n",
            "sleep:99000",
        ])
    };
    let mut steps = vec![json!({"expect": "up"})];
    for number in 1..8 {
        let name = format!("t{number}");
        steps.extend([
            json!({"open": {"name": name, "command": holder(number)}}),
            json!({"on": name, "expect": "up"}),
        ]);
    }
    steps.push(json!({"on": "t3", "hangup": true}));
    project.test(v5(holder(0), steps.into())).passes();
    assert!((0..8).all(|number| !is_held(&project, &format!("lock{number}"))));
}

#[test]
fn audit_leaves_housekeeping_alone_and_demo_follows_the_steps() {
    let project = Project::new();
    let mut spec = impatient(chat("mail"));
    spec["steps"]
        .as_array_mut()
        .unwrap()
        .push(json!({"on": "bob", "text": "x", "audit": false}));
    project
        .spec("spec.json", spec.clone())
        .run("audit spec.json")
        .exits(0);
    project.run("demo --output demo.svg spec.json").exits(0);
    assert!(project.read("demo.svg").contains("mail"));
    spec["steps"][5] = json!({"on": "bob", "text": "x"});
    project
        .spec("spec.json", spec)
        .run("audit spec.json")
        .exits(1);
}
