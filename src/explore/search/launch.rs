//! What a search does with one launch of the program.

use super::sending::LATE_DRAWING;
use super::{Outset, Search};
use crate::explore::atlas::{Arrival, Novelty};
use crate::explore::chooser::Effect;
use crate::explore::dead_ends::Turn;
use crate::explore::input::{Input, Way};
use crate::explore::job::{Discovery, Update};
use crate::explore::moves::{self, Kind, Move, View};
use crate::explore::planner::Situation;
use crate::explore::player::{End, Player};
use crate::explore::reading::{Noise, Reading};
use crate::explore::texts::Sources;
use crate::explore::trail::Trail;
use crate::explore::{hash, offers, rules};
use crate::run::BugKind;
use crate::spec::Rule;
use crate::terminal::{KeyCode, MouseAction};

const MOVES_ON_A_NEW_SCREEN: usize = 15;
const MOVES_AFTER_A_NEW_DETAIL: usize = 3;
const MAX_MOVES: usize = 200;
const MAX_METHODICAL_MOVES: usize = 80;
const MOVES_AFTER_A_SLOW_START: usize = 80;
/// An offer that is worth this much earns its launch more moves.
const GOOD_OFFER: f64 = 0.25;
const MAX_MOVES_OF_A_ROUND: usize = 4;

