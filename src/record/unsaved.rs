//! Starting a program that has no spec yet. [`Unsaved`] holds the header of the spec that it would have.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fixture::Fixture;
use super::{DraftError, Lead, RecordError, Relocation, free_path};
use crate::files::{self, WriteError, paths};
use crate::output::{self, Stdout};
use crate::run::Options;
use crate::spec::{Header, NewSpec, NewWorkspace, OUTPUT, RUN_TIMEOUT, SpecError};
use crate::suite::Selected;
use crate::text::shell_word;

/// Where a variable of the program gets its value.
#[derive(Clone, Serialize, Deserialize)]
pub enum Variable {
    Value(String),
    Inherited,
    Secret,
}

/// What the command line says of the program.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// Empty for that of the base.
    pub command: Vec<String>,
    pub base: Option<PathBuf>,
    pub fixture: Option<PathBuf>,
    pub env: Vec<(String, Variable)>,
    pub width: Option<u16>,
    pub height: Option<u16>,
    pub is_confined: bool,
    pub lead: Option<Lead>,
}

impl Program {
    /// Whether it differs from the spec that leads it.
    pub(super) fn changes_its_spec(&self) -> bool {
        !self.env.is_empty() || self.width.is_some() || self.height.is_some() || self.is_confined
    }

    pub fn try_command(&self, keys: &str) -> String {
        let mut words = vec!["playtestr".to_string(), "try".into()];
        words.extend(self.is_confined.then(|| "--confine".into()));
        let files = [("--extends", &self.base), ("--fixture", &self.fixture)]
            .map(|(flag, path)| (flag, path.as_deref().map(paths::display)));
        let sizes = [("--width", self.width), ("--height", self.height)]
            .map(|(flag, size)| (flag, size.map(|size| size.to_string())));
        let variables = self.env.iter().map(|(name, variable)| match variable {
            Variable::Value(value) => ("--env", Some(format!("{name}={value}"))),
            Variable::Inherited | Variable::Secret => ("--env", Some(name.clone())),
        });
        let keys = ("--keys", (!keys.is_empty()).then(|| keys.into()));
        for (flag, value) in files
            .into_iter()
            .chain(sizes)
            .chain(variables)
            .chain([keys])
        {
            // With the sign, a value may start with a dash.
            words.extend(value.map(|value| format!("{flag}={}", shell_word(&value))));
        }
        words.extend((!self.command.is_empty()).then(|| "--".into()));
        words.extend(self.command.iter().map(|word| shell_word(word)));
        words.join(" ")
    }

    fn extended_file(&self) -> Option<&Path> {
        self.base
            .as_deref()
            .or(self.lead.as_ref().map(|lead| lead.spec.as_path()))
    }
}

fn require_extendable(lead: &Lead) -> Result<(), RecordError> {
    let selected = lead.load()?;
    let version = selected.version();
    if !version.is_classic() {
        return Ok(());
    }
    Err(RecordError::Usage(format!(
        "{} is of version {}, which no other spec can extend; only try --from with no other flags takes it. Move it to version 5 first",
        selected.shown,
        version.number()
    )))
}

pub struct Unsaved {
    /// Where the spec will be.
    pub(super) path: PathBuf,
    pub header: NewSpec,
    /// Those of a finding, as they are written.
    pub(super) given_steps: Vec<Value>,
    fixture: Option<Fixture>,
    /// It takes the place of a spec that the same finding has made.
    replaces_its_file: bool,
}

fn stem_of(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(':', "-")
}

impl Unsaved {
    /// Paths are written as a spec at `path` needs them.
    pub fn new(program: &Program, path: &Path) -> Result<Self, RecordError> {
        program.lead.iter().try_for_each(require_extendable)?;
        let spec_dir = paths::parent(path);
        let name = stem_of(path);
        let fixture = program
            .fixture
            .as_deref()
            .map(|source| Fixture::plan(source, spec_dir, &name))
            .transpose()?;
        let mut header = NewSpec {
            name,
            extends: program
                .extended_file()
                .map(|base| Relocation(spec_dir).path(base)),
            width: program.width,
            height: program.height,
            ..NewSpec::default()
        };
        let fixture_of_program = program
            .fixture
            .clone()
            .or_else(|| Selected::load(program.extended_file()?).fixture());
        for (name, value) in &program.env {
            match value {
                Variable::Value(value) => {
                    let anchor = |path: &Path| Relocation(spec_dir).anchored(path);
                    let written = super::search_path(
                        name,
                        value,
                        fixture_of_program.as_deref(),
                        anchor,
                        crate::spec::environment::escape,
                    );
                    header.env.insert(name.clone(), written);
                }
                Variable::Inherited => header.inherit_env.push(name.clone()),
                Variable::Secret => header.secrets.push(name.clone()),
            }
        }
        if !program.command.is_empty() {
            header.command =
                Relocation(spec_dir).typed_command(&program.command, program.fixture.as_deref());
        }
        let mut unsaved = Self {
            path: path.into(),
            header,
            fixture,
            given_steps: Vec::new(),
            replaces_its_file: false,
        };
        let inherited = unsaved
            .without_limits()
            .and_then(|selected| selected.spec)
            .ok();
        unsaved.header.workspace =
            unsaved.workspace_beside(inherited.as_ref().map(|spec| &spec.header), program);
        unsaved.header.confine = program.is_confined.then_some(true);
        unsaved.without_limits()?;
        Ok(unsaved)
    }

