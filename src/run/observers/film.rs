//! What a demo shows: the shots that a [`Camera`] takes as the screen changes, or the [`Still`] of one step.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Event, Observer};
use crate::picture::Shot;
use crate::results::Category;
use crate::run::RunError;
use crate::screen::Masks;
use crate::spec::{Action, Area};
use crate::terminal::Frame;

/// Screens that follow each other faster than this become one.
const SHORTEST_SHOT: Duration = Duration::from_millis(50);
const MAX_SHOTS: usize = 3_000;

/// The visible rows, with no secret in them, and no link or title that could hold one.
pub fn picture_of(frame: &Frame, secrets: &Masks) -> Frame {
    let mut rows = secrets.view(frame, &Area::SCREEN).into_owned();
    rows.resize(frame.size.height.into(), Default::default());
    Frame {
        rows,
        links: Default::default(),
        title: String::new(),
        images: secrets.images_of(frame, &Area::SCREEN),
        ..frame.without_history()
    }
}

pub struct Camera {
    started: Instant,
    shots: Vec<Shot>,
    /// A later frame may still take its place.
    latest: Option<(Duration, Rc<Frame>)>,
    is_paused: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            shots: Vec::new(),
            latest: None,
            is_paused: false,
        }
    }
}

impl Camera {
    fn see(&mut self, frame: &Rc<Frame>, secrets: &Masks) {
        let now = self.started.elapsed();
        match &mut self.latest {
            Some((_, latest)) if latest == frame => {}
            Some((at, latest)) if now < *at + SHORTEST_SHOT => *latest = frame.clone(),
            _ => {
                self.keep_latest(secrets);
                self.latest = Some((now, frame.clone()));
            }
        }
    }

    fn keep_latest(&mut self, secrets: &Masks) {
        if let Some((at, frame)) = self.latest.take()
            && self.shots.len() <= MAX_SHOTS
        {
            self.shots.push(Shot {
                at,
                frame: picture_of(&frame, secrets),
            });
        }
    }

    /// From the first shot that shows something to the last that does.
    pub fn take_shots(&mut self) -> Result<Vec<Shot>, RunError> {
        let mut shots = std::mem::take(&mut self.shots);
        if shots.len() > MAX_SHOTS {
            let message =
                format!("a demo may have {MAX_SHOTS} different screens; show less in one spec");
            return Err(RunError::new(Category::OutputLimit, message));
        }
        let is_drawn = |shot: &Shot| !shot.frame.is_blank();
        shots.truncate(shots.iter().rposition(is_drawn).unwrap_or(0) + 1);
        shots.drain(..shots.iter().position(is_drawn).unwrap_or(0));
        let start = shots.first().map_or(Duration::ZERO, |first| first.at);
        shots.iter_mut().for_each(|shot| shot.at -= start);
        Ok(shots)
    }
}

fn types_a_secret(action: &Action, secrets: &Masks) -> bool {
    match action {
        Action::Secret(_) => true,
        Action::Text(text) => secrets.redact(text) != *text,
        _ => false,
    }
}

impl Observer for Camera {
    fn observe(&mut self, event: Event, secrets: &Masks) {
        match event {
            // The first characters of an echoed secret could not be told from other text.
            Event::StepBegins(step) => self.is_paused = types_a_secret(&step.action, secrets),
            Event::Drawn(frame) | Event::Chosen(frame) if !self.is_paused => {
                self.see(frame, secrets)
            }
            Event::Ended(frame) => {
                self.see(frame, secrets);
                self.keep_latest(secrets);
            }
            _ => {}
        }
    }
}

pub struct Still {
    step: usize,
    pub shot: Option<Shot>,
}

impl Still {
    pub fn of_step(step: usize) -> Self {
        Self { step, shot: None }
    }
}

impl Observer for Still {
    fn observe(&mut self, event: Event, secrets: &Masks) {
        if let Event::StepScreen { number, frame, .. } = event
            && number == self.step
        {
            self.shot = Some(Shot {
                at: Duration::ZERO,
                frame: picture_of(frame, secrets),
            });
        }
    }
}

#[test]
fn a_shot_keeps_no_history() {
    use crate::terminal::{History, Size, Terminal, TerminalKind};
    let mut terminal = Terminal::new(
        TerminalKind::Modern.into(),
        Size::DEFAULT,
        History::InFrames,
    );
    terminal.feed("a line\r\n".repeat(500).as_bytes());
    let mut camera = Camera::default();
    camera.observe(Event::Ended(&terminal.frame()), &Masks::default());
    assert_eq!(camera.take_shots().unwrap()[0].frame.rows.len(), 24);
    assert!(camera.latest.is_none());
}
