//! `playtestr record`, driven through a PTY by playtestr.

use serde_json::{Value, json};

use crate::support::*;

const HOTKEY: &str = "Ctrl+]";

/// Records `command` into `t/flow.json` while a user takes these steps, and sees the terminal restored.
fn record(project: &Project, flags: &[&str], command: Value, steps: Value, code: u8) -> String {
    let recorder = [BINARY, "record", "--output", "t/flow.json"]
        .iter()
        .chain(flags)
        .chain(&["--"])
        .map(|word| json!(word))
        .collect();
    let mut steps = steps.as_array().unwrap().clone();
    steps.push(json!({"exit": {"code": code, "restored": true}, "timeout_ms": 120_000}));
    steps.push(json!({"snapshot": {"name": "said", "scrollback": true}}));
    let user = spec(
        3,
        [recorder, command.as_array().unwrap().clone()]
            .concat()
            .into(),
        steps.into(),
    );
    project
        .test_with("--update", with(user, json!({"run_timeout_ms": 150_000})))
        .passes();
    let said = project.read("snapshots/said").replace('\n', "");
    // Only the process that made a workspace may remove it, so a killed recorder leaves its one.
    assert_eq!(
        project.names_in(&project.temp).len(),
        usize::from(said.contains("ended unexpectedly"))
    );
    said
}

fn steps_of(project: &Project) -> Value {
    let spec: Value = serde_json::from_str(&project.read("t/flow.json")).unwrap();
    assert_fits_schema("spec", 5, &spec);
    spec["steps"].clone()
}

#[test]
fn a_recording_is_readable_and_notices_one_changed_word() {
    let project = Project::new();
    let program = "echo 'Welcome aboard'; printf 'Name: '; read n; printf '\\033[H\\033[2J'; echo \"Hello $n, all done\"; exit 3";
    let user = json!([{"expect": "Name: "}, {"text": "A"}, {"text": "d"}, {"text": "a"}, {"key": "Enter"}]);
    let said = record(
        project.write("app.sh", program),
        &[],
        json!(["sh", "app.sh"]),
        user,
        0,
    );
    assert!(
        said.contains("run it again") && said.contains("Saved t/flow.json"),
        "{said}"
    );
    let steps = json!([{"expect": "Welcome aboard"}, {"expect": "Name:"}, {"text": "Ada"}, {"key": "Enter"}, {"exit": 3}, {"snapshot": "flow-end.txt"}]);
    assert_eq!(steps_of(&project), steps);
    project.run("test --deny-warnings --repeat 5 t").exits(0);
    for (word, other) in [("done", "gone"), ("aboard", "ashore")] {
        project
            .write("app.sh", program.replace(word, other))
            .run("test t")
            .exits(1);
    }
}

#[test]
fn the_hotkey_takes_a_snapshot_and_a_blank_ending_keeps_the_screen_before_it() {
    let project = Project::new();
    let user = json!([{"expect": "selected 0"}, {"key": HOTKEY}, {"text": "j"}, {"expect": "selected 1"}, {"key": "Enter"}]);
    project.write("t/snapshots/flow-1.txt", "mine");
    record(
        &project,
        &["--no-replay"],
        target(&["print:\x1b[?1049h", "menu", "print:\x1b[?1049l"]),
        user,
        0,
    );
    assert!(
        project
            .read("t/snapshots/flow-1-2.txt")
            .contains("> item 0")
            && project
                .read("t/snapshots/flow-end.txt")
                .contains("> item 1")
    );
    assert_eq!(project.read("t/snapshots/flow-1.txt"), "mine");
    project.run("test --deny-warnings t").exits(0);
}

