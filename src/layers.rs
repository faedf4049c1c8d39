//! Holds the code to the table of modules in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::text::compiled;

/// They exist only for tests, and may reach anything.
const FOR_TESTS: [&str; 3] = ["fuzzing", "layers", "schemas"];

/// Each module with its row, from the top.
fn rows_in_the_manual(root: &Path) -> BTreeMap<String, usize> {
    let manual = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = manual
        .lines()
        .skip_while(|line| !line.starts_with("| In `src/`"))
        .skip(2);
    let mut rows = BTreeMap::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        for name in line.split('|').nth(1).unwrap().split(',') {
            rows.insert(name.trim_matches([' ', '`']).to_string(), row);
        }
    }
    rows
}

/// The modules that follow `crate::`, alone or in braces.
fn modules_named_in(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for found in compiled(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").captures_iter(code) {
        let paths = found.get(1).or(found.get(2)).unwrap().as_str();
        names.extend(
            paths
                .split(',')
                .map(|path| path.split("::").next().unwrap().trim().to_string()),
        );
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn each_module_has_a_row_and_imports_only_from_rows_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let rows = rows_in_the_manual(root);
    for name in rows.keys() {
        let path = root.join("src").join(name);
        assert!(
            path.is_dir() || path.with_extension("rs").is_file(),
            "there is no module {name}"
        );
    }
    for entry in walkdir::WalkDir::new(root.join("src")) {
        let path = entry.unwrap().into_path();
        let below = path
            .strip_prefix(root.join("src"))
            .unwrap()
            .with_extension("");
        let module = below.iter().next().unwrap_or_default().to_str().unwrap();
        let is_code = path.extension().is_some_and(|extension| extension == "rs");
        if !is_code || FOR_TESTS.contains(&module) || ["lib", "main"].contains(&module) {
            continue;
        }
        let own_row = rows
            .get(module)
            .unwrap_or_else(|| panic!("docs/architecture.md lacks {module}"));
        for other in modules_named_in(&std::fs::read_to_string(&path).unwrap()) {
            assert!(
                other == module || rows[&other] > *own_row,
                "{} imports {other}",
                path.display()
            );
        }
    }
}

#[test]
fn an_import_is_found_in_each_form() {
    let code = "use crate::spec::Step; use crate::{host, text::quote}; crate::run::go();";
    assert_eq!(modules_named_in(code), ["spec", "host", "text", "run"]);
}
