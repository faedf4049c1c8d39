//! Using a program, and turning that into a spec.
//!
//! A [`Stage`] starts the program as a spec would. A person (`live`) or a [`Script`] gives it `Input`s, and a
//! `Transcript` notes each as an `Event` with the screen before it. That makes a `Recording`. A `Draft` turns it into
//! steps, and `replay` runs the draft until it is known to pass.

mod anchors;
mod calendar;
mod command;
mod draft;
mod error;
mod fixture;
mod inference;
mod keyboard;
mod layout;
mod live;
mod replay;
mod script;
mod shapes;
mod stage;
mod text;
mod transcript;
mod typing;
mod volatile;
mod words;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::files::{self, WriteError, paths};
use crate::output::{self, Stdout};
use crate::screen::Masks;
use crate::spec::{Area, Detail, Mask};
use crate::terminal::{Frame, Key, MouseAction, Size};
use crate::text::{counted, shell_word};
use draft::Draft;
use error::DraftError;
pub use error::RecordError;
pub use live::{leave_screen, terminal_size};
pub use script::{Script, Sight};
pub use stage::{Program, Stage};

pub struct Request {
    pub output: PathBuf,
    pub program: Program,
    pub user: User,
    pub replay: bool,
}

/// Who gives the input.
pub enum User {
    Person { hotkey: Key },
    Script(Script),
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
    /// Text that a script waited for first.
    awaited: Vec<String>,
    /// How long the target went on drawing after the input before.
    drawing_time: Duration,
}

struct Recording {
    events: Vec<Event>,
    /// The screen at the end.
    last: Event,
    /// `None` if a script ended before the target did.
    exit_code: Option<u32>,
    output_bytes: u64,
    /// The passwords that were typed, by the names of their variables.
    passwords: BTreeMap<String, String>,
    declared_secrets: Vec<String>,
    automatic_masks: Vec<Mask>,
    ended_at: Instant,
}

impl Recording {
    /// What a run of a spec with these masks would hide.
    fn masks_with(&self, own: Vec<Mask>) -> Masks {
        let secrets = self
            .passwords
            .values()
            .chain(&self.declared_secrets)
            .map(String::as_str);
        Masks::new(own, secrets).with_automatic(self.automatic_masks.clone())
    }
}

pub fn record(request: &Request, stdout: &mut Stdout) -> Result<(), RecordError> {
    let stage = Stage::new(&request.program, &request.output)?;
    // Found out now, and not after the user's work.
    files::Staged::new(&request.output, b"")
        .map_err(|error| WriteError::new(&request.output, error))?;
    let recording = match &request.user {
        User::Person { hotkey } => {
            let place = stage.place();
            stdout.line(&format!(
                "Recording in {place}. {hotkey} takes a snapshot; quit the program to finish."
            ));
            stage.record(|driver, transcript| {
                live::interact(driver.session(), transcript, *hotkey)
            })?
        }
        User::Script(script) => {
            stage.record(|driver, transcript| script.play(driver, transcript, |_| {}))?
        }
    };
    if !recording.last.seen.is_blank() {
        let screen = recording.masks_with(Vec::new()).text_of(
            &recording.last.seen,
            &Area::SCREEN,
            Detail::Text,
        );
        screen.lines().for_each(|line| stdout.line(line));
    }
    let has_failed_at_once =
        recording.exit_code.is_some_and(|code| code != 0) && recording.events.is_empty();
    if has_failed_at_once && request.program.fixture.is_none() {
        let advice = "if it needs files, record again with them in --fixture DIR";
        output::warning(&format!(
            "the program failed before any input, and the spec expects that; {advice}"
        ));
    }

    let mut draft = Draft::new(&recording, stage.header_to_save(stdout), &request.output);
    let mut verdict = stage.place_fixture(stdout);
    if request.replay && verdict.is_ok() {
        let ending = match recording.exit_code {
            Some(code) => format!("exited with code {code}"),
            None => "was still running".into(),
        };
        stdout.line(&format!(
            "The program {ending}. playtestr will now run it again a few times, also side by side, to replay the recording."
        ));
        verdict = replay::refine(&mut draft);
    }
    save(
        &draft,
        verdict.and_then(|()| draft.baselines().map(drop)),
        stdout,
    )
}

/// The first of `name("")`, `name("-2")`… that nothing has.
fn free_path(name: impl Fn(&str) -> PathBuf) -> PathBuf {
    let suffixes =
        std::iter::once(String::new()).chain((2..10_000).map(|number| format!("-{number}")));
    suffixes
        .map(|suffix| name(&suffix))
        .find(|path| fs::symlink_metadata(path).is_err())
        .unwrap_or_else(|| name(""))
}

fn save(
    draft: &Draft,
    verdict: Result<(), DraftError>,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let output = draft.path;
    let write = |path: &Path, text: &str| files::write_new(path, text.as_bytes());
    let baselines = draft.baselines().unwrap_or_default();
    let directory = crate::snapshot::directory(output);
    let written = baselines
        .iter()
        .try_for_each(|baseline| write(&directory.join(&baseline.name), &baseline.text));
    let saved =
        verdict.and_then(|()| Ok(written.and_then(|()| write(output, &draft.source(None)))?));
    if let Err(reason) = saved {
        let kept = free_path(|suffix| format!("{}.draft{suffix}", output.display()).into());
        let name = format!(
            "DRAFT: {}",
            reason.to_string().lines().next().unwrap_or_default()
        );
        write(&kept, &draft.source(Some(&name)))?;
        return Err(RecordError::OnlyDraft {
            path: paths::display(&kept),
            reason: reason.into(),
        });
    }
    let shown = paths::display(output);
    stdout.line(&format!(
        "Saved {shown} with {}.",
        counted(baselines.len(), "snapshot")
    ));
    for mask in &draft.masking.masks {
        stdout.line(&format!(
            "  Review this mask, which hides text that varies: {}",
            layout::one_line(mask)
        ));
    }
    for (name, region) in &draft.masking.regions {
        stdout.line(&format!(
            "  Review this region, which is all that {name} checks: {}",
            layout::one_line(region)
        ));
    }
    draft
        .masking
        .cautions
        .iter()
        .for_each(|caution| stdout.line(&format!("  {caution}")));
    if draft.key_delay_ms > 0 {
        stdout
            .line("  The program took quick typing differently, so the spec has \"key_delay_ms\".");
    }
    for name in draft.recording.passwords.keys() {
        stdout.line(&format!(
            "  A password was not stored. Set {name} when you run the spec."
        ));
    }
    stdout.line(&format!("Run it: playtestr test {}", shell_word(&shown)));
    stdout.line(&format!(
        "See if it would notice a lost key: playtestr audit {}",
        shell_word(&shown)
    ));
    Ok(())
}
