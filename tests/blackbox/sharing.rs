//! Bases, definitions, variables and comments.

use serde_json::{Value, json};

use crate::support::*;

fn printing(text: &str, steps: Value) -> Value {
    in_workspace(&[&format!("print:{text}")], steps)
}

#[test]
fn a_base_in_a_parent_directory_shares_its_fixture_variables_and_definitions() {
    let project = Project::new();
    let base = json!({
        "version": 4, "name": "the base", "command": target(&["cat:seed.txt", "env:A", "env:B", "cat:${spec_dir}/beside.txt"]),
        "workspace": {"fixture": "seed"}, "env": {"A": "1", "B": "2"}, "vars": {"word": "seeded"},
        "define": {"see": [{"expect": "${what}"}]},
    });
    project
        .write("t/base.json", base.to_string())
        .write("t/seed/seed.txt", "seeded\n")
        .write("t/beside.txt", "beside");
    let flow = "\u{feff}// A comment\r\n{\"version\": 4, \"extends\": \"../base.json\", /* here too */ \"env\": {\"B\": \"é\"},\r\n\
        \"steps\": [{\"use\": \"see\", \"with\": {\"what\": \"${word}\"}}, {\"exit\": 0}, {\"snapshot\": \"${spec_name}.txt\"},],}";
    project.write("t/in/flow.json", flow).write(
        "t/in/narrow.json",
        r#"{"version": 4, "extends": "flow.json", "width": 4}"#,
    );
    project
        .run("test --update --report artifacts/r.json t")
        .exits(0)
        .says("t/base.json has no steps");
    assert_eq!(
        project.read("t/in/snapshots/flow.txt"),
        "seeded\nA=1\nB=é\nbeside\n"
    );
    assert!(
        project
            .read("t/in/snapshots/narrow.txt")
            .starts_with("seed\ned\n")
    );
    let report = project.report("artifacts/r.json");
    assert_eq!(
        (&report["report_version"], &report["results"][0]["name"]),
        (&json!(5), &json!("flow.json"))
    );
    project.run("check --deny-warnings t").exits(0);
    project
        .run("test t/base.json")
        .exits(1)
        .says("invalid_spec")
        .says("it is a base");
    project.run("test --report t/base.json t/in").exits(2);
    project
        .write("t/unused.json", r#"{"version": 4}"#)
        .run("check t")
        .exits(0)
        .says("no selected spec extends the base t/unused.json");
}

#[test]
fn a_failure_names_the_use_and_the_line_in_the_definition() {
    let project = Project::new();
    project.write(
        "base.json",
        "{\"version\": 4, \"define\": {\n\"outer\": [{\"use\": \"inner\"}],\n\"inner\": [\n{\"exit\": 5}]}}",
    );
    let spec = with(
        printing("a", json!([{"expect": "a"}, {"use": "outer"}])),
        json!({"extends": "base.json"}),
    );
    project
        .test(spec)
        .fails_at(2, "unexpected_exit")
        .says("spec.json:3: step 2")
        .says("at base.json:2")
        .says("at base.json:4");
}

#[test]
fn bad_sharing_is_refused_with_its_file_line_and_fix() {
    let billion: serde_json::Map<_, _> = (0..9)
        .map(|level| {
            (
                format!("d{level}"),
                json!(vec![json!({"use": format!("d{}", level + 1)}); 10]),
            )
        })
        .chain([("d9".into(), json!([{"key": "a"}]))])
        .collect();
    for (fields, steps, said) in [
        (
            json!({"extends": "spec.json"}),
            json!([{"exit": 0}]),
            "cycle",
        ),
        (
            json!({"extends": "one.json"}),
            json!([{"exit": 0}]),
            "two.json:1:",
        ),
        (
            json!({"extends": "no.json"}),
            json!([{"exit": 0}]),
            "cannot read the base no.json",
        ),
        (
            json!({"extends": "old.json"}),
            json!([{"exit": 0}]),
            "old.json:1:",
        ),
        (
            json!({"extends": "deep0.json"}),
            json!([{"exit": 0}]),
            "8 files deep",
        ),
        (json!({}), json!([{"expect": "${nobody}"}]), "$${"),
        (
            json!({"define": {"select": [{"exit": 0}]}}),
            json!([{"use": "selct"}]),
            "select",
        ),
        (
            json!({"define": {"a": [{"use": "a"}]}}),
            json!([{"use": "a"}]),
            "spec.json:",
        ),
        (
            json!({"define": billion}),
            json!([{"use": "d0"}, {"exit": 0}]),
            "1,000",
        ),
        (
            json!({"vars": {"a": "${a}${a}"}}),
            json!([{"expect": "${a}"}]),
            "spec.json:",
        ),
        (json!({}), json!([{"expect": "${temp}"}]), "temp"),
        (
            json!({}),
            json!([{"key": "a"}, {"run": ["x"]}, {"exit": 0}]),
            "spec.json:3:",
        ),
        (
            json!({}),
            json!([{"expect": "a"}, {"launch": true}, {"exit": 0}]),
            "exit",
        ),
        (
            json!({"setup": [{"write": {"path": "../out", "text": ""}}]}),
            json!([{"exit": 0}]),
            "spec.json:",
        ),
        (
            json!({"setup": [{"key": "a"}]}),
            json!([{"exit": 0}]),
            "setup",
        ),
        (
            json!({"terminal": "xterm"}),
            json!([{"expect": {"text": "a", "style": {"conceal": true}}}]),
            "modern",
        ),
    ] {
        let project = Project::new();
        let extending = |name: &str| json!({"version": 4, "extends": name}).to_string();
        project
            .write("one.json", extending("two.json"))
            .write("two.json", extending("one.json"))
            .spec("old.json", passing());
        (0..9).for_each(|depth| {
            _ = project.write(
                &format!("deep{depth}.json"),
                extending(&format!("deep{}.json", depth + 1)),
            )
        });
        let run = project
            .test(with(printing("a", steps), fields))
            .fails("invalid_spec")
            .says(said);
        assert_eq!(run.result["cleanup"]["attempted"], false);
    }
}

#[test]
fn a_variable_is_text_in_a_regex_and_two_dollars_escape_one() {
    let vars = json!({"vars": {"sum": "1+1"}});
    Project::new()
        .test(with(
            printing(
                "1+1 $${x}",
                json!([{"expect": {"regex": "^${sum} "}}, {"expect": "$${x}"}]),
            ),
            vars.clone(),
        ))
        .passes();
    Project::new()
        .test(with(
            printing("11", json!([{"expect": {"regex": "^${sum}$"}}])),
            vars,
        ))
        .fails("unexpected_exit");
}

#[test]
fn host_values_and_secrets_stay_out_of_every_file() {
    let spec = in_workspace(&["env:TOKEN"], json!([{"expect": "${env:PLACE}"}]));
    let spec = with(
        spec,
        json!({"secrets": ["TOKEN"], "setup": [{"run": target(&["env:TOKEN"])}]}),
    );
    Project::new()
        .with_env("TOKEN", "hunter22")
        .test(spec.clone())
        .fails("launch_failure")
        .says("Set PLACE");
    let project = Project::new()
        .with_env("TOKEN", "hunter22")
        .with_env("PLACE", "Timbuktu");
    project
        .test_with("--trace --html page.html", spec)
        .fails("unexpected_exit")
        .says("TOKEN=<SECRET>")
        .never_says("hunter22");
    assert!(
        project
            .read("spec.json.output.txt")
            .contains("TOKEN=<SECRET>")
    );
    assert!(!project.read("artifacts/report.json").contains("Timbuktu"));
    for entry in walkdir::WalkDir::new(&project.root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        assert!(
            !std::fs::read_to_string(entry.path())
                .unwrap()
                .contains("hunter22"),
            "{entry:?}"
        );
    }
}
