//! What watches a live program from outside. An [`Observer`] is told each [`Event`], and keeps only what it will show.

mod film;
mod step_screens;
pub mod trace;

use std::cell::RefCell;
use std::rc::Rc;

use crate::screen::Masks;
use crate::spec::Step;
use crate::terminal::{Frame, Size};
pub use film::{Camera, Still};
pub use step_screens::StepScreens;
pub use trace::Trace;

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
    },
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
}

impl Observers {
    pub fn new(all: Vec<SharedObserver>, secrets: Masks) -> Self {
        Self {
            all,
            secrets,
            awaited: None,
        }
    }

    pub fn tell(&self, event: Event) {
        for observer in &self.all {
            observer.borrow_mut().observe(event, &self.secrets);
        }
    }

    /// The step's screen will be the one at the next [`Self::fix_step_screen`].
    pub fn await_step_screen(&mut self, number: usize, step: &Step, frame: &Rc<Frame>) {
        self.fix_step_screen(frame);
        if !self.all.is_empty() {
            self.awaited = Some((number, format!("{number}. {step}")));
        }
    }

    pub fn fix_step_screen(&mut self, frame: &Rc<Frame>) {
        if let Some((number, label)) = self.awaited.take() {
            self.tell(Event::StepScreen {
                number,
                label: &label,
                frame,
            });
        }
    }
}
