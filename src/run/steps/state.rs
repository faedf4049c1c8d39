//! The `state` step: what the target has done to its files.

use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::Attempt;
use super::baselines::Baseline;
use super::changes;
use super::checks::CHANGES;
use super::checks::{Found, Subject};
use crate::files::{self, paths};
use crate::results::Category;
use crate::run::RunError;
use crate::run::Surroundings;
use crate::run::waits::{Reading, Settle, Settled};
use crate::snapshot::MAX_BASELINE_BYTES;
use crate::spec::Write;
use crate::spec::{Check, State};
use crate::text::{escape_line, quote, thousands};
use crate::workspace::Workspace;

const LOOK_EVERY: Duration = Duration::from_millis(20);
const MAX_LISTED_ENTRIES: usize = 10_000;

/// What is on disk, and its comparable form.
struct Look {
    found: Found,
    compared: Found,
}

/// A change that the masks hide is none.
impl PartialEq for Look {
    fn eq(&self, other: &Self) -> bool {
        self.compared == other.compared
    }
}

/// Changes are compared as the text of their list.
fn check_of(state: &State) -> Check {
    match &state.check {
        Check::Changes(listed) => Check::Text(changes::expected(listed, &state.path)),
        other => other.clone(),
    }
}

fn look(workspace: &Workspace, state: &State, surroundings: &Surroundings) -> Found {
    if let Check::Changes(listed) = &state.check {
        return changes::found(listed, &state.path, surroundings);
    }
    let (root, relative) = (workspace.root(), &Workspace::relative(&state.path));
    let read = || {
        if matches!(state.check, Check::Exists) {
            // A socket exists too, though it cannot be opened.
            files::open_beneath(root, paths::parent(relative))?;
            if !files::is_link(&std::fs::symlink_metadata(root.join(relative))?) {
                return Ok(Found::Something);
            }
        }
        let opened = workspace.open(&state.path)?;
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
    for entry in walkdir::WalkDir::new(directory)
        .follow_root_links(false)
        .min_depth(1)
    {
        let entry = entry.map_err(|error| {
            io::Error::other(format!("cannot list it: {}", io::Error::from(error).kind()))
        })?;
        if lines.len() == MAX_LISTED_ENTRIES {
            return Err(io::Error::other(format!(
                "it has more than {} entries",
                thousands(MAX_LISTED_ENTRIES)
            )));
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

/// Whether the file passes the check as the spec itself has written it.
pub fn is_met_by_write(state: &State, write: &Write) -> bool {
    let found = if state.check == Check::Exists {
        Found::Something
    } else {
        Found::File(write.text.clone())
    };
    Workspace::relative(&state.path) == Workspace::relative(&write.path)
        && found.passes(&state.check, None)
}

/// One look, with no waiting. False for a snapshot, which may not come straight after an input.
pub fn holds_now(state: &State, surroundings: &Surroundings) -> bool {
    let workspace = surroundings.workspace.as_deref();
    workspace.is_some_and(|workspace| {
        look(workspace, state, surroundings).passes(&check_of(state), None)
    })
}

impl Attempt<'_> {
    pub(super) fn state(&mut self, state: &State) -> Result<(), RunError> {
        let name = &state.path.shown;
        let subject = Subject {
            name: if matches!(state.check, Check::Changes(_)) {
                CHANGES
            } else {
                name
            },
            shown: quote(name),
            category: Category::StateAssertionFailure,
        };
        let baseline = self.baseline_for(&state.check)?;
        match self.settle_file(state, baseline.as_ref())? {
            Settled::Wanted(seen) | Settled::Unwanted(seen) => self.conclude(
                &subject,
                &check_of(state),
                &seen.found,
                &seen.compared,
                baseline,
            ),
            Settled::Never => Err(subject.error("kept changing")),
        }
    }

    fn settle_file(
        &mut self,
        state: &State,
        baseline: Option<&Baseline>,
    ) -> Result<Settled<Rc<Look>>, RunError> {
        let workspace = self.surroundings.required_workspace()?;
        // A file on its way to other contents may be absent, or equal, for a moment. Finding a part needs no wait.
        let window = match state.check {
            Check::Contains(_) | Check::Regex(_) | Check::Exists => Duration::ZERO,
            Check::Text(_) | Check::Absent | Check::Snapshot(_) | Check::Changes(_) => {
                self.settle_window()
            }
        };
        let masks = &self.surroundings.masks;
        let check = check_of(state);
        let mut settle = Settle::new(window, self.session.now(), self.deadline.at);
        let mut seen = Rc::new(Look {
            found: Found::Nothing,
            compared: Found::Nothing,
        });
        self.session.wait(|session, now| {
            // Asked before the look, so that nothing can change after it unseen.
            let is_final = session.is_deserted();
            let latest = look(workspace, state, self.surroundings);
            if latest != seen.found {
                seen = Rc::new(Look {
                    compared: latest.comparable(&state.check, masks, self.step),
                    found: latest,
                });
            }
            let is_wanted = seen.compared.passes(&check, baseline);
            settle
                .observe(Reading {
                    now,
                    value: seen.clone(),
                    is_wanted,
                    open_update: None,
                    is_final,
                })
                .within(LOOK_EVERY)
        })
    }
}
