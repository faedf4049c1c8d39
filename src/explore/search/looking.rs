//! Reading the screen after a move, and remembering what is new on it.

use super::Search;
use super::corpus::{Arrival, Novelty};
use super::driver::{Driver, End};
use super::walk::Walk;
use crate::explore::hash;
use crate::explore::job::{Discovery, Update};
use crate::explore::way::Way;
use crate::input::Input;
use crate::screen::echo::count_on;
use crate::terminal::{Frame, KeyCode};

/// More items than this make no new state.
const MANY_ITEMS: usize = 5;

impl Search<'_> {
    /// A word that was entered, and still stands where no cursor is, has become an item.
    pub(super) fn note_items(
        &mut self,
        made: &[Input],
        before: &Frame,
        driver: &Driver,
        walk: &mut Walk,
    ) {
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

    pub(super) fn look(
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
        let taken = Way {
            inputs: driver.history.clone(),
            ..walk.trail.effective
        };
        let novelty = self.corpus.note(
            &walk.reading,
            &Arrival {
                trail: &walk.trail,
                taken: &taken,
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
            let own_segments = self.corpus.segments_on(screen, &walk.reading);
            own_segments.for_each(|segment| self.lexicon.remember(segment, &walk.noise));
            self.repertoire.read(&walk.reading.segments);
        }
        if let Some(screen) = self.corpus.note_way_taken(novelty, &walk.reading, &taken) {
            let (group, title) = self.corpus.names_on(screen, &walk.reading);
            self.runner.tell(Update::Screen(Discovery {
                phrases: self.corpus.phrases_of(screen).into(),
                way: walk.trail.effective.clone(),
                taken,
                text: driver.live.screen_text(),
                width: driver.root.header.size.width,
                group: driver.live.without_secrets(&group),
                title: driver.live.without_secrets(&title),
            }));
        }
        Ok(novelty)
    }
}
