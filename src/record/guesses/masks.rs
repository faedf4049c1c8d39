//! Masking what differs between recorded screens and their replays, and no more.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::text::{has_figure, is_live_table, is_table, is_table_row, letters};
use super::{Present, calendar, names, replacing, shapes, words};
use crate::spec::{Area, Mask, Pattern, Rows};
use crate::text::{compiled, quote};

const PINNING: &str = "Pin it in \"env\" or \"setup\" and remove the mask.";
const PINNING_IN_GIT: &str = " For git, set GIT_AUTHOR_DATE and GIT_COMMITTER_DATE.";
/// A spec has room for 100 masks.
const MAX_MASKS_FOR_NAMES: usize = 60;
const FRAME_SIDES: [char; 5] = ['│', '┃', '║', '▐', '|'];

/// Each message follows the word "because".
#[derive(Debug, thiserror::Error)]
pub enum MaskingError {
    #[error("the snapshot {name} is the same in every replay, but not what was recorded\n{diff}")]
    ReplaysDiffer { name: String, diff: String },
    #[error(
        "the snapshot {0} differs in every row from run to run, so nothing would be left to check"
    )]
    NothingSteady(String),
}

pub struct Baseline {
    pub name: String,
    pub text: String,
    /// Of the screen.
    pub height: usize,
}

pub struct Sampled<'a> {
    pub recorded: &'a Baseline,
    pub replayed: &'a [String],
}

#[derive(Default)]
pub struct Masking {
    pub masks: Vec<Mask>,
    /// By snapshot name, for those that keep only some rows.
    pub regions: BTreeMap<String, Area>,
    /// What the user should know is not tested.
    pub cautions: Vec<String>,
    pinning: String,
    /// The patterns of dates and times that some snapshot shows as constant text.
    constants: Vec<&'static str>,
}

/// The versions of one snapshot, the recorded one first, with what is known by its shape hidden. Rows count from 0.
struct Versions<'a> {
    recorded: &'a Baseline,
    screens: Vec<String>,
}

impl Versions<'_> {
    fn row(&self, row: usize) -> Vec<&str> {
        self.screens
            .iter()
            .map(|screen| screen.lines().nth(row).unwrap_or(""))
            .collect()
    }

    fn varying_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.recorded.height).filter(|&row| !is_steady(&self.row(row)))
    }

    /// Those that have text.
    fn steady_rows(&self) -> impl Iterator<Item = (usize, &str)> {
        self.screens[0]
            .lines()
            .enumerate()
            .filter(|(row, text)| !text.is_empty() && is_steady(&self.row(*row)))
    }

    /// A table in which figures move in more than one column, or rows change places.
    fn has_live_table(&self) -> bool {
        let is_live = |row: usize| {
            let versions = self.row(row);
            let words: Vec<Vec<_>> = versions
                .iter()
                .map(|version| version.split_whitespace().collect())
                .collect();
            let varies = |at: &usize| {
                words
                    .iter()
                    .any(|other| other.get(*at) != words[0].get(*at))
            };
            is_table_row(versions[0]) && (0..words[0].len()).filter(varies).count() > 1
        };
        let rows = || self.screens[0].lines();
        (is_table(rows()) && self.varying_rows().any(is_live))
            || (is_live_table(rows()) && self.varying_rows().next().is_some())
    }
}

fn is_steady(versions: &[&str]) -> bool {
    versions.iter().all(|version| *version == versions[0])
}

fn rows_region(band: &[usize]) -> Area {
    let (first, last) = (band[0] as i32, band[band.len() - 1] as i32);
    Area {
        rows: Rows::Between(first + 1, last + 1),
        ..Area::SCREEN
    }
}

fn covering(area: Area) -> Mask {
    Mask::new(None, area, None)
}

fn bands(rows: &[usize]) -> impl Iterator<Item = &[usize]> {
    rows.chunk_by(|above, below| above + 1 == *below)
}

/// Of a date or a time.
struct Occurrence {
    area: Area,
    is_constant: bool,
}

