//! The `run` step: a command that must end, and what it must have written.

use std::time::Duration;

use super::Attempt;
use super::checks::{Found, Subject};
use crate::files;
use crate::results::Category;
use crate::run::RunError;
use crate::run::helpers::{Helper, Origin, Stream};
use crate::run::waits::{Linger, Next};
use crate::snapshot::MAX_BASELINE_BYTES;
use crate::spec::{Check, Run};
use crate::text::thousands;

const RETRY_PAUSE: Duration = Duration::from_millis(50);

/// How one run of the command has ended.
struct Ending<'a> {
    code: u32,
    /// Each stream that is checked, by its name.
    outputs: Vec<(&'static str, &'a Check, Found)>,
}

fn command_error(message: String) -> RunError {
    RunError::new(Category::CommandFailure, message)
}

fn found_in(output: Vec<u8>) -> Found {
    if output.len() as u64 > MAX_BASELINE_BYTES {
        return Found::Unreadable(format!(
            "it is larger than the limit of {} bytes",
            thousands(MAX_BASELINE_BYTES)
        ));
    }
    files::decode_exactly(output).map_or_else(
        |_| Found::Unreadable("it is not UTF-8 text".into()),
        Found::File,
    )
}

impl Attempt<'_> {
    pub(super) fn run(&mut self, run: &Run) -> Result<(), RunError> {
        let mut ending = self.run_once(run)?;
        while run.retries
            && !self.is_as_wanted(&ending, run)?
            && self.session.now() + RETRY_PAUSE < self.deadline.at
        {
            self.session
                .wait_for_moment(self.session.now() + RETRY_PAUSE)?;
            let earlier = self.session.helpers().len() - 1;
            match self.run_once(run) {
                Ok(latest) => ending = latest,
                // The run that was cut short says less than the one before it.
                Err(error)
                    if error.failure.category == Category::CommandFailure
                        && self.session.now() >= self.deadline.at =>
                {
                    break;
                }
                Err(error) => return Err(error),
            }
            self.session.helpers_mut().remove(earlier);
        }
        if ending.code != run.exit_code {
            return Err(command_error(format!(
                "the command exited with code {} instead of {}",
                ending.code, run.exit_code
            )));
        }
        for (name, check, found) in ending.outputs {
            let subject = Subject {
                name,
                shown: format!("the command's {name}"),
                category: Category::CommandFailure,
            };
            let (baseline, compared) = (self.baseline_for(check)?, self.comparable(&found, check));
            self.conclude(&subject, check, &found, &compared, baseline)?;
        }
        Ok(())
    }

    fn run_once<'r>(&mut self, run: &'r Run) -> Result<Ending<'r>, RunError> {
        let origin = Origin::new(self.place.number, self.step);
        let started = self.start_helper(&run.command, |tree, launch| {
            Helper::command(tree, launch, run, origin)
        });
        let index = started.map_err(|error| error.in_category(Category::CommandFailure))?;
        let mut ending = Ending {
            code: self.await_end_of(index)?,
            outputs: Vec::new(),
        };
        for (stream, name, check) in [
            (Stream::Stdout, "stdout", &run.stdout),
            (Stream::Stderr, "stderr", &run.stderr),
        ] {
            if let Some(check) = check {
                let output = self.session.helpers_mut()[index]
                    .output
                    .take_checked(stream);
                ending.outputs.push((name, check, found_in(output)));
            }
        }
        Ok(ending)
    }

    fn is_as_wanted(&self, ending: &Ending, run: &Run) -> Result<bool, RunError> {
        for (_, check, found) in &ending.outputs {
            if !self
                .comparable(found, check)
                .passes(check, self.baseline_for(check)?.as_ref())
            {
                return Ok(false);
            }
        }
        Ok(ending.code == run.exit_code)
    }

    /// Gives the exit code, once the command and any descendants that share its output have had their say.
    fn await_end_of(&mut self, index: usize) -> Result<u32, RunError> {
        let (deadline, limits) = (self.deadline, self.session.limits());
        let mut linger = None;
        self.session.wait(|session, now| {
            let command = &session.helpers()[index];
            if command.output_bytes() > limits.max_output_bytes {
                let limit = thousands(limits.max_output_bytes);
                let error = command_error(format!("the command wrote more than max_output_bytes ({limit})"));
                return Next::Done(Err(error.with_hints(["Make it quieter, or raise \"max_output_bytes\".".into()])));
            }
            let Some(code) = session.exit_code_of(command) else {
                if now < deadline.at {
                    return Next::WakeAt(deadline.at);
                }
                let error =
                    command_error(format!("after {} ms, the command was still running", deadline.length.as_millis()));
                let advice = "Raise this step's \"timeout_ms\", or use \"service\" for a process that stays.";
                return Next::Done(Err(error.with_hints([advice.into()])));
            };
            let linger = linger.get_or_insert_with(|| Linger::new(now, limits.settle_window, limits.left_of_run()));
            let linger_end = linger.ends_at(command.wrote_at());
            if command.has_closed_its_output() || now >= linger_end || linger.has_had_its_half(limits.left_of_run()) {
                Next::Done(Ok(code))
            } else {
                Next::WakeAt(linger_end)
            }
        })?
    }
}
