//! Starting a program that has no spec yet. [`Unsaved`] holds the header of the spec that it would have.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::fixture::Fixture;
use super::job::{MAX_RECORDING_TIME, Update};
use super::user_terminal::UserTerminal;
use super::{DraftError, Look, RecordError, Recording, RecordingJob, Script, User, command};
use crate::files::paths;
use crate::output::{self, Stdout};
use crate::process::ExitStatus;
use crate::run::Options;
use crate::spec::{NewSpec, NewWorkspace, OUTPUT, RUN_TIMEOUT, SpecError};
use crate::suite::Selected;
use crate::worker::Pool;

/// What the command line says of the program.
#[derive(Clone)]
pub struct Program {
    /// Empty for that of the base.
    pub command: Vec<String>,
    pub base: Option<PathBuf>,
    pub fixture: Option<PathBuf>,
    /// Without a value, the host's is passed on.
    pub env: Vec<(String, Option<String>)>,
    pub width: Option<u16>,
    pub height: Option<u16>,
}

pub struct Unsaved {
    /// Where the spec will be.
    pub(super) path: PathBuf,
    pub header: NewSpec,
    fixture: Option<Fixture>,
}

impl Unsaved {
    /// Paths are written as a spec at `path` needs them.
    pub fn new(program: &Program, path: &Path) -> Result<Self, RecordError> {
        let spec_dir = paths::parent(path);
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(':', "-");
        let fixture = program
            .fixture
            .as_deref()
            .map(|source| Fixture::plan(source, spec_dir, &name))
            .transpose()?;
        let mut header = NewSpec {
            name,
            extends: program
                .base
                .as_ref()
                .map(|base| command::path_from(spec_dir, base)),
            width: program.width,
            height: program.height,
            ..NewSpec::default()
        };
        for (name, value) in &program.env {
            match value {
                Some(value) => {
                    _ = header
                        .env
                        .insert(name.clone(), crate::spec::environment::escape(value))
                }
                None => header.inherit_env.push(name.clone()),
            }
        }
        if !program.command.is_empty() {
            header.command =
                command::for_spec(&program.command, spec_dir, program.fixture.as_deref());
        }
        let mut unsaved = Self {
            path: path.into(),
            header,
            fixture,
        };
        let base_has_workspace = unsaved
            .without_limits()
            .and_then(|selected| selected.spec)
            .is_ok_and(|spec| spec.header.workspace.is_some());
        if unsaved.fixture.is_some() || !base_has_workspace {
            let fixture = unsaved
                .fixture
                .as_ref()
                .map(|fixture| fixture.name_in_spec.clone());
            unsaved.header.workspace = Some(NewWorkspace { fixture, cwd: None });
        }
        unsaved.without_limits()?;
        Ok(unsaved)
    }

    /// Nobody knows yet how long the user will take, or how much the program will write.
    fn without_limits(&self) -> Result<Selected, SpecError> {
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
            (None, Some(_)) => "an empty directory",
            (None, None) => "the workspace of the base",
        }
    }

    /// Shows each screen that `script` leads to. Says how the program has ended, if it has by then.
    pub fn try_out(
        &self,
        script: Script,
        show: impl FnMut(&Look),
    ) -> Result<Option<ExitStatus>, RecordError> {
        Ok(self.record(User::Script(script), show)?.ending.exit_status)
    }

    pub(super) fn record(
        &self,
        user: User,
        mut show: impl FnMut(&Look),
    ) -> Result<Recording, RecordError> {
        let selected = self.without_limits()?;
        let pool = Pool::new();
        let cannot_use =
            |cause: io::Error| RecordError::Run(format!("cannot use your terminal: {cause}"));
        let mut terminal = match user {
            User::Person { hotkey } => {
                Some(UserTerminal::open(pool.requester(), hotkey).map_err(cannot_use)?)
            }
            User::Script(_) => None,
        };
        let job = RecordingJob {
            sources: selected.sources.clone(),
            options: Options {
                notes_effects: true,
                ..self.options()
            },
            user,
        };
        let (mut events, mut ending) = (Vec::new(), None);
        let longest = MAX_RECORDING_TIME + Duration::from_millis(RUN_TIMEOUT.max);
        let outcome = pool.run_alone(&job, longest, selected.blank_result(), |update| {
            match (update, &mut terminal) {
                (Update::Look(look), _) => show(&look),
                // A terminal that takes no output gives no input either, and that ends the recording.
                (Update::Screen(frame, wishes), Some(terminal)) => _ = terminal.show(frame, wishes),
                (Update::SnapshotTaken, Some(terminal)) => terminal.announce("snapshot taken"),
                (Update::Screen(..) | Update::SnapshotTaken, None) => {}
                (Update::Event(event), _) => events.push(event),
                (Update::Ended(ended), _) => ending = Some(*ended),
            }
        });
        drop(terminal);
        if let Some(path) = outcome.result.retained_path() {
            output::warning(&format!("the workspace {path} is retained"));
        }
        match ending {
            Some(ending) => Ok(Recording {
                events,
                ending,
                ended_at: Instant::now(),
            }),
            None => Err(RecordError::of_run(outcome)),
        }
    }

    pub fn place_fixture(&self, stdout: &mut Stdout) -> Result<(), DraftError> {
        self.fixture
            .iter()
            .try_for_each(|fixture| fixture.place(paths::parent(&self.path), stdout))
    }

    /// Gives the value of `$schema`.
    pub(super) fn place_schema(&self, stdout: &mut Stdout) -> Option<String> {
        let reference = crate::editor_schema::reference_from(paths::parent(&self.path), stdout);
        reference
            .inspect_err(|error| output::warning(&format!("the spec has no \"$schema\": {error}")))
            .ok()
    }
}
