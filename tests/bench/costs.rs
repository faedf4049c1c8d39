//! Specs and output that could cost out of all proportion.

use serde_json::json;

use crate::harness::{Project, medians};

fn measure(what: &str, project: &Project, code: i32, arguments: &str) {
    let [time] = medians(1, [&|| project.playtestr(code, arguments)]);
    let [peak, cpu] = project.usage_of(code, arguments);
    println!("  {what}: {time:.0} ms, CPU {cpu:.0} ms, peak {peak:.1} MB");
}

fn listing() {
    let exit = json!([{"exit": 0}]);
    let uuid = |number: usize| json!([{"regex": format!(r"{number}\w{{8}}-\w{{4}}-\w{{4}}-\w{{4}}-\w{{12}}")}]);
    let masked = Project::new(0, &[], json!({}));
    for number in 0..1_000 {
        let spec = json!({"version": 3, "command": ["true"], "masks": uuid(number), "steps": exit});
        masked.write(&format!("t/{number}.json"), &spec.to_string());
    }
    measure(
        "--list of 1,000 specs, each with a mask of its own for a UUID",
        &masked,
        0,
        "test --list t",
    );

    let base = json!({"version": 4, "workspace": {}, "masks": uuid(0), "define": {"quit": [{"key": "q"}, {"exit": 0}]}});
    let sharing = Project::new(1, &[], base);
    let spec =
        json!({"version": 4, "extends": "0.json", "steps": [{"expect": "Menu"}, {"use": "quit"}]});
    (1..=1_000).for_each(|number| sharing.write(&format!("t/{number}.json"), &spec.to_string()));
    measure(
        "--list of 1,000 specs that share a base",
        &sharing,
        0,
        "test --list t",
    );
}

pub fn run() {
    listing();
    // Cargo sets this variable to "playtestr".
    let steps = json!([{"text": {"env": "CARGO_PKG_NAME"}}, {"exit": 0}, {"state": {"path": "big", "snapshot": "s"}}]);
    let secret = Project::new(
        1,
        &["raw", "key"],
        json!({"version": 3, "workspace": {"fixture": "seed"}, "steps": steps}),
    );
    secret.write("t/seed/big", &"1playtest2\n".repeat(80_000));
    secret.playtestr(0, "test --update t");
    measure(
        "a state snapshot of 80,000 lines that each hold a piece of a secret",
        &secret,
        0,
        "test t",
    );

    let program: Vec<_> = ["log:14000"; 60]
        .into_iter()
        .flat_map(|frame| [frame, "sleep:5"])
        .chain(["print:DONE"])
        .collect();
    let masks: Vec<_> = (0..100)
        .map(|number| json!({"regex": format!(r"\w+{number}:\d+")}))
        .collect();
    let fields = json!({"version": 3, "width": 500, "height": 200, "max_output_bytes": 99_000_000, "masks": masks, "steps": [{"expect": "DONE"}]});
    measure(
        "an expect after 60 frames at 500x200, with 100 masks",
        &Project::new(1, &program, fields),
        0,
        "test t",
    );

    let exit = json!([{"exit": 0}]);
    let traced = Project::new(100, &["log:1500000", "exit:1"], json!({"steps": exit}));
    traced.write(
        "t/0.json",
        &json!({"version": 1, "command": ["sleep", "5"], "timeout_ms": 9_000, "steps": exit})
            .to_string(),
    );
    measure(
        "100 traced failures of 1.5 MB behind one slow spec",
        &traced,
        1,
        "test --trace --jobs 3 --artifacts-dir out t",
    );

    let filling =
        json!({"version": 3, "width": 500, "height": 200, "run_timeout_ms": 1_000, "steps": exit});
    measure(
        "endless screen fills at 500x200, with a limit of 1 s",
        &Project::new(1, &["fills:1900000"], filling),
        1,
        "test t",
    );
}