fn occurrences(pattern: &str, snapshot: &Sampled, present: &Present) -> Vec<Occurrence> {
    // `9:59` grows into `10:00`, to either side.
    const SLACK: usize = 1;
    let (pattern, mut found) = (compiled(pattern), Vec::new());
    for (row, line) in snapshot.recorded.text.lines().enumerate() {
        for shown in pattern.find_iter(line) {
            let is_in_all = snapshot.replayed.iter().all(|screen| {
                screen
                    .lines()
                    .nth(row)
                    .is_some_and(|other| other.contains(shown.as_str()))
            });
            let first = line[..shown.start()].width() + 1;
            let last = (first + shown.as_str().width() - 1 + SLACK) as i32;
            // No column of a region may lie beyond the screen, whose last the row may have reached.
            let cols = (
                first.saturating_sub(SLACK).max(1) as i32,
                if shown.end() == line.len() { -1 } else { last },
            );
            found.push(Occurrence {
                area: Area {
                    cols: Some(cols),
                    ..rows_region(&[row])
                },
                is_constant: is_in_all && !calendar::is_present(shown.as_str(), present.time),
            });
        }
    }
    found
}

pub fn masking(snapshots: &[Sampled], present: &Present) -> Result<Masking, MaskingError> {
    let mut masking = Masking {
        pinning: [PINNING, if present.has_git { PINNING_IN_GIT } else { "" }].concat(),
        ..Masking::default()
    };
    for (pattern, _) in snapshots
        .iter()
        .flat_map(|snapshot| calendar::masks(&snapshot.recorded.text, present.time))
    {
        let has_constant = |snapshot| {
            occurrences(pattern, snapshot, present)
                .iter()
                .any(|occurrence| occurrence.is_constant)
        };
        masking
            .constants
            .extend(snapshots.iter().any(has_constant).then_some(pattern));
    }
    let all: Vec<_> = snapshots
        .iter()
        .map(|snapshot| masking.hide_shapes(snapshot, present))
        .collect();
    for versions in &all {
        if versions.has_live_table() {
            masking.hide_live_table(versions, &all)?;
            continue;
        }
        for row in versions.varying_rows() {
            masking.hide_in_row(row, versions, &all)?;
        }
        for (row, text) in versions.recorded.text.lines().enumerate() {
            masking.add(padding_after_a_path(text, row));
            masking.hide_names(text, row, present);
        }
    }
    Ok(masking)
}

impl Masking {
    fn add(&mut self, masks: impl IntoIterator<Item = Mask>) {
        for mask in masks {
            if !self.masks.contains(&mask) {
                self.masks.push(mask);
            }
        }
    }

    fn caution(&mut self, text: String) {
        if !self.cautions.contains(&text) {
            self.cautions.push(text);
        }
    }

    fn hide_names(&mut self, text: &str, row: usize, present: &Present) {
        let found = names::masks(text, present);
        if found.is_empty() || self.masks.len() >= MAX_MASKS_FOR_NAMES {
            return;
        }
        self.add(
            found
                .iter()
                .filter_map(|(pattern, label)| replacing(pattern, rows_region(&[row]), label)),
        );
        self.add(padding_mask(text, row));
        self.caution(
            "The screen names this machine or its user, so any word in that place is masked."
                .into(),
        );
    }

