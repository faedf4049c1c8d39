//! `review` follows a new wording or look in a recorded suite, and nothing else.

use serde_json::json;

use crate::review::{accept, items};
use crate::support::*;

/// A list with a highlight, a question and an answer.
const APP: &str = r#"stty -echo -icanon; at=1
draw() {
  printf '\033[H\033[2J┌─ Todos ──────┐\n'; n=0
  for item in apples beans carrots dates; do
    n=$((n + 1)); [ $n = $at ] && printf '\033[44m'; printf '%s\033[m\n' $item
  done
  printf '\033[32mj down, d drop\033[m\n'
}
while draw; key=$(dd bs=1 count=1 2>/dev/null); [ "$key" != d ]; do at=$((at + 1)); done
echo 'Are you sure?'; key=$(dd bs=1 count=1 2>/dev/null)
echo "Dropped item $at"; echo 'Left: 3'
"#;

fn recorded() -> Project {
    let project = Project::new();
    project.write("app.sh", APP);
    project
        .run(
            "record --jobs 2 --output t/a.json --keys '<snapshot>j<j>j<d><snapshot>y' -- sh app.sh",
        )
        .exits(0);
    project
        .run("record --jobs 2 --output t/b.json --keys '<ArrowDown><d>y' -- sh app.sh")
        .exits(0);
    project
}

fn changed(replacements: &[(&str, &str)]) -> Project {
    let project = recorded();
    project.write(
        "app.sh",
        replacements
            .iter()
            .fold(APP.to_string(), |app, (old, new)| app.replace(old, new)),
    );
    project.run("test --jobs 2 t").exits(1);
    project
}

#[test]
fn one_review_with_one_item_mends_a_renamed_panel_a_reworded_question_and_a_new_colour() {
    for replacement in [
        ("Todos ──", "My list "),
        ("Are you sure?", "Shall it really go?"),
        ("[44m", "[45m"),
    ] {
        let project = changed(&[replacement]);
        let found = items(&project.run("review t").exits(1).says("failing=0"));
        assert_eq!(found.len(), 1, "{found:#?}");
        accept(&project, found).exits(0);
        project.run("test --deny-warnings t").exits(0);
    }
}

#[test]
fn a_bug_beside_a_new_look_is_rejected_alone() {
    let project = changed(&[
        ("[44m", "[45m"),
        ("[32m", "[36m"),
        ("Are you sure?", "Really?"),
        ("Left: 3", "Left: 4"),
    ]);
    let (wrong, right): (Vec<_>, Vec<_>) = items(&project.run("review t").exits(1))
        .into_iter()
        .partition(|(_, text)| text.contains("Left: 4"));
    assert_eq!(wrong.len(), 1, "{wrong:#?}");
    accept(&project, right).exits(1);
    project.run("test t").exits(1);
    project.write(
        "app.sh",
        project.read("app.sh").replace("Left: 4", "Left: 3"),
    );
    project.run("test --deny-warnings t").exits(0);
}

#[test]
fn a_question_that_has_gone_a_dead_key_and_a_lost_highlight_are_not_reworded_away() {
    for (replacement, advice) in [
        (
            (
                "echo 'Are you sure?'; key=$(dd bs=1 count=1 2>/dev/null)",
                "echo",
            ),
            "has gone",
        ),
        (("at=$((at + 1))", ":"), "has not answered"),
        (("[44m", "[m"), "has not answered"),
    ] {
        let project = recorded();
        project.write(
            "app.sh",
            APP.replace(replacement.0, replacement.1)
                .replace("'Left: 3'", "'Left: 3'; sleep 1"),
        );
        let review = project
            .run("review t")
            .exits(1)
            .says("failing=2")
            .never_says("a new ");
        assert!(
            review.stdout.contains(advice) || review.stdout.contains("--replace"),
            "{review}"
        );
    }
}

