//! What a spec gives its program: variables, a system, and signals.

use serde_json::json;

use crate::support::*;

#[test]
fn variables_expand_and_the_locale_is_fixed_unless_chosen() {
    let project = Project::new()
        .with_env("LC_ALL", "C")
        .with_env("TZ", "Asia/Tokyo");
    let instructions = [
        "cat:${spec_dir}/note",
        "print: $${spec_dir} ${other}\n",
        "env:W",
        "env:TZ",
        "env:LANG",
        "env:LC_ALL",
    ];
    let steps = json!([
        {"exit": 0}, {"expect": "found ${spec_dir} ${other}"}, {"expect": {"regex": "^W=.+fixture$"}}, {"expect": "TZ=UTC"},
        {"expect": ".UTF-8\nLC_ALL=<unset>"},
    ]);
    let spec = with(
        spec(3, target(&instructions), steps),
        json!({"workspace": {}, "env": {"W": "${workspace}"}}),
    );
    project.write("note", "found").test(spec.clone()).passes();
    project
        .test(with(spec, json!({"inherit_env": ["TZ"]})))
        .fails_at(4, "unexpected_exit")
        .says("TZ=Asia/Tokyo");
    project
        .test(with(
            failing("${spec_dir}"),
            json!({"steps": [{"expect": "${spec_dir}"}, {"exit": 3}]}),
        ))
        .passes();
}

#[test]
fn other_systems_are_skipped_and_have_their_own_baselines() {
    let project = Project::new();
    let here = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        std::env::consts::OS
    };
    let elsewhere = if here == "linux" { "darwin" } else { "linux" };
    let run = project.test_with(
        "--junit j.xml",
        with(tripwire(), json!({"version": 3, "os": [elsewhere]})),
    );
    assert!(
        run.exits(0)
            .stdout
            .ends_with("Suite: total=1 passed=0 failed=0 cancelled=0 not-run=0 skipped=1\n")
    );
    assert!(!project.has("launched") && project.read("j.xml").contains("<skipped"));

    project
        .write("snapshots/a", "shared\n")
        .write(&format!("snapshots/{here}/a"), "own\n");
    project
        .test(with(
            snapshotting("own", "a"),
            json!({"version": 3, "os": [here]}),
        ))
        .passes()
        .never_says("skipped");
    project
        .test(snapshotting("own", "a"))
        .fails("snapshot_mismatch");
    project
        .test_with(
            "--update",
            with(snapshotting("new", "a"), json!({"version": 3})),
        )
        .passes();
    assert_eq!(
        [
            project.read("snapshots/a"),
            project.read(&format!("snapshots/{here}/a"))
        ],
        ["shared\n", "new\n"]
    );
}

#[cfg(unix)] // Signals.
#[test]
fn a_signal_reaches_the_target() {
    let signalled = |code| {
        spec(
            3,
            target(&["print:UP", "line"]),
            json!([{"expect": "UP"}, {"signal": "TERM"}, {"exit": code}]),
        )
    };
    Project::new().test(signalled(143)).passes();
    Project::new()
        .test(signalled(0))
        .fails_at(3, "unexpected_exit");
}
