//! What the target has drawn. A [`Display`] joins the terminal, its latest frame and the trace, and knows when they
//! changed.

use std::collections::VecDeque;
use std::rc::Rc;

use super::clock::Moment;
use super::trace::Trace;
use super::waits::OpenUpdate;
use crate::terminal::{Frame, Size, Terminal};

/// How much of the latest output is kept, for hints.
const RECENT_OUTPUT_BYTES: usize = 64 << 10;

/// How things stood when the latest input or resize began.
#[derive(Clone)]
pub struct LastInput {
    pub at: Moment,
    pub frame: Rc<Frame>,
    /// What a resize made of `frame`, before the target could draw.
    pub resized_frame: Option<Rc<Frame>>,
    pub output_bytes: u64,
    /// The input, if it submitted a line that the terminal echoes by itself.
    pub echoed: Option<Vec<u8>>,
}

impl LastInput {
    fn new(at: Moment, frame: &Rc<Frame>, output_bytes: u64) -> Self {
        Self { at, frame: frame.clone(), resized_frame: None, output_bytes, echoed: None }
    }
}

pub struct Display {
    last_input: LastInput,
    recent_output: VecDeque<u8>,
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
            last_input: LastInput::new(Moment::START, &frame, 0),
            recent_output: VecDeque::new(),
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
        self.last_input = LastInput::new(now, &self.frame, self.output_bytes);
        self.changed_at = now;
        self.active_at = now;
    }

    pub fn note_submitted(&mut self, echoed: Option<&[u8]>) {
        self.last_input.echoed = echoed.map(Vec::from);
    }

    /// The text among the latest output, whether or not it is still on the screen.
    pub fn recently_written(&self) -> String {
        let output = Vec::from(self.recent_output.clone());
        anstream::adapter::strip_str(&String::from_utf8_lossy(&output)).to_string()
    }

    /// Gives the terminal's answers to queries. The frame follows at the next [`Self::refresh`].
    pub fn feed(&mut self, output: &[u8], keep_going: impl Fn() -> bool) -> Vec<u8> {
        self.output_bytes += output.len() as u64;
        self.recent_output.extend(output);
        self.recent_output.drain(..self.recent_output.len().saturating_sub(RECENT_OUTPUT_BYTES));
        self.terminal.feed_while(output, keep_going);
        self.is_frame_stale = true;
        if let Some(trace) = &mut self.trace {
            trace.output(output);
        }
        self.terminal.take_replies()
    }

    pub fn resize(&mut self, size: Size) {
        self.terminal.resize(size);
        self.frame = self.terminal.frame();
        if let Some(trace) = &mut self.trace {
            trace.resize(size);
        }
        self.last_input.resized_frame = Some(self.frame.clone());
    }

    /// When a synchronized update that is open now will be shown unfinished.
    pub fn update_shown_at(&self) -> Option<Moment> {
        self.open_update.shown_at()
    }

    pub fn show_open_update(&mut self) {
        if self.terminal.open_update().is_none() {
            return;
        }
        self.terminal.abandon_update();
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
