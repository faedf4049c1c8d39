//! For `review`: finding what a step that has failed should look for now, or why nothing will do.

use std::rc::Rc;

use super::Live;
use super::rewording::{Advice, Ground, Rewording, amended, replacing, with_text};
use crate::input::Input;
use crate::screen::guessing::anchors::Change;
use crate::screen::guessing::{Present, successors};
use crate::screen::{holds, near};
use crate::spec::{Action, Area, Detail, Matcher, Pattern, Search, Step, StyleMatcher};
use crate::terminal::Frame;

const NO_ANSWER: &str = "The program has not answered the latest input, so this is no new wording. Mend the program, or take that input out of the spec.";
const GONE: &str = "The screen that this step expects has gone, so this is no new wording. If that is meant, take its steps out of the spec, or record it again.";
const UNKNOWN: &str = "If it is only reworded, say how: playtestr review --replace OLD NEW";

pub struct Failed<'a> {
    live: &'a Live,
    advice: &'a Advice,
    index: usize,
    steps: &'a [Step],
    /// The screen before the latest input, and then each one that the step has looked at.
    frames: Vec<Rc<Frame>>,
    /// What was there before the latest input is a sign that the input was ignored, and not of a new wording.
    must_be_new: bool,
}

impl<'a> Failed<'a> {
    /// `None` for a step that looks for nothing that could be reworded.
    pub fn at(index: usize, live: &'a Live, advice: &'a Advice) -> Option<Self> {
        let steps = &live.surroundings.spec.steps;
        let action = &steps.get(index)?.action;
        let says_it_is_absent = matches!(action, Action::ExpectNot(_))
            || action.matcher().is_some_and(Matcher::is_absence);
        let frames = match action {
            _ if says_it_is_absent || action.wordings().is_empty() => return None,
            Action::KeysUntil(..) => live.session.pressed_through.clone(),
            _ => vec![
                live.session.display().last_change().frame.clone(),
                live.frame().clone(),
            ],
        };
        let must_be_new = matches!(action, Action::Expect(matcher) | Action::KeysUntil(_, matcher) if !matcher.looks_since_input() && !matcher.has_count());
        (!frames.is_empty()).then_some(Self {
            live,
            advice,
            index,
            steps,
            frames,
            must_be_new,
        })
    }

    fn action(&self) -> &Action {
        &self.steps[self.index].action
    }

    fn is_seen(&self, matcher: &Matcher) -> bool {
        self.frames[1..].iter().any(|frame| holds(matcher, frame))
    }

    fn text_of(&self, frame: &Frame) -> String {
        self.live
            .masks()
            .text_of(frame, &Area::SCREEN, Detail::Text)
    }

    fn baseline_of(&self, step: &Step) -> Option<String> {
        match &step.action {
            Action::Snapshot(snapshot) if snapshot.area == Area::SCREEN => self
                .live
                .baselines
                .text_of(&snapshot.name, self.live.surroundings.header().version),
            _ => None,
        }
    }

    fn has_screen_gone(&self) -> bool {
        let [before, now] = &self.frames[..] else {
            return false;
        };
        let following = &self.steps[self.index + 1..];
        let (on_this_screen, later) = following.split_at(
            following
                .iter()
                .take_while(|step| !step.action.is_change())
                .count(),
        );
        let next = later.iter().find_map(|step| match &step.action {
            Action::Expect(matcher) => Some(matcher),
            _ => None,
        });
        let is_ahead = next.is_some_and(|next| {
            !next.has_count()
                && !next.looks_since_input()
                && holds(next, now)
                && !holds(next, before)
        });
        let baseline = on_this_screen
            .iter()
            .find_map(|step| self.baseline_of(step));
        is_ahead
            || baseline.is_some_and(|baseline| {
                successors::has_gone(&baseline, &self.text_of(before), &self.text_of(now))
            })
    }

