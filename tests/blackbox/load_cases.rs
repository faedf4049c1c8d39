//! Specs whose verdict a busy machine could change, each with the result of an idle one. The soak runs them too.

use serde_json::{Value, json};

pub struct LoadCase {
    pub name: String,
    pub spec: Value,
    /// `passed`, or the failure's category.
    pub result: &'static str,
    /// What `--update` must write to `snapshots/a.txt`.
    pub baseline: Option<&'static str>,
}

/// About 20 ms of work for 15,000, done in these ways.
fn work(way: &str, amount: u32) -> String {
    let count_to = |amount| format!("i=0; while [ $i -lt {amount} ]; do i=$((i+1)); done");
    match way {
        "itself" | "beside_hidden" => count_to(amount),
        // `$0` is the test's own program, and each thread works for 2 ms.
        "threads" => format!("\"$0\" threads:{}", amount / 1_500),

        "children" => format!(
            "for child in 1 2 3 4 5 6 7 8 9 10; do ({}); done",
            count_to(amount / 10)
        ),
        _ => format!("{}; sleep .03", count_to(amount)),
    }
}

impl LoadCase {
    /// `program` is the path of `tests/program`.
    pub fn all(program: &str) -> Vec<Self> {
        let ways = ["itself", "children", "timer", "threads", "beside_hidden"];
        ways.into_iter()
            .flat_map(|way| Self::working(way, program))
            .collect()
    }

    fn working(way: &str, program: &str) -> [Self; 4] {
        // Where `/proc` has `hidepid=2`, an ordinary user cannot see this descendant.
        let start = if way == "beside_hidden" {
            "\"$0\" undumpable sleep:300000 </dev/null & "
        } else {
            ""
        };
        let case = |name: &str, script: String, steps: Value, result, baseline| Self {
            name: format!("{name}_{way}"),
            spec: json!({"version": 3, "command": ["sh", "-c", format!("{start}{script}"), program], "run_timeout_ms": 300_000, "steps": steps}),
            result,
            baseline,
        };
        let late_error = format!(
            "echo ready; read x; echo working; {}; echo ERROR; sleep 300",
            work(way, 15_000)
        );
        let then = |last: Value| json!([{"expect": "ready"}, {"key": "Enter"}, {"expect": "working"}, last]);
        let no_error = json!({"expect": {"text": "ERROR", "count": 0}, "timeout_ms": 400});
        // A target that sleeps before it discards its input would lose it on an idle machine too.
        let (before_flush, after_flush) = if way == "timer" {
            ("itself", "sleep .03")
        } else {
            (way, ":")
        };
        let flushing = format!(
            "printf pw:; {}; dd iflag=nonblock count=1 </dev/tty >/dev/null 2>&1; {after_flush}; read x; echo got $x",
            work(before_flush, 10_000)
        );
        [
            case(
                "late_error",
                late_error.clone(),
                then(no_error),
                "assertion_timeout",
                None,
            ),
            case(
                "half_drawn",
                late_error,
                then(json!({"snapshot": "a.txt"})),
                "passed",
                Some("ready\n\nworking\nERROR\n"),
            ),
            case(
                "lost_input",
                flushing,
                json!([{"expect": "pw:"}, {"text": "abc\n"}, {"expect": "got abc"}]),
                "passed",
                None,
            ),
            case(
                "slow_start",
                format!("{}; echo up", work(way, 30_000)),
                json!([{"expect": "up", "timeout_ms": 300}]),
                "passed",
                None,
            ),
        ]
    }
}
