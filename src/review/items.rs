//! A [`Review`]: what may change in which files, and writing what has been accepted.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ReviewError;
use super::colours::Recolouring;
use crate::files::{self, WriteError, paths};
use crate::snapshot::{self, MAX_BASELINE_BYTES, Update};

/// Where the latest review waits for `--accept`. No search for specs looks there.
const PENDING: &str = "artifacts/playtestr-review.json";
const SHORTEST_ID: usize = 6;
const MAX_PENDING_BYTES: u64 = 256 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Review {
    files: Vec<Original>,
    pub items: Vec<Item>,
    /// How many specs fail in a way that no item mends.
    pub failures: usize,
}

/// A file as it was when it was reviewed.
#[derive(Serialize, Deserialize)]
struct Original {
    path: PathBuf,
    /// With its byte-order mark and its line ends. `None` if there was no such file.
    text: Option<String>,
    /// By which the file is known again, since a secret in the text is not kept.
    #[serde(default)]
    digest: String,
}

fn digest_of(text: &Option<String>) -> String {
    crate::text::hex(&Sha256::digest(text.as_deref().unwrap_or_default()))
}

/// What makes two changes the same one.
#[derive(Clone, Debug, PartialEq)]
pub enum Sameness {
    Words(String),
    Colours(Vec<Recolouring>),
}

#[derive(Serialize, Deserialize)]
pub struct Item {
    #[serde(skip)]
    sameness: Option<Sameness>,
    /// If nothing else changes.
    #[serde(default)]
    pub colours: Vec<Recolouring>,
    pub edits: Vec<Edit>,
    /// The row of a screen on which a new text was found, if it holds more than that.
    pub row: Option<String>,
    /// What else it takes with it.
    #[serde(default)]
    pub cautions: Vec<String>,
    pub is_accepted: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: PathBuf,
    /// From 1.
    pub line: usize,
    pub bytes: Range<usize>,
    pub replacement: String,
    /// What is shown: the lines before and after, without their ends.
    pub old_lines: Vec<String>,
    pub new_lines: Vec<String>,
    #[serde(default)]
    pub is_of_a_step: bool,
    /// For a new colour of words that have changed too, what their change is.
    #[serde(skip)]
    pub follows: Option<Sameness>,
}

fn read_exactly(path: &Path) -> Result<Option<String>, ReviewError> {
    let as_text = |bytes| {
        String::from_utf8(bytes).map_err(|_| {
            std::io::Error::other("it is not UTF-8 text; remove it, or save it as UTF-8")
        })
    };
    match files::read(path, MAX_BASELINE_BYTES).and_then(as_text) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .map_err(|error| ReviewError::Unreadable(paths::display(path), error)),
    }
}

impl Item {
    /// It stands for all that the item would write, so that one from an earlier review accepts nothing unseen.
    fn digest(&self) -> String {
        let written: Vec<_> = self
            .edits
            .iter()
            .map(|edit| (&edit.path, edit.line, &edit.old_lines, &edit.new_lines))
            .collect();
        crate::text::hex(&Sha256::digest(
            serde_json::to_vec(&written).unwrap_or_default(),
        ))
    }
}

/// The start of each digest: as short as it can be, and no other's.
fn shortest_ids(digests: &[String]) -> Vec<String> {
    let mut sorted: Vec<_> = digests.iter().collect();
    sorted.sort();
    let id_of = |digest: &String| {
        let at = sorted.partition_point(|other| *other < digest);
        let neighbours = [at.checked_sub(1), Some(at + 1)]
            .into_iter()
            .filter_map(|at| sorted.get(at?));
        let shared = neighbours.map(|other| {
            other
                .bytes()
                .zip(digest.bytes())
                .take_while(|(one, own)| one == own)
                .count()
        });
        let length = shared.max().map_or(0, |shared| shared + 1);
        digest[..length.clamp(SHORTEST_ID, digest.len())].to_string()
    };
    digests.iter().map(id_of).collect()
}

impl Review {
    /// The text of a file that an item may change. It is read once.
    pub fn original(&mut self, path: &Path) -> Result<Option<String>, ReviewError> {
        if !self.files.iter().any(|file| file.path == path) {
            let text = read_exactly(path)?;
            self.files.push(Original {
                path: path.into(),
                digest: digest_of(&text),
                text,
            });
        }
        Ok(self
            .files
            .iter()
            .find(|file| file.path == path)
            .and_then(|file| file.text.clone()))
    }

