//! Taking a spec's steps at a person's pace, and keeping what the screen shows meanwhile.

use std::rc::Rc;
use std::time::Duration;

use super::{Driver, RunError};
use crate::picture::Shot;
use crate::results::StepNumber;
use crate::screen::Masks;
use crate::spec::{Action, Area, Role};
use crate::terminal::Frame;

const KEY_DELAY: Duration = Duration::from_millis(110);
/// For reading what an input has brought, before the next one.
const READING_TIME: Duration = Duration::from_millis(900);
const BREATH: Duration = Duration::from_millis(300);
/// Added to the spec's own limit, for the pauses.
const EXTRA_RUN_TIME: Duration = Duration::from_secs(600);

pub struct Footage {
    pub shots: Vec<Shot>,
    /// The screen of each step.
    pub stills: Vec<Frame>,
}

/// The visible rows, with no secret in them, and no link or title that could hold one.
fn hidden(frame: &Frame, masks: &Masks) -> Frame {
    let mut rows = masks.view(frame, &Area::SCREEN).into_owned();
    rows.resize(frame.size.height.into(), Default::default());
    Frame {
        rows,
        links: Default::default(),
        title: String::new(),
        ..frame.clone()
    }
}

pub fn perform(driver: &mut Driver) -> Result<Footage, RunError> {
    driver.session().extend_run(EXTRA_RUN_TIME);
    driver.session().slow_down(KEY_DELAY);
    driver.session().marks().start_filming();
    let mut pause = READING_TIME;
    for (number, step) in (1..).zip(&driver.surroundings().spec().steps) {
        let session = driver.session();
        if step.action.sends_input() || matches!(step.action.role(), Role::Resize | Role::Launch) {
            session.wait_for_moment(session.now() + pause)?;
        }
        // The first characters of an echoed secret could not be told from other text.
        session.marks().is_film_paused = matches!(step.action, Action::Secret(_));
        driver.take(StepNumber::Step(number))?;
        pause = if step.action.role() == Role::Input {
            BREATH
        } else {
            READING_TIME
        };
    }
    driver.watch_last_moments()?;

    let masks = driver.surroundings().masks.secrets_only();
    let last = driver.session().frame().clone();
    let marks = driver.session().marks();
    let stills = marks
        .finish(&last)
        .1
        .iter()
        .map(|frame| hidden(frame, &masks))
        .collect();
    let shot = |(at, frame): (Duration, Rc<Frame>)| Shot {
        at,
        frame: hidden(&frame, &masks),
    };
    Ok(Footage {
        shots: marks.take_film(&last)?.into_iter().map(shot).collect(),
        stills,
    })
}
