//! One spec on the page: why it failed, its steps, and its evidence.

use maud::{Markup, html};

use super::player::{NoPlayer, Player};
use super::{Budget, anchor, diff, grid};
use crate::report::{Attachment, Case, duration, when_on};
use crate::results::{Status, StepStatus};
use crate::spec::StepNumber;
use crate::terminal::MAX_WIDTH;
use crate::text::{escape_block, escape_line};

pub fn render(case: Case, is_open: bool, budget: &mut Budget) -> Markup {
    let Case { result, details } = case;
    let has_run = !matches!(result.status, Status::NotRun | Status::Skipped);
    let player = Player::new(case, budget);
    html! {
        details.case.(result.status) id=(anchor(case)) open[is_open] data-ms=(result.duration_ms) {
            summary {
                span.status { @if result.is_a_change() { "changed" } @else { (result.status.to_string().replace('_', " ")) } }
                span.label {
                    b { (escape_line(case.title())) } " " code { (escape_line(&case.location())) }
                    @if let Some(runs) = case.repeats() { " " span.runs { (runs) } }
                    @for warning in &details.warnings { span.warning { "Warning: " (escape_line(&warning.to_string())) } }
                }
                @if has_run { span.time { (duration(result.duration_ms)) } }
                a.link href={ "#" (anchor(case)) } aria-label="Link to this spec" { "#" }
            }
            @if result.is_red() || result.is_a_change() { (why(case)) }
            @if result.status == Status::Skipped && !result.is_a_change() { p.skipped-because { "It was skipped because its \"os\" does not list the system that it ran on." } }
            @if result.is_of_a_spec() {
                div.body {
                    (steps(case, player.as_ref().ok()))
                    div.evidence { (evidence(case, &player, budget)) }
                }
            }
        }
    }
}

fn why(case: Case) -> Markup {
    let Case { result, details } = case;
    html! {
        div.why {
            @if let Some(story) = &details.story { p.step { (escape_line(&when_on(&story.way))) } }
            @else if let Some(step) = case.failed_step() { p.step { (escape_line(&step)) } }
            @if let Some(story) = details.story.as_ref().filter(|story| !story.lines.is_empty()) { (diff::of_lines(&story.lines)) }
            @if details.steps.is_empty() && case.failed_step().is_some() {
                p.hint { "Its texts, lines and hints are missing: a report does not hold them. Run with --artifacts-dir, and merge with that directory below --evidence-root." }
            }
            @for definition in case.definitions() { p.hint { (escape_line(&definition)) } }
            @for failure in result.failure.iter().filter(|_| !result.is_a_change()).chain(result.other_failures()) {
                p { span.category { (failure.category) } " " (escape_line(&failure.message)) }
            }
            @for hint in details.hints.iter().filter(|_| !result.is_a_change()) { p.hint { (escape_line(hint)) } }
            @if let Some(path) = result.retained_path() { p.hint { "Workspace retained at " code { (escape_line(path)) } } }
        }
    }
}

fn steps(case: Case, player: Option<&Player>) -> Markup {
    html! {
        ol.steps aria-label="Steps" {
            @for (index, (number, step)) in case.result.all_steps().enumerate().filter(|(_, _)| !player.is_some_and(|player| player.is_a_walk)) {
                @let stop = player.and_then(|player| player.stops.iter().find(|stop| stop.step == Some(number)));
                @let place = case.details.steps.get(index).map(|step| step.location.to_string());
                li class=(step.status) title=[place] data-frame=[stop.map(|stop| stop.frame)] data-caption=[stop.map(|stop| &stop.caption)]
                    aria-current=[stop.filter(|stop| stop.is_first_shown).map(|_| "step")] {
                    span.number { @match number { StepNumber::Setup(_) => "setup ", StepNumber::Teardown(_) => "teardown ", StepNumber::Step(_) => "" } (step.number) }
                    span.label { (escape_line(&case.step_label(index, step))) }
                    span.time { @if step.status == StepStatus::NotRun { "not run" } @else { (duration(step.duration_ms)) } }
                    span.mark role="img" aria-label=(step.status) {}
                }
            }
            @for stop in player.iter().flat_map(|player| &player.stops).filter(|stop| stop.step.is_none()) {
                li.extra data-frame=(stop.frame) data-caption=(stop.caption) aria-current=[stop.is_first_shown.then_some("step")] {
                    span.label { (stop.caption) }
                }
            }
        }
    }
}

