//! A spec file, read once.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Bases;

use crate::files::paths;
use crate::results::{Category, SpecResult, Status, StepResult, WorkspaceResult};
use crate::run::{RunError, Start};
use crate::spec::{self, Declared, Document, Source, Spec, SpecError, Version};
use crate::terminal::Size;
use crate::{snapshot, text};

const MAX_NAME_BYTES: usize = 1_000;

pub struct Selected {
    pub path: PathBuf,
    /// The path as it is printed and reported.
    pub shown: String,
    /// Its own text, then that of its bases. They are kept so that what runs is what was checked.
    pub sources: Vec<Rc<Source>>,
    pub is_base: bool,

    pub declared: Declared,
    pub spec: Result<Spec, SpecError>,
}

impl Selected {
    pub fn load(path: &Path) -> Self {
        Self::load_with(path, &mut Bases::default())
    }

    pub fn load_with(path: &Path, bases: &mut Bases) -> Self {
        match bases.read(path) {
            Ok(source) => Self::with_bases(source, bases),
            Err(error) => {
                let spec = Err(SpecError::at_start(
                    path,
                    format!("cannot read the spec: {error}"),
                ));
                Self {
                    spec,
                    ..Self::from_text(path, String::new())
                }
            }
        }
    }

    /// As if `text` were saved at `path`.
    pub fn from_text(path: &Path, text: String) -> Self {
        Self::with_bases(
            Source {
                path: paths::tidy(path),
                text,
            },
            &mut Bases::default(),
        )
    }

    fn with_bases(source: Source, bases: &mut Bases) -> Self {
        let declared = Declared::read(&source);
        let mut sources = vec![Rc::new(source)];
        let document = bases
            .follow(&declared, &mut sources)
            .and_then(|()| spec::parse(&sources, None));
        Self::new(sources, declared, document)
    }

    /// `sources` are those of an earlier [`Selected`]. No file is read.
    pub fn from_sources(sources: Vec<Rc<Source>>) -> Self {
        let (declared, document) = (Declared::read(&sources[0]), spec::parse(&sources, None));
        Self::new(sources, declared, document)
    }

    /// As [`Self::from_sources`], but with no steps, for a program whose steps are made up as it runs.
    pub fn header_only(sources: Vec<Rc<Source>>) -> Self {
        let declared = Declared::read(&sources[0]);
        let without_steps = |header| {
            Document::Spec(
                Spec {
                    header,
                    steps: Vec::new(),
                }
                .into(),
            )
        };
        let document = spec::parse_header(&sources, None).map(without_steps);
        Self::new(sources, declared, document)
    }

    /// As [`Self::header_only`], for `text` as if it were saved at `path`.
    pub fn header_from_text(path: &Path, text: String) -> Result<Self, SpecError> {
        let source = Source {
            path: paths::tidy(path),
            text,
        };
        let declared = Declared::read(&source);
        let mut sources = vec![Rc::new(source)];
        Bases::default().follow(&declared, &mut sources)?;
        let selected = Self::header_only(sources);
        match selected.spec {
            Ok(_) => Ok(selected),
            Err(error) => Err(error),
        }
    }

    fn new(
        mut sources: Vec<Rc<Source>>,
        mut declared: Declared,
        document: Result<Document, SpecError>,
    ) -> Self {
        let path = sources[0].path.clone();
        let is_base = matches!(document, Ok(Document::Base));
        let spec = document.and_then(|document| match document {
            Document::Spec(spec) => Ok(*spec),
            Document::Base => {
                let cause = "it has no \"steps\", so it is a base; run a spec that extends it";
                Err(SpecError::at_start(&path, cause.into()))
            }
        });
        match &spec {
            Ok(spec) => {
                let mut seen = std::collections::HashSet::new();
                declared.baseline_names = spec
                    .baseline_names()
                    .filter(|name| seen.insert(*name))
                    .map(String::from)
                    .collect();
                for (name, value) in spec.hidden_values(|name| std::env::var(name).ok()) {
                    crate::secrets::keep(&name, &value);
                }
            }
            Err(_) => {
                declared.baseline_names = Declared::guess_baseline_names(&sources[0]);
                // A search may come upon many large files that are no specs.
                sources[0] = Rc::new(Source {
                    path: path.clone(),
                    text: String::new(),
                })
            }
        }
        Self {
            shown: paths::display(&path),
            path,
            sources,
            is_base,

            declared,
            spec,
        }
    }

