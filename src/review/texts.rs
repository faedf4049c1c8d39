//! Items that give a step a new text, from the rewordings with which the specs have run.

use super::items::{Edit, Review, Sameness};
use super::{ReviewError, colours, lines};
use crate::files::paths;
use crate::output::Stdout;
use crate::results::StepStatus;
use crate::run::Rewording;
use crate::spec::{self, Action, Literal, Matcher, Pattern, Search, Step};
use crate::suite::{Finished, Selected, finding_names};
use crate::terminal::Style;
use crate::text::quote;

type Run<'a> = (&'a Selected, &'a Finished);

fn steps_of(selected: &Selected) -> &[Step] {
    selected.spec.as_ref().map_or(&[], |spec| &spec.steps)
}

fn text_of(matcher: &Matcher) -> Option<&str> {
    match matcher {
        Matcher::Content(Search {
            pattern: Pattern::Text(text),
            ..
        })
        | Matcher::Output(text, _) => Some(text),
        _ => None,
    }
}

fn says_it_is_absent(step: &Step, text: &str) -> bool {
    let is_negated = matches!(step.action, Action::ExpectNot(_));
    let mut parts = step.action.matcher().into_iter().flat_map(Matcher::parts);
    parts.any(|part| text_of(part) == Some(text) && (is_negated || part.is_absence()))
}

/// The steps that have found `text` as it is.
fn steps_that_saw<'a>((selected, finished): Run<'a>, text: &str) -> Vec<&'a Step> {
    let rewordings = &finished.explanation.rewordings;
    let taken = steps_of(selected).iter().zip(&finished.result.steps);
    taken
        .enumerate()
        .filter(|(index, (step, result))| {
            result.status == StepStatus::Passed
                && step.action.expected().and_then(text_of) == Some(text)
                && !says_it_is_absent(step, text)
                && !rewordings.iter().any(|rewording| rewording.step == *index)
        })
        .map(|(_, (step, _))| step)
        .collect()
}

/// A step that says that the old text is absent could never fail again. So it changes too, even if it was not reached.
fn with_absences(run: Run) -> Vec<Rewording> {
    let (selected, finished) = run;
    let made = &finished.explanation.rewordings;
    let mut all = made.clone();
    for rewording in made.iter().filter(|rewording| rewording.styles.is_none()) {
        if !steps_that_saw(run, &rewording.old).is_empty() {
            continue;
        }
        for (index, step) in steps_of(selected).iter().enumerate() {
            let is_listed = |other: &Rewording| other.step == index && other.old == rewording.old;
            if says_it_is_absent(step, &rewording.old) && !all.iter().any(is_listed) {
                all.push(Rewording {
                    step: index,
                    ..rewording.clone()
                });
            }
        }
    }
    all
}

/// The steps that say of more or less than the old text that it is absent. Nobody knows what they should say now.
fn absences_made_void(runs: &[Run], Rewording { old, new, .. }: &Rewording) -> Vec<String> {
    let is_void = |part: &Matcher| match (text_of(part), part) {
        (Some(text), _) => {
            text != old && ((old.contains(text) && !new.contains(text)) || text.contains(old))
        }
        (None, Matcher::Content(search)) => search.pattern.is_in(old) && !search.pattern.is_in(new),
        (None, _) => false,
    };
    let has_void_part = |step: &&Step| {
        let is_negated = matches!(step.action, Action::ExpectNot(_));
        let mut parts = step.action.matcher().into_iter().flat_map(Matcher::parts);
        parts.any(|part| (is_negated || part.is_absence()) && is_void(part))
    };
    let steps = runs.iter().flat_map(|(selected, _)| steps_of(selected));
    let caution = |step: &Step| {
        format!(
            "{}: {} is about the old text, and could then never fail; change it by hand",
            origin_of(step),
            step.action_in_words()
        )
    };
    steps.filter(has_void_part).map(caution).collect()
}

/// The checks after the last input of a kept finding are those that its bug fails.
fn kept_bug_accepted(selected: &Selected, rewording: &Rewording) -> Option<String> {
    let mut later_steps = steps_of(selected).iter().skip(rewording.step + 1);
    let is_last_check = !later_steps.any(|step| step.action.is_change());
    (is_last_check && finding_names::awaits_its_fix(selected)).then(|| {
        format!(
            "{} is kept until its bug is mended, and this would make it pass with the bug",
            selected.shown
        )
    })
}

/// Where the step's text is written.
fn origin_of(step: &Step) -> &spec::Location {
    step.definitions.last().unwrap_or(&step.location)
}

