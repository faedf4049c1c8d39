//! A `"count": 0` that has passed because it looks for something which it could not have seen.

use crate::process::LineDiscipline;
use crate::run::terminal::LiveTerminal;
use crate::screen::{self, Masks};
use crate::spec::{Matcher, Pattern, Search, Weakness};

pub fn of(matcher: &Matcher, terminal: &LiveTerminal, masks: &Masks) -> Option<Weakness> {
    let mut absences = matcher.parts().iter().filter(|part| part.is_absence());
    absences.find_map(|part| match part {
        Matcher::Content(Search {
            pattern: Pattern::Text(text),
            ..
        })
        | Matcher::Output(text, _)
            if masks.has_label_in(text) =>
        {
            Some(Weakness::LooksForLabel)
        }
        Matcher::Output(text, _) if has_changed_line_end(text, terminal) => {
            Some(Weakness::BareLineFeed)
        }
        Matcher::Output(text, _) if was_shown_as_typed(text, terminal) => {
            Some(Weakness::ShownBeforeEnter)
        }
        _ => None,
    })
}

/// The terminal puts a carriage return before each line feed, unless the target has turned that off.
fn has_changed_line_end(text: &str, terminal: &LiveTerminal) -> bool {
    let is_bare = |pair: &[u8]| pair[0] != b'\r' && pair[1] == b'\n';
    text.as_bytes().windows(2).any(is_bare)
        && terminal
            .line_discipline()
            .is_none_or(|discipline| discipline.contains(LineDiscipline::OUTPUT_PROCESSING))
}

fn was_shown_as_typed(text: &str, terminal: &LiveTerminal) -> bool {
    let since = terminal.display.last_change();
    let is_drawn = || !screen::find(&since.frame, &Search::text(text), 1).is_empty();
    since.submitted == text && (since.is_echo_submitted() || is_drawn())
}
