//! What a worker does for `try` and `record`: the inputs of a script, of a session's callers, or of a person at the
//! runner's terminal.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::player::Player;
use super::recording::Ending;
use super::transcript::{Opening, Transcript, would_arrive};
use super::{Arrival, Event, Input, Lead, Look, Script};
use crate::results::Category;
use crate::run::{Live, Options, Outcome, RunError};
use crate::spec::{OUTPUT, Source, SpecError, Step};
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
    Person {
        hotkey: Key,
        /// How often the program is started.
        launches: usize,
    },
    Script(Script),
    /// The steps of the spec that the program is started from.
    Finding,
    #[cfg_attr(windows, allow(dead_code, reason = "Windows has no sessions"))]
    Callers,
}

#[derive(Serialize, Deserialize)]
pub struct RecordingJob {
    pub(super) sources: Vec<Rc<Source>>,
    pub(super) options: Options,
    pub(super) user: User,
    pub(super) lead: Option<Lead>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Send(Input),
    /// The person's terminal cannot be used, for this reason.
    GiveUp(String),
    Call(Call),
}

/// What a session is asked to do.
#[derive(Clone, Serialize, Deserialize)]
pub enum Call {
    /// An empty script only looks.
    Play(Script),
    Record,
    Close,
}

#[derive(Serialize, Deserialize)]
pub enum Update {
    Arrived(Arrival),
    /// The last look that a session has given to an earlier call.
    Earlier(Option<Look>),
    Look(Look),
    /// For the person's terminal to show.
    Screen(Rc<Frame>, Wishes),
    SnapshotTaken,
    Event(Event),
    Ended(Box<Ending>),
    /// A call is over, with what went wrong in it.
    Answered(Option<String>),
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
            Some(Request::Call(_)) | None => continue,
        };
        let rest = match (&input, previous.replace(input.clone())) {
            (Input::Snapshot, _) => live.spec().header.settle,
            (Input::Text(_), Some(Input::Text(_))) => Duration::ZERO,
            (_, previous) if previous.as_ref() == Some(&input) => Duration::ZERO,
            _ => REST,
        };
        live.settle(rest, MAX_HOLD + rest)?;
        if would_arrive(&input, live) {
            transcript.deliver(&input, live)?;
        }
        if input == Input::Snapshot {
            runner.tell(Update::SnapshotTaken);
        }
    }
}

/// Returns when one of them closes the session.
fn serve_callers(
    live: &mut Live,
    given: &[Step],
    transcript: &mut Transcript,
    runner: &Runner<RecordingJob>,
) -> Result<(), RunError> {
    let show = |look| runner.tell(Update::Look(look));
    let mut is_first = true;
    loop {
        let request = live.wait_for_request(|| runner.take_request())?;
        transcript.note_end(live);
        let Some(Request::Call(call)) = request else {
            continue;
        };
        let mut player = Player::new(live, transcript, given, &show);
        let done = match call {
            Call::Play(script) if is_first => {
                player.look_at_start().and_then(|()| player.play(&script))
            }
            Call::Play(script) if script.is_empty() => player.look("now"),
            Call::Play(script) => player.play(&script),
            Call::Record => player
                .await_exit()
                .map(|()| tell_recording(live, transcript, runner)),
            Call::Close => {
                let mut look = Look::at(live, "at the end".into(), true)?;
                look.secrets.extend(transcript.passwords(live).clone());
                show(look);
                return Ok(());
            }
        };
        is_first = false;
        match done {
            Err(error) if !is_about_an_input(&error) => return Err(error),
            done => runner.tell(Update::Answered(done.err().map(|error| error.to_string()))),
        }
    }
}

/// Such an error leaves the program fit for the next call.
fn is_about_an_input(error: &RunError) -> bool {
    matches!(
        error.failure.category,
        Category::AssertionTimeout | Category::UnexpectedExit | Category::InvalidSpec
    )
}

fn tell_recording(live: &Live, transcript: &Transcript, runner: &Runner<RecordingJob>) {
    let (events, ending) = transcript.so_far(live);
    for event in events {
        runner.tell(Update::Event(event));
    }
    runner.tell(Update::Ended(ending.into()));
}

impl Job for RecordingJob {
    const NAME: &str = "recording";
    type Request = Request;
    type Update = Update;

    fn run(self, runner: &Runner<Self>) -> Result<Outcome, SpecError> {
        let mut start = if self.lead.is_some() || matches!(self.user, User::Finding) {
            Selected::from_sources(self.sources.clone()).into_start()?
        } else {
            Selected::header_only(self.sources.clone()).into_start()?
        };
        let base = self
            .sources
            .get(1..)
            .filter(|bases| !bases.is_empty())
            .map(|bases| Selected::from_sources(bases.into()).spec);
        let (mut options, mut given) = (self.options.clone(), Vec::new());
        if let Some(Ok(spec)) = base {
            options.add_secrets_of(&spec);
            given = spec.steps;
        }
        let opening = crate::run::observers::shared(Opening::default());
        start.observers.push(opening.clone());
        let drive = |live: &mut Live| {
            live.extend_run(MAX_RECORDING_TIME);
            live.allow_output(OUTPUT.max);
            let mut arrival = None;
            if let Some(lead) = &self.lead {
                let arrived = arrival.insert(lead.follow(live, self.sources)?);
                runner.tell(Update::Arrived(arrived.clone()));
            }
            let mut transcript = Transcript::new(live, opening, arrival);
            match &self.user {
                User::Callers => return serve_callers(live, &given, &mut transcript, runner),
                User::Person { launches, .. } => {
                    follow_person(live, &mut transcript, runner)?;
                    for _ in 1..*launches {
                        transcript.deliver(&Input::Launch, live)?;
                        follow_person(live, &mut transcript, runner)?;
                    }
                }
                User::Finding => {
                    let mut player = Player::new(live, &mut transcript, &given, &drop);
                    player.look_at_start()?;
                    player.take_own_steps()?;
                    player.await_exit()?;
                }
                User::Script(script) => {
                    let show = |look| runner.tell(Update::Look(look));
                    let mut player = Player::new(live, &mut transcript, &given, &show);
                    player.look_at_start()?;
                    player.play(script)?;
                    player.await_exit()?;
                }
            }
            tell_recording(live, &transcript, runner);
            Ok(())
        };
        Ok(Live::run(
            start,
            &options,
            |root| runner.announce_workspace(root),
            drive,
        ))
    }
}
