//! The smallest things that differ between two runs at one moment, and the keys by which each is known again.

use std::path::Path;
use std::rc::Rc;

use super::shot::Shot;
use super::tape::Tape;
use crate::explore::hash;
use crate::input::Input;
use crate::record::NEVER_CHECKED;
use crate::run::Effect;
use crate::screen::differences::{self, Difference, Kind, Restyling};
use crate::screen::words::{Class, letters_of};

/// Two runs of the same inputs, after some of them.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub tapes: [&'a Tape; 2],
    /// Those so far.
    pub inputs: &'a [Rc<Input>],
    pub own_paths: &'a [(String, String)],
}

#[derive(Clone)]
pub enum Clue {
    Screen(Difference),
    End,
    /// A step of the user's holds on one side alone.
    Step,
    /// What each side has done to one file, and an edit in its text.
    File(Box<[Option<Effect>; 2]>, Option<Difference>),
}

/// `12:30:05` and `09:41:00` have the same.
pub fn shape_of(text: &str) -> String {
    let mut shape: Vec<char> = text
        .chars()
        .map(|character| {
            if character.is_numeric() {
                '#'
            } else {
                character
            }
        })
        .collect();
    shape.dedup_by(|later, earlier| *later == '#' && *earlier == '#');
    String::from_iter(shape)
}

/// The shape of a clock, a count of seconds since 1970, or a hexadecimal id.
fn passing_shape(text: &str) -> Option<String> {
    if text.len() >= 7 && text.chars().all(|character| character.is_ascii_hexdigit()) {
        Some(format!("{} digits", text.len()))
    } else {
        Some(shape_of(text)).filter(|shape| shape.contains("#:#"))
    }
}

/// One key for each of the colours and attributes that differ, with one for its old value alone.
pub fn style_keys(Restyling { old, new, .. }: Restyling) -> Vec<(u64, u64)> {
    let (lost, gained) = (
        old.attributes - new.attributes,
        new.attributes - old.attributes,
    );
    let parts = [
        ("fg", old.fg.to_string(), new.fg.to_string()),
        ("bg", old.bg.to_string(), new.bg.to_string()),
        (
            "attributes",
            lost.bits().to_string(),
            gained.bits().to_string(),
        ),
    ];
    parts
        .into_iter()
        .filter(|(_, old, new)| old != new)
        .map(|(name, old, new)| (hash((name, &old, new)), hash((name, old))))
        .collect()
}

impl Clue {
    pub fn difference(&self) -> Option<&Difference> {
        match self {
            Self::Screen(difference) | Self::File(_, Some(difference)) => Some(difference),
            _ => None,
        }
    }

    pub fn on_screen(&self) -> Option<&Difference> {
        if let Self::Screen(difference) = self {
            Some(difference)
        } else {
            None
        }
    }

    pub fn file(&self) -> Option<&Effect> {
        if let Self::File(effects, _) = self {
            effects.iter().flatten().next()
        } else {
            None
        }
    }

    /// For the shape of its value, if that is one which is seldom the same twice.
    pub fn passing_key(&self) -> Option<u64> {
        let difference = self.difference()?;
        let shape = passing_shape(&difference.old.text)?;
        (passing_shape(&difference.new.text)? == shape).then(|| hash(("shape", shape)))
    }

    /// The same whatever stands there. `None` if only its row tells where it is.
    pub fn place_key(&self) -> Option<u64> {
        if let Some(Effect { path, .. }) = self.file() {
            let path = Path::new(path);
            return Some(match self.difference() {
                Some(edit) => hash((shape_of(&path.to_string_lossy()), &edit.labels)),
                // A name that is made up anew keeps its length.
                None => hash((path.parent(), path.extension(), path.as_os_str().len())),
            });
        }
        let difference = self.on_screen()?;
        match difference.kind {
            Kind::Text(class) if difference.labels != [""; 2] => {
                Some(hash((class == Class::Sign, &difference.labels)))
            }
            // A cursor that the program draws, and lets blink.
            Kind::Style(style) if difference.old.cells.1.len() == 1 => {
                Some(hash(style.old.to_string()) ^ hash(style.new.to_string()))
            }
            Kind::Title => Some(hash(("title", &difference.labels))),
            _ => None,
        }
    }

