//! What other systems need, as far as Linux can show it, and programs whose use of the CPU is hard to see.

use serde_json::{Value, json};

use crate::support::*;

/// Runs its targets below a session leader, as macOS does.
fn as_on_macos() -> Project {
    Project::new().with_env("PLAYTESTR_INTERNAL_LEADER", "1")
}

#[test]
fn below_a_leader_the_terminal_outlives_the_target() {
    // Only a session that still has its leader has a `/dev/tty`.
    let script =
        "trap '' HUP; (while kill -0 $$ 2>&-; do sleep .01; done; echo ERROR >/dev/tty) & exit 3";
    let steps = json!([{"exit": 3}, {"expect": {"text": "ERROR", "count": 1}}]);
    let run = as_on_macos()
        .test(with(
            spec(4, sh(script), steps),
            json!({"settle_ms": 1_000}),
        ))
        .passes();
    assert_eq!(run.result["cleanup"]["graceful"], true);
}

#[test]
fn below_a_leader_a_target_starts_takes_signals_and_ends_as_without_one() {
    let project = as_on_macos();
    let waiting = |last: Value| {
        spec(
            4,
            sh("echo up; exec sleep 99"),
            [json!({"expect": "up"})]
                .into_iter()
                .chain(last.as_array().unwrap().clone())
                .collect(),
        )
    };
    project
        .test(waiting(json!([{"key": "Ctrl+C"}, {"exit": 130}])))
        .passes();
    project
        .test(waiting(
            json!([{"signal": "TERM"}, {"exit": 143}, {"launch": true}, {"expect": "up"}]),
        ))
        .passes();
    assert_eq!(
        project.test(waiting(json!([]))).passes().result["cleanup"]["graceful"],
        true
    );
    let streams = json!({"workspace": {}, "stdin": {"text": "abc"}, "stdout": {"file": "out"}});
    project
        .test(with(
            spec(
                4,
                json!(["cat"]),
                json!([{"exit": 0}, {"state": {"path": "out", "text": "abc"}}]),
            ),
            streams,
        ))
        .passes();
    project
        .write("broken", "#!/no/such/shell\n")
        .shell("chmod +x broken")
        .exits(0);
    project
        .test(spec(4, json!(["./broken"]), json!([{"exit": 0}])))
        .fails("launch_failure")
        .says("#! line");
    let stubborn = sh(&format!(
        "trap '' INT HUP; echo $$ >{}; echo up; sleep 99",
        project.path("pid").display()
    ));
    assert_eq!(
        project
            .test(spec(4, stubborn, json!([{"expect": "up"}])))
            .passes()
            .result["cleanup"]["forced"],
        true
    );
    assert!(!is_alive(&project, "pid"));
}

#[test]
fn exit_completes_where_a_flood_cannot_be_stopped() {
    let flooding = target(&[
        "ignore-signals",
        "spawn:ignore-signals,write:ready,unstoppable",
        "await:ready",
    ]);
    Project::new()
        .test(with(
            spec(4, flooding, json!([{"exit": 0}])),
            json!({"max_output_bytes": 1_000_000_000}),
        ))
        .passes();
}

fn waiting_in_vain_beside(work: &str) -> Value {
    let steps = json!([{"expect": "up"}, {"key": "x"}, {"expect": {"text": "up", "still": true}}, {"expect": "never", "timeout_ms": 1_000}]);
    with(
        in_workspace(&["raw", "print:up", work], steps),
        json!({"run_timeout_ms": 120_000}),
    )
}

#[test]
#[ignore = "needs a core that is idle for a second"]
fn time_passes_for_forgotten_children_on_an_idle_core() {
    Project::new()
        .test(waiting_in_vain_beside("forgotten-children"))
        .fails_at(4, "assertion_timeout");
}

#[test]
fn time_passes_for_short_threads_vfork_and_the_disk() {
    for work in ["threads:1000000000", "vfork", "fsync"] {
        Project::new()
            .test(waiting_in_vain_beside(work))
            .fails_at(4, "assertion_timeout");
    }
}

#[test]
#[ignore = "needs root, setpriv and mount namespaces"]
fn a_descendant_that_proc_hides_keeps_nothing_from_settling() {
    let project = Project::new();
    let steps = json!([{"expect": "up"}, {"expect": {"text": "down", "count": 0}}]);
    let hiding = spec(
        4,
        json!([
            "./target",
            "spawn:undumpable,write:hidden,sleep:99000",
            "await:hidden",
            "print:up",
            "line"
        ]),
        steps,
    );
    project.spec(
        "a.json",
        with(hiding, json!({"workspace": {}, "run_timeout_ms": 20_000})),
    );
    let copy = format!(
        "cp \"$0\" playtestr; cp {} target; chmod -R a+rwX ..",
        target(&[])[0]
    );
    let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups ./playtestr test a.json";
    project
        .shell(&format!(
            "{copy}; unshare -mpf sh -c 'mount -t proc -o hidepid=2 proc /proc && {as_nobody}'"
        ))
        .exits(0);
}
