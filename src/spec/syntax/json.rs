//! JSON values that remember where they stand. No error from here repeats a value, since values may be private.

use std::fmt;
use std::ops::RangeInclusive;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::field::{self, Kind, Presence};
use super::migration::Spelling;
use super::source::{File, Location, SpecError};
use super::spelling::suggestion;
use super::variables::{Scope, Use};
use crate::spec::Version;
use crate::text::{quote, thousands};

pub type Parsed<T> = Result<T, SpecError>;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub file: &'a File<'a>,
    /// Where the variables in its strings come from, if they are replaced.
    scope: Option<&'a Scope<'a>>,
    raw: &'a str,
    /// What errors call this value.
    label: &'static str,
    /// What its field's description says that it is.
    kind: &'static Kind,
    pub version: Version,
    pub spelling: Spelling,
}

struct Entries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct KeepRepeats;
        impl<'de> Visitor<'de> for KeepRepeats {
            type Value = Entries<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Entries)
            }
        }
        deserializer.deserialize_map(KeepRepeats)
    }
}

impl<'a> Node<'a> {
    pub fn root(file: &'a File<'a>) -> Self {
        Self {
            file,
            scope: None,
            raw: file.json.trim(),
            label: "a spec",
            kind: &super::top_level::SPEC,
            version: Version::V1,
            spelling: Spelling::LATEST,
        }
    }

    pub fn in_scope(self, scope: Option<&'a Scope<'a>>) -> Self {
        Self { scope, ..self }
    }

    fn offset(self) -> usize {
        self.raw.as_ptr() as usize - self.file.json.as_ptr() as usize
    }

    pub fn written_bytes(self) -> usize {
        self.raw.len()
    }

    /// As JSON, without comments.
    pub fn written(self) -> &'a str {
        self.raw
    }

    pub fn location(self) -> Location {
        self.file.location(self.offset())
    }

    pub fn error(self, cause: impl Into<String>) -> SpecError {
        self.file.error_at(self.offset(), cause.into())
    }

    pub fn must(self, rule: impl fmt::Display) -> SpecError {
        let quote = if self.label.contains(' ') { "" } else { "\"" };
        self.error(format!("{quote}{}{quote} must {rule}", self.label))
    }

    /// Refuses `form` in a spec older than `version`.
    pub fn needs_version(self, version: Version, form: impl fmt::Display) -> Parsed<()> {
        if self.version >= version {
            return Ok(());
        }
        Err(self.error(format!(
            "{form} needs spec version {version}; set \"version\": {version}"
        )))
    }

    fn child(self, raw: &'a RawValue) -> Self {
        Self {
            raw: raw.get(),
            ..self
        }
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// For a value that is no field, such as a step in a definition.
    pub fn of_kind(self, kind: &'static Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn is_object(self) -> bool {
        self.raw.starts_with('{')
    }

    pub fn is_string(self) -> bool {
        self.raw.starts_with('"')
    }

    pub fn is_array(self) -> bool {
        self.raw.starts_with('[')
    }

    pub fn string(self) -> Parsed<String> {
        self.string_for(Use::Text)
    }

    pub fn string_for(self, purpose: Use) -> Parsed<String> {
        match self.scope {
            Some(scope) => scope.expand(self, purpose),
            None => self.as_written(),
        }
    }

    pub fn as_written(self) -> Parsed<String> {
        let rule = if self.is_string() {
            "not hold half of a surrogate pair"
        } else {
            "be a string"
        };
        serde_json::from_str(self.raw).map_err(|_| self.must(rule))
    }

    pub fn scope(self) -> Option<&'a Scope<'a>> {
        self.scope
    }

    pub fn text(self) -> Parsed<String> {
        self.text_for(Use::Text)
    }

    pub fn text_for(self, purpose: Use) -> Parsed<String> {
        let text = self.string_for(purpose)?;
        if text.is_empty() {
            Err(self.must("not be empty"))
        } else {
            Ok(text)
        }
    }

    /// A string that the operating system can take as an argument, a value or a path.
    pub fn os_string(self) -> Parsed<String> {
        let text = self.string_for(Use::Launch)?;
        if text.contains('\0') {
            return Err(self.must("not hold a NUL character"));
        }
        Ok(text)
    }

    pub fn boolean(self) -> Parsed<bool> {
        self.raw.parse().map_err(|_| self.must("be true or false"))
    }

    pub fn only_true(self) -> Parsed<()> {
        if self.raw == "true" {
            Ok(())
        } else {
            Err(self.must("be true"))
        }
    }

    pub fn signed(self) -> Option<i32> {
        self.raw.parse().ok()
    }

    /// Also in quotes, after a `v` or with a fraction of zero.
    pub fn spells_number(self, number: u8) -> bool {
        self.raw.trim_matches(['"', 'v', ' ']).parse() == Ok(f64::from(number))
    }

    pub fn integer(self, range: RangeInclusive<u64>) -> Parsed<u64> {
        self.raw
            .parse()
            .ok()
            .filter(|value| range.contains(value))
            .ok_or_else(|| {
                self.must(format!(
                    "be a whole number from {} to {}",
                    thousands(range.start()),
                    thousands(range.end())
                ))
            })
    }

    /// A whole number in the range that its field has.
    pub fn number(self) -> Parsed<u64> {
        let (min, max) = self
            .kind
            .range(self.version)
            .expect("the field is described as a number");
        self.integer(min..=max)
    }

    /// One of the words that its field has.
    pub fn word(self) -> Parsed<&'static str> {
        let (given, words) = (self.string()?, self.kind.words());
        words
            .iter()
            .copied()
            .find(|word| *word == given)
            .ok_or_else(|| {
                let advice = suggestion(&given, words.iter().copied());
                self.must(format!("be one of {}{advice}", words.join(", ")))
            })
    }

    /// The value that goes with its word.
    pub fn named<T: Copy>(self, choices: &[(&'static str, T)]) -> Parsed<T> {
        let word = self.word()?;
        let chosen = choices.iter().find(|(name, _)| *name == word);
        Ok(chosen
            .expect("the field's words are those of the choices")
            .1)
    }

    pub fn items(self) -> Parsed<Vec<Self>> {
        let items: Vec<&RawValue> =
            serde_json::from_str(self.raw).map_err(|_| self.must("be an array"))?;
        let item = |raw| self.child(raw).of_kind(self.kind.item());
        Ok(items.into_iter().map(item).collect())
    }

    /// The items of a list that has from 1 to `most`.
    pub fn some_items(self, most: usize) -> Parsed<Vec<Self>> {
        let items = self.items()?;
        if (1..=most).contains(&items.len()) {
            Ok(items)
        } else {
            Err(self.must(format!("have from 1 to {} entries", thousands(most))))
        }
    }

    /// Names and values as they are written, repeats included.
    pub fn entries(self) -> Parsed<Vec<(Self, Self)>> {
        let Entries(entries) =
            serde_json::from_str(self.raw).map_err(|_| self.must("be an object"))?;
        Ok(entries
            .into_iter()
            .map(|(name, value)| (self.child(name).in_scope(None), self.child(value)))
            .collect())
    }

    /// A field of an object that may be invalid in other ways.
    pub fn peek(self, field: &'static str) -> Option<Self> {
        Self::find(&self.entries().ok()?, field)
    }

    pub fn find(entries: &[(Self, Self)], field: &'static str) -> Option<Self> {
        let named = |name: &Self| name.string().is_ok_and(|name| name == field);
        entries
            .iter()
            .find(|(name, _)| named(name))
            .map(|(_, value)| value.labelled(field))
    }

    /// Refuses a field that its description does not have, and the lack of a required one.
    pub fn object(self) -> Parsed<Object<'a>> {
        if let Kind::ShortOrObject(..) = self.kind {
            let form = format_args!("an object for \"{}\"", self.label);
            self.needs_version(Version::V5, form)?;
        }
        let known = self.kind.fields();
        let mut object = Object {
            node: self,
            fields: Vec::new(),
        };
        for (key, value) in self.entries()? {
            let name = key.string()?;
            let Some(field) = known.iter().find(|field| field.name == name) else {
                return Err(key.error(self.about_unknown_field(&name)));
            };
            key.needs_version(field.since, format_args!("\"{name}\""))?;
            if object.get(&name).is_some() {
                return Err(key.error(format!("the field \"{name}\" is repeated; keep one")));
            }
            object
                .fields
                .push(value.labelled(field.name).of_kind(&field.kind));
        }
        for name in field::names_with(Presence::Required, known, self.version) {
            object.required(name)?;
        }
        Ok(object)
    }

    fn about_unknown_field(self, name: &str) -> String {
        let usable = field::usable(self.kind.fields(), self.version);
        let usable: Vec<_> = usable.map(|field| field.name).collect();
        let mut advice = suggestion(name, usable.iter().copied());
        if advice.is_empty() {
            advice = format!("; use {}", usable.join(", "));
        }
        if !self.version.is_classic() {
            advice += if advice.ends_with(['?', '}']) {
                ""
            } else {
                "."
            };
            advice += " If it is no mistake, a newer playtestr may know it";
        }
        format!("unknown field {}{advice}", quote(name))
    }
}

