//! What `record --keys` makes of a flow: short, steady, and able to fail.

use serde_json::{Value, json};

use crate::support::*;

/// `<wait:…>` and `<snapshot>` aside, each character is an input of its own, as from a person.
fn record(project: &Project, keys: &str, command: &str) -> (Run, Vec<Value>) {
    let run = project
        .run(&format!(
            "record --output t/flow.json --keys '{keys}' {command}"
        ))
        .exits(0);
    println!("{}", project.read("t/flow.json"));
    let spec: Value = serde_json::from_str(&project.read("t/flow.json")).unwrap();
    assert_fits_schema("spec", 5, &spec);
    (run, spec["steps"].as_array().unwrap().clone())
}

fn fails_after_changing(project: &Project, file: &str, word: &str, other: &str) {
    let contents = std::fs::read(project.path(file)).unwrap();
    let changed = regex::bytes::Regex::new(word)
        .unwrap()
        .replace_all(&contents, other.as_bytes());
    assert!(changed != contents, "{file} has no {word}");
    project
        .write(file, changed)
        .run("test t/flow.json")
        .exits(1)
        .says(": step ");
}

fn is_steady(project: &Project) {
    let runs = std::env::var("PLAYTESTR_RECORDING_REPEATS").unwrap_or("16".into());
    project
        .run(&format!(
            "test --deny-warnings --repeat {runs} --jobs 8 t/flow.json"
        ))
        .exits(0);
}

/// `careful` is what a person would write for the same flow. It has to pass too.
fn is_about_as_short(project: &Project, recorded: &[Value], careful: Value) {
    let careful_steps = careful["steps"].as_array().unwrap().len();
    println!("{} steps, against {careful_steps}", recorded.len());
    assert!(recorded.len() * 2 <= careful_steps * 3);
    project
        .test_with(
            "--update --deny-warnings",
            with(careful, json!({"version": 5})),
        )
        .passes();
}

#[test]
fn only_the_ids_in_a_table_are_masked() {
    let project = Project::new();
    let row =
        "echo \"$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')  12  7%  fix $word parser  3 of 9\"";
    project.write(
        "app.sh",
        format!("echo Commits; for word in alpha beta gamma delta zeta eta; do {row}; done"),
    );
    record(&project, "", "sh app.sh")
        .0
        .says("Pin it")
        .never_says("GIT_AUTHOR_DATE");
    project.run("record --output git.json --keys '' sh -c 'mkdir .git; echo Commits; echo a1$(od -An -N3 -tx1 /dev/urandom | tr -d \" \")'").says("GIT_AUTHOR_DATE");
    assert!(
        project
            .read("t/snapshots/flow-end.txt")
            .starts_with("Commits\n<ID>  12  7%  fix alpha parser  3 of 9\n<ID>")
    );
    is_steady(&project);
    fails_after_changing(&project, "app.sh", "gamma", "gamut");
}

#[test]
fn words_that_vary_cost_only_their_pane_and_are_explained() {
    let project = Project::new();
    // The tips take turns. Picked at random, all replays would now and then get the same one.
    let runs = project.path("runs");
    let tip = format!(
        "echo >> {runs:?}; case $(wc -l < {runs:?}) in *[13579]) tip='Water it ';; *) tip='Rake more';; esac"
    );
    project.write(
        "app.sh",
        format!("{tip}; echo Garden; echo \"│roses│$tip│tulips│\"; echo 'Water it'"),
    );
    let run = project
        .run("record --output t/flow.json --keys '' sh app.sh")
        .exits(0);
    run.says("row 2 was").says("Pin it");
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "Garden\n│roses│░░░░░░░░░│tulips│\nWater it\n"
    );
}

#[test]
fn a_prompt_with_this_machines_name_is_masked_and_each_new_one_is_awaited() {
    let project = Project::new();
    project.write(
        "app.sh",
        "while printf '%s@%s $ ' \"$(id -un)\" \"$(uname -n)\"; read line; do echo \"$line$line\"; done",
    );
    let (run, steps) = record(&project, "ab<Enter>cd<Enter>", "sh app.sh");
    run.says("names this machine");
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "<USER@HOST> $ ab\nabab\n<USER@HOST> $ cd\ncdcd\n<USER@HOST> $\n"
    );
    assert_eq!(
        steps
            .iter()
            .filter(|step| step["expect"]["new"] == true)
            .count(),
        2
    );
    assert!(
        !project
            .read("t/flow.json")
            .contains(&format!("@{}", project.shell("uname -n").stdout.trim()))
    );
}