    /// For a finding that is kept. `fixture` becomes that of the header's workspace.
    pub fn of_finding(
        mut header: NewSpec,
        given_steps: Vec<Value>,
        fixture: Option<&Path>,
        path: &Path,
    ) -> Result<Self, RecordError> {
        let fixture = fixture
            .map(|source| Fixture::plan(source, paths::parent(path), &stem_of(path)))
            .transpose()?;
        if let Some(fixture) = &fixture {
            header.other_fields["workspace"]["fixture"] = fixture.name_in_spec.clone().into();
        }
        Ok(Self {
            path: path.into(),
            header,
            given_steps,
            fixture,
            replaces_its_file: path.exists(),
        })
    }

    /// With no step but those of the finding.
    pub fn given_spec(&self) -> NewSpec {
        NewSpec {
            first_steps: self.given_steps.clone(),
            ..self.header.clone()
        }
    }

    pub fn with_given_steps(&self) -> Selected {
        Selected::from_text(&self.path, self.given_spec().to_text())
    }

    pub fn write(&self, spec: &NewSpec) -> Result<(), WriteError> {
        if self.replaces_its_file {
            files::rewrite(&self.path, crate::secrets::hide(&spec.to_text()).as_bytes())
        } else {
            files::write_new(&self.path, &spec.to_text())
        }
    }

    /// What the spec must add to the `inherited` header to keep the program from the user's own files.
    fn workspace_beside(
        &self,
        inherited: Option<&Header>,
        program: &Program,
    ) -> Option<NewWorkspace> {
        let chosen: Vec<_> = inherited
            .into_iter()
            .flat_map(Header::options_set_by_variables)
            .collect();
        let own = NewWorkspace {
            fixture: self
                .fixture
                .as_ref()
                .map(|fixture| fixture.name_in_spec.clone()),
            home: !chosen.contains(&"home"),
            temp: !chosen.contains(&"temp"),
            ..NewWorkspace::default()
        };
        match inherited.and_then(|header| header.workspace.as_ref()) {
            _ if own.fixture.is_some() => Some(own),
            // A spec's steps must find the directory and the home that they were written for.
            _ if program.lead.is_some() => None,
            None => Some(own),
            Some(base) if base.home >= own.home && base.temp >= own.temp => None,
            Some(_) => Some(NewWorkspace {
                extends: true,
                ..own
            }),
        }
    }

    /// Nobody knows yet how long the user will take, or how much the program will write.
    pub(super) fn without_limits(&self) -> Result<Selected, SpecError> {
        let header = NewSpec {
            max_output_bytes: Some(OUTPUT.max),
            run_timeout_ms: Some(RUN_TIMEOUT.max),
            ..self.header.clone()
        };
        Selected::header_from_text(&self.path, header.to_text())
    }

    pub fn options(&self) -> Options {
        Options {
            unsaved_fixture: self.fixture.as_ref().map(|fixture| fixture.source.clone()),
            ..Options::default()
        }
    }

    pub fn place(&self) -> &'static str {
        match (&self.fixture, &self.header.workspace) {
            (Some(_), _) => "a copy of the fixture",
            (None, Some(workspace)) if !workspace.extends => "an empty directory",
            (None, _) => "the directory that the base gives it",
        }
    }

    /// `NAME-label.txt`, or with a number if that file exists.
    pub(super) fn free_baseline_name(&self, label: &str) -> String {
        let (stem, directory) = (stem_of(&self.path), crate::snapshot::directory(&self.path));
        let path = free_path(|suffix| directory.join(format!("{stem}-{label}{suffix}.txt")));
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub fn place_fixture(&self, stdout: &mut Stdout) -> Result<(), DraftError> {
        self.fixture
            .iter()
            .try_for_each(|fixture| fixture.place(paths::parent(&self.path), stdout))
    }

    /// Gives the value of `$schema`.
    pub fn place_schema(&self, stdout: &mut Stdout) -> Option<String> {
        let reference = crate::editor_schema::reference_from(paths::parent(&self.path), stdout);
        reference
            .inspect_err(|error| output::warning(&format!("the spec has no \"$schema\": {error}")))
            .ok()
    }
}
