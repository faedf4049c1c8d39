//! A target with a child and an orphaned grandchild, which ignore signals.

use serde_json::Value;

use crate::support::*;

pub struct Family<'a> {
    project: &'a Project,
    /// The files that the two hold.
    files: [String; 2],
}

impl<'a> Family<'a> {
    pub fn new(project: &'a Project, name: &str) -> Self {
        Self {
            project,
            files: [format!("{name}-child"), format!("{name}-grandchild")],
        }
    }

    /// The target follows `then` once the others are up.
    pub fn spec(&self, then: &[&str], steps: Value) -> Value {
        let [child, grandchild] = self
            .files
            .each_ref()
            .map(|file| self.project.path(file).display().to_string());
        let start = [
            format!("spawn:ignore-signals,hold:{child},sleep:99000"),
            // The process between them ends at once.
            format!("spawn:spawn:ignore-signals;hold:{grandchild};sleep:99000"),
            format!("await:{child}.held"),
            format!("await:{grandchild}.held"),
        ];
        in_workspace(
            &[&start.each_ref().map(String::as_str)[..], then].concat(),
            steps,
        )
    }

    pub fn is_up(&self) -> bool {
        self.files
            .iter()
            .all(|file| self.project.has(&format!("{file}.held")))
    }

    pub fn is_gone(&self) -> bool {
        !self.files.iter().any(|file| is_held(self.project, file))
    }
}
