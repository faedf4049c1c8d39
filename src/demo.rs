//! What a worker does for `demo`: a spec's steps at a person's pace, and a picture of what the screen showed.

use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::picture::{Film, svg};
use crate::run::observers::{self, Camera, Still};
use crate::run::{Live, Options, Outcome, RunError};
use crate::spec::{Role, Source, SpecError, Step};
use crate::suite::Selected;
use crate::worker::{Job, Runner};

const KEY_DELAY: Duration = Duration::from_millis(110);
/// For reading what an input has brought, before the next one.
const READING_TIME: Duration = Duration::from_millis(900);
const BREATH: Duration = Duration::from_millis(300);
/// How long the last screen stays before the film starts again.
const LAST_LOOK: Duration = Duration::from_millis(2_500);
/// Added to the spec's own limit, for the pauses.
pub const EXTRA_RUN_TIME: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum PictureFormat {
    Svg,
    Cast,
}

#[derive(Serialize, Deserialize)]
pub struct DemoJob {
    pub sources: Vec<Rc<Source>>,
    pub format: PictureFormat,
    /// For a still in place of the film.
    pub step: Option<usize>,
}

fn perform_slowly(live: &mut Live) -> Result<(), RunError> {
    live.extend_run(EXTRA_RUN_TIME);
    live.keep_real_time();
    let spec = live.spec();
    let mut pause = READING_TIME;
    for step in &spec.steps {
        if step.action.sends_input() || matches!(step.action.role(), Role::Resize | Role::Launch) {
            live.pause(pause)?;
        }
        let key_delay = step
            .key_delay
            .unwrap_or(spec.header.key_delay)
            .max(KEY_DELAY);
        live.perform(&Step {
            key_delay: Some(key_delay),
            ..step.clone()
        })?;
        pause = if step.action.role() == Role::Input {
            BREATH
        } else {
            READING_TIME
        };
    }
    live.watch_last_moments()
}

impl Job for DemoJob {
    const NAME: &str = "demo";
    type Request = ();
    /// The picture of a spec that has passed.
    type Update = String;

    fn run(self, runner: &Runner<Self>) -> Result<Outcome, SpecError> {
        let mut start = Selected::from_sources(self.sources).into_start()?;
        let terminal = start.spec.header.terminal;
        let camera = observers::shared(Camera::default());
        let still = self
            .step
            .map(|step| observers::shared(Still::of_step(step)));
        match &still {
            Some(still) => start.observers.push(still.clone()),
            None => start.observers.push(camera.clone()),
        }
        let announce = |root: &_| runner.announce_workspace(root);
        let mut outcome = Live::run(start, &Options::default(), announce, perform_slowly);
        let shots = match still {
            Some(still) => Ok(Vec::from_iter(still.borrow_mut().shot.take())),
            None => camera.borrow_mut().take_shots(),
        };
        match shots {
            _ if outcome.result.is_red() => {}
            Ok(shots) => {
                let length = shots.last().map_or(Duration::ZERO, |last| last.at) + LAST_LOOK;
                let film = Film {
                    title: outcome.result.name.clone(),
                    terminal,
                    shots,
                    length,
                };
                runner.tell(match self.format {
                    PictureFormat::Svg => svg::render(&film),
                    PictureFormat::Cast => film.to_cast(),
                });
            }
            Err(error) => outcome.fail(error),
        }
        Ok(outcome)
    }
}
