//! The step that checks one change: it holds on the old build, not on the new, and relies on no look that has changed too.

use super::clues::{Clue, Moment, style_keys};
use super::knowledge::Knowledge;
use crate::explore::hash;
use crate::explore::start::Root;
use crate::run::Effect;
use crate::screen::differences::{Difference, Kind, Part, Restyling};
use crate::screen::words::{Class, lines_of};
use crate::screen::{self, holds};
use crate::spec::{
    Action, Area, Changes, Check, CursorMatcher, Exit, Expression, ImageMatcher, Matcher, Pattern,
    Rows, Search, State, Step, StyleMatcher, WorkspacePath,
};
use crate::terminal::{Frame, Image, Style};

const MAX_CHECKS: usize = 3;
const MAX_CLUES: usize = 40;
const MAX_COUNT: usize = 1_000;

/// Only what sets `own` apart.
fn style_beside(own: Style, other: Style) -> StyleMatcher {
    StyleMatcher {
        fg: Some(own.fg).filter(|fg| *fg != other.fg),
        bg: Some(own.bg).filter(|bg| *bg != other.bg),
        underline_color: Some(own.underline_color).filter(|color| *color != other.underline_color),
        with: own.attributes - other.attributes,
        without: other.attributes - own.attributes,
        link: None,
    }
}

/// Ways to look for one side of a difference, from the loosest to the strictest.
fn searches(part: &Part, style: StyleMatcher) -> Vec<Search> {
    let Part {
        lead,
        text,
        trail,
        cells: (row, cols),
        ..
    } = part;
    let (short, long) = (format!("{lead}{text}"), format!("{lead}{text}{trail}"));
    let patterns = [
        (!lead.is_empty() || trail.is_empty()).then(|| Pattern::Text(short.trim().into())),
        Some(Pattern::Text(long.trim().into())),
        Expression::new(&format!(r"{}(\s|$)", regex::escape(short.trim())))
            .ok()
            .map(Pattern::Regex),
        Expression::new(&format!(r"(?m){} *$", regex::escape(short.trim())))
            .ok()
            .map(Pattern::Regex),
    ];
    let patterns = patterns
        .into_iter()
        .flatten()
        .filter(|pattern| !long.trim().is_empty() && !pattern.is_in(" "));
    let mut all: Vec<_> = patterns
        .map(|pattern| Search {
            style: style.clone(),
            ..Search::new(pattern)
        })
        .collect();
    let in_its_row = Area {
        rows: Rows::Between(*row as i32 + 1, *row as i32 + 1),
        ..Area::SCREEN
    };
    all.extend(all.clone().into_iter().take(2).map(|search| Search {
        area: in_its_row.clone(),
        ..search
    }));
    if !cols.is_empty() {
        let area = Area {
            cols: Some((cols.start as i32 + 1, cols.end as i32)),
            ..in_its_row
        };
        all.push(Search {
            area,
            style,
            ..Search::text(text)
        });
    }
    all
}

/// Words that both screens have, since an absence alone would hold on a blank screen.
fn shared_words(old: &Frame, new: &Frame) -> Option<Matcher> {
    let words = lines_of(old)
        .into_iter()
        .flat_map(|line| line.words())
        .filter(|word| word.class == Class::Letters);
    words
        .map(|word| Matcher::Content(Search::text(&word.text)))
        .find(|word| holds(word, new))
}

fn cursor_matchers(old: &Frame) -> Vec<Matcher> {
    let (cursor, none) = (
        old.cursor,
        CursorMatcher {
            row: None,
            col: None,
            visible: None,
            shape: None,
        },
    );
    let each = [
        CursorMatcher {
            visible: Some(cursor.visible),
            ..none
        },
        CursorMatcher {
            shape: Some(cursor.shape),
            ..none
        },
        CursorMatcher {
            col: Some(cursor.col as i32 + 1),
            ..none
        },
        CursorMatcher {
            row: Some(cursor.row as i32 + 1),
            ..none
        },
    ];
    each.map(Matcher::Cursor).into()
}

