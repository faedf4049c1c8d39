//! The steps that launch programs, start services and write files.

use std::io::Write as _;
use std::time::Duration;

use super::{Attempt, exit_error};
use crate::results::Category;
use crate::run::helpers::{Helper, Origin};
use crate::run::prepare::launch;
use crate::run::prepare::ports::{PortProbe, accepts};
use crate::run::waits::{Condition, Waited};
use crate::run::{RunError, Session, Surroundings};
use crate::spec::{Command, Ready, Service, Target, Write};
use crate::text::quote;

const PORT_LOOK: Duration = Duration::from_millis(5);

/// Starts a target, and waits for its first drawing if the spec asks for that.
pub fn launch(
    session: &mut Session,
    target: &Target,
    surroundings: &Surroundings,
) -> Result<(), RunError> {
    session.launch(
        &launch::prepare_target(target, surroundings)?,
        launch::piping(target, surroundings)?,
    )?;
    let Some(timeout) = surroundings.header().startup_timeout else {
        return Ok(());
    };
    let has_drawn = |session: &Session| !session.display().evidence_frame().is_blank();
    match session.wait_until(session.deadline_in(timeout), has_drawn)? {
        Waited::Held => Ok(()),
        Waited::Ended => Err(exit_error(session, "before it drew anything")),
        Waited::TimedOut => {
            let message = format!(
                "nothing was drawn within startup_timeout_ms ({} ms)",
                timeout.as_millis()
            );
            Err(RunError::new(Category::AssertionTimeout, message))
        }
    }
}

fn command_error(message: String) -> RunError {
    RunError::new(Category::CommandFailure, message)
}

impl Attempt<'_> {
    /// Gives the new helper's index.
    pub(super) fn start_helper(
        &mut self,
        command: &Command,
        start: impl FnOnce(
            &mut crate::process::Tree,
            &crate::process::Launch,
        ) -> std::io::Result<Helper>,
    ) -> Result<usize, RunError> {
        let launch = launch::prepare(command, &[], self.surroundings)?;
        self.session.note(self.place.outside_change);
        self.session
            .start_helper(|tree| start(tree, &launch))
            .map_err(|error| launch::spawn_error(&launch, &error))?;
        Ok(self.session.helpers().len() - 1)
    }

    pub(super) fn start_service(&mut self, service: &Service) -> Result<(), RunError> {
        let service_error = |message: String| RunError::new(Category::ServiceFailure, message);
        if matches!(service.ready, Ready::Port(Some(port)) if accepts(port)) {
            let error =
                service_error("something else already listens on the service's port".into());
            return Err(error.with_hints([
                "\"${port}\" and \"${port:NAME}\" give each service a free one.".into(),
            ]));
        }
        let origin = Origin::new(self.place.number, self.step);
        let started = self.start_helper(&service.command, |tree, launch| {
            Helper::service(tree, launch, service, origin)
        });
        let index = started.map_err(|error| error.in_category(Category::ServiceFailure))?;
        let deadline = self.deadline;
        let mut probe = PortProbe::default();
        let waited = self.session.wait(|session, now| {
            let observe = |holds| {
                deadline.observe(Condition {
                    now,
                    holds,
                    is_final: false,
                })
            };
            match &service.ready {
                Ready::Port(port) => {
                    observe(port.is_some_and(|port| probe.has_connected_to(port))).within(PORT_LOOK)
                }
                Ready::Output(text) => observe(session.helpers()[index].output.has(text)),
            }
        });
        let (unmet, advice) = match &service.ready {
            Ready::Port(_) => (
                "accept connections on its port",
                "Check that it is told the port, and listens on the loopback address.".into(),
            ),
            Ready::Output(text) => (
                "write the text that says it is ready",
                format!(
                    "Check the text {}, and that the service flushes its output to a pipe.",
                    quote(text)
                ),
            ),
        };
        match waited {
            Ok(Waited::Held) => Ok(()),
            Ok(_) => Err(service_error(format!(
                "after {} ms, the service did not {unmet}",
                deadline.length.as_millis()
            ))
            .with_hints([advice])),
            Err(error) if error.caused_by == Some(self.place.number) => {
                Err(error.with_hints([format!("The service did not {unmet}.")]))
            }
            Err(error) if error.failure.category == Category::RunTimeout => {
                Err(error.with_hints([format!("The service did not {unmet}. {advice}")]))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn write(&mut self, write: &Write) -> Result<(), RunError> {
        self.session.note(self.place.outside_change);
        let file = self
            .surroundings
            .required_workspace()?
            .create_file(&write.path);
        let written = file.and_then(|mut file| file.write_all(write.text.as_bytes()));
        written.map_err(|error| {
            command_error(format!(
                "cannot write {}: {error}",
                quote(&write.path.shown)
            ))
        })
    }
}
