//! A recorded spec, unedited, catches bugs in saved files, in highlights and in text beside a time.

use crate::support::*;

/// Records, checks that the spec is steady, and then that each change to `file` fails it.
#[track_caller]
fn catches(project: &Project, record: &str, file: &str, bugs: &[(&str, &str)]) -> Run {
    let recorded = project
        .run(&format!("record --output t/a.json {record}"))
        .exits(0);
    let repeat = std::env::var("PLAYTESTR_RECORDED_REPEATS").unwrap_or("8".into());
    project
        .run(&format!(
            "test --deny-warnings --repeat {repeat} --jobs 8 t"
        ))
        .exits(0);
    let right = project.read(file);
    for (old, new) in bugs {
        assert!(right.contains(old), "{old}");
        project.write(file, right.replace(old, new));
        assert_eq!(
            project.run("test t").code,
            Some(1),
            "{new} passes: {}",
            project.read("t/a.json")
        );
    }
    recorded
}

#[test]
fn files_that_are_made_changed_or_removed_are_checked() {
    let project = Project::new();
    let script = "echo Save?; read x; printf 'id,name\\n1,Ada\\n' >out.csv; echo more >>list; rm old; echo $$ >pid; \
        date '+Last opened %F' >$HOME/last; printf '\\0' >blob; mkdir logs; : >logs/$$.log; echo Saved";
    project
        .write("app.sh", script)
        .write("t/data/list", "one\n")
        .write("t/data/old", "");
    let bugs = [
        ("1,Ada\\n", ""),
        ("rm old;", ""),
        ("echo more", "echo less"),
        ("echo Saved", ": >stray; echo Saved"),
        ("date '+Last opened %F' >$HOME/last;", ""),
    ];
    catches(
        &project,
        "--jobs 2 --fixture t/data --keys '<Enter>' -- sh app.sh",
        "app.sh",
        &bugs,
    )
    .says("Not checked: what pid holds, since it differs")
    .says("Not checked: what blob holds")
    .says("Not checked: logs, where");
    assert_eq!(
        project.read("t/snapshots/a-file-home-last.txt"),
        "Last opened <DATE>\n"
    );
}

#[test]
fn a_lost_highlight_fails() {
    let project = Project::new();
    project.write(
        "app.sh",
        "printf 'Fruit\\n\\033[7mapple\\033[0m\\npear\\n'; read x; echo Bye",
    );
    catches(
        &project,
        "--keys '<snapshot><Enter>' -- sh app.sh",
        "app.sh",
        &[("[7m", "[0m")],
    );
}

#[test]
fn the_first_expect_is_of_what_the_user_waited_for() {
    let project = Project::new();
    project.write(
        "app.sh",
        "echo Welcome to the very fine fruit shop; sleep 0.5; echo Apples; read x; echo Bye",
    );
    catches(&project, "--keys '<Enter>' -- sh app.sh", "app.sh", &[]);
    assert!(
        project
            .read("t/a.json")
            .contains("\"steps\": [\n    {\"expect\": \"Apples\"}"),
        "{}",
        project.read("t/a.json")
    );
}

#[test]
fn text_beside_a_time_is_checked() {
    let project = Project::new();
    let hour = (chrono::Timelike::hour(&chrono::Utc::now()) + 4) % 12;
    let script = format!(
        "ago='just now'; [ $(($$ % 2)) = 0 ] && ago='2s ago'; date '+Chat %H:%M'; echo 'Bo: Meeting at {hour:02}:15'; \
     printf 'Say: '; read x; echo \"You: $x! ($ago)\"; echo Sent"
    );
    project.write("app.sh", script);
    catches(
        &project,
        "--keys 'hello<Enter>' -- sh app.sh",
        "app.sh",
        &[("You: $x", "You: undefined"), (":15", ":45")],
    )
    .never_says("GIT_");
}

