//! A Windows pseudoconsole.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use portable_pty::MasterPty;

use super::pipes::in_background;
use super::{LineDiscipline, Outflow, Transfer, Watch, owner};
use crate::terminal::Size;

/// Never reported, as a console's line mode cannot be seen from outside.
pub const MAX_LINE_BYTES: usize = 8_191;
pub const LONG_LINE_FATE: &str = "kept only 8,191 bytes of a typed line";
/// A closed pseudoconsole should end its output, but is not trusted to.
const SILENCE_AFTER_CLOSING: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 4_096;
const CHUNKS_IN_FLIGHT: usize = 16;

/// A console's reader only blocks, so a thread turns what it gives into events.
struct ConsoleOutput(Receiver<Vec<u8>>);

impl ConsoleOutput {
    fn new(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, receiver) = sync_channel(CHUNKS_IN_FLIGHT);
        in_background(move || {
            let mut buffer = [0; CHUNK_BYTES];
            // Reading goes on after the receiver has gone, since closing a console waits for its output.
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
                owner::wake();
            }
        })?;
        Ok(Self(receiver))
    }

    /// `buffer` holds at least one chunk.
    fn read(&mut self, buffer: &mut [u8]) -> Transfer {
        match self.0.try_recv() {
            Ok(chunk) => {
                // More may be queued, with no wake to come.
                owner::wake();
                buffer[..chunk.len()].copy_from_slice(&chunk);
                Transfer::Bytes(chunk.len())
            }
            Err(TryRecvError::Empty) => Transfer::NotNow,
            Err(TryRecvError::Disconnected) => Transfer::Closed,
        }
    }
}

pub struct Pty {
    output: ConsoleOutput,
    input: Outflow,
    /// `None` once it is being closed.
    console: Option<Box<dyn MasterPty + Send>>,
    heard_at: Instant,
    is_drained: bool,
}

impl Pty {
    pub(super) fn new(console: Box<dyn MasterPty + Send>) -> io::Result<Self> {
        Ok(Self {
            output: ConsoleOutput::new(console.try_clone_reader().map_err(io::Error::other)?)?,
            input: Outflow::from_writer(console.take_writer().map_err(io::Error::other)?)?,
            console: Some(console),
            heard_at: Instant::now(),
            is_drained: false,
        })
    }

    pub fn watch_output(&self) -> Option<Watch<'_>> {
        None
    }

    pub fn watch_room(&self) -> Option<Watch<'_>> {
        None
    }

    /// 0 when there is nothing to read just now.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let transfer = self.output.read(buffer);
        if let Transfer::Bytes(count) = transfer {
            self.heard_at = Instant::now();
            return count;
        }
        let is_finished =
            transfer == Transfer::Closed || self.heard_at.elapsed() >= SILENCE_AFTER_CLOSING;
        self.is_drained |= self.console.is_none() && is_finished;
        0
    }

    /// How many bytes the terminal took.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        if let Transfer::Bytes(count) = self.input.write(bytes) {
            count
        } else {
            0
        }
    }

    /// A console cannot hold output back, so there is nothing to wait for.
    pub fn pause_output(&mut self) {
        self.is_drained = true;
    }

    pub fn resume_output(&mut self) {}

    /// Closing flushes the last frame and ends the output. It blocks until that has been read.
    pub fn end_output(&mut self) {
        if let Some(console) = self.console.take() {
            self.heard_at = Instant::now();
            self.is_drained = false;
            let _ = in_background(move || drop(console));
        }
    }

    /// Its programs are told that their console has closed.
    pub fn hang_up(&mut self) -> io::Result<()> {
        self.end_output();
        Ok(())
    }

    /// A console shows none of its settings.
    pub fn other_changes(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn take_unread_input(&mut self) -> Vec<u8> {
        Vec::new()
    }

    pub fn put_settings_back(&mut self) {}

    pub fn knock(&self) {}

    pub fn is_drained(&self) -> bool {
        self.is_drained
    }

    pub fn resize(&mut self, size: Size) -> io::Result<()> {
        self.console.iter().try_for_each(|console| {
            console
                .resize(super::pty_size(size, false))
                .map_err(io::Error::other)
        })
    }

    pub fn line_discipline(&self) -> Option<LineDiscipline> {
        None
    }

    pub fn deliver_input(&self) {}

    pub fn has_unread_input(&self) -> Option<bool> {
        None
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        self.end_output();
    }
}
