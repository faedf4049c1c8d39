//! What is known of the subject of each `expect_not` that is still to come.

use std::rc::Rc;

use crate::screen::covering;
use crate::screen::covering::{InPlaceOfBox, in_place_of_box};
use crate::screen::{self, BoxError, holds};
use crate::spec::{Action, Area, Matcher, Step};
use crate::terminal::Frame;

struct Absence {
    index: usize,
    terminal: String,
    matcher: Matcher,
    /// An `expect` of its subject has passed.
    is_due: bool,
    /// The latest screen since then on which it held.
    last_seen_on: Option<Rc<Frame>>,
    /// Its box came after the target had drawn other things, as a dialog does.
    has_box_opened: bool,
    was_there_at_last_check: bool,
}

impl Absence {
    fn is_covered_on(&self, now: &Frame) -> bool {
        self.last_seen_on
            .as_ref()
            .is_some_and(|before| covering::is_covered(&self.matcher, before, now))
    }
}

pub struct Absences(Vec<Absence>);

impl Absences {
    pub fn new(steps: &[Step]) -> Self {
        let absence = |(index, step): (usize, &Step)| match &step.action {
            Action::ExpectNot(matcher) => Some(Absence {
                index,
                terminal: step.terminal()?.into(),
                matcher: matcher.clone(),
                is_due: false,
                last_seen_on: None,
                has_box_opened: false,
                was_there_at_last_check: true,
            }),
            _ => None,
        };
        Self(steps.iter().enumerate().filter_map(absence).collect())
    }

    fn of_step(&self, index: usize) -> Option<&Absence> {
        self.0.iter().find(|absence| absence.index == index)
    }

    pub fn note_expected(&mut self, terminal: &str, expected: &Matcher) {
        for absence in &mut self.0 {
            absence.is_due |=
                absence.terminal == terminal && expected.has_same_subject(&absence.matcher);
        }
    }

    /// `index` is that of the step that is being taken.
    pub fn look(&mut self, index: usize, terminal: &str, frame: &Rc<Frame>) {
        self.0.retain(|absence| absence.index >= index);
        for absence in self
            .0
            .iter_mut()
            .filter(|absence| absence.terminal == terminal)
        {
            if absence.is_due && holds(&absence.matcher, frame) {
                absence.last_seen_on = Some(frame.clone());
            } else if !absence.is_due && !frame.is_blank() {
                absence.has_box_opened |=
                    screen::missing_box(&absence.matcher, frame) == Some(BoxError::Missing);
            }
        }
    }

    /// Call after an assertion, with the screen that it has left.
    pub fn note_check(&mut self, terminal: &str, frame: &Frame) {
        for absence in self
            .0
            .iter_mut()
            .filter(|absence| absence.terminal == terminal)
        {
            let is_hidden = absence.is_covered_on(frame)
                || screen::missing_box(&absence.matcher, frame).is_some();
            absence.was_there_at_last_check = is_hidden || holds(&absence.matcher, frame);
        }
    }

    pub fn was_already_gone(&self, index: usize) -> bool {
        self.of_step(index)
            .is_some_and(|absence| !absence.was_there_at_last_check)
    }

    /// Whether a pop-up lies where its subject was last seen.
    pub fn is_covered(&self, index: usize, now: &Frame) -> bool {
        self.of_step(index)
            .is_some_and(|absence| absence.is_covered_on(now))
    }

    pub fn was_never_there(&self, index: usize) -> bool {
        self.of_step(index)
            .is_some_and(|absence| absence.last_seen_on.is_none())
    }

    /// Whether the step's box has closed, and has so taken its text along. Otherwise it may only be covered.
    pub fn has_box_closed(&self, index: usize, now: &Frame) -> bool {
        let Some(Absence {
            matcher,
            last_seen_on: Some(before),
            has_box_opened,
            ..
        }) = self.of_step(index)
        else {
            return false;
        };
        let in_place = in_place_of_box(matcher.area().unwrap_or(&Area::SCREEN), before, now);
        screen::missing_box(matcher, now) == Some(BoxError::Missing)
            && (in_place == InPlaceOfBox::Nothing
                || (in_place == InPlaceOfBox::OtherText && *has_box_opened))
    }
}
