//! Masking what differs between recorded screens and their replays.

use std::collections::{BTreeMap, HashSet};

use regex::Regex;
use serde_json::{Value, json};

use super::DraftError;
use super::text::{has_figure, is_table, is_table_row, letters};
use super::{calendar, words};
use crate::text::{compiled, quote};

pub struct Sampled<'a> {
    pub name: &'a str,
    pub recorded: &'a str,
    pub replayed: &'a [String],
    pub height: usize,
}

#[derive(Default)]
pub struct Masking {
    pub masks: Vec<Value>,
    /// By snapshot name, for those that keep only some rows.
    pub regions: BTreeMap<String, Value>,
    /// What the user should know is not tested.
    pub cautions: Vec<String>,
}

/// What one snapshot needs. Rows count from 0.
struct Findings {
    /// For dates and padding, which look steady.
    precautions: Vec<Value>,
    word_masks: Vec<Value>,
    hidden_rows: Vec<usize>,
    varying_rows: Vec<usize>,
    /// The text of the rows that are not hidden.
    kept: BTreeMap<usize, String>,
}

impl Findings {
    /// How much is checked in the rows that `includes` accepts.
    fn weight(&self, includes: impl Fn(&usize) -> bool) -> usize {
        self.kept.iter().filter(|(row, _)| includes(row)).map(|(_, text)| text.split_whitespace().count()).sum()
    }
}

pub fn masking(snapshots: &[Sampled]) -> Result<Masking, DraftError> {
    let all = snapshots.iter().map(examine).collect::<Result<Vec<_>, _>>()?;
    let mut masking = Masking::default();
    let mut masked_rows = Vec::new();
    for (snapshot, findings) in snapshots.iter().zip(&all) {
        masking.masks.extend(findings.precautions.iter().chain(&findings.word_masks).cloned());
        // Masked rows are lost to every snapshot. A region costs only this one, but all rows outside one band.
        let hidden = &findings.hidden_rows;
        let shown: Vec<_> = (0..snapshot.height).filter(|row| !hidden.contains(row)).collect();
        let fullest = bands(&shown).max_by_key(|band| findings.weight(|row| band.contains(row))).unwrap_or_default();
        let lost_to_masks: usize = all.iter().map(|other| other.weight(|row| hidden.contains(row))).sum();
        if findings.weight(|row| !fullest.contains(row)) < lost_to_masks {
            masking.regions.insert(snapshot.name.into(), region(fullest));
        } else {
            masking.masks.extend(bands(hidden).map(|band| json!({"region": region(band)})));
            masked_rows.extend(hidden.iter().copied());
        }
    }
    let mut seen = HashSet::new();
    masking.masks.retain(|mask| seen.insert(mask.to_string()));

    let word_masks = all.iter().flat_map(|findings| &findings.word_masks);
    let word_masks: Vec<_> =
        word_masks.filter_map(|mask| Some((compiled(mask["regex"].as_str()?), &mask["region"]))).collect();
    for (snapshot, findings) in snapshots.iter().zip(&all) {
        let steady = findings.kept.iter().filter(|(row, _)| !findings.varying_rows.contains(row));
        for (row, text) in steady {
            let whole = masked_rows.contains(row).then(|| text.trim());
            let lost = whole.or_else(|| word_masks.iter().find_map(|mask| hidden_by(mask, *row, text)));
            let caution =
                |lost| format!("In {}, a mask also hides {}, which did not vary.", snapshot.name, quote(lost));
            masking.cautions.extend(lost.map(caution));
        }
    }
    Ok(masking)
}

fn hidden_by<'a>((regex, scope): &(Regex, &Value), row: usize, text: &'a str) -> Option<&'a str> {
    let reaches = scope.is_null() || **scope == region(&[row]);
    if reaches { regex.find(text).map(|found| found.as_str().trim()) } else { None }
}

fn bands(rows: &[usize]) -> impl Iterator<Item = &[usize]> {
    rows.chunk_by(|above, below| above + 1 == *below)
}

fn region(band: &[usize]) -> Value {
    json!({"rows": [band[0] + 1, band[band.len() - 1] + 1]})
}

fn examine(&Sampled { name, recorded, replayed, height }: &Sampled) -> Result<Findings, DraftError> {
    let calendar = calendar::masks(recorded, chrono::Utc::now());
    let screens = [recorded].into_iter().chain(replayed.iter().map(String::as_str));
    let screens: Vec<_> = screens.map(|screen| calendar::hide(screen, &calendar)).collect();
    let versions = |row: usize| screens.iter().map(|screen| screen.lines().nth(row).unwrap_or("")).collect::<Vec<_>>();
    let is_steady = |versions: &[&str]| versions.iter().all(|version| *version == versions[0]);
    let varying: Vec<_> = (0..height).filter(|&row| !is_steady(&versions(row))).collect();
    let mut precautions: Vec<_> =
        calendar.iter().map(|(pattern, label)| json!({"regex": pattern, "replace": label})).collect();
    let (mut word_masks, mut hidden_rows) = (Vec::new(), Vec::new());

    if is_table(recorded.lines()) && varying.iter().any(|&row| is_table_row(versions(row)[0])) {
        // In a live table, a figure that happened to stand still will move later, and so will the columns.
        precautions.clear();
        for row in 0..height {
            let text = recorded.lines().nth(row).unwrap_or("");
            let words = |text: &'_ str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
            if letters(text) == 0 || has_figure(text) || versions(row).iter().any(|other| words(other) != words(text)) {
                hidden_rows.push(row);
            } else {
                precautions.push(json!({"regex": " +", "region": region(&[row]), "replace": " "}));
            }
        }
    } else {
        for &row in &varying {
            let versions = versions(row);
            // What all replays agree on is no noise, unless it is a figure: the replay did something else.
            let found = words::masks(&versions, &region(&[row]))
                .filter(|(_, only_figures)| *only_figures || !is_steady(&versions[1..]));
            match found {
                Some((found, _)) => word_masks.extend(found),
                None if is_steady(&versions[1..]) => {
                    let diff = crate::snapshot::diff("replay", recorded, &replayed[0]);
                    return Err(DraftError::ReplaysDiffer { name: name.into(), diff });
                }
                None => hidden_rows.push(row),
            }
        }
    }
    precautions.extend(recorded.lines().enumerate().filter_map(|(row, text)| padding_mask(text, row)));
    let rows = screens[0].lines().map(String::from).enumerate();
    let kept: BTreeMap<_, _> = rows.filter(|(row, text)| !text.is_empty() && !hidden_rows.contains(row)).collect();
    if !hidden_rows.is_empty() && kept.is_empty() {
        return Err(DraftError::NothingSteady(name.into()));
    }
    Ok(Findings { precautions, word_masks, hidden_rows, varying_rows: varying, kept })
}

/// What pads a row after one of the workspace's paths is longer or shorter where the temp directory differs.
fn padding_mask(text: &str, row: usize) -> Option<Value> {
    let after_path = &text[compiled("<(WORKSPACE|WORKSPACE_ROOT|HOME|TEMP)>").find(text)?.end()..];
    let fill = ["-", "─", "═", "=", " "].into_iter().find(|fill| after_path.contains(&fill.repeat(3)))?;
    Some(json!({"regex": format!("{fill}{{3,}}"), "region": region(&[row]), "replace": fill.repeat(3)}))
}
