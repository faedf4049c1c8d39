//! A rule of the user's that a settled screen breaks.

use std::time::Duration;

use super::{End, Finished, Judge, Observation, Root, Watch};
use crate::explore::way::text_of;
use crate::results::StepStatus;
use crate::run::waits::Waited;
use crate::run::{Bug, BugKind, Live, RunError};
use crate::screen;
use crate::spec::{Action, Header, Matcher, Rule, Search, Step};
use crate::terminal::Frame;

/// What is expected may be drawn well after what calls for it.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Rules;

fn bug_of(rule: &Rule) -> Bug {
    Bug::new(BugKind::Rule, rule.to_string())
}

fn rule_of<'a>(bug: &Bug, root: &'a Root) -> Option<&'a Rule> {
    root.header
        .steering
        .rules
        .iter()
        .find(|rule| bug_of(rule) == *bug)
}

/// On a screen smaller than the user has planned for, anything may be cut off.
fn seems_broken(rule: &Rule, frame: &Frame, header: &Header) -> bool {
    let least = header.steering.min_size.unwrap_or(header.size);
    let has_room = frame.size.width >= least.width && frame.size.height >= least.height;
    match rule {
        Rule::Never(search) => !screen::find(frame, search, 1).is_empty(),
        Rule::When(condition, expected) => {
            has_room && screen::holds(condition, frame) && !screen::holds(expected, frame)
        }
    }
}

impl Judge for Rules {
    fn suspect(&self, seen: &Observation) -> Vec<Bug> {
        if !matches!(seen.end, None | Some(End::Quit)) {
            return Vec::new();
        }
        let header = &seen.root.header;
        let was_typed = |rule: &Rule| {
            let typed: String = seen.inputs.iter().map(|input| text_of(input)).collect();
            matches!(rule, Rule::Never(search) if search.pattern.is_in(&typed))
        };
        let broken = header
            .steering
            .rules
            .iter()
            .filter(|rule| seems_broken(rule, seen.frame, header) && !was_typed(rule));
        broken.map(bug_of).collect()
    }

    fn lasts(&self, bug: &Bug, live: &mut Live, root: &Root) -> Result<bool, RunError> {
        let Some(rule) = rule_of(bug, root) else {
            return Ok(false);
        };
        let patience = match rule {
            Rule::Never(_) => root.header.settle,
            Rule::When(..) => PATIENCE.max(root.header.settle),
        };
        Ok(
            live.wait_for_screen(patience, |frame| !seems_broken(rule, frame, &root.header))?
                != Waited::Held,
        )
    }

    fn examine(
        &self,
        bug: &Bug,
        live: &mut Live,
        root: &Root,
        watch: Watch,
    ) -> Result<(), RunError> {
        live.require_survival(watch.window(root), root.header.steering.hang)?;
        if self.lasts(bug, live, root)? {
            Err(bug.clone().into())
        } else {
            Ok(())
        }
    }

    fn last_steps(&self, bug: &Bug, root: &Root, follows_input: bool) -> Vec<Step> {
        let action = match rule_of(bug, root) {
            Some(Rule::Never(search)) => {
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
            Some(Rule::When(condition, expected)) => {
                Action::Expect(Matcher::All([condition.parts(), expected.parts()].concat()))
            }
            None => return Vec::new(),
        };
        vec![Step {
            name: Some(format!("the rule {}", bug.place)),
            timeout: Some(PATIENCE),
            ..Step::new(action)
        }]
    }

    fn is_shown_by(&self, _bug: &Bug, replay: &Finished) -> bool {
        replay
            .result
            .steps
            .last()
            .is_some_and(|step| step.status == StepStatus::Failed)
    }
}
