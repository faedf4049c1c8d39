//! Using a program, and turning that into a spec.
//!
//! [`Unsaved`] is the header of the spec that the program would have. A [`Trial`] has a worker start it as a
//! [`RecordingJob`], which takes the steps of any [`Lead`], and then performs the `Input`s of a person
//! (`user_terminal`) or of a [`Script`] (`player`). In a [`Session`], the scripts come one call at a time. `try` shows
//! each [`Look`] through a [`Viewer`].
//!
//! A `Transcript` notes each input as an `Event` with the screen before it, which makes a `Recording`. `guesses` turns
//! that into steps and masks, a `Draft` holds them, and `replay` runs the draft until it is known to pass.

mod command;
mod draft;
mod error;
mod first_part;
mod fixture;
mod guesses;
mod job;
mod keyboard;
mod lead;
mod look;
mod look_json;
mod player;
mod recording;
mod replay;
mod script;
#[cfg_attr(windows, path = "sessions/windows.rs")]
pub mod sessions;
mod sharing;
mod transcript;
mod trial;
mod unsaved;
mod user_terminal;
mod viewer;

use std::fs;
use std::path::PathBuf;

use crate::files::{self, WriteError, paths};
use crate::input::Input;
use crate::output::{self, Stdout};
use crate::run::{Bug, BugKind};
use crate::spec::{Area, Detail, NewSpec};
use crate::text::{counted, json_on_one_line, shell_word};
pub use command::{Relocation, search_path};
use draft::Draft;
pub use error::{DraftError, RecordError};
pub use first_part::{change_strings, written_in};
pub use guesses::effects::NEVER_CHECKED;
pub use job::{RecordingJob, Update, User};
pub use lead::{Arrival, Lead};
pub use look::{Activity, Look};
#[cfg(test)]
pub use look_json::LookJson;
use recording::{Event, Recording};
pub use script::Script;
pub use sessions::Session;
pub use trial::Trial;
pub use unsaved::{Program, Unsaved, Variable};
pub use user_terminal::terminal_size;
pub use viewer::{Format, Print, Viewer};

pub struct Request {
    pub output: PathBuf,
    pub replay: bool,
    pub jobs: Option<usize>,
}

impl Request {
    /// Found out at once, and not after the user's work.
    fn require_writable(&self) -> Result<(), WriteError> {
        let staged = files::Staged::new(&self.output, "");
        staged
            .map(drop)
            .map_err(|error| WriteError::new(&self.output, error))
    }
}

pub fn record(
    request: &Request,
    program: &Program,
    user: User,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let unsaved = Unsaved::new(program, &request.output)?;
    let trial = Trial::for_spec(program, &request.output)?;
    request.require_writable()?;
    if let User::Person { hotkey, .. } = &user {
        require_room_for(&trial, program)?;
        let place = unsaved.place();
        stdout.line(&format!(
            "Recording in {place}. {hotkey} takes a snapshot; quit the program to finish."
        ));
    }
    let recording = trial.record(user)?;
    write_spec(request, &recording, &unsaved, stdout)
}

/// Takes the steps of a finding, and adds checks of what happens.
pub fn record_finding(
    unsaved: &Unsaved,
    jobs: Option<usize>,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let request = Request {
        output: unsaved.path.clone(),
        replay: true,
        jobs,
    };
    write_spec(
        &request,
        &Trial::of_finding(unsaved).record(User::Finding)?,
        unsaved,
        stdout,
    )
}

/// All that has been done in the session, with `script` after it. The session goes on.
pub fn record_session(
    request: &Request,
    session: &Session,
    script: Script,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let unsaved = Unsaved::new(&session.program()?, &request.output)?;
    request.require_writable()?;
    if !script.is_empty() {
        session.play(script, |_| {})?;
    }
    write_spec(request, &session.recording()?, &unsaved, stdout)
}

/// A spec that leads has a size of its own, which the person's terminal must be able to show.
fn require_room_for(trial: &Trial, program: &Program) -> Result<(), RecordError> {
    let (needed, own) = (trial.selected.blank_result().viewport, terminal_size());
    if program.lead.is_some() && (own.width < needed.width || own.height < needed.height) {
        return Err(RecordError::Usage(format!(
            "the spec's screen is {needed}, and your terminal only {own}; enlarge it"
        )));
    }
    Ok(())
}

