//! What a run prints.

use super::collector::LiveReport;
use super::github::Annotations;
use super::{Attachment, Case, Suite, duration};
use crate::output::{BOLD, CYAN, DIM, GREEN, Lines, PLAIN, Progress, RED, Stdout, YELLOW};
use crate::results::{Category, Status, StepResult, StepStatus};
use crate::suite::Selected;

/// The evidence file has the rest.
const MAX_SHOWN_LINES: usize = 220;

pub struct Console<'a> {
    stdout: &'a mut Stdout,
    annotations: Option<Annotations>,
    total: usize,
    done: usize,
    /// The spec that started last.
    running: String,
    progress: Progress,
}

impl<'a> Console<'a> {
    pub fn new(stdout: &'a mut Stdout, total: usize, annotations: Option<Annotations>) -> Self {
        Self {
            stdout,
            annotations,
            total,
            done: 0,
            running: String::new(),
            progress: Progress::default(),
        }
    }

    fn show_progress(&self) {
        if self.done < self.total {
            self.progress.show(&format!(
                "[{}/{}] running {}",
                self.done, self.total, self.running
            ));
        }
    }

    pub fn summarize(&mut self, suite: &Suite) {
        let mut lines = Lines::default();
        lines.add(&[(PLAIN, &format!("Suite: {}", suite.report.summary))]);
        for Case { result, .. } in suite.failures() {
            let step_in = |steps: &[StepResult]| {
                steps
                    .iter()
                    .find(|step| step.status == StepStatus::Failed)
                    .map(|step| step.number.to_string())
            };
            let fields = [
                ("status", Some(result.status.to_string())),
                (
                    "category",
                    result
                        .failure
                        .as_ref()
                        .map(|failure| failure.category.to_string()),
                ),
                ("step", step_in(&result.steps)),
                ("setup", step_in(&result.setup)),
                ("teardown", step_in(&result.teardown)),
                ("screen", result.evidence.screen_path.clone()),
                ("diff", result.evidence.diff_path.clone()),
                ("output", result.evidence.output_path.clone()),
            ];
            let fields: String = fields
                .into_iter()
                .filter_map(|(name, value)| Some(format!(" {name}={}", value?)))
                .collect();
            lines.add(&[(PLAIN, &format!("  {}{fields}", result.spec_path))]);
        }
        self.stdout.print(&lines);
    }
}

impl LiveReport for Console<'_> {
    fn started(&mut self, selected: &Selected) {
        self.running.clone_from(&selected.shown);
        self.show_progress();
    }

    fn finished(&mut self, case: Case) {
        let lines = describe(case);
        self.progress.show("");
        let shows_screens = case.result.is_red()
            || !case.details.step_screens.is_empty()
            || !case.details.written_diffs.is_empty();
        if self.annotations.is_some() && shows_screens {
            self.stdout.print_verbatim(&lines);
        } else {
            self.stdout.print(&lines);
        }
        if let Some(annotations) = &mut self.annotations {
            self.stdout.raw(&annotations.for_case(case));
        }
        self.done += 1;
        self.show_progress();
    }
}

fn describe(case: Case) -> Lines {
    let Case { result, details } = case;
    let mut lines = Lines::default();
    headline(case, &mut lines);
    for (index, (step, screen)) in result.steps.iter().zip(&details.step_screens).enumerate() {
        let label = case.step_label(result.setup.len() + index, step);
        framed(
            &format!("screen after step {}: {label}", step.number),
            screen,
            &mut lines,
        );
    }
    if result.is_red() {
        explain(case, &mut lines);
    }
    for warning in &details.warnings {
        lines.add(&[(YELLOW, "  warning: "), (PLAIN, &warning.to_string())]);
    }
    for diff in &details.written_diffs {
        framed("diff", diff, &mut lines);
    }
    let mut add_field =
        |label: &str, value: &str| lines.add(&[(CYAN, &format!("  {label}: ")), (PLAIN, value)]);
    for path in &details.baselines_written {
        add_field("updated", path);
    }
    if let Some(trace) = &details.trace {
        add_field("trace", &trace.shown);
    }
    if let Some(path) = result.retained_path() {
        add_field("workspace retained", path);
    }
    if result.status == Status::Failed {
        add_field("rerun", &case.command());
        if let Some(command) = case.try_command() {
            add_field("look", &command);
        }
        if let Some(command) = case.review_command() {
            add_field("review", &command);
        }
        lines.add(&[]);
    }
    lines
}

