//! Checking text that is on no screen: a file, a directory's listing or a command's output. What was [`Found`] is
//! judged by a `Check`, and a failure is about a [`Subject`].

use super::Attempt;
use super::baselines::{Baseline, Compared};
use crate::results::Category;
use crate::run::RunError;
use crate::screen::{Masks, composed};
use crate::snapshot;
use crate::spec::{Check, Step, Weakness};

/// The name of a [`Subject`] that is a list of changes. No path has it.
pub const CHANGES: &str = "(changes)";

#[derive(Clone, PartialEq)]
pub enum Found {
    Nothing,
    /// Its contents were not asked for.
    Something,
    File(String),
    Directory(String),
    Unreadable(String),
}

pub struct Subject<'a> {
    /// For the head of a diff.
    pub name: &'a str,
    /// For a sentence.
    pub shown: String,
    pub category: Category,
}

impl Subject<'_> {
    pub fn error(&self, problem: &str) -> RunError {
        RunError::new(self.category, format!("{} {problem}", self.shown))
    }
}

impl Found {
    pub fn passes(&self, check: &Check, baseline: Option<&Baseline>) -> bool {
        match (check, self) {
            (Check::Absent, Self::Nothing) | (Check::Exists, Self::Something) => true,
            (Check::Text(wanted), Self::File(text)) => snapshot::equal(wanted, text),
            (Check::Contains(wanted), Self::File(text)) => {
                composed(text).contains(&*composed(wanted))
            }
            (Check::Regex(regex), Self::File(text)) => regex.compiled().is_match(&composed(text)),
            (Check::Snapshot(_), Self::File(text)) => {
                baseline.is_some_and(|it| it.accepts(text, Compared::Text))
            }
            (Check::Snapshot(_), Self::Directory(text)) => {
                baseline.is_some_and(|it| it.accepts(text, Compared::Listing))
            }
            _ => false,
        }
    }

    /// As the check sees it: for a snapshot, with the masks applied and fit to be a baseline.
    pub fn comparable(&self, check: &Check, masks: &Masks, step: &Step) -> Self {
        match (check, self) {
            (Check::Snapshot(_), Self::File(text)) if step.hides_returns => {
                Self::File(masks.apply_to_text(&crate::files::without_final_returns(text)))
            }
            // Reading a baseline drops the carriage returns at the ends of its lines.
            (Check::Snapshot(_), Self::File(text)) => {
                Self::File(masks.apply_to_text(text).replace('\r', "␍"))
            }
            (Check::Snapshot(_), Self::Directory(listing)) => {
                Self::Directory(masks.apply_to_text(listing))
            }
            _ => self.clone(),
        }
    }
}

impl Attempt<'_> {
    pub(super) fn baseline_for<'c>(
        &self,
        check: &'c Check,
    ) -> Result<Option<Baseline<'c>>, RunError> {
        check
            .baseline_name()
            .map(|name| self.read_baseline(name))
            .transpose()
    }

    pub(super) fn comparable(&self, found: &Found, check: &Check) -> Found {
        found.comparable(check, &self.surroundings.masks, self.step)
    }

    /// `compared` is the comparable form of `found`.
    pub(super) fn conclude(
        &mut self,
        subject: &Subject,
        check: &Check,
        found: &Found,
        compared: &Found,
        baseline: Option<Baseline>,
    ) -> Result<(), RunError> {
        let masks = &self.surroundings.masks;
        if let (Found::File(text) | Found::Directory(text), Some(_)) = (found, &baseline)
            && masks.leave_too_little(|masks| masks.apply_to_text(text))
        {
            self.weakness = Some(Weakness::MaskedAway);
        }
        match (compared, baseline) {
            (Found::File(text), Some(baseline)) => {
                self.judge(baseline, text, Compared::Text, subject)
            }
            (Found::Directory(text), Some(baseline)) => {
                self.judge(baseline, text, Compared::Listing, subject)
            }
            _ if compared.passes(check, None) => Ok(()),
            _ => Err(explain(subject, check, compared, masks)),
        }
    }
}

fn explain(subject: &Subject, check: &Check, found: &Found, masks: &Masks) -> RunError {
    let (problem, actual) = match (found, check) {
        (Found::Unreadable(cause), _) => {
            return subject.error(&format!("cannot be checked: {cause}"));
        }
        (Found::Nothing, _) => ("does not exist", ""),
        (Found::Something, _) => ("exists", ""),
        (Found::File(text) | Found::Directory(text), Check::Absent) => ("exists", text.as_str()),
        (Found::File(text), Check::Text(_)) if subject.name == CHANGES => {
            ("has other changes than the expected ones", text.as_str())
        }
        (Found::Directory(_), _) => return subject.error("is a directory"),
        (Found::File(text), _) => ("does not hold the expected text", text.as_str()),
    };
    let expected = match check {
        Check::Text(text) => text.clone(),
        Check::Contains(text) => format!("{}\n", text.trim_end_matches('\n')),
        Check::Regex(regex) => format!("{}\n", regex.as_str()),
        Check::Absent | Check::Exists | Check::Snapshot(_) | Check::Changes(_) => String::new(),
    };
    let error = subject.error(problem);
    if actual == expected {
        return error;
    }
    let visible = |text: &str| masks.redact(text).replace('\r', "␍");
    error.with_diff(snapshot::diff(
        subject.name,
        &visible(&expected),
        &visible(actual),
    ))
}
