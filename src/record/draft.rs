//! A recording as the steps and the text of a spec.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::anchors::{Anchor, Change, is_echoed};
use super::volatile::Masking;
use super::{DraftError, Event, Input, Recording, free_path};
use crate::run;
use crate::spec::{self, Action, Detail, OUTPUT, RUN_TIMEOUT, Spec, Step, TIMEOUT};
use crate::terminal::{Frame, MouseAction};

/// A step may take this many times longer than it did while recording.
const TIME_MARGIN: u64 = 3;
/// Pacing or a settle window.
const MAX_STEP_OVERHEAD_MS: u64 = 300;

enum Item {
    Expect(Anchor),
    Step(Value),
    Snapshot { name: String, frame: Rc<Frame> },
}

pub struct Draft<'a> {
    pub recording: &'a Recording,
    pub masking: Masking,
    header: Value,
    /// Each with the time that the target needed for it.
    items: Vec<(Item, Duration)>,
    snapshot_names: Vec<String>,
}

/// The user's events, and a snapshot before the input that ended the last screen if the final one is blank.
fn with_closing_snapshot(recording: &Recording) -> Vec<Event> {
    let mut events = recording.events.clone();
    events.dedup_by(|later, earlier| {
        later.input == Input::Snapshot && earlier.input == Input::Snapshot && later.seen == earlier.seen
    });
    let last_drawn = events.iter().rposition(|event| !event.seen.is_blank());
    if recording.last.seen.is_blank()
        && let Some(at) = last_drawn
    {
        let is_covered = |event: &Event| event.input == Input::Snapshot && event.seen == events[at].seen;
        if !events[at.saturating_sub(1)..=at].iter().any(is_covered) {
            events.insert(at, Event { input: Input::Snapshot, ..events[at].clone() });
        }
    }
    events
}

/// Joins characters for as long as they look like typing, and not like commands that each draw something.
fn merge_typing(events: Vec<Event>) -> Vec<Event> {
    let mut merged: Vec<Event> = Vec::new();
    for event in events {
        if let (Some(Event { input: Input::Text(typed), seen: before, .. }), Input::Text(next)) =
            (merged.last_mut(), &event.input)
        {
            let after = &event.seen;
            let mut rows = before.screen().iter().zip(after.screen()).enumerate();
            let is_same_line =
                before.cursor.row == after.cursor.row && after.cursor.col == before.cursor.col + typed.chars().count();
            if is_echoed(typed, after)
                || rows.all(|(row, (old, new))| old == new || (row == after.cursor.row && is_same_line))
            {
                typed.push_str(next);
                continue;
            }
        }
        merged.push(event);
    }
    merged
}

fn input_step(input: &Input) -> Option<Value> {
    let place = |&(row, col): &(usize, usize)| json!({"row": row + 1, "col": col + 1});
    Some(match input {
        Input::Text(text) => json!({"text": text}),
        Input::Secret(name) => json!({"text": {"env": name}}),
        Input::Key(key) => json!({"key": key.to_string()}),
        Input::Paste(text) => json!({"paste": text}),
        Input::Resize(size) => json!({"resize": size}),
        Input::Mouse { action, at, to } => {
            let mut mouse = json!({"action": action.name(), "row": at.0 + 1, "col": at.1 + 1});
            if *action == MouseAction::Drag {
                mouse["to"] = place(to);
            }
            json!({"mouse": mouse})
        }
        Input::Snapshot => return None,
    })
}

