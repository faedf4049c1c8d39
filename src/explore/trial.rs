//! Running a list of inputs again. Each trial is the text of a real spec, so what is saved is what was tried.

use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::job::{ExploreJob, is_unclean};
use super::moves::avoid::Avoid;
use super::search::driver::Driver;
use super::start::{self, Root};
use crate::input::Input;
use crate::process::Refusal;
use crate::report::Stop;
use crate::run::{Bug, Live, Options, Outcome, RunError, Start};
use crate::screen::glitches::Pair;
use crate::spec::{Action, NewSpec, Step};
use crate::suite::Selected;
use crate::terminal::Frame;
use crate::worker::Runner;

/// For a crash that comes from a timer, such as that of a blinking cursor.
const LONG_WATCH_MS: u64 = 1_200;
/// Enough for a bug that shows as soon as the input is read.
const BRIEF_WINDOW: Duration = Duration::from_millis(5);
const MAX_STOPS: usize = 40;
/// A text up to this length has a stop for each character.
const SHORT_TEXT: usize = 8;
const STOP_WINDOW: Duration = Duration::from_millis(60);

/// How carefully a spec sends its input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub awaits_drawing: bool,
    pub awaits_listening: bool,
    /// A settle window that is longer than the spec's own.
    pub watch_ms: Option<u64>,
    pub key_delay_ms: Option<u64>,
}

impl Pace {
    pub fn careful(draws: bool) -> Self {
        Self {
            awaits_drawing: draws,
            awaits_listening: true,
            ..Self::default()
        }
    }

    /// From the plainest spec to the most careful.
    pub fn all(draws: bool) -> [Self; 5] {
        let careful = Self::careful(draws);
        let plain = Self {
            awaits_listening: false,
            ..careful
        };
        let [slow, slowest] = NewSpec::KEY_DELAYS_MS.map(|delay| Self {
            key_delay_ms: Some(delay),
            ..careful
        });
        [
            plain,
            Self {
                watch_ms: Some(LONG_WATCH_MS),
                ..plain
            },
            careful,
            slow,
            slowest,
        ]
    }
}

/// How hard a trial looks for its bug.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// While shrinking. It may miss the bug, or take something else for it.
    Brief,
    /// As the saved spec will.
    Usual,
    /// So that no doubt is left.
    Thorough,
}

#[derive(Clone, Copy)]
pub struct Watch {
    pub pace: Pace,
    pub effort: Effort,
}

impl Watch {
    pub fn window(self, root: &Root) -> Duration {
        match self.effort {
            Effort::Brief => BRIEF_WINDOW,
            Effort::Usual | Effort::Thorough => root.settle_window(self.pace),
        }
    }

    /// For a bug that shows only on the screen.
    pub fn window_for_drawing(self, root: &Root) -> Duration {
        match self.effort {
            Effort::Brief => root.brief_settle_window(),
            Effort::Usual | Effort::Thorough => self.window(root),
        }
    }
}

pub struct Trial {
    pub bug: Option<Bug>,
    /// In place of a bug that it has caused.
    pub cause: Option<Refusal>,
    /// The program had not ended before its last input.
    pub took_all_inputs: bool,
    pub output_bytes: u64,
    pub duration: Duration,
    /// From the last input to the verdict, or to the program's end.
    pub delay: Duration,
    pub last_screen: Frame,
    pub pair: Option<Pair>,
    /// What a spec needs after its `survives` to show this very bug.
    pub last_steps: Vec<Step>,
}

type Examine<'a> = dyn Fn(&mut Live) -> Result<(), RunError> + 'a;

/// What shows whether confinement is to blame for a bug.
struct Aftermath {
    refusals: Vec<Refusal>,
    latest: Option<Refusal>,
    report: String,
}

pub struct Trials<'a> {
    pub root: &'a Root,
    pub runner: &'a Runner<ExploreJob>,
    /// A trial that is still running then has no result.
    pub ends_at: Instant,
    /// The outcome of a launch that could not be cleaned up.
    pub unclean: Option<Outcome>,
}

