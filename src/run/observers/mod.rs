//! What watches a live program from outside. An [`Observer`] is told each [`Event`], and keeps only what it will show.

mod film;
mod step_screens;
pub mod trace;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::screen::Masks;
use crate::spec::Step;
use crate::terminal::{Frame, Size};
pub use film::{Camera, Still, picture_of};
pub use step_screens::StepScreens;
pub use trace::Trace;

/// A row of the screen, and some of its columns. Both count from 0.
pub use crate::screen::differences::Cells;

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Output(&'a [u8]),
    /// A new launch gets a blank terminal.
    Cleared,
    Resized(Size),
    /// The steps turn to another terminal, which shows this. Only the terminal of the latest step is told of.
    Chosen(&'a Rc<Frame>),
    Drawn(&'a Rc<Frame>),
    StepBegins(&'a Step),
    /// The screen that stands for a step. `label` is its number and its words.
    StepScreen {
        number: usize,
        label: &'a str,
        frame: &'a Rc<Frame>,
        /// It was drawn only after a later step had sent its input.
        is_late: bool,
    },
    /// The snapshot of this step differs from its baseline there.
    Differs(usize, &'a [Cells]),
    /// The last screen. It is not told if nothing was launched.
    Ended(&'a Rc<Frame>),
}

pub trait Observer {
    /// `secrets` hides what must not be kept.
    fn observe(&mut self, event: Event, secrets: &Masks);
}

/// Its maker keeps a second handle, to take the result when the program has finished.
pub type SharedObserver = Rc<RefCell<dyn Observer>>;

pub fn shared<T: Observer>(observer: T) -> Rc<RefCell<T>> {
    Rc::new(RefCell::new(observer))
}

#[derive(Default)]
pub(super) struct Observers {
    all: Vec<SharedObserver>,
    secrets: Masks,
    /// The number and label of a step whose effect may still be on its way.
    awaited: Option<(usize, String)>,
    /// Steps before that one whose effect had not been drawn when the next input was sent, oldest first.
    overtaken: VecDeque<(usize, String)>,
    /// Since the latest input, apart from what an overtaken step has been given.
    has_drawn: bool,
}

impl Observers {
    pub fn new(all: Vec<SharedObserver>, secrets: Masks) -> Self {
        Self {
            all,
            secrets,
            ..Self::default()
        }
    }

    pub fn tell(&self, event: Event) {
        for observer in &self.all {
            observer.borrow_mut().observe(event, &self.secrets);
        }
    }

    /// The step's screen will be the one at the next [`Self::fix_step_screen`].
    pub fn await_step_screen(&mut self, number: usize, step: &Step, frame: &Rc<Frame>) {
        if self.awaited.is_some() {
            self.fix_step_screen(frame);
        }
        if !self.all.is_empty() {
            self.awaited = Some((number, format!("{number}. {step}")));
        }
    }

    pub fn fix_step_screen(&mut self, frame: &Rc<Frame>) {
        for (number, label) in std::mem::take(&mut self.overtaken) {
            self.tell(Event::StepScreen {
                number,
                label: &label,
                frame,
                is_late: true,
            });
        }
        if let Some((number, label)) = self.awaited.take() {
            self.tell(Event::StepScreen {
                number,
                label: &label,
                frame,
                is_late: false,
            });
        }
    }

    /// Call when a step sends its first input. `may_be_behind` if the one before was sent a moment ago, and
    /// `is_behind` if the screen lacks the end of its text.
    pub fn overtake(&mut self, frame: &Rc<Frame>, may_be_behind: bool, is_behind: bool) {
        if may_be_behind && (is_behind || !self.has_drawn) {
            self.overtaken.extend(self.awaited.take());
        } else {
            self.fix_step_screen(frame);
        }
        self.has_drawn = false;
    }

    pub fn note_drawing(&mut self, frame: &Rc<Frame>, is_another: bool) {
        self.tell(Event::Drawn(frame));
        if is_another && !frame.is_blank() {
            match self.overtaken.pop_front() {
                Some((number, label)) => self.tell(Event::StepScreen {
                    number,
                    label: &label,
                    frame,
                    is_late: true,
                }),
                None => self.has_drawn = true,
            }
        }
    }

    pub fn are_any(&self) -> bool {
        !self.all.is_empty()
    }
}

/// For each step's screen, whether it may be that of a later step. `screens` come with whether they were late.
///
/// Late drawings are dealt out in order. If two steps are left with one screen, there was one too few, and any of the
/// steps that were waiting for one may be the one that had no effect.
pub fn doubtful<T: PartialEq>(screens: &[(T, bool)]) -> Vec<bool> {
    let mut doubts = vec![false; screens.len()];
    for index in (0..screens.len().saturating_sub(1)).rev() {
        let (own, next) = (&screens[index], &screens[index + 1]);
        doubts[index] = own.1 && (own.0 == next.0 || doubts[index + 1]);
    }
    doubts
}

pub const DOUBT: &str = "its effect cannot be told from that of the next step";