pub struct Object<'a> {
    pub node: Node<'a>,
    fields: Vec<Node<'a>>,
}

impl<'a> Object<'a> {
    pub fn get(&self, name: &str) -> Option<Node<'a>> {
        self.fields
            .iter()
            .find(|field| field.label == name)
            .copied()
    }

    pub fn required(&self, name: &str) -> Parsed<Node<'a>> {
        self.get(name)
            .ok_or_else(|| self.node.must(format!("have the field \"{name}\"")))
    }

    pub fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(Node<'a>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub fn flag(&self, name: &str) -> Parsed<bool> {
        Ok(self.optional(name, Node::boolean)?.unwrap_or(false))
    }

    /// The one that it has of the fields that are described as alternatives.
    pub fn alternative(&self) -> Parsed<(&'static str, Node<'a>)> {
        let names = field::names_with(
            Presence::Alternative,
            self.node.kind.fields(),
            self.node.version,
        );
        let mut present = self
            .fields
            .iter()
            .filter(|field| names.contains(&field.label));
        match (present.next(), present.next()) {
            (Some(only), None) => Ok((only.label, *only)),
            _ => Err(self
                .node
                .must(format!("have exactly one of {}", names.join(", ")))),
        }
    }

    /// Refuses the fields that make no sense beside `chosen`.
    pub fn forbid(&self, names: &[&str], chosen: &str) -> Parsed<()> {
        match names.iter().find_map(|name| self.get(name)) {
            Some(field) => Err(field.must(format!("be left out when \"{chosen}\" is given"))),
            None => Ok(()),
        }
    }

    pub fn not_empty(self) -> Parsed<Self> {
        if self.fields.is_empty() {
            Err(self.node.must("not be empty"))
        } else {
            Ok(self)
        }
    }
}

/// An object as it is written: without the fields that are null.
pub fn without_nulls(mut object: serde_json::Value) -> serde_json::Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// `true`, or null for a flag that is left out.
pub fn if_set(flag: bool) -> Option<bool> {
    flag.then_some(true)
}

/// Text that is read back as it is, with no variable in it.
pub fn plain(text: &str) -> String {
    crate::spec::environment::escape(text)
}