#[test]
fn a_password_is_never_stored() {
    let project = Project::new().with_env("PLAYTESTR_PASSWORD", "hunter22");
    let program =
        sh("stty -echo; printf 'Password: '; read p; stty echo; echo; echo \"${#p} letters: $p\"");
    let user = json!([
        {"expect": "Password: "}, {"text": "wrong"}, {"key": "Ctrl+U"},
        {"text": "hunter2x"}, {"key": "Backspace"}, {"text": "2\r"},
    ]);
    assert!(record(&project, &[], program, user, 0).contains("Set PLAYTESTR_PASSWORD"));
    assert_eq!(
        steps_of(&project)[1],
        json!({"text": {"env": "PLAYTESTR_PASSWORD"}})
    );
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "Password:\n8 letters: <SECRET>\n"
    );
    project.run("test t").exits(0);
}

#[test]
fn what_varies_is_masked_and_listed_and_a_fixture_comes_along() {
    let project = Project::new();
    let program = sh(
        "cat seed.txt; echo \"pid $$ of 3 in $PWD\"; date '+on %F at %H:%M'; echo \"since $(date +%s)s\"; echo x >seed.txt",
    );
    let said = record(
        project.write("data/seed.txt", "seeded\n"),
        &["--fixture", "data"],
        program,
        json!([]),
        0,
    );
    assert_eq!(said.matches("Review this mask").count(), 4, "{said}");
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "seeded\npid <N> of 3 in <WORKSPACE>\non <DATE> at <TIME>\nsince <N>s\n"
    );
    assert_eq!(
        project.read("data/seed.txt"),
        project.read("t/flow-fixture/seed.txt")
    );
    project.run("test t").exits(0);
}

#[test]
fn a_mask_spares_steady_text() {
    let project = Project::new();
    let program = r#"echo "$$ items"; read x; printf '\033[H\033[2J42 euros\nPaid 42\nUser id 7\nOrder id %s' $$"#;
    let user = json!([{"expect": "items"}, {"key": HOTKEY}, {"key": "Enter"}]);
    let said = record(
        project.write("app.sh", program),
        &[],
        json!(["sh", "app.sh"]),
        user,
        0,
    );
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "42 euros\nPaid 42\nUser id 7\nOrder id <N>\n"
    );
    assert!(!said.contains("also hides"), "{said}");
    project.run("test t").exits(0);
}

#[test]
fn a_live_table_costs_no_other_snapshot_its_rows() {
    let project = Project::new();
    let help =
        "for word in a b c d e f g; do echo help $word; done; read x; printf '\\033[H\\033[2J'";
    let program = sh(&format!(
        "{help}; echo Processes; for n in 1 2 3 4 5 6; do echo $n $$ $$; done"
    ));
    let said = record(
        &project,
        &[],
        program,
        json!([{"expect": "help g"}, {"key": HOTKEY}, {"key": "Enter"}]),
        0,
    );
    assert_eq!(
        project
            .read("t/snapshots/flow-1.txt")
            .matches("help")
            .count(),
        7
    );
    assert_eq!(project.read("t/snapshots/flow-end.txt"), "Processes\n");
    assert!(
        said.contains("all that flow-end.txt checks: {\"rows\": [1, 1]}"),
        "{said}"
    );
    project.run("test t").exits(0);
}

#[test]
fn todays_name_is_neither_expected_nor_kept() {
    let project = Project::new();
    let program = sh("date '+It is %A now'; read x; date '+due %b %d, %Y'");
    record(
        &project,
        &[],
        program,
        json!([{"expect": "now"}, {"key": "Enter"}]),
        0,
    );
    assert_eq!(
        project.read("t/snapshots/flow-end.txt"),
        "It is <WEEKDAY> now\n\ndue <DATE>\n"
    );
    assert!(!steps_of(&project).to_string().contains("day"));
}

#[test]
fn a_program_that_fails_at_once_gets_a_word_about_fixtures() {
    let said = record(
        Project::new().write("notes.txt", "here"),
        &["--no-replay"],
        json!(["cat", "notes.txt"]),
        json!([]),
        0,
    );
    assert!(
        said.contains("in an empty directory") && said.contains("--fixture DIR"),
        "{said}"
    );
}