/// What is known of the launch so far.
pub struct Walk {
    pub noise: Noise,
    pub reading: Reading,
    pub trail: Trail,
    /// Those that have changed the screen, each with the situation before it.
    moves: Vec<Move>,
    situations: Vec<Situation>,
    pub unsubmitted: usize,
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
    fn new(root: usize, player: &Player) -> Self {
        let mut private = player.live.secret_values();
        private.extend(
            player
                .live
                .workspace_root()
                .and_then(|root| root.to_string_lossy().rsplit('-').next().map(String::from)),
        );
        Self {
            noise: Noise::new(private),
            reading: Reading::default(),
            trail: Trail::new(root, player.live.frame()),
            moves: Vec::new(),
            situations: Vec::new(),
            unsubmitted: 0,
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
    pub(super) fn play(&mut self, player: &mut Player, outset: &Outset) -> Result<(), End> {
        let mut walk = Walk::new(outset.way.root, player);
        self.follow(outset, player, &mut walk)?;

        self.chooser.begin_launch(&mut self.random);
        walk.is_hasty = self.draws_late() && !outset.is_methodical && self.random.bool();
        let is_slow = self.is_launch_costly(outset.way.root);
        let mut left = outset.moves
            + if is_slow {
                MOVES_AFTER_A_SLOW_START / if outset.is_methodical { 8 } else { 1 }
            } else {
                0
            };
        for _ in 0..if outset.is_methodical {
            MAX_METHODICAL_MOVES
        } else {
            MAX_MOVES
        } {
            if left == 0 || !self.goes_on() {
                break;
            }
            let situation = self.situation(player, &walk);
            let choice = self.choose(situation, outset.is_methodical, player, &walk);
            let is_promising = choice
                .offer
                .as_ref()
                .is_some_and(|(_, best)| *best >= GOOD_OFFER);
            left = (left - 1).max(
                match self.make_move(choice, situation, player, &mut walk)? {
                    Novelty::Screen(_) => MOVES_ON_A_NEW_SCREEN,
                    Novelty::Detail => MOVES_AFTER_A_NEW_DETAIL,
                    _ if is_promising => MOVES_AFTER_A_NEW_DETAIL,
                    Novelty::ShorterWay(_) | Novelty::None => 0,
                },
            );
        }
        Ok(())
    }

    fn is_launch_costly(&self, root: usize) -> bool {
        self.draws_late()
            || self.courses[root]
                .startup
                .is_some_and(|startup| startup.is_slow)
    }

    fn follow(&mut self, outset: &Outset, player: &mut Player, walk: &mut Walk) -> Result<(), End> {
        self.look(player, walk, false)?;
        for input in &outset.way.inputs {
            if self.send(input, true, player, walk)? {
                walk.trail.add(input, false);
            }
            if !self.goes_on() {
                return Err(End::Away);
            } else if outset.is_unknown && !self.draws_late() {
                self.look(player, walk, false)?;
            }
        }
        if self.draws_late() && !outset.way.inputs.is_empty() {
            player.live.pause(LATE_DRAWING)?;
            player.rest(player.patience())?;
        }
        self.look(player, walk, false)?;
        outset
            .screen
            .into_iter()
            .for_each(|screen| self.atlas.check_arrival(screen, &walk.reading));
        Ok(())
    }

    fn situation(&self, player: &Player, walk: &Walk) -> Situation {
        let shape = hash((
            self.atlas.screen_of(&walk.reading),
            walk.reading.prompt,
            player.is_line_mode(),
        ));
        Situation {
            shape,
            state: hash((shape, &walk.reading.details)),
        }
    }

    fn choose(
        &mut self,
        situation: Situation,
        is_methodical: bool,
        player: &Player,
        walk: &Walk,
    ) -> Choice {
        let (header, segments) = (&player.root.header, &walk.reading.segments);
        let view = View {
            frame: player.live.frame(),
            modes: player.live.modes(),
            is_line_mode: player.is_line_mode(),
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
        };
        let (kind, inputs) = if self.is_blind {
            (Kind::Character, moves::blind(&view, &mut self.random))
        } else if view.frame.size != header.size && (is_methodical || self.random.u8(..6) == 0) {
            (Kind::Resize, vec![Input::Resize(header.size)])
        } else if is_methodical && self.random.u8(..10) > 0 {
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
                self.atlas.note_appeal(&walk.reading, best);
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
        player: &mut Player,
        walk: &mut Walk,
    ) -> Result<Novelty, End> {
        let before = player.live.frame().clone();
        walk.has_stalled = false;
        let has_echoed = self.send_move(&inputs, player, walk).inspect_err(|end| {
            let is_costly = matches!(end, End::Silent(_) | End::Away)
                || matches!(end, End::Bug(bug) if bug.kind == BugKind::Memory);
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
        let has_changed = **player.live.frame() != *before;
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
        let phrases_before: Vec<_> = walk.reading.phrases().collect();
        let novelty = if has_changed {
            self.look(player, walk, is_scrolling(&inputs))?
        } else {
            Novelty::None
        };
        let reached = self.situation(player, walk);
        // An editor takes any line, and says nothing to it.
        let is_answered = has_effect
            && (!matches!(kind, Kind::Word | Kind::Again)
                || walk
                    .reading
                    .phrases()
                    .any(|phrase| !phrases_before.contains(&phrase))
                || player.is_line_mode()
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
            walk.moves.push(inputs);
            walk.situations.push(situation);
        }
        Ok(novelty)
    }

    fn check_rules(&mut self, player: &mut Player, walk: &Walk) -> Result<(), End> {
        let header = &player.root.header;
        for rule in header
            .steering
            .rules
            .iter()
            .filter(|rule| rules::seems_broken(rule, player.live.frame(), header))
            .collect::<Vec<_>>()
        {
            let is_own_doing = matches!(rule, Rule::Never(search) if search.pattern.is_in(walk.noise.typed_as_it_was()));
            if is_own_doing {
                continue;
            }
            let bug = rules::bug_of(rule);
            let way = Way::new(walk.trail.direct.root, player.history.clone());
            if self.is_news(&bug, &way) && rules::is_broken(rule, &mut player.live, header)? {
                self.sight(bug, None, way);
            }
        }
        Ok(())
    }

    fn look(
        &mut self,
        player: &mut Player,
        walk: &mut Walk,
        is_by_scrolling: bool,
    ) -> Result<Novelty, End> {
        self.check_rules(player, walk)?;
        if self.is_blind {
            return Ok(Novelty::None);
        }
        let frame = player.live.frame();
        // At another size, words are cut and wrapped.
        let learns = !walk.is_hasty && frame.size == player.root.header.size;
        walk.reading = self
            .vocabulary
            .read(frame, &mut walk.noise, &walk.reading, learns);
        if !learns {
            return Ok(Novelty::None);
        }
        walk.trail.arrive_at(frame);
        let history = || Way {
            inputs: player.history.clone(),
            ..walk.trail.effective
        };
        let novelty = self.atlas.note(
            &walk.reading,
            &Arrival {
                trail: &walk.trail,
                history: &history,
                is_by_scrolling,
            },
            &mut self.random,
        );
        if let Novelty::Screen(screen) | Novelty::ShorterWay(screen) = novelty {
            let phrases = self.atlas.phrases_of(screen);
            let own_segments = walk.reading.segments.iter().filter(|segment| {
                segment
                    .phrase
                    .is_some_and(|phrase| phrases.contains(&phrase))
            });
            own_segments.for_each(|segment| self.lexicon.remember(segment, &walk.noise));
            let (way, text) = (
                self.atlas.shortest_way(screen).clone(),
                player.live.screen_text(),
            );
            self.runner.tell(Update::Screen(Discovery {
                phrases: phrases.into(),
                way,
                text,
                width: frame.size.width,
            }));
        }
        Ok(novelty)
    }
}
