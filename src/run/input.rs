//! Sending input at the pace of its reader.

use std::time::{Duration, Instant};

use super::{Fault, Session};
use crate::process::MAX_LINE_BYTES;
use crate::results::Category;
use crate::terminal::Size;
use crate::text::thousands;

const PATIENCE: Duration = Duration::from_millis(250);
const PATIENCE_WHEN_BUSY: Duration = Duration::from_millis(10);
/// Stands in for "blocked" where the system cannot tell.
const QUIET: Duration = Duration::from_millis(10);
const AFTER_ESCAPE: Duration = Duration::from_millis(50);
/// Nothing signals that a target has gone to sleep, so it is looked at again: soon at first, then less often.
const FIRST_LOOK: Duration = Duration::from_micros(20);
const LAST_LOOK: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    None,
    Unread,
    ReadAt(Instant),
}

#[derive(Default)]
pub struct Pacing {
    escape: Escape,
    stayed_busy: bool,
    line_bytes: usize,
    overflowed_line: bool,
}

impl Session {
    pub(super) fn note_escape_read(&mut self) {
        if self.pacing.escape == Escape::Unread
            && self.outgoing.is_empty()
            && self.target.has_unread_input() != Some(true)
        {
            self.pacing.escape = Escape::ReadAt(Instant::now());
        }
    }

    /// Keeps reading output until `ready`, the target's end or `until`. True if it was ready.
    fn look_until(&mut self, until: Instant, ready: impl Fn(&Self) -> bool) -> Result<bool, Fault> {
        let mut pause = FIRST_LOOK;
        while self.target.exit_code().is_none() {
            let is_ready = ready(self);
            let now = Instant::now();
            // Also when it is ready: what it wrote last may have changed how input is encoded.
            self.pump(if is_ready { now } else { until.min(now + pause) })?;
            if (is_ready && self.outgoing.is_empty()) || self.now >= until {
                return Ok(is_ready);
            }
            pause = LAST_LOOK.min(pause * 2);
        }
        Ok(false)
    }

    fn is_listening(&self) -> bool {
        self.target.has_unread_input() != Some(true)
            && self.target.is_busy().map_or_else(|| self.active_at.elapsed() >= QUIET, |busy| !busy)
    }

    /// Waits, as a person does, until the target has read earlier input and has stopped to listen.
    pub fn pace(&mut self, deadline: Instant) -> Result<(), Fault> {
        if self.pacing.escape == Escape::Unread {
            self.look_until(deadline, |session| session.pacing.escape != Escape::Unread)?;
        }
        if let Escape::ReadAt(read_at) = std::mem::take(&mut self.pacing.escape) {
            self.wait_until(read_at + AFTER_ESCAPE, |_| false)?;
        }
        let patience = if self.pacing.stayed_busy { PATIENCE_WHEN_BUSY } else { PATIENCE };
        self.pacing.stayed_busy = !self.look_until(deadline.min(Instant::now() + patience), Self::is_listening)?;
        self.require_alive(deadline)
    }

    fn require_alive(&mut self, deadline: Instant) -> Result<(), Fault> {
        let Some(code) = self.target.exit_code() else { return Ok(()) };
        self.wait_until(deadline, |_| false)?;
        Err(Fault::new(Category::UnexpectedExit, format!("the target exited with code {code} and cannot take input")))
    }

    pub fn send(&mut self, bytes: &[u8], deadline: Instant) -> Result<(), Fault> {
        self.count_line(bytes);
        self.outgoing.extend(bytes);
        self.write_outgoing();
        self.wait_until(deadline, |session| session.outgoing.is_empty())?;
        if !self.outgoing.is_empty() {
            self.require_alive(deadline)?;
            let unread = thousands(self.outgoing.len());
            let message = format!("the target stopped reading its input, with {unread} bytes still to send");
            return Err(Fault::new(Category::AssertionTimeout, message));
        }
        if bytes.ends_with(b"\x1b") {
            self.pacing.escape = Escape::Unread;
        }
        self.note_input();
        Ok(())
    }

    pub fn signal(&mut self, name: &str) -> Result<(), Fault> {
        let sent = self.target.signal(name);
        self.note_input();
        sent.map_err(|error| Fault::new(Category::InternalError, format!("cannot send the signal: {error}")))
    }

    pub fn resize(&mut self, size: Size) -> Result<(), Fault> {
        let resized = self.target.resize(size);
        resized.map_err(|error| Fault::new(Category::InternalError, format!("cannot resize the terminal: {error}")))?;
        self.terminal.resize(size);
        self.trace.iter_mut().for_each(|trace| trace.resize(size));
        self.refresh();
        self.note_input();
        Ok(())
    }

    fn note_input(&mut self) {
        self.active_at = Instant::now();
        self.changed_at = self.active_at;
    }

    fn count_line(&mut self, bytes: &[u8]) {
        for (index, piece) in bytes.split(|byte| matches!(byte, b'\r' | b'\n')).enumerate() {
            self.pacing.line_bytes = piece.len() + if index == 0 { self.pacing.line_bytes } else { 0 };
            self.pacing.overflowed_line |= self.pacing.line_bytes > MAX_LINE_BYTES
                && self.target.line_discipline().is_some_and(|discipline| discipline.line_mode);
        }
    }

    /// Says so if typed text was lost in the terminal's line buffer.
    pub fn lost_input(&self) -> Option<String> {
        let limit = thousands(MAX_LINE_BYTES);
        self.pacing.overflowed_line.then(|| format!("in line mode the kernel kept only {limit} bytes of a typed line"))
    }
}
