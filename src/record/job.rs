//! What a worker does for `try` and `record`: the inputs of a script, or of a person at the runner's terminal.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::recording::Ending;
use super::transcript::Transcript;
use super::{Event, Input, Script};
use crate::results::Category;
use crate::run::{Live, Options, Outcome, RunError};
use crate::spec::{Source, SpecError};
use crate::suite::Selected;
use crate::terminal::{Frame, Key};
use crate::worker::{Job, Runner};

pub const MAX_RECORDING_TIME: Duration = Duration::from_secs(24 * 3_600);
/// A key is held back until the screen has rested this long, so that the frame before it is a whole one.
const REST: Duration = Duration::from_millis(40);
const MAX_HOLD: Duration = Duration::from_millis(300);

/// Who gives the input.
#[derive(Clone, Serialize, Deserialize)]
pub enum User {
    Person { hotkey: Key },
    Script(Script),
}

#[derive(Serialize, Deserialize)]
pub struct RecordingJob {
    pub(super) sources: Vec<Rc<Source>>,
    pub(super) options: Options,
    pub(super) user: User,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Send(Input),
    /// The person's terminal cannot be used, for this reason.
    GiveUp(String),
}

#[derive(Serialize, Deserialize)]
pub enum Update {
    Look(Look),
    /// For the person's terminal to show.
    Screen(Rc<Frame>, Wishes),
    SnapshotTaken,
    Event(Event),
    Ended(Box<Ending>),
}

/// A screen that a script has led to.
#[derive(Serialize, Deserialize)]
pub struct Look {
    pub title: String,
    pub frame: Rc<Frame>,
    /// What must not show.
    pub secrets: Vec<String>,
}

/// The input that the target has asked for, which the person's terminal must then report too.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Wishes {
    pub mouse: bool,
    pub bracketed_paste: bool,
    /// Only then can a terminal tell Shift+Enter from Enter.
    pub all_keys: bool,
}

/// Returns when the target has ended.
fn follow_person(
    live: &mut Live,
    transcript: &mut Transcript,
    runner: &Runner<RecordingJob>,
) -> Result<(), RunError> {
    let mut previous = None;
    loop {
        let modes = live.modes();
        let wishes = Wishes {
            mouse: modes.mouse.tracking.is_some(),
            bracketed_paste: modes.bracketed_paste,
            all_keys: !modes.kitty.is_empty() || modes.modify_other_keys > 0,
        };
        runner.tell(Update::Screen(live.frame().clone(), wishes));
        if live.has_ended() {
            return Ok(());
        }
        let input = match live.wait_for_request(|| runner.take_request())? {
            Some(Request::Send(input)) => input,
            Some(Request::GiveUp(cause)) => {
                return Err(RunError::new(
                    Category::InternalError,
                    format!("cannot use your terminal: {cause}"),
                ));
            }
            None => continue,
        };
        let rest = match (&input, previous.replace(input.clone())) {
            (Input::Snapshot, _) => live.spec().header.settle,
            (Input::Text(_), Some(Input::Text(_))) => Duration::ZERO,
            (_, previous) if previous.as_ref() == Some(&input) => Duration::ZERO,
            _ => REST,
        };
        live.settle(rest, MAX_HOLD + rest)?;
        transcript.deliver(&input, live)?;
        if input == Input::Snapshot {
            runner.tell(Update::SnapshotTaken);
        }
    }
}

impl Job for RecordingJob {
    const NAME: &str = "recording";
    type Request = Request;
    type Update = Update;

    fn run(self, runner: &Runner<Self>) -> Result<Outcome, SpecError> {
        let mut start = Selected::header_only(self.sources).into_start()?;
        let opening = crate::run::observers::shared(super::transcript::Opening::default());
        start.observers.push(opening.clone());
        let drive = |live: &mut Live| {
            live.extend_run(MAX_RECORDING_TIME);
            let mut transcript = Transcript::new(live, opening);
            match &self.user {
                User::Person { .. } => follow_person(live, &mut transcript, runner)?,
                User::Script(script) => script.play(live, &mut transcript, |look| {
                    runner.tell(Update::Look(look))
                })?,
            }
            let (events, ending) = transcript.finish(live);
            for event in events {
                runner.tell(Update::Event(event));
            }
            runner.tell(Update::Ended(ending.into()));
            Ok(())
        };
        Ok(Live::run(
            start,
            &self.options,
            |root| runner.announce_workspace(root),
            drive,
        ))
    }
}
