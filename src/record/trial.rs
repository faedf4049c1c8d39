//! One use of a program, as the runner sees it: what the worker is to start, and what comes back.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::job::{MAX_RECORDING_TIME, Update};
use super::recording::Ending;
use super::user_terminal::UserTerminal;
use super::{Event, Lead, Program, RecordError, Recording, RecordingJob, Script, Unsaved, User};
use crate::input::Input;
use crate::output;
use crate::run::{Options, Outcome};
use crate::spec::RUN_TIMEOUT;
use crate::suite::Selected;
use crate::worker::Pool;

pub(super) const LONGEST_TRIAL: Duration =
    MAX_RECORDING_TIME.saturating_add(Duration::from_millis(RUN_TIMEOUT.max));
/// Where a spec that will never be saved is taken to be.
const NOWHERE: &str = "unsaved-by-try.json";

pub struct Trial {
    pub(super) selected: Selected,
    options: Options,
    lead: Option<Lead>,
}

/// Another path with the same `${spec_name}` and the same baselines.
fn twin_of(spec: &Path) -> PathBuf {
    match spec.extension() {
        Some(extension) if extension == "json" => spec.with_extension(""),
        _ => format!("{}.json", spec.display()).into(),
    }
}

/// The spec itself, or one that extends it with what the command line changes.
fn leading_spec(lead: &Lead, program: &Program) -> Result<Selected, RecordError> {
    let mut selected = lead.load()?;
    if program.changes_its_spec() {
        let path = twin_of(&lead.spec);
        let header = Unsaved::new(program, &path)?.header;
        selected = Selected::from_text(&path, header.to_text());
        selected.spec.as_ref().map_err(Clone::clone)?;
    }
    Ok(selected)
}

impl Trial {
    /// For a program that gets no spec, or not yet.
    pub fn new(program: &Program) -> Result<Self, RecordError> {
        Self::for_spec(program, Path::new(NOWHERE))
    }

    pub(super) fn for_spec(program: &Program, path: &Path) -> Result<Self, RecordError> {
        let (selected, options) = match &program.lead {
            Some(lead) => (leading_spec(lead, program)?, Options::default()),
            None => {
                let unsaved = Unsaved::new(program, path)?;
                (unsaved.without_limits()?, unsaved.options())
            }
        };
        Ok(Self {
            selected,
            options,
            lead: program.lead.clone(),
        })
    }

    /// For a finding, whose own steps are the input.
    pub(super) fn of_finding(unsaved: &Unsaved) -> Self {
        Self {
            selected: unsaved.with_given_steps(),
            options: unsaved.options(),
            lead: None,
        }
    }

    pub(super) fn job(&self, user: User) -> RecordingJob {
        let has_job_control = match &user {
            User::Script(script) => script.0.contains(&Input::Suspend),
            // Any later call may suspend it.
            User::Callers => true,
            User::Person { .. } | User::Finding => false,
        };
        RecordingJob {
            sources: self.selected.sources.clone(),
            options: Options {
                notes_effects: true,
                is_open_ended: true,
                has_job_control,
                ..self.options.clone()
            },
            user,
            lead: self.lead.clone(),
        }
    }

    /// Gives `watch` where a spec has led, and each look.
    pub fn play(&self, script: Script, watch: impl FnMut(&Update)) -> Result<(), RecordError> {
        let (_, outcome) = self.run(User::Script(script), watch)?;
        match outcome.result.failure {
            Some(_) => Err(RecordError::of_run(outcome)),
            None => Ok(()),
        }
    }

    /// A failed teardown or cleanup does not cost the user their recording.
    pub(super) fn record(&self, user: User) -> Result<Recording, RecordError> {
        match self.run(user, |_| {})? {
            (None, outcome) => Err(RecordError::of_run(outcome)),
            (Some(recording), outcome) => {
                if let Some(failure) = outcome.result.failure {
                    output::warning(&failure.message);
                }
                Ok(recording)
            }
        }
    }

    fn run(
        &self,
        user: User,
        mut watch: impl FnMut(&Update),
    ) -> Result<(Option<Recording>, Outcome), RecordError> {
        let pool = Pool::new();
        let cannot_use =
            |cause: io::Error| RecordError::Run(format!("cannot use your terminal: {cause}"));
        let mut terminal = match user {
            User::Person { hotkey, .. } => {
                Some(UserTerminal::open(pool.requester(), hotkey).map_err(cannot_use)?)
            }
            User::Script(_) | User::Callers | User::Finding => None,
        };
        let mut gathered = Gathered::default();
        let blank = self.selected.blank_result();
        let outcome = pool.run_alone(&self.job(user), LONGEST_TRIAL, blank, |update| {
            watch(&update);
            match (update, &mut terminal) {
                // A terminal that takes no output gives no input either, and that ends the recording.
                (Update::Screen(frame, wishes), Some(terminal)) => _ = terminal.show(frame, wishes),
                (Update::SnapshotTaken, Some(terminal)) => terminal.announce("snapshot taken"),
                (update, _) => gathered.add(update),
            }
        });
        drop(terminal);
        if let Some(warning) = retention_warning(&outcome) {
            output::warning(&warning);
        }
        Ok((gathered.into_recording(), outcome))
    }
}

pub(super) fn retention_warning(outcome: &Outcome) -> Option<String> {
    Some(format!(
        "the workspace {} is retained",
        outcome.result.retained_path()?
    ))
}

/// The parts of a recording, which come one at a time.
#[derive(Default)]
pub(super) struct Gathered {
    events: Vec<Event>,
    ending: Option<Ending>,
}

impl Gathered {
    pub fn add(&mut self, update: Update) {
        match update {
            Update::Event(event) => self.events.push(event),
            Update::Ended(ending) => self.ending = Some(*ending),
            _ => {}
        }
    }

    pub fn into_recording(self) -> Option<Recording> {
        let recording = Recording {
            events: self.events,
            ending: self.ending?,
            ended_at: Instant::now(),
        };
        for (name, value) in recording.secrets() {
            crate::secrets::keep(name, value);
        }
        Some(recording)
    }
}
