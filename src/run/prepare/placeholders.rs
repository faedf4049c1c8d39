//! The values that playtestr itself has chosen for a run, and the words that stand for them in baselines.

use serde::{Deserialize, Serialize};

use crate::spec::{Area, Expression, Mask, Pattern};
use crate::workspace::Workspace;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Placeholders {
    texts: Vec<(String, String)>,
    /// These are not found inside a longer word.
    words: Vec<(String, String)>,
}

impl Placeholders {
    pub(super) fn add_paths_of(&mut self, workspace: &Workspace) {
        let places = [
            (Some(workspace.fixture_copy()), "<WORKSPACE>"),
            (workspace.home(), "<HOME>"),
            (workspace.temp(), "<TEMP>"),
            (Some(workspace.root().into()), "<WORKSPACE_ROOT>"),
        ];
        for (path, label) in places {
            self.texts
                .extend(path.map(|path| (path.to_string_lossy().into_owned(), label.into())));
        }
    }

    pub(super) fn add_own_paths(&mut self, own: &[(String, String)]) {
        let (paths, names): (Vec<_>, Vec<_>) = own
            .iter()
            .cloned()
            .partition(|(text, _)| text.contains('/'));
        self.texts.extend(paths);
        self.words.extend(
            names
                .into_iter()
                .map(|(name, label)| (regex::escape(&name), label)),
        );
    }

    pub(super) fn add_port(&mut self, number: u16, label: &str) {
        self.words.push((number.to_string(), label.into()));
    }

    pub(super) fn add_run_id(&mut self, run_id: &str) {
        self.texts.push((run_id.into(), "<RUN_ID>".into()));
    }

    pub fn masks(&self) -> Vec<Mask> {
        let replacing =
            |pattern, label: &String| Mask::new(Some(pattern), Area::SCREEN, Some(label.clone()));
        let mut masks = Vec::new();
        for (text, label) in &self.texts {
            masks.push(replacing(Pattern::Text(text.clone()), label));
        }
        for (word, label) in &self.words {
            let whole_word = Expression::new(&format!(r"(?-u:\b){word}(?-u:\b)")).ok();
            masks.extend(whole_word.map(|word| replacing(Pattern::Regex(word), label)));
        }
        masks
    }
}
