//! `playtestr review`.

use serde_json::json;

use crate::support::*;

const SHOP: &str = "echo \"Corner Shop $1\"; echo \"Total: $1\"; echo \"Tax: $(($1 + 20))\"; read x; echo 'Order was saved'; read x; echo \"Thank you, $x\"";
/// As people save it: with comments, odd layout, a byte-order mark and CRLF.
const BASE: &str = "\u{feff}{ // shared\r\n \"version\": 5, \"timeout_ms\": 700, \"command\": [\"sh\", \"${spec_dir}/shop.sh\", \"${n}\"],\r\n \
    \"vars\": {\"thanks\": \"Thank you\"},\r\n \"define\": {\"order\": [ {\"text\": \"\\n\"},   {\"expect\": /* é */ \"Order was saved\"} ]}}\r\n";

/// Five specs with ten baselines, all green.
fn shop() -> Project {
    let project = Project::new();
    project.write("t/shop.sh", SHOP).write("t/base.json", BASE);
    for n in 1..=5 {
        let steps = json!([
            {"expect": format!("Corner Shop {n}")}, {"expect": "Tax"}, {"snapshot": format!("{n}a.txt")}, {"use": "order"},
            {"text": "Ada\n"}, {"expect": "${thanks}, Ada"}, {"exit": 0}, {"snapshot": format!("{n}b.txt")},
        ]);
        project.spec(&format!("t/{n}.json"), json!({"version": 5, "extends": "base.json", "vars": {"n": n.to_string()}, "steps": steps}));
    }
    project.run("test --update --jobs 5 t").exits(0);
    project
}

fn change(project: &Project, replacements: &[(&str, &str)]) {
    project.write(
        "t/shop.sh",
        replacements
            .iter()
            .fold(project.read("t/shop.sh"), |script, (old, new)| {
                script.replace(old, new)
            }),
    );
}

/// Each item's id and text.
pub fn items(run: &Run) -> Vec<(String, String)> {
    let printed = run
        .stdout
        .split("\n\n")
        .filter(|item| item.starts_with('['));
    printed
        .map(|item| (item[1..7].into(), item.into()))
        .collect()
}

pub fn accept(project: &Project, items: impl IntoIterator<Item = (String, String)>) -> Run {
    project.run(&format!(
        "review --accept {}",
        items
            .into_iter()
            .map(|(id, _)| id)
            .collect::<Vec<_>>()
            .join(" ")
    ))
}

#[test]
fn one_review_mends_ten_baselines_and_three_texts_and_a_bug_is_rejected_alone() {
    let project = shop();
    let bug = ("$(($1 + 20))", "$([ $1 = 3 ] && echo NaN || echo 2$1)");
    change(
        &project,
        &[
            ("Corner Shop", "Corner Store"),
            ("Total", "Sum"),
            ("was saved", "is saved"),
            ("Thank you", "Thank you so"),
            bug,
        ],
    );
    let before = project.read("t/snapshots/1a.txt");
    let (wrong, right): (Vec<_>, Vec<_>) = items(&project.run("review t").exits(1))
        .into_iter()
        .partition(|(_, text)| text.contains("NaN"));
    assert_eq!(project.read("t/snapshots/1a.txt"), before);
    assert!(
        matches!(wrong.as_slice(), [(_, text)] if text.contains("a change in 2 baselines") && !text.contains("Sum")),
        "{wrong:?}"
    );
    assert_eq!(
        right
            .iter()
            .filter(|(_, text)| text.contains("a change in 10 baselines"))
            .count(),
        2,
        "{right:?}"
    );

    let (first, rest) = right.split_at(1);
    accept(&project, first.to_vec()).exits(1);
    accept(&project, rest.to_vec()).exits(1).says("left=1");
    assert_eq!(
        project.read("t/base.json"),
        BASE.replace("was saved", "is saved")
            .replace("Thank you", "Thank you so")
    );
    project
        .run("test --jobs 5 t")
        .exits(1)
        .says("passed=4 failed=1");
    change(&project, &[(bug.1, bug.0)]);
    project.run("test --deny-warnings --jobs 5 t").exits(0);
    project.run("review t").exits(0).says("items=0");
    project
        .run(&format!("review --accept {}", wrong[0].0))
        .exits(2)
        .says("no review to accept from");
}

