//! A [`Helper`] is a command or a service: a process beside the target, with pipes and no terminal.

use std::io;

use super::clock::Moment;
use super::heard::Heard;
use super::streams::{Stream, Streams};
use crate::process::{Launch, ProcessId, Tree, Watch};
use crate::results::StepNumber;
use crate::spec::{Run, Service};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Command,
    Service,
}

pub struct Helper {
    pub id: ProcessId,
    pub kind: Kind,
    pub step: StepNumber,
    pub heard: Heard,
    streams: Streams,
    heard_at: Moment,
}

impl Helper {
    pub fn command(
        tree: &mut Tree,
        launch: &Launch,
        run: &Run,
        step: StepNumber,
    ) -> io::Result<Self> {
        let mut streams = Streams::default();
        if let Some(text) = &run.stdin {
            streams.feed_from(io::Cursor::new(text.clone()))?;
        }
        Self::start(
            tree,
            launch,
            streams,
            Heard::of_command(run),
            Kind::Command,
            step,
        )
    }

    pub fn service(
        tree: &mut Tree,
        launch: &Launch,
        service: &Service,
        step: StepNumber,
    ) -> io::Result<Self> {
        Self::start(
            tree,
            launch,
            Streams::default(),
            Heard::of_service(service),
            Kind::Service,
            step,
        )
    }

    fn start(
        tree: &mut Tree,
        launch: &Launch,
        mut streams: Streams,
        heard: Heard,
        kind: Kind,
        step: StepNumber,
    ) -> io::Result<Self> {
        streams.capture(Stream::Stdout)?;
        if heard.tells_streams_apart() {
            streams.capture(Stream::Stderr)?;
        } else {
            streams.join_stderr_to_stdout()?;
        }
        let id = tree.start_helper(launch, streams.take_redirects())?;
        Ok(Self {
            id,
            kind,
            step,
            heard,
            streams,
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
            self.heard.add(stream, bytes);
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
}
