//! A spec file, read once.

use std::path::{Path, PathBuf};

use crate::files::{self, paths};
use crate::results::{ActionKind, Category, SpecResult, Status, StepResult, StepStatus, WorkspaceResult};
use crate::run::RunError;
use crate::spec::{self, Action, Declared, Feature, MAX_SPEC_BYTES, Spec, SpecError, Version};
use crate::terminal::Size;
use crate::{snapshot, text};

const MAX_NAME_BYTES: usize = 1_000;

pub struct Selected {
    pub path: PathBuf,
    /// The path as it is printed and reported.
    pub shown: String,
    /// Kept for a valid spec, so that what runs is what was checked.
    pub source: String,
    pub declared: Declared,
    pub spec: Result<Spec, SpecError>,
}

impl Selected {
    pub fn load(path: &Path) -> Self {
        match files::read_text(path, MAX_SPEC_BYTES) {
            Ok(source) => Self::from_source(path, source),
            Err(error) => {
                let cause = format!("cannot read the spec: {error}");
                let spec = Err(SpecError { line: 1, column: 1, cause, private_detail: None });
                Self { spec, ..Self::from_source(path, String::new()) }
            }
        }
    }

    pub fn from_source(path: &Path, source: String) -> Self {
        let (declared, spec) = (Declared::read(&source), spec::parse(&source));
        let source = if spec.is_ok() { source } else { String::new() };
        Self { path: paths::tidy(path), shown: paths::display(path), source, declared, spec }
    }

    /// The first version, if the file declares none that is supported.
    pub fn version(&self) -> Version {
        self.declared.version.unwrap_or(Version::V1)
    }

    pub fn directory(&self) -> &Path {
        paths::parent(&self.path)
    }

    pub fn fixture(&self) -> Option<PathBuf> {
        self.declared.fixture.as_ref().map(|fixture| self.directory().join(fixture))
    }

    /// The baselines in use on this system. An invalid spec's count too: they must not be overwritten.
    pub fn baselines(&self) -> Vec<PathBuf> {
        let (directory, version) = (snapshot::directory(&self.path), self.version());
        self.declared.baseline_names.iter().map(|name| snapshot::locate(&directory, name, version)).collect()
    }

    /// Every place where a baseline of this spec may be, on any system.
    pub fn baseline_places(&self) -> Vec<PathBuf> {
        let shared = snapshot::directory(&self.path);
        let mut directories = vec![shared.clone()];
        if self.version().has(Feature::BaselinesPerSystem) {
            directories.extend(crate::host::SYSTEMS.map(|system| shared.join(system)));
        }
        let places = |name| directories.iter().map(move |directory| directory.join(name));
        self.declared.baseline_names.iter().flat_map(places).collect()
    }

    pub fn invalid_error(&self, error: &SpecError) -> RunError {
        let message = format!("{}:{error}", self.shown);
        RunError::new(Category::InvalidSpec, message).with_hints(error.private_detail.clone())
    }

    /// The result before anything has happened.
    pub fn blank_result(&self) -> SpecResult {
        let spec = self.spec.as_ref().ok();
        let file_name = || self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let step = |(number, step): (usize, &spec::Step)| StepResult {
            number,
            action: ActionKind::from(&step.action),
            status: StepStatus::NotRun,
            duration_ms: 0,
            failure: None,
            resize: if let Action::Resize(size) = step.action { Some(size) } else { None },
        };
        let workspace = spec.and_then(|spec| spec.workspace.as_ref());
        SpecResult {
            spec_version: self.declared.version.map(|version| version.number().into()),
            name: text::shorten(&self.declared.name.clone().unwrap_or_else(file_name), MAX_NAME_BYTES),
            spec_path: self.shown.clone(),
            status: Status::NotRun,
            duration_ms: 0,
            viewport: spec.map_or(Size::DEFAULT, |spec| spec.size),
            resizes: Vec::new(),
            steps: spec.map(|spec| (1..).zip(&spec.steps).map(step).collect()).unwrap_or_default(),
            target: Default::default(),
            failure: None,
            cleanup: Default::default(),
            evidence: Default::default(),
            workspace: workspace.map(|options| WorkspaceResult {
                fixture: options.fixture.as_ref().map(|fixture| text::shorten(fixture, MAX_NAME_BYTES)),
                ..Default::default()
            }),
        }
    }
}