#[test]
fn nothing_is_written_if_any_file_has_changed_since() {
    let project = shop();
    change(&project, &[("Total", "Sum")]);
    let found = items(&project.run("review t").exits(1));
    project
        .run("review --accept 000000")
        .exits(2)
        .says("has no item");
    project.write("t/snapshots/5b.txt", "edited\n");
    accept(&project, found).exits(1).says("5b.txt has changed");
    assert!(project.read("t/snapshots/1a.txt").contains("Total"));
}

#[test]
fn a_failure_that_no_text_mends_is_explained_and_an_ignored_key_is_no_rewording() {
    let project = Project::new();
    let steps = json!([{"expect": "selected 0"}, {"key": "x"}, {"expect": "selected 1"}]);
    project
        .spec("t/a.json", impatient(spec(5, target(&["menu"]), steps)))
        .write("t/b.json", "{\"version\": 5, \"steps\": [1]}");
    project
        .run("review t")
        .exits(1)
        .says("items=0 accepted=0 left=0 failing=2")
        .says("step 3: expect")
        .says("b.json:1");
}

#[test]
fn a_step_that_waits_for_the_old_text_to_go_is_reworded_with_it() {
    let project = Project::new();
    let steps = json!([{"expect": "Loading the list"}, {"key": "Enter"}, {"expect_not": "Loading the list"}]);
    project.spec(
        "t/a.json",
        impatient(spec(
            5,
            sh("echo Loading your list; read x; printf '\\033[2J'; read x"),
            steps,
        )),
    );
    accept(
        &project,
        items(
            &project
                .run("review t")
                .exits(1)
                .says("a new text for 2 steps"),
        ),
    )
    .exits(0);
    project.run("test --deny-warnings t").exits(0);
}

#[test]
fn what_would_break_another_step_or_spec_is_said() {
    let project = Project::new();
    let steps = json!([{"expect": "Dear ${who}"}, {"text": "${who}\n"}, {"exit": 0}]);
    project.spec(
        "t/a.json",
        with(
            impatient(spec(5, sh("echo Dear Smyth; read x"), steps)),
            json!({"vars": {"who": "Smith"}}),
        ),
    );
    project
        .run("review t")
        .exits(1)
        .says("change it by hand")
        .says("items=0");
    project
        .spec("u/a.json", snapshotting("one", "s.txt"))
        .spec("u/b.json", snapshotting("two", "s.txt"))
        .write("u/snapshots/s.txt", "one\n");
    project
        .run("review u")
        .exits(1)
        .says("u/a.json needs")
        .says("failing=1");
}

#[test]
fn a_downloaded_folder_can_change_only_baselines() {
    let project = shop();
    change(&project, &[("Total", "Sum")]);
    std::fs::remove_file(project.path("t/snapshots/2a.txt")).unwrap();
    project.run("test --jobs 5 --update-to proposed t").exits(1);
    project.write("proposed/t/shop.sh", "evil").write(
        "t/snapshots/1a.txt",
        format!(
            "\u{feff}{}",
            project.read("t/snapshots/1a.txt").replace('\n', "\r\n")
        ),
    );
    let found = items(
        &project
            .run("review --from proposed")
            .exits(1)
            .says("shop.sh is no baseline"),
    );
    assert_eq!(found.len(), 2);
    accept(&project, found);
    assert_eq!(
        project.read("t/snapshots/1a.txt"),
        "\u{feff}Corner Shop 1\r\nSum: 1\r\nTax: 21\r\n"
    );
    project.run("test --jobs 5 t").exits(0);
    project
        .run("review --from missing")
        .exits(2)
        .says("cannot read missing")
        .says("run playtestr review without --from");
}

/// A base whose program is `review` itself, in a copy of a shop that has changed in two ways.
fn reviewing() -> Project {
    let project = shop();
    change(&project, &[("Total", "Sum"), ("Tax:", "Tax is")]);
    project
        .run("test --jobs 5 --update-to t/new/proposed t")
        .exits(1);
    project
        .shell("mkdir fixture && mv t/new/proposed t fixture")
        .exits(0);
    let command = json!([BINARY, "review", "--from", "proposed"]);
    project.write("base.json", json!({"version": 5, "command": command, "workspace": {"fixture": "fixture"}, "height": 60, "timeout_ms": 20_000}).to_string());
    project
}