/// From the loosest to the strictest.
fn image_matchers(old: &Frame) -> Vec<Matcher> {
    let span = |range: std::ops::Range<usize>| Some((range.start as i32 + 1, range.end as i32));
    let place = |image: &Image| ImageMatcher {
        rows: span(image.rows()),
        cols: span(image.cols()),
        ..ImageMatcher::default()
    };
    let count = ImageMatcher {
        count: Some(old.images.len()),
        ..ImageMatcher::default()
    };
    let picture_in_its_place = |image: &Image| ImageMatcher {
        hash: Some(image.picture.hash.clone()),
        ..place(image)
    };
    let places = old.images.iter().map(place);
    places
        .chain([count])
        .chain(old.images.iter().map(picture_in_its_place))
        .map(Matcher::Image)
        .collect()
}

/// Those that say what the old build shows, and those that say only what it does not.
fn matchers(
    difference: &Difference,
    [old, new]: [&Frame; 2],
    knowledge: &Knowledge,
) -> [Vec<Matcher>; 2] {
    let (styles, is_restyled) = match difference.kind {
        Kind::Cursor => return [cursor_matchers(old), Vec::new()],
        Kind::Image => return [image_matchers(old), Vec::new()],
        Kind::Title => {
            return [
                vec![
                    Matcher::Title(difference.old.text.clone()),
                    Matcher::Title(old.title.clone()),
                ],
                Vec::new(),
            ];
        }
        Kind::Style(restyling @ Restyling { old, new, .. }) => (
            [style_beside(old, new), style_beside(new, old)],
            style_keys(restyling)
                .iter()
                .any(|(_, old)| knowledge.is_replaced(*old)),
        ),
        _ => (Default::default(), false),
    };
    let is_reworded = |search: &Search| matches!(&search.pattern, Pattern::Text(text) if text.split(|end: char| !end.is_alphanumeric()).any(|word| knowledge.is_replaced(hash(word))));
    let relies_on_a_look = is_restyled || knowledge.is_replaced(hash(&difference.old.text));
    let counted = |search: &Search| Search {
        count: Some(screen::find(old, search, MAX_COUNT).len()),
        ..search.clone()
    };
    let [old_style, new_style] = styles;
    let shown: Vec<_> = searches(&difference.old, old_style)
        .into_iter()
        .filter(|search| !relies_on_a_look && !is_reworded(search))
        .collect();
    let (loose, placed): (Vec<_>, Vec<_>) =
        shown.into_iter().partition(|search| search.area.is_whole());
    let loosely_counted = loose
        .iter()
        .map(counted)
        .filter(|search| search.count != Some(0));
    let present = loose
        .iter()
        .cloned()
        .chain(loosely_counted)
        .chain(placed)
        .map(Matcher::Content)
        .collect();
    let absent = searches(&difference.new, new_style)
        .into_iter()
        .map(
            |search| match (Matcher::Content(counted(&search)), shared_words(old, new)) {
                (absence, Some(shared)) if absence.is_absence() => {
                    Matcher::All(vec![shared, absence])
                }
                (count, _) => count,
            },
        );
    [present, absent.collect()]
}

/// One that holds on `right` alone.
pub fn telling_apart(right: &Frame, wrong: &Frame) -> Option<Matcher> {
    let differences = screen::differences::between(right, wrong);
    let each = differences
        .iter()
        .take(MAX_CLUES)
        .map(|difference| matchers(difference, [right, wrong], &Knowledge::default()).into());
    let (present, absent): (Vec<_>, Vec<_>) = each.unzip();
    present
        .into_iter()
        .chain(absent)
        .flatten()
        .find(|matcher| holds(matcher, right) && !holds(matcher, wrong))
}

