//! One self-contained page. `maud` escapes every value; only the style sheet and the script are inserted raw.
//!
//! This file has the overview. Each spec is a `case`, whose `player` shows the screen of each step as a `grid`.

mod case;
mod diff;
mod grid;
mod player;
mod screens;

use std::time::{Duration, Instant};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Case, Suite, duration};
use crate::text::escape_line;

const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Screens and diffs stop here, so that a browser can still open the page.
const MAX_EVIDENCE_BYTES: usize = 48 << 20;
const MAX_REPLAY_TIME: Duration = Duration::from_secs(60);
const OPEN_FAILURES: usize = 5;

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
            None => {
                html! { p.missing { "Left out to keep this page small. The evidence files have it." } }
            }
        }
    }
}

/// The same in every run, so that a link to a spec keeps working.
fn anchor(case: Case) -> String {
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'/' | b'.' | b'-' | b'_' => {
            char::from(byte).to_string()
        }
        _ => format!("~{byte:02x}"),
    };
    format!(
        "spec-{}",
        case.result.spec_path.bytes().map(spell).collect::<String>()
    )
}

fn when(suite: &Suite) -> String {
    let started = suite
        .period
        .and_then(|period| chrono::DateTime::from_timestamp_millis(period.start));
    match suite.period.zip(started) {
        Some((period, started)) => {
            format!(
                "{} · took {}",
                started.format("%Y-%m-%d %H:%M UTC"),
                duration(period.end.abs_diff(period.start))
            )
        }
        None => {
            let total = suite
                .report
                .results
                .iter()
                .fold(0, |sum, result| result.duration_ms.saturating_add(sum));
            format!("{} in all specs together", duration(total))
        }
    }
}

fn overview(suite: &Suite) -> Markup {
    let (report, summary) = (&suite.report, suite.report.summary);
    let counts = [
        ("failed", "failed", summary.failed),
        ("cancelled", "cancelled", summary.cancelled),
        ("passed", "passed", summary.passed),
        ("skipped", "skipped", summary.skipped.unwrap_or(0)),
        ("not_run", "not run", summary.not_run),
    ];
    let counts: Vec<_> = counts.into_iter().filter(|count| count.2 > 0).collect();
    html! {
        header {
            p.brand { span aria-hidden="true" { "❯ " } "playtestr" }
            h1 class=(if summary.is_green() { "passed" } else { "failed" }) { (suite.headline()) }
            div.bar aria-hidden="true" {
                @for (class, _, count) in &counts { span class=(class) style={ "flex-grow:" (count) } {} }
            }
            ul.counts {
                @for (class, label, count) in &counts { li class=(class) { b { (count) } " " (label) } }
                li.host { (escape_line(&format!("{} · {}/{} · {}", when(suite), report.os, report.arch, report.runner_version))) }
            }
            @if suite.failures().nth(1).is_some() {
                nav aria-label="Failures" {
                    @for case in suite.failures() { a href={ "#" (anchor(case)) } { (escape_line(case.title())) } } }
            }
            search hidden {
                input #search type="search" placeholder="Search names, paths and errors" aria-label="Search";
                select #status aria-label="Status" {
                    option value="" { "Any status" }
                    @for (class, label, _) in &counts { option value=(class) { (label) } }
                }
                select #order aria-label="Order" { option value="" { "Failures first" } option value="time" { "Slowest first" } }
                output #shown {}
            }
        }
    }
}

pub fn render(suite: &Suite) -> String {
    let mut budget = Budget {
        bytes: MAX_EVIDENCE_BYTES,
        replay_until: Instant::now() + MAX_REPLAY_TIME,
    };
    let others = suite.cases().filter(|case| !case.result.is_red());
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
                (overview(suite))
                main {
                    @for (index, case) in suite.failures().chain(others).enumerate() {
                        (case::render(case, (case.result.is_red() || case.result.is_a_change()) && index < OPEN_FAILURES, &mut budget))
                    }
                }
                @if !suite.report.searches.is_empty() { (screens::render(suite, &mut budget)) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}