#[test]
fn replace_says_outright_what_nothing_else_shows() {
    let project = Project::new();
    let steps = json!([
        {"expect": {"all": [{"text": "milk", "region": {"box": "Todos"}}, {"regex": "^Todos: \\d"}, {"title": "Todos"}]}},
        {"mouse": {"action": "click", "text": "[Todos]"}},
        {"expect": "Bye"}, {"expect": {"text": "No Todos", "count": 0}},
    ]);
    let program = sh(
        "stty -icanon -echo; printf '\\033[?1000h\\033]2;Cart\\007┌Cart┐\\n│milk│\\n└────┘\\nCart: 1\\n[Cart]'; head -c 1 >/dev/null; echo Bye; cat",
    );
    project.spec("t/a.json", impatient(v5(program, steps)));
    project.run("review t").exits(1).says("--replace OLD NEW");
    accept(
        &project,
        items(&project.run("review --replace Todos Cart t").exits(1)),
    )
    .exits(0);
    assert!(!project.read("t/a.json").contains("Todos"));
    project.run("test --deny-warnings t").exits(0);
}

#[test]
fn a_colour_is_changed_in_its_variable() {
    let project = Project::new();
    let steps = json!([{"expect": {"text": "Saved", "style": {"fg": "${good}", "bold": true}}}, {"exit": 0}]);
    project.spec(
        "t/a.json",
        with(
            impatient(v5(sh("printf 'All of it is \\033[1;36mSaved'"), steps)),
            json!({"vars": {"good": "green"}}),
        ),
    );
    accept(&project, items(&project.run("review t").exits(1))).exits(0);
    assert!(project.read("t/a.json").contains(r#""good":"cyan""#));
    project.run("test t").exits(0);
}

#[test]
fn a_renamed_title_is_followed_where_a_key_only_marks_it() {
    let project = Project::new();
    let app = r"stty -echo; echo '┌─ Todos ─┐'; read key; printf '\033[H┌─ \033[44mTodos\033[m ─┐'; read key";
    let marked = json!({"text": "Todos", "style": {"bg": "blue"}});
    let steps =
        json!([{"expect": "┌─"}, {"key": "Enter"}, {"expect": marked}, {"snapshot": "a.txt"}]);
    project.write("app.sh", app);
    project.spec("t/a.json", spec(5, json!(["sh", "app.sh"]), steps));
    project.run("test --update t").exits(0);
    project.write("app.sh", app.replace("Todos", "My list"));
    accept(&project, items(&project.run("review t").exits(1))).exits(0);
    project.run("test --deny-warnings t").exits(0);
}

#[test]
fn a_bug_in_recoloured_words_is_rejected_with_its_own_colour_and_the_theme_accepted() {
    let project = Project::new();
    let app = |paper: u8, ink: u8, count: u8| {
        let script = format!("printf '\\033[{paper}mStock\\n\\033[{ink}mLeft: {count}\\033[m\\n'");
        let steps = json!([{"exit": 0}, {"snapshot": {"name": "stock.txt", "styles": true}}]);
        project.spec("spec.json", v5(sh(&script), steps))
    };
    app(44, 32, 3).run("test --update spec.json").exits(0);
    let (wrong, right): (Vec<_>, Vec<_>) = items(&app(45, 31, 4).run("review spec.json").exits(1))
        .into_iter()
        .partition(|(_, text)| text.contains("Left: 4"));
    assert_eq!([wrong.len(), right.len()], [1, 1], "{wrong:#?} {right:#?}");
    accept(&project, right).exits(1);
    project.run("test spec.json").exits(1);
    app(45, 32, 3).run("test spec.json").exits(0);
}

#[test]
fn a_message_that_goes_by_itself_stays_in_a_changed_baseline() {
    let project = Project::new();
    let app = |title: &str| {
        let script = format!(
            "echo {title}; printf 'All was saved'; sleep 2; printf '\\r\\033[KReady'; read x"
        );
        let steps = json!([{"expect": "saved"}, {"snapshot": "saved.txt", "timeout_ms": 4_000}]);
        project.spec("spec.json", v5(sh(&script), steps));
    };
    project.write("snapshots/saved.txt", "Todos\nAll was saved\n");
    app("Tasks");
    let found = items(&project.run("review spec.json").exits(1));
    assert_eq!(found.len(), 1, "{found:#?}");
    app("Chores");
    project.run("test --update spec.json").exits(0);
    assert_eq!(
        project.read("snapshots/saved.txt"),
        "Chores\nAll was saved\n"
    );
}
