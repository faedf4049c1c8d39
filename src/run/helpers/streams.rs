//! The pipes of a process. [`Streams`] feeds its input and passes its output on, and never waits.

use std::io::{self, PipeWriter, Read};

use crate::process::{Inflow, Outflow, Redirects, Transfer, Watch};

const CHUNK_BYTES: usize = 16 << 10;
/// More than a pipe holds, so that one turn reads all that was written before it.
const BYTES_PER_TURN: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

struct Feed {
    pipe: Outflow,
    source: Box<dyn Read>,
    unwritten: Vec<u8>,
}

impl Feed {
    /// False once there is nothing more to do.
    fn write_some(&mut self) -> bool {
        for _ in 0..BYTES_PER_TURN / CHUNK_BYTES {
            if self.unwritten.is_empty() {
                let read = self
                    .source
                    .by_ref()
                    .take(CHUNK_BYTES as u64)
                    .read_to_end(&mut self.unwritten);
                if !matches!(read, Ok(1..)) {
                    return false;
                }
            }
            match self.pipe.write(&self.unwritten) {
                Transfer::Bytes(count) => _ = self.unwritten.drain(..count),
                Transfer::NotNow => break,
                Transfer::Closed => return false,
            }
        }
        true
    }
}

#[derive(Default)]
pub struct Streams {
    feed: Option<Feed>,
    outputs: Vec<(Stream, Inflow)>,
    /// The other ends, until the process has started.
    redirects: Redirects,
    bytes_read: u64,
}

impl Streams {
    pub fn feed_from(&mut self, source: impl Read + 'static) -> io::Result<()> {
        let (pipe, childs_end) = Outflow::open()?;
        self.feed = Some(Feed {
            pipe,
            source: Box::new(source),
            unwritten: Vec::new(),
        });
        self.redirects.stdin = Some(childs_end);
        Ok(())
    }

    pub fn capture(&mut self, stream: Stream) -> io::Result<()> {
        let (pipe, childs_end) = Inflow::open()?;
        self.outputs.push((stream, pipe));
        match stream {
            Stream::Stdout => self.redirects.stdout = Some(childs_end),
            Stream::Stderr => self.redirects.stderr = Some(childs_end),
        }
        Ok(())
    }

    /// One pipe for both keeps their order.
    pub fn join_stderr_to_stdout(&mut self) -> io::Result<()> {
        self.redirects.stderr = self
            .redirects
            .stdout
            .as_ref()
            .map(PipeWriter::try_clone)
            .transpose()?;
        Ok(())
    }

    pub fn take_redirects(&mut self) -> Redirects {
        std::mem::take(&mut self.redirects)
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch<'_>> {
        self.outputs
            .iter()
            .map(|(_, pipe)| pipe.watch())
            .chain(self.feed.as_ref().map(|feed| feed.pipe.watch()))
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// No process is left that could write to them.
    pub fn are_closed(&self) -> bool {
        self.outputs.is_empty()
    }

    pub fn close(&mut self) {
        self.feed = None;
        self.outputs.clear();
    }

    pub fn exchange(&mut self, mut receive: impl FnMut(Stream, &[u8])) {
        self.feed.take_if(|feed| !feed.write_some());
        self.outputs.retain_mut(|(stream, pipe)| {
            let mut buffer = [0; CHUNK_BYTES];
            let end_of_turn = self.bytes_read + BYTES_PER_TURN as u64;
            while self.bytes_read < end_of_turn {
                match pipe.read(&mut buffer) {
                    Transfer::Bytes(count) => {
                        self.bytes_read += count as u64;
                        receive(*stream, &buffer[..count]);
                    }
                    Transfer::NotNow => break,
                    Transfer::Closed => return false,
                }
            }
            true
        });
    }
}
