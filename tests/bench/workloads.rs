//! Each figure of `docs/performance.md`.

use serde_json::{Value, json};

use crate::harness::{Project, earlier_binary, medians};
use crate::peers::{Flow, floor, termlens};

const MENU: Flow = Flow {
    instructions: &["menu"],
    size: (80, 24),
    exchanges: &[
        ("selected 0", "j"),
        ("selected 1", "j"),
        ("selected 2", "j"),
        ("selected 3", "j"),
        ("selected 4", "j"),
        ("selected 5", "\r"),
    ],
};

pub fn run(wanted: &[String]) {
    let workloads: [(&str, fn()); 16] = [
        ("menu", menu),
        ("flood", flood),
        ("snapshot", snapshot),
        ("resting", crate::resting::run),
        ("idle", idle),
        ("suite", suite),
        ("fixture", fixture),
        ("jobs", jobs),
        ("report", report),
        ("session", crate::authoring::session),
        ("confine", confine),
        ("record", crate::authoring::record),
        ("audit", crate::authoring::audit),
        ("costs", crate::costs::run),
        ("endless", crate::endless::run),
        ("recipes", crate::recipes::run),
    ];
    for (name, workload) in workloads
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
    {
        println!("{name}");
        workload();
    }
}

/// Version 1 has the `xterm` terminal, and version 4 the `modern` one.
fn project_of(count: usize, flow: &Flow, version: u8) -> Project {
    let steps = flow
        .exchanges
        .iter()
        .flat_map(|(text, keys)| [json!({"expect": text}), json!({"text": keys})]);
    let steps: Vec<Value> = steps
        .filter(|step| step["text"] != "")
        .chain([json!({"exit": 0})])
        .collect();
    let fields = json!({"version": version, "width": flow.size.0, "height": flow.size.1, "max_output_bytes": 1_000_000_000, "steps": steps});
    Project::new(count, flow.instructions, fields)
}

fn compare(title: &str, flow: &Flow, count: usize, rounds: usize) {
    let [xterm, modern] = [1, 4].map(|version| project_of(count, flow, version));
    let bare = || (0..count).for_each(|_| floor(flow));
    let earlier_runs: [&dyn Fn(); 2] = [&|| xterm.test_with_earlier(), &|| {
        modern.test_with_earlier()
    }];
    let times = medians(
        rounds,
        [
            &bare,
            &|| xterm.test(),
            earlier_runs[0],
            &|| modern.test(),
            earlier_runs[1],
        ],
    );
    let [_, of_xterm, earlier_xterm, of_modern, earlier_modern] = times.map(|time| time / times[0]);
    let earlier = earlier_binary()
        .map(|_| format!(", earlier {earlier_modern:.2} and {earlier_xterm:.2}"))
        .unwrap_or_default();
    let (floor_ms, peak) = (times[0] / count as f64, modern.usage()[0]);
    println!(
        "  {title}: floor {floor_ms:.2} ms; of it, modern {of_modern:.2}, xterm {of_xterm:.2}{earlier}; peak {peak:.1} MB"
    );
}

fn menu() {
    compare("per spec", &MENU, 200, 15);
    let modern = project_of(200, &MENU, 4);
    let [ours, peer] = medians(
        7,
        [&|| modern.test(), &|| {
            (0..200).for_each(|_| termlens(&MENU))
        }],
    );
    println!(
        "  termlens {:.2} ms per spec; of it, modern {:.2}",
        peer / 200.0,
        ours / peer
    );
}

fn confine() {
    let steps = json!([{"expect": "ready"}, {"key": "Enter"}, {"exit": 0}]);
    let workspace = json!({"home": "temporary", "temp": "temporary"});
    let [free, confined] = [false, true].map(|confine| {
        let fields =
            json!({"version": 5, "workspace": workspace, "confine": confine, "steps": steps});
        Project::new(200, &["print:ready", "line"], fields)
    });
    let [free, confined] = medians(31, [&|| free.test(), &|| confined.test()]);
    println!("  {:.2} ms more for a spec", (confined - free) / 200.0);
}

