//! Causes that are evident from the screen or the target. Hints may quote the screen, so no report holds them.

use crate::process::{ExitStatus, signal_name};
use crate::results::Category;
use crate::run::Session;
use crate::run::terminal::Display;
use crate::screen::{self, Masks, Position};
use crate::spec::Fit;
use crate::spec::{Area, Detail, Matcher, Pattern, Search, StyleMatcher};
use crate::terminal::{Attributes, Frame};
use crate::text::{counted, quote};

const MAX_COMPARED_CHARS: usize = 80;
const MIN_SIMILARITY: f64 = 0.7;
const MAX_COUNTED: usize = 10_000;
use crate::terminal::Ignored;

const MAX_LISTED_MATCHES: usize = 6;

/// For SIGILL, SIGABRT, SIGKILL and SIGSEGV.
const CODES_OF_CRASHES: [u32; 4] = [132, 134, 137, 139];

fn about_ignored(ignored: &Ignored) -> Vec<String> {
    let graphics = ignored.graphics.map(|graphics| {
        let name = graphics.name();
        format!("The target sent or asked for {name} graphics, which were ignored. To show them, set \"graphics\": \"{name}\".")
    });
    let refusal = ignored
        .refused_image
        .map(|cause| format!("An image was refused: {cause}."));
    let sequences: Vec<_> = ignored.sequences.iter().map(ToString::to_string).collect();
    let sequences = (!sequences.is_empty()).then(|| {
        format!(
            "The terminal ignored these sequences: {}.",
            sequences.join(", ")
        )
    });
    let long_string = ignored.has_long_string.then(|| {
        "An OSC string of over 1 MiB was ignored. If it is an image, set \"graphics\": \"iterm2\".".into()
    });
    [graphics, long_string, refusal, sequences]
        .into_iter()
        .flatten()
        .collect()
}

pub fn about_target(session: &Session, category: Category) -> Vec<String> {
    let ignored = session
        .display()
        .terminal()
        .ignored()
        .filter(|_| category != Category::Cancelled);
    let mut hints = ignored.map(about_ignored).unwrap_or_default();
    let has_sent_an_image = ignored.is_some_and(|ignored| ignored.graphics.is_some());
    if category == Category::AssertionTimeout {
        hints.extend(session.display().terminal().unanswered_query().map(|query| {
            format!("The target may be waiting on a terminal query that playtestr does not answer: {query}.")
        }));
        let slow_start = if session.is_at_rest() {
            "It was waiting for input."
        } else {
            "If it is only slow to start, give it time for that with \"startup_timeout_ms\"."
        };
        if session.display().output_bytes() == 0 {
            hints.push(format!(
                "The target has written nothing at all. {slow_start}"
            ));
        } else if session.display().recently_written().trim().is_empty()
            && session.frame().is_blank()
            && !has_sent_an_image
        {
            hints.push(format!("The target has drawn nothing yet. {slow_start}"));
        }
    }
    if category == Category::SnapshotMismatch && session.is_at_rest() {
        hints.push("The program was waiting for input.".into());
    }
    if session.has_input_come_early() && category != Category::Cancelled {
        hints.push("An earlier settle window ended as soon as the program was at rest. If it times the gap between two keys, write \"settle_ms\": 150.".into());
    }
    match session.exit_status() {
        Some(ExitStatus::Signal(number)) => {
            hints.push(format!("The target was killed by {}.", signal_name(number)))
        }
        Some(ExitStatus::Code(code)) if cfg!(unix) && CODES_OF_CRASHES.contains(&code) => {
            let signal = signal_name((code - 128) as u8);
            hints.push(format!(
                "A shell gives this exit code when its command is killed by {signal}."
            ));
        }
        _ => {}
    }
    if let (Some(code @ 1..), Category::SnapshotMismatch) = (session.exit_code(), category) {
        hints.push(format!("The target had exited with code {code}."));
    }
    hints
}

