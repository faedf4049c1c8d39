//! What a search does with one launch of the program.

use std::rc::Rc;
use std::time::Duration;

use super::{Outset, Search};
use crate::explore::atlas::{Arrival, Novelty};
use crate::explore::chooser::Effect;
use crate::explore::input::{Input, Way};
use crate::explore::job::{Discovery, Update};
use crate::explore::moves::{self, Kind, Move, View};
use crate::explore::player::{End, Player};
use crate::explore::reading::{Noise, Reading};
use crate::explore::texts::Sources;
use crate::explore::{hash, rules};
use crate::terminal::{Frame, KeyCode, MouseAction};

/// Longer than the frame timers of the usual libraries.
const LATE_DRAWING: Duration = Duration::from_millis(40);
/// A program is watched for late drawing until it has drawn this often, and now and then afterwards.
const FIRST_DRAWINGS: u32 = 12;
const MOVES_ON_A_NEW_SCREEN: usize = 15;
const MOVES_AFTER_A_NEW_DETAIL: usize = 3;
const MAX_MOVES: usize = 400;
const MOVES_AFTER_A_SLOW_START: usize = 80;

/// What is known of the launch so far.
struct Walk {
    noise: Noise,
    reading: Reading,
    trail: Way,
    /// The latest move, if it did nothing. It may be the first half of a sequence of keys.
    idle_move: Vec<Rc<Input>>,
    moves: Vec<Move>,
    /// It does not wait for a program that draws late. So it sends more, and can trust no screen.
    is_hasty: bool,
}

fn is_scrolling(made: &[Input]) -> bool {
    match made {
        [Input::Key(key, _)] => matches!(
            key.code,
            KeyCode::PageUp
                | KeyCode::PageDown
                | KeyCode::Home
                | KeyCode::End
                | KeyCode::ArrowUp
                | KeyCode::ArrowDown
        ),
        [Input::Mouse(action, ..)] => {
            matches!(action, MouseAction::ScrollUp | MouseAction::ScrollDown)
        }
        _ => false,
    }
}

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
    has_cursor_moved_on
        || [start.as_str(), "*", "•"]
            .iter()
            .any(|wanted| !wanted.is_empty() && count(after, wanted) > count(before, wanted))
}

