//! A fresh directory for one spec. This is the only part of the product that removes directories.
//!
//! A [`Workspace`] is created, filled from a fixture, and removed. A [`SetupError`] says why it could not be filled.

mod cloning;
mod fixture;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::files::{self, FileId};
use crate::spec::{Directory, WorkspacePath, WorkspaceSpec, environment};
pub use cloning::lost_in_a_clone;
pub use fixture::{SetupError, copy as copy_fixture};

pub const NAME_PREFIX: &str = "playtestr-workspace-";
/// Programs show their paths. With no digit or vowel, a random name holds no number or word that a spec looks for.
const NAME_LETTERS: &str = "gjkqvwxzGJKQVWXZ";
const NAME_LENGTH: usize = 6;
const MAX_TAKEN_NAMES: usize = 100;
const MARKER: &str = ".playtestr-owner";
const FIXTURE: &str = "fixture";
const REMOVAL_CEILING: Duration = Duration::from_secs(30);
/// Leaves time to write the report before cancellation must be over.
const REMOVAL_AFTER_CANCEL: Duration = Duration::from_secs(3);

pub struct Workspace {
    /// Free of links when it was made.
    root: PathBuf,
    identity: FileId,
    token: String,
    options: WorkspaceSpec,
}

fn make_root(parent: &Path, mut names: Rng) -> io::Result<tempfile::TempDir> {
    let letters: Vec<_> = NAME_LETTERS.chars().collect();
    for _ in 0..MAX_TAKEN_NAMES {
        let mut name = NAME_PREFIX.to_string();
        name.extend((0..NAME_LENGTH).filter_map(|_| names.choice(&letters)));
        let mut builder = tempfile::Builder::new();
        builder.prefix(&name).rand_bytes(0);
        platform::make_private(&mut builder);
        match builder.tempdir_in(parent) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => return made,
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

impl Workspace {
    /// Makes the root, holding only its ownership marker, in `parent`.
    /// It has the first name of those that `names` draws which is not taken.
    pub fn create(parent: &Path, options: &WorkspaceSpec, names: Rng) -> io::Result<Self> {
        let directory = make_root(&dunce::canonicalize(parent)?, names)?;
        let token = format!("{:032x}", fastrand::u128(..));
        fs::write(directory.path().join(MARKER), &token)?;
        let identity = files::file_id(directory.path(), &fs::symlink_metadata(directory.path())?)?;
        Ok(Self {
            root: directory.keep(),
            identity,
            token,
            options: options.clone(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The part of its path that differs from run to run.
    pub fn random_name(&self) -> &str {
        let name = self.root.file_name().and_then(|name| name.to_str());
        name.unwrap_or_default().trim_start_matches(NAME_PREFIX)
    }

    pub fn fixture_copy(&self) -> PathBuf {
        self.root.join(FIXTURE)
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.options.home.then(|| self.root.join("home"))
    }

    pub fn temp(&self) -> Option<PathBuf> {
        self.options.temp.then(|| self.root.join("temp"))
    }

    pub fn working_directory(&self) -> PathBuf {
        files::paths::tidy(&self.fixture_copy().join(&self.options.cwd))
    }

    /// The path from the root.
    pub fn relative(path: &WorkspacePath) -> PathBuf {
        let directory = match path.directory {
            Directory::Workspace => FIXTURE,
            Directory::Home => "home",
            Directory::Temp => "temp",
        };
        files::paths::tidy(&Path::new(directory).join(&path.relative))
    }

    pub fn open(&self, path: &WorkspacePath) -> io::Result<fs::File> {
        files::open_beneath(&self.root, &Self::relative(path))
    }

    pub fn create_file(&self, path: &WorkspacePath) -> io::Result<fs::File> {
        files::create_beneath(&self.root, &Self::relative(path))
    }

    /// Copies the fixture, and makes the managed directories.
    pub fn fill(&self, run_deadline: Instant) -> Result<(), SetupError> {
        let directories = self
            .managed_directories()
            .into_iter()
            .map(|(_, directory)| directory);
        for directory in directories.chain([self.fixture_copy()]) {
            fs::create_dir_all(&directory).map_err(|error| {
                SetupError::Refused(format!("cannot create {}: {error}", directory.display()))
            })?;
        }
        if let Some(fixture) = &self.options.fixture {
            copy_fixture(
                &self.options.directory,
                fixture,
                &self.fixture_copy(),
                run_deadline,
            )?;
        }
        if !self.working_directory().is_dir() {
            let cwd = crate::text::quote(&self.options.cwd);
            return Err(SetupError::Refused(format!(
                "the workspace's cwd {cwd} is not a directory in the fixture"
            )));
        }
        Ok(())
    }

    fn managed_directories(&self) -> Vec<(&'static str, PathBuf)> {
        let in_home = |home: PathBuf| {
            environment::HOME
                .iter()
                .map(move |(name, below)| (*name, files::paths::tidy(&home.join(below))))
        };
        let in_temp = |temp: PathBuf| {
            environment::TEMP
                .iter()
                .map(move |name| (*name, temp.clone()))
        };
        self.home()
            .into_iter()
            .flat_map(in_home)
            .chain(self.temp().into_iter().flat_map(in_temp))
            .collect()
    }

    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let mut all: Vec<_> = self
            .managed_directories()
            .into_iter()
            .map(|(name, path)| (name, path.into()))
            .collect();
        if let Some(home) = self.home() {
            let (drive, rest): (Vec<_>, Vec<_>) = home
                .components()
                .partition(|part| matches!(part, Component::Prefix(_)));
            let parts = [drive, rest].map(|part| PathBuf::from_iter(part).into_os_string());
            all.extend(environment::SPLIT_HOME.iter().copied().zip(parts));
        }
        all
    }

    /// Refuses unless the directory at the root's path is the very one that [`Self::create`] made.
    fn verify(&self) -> io::Result<()> {
        let doubt = |reason: &str| Err(io::Error::other(reason));
        let parent = files::paths::parent(&self.root);
        if dunce::canonicalize(parent)? != parent {
            return doubt("its parent directory has been replaced with a link");
        }
        if !self
            .root
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(NAME_PREFIX))
        {
            return doubt("it does not have a generated name");
        }
        let metadata = match fs::symlink_metadata(&self.root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return doubt("it has been moved or removed");
            }
            other => other?,
        };
        if files::is_link(&metadata) || !metadata.is_dir() {
            return doubt("it has been replaced with a link or a file");
        }
        if files::file_id(&self.root, &metadata)? != self.identity {
            return doubt("it has been replaced with another directory");
        }
        platform::regain_access(&self.root);
        let marker = files::open_beneath(&self.root, Path::new(MARKER))
            .and_then(|file| files::read_opened(file, 64));
        if !marker.is_ok_and(|marker| marker == self.token.as_bytes()) {
            return doubt("its ownership marker is missing or has been changed");
        }
        Ok(())
    }

    /// Call only when no process of the target is left. On an error, whatever remains is left in place.
    pub fn remove(&self) -> io::Result<()> {
        self.verify()?;
        let mut deadline = Instant::now() + REMOVAL_CEILING;
        platform::remove(&self.root, &self.identity, &mut || {
            if crate::process::is_cancelled() {
                deadline = deadline.min(Instant::now() + REMOVAL_AFTER_CANCEL);
            }
            if Instant::now() < deadline {
                Ok(())
            } else {
                Err(io::Error::other("removing it took too long"))
            }
        })
    }
}
