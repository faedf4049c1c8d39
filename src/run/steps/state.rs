//! The `state` step: what the target has done to its files.

use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::Attempt;
use super::baselines::{Baseline, Compared};
use crate::files::{self, paths};
use crate::results::Category;
use crate::run::RunError;
use crate::run::waits::{Reading, Settle, Settled};
use crate::screen::{Masks, composed};
use crate::snapshot::{self, MAX_BASELINE_BYTES};
use crate::spec::{Doubt, State, StateCheck};
use crate::text::{escape_line, quote, thousands};
use crate::workspace::FIXTURE;

const LOOK_EVERY: Duration = Duration::from_millis(20);
const MAX_LISTED_ENTRIES: usize = 10_000;

#[derive(Clone, PartialEq)]
enum Found {
    Nothing,
    File(String),
    Directory(String),
    Unreadable(String),
}

fn look(root: &Path, relative: &Path) -> Found {
    let read = || {
        let opened = files::open_beneath(root, relative)?;
        if opened.metadata()?.is_dir() {
            return listing(&root.join(relative)).map(Found::Directory);
        }
        files::decode_exactly(files::read_opened(opened, MAX_BASELINE_BYTES)?).map(Found::File)
    };
    read().unwrap_or_else(|error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Found::Nothing,
        _ => Found::Unreadable(error.to_string()),
    })
}

/// Every path below `directory`, sorted. A directory ends in `/` and a link in `@`.
fn listing(directory: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in walkdir::WalkDir::new(directory).follow_root_links(false).min_depth(1) {
        let entry =
            entry.map_err(|error| io::Error::other(format!("cannot list it: {}", io::Error::from(error).kind())))?;
        if lines.len() == MAX_LISTED_ENTRIES {
            return Err(io::Error::other(format!("it has more than {} entries", thousands(MAX_LISTED_ENTRIES))));
        }
        let name = paths::display(entry.path().strip_prefix(directory).unwrap_or(entry.path()));
        let kind = if entry.path_is_symlink() {
            "@"
        } else if entry.file_type().is_dir() {
            "/"
        } else {
            ""
        };
        lines.push(format!("{}{kind}\n", escape_line(&name)));
    }
    lines.sort();
    Ok(lines.concat())
}

impl Found {
    fn masked(&self, masks: &Masks) -> Self {
        match self {
            Self::File(text) => Self::File(masks.apply_to_text(&files::without_final_returns(text))),
            Self::Directory(listing) => Self::Directory(masks.apply_to_text(listing)),
            other => other.clone(),
        }
    }

    fn passes(&self, check: &StateCheck, baseline: Option<&Baseline>) -> bool {
        match (check, self) {
            (StateCheck::Absent, Self::Nothing) => true,
            (StateCheck::Text(wanted), Self::File(text)) => snapshot::equal(wanted, text),
            (StateCheck::Contains(wanted), Self::File(text)) => composed(text).contains(&*composed(wanted)),
            (StateCheck::Regex(regex), Self::File(text)) => regex.compiled().is_match(&composed(text)),
            (StateCheck::Snapshot(_), Self::File(text)) => baseline.is_some_and(|it| it.accepts(text, Compared::File)),
            (StateCheck::Snapshot(_), Self::Directory(text)) => {
                baseline.is_some_and(|it| it.accepts(text, Compared::Listing))
            }
            _ => false,
        }
    }
}

impl Attempt<'_> {
    pub(super) fn state(&mut self, state: &State) -> Result<(), RunError> {
        let baseline = match &state.check {
            StateCheck::Snapshot(name) => Some(self.read_baseline(name)?),
            _ => None,
        };
        let (found, is_wanted) = match self.settle_file(state, baseline.as_ref())? {
            Settled::Wanted(found) => (found, true),
            Settled::Unwanted(found) => (found, false),
            Settled::Never => return Err(state_error(state, "kept changing")),
        };
        match (&*found, baseline) {
            (Found::File(text), Some(baseline)) => self.judge(baseline, text, Compared::File),
            (Found::Directory(text), Some(baseline)) => self.judge(baseline, text, Compared::Listing),
            _ if is_wanted => Ok(()),
            _ => Err(explain(state, &found, &self.surroundings.masks)),
        }
    }

    fn settle_file(&mut self, state: &State, baseline: Option<&Baseline>) -> Result<Settled<Rc<Found>>, RunError> {
        let Some(workspace) = self.surroundings.workspace else {
            return Err(RunError::new(Category::InternalError, "there is no workspace"));
        };
        let relative = Path::new(FIXTURE).join(&state.path);
        // A file on its way to other contents may be absent, or equal, for a moment. Finding a part needs no wait.
        let window = match state.check {
            StateCheck::Contains(_) | StateCheck::Regex(_) => Duration::ZERO,
            StateCheck::Text(_) | StateCheck::Absent | StateCheck::Snapshot(_) => self.settle_window(),
        };
        let masks = &self.surroundings.masks;
        let mut settle = Settle::new(window, self.session.now(), self.deadline.at);
        let mut on_disk = Found::Nothing;
        let mut compared = Rc::new(Found::Nothing);
        let settled = self.session.wait(|session, now| {
            // Asked before the look, so that nothing can change after it unseen.
            let is_final = session.has_ended() && !session.has_processes();
            let latest = look(workspace.root(), &relative);
            if latest != on_disk {
                compared = Rc::new(if baseline.is_some() { latest.masked(masks) } else { latest.clone() });
                on_disk = latest;
            }
            let is_wanted = compared.passes(&state.check, baseline);
            let reading = Reading { now, value: compared.clone(), is_wanted, open_update: None, is_final };
            settle.observe(reading).within(LOOK_EVERY)
        })?;
        if let (Found::File(text) | Found::Directory(text), Some(_)) = (&on_disk, baseline)
            && masks.leave_too_little(|masks| masks.apply_to_text(text))
        {
            self.doubt = Some(Doubt::MaskedAway);
        }
        Ok(settled)
    }
}

fn state_error(state: &State, problem: &str) -> RunError {
    RunError::new(Category::StateAssertionFailure, format!("{} {problem}", quote(state.shown_path())))
}

fn explain(state: &State, found: &Found, masks: &Masks) -> RunError {
    let (problem, actual) = match (found, &state.check) {
        (Found::Unreadable(cause), _) => return state_error(state, &format!("cannot be checked: {cause}")),
        (Found::Nothing, _) => ("does not exist", ""),
        (Found::File(text) | Found::Directory(text), StateCheck::Absent) => ("exists", text.as_str()),
        (Found::Directory(_), _) => return state_error(state, "is a directory"),
        (Found::File(text), _) => ("does not hold the expected text", text.as_str()),
    };
    let expected = match &state.check {
        StateCheck::Text(text) => text.clone(),
        StateCheck::Contains(text) => format!("{}\n", text.trim_end_matches('\n')),
        StateCheck::Regex(regex) => format!("{}\n", regex.as_str()),
        StateCheck::Absent | StateCheck::Snapshot(_) => String::new(),
    };
    let error = state_error(state, problem);
    if actual == expected {
        return error;
    }
    error.with_diff(snapshot::diff(state.shown_path(), &masks.redact(&expected), &masks.redact(actual)))
}
