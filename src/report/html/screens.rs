//! The screens that a search has reached, each with the shortest way to it.

use maud::{Markup, html};

use super::{Budget, grid};
use crate::report::Exploration;
use crate::text::{counted, escape_line};

const MAX_SHOWN: usize = 500;

pub fn render(exploration: &Exploration, budget: &mut Budget) -> Markup {
    let screens = &exploration.screens;
    html! {
        section.reached {
            h2 { (counted(screens.len(), "screen")) " reached" }
            div {
                @for screen in screens.iter().take(MAX_SHOWN) {
                    figure {
                        figcaption { @if screen.way.is_empty() { "At the start" } @else { code { (escape_line(&screen.way)) } } }
                        (budget.spend(html! { div.terminal tabindex="0" { (grid::of_text(&screen.text, screen.width)) } }))
                    }
                }
            }
            @if screens.len() > MAX_SHOWN { p.missing { "Those with the longest ways are left out." } }
        }
    }
}
