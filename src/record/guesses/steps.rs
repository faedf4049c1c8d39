//! From a recording's events to the [`Item`]s of a draft: inputs, what to expect between them, and snapshots.

use std::rc::Rc;
use std::time::Duration;

use super::Present;
use super::anchors::{Anchor, Change};
use crate::record::{Event, Input, Recording};
use crate::screen::{Masks, holds};
use crate::spec::{Action, Exit, Matcher, Search, Target};
use crate::terminal::{Frame, Key, KeyCode};

pub enum Item {
    Expect(Anchor),
    /// Presses a key until its anchor holds, or `times` times if it has none.
    Move {
        key: Key,
        times: usize,
        until: Anchor,
    },
    Action(Box<Action>),
    Snapshot(Rc<Frame>),
    /// The step of a finding with this index.
    Given(usize),
}

/// A finding's own probe comes after a snapshot of the last screen.
fn ends_in_a_snapshot(recording: &Recording) -> bool {
    let is_probe = |event: &Event| {
        matches!(event.input, Input::Given(_)) && event.seen == recording.ending.last.seen
    };
    recording.exit_code().is_none()
        && recording.ends_on_a_screen()
        && !recording.events.last().is_some_and(is_probe)
}

/// The user's events, and a snapshot of the last screen that has something on it.
fn with_closing_snapshot(recording: &Recording) -> Vec<Event> {
    let mut events = recording.events.clone();
    if ends_in_a_snapshot(recording) {
        events.push(recording.ending.last.clone());
    }
    events.dedup_by(|later, earlier| {
        later.input == Input::Snapshot
            && earlier.input == Input::Snapshot
            && later.seen == earlier.seen
            && later.given_checks.is_empty()
    });
    let last_drawn = events.iter().rposition(|event| !event.seen.is_blank());
    if !recording.ends_on_a_screen()
        && let Some(at) = last_drawn
    {
        let is_covered =
            |event: &Event| event.input == Input::Snapshot && event.seen == events[at].seen;
        if !events[at.saturating_sub(1)..=at].iter().any(is_covered) {
            let awaited = std::mem::take(&mut events[at].awaited);
            let given_checks = std::mem::take(&mut events[at].given_checks);
            let snapshot = Event {
                input: Input::Snapshot,
                awaited,
                given: None,
                given_checks,
                ..events[at].clone()
            };
            events.insert(at, snapshot);
        }
    }
    events
}

fn item_for(event: &Event) -> Item {
    match (event.given, event.input.action()) {
        (Some(index), _) => Item::Given(index),
        (_, Some(action)) => Item::Action(action.into()),
        _ if event.input == Input::Launch => Item::Action(Action::Launch(Target::default()).into()),
        _ => Item::Snapshot(event.seen.clone()),
    }
}

fn exit_with(code: u32) -> Item {
    Item::Action(
        Action::Exit(Exit {
            code,
            restored: false,
        })
        .into(),
    )
}

/// The key, if `input` is one that moves through a list.
fn movement(input: &Input) -> Option<Key> {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, End, Home, PageDown, PageUp, Tab};
    let key = match input {
        Input::Key(key, _) => *key,
        Input::Text(text) => Key::plain(KeyCode::Character(text.parse().ok()?)),
        _ => return None,
    };
    let is_as_in_vi = matches!(key.code, KeyCode::Character('j' | 'k')) && key.modifiers.is_empty();
    let is_named = [
        ArrowDown, ArrowUp, ArrowLeft, ArrowRight, PageDown, PageUp, Home, End, Tab,
    ]
    .contains(&key.code);
    (is_as_in_vi || is_named).then_some(key)
}

fn change_before<'a>(
    index: usize,
    events: &'a [Event],
    masks: &'a Masks,
    present: &'a Present,
) -> Change<'a> {
    let previous = index.checked_sub(1).map(|previous| &events[previous]);
    Change {
        before: previous
            .filter(|previous| previous.input != Input::Launch)
            .map(|previous| &*previous.seen),
        after: &events[index].seen,
        earlier_screens: &events[index].earlier_screens,
        next: events.get(1).filter(|_| index == 0).map(|next| &*next.seen),
        input: previous.map(|previous| &previous.input),
        is_movement: previous.is_some_and(|previous| movement(&previous.input).is_some()),
        masks,
        present,
        precedes_snapshot: events[index].input == Input::Snapshot
            && previous.is_none_or(|previous| previous.input != Input::Snapshot),
    }
}

