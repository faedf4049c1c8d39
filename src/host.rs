//! This build and the machine it runs on, in the words that reports and release archives use.

pub const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));
pub const SYSTEMS: [&str; 3] = ["linux", "darwin", "windows"];
/// `OWNER/NAME`, stamped into release builds.
pub const REPOSITORY: Option<&str> = option_env!("PLAYTESTR_REPOSITORY");
pub const UNKNOWN_REPOSITORY: &str = "OWNER/playtestr";

pub fn os() -> &'static str {
    match std::env::consts::OS {
        "macos" => "darwin",
        other => other,
    }
}

pub fn arch() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

/// An empty `TMPDIR` counts as unset. The usual one on macOS is passed over, since it is so long that a target could
/// put no Unix socket in its workspace.
pub fn temp_directory() -> std::path::PathBuf {
    let directory = std::env::temp_dir();
    let is_macos_usual = cfg!(target_os = "macos")
        && directory.starts_with("/var/folders")
        && directory.ends_with("T");
    if directory.as_os_str().is_empty() || is_macos_usual {
        "/tmp".into()
    } else {
        directory
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReleaseNameError {
    #[error("use OWNER/NAME")]
    Repository,
    #[error("use an exact version, such as 1.2.3")]
    Version,
}

/// Accepts `OWNER/NAME`, which is then safe in a URL and in YAML.
pub fn repository_name(text: &str) -> Result<String, ReleaseNameError> {
    let is_name = |name: &str| {
        name.contains(|character| character != '.')
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
    };
    let is_valid = text
        .split_once('/')
        .is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    if is_valid {
        Ok(text.into())
    } else {
        Err(ReleaseNameError::Repository)
    }
}

/// Accepts `1.2.3` or `v1.2.3-rc.1`, and gives it with its `v`.
pub fn exact_version(text: &str) -> Result<String, ReleaseNameError> {
    let bare = text.strip_prefix('v').unwrap_or(text);
    let exact = regex::Regex::new(r"^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$")
        .is_ok_and(|exact| exact.is_match(bare));
    if exact {
        Ok(format!("v{bare}"))
    } else {
        Err(ReleaseNameError::Version)
    }
}

/// Without its domain. Empty if it is unknown.
pub fn machine_name() -> String {
    #[cfg(unix)]
    let name = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    #[cfg(windows)]
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    name.split('.').next().unwrap_or_default().into()
}

/// Empty if it is unknown. The account comes first, since programs ask for that where no variable is set.
pub fn login_name() -> String {
    // A static binary cannot ask the system's name service.
    #[cfg(unix)]
    let of_account = std::fs::read_to_string("/etc/passwd")
        .ok()
        .and_then(|accounts| {
            let id = rustix::process::geteuid().as_raw().to_string();
            let own = accounts
                .lines()
                .find(|line| line.split(':').nth(2) == Some(&id))?;
            own.split(':').next().map(String::from)
        });
    #[cfg(windows)]
    let of_account = std::env::var("USERNAME").ok();
    of_account
        .or(std::env::var("USER").ok())
        .unwrap_or_default()
}
