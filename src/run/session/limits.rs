//! What ends every wait: a cancellation, a service that has failed, too much output, or the end of the run's time.

use std::time::{Duration, Instant};

use super::Session;
use crate::process;
use crate::results::Category;
use crate::run::RunError;
use crate::run::helpers::Kind;
use crate::text::thousands;

/// What is left for it of a cancellation's five seconds.
const TEARDOWN_WHEN_CANCELLED: Duration = Duration::from_secs(2);

impl Session {
    /// From now on, only the end of `length` stops a wait. A cancellation shortens that.
    pub fn begin_teardown(&mut self, length: Duration) {
        self.is_tearing_down = true;
        self.limits.run_deadline = Instant::now() + length;
    }

    pub(super) fn check_limits(&mut self) -> Result<(), RunError> {
        if self.is_tearing_down {
            return self.check_teardown_time();
        } else if process::is_cancelled() {
            return Err(RunError::cancelled());
        }
        self.check_services()?;
        self.check_guard()?;
        for index in 0..self.terminals.len() {
            self.check_output_of(index)?;
        }
        if self.limits.left_of_run().is_zero() {
            return Err(RunError::new(
                Category::RunTimeout,
                "the spec ran for longer than run_timeout_ms",
            ));
        }
        Ok(())
    }

    fn check_teardown_time(&mut self) -> Result<(), RunError> {
        if process::is_cancelled() {
            self.limits.run_deadline = self
                .limits
                .run_deadline
                .min(Instant::now() + TEARDOWN_WHEN_CANCELLED);
        }
        if !self.limits.left_of_run().is_zero() {
            Ok(())
        } else if process::is_cancelled() {
            Err(RunError::cancelled())
        } else {
            Err(RunError::new(
                Category::TeardownFailure,
                "the teardown ran for far longer than its steps' timeouts",
            ))
        }
    }

    fn too_much_output(&self) -> String {
        format!(
            "wrote more than max_output_bytes ({})",
            thousands(self.limits.max_output_bytes)
        )
    }

    fn check_services(&self) -> Result<(), RunError> {
        for service in self
            .helpers
            .iter()
            .filter(|helper| helper.kind == Kind::Service)
        {
            let problem = match self.exit_code_of(service) {
                _ if service.output_bytes() > self.limits.max_output_bytes => {
                    self.too_much_output()
                }
                Some(code) => format!("exited with code {code} before the spec's end"),
                None => continue,
            };
            let error = RunError::new(
                Category::ServiceFailure,
                format!("the service of {} {problem}", service.step.number),
            );
            let hints = match self.tree.exit_status(service.id) {
                Some(process::ExitStatus::Signal(number)) => vec![format!(
                    "It was killed by {}.",
                    process::signal_name(number)
                )],
                _ => Vec::new(),
            };
            return Err(RunError {
                hints,
                caused_by: Some(service.step.number),
                ..error
            });
        }
        Ok(())
    }

    fn check_output_of(&mut self, index: usize) -> Result<(), RunError> {
        let Some(program) = &mut self.terminals[index].program else {
            return Ok(());
        };
        if program.has_passed_output_limit(self.limits) {
            self.choose(index);
            Err(RunError::new(
                Category::OutputLimit,
                format!("{} {}", self.subject(), self.too_much_output()),
            ))
        } else if let Some(error) = program.take_write_error() {
            Err(RunError::new(
                Category::ArtifactFailure,
                format!("cannot write the target's output to its file: {error}"),
            ))
        } else {
            Ok(())
        }
    }
}
