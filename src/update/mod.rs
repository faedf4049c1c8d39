//! Replacing this binary with a verified release. The only code in the product that uses the network.
//!
//! [`Releases`] finds, downloads and installs one. An [`UpdateError`] always leaves the running binary in place.

pub mod owner;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod static_glibc;

use std::error::Error;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::blocking::{Client, Response};
use sha2::{Digest, Sha256};

use crate::host;

const MAX_ARCHIVE_BYTES: u64 = 64 << 20;
const MAX_TEXT_BYTES: u64 = 64 << 10;
const DEFAULT_TIMEOUT_SECONDS: u64 = 120;
const VERSION_CHECK_TIMEOUT: Duration = Duration::from_secs(20);
const PLATFORMS: [&str; 5] = [
    "linux_amd64",
    "linux_arm64",
    "darwin_amd64",
    "darwin_arm64",
    "windows_amd64",
];

/// An error with all of its causes, which say more than its own text does.
fn causes(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error("a package manager has installed this binary; update it with: {0}")]
    Managed(String),
    #[error("this build came from no release; set PLAYTESTR_RELEASE_URL to a mirror")]
    NoSource,
    #[error("PLAYTESTR_RELEASE_URL must use HTTPS, or HTTP on loopback")]
    InsecureSource,
    #[error("PLAYTESTR_DOWNLOAD_TIMEOUT must be a number of seconds")]
    InvalidTimeout,
    #[error("cannot {action}: {cause}")]
    Failed { action: String, cause: String },
    #[error("{0} names no release")]
    NoRelease(String),
    #[error("{name} is larger than the limit of {limit} bytes")]
    TooLarge { name: String, limit: u64 },
    #[error("unsupported platform {0}: no release is built for it; use cargo install")]
    UnsupportedPlatform(String),
    #[error("the checksum file must have exactly one line for {name}, and has {count}")]
    ChecksumLines { name: String, count: usize },
    #[error("checksum mismatch for {name}: expected {expected}, got {actual}")]
    ChecksumMismatch {
        name: String,
        expected: String,
        actual: String,
    },
    #[error("the new binary does not run: {0}")]
    DoesNotRun(std::io::Error),
    #[error(
        "the binary in {name} has the wrong version: {}",
        crate::text::quote(reported)
    )]
    WrongVersion { name: String, reported: String },
}

/// For `map_err`. `action` completes "cannot…".
fn cannot<E: Error>(action: &str) -> impl Fn(E) -> UpdateError {
    move |error| UpdateError::Failed {
        action: action.into(),
        cause: causes(&error),
    }
}

pub struct Releases {
    client: Client,
    timeout: Duration,
    /// Assets are at `<downloads>/v<version>/<name>`.
    downloads: String,
    latest: String,
}

