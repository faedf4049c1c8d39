//! `playtestr report`

use serde_json::{Value, json};

use crate::support::*;

fn without_timing_and_paths(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, _| {
            !matches!(name.as_str(), "duration_ms" | "screen_path" | "diff_path")
        });
        fields.values_mut().for_each(without_timing_and_paths);
    }
    value
        .as_array_mut()
        .into_iter()
        .flatten()
        .for_each(without_timing_and_paths);
}

fn after_a_failure() -> Project {
    let project = Project::new();
    project
        .spec("a.json", failing("the evidence"))
        .run("test --trace --artifacts-dir out --report r.json a.json")
        .exits(1);
    project
}

#[test]
fn merged_shards_equal_the_unsharded_run() {
    let project = Project::new();
    let specs = [
        failing("x"),
        passing(),
        with(passing(), json!({"version": 3, "workspace": {}})),
        with(passing(), json!({"width": 0})),
        passing(),
    ];
    specs
        .into_iter()
        .enumerate()
        .for_each(|(n, spec)| _ = project.spec(&format!("t/{n}.json"), spec));
    project
        .run("test --artifacts-dir out --report all.json t")
        .exits(1);
    (1..=3).for_each(|n| {
        _ = project.run(&format!(
            "test --shard {n}/3 --artifacts-dir out --report {n}.json t"
        ))
    });
    let merge = "report --evidence-root out --output merged.json --format json --expect-total 5 --input 2.json --input 1.json";
    project.run(merge).exits(2).says("a shard is missing");
    project
        .run(&format!("{merge} --input 1.json"))
        .exits(2)
        .says("t/0.json is in both");
    assert!(!project.has("merged.json"));
    project.run(&format!("{merge} --input 3.json")).exits(0);
    let [mut merged, mut all] = ["merged.json", "all.json"].map(|path| project.report(path));
    [&mut merged, &mut all]
        .into_iter()
        .for_each(without_timing_and_paths);
    assert_eq!(merged, all);
}

#[test]
fn a_saved_report_renders_with_its_evidence_or_says_that_it_is_missing() {
    let project = after_a_failure();
    let render = |root: &str, output: &str| {
        project
            .run(&format!(
                "report --input r.json --evidence-root {root} --output {output}"
            ))
            .exits(0);
        project.read(output)
    };
    assert!(
        render("out", "x/p.html").contains("class=\"frame\"")
            && render("./out/", "s.md").contains("the evidence\n")
    );
    assert!(
        render("out", "j.xml").contains("<failure")
            && !render("out", "j.xml").contains("the evidence")
    );
    assert!(render("elsewhere", "p.html").contains("outside the evidence root"));
    std::fs::rename(project.path("out"), project.path("moved")).unwrap();
    assert!(render("out", "p.html").contains("Screen missing"));
    project
        .run("report --input r.json --evidence-root out --output p.html")
        .exits(0)
        .says("out is not a directory");
}

#[test]
fn evidence_is_read_through_no_link_and_no_dotdot() {
    let project = after_a_failure();
    let mut report = project.write("private/key", "top secret").report("r.json");
    let absolute = project.path("private/key").display().to_string();
    let mut paths = vec!["private/key", "out/../private/key", &absolute];
    #[cfg(unix)]
    {
        project
            .shell("ln -s ../private out/dir; ln -s ../private/key out/file; mkfifo out/pipe")
            .exits(0);
        paths.extend(["out/dir/key", "out/file", "out/pipe"]);
    }
    for path in paths.drain(..) {
        report["results"][0]["evidence"]["screen_path"] = path.into();
        project
            .write("r.json", report.to_string())
            .run("report --input r.json --evidence-root out --output p.html")
            .exits(0);
        assert!(
            !project.read("p.html").contains("top secret")
                && project.read("p.html").contains("Screen missing"),
            "{path}"
        );
    }
}

#[test]
fn a_malformed_report_or_a_clashing_output_is_refused() {
    let project = after_a_failure();
    let (text, report) = (project.read("r.json"), project.report("r.json"));
    let screen = report["results"][0]["evidence"]["screen_path"]
        .as_str()
        .unwrap();
    for output in ["r.json", "a.json", screen] {
        project
            .run(&format!(
                "report --input r.json --evidence-root out --output {output}"
            ))
            .exits(2)
            .says("collision");
    }
    let earlier = "<!DOCTYPE html><title>playtestr: earlier</title>";
    project.write("p.html", earlier);
    for broken in [
        text[..text.len() / 2].to_string(),
        text.replace("\"report_version\": 1", "\"report_version\": 9"),
        text.replace("\"failed\": 1", "\"failed\": 0"),
        text.replace("\"name\"", "\"nom\""),
        text.replace("unexpected_exit", "state_assertion_failure"),
        "[".repeat(100_000),
        text.clone() + &" ".repeat(8_000_000),
    ] {
        project
            .write("bad.json", broken)
            .run("report --input bad.json --evidence-root out --output p.html")
            .exits(2)
            .says("bad.json");
    }
    assert_eq!(project.read("p.html"), earlier);
    project
        .write("r.json", format!("\u{feff}{}", text.replace('\n', "\r\n")))
        .run("report --input r.json --evidence-root out --output p.html")
        .exits(0);
}

/// `tests/data/released` holds files exactly as a release wrote or read them. They are never edited.
#[test]
fn files_from_earlier_releases_still_open() {
    let project = Project::new();
    project
        .copy_from(&repository("tests/data/released"), ".")
        .run("check specs")
        .exits(0)
        .says("specs=3 errors=0");
    for version in ["1", "2", "3", "4", "5", "5-explore", "5-compare"] {
        let input = format!("report-v{version}.json");
        project
            .run(&format!(
                "report --input {input} --evidence-root . --output copy.json"
            ))
            .exits(0);
        assert_eq!(project.report("copy.json"), project.report(&input));
    }
    #[cfg(unix)]
    project.run("test specs").exits(0).says("passed=3");
    #[cfg(unix)]
    project
        .run("test --deny-warnings v4 v5 v5-image")
        .exits(0)
        .says("passed=5");
    #[cfg(target_os = "linux")] // Findings are confined.
    for (spec, step) in [
        ("v5-compare/found", 4),
        ("v5-glitch/found", 3),
        ("v5-kept", 4),
    ] {
        project
            .run(&format!("test {spec}"))
            .exits(1)
            .says(&format!(" step={step} "));
    }
    project
        .run("report --input report-v5-compare.json --evidence-root . --output change.html")
        .exits(0);
    assert!(project.read("change.html").contains("Total: 4.50"));
    #[cfg(target_os = "linux")] // The finding is confined.
    project
        .run("test v5-finding")
        .exits(1)
        .says("category=crash step=2");
    project
        .run("report --input report-v5.json --evidence-root . --output page.html")
        .exits(0);
    assert!(
        project
            .read("page.html")
            .contains("The crash: killed by SIGSEGV")
    );
}
