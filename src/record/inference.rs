//! From a recording's events to the [`Item`]s of a draft: inputs, what to expect between them, and snapshots.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::anchors::{Anchor, Change, holds};
use super::{Event, Input, Recording};
use crate::screen::Masks;
use crate::terminal::{Frame, KeyCode, MouseAction};

pub enum Item {
    Expect(Anchor),
    /// Presses a key until its anchor holds, or `times` times if it has none.
    Move {
        key: String,
        times: usize,
        until: Anchor,
    },
    Step(Value),
    Snapshot(Rc<Frame>),
}

/// The user's events, and a snapshot of the last screen that has something on it.
fn with_closing_snapshot(recording: &Recording) -> Vec<Event> {
    let mut events = recording.events.clone();
    if recording.exit_code.is_none() && !recording.last.seen.is_blank() {
        events.push(recording.last.clone());
    }
    events.dedup_by(|later, earlier| {
        later.input == Input::Snapshot
            && earlier.input == Input::Snapshot
            && later.seen == earlier.seen
    });
    let last_drawn = events.iter().rposition(|event| !event.seen.is_blank());
    if recording.last.seen.is_blank()
        && let Some(at) = last_drawn
    {
        let is_covered =
            |event: &Event| event.input == Input::Snapshot && event.seen == events[at].seen;
        if !events[at.saturating_sub(1)..=at].iter().any(is_covered) {
            let awaited = std::mem::take(&mut events[at].awaited);
            events.insert(
                at,
                Event {
                    input: Input::Snapshot,
                    awaited,
                    ..events[at].clone()
                },
            );
        }
    }
    events
}

fn item_for(event: &Event) -> Item {
    Item::Step(match &event.input {
        Input::Text(text) => json!({"text": text}),
        Input::Secret(name) => json!({"text": {"env": name}}),
        Input::Key(key) => json!({"key": key.to_string()}),
        Input::Paste(text) => json!({"paste": text}),
        Input::Resize(size) => json!({"resize": size}),
        Input::Mouse { action, at, to } => {
            let mut mouse = json!({"action": action.name(), "row": at.0 + 1, "col": at.1 + 1});
            if *action == MouseAction::Drag {
                mouse["to"] = json!({"row": to.0 + 1, "col": to.1 + 1});
            }
            json!({"mouse": mouse})
        }
        Input::Snapshot => return Item::Snapshot(event.seen.clone()),
    })
}

/// The name of the key, if `input` is one that moves through a list.
fn movement(input: &Input) -> Option<String> {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, End, Home, PageDown, PageUp, Tab};
    match input {
        Input::Key(key)
            if [
                ArrowDown, ArrowUp, ArrowLeft, ArrowRight, PageDown, PageUp, Home, End, Tab,
            ]
            .contains(&key.code) =>
        {
            Some(key.to_string())
        }
        Input::Key(key) if matches!(key.to_string().as_str(), "j" | "k") => Some(key.to_string()),
        Input::Text(text) if text == "j" || text == "k" => Some(text.clone()),
        _ => None,
    }
}

fn change_before<'a>(index: usize, events: &'a [Event], masks: &'a Masks) -> Change<'a> {
    let previous = index.checked_sub(1).map(|previous| &events[previous]);
    Change {
        before: previous.map(|previous| &*previous.seen),
        after: &events[index].seen,
        input: previous.map(|previous| &previous.input),
        is_movement: previous.is_some_and(|previous| movement(&previous.input).is_some()),
        masks,
        precedes_snapshot: events[index].input == Input::Snapshot
            && previous.is_none_or(|previous| previous.input != Input::Snapshot),
    }
}

/// One step for several presses of the same movement from `start` on, and the index of the event after them.
fn repeated_movement(start: usize, events: &[Event], masks: &Masks) -> Option<(Item, usize)> {
    let key = movement(&events[start].input)?;
    let is_repeat = |event: &&Event| event.input == events[start].input && event.awaited.is_empty();
    let end = start + 1 + events[start + 1..].iter().take_while(is_repeat).count();
    if end - start < 2 || end == events.len() {
        return None;
    }
    let mut until = change_before(end, events, masks).selections();
    until.retain(|matcher| {
        events[start..end]
            .iter()
            .all(|event| !holds(matcher, &event.seen))
    });
    (!until.is_empty()).then_some((
        Item::Move {
            key,
            times: end - start,
            until,
        },
        end,
    ))
}

/// Each item comes with the time that the target needed for it.
pub fn items(recording: &Recording) -> Vec<(Item, Duration)> {
    let masks = recording.masks_with(Vec::new());
    let events = with_closing_snapshot(recording);
    let awaited = |event: &Event| {
        let expect = |text: &String| {
            (
                Item::Expect(vec![json!(text), json!({"text": text, "new": true})]),
                event.drawing_time,
            )
        };
        event.awaited.iter().map(expect).collect::<Vec<_>>()
    };
    let mut items = Vec::new();
    let mut index = 0;
    while let Some(event) = events.get(index) {
        let has_arrived = matches!(items.last(), Some((Item::Move { .. }, _)));
        items.extend(awaited(event));
        if event.awaited.is_empty() && !has_arrived {
            let anchors = change_before(index, &events, &masks).anchors();
            items.extend(
                anchors
                    .into_iter()
                    .map(|anchor| (Item::Expect(anchor), event.drawing_time)),
            );
        }
        let (item, next) = repeated_movement(index, &events, &masks)
            .unwrap_or_else(|| (item_for(event), index + 1));
        items.push((item, Duration::ZERO));
        index = next;
    }
    if let Some(code) = recording.exit_code {
        items.extend(awaited(&recording.last));
        items.push((
            Item::Step(json!({"exit": code})),
            recording.last.drawing_time,
        ));
        if !recording.last.seen.is_blank() {
            items.push((Item::Snapshot(recording.last.seen.clone()), Duration::ZERO));
        }
    }
    items
}