fn of_file([old, new]: &[Option<Effect>; 2], edit: Option<&Difference>) -> Option<State> {
    let any = old.as_ref().or(new.as_ref())?;
    let path = WorkspacePath::in_home_or_copy(any.is_in_home, &any.path);
    let [old_text, new_text] =
        [old, new].map(|effect| effect.as_ref().and_then(|effect| effect.text.as_ref()));
    let has_done = |effect: &Option<Effect>, change: &str| {
        effect
            .as_ref()
            .is_some_and(|effect| effect.change == change)
    };
    let parts = edit.into_iter().flat_map(|edit| {
        [
            format!("{}{}{}", edit.old.lead, edit.old.text, edit.old.trail),
            edit.old.line.clone(),
        ]
    });
    let telling = parts.into_iter().find(|part| {
        !part.trim().is_empty()
            && !part.contains(['<', '␍'])
            && new_text.is_some_and(|new| !new.contains(part))
    });
    let check = match (telling, old_text) {
        (Some(part), _) => Check::Contains(part),
        _ if has_done(old, "removed") || (old.is_none() && has_done(new, "created")) => {
            Check::Absent
        }
        _ if (new.is_none() && has_done(old, "created")) || has_done(new, "removed") => {
            Check::Exists
        }
        (None, Some(text)) => Check::Text(text.replace('␍', "\r")),
        (None, None) => {
            let changes = Changes {
                modified: old.iter().map(|_| path.clone()).collect(),
                ..Changes::default()
            };
            return Some(State {
                path,
                check: Check::Changes(changes),
            });
        }
    };
    Some(State { path, check })
}

/// The best first. `before` is the old screen before the last step of the spec, if that has any.
pub fn of(
    clues: &[Clue],
    moment: Moment,
    before: Option<&Frame>,
    root: &Root,
    knowledge: &Knowledge,
) -> Vec<Step> {
    let [old, new] = moment.shots();
    let mut differences: Vec<_> = clues.iter().filter_map(Clue::on_screen).collect();
    differences.sort_by_key(|difference| match difference.kind {
        Kind::Text(Class::Figure) => 0,
        Kind::Text(_) | Kind::Line => 1,
        Kind::Style(style) if style.is_on_blanks => 3,
        _ => 2,
    });
    let (present, absent): (Vec<_>, Vec<_>) = differences
        .iter()
        .take(MAX_CLUES)
        .map(|difference| matchers(difference, [&old.raw, &new.raw], knowledge).into())
        .unzip();
    // A secret or a path of this run is on the real screen alone.
    let tells = |matcher: &Matcher| holds(matcher, &old.raw) && !holds(matcher, &new.raw);
    let on_screen = present
        .into_iter()
        .chain(absent)
        .filter_map(|all: Vec<Matcher>| all.into_iter().find(tells))
        .map(|matcher| {
            let has_stayed = before.is_some_and(|before| holds(&matcher, before));
            if has_stayed && !matcher.has_count() {
                Action::ExpectStill(matcher)
            } else {
                Action::Expect(matcher)
            }
        });
    let mut actions: Vec<_> = old
        .exit
        .filter(|_| old.exit != new.exit)
        .map(|code| {
            Action::Exit(Exit {
                code,
                restored: false,
            })
        })
        .into_iter()
        .collect();
    actions.extend(on_screen.take(MAX_CHECKS - 1));
    for clue in clues {
        actions.extend(match clue {
            // Only a program that is still running can be resized.
            Clue::End if old.exit.is_none() => Some(Action::Resize(crate::terminal::Size {
                height: old.raw.size.height + 1,
                ..old.raw.size
            })),
            Clue::Step if new.has_step_failed => {
                moment.inputs.last().map(|input| root.step_of(input).action)
            }
            Clue::File(effects, edit) => of_file(effects, edit.as_ref()).map(Action::State),
            _ => None,
        });
    }
    actions
        .into_iter()
        .take(MAX_CHECKS)
        .map(Step::new)
        .collect()
}
