//! A spec's text, and places in it.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::files::paths;
use crate::text::prefix;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// As it is printed.
    pub file: String,
    pub line: usize,
    /// In bytes. Only a spec that has just been read knows it.
    #[serde(skip)]
    pub offset: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{location}:{column}: {cause}")]
pub struct SpecError {
    pub location: Location,
    pub column: usize,
    /// Safe for a report.
    pub cause: String,
    /// For the console only.
    pub private_detail: Option<String>,
    /// What is missing could come from a spec that extends this file.
    pub(super) may_be_supplied: bool,
}

impl SpecError {
    pub fn at_start(path: &Path, cause: String) -> Self {
        let location = Location {
            file: paths::display(path),
            line: 1,
            offset: 0,
        };
        Self {
            location,
            column: 1,
            cause,
            private_detail: None,
            may_be_supplied: false,
        }
    }

    pub(super) fn privately(self, detail: String) -> Self {
        Self {
            private_detail: Some(detail),
            ..self
        }
    }

    pub(super) fn unless_supplied(self) -> Self {
        Self {
            may_be_supplied: true,
            ..self
        }
    }
}

/// It looks like a space, or like nothing, but is none to JSON.
fn is_unusual_space(character: char) -> bool {
    !character.is_ascii()
        && (character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}'))
}

/// A source that is known to be JSON.
pub struct File<'a> {
    pub source: &'a Source,
    /// Its place among a spec and its bases.
    pub index: usize,
    /// The text with spaces for comments and trailing commas, so that every offset stays.
    pub json: Cow<'a, str>,
    shown: Rc<str>,
    line_starts: Vec<usize>,
}

impl<'a> File<'a> {
    pub fn new(source: &'a Source, index: usize) -> Result<Self, SpecError> {
        let line_starts = [0]
            .into_iter()
            .chain(source.text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        let shown = paths::display(&source.path).into();
        let mut file = Self {
            source,
            index,
            json: source.text.as_str().into(),
            shown,
            line_starts,
        };
        let Err(strict_error) = file.check_syntax() else {
            return Ok(file);
        };
        let mut stripped = source.text.clone();
        let has_stray_slash = json_strip_comments::strip(&mut stripped).is_err();
        if !super::declared::may_have_comments(&stripped) {
            return Err(strict_error);
        }
        if has_stray_slash {
            let last_stripped = stripped
                .bytes()
                .zip(source.text.bytes())
                .rposition(|(new, old)| new != old);
            return Err(file.error_at(
                last_stripped.unwrap_or(0),
                "not valid JSON: a comment starts with // or /*".into(),
            ));
        }
        file.json = stripped.into();
        file.check_syntax().map(|()| file)
    }

    fn check_syntax(&self) -> Result<(), SpecError> {
        let Err(error) = serde_json::from_str::<&RawValue>(&self.json) else {
            return Ok(());
        };
        let text = error.to_string();
        let cause = text
            .rsplit_once(" at line ")
            .map_or(text.as_str(), |(cause, _)| cause);
        let earlier_lines = self
            .json
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let line_start: usize = earlier_lines.map(str::len).sum();
        let read = prefix(&self.json, line_start + error.column());
        let last_read = read
            .char_indices()
            .next_back()
            .map_or(0, |(at, _)| at)
            .max(line_start);
        let mut at_fault = self.json[last_read..].chars().take(2);
        let advice = match read.trim_end().strip_suffix([']', '}']).map(str::trim_end) {
            _ if at_fault.clone().any(|found| ('‘'..='‟').contains(&found)) => {
                "; replace the typographic quotes with plain \""
            }
            _ if at_fault.any(is_unusual_space) => {
                "; replace the no-break or invisible space here with a plain one"
            }
            Some(rest) if rest.ends_with(',') => "; remove the comma before the closing bracket",
            _ if cause == "invalid escape" => r"; double each backslash, as in \\d",
            _ if read.ends_with('/') => {
                "; JSON has no comments, and a spec has them only from version 4"
            }
            _ => "",
        };
        Err(self.error_at(last_read, format!("not valid JSON: {cause}{advice}")))
    }

    pub fn directory(&self) -> &'a Path {
        paths::parent(&self.source.path)
    }

    pub fn location(&self, offset: usize) -> Location {
        Location {
            file: self.shown.to_string(),
            offset,
            line: self.line_starts.partition_point(|start| *start <= offset),
        }
    }

    pub fn error_at(&self, offset: usize, cause: String) -> SpecError {
        let location = self.location(offset);
        let before = &prefix(&self.source.text, offset)[self.line_starts[location.line - 1]..];
        SpecError {
            location,
            column: before.chars().count() + 1,
            cause,
            private_detail: None,
            may_be_supplied: false,
        }
    }
}
