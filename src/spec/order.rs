//! The rules about which step may follow which. Each one refuses a spec that could pass without proving anything.

use std::collections::HashSet;

use super::{Action, Matcher, Pattern};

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
    expected: Vec<(&'static str, String)>,
    /// How many of `expected` have been followed by input or a resize.
    expected_before_input: usize,
    asserted_since_input: bool,
    just_resized: bool,
    baselines: HashSet<String>,
}

/// What an `expect_not` must share with an earlier `expect`.
fn subject(matcher: &Matcher) -> (&'static str, String) {
    match matcher {
        Matcher::Content(search) => match &search.pattern {
            Pattern::Text(text) => ("text", text.clone()),
            Pattern::Regex(regex) => ("regex", regex.as_str().into()),
        },
        Matcher::Cursor(cursor) => ("cursor", format!("{cursor:?}")),
        Matcher::Title(title) => ("title", title.clone()),
    }
}

impl Order {
    pub fn admit(&mut self, action: &Action) -> Result<(), OrderError> {
        let just_resized = std::mem::replace(&mut self.just_resized, matches!(action, Action::Resize(_)));
        match action {
            Action::Expect(matcher) => self.expected.push(subject(matcher)),
            Action::ExpectNot(matcher) if !self.expected[..self.expected_before_input].contains(&subject(matcher)) => {
                return Err(OrderError::NeverExpected);
            }
            Action::WaitForRedraw if !just_resized => return Err(OrderError::NoResize),
            Action::Snapshot(_) if !self.asserted_since_input => return Err(OrderError::NothingAsserted("snapshot")),
            Action::State(_) if !self.asserted_since_input => return Err(OrderError::NothingAsserted("state")),
            _ => {}
        }
        if action.is_input() || self.just_resized {
            self.expected_before_input = self.expected.len();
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
