//! What one run's steps may refer to. [`Surroundings`] has the spec with its variables replaced, the workspace, the
//! secrets and the masks.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use super::{Context, RunError};
use crate::files::paths;
use crate::results::Category;
use crate::screen::Masks;
use crate::spec::{self, Area, Document, Expression, Feature, Mask, Pattern, Spec, Values};
use crate::workspace::Workspace;

/// Below the ports that systems hand out by themselves, so that no outgoing connection takes one.
const PORTS: Range<u16> = 20_000..32_000;
/// A port is reserved by holding the UDP port this far below it. Every playtestr on the machine honours that, and
/// the system lets go of it however the holder ends.
const RESERVATION_OFFSET: u16 = 12_000;
const PORT_TRIES: usize = 1_000;

/// The host's values for what a spec names.
pub struct HostValues {
    secrets: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
}

impl HostValues {
    pub fn read(context: &Context) -> Result<Self, RunError> {
        let lookup = |name: &str| {
            context
                .options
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
            secrets: BTreeMap::new(),
            variables: BTreeMap::new(),
        };
        for name in context.spec.secret_names() {
            let value = lookup(name).filter(|value| !value.is_empty());
            values.secrets.insert(
                name.into(),
                value.ok_or_else(|| {
                    missing("a secret's variable is unset, empty or not UTF-8", name)
                })?,
            );
        }
        for name in &context.spec.needs.host_variables {
            values.variables.insert(
                name.clone(),
                lookup(name).ok_or_else(|| {
                    missing(
                        "a host variable that the spec uses is unset or not UTF-8",
                        name,
                    )
                })?,
            );
        }
        Ok(values)
    }
}

pub struct Surroundings<'a> {
    written: &'a Spec,
    /// Only if the spec has variables that need a run.
    resolved: Option<Box<Spec>>,
    pub workspace: Option<&'a Workspace>,
    pub secrets: BTreeMap<String, String>,
    /// From the command line, for every process.
    pub extra_env: &'a [(String, String)],
    pub masks: Masks,
    /// For what playtestr itself has chosen for this run.
    automatic_masks: Vec<Mask>,
    _reservations: Vec<UdpSocket>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        context: &Context<'a>,
        host: HostValues,
        workspace: Option<&'a Workspace>,
    ) -> Result<Self, RunError> {
        let written = context.spec;
        let mut ports = BTreeMap::new();
        let mut reservations = Vec::new();
        for name in &written.needs.ports {
            let (port, reservation) = reserve_port()?;
            ports.insert(name.clone(), port);
            reservations.push(reservation);
        }
        let mut automatic_masks: Vec<_> =
            ports.values().filter_map(|port| port_mask(*port)).collect();
        if let (Some(workspace), true) = (
            workspace,
            written.version.has(Feature::MaskedWorkspacePaths),
        ) {
            automatic_masks.splice(0..0, path_masks(workspace));
        }
        let resolved = if written.needs.is_empty() {
            None
        } else {
            Some(resolve(context.sources, workspace, ports, host.variables)?)
        };
        let mut surroundings = Self {
            written,
            resolved,
            workspace,
            secrets: host.secrets,
            extra_env: &context.options.env,
            masks: Masks::default(),
            automatic_masks,
            _reservations: reservations,
        };
        let own_masks = surroundings.spec().masks.clone();
        let secrets = surroundings.secrets.values().map(String::as_str);
        surroundings.masks =
            Masks::new(own_masks, secrets).with_automatic(surroundings.automatic_masks.clone());
        Ok(surroundings)
    }

    pub fn spec(&self) -> &Spec {
        self.resolved.as_deref().unwrap_or(self.written)
    }

    /// With its variables as they are written, so that describing a step shows no value of the host's.
    pub fn written_spec(&self) -> &'a Spec {
        self.written
    }

    pub fn automatic_masks(&self) -> &[Mask] {
        &self.automatic_masks
    }

    pub fn required_workspace(&self) -> Result<&'a Workspace, RunError> {
        self.workspace
            .ok_or_else(|| RunError::new(Category::InternalError, "there is no workspace"))
    }
}

fn resolve(
    sources: &[Rc<spec::Source>],
    workspace: Option<&Workspace>,
    ports: BTreeMap<String, u16>,
    host_variables: BTreeMap<String, String>,
) -> Result<Box<Spec>, RunError> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let directory = |of: fn(&Workspace) -> Option<std::path::PathBuf>| {
        text(&workspace.and_then(of).unwrap_or_default())
    };
    let values = Values {
        spec_directories: sources
            .iter()
            .map(|source| text(&paths::resolve(paths::parent(&source.path))))
            .collect(),
        workspace: directory(|workspace| Some(workspace.fixture_copy())),
        home: directory(Workspace::home),
        temp: directory(Workspace::temp),
        ports,
        host_variables,
    };
    match spec::parse(sources, Some(&values)) {
        Ok(Document::Spec(spec)) => Ok(spec),
        Ok(Document::Base) => Err(RunError::new(
            Category::InternalError,
            "the spec has no steps",
        )),
        Err(error) => Err(RunError::new(
            Category::InvalidSpec,
            format!("{error}, once its variables have their values"),
        )),
    }
}

fn reserve_port() -> Result<(u16, UdpSocket), RunError> {
    let mut last_error = None;
    for port in (0..PORT_TRIES).map(|_| fastrand::u16(PORTS)) {
        let reservation = UdpSocket::bind((Ipv4Addr::LOCALHOST, port - RESERVATION_OFFSET));
        match reservation.and_then(|reservation| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map(|_| reservation)
        }) {
            Ok(reservation) => return Ok((port, reservation)),
            Err(error) => last_error = Some(error.to_string()),
        }
    }
    Err(RunError::new(
        Category::LaunchFailure,
        format!("no free port was found: {}", last_error.unwrap_or_default()),
    ))
}

fn replacing(pattern: Pattern, label: &str) -> Mask {
    Mask {
        pattern: Some(pattern),
        area: Area::WITH_HISTORY,
        replacement: Some(label.into()),
    }
}

fn port_mask(port: u16) -> Option<Mask> {
    Some(replacing(
        Pattern::Regex(Expression::new(&format!(r"(?-u:\b){port}(?-u:\b)")).ok()?),
        "<PORT>",
    ))
}

fn path_masks(workspace: &Workspace) -> impl Iterator<Item = Mask> {
    let places = [
        (Some(workspace.fixture_copy()), "<WORKSPACE>"),
        (workspace.home(), "<HOME>"),
        (workspace.temp(), "<TEMP>"),
        (Some(workspace.root().into()), "<WORKSPACE_ROOT>"),
    ];
    places.into_iter().filter_map(|(path, label)| {
        Some(replacing(
            Pattern::Text(path?.to_string_lossy().into_owned()),
            label,
        ))
    })
}
