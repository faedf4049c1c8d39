//! How a field of a spec is described. The reader and the schema both go by these descriptions.

use crate::spec::Version;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    /// The first spec version that has it.
    pub since: Version,
    pub kind: Kind,
    pub presence: Presence,
    /// What an editor shows.
    pub description: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Optional,
    Required,
    /// The object has exactly one of the fields that are marked so.
    Alternative,
}

pub const fn field(
    name: &'static str,
    since: Version,
    kind: Kind,
    description: &'static str,
) -> Field {
    Field {
        name,
        since,
        kind,
        presence: Presence::Optional,
        description,
    }
}

impl Field {
    pub const fn required(self) -> Self {
        Self {
            presence: Presence::Required,
            ..self
        }
    }

    pub const fn alternative(self) -> Self {
        Self {
            presence: Presence::Alternative,
            ..self
        }
    }
}

/// The fields that `version` has.
pub fn usable(fields: &[Field], version: Version) -> impl Iterator<Item = &Field> {
    fields.iter().filter(move |field| field.since <= version)
}

pub fn names_with(presence: Presence, fields: &[Field], version: Version) -> Vec<&'static str> {
    let marked = usable(fields, version).filter(|field| field.presence == presence);
    marked.map(|field| field.name).collect()
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub min: u64,
    pub max: u64,
    pub default: u64,
}

impl Limit {
    /// What a spec must set to have room for `needed`. `None` if the default will do.
    pub fn raised_for(self, needed: u64) -> Option<u64> {
        (needed > self.default).then(|| needed.next_multiple_of(self.default).min(self.max))
    }
}

/// An object that several fields share, or that holds itself. The schema has it once, under its name.
pub struct Shared {
    pub name: &'static str,
    pub fields: fn() -> &'static [Field],
}

/// What a value may be.
#[derive(Clone, Copy)]
pub enum Kind {
    Flag,
    True,
    /// A string that is not empty.
    Text,
    AnyText,
    /// With at most this many characters.
    ShortText(usize),
    Number(u64, u64),
    Limit(Limit),
    /// This one word.
    Word(&'static str),
    /// One of these words, of which the first is the default.
    Setting(&'static [&'static str]),
    /// One of these words, or a variable that gives one.
    Choice(fn() -> Vec<&'static str>),
    Version,
    ExitCode,
    Port,
    /// A row or a column.
    Position,
    /// A first and a last position.
    Span,
    Color,
    Keys,
    Command,
    Systems,
    BaselineName,
    /// A path that stays below its base.
    Path,
    VariableName,
    VariableNames,
    /// Strings by the names of variables.
    Variables,
    Object(&'static [Field]),
    Shared(&'static Shared),
    Either(&'static Kind, &'static Kind),
    /// A short form, and an object that the classic versions lack.
    ShortOrObject(&'static Kind, &'static Kind),
    /// Two hexadecimal digits for each byte.
    Hex,
    TerminalName,
    TeardownSteps,
    /// From one to this many.
    List(&'static Kind, usize),
    /// Up to this many, and possibly none.
    AnyList(&'static Kind, usize),
    SetupSteps,
    Definitions,
}

impl Kind {
    /// Those of its object form. Empty if it has none.
    pub fn fields(self) -> &'static [Field] {
        match self {
            Self::Object(fields) => fields,
            Self::Shared(shared) => (shared.fields)(),
            Self::Either(_, object) | Self::ShortOrObject(_, object) => object.fields(),
            _ => &[],
        }
    }

    /// The kind of each item of its list form.
    pub fn item(&'static self) -> &'static Self {
        match self {
            Self::List(item, _) | Self::AnyList(item, _) => item,
            Self::Span => &Self::Position,
            _ => self,
        }
    }

    /// The words that it may be. Empty if it is no word.
    pub fn words(self) -> Vec<&'static str> {
        match self {
            Self::Word(word) => vec![word],
            Self::Setting(words) => words.into(),
            Self::Choice(words) => words(),
            Self::Systems => crate::host::SYSTEMS.into(),
            Self::Either(word, _) => word.words(),
            _ => Vec::new(),
        }
    }

    /// The least and the greatest number that it may be in `version`.
    pub fn range(self, version: Version) -> Option<(u64, u64)> {
        match self {
            Self::Number(min, max) | Self::Limit(Limit { min, max, .. }) => Some((min, max)),
            Self::ExitCode if !version.is_classic() => Some((0, u32::MAX.into())),
            Self::ExitCode | Self::Color => Some((0, 255)),
            Self::Port => Some((1, u16::MAX.into())),
            Self::Either(number, _) | Self::ShortOrObject(number, _) => number.range(version),
            _ => None,
        }
    }
}