/// A log as a terminal would have left it: progress lines overwrite each other, and tabs reach their stops.
fn as_shown(log: &str) -> String {
    const TAB_WIDTH: usize = 8;
    let line_as_shown = |line: &str| {
        let (mut cells, mut col) = (Vec::new(), 0);
        for character in
            anstream::adapter::strip_str(&line.replace("\x1b[K", "\x0c").replace("\x1b[2K", "\x0c"))
                .to_string()
                .chars()
        {
            match character {
                '\r' => col = 0,
                '\x0c' => cells.truncate(col),
                '\t' => col = (col + 1).next_multiple_of(TAB_WIDTH),
                _ => {
                    cells.resize(cells.len().max(col + 1), ' ');
                    cells[col] = character;
                    col += 1;
                }
            }
        }
        String::from_iter(cells) + "\n"
    };
    log.lines().map(line_as_shown).collect()
}

pub fn command(purpose: &str, command: &str) -> Markup {
    html! { p.command { span { (purpose) } code { (escape_line(command)) } } }
}

fn evidence(case: Case, player: &Result<Player, NoPlayer>, budget: &mut Budget) -> Markup {
    let Case { result, details } = case;
    let first_step = result
        .failed_step()
        .map(|(number, _)| format!(" at {number}"))
        .unwrap_or_default();
    html! {
        @match player {
            Ok(player) => {
                (player.render())
                @if !matches!(details.screen, Attachment::None) {
                    details open[case.has_several_screens()] { summary { "Screen as text" } (screen(case, budget)) }
                }
            }
            Err(reason) => { (screen(case, budget)) p.no-player { (reason) } }
        }
        @match &details.diff {
            Attachment::None => {}
            Attachment::Missing(reason) => p.missing { "Diff missing: " (escape_line(reason)) },
            Attachment::Text(text) => (budget.spend(diff::render(&format!("Diff{first_step}"), text))),
        }
        @for later in &details.later_diffs { (budget.spend(diff::render(&format!("Diff at {}", later.step), &later.text))) }
        @for log in &details.logs {
            details.log open[log.may_explain_failure] {
                summary { "Output of " (escape_line(&log.title)) }
                // A browser drops one line feed at the start of `pre`.
                (budget.spend(html! { pre.terminal tabindex="0" { "\n" (escape_block(&as_shown(&log.text))) } }))
            }
        }
        @for path in &details.baselines_written { p.written { "New baseline: " code { (escape_line(path)) } } }
        (command("Run it again", &case.command()))
        @if let Some(line) = details.story.as_ref().and_then(|story| story.command.as_ref()) { (command("Try it", line)) }
        @if case.result.finding.is_some() { (command("Keep it as a test", &crate::report::keep_command(&case.result.spec_path))) }
        @if let Some(review) = case.review_command() {
            (command("Review the change", &review))
        }
    }
}

fn screen(case: Case, budget: &mut Budget) -> Markup {
    let size = case.result.resizes.last().unwrap_or(&case.result.viewport);
    match &case.details.screen {
        Attachment::None => html! {},
        Attachment::Missing(reason) => html! { p.missing { "Screen missing: " (escape_line(reason)) } },
        Attachment::Text(text) if case.has_several_screens() => budget.spend(html! {
            @for (name, screen) in crate::run::terminal_screens(text) {
                @let widest = screen.lines().map(unicode_width::UnicodeWidthStr::width).max().unwrap_or(0);
                figure {
                    figcaption { "Screen of " (escape_line(name)) " at the failure" }
                    div.terminal tabindex="0" { (grid::of_text(&screen, size.width.max(widest.min(MAX_WIDTH.into()) as u16))) }
                }
            }
        }),
        Attachment::Text(text) => budget.spend(html! {
            figure { figcaption { "Screen at the failure · " (size) } div.terminal tabindex="0" { (grid::of_text(text, size.width)) } }
        }),
    }
}
