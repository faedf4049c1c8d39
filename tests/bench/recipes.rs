//! The suite in `docs/recipes`, and where its time goes. It needs the recipes' programs on `PATH`.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{BINARY, Project, medians};

/// What a step spends its time on.
fn part_of(step: &Value) -> &'static str {
    match step["action"].as_str().unwrap() {
        _ if step["number"] == 1 => "the program's start",
        "snapshot" | "expect_not" => "settle windows",
        "exit" => "the program's exit",
        "run" | "state" | "write" | "launch" => "commands, files and later launches",
        "expect" => "waiting for answers",
        _ => "input, once the program listens",
    }
}

/// The recipes in `t`, but for the one that needs a database server.
pub fn project_with(directory: Option<String>) -> Project {
    let project = Project::new(0, &[], json!({}));
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/recipes");
    project.copy(directory.as_deref().unwrap_or(own), "t");
    project.exits(0, "rm", "-f t/database.json");
    project
}

pub fn run() {
    let project = project_with(None);
    let test = |flags: [&str; 2]| {
        let mut command = Command::new(BINARY);
        command
            .arg("test")
            .args(flags)
            .arg("t")
            .current_dir(&project.0)
            .env("DB_PASSWORD", "correct horse");
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
    };
    let [in_turn, side_by_side] = medians(
        5,
        [&|| test(["--report", "report.json"]), &|| {
            test(["--jobs", "auto"])
        }],
    );
    let report: Value =
        serde_json::from_slice(&std::fs::read(project.0.path().join("report.json")).unwrap())
            .unwrap();
    let results = report["results"].as_array().unwrap();
    println!(
        "  {} specs: in turn {in_turn:.0} ms, --jobs auto {side_by_side:.0} ms",
        results.len()
    );

    let mut parts = BTreeMap::<_, u64>::new();
    let time = |item: &Value| item["duration_ms"].as_u64().unwrap();
    for result in results {
        let list = |name| result[name].as_array().into_iter().flatten();
        let setup = list("setup").map(|step| ("set-up", time(step)));
        let steps: Vec<_> = setup
            .chain(list("steps").map(|step| (part_of(step), time(step))))
            .collect();
        let rest = time(result).saturating_sub(steps.iter().map(|(_, time)| time).sum());
        for (part, time) in steps
            .into_iter()
            .chain([("workspaces, launch and cleanup", rest)])
        {
            *parts.entry(part).or_default() += time;
        }
        println!(
            "    {}: {} ms",
            result["spec_path"].as_str().unwrap(),
            time(result)
        );
    }
    let total: u64 = parts.values().sum();
    parts
        .iter()
        .for_each(|(part, time)| println!("  {part}: {:.0}%", *time as f64 * 100.0 / total as f64));
}
