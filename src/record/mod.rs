//! A live interaction into a spec.
//!
//! `live` runs the program for a [`Request`] and makes a `Recording`: the `Event`s, each an `Input` with the screen
//! before it. A `Draft` turns those into steps, and `replay` runs it until it is known to pass.

mod anchors;
mod calendar;
mod command;
mod draft;
mod error;
mod keyboard;
mod live;
mod replay;
mod text;
mod volatile;
mod words;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::files::{self, WriteError, paths};
use crate::output::Stdout;
use crate::run::{self, RunError};
use crate::spec::{self, Area, Detail, WorkspaceSpec};
use crate::terminal::{Frame, Key, MouseAction, Size};
use crate::text::{counted, shell_word};
use crate::workspace::{self, Workspace};
use draft::Draft;
use error::DraftError;
pub use error::RecordError;
pub use live::leave_screen;

pub struct Request {
    pub output: PathBuf,
    pub fixture: Option<PathBuf>,
    pub replay: bool,
    pub hotkey: Key,
    pub command: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Input {
    Text(String),
    /// The name of the variable that stands for a password.
    Secret(String),
    Key(Key),
    Paste(String),
    /// Cells are (row, column) from 0.
    Mouse {
        action: MouseAction,
        at: (usize, usize),
        to: (usize, usize),
    },
    Resize(Size),
    Snapshot,
}

#[derive(Clone)]
struct Event {
    input: Input,
    /// What the user saw when they acted.
    seen: Rc<Frame>,
    /// How long the target went on drawing after the input before.
    drawing_time: Duration,
}

struct Recording {
    size: Size,
    events: Vec<Event>,
    /// The screen when the target had ended.
    last: Event,
    exit_code: u32,
    output_bytes: u64,
    secrets: BTreeMap<String, String>,
    ended_at: Instant,
    /// Removed by now. Its paths are hidden in the frames above.
    workspace: Workspace,
}

pub fn record(request: &Request, stdout: &mut Stdout) -> Result<(), RecordError> {
    let spec_dir = paths::parent(&request.output);
    let stem = request.output.file_stem().unwrap_or_default().to_string_lossy().replace(':', "-");
    let fixture = request.fixture.as_deref().map(|source| Fixture::plan(source, spec_dir, &stem)).transpose()?;
    // Found out now, and not after the user's work.
    files::Staged::new(&request.output, b"").map_err(|error| WriteError::new(&request.output, error))?;

    let mut workspace_field = json!({"home": "temporary", "temp": "temporary"});
    if let Some(fixture) = &fixture {
        workspace_field = json!({"fixture": fixture.name_in_spec, "home": "temporary", "temp": "temporary"});
    }
    let command = command::for_spec(&request.command, spec_dir, request.fixture.as_deref());
    let header = json!({"version": 3, "name": stem, "command": command, "workspace": workspace_field});
    let place = if fixture.is_some() { "a copy of the fixture" } else { "an empty directory" };
    stdout.line(&format!("Recording in {place}. {} takes a snapshot; quit the program to finish.", request.hotkey));
    let recording = use_program(request, &header, fixture.as_ref())?;
    if !recording.last.seen.is_blank() {
        let masks = run::masks(&[], None, &recording.secrets);
        masks.text_of(&recording.last.seen, Area::default(), Detail::Text).lines().for_each(|line| stdout.line(line));
    }
    if recording.exit_code != 0 && recording.events.is_empty() && fixture.is_none() {
        let advice = "if it needs files, record again with them in --fixture DIR";
        crate::output::warning(&format!("the program failed before any input, and the spec expects that; {advice}"));
    }

    let mut draft = Draft::new(&recording, header, &stem, &crate::snapshot::directory(&request.output));
    let mut verdict = fixture.as_ref().map_or(Ok(()), |fixture| fixture.place(spec_dir, stdout));
    if request.replay && verdict.is_ok() {
        stdout.line(&format!(
            "The program exited with code {}. playtestr will now run it again a few times, to replay the recording.",
            recording.exit_code
        ));
        verdict = replay::refine(&mut draft, &request.output);
    }
    save(&draft, &request.output, verdict.and_then(|()| draft.parse().map(drop)), stdout)
}

fn use_program(request: &Request, header: &Value, fixture: Option<&Fixture>) -> Result<Recording, RecordError> {
    let size = live::terminal_size();
    let mut open_ended = header.clone();
    (open_ended["width"], open_ended["height"]) = (size.width.into(), size.height.into());
    open_ended["max_output_bytes"] = spec::OUTPUT.max.into();
    // The user may resize, and a spec that resizes keeps its history.
    open_ended["steps"] = json!([{"resize": size}]);
    let spec = spec::parse(&open_ended.to_string())?;

    let options = WorkspaceSpec {
        fixture: fixture.map(|fixture| fixture.source_name.clone()),
        ..spec.workspace.clone().unwrap_or_default()
    };
    let workspace = run::create_workspace(&options).map_err(RunError::from)?;
    let base = fixture.map_or(Path::new("."), |fixture| &fixture.source_parent);
    let filled = workspace.fill(base, Instant::now() + spec.run_timeout).map_err(RunError::from);
    let launch = filled.and_then(|()| run::prepare(&spec, paths::parent(&request.output), Some(&workspace)));
    let (used, processes_are_gone) = match launch {
        Ok(launch) => live::run(&launch, &spec, request.hotkey),
        Err(error) => (Err(error), true),
    };
    let removed =
        if processes_are_gone { workspace.remove() } else { Err(std::io::Error::other("a process is still running")) };
    if let Err(error) = removed {
        crate::output::warning(&format!("the workspace {} is retained: {error}", workspace.root().display()));
    }
    Ok(used?.into_recording(size, workspace))
}

/// The first of `name(1)`, `name(2)`… that nothing has.
fn free_path(name: impl Fn(&str) -> PathBuf) -> PathBuf {
    let suffixes = std::iter::once(String::new()).chain((2..10_000).map(|number| format!("-{number}")));
    suffixes.map(|suffix| name(&suffix)).find(|path| fs::symlink_metadata(path).is_err()).unwrap_or_else(|| name(""))
}

fn save(draft: &Draft, output: &Path, verdict: Result<(), DraftError>, stdout: &mut Stdout) -> Result<(), RecordError> {
    let write = |path: &Path, text: &str| files::write_new(path, text.as_bytes());
    let baselines = draft.baselines().unwrap_or_default();
    let directory = crate::snapshot::directory(output);
    let written = baselines.iter().try_for_each(|(name, text)| write(&directory.join(name), text));
    let saved = verdict.and_then(|()| Ok(written.and_then(|()| write(output, &draft.source(None)))?));
    if let Err(reason) = saved {
        let kept = free_path(|suffix| format!("{}.draft{suffix}", output.display()).into());
        let name = format!("DRAFT: {}", reason.to_string().lines().next().unwrap_or_default());
        write(&kept, &draft.source(Some(&name)))?;
        return Err(RecordError::OnlyDraft { path: paths::display(&kept), reason: reason.into() });
    }
    let shown = paths::display(output);
    stdout.line(&format!("Saved {shown} with {}.", counted(baselines.len(), "snapshot")));
    for mask in &draft.masking.masks {
        stdout.line(&format!("  Review this mask, which hides text that varies: {}", draft::one_line(mask)));
    }
    for (name, region) in &draft.masking.regions {
        stdout.line(&format!("  Review this region, which is all that {name} checks: {}", draft::one_line(region)));
    }
    draft.masking.cautions.iter().for_each(|caution| stdout.line(&format!("  {caution}")));
    for name in draft.recording.secrets.keys() {
        stdout.line(&format!("  A password was not stored. Set {name} when you run the spec."));
    }
    stdout.line(&format!("Run it: playtestr test {}", shell_word(&shown)));
    Ok(())
}

/// A spec's fixture must lie below it. One that does not is copied there.
struct Fixture {
    source_parent: PathBuf,
    source_name: String,
    name_in_spec: String,
    needs_copy: bool,
}

impl Fixture {
    fn plan(source: &Path, spec_dir: &Path, stem: &str) -> Result<Self, RecordError> {
        let real = paths::resolve(source);
        if !real.is_dir() || paths::resolve(spec_dir).starts_with(&real) {
            return Err(RecordError::UnusableFixture(paths::display(source)));
        }
        let below = real.strip_prefix(paths::resolve(spec_dir)).ok().map(paths::display);
        let copy_name = || {
            let copy = free_path(|suffix| spec_dir.join(format!("{stem}-fixture{suffix}")));
            copy.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        Ok(Self {
            source_parent: paths::parent(&real).into(),
            source_name: real.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            needs_copy: below.is_none(),
            name_in_spec: below.unwrap_or_else(copy_name),
        })
    }

    fn place(&self, spec_dir: &Path, stdout: &mut Stdout) -> Result<(), DraftError> {
        if self.needs_copy {
            let copy = spec_dir.join(&self.name_in_spec);
            fs::create_dir(&copy).map_err(|error| WriteError::new(&copy, error))?;
            let deadline = Instant::now() + Duration::from_millis(spec::RUN_TIMEOUT.max);
            workspace::copy_fixture(&self.source_parent, &self.source_name, &copy, deadline).map_err(RunError::from)?;
            stdout.line(&format!("Copied the fixture to {}, since it must lie below its spec.", paths::display(&copy)));
        }
        Ok(())
    }
}
