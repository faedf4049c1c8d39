//! The rules about which step may follow which. Each one refuses a spec that could pass without proving anything, or
//! that asks for what cannot be done.

use std::collections::HashMap;

use crate::spec::{Action, Check, Exit, MAIN, Matcher, Role, Run, Snapshot, Step, Version};

const MAX_BASELINES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    #[error(
        "\"expect_not\" must follow an \"expect\" of the same text, in versions 1 and 2 with input or a resize between them"
    )]
    NeverExpected,
    #[error("\"wait_for_redraw\" must come right after a \"resize\"")]
    NoResize,
    #[error(
        "\"{0}\" must follow an \"expect\", \"expect_not\" or \"exit\", with no input or resize between them"
    )]
    NothingAsserted(&'static str),
    #[error(
        "\"run\" may not come straight after an input, which the target may not have acted on yet; put an \"expect\" of its effect between them, or use \"retry\""
    )]
    RunAfterInput,
    #[error("\"launch\" must follow an \"exit\"")]
    StillRunning,
    #[error(
        "\"still\" must follow an input, a resize or a change from outside; use a plain \"expect\""
    )]
    NothingHappened,
    #[error(
        "this terminal has been closed by \"hangup\", so it has no screen and takes no input; use \"exit\", \"state\" or \"run\""
    )]
    HungUp,
    #[error("this terminal's program is suspended, and reads nothing; put a \"resume\" first")]
    Suspended,
    #[error("\"resume\" must follow a \"suspend\" on the same terminal")]
    NotSuspended,
    #[error("this snapshot name is already used in the spec; choose another")]
    RepeatedBaseline,
    #[error("a spec may have at most {MAX_BASELINES} snapshots")]
    TooManyBaselines,
}

/// What is known of one terminal since its latest launch.
#[derive(Clone, Copy, Default)]
struct Launch {
    /// How many steps came before it, and before the latest step that may change its screen.
    steps_before: usize,
    steps_before_change: Option<usize>,
    has_been_seen_since_input: bool,
    has_exited: bool,
    is_hung_up: bool,
    is_suspended: bool,
}

#[derive(Default)]
pub struct Order {
    launches: HashMap<String, Launch>,
    /// Since the latest input, a step has waited for something on any screen, in a file or from a command.
    has_waited_since_input: bool,
    /// Each name, with the snapshot that has it.
    baselines: HashMap<String, Option<Snapshot>>,
}

impl Order {
    /// With no target, there is nothing to wait for at first.
    pub fn new(has_target: bool) -> Self {
        Self {
            has_waited_since_input: !has_target,
            ..Self::default()
        }
    }
    pub fn admit(
        &mut self,
        step: &Step,
        earlier: &[Step],
        version: Version,
    ) -> Result<(), OrderError> {
        let (action, role, name) = (
            &step.action,
            step.action.role(),
            step.terminal().unwrap_or(MAIN),
        );
        let mut own = *self.launches.entry(name.into()).or_default();
        if action.takes_on() {
            own.check_is_usable_for(action)?;
        }
        self.check(step, own, earlier, version)?;

        let is_input = matches!(role, Role::Input | Role::Resize);
        if action.is_change() {
            // A change counts for every terminal.
            for launch in self.launches.values_mut().chain([&mut own]) {
                launch.steps_before_change = Some(earlier.len());
                launch.has_been_seen_since_input &= !is_input;
            }
        }
        match action {
            Action::Launch(_) | Action::Open(_) => {
                own = Launch {
                    steps_before: earlier.len(),
                    ..Launch::default()
                }
            }
            Action::Exit(_) => (own.has_exited, own.is_suspended) = (true, false),
            Action::Hangup | Action::Withstands(crate::spec::Probe::Hangup) => {
                (own.is_hung_up, own.is_suspended) = (true, false)
            }
            Action::Suspend { .. } => own.is_suspended = true,
            Action::Resume | Action::Signal("CONT") => own.is_suspended = false,
            _ => {}
        }
        let has_seen_screen = role == Role::Assertion || matches!(action, Action::Suspend { .. });
        own.has_been_seen_since_input |= has_seen_screen;
        if has_seen_screen
            || matches!(
                action,
                Action::State(_) | Action::Run(Run { retries: true, .. })
            )
        {
            self.has_waited_since_input = true;
        } else if is_input || role == Role::Launch {
            self.has_waited_since_input = false;
        }
        self.launches.insert(name.into(), own);
        Ok(())
    }