#[test]
#[ignore = "needs VisiData"]
fn visidata() {
    let project = Project::new();
    project
        .write("t/data/in.csv", "name,count\napple,3\npear,5\nplum,7\n")
        .write("rc.py", "options.motd_url = ''\n# bug\n");
    let record = format!(
        "--fixture t/data --keys '<wait:plum>jd<snapshot><Ctrl+S><Ctrl+U>out.csv<Enter><wait:saving>gq' -- vd --config {} in.csv",
        project.path("rc.py").display()
    );
    let no_rows = "import visidata\nvisidata.VisiData.save_csv = lambda vd, path, sheet: path.write_text('name,count\\n')";
    catches(
        &project,
        &record,
        "rc.py",
        &[
            ("# bug", no_rows),
            ("# bug", "options.color_current_row = ''"),
        ],
    );
}

#[test]
#[ignore = "needs litecli"]
fn litecli() {
    let project = Project::new();
    project.write("t/data/.keep", "").write(
        "app.py",
        "from litecli.main import cli\nimport litecli.sqlexecute as sql\n# bug\ncli()\n",
    );
    project.shell("python3 -c \"import sqlite3; sqlite3.connect('t/data/shop.db').executescript('create table t(n); insert into t values (1), (2)')\"").exits(0);
    let keys =
        "<wait:shop.db\\>>delete from t where n = 1;<Enter><wait:affected><snapshot><Ctrl+D>";
    let never_commits = "real = sql.sqlite3.connect\nsql.sqlite3.connect = lambda *a, **k: real(*a, **{**k, 'isolation_level': 'DEFERRED'})";
    catches(
        &project,
        &format!("--fixture t/data --keys '{keys}' -- python3 app.py --no-warn shop.db"),
        "app.py",
        &[("# bug", never_commits)],
    );
}

#[test]
fn files_that_were_left_alone_are_checked_too() {
    let project = Project::new();
    project
        .write("app.sh", "echo Delete?; read x; echo Cancelled")
        .write("t/data/keep", "");
    let bugs = [
        ("read x;", "read x; rm keep;"),
        ("read x;", "read x; : >stray;"),
    ];
    catches(
        &project,
        "--fixture t/data --keys 'n<Enter>' -- sh app.sh",
        "app.sh",
        &bugs,
    );
}

#[test]
fn a_style_that_should_go_fails_if_it_stays() {
    let project = Project::new();
    let script = "stty -echo; printf Editor; read x; printf '\\r\\033[2mEditor'; read x; printf '\\r\\033[0mEditor'; read x";
    project.write("app.sh", script);
    catches(
        &project,
        "--keys '<Enter><Enter>' -- sh app.sh",
        "app.sh",
        &[("[0m", "[2m")],
    );
}

#[test]
fn a_snapshot_before_enter_keeps_a_password_hidden() {
    let project = Project::new().with_env("PLAYTESTR_PASSWORD", "another one");
    project.write(
        "app.sh",
        "stty -echo; printf 'Password: '; read x; printf '\\033[2J\\033[HWelcome\\n'",
    );
    catches(
        &project,
        "--keys 'hunter2<snapshot><Enter>' -- sh app.sh",
        "app.sh",
        &[("-echo", "echo")],
    );
}

#[test]
fn recording_a_crash_gives_a_warning() {
    let project = Project::new();
    project.write("app.sh", "echo Ready; read x; kill -SEGV $$");
    project
        .run("record --no-replay --output t/a.json --keys '<Enter>' -- sh app.sh")
        .exits(0)
        .says("the program crashed (killed by SIGSEGV), and the spec expects that");
}

#[test]
fn a_file_that_is_named_after_today_is_not_expected_tomorrow() {
    let project = Project::new();
    let script = "touch backup-$(date +%Y%m%d%H).txt r-$(date +%b-%d).txt; ls";
    project
        .run(&format!(
            "record --output a.json --keys '' -- sh -c '{script}'"
        ))
        .exits(0);
    let written = project.read("a.json") + &project.read("snapshots/a-end.txt");
    for format in ["%Y%m%d", "%b-%d"] {
        assert!(
            !written.contains(&chrono::Utc::now().format(format).to_string()),
            "{written}"
        );
    }
}
