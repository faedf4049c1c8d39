//! A recording as a spec that is still being improved.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::inference::{self, Item};
use super::volatile::Masking;
use super::{DraftError, Recording, free_path, layout};
use crate::spec::{Action, Detail, OUTPUT, RUN_TIMEOUT, Step, TIMEOUT};
use crate::suite::Selected;

/// A step may take this many times longer than it did while recording.
const TIME_MARGIN: u64 = 3;
/// Pacing or a settle window.
const MAX_STEP_OVERHEAD_MS: u64 = 300;

pub struct Draft<'a> {
    pub recording: &'a Recording,
    /// Where the spec will be.
    pub path: &'a Path,
    pub masking: Masking,
    pub key_delay_ms: u64,
    header: Value,
    items: Vec<(Item, Duration)>,
    snapshot_names: Vec<String>,
}

pub struct Baseline {
    pub name: String,
    pub text: String,
    /// Of the screen.
    pub height: usize,
}

impl<'a> Draft<'a> {
    pub fn new(recording: &'a Recording, header: Value, path: &'a Path) -> Self {
        let items = inference::items(recording);
        let count = items
            .iter()
            .filter(|(item, _)| matches!(item, Item::Snapshot(_)))
            .count();
        let (stem, directory) = (
            header["name"].as_str().unwrap_or_default(),
            crate::snapshot::directory(path),
        );
        let name = |number: usize| {
            let label = if number == count {
                "end".into()
            } else {
                number.to_string()
            };
            let path = free_path(|suffix| directory.join(format!("{stem}-{label}{suffix}.txt")));
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let snapshot_names = (1..=count).map(name).collect();
        Self {
            recording,
            path,
            masking: Masking::default(),
            key_delay_ms: 0,
            header,
            items,
            snapshot_names,
        }
    }

    /// Back to the steps as they were recorded, with no masks.
    pub fn start_over(&mut self) {
        self.masking = Masking::default();
        self.key_delay_ms = 0;
        self.items = inference::items(self.recording);
    }

    /// Gives up the matcher at `step` (from 0), and its alternatives that are not on `screen`. False for other steps.
    pub fn refute(&mut self, step: usize, screen: &str) -> bool {
        let Some((Item::Expect(anchor) | Item::Move { until: anchor, .. }, _)) =
            self.items.get_mut(step)
        else {
            return false;
        };
        if anchor.is_empty() {
            return false;
        }
        anchor.remove(0);
        anchor.retain(|matcher| matcher.as_str().is_none_or(|text| screen.contains(text)));
        self.items
            .retain(|(item, _)| !matches!(item, Item::Expect(anchor) if anchor.is_empty()));
        true
    }

    fn steps(&self) -> Vec<Value> {
        let mut names = self.snapshot_names.iter();
        let step_for = |(item, time): &(Item, Duration)| {
            let mut step = match item {
                Item::Expect(anchor) => json!({"expect": anchor[0]}),
                Item::Move { key, times, until } => match until.first() {
                    Some(goal) => json!({"key": key, "until": goal}),
                    None => json!({"key": key, "times": times}),
                },
                Item::Step(step) => step.clone(),
                Item::Snapshot(_) => {
                    let name = names.next().map_or("", String::as_str);
                    match self.masking.regions.get(name) {
                        Some(region) => json!({"snapshot": {"name": name, "region": region}}),
                        None => json!({"snapshot": name}),
                    }
                }
            };
            let needed_ms = TIME_MARGIN * time.as_millis() as u64;
            if needed_ms > TIMEOUT.default {
                step["timeout_ms"] = needed_ms.next_multiple_of(1_000).min(TIMEOUT.max).into();
            }
            step
        };
        self.items.iter().map(step_for).collect()
    }

    pub fn source(&self, name: Option<&str>) -> String {
        let mut fields = self.header.clone();
        if let Some(name) = name {
            fields["name"] = name.into();
        }
        if self.key_delay_ms > 0 {
            fields["key_delay_ms"] = self.key_delay_ms.into();
        }
        let steps = self.steps();
        let characters: usize = steps
            .iter()
            .filter_map(|step| step["text"].as_str())
            .map(str::len)
            .sum();
        let waits_ms = self
            .items
            .iter()
            .map(|(_, time)| TIME_MARGIN * time.as_millis() as u64 + MAX_STEP_OVERHEAD_MS);
        let total_ms =
            waits_ms.sum::<u64>() + self.key_delay_ms * (characters + steps.len()) as u64;
        for (limit, needed) in [
            (RUN_TIMEOUT, total_ms),
            (OUTPUT, TIME_MARGIN * self.recording.output_bytes),
        ] {
            if needed > limit.default {
                fields[limit.field] = needed.next_multiple_of(limit.default).min(limit.max).into();
            }
        }
        layout::spec(&fields, &self.masking.masks, &steps)
    }

    pub fn select(&self) -> Selected {
        Selected::from_text(self.path, self.source(None))
    }

    /// The recorded screens under the current masks.
    pub fn baselines(&self) -> Result<Vec<Baseline>, DraftError> {
        let spec = self.select().spec?;
        let masks = self.recording.masks_with(spec.masks.clone());
        let render = |((item, _), step): (&(Item, Duration), &Step)| match (item, &step.action) {
            (Item::Snapshot(frame), Action::Snapshot(snapshot)) => Some(Baseline {
                name: snapshot.name.clone(),
                text: masks.text_of(frame, &snapshot.area, Detail::Text),
                height: frame.size.height.into(),
            }),
            _ => None,
        };
        Ok(self
            .items
            .iter()
            .zip(&spec.steps)
            .filter_map(render)
            .collect())
    }
}