    /// It is known if all of these are.
    pub fn keys(&self) -> Vec<u64> {
        let difference = match self {
            Self::Screen(difference) => difference,
            Self::File(..) => {
                return self
                    .file()
                    .map(|file| hash(("file", shape_of(&file.path))))
                    .into_iter()
                    .collect();
            }
            Self::End | Self::Step => return vec![hash("ending")],
        };
        let (old, new) = (&difference.old.text, &difference.new.text);
        vec![match difference.kind {
            Kind::Style(style) => {
                return style_keys(style).into_iter().map(|(key, _)| key).collect();
            }
            Kind::Text(Class::Figure) if difference.labels == [""; 2] => hash((
                "figure",
                difference.anchor.split(' ').next(),
                shape_of(old),
                shape_of(new),
            )),
            Kind::Text(Class::Figure) if difference.labels[0].is_empty() => {
                hash(("figure before", &difference.labels[1]))
            }
            Kind::Text(Class::Figure) => hash(("figure after", &difference.labels[0])),
            Kind::Text(Class::Letters) if old.to_lowercase() == new.to_lowercase() => hash("case"),
            Kind::Text(_) => hash((old, new)),
            Kind::Title => hash(("title", shape_of(old), shape_of(new))),
            Kind::Line => hash((
                "line",
                letters_of(&difference.old.line_key),
                letters_of(&difference.new.line_key),
                old.is_empty(),
            )),
            Kind::Spacing(rows, cols) => hash(("spacing", rows, cols)),
            Kind::Image => hash(("image", &difference.old.cells, &difference.new.cells)),
            Kind::Cursor => hash(("cursor", old.rsplit(' ').next(), new.rsplit(' ').next())),
        }]
    }
}

fn of_files(old: &[Effect], new: &[Effect]) -> Vec<Clue> {
    let find = |effects: &[Effect], wanted: &Effect| {
        effects
            .iter()
            .find(|effect| (effect.is_in_home, &effect.path) == (wanted.is_in_home, &wanted.path))
            .cloned()
    };
    let all = old
        .iter()
        .chain(new.iter().filter(|effect| find(old, effect).is_none()));
    let mut clues = Vec::new();
    for effect in all.filter(|effect| {
        !effect
            .path
            .split('/')
            .any(|part| NEVER_CHECKED.contains(&part))
    }) {
        let both = [find(old, effect), find(new, effect)];
        let edits = match &both {
            [old, new] if old == new => continue,
            [
                Some(Effect {
                    text: Some(old), ..
                }),
                Some(Effect {
                    text: Some(new), ..
                }),
            ] => differences::between_texts(old, new),
            _ => Vec::new(),
        };
        if edits.is_empty() {
            clues.push(Clue::File(both.clone().into(), None));
        }
        clues.extend(
            edits
                .into_iter()
                .map(|edit| Clue::File(both.clone().into(), Some(edit))),
        );
    }
    clues
}

impl<'a> Moment<'a> {
    pub fn shots(self) -> [&'a Shot; 2] {
        self.tapes.map(|tape| &tape.shots[self.inputs.len()])
    }

    pub fn earlier(self) -> Option<Self> {
        Some(Self {
            inputs: self.inputs.split_last()?.1,
            ..self
        })
    }

    /// Each moment that both tapes have.
    pub fn all_up_to(self) -> impl Iterator<Item = Self> {
        let count = self.tapes[0]
            .shots
            .len()
            .min(self.tapes[1].shots.len())
            .min(self.inputs.len() + 1);
        (0..count).map(move |sent| Self {
            inputs: &self.inputs[..sent],
            ..self
        })
    }

    pub fn is_on_both_tapes(self) -> bool {
        self.tapes
            .iter()
            .all(|tape| tape.shots.len() > self.inputs.len())
    }

    pub fn clues(self) -> Vec<Clue> {
        let [old, new] = self.shots();
        let mut clues = Vec::new();
        clues.extend((old.exit != new.exit).then_some(Clue::End));
        let is_same = (&old.raw.rows, &old.raw.images) == (&new.raw.rows, &new.raw.images)
            && (old.raw.cursor, &old.raw.title) == (new.raw.cursor, &new.raw.title);
        if !is_same {
            let found = differences::between(old.view(), new.view()).into_iter();
            clues.extend(
                found
                    .filter(|difference| !self.is_in_an_own_path(difference))
                    .map(Clue::Screen),
            );
        }
        // What the screen shows says more than a step that has failed for it.
        if clues.is_empty() && old.has_step_failed != new.has_step_failed {
            clues.push(Clue::Step);
        }
        let files = self.tapes.map(|tape| {
            tape.files
                .as_ref()
                .filter(|_| tape.shots.len() == self.inputs.len() + 1)
        });
        if let [Some(old), Some(new)] = files {
            clues.extend(of_files(old, new));
        }
        clues
    }
}