fn flood() {
    for kind in ["log", "wide", "moves"] {
        for size in [(80, 24), (500, 200)] {
            let output = format!("{kind}:20000000");
            let flow = Flow {
                instructions: &[&output, "print:the end"],
                size,
                exchanges: &[("the end", "")],
            };
            compare(
                &format!("{kind}, 20 MB at {}x{}", size.0, size.1),
                &flow,
                1,
                11,
            );
        }
    }
}

fn snapshotting(count: usize, with_snapshot: bool) -> Project {
    let snapshot = with_snapshot.then(|| json!({"snapshot": "s"}));
    let steps: Vec<_> = [json!({"expect": "ready"})]
        .into_iter()
        .chain(snapshot)
        .chain([json!({"key": "Enter"}), json!({"exit": 0})])
        .collect();
    let project = Project::new(count, &["print:ready", "line"], json!({"steps": steps}));
    project.write("t/snapshots/s", "ready\n");
    project
}

fn snapshot() {
    let (with, without) = (snapshotting(10, true), snapshotting(10, false));
    let [with, without] = medians(5, [&|| with.test(), &|| without.test()]);
    println!(
        "  {:.2} ms beyond the settle window",
        (with - without) / 10.0 - 150.0
    );
}

fn idle() {
    let cpu = |sleep: &str| Project::new(1, &[sleep], json!({"steps": [{"exit": 0}]})).usage()[1];
    println!(
        "  CPU with no wait {:.1} ms, with 10 s of silence {:.1} ms",
        cpu("sleep:0"),
        cpu("sleep:10000")
    );
}

fn suite() {
    let [small, large] = [100, 1_000].map(|count| snapshotting(count, false));
    let [list, small, large] = medians(
        5,
        [
            &|| large.playtestr(0, "test --list t"),
            &|| small.test(),
            &|| large.test(),
        ],
    );
    println!(
        "  --list of 1,000 specs {list:.0} ms; running 100 {small:.0} ms, 1,000 {large:.0} ms, {:.1} times",
        large / small
    );
}

fn fixture() {
    let project = Project::new(
        1,
        &[],
        json!({"version": 2, "workspace": {"fixture": "seed"}, "steps": [{"exit": 0}]}),
    );
    (0..1_000).for_each(|number| {
        project.write(
            &format!("t/seed/{}/{number}", number % 20),
            &"x".repeat(4_096),
        )
    });
    let by_hand = || {
        project.exits(0, "cp", "-r t/seed copy");
        project.exits(0, "rm", "-r copy");
    };
    let [tools, ours] = medians(21, [&by_hand, &|| project.playtestr(0, "test t/0.json")]);
    println!(
        "  1,000 files: cp -r and rm -r {tools:.1} ms, a whole playtestr run {ours:.1} ms, {:.2} times",
        ours / tools
    );
}

fn jobs() {
    let project = snapshotting(200, true);
    let [serial, parallel] = medians(
        1,
        [&|| project.test(), &|| {
            project.playtestr(0, "test --jobs 16 t")
        }],
    );
    println!(
        "  200 snapshots: serial {serial:.0} ms, --jobs 16 {parallel:.0} ms, {:.1} times sooner",
        serial / parallel
    );
}

fn report() {
    let steps = json!([{"expect": "the end"}, {"exit": 0}, {"snapshot": "s"}]);
    let project = Project::new(
        1_000,
        &["lines:23", "print:\x1b[31mthe end"],
        json!({"steps": steps}),
    );
    project.write("t/snapshots/s", "another screen\n");
    project.playtestr(
        1,
        "test --jobs 4 --trace --artifacts-dir out --report r.json t",
    );
    let [html] = medians(
        5,
        [&|| {
            project.playtestr(
                0,
                "report --input r.json --evidence-root out --output p.html",
            )
        }],
    );
    println!("  HTML of 1,000 failures with traces {html:.0} ms");
}
