//! Which screen belongs to each step. [`Marks`] notes that in the trace, for `--show`, and for a demo.

use std::fmt::Display;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::RunError;
use super::trace::Trace;
use crate::results::Category;
use crate::terminal::Frame;

/// Screens that follow each other faster than this become one.
const SHORTEST_SHOT: Duration = Duration::from_millis(50);
const MAX_SHOTS: usize = 3_000;

type Shots = Vec<(Duration, Rc<Frame>)>;

#[derive(Default)]
pub struct Marks {
    film: Option<(Instant, Shots)>,
    pub is_film_paused: bool,
    pub trace: Option<Trace>,
    frames: Option<Vec<Rc<Frame>>>,
    /// The label of an input whose effect may still be on its way.
    pending: Option<String>,
}

impl Marks {
    pub fn new(trace: Option<Trace>, keeps_frames: bool) -> Self {
        Self {
            trace,
            frames: keeps_frames.then(Vec::new),
            ..Self::default()
        }
    }

    pub fn start_filming(&mut self) {
        self.film = Some((Instant::now(), Vec::new()));
    }

    pub fn note_frame(&mut self, frame: &Rc<Frame>) {
        let (Some((started, shots)), false) = (&mut self.film, self.is_film_paused) else {
            return;
        };
        let (now, has_room) = (started.elapsed(), shots.len() <= MAX_SHOTS);
        match shots.last_mut() {
            Some((_, last)) if last == frame => {}
            Some((at, last)) if now < *at + SHORTEST_SHOT => *last = frame.clone(),
            _ if has_room => shots.push((now, frame.clone())),
            _ => {}
        }
    }

    pub fn take_film(&mut self, last: &Rc<Frame>) -> Result<Shots, RunError> {
        self.is_film_paused = false;
        self.note_frame(last);
        let shots = self.film.take().map(|(_, shots)| shots).unwrap_or_default();
        if shots.len() > MAX_SHOTS {
            let message =
                format!("a demo may have {MAX_SHOTS} different screens; show less in one spec");
            return Err(RunError::new(Category::OutputLimit, message));
        }
        Ok(shots)
    }

    /// The step's screen will be the one at the next [`Self::settle`].
    pub fn open(&mut self, label: impl Display, frame: &Rc<Frame>) {
        self.settle(frame);
        if self.trace.is_some() || self.frames.is_some() {
            self.pending = Some(label.to_string());
        }
    }

    pub fn settle(&mut self, frame: &Rc<Frame>) {
        let Some(label) = self.pending.take() else {
            return;
        };
        self.trace
            .iter_mut()
            .for_each(|trace| trace.mark(&label, frame));
        self.frames
            .iter_mut()
            .for_each(|frames| frames.push(frame.clone()));
    }

    pub fn finish(&mut self, frame: &Rc<Frame>) -> (Option<Trace>, Vec<Rc<Frame>>) {
        self.settle(frame);
        (self.trace.take(), self.frames.take().unwrap_or_default())
    }
}
