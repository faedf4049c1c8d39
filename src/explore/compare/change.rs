//! One change as it is shown: its way, its lines, its screens, and the specs that could check it.

use serde::{Deserialize, Serialize};

use super::causes::{Cause, Group};
use super::checks;
use super::clues::{Clue, Moment};
use super::knowledge::Knowledge;
use crate::explore::start::Root;
use crate::explore::trial::Pace;
use crate::explore::way::{self, Inputs, Way};
use crate::input::Input;
use crate::report::{Beside, Stop};
use crate::screen::differences::{Difference, Kind, Part};
use crate::spec::{Action, NewSpec, Step};
use crate::text::{quote, shorten};

const MAX_LINES_A_SIDE: usize = 4;
const MAX_LINE_BYTES: usize = 300;
const MAX_STOPS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub cause: Cause,
    pub way: Way,
    pub title: String,
    /// Those of the old build start with a minus, and those of the new with a plus.
    pub lines: Vec<String>,
    pub walk: Vec<Stop>,
    /// For each check, the text of its spec at each pace. The very first is the one to save.
    pub specs: Vec<Vec<String>>,
    /// What the reader should know of that spec.
    pub caveat: Option<String>,
}

fn line_of(difference: &Difference, side: usize) -> String {
    let Part {
        line, text, cells, ..
    } = [&difference.old, &difference.new][side];
    match difference.kind {
        Kind::Style(style) => {
            let words =
                Some([style.old, style.new][side].to_string()).filter(|words| !words.is_empty());
            let subject = if style.is_on_blanks {
                format!("the blank part of row {}", cells.0 + 1)
            } else {
                quote(text)
            };
            format!("{subject} is {}", words.unwrap_or("plain".into()))
        }
        Kind::Spacing(rows, _) if rows != 0 => format!("{} is in row {}", quote(text), cells.0 + 1),
        _ => line.clone(),
    }
}

fn lines_of(clues: &[Clue], moment: Moment, root: &Root, side: usize) -> Vec<String> {
    let shot = moment.shots()[side];
    let has_text = clues
        .iter()
        .filter_map(Clue::on_screen)
        .any(Difference::is_of_text);
    let has_letters = clues
        .iter()
        .filter_map(Clue::on_screen)
        .any(|difference| matches!(difference.kind, Kind::Style(style) if !style.is_on_blanks));
    let mut styles = Vec::new();
    let mut line = |clue: &Clue| match clue {
        Clue::Screen(Difference {
            kind: Kind::Style(style),
            ..
        }) if has_text || (style.is_on_blanks && has_letters) || styles.contains(style) => None,
        Clue::Screen(difference) => {
            if let Kind::Style(style) = difference.kind {
                styles.push(style);
            }
            Some(line_of(difference, side))
        }
        Clue::End => Some(shot.exit.map_or("keeps running".into(), |code| {
            format!("exits with code {code}")
        })),
        Clue::Step => Some(format!(
            "{} {}",
            root.step_of(moment.inputs.last()?),
            if shot.has_step_failed {
                "fails"
            } else {
                "passes"
            }
        )),
        Clue::File(effects, edit) => {
            let file = clue.file()?;
            let path = if file.is_in_home {
                format!("~/{}", file.path)
            } else {
                file.path.clone()
            };
            Some(match (edit, &effects[side]) {
                (Some(edit), _) => Some(line_of(edit, side))
                    .filter(|line| !line.is_empty())
                    .map(|line| format!("{path}: {line}"))?,
                (None, Some(effect)) => format!(
                    "{path} is {}{}",
                    effect.change,
                    effect
                        .text
                        .as_ref()
                        .map_or(String::new(), |text| format!(", with {}", quote(text)))
                ),
                (None, None) => format!("{path} is left alone"),
            })
        }
    };
    let mut lines: Vec<_> = clues
        .iter()
        .filter_map(&mut line)
        .filter(|line| !line.is_empty())
        .collect();
    lines.dedup();
    let more = lines.len().saturating_sub(MAX_LINES_A_SIDE);
    lines.truncate(MAX_LINES_A_SIDE);
    lines.extend((more > 0).then(|| format!("… and {more} more")));
    lines
        .iter()
        .map(|line| format!("{} {}", ["-", "+"][side], shorten(line, MAX_LINE_BYTES)))
        .collect()
}