#[test]
fn moving_through_a_list_is_one_step_that_names_its_row() {
    let project = Project::new();
    let menu = target(&["menu"]);
    let (_, steps) = record(
        &project,
        "j<wait:selected 1><j><j><j><Enter>",
        &format!("{} menu", menu[0]),
    );
    assert!(steps.contains(&json!({"key": "j", "until": "> item 4"})));
}

#[test]
#[ignore = "needs python3"]
fn a_program_that_takes_a_quick_enter_for_a_paste_gets_a_key_delay() {
    let project = Project::new();
    let program = "import os, time, tty\ntty.setcbreak(0)\nprint('Message: ', end='', flush=True)\nlast = 0\n\
        while (key := os.read(0, 1)) != b'\\n' or time.time() - last < 0.1:\n    last = time.time()\n    os.write(1, key)\n\
        print('\\nSent')";
    record(
        project.write("app.py", program),
        "hello<Enter>",
        "python3 app.py",
    )
    .0
    .says("key_delay_ms");
    project.run("test --deny-warnings t").exits(0);
}

#[test]
#[ignore = "needs Clack"]
fn a_wizard_is_its_questions_its_answers_and_no_password() {
    let project = Project::new().with_env("PLAYTESTR_PASSWORD", "hunter22");
    std::os::unix::fs::symlink(
        repository("tests/node_modules"),
        project.path("node_modules"),
    )
    .unwrap();
    project.write(
        "wizard.mjs",
        std::fs::read(repository("tests/data/programs/wizard.mjs")).unwrap(),
    );
    // A person's keys, one at a time.
    let user = json!([
        {"expect": "Project name"}, {"text": "my-shop\n"}, {"expect": "Deploy key"}, {"text": "hunter22\n"},
        {"expect": "Svelte"}, {"key": "ArrowDown"}, {"expect": "● Vue"}, {"key": "ArrowDown"}, {"expect": "● React"},
        {"key": "Enter"}, {"exit": 0, "timeout_ms": 120_000},
    ]);
    let recorder = spec(
        4,
        json!([
            BINARY,
            "record",
            "--output",
            "t/flow.json",
            "node",
            "wizard.mjs"
        ]),
        user,
    );
    project
        .test(with(
            recorder,
            json!({"run_timeout_ms": 150_000, "key_delay_ms": 60}),
        ))
        .passes();
    let wanted = json!([
        {"expect": "Project name:"}, {"text": "my-shop"}, {"key": "Enter"},
        {"expect": "Deploy key:"}, {"text": {"env": "PLAYTESTR_PASSWORD"}}, {"key": "Enter"},
        {"expect": "Select a framework:"}, {"key": "ArrowDown", "until": "● React"}, {"key": "Enter"},
        {"exit": 0}, {"snapshot": {"name": "flow-end.txt", "styles": "words"}},
    ]);
    let mut steps =
        serde_json::from_str::<Value>(&project.read("t/flow.json")).unwrap()["steps"].take();
    steps
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|step| _ = step.as_object_mut().unwrap().remove("timeout_ms"));
    assert_eq!(steps, wanted);
    let careful = json!([
        {"expect": "Project name"}, {"text": "my-shop\n"}, {"expect": "Deploy key"}, {"text": {"env": "PLAYTESTR_PASSWORD"}},
        {"key": "Enter"}, {"expect": "● Vanilla"}, {"key": "ArrowDown", "until": "● React"}, {"key": "Enter"},
        {"exit": 0}, {"expect": "Scaffolded my-shop with React and a key of 8 letters"},
    ]);
    is_about_as_short(
        &project,
        steps.as_array().unwrap(),
        spec(4, json!(["node", "wizard.mjs"]), careful),
    );
    is_steady(&project);
    fails_after_changing(&project, "wizard.mjs", "Scaffolded", "Created");
}

#[test]
#[ignore = "needs git and tig"]
fn a_snapshot_of_tig_keeps_its_words() {
    let project = Project::new();
    project.copy_from(&repository("docs/recipes"), "r");
    project.write(
        "r/base.json",
        project
            .read("r/git-repository.json")
            .replace("GIT_", "UNPINNED_"),
    );
    record(
        &project,
        "<wait:commit 1 of 2><snapshot>Q",
        "--extends r/base.json tig",
    );
    let screen = project.read("t/snapshots/flow-end.txt");
    assert!(
        ["Water it", "Plant the seed", "commit 1 of 2"]
            .iter()
            .all(|words| screen.contains(words)),
        "{screen}"
    );
    is_steady(&project);
}

