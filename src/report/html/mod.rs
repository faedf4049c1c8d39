//! One self-contained page. `maud` escapes every value; only the style sheet and the script are inserted raw.

mod grid;

use std::time::{Duration, Instant};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::console::show_invisible;
use super::{Attachment, Case, Suite, duration};
use crate::results::{Status, StepStatus};
use crate::run::trace::{self, MAX_TRACE_BYTES};
use crate::text::{escape_block, escape_line};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Screens and diffs stop here, so that a browser can still open the page.
const MAX_EVIDENCE_BYTES: usize = 48 << 20;
const MAX_BYTES_PER_TRACE: usize = 4 << 20;
const MAX_REPLAY_TIME: Duration = Duration::from_secs(60);

struct Budget {
    bytes: usize,
    replay_until: Instant,
}

impl Budget {
    fn spend(&mut self, markup: Markup) -> Markup {
        match self.bytes.checked_sub(markup.0.len()) {
            Some(left) => {
                self.bytes = left;
                markup
            }
            None => html! { p.missing { "Left out to keep this page small. The evidence files have it." } },
        }
    }
}

pub fn render(suite: &Suite) -> String {
    let report = &suite.report;
    let summary = report.summary;
    let counts = [
        ("failed", "failed", summary.failed),
        ("cancelled", "cancelled", summary.cancelled),
        ("passed", "passed", summary.passed),
        ("skipped", "skipped", summary.skipped.unwrap_or(0)),
        ("not_run", "not run", summary.not_run),
    ];
    let total_ms = report.results.iter().fold(0, |sum, result| result.duration_ms.saturating_add(sum));
    let mut budget = Budget { bytes: MAX_EVIDENCE_BYTES, replay_until: Instant::now() + MAX_REPLAY_TIME };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "playtestr: " (suite.headline()) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    p.brand { span aria-hidden="true" { "❯ " } "playtestr" }
                    h1 class=(if summary.is_green() { "passed" } else { "failed" }) { (suite.headline()) }
                    div.bar aria-hidden="true" {
                        @for (class, _, count) in counts.iter().filter(|count| count.2 > 0) {
                            span class=(class) style={ "flex-grow:" (count) } {}
                        }
                    }
                    ul.counts {
                        @for (class, label, count) in counts.iter().filter(|count| count.2 > 0) {
                            li class=(class) { b { (count) } " " (label) }
                        }
                        li.host {
                            (escape_line(&format!("{} · {}/{} · {}", duration(total_ms), report.os, report.arch, report.runner_version)))
                        }
                    }
                }
                main {
                    @for (index, case) in suite.cases().enumerate().filter(|(_, case)| case.result.is_red()) {
                        (failure(index, case, &mut budget))
                    }
                    (all_specs(suite))
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}

fn failure(index: usize, case: Case, budget: &mut Budget) -> Markup {
    let (result, details) = (case.result, case.details);
    let (frames, frame_of_step) = replay(case, budget);
    let failed_at = result.steps.iter().position(|step| step.status == StepStatus::Failed);
    let shown_step = frame_of_step.len().checked_sub(1).map(|last| failed_at.map_or(last, |failed| failed.min(last)));
    html! {
        article.case id={ "spec-" (index) } {
            div.title {
                h2 { (escape_line(&result.name)) }
                p { code { (escape_line(&case.location())) } " · " (duration(result.duration_ms)) " · " (result.viewport) }
            }
            div.why {
                @for failure in result.failure.iter().chain(result.other_failures()) {
                    p { span.category { (failure.category) } " " (escape_line(&failure.message)) }
                }
                @for hint in &details.hints { p.hint { (escape_line(hint)) } }
                @if let Some(path) = result.retained_path() { p.hint { "Workspace retained at " code { (escape_line(path)) } } }
            }
            div.body {
                @if !result.steps.is_empty() {
                    ol.steps aria-label="Steps" {
                        @for (at, step) in result.steps.iter().enumerate() {
                            li class=(step.status) data-frame=[frame_of_step.get(at)] aria-current=[(Some(at) == shown_step).then_some("step")] {
                                span.number { (step.number) }
                                span.label { (escape_line(&case.step_label(result.setup.len() + at, step))) }
                                span.time {
                                    @if step.status == StepStatus::NotRun { "not run" } @else { (duration(step.duration_ms)) }
                                }
                                span.mark role="img" aria-label=(step.status) {}
                            }
                        }
                    }
                }
                div.evidence {
                    (attachment("Diff", &details.diff, budget))
                    @if let Some(shown) = shown_step {
                        figure.player {
                            figcaption { span.caption aria-live="polite" { "Screen after step " (shown + 1) } }
                            div.terminal tabindex="0" {
                                @for (number, frame) in frames.into_iter().enumerate() {
                                    div.frame hidden[number != frame_of_step[shown]] { (frame) }
                                }
                            }
                        }
                        details { summary { "Screen as text" } (attachment("Screen", &details.screen, budget)) }
                    } @else {
                        (attachment("Screen", &details.screen, budget))
                    }
                    p.rerun { "Run it again: " code { (escape_line(&case.command(""))) } }
                }
            }
        }
    }
}

