//! What a search does with one launch of the program.

use super::policies::Policy;
use super::sending::LATE_DRAWING;
use super::{Outset, Search};
use crate::explore::hash;
use crate::explore::job::{Discovery, Update};
use crate::explore::moves::texts::Sources;
use crate::explore::moves::{Kind, Move, View, offers};
use crate::explore::screens::{Noise, Reading};
use crate::explore::search::corpus::{Arrival, Novelty};
use crate::explore::search::dead_ends::Turn;
use crate::explore::search::driver::{Driver, End};
use crate::explore::search::policies::methodical::Situation;
use crate::explore::search::policies::random::Effect;
use crate::explore::search::trail::Trail;
use crate::explore::way::Way;
use crate::input::Input;
use crate::screen::echo::count_on;
use crate::terminal::{Frame, KeyCode, MouseAction};

const MOVES_ON_A_NEW_SCREEN: usize = 15;
const MOVES_AFTER_A_NEW_DETAIL: usize = 3;
/// An offer that is worth this much earns its launch more moves.
const GOOD_OFFER: f64 = 0.25;
const MAX_MOVES_OF_A_ROUND: usize = 4;
/// More items than this make no new state.
const MANY_ITEMS: usize = 5;

/// What is known of the launch so far.
pub struct Walk {
    pub noise: Noise,
    pub reading: Reading,
    pub trail: Trail,
    /// Those that have changed the screen, each with the situation before it.
    moves: Vec<Move>,
    situations: Vec<Situation>,
    pub unsubmitted: usize,
    /// The words that it has entered, and that have stayed on the screen as items.
    items: Vec<String>,
    /// In the move that is being made.
    pub has_stalled: bool,
    /// If the program fell asleep on the latest input: what it would stall on, and that input.
    pub doze: Option<(u64, Turn)>,
    /// It does not wait for a program that draws late. So it sends more, and can trust no screen.
    pub is_hasty: bool,
}

struct Choice {
    kind: Kind,
    inputs: Move,
    /// If it is an offer of the screen, and the worth of the best one.
    offer: Option<(offers::Offer, f64)>,
}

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

impl Walk {
    fn new(root: usize, driver: &Driver) -> Self {
        let mut private = driver.live.secret_values();
        private.extend(
            driver
                .live
                .workspace_root()
                .and_then(|root| root.to_string_lossy().rsplit('-').next().map(String::from)),
        );
        Self {
            noise: Noise::new(private),
            reading: Reading::default(),
            trail: Trail::new(root, driver.live.frame()),
            moves: Vec::new(),
            situations: Vec::new(),
            unsubmitted: 0,
            items: Vec::new(),
            has_stalled: false,
            doze: None,
            is_hasty: false,
        }
    }

    /// The latest moves, if they have come back to this screen and changed something about it.
    fn round(&self, now: Situation) -> &[Move] {
        let recent =
            self.situations.len().saturating_sub(MAX_MOVES_OF_A_ROUND)..self.situations.len();
        let start = recent
            .rev()
            .find(|index| self.situations[*index].shape == now.shape);
        start
            .filter(|start| self.situations[*start].state != now.state)
            .map_or(&[], |start| &self.moves[start..])
    }
}