#[test]
#[ignore = "needs git and lazygit"]
fn a_lazygit_rebase_needs_the_key_that_drops_the_commit() {
    let project = Project::new();
    project.copy_from(&repository("docs/recipes"), "r");
    let (_, steps) = record(
        &project,
        "<wait:Plant the seed>4d<Enter><wait:1 of 1><snapshot>q",
        "--extends r/lazygit/base.json",
    );
    let careful = json!([
        {"expect": "Plant the seed"}, {"key": "4"}, {"expect": "Patch"}, {"key": "d"}, {"expect": "Drop commit"},
        {"key": "Enter"}, {"expect": {"text": "Water it", "count": 0, "region": {"box": "Commits"}}}, {"key": "q"}, {"exit": 0},
    ]);
    is_about_as_short(
        &project,
        &steps,
        json!({"extends": "r/lazygit/base.json", "steps": careful}),
    );
    is_steady(&project);
    project.run("audit --jobs 4 t").exits(0);
    fails_after_changing(
        &project,
        "r/git-repository.json",
        "Plant the seed",
        "Plant the seedling",
    );
}

#[test]
#[ignore = "needs fish"]
fn commands_in_fish_wait_for_new_prompts() {
    let project = Project::new();
    project.write(
        "base.json",
        r#"{"version": 4, "env": {"WORD": "cod"}, "timeout_ms": 15000}"#,
    );
    let (_, steps) = record(
        &project,
        "string upper $WORD<Enter>true<Enter>math 6 x 7<Enter><Ctrl+D>",
        "--extends base.json fish",
    );
    let prompt_after =
        |answer: &str| json!({"expect": {"regex": format!(r"{answer}\n.*[>#]$"), "new": true}});
    let careful = json!([
        {"expect": {"regex": "[>#]$"}}, {"text": "string upper $WORD"}, {"key": "Enter"}, prompt_after("COD"),
        {"text": "true"}, {"key": "Enter"}, prompt_after("true"), {"text": "math 6 x 7"}, {"key": "Enter"}, prompt_after("42"),
        {"key": "Ctrl+D"}, {"exit": 0},
    ]);
    let own = json!({"extends": "base.json", "command": ["fish"], "workspace": {"home": "temporary"}, "width": 200});
    is_about_as_short(&project, &steps, with(own, json!({"steps": careful})));
    assert!(steps.iter().any(|step| step["expect"]["new"] == true));
    is_steady(&project);
    fails_after_changing(&project, "base.json", "cod", "eel");
}

#[test]
#[ignore = "needs Textual"]
fn a_textual_recording_is_short_and_steady() {
    let project = Project::new();
    project.write(
        "tasks.py",
        std::fs::read(repository("docs/recipes/tasks.py")).unwrap(),
    );
    project.write("base.json", r#"{"version": 4, "timeout_ms": 30000}"#);
    let (_, steps) = record(
        &project,
        "<ArrowDown><Tab><Enter><wait:Written><snapshot>q",
        "--extends base.json python3 tasks.py",
    );
    let careful = json!([
        {"expect": "Nothing chosen"}, {"key": "ArrowDown"}, {"expect": {"text": "Write the report", "style": {"bg": "#ff8700"}}},
        {"key": "Tab"}, {"key": "Enter"}, {"expect": "Written to today.txt"}, {"snapshot": "a"}, {"key": "q"}, {"exit": 0},
    ]);
    let own = json!({"extends": "base.json", "command": ["python3", "tasks.py"], "masks": [{"regex": r"\d\d:\d\d:\d\d"}]});
    is_about_as_short(&project, &steps, with(own, json!({"steps": careful})));
    is_steady(&project);
    fails_after_changing(&project, "tasks.py", "Write the report", "Write the letter");
}

#[test]
#[ignore = "needs htop"]
fn an_htop_recording_is_short_and_steady() {
    let project = Project::new();
    project.shell("cp \"$(command -v htop)\" htop").exits(0);
    let command = json!(["${spec_dir}/htop"]);
    let base = json!({"version": 4, "workspace": {"home": "temporary"}, "command": command, "timeout_ms": 15_000});
    let (_, steps) = record(
        project.write("base.json", base.to_string()),
        "<F1><snapshot><Space>q",
        "--extends base.json",
    );
    let careful = json!([
        {"expect": "F1Help"}, {"key": "F1"}, {"expect": "Released under"}, {"snapshot": "a"}, {"key": "Space"},
        {"expect": "F1Help"}, {"key": "q"}, {"exit": 0},
    ]);
    is_about_as_short(
        &project,
        &steps,
        json!({"extends": "base.json", "steps": careful}),
    );
    is_steady(&project);
    fails_after_changing(&project, "htop", "Released", "Reloaded");
}
