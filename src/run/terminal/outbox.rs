//! Bytes on their way to the target. An [`Outbox`] holds what the terminal has not taken yet.

use std::collections::VecDeque;

use crate::process::{LONG_LINE_FATE, LineDiscipline, MAX_LINE_BYTES, Pty};

const REMEMBERED_REPLY_BYTES: usize = 32;
/// Answers beyond this are dropped: the target is asking without listening.
const MAX_UNREAD_REPLY_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Outbox {
    waiting: VecDeque<u8>,
    line_bytes: usize,
    has_overflowed_a_line: bool,
    /// The end of it.
    last_reply: Vec<u8>,
}

impl Outbox {
    pub fn waiting_bytes(&self) -> usize {
        self.waiting.len()
    }

    pub fn add_input(&mut self, input: &[u8], pty: &Pty) {
        for byte in input {
            self.line_bytes = if matches!(byte, b'\r' | b'\n') {
                0
            } else {
                self.line_bytes + 1
            };
            if self.line_bytes == MAX_LINE_BYTES + 1 {
                self.has_overflowed_a_line |= pty
                    .line_discipline()
                    .is_some_and(|modes| modes.contains(LineDiscipline::LINE_MODE));
            }
        }
        self.waiting.extend(input);
    }

    pub fn add_replies(&mut self, replies: Vec<u8>) {
        if !replies.is_empty() && self.waiting.len() < MAX_UNREAD_REPLY_BYTES {
            self.last_reply =
                replies[replies.len().saturating_sub(REMEMBERED_REPLY_BYTES)..].to_vec();
            self.waiting.extend(replies);
        }
    }

    /// Takes what is unread, as the next program would.
    pub fn take_unread_reply(&mut self, pty: &mut Pty) -> bool {
        if self.last_reply.is_empty() {
            return false;
        }
        let mut unread = pty.take_unread_input();
        unread.extend(self.waiting.drain(..));
        memchr::memmem::find(&unread, &self.last_reply).is_some()
    }

    pub fn write_to(&mut self, pty: &mut Pty) {
        if !self.waiting.is_empty() {
            let written = pty.write(self.waiting.make_contiguous());
            self.waiting.drain(..written);
        }
    }

    /// Says so if typed text was lost in the terminal's line buffer.
    pub fn lost_input(&self) -> Option<String> {
        self.has_overflowed_a_line
            .then(|| format!("in line mode the kernel {LONG_LINE_FATE}"))
    }
}