/// The distinct screens of the trace, and which of them each step ends on.
fn replay(case: Case, budget: &mut Budget) -> (Vec<Markup>, Vec<usize>) {
    let (mut frames, mut frame_of_step) = (Vec::new(), Vec::new());
    if budget.bytes <= MAX_BYTES_PER_TRACE || Instant::now() >= budget.replay_until {
        return Default::default();
    }
    let Some(Ok(cast)) = case.details.trace.as_ref().map(|file| file.read(MAX_TRACE_BYTES)) else {
        return Default::default();
    };
    let (mut previous, mut bytes) = (None, 0);
    let replayed = trace::replay(&cast, budget.replay_until, |frame| {
        if previous.as_ref() != Some(&frame) {
            let markup = grid::render(&frame);
            bytes += markup.0.len();
            frames.push(markup);
            previous = Some(frame);
        }
        frame_of_step.push(frames.len() - 1);
        bytes <= MAX_BYTES_PER_TRACE && frame_of_step.len() <= case.result.steps.len()
    });
    // Half a run would end on a screen that is not the failing one.
    if replayed.is_none() {
        return Default::default();
    }
    budget.bytes -= bytes;
    (frames, frame_of_step)
}

fn attachment(title: &str, attachment: &Attachment, budget: &mut Budget) -> Markup {
    match attachment {
        Attachment::None => html! {},
        Attachment::Missing(reason) => html! { p.missing { (title) " missing: " (escape_line(reason)) } },
        Attachment::Text(text) if title == "Diff" => budget.spend(html! {
            figure {
                figcaption { (title) }
                pre.diff tabindex="0" {
                    @for (number, line) in text.lines().enumerate() {
                        @let class = match line.chars().next() {
                            _ if number < 2 => "head",
                            Some('@') => "head",
                            Some('+') => "added",
                            Some('-') => "removed",
                            _ => "same",
                        };
                        span class=(class) { (escape_line(&show_invisible(line))) "\n" }
                    }
                }
            }
        }),
        // A browser drops one line feed at the start of `pre`, and a screen may begin with a blank row.
        Attachment::Text(text) => budget.spend(html! {
            figure { figcaption { (title) } pre.terminal tabindex="0" { "\n" (escape_block(text)) } }
        }),
    }
}

fn all_specs(suite: &Suite) -> Markup {
    html! {
        section.all {
            h2 { "All specs" }
            ul {
                @for (index, Case { result, details }) in suite.cases().enumerate() {
                    li class=(result.status) {
                        span.status { (result.status.to_string().replace('_', " ")) }
                        span.label {
                            @if result.is_red() {
                                a href={ "#spec-" (index) } { (escape_line(&result.name)) }
                            } @else {
                                (escape_line(&result.name))
                            }
                            " " code { (escape_line(&result.spec_path)) }
                            @for warning in &details.warnings { span.warning { "Warning: " (escape_line(&warning.text)) } }
                        }
                        span.time { @if !matches!(result.status, Status::NotRun | Status::Skipped) { (duration(result.duration_ms)) } }
                    }
                }
            }
        }
    }
}
