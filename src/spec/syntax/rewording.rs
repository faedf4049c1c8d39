//! Finding the string in a spec, a base or a definition that gives a step its text.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::json::{Node, plain};
use super::source::{File, Location, Source};
use crate::files::paths;
use crate::spec::{Step, StyleMatcher};
use crate::text::{differing_words, json_on_one_line};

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

fn field<'a>(object: &'a RawValue, name: &str) -> Option<&'a RawValue> {
    serde_json::from_str::<BTreeMap<String, &RawValue>>(object.get())
        .ok()?
        .remove(name)
}

/// The value, and all that lies inside it but for styles and the mouse's own words.
fn parts_of(value: &RawValue) -> Vec<&RawValue> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
    let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
    let is_text = |name: &str| {
        ![
            "style",
            "border",
            "title_style",
            "action",
            "modifiers",
            "rows",
        ]
        .contains(&name)
    };
    let inner = fields
        .into_iter()
        .filter(|(name, _)| is_text(name))
        .map(|(_, inner)| inner)
        .chain(items);
    [value]
        .into_iter()
        .chain(inner.flat_map(parts_of))
        .collect()
}

fn text_of(string: &RawValue) -> Option<String> {
    serde_json::from_str(string.get()).ok()
}

/// A step as it is written, and the values of the variables that it may use, the nearest first.
struct Written<'a> {
    file: &'a File<'a>,
    /// What it looks for.
    value: &'a RawValue,
    variables: Vec<(&'a File<'a>, String, &'a RawValue)>,
}

impl<'a> Written<'a> {
    fn find(files: &'a [File], step: &Step) -> Option<Self> {
        let mut places = step
            .definitions
            .iter()
            .rev()
            .chain([&step.location])
            .filter_map(|location| object_at(files, location));
        let (file, own) = places.next()?;
        let value = ["expect", "expect_not", "until", "mouse"]
            .into_iter()
            .find_map(|name| field(own, name))?;
        // What is no use is a set of its `each`.
        let given = places.filter_map(|(file, place)| {
            Some((
                file,
                if field(place, "use").is_some() {
                    field(place, "with")?
                } else {
                    place
                },
            ))
        });
        let vars = files.iter().filter_map(|file| {
            Some((file, field(serde_json::from_str(&file.json).ok()?, "vars")?))
        });
        let entries = |(file, object): (&'a File, &'a RawValue)| {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(object.get()).unwrap_or_default();
            fields
                .into_iter()
                .map(move |(name, value)| (file, name, value))
        };
        Some(Self {
            file,
            value,
            variables: given.chain(vars).flat_map(entries).collect(),
        })
    }
}

fn files_of(sources: &[Rc<Source>]) -> Option<Vec<File<'_>>> {
    sources
        .iter()
        .enumerate()
        .map(|(index, source)| File::new(source, index).ok())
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

fn replaced(file: &File, string: &RawValue, replacement: impl Into<serde_json::Value>) -> Literal {
    let offset = string.get().as_ptr() as usize - file.json.as_ptr() as usize;
    let start = offset - file.json[..offset].rfind('\n').map_or(0, |end| end + 1);
    Literal {
        path: file.source.path.clone(),
        line: file.location(offset).line - 1,
        span: start..start + string.get().len(),
        replacement: json_on_one_line(&replacement.into()),
        old_value: None,
    }
}

/// The colours that differ, or else the whole style. `None` if that takes several lines, or cannot be told from another.
pub fn restyle(
    sources: &[Rc<Source>],
    step: &Step,
    text: &str,
    styles: &[StyleMatcher; 2],
) -> Option<Vec<Literal>> {
    let files = files_of(sources)?;
    let Written {
        file,
        value,
        variables,
    } = Written::find(&files, step)?;
    let mut styled: Vec<_> = parts_of(value)
        .into_iter()
        .filter_map(|part| Some((part, field(part, "style")?)))
        .collect();
    if styled.len() > 1 {
        styled.retain(|(part, _)| {
            field(part, "text")
                .or(field(part, "regex"))
                .and_then(text_of)
                == Some(plain(text))
        });
    }
    let [(_, style)] = styled[..] else {
        return None;
    };
    let [old, new] = styles.each_ref().map(StyleMatcher::to_json);
    let [old_fields, new_fields] = [old.as_object()?, new.as_object()?];
    if !old_fields.keys().eq(new_fields.keys()) {
        return (!style.get().contains('\n')).then(|| vec![replaced(file, style, new.clone())]);
    }
    let literal = |(name, wanted): (&String, &serde_json::Value)| {
        let mut own = (file, field(style, name)?);
        for (file, name, value) in &variables {
            if text_of(own.1) == Some(format!("${{{name}}}")) {
                own = (file, value);
            }
        }
        // A variable can only give a number as text.
        let is_variable = !std::ptr::eq(own.1, field(style, name)?);
        Some(replaced(
            own.0,
            own.1,
            if is_variable && wanted.is_number() {
                wanted.to_string().into()
            } else {
                wanted.clone()
            },
        ))
    };
    new_fields
        .iter()
        .filter(|(name, wanted)| old[name] != **wanted)
        .map(literal)
        .collect()
}

/// `None` if the words that differ stand in no one string, as when two variables make them.
pub fn reword(sources: &[Rc<Source>], step: &Step, old: &str, new: &str) -> Option<Vec<Literal>> {
    let files = files_of(sources)?;
    let Written {
        file,
        value,
        variables,
    } = Written::find(&files, step)?;
    let number = super::header::version_number(Node::root(file).peek("version")?).ok()?;
    let has_variables = super::migration::Spelling(number).has_variables_everywhere();
    let written = |text: &str| {
        if has_variables {
            plain(text)
        } else {
            text.into()
        }
    };
    let strings: Vec<_> = parts_of(value)
        .into_iter()
        .filter(|part| text_of(part).is_some())
        .collect();
    let whole = strings
        .iter()
        .filter(|string| text_of(string) == Some(written(old)));
    let literals: Vec<_> = whole
        .map(|string| replaced(file, string, written(new)))
        .collect();
    if !literals.is_empty() {
        return Some(literals);
    }
    let with_variables: Vec<_> = strings
        .into_iter()
        .filter(|string| string.get().contains("${"))
        .collect();
    let [string] = with_variables[..] else {
        return None;
    };
    let (old_words, new_words) = differing_words(old, new);
    [(file, string)]
        .into_iter()
        .chain(variables.into_iter().map(|(file, _, value)| (file, value)))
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
                vec![Literal {
                    old_value: (index > 0).then(|| text.clone()),
                    ..replaced(file, string, text.replace(old_words, &plain(new_words)))
                }]
            })
        })
}