    /// `shown` holds where `old` is shown.
    fn new_text(
        &self,
        old: &str,
        shown: &Matcher,
        is_only_wording: bool,
    ) -> Result<(String, Ground), &'static str> {
        let is_seen = |text: &String| self.is_seen(&with_text(shown, old, text));
        if let Some(new) = replacing(old, shown, self.advice.given_words())
            .into_iter()
            .find(is_seen)
        {
            return Ok((new, Ground::Known));
        } else if matches!(self.action(), Action::Expect(_)) && self.has_screen_gone() {
            return Err(GONE);
        }
        let masks = self.live.masks();
        let is_allowed = |text: &str| {
            let matcher = with_text(shown, old, text);
            // With its style, since a text that was there may be marked only now.
            let whole = with_text(self.action().matcher().unwrap_or(shown), old, text);
            let is_old = self.must_be_new && is_only_wording && holds(&whole, &self.frames[0]);
            masks.apply_to_text(text) == text && !is_old && self.is_seen(&matcher)
        };
        if let Some(new) = replacing(old, shown, self.live.learnt_words(self.advice))
            .into_iter()
            .find(|new| is_allowed(new))
        {
            return Ok((new, Ground::Known));
        }
        let rows_of = |frame: &Rc<Frame>| match shown {
            Matcher::Content(Search {
                pattern: Pattern::Text(_),
                area,
                ..
            }) => masks.secrets_only().text_of(frame, area, Detail::Text),
            Matcher::Title(_) => frame.title.clone() + "\n",
            _ => String::new(),
        };
        let near = near::only_near_match(
            old,
            &self.frames[1..].iter().map(rows_of).collect::<String>(),
            is_allowed,
        );
        let screen = self.text_of(self.live.frame());
        // The nearest baseline first.
        let steps = self.steps[self.index..]
            .iter()
            .chain(self.steps[..self.index].iter().rev());
        let baselines = steps
            .filter_map(|step| self.baseline_of(step))
            .filter(|_| self.frames.len() == 2 && !self.advice.is_cautious);
        let in_place = baselines
            .flat_map(|baseline| successors::by_baseline(old, &baseline, &screen))
            .find(|new| is_allowed(new));
        match (in_place, near) {
            (Some(new), near) if near.as_ref() != Some(&new) => Ok((new, Ground::SamePlace)),
            (_, Some(new)) => Ok((new, Ground::Known)),
            _ => self
                .guess(old)
                .filter(|new| is_only_wording && is_allowed(new))
                .map(|new| (new, Ground::Guess))
                .ok_or(UNKNOWN),
        }
    }

    /// Of what the recorder would expect here, the text that is most like the old one.
    fn guess(&self, old: &str) -> Option<String> {
        let has_failed = self
            .live
            .exit_status()
            .is_some_and(|status| status.code() != 0);
        let Action::Expect(Matcher::Content(Search {
            pattern: Pattern::Text(_),
            ..
        })) = self.action()
        else {
            return None;
        };
        if self.advice.is_cautious || has_failed {
            return None;
        }
        let latest = self.steps[..self.index]
            .iter()
            .rfind(|step| step.action.is_change());
        let (input, present) = (
            latest.and_then(|step| Input::of(&step.action)),
            Present::now(false),
        );
        let change = Change {
            before: Some(&self.frames[0]),
            input: input.as_ref(),
            ..Change::to(self.live.frame(), self.live.masks(), &present)
        };
        let texts = change
            .anchors()
            .into_iter()
            .flatten()
            .filter_map(|matcher| match matcher {
                Matcher::Content(Search {
                    pattern: Pattern::Text(text),
                    count: None,
                    ..
                }) => Some(text),
                _ => None,
            });
        // Below a third, likeness is chance, and the recorder's own order counts.
        texts.min_by_key(|text| {
            std::cmp::Reverse((strsim::normalized_levenshtein(old, text) * 3.0) as u8)
        })
    }

    /// `search` has its new text already.
    fn new_style(&self, search: &Search) -> Option<(StyleMatcher, Ground)> {
        let found = self.frames.windows(2).find_map(|pair| {
            successors::style_of(search, self.must_be_new.then_some(&pair[0]), &pair[1])
        })?;
        let styles = Some([search.style.clone(), found.clone()]);
        let is_known = self
            .live
            .all_rewordings(self.advice)
            .any(|known| known.styles == styles);
        (is_known || !self.advice.is_cautious).then_some((
            found,
            if is_known {
                Ground::Known
            } else {
                Ground::SamePlace
            },
        ))
    }

    fn search(&self) -> Result<Vec<Rewording>, &'static str> {
        let (action, mut found) = (self.action(), Vec::new());
        let count = action.wordings().len();
        for at in 0..count {
            // A box with a new title is needed to look inside it.
            let (old, shown) = amended(action, &found).wordings().swap_remove(at);
            if !self.is_seen(&shown) {
                let (new, ground) = self.new_text(&old, &shown, count == 1)?;
                found.push(Rewording::of_text(self.index, &old, new, ground));
            }
        }
        for (written, search) in action
            .searches()
            .iter()
            .zip(amended(action, &found).searches())
        {
            if search.style != StyleMatcher::default()
                && !self.is_seen(&Matcher::Content(Search {
                    count: None,
                    ..search.clone()
                }))
            {
                let (new, ground) = self.new_style(&search).ok_or(UNKNOWN)?;
                found.push(Rewording::of_style(self.index, written, new, ground));
            }
        }
        let holds_now = amended(action, &found)
            .matcher()
            .is_none_or(|matcher| self.is_seen(matcher));
        if found.is_empty() || !holds_now {
            Err(UNKNOWN)
        } else {
            Ok(found)
        }
    }

    /// The error says what to do.
    pub fn rewordings(&self) -> Result<Vec<Rewording>, String> {
        let has_answered = self.frames[1..]
            .iter()
            .any(|frame| frame.rows != self.frames[0].rows);
        self.search().map_err(|hint| {
            if self.must_be_new && !has_answered {
                NO_ANSWER
            } else {
                hint
            }
            .into()
        })
    }
}