fn write_spec(
    request: &Request,
    recording: &Recording,
    unsaved: &Unsaved,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let arrival = recording.ending.arrival.as_ref();
    if let Some(arrival) = arrival {
        for line in arrival.failure.iter().flat_map(|failure| failure.lines()) {
            stdout.line(line);
        }
        if arrival.has_exited {
            return Err(RecordError::Run(format!(
                "the program had ended {}, so there was nothing to record; stop before that with --step N",
                arrival.title()
            )));
        }
    }
    let last = &recording.ending.last.seen;
    if !last.is_blank() {
        let screen = recording
            .masks_with(Vec::new())
            .text_of(last, &Area::SCREEN, Detail::Text);
        screen.lines().for_each(|line| stdout.line(line));
    }
    let exit_code = recording.exit_code();
    let has_failed_at_once = exit_code.is_some_and(|code| code != 0) && recording.events.is_empty();
    if has_failed_at_once && arrival.is_none() && unsaved.options().unsaved_fixture.is_none() {
        let advice = "if it needs files, record again with them in --fixture DIR";
        output::warning(&format!(
            "the program failed before any input, and the spec expects that; {advice}"
        ));
    }
    if let Some(Bug {
        kind: BugKind::Crash,
        place,
    }) = &recording.ending.bug
    {
        let place = recording.masks_with(Vec::new()).redact(place);
        output::warning(&format!(
            "the program crashed ({place}), and the spec expects that; for one that fails until it is fixed, end it in {{\"survives\": true}}"
        ));
    }

    let mut draft = Draft::new(recording, unsaved);
    let mut verdict = Ok(());
    if request.replay {
        let ending = match exit_code {
            Some(code) => format!("exited with code {code}"),
            None => "was still running".into(),
        };
        stdout.line(&format!(
            "The program {ending}. playtestr will now run it again a few times, also side by side, to replay the recording."
        ));
        verdict = replay::refine(&mut draft, request.jobs);
    }
    draft.share_equal_baselines();
    // Nothing is written before this, so a recorder that is killed leaves nothing.
    let placed = unsaved.place_fixture(stdout);
    draft.schema = unsaved.place_schema(stdout);
    save(
        &draft,
        verdict
            .and(placed)
            .and_then(|()| draft.baselines().map(drop)),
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

/// The steps of `--from` stay written out where they cannot be shared.
fn with_shared_steps(draft: &Draft, stdout: &mut Stdout) -> NewSpec {
    let (spec, arrival) = (draft.spec(), draft.recording.ending.arrival.as_ref());
    let Some((shared, changed)) =
        arrival.and_then(|arrival| sharing::share(arrival, &spec, &draft.unsaved.path))
    else {
        return spec;
    };
    if let Some(file) = changed {
        stdout.line(&format!(
            "Moved steps of {file} into its \"define\", so that both specs use them."
        ));
    }
    shared
}

fn save(
    draft: &Draft,
    verdict: Result<(), DraftError>,
    stdout: &mut Stdout,
) -> Result<(), RecordError> {
    let output = &draft.unsaved.path;
    let write = files::write_new;
    let baselines = draft.baselines().unwrap_or_default();
    let directory = crate::snapshot::directory(output);
    let written = baselines
        .iter()
        .try_for_each(|baseline| write(&directory.join(&baseline.name), &baseline.text));
    let mut spec = draft.spec();
    let saved = verdict.and_then(|()| {
        Ok(written.and_then(|()| draft.unsaved.write(&with_shared_steps(draft, stdout)))?)
    });
    if let Err(reason) = saved {
        let kept = free_path(|suffix| format!("{}.draft{suffix}", output.display()).into());
        spec.name = format!(
            "DRAFT: {}",
            reason.to_string().lines().next().unwrap_or_default()
        );
        write(&kept, &spec.to_text())?;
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
    list_what_to_review(draft, stdout);
    stdout.line(&format!("Run it: playtestr test {}", shell_word(&shown)));
    stdout.line(&format!(
        "See if it would notice a lost key: playtestr audit {}",
        shell_word(&shown)
    ));
    Ok(())
}

fn list_what_to_review(draft: &Draft, stdout: &mut Stdout) {
    for mask in &draft.masking.masks {
        stdout.line(&format!(
            "  Review this mask, which hides text that varies: {}",
            json_on_one_line(&mask.to_json())
        ));
    }
    for (name, region) in &draft.masking.regions {
        stdout.line(&format!(
            "  Review this region, which is all that {name} checks: {}",
            json_on_one_line(&region.to_json())
        ));
    }
    for caution in &draft.masking.cautions {
        stdout.line(&format!("  {caution}"));
    }
    for unchecked in &draft.files.unchecked {
        stdout.line(&format!("  Not checked: {unchecked}."));
    }
    if !draft.unnoticed.is_empty() {
        let inputs = counted(draft.unnoticed.len(), "input");
        stdout.line(&format!("  The mended program shows nothing of {inputs}, which the spec marks with \"audit\": false."));
    }
    if draft.settle_ms.is_some() {
        stdout.line("  The program times the gap between keys, so the spec has \"settle_ms\".");
    }
    if draft.key_delay_ms > 0 {
        stdout
            .line("  The program took quick typing differently, so the spec has \"key_delay_ms\".");
    }
    for (name, value) in &draft.unsaved.header.env {
        if crate::secrets::is_name_of_a_secret(name)
            && !crate::secrets::is_plainly_public(name, value)
        {
            stdout.line(&format!("  The value of {name} is in the spec. If it is a real secret, export it, and record with --env {name}."));
        }
    }
    for name in draft.recording.ending.passwords.keys() {
        stdout.line(&format!(
            "  A password was not stored. Set {name} when you run the spec."
        ));
    }
}
