//! What one run's steps may refer to. [`Surroundings`] has the spec with its variables replaced, the workspace, the
//! secrets and the masks.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Inventory;
use super::Placeholders;
use super::ports::Port;
use crate::files::paths;
use crate::results::Category;
use crate::run::{Options, RunError, Start};
use crate::screen::Masks;
use crate::spec::{self, Document, Header, Spec, Values};
use crate::workspace::Workspace;

/// The host's values for what a spec names.
pub struct HostValues {
    secrets: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
}

impl HostValues {
    pub fn read(spec: &Spec, options: &Options) -> Result<Self, RunError> {
        let lookup = |name: &str| {
            options
                .secrets
                .get(name)
                .cloned()
                .or_else(|| std::env::var(name).ok())
        };
        let missing = |message: &str, name: &str| {
            RunError::new(Category::LaunchFailure, message)
                .with_hints([format!("Set {name} in the environment of playtestr.")])
        };
        let mut values = Self {
            secrets: options.secrets.clone(),
            variables: BTreeMap::new(),
        };
        if let Some(name) = spec
            .secret_names()
            .find(|name| lookup(name).is_none_or(|value| value.is_empty()))
        {
            return Err(missing(
                "a secret's variable is unset, empty or not UTF-8",
                name,
            ));
        }
        values.secrets.extend(spec.hidden_values(lookup));
        for (name, value) in &options.env {
            if crate::secrets::is_passed_on_secret(name, value) {
                values.secrets.insert(name.clone(), value.clone());
            }
        }
        for name in &spec.header.needs.host_variables {
            let value = lookup(name).ok_or_else(|| {
                missing(
                    "a host variable that the spec uses is unset or not UTF-8",
                    name,
                )
            })?;
            values.variables.insert(name.clone(), value);
        }
        Ok(values)
    }
}

pub struct Surroundings {
    pub spec: Rc<Spec>,
    pub workspace: Option<Rc<Workspace>>,
    pub secrets: BTreeMap<String, String>,
    /// From the command line, for every process.
    pub extra_env: Vec<(String, String)>,
    pub side: Option<super::Side>,
    pub has_job_control: bool,
    pub ignores_hangup: bool,
    pub feigns_refused_calls: bool,
    pub masks: Masks,
    pub placeholders: Placeholders,
    /// The workspace at the first launch, if a step will ask what has changed.
    pub first_files: Option<Inventory>,
    ports: BTreeMap<String, Port>,
}

impl Surroundings {
    pub fn new(
        start: &Start,
        options: &Options,
        host: HostValues,
        workspace: Option<Rc<Workspace>>,
    ) -> Result<Self, RunError> {
        let written = &start.spec.header;
        let mut placeholders = Placeholders::default();
        if let Some(workspace) = &workspace
            && !written.version.is_classic()
        {
            placeholders.add_paths_of(workspace);
        }
        placeholders.add_own_paths(&options.own_paths);
        let mut ports = BTreeMap::new();
        for (name, label) in &written.needs.ports {
            let port = Port::reserve()?;
            placeholders.add_port(port.number, label);
            ports.insert(name.clone(), port);
        }
        let run_id = new_run_id();
        if written.needs.run_id {
            placeholders.add_run_id(&run_id);
        }
        let spec = if written.needs.is_empty() {
            start.spec.clone()
        } else {
            let values = values(start, workspace.as_deref(), &ports, run_id, host.variables);
            resolve(start, &values)?.into()
        };
        let secrets = host.secrets.values().map(String::as_str);
        let suspends = |step: &spec::Step| matches!(step.action, spec::Action::Suspend { .. });
        Ok(Self {
            ignores_hangup: options.ignores_hangup
                || spec
                    .steps
                    .iter()
                    .any(|step| step.action == spec::Action::Withstands(spec::Probe::Hangup)),
            has_job_control: options.has_job_control || spec.steps.iter().any(suspends),
            masks: Masks::new(spec.header.masks.clone(), secrets)
                .with_automatic(placeholders.masks()),
            spec,
            workspace,
            secrets: host.secrets,
            extra_env: options.env.clone(),
            side: options.side.clone(),
            feigns_refused_calls: options.feigns_refused_calls,
            placeholders,
            first_files: None,
            ports,
        })
    }

    pub fn header(&self) -> &Header {
        &self.spec.header
    }

    pub fn ports(&self) -> impl Iterator<Item = u16> {
        self.ports.values().map(|port| port.number)
    }

    pub fn required_workspace(&self) -> Result<&Workspace, RunError> {
        self.workspace
            .as_deref()
            .ok_or_else(|| RunError::new(Category::InternalError, "there is no workspace"))
    }

    pub fn secret(&self, name: &str) -> Result<&str, RunError> {
        let missing = || {
            RunError::new(
                Category::InternalError,
                "the secret was not given when the program started",
            )
        };
        self.secrets
            .get(name)
            .map(String::as_str)
            .ok_or_else(missing)
    }
}

/// It starts with a letter, so that it is a name in SQL too.
fn new_run_id() -> String {
    // The standard hasher has its keys from the system, where `fastrand` would start from the time.
    let mut random = fastrand::Rng::with_seed(RandomState::new().hash_one(std::process::id()));
    std::iter::once('r')
        .chain((0..13).map(|_| random.digit(36)))
        .collect()
}

fn values(
    start: &Start,
    workspace: Option<&Workspace>,
    ports: &BTreeMap<String, Port>,
    run_id: String,
    host_variables: BTreeMap<String, String>,
) -> Values {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let directory =
        |of: fn(&Workspace) -> Option<PathBuf>| text(&workspace.and_then(of).unwrap_or_default());
    let spec_directories = start
        .sources
        .iter()
        .map(|source| paths::resolve(paths::parent(&source.path)));
    Values {
        spec_directories: spec_directories.map(|directory| text(&directory)).collect(),
        workspace: directory(|workspace| Some(workspace.fixture_copy())),
        home: directory(Workspace::home),
        temp: directory(Workspace::temp),
        run_id,
        ports: ports
            .iter()
            .map(|(name, port)| (name.clone(), port.number))
            .collect(),
        host_variables,
    }
}

/// Reads the spec again, now that its variables have values.
fn resolve(start: &Start, values: &Values) -> Result<Spec, RunError> {
    let invalid = |error| {
        RunError::new(
            Category::InvalidSpec,
            format!("{error}, once its variables have their values"),
        )
    };
    let mut spec = if start.spec.steps.is_empty() {
        let header = spec::parse_header(&start.sources, Some(values)).map_err(invalid)?;
        Spec {
            header,
            steps: Vec::new(),
        }
    } else {
        match spec::parse(&start.sources, Some(values)).map_err(invalid)? {
            Document::Spec(spec) => *spec,
            Document::Base => {
                return Err(RunError::new(
                    Category::InternalError,
                    "the spec has no steps",
                ));
            }
        }
    };
    for (step, written) in spec.all_steps_mut().zip(start.spec.all_steps()) {
        step.as_written = Some(written.action_in_words());
    }
    Ok(spec)
}
