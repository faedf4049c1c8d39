//! The user's rules: whether a settled screen breaks one, and the step that says so in a spec.

use std::time::Duration;

use crate::run::waits::Waited;
use crate::run::{Bug, BugKind, Live, RunError};
use crate::screen;
use crate::spec::{Action, Header, Matcher, Rule, Search, Step};
use crate::terminal::Frame;

/// What is expected may be drawn well after what calls for it.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn bug_of(rule: &Rule) -> Bug {
    Bug::new(BugKind::Rule, rule.to_string())
}

/// On a screen smaller than the user has planned for, anything may be cut off.
pub fn seems_broken(rule: &Rule, frame: &Frame, header: &Header) -> bool {
    let least = header.steering.min_size.unwrap_or(header.size);
    let has_room = frame.size.width >= least.width && frame.size.height >= least.height;
    match rule {
        Rule::Never(search) => !screen::find(frame, search, 1).is_empty(),
        Rule::When(condition, expected) => {
            has_room && screen::holds(condition, frame) && !screen::holds(expected, frame)
        }
    }
}

/// Waits to see whether it stays so.
pub fn is_broken(rule: &Rule, live: &mut Live, header: &Header) -> Result<bool, RunError> {
    let patience = if matches!(rule, Rule::Never(_)) {
        header.settle
    } else {
        PATIENCE.max(header.settle)
    };
    Ok(
        live.wait_for_screen(patience, |frame| !seems_broken(rule, frame, header))?
            == Waited::TimedOut,
    )
}

pub fn last_step(rule: &Rule, follows_input: bool) -> Step {
    let action = match rule {
        Rule::Never(search) => {
            let absent = Matcher::Content(Search {
                count: Some(0),
                ..search.clone()
            });
            // A count alone would wait for the text to go.
            if follows_input {
                Action::ExpectStill(absent)
            } else {
                Action::Expect(absent)
            }
        }
        Rule::When(condition, expected) => {
            Action::Expect(Matcher::All([condition.parts(), expected.parts()].concat()))
        }
    };
    Step {
        name: Some("the rule".into()),
        timeout: Some(PATIENCE),
        ..Step::new(action)
    }
}
