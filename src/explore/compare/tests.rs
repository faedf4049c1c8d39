//! The grouping of differences, on screens that are written out.

use std::rc::Rc;

use super::causes::Nature;
use super::clues::Moment;
use super::knowledge::{Knowledge, Lesson};
use super::shot::Shot;
use super::tape::Tape;
use crate::input::Input;
use crate::terminal::{KeyCode, frame_of};

fn tape(screens: &[&str]) -> Tape {
    let mut tape = Tape::default();
    tape.shots = screens
        .iter()
        .map(|screen| Shot::new(&frame_of(&format!("\x1b[?25l{screen}")), Rc::default()))
        .collect();
    tape
}

/// Learns from one launch in which each input is `key`, and gives the natures of its new causes.
fn launch(knowledge: &mut Knowledge, key: KeyCode, old: &[&str], new: &[&str]) -> Vec<Nature> {
    let (tapes, inputs) = (
        [tape(old), tape(new)],
        old.iter()
            .map(|_| Rc::new(Input::key(key)))
            .collect::<Vec<_>>(),
    );
    let mut natures = Vec::new();
    for moment in (Moment {
        tapes: [&tapes[0], &tapes[1]],
        inputs: &inputs,
        own_paths: &[],
    })
    .all_up_to()
    {
        let reading = knowledge.read(moment, tapes[0].shots[0].raw.size);
        for group in reading.news {
            natures.extend(
                knowledge
                    .kin_of(&group.cause)
                    .is_none()
                    .then_some(group.cause.nature),
            );
            knowledge.learn(&Lesson::Cause(group.cause));
        }
        if reading.is_last {
            break;
        }
    }
    natures
}

#[test]
fn a_new_look_is_learnt_once_and_hides_no_number() {
    let old = [
        "Stock: Menu\n> Items\n  Sums",
        "Stock: Items\n> Bolts\n  Nuts",
        "Stock: Sums\n> Total: 4.50",
    ];
    let new = [
        "Depot: Menu\n→ Items\n  Sums",
        "Depot: Items\n→ Bolts\n  Nuts",
        "Depot: Sums\n→ Total: 4.5",
    ];
    let mut knowledge = Knowledge::default();
    assert_eq!(
        launch(&mut knowledge, KeyCode::Enter, &old, &new),
        [Nature::Wording, Nature::Signs, Nature::Value]
    );
    assert_eq!(launch(&mut knowledge, KeyCode::Enter, &old, &new), []);
}

#[test]
fn what_follows_another_answer_to_a_key_is_no_change() {
    let old = [
        "Menu\n> one\n  two\n  three",
        "Menu\n  one\n> two\n  three",
        "Two\nfirst",
    ];
    let new = [
        "Menu\n> one\n  two\n  three",
        "Menu\n  one\n  two\n> three",
        "Three\nsecond",
    ];
    let mut knowledge = Knowledge::default();
    assert_eq!(
        launch(&mut knowledge, KeyCode::ArrowDown, &old, &new),
        [Nature::Divergence]
    );
    let [old, new] =
        ["Help\n  a\n> b\n  c", "Help\n  a\n  b\n> c"].map(|moved| ["Help\n> a\n  b\n  c", moved]);
    assert_eq!(launch(&mut knowledge, KeyCode::ArrowDown, &old, &new), []);
}

#[test]
fn a_highlight_that_stays_behind_is_found_under_a_new_theme() {
    let old = ["\x1b[44mone\x1b[m\ntwo", "one\n\x1b[44mtwo\x1b[m"];
    let new = ["\x1b[45mone\x1b[m\ntwo", "\x1b[45mone\x1b[m\ntwo"];
    assert_eq!(
        launch(&mut Knowledge::default(), KeyCode::ArrowDown, &old, &new),
        [Nature::Colours, Nature::Divergence]
    );
}

#[test]
fn what_is_unsteady_is_masked_and_hides_nothing_in_its_row() {
    let (mut knowledge, twice) = (
        Knowledge::default(),
        [
            tape(&["up 10:00:01, load 3, users 2"]),
            tape(&["up 10:00:02, load 4, users 2"]),
        ],
    );
    for _ in 0..2 {
        assert!(
            knowledge
                .learn_from(Moment {
                    tapes: [&twice[0], &twice[1]],
                    inputs: &[],
                    own_paths: &[]
                })
                .is_some()
        );
    }
    assert_eq!(
        launch(
            &mut knowledge,
            KeyCode::Enter,
            &["up 11:00:00, load 7, users 2"],
            &["up 11:00:09, load 1, users 2"]
        ),
        []
    );
    assert_eq!(
        launch(
            &mut knowledge,
            KeyCode::Enter,
            &["up 11:00:00, load 7, users 2"],
            &["up 11:00:09, load 1, users 3"]
        ),
        [Nature::Value]
    );
}

#[test]
fn a_long_line_after_a_shorter_prompt_wraps_elsewhere_and_is_no_change() {
    let screens =
        |prompt: &str| ["", &"abc".repeat(30)].map(|typed| format!("\x1b[?25h{prompt} {typed}"));
    let (old, new) = (screens("shop one $"), screens("shop $"));
    let [old, new] = [&old, &new].map(|screens| screens.each_ref().map(String::as_str));
    let natures = launch(&mut Knowledge::default(), KeyCode::Tab, &old, &new);
    assert_eq!(natures, [Nature::Wording]);
}

#[test]
fn what_a_dialog_leaves_of_a_new_title_is_no_change_and_hides_none() {
    let screens = |title: &str, total: u8| {
        [
            format!("Menu\n{title}"),
            format!("Menu\n{title}\x1b[4G[ Sure? ]"),
            format!("{title}\x1b[4G[ Sure? ]\nTotal: {total}"),
        ]
    };
    let (old, new) = (screens("Stockroom", 1), screens("Depot", 2));
    let [old, new] = [&old, &new].map(|screens| screens.each_ref().map(String::as_str));
    let natures = launch(&mut Knowledge::default(), KeyCode::Enter, &old, &new);
    assert_eq!(natures, [Nature::Wording, Nature::Value]);
}

#[test]
fn one_wrong_use_of_typed_words_is_one_change() {
    let (mut knowledge, mut changes) = (Knowledge::default(), 0);
    for word in ["pins", "washers", "hooks", "nails"] {
        let inputs = [Input::Text(word.into()), Input::key(KeyCode::Enter)].map(Rc::new);
        let tapes = ["Nuts", word].map(|second| tape(&["", "", &format!("{word}\n{second}")]));
        let moment = Moment {
            tapes: [&tapes[0], &tapes[1]],
            inputs: &inputs,
            own_paths: &[],
        };
        for group in knowledge.read(moment, tapes[0].shots[0].raw.size).news {
            changes += usize::from(knowledge.kin_of(&group.cause).is_none());
            knowledge.learn(&Lesson::Cause(group.cause));
        }
    }
    assert_eq!(changes, 1);
}
