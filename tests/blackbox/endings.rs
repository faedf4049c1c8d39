//! Keys, exits, cancellation and cleanup, with the test target alone, so that they are tested on every system.

use serde_json::{Value, json};

use crate::support::*;

/// A target with a child and a grandchild that ignore signals and hold the files `child` and `grandchild`.
fn with_stubborn_descendants(project: &Project, then: &[&str], steps: Value) -> Value {
    let [child, grandchild] = ["child", "grandchild"].map(|name| project.path(name).display().to_string());
    let spawn_child = format!("spawn:ignore-signals,hold:{child},sleep:99000");
    // The process between them ends at once, and leaves an orphan.
    let spawn_orphan = format!("spawn:spawn:ignore-signals;hold:{grandchild};sleep:99000");
    let start = [&spawn_child, &spawn_orphan, &format!("await:{child}.held"), &format!("await:{grandchild}.held")];
    in_workspace(&[&start.map(String::as_str)[..], then].concat(), steps)
}

fn assert_nothing_is_left(project: &Project) {
    assert!(!is_held(project, "child") && !is_held(project, "grandchild"));
    assert!(project.names_in(&project.temp).is_empty());
}

#[test]
fn a_prompt_keys_and_a_snapshot_on_both_terminals() {
    for terminal in ["xterm", "modern"] {
        let steps = json!([
            {"expect": "Name:"}, {"text": "Adx"}, {"key": "Backspace"}, {"text": "a\n"}, {"expect": "Hello, Ada!"},
            {"exit": 7}, {"snapshot": "a"},
        ]);
        let spec = in_workspace(&["print:Name: ", "line", "print:Hello, {line}!", "exit:7"], steps);
        let project = Project::new();
        project
            .write("snapshots/a", "Name: Ada\nHello, Ada!\n")
            .test(with(spec, json!({"terminal": terminal})))
            .passes();
    }
}

#[test]
fn a_line_feed_in_text_submits_the_line_in_every_version() {
    for version in [1, 4] {
        let steps = json!([{"expect": "?"}, {"text": "a\n"}, {"expect": "got a"}]);
        Project::new().test(spec(version, target(&["print:?", "line", "print:got {line}"]), steps)).passes();
    }
}

#[test]
fn ctrl_c_reaches_the_targets_handler() {
    let steps = json!([{"expect": "UP"}, {"key": "Ctrl+C"}, {"exit": 9}]);
    Project::new().test(in_workspace(&["on-interrupt:9", "print:UP", "sleep:99000"], steps)).passes();
}

#[cfg(windows)]
#[test]
fn an_exit_code_may_have_32_bits() {
    let crash = |code: u32| in_workspace(&["exit:3221225477"], json!([{"exit": code}]));
    Project::new().test(crash(0xC000_0005)).passes();
    Project::new().test(crash(5)).fails("unexpected_exit");
}

#[cfg(windows)]
#[test]
fn what_windows_cannot_do_is_refused_or_warned_of() {
    let run =
        Project::new().test(in_workspace(&["line"], json!([{"signal": "HUP"}, {"exit": 0}]))).fails("launch_failure");
    assert_eq!(run.result["cleanup"]["attempted"], false);
    let restored = in_workspace(
        &["env:SystemDrive"],
        json!([{"expect": "SystemDrive=C:"}, {"exit": {"code": 0, "restored": true}}]),
    );
    Project::new().test(restored).passes().says("did not check echo and line mode");
}

#[test]
fn descendants_are_stopped_after_a_pass_a_failure_and_an_exit() {
    for (then, steps, code) in [
        (["print:UP", "line"], json!([{"expect": "UP"}]), 0),
        (["print:UP", "line"], json!([{"expect": "UP"}, {"expect": "never", "timeout_ms": 100}]), 1),
        (["print:UP", "exit:0"], json!([{"exit": 0}]), 0),
    ] {
        let project = Project::new();
        let run = project.test(with_stubborn_descendants(&project, &then, steps)).exits(code);
        assert_eq!(run.result["cleanup"]["confirmed_exited"], true);
        assert_nothing_is_left(&project);
    }
}

#[test]
fn an_interrupt_from_the_runners_terminal_cancels_reports_and_cleans_up() {
    let project = Project::new();
    let ready = format!("write:{}", project.path("ready").display());
    project
        .spec("t/a.json", with_stubborn_descendants(&project, &[&ready, "sleep:99000"], json!([{"exit": 0}])))
        .spec("t/b.json", tripwire());
    let runner = format!("interrupt:{},test,--report,r.json,t", std::path::absolute(BINARY).unwrap().display());
    let user = spec(4, target(&[&runner]), json!([{"exit": 130}]));
    project.test(with(user, json!({"cwd": "."}))).passes();
    assert_eq!(statuses(&project.report("r.json")), ["cancelled", "not_run"]);
    assert_nothing_is_left(&project);
}

#[test]
fn a_killed_runner_leaves_nothing_running() {
    let project = Project::new();
    project.spec("a.json", with_stubborn_descendants(&project, &["sleep:99000"], json!([{"exit": 0}])));
    let mut runner = project.command("test a.json").stdout(std::process::Stdio::null()).spawn().unwrap();
    eventually("all are up", || project.has("child.held") && project.has("grandchild.held"));
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually("the worker has cleaned up", || project.names_in(&project.temp).is_empty());
    assert_nothing_is_left(&project);
}
