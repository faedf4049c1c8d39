//! What a file says about itself, as far as that can be read even when it is no valid spec.

use super::json::Node;
use super::source::{File, Source, SpecError};
use super::{files, header, steps, surroundings};
use crate::spec::Version;

#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Only a supported one.
    pub number: Option<u8>,
    pub name: Option<String>,
    pub fixture: Option<String>,
    pub has_steps: bool,
    /// Left empty by [`Self::read`]: they come from the valid spec, or else from [`Self::guess_baseline_names`].
    pub baseline_names: Vec<String>,
    /// The base's path, and an error that points at it, whose cause the caller completes.
    pub extends: Option<(String, SpecError)>,
}

impl Declared {
    pub fn read(source: &Source) -> Self {
        let Ok(file) = File::new(source, 0) else {
            return Self::default();
        };
        let Ok(entries) = Node::root(&file).entries() else {
            return Self::default();
        };
        let field = |name| Node::find(&entries, name);
        let number = field("version").and_then(|node| header::version_number(node).ok());
        let extends = if number.is_some_and(is_current) {
            field("extends")
        } else {
            None
        };
        Self {
            number,
            name: field("name").and_then(|name| name.text().ok()),
            fixture: field("workspace")
                .and_then(|workspace| surroundings::fixture(workspace.peek("fixture")?).ok()),
            has_steps: field("steps").is_some(),
            baseline_names: Vec::new(),
            extends: extends.and_then(|node| Some((node.text().ok()?, node.error("")))),
        }
    }

    pub fn guess_baseline_names(source: &Source) -> Vec<String> {
        let Ok(file) = File::new(source, 0) else {
            return Vec::new();
        };
        let baseline_name = |step: Node| {
            let snapshot = step
                .peek("snapshot")
                .or_else(|| step.peek("state")?.peek("snapshot"))?;
            files::baseline_name(snapshot.peek("name").unwrap_or(snapshot)).ok()
        };
        let steps = Node::root(&file)
            .peek("steps")
            .and_then(|steps| steps.items().ok());
        let steps = steps.into_iter().flatten().take(2 * steps::MAX_STEPS);
        steps.filter_map(baseline_name).collect()
    }
}

fn is_current(number: u8) -> bool {
    Version::of_number(number) == Some(Version::LATEST)
}

/// Whether text that may be broken JSON declares a version that has comments.
pub fn may_have_comments(text: &str) -> bool {
    let value_after =
        |(at, key): (usize, &str)| text[at + key.len()..].trim_start().strip_prefix(':');
    text.match_indices("\"version\"")
        .filter_map(value_after)
        .filter_map(|value| {
            value
                .trim_start()
                .trim_start_matches('"')
                .get(..1)?
                .parse()
                .ok()
        })
        .any(is_current)
}
