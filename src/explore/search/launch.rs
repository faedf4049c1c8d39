//! What a search does with one launch of the program.

use super::choosing::Choice;
use super::corpus::Novelty;
use super::driver::{Driver, End};
use super::policies::methodical::Situation;
use super::policies::random::Effect;
use super::sending::LATE_DRAWING;
use super::walk::Walk;
use super::{Outset, Search};
use crate::explore::hash;
use crate::explore::moves::Kind;
use crate::input::Input;
use crate::terminal::{KeyCode, MouseAction};

const MOVES_ON_A_NEW_SCREEN: usize = 15;
const MOVES_AFTER_A_NEW_DETAIL: usize = 3;
/// An offer that is worth this much earns its launch more moves.
const GOOD_OFFER: f64 = 0.25;

fn is_scrolling(made: &[Input]) -> bool {
    use KeyCode::{ArrowDown, ArrowUp, End, Home, PageDown, PageUp};

    match made {
        [Input::Key(key, _)] => matches!(
            key.code,
            PageUp | PageDown | Home | End | ArrowUp | ArrowDown
        ),
        [Input::Mouse(action, ..)] => {
            matches!(action, MouseAction::ScrollUp | MouseAction::ScrollDown)
        }
        _ => false,
    }
}

impl Search<'_> {
    pub(super) fn play(&mut self, driver: &mut Driver, outset: &Outset) -> Result<(), End> {
        let mut walk = Walk::new(outset.way.root, driver);
        self.follow(outset, driver, &mut walk)?;
        if outset.moves == 0 {
            return self.leave(self.situation(driver, &walk).shape, driver, &mut walk);
        }

        self.probe_in_place(&[], &driver.live.frame().clone(), driver, &walk)?;
        self.chooser
            .begin_launch(driver.tape.is_some(), &mut self.random);
        let policy = outset.policy;
        walk.is_hasty =
            self.draws_late() && policy.may_hurry && driver.tape.is_none() && self.random.bool();
        let mut left = outset.moves;
        if self.is_launch_costly(outset.way.root) {
            left += policy.moves_after_a_slow_start;
        }
        for _ in 0..policy.most_moves {
            if left == 0 || !self.goes_on() {
                break;
            }
            let situation = self.situation(driver, &walk);
            let choice = self.choose(situation, policy, driver, &walk);
            if self.partings.passes_over(&choice.inputs, &mut self.random) {
                if let Some((offer, _)) = &choice.offer {
                    self.planner.put_off(situation, offer);
                }
                continue;
            }
            let is_promising = choice
                .offer
                .as_ref()
                .is_some_and(|(_, best)| *best >= GOOD_OFFER);
            left = (left - 1).max(
                match self.make_move(choice, situation, driver, &mut walk)? {
                    Novelty::Screen(_) => MOVES_ON_A_NEW_SCREEN,
                    Novelty::Detail => MOVES_AFTER_A_NEW_DETAIL,
                    _ if is_promising => MOVES_AFTER_A_NEW_DETAIL,
                    Novelty::ShorterWay(_) | Novelty::None => 0,
                },
            );
        }
        self.leave(self.situation(driver, &walk).shape, driver, &mut walk)
    }

    pub(super) fn is_launch_costly(&self, root: usize) -> bool {
        self.draws_late()
            || self.courses[root]
                .startup
                .is_some_and(|startup| startup.is_slow)
    }

    fn follow(&mut self, outset: &Outset, driver: &mut Driver, walk: &mut Walk) -> Result<(), End> {
        self.look(driver, walk, false)?;
        for input in &outset.way.inputs {
            if self.send(input, true, driver, walk)? {
                walk.trail.add(input, false);
            }
            if !self.goes_on() {
                return Err(End::Away);
            } else if outset.is_unknown && !self.draws_late() {
                self.look(driver, walk, false)?;
            }
        }
        if self.draws_late() && !outset.way.inputs.is_empty() {
            driver.live.pause(LATE_DRAWING)?;
            driver.rest(driver.patience())?;
        }
        self.look(driver, walk, false)?;
        outset
            .screen
            .into_iter()
            .for_each(|screen| self.corpus.check_arrival(screen, &walk.reading));
        Ok(())
    }

    fn situation(&self, driver: &Driver, walk: &Walk) -> Situation {
        let shape = hash((
            self.corpus.screen_of(&walk.reading),
            walk.reading.prompt,
            driver.live.is_line_mode(),
        ));
        Situation {
            shape,
            state: hash((shape, &walk.reading.details)),
        }
    }

    fn make_move(
        &mut self,
        Choice {
            kind,
            inputs,
            offer,
        }: Choice,
        situation: Situation,
        driver: &mut Driver,
        walk: &mut Walk,
    ) -> Result<Novelty, End> {
        let before = driver.live.frame().clone();
        let sent_before = driver.history.len();
        walk.has_stalled = false;
        let has_echoed = self
            .send_move(kind, &inputs, driver, walk)
            .inspect_err(|end| {
                let is_costly = matches!(end, End::Silent(_) | End::Away | End::Stopped(_))
                    || driver.live.exit_status().is_none();
                self.repertoire.note_effect(&driver.history[sent_before..]);
                if matches!(end, End::Quit) {
                    self.note_exit(situation.shape, &inputs);
                }
                self.chooser.learn(
                    situation.shape,
                    kind,
                    &inputs,
                    if is_costly {
                        Effect::Stalled
                    } else {
                        Effect::Ended
                    },
                );
                offer
                    .iter()
                    .for_each(|(offer, _)| self.planner.learn(situation, offer, false, None));
            })?;
        if let Some((offer, _)) = offer.as_ref().filter(|_| driver.tape.is_some()) {
            self.planner.note_taken(offer, driver.history.len());
        }
        let has_changed = **driver.live.frame() != *before;
        let has_effect = has_echoed
            .filter(|_| kind.fills_a_field())
            .unwrap_or(has_changed);
        if walk.has_stalled {
            self.chooser
                .learn(situation.shape, kind, &inputs, Effect::Stalled);
        } else if !walk.is_hasty && (has_echoed.is_some() || !kind.fills_a_field()) {
            self.chooser.learn(
                situation.shape,
                kind,
                &inputs,
                if has_effect {
                    Effect::Shown
                } else {
                    Effect::None
                },
            );
        }
        if has_changed && !walk.is_hasty {
            self.repertoire.note_effect(&driver.history[sent_before..]);
            self.note_items(&inputs, &before, driver, walk);
        }
        let phrases_before: Vec<_> = walk.reading.phrases().collect();
        let novelty = if has_changed {
            self.look(driver, walk, is_scrolling(&inputs))?
        } else {
            Novelty::None
        };
        let reached = self.situation(driver, walk);
        let has_new_words = walk
            .reading
            .phrases()
            .any(|phrase| !phrases_before.contains(&phrase));
        walk.has_opened_something = kind == Kind::Binding && has_new_words;
        // An editor takes any line, and says nothing to it.
        let is_answered = has_effect
            && (!matches!(kind, Kind::Word | Kind::Again)
                || has_new_words
                || driver.live.is_line_mode()
                || (kind == Kind::Again && reached.state != situation.state));
        offer.iter().for_each(|(offer, _)| {
            self.planner.learn(
                situation,
                offer,
                is_answered,
                Some(reached.shape).filter(|_| is_answered),
            )
        });
        if has_echoed == Some(false) || reached.shape != situation.shape {
            walk.unsubmitted = 0;
        }
        if has_changed {
            self.probe_in_place(&inputs, &before, driver, walk)?;
            walk.moves.push(inputs);
            walk.situations.push(situation);
        }
        Ok(novelty)
    }
}