pub fn about_matcher(matcher: &Matcher, display: &Display, masks: &Masks) -> Option<String> {
    let frame = display.frame();
    let search = match matcher {
        _ if screen::missing_box(matcher, frame).is_some() => return None,
        Matcher::All(parts) => {
            return about_matcher(
                parts.iter().find(|part| !display.meets(part))?,
                display,
                masks,
            );
        }
        Matcher::Bell(_) => {
            return Some(format!(
                "It has rung {}.",
                counted(display.count_of(matcher), "time")
            ));
        }
        Matcher::Output(_, Some(_)) => {
            return Some(format!(
                "It was written {}.",
                counted(display.count_of(matcher), "time")
            ));
        }
        Matcher::Notification(_) if frame.notification.is_empty() => {
            return Some(
                "The target has sent no notification with OSC 9, OSC 99 or OSC 777.".into(),
            );
        }
        Matcher::Notification(_) => {
            return Some(format!(
                "The latest one is {}.",
                quote(&masks.redact(&frame.notification))
            ));
        }
        Matcher::Output(text, _) if display.recently_written().contains(text.as_str()) => {
            let causes = "before the latest input, or with control sequences inside it";
            return Some(format!(
                "The target wrote this text, but {causes}. Check it earlier, or look for it on the screen."
            ));
        }
        Matcher::Output(..) => return None,
        Matcher::Image(_) if frame.images.is_empty() => {
            return Some("The screen has no image.".into());
        }
        Matcher::Image(_) => {
            let images = frame.images.iter().take(MAX_LISTED_MATCHES);
            let lines: Vec<_> = images.map(|image| image.describe(0, 0)).collect();
            return Some(format!(
                "The screen has {}: {}.",
                counted(frame.images.len(), "image"),
                lines.join("; ")
            ));
        }
        Matcher::Clipboard(_) if frame.clipboard.is_empty() => {
            return Some("The target has copied nothing with OSC 52.".into());
        }
        Matcher::Clipboard(_) => {
            return Some(format!(
                "The clipboard holds {}.",
                quote(&masks.redact(&frame.clipboard))
            ));
        }
        Matcher::Lines(lines, area, Fit::Exact)
            if screen::holds(
                &Matcher::Lines(lines.clone(), area.clone(), Fit::Contains),
                frame,
            ) =>
        {
            return Some(
                "The lines are there, but with other text in their rows or in the region.".into(),
            );
        }
        Matcher::Lines(lines, area, _) => return Some(about_lines(lines, area, frame)),
        Matcher::Title(_) => {
            return Some(format!(
                "The title is {}.",
                quote(&masks.redact(&frame.title))
            ));
        }
        Matcher::Cursor(_) => {
            let (row, col) = (frame.cursor.row + 1, frame.cursor.col + 1);
            let state = if frame.cursor.visible {
                "visible"
            } else {
                "hidden"
            };
            return Some(format!(
                "The cursor is at row {row}, column {col}, and is {state}. Its shape is {}.",
                frame.cursor.shape.name()
            ));
        }
        Matcher::Content(search) => search,
    };
    if search.pattern.can_never_show() {
        return Some(
            "No screen holds a control character: a tab shows as spaces, and a line end is \\n."
                .into(),
        );
    }
    if search.count.is_some() {
        return Some(format!(
            "It is there {}.",
            counted(display.count(search, MAX_COUNTED), "time")
        ));
    }
    if let (true, Some(&cell)) = (
        search.only_new,
        screen::find(frame, search, usize::MAX)
            .iter()
            .flatten()
            .last(),
    ) {
        return Some(format!(
            "It ends at {}, but was there at the latest input too, or has only moved.",
            place(frame, cell)
        ));
    }
    let concealed = StyleMatcher {
        with: Attributes::CONCEAL,
        ..StyleMatcher::default()
    };
    if !screen::find(
        frame,
        &Search {
            style: concealed,
            ..search.clone()
        },
        1,
    )
    .is_empty()
    {
        return Some(
            "The text is there, but concealed. A matcher sees it only with \"style\": {\"conceal\": true}.".into(),
        );
    }
    let in_any_style = |area| {
        screen::find(
            frame,
            &Search {
                area,
                ..Search::new(search.pattern.clone())
            },
            MAX_LISTED_MATCHES,
        )
    };
    let styled: Vec<_> = in_any_style(search.area.clone())
        .iter()
        .filter_map(|cells| describe_match(frame, cells, masks))
        .collect();
    if !styled.is_empty() {
        return Some(format!(
            "The text is there, in another style: {}.",
            styled.join("; ")
        ));
    }
    if let Some(&cell) = in_any_style(Area::default()).iter().flatten().next() {
        return Some(format!(
            "It is outside the region, at {}.",
            place(frame, cell)
        ));
    }
    if matches!(&search.pattern, Pattern::Regex(regex) if regex.as_str().trim_end_matches('$').ends_with(' '))
    {
        return Some("A regex sees no blanks at the end of a line.".into());
    }
    // Text from before the change, from elsewhere or from the echo is no sign of a step that looks too late.
    let since = display.last_change();
    let may_be_old = !screen::find(&since.frame, &Search::new(search.pattern.clone()), 1)
        .is_empty()
        || search.pattern.is_in(&since.echo);
    if search.area.is_whole()
        && !may_be_old
        && search.pattern.is_in(&display.written_since_change())
    {
        return Some(
            "The target drew this text, and then erased it or scrolled it away. Expect something that stays, or look for it with {\"expect\": {\"output\": …}}.".into(),
        );
    }
    let Pattern::Text(wanted) = &search.pattern else {
        return None;
    };
    near_match(
        wanted,
        &masks
            .secrets_only()
            .text_of(&display.evidence_frame(), &Area::SCREEN, Detail::Text),
    )
}

