//! What is noted at the moment of a failure.

use super::Live;
use crate::results::Category;
use crate::run::helpers::{Helper, Kind};
use crate::run::screens;
use crate::run::steps::hints;
use crate::run::terminal::Display;
use crate::run::{Log, RunError};
use crate::spec::{Area, Detail, StepNumber};
use crate::text::thousands;

/// Of all commands and services, the output of this many of the latest is kept.
const MAX_LOGS: usize = 16;
/// Of a long crash report, these many lines from each end are kept.
const FIRST_REPORT_LINES: usize = 15;
const LAST_REPORT_LINES: usize = 8;

impl Live {
    pub(super) fn fail(&mut self, mut error: RunError) {
        if self.outcome.result.failure.is_some() {
            return;
        }
        let category = error.failure.category;
        if self.session.has_launched() {
            self.outcome.explanation.screen = Some(self.screens_for(category));
            error
                .hints
                .extend(hints::about_target(&self.session, category));
        }
        if let Some(lost) = self.session.terminal().lost_input() {
            error.failure.message += &format!("; {lost}");
        }
        if category == Category::RunTimeout {
            self.explain_run_timeout(&mut error);
        }
        let mut helpers = self.session.helpers().iter();
        if let Some(culprit) = helpers.find(|helper| Some(helper.step.number) == error.caused_by) {
            let location = &culprit.step.location;
            error.failure.message += &format!(" ({location})");
            self.outcome.explanation.cause_location = Some(location.clone());
        }
        error.hints.append(&mut self.hints_for_failure);
        error.hints.extend(self.hints_about_refusals());
        let masks = &self.surroundings.masks;
        error
            .hints
            .iter_mut()
            .for_each(|hint| *hint = masks.redact(hint));
        self.outcome.explanation.logs = self.logs(
            error
                .caused_by
                .or(self.current.map(|current| current.number)),
        );
        let height = usize::from(self.frame().size.height);
        if category == Category::Crash
            && let Some(report) = self.crash_report()
            && report.lines().count() >= height
        {
            self.outcome.explanation.logs.push(Log {
                title: "the program, from the start of its crash report".into(),
                text: both_ends_of(&report),
                may_explain_failure: true,
            });
        }
        self.outcome.fail(error);
    }

    /// Those of all terminals, the failed step's first.
    fn screens_for(&self, category: Category) -> String {
        let own = self.session.terminal();
        if self.session.terminals().len() == 1 {
            return self.screen_of(&own.display, category);
        }
        let others = self
            .session
            .terminals()
            .iter()
            .filter(|other| other.name != own.name && other.program.is_some());
        screens::join([own].into_iter().chain(others).map(|terminal| {
            (
                terminal.name.as_str(),
                self.screen_of(&terminal.display, category),
            )
        }))
    }

    /// For a step that fails after the failure that is explained.
    pub(super) fn keep_log_of(&mut self, number: StepNumber) {
        let is_own = |helper: &&Helper| helper.step.number == number;
        let log = self
            .session
            .helpers()
            .iter()
            .rfind(is_own)
            .and_then(|helper| self.log_of(helper, true));
        self.outcome.explanation.logs.extend(log);
    }

    fn log_of(&self, helper: &Helper, is_culprit: bool) -> Option<Log> {
        let text = self.surroundings.masks.redact(&helper.output.tail());
        (is_culprit || !text.trim().is_empty()).then(|| Log {
            title: helper.step.title.clone(),
            text,
            may_explain_failure: is_culprit || helper.kind == Kind::Service,
        })
    }

    fn screen_of(&self, display: &Display, category: Category) -> String {
        let frame = match category {
            Category::SnapshotMismatch => display.frame().clone(),
            _ => display.evidence_frame(),
        };
        let reads_history = self.current.is_some_and(|current| current.reads_history);
        let area = if reads_history {
            Area::WITH_HISTORY
        } else {
            Area::SCREEN
        };
        self.surroundings
            .masks
            .secrets_only()
            .text_of(&frame, &area, Detail::Text)
    }

    fn explain_run_timeout(&self, error: &mut RunError) {
        let limit = self.surroundings.header().run_timeout;
        let limit_ms = thousands(limit.as_millis());
        error.hints.push(format!(
            "All steps together may take {limit_ms} ms. Raise \"run_timeout_ms\" for more."
        ));
        let starved = self.session.starved_for();
        if starved > limit / 3 {
            let starved_ms = thousands(starved.as_millis());
            error.failure.message +=
                &format!("; the machine was busy, and the target waited {starved_ms} ms for a CPU");
            error
                .hints
                .push("Fewer --jobs would leave each target more CPU time.".into());
        }
    }

    /// The output of the step that is to blame, of each service, and of the latest commands.
    fn logs(&self, culprit: Option<StepNumber>) -> Vec<Log> {
        let log = |helper: &Helper| self.log_of(helper, Some(helper.step.number) == culprit);
        let mut logs: Vec<_> = self.session.helpers().iter().filter_map(log).collect();
        while logs.len() > MAX_LOGS {
            logs.remove(
                logs.iter()
                    .position(|log| !log.may_explain_failure)
                    .unwrap_or(0),
            );
        }
        logs
    }
}

/// Most runtimes give the cause first, and Python gives it last.
fn both_ends_of(report: &str) -> String {
    let mut lines: Vec<String> = report
        .lines()
        .map(|line| line.trim_matches('\r').into())
        .collect();
    let middle = FIRST_REPORT_LINES..lines.len().saturating_sub(LAST_REPORT_LINES);
    if middle.len() > 1 {
        let gap = format!("… {} more lines …", middle.len());
        lines.splice(middle, [gap]);
    }
    lines.join("\n") + "\n"
}

#[test]
fn a_long_crash_report_keeps_its_start_and_its_end() {
    let report: String = (1..=40)
        .map(|number| format!("line {number}\r\n"))
        .collect();
    let shown = both_ends_of(&report);
    assert!(shown.starts_with("line 1\n") && shown.ends_with("line 40\n"));
    assert!(shown.contains("line 15\n… 17 more lines …\nline 33\n"));
    assert_eq!(both_ends_of("one\r\ntwo"), "one\ntwo\n");
}
