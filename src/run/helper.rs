//! A [`Helper`] is a command or a service: a process beside the target, with pipes and no terminal.

use std::collections::VecDeque;
use std::io;

use super::clock::Moment;
use super::finder::Finder;
use super::streams::{Stream, Streams};
use crate::process::{Launch, ProcessId, Tree, Watch};
use crate::results::StepNumber;
use crate::snapshot::MAX_BASELINE_BYTES;
use crate::spec::{Ready, Run, Service};

const TAIL_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Command,
    Service,
}

pub struct Helper {
    pub id: ProcessId,
    pub kind: Kind,
    pub step: StepNumber,
    streams: Streams,
    /// The end of both streams together.
    tail: VecDeque<u8>,
    /// Each stream that is checked, up to one byte more than can be.
    checked: Vec<(Stream, Vec<u8>)>,
    readiness: Option<Finder>,
    heard_at: Moment,
}

impl Helper {
    pub fn command(tree: &mut Tree, launch: &Launch, run: &Run, step: StepNumber) -> io::Result<Self> {
        let mut streams = Streams::default();
        if let Some(text) = &run.stdin {
            streams.feed_from(io::Cursor::new(text.clone()))?;
        }
        let checks = [(Stream::Stdout, &run.stdout), (Stream::Stderr, &run.stderr)];
        let checked: Vec<_> =
            checks.iter().filter(|(_, check)| check.is_some()).map(|(stream, _)| (*stream, Vec::new())).collect();
        streams.capture(Stream::Stdout)?;
        if checked.is_empty() {
            streams.join_stderr_to_stdout()?
        } else {
            streams.capture(Stream::Stderr)?
        }
        Ok(Self { checked, ..Self::start(tree, launch, streams, Kind::Command, step)? })
    }

    pub fn service(tree: &mut Tree, launch: &Launch, service: &Service, step: StepNumber) -> io::Result<Self> {
        let mut streams = Streams::default();
        streams.capture(Stream::Stdout)?;
        streams.join_stderr_to_stdout()?;
        let readiness = if let Ready::Output(text) = &service.ready { Some(Finder::new(text)) } else { None };
        Ok(Self { readiness, ..Self::start(tree, launch, streams, Kind::Service, step)? })
    }

    fn start(tree: &mut Tree, launch: &Launch, mut streams: Streams, kind: Kind, step: StepNumber) -> io::Result<Self> {
        let id = tree.start_helper(launch, streams.take_redirects())?;
        Ok(Self {
            id,
            kind,
            step,
            streams,
            tail: VecDeque::new(),
            checked: Vec::new(),
            readiness: None,
            heard_at: Moment::START,
        })
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch<'_>> {
        self.streams.watches()
    }

    /// Stops reading once more than `max_output_bytes` has come.
    pub fn exchange(&mut self, now: Moment, max_output_bytes: u64) {
        self.streams.exchange(|stream, bytes| {
            self.heard_at = now;
            self.tail.extend(bytes);
            self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
            if let Some(finder) = &mut self.readiness {
                finder.feed(bytes);
            }
            if let Some((_, kept)) = self.checked.iter_mut().find(|(checked, _)| *checked == stream) {
                kept.extend(bytes.iter().take(MAX_BASELINE_BYTES as usize + 1 - kept.len()));
            }
        });
        if self.output_bytes() > max_output_bytes {
            self.streams.close();
        }
    }

    pub fn output_bytes(&self) -> u64 {
        self.streams.bytes_read()
    }

    pub fn heard_at(&self) -> Moment {
        self.heard_at
    }

    pub fn has_closed_its_output(&self) -> bool {
        self.streams.are_closed()
    }

    pub fn has_written(&self, text: &str) -> bool {
        self.readiness.as_ref().is_some_and(|finder| finder.has_found(text))
    }

    pub fn take_checked(&mut self, stream: Stream) -> Vec<u8> {
        let index = self.checked.iter().position(|(checked, _)| *checked == stream);
        index.map(|index| self.checked.remove(index).1).unwrap_or_default()
    }

    /// The end of its output as plain text. A line that the cut went through is left out, since the cut could also
    /// have gone through a secret.
    pub fn tail(&self) -> String {
        let bytes = Vec::from(self.tail.clone());
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string().replace("\r\n", "\n");
        match text.split_once('\n') {
            Some((_, rest)) if self.output_bytes() > TAIL_BYTES as u64 && !rest.is_empty() => format!("…\n{rest}"),
            _ => text,
        }
    }
}
