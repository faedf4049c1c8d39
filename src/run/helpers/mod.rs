//! A [`Helper`] is a command or a service: a process beside the target, with pipes and no terminal.

mod output;
mod streams;

use std::io;

use crate::process::{Launch, ProcessId, Tree, Watch};
use crate::run::waits::Moment;
use crate::spec::{Location, Run, Service, Step, StepNumber};
pub use output::HelperOutput;
pub use streams::{Stream, Streams};

/// The step that started a helper.
pub struct Origin {
    pub number: StepNumber,
    pub location: Location,
    /// For the helper's output.
    pub title: String,
}

impl Origin {
    pub fn new(number: StepNumber, step: &Step) -> Self {
        let place = step.definitions.last().unwrap_or(&step.location);
        Self {
            number,
            location: step.location.clone(),
            title: format!("{number} at {place}: {}", step.action_in_words()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Command,
    Service,
}

pub struct Helper {
    pub id: ProcessId,
    pub kind: Kind,
    pub step: Origin,
    pub output: HelperOutput,
    streams: Streams,
    wrote_at: Moment,
}

impl Helper {
    pub fn command(tree: &mut Tree, launch: &Launch, run: &Run, step: Origin) -> io::Result<Self> {
        let mut streams = Streams::default();
        if let Some(text) = &run.stdin {
            streams.feed_from(io::Cursor::new(text.clone()))?;
        }
        Self::start(
            tree,
            launch,
            streams,
            HelperOutput::of_command(run),
            Kind::Command,
            step,
        )
    }

    pub fn service(
        tree: &mut Tree,
        launch: &Launch,
        service: &Service,
        step: Origin,
    ) -> io::Result<Self> {
        Self::start(
            tree,
            launch,
            Streams::default(),
            HelperOutput::of_service(service),
            Kind::Service,
            step,
        )
    }

    fn start(
        tree: &mut Tree,
        launch: &Launch,
        mut streams: Streams,
        output: HelperOutput,
        kind: Kind,
        step: Origin,
    ) -> io::Result<Self> {
        streams.capture(Stream::Stdout)?;
        if output.tells_streams_apart() {
            streams.capture(Stream::Stderr)?;
        } else {
            streams.join_stderr_to_stdout()?;
        }
        let id = tree.start_helper(launch, streams.take_redirects())?;
        Ok(Self {
            id,
            kind,
            step,
            output,
            streams,
            wrote_at: Moment::START,
        })
    }

    pub fn watches(&self) -> impl Iterator<Item = Watch<'_>> {
        self.streams.watches()
    }

    /// Stops reading once more than `max_output_bytes` has come.
    pub fn exchange(&mut self, now: Moment, max_output_bytes: u64) {
        self.streams.exchange(|stream, bytes| {
            self.wrote_at = now;
            self.output.add(stream, bytes);
        });
        if self.output_bytes() > max_output_bytes {
            self.streams.close();
        }
    }

    pub fn output_bytes(&self) -> u64 {
        self.streams.bytes_read()
    }

    pub fn wrote_at(&self) -> Moment {
        self.wrote_at
    }

    pub fn has_closed_its_output(&self) -> bool {
        self.streams.are_closed()
    }
}
