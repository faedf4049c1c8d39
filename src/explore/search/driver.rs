//! One launch of the program in a search. A [`Driver`] sends inputs, and says when and how the program has ended.

use std::rc::Rc;
use std::time::Duration;

use crate::explore::compare::tape::{self, Tape};
use crate::explore::moves::avoid::Avoid;
use crate::explore::start::Root;
use crate::input::Input;
use crate::results::Category;
use crate::run::{Bug, Live, Outcome, Rest, RunError};
use crate::spec::Step;
use crate::terminal::Frame;

/// A program that is silent for this part of the limit of a hang is suspected of one.
const SUSPICION_DIVISOR: u32 = 2;
/// After this, the search decides whether to wait on.
const FIRST_PATIENCE: Duration = Duration::from_millis(120);
const FIRST_DRAWING: Duration = Duration::from_secs(3);
const LONGEST_START: Duration = Duration::from_secs(20);
const FIRST_SETTLING: Duration = Duration::from_millis(300);
const SLOW_START: Duration = Duration::from_millis(400);
const LAST_MOMENTS: Duration = Duration::from_millis(400);
const WAIT_FOR_SPOT: Duration = Duration::from_millis(100);

/// Why a launch is over.
pub enum End {
    Quit,
    /// It does not listen, for a good reason.
    Away,
    /// By a limit of its confinement.
    Stopped(String),
    Bug(Bug),
    /// The bug that it has if it stays silent.
    Silent(Bug),
    /// A step of the user's spec has failed.
    OffTrack(usize, String),
    Cancelled,
}

impl From<RunError> for End {
    fn from(error: RunError) -> Self {
        match error.bug {
            Some(bug) => Self::Bug(*bug),
            None if error.failure.category == Category::Cancelled => Self::Cancelled,
            None if error.failure.category == Category::ConfinementLimit => {
                Self::Stopped(error.failure.message)
            }
            None => Self::Away,
        }
    }
}

/// What the program was like when it had first started.
#[derive(Clone, Copy)]
pub struct Startup {
    used_rows: usize,
    is_line_mode: bool,
    pub is_slow: bool,
}

impl Startup {
    pub fn draws(self) -> bool {
        self.used_rows > 0
    }
}

pub struct Driver<'a> {
    pub live: Live,
    pub root: &'a Root,
    avoid: &'a Avoid,
    pub history: Vec<Rc<Input>>,
    pub inputs_sent: u64,
    /// If two builds are compared.
    pub tape: Option<Tape>,
}

fn used_rows(frame: &Frame) -> usize {
    frame
        .screen()
        .iter()
        .filter(|row| !row.text().is_empty())
        .count()
}

impl<'a> Driver<'a> {
    pub fn new(live: Live, root: &'a Root, avoid: &'a Avoid) -> Self {
        Self {
            live,
            root,
            avoid,
            history: Vec::new(),
            inputs_sent: 0,
            tape: None,
        }
    }

    pub fn patience(&self) -> Duration {
        self.root.header.steering.hang / SUSPICION_DIVISOR
    }

    pub fn watch_first_start(&mut self, search_time: Duration) -> Result<Startup, End> {
        let launched_at = self.live.now();
        while self.live.now().since(launched_at) < LONGEST_START {
            self.live
                .wait_for_screen(FIRST_DRAWING.min(search_time / 5), |frame| {
                    !frame.is_blank()
                })?;
            if !self.live.frame().is_blank() || !self.live.pulse().is_busy {
                break;
            }
        }
        let is_slow =
            self.live.now().since(launched_at) > SLOW_START && !self.live.frame().is_blank();
        self.live.settle(FIRST_SETTLING, FIRST_SETTLING * 3)?;
        self.rest(LONGEST_START)?;
        Ok(Startup {
            used_rows: used_rows(self.live.frame()),
            is_line_mode: self.live.is_line_mode(),
            is_slow,
        })
    }

    pub fn start_as_before(&mut self) -> Result<(), End> {
        match self.root.startup.get() {
            Some(startup) => self.await_start(startup)?,
            None => self
                .root
                .startup
                .set(Some(self.watch_first_start(LONGEST_START)?)),
        }
        self.settle_at_the_start();
        Ok(())
    }

    /// In a comparison. The screen on which the latest launch has settled is watched again only for a careful tape.
    pub fn settle_at_the_start(&mut self) {
        let Some(tape) = &self.tape else { return };
        let known = self.root.first_screen.take().filter(|_| !tape.is_careful());
        let is_known = |frame: &Frame| {
            known.as_ref().is_some_and(|known| {
                frame.screen() == known.screen() && frame.cursor == known.cursor
            })
        };
        tape::settle_unless(&mut self.live, self.root.header.settle, is_known);
        self.root.first_screen.set(Some(self.live.frame().clone()));
        self.shoot();
    }