    pub fn base_paths(&self) -> impl Iterator<Item = &Path> {
        self.sources[1..].iter().map(|source| source.path.as_path())
    }

    pub fn into_start(self) -> Result<Start, SpecError> {
        let blank = self.blank_result();
        Ok(Start {
            spec: self.spec?.into(),
            sources: self.sources,
            blank,
            observers: Vec::new(),
        })
    }

    /// The first version, if the file declares none that is supported.
    pub fn version(&self) -> Version {
        self.declared
            .number
            .and_then(Version::of_number)
            .unwrap_or(Version::V1)
    }

    pub fn directory(&self) -> &Path {
        paths::parent(&self.path)
    }

    pub fn fixture(&self) -> Option<PathBuf> {
        match self
            .spec
            .as_ref()
            .map(|spec| spec.header.workspace.as_ref())
        {
            Ok(workspace) => Some(workspace?.directory.join(workspace?.fixture.as_ref()?)),
            Err(_) => Some(self.directory().join(self.declared.fixture.as_ref()?)),
        }
    }

    /// The baselines in use on this system. An invalid spec's count too: they must not be overwritten.
    pub fn baselines(&self) -> Vec<PathBuf> {
        let (directory, version) = (snapshot::directory(&self.path), self.version());
        self.declared
            .baseline_names
            .iter()
            .map(|name| snapshot::locate(&directory, name, version))
            .collect()
    }

    /// Every place where a baseline of this spec may be, on any system.
    pub fn baseline_places(&self) -> Vec<PathBuf> {
        let shared = snapshot::directory(&self.path);
        let mut directories = vec![shared.clone()];
        if !self.version().is_classic() {
            directories.extend(crate::host::SYSTEMS.map(|system| shared.join(system)));
        }
        let places = |name| {
            directories
                .iter()
                .map(move |directory| directory.join(name))
        };
        self.declared
            .baseline_names
            .iter()
            .flat_map(places)
            .collect()
    }

    pub fn invalid_error(&self, error: &SpecError) -> RunError {
        let is_in_base = error.location.file != self.shown;
        let message = if is_in_base {
            format!("{error} (as {} extends it)", self.shown)
        } else {
            error.to_string()
        };
        RunError::new(Category::InvalidSpec, message).with_hints(error.private_detail.clone())
    }

    /// The result before anything has happened.
    pub fn blank_result(&self) -> SpecResult {
        let spec = self.spec.as_ref().ok();
        let file_name = || {
            self.path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let step = |(number, step)| StepResult::not_run(number, step);
        let workspace = spec.and_then(|spec| spec.header.workspace.as_ref());
        SpecResult {
            spec_version: self.declared.number.map(i64::from),
            name: text::shorten(
                &self.declared.name.clone().unwrap_or_else(file_name),
                MAX_NAME_BYTES,
            ),
            spec_path: self.shown.clone(),
            status: Status::NotRun,
            duration_ms: 0,
            viewport: spec.map_or(Size::DEFAULT, |spec| spec.header.size),
            resizes: Vec::new(),
            setup: spec
                .map(|spec| (1..).zip(&spec.header.setup).map(step).collect())
                .unwrap_or_default(),
            steps: spec
                .map(|spec| (1..).zip(&spec.steps).map(step).collect())
                .unwrap_or_default(),
            teardown: spec
                .map(|spec| (1..).zip(&spec.header.teardown).map(step).collect())
                .unwrap_or_default(),
            target: Default::default(),
            failure: None,
            cleanup: Default::default(),
            evidence: Default::default(),
            finding: None,
            search_seed: None,
            workspace: workspace.map(|options| WorkspaceResult {
                fixture: options
                    .fixture
                    .as_ref()
                    .map(|fixture| text::shorten(fixture, MAX_NAME_BYTES)),
                ..Default::default()
            }),
        }
    }
}