    /// Gives the item that the edit has become a part of.
    pub fn add(&mut self, sameness: Sameness, edit: Edit) -> &mut Item {
        let is_same = |item: &Item| item.sameness.as_ref() == Some(&sameness);
        let index = self
            .items
            .iter()
            .position(is_same)
            .unwrap_or(self.items.len());
        if index == self.items.len() {
            self.items.push(Item {
                colours: match &sameness {
                    Sameness::Colours(colours) => colours.clone(),
                    Sameness::Words(_) => Vec::new(),
                },
                sameness: Some(sameness),
                edits: Vec::new(),
                row: None,
                cautions: Vec::new(),
                is_accepted: false,
            });
        }
        let item = &mut self.items[index];
        if !item.edits.contains(&edit) {
            item.edits.push(edit);
        }
        item
    }

    /// One for each item.
    pub fn ids(&self) -> Vec<String> {
        shortest_ids(&self.items.iter().map(Item::digest).collect::<Vec<_>>())
    }

    pub fn left(&self) -> usize {
        self.items.iter().filter(|item| !item.is_accepted).count()
    }

    /// With the edits of those items.
    fn text_of(
        &self,
        file: &Original,
        is_applied: impl Fn(usize) -> bool,
    ) -> Result<Option<String>, ReviewError> {
        let items = self
            .items
            .iter()
            .enumerate()
            .filter(|(index, _)| is_applied(*index));
        let mut edits: Vec<_> = items
            .flat_map(|(_, item)| &item.edits)
            .filter(|edit| edit.path == file.path)
            .collect();
        if edits.is_empty() {
            return Ok(file.text.clone());
        }
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
        edits.dedup_by_key(|edit| (edit.bytes.clone(), &edit.replacement));
        let (original, mut text, mut copied) =
            (file.text.as_deref().unwrap_or_default(), String::new(), 0);
        for edit in edits {
            text += original
                .get(copied..edit.bytes.start)
                .ok_or_else(|| ReviewError::Overlap(paths::display(&file.path)))?;
            text += &edit.replacement;
            copied = edit.bytes.end;
        }
        Ok(Some(text + original.get(copied..).unwrap_or_default()))
    }

    /// Writes all of these items or none. Gives the number of files.
    pub fn accept(&mut self, chosen: &[usize]) -> Result<usize, ReviewError> {
        let mut updates = Vec::new();
        for file in &self.files {
            let before = self.text_of(file, |index| self.items[index].is_accepted)?;
            let after = self.text_of(file, |index| {
                self.items[index].is_accepted || chosen.contains(&index)
            })?;
            if let Some(text) = after.filter(|after| Some(after) != before.as_ref()) {
                if read_exactly(&file.path)? != before {
                    return Err(ReviewError::Changed(paths::display(&file.path)));
                }
                updates.push(Update {
                    path: file.path.clone(),
                    text,
                    diff: String::new(),
                });
            }
        }
        snapshot::commit(&updates)?;
        chosen
            .iter()
            .for_each(|index| self.items[*index].is_accepted = true);
        Ok(updates.len())
    }

    pub fn pending() -> Result<Self, ReviewError> {
        let text = files::read_text(Path::new(PENDING), MAX_PENDING_BYTES)
            .map_err(|_| ReviewError::NothingPending)?;
        let mut review: Self =
            serde_json::from_str(&text).map_err(|_| ReviewError::NothingPending)?;
        for file in review
            .files
            .iter_mut()
            .filter(|file| file.digest != digest_of(&file.text))
        {
            if let Ok(text) = read_exactly(&file.path)
                && digest_of(&text) == file.digest
            {
                file.text = text;
            }
        }
        Ok(review)
    }

    pub fn require_room() -> Result<(), WriteError> {
        files::require_replaceable(Path::new(PENDING), files::Kind::Review)
    }

    /// Call only once every item has been shown.
    pub fn keep_pending(&self) -> Result<(), WriteError> {
        if self.left() == 0 {
            return Self::forget_pending();
        }
        files::write_own(
            Path::new(PENDING),
            files::Kind::Review,
            &serde_json::to_string(self).unwrap_or_default(),
        )
    }

    /// A file of that name which is no review is somebody else's.
    pub fn forget_pending() -> Result<(), WriteError> {
        match Self::pending() {
            Ok(_) => std::fs::remove_file(PENDING)
                .map_err(|error| WriteError::new(Path::new(PENDING), error)),
            Err(_) => Ok(()),
        }
    }
}

#[test]
fn ids_grow_until_they_differ() {
    let digests = ["abcdef012", "123456789", "abcdef034"].map(String::from);
    assert_eq!(shortest_ids(&digests), ["abcdef01", "123456", "abcdef03"]);
}
