//! Sending a move, and learning what is not worth sending or waiting for.

use std::rc::Rc;
use std::time::Duration;

use super::Search;
use super::walk::Walk;
use crate::explore::hash;
use crate::explore::moves::Kind;
use crate::explore::screens::Noise;
use crate::explore::search::dead_ends::Turn;
use crate::explore::search::driver::{Driver, End};
use crate::explore::way;
use crate::input::Input;
use crate::screen::echo::has_filled_a_field;
use crate::terminal::{Frame, KeyCode};

/// Longer than the frame timers of the usual libraries.
pub const LATE_DRAWING: Duration = Duration::from_millis(40);
/// A program is watched for late drawing this often at first, and now and then afterwards.
const FIRST_SECOND_LOOKS: u32 = 20;
const STALL: Duration = Duration::from_millis(350);
/// A long text takes its time on any program, and more on a slow machine, which must not steer a seeded search.
const TIME_PER_KEY: Duration = Duration::from_millis(20);
/// The screen does not show all, so a dead end is tried again once in this many times.
const RETRIES_OF_DEAD_ENDS: u8 = 40;

impl Search<'_> {
    pub(super) fn draws_late(&self) -> bool {
        self.late_drawings * 6 > self.second_looks + 6
    }

    /// Stands for what the program has stalled on: its screen with the selection, and the latest word.
    pub(super) fn stall_of(&mut self, driver: &Driver) -> u64 {
        let mut noise = Noise::default();
        driver
            .history
            .iter()
            .for_each(|input| noise.note_typed(&way::text_of(input)));
        let reading =
            self.vocabulary
                .read(driver.live.frame(), &mut noise, &Default::default(), false);
        let selection: Vec<_> = reading
            .segments
            .iter()
            .filter(|segment| segment.is_marked)
            .map(|segment| segment.phrase)
            .collect();
        let texts = driver
            .history
            .iter()
            .rev()
            .take(2)
            .filter_map(|input| match &**input {
                Input::Text(text) | Input::Paste(text) | Input::Burst(text) => Some(text),
                _ => None,
            });
        let word: String = texts
            .take(1)
            .flat_map(|text| text.chars().take_while(|first| !first.is_numeric()).take(3))
            .collect();
        hash((self.corpus.screen_of(&reading), selection, word))
    }

    /// A way that has led somewhere is followed through any stall.
    pub(super) fn send(
        &mut self,
        input: &Rc<Input>,
        is_on_a_way: bool,
        driver: &mut Driver,
        walk: &mut Walk,
    ) -> Result<bool, End> {
        let (frame, sent_at) = (driver.live.frame().clone(), driver.live.now());
        let mut stall = walk.doze.map(|(stall, _)| stall);
        let was_line_mode = driver.live.is_line_mode();
        let mut sent = driver.send(input, |driver| {
            let stall = *stall.get_or_insert_with(|| self.stall_of(driver));
            is_on_a_way || self.dead_ends.is_worth_waiting_for(stall, &mut self.random)
        });
        let was_sent = matches!(sent, Ok(true));
        let has_given_terminal_back = !was_line_mode && driver.live.is_line_mode();
        if was_sent && has_given_terminal_back {
            sent = self.await_leaving(input, driver).map(|()| true);
        }
        self.unreported_inputs += std::mem::take(&mut driver.inputs_sent);
        let has_stalled =
            driver.live.now().since(sent_at) >= STALL + TIME_PER_KEY * way::cost(input) as u32;
        walk.has_stalled |= has_stalled && walk.doze.is_none();
        if let Some(stall) = stall.filter(|_| has_stalled) {
            self.dead_ends.add_stall(stall);
            walk.trail.add_stall();
        }
        if has_stalled || sent.is_err() {
            self.dead_ends.add(
                walk.doze
                    .filter(|_| has_stalled)
                    .map_or_else(|| Turn::new(&frame, input), |(_, turn)| turn),
            );
        }
        if !sent? {
            return Ok(false);
        }
        walk.note_sent(input, &frame, driver);
        walk.doze =
            (!driver.live.may_listen()).then(|| (self.stall_of(driver), Turn::new(&frame, input)));
        match walk.doze {
            Some((stall, _))
                if !is_on_a_way
                    && !self.dead_ends.is_worth_waiting_for(stall, &mut self.random) =>
            {
                Err(End::Away)
            }
            _ => Ok(true),
        }
    }

    /// A program that has given the terminal back is most likely on its way out. But one that has stayed after this key
    /// before, suspended or at a prompt, will stay again. What Enter does depends on the line.
    fn await_leaving(&mut self, input: &Input, driver: &mut Driver) -> Result<(), End> {
        let stall = match input {
            Input::Key(key, _) if key.code != KeyCode::Enter => hash(key),
            _ => return driver.await_last_moments(),
        };
        if self.dead_ends.is_worth_waiting_for(stall, &mut self.random) {
            driver.await_last_moments()?;
            if driver.live.is_line_mode() {
                self.dead_ends.add_stall(stall);
            }
        }
        Ok(())
    }

    /// Says whether the text among the inputs has shown, if there is any.
    pub(super) fn send_move(
        &mut self,
        kind: Kind,
        made: &[Input],
        driver: &mut Driver,
        walk: &mut Walk,
    ) -> Result<Option<bool>, End> {
        let mut has_echoed = None;
        for (number, input) in (1..).zip(made) {
            let (before, sent) = (driver.live.frame().clone(), Rc::new(input.clone()));
            let is_dead_end = self.dead_ends.has(Turn::new(&before, input))
                && self.random.u8(..RETRIES_OF_DEAD_ENDS) > 0;
            if is_dead_end {
                break;
            } else if !self.send(&sent, false, driver, walk)? {
                // The Enter after a text that was not typed would be a move of another kind.
                if matches!(input, Input::Key(..)) {
                    continue;
                } else {
                    break;
                }
            }
            let opens_a_field =
                kind == Kind::Add && matches!(made.get(number), Some(Input::Text(_)));
            let is_awaited = opens_a_field
                || (!walk.is_hasty && (number == made.len() || !matches!(input, Input::Key(..))));
            // Many programs wait to see whether more follows Escape, however they draw.
            if input.is_escape() && !self.draws_late() {
                driver
                    .live
                    .wait_for_screen(LATE_DRAWING, |frame| *frame != *before)?;
            } else if is_awaited {
                self.await_drawing(&before, driver)?;
            }
            // Of a program that draws late, the screen may be the answer to any input of the move.
            let is_known = !self.draws_late() || (is_awaited && made.len() == 1);
            walk.trail
                .add(&sent, is_known && **driver.live.frame() == *before);
            if opens_a_field && **driver.live.frame() == *before {
                break;
            }
            if let Input::Text(text) | Input::Burst(text) = input {
                has_echoed = Some(has_filled_a_field(text, &before, driver.live.frame()));
                // On a screen that takes no text, the Enter after it would only do what it always does.
                if has_echoed == Some(false)
                    && **driver.live.frame() == *before
                    && !walk.is_hasty
                    && !driver.live.is_line_mode()
                    && self.random.u8(..4) > 0
                {
                    break;
                }
            }
        }
        Ok(has_echoed)
    }

    /// Most programs have drawn by the time that they listen again. Those with a frame timer have not.
    fn await_drawing(&mut self, before: &Frame, driver: &mut Driver) -> Result<(), End> {
        if **driver.live.frame() != *before
            || driver
                .tape
                .as_ref()
                .is_some_and(|tape| !tape.window.is_zero())
        {
            return Ok(());
        }
        if self.draws_late() || self.second_looks < FIRST_SECOND_LOOKS || self.random.u8(..200) == 0
        {
            driver
                .live
                .wait_for_screen(LATE_DRAWING, |frame| frame != before)?;
            driver.rest(driver.patience())?;
            self.second_looks += 1;
            self.late_drawings += u32::from(**driver.live.frame() != *before);
        }
        Ok(())
    }
}

impl Walk {
    fn note_sent(&mut self, input: &Input, before: &Frame, driver: &Driver) {
        let text = way::text_of(input);
        self.noise.note_typed(&text);
        self.unsubmitted += text.chars().count();
        match input {
            Input::Key(key, _) if key.code == KeyCode::Enter => {
                let is_last_row = before
                    .screen()
                    .iter()
                    .skip(before.cursor.row + 1)
                    .all(|row| row.text().is_empty());
                let prints_lines =
                    before.cursor.visible && is_last_row && !driver.live.modes().alternate_screen;
                self.noise.entered_line = before
                    .line_ids
                    .get(before.history_len() + before.cursor.row)
                    .copied()
                    .filter(|_| prints_lines);
                self.unsubmitted = 0;
            }
            Input::Key(key, times) if key.code == KeyCode::Backspace => {
                self.unsubmitted = self.unsubmitted.saturating_sub(*times)
            }
            _ => {}
        }
    }
}
