//! A rule of the user's that a settled screen breaks.

use std::time::Duration;

use super::{End, Finished, Judge, Observation, Root, Trial, Trials, Watch};
use crate::explore::compare::checks::telling_apart;
use crate::explore::way::text_of;
use crate::run::waits::Waited;
use crate::run::{Bug, BugKind, Live, RunError};
use crate::screen;
use crate::screen::glitches::{Pair, differing_cells};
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
        Rule::After(..) => false,
        Rule::When(condition, expected) => {
            has_room && screen::holds(condition, frame) && !screen::holds(expected, frame)
        }
    }
}

/// Those with steps that are due on this screen.
pub fn due_on(frame: &Frame, root: &Root) -> Vec<Bug> {
    let is_due = |rule: &&Rule| matches!(rule, Rule::After(condition, ..) if frame.size == root.header.size && screen::holds(condition, frame));
    root.header
        .steering
        .rules
        .iter()
        .filter(is_due)
        .map(bug_of)
        .collect()
}

/// Takes the steps of a rule, and gives the screen before them if the rule is broken.
fn act(
    steps: &[Step],
    expected: Option<&Matcher>,
    live: &mut Live,
    root: &Root,
) -> Result<Option<Frame>, RunError> {
    let before = live.picture();
    let raw = live.frame().clone();
    for step in steps {
        match live.perform(step) {
            Err(error) if error.bug.is_none() => return Ok(None),
            other => other?,
        }
    }
    live.require_survival(root.header.settle, root.header.steering.hang)?;
    let is_kept = |frame: &Frame| {
        expected.map_or_else(
            || frame.has_same_text(&raw),
            |expected| screen::holds(expected, frame),
        )
    };
    Ok(
        (live.wait_for_screen(PATIENCE.max(root.header.settle), is_kept)? != Waited::Held)
            .then_some(before),
    )
}

impl Judge for Rules {
    fn trial(
        &self,
        bug: &Bug,
        inputs: &[std::rc::Rc<crate::input::Input>],
        watch: Watch,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let root = trials.root;
        let Some(Rule::After(condition, steps, expected)) = rule_of(bug, root) else {
            return trials.run(inputs, watch, &|live| self.examine(bug, live, root, watch));
        };
        let before = std::cell::RefCell::new(None);
        let mut trial = trials.run(inputs, watch, &|live| {
            live.require_survival(root.header.settle, root.header.steering.hang)?;
            if screen::holds(condition, live.frame()) && live.exit_status().is_none() {
                before.replace(act(steps, expected.as_ref(), live, root)?);
            }
            Ok(())
        })?;
        let Some(before) = before.into_inner() else {
            return Some(trial);
        };
        let Some(check) = expected
            .clone()
            .or_else(|| telling_apart(&before, &trial.last_screen))
        else {
            return Some(trial);
        };
        let check = Step {
            name: Some(format!("the rule {}", bug.place)),
            timeout: Some(PATIENCE),
            ..Step::new(Action::Expect(check))
        };
        trial.last_steps = steps
            .iter()
            .cloned()
            .chain([Step::new(Action::Survives), check])
            .collect();
        let marks = differing_cells(&before, &trial.last_screen);
        trial.pair = Some(Pair {
            frames: [before, trial.last_screen.clone()],
            names: ["Before its steps", "After its steps"],
            marks,
        });
        Some(Trial {
            bug: Some(bug.clone()),
            ..trial
        })
    }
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
            Rule::When(..) | Rule::After(..) => PATIENCE.max(root.header.settle),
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
            // Only its trial knows what to check.
            Some(Rule::After(..)) | None => return Vec::new(),
        };
        vec![Step {
            name: Some(format!("the rule {}", bug.place)),
            timeout: Some(PATIENCE),
            ..Step::new(action)
        }]
    }

    fn is_shown_by(&self, _bug: &Bug, replay: &Finished) -> bool {
        super::fails_in_the_end(replay)
    }
}
