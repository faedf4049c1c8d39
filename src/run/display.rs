//! What the target has drawn. A [`Display`] joins the terminal, its latest frame and the trace, and knows when they
//! changed.

use std::rc::Rc;

use super::clock::Moment;
use super::trace::Trace;
use super::waits::OpenUpdate;
use crate::terminal::{Frame, Size, Terminal};

/// How things stood when the latest input or resize began.
#[derive(Clone)]
pub struct LastInput {
    pub at: Moment,
    pub frame: Rc<Frame>,
    pub output_bytes: u64,
}

pub struct Display {
    last_input: LastInput,
    output_bytes: u64,
    terminal: Terminal,
    trace: Option<Trace>,
    frame: Rc<Frame>,
    is_frame_stale: bool,
    open_update: OpenUpdate,
    changed_at: Moment,
    active_at: Moment,
}

impl Display {
    pub fn new(mut terminal: Terminal, trace: Option<Trace>) -> Self {
        let frame = terminal.frame();
        Self {
            last_input: LastInput { at: Moment::START, frame: frame.clone(), output_bytes: 0 },
            output_bytes: 0,
            frame,
            terminal,
            trace,
            is_frame_stale: false,
            open_update: OpenUpdate::default(),
            changed_at: Moment::START,
            active_at: Moment::START,
        }
    }

    pub fn terminal(&self) -> &Terminal {
        &self.terminal
    }

    pub fn frame(&self) -> &Rc<Frame> {
        &self.frame
    }

    /// The frame that best shows what the target was doing: not the blank one behind a full-screen program.
    pub fn evidence_frame(&self) -> Rc<Frame> {
        match self.terminal.last_alternate_frame() {
            Some(alternate) if self.frame.is_blank() => alternate,
            _ => self.frame.clone(),
        }
    }

    /// The latest input, resize or change of the screen's text.
    pub fn changed_at(&self) -> Moment {
        self.changed_at
    }

    /// The latest input, resize or output.
    pub fn active_at(&self) -> Moment {
        self.active_at
    }

    pub fn output_bytes(&self) -> u64 {
        self.output_bytes
    }

    pub fn last_input(&self) -> &LastInput {
        &self.last_input
    }

    pub fn note_input(&mut self, now: Moment) {
        self.last_input = LastInput { at: now, frame: self.frame.clone(), output_bytes: self.output_bytes };
        self.changed_at = now;
        self.active_at = now;
    }

    /// Gives the terminal's answers to queries. The frame follows at the next [`Self::refresh`].
    pub fn feed(&mut self, output: &[u8]) -> Vec<u8> {
        self.output_bytes += output.len() as u64;
        self.terminal.feed(output);
        self.is_frame_stale = true;
        if let Some(trace) = &mut self.trace {
            trace.output(output);
        }
        self.terminal.take_replies()
    }

    pub fn resize(&mut self, size: Size, now: Moment) {
        self.terminal.resize(size);
        self.frame = self.terminal.frame();
        if let Some(trace) = &mut self.trace {
            trace.resize(size);
        }
        self.note_input(now);
    }

    /// When a synchronized update that is open now will be shown unfinished.
    pub fn update_shown_at(&self) -> Option<Moment> {
        self.open_update.shown_at()
    }

    pub fn show_open_update(&mut self) {
        if self.terminal.open_update().is_none() {
            return;
        }
        self.terminal.close_update();
        self.is_frame_stale = true;
        if let Some(trace) = &mut self.trace {
            trace.output(b"\x1b[?2026l");
        }
    }

    pub fn refresh(&mut self, now: Moment) {
        self.open_update.observe(now, self.terminal.open_update());
        if self.update_shown_at().is_some_and(|shown_at| now >= shown_at) {
            self.show_open_update();
            self.open_update.observe(now, None);
        }
        if !std::mem::take(&mut self.is_frame_stale) {
            return;
        }
        let frame = self.terminal.frame();
        if !frame.has_same_text(&self.frame) {
            self.changed_at = now;
        }
        self.active_at = now;
        self.frame = frame;
    }

    /// Marks the end of a step in the trace.
    pub fn mark(&mut self, label: impl std::fmt::Display) {
        if let Some(trace) = &mut self.trace {
            trace.mark(&label.to_string(), &self.frame);
        }
    }

    pub fn finish_trace(&mut self) -> Option<String> {
        Some(self.trace.take()?.finish(&self.frame))
    }
}
