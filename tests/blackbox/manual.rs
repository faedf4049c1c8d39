//! Follows the README and each page of the manual as a reader would.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let manual = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain([repository("README.md")])
        .collect()
}

fn follow(page: &Path) {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let project = Project::new().with_env("PATH", &path);
    project
        .copy_from(&repository("examples"), "examples")
        .copy_from(&repository("docs/recipes"), "docs/recipes");
    let block = regex::Regex::new(r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```").unwrap();
    let mut unrun_specs = 0;
    for found in block.captures_iter(&std::fs::read_to_string(page).unwrap()) {
        let (note, text) = (found.get(1).map_or("", |note| note.as_str()), &found[3]);
        match (&found[2], note) {
            ("jsonc", _) => {
                project.write(
                    text.lines().next().unwrap().strip_prefix("// ").unwrap(),
                    text,
                );
                unrun_specs += 1;
                continue;
            }
            ("sh", "") => _ = project.shell(&format!("set -e\n{text}")).exits(0),
            ("sh", "exits 1") => _ = project.shell(text).exits(1).says(": step "),
            ("sh", "runs until stopped") => {
                let steps = json!([
                    {"expect": "Suite: total=1"}, {"run": ["cp", "tests/terminal/hello.json", "tests/terminal/again.json"]},
                    {"expect": "Suite: total=2"},
                ]);
                project
                    .test(with(spec(4, sh(text), steps), json!({"cwd": "."})))
                    .passes();
            }
            ("sh", _) => assert!(note.starts_with("not run here: "), "{note}"),
            // The README's failing example and the workflows have tests of their own.
            ("json", _) => assert!(page.ends_with("README.md")),
            (language, _) => assert!(["text", "yaml"].contains(&language), "{language}"),
        }
        unrun_specs = 0;
    }
    assert_eq!(
        unrun_specs,
        0,
        "{} ends with a spec that no command runs",
        page.display()
    );
}

#[test]
#[ignore = "needs the programs that the manual uses"]
fn every_spec_and_command_works_as_written() {
    let failed: Vec<_> = pages()
        .into_iter()
        .filter(|page| std::panic::catch_unwind(|| follow(page)).is_err())
        .collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(
            |character: char| !character.is_alphanumeric() && character != '-',
            "",
        )
    };
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let file = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            assert!(file.exists(), "{}: {}", page.display(), &found[0]);
            if let Some(wanted) = found.get(2) {
                let text = std::fs::read_to_string(file).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|heading| anchor(heading) == wanted.as_str()),
                    "{}: {}",
                    page.display(),
                    &found[0]
                );
            }
        }
    }
}
