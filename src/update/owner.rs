//! Whether a package manager has installed this binary. Replacing it would leave that manager's records wrong.

use std::path::Path;

/// From the directory above the binary's to a file such as `lib/python3.13/site-packages/x.dist-info/RECORD`.
const RECORD_DEPTH: usize = 5;
const MAX_VISITED_ENTRIES: usize = 20_000;
const MAX_RECORD_BYTES: u64 = 4_096;

/// The command with which that manager updates it.
pub fn update_command(binary: &Path) -> Option<String> {
    let names: Vec<_> = binary.iter().map(|name| name.to_string_lossy()).collect();
    if let Some(at) = names.iter().rposition(|name| name == "node_modules") {
        let platform_package = names[at + 1..names.len() - 1].join("/");
        let launcher = platform_package.rsplitn(3, '-').last().unwrap_or_default();
        let manager = if names.iter().any(|name| name == ".pnpm") {
            "pnpm add"
        } else {
            "npm install"
        };
        return Some(format!("{manager} --save-dev {launcher}@latest"));
    } else if names.iter().any(|name| name == "Cellar") {
        return Some("brew upgrade playtestr".into());
    }
    let project = wheel_that_installed(binary)?;
    Some(format!(
        "pip install --upgrade {project}, or uv lock --upgrade-package {project}"
    ))
}

fn wheel_that_installed(binary: &Path) -> Option<String> {
    let scripts = binary.parent()?;
    let listed = format!(
        "{}/{},",
        scripts.file_name()?.to_str()?,
        binary.file_name()?.to_str()?
    );
    let leads_to_records = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0
            || ["lib", "python", "record"]
                .iter()
                .any(|start| name.starts_with(start))
            || name.ends_with("-packages")
            || name.ends_with(".dist-info")
    };
    let walk = walkdir::WalkDir::new(scripts.parent()?)
        .max_depth(RECORD_DEPTH)
        .into_iter()
        .filter_entry(leads_to_records);
    let mut records = walk
        .flatten()
        .take(MAX_VISITED_ENTRIES)
        .filter(|entry| entry.file_name() == "RECORD");
    let ours = records.find(|record| {
        crate::files::read_text(record.path(), MAX_RECORD_BYTES)
            .is_ok_and(|text| text.contains(&listed))
    })?;
    Some(
        ours.path()
            .parent()?
            .file_name()?
            .to_str()?
            .split('-')
            .next()?
            .into(),
    )
}

#[test]
fn a_package_managers_binary_is_known_by_its_path() {
    for (path, command) in [
        (
            "/p/node_modules/@acme/play-testr-linux-x64/playtestr",
            Some("npm install --save-dev @acme/play-testr@latest"),
        ),
        (
            "/p/node_modules/.pnpm/x/node_modules/playtestr-linux-x64/playtestr",
            Some("pnpm add --save-dev playtestr@latest"),
        ),
        (
            "/opt/homebrew/Cellar/playtestr/1.0.0/bin/playtestr",
            Some("brew upgrade playtestr"),
        ),
        ("/no-such/bin/playtestr", None),
    ] {
        assert_eq!(update_command(Path::new(path)).as_deref(), command);
    }
}
