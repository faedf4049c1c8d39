//! Programs that listen to their terminal and are then woken, crossed with each step that waits. The soak runs them too.

use serde_json::{Value, json};

pub const INSIDE_WAYS: [&str; 23] = [
    "poll",
    "ppoll",
    "select",
    "pselect",
    "epoll",
    "epoll2",
    "sleep",
    "sleep-on-clock",
    "sleep-until",
    "futex",
    "futex-until",
    "sigtimedwait",
    "read-timeout",
    "socket-timeout",
    "alarm",
    "setitimer",
    "posix-timer",
    "timerfd",
    "timerfd-in-a-set",
    "ring",
    "child",
    "pipe",
    "socket",
];
const TIMEOUT_MS: u64 = 1_500;
const NEVER_MS: u64 = 600_000;

pub struct WakingCase {
    pub name: String,
    pub spec: Value,
    /// `passed`, or the failure's category.
    pub result: &'static str,
}

/// The baseline `a.txt` that they need.
pub const BASELINE: &str = "ready working late";

/// `program` is the path of `tests/program`. Each delay lies far from the end of its wait.
pub fn cases(way: &str, program: &str) -> Vec<WakingCase> {
    // These two cannot wake as soon as a window needs.
    let soon = if ["alarm", "read-timeout"].contains(&way) {
        None
    } else {
        Some(30)
    };
    let absent = json!({"expect": {"text": "late", "count": 0}});
    let (passed, timeout) = ("passed", "assertion_timeout");
    let steps = [
        (
            "expect",
            json!([{"expect": "late"}]),
            "line",
            Some(400),
            passed,
            timeout,
        ),
        (
            "exit",
            json!([{"exit": 0}]),
            "exit:0",
            Some(400),
            passed,
            timeout,
        ),
        (
            "snapshot",
            json!([{"snapshot": "a.txt"}]),
            "line",
            Some(400),
            passed,
            "snapshot_mismatch",
        ),
        ("count", json!([absent]), "line", soon, timeout, passed),
        (
            "lines",
            json!([{"expect": {"lines": ["ready working"], "exact": true}}]),
            "line",
            soon,
            timeout,
            passed,
        ),
        (
            "survives",
            json!([{"survives": true}]),
            "abort",
            soon,
            "crash",
            if way.starts_with("sleep") {
                "hang"
            } else {
                passed
            },
        ),
        (
            "last_watch",
            json!([]),
            "exit:3",
            soon,
            "unexpected_exit",
            passed,
        ),
    ];
    let mut cases = Vec::new();
    for (name, last_steps, ending, early, if_early, if_never) in steps {
        for (delay, result) in early
            .map(|early| (early, if_early))
            .into_iter()
            .chain([(NEVER_MS, if_never)])
        {
            let command = [
                program,
                "raw",
                "print:ready",
                "key",
                "print: working",
                &format!("wake:{way},{delay}"),
                "print: late",
                "cooked",
                ending,
            ];
            let first_steps = [
                json!({"expect": "ready", "timeout_ms": 20_000}),
                json!({"key": "x"}),
                json!({"expect": "working"}),
            ];
            let steps = [&first_steps[..], last_steps.as_array().unwrap()].concat();
            let spec = json!({"version": 5, "command": command, "timeout_ms": TIMEOUT_MS, "run_timeout_ms": 300_000, "explore": {"hang_ms": 500}, "steps": steps});
            cases.push(WakingCase {
                name: format!("{way}_{name}_{delay}"),
                spec,
                result,
            });
        }
    }
    cases
}
