//! Spelling, resolving and comparing paths.

use std::fs;
use std::path::{Component, Path, PathBuf};

const MAX_LINK_HOPS: u32 = 40;
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The directory that holds `path`; `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Without `.` components, repeated or trailing separators. `..` stays, since a link may precede it.
pub fn tidy(path: &Path) -> PathBuf {
    let tidy: PathBuf = path
        .components()
        .filter(|component| *component != Component::CurDir)
        .collect();
    if tidy.as_os_str().is_empty() {
        ".".into()
    } else {
        tidy
    }
}

/// The path as it is printed and reported, with `/` between components.
pub fn display(path: &Path) -> String {
    let text = tidy(path).to_string_lossy().into_owned();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text
    }
}

/// The absolute path that a write to `path` would reach, through links, whether or not it exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut hops_left = MAX_LINK_HOPS;
    resolve_within(path, &mut hops_left)
}

fn resolve_within(path: &Path, hops_left: &mut u32) -> PathBuf {
    if let Ok(real) = dunce::canonicalize(path) {
        return real;
    }
    let mut components = path.components();
    let Some(last @ (Component::Normal(_) | Component::ParentDir)) = components.next_back() else {
        return path.into();
    };
    let mut directory = resolve_within(&tidy(components.as_path()), hops_left);
    if last == Component::ParentDir {
        directory.pop();
        return directory;
    }
    let joined = directory.join(last);
    match fs::read_link(&joined) {
        Ok(target) if *hops_left > 0 => {
            *hops_left -= 1;
            resolve_within(&directory.join(target), hops_left)
        }
        _ => joined,
    }
}

/// Equal for two paths that name one place, by the usual case rule of the host's file system.
pub fn comparable(path: &Path) -> PathBuf {
    let resolved = resolve(path);
    if IGNORES_CASE {
        fold_case(&resolved.to_string_lossy()).into()
    } else {
        resolved
    }
}

/// Equal for two file names that the host's file system usually takes for one.
pub fn host_case(name: &str) -> String {
    if IGNORES_CASE {
        fold_case(name)
    } else {
        name.into()
    }
}

pub fn fold_case(name: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(name)
        .flat_map(char::to_lowercase)
        .collect()
}

/// The path from the working directory, if `path` lies below it.
pub fn below_working_directory(path: &Path) -> Option<PathBuf> {
    let place = resolve(parent(path)).join(path.file_name()?);
    place
        .strip_prefix(resolve(Path::new(".")))
        .ok()
        .map(Path::to_path_buf)
}
