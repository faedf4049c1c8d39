//! The specs that the soak draws from, each with its right result.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::load_cases::LoadCase;
use crate::scratch::Scratch;
use crate::trap_cases::Trap;
use crate::waking_cases::{self, INSIDE_WAYS, WakingCase};

const PROGRAMS: [&str; 5] = ["vim", "less", "nano", "dialog", "fzf"];
const TEST_TARGET: &str = "test-target";
/// A worker that is awake may have a file of `/proc` open, so a count holds only if it slept throughout.
const COUNT_DESCRIPTORS: &str = r#"read x
    state() { grep -e State -e ctxt_switches /proc/$PPID/status; }
    until before=$(state); count=$(ls /proc/$PPID/fd | wc -l); [ "$before" = "$(state)" ] && [ -z "${before##*sleeping*}" ]
    do :; done
    echo $count >>descriptors"#;

pub struct Case {
    pub name: String,
    /// Paths and contents; the spec is `spec.json`.
    pub files: BTreeMap<String, String>,
    pub result: String,
    /// `None` if any step may be the one that fails.
    pub step: Option<u64>,
    /// Costly cases are drawn less often.
    pub weight: usize,
}

impl Case {
    pub fn new(name: &str, spec: &Value, result: &str) -> Self {
        let weight = if result == "assertion_timeout" { 5 } else { 20 };
        let files = [("spec.json".into(), spec.to_string())].into();
        Self {
            name: format!("{name} {}", spec["terminal"]),
            files,
            result: result.into(),
            step: None,
            weight,
        }
    }
}

fn of_waking_case(waking: WakingCase) -> Case {
    let mut case = Case {
        weight: 2,
        ..Case::new(&waking.name, &waking.spec, waking.result)
    };
    case.files
        .insert("snapshots/a.txt".into(), waking_cases::BASELINE.into());
    case
}

fn on(terminal: Option<&str>, mut spec: Value) -> Value {
    if let Some(terminal) = terminal {
        spec["version"] = 4.into();
        spec["terminal"] = terminal.into();
    }
    spec
}

fn of_trap(trap: Trap, terminal: Option<&str>) -> Case {
    let spec = trap.spec(terminal);
    let mut case = Case {
        step: trap.step,
        ..Case::new(&trap.name, &spec, &trap.result)
    };
    case.files.extend(
        trap.baselines
            .into_iter()
            .map(|(name, text)| (format!("snapshots/{name}"), text)),
    );
    if trap.name.starts_with("large_input") || trap.name == "endless_output" {
        case.weight = 1;
    }
    case
}

fn of_load_case(load: LoadCase, terminal: Option<&str>) -> Case {
    let mut case = Case::new(&load.name, &on(terminal, load.spec), load.result);
    case.files.extend(
        load.baseline
            .map(|text| ("snapshots/a.txt".into(), text.into())),
    );
    case.weight = 5;
    case
}

