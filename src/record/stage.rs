//! Starting a program that has no spec yet. A [`Stage`] holds the top level of the spec that it would have.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::fixture::Fixture;
use super::transcript::Transcript;
use super::{DraftError, RecordError, Recording, Script, Sight, command};
use crate::files::paths;
use crate::output::{self, Stdout};
use crate::run::{self, Context, Driver, Options, RunError};
use crate::spec::{OUTPUT, RUN_TIMEOUT};
use crate::suite::Selected;
use crate::terminal::Size;

const MAX_RECORDING_TIME: Duration = Duration::from_secs(24 * 3_600);

/// What the command line says of the program.
pub struct Program {
    /// Empty for that of the base.
    pub command: Vec<String>,
    pub base: Option<PathBuf>,
    pub fixture: Option<PathBuf>,
    pub width: Option<u16>,
    pub height: Option<u16>,
}

pub struct Stage {
    spec_path: PathBuf,
    header: Value,
    fixture: Option<Fixture>,
}

impl Stage {
    /// Paths are written as a spec at `spec_path` needs them.
    pub fn new(program: &Program, spec_path: &Path) -> Result<Self, RecordError> {
        let spec_dir = paths::parent(spec_path);
        let stem = spec_path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(':', "-");
        let fixture = program
            .fixture
            .as_deref()
            .map(|source| Fixture::plan(source, spec_dir, &stem))
            .transpose()?;
        let mut header = json!({"version": 4, "name": stem});
        if let Some(base) = &program.base {
            header["extends"] = command::path_from(spec_dir, base).into();
        }
        if !program.command.is_empty() {
            header["command"] =
                command::for_spec(&program.command, spec_dir, program.fixture.as_deref()).into();
        }
        for (field, value) in [("width", program.width), ("height", program.height)] {
            if let Some(value) = value {
                header[field] = value.into();
            }
        }
        let mut stage = Self {
            spec_path: spec_path.into(),
            header,
            fixture,
        };
        let has_workspace = stage
            .open_ended()
            .spec
            .is_ok_and(|spec| spec.workspace.is_some());
        if let Some(fixture) = &stage.fixture {
            stage.header["workspace"] =
                json!({"fixture": fixture.name_in_spec, "home": "temporary", "temp": "temporary"});
        } else if !has_workspace {
            stage.header["workspace"] = json!({"home": "temporary", "temp": "temporary"});
        }
        stage.open_ended().spec?;
        Ok(stage)
    }

    /// Its steps are never taken. They make the terminal keep its history and follow its lines.
    fn open_ended(&self) -> Selected {
        let mut spec = self.header.clone();
        spec["max_output_bytes"] = OUTPUT.max.into();
        spec["run_timeout_ms"] = RUN_TIMEOUT.max.into();
        spec["steps"] =
            json!([{"resize": Size::DEFAULT}, {"expect": {"text": "never awaited", "new": true}}]);
        Selected::from_text(&self.spec_path, spec.to_string())
    }

    pub fn place(&self) -> &'static str {
        match (&self.fixture, self.header.get("workspace")) {
            (Some(_), _) => "a copy of the fixture",
            (None, Some(_)) => "an empty directory",
            (None, None) => "the workspace of the base",
        }
    }

    /// Shows each screen that `script` leads to. Gives the exit code, if the program has ended by then.
    pub fn try_out(
        &self,
        script: &Script,
        show: impl FnMut(Sight),
    ) -> Result<Option<u32>, RecordError> {
        Ok(self
            .record(|driver, transcript| script.play(driver, transcript, show))?
            .exit_code)
    }

    pub(super) fn record(
        &self,
        interact: impl FnOnce(&mut Driver, &mut Transcript) -> Result<(), RunError>,
    ) -> Result<Recording, RecordError> {
        let selected = self.open_ended();
        let blank = selected.blank_result();
        let mut spec = selected.spec?;
        // The fixture is copied below the spec only once there is something to save.
        if let (Some(workspace), Some(fixture)) = (&mut spec.workspace, &self.fixture) {
            workspace.directory = fixture.source_parent.clone();
            workspace.fixture = Some(fixture.source_name.clone());
        }
        let context = Context {
            spec: &spec,
            sources: &selected.sources,
            options: &Options::default(),
        };
        let mut recording = None;
        let drive = |driver: &mut Driver| {
            driver.session().extend_run(MAX_RECORDING_TIME);
            let mut transcript = Transcript::new(driver.session());
            interact(driver, &mut transcript)?;
            let surroundings = driver.surroundings();
            recording = Some(transcript.finish(driver.session(), surroundings));
            Ok(())
        };
        let outcome = run::execute(&context, blank, |_| {}, drive);
        if let Some(path) = outcome.result.retained_path() {
            output::warning(&format!("the workspace {path} is retained"));
        }
        recording.ok_or_else(|| RecordError::of_run(outcome))
    }

    pub(super) fn place_fixture(&self, stdout: &mut Stdout) -> Result<(), DraftError> {
        self.fixture
            .iter()
            .try_for_each(|fixture| fixture.place(paths::parent(&self.spec_path), stdout))
    }

    pub(super) fn header_to_save(&self, stdout: &mut Stdout) -> Value {
        let mut header = json!({});
        match crate::editor_schema::reference_from(paths::parent(&self.spec_path), stdout) {
            Ok(reference) => header["$schema"] = reference.into(),
            Err(error) => output::warning(&format!("the spec has no \"$schema\": {error}")),
        }
        for (name, value) in self.header.as_object().into_iter().flatten() {
            header[name] = value.clone();
        }
        header
    }
}