impl<'a> Draft<'a> {
    pub fn new(recording: &'a Recording, mut header: Value, stem: &str, baseline_dir: &Path) -> Self {
        (header["width"], header["height"]) = (recording.size.width.into(), recording.size.height.into());
        let events = with_closing_snapshot(recording);
        let taken = events.iter().filter(|event| event.input == Input::Snapshot).count();
        let count = taken + usize::from(!recording.last.seen.is_blank());
        let name = |number: usize| {
            let label = if number == count { "end".into() } else { number.to_string() };
            let path = free_path(|suffix| baseline_dir.join(format!("{stem}-{label}{suffix}.txt")));
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        let mut draft = Self {
            recording,
            masking: Masking::default(),
            header,
            items: vec![],
            snapshot_names: (1..=count).map(name).collect(),
        };
        draft.start_over();
        draft
    }

    /// Back to the steps as they were recorded, with no masks.
    pub fn start_over(&mut self) {
        self.masking = Masking::default();
        self.infer_steps(&merge_typing(with_closing_snapshot(self.recording)));
    }

    /// For a target that takes one character per read and drops the rest.
    pub fn type_one_by_one(&mut self) {
        self.infer_steps(&with_closing_snapshot(self.recording));
    }

    fn infer_steps(&mut self, events: &[Event]) {
        let Recording { last, exit_code, workspace, secrets, .. } = self.recording;
        let masks = run::masks(&[], Some(workspace), secrets);
        let mut names = self.snapshot_names.iter().cloned();
        let mut snapshot =
            |event: &Event| Item::Snapshot { name: names.next().unwrap_or_default(), frame: event.seen.clone() };
        let mut items = Vec::new();
        for (index, event) in events.iter().enumerate() {
            let previous = index.checked_sub(1).map(|previous| &events[previous]);
            let change = Change {
                before: previous.map(|previous| &*previous.seen),
                after: &event.seen,
                typed: match previous.map(|previous| &previous.input) {
                    Some(Input::Text(text) | Input::Paste(text)) => text,
                    _ => "",
                },
                masks: &masks,
                precedes_snapshot: event.input == Input::Snapshot
                    && previous.is_none_or(|previous| previous.input != Input::Snapshot),
                checked_later: events[index..]
                    .iter()
                    .chain([last])
                    .find(|later| later.input == Input::Snapshot)
                    .map(|later| &*later.seen),
            };
            items.extend(change.anchors().into_iter().map(|anchor| (Item::Expect(anchor), event.drawing_time)));
            items.push((input_step(&event.input).map_or_else(|| snapshot(event), Item::Step), Duration::ZERO));
        }
        items.push((Item::Step(json!({"exit": exit_code})), last.drawing_time));
        if !last.seen.is_blank() {
            items.push((snapshot(last), Duration::ZERO));
        }
        items.retain(|(item, _)| !matches!(item, Item::Expect(anchor) if anchor.is_empty()));
        self.items = items;
    }

    /// Gives up the `expect` at `step` (from 0), and its alternatives that are not on `screen`. False for other steps.
    pub fn refute(&mut self, step: usize, screen: &str) -> bool {
        let Some((Item::Expect(anchor), _)) = self.items.get_mut(step) else { return false };
        anchor.remove(0);
        anchor.retain(|matcher| matcher.as_str().is_none_or(|text| screen.contains(text)));
        if anchor.is_empty() {
            self.items.remove(step);
        }
        true
    }

    pub fn source(&self, name: Option<&str>) -> String {
        let mut fields = self.header.clone();
        if let Some(name) = name {
            fields["name"] = name.into();
        }
        let mut total_ms = 0;
        let mut steps = Vec::new();
        for (item, time) in &self.items {
            let mut step = match item {
                Item::Expect(anchor) => json!({"expect": anchor[0]}),
                Item::Step(step) => step.clone(),
                Item::Snapshot { name, .. } => match self.masking.regions.get(name) {
                    Some(region) => json!({"snapshot": {"name": name, "region": region}}),
                    None => json!({"snapshot": name}),
                },
            };
            let needed_ms = TIME_MARGIN * time.as_millis() as u64;
            if needed_ms > TIMEOUT.default {
                step["timeout_ms"] = needed_ms.next_multiple_of(1_000).min(TIMEOUT.max).into();
            }
            total_ms += needed_ms + MAX_STEP_OVERHEAD_MS;
            steps.push(step);
        }
        for (limit, needed) in [(RUN_TIMEOUT, total_ms), (OUTPUT, TIME_MARGIN * self.recording.output_bytes)] {
            if needed > limit.default {
                fields[limit.field] = needed.next_multiple_of(limit.default).min(limit.max).into();
            }
        }
        let list = |name: &str, items: &[Value]| {
            format!(
                "  \"{name}\": [\n{}\n  ]",
                items.iter().map(|item| format!("    {}", one_line(item))).collect::<Vec<_>>().join(",\n")
            )
        };
        let mut lines: Vec<_> = fields
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| format!("  \"{name}\": {}", one_line(value)))
            .collect();
        lines.extend((!self.masking.masks.is_empty()).then(|| list("masks", &self.masking.masks)));
        lines.push(list("steps", &steps));
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }

    pub fn text_step_count(&self) -> usize {
        self.items.iter().filter(|(item, _)| matches!(item, Item::Step(step) if step.get("text").is_some())).count()
    }

    pub fn parse(&self) -> Result<Spec, DraftError> {
        Ok(spec::parse(&self.source(None))?)
    }

    /// The recorded screens under the current masks, with their names.
    pub fn baselines(&self) -> Result<Vec<(String, String)>, DraftError> {
        let spec = self.parse()?;
        let masks = run::masks(&spec.masks, Some(&self.recording.workspace), &self.recording.secrets);
        let render = |((item, _), step): (&(Item, Duration), &Step)| match (item, &step.action) {
            (Item::Snapshot { name, frame }, Action::Snapshot(snapshot)) => {
                Some((name.clone(), masks.text_of(frame, snapshot.area, Detail::Text)))
            }
            _ => None,
        };
        Ok(self.items.iter().zip(&spec.steps).filter_map(render).collect())
    }

    pub fn heights(&self) -> impl Iterator<Item = usize> {
        self.items.iter().filter_map(|(item, _)| {
            if let Item::Snapshot { frame, .. } = item { Some(frame.size.height.into()) } else { None }
        })
    }
}

/// JSON as people write it on one line.
pub fn one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(name, value)| format!("{}: {}", json!(name), one_line(value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        other => other.to_string(),
    }
}