    fn hide_shapes<'a>(
        &mut self,
        snapshot @ &Sampled { recorded, replayed }: &Sampled<'a>,
        present: &Present,
    ) -> Versions<'a> {
        let screens = [std::slice::from_ref(&recorded.text), replayed].concat();
        let dates = calendar::masks(&recorded.text, present.time);
        let mut placed = Vec::new();
        let mut found = Vec::new();
        for (pattern, label) in dates {
            if self.constants.contains(&pattern) {
                let passing = occurrences(pattern, snapshot, present)
                    .into_iter()
                    .filter(|occurrence| !occurrence.is_constant);
                self.add(
                    passing.filter_map(|occurrence| replacing(pattern, occurrence.area, label)),
                );
                placed.push((pattern.to_string(), label));
            } else {
                found.push((pattern.to_string(), label));
            }
        }
        found.extend(shapes::moments_ago(&screens));
        let identifiers = shapes::identifiers(&screens);
        if !identifiers.is_empty() {
            self.caution(format!(
                "An identifier differs from run to run, so it is not checked. {}",
                self.pinning
            ));
        }
        found.extend(identifiers);
        if let Some(shape) = shapes::user_at_host(&recorded.text, present) {
            self.caution("The screen names this machine and its user. A fixed prompt, as with --env PS1='$ ', is safer than the mask.".into());
            found.push(shape);
        }
        self.add(
            found
                .iter()
                .filter_map(|(pattern, label)| replacing(pattern, Area::SCREEN, label)),
        );
        Versions {
            recorded,
            screens: screens
                .iter()
                .map(|screen| shapes::hide(&shapes::hide(screen, &placed), &found))
                .collect(),
        }
    }

    /// False if the versions of a file differ in more than dates and identifiers. A mask for a file holds on every screen.
    pub fn hide_in_file(&mut self, versions: &[String], present: &Present) -> bool {
        let dates = calendar::masks(&versions[0], present.time);
        let spares_constants = dates
            .iter()
            .all(|(pattern, _)| !self.constants.contains(pattern));
        let found: Vec<_> = dates
            .into_iter()
            .map(|(pattern, label)| (pattern.to_string(), label))
            .chain(shapes::identifiers(versions))
            .collect();
        let is_steady = spares_constants
            && versions
                .iter()
                .all(|version| shapes::hide(version, &found) == shapes::hide(&versions[0], &found));
        if is_steady {
            self.add(
                found
                    .iter()
                    .filter_map(|(pattern, label)| replacing(pattern, Area::SCREEN, label)),
            );
        }
        is_steady
    }

    fn hide_in_row(
        &mut self,
        row: usize,
        versions: &Versions,
        all: &[Versions],
    ) -> Result<(), MaskingError> {
        let (name, texts) = (&versions.recorded.name, versions.row(row));
        // What all replays agree on is no noise, unless it is a figure: the replay did something else.
        let replays_agree = is_steady(&texts[1..]);
        match words::masks(&texts, &rows_region(&[row])) {
            Some((masks, only_figures)) if only_figures || !replays_agree => {
                masks
                    .into_iter()
                    .for_each(|mask| self.add_sparingly(mask, row, all));
            }
            _ if replays_agree => {
                let diff =
                    crate::snapshot::diff("replay", &versions.screens[0], &versions.screens[1]);
                return Err(MaskingError::ReplaysDiffer {
                    name: name.clone(),
                    diff,
                });
            }
            _ if versions.steady_rows().next().is_none() => {
                return Err(MaskingError::NothingSteady(name.clone()));
            }
            _ => {
                let drawn = versions.recorded.text.lines().nth(row).unwrap_or("");
                let cols =
                    varying_pane(&texts, drawn).map(|[first, last]| (first as i32, last as i32));
                let narrow = words::between_steady_words(&texts, &rows_region(&[row]))
                    .filter(|_| cols.is_none());
                let hidden = if narrow.is_some() {
                    "what differs is masked"
                } else {
                    "it is masked in every snapshot"
                };
                self.add([narrow.unwrap_or_else(|| {
                    covering(Area {
                        cols,
                        ..rows_region(&[row])
                    })
                })]);
                let other = texts
                    .iter()
                    .find(|text| **text != texts[0])
                    .copied()
                    .unwrap_or_default();
                let (row, first, other) = (row + 1, quote(texts[0].trim()), quote(other.trim()));
                self.caution(format!(
                    "In {name}, row {row} was {first} and then {other}, so {hidden}. {}",
                    self.pinning
                ));
            }
        }
        Ok(())
    }

    /// Keeps a mask to its row if it would hide steady text in another, and says so if it still does.
    fn add_sparingly(&mut self, mut mask: Mask, own_row: usize, all: &[Versions]) {
        let Some(Pattern::Regex(pattern)) = mask.pattern.clone() else {
            return self.add([mask]);
        };
        for versions in all {
            for (row, text) in versions.steady_rows() {
                let Some(found) = pattern.compiled().find(text) else {
                    continue;
                };
                mask.area = rows_region(&[own_row]);
                if row == own_row {
                    let (name, lost) = (&versions.recorded.name, quote(found.as_str().trim()));
                    self.caution(format!(
                        "In {name}, a mask also hides {lost}, which did not vary."
                    ));
                }
            }
        }
        self.add([mask]);
    }

    /// A figure that happened to stand still will move later, and so will the columns.
    fn hide_live_table(
        &mut self,
        versions: &Versions,
        all: &[Versions],
    ) -> Result<(), MaskingError> {
        let name = &versions.recorded.name;
        let has_same_words = |texts: &[&str]| {
            texts
                .iter()
                .all(|text| text.split_whitespace().eq(texts[0].split_whitespace()))
        };
        let is_kept = |row: &usize| {
            let texts = versions.row(*row);
            letters(texts[0]) > 0
                && !has_figure(&texts[0].replace('<', " 0"))
                && has_same_words(&texts)
        };
        let (kept, hidden): (Vec<_>, Vec<_>) = (0..versions.recorded.height).partition(is_kept);
        let words_in = |versions: &Versions, rows: &[usize]| -> usize {
            rows.iter()
                .map(|&row| versions.row(row)[0].split_whitespace().count())
                .sum()
        };
        let fullest = bands(&kept).max_by_key(|band| words_in(versions, band));
        let fullest = fullest.ok_or_else(|| MaskingError::NothingSteady(name.clone()))?;
        // Masked rows are lost to every snapshot. A region costs only this one, but all rows outside one band.
        let others = all.iter().filter(|other| !other.has_live_table());
        let lost_to_masks: usize = others.map(|other| words_in(other, &hidden)).sum();
        let checked = if words_in(versions, &kept) - words_in(versions, fullest) < lost_to_masks {
            self.regions.insert(name.clone(), rows_region(fullest));
            fullest
        } else {
            self.add(bands(&hidden).map(|band| covering(rows_region(band))));
            &kept
        };
        self.add(
            checked
                .iter()
                .filter_map(|&row| replacing(" +", rows_region(&[row]), " ")),
        );
        self.caution(format!("{name} shows a table whose figures keep moving, so those rows are not checked. To check them, give the program fixed data."));
        Ok(())
    }
}

