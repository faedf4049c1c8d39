//! Recorded specs are small, share their first steps, and pass in a clone for another user.

use serde_json::{Value, json};

use crate::support::*;

fn recorded(script: &str, flags: &str) -> Project {
    let project = Project::new();
    project.write("app.sh", script);
    project
        .run(&format!(
            "record --jobs 2 --output t/a.json {flags} -- sh app.sh"
        ))
        .exits(0);
    project
}

#[track_caller]
fn catches(project: &Project, old: &str, new: &str) {
    project.run("test --deny-warnings t").exits(0);
    project.write("app.sh", project.read("app.sh").replace(old, new));
    project.run("test t").exits(1);
}

#[test]
fn another_user_on_another_machine_passes() {
    let script = r#"name=$(id -un); host=$(uname -n | cut -d. -f1); [ -n "$OTHER" ] && name=ci-runner host=fv-az12
        echo "Welcome back, $name, to the shop"; echo "Running on $host"; printf '\033[7mNORMAL %30s \033[m\n' $name; read x; echo Bye"#;
    let project = recorded(script, "--keys '<Enter>'");
    project.run("test --deny-warnings --env OTHER=1 t").exits(0);
    catches(&project, "the shop", "the ship");
}

#[test]
fn a_highlight_that_never_moves_is_checked_in_few_lines() {
    let project = recorded(
        "printf '\\033[34m┌────┐\\n│\\033[45mmilk\\033[49m│\\n└────┘\\nOne item here'; read x",
        "--keys '<snapshot>'",
    );
    assert!(
        project
            .read("t/snapshots/a-end.txt")
            .ends_with("--- styles ---\nusually fg=blue\n2:2-5 fg=blue bg=magenta \"milk\"\n")
    );
    catches(&project, "[45m", "[49m");
}

#[test]
fn no_baseline_is_saved_twice() {
    let script = "stty -echo; for page in one two one; do printf '\\033[H\\033[2JPage %s' $page; read x; done";
    let project = recorded(script, "--keys '<snapshot><Enter><Enter><snapshot><Enter>'");
    assert_eq!(project.names_in("t/snapshots"), ["a-1.txt"]);
    project.run("test --update t").exits(0);
    catches(&project, "two one", "two one-");
}

#[test]
fn a_lock_file_that_is_left_behind_fails() {
    for lock in ["lock", "$HOME/lock"] {
        catches(
            &recorded(
                &format!(": >{lock}; echo Ready; read x; rm {lock}"),
                "--keys '<Enter>'",
            ),
            "rm ",
            ": ",
        );
    }
}

#[test]
fn the_files_that_hold_what_was_typed_come_first() {
    let script = "echo Name?; read name; for n in $(seq 14); do echo template >a$n; done; echo \"title: $name\" >z; echo Done";
    let project = recorded(script, "--keys 'shop<Enter>'");
    assert_eq!(
        project.names_in("t/snapshots"),
        ["a-end.txt", "a-file-z.txt"]
    );
    catches(&project, "title: $name", "title:");
}

const NOTES: &str = "echo \"Notes: $(cat $HOME/notes 2>/dev/null)\"; read note; [ -z \"$note\" ] || echo $note >$HOME/notes";

#[test]
fn a_program_can_be_started_again_by_a_script_and_by_a_person() {
    let project = recorded(NOTES, "--keys 'milk<Enter><launch><Enter>'");
    assert!(project.read("t/a.json").contains(r#"{"launch": true}"#));
    let command = json!([
        BINARY,
        "record",
        "--launches",
        "2",
        "--no-replay",
        "--output",
        "t/b.json",
        "--",
        "sh",
        "app.sh"
    ]);
    let steps = json!([{"expect": "Notes:"}, {"text": "milk\n"}, {"expect": "Notes: milk"}, {"key": "Enter"}, {"exit": 0}]);
    project.test(spec(5, command, steps)).passes();
    project.write("app.sh", NOTES.replace("cat ", "true "));
    project.run("test t").exits(1).says("failed=2");
}

#[test]
fn a_recording_that_goes_on_from_a_spec_shares_its_steps() {
    let project = Project::new();
    let parent = "\u{feff}{\"version\": 5, \"command\": [\"sh\", \"${spec_dir}/../app.sh\"], \"workspace\": {},\r\n\"steps\": [\r\n\
        {\"expect\": \"Name?\"}, // first\r\n{\"text\": \"Ada\\n\"}, {\"expect\": \"Hello there\"},\r\n{\"snapshot\": \"a.txt\"}]}\r\n";
    project
        .write(
            "app.sh",
            "echo Name?; read x; echo Hello there; read x; echo Bye $x",
        )
        .write("t/a.json", parent);
    project.run("test --update t").exits(0);
    project
        .run("record --jobs 2 --from t/a.json --output t/b.json --keys 'one<Enter>'")
        .exits(0)
        .says("Moved steps of t/a.json");
    let shared = project.read("t/a.json");
    project
        .run("record --jobs 2 --from t/a.json --output t/more/c.json --keys 'two<Enter>'")
        .exits(0);
    assert_eq!(project.read("t/a.json"), shared);
    assert!(
        shared.starts_with('\u{feff}')
            && shared.contains("// first\r\n")
            && !shared.replace("\r\n", "").contains('\n'),
        "{shared}"
    );
    assert_eq!(project.names_in("t/snapshots"), ["a.txt", "b-end.txt"]);
    assert!(
        !project.read("t/b.json").contains("Name?")
            && !project.read("t/more/c.json").contains("Name?")
    );
    project
        .run("test --deny-warnings t")
        .exits(0)
        .says("passed=3");
}

#[test]
fn what_git_would_not_carry_of_a_fixture_is_named() {
    let project = Project::new();
    project
        .write("t/data/.git/HEAD", "")
        .write("t/data/file", "");
    std::fs::create_dir_all(project.path("t/data/empty")).unwrap();
    for command in [
        "record --no-replay --fixture t/data --output t/a.json --keys '' -- ls",
        "check t",
    ] {
        project
            .run(command)
            .exits(0)
            .says("t/data/.git, so a clone will lack it")
            .says("the empty folder")
            .says("t/data/empty");
    }
}

#[test]
fn try_gives_each_look_as_a_line_of_json() {
    let project = Project::new().with_env("API_TOKEN", "hunter2hunter2");
    let run = project.run(r#"try --json --env API_TOKEN --keys '<Enter>' -- sh -c 'printf "a \033[1;31mred\033[m $API_TOKEN ##[x]"; read x; exit 3'"#).exits(0);
    let looks: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    looks
        .iter()
        .for_each(|look| assert_fits_schema("look", 1, look));
    assert_eq!(looks[0]["rows"][0], "a red <SECRET> ##[x]");
    assert_eq!(
        looks[0]["styles"],
        json!([{"row": 1, "cols": [3, 5], "text": "red", "style": {"fg": "red", "bold": true}}])
    );
    assert_eq!(
        [
            &looks[0]["state"],
            &looks[1]["state"],
            &looks[1]["exit_code"]
        ],
        [&json!("waiting"), &json!("gone"), &json!(3)]
    );
    run.never_says("##[");
}
