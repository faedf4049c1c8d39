//! Environment variables that a workspace manages, and the `${…}` of version 3, which is replaced at launch.

use std::ffi::OsString;
use std::path::Path;

use super::WorkspaceSpec;

/// Each variable with its directory under the managed home.
pub const HOME: &[(&str, &str)] = if cfg!(windows) {
    &[
        ("USERPROFILE", ""),
        ("HOME", ""),
        ("APPDATA", "AppData\\Roaming"),
        ("LOCALAPPDATA", "AppData\\Local"),
    ]
} else {
    &[
        ("HOME", ""),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_CACHE_HOME", ".cache"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
    ]
};
/// The managed home again, as a drive and the rest.
pub const SPLIT_HOME: &[&str] = if cfg!(windows) {
    &["HOMEDRIVE", "HOMEPATH"]
} else {
    &[]
};
pub const TEMP: &[&str] = if cfg!(windows) {
    &["TEMP", "TMP"]
} else {
    &["TMPDIR"]
};

/// Equal for two spellings of one variable.
pub fn canonical_name(name: &str) -> String {
    if cfg!(windows) {
        name.to_ascii_uppercase()
    } else {
        name.into()
    }
}

/// The workspace option that sets this variable.
pub fn managed_by(workspace: &WorkspaceSpec, name: &str) -> Option<&'static str> {
    let name = canonical_name(name);
    let in_home =
        HOME.iter().any(|(known, _)| *known == name) || SPLIT_HOME.contains(&name.as_str());
    let in_temp = TEMP.contains(&name.as_str());
    (workspace.home && in_home)
        .then_some("home")
        .or((workspace.temp && in_temp).then_some("temp"))
}

pub fn mentions_workspace(template: &str) -> bool {
    template
        .split("$${")
        .any(|piece| piece.contains("${workspace}"))
}

pub fn expand(template: &str, spec_dir: &Path, workspace: &Path) -> OsString {
    let forms = [
        ("$${", Path::new("${")),
        ("${spec_dir}", spec_dir),
        ("${workspace}", workspace),
    ];
    let mut expanded = OsString::new();
    let mut rest = template;
    while let Some((at, form, value)) = forms
        .iter()
        .filter_map(|(form, value)| Some((rest.find(form)?, form, value)))
        .min_by_key(|found| found.0)
    {
        expanded.push(&rest[..at]);
        expanded.push(value);
        rest = &rest[at + form.len()..];
    }
    expanded.push(rest);
    expanded
}

/// A template that expands to exactly `text`.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}