/// Its baseline comes from a quiet run, since it depends on the program's version.
fn of_program(name: &str, terminal: Option<&str>) -> Case {
    let source = |path: &str| {
        std::fs::read_to_string(format!(
            "{}/tests/data/programs/{path}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let spec = on(
        terminal,
        serde_json::from_str(&source(&format!("{name}.json"))).unwrap(),
    );
    let mut case = Case {
        weight: 1,
        ..Case::new(name, &spec, "passed")
    };
    case.files
        .insert("files/notes.txt".into(), source("files/notes.txt"));
    let scratch = Scratch::new();
    case.files
        .iter()
        .for_each(|(path, text)| scratch.write(path, text));
    assert!(
        scratch
            .playtestr("test --update spec.json")
            .status()
            .unwrap()
            .success(),
        "{name} must be installed"
    );
    let baseline = format!("snapshots/{name}.txt");
    case.files.insert(baseline.clone(), scratch.read(baseline));
    case
}

/// Programs that end, so that a wrong expectation is found out without a wait.
fn quick_failures(terminal: Option<&str>) -> Vec<Case> {
    let case = |name, script: &str, steps: Value, result| {
        let spec =
            json!({"version": 3, "command": ["sh", "-c", script], "workspace": {}, "steps": steps});
        Case {
            weight: 60,
            ..Case::new(name, &on(terminal, spec), result)
        }
    };
    let answer = json!([{"expect": "Name?"}, {"text": "Ada\r"}, {"expect": "hello Ada"}]);
    vec![
        case(
            "wrong_answer",
            "echo Name?; read name; echo bye $name",
            answer,
            "unexpected_exit",
        ),
        case(
            "crash_after_last_step",
            "echo UP; exit 3",
            json!([{"expect": "UP"}]),
            "unexpected_exit",
        ),
        case(
            "wrong_file",
            "echo no >out",
            json!([{"exit": 0}, {"state": {"path": "out", "text": "yes\n"}}]),
            "state_assertion_failure",
        ),
        case(
            "left_hidden",
            r"printf '\033[?25l'",
            json!([{"exit": {"code": 0, "restored": true}}]),
            "terminal_not_restored",
        ),
    ]
}

fn with_other_processes(terminal: &str) -> Vec<Case> {
    let target = std::path::Path::new(env!("CARGO_BIN_EXE_playtestr"))
        .with_file_name("examples")
        .join(TEST_TARGET);
    assert!(
        target.exists(),
        "build it first, with the same profile: cargo build --example {TEST_TARGET}"
    );
    let server =
        json!({"service": {"command": [target, "serve:${port}"], "ready": {"port": "${port}"}}});
    let dying = json!({"service": {"command": [target, "print:up", "await:go"], "ready": {"output": "up"}}});
    let seed = json!({"run": [target, "write:seed=sown"]});
    let case = |name, setup: Value, instruction: &str, steps: Value, result| {
        let spec = json!({"command": [target, instruction, "line"], "workspace": {}, "setup": setup, "steps": steps});
        Case {
            weight: 40,
            ..Case::new(name, &on(Some(terminal), spec), result)
        }
    };
    let twice = |second: &str| {
        let launch = json!({"launch": {"command": [target, "cat:seed"]}});
        json!([{"expect": "served"}, {"key": "Enter"}, {"exit": 0}, launch, {"expect": second}, {"exit": 0}])
    };
    let wrong_output = json!([{"expect": "sown"}, {"run": {"command": [target, "cat:seed"], "stdout": {"text": "grown"}}}]);
    vec![
        case(
            "service_and_second_launch",
            json!([server, seed]),
            "fetch:${port}",
            twice("sown"),
            "passed",
        ),
        case(
            "first_screen_is_gone",
            json!([server, seed]),
            "fetch:${port}",
            twice("served"),
            "unexpected_exit",
        ),
        case(
            "service_dies",
            json!([dying]),
            "write:go",
            json!([{"expect": "never"}]),
            "service_failure",
        ),
        case(
            "setup_fails",
            json!([server, {"run": [target, "exit:1"]}]),
            "print:x",
            json!([{"expect": "x"}]),
            "setup_failure",
        ),
        case(
            "wrong_output",
            json!([seed]),
            "cat:seed",
            wrong_output,
            "command_failure",
        ),
    ]
}

pub fn all() -> Vec<Case> {
    let counting = json!({
        "version": 1, "command": ["sh", "-c", COUNT_DESCRIPTORS],
        "steps": [{"key": "Enter"}, {"exit": 0}],
    });
    let mut cases = vec![Case::new("descriptors", &counting, "passed")];
    for terminal in [None, Some("xterm"), Some("modern")] {
        cases.extend(Trap::all().into_iter().map(|trap| of_trap(trap, terminal)));
        cases.extend(
            crate::load::cases()
                .into_iter()
                .map(|load| of_load_case(load, terminal)),
        );
        cases.extend(PROGRAMS.map(|name| of_program(name, terminal)));
        cases.extend(quick_failures(terminal));
        cases.extend(terminal.into_iter().flat_map(with_other_processes));
    }
    cases.extend(crate::several_programs::cases());
    let program = crate::load::program();
    cases.extend(
        INSIDE_WAYS
            .iter()
            .flat_map(|way| waking_cases::cases(way, &program))
            .map(of_waking_case),
    );
    cases
}
