//! Keys that do less when they come in one write than when they come one by one.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::{Effort, Finished, Judge, Observation, Root, Suspicion, Trial, Trials, Verdict, Watch};
use crate::explore::compare::checks::telling_apart;
use crate::explore::moves::avoid::Avoid;
use crate::input::Input;
use crate::run::{Bug, Live, RunError};
use crate::screen::echo::count_on;
use crate::screen::glitches::{Pair, differing_cells};
use crate::spec::{Action, Matcher, Search, Step};
use crate::terminal::{Frame, KeyCode};

/// For a view that loads late.
const LONG_WATCH: Duration = Duration::from_millis(700);
/// What the keys of [`Keys::Typing`] leave.
const TYPED: &str = "adc";

pub struct Burst;

#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Arrows,
    Typing,
}

impl Keys {
    fn codes(self) -> Vec<KeyCode> {
        use KeyCode::{ArrowDown, ArrowLeft, Backspace, Character};

        match self {
            Self::Arrows => vec![ArrowDown; 3],
            Self::Typing => vec![
                Character('a'),
                Character('b'),
                Backspace,
                Character('c'),
                ArrowLeft,
                Character('d'),
            ],
        }
    }

    fn in_one_write(self, live: &Live) -> String {
        let arrow = if live.modes().application_cursor {
            "\x1bO"
        } else {
            "\x1b["
        };
        match self {
            Self::Arrows => format!("{arrow}B").repeat(3),
            Self::Typing => format!("ab\x7fc{arrow}Dd"),
        }
    }
}

/// The screen before the keys, and after each. It ends early where they do not do what they should.
fn press_one_by_one(
    keys: Keys,
    live: &mut Live,
    root: &Root,
    window: Duration,
) -> Result<Vec<Frame>, RunError> {
    let (avoid, mut screens) = (Avoid::after_a_search(&root.header), vec![live.picture()]);
    let reads_lines = !live.reads_keys();
    for code in keys.codes() {
        let step = root.step_of(&Input::key(code));
        if reads_lines || !avoid.allows(&step.action, live) {
            break;
        }
        live.perform(&step)?;
        live.settle(window, window * 4)?;
        screens.push(live.picture());
        if keys == Keys::Typing
            && count_on(&screens[screens.len() - 1], "a") != count_on(&screens[0], "a") + 1
        {
            break;
        }
    }
    Ok(screens)
}

fn is_same(one: &Frame, other: &Frame) -> bool {
    differing_cells(one, other).is_empty() && (!one.cursor.visible || one.cursor == other.cursor)
}

/// Keys that change the screen only once may have answered a prompt, at which programs drop what was typed ahead.
fn have_moved(screens: &[Frame]) -> bool {
    let changes = screens
        .windows(2)
        .filter(|pair| !is_same(&pair[0], &pair[1]));
    changes.count() > 1 && !is_same(&screens[0], &screens[screens.len() - 1])
}

/// What the quick screen lacks, if keys are plainly lost. A program that takes all of them for a paste has lost none.
fn loss(keys: Keys, slow: &[Frame], quick: &Frame) -> Option<Matcher> {
    let (first, last) = (&slow[0], &slow[slow.len() - 1]);
    let has_more = |text: &str| count_on(quick, text) > count_on(first, text);
    let is_taken_for_a_paste = ["paste", "Paste"].into_iter().any(has_more)
        || ["a", "b", "c", "d"].into_iter().all(has_more);
    match keys {
        Keys::Typing if has_more(TYPED) || is_taken_for_a_paste => None,
        Keys::Typing => Some(Matcher::Content(Search {
            count: Some(count_on(last, TYPED)),
            ..Search::text(TYPED)
        })),
        Keys::Arrows
            if is_same(last, quick) || !slow.iter().any(|earlier| is_same(earlier, quick)) =>
        {
            None
        }
        Keys::Arrows => telling_apart(last, quick),
    }
}

fn try_keys(
    keys: Keys,
    bug: &Bug,
    inputs: &[Rc<Input>],
    watch: Watch,
    trials: &mut Trials,
) -> Option<Trial> {
    let (root, slow, burst) = (
        trials.root,
        RefCell::new(Vec::new()),
        RefCell::new(String::new()),
    );
    let window = watch.window_for_drawing(root);
    let last_window = if watch.effort == Effort::Brief {
        window
    } else {
        LONG_WATCH
    };
    let one_by_one = trials.run(inputs, watch, &|live| {
        live.require_survival(last_window, root.header.steering.hang)?;
        *burst.borrow_mut() = keys.in_one_write(live);
        *slow.borrow_mut() = press_one_by_one(keys, live, root, window)?;
        live.settle(last_window, last_window * 3).map(drop)
    })?;
    let (slow, burst) = (
        slow.into_inner(),
        Step::new(Action::Bytes(burst.into_inner().into())),
    );
    let last_screen = &one_by_one.last_screen;
    let has_worked = slow.len() > keys.codes().len()
        && match keys {
            Keys::Arrows => is_same(&slow[slow.len() - 1], last_screen) && have_moved(&slow),
            Keys::Typing => count_on(last_screen, TYPED) > count_on(&slow[0], TYPED),
        };
    if !has_worked {
        return Some(Trial {
            bug: None,
            ..one_by_one
        });
    }
    let at_once = trials.run(inputs, watch, &|live| {
        live.require_survival(last_window, root.header.steering.hang)?;
        live.perform(&burst)?;
        live.settle(last_window, last_window * 3).map(drop)
    })?;
    let Some(check) = loss(keys, &slow, &at_once.last_screen).filter(|_| at_once.bug.is_none())
    else {
        return Some(Trial {
            bug: None,
            ..at_once
        });
    };
    let marks = differing_cells(&one_by_one.last_screen, &at_once.last_screen);
    let pair = Pair {
        frames: [one_by_one.last_screen, at_once.last_screen.clone()],
        names: ["With the keys one by one", "With the keys in one write"],
        marks,
    };
    let last_steps = vec![
        burst,
        Step::new(Action::Survives),
        Step::new(Action::Expect(check)),
    ];
    Some(Trial {
        bug: Some(bug.clone()),
        pair: Some(pair),
        last_steps,
        ..at_once
    })
}

impl Judge for Burst {
    /// It takes a probe.
    fn suspect(&self, _seen: &Observation) -> Vec<Bug> {
        Vec::new()
    }

    fn trial(
        &self,
        bug: &Bug,
        inputs: &[Rc<Input>],
        watch: Watch,
        trials: &mut Trials,
    ) -> Option<Trial> {
        let arrows = try_keys(Keys::Arrows, bug, inputs, watch, trials)?;
        if arrows.bug.is_some() {
            Some(arrows)
        } else {
            try_keys(Keys::Typing, bug, inputs, watch, trials)
        }
    }

    fn runs(&self) -> usize {
        1
    }

    fn confirm(&self, suspicion: &Suspicion, trials: &mut Trials) -> Verdict {
        super::glitch::confirm_steadily(self, suspicion, trials)
    }

    fn is_shown_by(&self, _bug: &Bug, replay: &Finished) -> bool {
        super::fails_in_the_end(replay)
    }
}
