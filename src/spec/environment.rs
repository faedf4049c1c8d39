//! Environment variables that a workspace manages, and plain text as a spec writes it.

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

/// The workspace option that would set this variable.
pub fn option_that_sets(name: &str) -> Option<&'static str> {
    let name = canonical_name(name);
    if HOME.iter().any(|(known, _)| *known == name) || SPLIT_HOME.contains(&name.as_str()) {
        Some("home")
    } else {
        TEMP.contains(&name.as_str()).then_some("temp")
    }
}

/// As `XDG_CONFIG_HOME`. A program may be given its own, and still have a temporary home.
pub fn is_folder_in_home(name: &str) -> bool {
    HOME.iter()
        .any(|(known, folder)| *known == canonical_name(name) && !folder.is_empty())
}

/// The option that leaves the spec no say in this variable, if the workspace has it.
pub fn managed_by(workspace: &WorkspaceSpec, name: &str) -> Option<&'static str> {
    match option_that_sets(name)? {
        "home" if is_folder_in_home(name) && !workspace.is_classic => None,
        "home" => workspace.home.then_some("home"),
        option => workspace.temp.then_some(option),
    }
}

/// A template that expands to exactly `text`.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}
