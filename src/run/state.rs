//! The `state` step: what the target has done to its files.

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::driver::Driver;
use super::settle::{Settled, Watch};
use super::{Fault, Session};
use crate::files::{self, paths};
use crate::results::Category;
use crate::snapshot::{self, MAX_BASELINE_BYTES};
use crate::spec::{State, StateCheck};
use crate::text::{escape_line, quote, thousands};
use crate::workspace::FIXTURE;

const LOOK_EVERY: Duration = Duration::from_millis(20);
const MAX_LISTED_ENTRIES: usize = 10_000;

#[derive(Debug)]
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
        files::decode(files::read_opened(opened, MAX_BASELINE_BYTES)?).map(Found::File)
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

impl Driver<'_> {
    pub fn state(&mut self, state: &State) -> Result<(), Fault> {
        let root = self.workspace.ok_or_else(|| Fault::new(Category::InternalError, "there is no workspace"))?.root();
        let relative = Path::new(FIXTURE).join(&state.path);
        let baseline = match &state.check {
            StateCheck::Snapshot(name) => Some(self.baseline(name)?),
            _ => None,
        };
        let found = RefCell::new(Found::Nothing);
        let read = |session: &Session| {
            let mut latest = look(root, &relative);
            if let (Found::File(text) | Found::Directory(text), Some(_)) = (&mut latest, &baseline) {
                *text = session.masks.apply_to_text(text);
            }
            let fingerprint = format!("{latest:?}");
            found.replace(latest);
            fingerprint
        };
        let accept = |_: &Session, _: &str| match (&state.check, &*found.borrow()) {
            (StateCheck::Absent, Found::Nothing) => true,
            (StateCheck::Text(wanted), Found::File(text)) => snapshot::equal(wanted, text),
            (StateCheck::Contains(wanted), Found::File(text)) => {
                crate::screen::composed(text).contains(&*crate::screen::composed(wanted))
            }
            (StateCheck::Regex(regex), Found::File(text)) => regex.is_match(&crate::screen::composed(text)),
            (_, Found::File(text) | Found::Directory(text)) => {
                baseline.as_ref().is_some_and(|baseline| baseline.accepts(text))
            }
            _ => false,
        };
        // A file on its way to other contents may be absent, or equal, for a moment. Finding a part needs no wait.
        let finds_a_part = matches!(state.check, StateCheck::Contains(_) | StateCheck::Regex(_));
        let window = if finds_a_part { Duration::ZERO } else { self.context.spec.settle };
        let since = if finds_a_part { self.session.now } else { Instant::now() };
        let watch = Watch { window, deadline: self.deadline, since, look_every: Some(LOOK_EVERY) };
        let settled = self.session.settle(watch, read, accept)?;

        let name = if state.path.is_empty() { "." } else { &state.path };
        let (problem, actual) = match (settled, found.into_inner(), baseline) {
            (Settled::Restless(_), ..) if !finds_a_part => ("kept changing".into(), None),
            (_, Found::File(text) | Found::Directory(text), Some(baseline)) => {
                return self.judge(baseline, text, Category::StateAssertionFailure);
            }
            (Settled::Accepted(_), ..) => return Ok(()),
            (_, Found::Nothing, _) => ("does not exist".into(), Some(String::new())),
            (_, Found::Unreadable(cause), _) => (format!("cannot be checked: {cause}"), None),
            (_, Found::File(text) | Found::Directory(text), _) if matches!(state.check, StateCheck::Absent) => {
                ("exists".into(), Some(text))
            }
            (_, Found::Directory(_), _) => ("is a directory".into(), None),
            (_, Found::File(text), _) => ("does not hold the expected text".into(), Some(text)),
        };
        let expected = match &state.check {
            StateCheck::Text(text) => text.clone(),
            StateCheck::Contains(text) => format!("{}\n", text.trim_end_matches('\n')),
            StateCheck::Regex(regex) => format!("{regex}\n"),
            StateCheck::Absent | StateCheck::Snapshot(_) => String::new(),
        };
        let redact = |text: &str| self.session.masks.redact(text);
        let diff = actual
            .filter(|actual| *actual != expected)
            .map(|actual| snapshot::diff(name, &redact(&expected), &redact(&actual)));
        Err(Fault { diff, ..Fault::new(Category::StateAssertionFailure, format!("{} {problem}", quote(name))) })
    }
}