/// The columns, from 1, of the panes of a framed row that differ. `drawn` is the row before any shape was hidden.
fn varying_pane(texts: &[&str], drawn: &str) -> Option<[usize; 2]> {
    let panes: Vec<Vec<_>> = texts
        .iter()
        .map(|text| text.split(FRAME_SIDES).collect())
        .collect();
    let widths: Vec<_> = drawn
        .split(FRAME_SIDES)
        .map(UnicodeWidthStr::width)
        .collect();
    // A placeholder has moved what follows it.
    if drawn.contains("<WORKSPACE")
        || drawn.contains("<HOME>")
        || panes.iter().any(|other| other.len() != widths.len())
    {
        return None;
    }
    let varies = |at: &usize| panes.iter().any(|other| other[*at] != panes[0][*at]);
    let (first, last) = (
        (0..widths.len()).find(varies)?,
        (0..widths.len()).rfind(varies)?,
    );
    let start_of = |pane: usize| widths[..pane].iter().sum::<usize>() + pane + 1;
    (last + 1 < widths.len()).then(|| [start_of(first), start_of(last) + widths[last] - 1])
}

/// What pads a row after one of the workspace's paths is longer or shorter where the temp directory differs.
fn padding_after_a_path(text: &str, row: usize) -> Option<Mask> {
    let path = compiled("<(WORKSPACE|WORKSPACE_ROOT|HOME|TEMP)>").find(text)?;
    padding_mask(&text[path.end()..], row)
}

fn padding_mask(text: &str, row: usize) -> Option<Mask> {
    let fill = ["-", "─", "═", "=", " "]
        .into_iter()
        .find(|fill| text.contains(&fill.repeat(3)))?;
    replacing(
        &format!("{fill}{{3,}}"),
        rows_region(&[row]),
        &fill.repeat(3),
    )
}
