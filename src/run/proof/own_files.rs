//! The files that the spec itself has made since the first launch: by `write`, and for a target's streams.

use std::path::PathBuf;

use crate::run::steps::place_in_scope;
use crate::spec::{Action, Check, State, Target};
use crate::workspace::Workspace;

#[derive(Default)]
pub struct OwnFiles {
    written: Vec<PathBuf>,
    streams: Vec<PathBuf>,
}

impl OwnFiles {
    pub fn of_first_launch(target: &Target) -> Self {
        let mut own = Self::default();
        own.note_launch(target);
        own
    }

    fn note_launch(&mut self, target: &Target) {
        self.streams.extend(
            target
                .stdout
                .iter()
                .chain(&target.stderr)
                .map(Workspace::relative),
        );
    }

    pub fn note(&mut self, action: &Action) {
        match action {
            Action::Write(write) => self.written.push(Workspace::relative(&write.path)),
            Action::Launch(target) => self.note_launch(target),
            _ => {}
        }
    }

    /// Whether all that the step asks for is that some of these files have come.
    pub fn meet(&self, state: &State) -> bool {
        match &state.check {
            Check::Exists => self.streams.contains(&Workspace::relative(&state.path)),
            Check::Changes(changes) => {
                let mut listed = changes
                    .created
                    .iter()
                    .chain(&changes.modified)
                    .map(|path| place_in_scope(path, &state.path));
                changes.removed.is_empty()
                    && listed
                        .all(|path| self.written.contains(&path) || self.streams.contains(&path))
            }
            _ => false,
        }
    }
}
