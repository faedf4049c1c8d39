//! The rules about which step may follow which. Each one refuses a spec that could pass without proving anything.

use std::collections::HashSet;

use super::{Action, Matcher, Step};

const MAX_BASELINES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    #[error("\"expect_not\" must follow an \"expect\" of the same text, with input or a resize between them")]
    NeverExpected,
    #[error("\"wait_for_redraw\" must come right after a \"resize\"")]
    NoResize,
    #[error("\"{0}\" must follow an \"expect\", \"expect_not\" or \"exit\", with no input or resize between them")]
    NothingAsserted(&'static str),
    #[error("this snapshot name is already used in the spec; choose another")]
    RepeatedBaseline,
    #[error("a spec may have at most {MAX_BASELINES} snapshots")]
    TooManyBaselines,
}

#[derive(Default)]
pub struct Order {
    /// How many steps came before the latest input or resize.
    steps_before_input: usize,
    asserted_since_input: bool,
    just_resized: bool,
    baselines: HashSet<String>,
}

fn was_expected(matcher: &Matcher, steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(&step.action, Action::Expect(expected) if expected.has_same_subject(matcher)))
}

impl Order {
    pub fn admit(&mut self, action: &Action, earlier: &[Step]) -> Result<(), OrderError> {
        let just_resized = std::mem::replace(&mut self.just_resized, matches!(action, Action::Resize(_)));
        match action {
            Action::ExpectNot(matcher) if !was_expected(matcher, &earlier[..self.steps_before_input]) => {
                return Err(OrderError::NeverExpected);
            }
            Action::WaitForRedraw if !just_resized => return Err(OrderError::NoResize),
            Action::Snapshot(_) if !self.asserted_since_input => return Err(OrderError::NothingAsserted("snapshot")),
            Action::State(_) if !self.asserted_since_input => return Err(OrderError::NothingAsserted("state")),
            _ => {}
        }
        if action.is_input() || self.just_resized {
            self.steps_before_input = earlier.len();
            self.asserted_since_input = false;
        }
        self.asserted_since_input |= matches!(action, Action::Expect(_) | Action::ExpectNot(_) | Action::Exit(_));

        if let Some(name) = action.baseline_name() {
            if !self.baselines.insert(crate::files::paths::host_case(name)) {
                return Err(OrderError::RepeatedBaseline);
            }
            if self.baselines.len() > MAX_BASELINES {
                return Err(OrderError::TooManyBaselines);
            }
        }
        Ok(())
    }
}
