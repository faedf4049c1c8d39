//! What searches have seen beside their findings: what is unconfirmed or ignored, and the screens that they reached.

use maud::{Markup, html};

use super::case::command;
use super::{Budget, grid};
use crate::report::{Aside, Reached, Suite, when_on};
use crate::terminal::Size;
use crate::text::{counted, escape_line};

const MAX_SHOWN: usize = 500;

fn aside(aside: &Aside, budget: &mut Budget) -> Markup {
    html! {
        details.case.skipped open {
            summary { span.status { (escape_line(&aside.label)) } span.label { b { (escape_line(&aside.story.title)) } } }
            div.body { div.evidence {
                p { code { (escape_line(&when_on(&aside.story.way))) } " (" (escape_line(&aside.reason)) ")" }
                (budget.spend(html! { div.terminal tabindex="0" { (grid::of_text(&aside.screen, Size::DEFAULT.width)) } }))
                @if let Some(line) = &aside.story.command { (command("Try it", line)) }
            } }
        }
    }
}

fn reached(screen: &Reached, budget: &mut Budget) -> Markup {
    html! {
        figure {
            figcaption { span.caption { @if screen.way.is_empty() { "At the start" } @else { (escape_line(&screen.title)) } } }
            (budget.spend(html! { div.terminal tabindex="0" { (grid::of_text(&screen.text, screen.width)) } }))
            (command("", screen.command.as_ref().unwrap_or(&when_on(&screen.way))))
        }
    }
}

pub fn render(suite: &Suite, budget: &mut Budget) -> Markup {
    let screens = &suite.exploration.screens;
    let mut groups: Vec<Vec<&Reached>> = Vec::new();
    for screen in screens.iter().take(MAX_SHOWN) {
        match groups
            .iter_mut()
            .find(|group| group[0].group == screen.group)
        {
            Some(group) => group.push(screen),
            None => groups.push(vec![screen]),
        }
    }
    html! {
        section.asides { @for one in &suite.exploration.asides { (aside(one, budget)) } }
        section.reached {
            h2 { (counted(screens.len(), "screen")) " reached" }
            @for search in &suite.report.searches { p.hint { "Seed " (search.seed) ": " (search) } }
            @for gap in &suite.exploration.gaps { p.hint { (escape_line(gap)) } }
            @for (index, group) in groups.iter().enumerate() {
                details.group open[index == 0] {
                    summary { b { (escape_line(&group[0].group)) } " " span.time { (counted(group.len(), "screen")) } }
                    div { @for screen in group { (reached(screen, budget)) } }
                }
            }
            @if screens.len() > MAX_SHOWN { p.missing { "Those with the longest ways are left out." } }
        }
    }
}