impl<'a> Trials<'a> {
    pub fn new(root: &'a Root, runner: &'a Runner<ExploreJob>, ends_at: Instant) -> Self {
        Self {
            root,
            runner,
            ends_at,
            unclean: None,
        }
    }

    pub fn are_over(&self) -> bool {
        crate::process::is_cancelled() || self.unclean.is_some() || Instant::now() >= self.ends_at
    }

    fn start(&self, start: Start, options: &Options) -> Option<Live> {
        if self.are_over() {
            return None;
        }
        let mut live = Live::start(start, options, |workspace| {
            self.runner.announce_workspace(workspace)
        })
        .ok()?;
        live.end_run_by(self.ends_at);
        Some(live)
    }

    /// False if the time had run out.
    fn finish(&mut self, mut live: Live) -> bool {
        let is_whole = !self.are_over();
        live.kill_programs();
        self.unclean = Some(live.finish(Ok(()))).filter(is_unclean);
        is_whole
    }

    /// `None` if the program does not start, or the time has run out.
    fn with_program<T>(
        &mut self,
        start: Start,
        options: &Options,
        drive: impl FnOnce(&mut Live) -> T,
    ) -> Option<T> {
        let mut live = self.start(start, options)?;
        let result = drive(&mut live);
        self.finish(live).then_some(result)
    }

    /// For inputs that are sent as the search sends them.
    pub fn drive<T>(&mut self, root: &Root, drive: impl FnOnce(&mut Driver) -> T) -> Option<T> {
        let avoid = Avoid::new(&root.header);
        let mut driver = Driver::new(self.start(root.start().ok()?, &root.playing)?, root, &avoid);
        let result = drive(&mut driver);
        self.finish(driver.live).then_some(result)
    }

    /// Whether every step of the spec with this text passes. `None` if the time has run out.
    pub fn passes(&mut self, root: &Root, text: &str) -> Option<bool> {
        let Ok(start) = Selected::from_text(&root.plan.path, text.into()).into_start() else {
            return Some(false);
        };
        self.with_program(start, &root.plan.options, |live| {
            live.spec()
                .steps
                .iter()
                .all(|step| live.perform(step).is_ok())
        })
    }

    /// `examine` gets the program after the last input.
    pub fn run(&mut self, inputs: &[Rc<Input>], watch: Watch, examine: &Examine) -> Option<Trial> {
        self.run_as(&self.root.plan.options, inputs, watch, examine)
    }

    pub fn run_as(
        &mut self,
        options: &Options,
        inputs: &[Rc<Input>],
        watch: Watch,
        examine: &Examine,
    ) -> Option<Trial> {
        let (trial, aftermath) = self.run_with(options, inputs, watch, examine)?;
        let cause = match aftermath
            .refusals
            .iter()
            .rfind(|refusal| refusal.can_be_feigned)
        {
            _ if trial
                .bug
                .as_ref()
                .is_none_or(|bug| bug.kind.glitch().is_some()) =>
            {
                None
            }
            _ if aftermath
                .latest
                .as_ref()
                .is_some_and(|latest| !latest.can_be_feigned) =>
            {
                aftermath.latest
            }
            // A program that has shrugged its refusals off ends in just the same way without them.
            Some(refusal) => {
                let (feigned, other) = self.run_with(
                    &Options {
                        feigns_refused_calls: true,
                        ..options.clone()
                    },
                    inputs,
                    watch,
                    examine,
                )?;
                (feigned.bug != trial.bug || other.report != aftermath.report)
                    .then(|| refusal.clone())
            }
            None => None,
        };
        Some(if cause.is_some() {
            Trial {
                bug: None,
                cause,
                ..trial
            }
        } else {
            trial
        })
    }