impl Releases {
    pub fn from_environment() -> Result<Self, UpdateError> {
        let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (downloads, latest) = match (setting("PLAYTESTR_RELEASE_URL"), host::REPOSITORY) {
            (Some(mirror), _) => (
                mirror.trim_end_matches('/').to_string(),
                format!("{}/latest", mirror.trim_end_matches('/')),
            ),
            (None, Some(repository)) => {
                let releases = format!("https://github.com/{repository}/releases");
                (format!("{releases}/download"), format!("{releases}/latest"))
            }
            (None, None) => return Err(UpdateError::NoSource),
        };
        let is_allowed = |url: &Url| {
            url.scheme() == "https"
                || (url.scheme() == "http"
                    && matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")))
        };
        if !Url::parse(&downloads).is_ok_and(|url| is_allowed(&url)) {
            return Err(UpdateError::InsecureSource);
        }
        let seconds = setting("PLAYTESTR_DOWNLOAD_TIMEOUT")
            .map_or(Ok(DEFAULT_TIMEOUT_SECONDS), |text| {
                text.parse::<u16>().map(u64::from)
            });
        let timeout = Duration::from_secs(seconds.map_err(|_| UpdateError::InvalidTimeout)?);
        let redirects = reqwest::redirect::Policy::custom(move |attempt| {
            let may_follow = is_allowed(attempt.url()) && attempt.previous().len() < 10;
            if may_follow {
                attempt.follow()
            } else {
                attempt.error("too many redirects, or one to plain HTTP")
            }
        });
        #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
        static_glibc::use_built_in_resolvers();
        let client = Client::builder()
            .user_agent("playtestr")
            .redirect(redirects)
            .build()
            .map_err(cannot("set up HTTPS"))?;
        Ok(Self {
            client,
            timeout,
            downloads,
            latest,
        })
    }

    /// The timeout covers the body too.
    fn get(&self, url: &str) -> reqwest::Result<Response> {
        self.client
            .get(url)
            .timeout(self.timeout)
            .send()?
            .error_for_status()
    }

    /// GitHub redirects to the tag's page; a mirror may serve the version as text instead.
    pub fn latest_version(&self) -> Result<String, UpdateError> {
        let action = "find the latest release";
        let response = self.get(&self.latest).map_err(cannot(action))?;
        let mut version = response
            .url()
            .path()
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_string();
        if version == "latest" {
            version.clear();
            response
                .take(MAX_TEXT_BYTES)
                .read_to_string(&mut version)
                .map_err(cannot(action))?;
        }
        host::exact_version(version.trim()).map_err(|_| UpdateError::NoRelease(self.latest.clone()))
    }

    fn download(&self, version: &str, name: &str, limit: u64) -> Result<Vec<u8>, UpdateError> {
        let action = &format!("download {name}");
        let response = self
            .get(&format!("{}/{version}/{name}", self.downloads))
            .map_err(cannot(action))?;
        let mut bytes = Vec::new();
        response
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .map_err(cannot(action))?;
        if bytes.len() as u64 > limit {
            return Err(UpdateError::TooLarge {
                name: name.into(),
                limit,
            });
        }
        Ok(bytes)
    }

    /// The running binary is touched only after the new one has been verified and has run.
    pub fn install(&self, version: &str) -> Result<(), UpdateError> {
        let folder = folder_name(version, host::os(), host::arch())?;
        let archive_name = format!("{folder}.{}", if cfg!(windows) { "zip" } else { "tar.gz" });
        let checksums =
            self.download(version, &format!("checksums-{version}.txt"), MAX_TEXT_BYTES)?;
        let expected = published_checksum(&String::from_utf8_lossy(&checksums), &archive_name)?;
        let archive = self.download(version, &archive_name, MAX_ARCHIVE_BYTES)?;
        let actual = crate::text::hex(&Sha256::digest(&archive));
        if actual != expected {
            return Err(UpdateError::ChecksumMismatch {
                name: archive_name,
                expected,
                actual,
            });
        }

        // Beside the running binary, since the temporary directory may not allow programs to run.
        let current = std::env::current_exe().map_err(cannot("find this program"))?;
        let replace = format!("replace {}", current.display());
        let staging = tempfile::tempdir_in(crate::files::paths::parent(&current))
            .map_err(cannot(&replace))?;
        let archive_path = staging.path().join(&archive_name);
        std::fs::write(&archive_path, archive).map_err(cannot(&replace))?;
        let member = format!("{folder}/playtestr{}", std::env::consts::EXE_SUFFIX);
        let extracted =
            self_update::Extract::from_source(&archive_path).extract_file(staging.path(), &member);
        extracted.map_err(cannot(&format!("unpack {archive_name}")))?;
        let binary = staging.path().join(member);
        let reported = reported_version(&binary).map_err(UpdateError::DoesNotRun)?;
        if reported.trim_end() != format!("playtestr {version}") {
            return Err(UpdateError::WrongVersion {
                name: archive_name,
                reported: reported.trim_end().into(),
            });
        }
        self_replace::self_replace(binary).map_err(cannot(&replace))
    }
}

fn folder_name(version: &str, os: &str, arch: &str) -> Result<String, UpdateError> {
    let platform = format!("{os}_{arch}");
    if !PLATFORMS.contains(&platform.as_str()) {
        return Err(UpdateError::UnsupportedPlatform(format!("{os}/{arch}")));
    }
    Ok(format!(
        "playtestr_{}_{platform}",
        version.trim_start_matches('v')
    ))
}

fn published_checksum(checksums: &str, name: &str) -> Result<String, UpdateError> {
    let lines = checksums
        .lines()
        .filter_map(|line| line.trim().split_once(' '));
    let digests: Vec<_> = lines
        .filter(|(_, file)| file.trim_start_matches([' ', '*']) == name)
        .collect();
    match digests.as_slice() {
        [(digest, _)] => Ok(digest.to_ascii_lowercase()),
        _ => Err(UpdateError::ChecksumLines {
            name: name.into(),
            count: digests.len(),
        }),
    }
}

fn reported_version(binary: &Path) -> std::io::Result<String> {
    if !std::fs::symlink_metadata(binary)?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    let answer = binary.with_file_name("version.txt");
    let mut command = Command::new(binary);
    command
        .arg("--version")
        .stdin(Stdio::null())
        .stdout(std::fs::File::create(&answer)?)
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    let deadline = Instant::now() + VERSION_CHECK_TIMEOUT;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    crate::files::read_text(&answer, MAX_TEXT_BYTES)
}

#[test]
fn a_platform_without_a_release_is_refused() {
    assert_eq!(
        folder_name("v1.2.3", "darwin", "arm64").unwrap(),
        "playtestr_1.2.3_darwin_arm64"
    );
    assert!(
        folder_name("v1.2.3", "linux", "riscv64")
            .unwrap_err()
            .to_string()
            .starts_with("unsupported platform linux/riscv64")
    );
}