    pub fn false_start_in_words(&self) -> String {
        let what = self
            .live
            .exit_status()
            .map_or("did not listen".into(), |status| {
                format!("exited with code {}", status.code())
            });
        let (screen, hints) = (self.live.screen_text(), self.live.hints_about_refusals());
        format!(
            "the program {what} before any input\n{}\n{}",
            screen.trim_end(),
            hints.join("\n")
        )
        .trim_end()
        .into()
    }

    pub fn shoot(&mut self) {
        if let Some(tape) = &mut self.tape {
            tape.shoot(&mut self.live, self.history.len());
        }
    }

    pub fn shoot_after(&mut self, window: Duration) {
        tape::settle(&mut self.live, window);
        self.shoot();
    }

    /// In a comparison, a step of the user's only leads the way, and the launch goes on if it fails.
    fn perform(&mut self, step: &Step, is_given: bool) -> Result<(), RunError> {
        let Some(tape) = &mut self.tape else {
            return self.live.perform(step);
        };
        tape.has_step_failed = false;
        if !is_given {
            return self.live.perform(step);
        }
        let way = crate::explore::hash(&self.history);
        let has_failed_before =
            !step.action.is_change() && self.root.failed_ways.borrow().contains(&way);
        if !has_failed_before {
            match self.live.perform(step) {
                Err(error)
                    if error.bug.is_none() && error.failure.category != Category::Cancelled => {}
                done => return done,
            }
        }
        self.root.failed_ways.borrow_mut().insert(way);
        tape.has_step_failed = true;
        tape::settle(&mut self.live, self.root.header.settle);
        Ok(())
    }

    pub fn await_start(&mut self, startup: Startup) -> Result<(), End> {
        self.live.wait_for_screen(LONGEST_START, |frame| {
            used_rows(frame) >= startup.used_rows.min(1)
        })?;
        self.live.wait_for_screen(self.patience(), |frame| {
            used_rows(frame) >= startup.used_rows.div_ceil(2)
        })?;
        self.live
            .wait_for_line_mode(startup.is_line_mode, self.patience())?;
        self.rest(LONGEST_START)
    }

    pub fn rest(&mut self, limit: Duration) -> Result<(), End> {
        match self.live.await_rest(limit)? {
            Rest::Listens => Ok(()),
            Rest::IsExcused => Err(End::Away),
            Rest::IsSilent { is_busy } => Err(End::Silent(Bug::hang(is_busy))),
            Rest::HasExited => Err(self
                .live
                .require_sound_ending()
                .map_or_else(End::from, |()| End::Quit)),
        }
    }

    /// False if the input may not or cannot be sent now. `waits_on` is asked if the program is slow to take it.
    pub fn send(
        &mut self,
        input: &Rc<Input>,
        waits_on: impl FnOnce(&Self) -> bool,
    ) -> Result<bool, End> {
        let mut step = self.root.step_of(input);
        if !matches!(**input, Input::Given(_)) {
            if !self.avoid.allows(&step.action, &mut self.live) {
                return Ok(false);
            }
            step.timeout = Some(if matches!(**input, Input::Mouse(..)) {
                WAIT_FOR_SPOT
            } else {
                self.patience()
            });
        }
        self.shoot();
        self.history.push(input.clone());
        match (
            self.perform(&step, matches!(**input, Input::Given(_))),
            &**input,
        ) {
            (Ok(()), _) => self.inputs_sent += u64::from(step.action.is_change()),
            (Err(error), _)
                if error.bug.is_some() || error.failure.category == Category::Cancelled =>
            {
                return Err(error.into());
            }
            (Err(_), _) if self.live.exit_status().is_some() => {}
            (Err(error), Input::Given(index)) => {
                return Err(End::OffTrack(*index, error.failure.message));
            }
            (Err(error), _) if error.failure.category != Category::AssertionTimeout => {
                return Err(End::Away);
            }
            (Err(_), Input::Mouse(..)) => {
                self.history.pop();
                return Ok(false);
            }
            // It has stopped reading in the middle of the input, and has had its time.
            (Err(_), _) => return self.rest(FIRST_PATIENCE).and(Err(End::Away)),
        }
        match self.rest(FIRST_PATIENCE) {
            Err(End::Silent(_) | End::Away) => {
                if !waits_on(self) {
                    return Err(End::Away);
                }
                self.rest(self.patience())?;
            }
            other => other?,
        }
        if let Some(tape) = &mut self.tape {
            tape.await_answer(&mut self.live, input, self.root);
        }
        Ok(true)
    }

    /// Waits for a program in line mode to end, or to take the terminal again.
    pub fn await_last_moments(&mut self) -> Result<(), End> {
        self.live.wait_for_line_mode(false, LAST_MOMENTS)?;
        self.rest(self.patience())
    }

    pub fn finish(mut self) -> Outcome {
        self.live.kill_programs();
        self.live.finish(Ok(()))
    }
}
