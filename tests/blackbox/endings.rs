//! How a target ends, and what is cleaned up after it.

use serde_json::json;

use crate::family::Family;
use crate::support::*;

#[test]
fn exit_waits_for_the_last_words_of_a_descendant() {
    let instructions = [
        "spawn:ignore-signals,write:up,sleep:20,print:late",
        "await:up",
    ];
    let late = in_workspace(&instructions, json!([{"exit": 0}, {"expect": "late"}]));
    Project::new().test_with("--repeat 10", late).passes();
}

#[test]
fn a_daemon_that_keeps_writing_neither_fails_nor_holds_up_the_exit() {
    for writing in ["tick:1", "sleep:50,log:99000000000"] {
        for fields in [
            json!({}),
            // Each of these limits is shorter than the longest wait for a daemon.
            json!({"timeout_ms": SHORT_MS, "startup_timeout_ms": PATIENT_MS}),
            json!({"run_timeout_ms": 4_900, "settle_ms": 5_000}),
        ] {
            let daemon = format!("spawn:ignore-signals,write:up,{writing}");
            Project::new()
                .test(with(
                    in_workspace(&[&daemon, "await:up", "print:up"], json!([{"exit": 0}])),
                    fields,
                ))
                .passes();
        }
    }
}

#[cfg(unix)] // ConPTY may deliver the target's last bytes after its exit, where they pass for a descendant's.
#[test]
fn a_descendant_does_not_excuse_the_targets_own_output() {
    let over = in_workspace(
        &[
            "spawn:ignore-signals,write:up,sleep:99000",
            "await:up",
            "print:12345",
        ],
        json!([{"exit": 0}]),
    );
    Project::new()
        .test(with(over, json!({"max_output_bytes": 4})))
        .fails("output_limit");
}

#[test]
fn cleanup_says_whether_it_had_to_kill() {
    let cleanup = |instructions: &[&str]| {
        Project::new()
            .test(in_workspace(instructions, json!([{"expect": "UP"}])))
            .passes()
            .result["cleanup"]
            .clone()
    };
    assert_eq!(cleanup(&["print:UP", "sleep:99000"])["graceful"], true);
    assert_eq!(
        cleanup(&["ignore-signals", "print:UP", "sleep:99000"])["forced"],
        true
    );
}

#[test]
fn descendants_are_stopped_after_a_pass_a_failure_and_an_exit() {
    for (then, steps, code) in [
        (["print:UP", "line"], json!([{"expect": "UP"}]), 0),
        (
            ["print:UP", "line"],
            json!([{"expect": "UP"}, {"expect": "never", "timeout_ms": 100}]),
            1,
        ),
        (["print:UP", "exit:0"], json!([{"exit": 0}]), 0),
    ] {
        let project = Project::new();
        let family = Family::new(&project, "a");
        let run = project.test(family.spec(&then, steps)).exits(code);
        assert_eq!(run.result["cleanup"]["confirmed_exited"], true);
        assert!(family.is_gone() && project.names_in(&project.temp).is_empty());
    }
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
    let run = Project::new()
        .test(in_workspace(
            &["line"],
            json!([{"signal": "HUP"}, {"exit": 0}]),
        ))
        .fails("launch_failure");
    assert_eq!(run.result["cleanup"]["attempted"], false);
    let restored = in_workspace(
        &["env:SystemDrive"],
        json!([{"expect": "SystemDrive=C:"}, {"exit": {"code": 0, "restored": true}}]),
    );
    Project::new()
        .test(restored)
        .passes()
        .says("did not check echo and line mode");
}
