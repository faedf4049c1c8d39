//! Which screen belongs to each step. [`Marks`] notes that in the trace, and for `--show`.

use std::fmt::Display;
use std::rc::Rc;

use super::trace::Trace;
use crate::terminal::Frame;

#[derive(Default)]
pub struct Marks {
    pub trace: Option<Trace>,
    frames: Option<Vec<Rc<Frame>>>,
    /// The label of an input whose effect may still be on its way.
    pending: Option<String>,
}

impl Marks {
    pub fn new(trace: Option<Trace>, keeps_frames: bool) -> Self {
        Self { trace, frames: keeps_frames.then(Vec::new), pending: None }
    }

    /// The step's screen will be the one at the next [`Self::settle`].
    pub fn open(&mut self, label: impl Display, frame: &Rc<Frame>) {
        self.settle(frame);
        if self.trace.is_some() || self.frames.is_some() {
            self.pending = Some(label.to_string());
        }
    }

    pub fn settle(&mut self, frame: &Rc<Frame>) {
        let Some(label) = self.pending.take() else { return };
        self.trace.iter_mut().for_each(|trace| trace.mark(&label, frame));
        self.frames.iter_mut().for_each(|frames| frames.push(frame.clone()));
    }

    pub fn finish(&mut self, frame: &Rc<Frame>) -> (Option<Trace>, Vec<Rc<Frame>>) {
        self.settle(frame);
        (self.trace.take(), self.frames.take().unwrap_or_default())
    }
}
