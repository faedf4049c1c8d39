//! Sending a move, and learning what is not worth sending or waiting for.

use std::rc::Rc;
use std::time::Duration;

use super::Search;
use super::launch::Walk;
use crate::explore::dead_ends::Turn;
use crate::explore::hash;
use crate::explore::input::Input;
use crate::explore::player::{End, Player};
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

/// Whether typing `text` has put something of it on the screen, or stars in its place.
fn is_echo(text: &str, before: &Frame, after: &Frame) -> bool {
    let start: String = text.trim().chars().take(6).collect();
    let count = |frame: &Frame, wanted: &str| {
        frame
            .screen()
            .iter()
            .map(|row| row.text().matches(wanted).count())
            .sum::<usize>()
    };
    let has_cursor_moved_on = after.cursor.visible
        && after.cursor.row == before.cursor.row
        && after.cursor.col > before.cursor.col;
    let changed_rows = before
        .screen()
        .iter()
        .zip(after.screen())
        .filter(|(old, new)| old.text() != new.text())
        .count();
    // One character is on many screens by chance.
    let is_telling = start.len() > 2 || changed_rows == 1;
    has_cursor_moved_on
        || (is_telling
            && [start.as_str(), "*", "•"]
                .iter()
                .any(|wanted| !wanted.is_empty() && count(after, wanted) > count(before, wanted)))
}

impl Search<'_> {
    pub(super) fn draws_late(&self) -> bool {
        self.late_drawings * 6 > self.second_looks + 6
    }

    /// Stands for what the program has stalled on: its screen with the selection, and the latest word.
    fn stall_of(&mut self, player: &Player, walk: &mut Walk) -> u64 {
        let reading =
            self.vocabulary
                .read(player.live.frame(), &mut walk.noise, &walk.reading, false);
        let selection: Vec<_> = reading
            .segments
            .iter()
            .filter(|segment| segment.is_marked)
            .map(|segment| segment.phrase)
            .collect();
        let texts = player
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
        hash((self.atlas.screen_of(&reading), selection, word))
    }

    /// A way that has led somewhere is followed through any stall.
    pub(super) fn send(
        &mut self,
        input: &Rc<Input>,
        is_on_a_way: bool,
        player: &mut Player,
        walk: &mut Walk,
    ) -> Result<bool, End> {
        let (frame, sent_at) = (player.live.frame().clone(), player.live.now());
        let mut stall = walk.doze.map(|(stall, _)| stall);
        let was_line_mode = player.is_line_mode();
        let mut sent = player.send(input, |player| {
            let stall = *stall.get_or_insert_with(|| self.stall_of(player, walk));
            is_on_a_way || self.dead_ends.is_worth_waiting_for(stall, &mut self.random)
        });
        let was_sent = matches!(sent, Ok(true));
        let has_given_terminal_back = !was_line_mode && player.is_line_mode();
        if was_sent && has_given_terminal_back {
            sent = self.await_leaving(input, player).map(|()| true);
        }
        self.unreported_inputs += std::mem::take(&mut player.inputs_sent);
        let has_stalled =
            player.live.now().since(sent_at) >= STALL + TIME_PER_KEY * input.cost() as u32;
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
        walk.note_sent(input, &frame, player);
        walk.doze = (!player.live.may_listen())
            .then(|| (self.stall_of(player, walk), Turn::new(&frame, input)));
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
    fn await_leaving(&mut self, input: &Input, player: &mut Player) -> Result<(), End> {
        let stall = match input {
            Input::Key(key, _) if key.code != KeyCode::Enter => hash(key),
            _ => return player.await_last_moments(),
        };
        if self.dead_ends.is_worth_waiting_for(stall, &mut self.random) {
            player.await_last_moments()?;
            if player.is_line_mode() {
                self.dead_ends.add_stall(stall);
            }
        }
        Ok(())
    }

    /// Says whether the text among the inputs has shown, if there is any.
    pub(super) fn send_move(
        &mut self,
        made: &[Input],
        player: &mut Player,
        walk: &mut Walk,
    ) -> Result<Option<bool>, End> {
        let mut has_echoed = None;
        for (number, input) in (1..).zip(made) {
            let (before, sent) = (player.live.frame().clone(), Rc::new(input.clone()));
            let is_dead_end = !self.is_blind
                && self.dead_ends.has(Turn::new(&before, input))
                && self.random.u8(..RETRIES_OF_DEAD_ENDS) > 0;
            if is_dead_end {
                break;
            } else if !self.send(&sent, false, player, walk)? {
                // The Enter after a text that was not typed would be a move of another kind.
                if matches!(input, Input::Key(..)) {
                    continue;
                } else {
                    break;
                }
            }
            let is_awaited =
                !walk.is_hasty && (number == made.len() || !matches!(input, Input::Key(..)));
            // Many programs wait to see whether more follows Escape, however they draw.
            if input.is_escape() && !self.draws_late() {
                player
                    .live
                    .wait_for_screen(LATE_DRAWING, |frame| *frame != *before)?;
            } else if is_awaited {
                self.await_drawing(&before, player)?;
            }
            // Of a program that draws late, the screen may be the answer to any input of the move.
            let is_known = !self.draws_late() || (is_awaited && made.len() == 1);
            walk.trail
                .add(&sent, is_known && **player.live.frame() == *before);
            if let Input::Text(text) | Input::Burst(text) = input {
                has_echoed = Some(is_echo(text, &before, player.live.frame()));
                // On a screen that takes no text, the Enter after it would only do what it always does.
                if has_echoed == Some(false)
                    && **player.live.frame() == *before
                    && !walk.is_hasty
                    && !player.is_line_mode()
                    && self.random.u8(..4) > 0
                {
                    break;
                }
            }
        }
        Ok(has_echoed)
    }

    /// Most programs have drawn by the time that they listen again. Those with a frame timer have not.
    fn await_drawing(&mut self, before: &Frame, player: &mut Player) -> Result<(), End> {
        if self.is_blind || **player.live.frame() != *before {
            return Ok(());
        }
        if self.draws_late() || self.second_looks < FIRST_SECOND_LOOKS || self.random.u8(..200) == 0
        {
            player
                .live
                .wait_for_screen(LATE_DRAWING, |frame| frame != before)?;
            player.rest(player.patience())?;
            self.second_looks += 1;
            self.late_drawings += u32::from(**player.live.frame() != *before);
        }
        Ok(())
    }
}

impl Walk {
    fn note_sent(&mut self, input: &Input, before: &Frame, player: &Player) {
        let text = match input {
            Input::Paste(text) | Input::Burst(text) => text.clone(),
            other => other.typed().unwrap_or_default(),
        };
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
                    before.cursor.visible && is_last_row && !player.live.modes().alternate_screen;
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