impl Search<'_> {
    fn draws_late(&self) -> bool {
        self.drawings.1 * 4 > self.drawings.0
    }

    pub(super) fn play(&mut self, player: &mut Player, outset: &Outset) -> Result<(), End> {
        let mut private = player.live.secret_values();
        private.extend(
            player
                .live
                .workspace_root()
                .and_then(|root| root.to_string_lossy().rsplit('-').next().map(String::from)),
        );
        let mut walk = Walk {
            noise: Noise::new(private),
            reading: Reading::default(),
            trail: Way {
                root: outset.way.root,
                inputs: Vec::new(),
            },
            idle_move: Vec::new(),
            moves: Vec::new(),
            is_hasty: false,
        };
        self.follow(outset, player, &mut walk)?;

        self.chooser.begin_launch(&mut self.random);
        walk.is_hasty = self.draws_late() && self.random.u8(..3) == 0;
        let is_slow = self.courses[outset.way.root]
            .startup
            .is_some_and(|startup| startup.is_slow);
        let mut left = outset.moves
            + if is_slow || walk.is_hasty {
                MOVES_AFTER_A_SLOW_START
            } else {
                0
            };
        for _ in 0..MAX_MOVES {
            if left == 0 || !self.goes_on() {
                break;
            }
            left = (left - 1).max(match self.make_move(player, &mut walk)? {
                Novelty::Screen(_) => MOVES_ON_A_NEW_SCREEN,
                Novelty::Detail => MOVES_AFTER_A_NEW_DETAIL,
                Novelty::ShorterWay(_) | Novelty::None => 0,
            });
        }
        Ok(())
    }

    fn follow(&mut self, outset: &Outset, player: &mut Player, walk: &mut Walk) -> Result<(), End> {
        self.look(player, walk, false)?;
        for input in &outset.way.inputs {
            if self.send(input, player, walk)? {
                walk.trail.inputs.push(input.clone());
            }
            if !self.goes_on() {
                return Err(End::Away);
            } else if outset.is_unknown && !self.draws_late() {
                self.look(player, walk, false)?;
            }
        }
        if self.draws_late() && !outset.way.inputs.is_empty() {
            player.live.settle(LATE_DRAWING, LATE_DRAWING * 4)?;
        }
        self.look(player, walk, false)?;
        outset
            .screen
            .into_iter()
            .for_each(|screen| self.atlas.check_arrival(screen, &walk.reading));
        Ok(())
    }

    fn send(
        &mut self,
        input: &Rc<Input>,
        player: &mut Player,
        walk: &mut Walk,
    ) -> Result<bool, End> {
        match &**input {
            Input::Paste(text) | Input::Burst(text) => walk.noise.note_typed(text),
            other => walk.noise.note_typed(&other.typed().unwrap_or_default()),
        }
        let sent = player.send(input);
        self.unreported_inputs += std::mem::take(&mut player.inputs_sent);
        sent
    }

    fn choose(&mut self, shape: u64, player: &Player, walk: &Walk) -> (Kind, Move) {
        let header = &player.root.header;
        let view = View {
            frame: player.live.frame(),
            modes: player.live.modes(),
            is_line_mode: player.is_line_mode(),
            header,
            sources: Sources {
                segments: &walk.reading.segments,
                noise: &walk.noise,
                lexicon: &self.lexicon,
                users_words: &header.steering.words,
            },
            earlier_moves: &walk.moves,
        };
        if self.is_blind {
            (Kind::Character, moves::blind(&view, &mut self.random))
        } else if view.frame.size != header.size && self.random.u8(..4) == 0 {
            (Kind::Resize, vec![Input::Resize(header.size)])
        } else {
            self.chooser.choose(shape, &view, &mut self.random)
        }
    }

    fn make_move(&mut self, player: &mut Player, walk: &mut Walk) -> Result<Novelty, End> {
        let shape = hash((
            self.atlas.screen_of(&walk.reading),
            walk.reading.prompt,
            player.is_line_mode(),
        ));
        let (kind, made) = self.choose(shape, player, walk);
        let (before, sent_before) = (player.live.frame().clone(), player.history.len());
        let has_echoed = self.send_move(&made, player, walk).inspect_err(|end| {
            let is_costly = matches!(end, End::Silent(_) | End::Away)
                || matches!(end, End::Bug(bug) if bug.kind == crate::run::BugKind::Memory);
            self.chooser.learn(
                shape,
                kind,
                &made,
                if is_costly {
                    Effect::Stalled
                } else {
                    Effect::Ended
                },
            );
        })?;
        let has_changed = **player.live.frame() != *before;
        let has_effect = if kind.fills_a_field() && has_echoed.is_some() {
            has_echoed == Some(true)
        } else {
            has_changed
        };
        if !walk.is_hasty {
            self.chooser.learn(
                shape,
                kind,
                &made,
                if has_effect {
                    Effect::Shown
                } else {
                    Effect::None
                },
            );
        }
        let sent = player.history[sent_before..].to_vec();
        if !has_changed {
            walk.idle_move = if matches!(kind, Kind::Hint | Kind::Character | Kind::Control) {
                sent
            } else {
                Vec::new()
            };
            return Ok(Novelty::None);
        }
        walk.trail.inputs.append(&mut walk.idle_move);
        walk.trail.inputs.extend(sent);
        let novelty = self.look(player, walk, is_scrolling(&made));
        walk.moves.push(made);
        novelty
    }

    /// Says whether the text among the inputs has shown, if there is any.
    fn send_move(
        &mut self,
        made: &[Input],
        player: &mut Player,
        walk: &mut Walk,
    ) -> Result<Option<bool>, End> {
        let mut has_echoed = None;
        for (number, input) in (1..).zip(made) {
            let before = player.live.frame().clone();
            if !self.send(&Rc::new(input.clone()), player, walk)? {
                break;
            }
            if !walk.is_hasty && (number == made.len() || matches!(input, Input::Text(_))) {
                self.await_drawing(&before, player)?;
            }
            if let Input::Text(text) = input {
                has_echoed = Some(is_echo(text, &before, player.live.frame()));
            }
        }
        Ok(has_echoed)
    }

    /// Most programs have drawn by the time that they listen again. Those with a frame timer have not.
    fn await_drawing(&mut self, before: &Frame, player: &mut Player) -> Result<(), End> {
        let is_watched =
            self.draws_late() || self.drawings.0 < FIRST_DRAWINGS || self.random.u16(..500) == 0;
        if !is_watched || self.is_blind {
            return Ok(());
        }
        let was_on_time = **player.live.frame() != *before;
        if !was_on_time {
            player
                .live
                .wait_for_screen(LATE_DRAWING, |frame| frame != before)?;
            player.rest(player.root.header.steering.hang)?;
        }
        if **player.live.frame() != *before {
            self.drawings = (
                self.drawings.0 + 1,
                self.drawings.1 + u32::from(!was_on_time),
            );
        }
        Ok(())
    }

    fn check_rules(&mut self, player: &mut Player, walk: &Walk) -> Result<(), End> {
        let header = &player.root.header;
        for rule in &header.steering.rules {
            let is_own_doing = matches!(rule, crate::spec::Rule::Never(search) if search.pattern.is_in(walk.noise.typed_as_it_was()));
            if !rules::seems_broken(rule, player.live.frame(), header) || is_own_doing {
                continue;
            }
            let bug = rules::bug_of(rule);
            if self.is_news(&bug, player.history.len())
                && rules::is_broken(rule, &mut player.live, header)?
            {
                self.sight(
                    bug,
                    false,
                    Way {
                        root: walk.trail.root,
                        inputs: player.history.clone(),
                    },
                );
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
        let history = || Way {
            root: walk.trail.root,
            inputs: player.history.clone(),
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
            let text = player.live.screen_text();
            self.runner.tell(Update::Screen(Discovery {
                phrases: phrases.into(),
                way: walk.trail.clone(),
                text,
                width: frame.size.width,
            }));
        }
        Ok(novelty)
    }
}
