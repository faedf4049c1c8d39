//! What is kept of the output of a command or a service. All of it is bounded.

use std::collections::VecDeque;

use crate::run::helpers::Stream;
use crate::run::terminal::Finder;
use crate::snapshot::MAX_BASELINE_BYTES;
use crate::spec::{Ready, Run, Service};

const TAIL_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct HelperOutput {
    /// The end of both streams together.
    tail: VecDeque<u8>,
    is_tail_cut: bool,
    /// Each stream that is checked, up to one byte more than can be.
    checked: Vec<(Stream, Vec<u8>)>,
    readiness: Option<Finder>,
}

impl HelperOutput {
    pub fn of_command(run: &Run) -> Self {
        let checks = [(Stream::Stdout, &run.stdout), (Stream::Stderr, &run.stderr)];
        let checked = checks
            .iter()
            .filter(|(_, check)| check.is_some())
            .map(|(stream, _)| (*stream, Vec::new()));
        Self {
            checked: checked.collect(),
            ..Self::default()
        }
    }

    pub fn of_service(service: &Service) -> Self {
        let readiness = if let Ready::Output(text) = &service.ready {
            Some(Finder::new(text))
        } else {
            None
        };
        Self {
            readiness,
            ..Self::default()
        }
    }

    pub fn tells_streams_apart(&self) -> bool {
        !self.checked.is_empty()
    }

    pub fn add(&mut self, stream: Stream, bytes: &[u8]) {
        self.tail.extend(bytes);
        self.is_tail_cut |= self.tail.len() > TAIL_BYTES;
        self.tail
            .drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        if let Some(finder) = &mut self.readiness {
            finder.feed(bytes);
        }
        if let Some((_, kept)) = self
            .checked
            .iter_mut()
            .find(|(checked, _)| *checked == stream)
        {
            kept.extend(
                bytes
                    .iter()
                    .take(MAX_BASELINE_BYTES as usize + 1 - kept.len()),
            );
        }
    }

    /// Whether the text that a service's readiness waits for has come.
    pub fn has(&self, text: &str) -> bool {
        self.readiness
            .as_ref()
            .is_some_and(|finder| finder.wanted() == text && finder.count() > 0)
    }

    pub fn take_checked(&mut self, stream: Stream) -> Vec<u8> {
        let index = self
            .checked
            .iter()
            .position(|(checked, _)| *checked == stream);
        index
            .map(|index| self.checked.remove(index).1)
            .unwrap_or_default()
    }

    /// The end of the output as plain text. A line that the cut went through is left out, since the cut could also
    /// have gone through a secret.
    pub fn tail(&self) -> String {
        let bytes = Vec::from(self.tail.clone());
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes))
            .to_string()
            .replace("\r\n", "\n");
        match text.split_once('\n') {
            Some((_, rest)) if self.is_tail_cut && !rest.is_empty() => format!("…\n{rest}"),
            _ => text,
        }
    }
}
