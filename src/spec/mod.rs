//! JSON text into a validated [`Spec`]. No I/O.
//!
//! Every [`Version`] parses into this one model, from the [`Source`] of a spec and those of its bases. A spec has a
//! [`Header`] and [`Step`]s, each with an [`Action`]. A [`Matcher`] says what an action looks for, and an [`Area`] says
//! where. What cannot be read is a [`SpecError`] with its position. Steps and masks can be written too.

mod action;
mod command;
mod describe;
pub mod environment;
mod expression;
pub mod interpreters;
mod kinds;
mod matcher;
mod state;
mod steering;
mod syntax;
mod version;
mod weakness;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crate::terminal::{Profile, Size};
pub use action::*;
pub use command::*;
pub use expression::Expression;
pub use kinds::{ActionKind, MatcherKind};
pub use matcher::*;
pub use state::*;
pub use steering::{Confine, Rule, Steering};
#[cfg(test)]
pub use syntax::parse_matcher;
pub use syntax::{
    Declared, Definition, Document, Literal, Location, MAX_BASES, NewSpec, NewWorkspace, OUTPUT,
    RUN_TIMEOUT, Source, SpecError, TIMEOUT, Values, as_json, define, key_meant_by, parse,
    parse_header, restyle, reword, schema,
};
pub use version::Version;
pub use weakness::Weakness;

/// The name of the first terminal.
pub const MAIN: &str = "main";
pub const MAX_SPEC_BYTES: u64 = 1_000_000;

/// What `run` and `service` steps, and those of `setup`, may take unless they say otherwise.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Spec {
    pub header: Header,
    pub steps: Vec<Step>,
}

/// All of a spec but its steps. That is enough to start its program.
#[derive(Clone, Debug)]
pub struct Header {
    pub version: Version,
    pub target: Target,
    /// Leads from the working directory of playtestr.
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    pub inherit_env: Vec<String>,
    /// Host variables that are passed on, and whose values are hidden.
    pub secrets: Vec<String>,
    pub terminal: Profile,
    pub size: Size,
    pub timeout: Duration,
    pub key_delay: Duration,
    pub run_timeout: Duration,
    pub startup_timeout: Option<Duration>,
    pub settle: Duration,
    /// Then no window ends early.
    pub is_settle_written: bool,
    pub max_output_bytes: u64,
    pub systems: Option<Vec<String>>,
    pub masks: Vec<Mask>,
    pub workspace: Option<WorkspaceSpec>,
    pub answers_queries: bool,
    pub lock: Option<String>,
    pub confine: Option<Confine>,
    pub steering: Steering,
    pub setup: Vec<Step>,
    pub teardown: Vec<Step>,
    pub needs: Needs,
    /// What is amiss in the files, but belongs to no step.
    pub warnings: Vec<SpecError>,
}

impl Header {
    /// A spec with no `command` has only the terminals that it opens.
    pub fn has_target(&self) -> bool {
        !self.target.command.words.is_empty()
    }

    pub fn runs_here(&self) -> bool {
        self.systems
            .as_ref()
            .is_none_or(|systems| systems.iter().any(|system| system == crate::host::os()))
    }

    /// Those of `home` and `temp` for which the spec has chosen a directory itself, by setting a variable.
    pub fn options_set_by_variables(&self) -> impl Iterator<Item = &'static str> {
        let names = self
            .env
            .iter()
            .map(|(name, _)| name)
            .chain(&self.inherit_env);
        names
            .filter(|name| !environment::is_folder_in_home(name))
            .filter_map(|name| environment::option_that_sets(name))
    }

    pub fn timeout_of(&self, step: &Step) -> Duration {
        let is_command = matches!(step.action, Action::Run(_) | Action::Service(_));
        step.timeout.unwrap_or(if is_command {
            COMMAND_TIMEOUT
        } else {
            self.timeout
        })
    }
}

impl Spec {
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.header
            .setup
            .iter()
            .chain(&self.steps)
            .chain(&self.header.teardown)
    }

    pub fn all_steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.header
            .setup
            .iter_mut()
            .chain(&mut self.steps)
            .chain(&mut self.header.teardown)
    }

    pub fn baseline_names(&self) -> impl Iterator<Item = &str> {
        self.all_steps()
            .flat_map(|step| step.action.baseline_names())
    }

    /// The other host variables that reach the program. Their values are hidden too, unless they are plainly no secrets.
    pub fn passed_on_names(&self) -> impl Iterator<Item = &str> {
        let Header {
            inherit_env,
            needs,
            version,
            ..
        } = &self.header;
        let inherited: &[String] = if version.is_classic() {
            &[]
        } else {
            inherit_env
        };
        inherited
            .iter()
            .chain(&needs.host_variables)
            .map(String::as_str)
    }

    /// The values of both kinds that are to be hidden, by name.
    pub fn hidden_values(
        &self,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> BTreeMap<String, String> {
        let with_value = |name: &str| Some((name.to_string(), lookup(name)?));
        let passed_on = self
            .passed_on_names()
            .filter_map(with_value)
            .filter(|(name, value)| !crate::secrets::is_plainly_public(name, value));
        self.secret_names()
            .filter_map(with_value)
            .chain(passed_on)
            .collect()
    }

    /// The host variables whose values must not show.
    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        let typed = self.steps.iter().filter_map(|step| match &step.action {
            Action::Secret(name) => Some(name),
            _ => None,
        });
        typed.chain(&self.header.secrets).map(String::as_str)
    }
}

/// The variables whose values exist only once a spec runs. Until it is read again with them, they stand as written.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub paths: bool,
    pub run_id: bool,
    /// Each name with what stands for its number in baselines. The unnamed port has the empty name.
    pub ports: BTreeMap<String, String>,
    pub host_variables: BTreeSet<String>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        !self.paths && !self.run_id && self.ports.is_empty() && self.host_variables.is_empty()
    }
}

/// `fixture` and `cwd` are relative, use `/`, and have no `.` or `..`; an empty `cwd` is the top of the copy.
#[derive(Clone, Debug, Default)]
pub struct WorkspaceSpec {
    /// The directory that `fixture` leads from.
    pub directory: PathBuf,
    pub fixture: Option<String>,
    pub cwd: String,
    pub home: bool,
    pub temp: bool,
    /// Its spec may set none of the variables of a temporary home.
    pub is_classic: bool,
}