/// One step for several presses of the same movement from `start` on, and the index of the event after them.
fn repeated_movement(
    start: usize,
    events: &[Event],
    masks: &Masks,
    present: &Present,
) -> Option<(Item, usize)> {
    let key = movement(&events[start].input)?;
    let is_repeat = |event: &&Event| event.input == events[start].input && event.awaited.is_empty();
    let end = start + 1 + events[start + 1..].iter().take_while(is_repeat).count();
    if end - start < 2 || end == events.len() || events[start].given.is_some() {
        return None;
    }
    let mut until = change_before(end, events, masks, present).selections();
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
pub fn items(recording: &Recording, present: &Present) -> Vec<(Item, Duration)> {
    let masks = recording.masks_with(Vec::new());
    let events = with_closing_snapshot(recording);
    let awaited = |event: &Event| {
        let expect = |text: &String| {
            let anchor = [false, true].map(|only_new| {
                Matcher::Content(Search {
                    only_new,
                    ..Search::text(text)
                })
            });
            (Item::Expect(anchor.into()), event.drawing_time)
        };
        let given = event
            .given_checks
            .iter()
            .map(|index| (Item::Given(*index), event.drawing_time));
        given
            .chain(event.awaited.iter().map(expect))
            .collect::<Vec<_>>()
    };
    let mut items = Vec::new();
    let mut index = 0;
    while let Some(event) = events.get(index) {
        let has_arrived = matches!(items.last(), Some((Item::Move { .. }, _)));
        items.extend(awaited(event));
        if let (Input::Launch, Some(code)) = (&event.input, event.exit_code) {
            items.push((exit_with(code), event.drawing_time));
        } else if event.awaited.is_empty() && !has_arrived {
            let mut change = change_before(index, &events, &masks, present);
            if let Some(arrival) = &recording.ending.arrival
                && index == 0
            {
                change.before = arrival.before.as_deref();
            }
            let anchors = change.anchors();
            items.extend(
                anchors
                    .into_iter()
                    .map(|anchor| (Item::Expect(anchor), event.drawing_time)),
            );
        }
        let (item, next) = repeated_movement(index, &events, &masks, present)
            .unwrap_or_else(|| (item_for(event), index + 1));
        items.push((item, Duration::ZERO));
        index = next;
    }
    if !ends_in_a_snapshot(recording) {
        items.extend(awaited(&recording.ending.last));
    }
    if let Some(code) = recording.exit_code() {
        items.push((exit_with(code), recording.ending.last.drawing_time));
        if recording.ends_on_a_screen() {
            items.push((
                Item::Snapshot(recording.ending.last.seen.clone()),
                Duration::ZERO,
            ));
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::super::examples::{event, key, present};
    use super::*;
    use crate::process::ExitStatus;
    use crate::record::recording::Ending;

    fn steps(events: &[Event], last: &str, exit_code: Option<u32>) -> Vec<String> {
        let ending = Ending {
            last: event(last, Input::Snapshot),
            exit_status: exit_code.map(ExitStatus::Code),
            bug: None,
            output_bytes: 0,
            passwords: Default::default(),
            declared_secrets: Default::default(),
            effects: Vec::new(),
            had_files: false,
            has_touched: [false; 2],
            has_git: false,
            is_hung_up: false,
            arrival: None,
            placeholders: Default::default(),
        };
        let recording = Recording {
            events: events.into(),
            ending,
            ended_at: std::time::Instant::now(),
        };
        let in_words = |(item, _)| match item {
            Item::Expect(anchor) => format!("expect {}", anchor[0]),
            Item::Move { key, until, .. } => format!("{key} until {}", until[0]),
            Item::Action(action) => action.to_string(),
            Item::Given(index) => format!("step {index}"),
            Item::Snapshot(frame) => format!("snapshot of {}", frame.screen()[0].text()),
        };
        items(&recording, &present())
            .into_iter()
            .map(in_words)
            .collect()
    }

    #[test]
    fn a_program_that_has_ended_gets_its_exit_and_last_screen() {
        let wanted = ["expect \"Ready\"", "key Enter", "exit 3", "snapshot of Bye"];
        assert_eq!(
            steps(&[event("Ready\n", key("Enter"))], "Bye", Some(3)),
            wanted
        );
    }

    #[test]
    fn a_blank_ending_keeps_the_screen_before_it() {
        let wanted = ["expect \"Ready\"", "snapshot of Ready", "key F10", "exit 0"];
        assert_eq!(steps(&[event("Ready\n", key("F10"))], "", Some(0)), wanted);
    }

    #[test]
    fn a_program_that_still_runs_ends_in_a_snapshot() {
        assert_eq!(
            steps(&[], "Ready\n", None),
            ["expect \"Ready\"", "snapshot of Ready"]
        );
    }

    #[test]
    fn the_first_expect_is_of_the_data_and_not_of_a_notice_or_the_banner() {
        let first_step = |first: &str, next: &str| {
            let loaded = Event {
                earlier_screens: vec!["The fruit browser   Help".into()],
                ..event(&format!("The fruit browser   Help\n{first}"), key("F2"))
            };
            let next = format!("The fruit browser   Help\n{next}");
            steps(&[loaded], &next, None).remove(0)
        };
        assert_eq!(
            first_step("apple\nTip of the day\n", "apple\n"),
            "expect \"apple\""
        );
        assert_eq!(first_step("apple\n", "Bye\n"), "expect \"apple\"");
    }

    #[test]
    fn several_moves_become_one_step_until_the_entry() {
        let events = [
            event("> tea\n  milk\n  water\n", key("ArrowDown")),
            event("  tea\n> milk\n  water\n", key("ArrowDown")),
            event("  tea\n  milk\n> water\n", key("Enter")),
        ];
        assert_eq!(
            steps(&events, "Bye", Some(0))[1..3],
            ["ArrowDown until \"> water\"", "key Enter"]
        );
    }

    #[test]
    fn what_a_script_waited_for_is_expected_in_place_of_a_guess() {
        let waited = Event {
            awaited: vec!["OK".into()],
            ..event("A long title\nOK\n", key("Enter"))
        };
        assert_eq!(
            steps(&[waited], "Bye", Some(0))[..2],
            ["expect \"OK\"", "key Enter"]
        );
    }
}