fn title_of(clues: &[Clue]) -> String {
    let what = match &clues[0] {
        Clue::End => "how the program ends".into(),
        Clue::Step => "a step holds on one build alone".into(),
        Clue::File(..) => format!("the file {}", clues[0].file().map_or("", |file| &file.path)),
        Clue::Screen(Difference { kind, old, new, .. }) => match kind {
            Kind::Style(_) if old.text.trim().is_empty() => "a background".into(),
            Kind::Style(_) => format!("the style of {}", quote(&old.text)),
            Kind::Spacing(..) => format!("{} has moved", quote(&old.text)),
            Kind::Cursor => "the cursor".into(),
            Kind::Title => "the title".into(),
            Kind::Image => "an image".into(),
            _ if old.text.is_empty() && new.text.is_empty() => "a line of signs".into(),
            _ if old.text.is_empty() => format!("{} is new", quote(&new.text)),
            _ if new.text.is_empty() => format!("{} has gone", quote(&old.text)),
            _ => format!("{} is now {}", quote(&old.text), quote(&new.text)),
        },
    };
    format!("change: {what}")
}

fn stop_at(moment: Moment, clues: &[Clue], root: &Root) -> Stop {
    let [old, new] = moment.shots();
    let differences = || clues.iter().filter_map(Clue::on_screen);
    let marks = [
        differences()
            .map(|difference| difference.old.cells.clone())
            .collect(),
        differences()
            .map(|difference| difference.new.cells.clone())
            .collect(),
    ];
    Stop {
        caption: moment.inputs.last().map_or("At the start".into(), |last| {
            format!("After {}", root.print(std::slice::from_ref(last)))
        }),
        screen: new.view().clone(),
        beside: Some(Beside {
            screen: old.view().clone(),
            names: ["Old".into(), "New".into()],
            marks,
        }),
    }
}

fn spec_with(check: &Step, inputs: &Inputs, pace: Pace, name: &str, root: &Root) -> NewSpec {
    let mut spec = NewSpec {
        name: name.into(),
        ..root.spec_of(inputs, pace)
    };
    // That waits for the end by itself, and the old build may have crashed.
    spec.steps
        .pop_if(|_| matches!(check.action, Action::Exit(_)));
    spec.steps.push(check.clone());
    spec
}

impl Change {
    /// `index` is that of the root.
    pub fn new(
        Group { cause, clues }: Group,
        moment: Moment,
        index: usize,
        root: &Root,
        knowledge: &Knowledge,
    ) -> Self {
        // A step that fails for another change would keep this spec red.
        let has_passed = |step: Moment| step.shots().iter().all(|shot| !shot.has_step_failed);
        let inputs: Inputs = moment
            .all_up_to()
            .skip(1)
            .filter(|step| has_passed(*step))
            .filter_map(|step| step.inputs.last().cloned())
            .collect();
        let in_earlier_steps = (0..moment.inputs.len())
            .rfind(|sent| way::joined(&moment.inputs[*sent..]).len() > 1)
            .map_or(0, |sent| sent + 1);
        let ends_in_a_change = inputs.last().is_some_and(|last| {
            !matches!(**last, Input::Given(_)) || root.step_of(last).action.is_change()
        });
        let before = ends_in_a_change.then(|| &*moment.tapes[0].shots[in_earlier_steps].raw);
        let draws = moment
            .tapes
            .iter()
            .all(|tape| !tape.shots[0].raw.is_blank());
        let at_each_pace = |check: &Step| {
            Pace::all(draws)
                .iter()
                .map(|pace| spec_with(check, &inputs, *pace, &cause.name, root).to_text())
                .collect()
        };
        let earlier = moment
            .all_up_to()
            .skip((moment.inputs.len() + 1).saturating_sub(MAX_STOPS))
            .filter(|step| step.inputs.len() < moment.inputs.len());
        Self {
            specs: checks::of(&clues, moment, before, root, knowledge)
                .iter()
                .map(at_each_pace)
                .collect(),
            title: title_of(&clues),
            lines: [0, 1]
                .into_iter()
                .flat_map(|side| lines_of(&clues, moment, root, side))
                .collect(),
            walk: earlier
                .map(|step| stop_at(step, &[], root))
                .chain([stop_at(moment, &clues, root)])
                .collect(),
            way: Way::new(index, moment.inputs.into()),
            caveat: Some("there was no time to shrink it, or to try its spec".into()),
            cause,
        }
    }
}
