//! GitHub output, traces, HTML and JUnit.

use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str = "<script>x</script>\n```\n]]>\n::error::x\n ##[error]x";

fn in_actions() -> Project {
    let project = Project::new().with_env("GITHUB_ACTIONS", "true");
    let summary = project.path("summary.md");
    project.with_env("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())
}

/// The lines that GitHub's runner would act on.
fn workflow_commands(log: &str) -> Vec<&str> {
    let mut resume = None;
    let is_command = |line: &&str| {
        if let Some(token) = &resume {
            resume = resume.clone().filter(|_| *line != format!("::{token}::"));
            return false;
        }
        resume = line.strip_prefix("::stop-commands::").map(String::from);
        resume.is_none() && (line.trim_start().starts_with("::") || line.contains("##["))
    };
    log.split(['\r', '\n']).filter(is_command).collect()
}

#[test]
fn github_gets_an_annotation_on_the_failing_line_and_a_summary() {
    let project = in_actions();
    let parent = project.root.parent().unwrap().to_str().unwrap().to_string();
    let project = project.with_env("GITHUB_WORKSPACE", &parent);
    project
        .spec("t/a,b.json", snapshotting("100%", "s"))
        .write("t/snapshots/s", "old\n")
        .spec("t/ok.json", passing());
    assert_eq!(
        workflow_commands(&project.run("test --no-github t").exits(1).stdout),
        [""; 0]
    );
    assert!(!project.has("summary.md"));
    let run = project
        .write("summary.md", "earlier\n")
        .run("test t")
        .exits(1);
    let [annotation] = workflow_commands(&run.stdout)[..] else {
        panic!("{run}")
    };
    assert!(
        annotation.starts_with("::error file=project/t/a%2Cb.json,line=3,title=a%2Cb.json::step 2")
            && annotation.contains("%0A+100%25")
    );
    let summary = project.read("summary.md");
    assert!(
        summary.starts_with("earlier\n")
            && summary.contains("| 2 | 1 | 1 | 0 | 0 |")
            && summary.contains("```diff\n--- expected: s")
    );
}

#[test]
fn github_output_stays_within_its_limits() {
    let project = in_actions();
    project.write("snapshots/s", "%%%%%%%%%\n".repeat(9_000));
    (0..50).for_each(|n| _ = project.spec(&format!("{n}.json"), snapshotting("x", "s")));
    let run = project.run("test .").exits(1);
    let commands = workflow_commands(&run.stdout);
    assert!(commands.len() == 10 && commands.iter().all(|command| command.len() < 4_200));
    assert!(
        project.read("summary.md").len() < 1 << 20
            && project.read("summary.md").contains("did not fit")
    );
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let project = in_actions();
    let name = json!({"name": format!("{HOSTILE}\x1b[31m\0\u{9b}")});
    let path = if cfg!(windows) {
        "##[error].json"
    } else {
        "::error::##[x].json"
    };
    project
        .spec(path, with(failing(HOSTILE), name.clone()))
        .spec("ok.json", with(passing(), name));
    let run = project
        .run("test --trace --html a/p.html --junit a/j.xml --report artifacts/r.json .")
        .exits(1);
    assert_eq!(
        workflow_commands(&run.stdout)
            .iter()
            .filter(|line| !line.starts_with("::error file="))
            .count(),
        0,
        "{run}"
    );
    assert_eq!(
        workflow_commands(&run.stdout).len() + workflow_commands(&run.stderr).len(),
        1
    );
    assert_eq!(
        workflow_commands(&project.run("test --no-github .").stdout),
        [""; 0]
    );

    let [page, junit, summary] =
        ["a/p.html", "a/j.xml", "summary.md"].map(|path| project.read(path));
    assert!(
        [&page, &junit, &summary, &run.stdout]
            .iter()
            .all(|text| !text.contains(|c: char| c.is_control() && c != '\n'))
    );
    assert!(page.matches("<script>").count() == 1 && page.contains("&lt;script&gt;x"));
    let (outside, fenced) = summary.split_once("````text\n").unwrap();
    assert!(
        !outside.contains("<script>")
            && !outside.contains('`')
            && fenced.starts_with(&format!("{HOSTILE}\n````\n"))
    );
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(junit.descendants().any(|node| {
        node.attribute("name")
            .is_some_and(|name| name.contains("<script>x</script>\\n```\\n]]>"))
    }));
}

#[test]
fn junit_tells_failures_from_errors() {
    let project = Project::new();
    project
        .spec("a.json", passing())
        .spec("b.json", failing("x"))
        .write("c.json", "{")
        .run("test --junit j.xml .")
        .exits(1);
    let text = project.read("j.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let attribute = |tag: &str, name| {
        document
            .descendants()
            .find(|node| node.has_tag_name(tag))
            .unwrap()
            .attribute(name)
            .unwrap()
    };
    assert_eq!(
        ["tests", "failures", "errors"].map(|name| attribute("testsuite", name)),
        ["3", "1", "1"]
    );
    assert_eq!(
        [attribute("failure", "type"), attribute("error", "type")],
        ["unexpected_exit", "invalid_spec"]
    );
    assert_eq!(attribute("testcase", "classname"), "a");
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let project = Project::new();
    project
        .spec("a.json", passing())
        .run("test a.json")
        .never_says("\x1b");
    project
        .run("test --color always a.json")
        .says("\x1b[32mPASS");
    let under_playtestr = |env: Value, style: Value| {
        let steps = json!([{"expect": {"text": "PASS", "style": style}}, {"exit": 0}]);
        project
            .test(with(
                spec(3, json!([BINARY, "test", "a.json"]), steps),
                json!({"env": env}),
            ))
            .passes()
    };
    under_playtestr(json!({}), json!({"fg": "green"}));
    under_playtestr(json!({"NO_COLOR": "1"}), json!({"fg": "default"}));
}

/// A menu that fails at its fifth step, with a trace and a page.
fn traced_failure() -> Project {
    let project = Project::new();
    let steps = json!([{"expect": "selected 0"}, {"text": "j"}, {"expect": "selected 1"}, {"resize": {"width": 40, "height": 12}}, {"exit": 0}]);
    project
        .test_with(
            "--trace --html page.html",
            impatient(spec(1, target(&["menu"]), steps)),
        )
        .fails_at(5, "assertion_timeout");
    project
}

#[test]
fn a_trace_has_output_resizes_and_markers_but_no_input() {
    let project = traced_failure();
    let events: Vec<Value> = project
        .read("spec.json.cast")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (&events[0]["version"], &events[0]["width"]),
        (&json!(2), &json!(80))
    );
    let of_kind = |kind: &str| {
        events
            .iter()
            .filter(|event| event[1] == kind)
            .map(|event| event[2].as_str().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (of_kind("m").len(), of_kind("r"), of_kind("i").len()),
        (5, vec!["40x12"], 0)
    );
    assert!(of_kind("o").concat().contains("item 5"));
    project.test_with("--trace", passing()).passes();
    assert!(!project.has("spec.json.cast"));
}

#[test]
fn a_trace_of_a_flood_is_bounded_and_still_ends_on_the_last_screen() {
    let project = Project::new();
    let flood = with(
        spec(
            1,
            target(&["log:6000000", "print:the very end"]),
            json!([{"exit": 1}]),
        ),
        json!({"max_output_bytes": 99_000_000}),
    );
    project.test_with("--trace", flood).fails("unexpected_exit");
    let cast = project.read("spec.json.cast");
    assert!(cast.len() < 5 << 20 && cast.contains("the very end"));
}

#[cfg(unix)] // asciinema is for Unix.
#[test]
#[ignore = "needs asciinema"]
fn asciinema_plays_a_trace() {
    let project = traced_failure();
    let steps = json!([{"expect": "selected 1"}, {"exit": 0}]);
    project
        .spec(
            "play.json",
            spec(
                3,
                json!(["asciinema", "play", "-s", "9", "spec.json.cast"]),
                steps,
            ),
        )
        .run("test play.json")
        .exits(0);
}
