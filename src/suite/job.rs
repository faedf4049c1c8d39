//! What a worker does for `test`, `audit` and the recorder's replays: a spec's steps, in order.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Selected;
use crate::run::observers::{self, StepScreens, Trace};
use crate::run::{Advice, Live, Options, Outcome, RunError};
use crate::spec::{Source, SpecError};
use crate::worker::{Job, Runner};

/// Which runs keep a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Tracing {
    Failures,
    All,
}

/// How a spec is to be run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub options: Options,
    pub trace: Option<Tracing>,
    /// Keeps the screen after each step, as text.
    pub show: bool,
    /// The number of a step that an audit does not take.
    pub left_out_step: Option<usize>,
    /// Goes on with what stands in the place of a text that does not come.
    pub rewords: Option<Advice>,
}

#[derive(Serialize, Deserialize)]
pub struct SpecJob {
    pub sources: Vec<Rc<Source>>,
    pub task: Task,
}

fn perform_steps(live: &mut Live, task: &Task) -> Result<(), RunError> {
    for (number, step) in (1..).zip(&live.spec().steps) {
        if Some(number) == task.left_out_step {
            live.skip_step();
        } else if let Some(advice) = &task.rewords {
            live.perform_or_reword(step, advice)?;
        } else {
            live.perform(step)?;
        }
    }
    live.watch_last_moments()
}

impl Job for SpecJob {
    const NAME: &str = "spec";
    type Request = ();
    type Update = ();

    fn run(self, runner: &Runner<Self>) -> Result<Outcome, SpecError> {
        let Self { sources, task } = self;
        let mut start = Selected::from_sources(sources).into_start()?;
        let header = &start.spec.header;
        let trace = observers::shared(Trace::new(header.terminal, header.size));
        let screens = observers::shared(StepScreens::default());
        // A program may show a password's characters one at a time.
        if task.trace.is_some() && start.spec.secret_names().next().is_none() {
            start.observers.push(trace.clone());
        }
        if task.show {
            start.observers.push(screens.clone());
        }
        let announce = |root: &_| runner.announce_workspace(root);
        let (mut effects, mut was_refused) = (Vec::new(), false);
        let mut outcome = Live::run(start, &task.options, announce, |live| {
            let done = perform_steps(live, &task);
            was_refused = !live.refusals().is_empty();
            done?;
            effects.extend(
                task.options
                    .notes_effects
                    .then(|| live.effects())
                    .into_iter()
                    .flatten(),
            );
            Ok(())
        });
        (outcome.explanation.effects, outcome.explanation.was_refused) = (effects, was_refused);
        if outcome.result.is_red() || task.trace == Some(Tracing::All) {
            outcome.explanation.trace = trace.borrow_mut().take_cast();
        }
        outcome.explanation.step_screens = screens.take().into_texts();
        Ok(outcome)
    }
}
