//! The glitches that a word of the step `survives` checks for: stale cells, a broken frame, and needless work.

use std::rc::Rc;
use std::time::Duration;

use super::{
    Doubt, Effort, End, Judge, Observation, Pace, Root, Suspicion, Trial, Trials, Verdict, Watch,
};
use crate::explore::way::text_of;
use crate::input::Input;
use crate::run::{Bug, BugKind, Live, Options};
use crate::screen::glitches::{self, is_plainly_odd};
use crate::spec::{Action, Probe, Step};

/// Enough to suspect a program, and to keep a shrinker on track.
const GLANCE: Duration = Duration::from_millis(250);
/// Work that ends within this many times the limit of a hang was a job.
const LONGEST_JOB: u32 = 2;
/// With pauses between its keys, a longer way would take the time of all other suspicions.
const MOST_SLOW_KEYS: usize = 80;

pub struct Glitch(pub Probe);

/// With as many columns of letters in place of each character that is no ASCII, since a program may pad by bytes.
fn narrowed(input: &Input) -> Input {
    let narrow = |character: char| match unicode_width::UnicodeWidthChar::width(character) {
        Some(width) if !character.is_ascii() => glitches::NARROW.repeat(width),
        _ => character.into(),
    };
    let text = text_of(input).chars().map(narrow).collect();
    match input {
        Input::Text(_) => Input::Text(text),
        Input::Paste(_) => Input::Paste(text),
        Input::Burst(_) => Input::Burst(text),
        other => other.clone(),
    }
}

/// A glitch that does not come back every time is none.
pub fn confirm_steadily(judge: &dyn Judge, suspicion: &Suspicion, trials: &mut Trials) -> Verdict {
    let Suspicion {
        bug, way, draws, ..
    } = suspicion;
    let [_, _, careful, slow, _] = Pace::all(*draws);
    let mut paces = vec![careful];
    if way.keys() <= MOST_SLOW_KEYS {
        paces.push(slow);
    }
    for pace in paces {
        let watch = Watch {
            pace,
            effort: Effort::Usual,
        };
        if (0..2).all(|_| {
            judge
                .trial(bug, &way.inputs, watch, trials)
                .is_some_and(|trial| trial.bug.as_ref() == Some(bug))
        }) {
            return Verdict::Confirmed(bug.clone(), pace);
        }
    }
    if trials.are_over() {
        Verdict::Undecided(Doubt::OutOfTime)
    } else {
        Verdict::Refuted
    }
}

impl Glitch {
    fn is_of_work(&self) -> bool {
        matches!(self.0, Probe::Idling | Probe::Hangup)
    }

    fn run(
        &self,
        inputs: &[Rc<Input>],
        watch: Watch,
        limit: Duration,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let root = trials.root;
        let options = Options {
            ignores_hangup: self.0 == Probe::Hangup,
            ..root.plan.options.clone()
        };
        let examine = |live: &mut Live| {
            let window = watch.window_for_drawing(root);
            live.require_survival(window, root.header.steering.hang)?;
            live.probe(self.0, window, limit)
        };
        trials.run_as(&options, inputs, watch, &examine)
    }

    /// A frame is to blame on wide text only if it is whole with narrow text in its place.
    fn beside_narrow_text(
        &self,
        wide: Trial,
        inputs: &[Rc<Input>],
        watch: Watch,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let marks = glitches::broken_frames(&wide.last_screen);
        let narrow: Vec<_> = inputs
            .iter()
            .map(|input| Rc::new(narrowed(input)))
            .collect();
        if narrow == inputs || marks.is_empty() {
            return Some(Trial { bug: None, ..wide });
        }
        let twin = self.run(&narrow, watch, GLANCE, trials)?;
        let is_whole = twin.took_all_inputs
            && glitches::are_closed_in(&twin.last_screen, &marks, &wide.last_screen);
        if !is_whole {
            return Some(Trial { bug: None, ..wide });
        }
        let pair = glitches::Pair {
            frames: [twin.last_screen, wide.last_screen.clone()],
            names: ["With narrow text", "With wide text"],
            marks,
        };
        Some(Trial {
            pair: Some(pair),
            ..wide
        })
    }
}

impl Judge for Glitch {
    /// The others need a probe.
    fn suspect(&self, seen: &Observation) -> Vec<Bug> {
        let is_in_sight = self.0 == Probe::Frames
            && matches!(seen.end, None | Some(End::Quit))
            && seen.frame.size == seen.root.header.size;
        let has_typed_it = || {
            seen.inputs
                .iter()
                .any(|input| text_of(input).contains(is_plainly_odd))
        };
        BugKind::Border
            .glitch()
            .filter(|_| {
                is_in_sight && !glitches::broken_frames(seen.frame).is_empty() && has_typed_it()
            })
            .into_iter()
            .collect()
    }

    fn trial(
        &self,
        bug: &Bug,
        inputs: &[Rc<Input>],
        watch: Watch,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let limit = if watch.effort == Effort::Brief {
            GLANCE
        } else {
            trials.root.header.steering.hang
        };
        let trial = self.run(inputs, watch, limit, trials)?;
        if self.0 == Probe::Frames && trial.bug.as_ref() == Some(bug) {
            self.beside_narrow_text(trial, inputs, watch, trials)
        } else {
            Some(trial)
        }
    }

    fn runs(&self) -> usize {
        if self.is_of_work() { 1 } else { 2 }
    }

    fn confirm(&self, suspicion: &Suspicion, trials: &mut Trials) -> Verdict {
        if !self.is_of_work() {
            return confirm_steadily(self, suspicion, trials);
        }
        let watch = Watch {
            pace: Pace::careful(suspicion.draws),
            effort: Effort::Usual,
        };
        match self.run(
            &suspicion.way.inputs,
            watch,
            trials.root.header.steering.hang * LONGEST_JOB,
            trials,
        ) {
            Some(trial) if trial.bug.as_ref() == Some(&suspicion.bug) => {
                Verdict::Confirmed(suspicion.bug.clone(), watch.pace)
            }
            None if trials.are_over() => Verdict::Undecided(Doubt::OutOfTime),
            _ => Verdict::Refuted,
        }
    }

    fn last_steps(&self, _bug: &Bug, _root: &Root, _follows_input: bool) -> Vec<Step> {
        vec![Step::new(Action::Withstands(self.0))]
    }
}