    fn check(
        &self,
        step: &Step,
        own: Launch,
        earlier: &[Step],
        version: Version,
    ) -> Result<(), OrderError> {
        let previous = earlier.last();
        match &step.action {
            Action::ExpectNot(matcher) if !own.was_expected(matcher, step, earlier, version) => {
                Err(OrderError::NeverExpected)
            }
            Action::ExpectStill(_) if own.steps_before_change.is_none() => {
                Err(OrderError::NothingHappened)
            }
            Action::WaitForRedraw
                if !previous.is_some_and(|resize| {
                    resize.action.role() == Role::Resize && resize.on == step.on
                }) =>
            {
                Err(OrderError::NoResize)
            }
            Action::Snapshot(_) if !own.has_been_seen_since_input => {
                Err(OrderError::NothingAsserted("snapshot"))
            }
            Action::State(state) if !self.has_waited_since_input => {
                let waits_for_something = match &state.check {
                    Check::Absent | Check::Snapshot(_) => false,
                    Check::Changes(changes) => !changes.are_none(),
                    Check::Text(_) | Check::Contains(_) | Check::Regex(_) | Check::Exists => true,
                };
                // After a hangup there is no screen to wait for.
                let is_allowed = waits_for_something || follows_hangup(previous);
                if is_allowed {
                    Ok(())
                } else {
                    Err(OrderError::NothingAsserted("state"))
                }
            }
            Action::Run(run)
                if !run.retries && !self.has_waited_since_input && !follows_hangup(previous) =>
            {
                let follows_input =
                    previous.is_some_and(|previous| previous.action.role() == Role::Input);
                if follows_input {
                    Err(OrderError::RunAfterInput)
                } else {
                    Ok(())
                }
            }
            Action::Launch(_) if !own.has_exited => Err(OrderError::StillRunning),
            _ => Ok(()),
        }
    }

    /// The very same snapshot may come again, to say that the screen is as it was.
    pub fn admit_baselines(&mut self, action: &Action, version: Version) -> Result<(), OrderError> {
        let snapshot = match action {
            Action::Snapshot(snapshot) if !version.is_classic() => Some(snapshot),
            _ => None,
        };
        for name in action.baseline_names() {
            let earlier = self
                .baselines
                .insert(crate::files::paths::host_case(name), snapshot.cloned());
            if earlier.is_some_and(|earlier| snapshot.is_none() || earlier.as_ref() != snapshot) {
                return Err(OrderError::RepeatedBaseline);
            }
        }
        if self.baselines.len() > MAX_BASELINES {
            Err(OrderError::TooManyBaselines)
        } else {
            Ok(())
        }
    }
}

fn follows_hangup(previous: Option<&Step>) -> bool {
    previous.is_some_and(|previous| previous.action == Action::Hangup)
}

impl Launch {
    fn check_is_usable_for(self, action: &Action) -> Result<(), OrderError> {
        match action {
            Action::Signal(_)
            | Action::Launch(_)
            | Action::Exit(Exit {
                restored: false, ..
            }) => Ok(()),
            _ if self.is_hung_up => Err(OrderError::HungUp),
            Action::Resume if !self.is_suspended => Err(OrderError::NotSuspended),
            Action::Resume | Action::Hangup | Action::Background(_) => Ok(()),
            _ if self.is_suspended && action.sends_input() => Err(OrderError::Suspended),
            _ => Ok(()),
        }
    }

    fn was_expected(
        self,
        matcher: &Matcher,
        step: &Step,
        earlier: &[Step],
        version: Version,
    ) -> bool {
        let end = match self.steps_before_change {
            _ if !version.is_classic() => earlier.len(),
            Some(count) => count,
            None => return false,
        };
        let on_same_terminal = earlier[self.steps_before..end]
            .iter()
            .filter(|other| other.on == step.on);
        on_same_terminal
            .filter_map(|other| other.action.expected())
            .any(|expected| expected.has_same_subject(matcher))
    }
}