#[test]
fn a_recording_that_does_not_replay_is_kept_as_a_draft() {
    for second_time in ["exit 1", "echo 'it was there already'"] {
        let project = Project::new();
        let marker = project.path("marker").display().to_string();
        let program = sh(&format!(
            "echo start; if [ -e {marker} ]; then {second_time}; else touch {marker}; echo created; fi"
        ));
        assert!(record(&project, &[], program, json!([]), 1).contains("kept as t/flow.json.draft"));
        assert!(
            project.read("t/flow.json.draft").contains("DRAFT: ") && !project.has("t/flow.json")
        );
        project.run("test --list t").exits(2).says("no specs");
    }
}

#[test]
fn the_terminal_is_restored_and_the_target_stopped_however_recording_ends() {
    let endings = [
        ("kill -TERM $PPID", 130),
        ("kill -HUP $PPID", 130),
        // macOS hands a killed process's children to no one who could stop them.
        #[cfg(target_os = "linux")]
        ("kill -KILL $PPID", 1),
    ];
    for (ending, code) in endings {
        let project = Project::new();
        let pid = project.path("pid").display().to_string();
        let program = sh(&format!(
            "trap '' HUP INT; echo $$ >{pid}; printf '\\033[?1000h\\033[?25lUP'; read x; {ending}; sleep 99"
        ));
        record(
            &project,
            &[],
            program,
            json!([{"expect": "UP"}, {"key": "Enter"}]),
            code,
        );
        assert!(!project.has("t/flow.json") && !is_alive(&project, "pid"));
    }
}

#[test]
fn recording_needs_a_terminal_a_free_name_and_a_program() {
    let project = Project::new();
    project
        .run("record --output a.json -- true")
        .exits(2)
        .says("needs a terminal");
    project
        .write("a.json", "mine")
        .run("record --output a.json -- true")
        .exits(2)
        .says("already exists");
    assert!(
        record(&project, &[], json!(["no-such-program"]), json!([]), 1)
            .contains("not found on PATH")
    );
}

#[test]
#[ignore = "needs vim, fzf, dialog, htop and python3"]
fn flows_recorded_in_real_programs_replay_a_hundred_times() {
    let flows = json!([
        [["vim", "notes.txt"], [
            {"expect": "notes.txt"}, {"text": "i"}, {"expect": "INSERT"}, {"text": "hello world"}, {"key": "Escape"},
            {"expect_not": "INSERT"}, {"text": ":wq"}, {"key": "Enter"},
        ]],
        [["sh", "-c", "printf 'apple\\nbanana\\ncherry\\n' | fzf"], [{"expect": "3/3"}, {"text": "ban"}, {"expect": "1/3"}, {"key": "Enter"}]],
        [["dialog", "--menu", "Pick one", "12", "40", "3", "a", "apple", "b", "banana"], [
            {"expect": "banana"}, {"key": "ArrowDown"}, {"key": HOTKEY}, {"key": "Enter"},
        ]],
        [["htop"], [{"expect": "Quit"}, {"key": "F1"}, {"expect": "Released under"}, {"key": "Space"}, {"expect": "Quit"}, {"text": "q"}]],
        [["python3"], [
            {"expect": ">>> "}, {"text": "6 * 7\r"}, {"expect": "42\n>>> "}, {"text": "print('a', object())\r"}, {"expect": "object at"},
            {"key": "Ctrl+D"},
        ]],
    ]);
    for flow in flows.as_array().unwrap() {
        let project = Project::new();
        record(&project, &[], flow[0].clone(), flow[1].clone(), 0);
        println!("{}", project.read("t/flow.json"));
        project
            .run("test --repeat 100 --jobs 4 t")
            .exits(0)
            .says("100 runs");
    }
}

#[test]
fn a_recording_of_a_padded_path_passes_with_another_temp_directory() {
    let mut project = Project::new();
    record(
        &project,
        &[],
        sh("printf '%-78s|' \"$PWD\" | tr ' ' -"),
        json!([]),
        0,
    );
    project.temp.push("longer");
    std::fs::create_dir(&project.temp).unwrap();
    project.run("test t").exits(0);
}
