//! The rules about which step may follow which. Each one refuses a spec that could pass without proving anything.

use std::collections::HashSet;

use crate::spec::{Action, Check, Feature, Matcher, Role, Step, Version};

const MAX_BASELINES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    #[error(
        "\"expect_not\" must follow an \"expect\" of the same text, before version 4 with input or a resize between them"
    )]
    NeverExpected,
    #[error("\"wait_for_redraw\" must come right after a \"resize\"")]
    NoResize,
    #[error(
        "\"{0}\" must follow an \"expect\", \"expect_not\" or \"exit\", with no input or resize between them"
    )]
    NothingAsserted(&'static str),
    #[error(
        "\"run\" may not come straight after an input, which the target may not have acted on yet; put an \"expect\" of its effect between them"
    )]
    RunAfterInput,
    #[error("\"launch\" must follow an \"exit\"")]
    StillRunning,
    #[error(
        "\"still\" must follow an input, a resize or a change from outside; use a plain \"expect\""
    )]
    NothingHappened,
    #[error("this snapshot name is already used in the spec; choose another")]
    RepeatedBaseline,
    #[error("a spec may have at most {MAX_BASELINES} snapshots")]
    TooManyBaselines,
}

#[derive(Default)]
pub struct Order {
    /// How many steps came before the latest launch, and before the latest step that may change the screen.
    steps_before_launch: usize,
    steps_before_change: Option<usize>,
    has_seen_screen_since_input: bool,
    has_seen_file_since_input: bool,
    has_exited: bool,
    baselines: HashSet<String>,
}

impl Order {
    pub fn admit(
        &mut self,
        action: &Action,
        earlier: &[Step],
        version: Version,
    ) -> Result<(), OrderError> {
        self.check(action, earlier, version)?;
        let role = action.role();
        if action.sends_input() || matches!(role, Role::Resize | Role::Outside) {
            self.steps_before_change = Some(earlier.len());
        }
        match role {
            Role::Input | Role::Resize => {
                self.has_seen_screen_since_input = false;
                self.has_seen_file_since_input = false;
            }
            Role::Assertion => self.has_seen_screen_since_input = true,
            Role::Comparison => {
                self.has_seen_file_since_input |= matches!(action, Action::State(_))
            }
            Role::Outside => {}
            Role::Launch => {
                *self = Self {
                    steps_before_launch: earlier.len(),
                    baselines: std::mem::take(&mut self.baselines),
                    ..Self::default()
                };
            }
        }
        self.has_exited |= matches!(action, Action::Exit(_));
        Ok(())
    }

    fn check(&self, action: &Action, earlier: &[Step], version: Version) -> Result<(), OrderError> {
        let previous = earlier.last().map(|step| step.action.role());
        match action {
            Action::ExpectNot(matcher) if !self.was_expected(matcher, earlier, version) => {
                Err(OrderError::NeverExpected)
            }
            Action::ExpectStill(_) if self.steps_before_change.is_none() => {
                Err(OrderError::NothingHappened)
            }
            Action::WaitForRedraw if previous != Some(Role::Resize) => Err(OrderError::NoResize),
            Action::Snapshot(_) if !self.has_seen_screen_since_input => {
                Err(OrderError::NothingAsserted("snapshot"))
            }
            Action::State(state)
                if !self.has_seen_screen_since_input && !self.has_seen_file_since_input =>
            {
                let waits_for_something =
                    !matches!(state.check, Check::Absent | Check::Snapshot(_));
                let is_allowed = waits_for_something && version.has(Feature::StateAfterInput);
                if is_allowed {
                    Ok(())
                } else {
                    Err(OrderError::NothingAsserted("state"))
                }
            }
            Action::Run(_) if previous == Some(Role::Input) => Err(OrderError::RunAfterInput),
            Action::Launch(_) if !self.has_exited => Err(OrderError::StillRunning),
            _ => Ok(()),
        }
    }

    fn was_expected(&self, matcher: &Matcher, earlier: &[Step], version: Version) -> bool {
        let before_change = match self.steps_before_change {
            _ if version.has(Feature::WaitingForTextToGo) => earlier.len(),
            Some(count) => count,
            None => return false,
        };
        let mut expected = earlier[self.steps_before_launch..before_change]
            .iter()
            .filter_map(|step| step.action.expected());
        expected.any(|expected| expected.has_same_subject(matcher))
    }

    pub fn admit_baselines(&mut self, action: &Action) -> Result<(), OrderError> {
        for name in action.baseline_names() {
            if !self.baselines.insert(crate::files::paths::host_case(name)) {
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