fn headline(case: Case, lines: &mut Lines) {
    let result = case.result;
    let repeats = case
        .repeats()
        .map(|runs| format!(", {runs}"))
        .unwrap_or_default();
    let (style, label) = match result.status {
        Status::Passed => (GREEN, "PASS"),
        Status::Failed => (RED, "FAIL"),
        Status::Cancelled => (YELLOW, "CANCELLED"),
        Status::Skipped => (YELLOW, "SKIP"),
        Status::NotRun => return,
    };
    let is_file_name = result.spec_path.rsplit('/').next() == Some(&result.name);
    let name = if is_file_name {
        String::new()
    } else {
        format!(" - {}", result.name)
    };
    let note = match result.status {
        Status::Skipped => format!(" (not for {})", crate::host::os()),
        _ => format!(" ({}{repeats})", duration(result.duration_ms)),
    };
    lines.add(&[
        (style.bold(), label),
        (PLAIN, &format!(" {}{name}", result.spec_path)),
        (DIM, &note),
    ]);
}

/// The step, the failures, the diff or the screen, and the hints.
pub fn explain(case: Case, lines: &mut Lines) {
    if let Some(step) = case.failed_step() {
        let location = case
            .failed_step_details()
            .map_or_else(|| case.location(), |step| step.location.to_string());
        lines.add(&[(BOLD, &format!("  {location}: ")), (PLAIN, &step)]);
    }
    for definition in case.definitions() {
        lines.add(&[(PLAIN, &format!("    {definition}"))]);
    }
    for failure in case.failures() {
        lines.add(&[(RED, &format!("  {failure}"))]);
    }
    let is_cancelled = case.result.category() == Some(Category::Cancelled);
    let has_diff = matches!(case.details.diff, Attachment::Text(_));
    if let Attachment::Text(diff) = &case.details.diff {
        framed("diff", diff, lines);
    }
    if let Attachment::Text(screen) = &case.details.screen
        && !is_cancelled
    {
        if case.has_several_screens() {
            for (name, screen) in crate::run::terminal_screens(screen) {
                framed(&format!("screen of {name}"), &screen, lines);
            }
        } else if !has_diff {
            framed("screen", screen, lines);
        }
    }
    for later in &case.details.later_diffs {
        lines.add(&[(BOLD, &format!("  {} differs too:", later.step))]);
        framed("diff", &later.text, lines);
    }
    for log in case.logs_that_may_explain().filter(|_| !is_cancelled) {
        framed(&format!("output of {}", log.title), &log.text, lines);
    }
    for hint in &case.details.hints {
        lines.add(&[(CYAN, "  hint: "), (PLAIN, hint)]);
    }
}

fn framed(title: &str, text: &str, lines: &mut Lines) {
    if text.trim().is_empty() {
        lines.add(&[(DIM, &format!("  the {title} is blank"))]);
        return;
    }
    lines.add(&[(DIM, &format!("  ┌─ {title}"))]);
    let (is_diff, count) = (title == "diff", text.lines().count());
    // The top of a diff says most, and the bottom of a screen with its history.
    let skipped = if is_diff {
        0
    } else {
        count.saturating_sub(MAX_SHOWN_LINES)
    };
    for line in text.lines().skip(skipped).take(MAX_SHOWN_LINES) {
        let style = match line.chars().next() {
            _ if !is_diff => PLAIN,
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => CYAN,
            _ => PLAIN,
        };
        let line = if is_diff {
            show_invisible(line)
        } else {
            line.into()
        };
        lines.add(&[
            (DIM, if line.is_empty() { "  │" } else { "  │ " }),
            (style, &crate::text::shorten(&line, 4_000)),
        ]);
    }
    let more = if count > MAX_SHOWN_LINES {
        format!(" {} more lines", count - MAX_SHOWN_LINES)
    } else {
        String::new()
    };
    lines.add(&[(DIM, &format!("  └─{more}"))]);
}

/// In a changed line, spells out the characters that would make it look unchanged.
pub fn show_invisible(line: &str) -> String {
    if !line.starts_with(['+', '-']) {
        return line.into();
    }
    let visible = line.trim_end_matches(' ');
    let spell = |character: char| match character {
        '\u{a0}' | '\u{ad}' | '\u{2000}'..='\u{200f}' | '\u{202f}' | '\u{2060}' | '\u{feff}' => {
            character.escape_unicode().to_string()
        }
        _ => character.to_string(),
    };
    visible.chars().map(spell).collect::<String>() + &"·".repeat(line.len() - visible.len())
}