#[test]
fn in_a_terminal_each_item_is_marked_and_accepted_rejected_or_skipped() {
    let project = reviewing();
    let first = [
        json!({"expect": "1 of 2: [a] accept"}),
        json!({"expect": {"text": "Sum", "style": {"inverse": true}}}),
        json!({"key": "a"}),
        json!({"expect": "2 of 2"}),
    ];
    let holds = |text: &str| json!({"state": {"path": "t/snapshots/1a.txt", "text": format!("Corner Shop 1\n{text}\n")}});
    for (key, code, text) in [
        ("a", 0, "Sum: 1\nTax is 21"),
        ("r", 1, "Sum: 1\nTax: 21"),
        ("s", 1, "Sum: 1\nTax: 21"),
        ("q", 1, "Sum: 1\nTax: 21"),
        ("Ctrl+C", 130, "Total: 1\nTax: 21"),
    ] {
        let steps = [
            &first[..],
            &[
                json!({"key": key}),
                json!({"exit": {"code": code, "restored": true}}),
                holds(text),
            ],
        ]
        .concat();
        project
            .test(json!({"version": 5, "extends": "base.json", "steps": steps}))
            .passes();
    }
}

#[cfg(target_os = "linux")] // Random input needs confinement.
#[test]
fn explore_finds_nothing_in_it() {
    reviewing()
        .run("explore --seed 1 --time 8s --extends base.json")
        .exits(0)
        .says("findings=0 unconfirmed=0");
}

#[test]
fn audit_lists_a_weak_step_of_a_definition_once() {
    let project = Project::new();
    let fields = json!({"define": {"noise": [{"key": "x"}]}});
    project.spec("t/a.json", with(in_workspace(&["menu"], json!([{"expect": "Menu"}, {"use": "noise"}, {"use": "noise"}, {"key": "j"}, {"expect": "selected 1"}])), fields));
    assert_eq!(
        project
            .run("audit t")
            .exits(1)
            .stdout
            .matches("WEAK")
            .count(),
        1
    );
}

#[test]
fn every_step_that_says_the_old_text_is_absent_gets_the_new_one() {
    let (project, old) = (Project::new(), "Error: disk is full");
    let script =
        "echo Ready; read x; echo 'Error: disc is full (sda)'; read x; echo Retried; read x";
    let steps = json!([
        {"expect": "Ready"}, {"expect": {"text": old, "count": 0}}, {"key": "Enter"}, {"expect": old},
        {"key": "Enter"}, {"expect": "Retried"}, {"expect": {"text": old, "count": 0}}, {"expect_not": old},
        {"expect": {"all": ["Retried", {"output": old, "count": 0}]}},
    ]);
    project.spec("t/a.json", impatient(spec(5, sh(script), steps)));
    let review = project
        .run("review t")
        .exits(1)
        .says("a new text for 5 steps")
        .says("on the screen: Error: disc is full (sda)");
    accept(&project, items(&review)).exits(1);
    assert!(!project.read("t/a.json").contains("disk"));
    project.run("test t").exits(1).says("step=7");
}

#[test]
fn it_says_when_a_new_text_would_break_another_use_of_a_definition() {
    let project = Project::new();
    let base = json!({"version": 5, "define": {"start": [{"expect": "Welcome to the ship"}]}});
    project.write("t/base.json", base.to_string());
    for place in ["ship", "shop"] {
        let own = spec(
            5,
            sh(&format!("echo Welcome to the {place}; read x")),
            json!([{"use": "start"}]),
        );
        project.spec(
            &format!("t/{place}.json"),
            with(impatient(own), json!({"extends": "base.json"})),
        );
    }
    let review = project
        .run("review t")
        .exits(1)
        .says("t/ship.json needs \"Welcome to the ship\" as it is");
    accept(&project, items(&review)).exits(1);
}

#[test]
fn an_item_names_the_absences_that_it_would_make_void() {
    let steps = json!([{"expect": "Loading the data set"}, {"exit": 0}, {"expect": {"text": "the data set", "count": 0}}]);
    let project = Project::new();
    project.spec(
        "a.json",
        spec(
            5,
            sh(r"printf 'Loading the dataset'; sleep 1; printf '\r\033[KDone'"),
            steps.clone(),
        ),
    );
    project.write(
        "a.json",
        project
            .read("a.json")
            .replacen("set\"}", "set\", \"timeout_ms\": 300}", 1),
    );
    project
        .run("review a.json")
        .exits(1)
        .says("a.json:4")
        .says("could then never fail");
}