impl Search<'_> {
    pub(super) fn play(&mut self, driver: &mut Driver, outset: &Outset) -> Result<(), End> {
        let mut walk = Walk::new(outset.way.root, driver);
        self.follow(outset, driver, &mut walk)?;
        if outset.moves == 0 {
            return self.leave(self.situation(driver, &walk).shape, driver, &mut walk);
        }

        self.probe_in_place((None, &[]), &driver.live.frame().clone(), driver, &walk)?;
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

    fn is_launch_costly(&self, root: usize) -> bool {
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

    fn choose(
        &mut self,
        situation: Situation,
        policy: &Policy,
        driver: &Driver,
        walk: &Walk,
    ) -> Choice {
        let (header, segments) = (&driver.root.header, &walk.reading.segments);
        let view = View {
            frame: driver.live.frame(),
            modes: driver.live.modes(),
            is_line_mode: driver.live.is_line_mode(),
            header,
            sources: Sources {
                segments,
                noise: &walk.noise,
                lexicon: &self.lexicon,
                users_words: &header.steering.words,
            },
            earlier_moves: &walk.moves,
            shape: situation.shape,
            prompt: walk.reading.prompt.or(segments
                .iter()
                .rfind(|segment| segment.text.contains([':', '?']))
                .and_then(|segment| segment.phrase)),
            unsubmitted: walk.unsubmitted,
            repertoire: &self.repertoire,
            items: walk.items.len(),
            is_comparing: driver.tape.is_some(),
        };
        let (kind, inputs) = if view.frame.size != header.size
            && self.random.u8(..policy.moves_at_another_size) == 0
        {
            (Kind::Resize, vec![Input::Resize(header.size)])
        } else if self.random.u8(..10) < policy.offers_in_ten {
            let asks = segments
                .iter()
                .any(|segment| segment.text.ends_with([':', '?', '_', '█', '▏']));
            let guess = if view.is_line_mode || view.frame.cursor.visible || asks {
                0.7
            } else {
                0.3
            };
            let mut offers = offers::on(
                &view,
                self.chooser.takes_text(situation.shape, guess),
                walk.round(situation),
                &mut self.random,
            );
            if !self.is_launch_costly(walk.trail.direct.root)
                && view.modes.kitty.is_empty()
                && self.random.u8(..8) > 0
            {
                // A new launch is a quicker way back.
                offers.retain(|offer| !offer.inputs.iter().any(Input::is_escape));
            }
            if let Some((offer, best)) = self.planner.choose(offers, situation, &mut self.random) {
                self.corpus.note_appeal(&walk.reading, best);
                return Choice {
                    kind: offer.kind,
                    inputs: offer.inputs.clone(),
                    offer: Some((offer, best)),
                };
            }
            self.chooser
                .choose(situation.shape, &view, &mut self.random)
        } else {
            self.chooser
                .choose(situation.shape, &view, &mut self.random)
        };
        Choice {
            kind,
            inputs,
            offer: None,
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
        // An editor takes any line, and says nothing to it.
        let is_answered = has_effect
            && (!matches!(kind, Kind::Word | Kind::Again)
                || walk
                    .reading
                    .phrases()
                    .any(|phrase| !phrases_before.contains(&phrase))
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
            self.probe_in_place((Some(kind), &inputs), &before, driver, walk)?;
        }
        if has_changed {
            walk.moves.push(inputs);
            walk.situations.push(situation);
        }
        Ok(novelty)
    }

    /// A word that was entered, and still stands where no cursor is, has become an item.
    fn note_items(&mut self, made: &[Input], before: &Frame, driver: &Driver, walk: &mut Walk) {
        let frame = driver.live.frame();
        walk.items.retain(|item| count_on(frame, item) > 0);
        let (opener, word) = match made {
            [opener @ .., Input::Text(word), last] if *last == Input::key(KeyCode::Enter) => {
                (opener, word)
            }
            _ => return,
        };
        let is_in_a_field = frame.cursor.visible
            && frame.screen()[frame.cursor.row.saturating_sub(1)..=frame.cursor.row]
                .iter()
                .any(|row| row.text().contains(word));
        if word.trim().len() > 2
            && count_on(frame, word) > count_on(before, word)
            && !is_in_a_field
            && !driver.live.is_line_mode()
        {
            walk.items.push(word.clone());
            let earlier = walk.moves.last().map(Vec::as_slice);
            self.repertoire.note_opener(if opener.is_empty() {
                earlier.unwrap_or_default()
            } else {
                opener
            });
        }
    }

    fn look(
        &mut self,
        driver: &mut Driver,
        walk: &mut Walk,
        is_by_scrolling: bool,
    ) -> Result<Novelty, End> {
        self.judge(driver, walk.trail.direct.root, None)?;
        let frame = driver.live.frame();
        // At another size, words are cut and wrapped.
        let learns = !walk.is_hasty && frame.size == driver.root.header.size;
        walk.reading = self
            .vocabulary
            .read(frame, &mut walk.noise, &walk.reading, learns);
        if !learns {
            return Ok(Novelty::None);
        }
        if !walk.items.is_empty() {
            walk.reading
                .details
                .push(hash(("items", walk.items.len().min(MANY_ITEMS))));
        }
        walk.trail.arrive_at(frame);
        let history = || Way {
            inputs: driver.history.clone(),
            ..walk.trail.effective
        };
        let novelty = self.corpus.note(
            &walk.reading,
            &Arrival {
                trail: &walk.trail,
                history: &history,
                is_by_scrolling,
            },
            &mut self.random,
        );
        self.plan_errands(driver, walk);
        if driver.tape.is_some() {
            driver.shoot();
            let screen = self
                .corpus
                .screen_of(&walk.reading)
                .map(|screen| hash(self.corpus.names_of(screen)));
            driver
                .tape
                .iter_mut()
                .flat_map(|tape| tape.shots.last_mut())
                .for_each(|shot| shot.screen = screen);
        }
        if let Novelty::Screen(screen) | Novelty::ShorterWay(screen) = novelty {
            let phrases = self.corpus.phrases_of(screen);
            let own_segments = walk.reading.segments.iter().filter(|segment| {
                segment
                    .phrase
                    .is_some_and(|phrase| phrases.contains(&phrase))
            });
            own_segments.for_each(|segment| self.lexicon.remember(segment, &walk.noise));
            self.repertoire.read(&walk.reading.segments);
        }
        let way = &walk.trail.effective;
        if let Some(screen) = self.corpus.note_way_taken(novelty, &walk.reading, way) {
            let (group, title) = self.corpus.names_of(screen);
            self.runner.tell(Update::Screen(Discovery {
                phrases: self.corpus.phrases_of(screen).into(),
                way: way.clone(),
                text: driver.live.screen_text(),
                width: driver.root.header.size.width,
                group: driver.live.without_secrets(&group),
                title: driver.live.without_secrets(&title),
            }));
        }
        Ok(novelty)
    }
}