impl Review {
    pub(super) fn add_texts(
        &mut self,
        runs: &[Run],
        stdout: &mut Stdout,
    ) -> Result<(), ReviewError> {
        let mut problems = Vec::new();
        for &run in runs {
            let selected = run.0;
            for rewording in with_absences(run) {
                let mut cautions = Vec::from_iter(kept_bug_accepted(selected, &rewording));
                if rewording.styles.is_some() {
                    if !self.add_rewording(selected, &rewording, cautions)? {
                        problems.push(format!(
                            "{}: {} has a new style in step {}; change it by hand.",
                            selected.shown,
                            quote(&rewording.old),
                            rewording.step + 1
                        ));
                    }
                    continue;
                }
                let (old, new) = (quote(&rewording.old), quote(&rewording.new));
                cautions.extend(absences_made_void(runs, &rewording));
                if !self.add_rewording(selected, &rewording, cautions)? {
                    problems.push(format!(
                        "{}: {old} is now {new}, but comes from variables that have other uses; change it by hand.",
                        selected.shown
                    ));
                }
                let origin = steps_of(selected).get(rewording.step).map(origin_of);
                for &other in runs {
                    let steps = steps_that_saw(other, &rewording.old);
                    if steps.iter().any(|step| Some(origin_of(step)) == origin) {
                        problems.push(format!(
                            "{} needs {old} as it is, and another use of that step needs {new}; give each a text of its own.",
                            other.0.shown
                        ));
                    }
                }
            }
        }
        problems.sort();
        problems.dedup();
        self.failures += problems.len();
        for problem in problems {
            stdout.line(&problem);
            stdout.line("");
        }
        Ok(())
    }

    /// False if there is no string that can safely be changed.
    fn add_rewording(
        &mut self,
        selected: &Selected,
        rewording: &Rewording,
        cautions: Vec<String>,
    ) -> Result<bool, ReviewError> {
        let Rewording {
            old, new, styles, ..
        } = rewording;
        let literals = steps_of(selected)
            .get(rewording.step)
            .and_then(|step| match styles {
                Some(styles) => spec::restyle(&selected.sources, step, old, styles),
                None => spec::reword(&selected.sources, step, old, new),
            });
        let is_given = |value: &String| {
            selected
                .spec
                .as_ref()
                .is_ok_and(|spec| gives_to_program(spec, value))
        };
        let Some(literals) = literals.filter(|literals| {
            !literals
                .iter()
                .flat_map(|literal| &literal.old_value)
                .any(is_given)
        }) else {
            return Ok(false);
        };
        for literal in literals {
            let edit = self.edit_for(literal, selected)?;
            let item = self.add(sameness_of(rewording), edit);
            if styles.is_none() {
                item.row = item.row.take().or(rewording.row.clone());
            }
            item.cautions.extend(cautions.clone());
            item.cautions.sort();
            item.cautions.dedup();
        }
        Ok(true)
    }

    fn edit_for(
        &mut self,
        Literal {
            path,
            line,
            span,
            replacement,
            ..
        }: Literal,
        selected: &Selected,
    ) -> Result<Edit, ReviewError> {
        let (lines, starts) = lines::lines_of(&self.original(&path)?.unwrap_or_default());
        if !selected
            .sources
            .iter()
            .any(|source| source.path == path && source.text == lines.concat())
        {
            return Err(ReviewError::Changed(paths::display(&path)));
        }
        let old_line = lines[line].trim_end();
        let new_line = [&old_line[..span.start], &replacement, &old_line[span.end..]].concat();
        Ok(Edit {
            path,
            line: line + 1,
            bytes: starts[line] + span.start..starts[line] + span.end,
            replacement,
            old_lines: vec![old_line.trim_start().into()],
            new_lines: vec![new_line.trim_start().into()],
            is_of_a_step: true,
            follows: None,
        })
    }
}

/// As that of the same change in a baseline.
fn sameness_of(rewording: &Rewording) -> Sameness {
    let in_words = |style: &spec::StyleMatcher| {
        let style = Style {
            fg: style.fg.unwrap_or_default(),
            bg: style.bg.unwrap_or_default(),
            attributes: style.with,
            ..Style::default()
        };
        style.to_string()
    };
    let [old, new] = rewording
        .styles
        .as_ref()
        .map_or([rewording.old.clone(), rewording.new.clone()], |styles| {
            styles.each_ref().map(in_words)
        });
    let recolouring = rewording
        .styles
        .as_ref()
        .and_then(|_| colours::between(&old, &new));
    recolouring
        .map(Sameness::Colours)
        .or_else(|| lines::changed_words(&old, &new))
        .unwrap_or(Sameness::Words(format!("{old:?} {new:?}")))
}

/// The run has not tried the program with another such value.
fn gives_to_program(spec: &spec::Spec, value: &str) -> bool {
    let is_in_step = spec
        .all_steps()
        .any(|step| step.action.is_change() && step.to_json().to_string().contains(value));
    let header = &spec.header;
    is_in_step
        || header
            .target
            .command
            .words
            .iter()
            .chain(header.env.iter().map(|(_, own)| own))
            .any(|word| word.contains(value))
}
