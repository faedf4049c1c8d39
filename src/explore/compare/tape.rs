//! What a program showed after each of its inputs.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use super::shot::Shot;
use crate::explore::search::driver::{Driver, End};
use crate::explore::start::Root;
use crate::explore::trial::Trials;
use crate::input::Input;
use crate::run::{BugKind, Effect, Live};
use crate::screen::Masks;
use crate::terminal::Frame;

/// Longer than the frame timers of the usual libraries.
pub const CAREFUL: Duration = Duration::from_millis(40);
/// An animation never settles.
const MOST_WINDOWS: u32 = 4;
const LONGEST_ENDING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Tape {
    /// The first is of the start.
    pub shots: Vec<Shot>,
    /// What has happened to the files by the last shot, if that is known.
    pub files: Option<Vec<Effect>>,
    /// For how long the screen must stand still after each input.
    pub window: Duration,
    /// For each careful window, how late in it the program has drawn.
    pub delays: Vec<Duration>,
    pub has_step_failed: bool,
    masks: OnceCell<Rc<Masks>>,
}

impl Tape {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }

    pub fn is_careful(&self) -> bool {
        self.window >= CAREFUL
    }

    /// Takes the shot that follows this many inputs, anew if there is one.
    pub fn shoot(&mut self, live: &mut Live, inputs: usize) {
        if live.exit_status().is_some() {
            let _ = live.wait_for_screen(LONGEST_ENDING, |_| false);
        }
        let screen = self.shots.get(inputs).and_then(|shot| shot.screen);
        self.shots.truncate(inputs);
        let masks = self.masks.get_or_init(|| live.masks().clone().into());
        let mut shot = Shot::new(live.frame(), masks.clone());
        shot.exit = live.exit_status().map(|status| status.code());
        shot.has_crashed = shot.exit.is_some()
            && live
                .bug_in_ending()
                .is_some_and(|bug| bug.kind == BugKind::Crash);
        shot.has_step_failed = self.has_step_failed;
        shot.screen = screen;
        self.shots.push(shot);
    }

    /// Many programs wait to see whether more follows Escape.
    pub fn await_answer(&mut self, live: &mut Live, input: &Input, root: &Root) {
        if self.window.is_zero() {
            return;
        } else if input.is_escape() {
            return settle(live, root.header.settle);
        }
        let (before, listened_at) = (live.frame().clone(), live.now());
        settle(live, self.window);
        if self.is_careful() {
            self.delays.push(if *live.frame() == before {
                Duration::ZERO
            } else {
                live.pulse()
                    .active_at
                    .since(listened_at)
                    .max(Duration::from_micros(1))
            });
        }
    }
}

pub fn settle(live: &mut Live, window: Duration) {
    settle_unless(live, window, |_| false);
}

pub fn settle_unless(live: &mut Live, window: Duration, is_enough: impl Fn(&Frame) -> bool) {
    // What has gone wrong shows at the next input.
    let _ = live.settle_unless(window, window * MOST_WINDOWS, is_enough);
}

/// `look` is called with each new shot, and says whether to go on. `None` if there is no time, or no start.
pub fn play(
    trials: &mut Trials,
    root: &Root,
    inputs: &[Rc<Input>],
    window: Duration,
    mut look: impl FnMut(&mut Driver) -> bool,
) -> Option<Tape> {
    trials.drive(root, |driver| {
        driver.tape = Some(Tape::new(window));
        let (mut sent, mut left) = (driver.start_as_before().map(|()| true), inputs.iter());
        let is_whole = loop {
            if !matches!(sent, Ok(true)) && driver.live.exit_status().is_none() {
                break false;
            }
            driver.shoot();
            if !look(driver) {
                break false;
            }
            let Some(input) = left.next() else { break true };
            if driver.live.exit_status().is_some() {
                break false;
            }
            sent = send(driver, input);
        };
        let mut tape = driver.tape.take().unwrap_or_default();
        tape.files = is_whole.then(|| driver.live.effects());
        tape
    })
}

fn send(driver: &mut Driver, input: &Rc<Input>) -> Result<bool, End> {
    let was_line_mode = driver.live.is_line_mode();
    let is_sent = driver.send(input, |_| true)?;
    if is_sent && !was_line_mode && driver.live.is_line_mode() {
        driver.await_last_moments()?;
    }
    Ok(is_sent)
}

/// The screens before and after the last input get a whole `window` to settle.
pub fn play_slowly(
    trials: &mut Trials,
    root: &Root,
    inputs: &[Rc<Input>],
    window: Duration,
) -> Option<Tape> {
    play(trials, root, inputs, CAREFUL, |driver| {
        if driver.history.is_empty() || driver.history.len() + 1 >= inputs.len() {
            driver.shoot_after(window);
        }
        true
    })
}
