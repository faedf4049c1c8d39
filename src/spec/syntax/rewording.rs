//! Finding the string in a spec, a base or a definition that gives a step its text.

use std::path::PathBuf;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::json::{Node, plain};
use super::source::{File, Location, Source};
use crate::files::paths;
use crate::spec::Step;

/// A JSON string in a file, and what should stand there instead.
pub struct Literal {
    pub path: PathBuf,
    /// From 0.
    pub line: usize,
    /// Bytes in that line.
    pub span: std::ops::Range<usize>,
    pub replacement: String,
    /// If it is the value of a variable, which other steps may use too.
    pub old_value: Option<String>,
}

/// The words of `old` that differ, and those of `new` that take their place.
fn difference<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let words = |text: &'a str| {
        text.split_inclusive(|character: char| !character.is_alphanumeric())
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (words(old), words(new));
    // Something must be left of each, to find it by.
    let most = ours.len().min(theirs.len()).saturating_sub(1);
    let same_start = ours
        .iter()
        .zip(&theirs)
        .take(most)
        .take_while(|(one, other)| one == other)
        .count();
    let same_end = ours
        .iter()
        .rev()
        .zip(theirs.iter().rev())
        .take(most - same_start)
        .take_while(|(one, other)| one == other)
        .count();
    let (start, end) = (
        ours[..same_start].concat().len(),
        ours[ours.len() - same_end..].concat().len(),
    );
    let (old, new) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    match old.chars().next_back().filter(|last| {
        !last.is_alphanumeric() && new.ends_with(*last) && old.len() > last.len_utf8()
    }) {
        Some(last) => (
            &old[..old.len() - last.len_utf8()],
            &new[..new.len() - last.len_utf8()],
        ),
        None => (old, new),
    }
}

fn field<'a>(object: &'a RawValue, name: &str) -> Option<&'a RawValue> {
    serde_json::from_str::<std::collections::BTreeMap<String, &RawValue>>(object.get())
        .ok()?
        .remove(name)
}

fn values(object: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str::<std::collections::BTreeMap<String, &RawValue>>(object.get())
        .map(|fields| fields.into_values().collect())
        .unwrap_or_default()
}

/// What a matcher looks for, or each matcher of an `all`.
fn strings_of(matcher: &RawValue) -> Vec<&RawValue> {
    let parts = field(matcher, "all").and_then(|all| serde_json::from_str(all.get()).ok());
    let string_of = |part| {
        field(part, "text")
            .or(field(part, "output"))
            .unwrap_or(part)
    };
    parts
        .unwrap_or(vec![matcher])
        .into_iter()
        .map(string_of)
        .collect()
}

fn object_at<'a>(files: &'a [File], location: &Location) -> Option<(&'a File<'a>, &'a RawValue)> {
    let file = files
        .iter()
        .find(|file| paths::display(&file.source.path) == location.file)?;
    Some((
        file,
        serde_json::Deserializer::from_str(file.json.get(location.offset..)?)
            .into_iter()
            .next()?
            .ok()?,
    ))
}

fn replaced(file: &File, string: &RawValue, replacement: String) -> Literal {
    let offset = string.get().as_ptr() as usize - file.json.as_ptr() as usize;
    let start = offset - file.json[..offset].rfind('\n').map_or(0, |end| end + 1);
    Literal {
        path: file.source.path.clone(),
        line: file.location(offset).line - 1,
        span: start..start + string.get().len(),
        replacement: serde_json::Value::from(replacement).to_string(),
        old_value: None,
    }
}

/// `None` if the words that differ stand in no one string, as when two variables make them.
pub fn reword(sources: &[Rc<Source>], step: &Step, old: &str, new: &str) -> Option<Literal> {
    let files: Vec<_> = sources
        .iter()
        .enumerate()
        .map(|(index, source)| File::new(source, index).ok())
        .collect::<Option<_>>()?;
    let mut places = step
        .definitions
        .iter()
        .rev()
        .chain([&step.location])
        .filter_map(|location| object_at(&files, location));
    let (file, own) = places.next()?;
    let value = ["expect", "expect_not", "until", "mouse"]
        .into_iter()
        .find_map(|name| field(own, name))?;
    let text_of = |string: &RawValue| serde_json::from_str::<String>(string.get()).ok();
    let number = super::header::version_number(Node::root(file).peek("version")?).ok()?;
    let has_variables = super::migration::Spelling(number).has_variables_everywhere();
    let written = |text: &str| {
        if has_variables {
            plain(text)
        } else {
            text.into()
        }
    };
    let strings = strings_of(value);
    if let Some(string) = strings
        .iter()
        .find(|string| text_of(string) == Some(written(old)))
    {
        return Some(replaced(file, string, written(new)));
    }
    let [string] = strings[..] else {
        return None;
    };

    let (old_words, new_words) = difference(old, new);
    let given = places.flat_map(|(file, using)| {
        field(using, "with")
            .into_iter()
            .flat_map(values)
            .map(move |value| (file, value))
    });
    let top_levels = files
        .iter()
        .filter_map(|file| Some((file, serde_json::from_str::<&RawValue>(&file.json).ok()?)));
    let variables = top_levels.flat_map(|(file, top)| {
        field(top, "vars")
            .into_iter()
            .flat_map(values)
            .map(move |value| (file, value))
    });
    [(file, string)]
        .into_iter()
        .chain(given)
        .chain(variables)
        .enumerate()
        .find_map(|(index, (file, string))| {
            let text = text_of(string)?;
            // A variable's value must be a part of the text, or it is another's.
            let is_its_part = index == 0 || old.contains(&text) || text.contains("${");
            let is_in_a_name = text.split("${").skip(1).any(|rest| {
                rest.split('}')
                    .next()
                    .is_some_and(|name| name.contains(old_words))
            });
            (is_its_part && !is_in_a_name && text.matches(old_words).count() == 1).then(|| {
                Literal {
                    old_value: (index > 0).then(|| text.clone()),
                    ..replaced(file, string, text.replace(old_words, &plain(new_words)))
                }
            })
        })
}

#[test]
fn the_difference_is_whole_words() {
    assert_eq!(difference("Total: 4 €", "Sum: 4 €"), ("Total", "Sum"));
    assert_eq!(
        difference("Saved 3 files", "Saved all 3 files"),
        ("3", "all 3")
    );
    assert_eq!(difference("Hello, Ada!", "Hello, Ida!"), ("Ada", "Ida"));
}