fn about_lines(lines: &[Search], area: &Area, frame: &Frame) -> String {
    let is_there = |line: &Search| {
        !screen::find(
            frame,
            &Search {
                area: area.clone(),
                ..line.clone()
            },
            1,
        )
        .is_empty()
    };
    match lines
        .iter()
        .find(|line| !line.is_blank_row() && !is_there(line))
    {
        Some(missing) => format!("No row has {missing}."),
        None => "Each line is there, but not on consecutive rows in this order.".into(),
    }
}

fn place(frame: &Frame, (row, col): Position) -> String {
    match row.checked_sub(frame.history_len()) {
        Some(row) => format!("row {}, column {}", row + 1, col + 1),
        None => format!("row {} of the history, column {}", row + 1, col + 1),
    }
}

/// `row 2, column 5 is fg=red, then plain`.
fn describe_match(frame: &Frame, cells: &[Position], masks: &Masks) -> Option<String> {
    let letters = cells
        .iter()
        .map(|&(row, col)| frame.rows[row].cell(col))
        .filter(|(text, _)| *text != " ");
    let mut styles: Vec<_> = letters
        .map(|(_, style)| frame.describe(style, |address| masks.redact(address)))
        .collect();
    styles.dedup();
    styles.truncate(3);
    Some(format!(
        "{} is {}",
        place(frame, *cells.first()?),
        styles.join(", then ")
    ))
}

fn near_match(wanted: &str, screen: &str) -> Option<String> {
    let length = wanted.chars().count();
    if !(3..=MAX_COMPARED_CHARS).contains(&length) {
        return None;
    }
    let wanted = wanted.to_lowercase();
    let mut best = (MIN_SIMILARITY, None);
    for (number, line) in (1..).zip(screen.lines()) {
        let line: Vec<char> = line.chars().collect();
        let word_starts = (0..line.len())
            .filter(|&at| line[at] != ' ' && (at == 0 || !line[at - 1].is_alphanumeric()));
        for start in word_starts {
            let end = line.len().min(start + length);
            let rest_of_word = line[end..]
                .iter()
                .take_while(|next| next.is_alphanumeric() && line[end - 1].is_alphanumeric());
            let candidate: String = line[start..end].iter().chain(rest_of_word).collect();
            let similarity = strsim::normalized_levenshtein(&wanted, &candidate.to_lowercase());
            if similarity > best.0 {
                best = (
                    similarity,
                    Some(format!(
                        "Row {number} has a near match: {}.",
                        quote(candidate.trim_end())
                    )),
                );
            }
        }
    }
    best.1
}
