//! For `review`: going on with the text or the style that has taken the place of an expected one.

use serde::{Deserialize, Serialize};

use super::Live;
use super::successors::Failed;
use crate::results::Category;
use crate::run::RunError;
use crate::screen::{self, holds};
use crate::spec::{Action, Expression, Matcher, Pattern, Search, Step, StyleMatcher};
use crate::text::differing_words;

/// A step has passed with another text or style than its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewording {
    /// An index into the spec's steps.
    pub step: usize,
    pub old: String,
    pub new: String,
    /// The old and the new, if it is the style of the text `old` that has changed.
    pub styles: Option<[StyleMatcher; 2]>,
    /// The row that the new text is in, without secrets, if it holds more than that.
    pub row: Option<String>,
    pub ground: Ground,
}

/// Why a rewording is thought right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ground {
    /// The user has said so, another step has shown it, or the texts are much alike.
    Known,
    /// It stands where the old one stood. The later steps must work.
    SamePlace,
    /// It is what the recorder would expect. A later step must show that the program has gone on as before.
    Guess,
}

/// What is known before a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Advice {
    /// The words of `--replace`.
    pub given: Vec<(String, String)>,
    /// From other specs.
    pub learnt: Vec<Rewording>,
    /// From an earlier run of this spec. Their steps are not tried as they are written.
    pub earlier: Vec<Rewording>,
    pub is_cautious: bool,
}

impl Rewording {
    pub(super) fn of_text(step: usize, old: &str, new: String, ground: Ground) -> Self {
        Self {
            step,
            old: old.into(),
            new,
            styles: None,
            row: None,
            ground,
        }
    }

    pub(super) fn of_style(
        step: usize,
        search: &Search,
        new: StyleMatcher,
        ground: Ground,
    ) -> Self {
        let text = search.pattern.as_written();
        Self {
            styles: Some([search.style.clone(), new]),
            ..Self::of_text(step, text, text.into(), ground)
        }
    }
}

/// Styles first, since they go by the old text.
pub(super) fn amended(action: &Action, rewordings: &[Rewording]) -> Action {
    let mut action = action.clone();
    for rewording in rewordings {
        rewording
            .styles
            .iter()
            .for_each(|styles| action.restyle(&rewording.old, styles));
    }
    for rewording in rewordings
        .iter()
        .filter(|rewording| rewording.styles.is_none())
    {
        action.reword(&rewording.old, &rewording.new);
    }
    action
}

/// `shown` is the matcher of the wording `old`.
pub(super) fn with_text(shown: &Matcher, old: &str, new: &str) -> Matcher {
    let mut action = Action::Expect(shown.clone());
    action.reword(old, new);
    action.matcher().unwrap_or(shown).clone()
}

pub(super) fn replacing<'a>(
    text: &str,
    shown: &Matcher,
    words: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<String> {
    let is_regex = matches!(
        shown,
        Matcher::Content(Search {
            pattern: Pattern::Regex(_),
            ..
        })
    );
    let spelt = |words: &str| {
        if is_regex {
            regex::escape(words)
        } else {
            words.into()
        }
    };
    let mut all_at_once = text.to_string();
    let mut each = Vec::new();
    for (old, new) in words
        .map(|(old, new)| (spelt(old), spelt(new)))
        .filter(|(old, _)| text.contains(old))
    {
        each.push(text.replace(&old, &new));
        all_at_once = all_at_once.replace(&old, &new);
    }
    each.extend((each.len() > 1).then_some(all_at_once));
    each
}

impl Advice {
    pub(super) fn given_words(&self) -> impl Iterator<Item = (&str, &str)> {
        self.given
            .iter()
            .map(|(old, new)| (old.as_str(), new.as_str()))
    }
}

