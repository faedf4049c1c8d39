//! `--from`: a spec's own steps lead the way, and the user takes over where they end.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::RecordError;
use crate::results::Category;
use crate::run::{Live, RunError};
use crate::screen::Masks;
use crate::spec::{Source, Step};
use crate::suite::Selected;
use crate::terminal::Frame;
use crate::text::counted;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lead {
    pub spec: PathBuf,
    /// From 1. Without it, all steps are taken.
    pub last_step: Option<usize>,
}

/// Where a spec's steps have led.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arrival {
    /// The spec and its bases, as they were when it ran.
    pub(super) sources: Vec<Rc<Source>>,
    /// How many steps have passed.
    pub(super) passed: usize,
    pub(super) time: Duration,
    /// The screen against which the next `expect` would be judged.
    pub(super) before: Option<Rc<Frame>>,
    /// The `on` of the steps that follow.
    pub(super) terminal: Option<String>,
    pub(super) has_exited: bool,
    /// In the fixture's copy.
    pub(super) has_changed_files: bool,
    /// Why the next step did not pass, in several lines.
    pub failure: Option<String>,
}

fn explain(error: &RunError, number: usize, step: &Step, live: &Live) -> String {
    let mut lines = vec![
        format!("{}: step {number} failed: {step}", step.location),
        format!("  {}: {}", error.failure.category, error.failure.message),
    ];
    lines.extend(
        error
            .diff
            .iter()
            .flat_map(|diff| diff.lines())
            .map(|line| format!("  {line}")),
    );
    lines.extend(error.hints.iter().map(|hint| format!("  hint: {hint}")));
    let secrets = live.secret_values();
    Masks::new(Vec::new(), secrets.iter().map(String::as_str)).redact(&lines.join("\n"))
}

impl Lead {
    pub(super) fn load(&self) -> Result<Selected, RecordError> {
        let selected = Selected::load(&self.spec);
        let steps = match &selected.spec {
            Ok(spec) => spec.steps.len(),
            Err(_) if !self.spec.exists() => {
                return Err(RecordError::Usage(format!(
                    "--from takes the path of a spec, and there is no {}",
                    selected.shown
                )));
            }
            Err(error) => return Err(error.clone().into()),
        };
        if self.last_step.is_some_and(|last| last > steps) {
            let problem = format!(
                "{} has only {}; give a smaller --step",
                selected.shown,
                counted(steps, "step")
            );
            return Err(RecordError::Usage(problem));
        }
        Ok(selected)
    }

    /// A step that fails ends the lead, but not the run.
    pub(super) fn follow(
        &self,
        live: &mut Live,
        sources: Vec<Rc<Source>>,
    ) -> Result<Arrival, RunError> {
        let (spec, started) = (live.spec(), live.now());
        let (mut passed, mut before, mut failure) = (0, None, None);
        for step in spec.steps.iter().take(self.last_step.unwrap_or(usize::MAX)) {
            let (earlier, earlier_terminal) = (live.frame().clone(), live.other_terminal());
            match live.perform(step) {
                Ok(()) => passed += 1,
                Err(error) if error.failure.category == Category::Cancelled => return Err(error),
                Err(error) => {
                    failure = Some(explain(&error, passed + 1, step, live));
                    break;
                }
            }
            before = if !step.action.is_change() {
                Some(live.frame().clone())
            } else if earlier_terminal == live.other_terminal() {
                Some(earlier)
            } else {
                None
            };
        }
        live.leave_spec();
        Ok(Arrival {
            sources,
            passed,
            time: live.now().since(started),
            before,
            terminal: live.other_terminal(),
            has_changed_files: live.effects().iter().any(|effect| !effect.is_in_home),
            has_exited: live.exit_status().is_some(),
            failure,
        })
    }
}

impl Arrival {
    pub(super) fn steps(&self) -> Vec<Step> {
        let steps = Selected::from_sources(self.sources.clone())
            .spec
            .map(|spec| spec.steps);
        steps.into_iter().flatten().take(self.passed).collect()
    }

    pub(super) fn title(&self) -> String {
        match self.failure {
            Some(_) => format!("where step {} failed", self.passed + 1),
            None => format!("after step {}", self.passed),
        }
    }
}
