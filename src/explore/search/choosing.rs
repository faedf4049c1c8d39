//! Choosing the next move: one that the screen offers, or one at random.

use super::Search;
use super::driver::Driver;
use super::policies::Policy;
use super::policies::methodical::Situation;
use super::walk::Walk;
use crate::explore::moves::texts::Sources;
use crate::explore::moves::{Kind, Move, View, offers};
use crate::input::Input;

pub struct Choice {
    pub kind: Kind,
    pub inputs: Move,
    /// If it is an offer of the screen, and the worth of the best one.
    pub offer: Option<(offers::Offer, f64)>,
}

impl Search<'_> {
    pub(super) fn choose(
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
        } else if walk.has_opened_something && self.random.bool() {
            // A command that asks first has done nothing until it is agreed to.
            (Kind::Confirm, view.agreement())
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
                offers.retain(|offer| {
                    offer.kind == Kind::ViCommand || !offer.inputs.iter().any(Input::is_escape)
                });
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
}
