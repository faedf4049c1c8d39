//! Steps that could pass without proving anything. A [`Weakness`] says why, and what to write instead. [`find`] knows
//! those that show without running the spec.

use std::collections::HashMap;

use super::{
    Action, Area, Check, MAIN, Matcher, Open, Pattern, Role, Rows, Search, Spec, State, Step,
    StepNumber, StyleMatcher, index_of,
};
use crate::terminal::{Key, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weakness {
    AlreadyTrue,
    AbsentBeforeAnythingSeen,
    NeverThere,
    CutOffByResize,
    MadeByResize,
    OnlyEcho,
    FitsBlankScreen,
    LiteralPath,
    MaskedAway,
    ChordSentAs { chord: Key, plain: Key },
    LineModesUnchecked,
    OnlyOldText,
    Covered,
    EndedUnasked,
    ControlCharacterInPath,
    OnlyInputLine,
    AlreadyGone,
    NothingPressed,
    OwnWrite,
    LooksForLabel,
    BareLineFeed,
    ShownBeforeEnter,
}

impl Weakness {
    /// Follows the step's description. Safe for a report.
    pub fn problem(self) -> String {
        let cause = match self {
            Self::AlreadyTrue => "was already true before the input or change that precedes it",
            Self::AbsentBeforeAnythingSeen => "can pass before the target has drawn anything",
            Self::NeverThere => {
                "looks for something that was never there, in that region and style"
            }
            Self::CutOffByResize => {
                "passes because the resize cut the text off, whatever the target does"
            }
            Self::MadeByResize => "is met by what the resize itself has made of the screen",
            Self::OnlyEcho => "is met by the terminal's own echo of the submitted line",
            Self::OnlyInputLine => {
                "is met by the submitted line, where the target shows it after its prompt"
            }
            Self::AlreadyGone => "looks for something that was already gone at the last check",
            Self::NothingPressed => "pressed no key, since its text was on the screen already",
            Self::OwnWrite => "is met by what the spec itself has written",
            Self::LooksForLabel => "looks for a label that only baselines and evidence have",
            Self::BareLineFeed => "looks for a line end that the terminal writes in another way",
            Self::ShownBeforeEnter => {
                "looks only from Enter on, for a line that was shown as it was typed"
            }
            Self::FitsBlankScreen => "also fits a blank screen",
            Self::LiteralPath => {
                "has a path that is taken literally, with no variable, ~ or wildcard"
            }
            Self::MaskedAway => "has masks that leave none of the target's text, or almost none",
            Self::OnlyOldText => {
                "is met by what was there before the latest change, by text that has only moved, or by an echo"
            }
            Self::Covered => "passes because a box has been drawn over the text",
            Self::EndedUnasked => {
                "passes on the last screen of a target that has ended, although no step says that it should"
            }
            Self::ControlCharacterInPath => {
                "has a path with a control character in it, such as a tab"
            }
            Self::LineModesUnchecked => {
                return "did not check echo and line mode, which this system does not show, and may not have seen \
                        colours, autowrap, origin mode, insert mode or a scrolling region"
                    .into();
            }
            Self::ChordSentAs { .. } => {
                return "is a chord that the target cannot tell from a plainer key".into();
            }
        };
        format!("{cause}, so it proves nothing")
    }

    pub fn advice(self) -> String {
        match self {
            Self::AlreadyTrue => "Expect something that only appears afterwards. Version 5 also has \"new\": true for the same text in a new place, and \"still\": true for no change.",
            Self::LineModesUnchecked => "Check \"restored\" on Linux or macOS too.",
            Self::AbsentBeforeAnythingSeen => "Put it after an \"expect\" of the last thing drawn, or after \"exit\".",
            Self::NeverThere => "Give the earlier \"expect\" the same region and style.",
            Self::CutOffByResize | Self::MadeByResize => "Expect what the target draws at the new size instead.",
            Self::AlreadyGone => "Expect it again first. To say that it stays away, use \"count\": 0.",
            Self::NothingPressed => "Say how the row looks once it is reached, with a \"style\" or its marker.",
            Self::OwnWrite => "Check for what only the target would write.",
            Self::OnlyEcho | Self::OnlyInputLine => "Expect the target's answer, in words that were not typed.",
            Self::LooksForLabel => "Matchers see the real text. To check that a secret or a path does not show, take a snapshot.",
            Self::BareLineFeed => "Write \\r\\n for a line end.",
            Self::ShownBeforeEnter => "To say that it stays hidden, check before Enter. To say that it is not repeated, expect it on the screen with \"count\": 1.",
            Self::FitsBlankScreen => "Make it need something that the target draws.",
            Self::LiteralPath => "Name one file, by its path from the top of the workspace.",
            Self::MaskedAway => "Narrow the masks to what varies.",
            Self::OnlyOldText => "Expect something that the target draws in answer to it.",
             Self::Covered => "Close what covers it first. To say that a box has gone, expect its title to go.",
            Self::EndedUnasked => "Add an \"exit\" step if it should end.",
            Self::ControlCharacterInPath => "In JSON, \\t is a tab. Part a path with /.",
            Self::ChordSentAs { chord, plain } => {
                return format!(
                    "{chord} was sent as plain {plain}. Telling them apart takes a version 5 spec, and a target that \
                     turns on the kitty keyboard protocol or modifyOtherKeys."
                );
            }
        }
        .into()
    }

    pub fn about_step(self, number: StepNumber, step: &Step) -> String {
        format!(
            "{number}: {} {}. {}",
            step.action_in_words(),
            self.problem(),
            self.advice()
        )
    }
}

/// What is known of one terminal.
#[derive(Clone, Copy)]
struct Known {
    has_seen_anything: bool,
    size: Size,
}

/// One entry for each of the spec's steps, those of `setup` and `teardown` too.
pub fn find(spec: &Spec) -> Vec<Option<Weakness>> {
    let at_launch = Known {
        has_seen_anything: spec.header.startup_timeout.is_some(),
        size: spec.header.size,
    };
    let mut terminals = HashMap::new();
    let mut weaknesses = Vec::new();
    for step in spec.all_steps() {
        let known = terminals
            .entry(step.terminal().unwrap_or(MAIN))
            .or_insert(at_launch);
        let weakness = of_action(&step.action, spec, *known);
        match &step.action {
            Action::Resize(size) | Action::Open(Open { size, .. }) => known.size = *size,
            Action::Launch(_) => known.has_seen_anything = at_launch.has_seen_anything,
            Action::Mouse(_) | Action::State(_) | Action::Focus(_) => {
                known.has_seen_anything = true
            }
            action if action.role() == Role::Assertion => {
                known.has_seen_anything |= weakness.is_none()
            }
            _ => {}
        }
        weaknesses.push(weakness);
    }
    weaknesses
}

fn of_action(action: &Action, spec: &Spec, known: Known) -> Option<Weakness> {
    match action {
        Action::Expect(matcher) | Action::ExpectStill(matcher) => {
            let parts = || matcher.parts().iter();
            if matcher.is_absence()
                && parts()
                    .filter_map(Matcher::area)
                    .all(|area| area.box_title.is_none())
            {
                return (!known.has_seen_anything).then_some(Weakness::AbsentBeforeAnythingSeen);
            }
            let fits_blank = |part: &Matcher| match part {
                Matcher::Content(search) => fits_blank_screen(search),
                Matcher::Lines(lines, ..) => {
                    !known.has_seen_anything && lines.iter().all(Search::is_blank_row)
                }
                _ => false,
            };
            parts().all(fits_blank).then_some(Weakness::FitsBlankScreen)
        }
        Action::State(State {
            path,
            check: Check::Absent,
        }) if looks_expandable(&path.relative) => Some(Weakness::LiteralPath),
        Action::State(State {
            path,
            check: Check::Absent,
        }) => path
            .relative
            .contains(char::is_control)
            .then_some(Weakness::ControlCharacterInPath),
        Action::Snapshot(snapshot) => {
            is_masked_whole(&snapshot.area, spec, known.size).then_some(Weakness::MaskedAway)
        }
        _ => None,
    }
}

/// A pattern that only a blank screen fits does say something, such as that a line was cleared.
fn fits_blank_screen(search: &Search) -> bool {
    if search.count.is_some()
        || search.area.box_title.is_some()
        || search.style != StyleMatcher::default()
    {
        return false;
    }
    match &search.pattern {
        Pattern::Text(text) => {
            search.area == Area::default() && text.trim_matches([' ', '\n']).is_empty()
        }
        Pattern::Regex(expression) => {
            let is_one_row = match search.area.rows {
                Rows::Cursor => true,
                Rows::Between(first, last) => first == last,
                Rows::All => false,
            };
            let screens = if is_one_row {
                ["", "\x01"]
            } else {
                ["\n\n\n", "\x01\n\n\n"]
            };
            expression
                .for_blank_text()
                .is_some_and(|regex| screens.iter().all(|screen| regex.is_match(screen)))
        }
    }
}

fn looks_expandable(path: &str) -> bool {
    let names_a_variable = |part: &str| {
        part.strip_prefix('$').is_some_and(|name| {
            name.chars()
                .all(|letter| letter.is_ascii_uppercase() || letter == '_')
        })
    };
    path.contains('*') || path.starts_with("~/") || path.split('/').any(names_a_variable)
}

fn is_masked_whole(area: &Area, spec: &Spec, size: Size) -> bool {
    let indexes = |span: Option<(i32, i32)>, length: u16| {
        let (first, last) = span.unwrap_or((1, -1));
        (
            index_of(first, length.into()),
            index_of(last, length.into()),
        )
    };
    let covers = |outer, inner, length| {
        let (outer, inner) = (indexes(outer, length), indexes(inner, length));
        outer.0 <= inner.0 && inner.1 <= outer.1
    };
    spec.header.masks.iter().any(|mask| {
        let hides_any_text = match &mask.pattern {
            None => true,
            Some(Pattern::Regex(regex)) => matches!(
                regex.as_str().trim_matches(['^', '$', '+', '*']),
                "." | r"\S"
            ),
            Some(Pattern::Text(_)) => false,
        };
        let covers_rows = match (mask.area.rows, area.rows) {
            (Rows::All, _) | (Rows::Cursor, Rows::Cursor) => true,
            (Rows::Cursor, _) => false,
            _ if area.scrollback => false,
            (outer, inner) => covers(outer.span(), inner.span(), size.height),
        };
        let is_comparable = mask.area.is_whole() || mask.area.box_title == area.box_title;
        hides_any_text
            && is_comparable
            && covers_rows
            && covers(mask.area.cols, area.cols, size.width)
    })
}