    fn run_with(
        &mut self,
        options: &Options,
        inputs: &[Rc<Input>],
        watch: Watch,
        examine: &Examine,
    ) -> Option<(Trial, Aftermath)> {
        let (root, started) = (self.root, Instant::now());
        let text = start::without_limits(root.spec_of(inputs, watch.pace)).to_text();
        // A step of the user's may not be allowed without those before it.
        let start = Selected::from_text(&root.plan.path, text)
            .into_start()
            .ok()?;
        self.with_program(start, options, |live| {
            let sent = send_all(root, live, watch);
            let (took_all_inputs, sent_at) = (!matches!(sent, Ok(false)), live.now());
            let ending = sent.and_then(|_| examine(live));
            // Ids, times and the workspace's name differ from run to run.
            let is_steady = |word: &&str| !word.contains(char::is_numeric) && !word.contains('/');
            let report = live
                .crash_report()
                .unwrap_or_default()
                .split_whitespace()
                .filter(is_steady)
                .collect();
            let aftermath = Aftermath {
                refusals: live.refusals(),
                latest: live.latest_refusal(),
                report,
            };
            let trial = Trial {
                cause: None,
                bug: ending.err().and_then(|error| error.bug).map(|bug| *bug),
                pair: live.take_stale_screen(),
                last_steps: Vec::new(),
                took_all_inputs,
                output_bytes: live.output_bytes(),
                duration: started.elapsed(),
                delay: live.now().since(sent_at),
                last_screen: live.picture(),
            };
            (trial, aftermath)
        })
    }

    /// The screen at the start, and after each input.
    pub fn walk(&mut self, inputs: &[Rc<Input>], pace: Pace) -> Vec<Stop> {
        let root = self.root;
        let drive = |live: &mut Live| {
            if pace.awaits_drawing {
                let _ = live.wait_for_screen(start::STARTUP_TIMEOUT, |frame| !frame.is_blank());
            }
            let mut stops = vec![stop(live, "At the start".into())];
            for input in inputs
                .iter()
                .flat_map(|input| one_by_one(input))
                .take(MAX_STOPS)
            {
                if live.perform(&root.step_of(&input)).is_err() {
                    break;
                }
                stops.push(stop(live, format!("After {}", root.print(&[input.into()]))));
            }
            stops
        };
        root.start()
            .ok()
            .and_then(|start| self.with_program(start, &root.plan.options, drive))
            .unwrap_or_default()
    }
}

pub fn one_by_one(input: &Input) -> Vec<Input> {
    match input {
        Input::Key(key, times) if *times <= SHORT_TEXT => vec![Input::Key(*key, 1); *times],
        Input::Text(text) if text.is_ascii() && text.len() <= SHORT_TEXT => text
            .chars()
            .map(|character| Input::Text(character.into()))
            .collect(),
        other => vec![other.clone()],
    }
}

fn stop(live: &mut Live, caption: String) -> Stop {
    let _ = live.settle(STOP_WINDOW, STOP_WINDOW * 5);
    Stop {
        caption,
        screen: live.picture(),
        beside: None,
    }
}

/// True if every input was taken.
fn send_all(root: &Root, live: &mut Live, watch: Watch) -> Result<bool, RunError> {
    let (spec, avoid) = (live.spec(), Avoid::after_a_search(&root.header));
    for step in &spec.steps[..spec.steps.len() - 1] {
        // With other inputs left out, this one may come upon what is to be avoided.
        if avoid.has_anything() && !root.given.iter().any(|given| given.action == step.action) {
            live.await_rest(root.header.steering.hang)?;
            if !avoid.allows(&step.action, live) {
                return Ok(false);
            }
        }
        // Such a step waits for what an input that was left out would have brought.
        let may_wait =
            !step.action.is_change() || matches!(step.action, Action::Mouse(_) | Action::Focus(_));
        let is_brief = may_wait && step.action != Action::Survives && watch.effort == Effort::Brief;
        let timeout = if is_brief {
            Some(root.header.settle * 2)
        } else {
            step.timeout
        };
        match live.perform(&Step {
            timeout,
            ..step.clone()
        }) {
            Err(error) if error.bug.is_some() => return Err(error),
            Err(_) => return Ok(false),
            Ok(()) => {}
        }
    }
    Ok(true)
}
