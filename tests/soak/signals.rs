//! Signalling the runner at random moments of a suite that copies, updates, reports and removes.

use std::fmt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::scratch::Scratch;

const SPECS: usize = 4;
const COMMAND: &str = "test --update --jobs 2 --report report.json t";
pub const CANCELLATION_LIMIT: Duration = Duration::from_secs(5);

/// How a runner has ended after a signal.
pub struct Signalled {
    pub signal: Signal,
    pub code: Option<i32>,
    delay: Duration,
    at: Instant,
    stopping: Duration,
}

pub fn any_signal() -> Signal {
    [Signal::INT, Signal::TERM, Signal::KILL][fastrand::usize(..3)]
}

impl Signalled {
    pub fn at_random(mut command: Command, whole_run: Duration) -> Self {
        let signal = any_signal();
        let mut runner = command.stderr(Stdio::null()).spawn().unwrap();
        let delay = whole_run.mul_f64(fastrand::f64());
        std::thread::sleep(delay);
        kill_process(Pid::from_child(&runner), signal).unwrap();
        let at = Instant::now();
        let code = runner.wait().unwrap().code();
        Self {
            signal,
            code,
            delay,
            at,
            stopping: at.elapsed(),
        }
    }

    /// `usual_code` is that of a run that the signal came too late for.
    pub fn fault(&self, scratch: &Scratch, usual_code: i32) -> Option<&'static str> {
        // Only a killed runner leaves its workers to finish after it.
        let patience = if self.code.is_none() {
            CANCELLATION_LIMIT
        } else {
            Duration::ZERO
        };
        let is_code_right = self
            .code
            .is_none_or(|code| code == usual_code || code == 130);
        scratch
            .leaks(patience)
            .or((self.at.elapsed() > CANCELLATION_LIMIT).then_some("cancelling took too long"))
            .or((!is_code_right).then_some("the exit status was wrong"))
    }
}

impl fmt::Display for Signalled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:?} at {:.0?}, with exit code {:?} {:.0?} later",
            self.signal, self.delay, self.code, self.stopping
        )
    }
}

fn baselines() -> impl Iterator<Item = String> {
    (0..SPECS).flat_map(|spec| ["a", "b"].map(|name| format!("t/snapshots/{spec}{name}")))
}

/// The first spec stays as it is. The others have a suspended program in a second terminal, a closed terminal, or
/// confinement, and a teardown.
fn in_version_5(mut spec: Value, number: usize) -> Value {
    let command = json!([
        "sh",
        "-c",
        "trap '' HUP INT TERM; setsid sleep 99 & echo up; sleep 99"
    ]);
    let opening = [
        json!({"open": {"name": "two", "command": command}}),
        json!({"expect": "up", "on": "two"}),
    ];
    let steps = spec["steps"].as_array_mut().unwrap();
    match number {
        0 => return spec,
        1 => steps.extend(
            opening
                .into_iter()
                .chain([json!({"suspend": true, "on": "two"})]),
        ),
        2 => steps.extend(
            opening
                .into_iter()
                .chain([json!({"hangup": true, "on": "two"})]),
        ),
        _ => spec["confine"] = true.into(),
    }
    spec["version"] = 5.into();
    spec["settle_ms"] = 20.into();
    spec["teardown"] = json!([{"run": ["sh", "-c", "setsid sleep 99 & sleep .02"]}]);
    spec
}

/// Gives the number of faults.
pub fn soak(runs: usize) -> usize {
    if runs == 0 {
        return 0;
    }
    let scratch = Scratch::new();
    (0..200)
        .for_each(|number| scratch.write(format!("t/seed/{}/{number}", number % 10), [0; 2_000]));
    for number in 0..SPECS {
        let steps = json!([{"exit": 0}, {"snapshot": format!("{number}a")}, {"snapshot": format!("{number}b")}]);
        let script = "trap '' HUP INT TERM; setsid sleep 99 & (sleep 99 &); seq 150; sleep .01";
        let stubborn = "trap '' HUP INT TERM; setsid sleep 99 & echo up";
        let setup = json!([
            {"service": {"command": ["sh", "-c", format!("{stubborn}; sleep 99")], "ready": {"output": "up"}}},
            {"run": ["sh", "-c", format!("{stubborn}; sleep .05")]},
        ]);
        let spec = json!({
            "version": 4, "command": ["sh", "-c", script], "height": 200, "workspace": {"fixture": "seed"},
            "setup": setup, "steps": steps,
        });
        scratch.write(
            format!("t/{number}.json"),
            in_version_5(spec, number).to_string(),
        );
    }
    let started = Instant::now();
    assert!(scratch.playtestr(COMMAND).status().unwrap().success());
    let (whole_run, new) = (started.elapsed(), scratch.read("t/snapshots/0a"));

    let mut interrupted = 0;
    let mut run = || {
        baselines().for_each(|path| scratch.write(path, "\"old\"\n"));
        scratch.write("report.json", r#"{"report_version": 1}"#);
        let signalled = Signalled::at_random(scratch.playtestr(COMMAND), whole_run);
        let code = signalled.code;
        interrupted += usize::from(code != Some(0));
        let is_whole = |path: String| ["\"old\"\n", &new].contains(&scratch.read(path).as_str());
        let report = serde_json::from_str::<Value>(&scratch.read("report.json"));
        let fault = signalled
            .fault(&scratch, 0)
            .or((!baselines().all(is_whole)).then_some("a baseline was half written"))
            .or(
                (!report.is_ok_and(|report| code.is_none() || report["results"].is_array()))
                    .then_some("the report was not whole"),
            );
        fault
            .inspect(|fault| println!("FAULT after {signalled}: {fault}"))
            .is_some()
    };
    let faults = (0..runs).filter(|_| run()).count();
    println!(
        "{runs} signals sent, {interrupted} of them before the run had ended, {faults} faults"
    );
    faults
}
