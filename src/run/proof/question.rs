//! The one question that is asked of every assertion that has passed: could it have passed if the target had done
//! nothing about the latest input or change from outside?

use crate::run::terminal::Display;
use crate::screen::{Masks, covering, holds};
use crate::spec::{Matcher, Snapshot, Weakness};
use crate::terminal::Frame;

/// What an assertion says of the screen.
#[derive(Clone, Copy)]
pub enum Claim<'a> {
    Holds(&'a Matcher),
    DoesNotHold(&'a Matcher),
    LooksAsNow(&'a Snapshot),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// No: the target has drawn or written something.
    Appeared,
    /// No, but a target that simply ends could have done as much.
    Went,
    /// Yes, and the step says that nothing should change.
    Stayed,
    Weak(Weakness),
}

impl Answer {
    /// Of several matchers that hold together, the one with the least doubt speaks for all.
    fn doubt(&self) -> u8 {
        match self {
            Self::Appeared => 0,
            Self::Went => 1,
            Self::Weak(weakness) if *weakness != Weakness::AlreadyTrue => 2,
            Self::Stayed => 3,
            Self::Weak(_) => 4,
        }
    }
}

impl Claim<'_> {
    fn is_true_of(self, frame: &Frame, now: &Frame, masks: &Masks) -> bool {
        match self {
            Self::Holds(matcher) => holds(matcher, frame),
            Self::DoesNotHold(matcher) => !holds(matcher, frame),
            Self::LooksAsNow(snapshot) => {
                masks.snapshot_of(frame, snapshot) == masks.snapshot_of(now, snapshot)
            }
        }
    }

    /// Such a claim is watched for a whole settle window, so one that held before says what `still` says.
    fn is_of_absence(self) -> bool {
        match self {
            Self::Holds(matcher) => matcher.is_absence(),
            Self::DoesNotHold(_) => true,
            Self::LooksAsNow(_) => false,
        }
    }

    fn is_met_by_cover(self, before: &Frame, now: &Frame) -> bool {
        match self {
            Self::Holds(matcher) | Self::DoesNotHold(matcher) => {
                self.is_of_absence() && covering::is_covered(matcher, before, now)
            }
            Self::LooksAsNow(_) => false,
        }
    }

    /// An echo changes neither the title nor the clipboard.
    fn is_about_cells(self) -> bool {
        !matches!(
            self,
            Self::Holds(Matcher::Title(_) | Matcher::Clipboard(_) | Matcher::Notification(_))
                | Self::DoesNotHold(
                    Matcher::Title(_) | Matcher::Clipboard(_) | Matcher::Notification(_)
                )
        )
    }

    pub fn ask(self, display: &Display, masks: &Masks) -> Answer {
        if let Self::Holds(Matcher::All(parts)) = self {
            let answers = parts
                .iter()
                .map(|part| Claim::Holds(part).ask(display, masks));
            return answers.min_by_key(Answer::doubt).unwrap_or(Answer::Stayed);
        }
        if let Self::Holds(matcher) = self
            && display
                .last_change()
                .is_met_by_input_line(matcher, display.frame())
        {
            return Answer::Weak(Weakness::OnlyInputLine);
        }
        if let Self::Holds(matcher) = self
            && matcher.looks_since_input()
        {
            return ask_since_input(matcher, display);
        }
        let (since, now) = (display.last_change(), display.frame());
        let is_true_of = |frame: &Frame| self.is_true_of(frame, now, masks);
        if is_true_of(since.idle_frame()) {
            let is_of_resize = since.resized_frame.is_some() && !is_true_of(&since.frame);
            return match (self.is_of_absence(), is_of_resize) {
                (false, false) => Answer::Weak(Weakness::AlreadyTrue),
                (false, true) => Answer::Weak(Weakness::MadeByResize),
                (true, true) => Answer::Weak(Weakness::CutOffByResize),
                (true, false) => Answer::Stayed,
            };
        }
        if self.is_about_cells()
            && since
                .echo_frames()
                .is_some_and(|(_, echoed)| is_true_of(&echoed))
        {
            return Answer::Weak(Weakness::OnlyEcho);
        }
        if self.is_met_by_cover(since.idle_frame(), now) {
            return Answer::Weak(Weakness::Covered);
        }
        // An ending target puts the cursor back, and the main screen.
        let is_as_after_an_end = matches!(self, Self::Holds(Matcher::Cursor(_)))
            || since.hidden_frame.as_deref().is_some_and(is_true_of);
        if self.is_of_absence() || is_as_after_an_end {
            Answer::Went
        } else {
            Answer::Appeared
        }
    }
}

fn ask_since_input(matcher: &Matcher, display: &Display) -> Answer {
    if matcher.is_absence() {
        Answer::Stayed
    } else if display.meets_with(matcher, true) {
        Answer::Appeared
    } else if display.meets_with(matcher, false) {
        Answer::Weak(Weakness::OnlyEcho)
    } else {
        Answer::Weak(Weakness::OnlyOldText)
    }
}
