//! One program, from its set-up to a typed outcome. Prints nothing, and writes nothing outside its workspace.
//!
//! A [`Live`] is a running program: it performs steps, shows its frame, and finishes with an [`Outcome`].
//!
//! | Folder | What it holds |
//! | --- | --- |
//! | `live` | That value, and the record that it keeps of the steps |
//! | `prepare` | The workspace, variables, environment and program path |
//! | `steps` | What each kind of step does |
//! | `proof` | Whether a step that has passed proves anything |
//! | `bugs` | Whether the way in which a program has ended shows a bug, and which |
//! | `session` | All processes, and the one loop that reads, writes and waits |
//! | `terminal` | A terminal with its program and its pacing |
//! | `helpers` | Commands and services |
//! | `waits` | The clock, and the rules of waiting |
//! | `observers` | Traces, the screens of `--show` and the demo's film |

mod bugs;
mod helpers;
mod live;
pub mod observers;
mod outcome;
mod prepare;
mod proof;
mod screens;
mod session;
mod steps;
mod terminal;
pub mod waits;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use bugs::{Bug, BugKind};
#[cfg(fuzzing)]
pub use bugs::{Ending, in_ending};
#[cfg(fuzzing)]
pub use helpers::{HelperOutput, Stream};
pub use live::{Advice, Effect, Ground, Live, Rewording, Start, longest_teardown};
pub use outcome::{Explanation, Log, Outcome, RunError, StepDiff, StepWarning};
use prepare::Surroundings;
pub use prepare::launch::lacking_here;
pub use prepare::{Placeholders, Side};
pub use screens::terminal_screens;
pub use session::Rest;
use session::Session;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpdateMode {
    #[default]
    Compare,
    All,
    Only(String),
    /// Stages what differs and goes on, but the spec still fails.
    Propose,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    pub update: UpdateMode,
    pub keep_workspace: bool,
    pub deny_warnings: bool,
    /// A workspace has a temporary home, unless the spec names another.
    pub protects_home: bool,
    /// See `Confinement::feigns`.
    pub feigns_refused_calls: bool,
    /// What the program does to its files is noted.
    pub notes_effects: bool,
    /// The program is watched as if it had a `survives` step.
    pub is_exploring: bool,
    /// Any step may follow those of the spec, so the terminal keeps what any step could need.
    pub is_open_ended: bool,
    /// Ctrl+Z stops the target even if the spec has no `suspend` step.
    pub has_job_control: bool,
    /// The target starts with SIGHUP ignored even if no step asks for that.
    pub ignores_hangup: bool,
    /// Which of two builds is started, in a comparison.
    pub side: Option<Side>,
    /// Runs in turn that have the same one get the same path for their workspaces.
    pub name_seed: Option<u64>,
    /// Texts that tell two builds apart, each with the word that stands for it.
    pub own_paths: Vec<(String, String)>,
    /// For every process of the spec.
    pub env: Vec<(String, String)>,
    /// Values that are used before the host's variables.
    pub secrets: BTreeMap<String, String>,
    /// For a spec that is not saved yet: its baselines by name, and the directory that will become its fixture.
    pub unsaved_baselines: Option<BTreeMap<String, String>>,
    pub unsaved_fixture: Option<PathBuf>,
}

impl Options {
    /// For a spec whose steps may be taken although the program is started from its header alone.
    pub fn add_secrets_of(&mut self, spec: &crate::spec::Spec) {
        let with_value = |name: &str| Some((name.to_string(), std::env::var(name).ok()?));
        self.secrets
            .extend(spec.secret_names().filter_map(with_value));
    }
}
