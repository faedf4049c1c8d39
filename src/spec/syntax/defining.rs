//! Moving steps of a file into definitions, with their comments and their layout.

use std::ops::Range;

use super::json::Node;
use super::source::{File, Source};

pub struct Definition {
    pub name: String,
    /// Indexes into the file's `steps`.
    pub items: Range<usize>,
}

/// Without its comments. Null if it is no JSON.
pub fn as_json(source: &Source) -> serde_json::Value {
    let parsed = File::new(source, 0)
        .ok()
        .and_then(|file| serde_json::from_str(&file.json).ok());
    parsed.unwrap_or_default()
}

/// The file's new text. The definitions are in the order of their steps.
pub fn define(source: &Source, definitions: &[Definition]) -> Option<String> {
    let file = File::new(source, 0).ok()?;
    let entries = Node::root(&file).entries().ok()?;
    let (key, steps) = entries
        .iter()
        .find(|(key, _)| key.written() == "\"steps\"")?;
    let items = steps.items().ok()?;
    let (mut edits, mut bodies) = (Vec::new(), Vec::new());
    for Definition { name, items: range } in definitions {
        let (first, last) = (items.get(range.start)?, items.get(range.end - 1)?);
        let bytes = first.location().offset..last.location().offset + last.written_bytes();
        let (name, body) = (
            serde_json::Value::from(name.as_str()),
            source.text[bytes.clone()].replace('\n', "\n  "),
        );
        bodies.push(format!("\n    {name}: [\n      {body}\n    ]"));
        edits.push((bytes, format!("{{\"use\": {name}}}")));
    }
    let bodies = bodies.join(",");
    let (at, added) = match Node::find(&entries, "define") {
        Some(define) if define.entries().ok()?.is_empty() => (define.location().offset + 1, bodies),
        Some(define) => (define.location().offset + 1, bodies + ","),
        None => (
            key.location().offset,
            format!("\"define\": {{{bodies}\n  }},\n  "),
        ),
    };
    edits.push((at..at, added));
    edits.sort_by_key(|(bytes, _)| std::cmp::Reverse(bytes.start));
    let mut text = source.text.clone();
    for (bytes, replacement) in edits {
        text.replace_range(bytes, &replacement);
    }
    Some(text)
}
