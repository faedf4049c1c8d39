//! Real programs that rest between keys. It needs them on `PATH`, and `npm ci` in `tests`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{BINARY, Project, earlier_binary, medians};

const KEYS: usize = 20;
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each with a text of its first screen, and a key that changes it.
fn programs(project: &Project) -> Vec<(&'static str, Value, &'static str, &'static str)> {
    project.exits(0, "cargo", &format!("build -q --release --manifest-path {ROOT}/tests/bench/ratatui/Cargo.toml --target-dir {ROOT}/target/ratatui"));
    let repository = "git init -q; for n in $(seq 30); do echo $n >file$n; done; mkdir -p $XDG_CONFIG_HOME/lazygit; \
        printf 'disableStartupPopups: true\\nupdate:\\n  method: never\\ngui:\\n  showRandomTip: false\\n' >$XDG_CONFIG_HOME/lazygit/config.yml; exec lazygit";
    vec![
        ("less", json!(["less", "text"]), "line 1", "ArrowDown"),
        ("nano", json!(["nano", "text"]), "line 1", "a"),
        ("vim", json!(["vim", "text"]), "line 1", "x"),
        ("vim-confined", json!(["vim", "text"]), "line 1", "x"),
        (
            "ratatui",
            json!([format!("{ROOT}/target/ratatui/release/list")]),
            "item 0",
            "ArrowDown",
        ),
        (
            "lazygit",
            json!(["sh", "-c", repository]),
            "file10",
            "ArrowDown",
        ),
        ("helix", json!(["hx", "text"]), "line 1", "d"),
        (
            "clack",
            json!(["node", format!("{ROOT}/tests/data/programs/wizard.mjs")]),
            "Project name",
            "a",
        ),
    ]
}

fn beside_earlier(project: &Project, code: i32, arguments: &str) -> String {
    let with_earlier = || {
        earlier_binary()
            .iter()
            .for_each(|earlier| project.exits(code, earlier, arguments))
    };
    let [now, earlier] = medians(
        3,
        [&|| project.exits(code, BINARY, arguments), &with_earlier],
    );
    format!(
        "{now:.0} ms{}",
        earlier_binary()
            .map(|_| format!(", {:.2} of the earlier build", now / earlier))
            .unwrap_or_default()
    )
}

/// termlens has no window, so it is told what each key will bring.
fn with_termlens() {
    let builder = termlens::Terminal::builder()
        .size(80, 24)
        .timeout(Duration::from_secs(9));
    let mut terminal = builder
        .spawn(format!("{ROOT}/target/ratatui/release/list"))
        .unwrap();
    for number in 0..=KEYS {
        terminal
            .wait_until(|screen| screen.contains(&format!("> item {number} ")))
            .unwrap();
        terminal
            .send_str(if number < KEYS { "\x1b[B" } else { "q" })
            .unwrap();
    }
    terminal.wait_exit().unwrap();
}

pub fn run() {
    let project = Project::new(0, &[], json!({}));
    project.write(
        "t/seed/text",
        &(1..200)
            .map(|number| format!("line {number} of a text that goes on for a while\n"))
            .collect::<String>(),
    );
    for (name, command, first, key) in programs(&project) {
        let write = |file: &str, last_steps: Vec<Value>| {
            let steps = [
                vec![json!({"expect": first, "timeout_ms": 20_000})],
                last_steps,
            ]
            .concat();
            let spec = json!({"version": 5, "command": command, "confine": name.ends_with("confined"), "workspace": {"fixture": "seed", "home": "temporary"}, "steps": steps});
            project.write(file, &spec.to_string());
        };
        write(
            "t/keys.json",
            (0..KEYS)
                .flat_map(|number| {
                    [
                        json!({"key": key}),
                        json!({"expect": {"regex": "\\w"}}),
                        json!({"snapshot": format!("{name}-{number}")}),
                    ]
                })
                .collect(),
        );
        write("t/failing.json", vec![json!({"expect": "never"})]);
        project.playtestr(0, "test --update t/keys.json");
        println!(
            "  {name}: twenty snapshots {}; a failing expect {}",
            beside_earlier(&project, 0, "test t/keys.json"),
            beside_earlier(&project, 1, "test t/failing.json")
        );
    }
    println!(
        "  ratatui with termlens: {:.0} ms",
        medians(9, [&with_termlens])[0]
    );

    let record = |binary: &str| {
        let project = Project::new(0, &[], json!({}));
        project.exits(
            0,
            binary,
            &format!(
                "record --output a.json --keys {}q -- {ROOT}/target/ratatui/release/list",
                "<ArrowDown>".repeat(11)
            ),
        );
    };
    let [now, earlier] = medians(
        3,
        [&|| record(BINARY), &|| {
            earlier_binary().iter().for_each(|earlier| record(earlier))
        }],
    );
    println!("  record of twelve inputs: {now:.0} ms, earlier {earlier:.0} ms");
    let recipes = crate::recipes::project_with(None);
    println!(
        "  the recipes in turn: {}",
        beside_earlier(&recipes, 0, "test t")
    );

    let steps = [
        vec![json!({"expect": "ready"})],
        vec![json!({"expect": {"text": "x", "count": 0, "still": true}}); KEYS],
    ]
    .concat();
    let naps = [vec!["raw", "print:ready", "key"], vec!["poll:20"; 400]].concat();
    let steps = [&steps[..1], &[json!({"key": "a"})], &steps[1..]].concat();
    let restless = Project::new(1, &naps, json!({"version": 5, "steps": steps}));
    let cpu = |binary: &str| restless.usage_with(binary, 0, "test t")[1];
    println!(
        "  a program that never rests: CPU {:.1} ms, earlier {:.1} ms",
        cpu(BINARY),
        earlier_binary().map_or(0.0, |earlier| cpu(&earlier))
    );
}
