//! For `review`: going on with the text that has taken the place of an expected one.

use super::Live;
use crate::results::Category;
use crate::run::{Rewording, RunError};
use crate::screen::{self, near};
use crate::spec::{Action, Detail, Matcher, Mouse, Pattern, Place, Search, Step};

/// The search of a step that looks for one text.
fn search_of(action: &mut Action) -> Option<&mut Search> {
    match action {
        Action::Expect(Matcher::Content(search))
        | Action::ExpectStill(Matcher::Content(search))
        | Action::ExpectNot(Matcher::Content(search))
        | Action::KeysUntil(_, Matcher::Content(search))
        | Action::Mouse(Mouse {
            at: Place::Text(search),
            ..
        }) => Some(search),
        _ => None,
    }
}

impl Live {
    /// As [`Self::perform`].
    pub fn perform_or_reword(&mut self, step: &Step) -> Result<(), RunError> {
        let mut reworded = step.clone();
        let search = search_of(&mut reworded.action).cloned();
        let Some(
            search @ Search {
                pattern: Pattern::Text(old),
                ..
            },
        ) = &search
        else {
            return self.perform(step);
        };
        let is_expect = matches!(step.action, Action::Expect(_)) && search.count != Some(0);
        let known = self
            .outcome
            .explanation
            .rewordings
            .iter()
            .rfind(|known| known.old == *old)
            .map(|known| known.new.clone());
        // A step that waits for the old text to go would pass, and prove nothing.
        let new = match known
            .filter(|_| !is_expect && screen::find(self.frame(), &Search::text(old), 1).is_empty())
        {
            Some(new) => new,
            None => {
                let started = std::time::Instant::now();
                let Err(error) = self.perform(step) else {
                    return Ok(());
                };
                let is_unmet = matches!(
                    error.failure.category,
                    Category::AssertionTimeout | Category::UnexpectedExit
                );
                let new = (is_unmet && (is_expect || matches!(step.action, Action::Mouse(_))))
                    .then(|| self.near_match(old, search, is_expect));
                let Some(new) = new.flatten() else {
                    return Err(error);
                };
                self.session.extend_run(started.elapsed());
                self.steps_so_far -= 1;
                new
            }
        };
        search_of(&mut reworded.action)
            .into_iter()
            .for_each(|search| search.pattern = Pattern::Text(new.clone()));
        let screen = self.screen_text();
        let mut rows = screen.lines().map(str::trim);
        let row = rows
            .find(|row| row.contains(&new))
            .filter(|row| *row != new);
        self.perform(&reworded)?;
        self.outcome.explanation.rewordings.push(Rewording {
            step: self.steps_so_far - 1,
            old: old.clone(),
            new,
            row: row.map(String::from),
        });
        Ok(())
    }

    /// What was there before the latest input is a sign that the input was ignored, and not of a new wording.
    fn near_match(&self, old: &str, search: &Search, must_be_new: bool) -> Option<String> {
        let masks = &self.surroundings.masks;
        let shown = masks
            .secrets_only()
            .text_of(self.frame(), &search.area, Detail::Text);
        let before = &self.session.display().last_change().frame;
        let is_allowed = |text: &str| {
            let was_there = !screen::find(
                before,
                &Search {
                    pattern: Pattern::Text(text.into()),
                    ..search.clone()
                },
                1,
            )
            .is_empty();
            masks.apply_to_text(text) == text && !(must_be_new && was_there && !search.only_new)
        };
        near::only_near_match(old, &shown, is_allowed)
    }
}