impl Live {
    /// As [`Self::perform`].
    pub fn perform_or_reword(&mut self, step: &Step, advice: &Advice) -> Result<(), RunError> {
        let index = self.steps_so_far;
        let mut rewordings: Vec<_> = advice
            .earlier
            .iter()
            .filter(|earlier| earlier.step == index)
            .cloned()
            .collect();
        if rewordings.is_empty()
            && !matches!(&step.action, Action::Expect(matcher) if !matcher.is_absence())
        {
            rewordings = self.known_rewordings(index, &step.action, advice);
        }
        if rewordings.is_empty() {
            let (started, moment) = (std::time::Instant::now(), self.session.now());
            let Err(error) = self.perform(step) else {
                return Ok(());
            };
            if !matches!(
                error.failure.category,
                Category::AssertionTimeout | Category::UnexpectedExit
            ) {
                return Err(error);
            }
            rewordings = match Failed::at(index, self, advice).map(|failed| failed.rewordings()) {
                Some(Ok(found)) => found,
                Some(Err(hint)) => return Err(error.with_hints([hint])),
                None => return Err(error),
            };
            if matches!(step.action, Action::KeysUntil(..)) {
                self.outcome.explanation.rewordings.extend(rewordings);
                self.outcome.explanation.needs_another_run = true;
                return Err(error);
            }
            // A wait that has ended early counts in full for the steps after it.
            let waited = self.session.now().since(moment).max(started.elapsed());
            self.session.extend_run(waited);
            self.steps_so_far -= 1;
        }
        let before = self.screen_text();
        self.perform(&Step {
            action: amended(&step.action, &rewordings),
            as_written: None,
            ..step.clone()
        })?;
        let screens = self.screen_text() + &before;
        for mut rewording in rewordings {
            let row = screens
                .lines()
                .map(str::trim)
                .find(|row| row.contains(&rewording.new));
            rewording.row = row.filter(|row| *row != rewording.new).map(String::from);
            self.outcome.explanation.rewordings.push(rewording);
        }
        Ok(())
    }

    /// Those of this run, the latest first, and then those of other specs.
    pub(super) fn all_rewordings<'a>(
        &'a self,
        advice: &'a Advice,
    ) -> impl Iterator<Item = &'a Rewording> {
        self.outcome
            .explanation
            .rewordings
            .iter()
            .rev()
            .chain(&advice.learnt)
    }

    pub(super) fn learnt_words<'a>(
        &'a self,
        advice: &'a Advice,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let of_texts = self
            .all_rewordings(advice)
            .filter(|known| known.styles.is_none());
        of_texts.map(|known| differing_words(&known.old, &known.new))
    }

    /// For a step that cannot be tried first. One that waits for the old text to go would pass, and prove nothing.
    fn known_rewordings(&self, index: usize, action: &Action, advice: &Advice) -> Vec<Rewording> {
        let frames = [self.frame(), &self.session.display().last_change().frame];
        let mut found = Vec::new();
        for (old, shown) in action
            .wordings()
            .into_iter()
            .filter(|(_, shown)| !holds(shown, frames[0]))
        {
            let own = self
                .outcome
                .explanation
                .rewordings
                .iter()
                .rfind(|known| known.old == old && known.styles.is_none());
            let is_seen = |new: &String| {
                frames
                    .iter()
                    .any(|frame| holds(&with_text(&shown, &old, new), frame))
            };
            let new = own
                .map(|known| known.new.clone())
                .or_else(|| replacing(&old, &shown, advice.given_words()).pop())
                .or_else(|| {
                    replacing(&old, &shown, self.learnt_words(advice))
                        .into_iter()
                        .find(is_seen)
                });
            found.extend(new.map(|new| Rewording::of_text(index, &old, new, Ground::Known)));
        }
        for search in action.searches() {
            let is_in_use = |letter: Expression| {
                let styled = Search {
                    style: search.style.clone(),
                    ..Search::new(Pattern::Regex(letter))
                };
                !screen::find(frames[0], &styled, 1).is_empty()
            };
            let known = self
                .all_rewordings(advice)
                .filter_map(|known| known.styles.as_ref())
                .find(|[old, _]| *old == search.style);
            if let Some([_, new]) = known
                && !Expression::new(r"\w").is_ok_and(is_in_use)
            {
                found.push(Rewording::of_style(
                    index,
                    &search,
                    new.clone(),
                    Ground::Known,
                ));
            }
        }
        found
    }
}
